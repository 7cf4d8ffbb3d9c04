// The happens-before edges from mbarriers and asynchronous copies. The engine performs a copy at once, but the copy
// happens before a thread only after that thread has waited for it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include <ktest/sim/tools/races/block_clocks.hpp>

namespace ktest::detail::sim::tools::races {

struct mbarrier_clocks {
  happens_before arrived;
  happens_before completed;
  std::uint16_t agent = agents::thread;  // of the copies that complete on it, if any have
};

/// Those of a whole cluster, by the place of their bytes.
using mbarrier_table = std::unordered_map<const void*, mbarrier_clocks>;

/// The state of one block.
class copy_order {
 public:
  copy_order(block_clocks& clocks, mbarrier_table& mbarriers) : clocks_(clocks), mbarriers_(mbarriers) {}

  void clear() {
    commits_.clear();
    expected_arrivals_ = 0;
  }

  void note_mbarrier(std::uint64_t arrivals) { expected_arrivals_ += arrivals; }
  /// Whether threads synchronise through mbarriers. One that expects a single arrival only waits for a copy.
  [[nodiscard]] bool is_pipeline() const { return expected_arrivals_ > 1; }

  void commit(unsigned warp, lane_mask lanes, std::uint16_t agent) {
    commits_.resize(clocks_.warps.size());
    commits_[warp].push_back({lanes, clocks_.now, agent});
    clocks_.tick();
  }

  /// Waits for all commit groups but the latest `pending`. A wait for the reads only leaves the writes in flight.
  __attribute__((noinline)) void wait(unsigned warp, lane_mask lanes, std::uint16_t agent, std::uint64_t pending,
                                      bool only_for_reads) {
    if (commits_.empty()) return;
    std::vector<commit_group>& all = commits_[warp];
    for (const int lane : lanes_of{lanes}) {
      happens_before done;
      std::uint64_t passed = 0;
      for (std::size_t index = all.size(); index-- > 0;) {
        commit_group& each = all[index];
        if (each.agent != agent || !has_lane(each.lanes, lane) || passed++ < pending) continue;
        (only_for_reads ? done.reads : done.accesses).raise(key_of(warp, lane, agent), each.time);
        if (only_for_reads) break;
        each.lanes &= ~lane_bit[lane];
      }
      if (passed > pending) clocks_.acquire_for(warp, lane, done);
    }
    std::size_t finished = 0;
    while (finished < all.size() && all[finished].lanes == 0) ++finished;
    all.erase(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(finished));
  }

  /// Orders the end of the mbarrier's phase after all that the thread has done, or after the copies of one of its
  /// agents.
  __attribute__((noinline)) void arrive(const void* mbarrier, unsigned warp, int lane, std::uint16_t agent) {
    happens_before& arrived = mbarriers_[mbarrier].arrived;
    if (agent > agents::wgmma) mbarriers_[mbarrier].agent = agent;
    agent == agents::thread ? arrived.join(clocks_.before_thread(warp, lane))
                            : arrived.accesses.raise(key_of(warp, lane, agent), clocks_.now);
    clocks_.tick();
  }

  /// The same as an arrival by each of its lanes.
  __attribute__((noinline)) void arrive_as_warp(const void* mbarrier, unsigned warp) {
    const warp_clocks& own = clocks_.warps[warp];
    happens_before before = clocks_.before_warp(warp);
    for (const int lane : lanes_of{own.has_own_clocks}) before.join(own.of_lane[lane].acquired);
    before.accesses.raise(key_of(warp, everyone, agents::thread), clocks_.now);
    mbarriers_[mbarrier].arrived.join(before);
    clocks_.last_published = clocks_.now;
    clocks_.tick();
  }

  /// A relaxed arrival releases only what a fence has.
  __attribute__((noinline)) void arrive_relaxed(const void* mbarrier, const happens_before& fenced) {
    mbarriers_[mbarrier].arrived.join(fenced);
  }

  __attribute__((noinline)) void end_phase(const void* mbarrier) {
    mbarrier_clocks& state = mbarriers_[mbarrier];
    state.completed = state.arrived;
  }

  /// Whether the mbarrier of this agent's copies has got more bytes than expect_tx announced.
  [[nodiscard]] bool has_excess_bytes(std::uint16_t agent) const {
    for (const auto& [place, known] : mbarriers_) {
      if (known.agent == agent) return read_bytes<mbarrier>(static_cast<const std::byte*>(place)).pending_bytes() < 0;
    }
    return false;
  }

  /// What happens before the end of the latest phase.
  [[nodiscard]] const happens_before& completed(const void* mbarrier) { return mbarriers_[mbarrier].completed; }

 private:
  struct commit_group {
    lane_mask lanes;  // that have not waited for it
    moment time;
    std::uint16_t agent;
  };

  [[nodiscard]] std::uint64_t key_of(unsigned warp, int lane, std::uint16_t agent) const {
    return thread_key(clocks_.rank, warp, static_cast<unsigned>(lane), agent);
  }

  block_clocks& clocks_;
  mbarrier_table& mbarriers_;
  std::vector<std::vector<commit_group>> commits_;  // of each warp
  std::uint64_t expected_arrivals_ = 0;
};

}  // namespace ktest::detail::sim::tools::races
