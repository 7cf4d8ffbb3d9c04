// What is slow to make and serves many tests. It is made once, and if that fails, each test gets the same error.
#pragma once

#include <exception>
#include <optional>

#include <ktest/codegen/model/settings.hpp>
#include <ktest/codegen/model/verdict.hpp>

namespace ktest::detail::codegen {

template <class T>
class lazy {
 public:
  /// The test that comes first is not charged with the time.
  template <class Make>
  [[nodiscard]] T& get(const time_limit& limit, const Make& make) {
    if (!value_ && !error_) {
      try {
        value_.emplace(make());
      } catch (const std::exception&) {
        error_ = std::current_exception();
      }
      limit.restart();
    }
    if (!value_) std::rethrow_exception(error_);
    return *value_;
  }

 private:
  std::optional<T> value_;
  std::exception_ptr error_;
};

}  // namespace ktest::detail::codegen
