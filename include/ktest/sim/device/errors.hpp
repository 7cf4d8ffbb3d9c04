// How a call of the device fails. A front end catches these exceptions and returns its vendor's error code.
#pragma once

#include <exception>
#include <stdexcept>

namespace ktest::detail::sim::device {

enum class error {
  none,
  invalid_value,
  out_of_memory,
  invalid_device,
  invalid_handle,
  illegal_state,
  not_permitted,
  not_supported,
  operating_system,
  // Copies and memory.
  invalid_pitch,
  invalid_direction,
  already_registered,
  not_registered,
  // Textures.
  invalid_channels,
  invalid_normalisation,
  invalid_filter,
  // Code and launches.
  invalid_symbol,
  invalid_function,
  no_code_for_device,
  invalid_configuration,
  too_many_registers,
  cooperative_launch_too_large,
  invalid_cluster_size,
  // Stream capture.
  capture_unsupported,
  capture_invalidated,
  capture_merge,
  capture_unmatched,
  capture_unjoined,
  capture_isolation,
  capture_implicit,
  capture_wrong_thread,
  captured_event,
  // A kernel's faults, which are sticky.
  trap,
  assertion,
  deadlock,
  illegal_address,
  misaligned_address,
  invalid_address_space,
  invalid_pc,
  illegal_instruction,
};

/// The call fails as it would on a GPU.
struct api_error : std::exception {
  explicit api_error(error cause) : code(cause) {}

  error code;
};

/// The call needs a feature that the simulator lacks, which the message names. It becomes a finding.
struct unsupported_feature : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void require(bool condition, error otherwise = error::invalid_value) {
  if (!condition) throw api_error(otherwise);
}

/// Dereferences a pointer that must not be null.
template <class Value>
[[nodiscard]] Value& given(Value* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

}  // namespace ktest::detail::sim::device
