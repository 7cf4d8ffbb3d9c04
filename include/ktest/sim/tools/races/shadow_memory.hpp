// The race checker's shadow memory. Each cell remembers up to two writes and two reads, as stamps of four bytes.
//
// A page's cells are as wide as the narrowest access to that page. While it is accessed only by whole warps with
// consecutive addresses, a page is folded: one cell then stands for 32, one for each lane.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <utility>
#include <vector>

#include <ktest/sim/memory/page_table.hpp>
#include <ktest/sim/tools/races/access_record.hpp>

namespace ktest::detail::sim::tools::races {

/// The number of an access record times 32, plus a lane; 0 for none. Numbers rise with time, so one comparison often
/// shows that an access came before a barrier. Barriers do not order asynchronous copies, so those have the highest bit
/// set.
using stamp = std::uint32_t;

inline constexpr stamp asynchronous_bit = 1U << 31;

[[nodiscard]] KTEST_DETAIL_INLINE unsigned lane_of(stamp each) { return each % warp_size; }
[[nodiscard]] KTEST_DETAIL_INLINE std::size_t record_number(stamp each) {
  return (each & ~asynchronous_bit) / warp_size;
}

struct shadow_page {
  static constexpr int first_write = 0;
  static constexpr int first_read = 2;

  std::unique_ptr<stamp[]> slots[4];  // each null until some cell needs it
  stamp latest;
  std::uint16_t capacity;  // of each slot, in cells
  std::uint8_t power;      // log2 of the bytes that one lane's cell covers
  bool is_folded;
  bool is_only_read;  // by plain reads
  bool has_atomics;

  [[nodiscard]] KTEST_DETAIL_INLINE unsigned cell_power() const { return power + (is_folded ? 5U : 0U); }

  /// What a slot holds for the byte at this offset of the page.
  [[nodiscard]] stamp stamp_at(int slot, std::size_t offset) const {
    const stamp held = slots[slot] ? slots[slot][offset >> cell_power()] : 0;
    return is_folded && held != 0 ? held - lane_of(held) + static_cast<stamp>(offset >> power) % warp_size : held;
  }

  __attribute__((noinline)) void add_slot(int slot) { slots[slot] = std::make_unique<stamp[]>(capacity); }

  /// Sets up a page whose stamps no longer matter, so they need not be cleared or moved.
  KTEST_DETAIL_INLINE void begin(std::uint64_t bytes, unsigned lane_power, bool folds) {
    power = static_cast<std::uint8_t>(lane_power);
    is_folded = folds;
    is_only_read = true;
    has_atomics = false;
    const auto cells = static_cast<std::uint16_t>(((bytes - 1) >> cell_power()) + 1);
    if (cells <= capacity) return;
    capacity = cells;
    for (std::unique_ptr<stamp[]>& each : slots) each.reset();
  }

  /// Splits the page into cells of one lane each, of at most 2^widest bytes.
  __attribute__((noinline)) void unfold(std::uint64_t bytes, unsigned widest) {
    shadow_page finer{{}, latest, 0, 0, false, false, false};
    finer.begin(bytes, widest < power ? widest : power, false);
    finer.is_only_read = is_only_read;
    finer.has_atomics = has_atomics;
    for (int slot = 0; slot < 4; ++slot) {
      if (!slots[slot]) continue;
      finer.add_slot(slot);
      for (std::size_t cell = 0; cell < finer.capacity; ++cell)
        finer.slots[slot][cell] = stamp_at(slot, cell << finer.power);
    }
    *this = std::move(finer);
  }
};

using shadow_memory = page_table<shadow_page>;

/// The access records of one launch.
class access_log {
 public:
  [[nodiscard]] KTEST_DETAIL_INLINE const access_record& operator[](stamp each) const {
    return records_[record_number(each)];
  }

  /// Greater than every stamp so far, apart from those of copies.
  [[nodiscard]] KTEST_DETAIL_INLINE stamp next_stamp() const { return static_cast<stamp>(records_.size() * warp_size); }

