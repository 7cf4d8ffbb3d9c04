// Zeroed memory that costs only the pages that are touched, however large it is.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <new>

namespace ktest::detail::support {

class sparse_memory {
 public:
  sparse_memory() = default;
  sparse_memory(const sparse_memory&) = delete;
  sparse_memory& operator=(const sparse_memory&) = delete;
  ~sparse_memory() {
    if (size_ != 0) ::munmap(start_, size_);
  }

  /// Call it at most once. Throws std::bad_alloc.
  [[nodiscard]] char* allocate(std::size_t bytes) {
    start_ = ::mmap(nullptr, bytes + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start_ == MAP_FAILED) throw std::bad_alloc();
    size_ = bytes + 1;
    return static_cast<char*>(start_);
  }

 private:
  void* start_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace ktest::detail::support
