// A sparse table with an entry for each 4 KiB of a variable or an allocation, in which tools keep shadow memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <ktest/sim/numeric/bits.hpp>

namespace ktest::detail::sim::memory {

inline constexpr std::uint64_t shadow_page_bytes = 4096;

template <class Page>
class page_table {
 public:
  explicit page_table(std::uint64_t size = 0) : size_(size) {}

  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] std::uint64_t page_count() const { return (size_ + shadow_page_bytes - 1) / shadow_page_bytes; }

  /// The last page may be short.
  [[nodiscard]] std::uint64_t bytes_of_page_at(std::uint64_t offset) const {
    return std::min(shadow_page_bytes, size_ - (offset - offset % shadow_page_bytes));
  }

  [[nodiscard]] KTEST_DETAIL_INLINE Page& at(std::uint64_t offset) {
    const std::uint64_t index = offset / shadow_page_bytes;
    if (index / chunk_pages >= chunks_.size() || !chunks_[index / chunk_pages]) add_chunk(index / chunk_pages);
    return chunks_[index / chunk_pages][index % chunk_pages];
  }

  /// Null if `at` has never returned that page or a neighbour, so that it is still as it was made.
  [[nodiscard]] const Page* find(std::uint64_t offset) const {
    const std::uint64_t index = offset / shadow_page_bytes;
    if (index / chunk_pages >= chunks_.size() || !chunks_[index / chunk_pages]) return nullptr;
    return &chunks_[index / chunk_pages][index % chunk_pages];
  }

  /// Calls `visit(page, offset)` for every page that `at` has returned, and for some of their neighbours.
  template <class Visitor>
  void for_each(Visitor visit) {
    for (std::size_t chunk = 0; chunk < chunks_.size(); ++chunk) {
      for (std::uint64_t index = 0; chunks_[chunk] && index < pages_in(chunk); ++index) {
        visit(chunks_[chunk][index], (chunk * chunk_pages + index) * shadow_page_bytes);
      }
    }
  }

 private:
  static constexpr std::uint64_t chunk_pages = 256;

  [[nodiscard]] std::uint64_t pages_in(std::size_t chunk) const {
    return std::min(page_count() - chunk * chunk_pages, std::uint64_t{chunk_pages});
  }

  __attribute__((noinline)) void add_chunk(std::size_t chunk) {
    if (chunk >= chunks_.size()) chunks_.resize(chunk + 1);
    chunks_[chunk] = std::make_unique<Page[]>(pages_in(chunk));
  }

  std::uint64_t size_;
  std::vector<std::unique_ptr<Page[]>> chunks_;
};

}  // namespace ktest::detail::sim::memory
