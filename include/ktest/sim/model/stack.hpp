// A warp's call frames, and the local memory that they take.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include <ktest/sim/model/events.hpp>

namespace ktest::detail::sim::model {

inline constexpr std::uint64_t most_local_bytes = 512 << 10;  // for one thread, on every GPU

/// Only ptxas knows the size of a frame on a GPU. So a call counts as its variables plus a return address, which is a
/// lower bound. The stack that a kernel needs without recursion is always provided.
inline constexpr std::uint64_t return_address_bytes = 8;

/// Grows the warp's local memory to hold the frame. Throws `lane_fault`.
inline void provide_stack(warp_state& warp, const call_frame& top, int lane) {
  const kernel& entry = warp.grid->kernel;
  const std::uint64_t without_recursion = entry.local_bytes + entry.functions.size() * return_address_bytes;
  const std::size_t limit = warp.grid->device.stack_limit;
  if (top.stack_bytes > std::min(without_recursion + limit, most_local_bytes) || top.local_end > 8 * most_local_bytes) {
    stop_with(lane, fault_kind::illegal_address, finding_kind::out_of_bounds,
              "the stack overflows at call depth %d\ncudaLimitStackSize is %zu bytes\n", top.depth, limit);
  }
  if (top.local_end + widest_access <= warp.local_stride) return;
  const std::uint64_t stride = round_up(std::max(top.local_end + widest_access, warp.local_stride * 2), 64);
  std::vector<std::byte> grown(stride * warp_size);
  fill_fresh(grown.data(), grown.size());
  for (int each = 0; each < warp_size && warp.local_stride != 0; ++each) {
    std::memcpy(&grown[static_cast<std::size_t>(each) * stride], warp.local_memory(each, 0), warp.local_stride);
  }
  warp.local = std::move(grown);
  warp.local_stride = stride;
  warp.grid->writes.close();
}

/// A register that is read before it is written holds NaNs, like other fresh memory.
inline void fill_unset_registers(call_frame& frame, lane_mask lanes) {
  for (const unset_register& each : frame.body->unset_registers) {
    std::byte* const place = reinterpret_cast<std::byte*>(frame.registers.data()) + each.which.offset;
    if (each.which.size == width::predicate) continue;
    const std::size_t words = each.which.size == width::wide ? 2 : 1;
    auto* const cells = reinterpret_cast<std::uint32_t*>(place);
    for (std::size_t index = 0; index < words * warp_size; ++index) {
      if (lanes == all_lanes || has_lane(lanes, static_cast<int>(index / words))) cells[index] = fresh_word;
    }
  }
}

/// The frame for a call from `caller`, or for the kernel. Lanes that make the same call share one, even if they come
/// later.
inline call_frame& enter_frame(warp_state& warp, const function& callee, call_frame* caller, const instruction* call,
                               lane_mask lanes) {
  constexpr std::uint64_t gap = 64;
  const code& body = *callee.decoded;
  const std::uint64_t base = caller != nullptr ? round_up(caller->local_end + gap, body.layout.alignment) : 0;
  call_frame* found = nullptr;
  for (std::size_t index = 0; caller != nullptr && caller->lanes != lanes && index < warp.frames.size(); ++index) {
    call_frame& each = *warp.frames[index];
    const bool is_same_call = each.caller == caller && each.call == call && each.callee == &callee;
    if (each.lanes != 0 && is_same_call && each.local_base >= base) found = &each;
  }
  if (found == nullptr) {
    if (warp.free_frames.empty()) {
      warp.free_frames.push_back(warp.frames.emplace_back(std::make_unique<call_frame>()).get());
      warp.free_frames.back()->slot = warp.grid->frame_slots++;
    }
    found = warp.free_frames.back();
    warp.free_frames.pop_back();
    const std::uint64_t own_bytes = body.layout.bytes - body.layout.first_variable + return_address_bytes;
    found->callee = &callee;
    found->body = &body;
    found->caller = caller;
    found->call = call;
    found->depth = caller != nullptr ? caller->depth + 1 : 0;
    found->local_base = base;
    found->local_end = base + body.layout.bytes;
    found->stack_bytes = (caller != nullptr ? caller->stack_bytes : 0) + own_bytes;
    found->watched_registers = found->watchers = found->first_site = 0;
    if (found->registers.size() < body.register_lines) found->registers.resize(body.register_lines);
    announce(*warp.grid, events::function_entry{warp, *found});
  }
  found->lanes |= lanes;
  provide_stack(warp, *found, first_lane(lanes));
  fill_unset_registers(*found, lanes);
  if (!body.unset_registers.empty() || body.layout.bytes != body.layout.first_variable)
    announce(*warp.grid, events::call{warp, *found, lanes});
  return *found;
}

inline void leave_frame(warp_state& warp, call_frame& left, lane_mask lanes) {
  announce(*warp.grid, events::function_exit{warp, left, lanes});
  left.lanes &= ~lanes;
  if (left.lanes == 0) warp.free_frames.push_back(&left);
}

/// Copies arguments or results from one frame to another. In an indirect call the two lists may not match.
inline void pass_values(warp_state& warp, lane_mask lanes, const call_frame& from, const std::vector<slot>& given,
                        const call_frame& to, const std::vector<slot>& taken) {
  for (std::size_t index = 0; index < std::min(given.size(), taken.size()); ++index) {
    const events::parameter_copy copy{warp, lanes, from.local_base + given[index].offset,
                                      to.local_base + taken[index].offset,
                                      std::min(given[index].size, taken[index].size)};
    announce(*warp.grid, copy);
    for (const int lane : lanes_of{lanes})
      std::memcpy(warp.local_memory(lane, copy.to), warp.local_memory(lane, copy.from), copy.bytes);
  }
}

}  // namespace ktest::detail::sim::model
