// The live buffers and tensors, and which of their guards to check at each synchronisation.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <vector>

#include <ktest/core/backend.hpp>
#include <ktest/data/guarded_block.hpp>

namespace ktest::detail::data {

/// Reading every guard at every synchronisation would take quadratic time in a test with many buffers.
enum class guard_scope {
  recent,          // of the buffers that were watched last, and of one other in rotation
  latest_in_full,  // the same, and the padding of the one that was watched last
  all,
};

class guarded_heap {
 public:
  explicit guarded_heap(const core::backend& backend) : backend_(backend) {}

  /// The layout's size in bytes must not overflow.
  [[nodiscard]] core::status allocate(const buffer_layout& layout, void*& elements) {
    guarded_block made(backend_, layout, ++serial_);
    const core::status status = made.allocate();
    if (!status.ok()) return made.release(), status;
    elements = made.start();
    blocks_.erase(elements);
    blocks_.emplace(elements, made);
    watch(elements);
    return status;
  }

  void release(const void* elements) {
    if (const guarded_block* const found = find(elements)) found->release();
    blocks_.erase(elements);
  }

  /// After a reset of the device, which has freed every block.
  void forget_all() { blocks_.clear(); }

  /// Null if there is no such buffer.
  [[nodiscard]] guarded_block* find(const void* elements) {
    const auto found = blocks_.find(elements);
    return found != blocks_.end() ? &found->second : nullptr;
  }

  [[nodiscard]] bool empty() const { return blocks_.empty(); }

  void watch(const void* elements) {
    const void** const last = std::end(watched_) - 1;
    const void** const place = std::find(watched_, last, elements);
    std::copy_backward(watched_, place, place + 1);
    watched_[0] = elements;
  }

  /// The device must be idle.
  [[nodiscard]] core::status check_guards(guard_scope scope, std::vector<guard_damage>& damage) {
    core::status status;
    const auto check = [&](const guarded_block& each) {
      // Checking the padding takes a copy of the whole tensor, so it waits until the tensor's or the test's end.
      const bool with_padding =
          scope == guard_scope::all || (scope == guard_scope::latest_in_full && each.start() == watched_[0]);
      if (status.ok()) status = each.check_guards(with_padding, damage);
    };
    if (scope == guard_scope::all || blocks_.size() <= std::size(watched_)) {
      for (const auto& [elements, each] : blocks_) check(each);
      return status;
    }
    for (const void* elements : watched_) {
      if (const guarded_block* const found = find(elements)) check(*found);
    }
    const auto after = blocks_.upper_bound(rotation_);
    const guarded_block& next = (after != blocks_.end() ? after : blocks_.begin())->second;
    rotation_ = next.start();
    check(next);
    return status;
  }

 private:
  const core::backend& backend_;
  std::map<const void*, guarded_block> blocks_;
  const void* watched_[16] = {};    // the most recent first
  const void* rotation_ = nullptr;  // the buffer that was last checked in rotation
  word serial_ = 0;
};

}  // namespace ktest::detail::data
