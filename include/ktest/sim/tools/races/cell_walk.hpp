// Checks one access of a warp against the cells of all its lanes.
#pragma once

#include <cstddef>
#include <cstdint>

#include <ktest/sim/tools/races/conflicts.hpp>

namespace ktest::detail::sim::tools::races {

/// If all lanes read the same address, the first and the last stand for all of them, unless one of those races.
[[nodiscard]] KTEST_DETAIL_INLINE lane_mask readers_for_all(const lane_offsets& offsets, const block_clocks& clocks,
                                                            const access_record& own) {
  if (offsets.differing != 0 || !clocks.treats_lanes_alike(own.warp())) return offsets.lanes;
  return lane_bit[first_lane(offsets.lanes)] | lane_bit[warp_size - 1 - __builtin_clz(offsets.lanes)];
}

struct cell_walk {
  cell_check check;
  block_history& block;
  conflict_handler& conflicts;
  shadow_memory& shadow;
  const lane_offsets& offsets;
  std::uint64_t address;        // the base of the offsets
  std::uint64_t shadow_offset;  // the same base in shadow memory
  std::uint64_t bytes;          // of each lane

  template <bool Writes>
  KTEST_DETAIL_INLINE void run() const {
    const std::uint64_t first = shadow_offset + offsets.first();
    const auto power = static_cast<unsigned>(__builtin_ctzll(first | offsets.differing | bytes | 16));
    const bool may_fold = offsets.is_dense() && bytes == 1U << power && (first & (bytes * warp_size - 1)) == 0;
    if (may_fold && !check.clocks.has_clocks && take_folded<Writes>(first, power)) return;

    const lane_mask chosen = Writes ? offsets.lanes : readers_for_all(offsets, check.clocks, check.own);
    if (take_lanes<Writes>(chosen, power)) take_lanes<Writes>(offsets.lanes & ~chosen, power);
  }

 private:
  /// The page at this offset, with cells of at most 2^power bytes.
  [[nodiscard]] KTEST_DETAIL_INLINE shadow_page& page_at(std::uint64_t offset, unsigned power, bool may_fold) const {
    shadow_page& page = shadow.at(offset);
    if (page.latest < check.first_live) {
      page.begin(shadow.bytes_of_page_at(offset), power, may_fold);
    } else if (!may_fold && (page.is_folded || page.power > power)) {
      page.unfold(shadow.bytes_of_page_at(offset), power);
    }
    if (!check.own.is_plain_read()) page.is_only_read = false;
    if (check.own.reads() && check.own.writes()) page.has_atomics = true;
    if (page.latest < check.own_stamp) page.latest = check.own_stamp;
    return page;
  }

  /// Checks and records lane 0 for the whole warp. False if the lanes have to be checked one by one.
  template <bool Writes>
  [[nodiscard]] KTEST_DETAIL_INLINE bool take_folded(std::uint64_t offset, unsigned power) const {
    shadow_page& page = page_at(offset, power, true);
    if (!page.is_folded || page.power != power) return false;
    const std::size_t cell = offset % shadow_page_bytes >> page.cell_power();
    const cell_verdict verdict = check.examine<Writes>(page, cell, 0);
    if ((verdict.racing | verdict.loaded) != 0) return false;
    check.record(page, cell, 0, verdict);
    return true;
  }

  /// For a cell with a conflicting access that does not happen before this one.
  __attribute__((noinline)) void handle_unordered(const shadow_page& page, std::size_t cell, unsigned lane,
                                                  std::uint64_t offset, const cell_verdict& verdict) const {
    const auto write_in = [&](int slot, std::uint64_t at) {
      const stamp held = page.slots[slot][cell];
      return word_write{&shadow, at / 4, check.records[held], lane_of(held)};
    };
    for (const int slot : lanes_of{verdict.loaded}) {
      for (std::uint64_t at = offset; at < offset + (1U << page.power); at += 4)
        block.observed.note(write_in(slot, at), check.own, lane);
    }
    unsigned racing = verdict.racing;
    for (const int slot : lanes_of{check.own.scope() == strength::weak && !block.observed.is_empty() ? racing : 0}) {
      if (block.observed.order(write_in(slot, offset), check.clocks, check.own.warp(), lane)) racing &= ~(1U << slot);
    }
    conflicts.take(block, check.own, lane, page, cell, racing, address + (offset - shadow_offset));
  }

  /// True if any lane needed `handle_unordered`.
  template <bool Writes>
  __attribute__((noinline)) bool take_lanes(lane_mask lanes, unsigned power) const {
    const cell_check own = check;  // a copy, so that the compiler knows that stores to cells cannot change it
    bool has_unordered = false;
    shadow_page* page = nullptr;
    std::uint64_t page_start = 0 - shadow_page_bytes;
    unsigned cell_power = 0;
    for (const int each : lanes_of{lanes}) {
      const auto lane = static_cast<unsigned>(each);
      std::uint64_t offset = shadow_offset + offsets.of[lane];
      const std::uint64_t end = offset + bytes;
      do {
        if (offset - page_start >= shadow_page_bytes) {
          page = &page_at(offset, power, false);
          page_start = offset - offset % shadow_page_bytes;
          cell_power = page->power;
        }
        const std::size_t cell = (offset - page_start) >> cell_power;
        const cell_verdict verdict = own.examine<Writes>(*page, cell, lane);
        if (__builtin_expect((verdict.racing | verdict.loaded) != 0, 0)) {
          has_unordered = true;
          handle_unordered(*page, cell, lane, offset, verdict);
        }
        own.record(*page, cell, lane, verdict);
      } while ((offset += 1U << cell_power) < end);
    }
    return has_unordered;
  }
};

}  // namespace ktest::detail::sim::tools::races
