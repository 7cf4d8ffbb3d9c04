// Splitting, merging and choosing the paths of a diverged warp.
//
// The path that is furthest behind runs first: the one in the deepest call, then the one at the lowest instruction.
// The decoder lays code out so that a join point comes after all branches that lead to it. So lanes reconverge as
// early as they can.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include <ktest/sim/model/events.hpp>

namespace ktest::detail::sim::execution {

using namespace model;

/// Gives the chosen lanes a path of their own, unless they are the whole path. Returns the index of their path.
inline std::size_t split(warp_state& warp, std::size_t index, lane_mask chosen) {
  if (warp.paths[index].lanes == chosen) return index;
  warp.paths[index].lanes &= ~chosen;
  warp.paths.push_back(warp.paths[index]);
  warp.paths.back().lanes = chosen;
  return warp.paths.size() - 1;
}

/// Moves lanes past the instruction at which they waited. Under a seeded schedule they go on only when it picks them,
/// so they do not stay in lockstep.
inline void release(const warp_state& warp, path& lanes) {
  ++lanes.pc;
  lanes.state = warp.grid->settings.seed == 0 ? path::status::runnable : path::status::yielded;
}

[[nodiscard]] inline bool is_behind(const path& one, const path& other) {
  if (one.frame->depth != other.frame->depth) return one.frame->depth > other.frame->depth;
  return one.frame == other.frame && one.pc < other.pc;
}

/// The index of the path to run next, after merging it with all paths at the same place. `paths.size()` if none can
/// run.
[[nodiscard]] inline std::size_t choose_path(warp_state& warp) {
  std::vector<path>& paths = warp.paths;
  std::size_t best = paths.size();
  for (std::size_t index = 0; index < paths.size(); ++index) {
    const bool can_run = paths[index].state == path::status::runnable;
    if (can_run && (best == paths.size() || is_behind(paths[index], paths[best]))) best = index;
  }
  if (best == paths.size()) return best;
  for (std::size_t index = paths.size(); index-- > 0;) {
    if (index == best || !paths[index].can_merge_with(paths[best])) continue;
    paths[best].lanes |= paths[index].lanes;
    paths.erase(paths.begin() + static_cast<std::ptrdiff_t>(index));
    if (index < best) --best;
  }
  return best;
}

/// Where the running path must stop: at the next path that it would reconverge with, or at the schedule's limit.
[[nodiscard]] inline const instruction* next_join(const warp_state& warp, const path& running) {
  const std::vector<instruction>& all = running.frame->body->instructions;
  const instruction* join = all.data() + all.size();
  if (warp.instruction_limit != 0 && warp.instruction_limit < static_cast<std::size_t>(join - running.pc))
    join = running.pc + warp.instruction_limit;
  for (const path& other : warp.paths) {
    const bool is_ahead =
        other.state == path::status::runnable && other.frame == running.frame && other.pc > running.pc;
    if (is_ahead && other.pc < join) join = other.pc;
  }
  return join;
}

/// Merges the paths that differ only in their lanes. Under a seeded schedule a warp would otherwise soon have 32.
inline void merge_paths(warp_state& warp) {
  std::vector<path>& paths = warp.paths;
  for (std::size_t index = paths.size(); index-- > 1;) {
    const path late = paths[index];
    const auto end = paths.begin() + static_cast<std::ptrdiff_t>(index);
    const auto early = std::find_if(paths.begin(), end, [&](const path& each) { return each.can_merge_with(late); });
    if (early == end) continue;
    early->lanes |= late.lanes;
    paths.erase(end);
  }
}

/// Lanes that have branched forward and wait for the rest of the running path. Most diverged lanes reconverge a few
/// instructions later, so they become paths of their own only if the run ends before that.
class lanes_ahead {
 public:
  /// `end` points past the last instruction of the function.
  KTEST_DETAIL_INLINE explicit lanes_ahead(const instruction* end) { places_[0] = {end, 0}; }

  [[nodiscard]] KTEST_DETAIL_INLINE const instruction* nearest() const { return nearest_->at; }

  KTEST_DETAIL_INLINE void add(const instruction* at, lane_mask lanes) {
    if (nearest_->at == at) {
      nearest_->lanes |= lanes;
      return;
    }
    place* free = ++nearest_;
    for (; free[-1].at < at; --free) *free = free[-1];
    *free = {at, lanes};
  }

  [[nodiscard]] KTEST_DETAIL_INLINE lane_mask take_nearest() {
    lane_mask lanes = 0;
    for (const instruction* const at = nearest(); nearest() == at; --nearest_) lanes |= nearest_->lanes;
    return lanes;
  }

  /// Lanes that wait at the same place as an existing path join it, so lanes that leave a loop one by one stay one
  /// path.
  KTEST_DETAIL_INLINE void become_paths(warp_state& warp) {
    for (; nearest_ != places_; --nearest_) add_path(warp, {nearest_->at, warp.frame, nearest_->lanes});
  }

 private:
  struct place {
    const instruction* at;
    lane_mask lanes;
  };

  __attribute__((noinline)) static void add_path(warp_state& warp, const path& arrived) {
    for (path& each : warp.paths) {
      if (!each.can_merge_with(arrived)) continue;
      each.lanes |= arrived.lanes;
      return;
    }
    warp.paths.push_back(arrived);
  }

  place places_[1 + warp_size];  // the furthest first
  place* nearest_ = places_;
};

}  // namespace ktest::detail::sim::execution
