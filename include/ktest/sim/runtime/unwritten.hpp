// Which bytes of an allocation nothing has written.
#pragma once

#include <algorithm>
#include <cstdint>

#include <ktest/sim/execution/launch.hpp>

namespace ktest::detail::sim::runtime {

/// Calls `visit(offset, bytes)` for each maximal run of bytes that are unwritten, or plain copies of such bytes.
template <class Visitor>
void for_each_unwritten(const device_state& device, allocation& block, std::uint64_t address, std::uint64_t bytes,
                        Visitor visit) {
  const std::uint64_t first = block.shadow_offset(address);
  const std::uint64_t end = first + bytes;
  std::uint64_t run_start = first;
  std::uint64_t run_end = first;
  const auto flush = [&] {
    if (run_end != run_start) visit(run_start - first, run_end - run_start);
  };
  for (std::uint64_t at = first; at < end;) {
    const std::uint64_t page_end = std::min(end, (at | (shadow_page_bytes - 1)) + 1);
    if (!block.marks.has_any(at, page_end - at)) at = page_end;
    for (; at < page_end; ++at) {
      const mark found = block.marks.get(at, 1);
      if (found.bits != 0xFF || found.from.is_computed != 0) continue;
      if (device.origins.records[found.from.record].why != origin_record::cause::unwritten) continue;
      if (at != run_end) {
        flush();
        run_start = at;
      }
      run_end = at + 1;
    }
  }
  flush();
}

}  // namespace ktest::detail::sim::runtime
