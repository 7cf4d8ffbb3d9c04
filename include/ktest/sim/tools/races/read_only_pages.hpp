// A fast path for plain reads of a page of global memory that the launch has only read so far, such as a kernel's
// input.
//
// Such reads cannot race, and only have to be recorded. Which of a cell's two reads to replace can usually be told from
// the stamps alone, without looking up their records.
#pragma once

#include <cstddef>
#include <cstdint>

#include <ktest/sim/tools/races/shadow_memory.hpp>

namespace ktest::detail::sim::tools::races {

struct read_only_path {
  stamp own_stamp;
  stamp warp_since;   // all stamps from here on are this warp's
  stamp block_began;  // all lower stamps belong to other blocks, and do not happen before this one

  /// True if it recorded all these lanes. Otherwise the whole access must still take the usual path.
  [[nodiscard]] KTEST_DETAIL_INLINE bool remember(shadow_memory& shadow, std::uint64_t shadow_offset,
                                                  const lane_offsets& offsets, lane_mask lanes,
                                                  std::uint64_t bytes) const {
    const std::uint64_t first = shadow_offset + offsets.first();
    shadow_page& page = shadow.at(first);
    stamp* const older = page.slots[shadow_page::first_read].get();
    stamp* const newer = page.slots[shadow_page::first_read + 1].get();
    const unsigned power = page.power;
    const bool has_cell_for_each =
        !page.is_folded && bytes == 1U << power && ((first | offsets.differing) & (bytes - 1)) == 0;
    if (!page.is_only_read || !has_cell_for_each || older == nullptr) return false;
    if (page.latest < own_stamp) page.latest = own_stamp;

    const std::uint64_t from_page = shadow_offset - (first - first % shadow_page_bytes);
    for (const int each : lanes_of{lanes}) {
      const auto lane = static_cast<unsigned>(each);
      const std::uint64_t offset = from_page + offsets.of[lane];
      if (offset >= shadow_page_bytes) return false;
      const std::size_t cell = offset >> power;
      if (is_replaceable(older[cell], lane)) {
        older[cell] = own_stamp + lane;
      } else if (newer != nullptr && (older[cell] < block_began || is_replaceable(newer[cell], lane))) {
        newer[cell] = own_stamp + lane;
      } else {
        return false;
      }
    }
    return true;
  }

 private:
  /// Whether the slot is empty, or holds this thread's own read.
  [[nodiscard]] KTEST_DETAIL_INLINE bool is_replaceable(stamp held, unsigned lane) const {
    return held - 1 >= warp_since - 1 && (held == 0 || lane_of(held) == lane);
  }
};

}  // namespace ktest::detail::sim::tools::races
