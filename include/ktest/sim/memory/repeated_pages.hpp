// Fills huge memory with a pattern at almost no cost: one file in memory is mapped over and over, copy-on-write.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <string>
#include <string_view>

#include <ktest/sim/memory/reservation.hpp>
#include <ktest/support/descriptor.hpp>

namespace ktest::detail::sim::memory {

class repeated_pages {
 public:
  /// The first page begins with byte number `phase` of the pattern.
  repeated_pages(std::string_view pattern, std::size_t phase) : file_(::memfd_create("ktest-sim", MFD_CLOEXEC)) {
    const std::size_t period = std::lcm<std::size_t>(pattern.size(), page_bytes);
    if (period > least_file_bytes) return;
    std::string chunk = std::string(pattern.substr(phase)).append(pattern.substr(0, phase));
    while (chunk.size() < period) chunk += chunk;
    chunk.resize(period);
    for (; file_bytes_ < least_file_bytes; file_bytes_ += period) {
      if (!support::write_all(file_.number(), chunk)) break;
    }
  }

  /// Replaces pages of a mapping. Returns false if the system refuses, and some of them may have been replaced then.
  [[nodiscard]] bool map(std::byte* pages, std::uint64_t size) const {
    for (std::uint64_t done = 0; file_bytes_ >= least_file_bytes && done < size; done += file_bytes_) {
      if (::mmap(pages + done, std::min(file_bytes_, size - done), PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, file_.number(), 0) == MAP_FAILED)
        return false;
    }
    return file_bytes_ >= least_file_bytes;
  }

 private:
  static constexpr std::uint64_t least_file_bytes = 4 << 20;

  support::descriptor file_;
  std::uint64_t file_bytes_ = 0;
};

/// The bytes lie in a mapping, and are more than two pages. Returns false, and leaves them undefined, if it fails.
[[nodiscard]] inline bool fill_lazily(std::byte* bytes, std::uint64_t size, std::string_view pattern) {
  const std::uint64_t head = (0 - reinterpret_cast<std::uintptr_t>(bytes)) % page_bytes;
  const std::uint64_t tail = size - (size - head) % page_bytes;
  const auto fill = [&](std::uint64_t first, std::uint64_t end) {
    for (; first < end; ++first) bytes[first] = static_cast<std::byte>(pattern[first % pattern.size()]);
  };
  fill(0, head);
  fill(tail, size);
  return repeated_pages(pattern, head % pattern.size()).map(bytes + head, tail - head);
}

}  // namespace ktest::detail::sim::memory
