// Defines the functions of failures.hpp. They run once, when a kernel ends badly.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <vector>

#include <ktest/sim/execution/failures.hpp>
#include <ktest/sim/execution/warp_sync.hpp>
#include <ktest/sim/model/sites.hpp>
#include <ktest/sim/model/source_name.hpp>

namespace ktest::detail::sim::execution {

void stop_at_bad_call(int lane, std::uint64_t address, const function* callee) {
  if (callee == nullptr || callee->is_kernel()) {
    stop_with(lane, fault_kind::invalid_pc, finding_kind::out_of_bounds,
              "call of 0x%lx, which is no device function of the kernel's module", address);
  }
  stop_with(lane, fault_kind::unsupported, finding_kind::unsupported,
            "call of %s through a pointer, and no module with PTX defines it", source_name(callee->self->name).c_str());
}

void throw_located(lane_fault& error, const warp_state& warp, const call_frame& frame, const instruction& at) {
  if (error.what.found) {
    error.what.found->kernel = warp.grid->kernel.name;
    error.what.found->accesses.push_back(action_of(warp, error.lane, frame, at));
  }
  throw error.what;
}

std::shared_ptr<const fault> current_fault() {
  try {
    throw;
  } catch (const fault& error) {
    return std::make_shared<fault>(error);
  } catch (const lane_fault& error) {
    return std::make_shared<fault>(error.what);
  } catch (const std::bad_alloc&) {
    return std::make_shared<fault>(fault{fault_kind::out_of_memory});
  }
}

/// The barrier id or the member mask that a waiting lane has given.
[[nodiscard]] inline std::uint32_t barrier_or_mask(warp_state& warp, const path& lanes, int lane) {
  if (lanes.state == path::status::at_barrier) return barrier_id(step_of(warp, lanes), lane);
  const bool has_mask = lanes.state == path::status::at_warp_sync && lanes.pc->control == control_flow::warp_sync;
  return has_mask ? warp.member_masks[lane] : 0;
}

/// Collects the threads that wait at one place for the same thing.
struct waiting_place {
  warp_state* first_warp;
  path first;
  waiting_threads facts;
  const block_state* last_block = nullptr;

  void add(const warp_state& warp, int lane) {
    ++facts.threads;
    if (last_block != warp.block) ++facts.blocks;
    last_block = warp.block;
    if (warp.block == first_warp->block) facts.present[warp.index] |= lane_bit[lane];
  }

  /// The live lanes of a warp that have not reached this barrier or warp-level sync through any instruction.
  [[nodiscard]] lane_mask absent_from(warp_state& other) const {
    lane_mask absent = other.live;
    for (const path& lanes : other.paths) {
      const bool is_alike =
          first.state == path::status::at_warp_sync ? can_sync_with(first, lanes) : lanes.state == first.state;
      for (const int lane : lanes_of{is_alike ? lanes.lanes : 0}) {
        if (barrier_or_mask(other, lanes, lane) == facts.barrier_or_mask) absent &= ~lane_bit[lane];
      }
    }
    return absent;
  }

  /// Fills in what the threads wait for.
  void finish() {
    facts.first = action_of(*first_warp, first_lane(first.lanes), *first.frame, *first.pc);
    if (first.state < path::status::at_warp_sync) return;
    facts.awaited[first_warp->index] = absent_from(*first_warp);
    if (first.state == path::status::at_warp_sync) {
      const bool has_mask = first.pc->control == control_flow::warp_sync;
      facts.why = has_mask ? waiting_threads::reason::warp_sync : waiting_threads::reason::whole_warp;
      if (has_mask) facts.awaited[first_warp->index] &= facts.barrier_or_mask;
      return;
    }
    facts.why = waiting_threads::reason::barrier;
    const barrier_state& state = first_warp->block->barriers[facts.barrier_or_mask];
    const unsigned counted = barrier_thread_count(*first_warp, first);
    if (first_warp->is_at_barrier) facts.expected_threads = counted;
    facts.arrived_threads = state.arrivals * warp_size;
    for (warp_state& other : first_warp->block->warps) {
      if (counted == 0 && (state.arrived >> other.index & 1) == 0) facts.awaited[other.index] = absent_from(other);
    }
  }
};

inline void add_waiting_lane(std::vector<waiting_place>& places, warp_state& warp, int lane) {
  const path* lanes = warp.paths.data();
  while (!has_lane(lanes->lanes, lane)) ++lanes;
  const std::uint32_t named = barrier_or_mask(warp, *lanes, lane);
  for (waiting_place& place : places) {
    if (place.facts.barrier_or_mask == named && is_same_place(place.first, *lanes)) return place.add(warp, lane);
  }
  places.push_back(
      {&warp, {lanes->pc, lanes->frame, lane_bit[lane], lanes->state}, {waiting_threads::reason::loop, named}});
  places.back().add(warp, lane);
}

finding describe_deadlock(const block_list& blocks, std::uint64_t not_started) {
  constexpr std::size_t most_listed = 6;
  std::vector<waiting_place> places;
  for (const std::unique_ptr<block_state>& block : blocks) {
    for (warp_state& warp : block->warps) {
      for (const int lane : lanes_of{warp.live}) add_waiting_lane(places, warp, lane);
    }
  }
  finding result{finding_kind::deadlock, ""};
  result.kernel = blocks.front()->warps.front().grid->kernel.name;
  for (std::size_t index = 0; index < places.size() && index < most_listed; ++index) {
    places[index].finish();
    result.waits.push_back(places[index].facts);
  }
  result.unlisted_waits = places.size() - result.waits.size();
  result.resident_blocks = blocks.size();
  result.blocks_not_started = not_started;
  return result;
}

}  // namespace ktest::detail::sim::execution
