// Whether a device meets what ktest::needs asks for.
#pragma once

#include <optional>
#include <string>

#include <ktest/core/limits.hpp>
#include <ktest/core/option.hpp>

namespace ktest::detail::launch {

/// The reason to skip the test, if there is one.
[[nodiscard]] inline std::optional<std::string> find_unmet(const core::requirement& needed,
                                                           const core::device_limits& device) {
  using kind = core::requirement::kind;
  const auto unless = [](bool met, const std::string& reason) {
    return met ? std::nullopt : std::optional("needs " + reason);
  };
  const std::string amount = std::to_string(needed.amount);
  const bool nvidia = device.made_by == core::vendor::nvidia;
  switch (needed.what) {
    case kind::sm:
      if (!nvidia) return "needs sm_" + amount + ", and the device is not NVIDIA's";
      return unless(static_cast<unsigned>(device.architecture) >= needed.amount,
                    "sm_" + amount + ", and the device is sm_" + std::to_string(device.architecture));
    case kind::nvidia: return unless(nvidia, "an NVIDIA device");
    case kind::amd: return unless(device.made_by == core::vendor::amd, "an AMD device");
    case kind::warp:
      return unless(static_cast<unsigned>(device.warp_size) == needed.amount,
                    "warps of " + amount + " threads, and the device's have " + std::to_string(device.warp_size));
    case kind::textures: return unless(device.textures, "textures, and the device has none");
    case kind::memory:
      return unless(device.memory_bytes >= needed.amount,
                    amount + " bytes of memory, and the device has " + std::to_string(device.memory_bytes));
    case kind::hardware: return unless(device.hardware, "real hardware");
  }
  return std::nullopt;
}

/// A new device runs old code too, in which `#if __CUDA_ARCH__` has removed what the test is about.
[[nodiscard]] inline std::optional<std::string> find_unmet(const core::requirement& needed,
                                                           const core::kernel_limits& kernel) {
  if (needed.what != core::requirement::kind::sm || static_cast<unsigned>(kernel.architecture) >= needed.amount) {
    return std::nullopt;
  }
  const std::string name = "sm_" + std::to_string(needed.amount);
  return "needs " + name + ", and the code was compiled for sm_" + std::to_string(kernel.architecture) +
         ": build with -arch=" + name;
}

}  // namespace ktest::detail::launch
