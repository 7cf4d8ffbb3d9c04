// File descriptors that close themselves, and complete reads and writes.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace ktest::detail::support {

/// Throws the error in errno, for the action that has just failed.
[[noreturn]] inline void throw_errno(const std::string& action) {
  throw std::system_error(errno, std::generic_category(), action);
}

class descriptor {
 public:
  descriptor() = default;
  explicit descriptor(int number) : number_(number) {}
  descriptor(descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  descriptor& operator=(descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~descriptor() { close(); }

  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] bool is_open() const { return number_ >= 0; }

  void close() {
    if (is_open()) ::close(std::exchange(number_, -1));
  }

 private:
  int number_ = -1;
};

struct pipe_ends {
  descriptor read;
  descriptor write;
};

/// Both ends are close-on-exec.
[[nodiscard]] inline pipe_ends make_pipe() {
  int ends[2] = {};
  if (::pipe2(ends, O_CLOEXEC) != 0) throw_errno("cannot make a pipe");
  return {descriptor(ends[0]), descriptor(ends[1])};
}

/// Returns false on an error, and sets errno.
[[nodiscard]] inline bool write_all(int number, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(number, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

/// Appends the result of one read. Returns false on an error, or at the end of the input with errno 0.
inline bool read_some(int number, std::string& into) {
  char chunk[65536];
  ssize_t count = 0;
  do {
    count = ::read(number, chunk, sizeof chunk);
  } while (count < 0 && errno == EINTR);
  if (count > 0) into.append(chunk, static_cast<std::size_t>(count));
  if (count == 0) errno = 0;
  return count > 0;
}

/// Appends the rest of the input. Returns false on an error, and sets errno.
[[nodiscard]] inline bool read_all(int number, std::string& into) {
  while (read_some(number, into)) {
  }
  return errno == 0;
}

}  // namespace ktest::detail::support
