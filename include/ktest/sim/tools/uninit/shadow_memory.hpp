// The taint of one variable or allocation. A page that is all written or all unwritten takes no memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>

#include <ktest/sim/memory/allocation.hpp>
#include <ktest/sim/memory/page_table.hpp>
#include <ktest/sim/tools/uninit/taint.hpp>

namespace ktest::detail::sim::tools::uninit {

using memory::page_table, memory::shadow_page_bytes, memory::widest_access;

class shadow_memory {
 public:
  void reset(std::uint64_t size, bool is_unwritten) {
    if (size != pages_.size()) pages_ = page_table<page>(size);
    pages_.for_each([](page& each, std::uint64_t) { each.empty(false); });
    began_unwritten_ = is_unwritten;
    tainted_pages_ = is_unwritten ? pages_.page_count() : 0;
  }

  [[nodiscard]] std::uint64_t size() const { return pages_.size(); }
  [[nodiscard]] KTEST_DETAIL_INLINE bool is_clean() const { return tainted_pages_ == 0; }

  [[nodiscard]] __attribute__((noinline)) bool has_any(std::uint64_t offset, std::uint64_t count) {
    std::uint64_t found = 0;
    for_each_tainted_page(offset, count, [&](page& each, std::uint64_t first, std::uint64_t end) {
      if (!each.bits) found = 1;
      for (; first < end && found == 0; first = (first | 7) + 1) found = each.word(first) & bits_within(first, end);
    });
    return found != 0;
  }

  __attribute__((noinline)) void clear(std::uint64_t offset, std::uint64_t count) {
    for_each_tainted_page(offset, count, [&](page& each, std::uint64_t first, std::uint64_t end) {
      if (end - first == pages_.bytes_of_page_at(first)) return retire(each);
      if (!each.bits) allocate_bits(each, first);
      std::uint32_t cleared = 0;
      for (std::uint64_t* word = &each.word(first); first < end; first = (first | 7) + 1, ++word) {
        const std::uint64_t after = *word & ~bits_within(first, end);
        cleared += static_cast<std::uint32_t>(*word != 0) - static_cast<std::uint32_t>(after != 0);
        *word = after;
      }
      each.tainted_words -= cleared;
      if (each.tainted_words == 0) retire(each);
    });
  }

  /// Like `has_any` and `clear`, but faster for the few aligned bytes of one lane.
  [[nodiscard]] KTEST_DETAIL_INLINE bool lane_has_any(std::uint64_t offset, std::uint64_t count) {
    const page& each = pages_.at(offset);
    if (!each.bits && count <= widest_access) return is_tainted(each);
    return count <= 8 ? (each.word(offset) & bits_within(offset, offset + count)) != 0 : has_any(offset, count);
  }

  KTEST_DETAIL_INLINE void clear_lane(std::uint64_t offset, std::uint64_t count) {
    page& each = pages_.at(offset);
    if (!each.bits || count > 8) {
      if (is_tainted(each) || count > widest_access) clear(offset, count);
      return;
    }
    std::uint64_t& word = each.word(offset);
    if (word == 0) return;
    word &= ~bits_within(offset, offset + count);
    each.tainted_words -= word == 0 ? 1 : 0;
    if (each.tainted_words == 0) retire(each);
  }

  /// For `get` and `set` the bytes must not cross an 8-byte boundary.
  [[nodiscard]] taint get(std::uint64_t offset, std::uint64_t count) {
    if (is_clean()) return {};
    page& each = pages_.at(offset);
    if (!each.bits) return {is_tainted(each) ? bits_of_bytes(count) : 0, {}};
    const std::uint64_t bits = each.word(offset) >> offset % 8 * 8 & bits_of_bytes(count);
    if (bits == 0 || !each.origins) return {bits, {}};
    return {bits, each.origin_at(offset + static_cast<unsigned>(__builtin_ctzll(bits)) / 8)};
  }

