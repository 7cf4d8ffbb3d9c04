// A fast path for a whole warp's access to consecutive bytes of global memory that the launch has not touched yet. Such
// an access cannot race, and only has to be recorded. It is the usual case in a kernel that streams through its data.
#pragma once

#include <cstddef>
#include <cstdint>

#include <ktest/sim/tools/races/shadow_memory.hpp>

namespace ktest::detail::sim::tools::races {

/// The access must be plain and dense, from `offset` on. False if it still has to take the usual path.
[[nodiscard]] KTEST_DETAIL_INLINE bool record_first_access(access_log& records, shadow_memory& shadow,
                                                           const access_record& own, std::uint64_t offset,
                                                           std::uint64_t bytes) {
  shadow_page& page = shadow.at(offset);
  if (!page.is_folded || bytes != 1U << page.power || (offset & (bytes * warp_size - 1)) != 0) return false;
  const std::size_t cell = offset % shadow_page_bytes >> page.cell_power();
#pragma GCC unroll 4
  for (const auto& slot : page.slots) {
    if (slot && slot[cell] != 0) return false;
  }
  stamp* const cells = page.slots[own.writes() ? shadow_page::first_write : shadow_page::first_read].get();
  if (cells == nullptr) return false;
  cells[cell] = records.add(own);
  if (page.latest < cells[cell]) page.latest = cells[cell];
  if (own.writes()) page.is_only_read = false;
  return true;
}

}  // namespace ktest::detail::sim::tools::races
