// Checks and submits copies and fills: when a copy reads its source, and when the host waits.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include <ktest/sim/device/memory.hpp>

namespace ktest::detail::sim::device {

/// The size of the elements in which a copy's width counts.
[[nodiscard]] inline std::size_t element_bytes(call& now, const copy_request& copy) {
  const void* const either = copy.from.array != nullptr ? copy.from.array : copy.to.array;
  return either != nullptr ? array_at(now, either).texels.format.bytes() : 1;
}

/// The same copy between pointers, counted in bytes. A direction that puts an array on the host is tolerated.
[[nodiscard]] inline copy_request resolve_arrays(call& now, copy_request copy) {
  const std::size_t element = element_bytes(now, copy);
  copy.size.width = multiply_add(copy.size.width, element);
  for (copy_side* const side : {&copy.to, &copy.from}) {
    if (side->array == nullptr) continue;
    const array found = array_at(now, std::exchange(side->array, nullptr));
    require(side->memory.first == nullptr && found.texels.format.bytes() == element);
    side->corner.x = multiply_add(side->corner.x, element);
    side->memory = found.memory_for(side->corner, copy.size);
  }
  return copy;
}

[[nodiscard]] inline bool reads_device(copy_direction direction) {
  return direction == copy_direction::device_to_host || direction == copy_direction::device_to_device;
}

[[nodiscard]] inline bool writes_device(copy_direction direction) {
  return direction == copy_direction::host_to_device || direction == copy_direction::device_to_device;
}

struct checked_copy {
  copy_work what;
  located_box to;
  located_box from;
};

/// A side that the direction puts on the device must be there. With unified addressing the other may be anywhere.
[[nodiscard]] inline checked_copy check_copy(call& now, const copy_request& asked) {
  require(asked.direction <= copy_direction::inferred, error::invalid_direction);
  require(!asked.size.is_empty());
  const copy_request resolved = resolve_arrays(now, asked);
  const located_box to = locate(now.device().memory, resolved.to, resolved.size);
  const located_box from = locate(now.device().memory, resolved.from, resolved.size);
  require(to.home != nullptr || !writes_device(asked.direction));
  require(from.home != nullptr || !reads_device(asked.direction));
  return {{resolved, asked, asked.to.array != nullptr ? residence::array : to.lies_in(),
           asked.from.array != nullptr ? residence::array : from.lies_in()},
          to,
          from};
}

enum class copy_mode {
  synchronous,
  asynchronous,  // a pageable source may be reused as soon as the call returns
  // A batch of copies says when its sources are read.
  read_in_stream_order,
  read_during_call,
};

/// Blocks where NVIDIA's "API synchronization behavior" says that a copy may. Under `strict` the race checker counts
/// only the waits that it promises; otherwise a copy from or to pageable memory is complete when it returns.
inline void submit_copy(call& now, const copy_request& asked, const void* stream_key, copy_mode mode) {
  const bool is_synchronous = mode == copy_mode::synchronous;
  const std::shared_ptr<stream> queue = now.use_stream(stream_key);
  if (is_synchronous) queue->forbid_capture();
  if (asked.size.is_empty()) return;
  auto [what, to, from] = check_copy(now, asked);
  if (queue->active_capture()) return now.submit(*queue, std::move(what));

  const bool is_busy = now.device().queue.is_busy();
  require(is_busy || (!to.is_freed() && !from.is_freed()));
  const bool is_batched = !is_synchronous && mode != copy_mode::asynchronous;
  const bool is_within_host = what.to == residence::host && what.from == residence::host;
  const bool is_within_device = to.is_on_device() && from.is_on_device();
  const bool blocks = to.home == nullptr || (!is_batched && is_within_host) ||
                      (is_synchronous && (!is_within_device || now.host().synchronous_calls_always_wait));
  const bool reads_now = is_batched ? mode == copy_mode::read_during_call : !blocks && from.home == nullptr;
  if (reads_now && is_busy) stage(what, from);
  if (const auto order = now.enqueue(*queue, std::move(what))) {
    const bool is_pageable = to.home == nullptr || from.home == nullptr;
    if (!now.device().queue.races.is_strict()) {
      if (blocks || (is_pageable && !is_batched)) order->by_call = operation::awaited::itself;
    } else if (blocks && (is_synchronous || (is_within_host && !is_batched))) {
      // The call returns once a pageable source has been staged, and the copy may still be on its way.
      const bool is_staged = from.home == nullptr && !is_within_host && !now.host().synchronous_calls_always_wait;
      order->by_call = is_staged ? operation::awaited::predecessors : operation::awaited::itself;
    }
  }
  now.run_queued();
  if (blocks) now.wait_for(*queue, wait_kind::incidental);
}

/// It comes after all of the device's work so far and before all that follows, even in non-blocking streams.
inline void submit_serialized_copy(call& now, const copy_request& asked) {
  context& current = now.device();
  const std::shared_ptr<stream> queue = now.use_stream(nullptr);
  queue->forbid_capture();
  const task_pointer all_so_far = current.enqueue(work(), current.queue.pending(), queue->label);
  if (all_so_far->order) all_so_far->order->follows_all = true;
  now.submit(*queue, work(), all_so_far);
  submit_copy(now, asked, nullptr, copy_mode::synchronous);
  current.defaults.barrier = queue->last;
}

/// Also records in the fill where its memory lies.
inline located_box check_fill(call& now, fill_work& fill) {
  const bool has_pitch = fill.size.width <= fill.target.pitch && fill.target.pitch <= device_model::max_pitch;
  require(!fill.size.is_empty() && (has_pitch || fill.size.is_one_row()));
  const located_box place = locate(now.device().memory, {fill.target}, fill.size);
  require(place.home != nullptr);
  fill.to = place.lies_in();
  return place;
}

/// Even a synchronous fill waits only if the host can access the memory.
inline void submit_fill(call& now, fill_work fill, const void* stream_key, bool is_synchronous) {
  const std::shared_ptr<stream> queue = now.use_stream(stream_key);
  if (is_synchronous) queue->forbid_capture();
  if (fill.size.is_empty()) return;
  const located_box place = check_fill(now, fill);
  require(!place.is_freed() || queue->active_capture() || now.device().queue.is_busy());
  const bool blocks = is_synchronous && (!place.is_on_device() || now.host().synchronous_calls_always_wait);
  now.submit(*queue, fill);
  if (blocks) now.wait_for(*queue);
}

}  // namespace ktest::detail::sim::device
