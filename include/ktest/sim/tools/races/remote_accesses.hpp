// The accesses of other blocks to one block's shared memory, each of which has to come before that block exits.
//
// That is a matter of execution and not of visibility. So beside happens-before, it is enough that the block has waited
// for a relaxed arrival at the cluster's barrier, or has read a strong write, that came after the access.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <unordered_map>

#include <ktest/sim/tools/races/block_clocks.hpp>

namespace ktest::detail::sim::tools::races {

struct remote_access {
  access_record what;
  unsigned lane;
  std::uint64_t address;
  std::uint64_t phase;  // of the cluster's barrier, from 1: the first in which its warp can arrive after it
};

class remote_accesses {
 public:
  explicit remote_accesses(const block_clocks& clocks) : clocks_(clocks) {}

  void clear() {
    latest_.clear();
    if (!signals_.empty()) signals_.clear();
    seen_ = {};
    awaited_phase_ = 0;
  }

  /// If it is a strong write, the caller must then advance the writer's time.
  void add(const remote_access& done) {
    latest_[done.what.key(done.lane)] = done;
    if (done.what.writes() && done.what.scope() != strength::weak && !done.what.is_asynchronous())
      signals_[done.address][rank_of(done)] = done.what.time;
  }

  /// For a strong read by the block itself, such as a wait on an mbarrier.
  void note_poll(std::uint64_t address) {
    const auto found = signals_.find(address);
    for (unsigned rank = 0; found != signals_.end() && rank < clocks_.cluster_size; ++rank)
      seen_[rank] = std::max(seen_[rank], found->second[rank]);
  }

  void note_cluster_wait(std::uint64_t phase) { awaited_phase_ = phase; }

  /// Calls `visit(const remote_access&)` for each thread's latest access, if no thread of the block comes after it.
  template <class Visitor>
  void for_each_unawaited(Visitor visit) const {
    if (latest_.empty()) return;
    thread_clocks known = clocks_.of_all;
    for (const warp_clocks& each : clocks_.warps) {
      known.join(each.of_all);
      each.gather(known, all_lanes);
    }
    for (const auto& [key, each] : latest_) {
      const bool is_signalled = each.phase <= awaited_phase_ || each.what.time <= seen_[rank_of(each)];
      if ((each.what.is_asynchronous() || !is_signalled) && !known.acquired.holds(each.what, each.lane)) visit(each);
    }
  }

 private:
  using time_of_each_block = std::array<moment, most_blocks_in_cluster>;

  [[nodiscard]] unsigned rank_of(const remote_access& done) const { return done.what.block() % clocks_.cluster_size; }

  const block_clocks& clocks_;
  std::map<std::uint64_t, remote_access> latest_;                  // by thread and agent
  std::unordered_map<std::uint64_t, time_of_each_block> signals_;  // the latest strong writes, by address
  time_of_each_block seen_{};
  std::uint64_t awaited_phase_ = 0;
};

}  // namespace ktest::detail::sim::tools::races
