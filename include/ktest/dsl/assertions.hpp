// KTEST_CHECK, KTEST_REQUIRE and the other assertions that need no tolerance.
#pragma once

#include <type_traits>

#include <ktest/core/harness.hpp>
#include <ktest/device/comparison.hpp>
#include <ktest/device/log.hpp>
#include <ktest/dsl/show.hpp>

namespace ktest::detail::dsl {

template <class Left, class Right>
__device__ void assert_on_device(const char* site, bool required, const device::comparison<Left, Right>& result) {
  device::record_execution();
  if (result.holds) return;
  device::record_failure(site, required, device::as_compared<Right>(result.left), result.compared,
                         device::as_compared<Left>(result.right));
}

template <class Left, class Right>
void assert_on_host(const char* site, bool required, const device::comparison<Left, Right>& result) {
  if (result.holds) return core::pass_assertion(site);
  core::fail_assertion(site, required, show_beside<Right>(result.left), result.compared,
                       show_beside<Left>(result.right) + show_difference(result.left, result.right));
}

template <class Written, class Condition>
__host__ __device__ void assert_that(const char* site, bool required, Written* written, Condition condition) {
  KTEST_DETAIL_ON_DEVICE(assert_on_device(site, required, device::conclude(condition, written));)
  KTEST_DETAIL_ON_HOST(assert_on_host(site, required, device::conclude(condition, written));)
}

/// Always false, but not a constant: nvcc does not check the code behind a constant condition.
__host__ __device__ inline bool always_false() { return false; }

template <class Error>
void require_success(const char* site, Error error) {
  static_assert(std::is_same_v<Error, device::runtime_error>,
                "KTEST_REQUIRE_SUCCESS takes a call that returns the runtime's error code");
  core::require_success(site, static_cast<int>(error));
}

/// Around the statement of a KTEST_REQUIRE_TRAP, however that is left.
class required_trap {
 public:
  explicit required_trap(const char* site) : site_(site), is_due_(core::enter_required_trap()) {}
  required_trap(const required_trap&) = delete;
  required_trap& operator=(const required_trap&) = delete;
  // This ends the test, unless an exception is already doing so.
  ~required_trap() noexcept(false) {
    if (is_due_) core::leave_required_trap(site_);
  }

  explicit operator bool() const { return is_due_; }

 private:
  const char* site_;
  bool is_due_;
};

}  // namespace ktest::detail::dsl

#define KTEST_DETAIL_SITE(text) KTEST_DETAIL_EXPANDED_TEXT(__LINE__) "\n" __FILE__ "\n" text

// The condition appears twice but is evaluated once. Inside a template, nvcc silently drops a comparison whose operator
// exists only on the host, and C++ overlooks an operator from a foreign namespace. Written out, both become errors.
#define KTEST_DETAIL_ASSERT(text, required, ...)                                                               \
  do {                                                                                                         \
    using namespace ::ktest::detail::device::vector_equality;                                                  \
    using ktest_split = ::ktest::detail::device::decomposer;                                                   \
    auto* const ktest_written = ::ktest::detail::dsl::always_false()                                           \
                                    ? ::ktest::detail::device::as_written(ktest_split{} <= (__VA_ARGS__))      \
                                    : nullptr;                                                                 \
    DOCTEST_GCC_SUPPRESS_WARNING_WITH_PUSH("-Wparentheses")                                                    \
    DOCTEST_CLANG_SUPPRESS_WARNING_WITH_PUSH("-Woverloaded-shift-op-parentheses")                              \
    ::ktest::detail::dsl::assert_that(KTEST_DETAIL_SITE(text), required, ktest_written,                        \
                                      ktest_split{} <= __VA_ARGS__); /* NOLINT(bugprone-chained-comparison) */ \
    DOCTEST_CLANG_SUPPRESS_WARNING_POP                                                                         \
    DOCTEST_GCC_SUPPRESS_WARNING_POP                                                                           \
  } while (false)

/// Records both sides of a false condition, and continues.
#define KTEST_CHECK(...) KTEST_DETAIL_ASSERT("KTEST_CHECK(" #__VA_ARGS__ ")", false, __VA_ARGS__)

/// The same, then stops this thread; on the host, this test.
#define KTEST_REQUIRE(...) KTEST_DETAIL_ASSERT("KTEST_REQUIRE(" #__VA_ARGS__ ")", true, __VA_ARGS__)

/// Host only. Ends the test, naming the error, unless the runtime's call succeeds.
#define KTEST_REQUIRE_SUCCESS(...) \
  ::ktest::detail::dsl::require_success(KTEST_DETAIL_SITE("KTEST_REQUIRE_SUCCESS(" #__VA_ARGS__ ")"), (__VA_ARGS__))

/// Host only. The statement must launch a kernel that traps or fails an assert(). The body then runs again from its
/// start in a fresh process, where the statement is skipped.
#define KTEST_REQUIRE_TRAP(...)                                           \
  do {                                                                    \
    if (const ::ktest::detail::dsl::required_trap ktest_trap{             \
            KTEST_DETAIL_SITE("KTEST_REQUIRE_TRAP(" #__VA_ARGS__ ")")}) { \
      __VA_ARGS__;                                                        \
    }                                                                     \
  } while (false)

/// Host only. Ends the test as skipped, unless it has failed already.
#define KTEST_SKIP(...) ::ktest::detail::core::skip_test(::ktest::detail::dsl::text_of(__VA_ARGS__))
