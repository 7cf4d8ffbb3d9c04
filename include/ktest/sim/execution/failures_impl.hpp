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
#include <ktest/sim/model/wave.hpp>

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

[[nodiscard]] inline bool waits_on_mbarrier(const warp_state& warp, const path& lanes, int lane) {
  return lanes.state < path::status::at_warp_sync && has_lane(warp.failed_waits, lane);
}

[[nodiscard]] inline bool is_held_up_in_wave(warp_state& warp, const path& lanes) {
  if (warp.grid->device.waves.run_pass == nullptr || lanes.state >= path::status::at_warp_sync) return false;
  for (const warp_state& each : wave(warp)) {
    for (const path& other : each.paths) {
      if (other.state < path::status::at_warp_sync && comes_first(other, lanes)) return true;
    }
  }
  return false;
}

/// The barrier id, the member mask or the mbarrier's offset that a waiting lane has given.
[[nodiscard]] inline std::uint32_t barrier_or_mask(warp_state& warp, const path& lanes, int lane) {
  if (lanes.state == path::status::at_barrier) return barrier_id(step_of(warp, lanes), lane);
  if (waits_on_mbarrier(warp, lanes, lane)) return warp.awaited_mbarriers[lane];
  const bool has_mask = lanes.state == path::status::at_warp_sync && lanes.pc->control == control_flow::warp_sync;
  return has_mask ? warp.member_masks[lane] : 0;
}

/// Collects the threads that wait at one place for the same thing.
struct waiting_place {
  warp_state* first_warp;
  path first;
  waiting_threads facts;
  site_number line;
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
      const bool is_alike = first.state == path::status::at_warp_sync
                                ? can_sync_with(first, lanes)
                                : lanes.state == first.state && is_cluster_wait(lanes) == is_cluster_wait(first);
      for (const int lane : lanes_of{is_alike ? lanes.lanes : 0}) {
        if (barrier_or_mask(other, lanes, lane) == facts.barrier_or_mask) absent &= ~lane_bit[lane];
      }
    }
    return absent;
  }

  void describe_mbarrier() {
    const std::uint32_t offset = facts.barrier_or_mask;
    for (const shared_variable& each : first_warp->grid->shared_variables) {
      if (each.offset <= offset)
        facts.mbarrier_place = {0, name_of(*first_warp->grid, each, first_warp->block->cluster_rank),
                                static_cast<std::int64_t>(offset - each.offset)};
    }
    const auto state = read_bytes<mbarrier>(first_warp->block->shared.data() + offset);
    facts.phase = state.phase;
    facts.expected_threads = state.expected;
    facts.pending_arrivals = state.pending;
    facts.pending_bytes = state.pending_bytes();
  }

  void describe_cluster_barrier() {
    facts.why = waiting_threads::reason::cluster_barrier;
    block_state& own = *first_warp->block;
    facts.awaited[first_warp->index] = absent_from(*first_warp);
    if (!first_warp->is_at_barrier) return;  // its own lanes hold it up
    for (const warp_state& other : own.warps) {
      if ((own.cluster_arrivals >> other.index & 1) == 0) facts.awaited[other.index] = other.live;
    }
    for (const std::unique_ptr<block_state>& other : own.cluster->blocks) {
      if (other.get() != &own && (other->live_warps & ~other->cluster_arrivals) != 0)
        facts.awaited_blocks |= 1U << other->cluster_rank;
    }
  }

  /// Fills in what the threads wait for.
  void finish() {
    facts.first = action_of(*first_warp, first_lane(first.lanes), *first.frame, *first.pc);
    if (facts.why == waiting_threads::reason::mbarrier) return describe_mbarrier();
    if (first.state == path::status::at_cluster_barrier) return describe_cluster_barrier();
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
  using reason = waiting_threads::reason;
  const reason why = waits_on_mbarrier(warp, *lanes, lane) ? reason::mbarrier
                     : is_held_up_in_wave(warp, *lanes)    ? reason::lockstep
                                                           : reason::loop;
  // Threads that are running stand anywhere within a line, but each barrier instruction is a place of its own.
  const bool is_blocked = lanes->state >= path::status::at_warp_sync;
  site_table& sites = site_table::of(warp.grid->kernel);
  const site_number site = sites.number_of(*lanes->frame, *lanes->pc);
  const site_number line = is_blocked ? site : sites.source_site(site);
  for (waiting_place& place : places) {
    const bool is_alike = place.facts.why == why && (place.first.state >= path::status::at_warp_sync) == is_blocked;
    if (is_alike && place.facts.barrier_or_mask == named && (why == reason::mbarrier || place.line == line))
      return place.add(warp, lane);
  }
  places.push_back({&warp, {lanes->pc, lanes->frame, lane_bit[lane], lanes->state}, {why, named}, line});
  places.back().add(warp, lane);
}

finding describe_threads(const grid_state& grid, const cluster_list& clusters, std::uint64_t clusters_not_started,
                         bool is_proven) {
  constexpr std::size_t most_listed = 12;
  std::vector<waiting_place> places;
  for (const std::unique_ptr<cluster_state>& cluster : clusters) {
    for (const std::unique_ptr<block_state>& block : cluster->blocks) {
      for (warp_state& warp : block->warps) {
        for (const int lane : lanes_of{warp.live}) add_waiting_lane(places, warp, lane);
      }
    }
  }
  finding result{finding_kind::deadlock, ""};
  result.kernel = grid.kernel.name;
  result.is_still_running = !is_proven;
  for (std::size_t index = 0; index < places.size() && index < most_listed; ++index) {
    places[index].finish();
    result.waits.push_back(places[index].facts);
  }
  result.unlisted_waits = places.size() - result.waits.size();
  result.resident_blocks = clusters.size() * cluster_size(grid);
  result.blocks_not_started = clusters_not_started * cluster_size(grid);
  return result;
}

}  // namespace ktest::detail::sim::execution
