// Reads the code that a program loads itself: PTX text, a fat binary or a cubin.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/ptx/lexer.hpp>
#include <ktest/ptx/parse.hpp>
#include <ktest/sim/api/cudart/cubins.hpp>
#include <ktest/sim/api/cudart/fat_binaries.hpp>
#include <ktest/support/file.hpp>

namespace ktest::detail::sim::api::cudart {

/// Code that a GPU would refuse too. The driver API can return the reason in a log.
struct refused_code : cuda_error {
  refused_code(cudaError_t cause, std::string why) : cuda_error(cause), reason(std::move(why)) {}

  std::string reason;
};

/// Calls `load`, and turns what is wrong with the code into `refused_code`.
template <class Load>
auto explaining_refusals(call& now, const Load& load) {
  const auto refuse = [&](cudaError_t code, const char* what, const std::string& reason) {
    now.host().findings.advise(now.name() + (" cannot load the " + std::string(what) + ": ") + reason);
    return refused_code(code, reason);
  };
  try {
    return load();
  } catch (const ptx::syntax_error& error) {
    throw refuse(cudaErrorInvalidPtx, "PTX", error.what());
  } catch (const binary::malformed& error) {
    throw refuse(cudaErrorInvalidKernelImage, "code", error.what());
  }
}

[[nodiscard]] inline bool starts_with_number(std::string_view bytes, std::uint32_t magic) {
  return bytes.size() >= sizeof magic && binary::read<std::uint32_t>(bytes, 0, "the first word") == magic;
}

[[nodiscard]] inline binary::architecture target_of(std::string_view text) {
  std::string_view name = ptx::parse(text).target;
  if (!support::starts_with(name, "sm_")) throw ptx::syntax_error("it has no .target such as sm_75");
  name.remove_prefix(3);
  const char variant = support::ends_with(name, "a") || support::ends_with(name, "f") ? name.back() : '\0';
  name.remove_suffix(variant != 0 ? 1 : 0);
  return {support::parse_integer<unsigned>(name).value_or(~0U), variant};
}

/// What the driver's linker returns in the place of a cubin: this line, then each PTX text with its NUL, then a NUL.
inline constexpr std::string_view linked_ptx_header = "// PTX files, as ktest's simulator links them\n";

/// CUDA's calls take code with no length.
[[nodiscard]] inline std::string_view code_at(const char* code) {
  using binary::nvidia::fat_binary_wrapper;
  const std::string_view text(&given(code));
  if (starts_with_number(text, fat_binary_wrapper::known_magic))
    return fat_binary_at(as_pointer(reinterpret_cast<const fat_binary_wrapper*>(code)->fat_binary));
  if (starts_with_number(text, binary::nvidia::fat_binary_header::known_magic)) return fat_binary_at(code);
  if (support::starts_with(text, ELFMAG)) return cubin_at(code);
  if (!support::starts_with(text, linked_ptx_header)) return text;
  const char* end = code;
  while (*end != '\0') end += std::strlen(end) + 1;
  return {code, static_cast<std::size_t>(end - code)};
}

[[nodiscard]] inline std::string code_in_file(const char* path) {
  std::optional<std::string> bytes = support::read_file(&given(path));
  require(bytes.has_value(), cudaErrorFileNotFound);
  return std::move(*bytes);
}

/// nvcc has run ptxas on the code that it embeds, but nothing has on this.
inline void require_valid_ptx(call& now, const ptx_image& image) {
  const std::string refusal = find_ptx_error(image, now.model());
  if (!refusal.empty()) throw ptx::syntax_error("ptxas refuses it: " + refusal);
}

[[nodiscard]] inline ptx_image image_of_ptx(call& now, std::string_view text, const char* assembler_options) {
  const binary::architecture target = target_of(text);
  if (can_run(now.model(), binary::nvidia::image_kind::ptx, target))
    return {std::string(text), target, assembler_options};
  throw ptx::syntax_error("the " + std::string(now.model().name) + " cannot run its target, " + target.name());
}

/// Relocatable code may refer to what another file defines. Throws `ptx::syntax_error` and `binary::malformed`.
[[nodiscard]] inline std::vector<ptx_image> read_images(call& now, std::string_view bytes, bool is_relocatable) {
  const char* const options = is_relocatable ? "-c" : "";
  if (support::starts_with(bytes, ELFMAG)) return {image_of_ptx(now, ptx_of_cubin(now, bytes), options)};

  std::vector<ptx_image> images;
  if (support::starts_with(bytes, linked_ptx_header)) {
    for (const std::string_view text : support::split(bytes.substr(linked_ptx_header.size()), '\0')) {
      if (!text.empty()) images.push_back(image_of_ptx(now, text, "-c"));
    }
    return images;
  }
  if (starts_with_number(bytes, binary::nvidia::fat_binary_header::known_magic)) {
    image_choice choice = choose_images({bytes}, now.model());
    if (choice.has_only_machine_code) {
      throw unsupported_feature("machine code: the library holds no PTX; compile it with " + choice.flags_for_ptx);
    }
    require(!choice.images.empty(), cudaErrorNoKernelImageForDevice);
    images = std::move(choice.images);
  } else {
    images.push_back(image_of_ptx(now, binary::until_nul(bytes), options));
  }
  for (const ptx_image& each : images) require_valid_ptx(now, each);
  return images;
}

}  // namespace ktest::detail::sim::api::cudart
