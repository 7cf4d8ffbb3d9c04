// A reserved range of the process's address space. It uses no memory until a part of it is committed.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

#include <ktest/sim/numeric/bits.hpp>

namespace ktest::detail::sim::memory {

using numeric::round_up;

/// The largest page size that Linux uses on x86-64 and AArch64.
inline constexpr std::uint64_t page_bytes = 1 << 16;

class reservation {
 public:
  static constexpr int lazy_pages = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

  reservation(std::uint64_t wished_address, std::uint64_t size)
      : start_(::mmap(pointer_to(wished_address), size, PROT_NONE, lazy_pages, -1, 0)), size_(size) {}
  reservation(const reservation&) = delete;
  reservation& operator=(const reservation&) = delete;
  ~reservation() {
    if (is_valid()) ::munmap(start_, size_);
  }

  [[nodiscard]] bool is_valid() const { return start_ != MAP_FAILED; }
  [[nodiscard]] std::uint64_t begin() const { return round_up(start(), page_bytes); }
  [[nodiscard]] std::uint64_t end() const { return start() + size_; }
  [[nodiscard]] bool holds(std::uint64_t address) const { return address - start() < size_; }

  /// Backs part of a reservation with zeroed memory. Null on failure.
  [[nodiscard]] static std::byte* commit(std::uint64_t address, std::uint64_t size) {
    void* const pages = pointer_to(address);
    return ::mprotect(pages, size, PROT_READ | PROT_WRITE) == 0 ? static_cast<std::byte*>(pages) : nullptr;
  }

  static void decommit(std::uint64_t address, std::uint64_t size) {
    // If the process is out of mappings, the pages stay accessible and only their memory is released.
    void* const pages = pointer_to(address);
    if (::mmap(pages, size, PROT_NONE, lazy_pages | MAP_FIXED, -1, 0) == MAP_FAILED)
      ::madvise(pages, size, MADV_DONTNEED);
  }

 private:
  static void* pointer_to(std::uint64_t address) {
    return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  [[nodiscard]] std::uint64_t start() const { return reinterpret_cast<std::uint64_t>(start_); }

  void* start_;
  std::uint64_t size_;
};

}  // namespace ktest::detail::sim::memory
