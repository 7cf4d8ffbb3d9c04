// Checks one access against one cell of shadow memory: which earlier accesses race with it, and which one it replaces.
//
// A cell keeps the two writes and the two reads whose threads are furthest apart. That misses no race if all ordering
// comes from barriers of whole blocks, warps or aligned tiles. With other synchronisation a third access may be lost.
#pragma once

#include <cstddef>
#include <cstdint>

#include <ktest/sim/tools/races/block_clocks.hpp>
#include <ktest/sim/tools/races/shadow_memory.hpp>

namespace ktest::detail::sim::tools::races {

struct cell_verdict {
  unsigned racing;  // a bit for each slot
  unsigned loaded;  // likewise, for the strong writes that only this load orders before its thread
  int free_slot;    // for this access
  bool frees_both;
};

struct cell_check {
  const access_log& records;
  const block_clocks& clocks;
  access_record own;
  stamp own_stamp;
  bool observes;  // its thread sees the value that it reads, so earlier strong writes now happen before that thread

  // The stamps in this range are known to happen before this access, and can be replaced.
  stamp first_settled;
  stamp settled_count;
  stamp first_live;  // no thread can race with a lower stamp

  [[nodiscard]] KTEST_DETAIL_INLINE bool is_settled(stamp held) const { return held - first_settled < settled_count; }

  /// `Writes` must equal `own.writes()`.
  template <bool Writes>
  [[nodiscard]] KTEST_DETAIL_INLINE cell_verdict examine(const shadow_page& page, std::size_t cell,
                                                         unsigned lane) const {
    cell_verdict verdict{0, 0, Writes ? shadow_page::first_write : shadow_page::first_read, false};
    std::uint64_t weights[4] = {};
#pragma GCC unroll 4
    for (int slot = 0; slot < 4; ++slot) {
      const stamp held = page.slots[slot] ? page.slots[slot][cell] : 0;
      if (held == 0 || is_settled(held)) continue;
      const access_record& earlier = records[held];
      const bool conflicts = Writes || slot < shadow_page::first_read;
      if (clocks.orders(earlier, lane_of(held), own.warp(), lane)) {
        if (earlier.scope() >= own.scope())
          continue;  // otherwise keep it: an access that is morally strong with this one may race with it
      } else if (conflicts && !are_morally_strong(earlier, own, clocks.cluster_size)) {
        verdict.racing |= 1U << slot;
      } else if (conflicts && observes) {
        if (!Writes) verdict.loaded |= 1U << slot;  // an atomic replaces those writes instead
        continue;
      }
      // Keep the weaker of two accesses, or else the one whose thread is further from this one.
      weights[slot] = (earlier.key(lane_of(held)) ^ own.key(lane)) | ~static_cast<std::uint64_t>(earlier.scope()) << 62;
    }
    constexpr int first = Writes ? shadow_page::first_write : shadow_page::first_read;
    verdict.free_slot += weights[first] > weights[first + 1] ? 1 : 0;
    verdict.frees_both = Writes && (weights[first] | weights[first + 1]) == 0;
    return verdict;
  }

  KTEST_DETAIL_INLINE void record(shadow_page& page, std::size_t cell, unsigned lane,
                                  const cell_verdict& verdict) const {
    if (page.has_atomics && own.is_plain_write()) keep_atomic_reads(page, cell, lane, verdict);
    if (verdict.frees_both && page.slots[verdict.free_slot + 1]) page.slots[verdict.free_slot + 1][cell] = 0;
    if (!page.slots[verdict.free_slot]) page.add_slot(verdict.free_slot);
    page.slots[verdict.free_slot][cell] = own_stamp + lane;
  }

 private:
  /// Moves a replaced atomic into a read slot. A later store of the same value is no race with this store, but is one
  /// with the atomic.
  __attribute__((noinline)) void keep_atomic_reads(shadow_page& page, std::size_t cell, unsigned lane,
                                                   const cell_verdict& verdict) const {
    for (int slot = verdict.free_slot; slot <= verdict.free_slot + (verdict.frees_both ? 1 : 0); ++slot) {
      const stamp held = page.slots[slot] ? page.slots[slot][cell] : 0;
      if (held < first_live || !records[held].reads()) continue;
      if (!is_settled(held) && !clocks.orders(records[held], lane_of(held), own.warp(), lane)) continue;
      for (int read = shadow_page::first_read; read < 4; ++read) {
        if (!page.slots[read]) page.add_slot(read);
        stamp& place = page.slots[read][cell];
        if (place != 0 && !is_settled(place)) continue;
        place = held;
        break;
      }
    }
  }
};

}  // namespace ktest::detail::sim::tools::races
