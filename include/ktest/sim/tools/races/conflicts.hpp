// What becomes of two accesses that race. A read and a write are a finding at once. Two writes are not, since kernels
// often let many threads store the same value. They are listed for the tool that tracks undefined values, which reports
// them if the values differ and are later used.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <ktest/sim/model/sites.hpp>
#include <ktest/sim/tools/races/block_history.hpp>
#include <ktest/sim/tools/races/cell_check.hpp>
#include <ktest/sim/tools/races/conflict.hpp>
#include <ktest/sim/tools/report/finding_counts.hpp>

namespace ktest::detail::sim::tools::races {

/// One lane's access to one cell, and an earlier access that races with it.
struct racing_pair {
  access_record later;
  stamp earlier;
  unsigned lane;
  std::uint64_t address;
  std::uint64_t bytes;
  const block_history* block;
};

/// findings.hpp defines it.
void add_race(const grid_state& grid, report::pending_findings& found, const conflict& seen, site_number later,
              site_number earlier);

class conflict_handler {
 public:
  conflict_handler(grid_state& grid, report::pending_findings& found, const access_log& records,
                   const release_chains& chains)
      : grid_(grid), found_(found), records_(records), chains_(chains) {}

  KTEST_DETAIL_INLINE void begin_access() {
    racing_writes_.clear();
    counted_lane_ = everyone;
  }

  /// Cells come in the order of their lanes, and then of their addresses.
  __attribute__((noinline)) void take(const block_history& block, const access_record& later, unsigned lane,
                                      const shadow_page& page, std::size_t cell, unsigned racing_slots,
                                      std::uint64_t address) {
    bool is_listed = false;
    for (const int slot : lanes_of{racing_slots}) {
      const racing_pair both{later, page.slots[slot][cell], lane, address, 1U << page.power, &block};
      if (records_[both.earlier].reads() || later.reads()) {
        count(both);
      } else if (!std::exchange(is_listed, true)) {
        racing_writes_.push_back(both);
      }
    }
  }

  /// The cells in which the latest access races with another write, in the order of `take`.
  [[nodiscard]] KTEST_DETAIL_INLINE const std::vector<racing_pair>& racing_writes() const { return racing_writes_; }

  [[nodiscard]] site_number earlier_site(const racing_pair& both) const { return records_[both.earlier].site; }

  [[nodiscard]] conflict describe(const racing_pair& both) const {
    const access_record& earlier = records_[both.earlier];
    return {both.address,
            {describe(both.later, both.lane), describe(earlier, lane_of(both.earlier))},
            both.block->remedy_for(earlier, both.later, chains_)};
  }

 private:
  [[nodiscard]] conflict::side describe(const access_record& done, unsigned lane) const {
    const char* const action = done.is_asynchronous() ? (done.writes() ? "asynchronous write" : "asynchronous read")
                               : !done.writes()       ? "read"
                               : done.reads()         ? "atomic update"
                                                      : "write";
    return {block_index(grid_, done.block()), thread_index(grid_, done.warp(), static_cast<int>(lane)), action};
  }

  /// A thread's access counts once for each site that it races with, however many cells it covers.
  void count(const racing_pair& both) {
    const site_number low = std::min(earlier_site(both), both.later.site);
    const site_number high = std::max(earlier_site(both), both.later.site);
    if (counted_lane_ == both.lane && counted_sites_ == pair_key(low, high)) return;
    counted_lane_ = both.lane;
    counted_sites_ = pair_key(low, high);
    if (found_.is_first(finding_kind::data_race, low, high))
      add_race(grid_, found_, describe(both), both.later.site, earlier_site(both));
  }

  grid_state& grid_;
  report::pending_findings& found_;
  const access_log& records_;
  const release_chains& chains_;
  std::vector<racing_pair> racing_writes_;
  unsigned counted_lane_ = everyone;
  std::uint64_t counted_sites_ = 0;
};

}  // namespace ktest::detail::sim::tools::races
