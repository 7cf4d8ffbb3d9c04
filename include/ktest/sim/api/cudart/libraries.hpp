// Device code that the program loads itself: PTX text, or a fat binary that holds some.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/ptx/lexer.hpp>
#include <ktest/ptx/parse.hpp>
#include <ktest/sim/api/cudart/registration.hpp>
#include <ktest/support/file.hpp>

namespace ktest::detail::sim::api::cudart {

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

class library_source : public ptxas_source {
 public:
  explicit library_source(std::vector<ptx_image> images) : images_(std::move(images)) {}

  [[nodiscard]] image_choice images_for(const device_model&) const override { return {images_}; }

 private:
  std::vector<ptx_image> images_;
};

[[nodiscard]] inline std::vector<ptx_image> library_images(call& now, std::string_view bytes) {
  if (support::starts_with(bytes, "\177ELF")) throw unsupported_feature("machine code: load PTX instead of a cubin");
  if (starts_with_number(bytes, binary::nvidia::fat_binary_header::known_magic)) {
    image_choice choice = choose_images({bytes}, now.model());
    if (choice.has_only_machine_code) {
      throw unsupported_feature("machine code: the library holds no PTX; compile it with " + choice.flags_for_ptx);
    }
    require(!choice.images.empty(), cudaErrorNoKernelImageForDevice);
    return std::move(choice.images);
  }
  const std::string_view text = binary::until_nul(bytes);
  const binary::architecture target = target_of(text);
  if (can_run(now.model(), binary::nvidia::image_kind::ptx, target)) return {{std::string(text), target}};
  throw ptx::syntax_error("the " + std::string(now.model().name) + " cannot run its target, " + target.name());
}

inline void add_library(call& now, void** result, std::string_view bytes) {
  require(result != nullptr);
  try {
    std::vector<ptx_image> images = library_images(now, bytes);
    for (const ptx_image& each : images) {  // nvcc has done this for the code that it embeds
      const std::string refusal = find_ptx_error(each, now.model());
      if (!refusal.empty()) throw ptx::syntax_error("ptxas refuses it: " + refusal);
    }
    *result = load_module(now, std::make_shared<library_source>(std::move(images)));
  } catch (const ptx::syntax_error& error) {
    now.host().findings.advise(std::string(now.name()) + " cannot load the PTX: " + error.what());
    throw cuda_error(cudaErrorInvalidPtx);
  } catch (const binary::malformed& error) {
    now.host().findings.advise(std::string(now.name()) + " cannot load the code: " + error.what());
    throw cuda_error(cudaErrorInvalidKernelImage);
  }
}

/// The options that follow these arguments affect only the assembler.
inline void load_library(call& now, void** result, const char* code) {
  const std::string_view start(&given(code), ::strnlen(code, sizeof(std::uint32_t)));
  if (starts_with_number(start, binary::nvidia::fat_binary_wrapper::known_magic)) {
    return load_library(now, result,
                        static_cast<const char*>(
                            as_pointer(reinterpret_cast<const binary::nvidia::fat_binary_wrapper*>(code)->fat_binary)));
  }
  const bool is_fat = starts_with_number(start, binary::nvidia::fat_binary_header::known_magic);
  add_library(now, result, is_fat ? fat_binary_at(code) : code);
}

inline void load_library_file(call& now, void** result, const char* path) {
  const std::optional<std::string> bytes = support::read_file(&given(path));
  require(bytes.has_value(), cudaErrorFileNotFound);
  add_library(now, result, *bytes);
}

inline void unload_library(call& now, void* handle) {
  now.wait_for_device(now.customary_wait());
  unload_module(now, handle);
}

/// A library's only symbols are its kernels.
[[nodiscard]] inline number_list kernels_of(call& now, void* library) {
  return now.host().code.module_at(library)->symbols;
}

inline void get_library_kernel(call& now, void** result, void* library, const char* name) {
  for (const std::uint64_t each : kernels_of(now, library)) {
    if (now.host().code.kernel_at(as_pointer(each)).name != &given(name)) continue;
    given(result) = as_pointer(each);
    return;
  }
  throw cuda_error(cudaErrorSymbolNotFound);
}

inline void count_library_kernels(call& now, unsigned* count, void* library) {
  given(count) = static_cast<unsigned>(kernels_of(now, library).size());
}

inline void list_library_kernels(call& now, void** results, unsigned room, void* library) {
  require(results != nullptr);
  const number_list all = kernels_of(now, library);
  for (std::size_t index = 0; index < std::min<std::size_t>(room, all.size()); ++index) {
    results[index] = as_pointer(all[index]);
  }
}

inline const allocation& library_variable(call& now, void** address, std::size_t* bytes, void* library,
                                          const char* name) {
  require(address != nullptr || bytes != nullptr);
  const allocation* const found =
      now.device().code.load(*now.host().code.module_at(library))->linked.find_variable(&given(name));
  require(found != nullptr, cudaErrorSymbolNotFound);
  if (address != nullptr) *address = as_pointer(found->whole.address);
  if (bytes != nullptr) *bytes = found->whole.size;
  return *found;
}

inline void get_library_global(call& now, void** address, std::size_t* bytes, void* library, const char* name) {
  library_variable(now, address, bytes, library, name);
}

inline void get_library_managed(call& now, void** address, std::size_t* bytes, void* library, const char* name) {
  require(library_variable(now, address, bytes, library, name).kind == memory_kind::managed, cudaErrorSymbolNotFound);
}

}  // namespace ktest::detail::sim::api::cudart
