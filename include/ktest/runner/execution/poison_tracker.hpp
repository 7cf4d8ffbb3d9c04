// Tells which of the values that a test compares on the host were never written on the device.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstring>
#include <map>
#include <mutex>
#include <string_view>

#include <ktest/data/poison.hpp>
#include <ktest/data/unwritten.hpp>

namespace ktest::detail::runner::execution {

/// The simulator knows which bytes were written. Elsewhere, poison's bits are the only evidence.
class poison_tracker {
 public:
  void note_buffer() { has_buffers_ = true; }

  /// If the test's own data has poison's bits, as a sweep over every half does, then those bits prove nothing.
  void note_data(const void* first, std::size_t bytes, std::size_t element_bytes) {
    if (element_bytes != 2 && element_bytes != 4 && element_bytes != 8) return;
    constexpr unsigned short pattern[] = {data::poison, data::poison, data::poison, data::poison};
    const auto* const start = static_cast<const char*>(first);
    for (std::size_t at = 0; (sizes_in_data_ & element_bytes) == 0 && at < bytes; ++at) {
      const void* const found = ::memmem(start + at, bytes - at, pattern, element_bytes);
      if (found == nullptr) return;
      at = static_cast<std::size_t>(static_cast<const char*>(found) - start);
      if (at % element_bytes == 0) sizes_in_data_ |= static_cast<unsigned>(element_bytes);
    }
  }

  /// After device memory was copied to the host.
  void note_read(const data::write_record& writes, const void* on_host, std::size_t bytes, std::size_t element_bytes) {
    if (writes.is_known && writes.unwritten.empty()) note_data(on_host, bytes, element_bytes);
    has_read_unwritten_ = has_read_unwritten_ || !writes.unwritten.empty();
  }

  /// The same for a copy that the test keeps, and may compare later.
  void note_download(const data::write_record& writes, const void* on_host, std::size_t bytes,
                     std::size_t element_bytes) {
    if (!writes.is_known) return;
    note_read(writes, on_host, bytes, element_bytes);
    const std::lock_guard lock(mutex_);
    downloads_[on_host] = {bytes, hash_of(on_host, bytes), writes};
  }

  /// As a mask, the sizes at which a single number with poison's bits counts as unwritten.
  [[nodiscard]] unsigned poison_sizes() const {
    constexpr unsigned all = 2 | 4 | 8;
    return has_read_unwritten_ ? all : has_buffers_ ? all & ~sizes_in_data_ : 0;
  }

  /// Nothing is known of a host range unless it is an unchanged download from the simulator.
  [[nodiscard]] data::write_record find(const void* first, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto found = downloads_.find(first);
    if (found == downloads_.end() || found->second.bytes != bytes || found->second.hash != hash_of(first, bytes))
      return {};
    return found->second.writes;
  }

 private:
  struct download {
    std::size_t bytes = 0;
    std::size_t hash = 0;  // shows whether the host's memory still holds it
    data::write_record writes{};
  };

  static std::size_t hash_of(const void* first, std::size_t bytes) {
    return std::hash<std::string_view>()({static_cast<const char*>(first), bytes});
  }

  std::mutex mutex_;
  std::map<const void*, download> downloads_;  // by their address on the host
  std::atomic<unsigned> sizes_in_data_{0};
  std::atomic<bool> has_buffers_{false};
  std::atomic<bool> has_read_unwritten_{false};
};

}  // namespace ktest::detail::runner::execution
