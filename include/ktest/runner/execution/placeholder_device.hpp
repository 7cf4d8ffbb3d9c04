// What ktest::device() returns to a test's options while there is no device: when the decorators among them are read,
// or when the test is only assembled. No launch and no report depends on these values.
#pragma once

#include <ktest/core/limits.hpp>

namespace ktest::detail::runner::execution {

/// The placeholder is offered while this object exists.
class placeholder_device {
 public:
  placeholder_device() { state_ = state::offered; }
  placeholder_device(const placeholder_device&) = delete;
  placeholder_device& operator=(const placeholder_device&) = delete;
  ~placeholder_device() { state_ = state::absent; }

  [[nodiscard]] bool was_taken() const { return state_ == state::taken; }

  /// Null when there is none.
  [[nodiscard]] static const core::device_limits* take() {
    static constexpr core::device_limits limits{"no device",      core::vendor::nvidia,       75,       32, 1024,
                                                {1024, 1024, 64}, {0x7FFFFFFF, 65535, 65535}, 48 << 10, 1,  1 << 30};
    if (state_ == state::absent) return nullptr;
    state_ = state::taken;
    return &limits;
  }

 private:
  enum class state { absent, offered, taken };

  static inline state state_ = state::absent;
};

}  // namespace ktest::detail::runner::execution
