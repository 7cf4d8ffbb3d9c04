// Records what a kernel overwrites, to tell later whether memory has changed. The deadlock detector uses it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <unordered_map>

namespace ktest::detail::sim::memory {

class write_log {
 public:
  void open() {
    before_.clear();
    is_open_ = true;
  }

  /// Gives up the comparison. Call it also when state outside memory changes, such as the clock.
  void close() { is_open_ = false; }

  [[nodiscard]] bool is_open() const { return is_open_; }

  /// Call it before the bytes are written.
  __attribute__((noinline)) void note(const std::byte* bytes, std::size_t count) {
    for (std::size_t index = 0; index < count; ++index) before_.try_emplace(bytes + index, bytes[index]);
    if (before_.size() > most_bytes) close();
  }

  [[nodiscard]] bool shows_no_change() const {
    return is_open_ &&
           std::all_of(before_.begin(), before_.end(), [](const auto& each) { return *each.first == each.second; });
  }

 private:
  static constexpr std::size_t most_bytes = 1 << 21;

  std::unordered_map<const std::byte*, std::byte> before_;
  bool is_open_ = false;
};

}  // namespace ktest::detail::sim::memory
