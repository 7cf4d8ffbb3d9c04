// A read-only, memory-mapped file.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstddef>
#include <string>
#include <string_view>

#include <ktest/support/descriptor.hpp>

namespace ktest::detail::support {

class mapped_file {
 public:
  /// Throws std::system_error when the file cannot be read.
  explicit mapped_file(const std::string& path) {
    const descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status{};
    if (!file.is_open() || ::fstat(file.number(), &status) != 0) throw_errno("cannot read " + path);
    errno = EISDIR;
    if (S_ISDIR(status.st_mode)) throw_errno("cannot read " + path);
    size_ = static_cast<std::size_t>(status.st_size);
    if (size_ == 0) return;
    start_ = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.number(), 0);
    if (start_ == MAP_FAILED) throw_errno("cannot read " + path);
  }
  mapped_file(const mapped_file&) = delete;
  mapped_file& operator=(const mapped_file&) = delete;
  ~mapped_file() {
    if (size_ != 0) ::munmap(start_, size_);
  }

  [[nodiscard]] std::string_view bytes() const { return {static_cast<const char*>(start_), size_}; }

 private:
  void* start_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace ktest::detail::support
