// What becomes of two accesses that race. A read and a write are a finding at once. Two writes are not, since kernels
// often let many threads store the same value. They are listed for the tool that tracks undefined values, which reports
// them if the values differ and are later used. Under `strict` they are a finding at once.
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

/// The same, for an access to the shared memory of a block that may not exist.
void add_untimely_access(const grid_state& grid, report::pending_findings& found, const conflict& seen,
                         site_number site);

class conflict_handler {
 public:
  conflict_handler(grid_state& grid, report::pending_findings& found, const access_log& records,
                   const release_chains& chains)
      : grid_(grid), sites_(site_table::of(grid.kernel)), found_(found), records_(records), chains_(chains) {}

  KTEST_DETAIL_INLINE void begin_access(const lane_offsets& offsets) {
    offsets_ = &offsets;
    racing_writes_.clear();
    counted_lane_ = everyone;
    counted_record_ = 0;
  }

  /// Cells come in the order of their lanes, and then of their addresses.
  __attribute__((noinline)) void take(const block_history& block, const access_record& later, unsigned lane,
                                      const shadow_page& page, std::size_t cell, unsigned racing_slots,
                                      std::uint64_t address) {
    bool is_listed = false;
    for (const int slot : lanes_of{racing_slots}) {
      const racing_pair both{later, page.slots[slot][cell], lane, address, 1U << page.power, &block};
      const bool has_read = records_[both.earlier].reads() || later.reads();
      if (!has_read && earlier_site(both) == later.site && !is_shared_store(later.site)) examine_store(both);
      if (has_read || grid_.settings.wanted.strict) {
        if (!count_again(both)) count(both, advice_for(both));
      } else if (!std::exchange(is_listed, true)) {
        racing_writes_.push_back(both);
      }
    }
  }

  /// For a read-only load that happens after a write of the same launch.
  void take_stale_read(const racing_pair& both) { count(both, set_of(remedy::coherent_load)); }

  /// `missing` is `wait_for_start` or `wait_before_exit`.
  __attribute__((noinline)) void take_untimely(const remote_access& done, remedy missing) {
    constexpr site_number beyond_sites = (1 << 30) - 32;
    if (found_.is_first(finding_kind::data_race, sites_.source_site(done.what.site),
                        beyond_sites + static_cast<unsigned>(missing)))
      add_untimely_access(grid_, found_, {done.address, {describe(done.what, done.lane)}, set_of(missing)},
                          done.what.site);
  }

  /// For an access through the async proxy that happens after a plain one, with no proxy fence between them.
  __attribute__((noinline)) void take_unfenced(const access_record& later, unsigned lane, const access_record& earlier,
                                               unsigned earlier_lane, std::uint64_t address) {
    const site_number one = sites_.source_site(earlier.site);
    const site_number other = sites_.source_site(later.site);
    const conflict seen{address, {describe(later, lane), describe(earlier, earlier_lane)}, set_of(remedy::proxy_fence)};
    if (found_.is_first(finding_kind::data_race, std::min(one, other), std::max(one, other)))
      add_race(grid_, found_, seen, later.site, earlier.site);
    found_.find(finding_kind::data_race, std::min(one, other), std::max(one, other))->advice |= seen.missing;
  }

  /// Call it before the findings are handed over. No barrier helps a read that comes before a store by several threads.
  void finish_advice() {
    for (const std::uint64_t sites : updates_) {
      const auto store = static_cast<site_number>(sites);
      const site_number low = sites_.source_site(static_cast<site_number>(sites >> 32));
      const site_number high = sites_.source_site(store);
      finding* const found = found_.find(finding_kind::data_race, std::min(low, high), std::max(low, high));
      if (found != nullptr && is_shared_store(store)) found->advice |= set_of(remedy::separate_addresses);
    }
    updates_.clear();
  }

  /// The cells in which the latest access races with another write, in the order of `take`.
  [[nodiscard]] KTEST_DETAIL_INLINE const std::vector<racing_pair>& racing_writes() const { return racing_writes_; }

  [[nodiscard]] site_number earlier_site(const racing_pair& both) const { return records_[both.earlier].site; }

  [[nodiscard]] conflict describe(const racing_pair& both) const { return describe(both, advice_for(both)); }

 private:
  [[nodiscard]] conflict describe(const racing_pair& both, remedy_set advice) const {
    const access_record& earlier = records_[both.earlier];
    return {both.address, {describe(both.later, both.lane), describe(earlier, lane_of(both.earlier))}, advice};
  }

  [[nodiscard]] conflict::side describe(const access_record& done, unsigned lane) const {
    const char* const action = done.agent() == agents::wgmma ? "read by wgmma"
                               : done.is_asynchronous() ? (done.writes() ? "asynchronous write" : "asynchronous read")
                               : done.is_non_coherent() ? "read-only load"
                               : !done.writes()         ? "read"
                               : done.reads()           ? "atomic update"
                                                        : "write";
    return {block_index(grid_, done.block()), thread_index(grid_, done.warp(), static_cast<int>(lane)), action};
  }

