// The memory behind buffers: poisoned elements between guard bytes, which show whether a kernel wrote past an end.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/core/backend.hpp>
#include <ktest/core/location.hpp>
#include <ktest/core/simulator.hpp>
#include <ktest/data/poison.hpp>

namespace ktest::detail::data {

/// On each side. A multiple of the runtime's own alignment, so that a buffer is aligned as cudaMalloc's memory is.
inline constexpr std::size_t least_guard_bytes = 256;

struct buffer_layout {
  std::size_t count = 0;
  std::size_t element_bytes = 1;
  std::size_t alignment = 1;
  core::location made_at;
};

struct guard_damage {
  buffer_layout buffer;
  long long first;  // indices of the elements written: negative before the start
  long long last;
};

/// Reading every guard at every synchronisation would take quadratic time in a test with many buffers.
enum class guard_scope {
  recent,  // of the buffers that were watched last, and of one other in rotation
  all,
};

class guarded_heap {
 public:
  explicit guarded_heap(const core::backend& backend) : backend_(backend) {}

  [[nodiscard]] core::status allocate(const buffer_layout& layout, void*& elements) {
    const std::size_t guard_bytes = std::max(least_guard_bytes, layout.alignment);
    const std::size_t slack = layout.alignment > least_guard_bytes ? layout.alignment : 0;
    if (layout.count > (SIZE_MAX / 2) / layout.element_bytes) {
      return {core::error_kind::other, "too large", "its size in bytes overflows; was the count negative?"};
    }
    const std::size_t bytes = layout.count * layout.element_bytes;
    void* base = nullptr;
    core::status status = backend_.allocate(base, slack + guard_bytes + bytes + guard_bytes);
    if (!status.ok()) return status;

    const std::size_t padding = (0 - reinterpret_cast<std::uintptr_t>(base)) % layout.alignment;
    char* const start = static_cast<char*>(base) + padding + guard_bytes;
    elements = start;
    const block& made = blocks_[start] = {layout, base, start, bytes, guard_bytes, make_guards(guard_bytes)};
    watch(start);
    status = fill(start, &poison, sizeof poison);
    if (status.ok()) status = write_guard(made, side::before);
    if (status.ok()) status = write_guard(made, side::after);
    if (status.ok()) confine(made);
    if (!status.ok()) release(start);
    return status;
  }

  void release(const void* elements) {
    const auto found = blocks_.find(elements);
    if (found == blocks_.end()) return;
    backend_.release(found->second.base);  // fails only where the memory is gone anyway
    blocks_.erase(found);
  }

  /// After a reset of the device, which has freed every block.
  void forget_all() { blocks_.clear(); }

  /// Null if there is no such buffer.
  [[nodiscard]] const buffer_layout* find(const void* elements) const {
    const auto found = blocks_.find(elements);
    return found != blocks_.end() ? &found->second.layout : nullptr;
  }

  [[nodiscard]] bool empty() const { return blocks_.empty(); }

  void watch(const void* elements) {
    const void** const last = std::end(watched_) - 1;
    const void** const place = std::find(watched_, last, elements);
    std::copy_backward(watched_, place, place + 1);
    watched_[0] = elements;
  }

  /// Repeats a pattern over all elements.
  [[nodiscard]] core::status fill(void* elements, const void* pattern, std::size_t pattern_bytes) const {
    const std::size_t total = blocks_.at(elements).bytes;
    if (total == 0) return {};
    // A short pattern is first repeated here, and the device doubles the rest.
    const char* const first = static_cast<const char*>(pattern);
    std::string repeated;
    if (pattern_bytes < total) {
      repeated.assign(first, pattern_bytes);
      while (repeated.size() < std::min<std::size_t>(total, 1 << 16)) repeated += repeated;
    }
    std::size_t done = repeated.empty() ? total : std::min(total, repeated.size());
    core::status status = backend_.copy(elements, repeated.empty() ? first : repeated.data(), done);
    for (; status.ok() && done < total; done *= 2) {
      status = backend_.copy(static_cast<char*>(elements) + done, elements, std::min(done, total - done));
    }
    return status;
  }

