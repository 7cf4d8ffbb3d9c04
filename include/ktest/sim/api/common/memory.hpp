// Allocating and freeing memory, and asking where it is.
#pragma once

#include <cstddef>

#include <ktest/sim/api/common/basics.hpp>
#include <ktest/sim/device/memory.hpp>

namespace ktest::detail::sim::api::common {

inline void allocate_into(call& now, void** result, memory_kind kind, std::size_t bytes, unsigned flags = 0) {
  given(result) = nullptr;
  *result = allocate(now, kind, bytes, flags);
}

inline void allocate_on_device(call& now, void** result, std::size_t bytes) {
  allocate_into(now, result, memory_kind::device, bytes);
}

inline void allocate_pinned(call& now, void** result, std::size_t bytes) {
  allocate_into(now, result, memory_kind::pinned, bytes);
}

/// Both structures are laid out as the vendors' are.
inline void allocate_box(call& now, pitched_memory* result, box_size size) {
  require(size.width <= device_model::max_pitch, error::out_of_memory);
  given(result) = {nullptr, round_up(size.width, device_model::pitch_alignment), size.width, size.height};
  std::size_t bytes = 0;
  require(!__builtin_mul_overflow(result->pitch, size.height, &bytes), error::out_of_memory);
  require(!__builtin_mul_overflow(bytes, size.depth, &bytes), error::out_of_memory);
  allocate_on_device(now, &result->first, bytes);
}

inline void allocate_rows(call& now, void** result, std::size_t* pitch, std::size_t width, std::size_t height) {
  require(result != nullptr && pitch != nullptr);
  pitched_memory made{};
  allocate_box(now, &made, {width, height, 1});
  *result = made.first;
  *pitch = made.pitch;
}

inline void free_pinned(call& now, void* pointer) {
  now.device();
  if (pointer != nullptr) release_when_idle(now, pointer, memory_kind::pinned);
}

inline void unregister_host_memory(call& now, void* pointer) {
  require(pointer != nullptr);
  release_when_idle(now, pointer, memory_kind::registered, error::not_registered);
}

[[nodiscard]] inline const allocation& host_allocation(call& now, const void* pointer) {
  const allocation& found = given(now.device().memory.find(pointer));
  require(host_can_reach(found.kind));
  return found;
}

inline void get_mapped_pointer(call& now, void** result, void* on_host, unsigned flags) {
  require(flags == 0);
  static_cast<void>(host_allocation(now, on_host));
  given(result) = on_host;
}

inline void get_memory_size(call& now, std::size_t* free_bytes, std::size_t* total_bytes) {
  if (free_bytes != nullptr) *free_bytes = now.device().memory.free_bytes();
  if (total_bytes != nullptr) *total_bytes = now.model().memory_bytes;
}

inline void get_symbol_address(call& now, void** result, const void* on_host) {
  given(result) = as_pointer(variable_at(now, on_host).address);
}

inline void get_symbol_size(call& now, std::size_t* result, const void* on_host) {
  given(result) = variable_at(now, on_host).size;
}

inline void allocate_from_pool(call& now, void** result, std::size_t bytes, pool_handle source, stream_handle handle) {
  given(result) = nullptr;
  *result = allocate_async(now, bytes, source, handle);
}

inline void allocate_from_current_pool(call& now, void** result, std::size_t bytes, stream_handle handle) {
  allocate_from_pool(now, result, bytes, now.device().current_pool, handle);
}

inline void get_default_pool(call& now, pool_handle* result, int ordinal) {
  require_device(ordinal);
  given(result) = now.device().default_pool;
}

inline void get_current_pool(call& now, pool_handle* result, int ordinal) {
  require_device(ordinal);
  given(result) = now.device().current_pool;
}

inline void require_pool(call& now, pool_handle handle) { static_cast<void>(now.device().pools.at(handle)); }

inline void set_current_pool(call& now, int ordinal, pool_handle handle) {
  require_device(ordinal);
  require_pool(now, handle);
  now.device().current_pool = {number_of(handle)};
}

}  // namespace ktest::detail::sim::api::common
