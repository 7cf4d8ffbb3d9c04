// Allocating and freeing memory and arrays, at once or in a stream's order.
#pragma once

#include <cstddef>
#include <memory>

#include <ktest/sim/device/call.hpp>

namespace ktest::detail::sim::device {

/// Null for 0 bytes. The flags are the front end's; those of managed memory must not be 0.
[[nodiscard]] inline void* allocate(call& now, memory_kind kind, std::size_t bytes, unsigned flags = 0) {
  now.forbid_during_capture();
  allocator& memory = now.device().memory;
  if (bytes == 0) return nullptr;
  allocation& made = memory.allocate(kind, bytes, now.site());
  made.flags = flags;
  return as_pointer(made.whole.address);
}

[[nodiscard]] inline bool is_managed_variable(const allocation* found) {
  return found != nullptr && found->kind == memory_kind::managed && found->flags == 0;
}

/// Waits for the device first, since queued work may use the memory.
inline void release_when_idle(call& now, const void* pointer, memory_kind kind,
                              error if_unknown = error::invalid_value) {
  const auto find = [&]() -> allocation& {
    allocation* const found = now.device().memory.starting_at(pointer, kind);
    require(found != nullptr && !is_managed_variable(found), if_unknown);
    return *found;
  };
  now.forbid_during_capture();
  find();
  now.wait_for_device(now.customary_wait());
  now.device().queue.release(find(), nullptr);  // another thread may have freed it meanwhile
}

/// For device and managed memory.
inline void free_memory(call& now, void* pointer) {
  allocator& memory = now.device().memory;
  if (pointer == nullptr || now.host().free_retired(pointer)) return;
  if (memory.is_from_pool(pointer)) {  // NVIDIA documents that this does not wait
    now.forbid_during_capture();
    scheduler& queue = now.device().queue;
    if (!queue.races.is_strict()) queue.races.await_all();
    operation host{{}, now.site()};
    return queue.release(*memory.find(pointer), &host);
  }
  const bool is_managed = memory.starting_at(pointer, memory_kind::managed) != nullptr;
  release_when_idle(now, pointer, is_managed ? memory_kind::managed : memory_kind::device);
}

/// The memory of a variable, by its address on the host. For a __managed__ one that is the memory's own address.
[[nodiscard]] inline const region& variable_at(call& now, const void* on_host) {
  const allocation* const managed = now.device().memory.starting_at(on_host, memory_kind::managed);
  if (is_managed_variable(managed)) return managed->whole;
  const registered_symbol& variable = now.host().code.variable_at(on_host);
  return now.device().code.find_variable(*variable.home, variable.name).whole;
}

[[nodiscard]] inline work allocation_node(call& now, std::size_t bytes) {
  require(bytes != 0);
  work made(work_kind::allocate);
  made.reservation = now.device().memory.reserve_for_graph(bytes, now.site());
  made.address = made.reservation.get();
  return made;
}

/// A graph can free only what a graph allocates.
[[nodiscard]] inline work free_node(call& now, void* pointer) {
  require(now.device().memory.is_reserved(pointer));
  return {work_kind::free, pointer};
}

/// The memory is there at once. The race checker finds a use that does not respect the stream's order.
[[nodiscard]] inline void* allocate_async(call& now, std::size_t bytes, const void* pool_key, const void* stream_key) {
  const std::shared_ptr<stream> queue = now.use_stream(stream_key);
  const std::shared_ptr<pool> source = now.device().pools.at(pool_key);
  if (bytes == 0) return nullptr;
  if (!queue->active_capture()) {
    const allocation& made = now.device().memory.allocate_from(source, bytes, now.site());
    work marker;
    marker.origin = now.site();
    now.device().queue.races.allocate(made, now.enqueue(*queue, marker));
    now.run_queued();
    return as_pointer(made.whole.address);
  }
  const work what = allocation_node(now, bytes);
  now.submit(*queue, what);
  return what.address;
}

inline void free_async(call& now, void* pointer, const void* stream_key) {
  const std::shared_ptr<stream> queue = now.use_stream(stream_key);
  if (pointer == nullptr) return;
  if (queue->active_capture()) return now.submit(*queue, free_node(now, pointer));
  if (now.host().free_retired(pointer)) return;
  const allocator& memory = now.device().memory;
  // A graph's allocation may be waiting for a launch that is still queued.
  const bool is_pending = memory.is_reserved(pointer) && now.device().queue.is_busy();
  require(is_pending || memory.starting_at(pointer, memory_kind::device) != nullptr);
  now.submit(*queue, {work_kind::free, pointer});
}

inline void destroy_pool(call& now, const void* key) {
  context& current = now.device();
  require(number_of(key) != current.default_pool.number);
  current.pools.remove(key);
  if (number_of(key) == current.current_pool.number) current.current_pool = current.default_pool;
}

[[nodiscard]] inline handle allocate_array(call& now, const array_shape& shape) {
  require(shape.is_within_limits());
  image texels = shape.at(0);
  texels.address = number_of(allocate(now, memory_kind::device, texels.address_of(0, 0, texels.size[2])));
  return now.device().arrays.add(std::make_shared<array>(array{shape, texels}));
}

[[nodiscard]] inline array array_at(call& now, const void* key) { return *now.device().arrays.at(key); }

inline void free_array(call& now, const void* key) {
  if (key == nullptr) return;
  free_memory(now, as_pointer(array_at(now, key).texels.address));
  now.device().arrays.remove(key);
}

}  // namespace ktest::detail::sim::device
