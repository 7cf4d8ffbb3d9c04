// A running test's textures, and why one cannot be made.
#pragma once

#include <cstddef>
#include <mutex>
#include <string>

#include <ktest/core/texture.hpp>
#include <ktest/launch/requirements.hpp>
#include <ktest/runner/execution/synchronization.hpp>

namespace ktest::detail::runner::execution {

[[nodiscard]] inline std::string texture_size_text(const core::extent& size, int dimensions) {
  std::string text = std::to_string(size.x);
  if (dimensions > 1 || size.y != 1 || size.z != 1) text += "x" + std::to_string(size.y);
  if (dimensions > 2 || size.z != 1) text += "x" + std::to_string(size.z);
  return text;
}

/// What is wrong with it on any device; empty if nothing is.
[[nodiscard]] inline std::string mistake_in(const core::texture_description& wanted) {
  const auto [x, y, z] = wanted.size;
  if (x == 0 || y == 0 || z == 0) return "its size must be at least 1 on every axis";
  if ((wanted.dimensions < 2 && y != 1) || (wanted.dimensions < 3 && z != 1)) {
    return "its size must be 1 on the axes that it lacks";
  }
  std::size_t count = 0;
  const bool is_countable = !__builtin_mul_overflow(x, y, &count) && !__builtin_mul_overflow(count, z, &count);
  if (!is_countable || count != wanted.count) {
    return "its texels do not fit its size: it was given " + std::to_string(wanted.count) + " and needs " +
           (is_countable ? std::to_string(count) : "more than there can be");
  }

  const auto [filter, address, normalized] = wanted.how;
  if (static_cast<unsigned>(filter) > static_cast<unsigned>(core::filter::linear) ||
      static_cast<unsigned>(address) > static_cast<unsigned>(core::address::border)) {
    return "its sampler holds a number that is no ktest::filter or ktest::address";
  }
  if (!normalized && (address == core::address::wrap || address == core::address::mirror)) {
    return "ktest::address::" + std::string(enumerator_name(address)) +
           " needs normalized coordinates; without them CUDA would clamp instead";
  }
  if (filter == core::filter::linear && wanted.holds_integers() && !wanted.normalizes_texels()) {
    return "ktest::filter::linear needs texels that are read as floats, which integers of 32 bits are not";
  }
  return "";
}

[[nodiscard]] inline core::texture_objects create_texture(running_test& test, const core::texture_backend& table,
                                                          const core::texture_description& wanted,
                                                          core::location where) {
  const std::string heading = "cannot make a " + std::to_string(wanted.dimensions) + "-D texture of size " +
                              texture_size_text(wanted.size, wanted.dimensions);
  if (const std::string mistake = mistake_in(wanted); !mistake.empty())
    test.fail_and_stop(failure_at(where, heading, mistake));

  const std::lock_guard lock(test.device_mutex);
  require_session(test);
  if (const auto reason = launch::find_unmet({core::requirement::kind::textures}, test.device.limits()))
    test.skip(*reason);
  core::texture_objects made;
  const core::status status = table.create(wanted, made);
  // Only asked now, since a device may take a size beyond its usual limit on one axis if the others are small.
  if (core::extent most; !status.ok() && table.largest(wanted.dimensions, most).ok()) {
    if (wanted.size.x > most.x || wanted.size.y > most.y || wanted.size.z > most.z) {
      test.fail_and_stop(
          failure_at(where, heading, "the device's largest is " + texture_size_text(most, wanted.dimensions)));
    }
  }
  require_ok(test, status, where, heading);
  return made;
}

}  // namespace ktest::detail::runner::execution