  void set(std::uint64_t offset, std::uint64_t count, taint given) {
    given.bits &= bits_of_bytes(count);
    if (given.bits == 0) return clear(offset, count);
    page& each = pages_.at(offset);
    if (!each.bits) allocate_bits(each, offset);
    if (!each.origins) each.origins = std::make_unique<origin[]>(words_at(offset) * 2);
    each.tainted_words += each.word(offset) == 0 ? 1 : 0;
    each.word(offset) = (each.word(offset) & ~bits_within(offset, offset + count)) | given.bits << offset % 8 * 8;
    each.origin_at(offset) = each.origin_at(offset + count - 1) = given.from;
  }

  /// Whether the page at this offset is still entirely unwritten.
  [[nodiscard]] bool is_untouched(std::uint64_t offset) const {
    const page* const found = pages_.find(offset);
    return found != nullptr ? !found->bits && is_tainted(*found) : began_unwritten_;
  }

  /// Calls `visit(origin)` for each 4-byte word of the range whose taint was `set`.
  template <class Visitor>
  void for_each_origin(std::uint64_t offset, std::uint64_t count, Visitor visit) {
    for_each_tainted_page(offset, count, [&](page& each, std::uint64_t first, std::uint64_t end) {
      for (; each.origins && first < end; first = (first | 3) + 1) {
        if ((each.word(first) & bits_within(first, std::min(end, (first | 3) + 1))) != 0) visit(each.origin_at(first));
      }
    });
  }

 private:
  struct page {
    std::unique_ptr<std::uint64_t[]> bits;  // a bit for each bit of the page; null while all are the same
    std::unique_ptr<origin[]> origins;      // one for each 4-byte word; null until `set` is called
    std::uint32_t tainted_words = 0;
    bool was_cleared = false;

    void empty(bool is_cleared) {
      bits.reset();
      origins.reset();
      was_cleared = is_cleared;
    }

    [[nodiscard]] KTEST_DETAIL_INLINE std::uint64_t& word(std::uint64_t offset) const {
      return bits[offset % shadow_page_bytes / 8];
    }
    [[nodiscard]] origin& origin_at(std::uint64_t offset) const { return origins[offset % shadow_page_bytes / 4]; }
  };

  /// The mask of the bytes from `first` to `end`, within the 8-byte word that holds `first`.
  [[nodiscard]] KTEST_DETAIL_INLINE static std::uint64_t bits_within(std::uint64_t first, std::uint64_t end) {
    return bits_of_bytes(end - first) << first % 8 * 8;
  }

  [[nodiscard]] KTEST_DETAIL_INLINE bool is_tainted(const page& each) const {
    return each.bits || (began_unwritten_ && !each.was_cleared);
  }

  [[nodiscard]] std::uint64_t words_at(std::uint64_t offset) const { return (pages_.bytes_of_page_at(offset) + 7) / 8; }

  template <class Visitor>
  KTEST_DETAIL_INLINE void for_each_tainted_page(std::uint64_t offset, std::uint64_t count, Visitor visit) {
    for (const std::uint64_t end = std::min(offset + count, size()); offset < end && !is_clean();) {
      const std::uint64_t next = std::min(end, (offset | (shadow_page_bytes - 1)) + 1);
      if (page& each = pages_.at(offset); is_tainted(each)) visit(each, offset, next);
      offset = next;
    }
  }

  __attribute__((noinline)) void allocate_bits(page& each, std::uint64_t offset) {
    const bool is_unwritten = is_tainted(each);
    const std::uint64_t words = words_at(offset);
    each.bits = std::make_unique<std::uint64_t[]>(words);
    each.tainted_words = is_unwritten ? static_cast<std::uint32_t>(words) : 0;
    if (!is_unwritten) {
      ++tainted_pages_;
      return;
    }
    std::fill_n(each.bits.get(), words - 1, ~std::uint64_t{0});
    each.bits[words - 1] = bits_of_bytes(pages_.bytes_of_page_at(offset) - 8 * (words - 1));
  }

  __attribute__((noinline)) void retire(page& each) {
    each.empty(true);
    --tainted_pages_;
  }

  page_table<page> pages_;
  std::uint64_t tainted_pages_ = 0;
  bool began_unwritten_ = false;
};

}  // namespace ktest::detail::sim::tools::uninit
