// Says who waits where, and for whom, in a grid that cannot go on.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <ktest/binary/common/bytes.hpp>
#include <ktest/sim/execution/barrier.hpp>
#include <ktest/sim/execution/whereabouts.hpp>

namespace ktest::detail::sim {

/// Some threads of one group: the lanes of each warp.
using thread_set = std::array<lane_mask, 32>;

/// "threads 0-7, 32", by their ranks in the group.
[[nodiscard]] inline std::string ranks_text(const thread_set& threads) {
  constexpr std::size_t most_runs = 8;
  const auto has = [&](unsigned rank) { return rank < 32 * warp_size && (threads[rank / 32] >> rank % 32 & 1) != 0; };
  std::vector<std::string> runs;
  unsigned count = 0;
  for (unsigned first = 0; first < 32 * warp_size; ++first) {
    if (!has(first)) continue;
    unsigned last = first;
    while (has(last + 1)) ++last;
    runs.push_back(std::to_string(first) + (last != first ? "-" + std::to_string(last) : ""));
    count += last - first + 1;
    first = last;
  }
  if (runs.size() > most_runs) runs.insert(runs.erase(runs.begin() + most_runs, runs.end()), "...");
  return (count == 1 ? "thread " : "threads ") + support::join(runs, ", ");
}

/// The barrier or the mask that a lane has named.
[[nodiscard]] inline std::uint32_t named_by(warp& of, const path& lanes, int lane) {
  if (lanes.state == path::status::at_barrier) return barrier_id(step_of(of, lanes), lane);
  return lanes.state == path::status::meeting && lanes.at->goes == flow::meet_lanes ? of.members[lane] : 0;
}

/// All threads that are held up at one place for one thing, shown by those of the first group.
struct waiting_place {
  warp* of;
  path first;
  std::uint32_t named;
  thread_set in_first_group{};
  unsigned long long threads = 0;
  unsigned long long groups = 0;
  const group* last_group = nullptr;

  void add(const warp& home, int lane) {
    ++threads;
    if (std::exchange(last_group, home.home) != home.home) ++groups;
    if (home.home == of->home) in_first_group[home.index] |= lane_bit[lane];
  }

  [[nodiscard]] std::string activity() const {
    if (first.state == path::status::at_barrier) return "at barrier " + std::to_string(named);
    if (first.state != path::status::meeting) return "in a loop that changes nothing";
    if (first.at->goes == flow::meet_warp) return "at an instruction that needs the whole warp";
    return "at a meeting of the lanes " + binary::hexadecimal(named);
  }

  /// The live threads of a warp that are not at this barrier or meeting, by any instruction.
  [[nodiscard]] lane_mask absent_from(warp& other) const {
    lane_mask absent = other.live;
    for (const path& lanes : other.paths) {
      const bool is_alike = first.state == path::status::meeting ? can_meet(first, lanes) : lanes.state == first.state;
      for (const int lane : lanes_of{is_alike ? lanes.lanes : 0}) {
        if (named_by(other, lanes, lane) == named) absent &= ~lane_bit[lane];
      }
    }
    return absent;
  }

  [[nodiscard]] std::string awaited() const {
    if (first.state < path::status::meeting) return "";
    thread_set absent{};
    absent[of->index] = absent_from(*of);
    if (first.state == path::status::meeting) {
      if (first.at->goes == flow::meet_lanes) absent[of->index] &= named;
      return ", waiting for " + ranks_text(absent);
    }
    // A barrier of some warps does not say which.
    const barrier& state = of->home->barriers[named];
    const auto counted = counted_threads(*of, first);
    if (counted != 0 && of->is_at_barrier) {
      return ", waiting for " + std::to_string(counted) + " threads, of which " +
             std::to_string(state.arrivals * warp_size) + " have arrived";
    }
    for (warp& other : of->home->warps) {
      if (counted == 0 && (state.arrived >> other.index & 1) == 0) absent[other.index] = absent_from(other);
    }
    return ", waiting for " + ranks_text(absent);
  }

  [[nodiscard]] std::string text() const {
    const std::string others = groups > 1 ? "; and so in " + support::counted(groups - 1, "more group") : "";
    return support::counted(threads, "thread") + " " + activity() + ", the first in group (" + group_text(*of->home) +
           "), thread (" + thread_text(*of, first_lane(first.lanes)) + ")\n" +
           support::indent(backtrace_text(*first.in, *first.at), "  ") + "  " + ranks_text(in_first_group) +
           " of that group" + awaited() + others + "\n";
  }
};

[[nodiscard]] inline std::vector<waiting_place> waiting_places(const std::vector<std::unique_ptr<group>>& groups) {
  std::vector<waiting_place> places;
  for (const std::unique_ptr<group>& each : groups) {
    for (warp& of : each->warps) {
      for (const int lane : lanes_of{of.live}) {
        const path& lanes = *std::find_if(of.paths.begin(), of.paths.end(),
                                          [&](const path& some) { return has_lane(some.lanes, lane); });
        const std::uint32_t named = named_by(of, lanes, lane);
        auto known = std::find_if(places.begin(), places.end(), [&](const waiting_place& place) {
          return place.first.at == lanes.at && place.named == named && place_key(place.first) == place_key(lanes);
        });
        if (known == places.end())
          known = places.insert(known, {&of, {lanes.at, lanes.in, lane_bit[lane], lanes.state}, named});
        known->add(of, lane);
      }
    }
  }
  return places;
}

[[nodiscard]] inline finding describe_deadlock(const std::vector<std::unique_ptr<group>>& groups,
                                               std::uint64_t not_started) {
  const std::vector<waiting_place> held_up = waiting_places(groups);
  const function& entry = *groups.front()->warps.front().grid->entry.entry;
  finding result{finding_kind::deadlock, "no thread of " + function_text(entry) + " can make progress"};
  constexpr std::size_t most_places = 6;
  for (std::size_t index = 0; index < std::min(held_up.size(), most_places); ++index)
    result.detail += held_up[index].text();
  if (held_up.size() > most_places)
    result.detail += "and threads at " + support::counted(held_up.size() - most_places, "more place") + "\n";
  if (not_started != 0) {
    result.detail += support::counted(not_started, "group") + " cannot start, since the device holds only " +
                     std::to_string(groups.size()) + " at a time\n";
  }
  return result;
}

}  // namespace ktest::detail::sim
