// Slow work that serves many tests. It is done once, and if it fails, each test gets the same error.
#pragma once

#include <exception>
#include <utility>

#include <ktest/codegen/model/settings.hpp>

namespace ktest::detail::codegen {
inline namespace model {

class once {
 public:
  /// The time is not charged to the test that happens to come first.
  template <class Work>
  void run(const time_limit& limit, const Work& work) {
    if (!std::exchange(has_run_, true)) {
      try {
        work();
      } catch (const std::exception&) {
        error_ = std::current_exception();
      }
      limit.restart();
    }
    if (error_) std::rethrow_exception(error_);
  }

 private:
  bool has_run_ = false;
  std::exception_ptr error_;
};

}  // namespace model
}  // namespace ktest::detail::codegen