  /// Restores the guards that were overwritten, so that each stray write is reported once. The device must be idle.
  [[nodiscard]] core::status check_guards(guard_scope scope, std::vector<guard_damage>& damage) {
    core::status status;
    const auto check = [&](const block& each) {
      if (status.ok()) status = check_guard(each, side::before, damage);
      if (status.ok()) status = check_guard(each, side::after, damage);
    };
    if (scope == guard_scope::all || blocks_.size() <= std::size(watched_)) {
      for (const auto& [elements, each] : blocks_) check(each);
      return status;
    }
    for (const void* elements : watched_) {
      if (const auto found = blocks_.find(elements); found != blocks_.end()) check(found->second);
    }
    const auto after = blocks_.upper_bound(rotation_);
    const block& next = (after != blocks_.end() ? after : blocks_.begin())->second;
    rotation_ = next.start;
    check(next);
    return status;
  }

 private:
  enum class side { before, after };

  struct block {
    buffer_layout layout;
    void* base;
    char* start;
    std::size_t bytes;
    std::size_t guard_bytes;
    std::string guards;  // what the one before and the one after must hold
  };

  /// The simulator stops a kernel at the bad access itself, even a read. The guards still catch the host's copies.
  void confine(const block& made) const {
    const core::simulator* const simulator = backend_.find_simulator();
    if (simulator == nullptr) return;
    const buffer_layout& layout = made.layout;
    const std::string name = "the ktest::buffer of " + std::to_string(layout.count) +
                             (layout.count == 1 ? " element" : " elements") + " made at " + layout.made_at.file + ":" +
                             std::to_string(layout.made_at.line);
    simulator->confine(made.start, made.bytes, name.c_str());
    simulator->set_element_bytes(made.start, layout.element_bytes);
  }

  static char* guard_address(const block& of, side which) {
    return which == side::before ? of.start - of.guard_bytes : of.start + of.bytes;
  }

  /// Each guard is different, or a copy that overran two buffers by the same amount would go unnoticed. The bytes
  /// avoid those of small integers and of poison.
  std::string make_guards(std::size_t bytes_each) {
    std::string guards(2 * bytes_each, '\0');
    for (char& byte : guards) {
      random_state_ = random_state_ * 6364136223846793005ULL + 1442695040888963407ULL;
      byte = static_cast<char>(0x81 + (random_state_ >> 33) % 0x70);
    }
    return guards;
  }

  static std::string_view guard_pattern(const block& of, side which) {
    return {of.guards.data() + (which == side::before ? 0 : of.guard_bytes), of.guard_bytes};
  }

  [[nodiscard]] core::status write_guard(const block& of, side which) const {
    return backend_.copy(guard_address(of, which), guard_pattern(of, which).data(), of.guard_bytes);
  }

  [[nodiscard]] core::status check_guard(const block& each, side which, std::vector<guard_damage>& damage) const {
    const std::string_view expected = guard_pattern(each, which);
    std::string found(expected.size(), '\0');
    const core::status status = backend_.copy(found.data(), guard_address(each, which), found.size());
    if (!status.ok() || found == expected) return status;

    std::size_t first = 0;
    std::size_t last = found.size() - 1;
    while (found[first] == expected[first]) ++first;
    while (found[last] == expected[last]) --last;
    const auto element_at = [&](std::size_t offset_in_guard) {
      const long long offset = guard_address(each, which) + offset_in_guard - each.start;
      const auto size = static_cast<long long>(each.layout.element_bytes);
      return offset >= 0 ? offset / size : (offset + 1) / size - 1;
    };
    damage.push_back({each.layout, element_at(first), element_at(last)});
    return write_guard(each, which);
  }

  const core::backend& backend_;
  std::map<const void*, block> blocks_;
  const void* watched_[16] = {};    // the most recent first
  const void* rotation_ = nullptr;  // the buffer that was last checked in rotation
  std::uint64_t random_state_ = 0;
};

}  // namespace ktest::detail::data