  /// Returns lane 0's stamp. All iterations of a loop share one record, until something synchronises.
  [[nodiscard]] KTEST_DETAIL_INLINE stamp add(const access_record& next) {
    stamp& recent = recent_[(next.site + next.warp() * 37) % (sizeof recent_ / sizeof(stamp))];
    if (record_number(recent) < records_.size() && (*this)[recent] == next) return recent;
    recent = next_stamp() | (next.is_asynchronous() ? asynchronous_bit : 0);
    if (next.block() != records_.back().block()) block_since_ = next_stamp();
    if (next.key(0) != records_.back().key(0)) warp_since_ = next_stamp();
    records_.push_back(next);
    return recent;
  }

  /// The stamp from which on all records belong to this access's block.
  [[nodiscard]] KTEST_DETAIL_INLINE stamp block_since(const access_record& own) const {
    return own.block() == records_.back().block() ? block_since_ : next_stamp();
  }

  /// The same for its warp.
  [[nodiscard]] KTEST_DETAIL_INLINE stamp warp_since(const access_record& own) const {
    return own.key(0) == records_.back().key(0) ? warp_since_ : next_stamp();
  }

  [[nodiscard]] KTEST_DETAIL_INLINE bool needs_collecting() const { return records_.size() >= limit_; }

  /// Garbage collection: drops the records that no cell refers to, and renumbers the others and the given `bounds`.
  __attribute__((noinline)) void collect(const std::vector<shadow_memory*>& shadows,
                                         const std::vector<stamp*>& bounds) {
    std::vector<stamp> renumbered(records_.size() + 1);
    std::size_t cells = 0;
    for_each_stamp(shadows, [&](stamp each) {
      renumbered[record_number(each)] = 1;
      ++cells;
    });
    // If more records are live than a stamp can number, all are forgotten. That needs gigabytes of shadow memory in one
    // launch.
    const bool forgets = std::count(renumbered.begin(), renumbered.end(), 1) > std::ptrdiff_t{most_records / 2};
    std::size_t kept = 1;
    for (std::size_t number = 1; number < renumbered.size(); ++number) {
      const bool stays = renumbered[number] != 0 && !forgets;
      renumbered[number] = static_cast<stamp>(kept * warp_size);
      if (stays) records_[kept++] = records_[number];
    }
    renumbered[0] = 0;
    for_each_stamp(shadows, [&](stamp& each) {
      each = forgets ? 0 : renumbered[record_number(each)] | (each & (asynchronous_bit | (warp_size - 1)));
    });
    for (stamp* const each : bounds) *each = renumbered[record_number(*each)];
    records_.resize(kept);
    block_since_ = warp_since_ = next_stamp();
    std::fill(std::begin(recent_), std::end(recent_), 0);
    limit_ = std::min(std::max({least_limit, 2 * kept, kept + cells / 8}), std::size_t{most_records});
  }

 private:
  static constexpr std::size_t least_limit = 1 << 15;
  static constexpr std::size_t most_records = (1 << 26) - (1 << 16);  // leaves room for the deferred accesses

  template <class Visitor>
  static void for_each_stamp(const std::vector<shadow_memory*>& shadows, Visitor visit) {
    for (shadow_memory* const each : shadows) {
      each->for_each([&](shadow_page& page, std::uint64_t) {
        visit(page.latest);
        for (const std::unique_ptr<stamp[]>& slot : page.slots) {
          for (std::size_t cell = 0, end = slot ? page.capacity : 0; cell < end; ++cell) visit(slot[cell]);
        }
      });
    }
  }

  std::vector<access_record> records_ = std::vector<access_record>(1);
  std::size_t limit_ = least_limit;
  stamp block_since_ = 0;
  stamp warp_since_ = next_stamp();
  stamp recent_[256] = {};
};

}  // namespace ktest::detail::sim::tools::races
