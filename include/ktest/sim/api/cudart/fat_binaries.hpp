// Chooses, from a module's fat binaries, the PTX that a device runs.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/binary/common/decompress.hpp>
#include <ktest/binary/embedded_code.hpp>
#include <ktest/binary/nvidia/fat_binary.hpp>
#include <ktest/sim/api/cudart/assembler.hpp>
#include <ktest/sim/api/cudart/errors.hpp>

namespace ktest::detail::sim::api::cudart {

/// CUDA's calls take a fat binary with no length, so its own header is trusted for that.
[[nodiscard]] inline std::string_view fat_binary_at(const void* start) {
  binary::nvidia::fat_binary_header header{};
  std::memcpy(&header, start, sizeof header);
  return {static_cast<const char*>(start), header.header_size + header.images_size};
}

/// One for each source file: several after a device link.
[[nodiscard]] inline std::vector<std::string_view> fat_binaries_of(const binary::nvidia::fat_binary_wrapper& wrapper) {
  using format = binary::nvidia::fat_binary_wrapper;
  if (wrapper.magic != format::known_magic ||
      (wrapper.version != format::one_file && wrapper.version != format::device_link)) {
    throw binary::malformed("the fat binary's wrapper is of an unknown kind");
  }
  if (wrapper.version == format::one_file) return {fat_binary_at(as_pointer(wrapper.fat_binary))};
  std::vector<std::string_view> sources;
  for (const auto* next = static_cast<const void* const*>(as_pointer(wrapper.linked)); *next != nullptr; ++next) {
    sources.push_back(fat_binary_at(*next));
  }
  return sources;
}

/// PTX runs on every later device; machine code only within its major version.
[[nodiscard]] inline bool can_run(const device_model& model, binary::nvidia::image_kind kind,
                                  binary::architecture target) {
  if (target.variant == 'a') return target.number == model.architecture;
  const bool is_portable = kind != binary::nvidia::image_kind::cubin && target.variant == 0;
  return target.number <= model.architecture && (is_portable || target.number / 10 == model.architecture / 10);
}

/// For each source file the highest target that the device can run, as the driver chooses. Throws `binary::malformed`.
[[nodiscard]] inline image_choice choose_images(const std::vector<std::string_view>& fat_binaries,
                                                const device_model& model) {
  const std::string target = "compute_" + std::to_string(model.architecture);
  image_choice result{{}, false, "-gencode arch=" + target + ",code=" + target};
  for (const std::string_view fat_binary : fat_binaries) {
    std::optional<binary::nvidia::image> best;
    bool has_other_code = false;
    for (const binary::nvidia::image& each : binary::nvidia::read_fat_binary(fat_binary)) {
      if (!can_run(model, each.kind, each.target)) continue;
      if (each.kind != binary::nvidia::image_kind::ptx) {
        has_other_code = true;
      } else if (!best || best->target < each.target) {
        best = each;
      }
    }
    if (!best) {
      result.has_only_machine_code |= has_other_code;
      continue;
    }
    const std::optional<std::string> content = binary::nvidia::decompress_image(*best);
    if (!content) {
      throw unsupported_feature(std::string("compressed PTX without ") + binary::library_for(best->method) +
                                ": install that library, or compile with --no-compress");
    }
    result.images.push_back({std::string(binary::until_nul(*content)), best->target, std::string(best->ptxas_options)});
  }
  return result;
}

/// Code that nvcc embedded in the program. It is read only when it is needed.
class embedded_source : public ptxas_source {
 public:
  explicit embedded_source(const void* wrapper)
      : wrapper_(static_cast<const binary::nvidia::fat_binary_wrapper*>(wrapper)) {}

  [[nodiscard]] image_choice images_for(const device_model& model) const override {
    return choose_images(fat_binaries_of(*wrapper_), model);
  }

 private:
  const binary::nvidia::fat_binary_wrapper* wrapper_;
};

}  // namespace ktest::detail::sim::api::cudart
