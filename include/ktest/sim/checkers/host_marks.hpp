// What the host does to marks: by allocating, by copies and fills, and by reading what kernels have raced to write.
//
// Its own writes to managed and pinned memory cannot be seen. So that memory begins with a pattern, and a word counts
// as unwritten for as long as it holds that.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <ktest/sim/checkers/sites.hpp>
#include <ktest/sim/checkers/tally.hpp>
#include <ktest/sim/checkers/wording.hpp>

namespace ktest::detail::sim {

/// A NaN as a float and as a double, and no run of one byte, which a fill could give.
inline constexpr std::uint32_t unwritten_pattern = 0x7FFA5EC3;

/// A larger allocation takes memory only as it is touched, and counts as written.
inline constexpr std::uint64_t most_patterned_bytes = 64 << 20;

/// Of the aligned word around this byte.
[[nodiscard]] KTEST_DETAIL_INLINE bool holds_pattern(const std::byte* place) {
  std::uint32_t word = 0;
  std::memcpy(&word, place - reinterpret_cast<std::uintptr_t>(place) % sizeof word, sizeof word);
  return word == unwritten_pattern;
}

/// For what kernels can reach of it.
inline void mark_unwritten(allocation& fresh) {
  if (!host_can_reach(fresh.kind)) {
    fresh.marks.reset(fresh.shadow_bytes(), true);
    fresh.marks.clear(0, fresh.shadow_offset(fresh.usable.address));
    fresh.marks.clear(fresh.shadow_offset(fresh.usable.address + fresh.usable.size), fresh.shadow_bytes());
  } else if (fresh.kind != memory_kind::registered && fresh.whole.size <= most_patterned_bytes) {
    fresh.has_pattern = true;
    for (std::uint64_t offset = 0; offset + sizeof unwritten_pattern <= fresh.whole.size; offset += 4)
      std::memcpy(fresh.whole.bytes + offset, &unwritten_pattern, sizeof unwritten_pattern);
  }
}

__attribute__((noinline)) inline void report_racing_bytes(const device_state& device, launch_tally& found,
                                                          mark_map& marks, std::uint64_t offset, std::uint64_t bytes) {
  marks.for_each_origin(offset, bytes, [&](origin from) {
    if (device.origins.records[from.record].why == origin_record::cause::race &&
        !found.counts_again(pair_key(0, from.record)))
      found.add(racing_writes_finding(device, from, "then these bytes reached the host\n"));
  });
}

/// Where a copy or a fill of the host's begins. `home` is null in the program's own memory.
struct marked_place {
  allocation* home;
  const std::byte* bytes;

  [[nodiscard]] std::uint64_t address() const {
    return home->whole.address + static_cast<std::uint64_t>(bytes - home->whole.bytes);
  }
  [[nodiscard]] std::uint64_t offset() const { return home->shadow_offset(address()); }
};

inline void clear_host_marks(const marked_place& to, std::uint64_t bytes) {
  if (to.home != nullptr) to.home->marks.clear(to.offset(), bytes);
}

[[nodiscard]] inline bool may_be_unwritten(const marked_place& from, std::uint64_t bytes) {
  for (std::uint64_t at = 0; from.home->has_pattern && at < bytes; at += sizeof unwritten_pattern) {
    if (holds_pattern(from.bytes + at)) return true;
  }
  if (from.home->has_pattern && holds_pattern(from.bytes + bytes - 1)) return true;
  return from.home->marks.has_any(from.offset(), bytes);
}

/// Where the two overlap, in the order of memmove.
inline void copy_marks(const marked_place& to, const marked_place& from, std::uint64_t bytes) {
  const std::uint64_t unit = (to.offset() | from.offset() | bytes) % 4 == 0 ? 4 : 1;
  for (std::uint64_t done = 0; done < bytes; done += unit) {
    const std::uint64_t at = to.address() > from.address() ? bytes - unit - done : done;
    mark carried = from.home->marks.get(from.offset() + at, unit);
    if (from.home->has_pattern && holds_pattern(from.bytes + at)) carried = {bits_of_bytes(unit), {}};
    if (carried.from.record == 0) carried.from = origin::of(origin_table::anonymous, from.address() + at);
    to.home->marks.set(to.offset() + at, unit, carried);
  }
}

/// Before the bytes are copied.
inline void copy_host_marks(device_state& device, launch_tally& found, const marked_place& to, const marked_place& from,
                            std::uint64_t bytes) {
  if (from.home == nullptr) return clear_host_marks(to, bytes);
  if (to.home == nullptr || host_can_reach(to.home->kind)) {
    report_racing_bytes(device, found, from.home->marks, from.offset(), bytes);
    return clear_host_marks(to, bytes);
  }
  const std::uint64_t stretch = to.home == from.home ? bytes : shadow_page_bytes;
  for (std::uint64_t done = 0; done < bytes; done += stretch) {
    const std::uint64_t count = bytes - done < stretch ? bytes - done : stretch;
    const marked_place next{to.home, to.bytes + done};
    const marked_place source{from.home, from.bytes + done};
    may_be_unwritten(source, count) ? copy_marks(next, source, count) : clear_host_marks(next, count);
  }
}

}  // namespace ktest::detail::sim
