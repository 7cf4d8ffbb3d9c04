// How a tensor's rows lie in memory.
#pragma once

#include <ktest/dsl/loops.hpp>
#include <ktest/dsl/show.hpp>

namespace ktest {

class layout {
 public:
  constexpr layout() = default;

  /// In elements, after each row.
  [[nodiscard]] constexpr long long padding() const { return padding_; }
  /// In elements, from an address that is aligned as cudaMalloc's are to the first element.
  [[nodiscard]] constexpr long long offset() const { return offset_; }

  friend constexpr bool operator==(layout one, layout other) {
    return one.padding_ == other.padding_ && one.offset_ == other.offset_;
  }
  friend constexpr bool operator!=(layout one, layout other) { return !(one == other); }

 private:
  friend constexpr layout padded(long long elements);
  friend constexpr layout offset(long long elements);

  long long padding_ = 0;
  long long offset_ = 0;
};

inline constexpr layout dense;

constexpr layout padded(long long elements) {
  layout result;
  result.padding_ = elements;
  return result;
}

constexpr layout offset(long long elements) {
  layout result;
  result.offset_ = elements;
  return result;
}

}  // namespace ktest

template <>
struct doctest::StringMaker<ktest::layout> {
  static String convert(ktest::layout which) {
    if (which == ktest::dense) return "dense";
    return (which.padding() != 0 ? "padded(" : "offset(") + toString(which.padding() + which.offset()) + ")";
  }
};

namespace ktest {

/// A loop over layouts that break wrong assumptions. The larger amounts keep rows aligned for vector loads.
[[nodiscard]] inline detail::dsl::value_range<layout> layouts() {
  return each("layout", {dense, padded(1), padded(16), offset(1), offset(2), offset(16)});
}

}  // namespace ktest
