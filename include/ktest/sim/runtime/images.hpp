// Which of a module's forms a device runs.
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
#include <ktest/sim/runtime/devices.hpp>
#include <ktest/sim/runtime/handles.hpp>
#include <ktest/sim/runtime/refusal.hpp>

namespace ktest::detail::sim::runtime {

/// Of one source file.
struct ptx_image {
  std::string text;
  binary::architecture target;
  std::string ptxas_options{};
};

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
  for (const auto* next = as_pointer<const void* const*>(wrapper.linked); *next != nullptr; ++next) {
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

struct image_choice {
  std::vector<ptx_image> chosen;
  bool has_only_machine_code = false;  // for some source file: a GPU would run that, and the simulator cannot
};

/// For each source file the highest target that the device can run, as the driver chooses. Throws `binary::malformed`.
[[nodiscard]] inline image_choice choose_images(const std::vector<std::string_view>& fat_binaries,
                                                const device_model& model) {
  image_choice result;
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
      throw unsupported_use(std::string("compressed PTX without ") + binary::library_for(best->method) +
                            ": install that library, or compile with --no-compress");
    }
    result.chosen.push_back({std::string(binary::until_nul(*content)), best->target, std::string(best->ptxas_options)});
  }
  return result;
}

[[nodiscard]] inline std::string flag_for_ptx(const device_model& model) {
  const std::string target = "compute_" + std::to_string(model.architecture);
  return "-gencode arch=" + target + ",code=" + target;
}

}  // namespace ktest::detail::sim::runtime