  [[nodiscard]] remedy remedy_for(const racing_pair& both) const {
    return both.block->remedy_for(records_[both.earlier], lane_of(both.earlier), both.later, both.lane, chains_);
  }

  [[nodiscard]] remedy_set advice_for(const racing_pair& both) const {
    const access_record& earlier = records_[both.earlier];
    const access_record& later = both.later;
    const remedy order = remedy_for(both);
    const bool is_flag =
        order == remedy::cluster_barrier || order == remedy::order_among_blocks || order == remedy::fence;
    const auto is_strong_by_default = [](const access_record& each) {
      return each.is_weakened_volatile() || each.scope() == strength::everywhere;
    };
    if (is_flag && is_strong_by_default(earlier) && is_strong_by_default(later))
      return set_of(remedy::atomics_for_volatile, order);
    if (earlier.site == later.site && is_shared_store(later.site)) return set_of(remedy::separate_addresses);
    return set_of(order) | (later.is_non_coherent() ? set_of(remedy::coherent_load) : 0);
  }

  /// Whether two threads have stored to one address at this site, with no room for a barrier between them.
  [[nodiscard]] bool is_shared_store(site_number site) const {
    return site < stores_.size() && stores_[site] == store_kind::shared;
  }

  /// For two racing stores at one site. In a loop they may be of different iterations, unless they came together.
  void examine_store(const racing_pair& both) {
    const remedy_set barriers = set_of(remedy::warp_barrier, remedy::wave_barrier, remedy::block_barrier,
                                       remedy::cluster_barrier, remedy::order_among_blocks, remedy::mbarrier);
    if ((set_of(remedy_for(both)) & barriers) == 0) return;
    const site_number site = both.later.site;
    if (site >= stores_.size()) stores_.resize(site + 1);
    if (stores_[site] == store_kind::unknown)
      stores_[site] = sites_.is_in_loop(site) ? store_kind::in_loop : store_kind::shared;
    const unsigned other = lane_of(both.earlier);
    const bool came_together = records_[both.earlier] == both.later &&
                               has_lane(offsets_->lanes, static_cast<int>(other)) &&
                               offsets_->of[other] == offsets_->of[both.lane];
    if (came_together) stores_[site] = store_kind::shared;
  }

  /// The fast path for the further lanes of an access, which mostly race with the same earlier one.
  [[nodiscard]] KTEST_DETAIL_INLINE bool count_again(const racing_pair& both) {
    if (record_number(both.earlier) != counted_record_ || !(both.later == counted_access_)) return false;
    *counted_times_ += std::exchange(counted_lane_, both.lane) != both.lane ? 1 : 0;
    return true;
  }

  /// A thread's access counts once for each site that it races with, however many cells it covers.
  void count(const racing_pair& both, remedy_set advice) {
    const site_number earlier = earlier_site(both);
    const site_number low = std::min(sites_.source_site(earlier), sites_.source_site(both.later.site));
    const site_number high = std::max(sites_.source_site(earlier), sites_.source_site(both.later.site));
    const std::uint64_t sites = pair_key(low, high);
    const bool is_counted = counted_lane_ == both.lane && counted_sites_ == sites;
    counted_lane_ = both.lane;
    counted_sites_ = sites;
    if (!is_counted && found_.is_first(finding_kind::data_race, low, high)) {
      add_race(grid_, found_, describe(both, advice), both.later.site, earlier);
      const auto [read, store] =
          both.later.writes() ? std::pair(earlier, both.later.site) : std::pair(both.later.site, earlier);
      if (read < store) updates_.push_back(pair_key(read, store));
    }
    finding& found = *found_.find(finding_kind::data_race, low, high);
    found.advice |= advice;
    counted_record_ = record_number(both.earlier);
    counted_access_ = both.later;
    counted_times_ = &found.count;
  }

  enum class store_kind : std::uint8_t { unknown, in_loop, shared };

  grid_state& grid_;
  site_table& sites_;
  report::pending_findings& found_;
  const access_log& records_;
  const release_chains& chains_;
  std::vector<racing_pair> racing_writes_;
  // What the latest access was last counted for.
  unsigned counted_lane_ = everyone;
  std::uint64_t counted_sites_ = 0;
  std::size_t counted_record_ = 0;  // of the earlier access; 0 for none
  access_record counted_access_{};
  std::uint64_t* counted_times_ = nullptr;
  const lane_offsets* offsets_ = nullptr;  // of the latest access
  std::vector<store_kind> stores_;         // by site
  std::vector<std::uint64_t> updates_;     // the findings whose read comes before their store, as pairs of sites
};

}  // namespace ktest::detail::sim::tools::races
