// Which bytes each operation has accessed, for as long as the host has not waited for it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <ktest/sim/memory/page_table.hpp>
#include <ktest/sim/model/sites.hpp>
#include <ktest/sim/tools/streams/operation.hpp>

namespace ktest::detail::sim::tools::streams {

using namespace model;

/// A strong access is atomic, volatile, relaxed or stronger, in a scope that covers other kernels.
enum class use : std::uint8_t {
  read,
  read_after_trigger,  // of griddepcontrol.launch_dependents
  write,
  strong_read,
  strong_write,
  atomic_update,
};

inline constexpr std::size_t use_count = static_cast<std::size_t>(use::atomic_update) + 1;

[[nodiscard]] constexpr bool is_strong(use how) { return how >= use::strong_read; }
[[nodiscard]] constexpr bool writes(use how) { return how == use::write || how >= use::strong_write; }

/// A word of a bitmap stands for this many bytes.
inline constexpr std::uint64_t line_bytes = 64;
inline constexpr std::size_t page_lines = shadow_page_bytes / line_bytes;

[[nodiscard]] KTEST_DETAIL_INLINE std::size_t line_of(std::uint64_t offset) {
  return offset % shadow_page_bytes / line_bytes;
}
[[nodiscard]] KTEST_DETAIL_INLINE std::uint64_t next_line(std::uint64_t offset) {
  return (offset | (line_bytes - 1)) + 1;
}

/// The bytes from `offset` on that lie before `end` and in the same line.
[[nodiscard]] KTEST_DETAIL_INLINE std::uint64_t line_mask(std::uint64_t offset, std::uint64_t end) {
  return (end - offset >= line_bytes ? ~std::uint64_t{0} : (std::uint64_t{1} << (end - offset)) - 1)
         << offset % line_bytes;
}

/// The bytes of one page that one operation has used in one way.
struct footprint {
  operation_pointer by;
  use how;
  std::uint64_t lines = 0;  // a bit for each word of `bytes` that is not 0
  std::uint64_t bytes[page_lines] = {};
  site_number sites[page_lines] = {};  // an instruction that accessed all of a line's marked bytes, or 0

  [[nodiscard]] KTEST_DETAIL_INLINE bool has(std::size_t line, std::uint64_t mask) const {
    return (mask & ~bytes[line]) == 0;
  }

  KTEST_DETAIL_INLINE void mark(std::size_t line, std::uint64_t mask, site_number site) {
    if (has(line, mask)) return;
    sites[line] = (bytes[line] & ~mask) == 0 || sites[line] == site ? site : 0;
    bytes[line] |= mask;
    lines |= std::uint64_t{1} << line;
  }

  KTEST_DETAIL_INLINE void mark_lines(std::size_t first, std::size_t count, site_number site) {
    for (std::size_t line = first; line < first + count; ++line) {
      bytes[line] = ~std::uint64_t{0};
      sites[line] = site;
    }
    lines |= ~std::uint64_t{0} >> (page_lines - count) << first;
  }
};

struct shadow_page {
  std::vector<std::unique_ptr<footprint>> footprints;  // the oldest first

  // The rest is valid during one run of one operation.
  std::uint64_t run = 0;
  footprint* own[use_count] = {};
  std::uint64_t contended[2] = {};  // the lines that a read, and a write, has to check
};

struct allocation_shadow {
  std::uint64_t serial;  // of the allocation
  page_table<shadow_page> pages;
  operation_pointer allocated_by{};  // in a stream's order
};

}  // namespace ktest::detail::sim::tools::streams
