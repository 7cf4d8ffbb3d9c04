// The happens-before state of a warp and its threads, beyond what their whole block shares.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include <ktest/sim/tools/races/access_record.hpp>

namespace ktest::detail::sim::tools::races {

/// The set of accesses that happen before some point.
struct happens_before {
  vector_clock accesses;
  vector_clock reads;  // further reads; a shuffle orders earlier reads before later writes, and nothing else

  __attribute__((noinline)) void join(const happens_before& other) {
    accesses.join(other.accesses);
    reads.join(other.reads);
  }

  [[nodiscard]] KTEST_DETAIL_INLINE bool holds(const access_record& earlier, unsigned lane) const {
    const std::uint64_t key = earlier.key(earlier.agent() == agents::wgmma ? everyone : lane);
    return time_in(accesses, key) >= earlier.time || (!earlier.writes() && time_in(reads, key) >= earlier.time);
  }

 private:
  struct lookup {
    std::uint64_t version;
    std::uint64_t key;
    moment time;
  };

  /// The cells of a tile were mostly accessed by the same few threads, so the same lookups come over and over.
  [[nodiscard]] KTEST_DETAIL_INLINE static moment time_in(const vector_clock& clock, std::uint64_t key) {
    static lookup recent[1024];
    if (clock.is_empty()) return 0;
    lookup& known = recent[(key + clock.version() * 0x100000001B3) * 0x9E3779B97F4A7C15 >> 54];
    if (known.version != clock.version() || known.key != key) known = {clock.version(), key, look_up(clock, key)};
    return known.time;
  }

  /// A thread's accesses are also covered by the entries for its warp and its block.
  [[nodiscard]] __attribute__((noinline)) static moment look_up(const vector_clock& clock, std::uint64_t key) {
    if (key >= thread_key(0, 0, 0, 1)) return clock.at(key);
    constexpr std::uint64_t lane_bits = thread_key(0, 1, 0) - 1;
    constexpr std::uint64_t thread_bits = thread_key(1, 0, 0) - 1;
    return std::max({clock.at(key), clock.at((key & ~lane_bits) | everyone),
                     clock.at((key & ~thread_bits) | thread_key(0, everyone, everyone))});
  }
};

/// One clock for each scope. The one for the block includes the others.
struct fenced_clocks {
  happens_before for_block;
  happens_before only_for_cluster;
  happens_before for_all;

  void join(const fenced_clocks& other) {
    for_block.join(other.for_block);
    if (!other.only_for_cluster.accesses.is_empty()) only_for_cluster.join(other.only_for_cluster);
    for_all.join(other.for_all);
  }

  /// For a fence with this scope. `before` must include what earlier fences released.
  void set(const happens_before& before, memory_scope scope) {
    for_block = before;
    if (scope != memory_scope::block) (scope == memory_scope::cluster ? only_for_cluster : for_all) = before;
  }

  [[nodiscard]] happens_before for_cluster() const {
    happens_before both = for_all;
    both.join(only_for_cluster);
    return both;
  }
};

/// What happens before a thread, and what its fences have released. A fence also counts for every thread that is
/// ordered after it, so that one thread can signal for its whole block.
struct thread_clocks {
  happens_before acquired;
  fenced_clocks fenced;

  __attribute__((noinline)) void join(const thread_clocks& other) {
    acquired.join(other.acquired);
    fenced.join(other.fenced);
  }

  __attribute__((noinline)) void forget() { *this = {}; }
};

/// For one kind of access: the time up to which each lane of a warp happens before each other lane.
class lane_order {
 public:
  [[nodiscard]] KTEST_DETAIL_INLINE moment of_all() const { return of_all_; }
  [[nodiscard]] KTEST_DETAIL_INLINE bool has_pairs() const { return !pairs_.empty(); }
  [[nodiscard]] KTEST_DETAIL_INLINE moment of_pair(unsigned later, unsigned earlier) const {
    return has_pairs() ? pairs_[later][earlier] : 0;
  }

  /// The whole warp has synchronised. A time of 0 resets the order.
  KTEST_DETAIL_INLINE void sync_all(moment now) {
    of_all_ = now;
    pairs_.clear();
  }

  __attribute__((noinline)) void sync_some(lane_mask lanes, moment now) {
    pairs_.resize(warp_size);
    std::array<moment, warp_size> joined{};
    for (const int lane : lanes_of{lanes}) {
      for (int other = 0; other < warp_size; ++other) joined[other] = std::max(joined[other], pairs_[lane][other]);
    }
    for (const int lane : lanes_of{lanes}) joined[lane] = now;
    for (const int lane : lanes_of{lanes}) pairs_[lane] = joined;
  }

 private:
  moment of_all_ = 0;
  std::vector<std::array<moment, warp_size>> pairs_;
};

/// One fence by several lanes with the same clocks. Each lane has also fenced its own accesses, but that is written
/// into a clock only on demand: often every thread executes a fence, and only one in each block then signals.
struct joint_fence {
  lane_mask lanes = 0;
  moment time = 0;
  memory_scope scope = memory_scope::block;
  std::uint64_t first_key = 0;  // of lane 0
  happens_before before;

  /// Adds the effect of the fence for those of the chosen lanes that executed it.
  __attribute__((noinline)) void add_to(fenced_clocks& into, lane_mask chosen) const {
    happens_before fenced;
    for (const int lane : lanes_of{(chosen & lanes) == all_lanes ? 0 : chosen & lanes})
      fenced.accesses.raise(first_key | static_cast<unsigned>(lane), time);
    if ((chosen & lanes) == all_lanes) fenced.accesses.raise(first_key | everyone, time);
    fenced.join(before);
    into.for_block.join(fenced);
    if (scope != memory_scope::block)
      (scope == memory_scope::cluster ? into.only_for_cluster : into.for_all).join(fenced);
  }
};

struct warp_clocks {
  lane_order accesses;
  lane_order reads;
  joint_fence last_fence;
  thread_clocks of_all;
  std::unique_ptr<thread_clocks[]> of_lane;  // in addition to `of_all`
  lane_mask has_own_clocks = 0;              // the lanes with an entry in `of_lane`
  lane_mask unshared = 0;                    // those that have not shuffled with the whole warp since it last changed

  [[nodiscard]] __attribute__((noinline)) thread_clocks& own_clocks(int lane) {
    if (!of_lane) of_lane = std::make_unique<thread_clocks[]>(warp_size);
    has_own_clocks |= lane_bit[lane];
    unshared |= lane_bit[lane];
    return of_lane[lane];
  }

  void gather(thread_clocks& into, lane_mask lanes) const {
    for (const int lane : lanes_of{lanes & has_own_clocks}) into.join(of_lane[lane]);
    if ((lanes & last_fence.lanes) != 0) last_fence.add_to(into.fenced, lanes);
  }

  void forget_clocks() {
    of_all.forget();
    forget_lanes();
  }

  __attribute__((noinline)) void forget_lanes() {
    for (const int lane : lanes_of{has_own_clocks}) of_lane[lane].forget();
    has_own_clocks = unshared = last_fence.lanes = 0;
  }
};

}  // namespace ktest::detail::sim::tools::races
