// Seeded random bits, and uniform distributions between two bounds. Kernels and the runner share this code.
// Replay lines and users' recorded results depend on its values, so they must never change.
#pragma once

#include <ktest/core/either_side.hpp>
#include <ktest/core/number.hpp>
#include <ktest/data/nearness.hpp>
#include <ktest/data/poison.hpp>

namespace ktest::detail::data {

/// SplitMix64's output number `index`, from the state `key`. They can be computed in any order.
KTEST_DETAIL_EITHER_SIDE constexpr word random_bits(word key, word index) {
  word bits = key + (index + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

/// Both bounds are included.
struct uniform_integers {
  core::number_type type;
  word first;
  word steps;  // up to the last

  /// The result's bits, with any above those of the type.
  KTEST_DETAIL_EITHER_SIDE word operator()(word bits) const {
    __extension__ using double_word = unsigned __int128;
    const auto offset = static_cast<word>((double_word{steps} + 1) * bits >> 64);
    // KTEST_CHECK_RANGE would take this one value for an unwritten element.
    if (steps > 0 && poison_size({type, first + offset}) != 0) return offset > 0 ? first + offset - 1 : first + 1;
    return first + offset;
  }
};

/// The upper bound is excluded. If that leaves no value of the type, the one nearest to the lower bound is used.
class uniform_reals {
 public:
  KTEST_DETAIL_EITHER_SIDE uniform_reals(floating_format format, double low, double high)
      : format_(format),
        first_(place_from(low)),
        last_(place_from(high) - 1),
        scale_(same_bits<word>(high - low) == binary64().infinity() ? 2 : 1),
        start_(low / scale_),
        length_(high / scale_ - start_) {
    if (first_ > last_) first_ = last_ = format.place(narrow(format, low));
  }

  KTEST_DETAIL_EITHER_SIDE word operator()(word bits) const {
    const double fraction = static_cast<double>(bits >> 11) * 0x1p-53;
    // Volatile, or some compilers would fuse the product with the sum, and round differently.
    const volatile double offset = fraction * length_;
    const double value = (start_ + offset) * scale_;
    // A conversion is quicker, but -ftz would flush a subnormal result.
    const bool converts = format_.fraction_bits == 23 && magnitude_of(value) >= 0x1p-126;
    const word nearest = converts ? same_bits<unsigned>(static_cast<float>(value)) : narrow(format_, value);
    const long long place = format_.place(nearest);
    return format_.at_place(place < first_ ? first_ : place > last_ ? last_ : place);
  }

 private:
  [[nodiscard]] KTEST_DETAIL_EITHER_SIDE long long place_from(double bound) const {
    const word nearest = narrow(format_, bound);
    return format_.place(nearest) + (widen(format_, nearest) < bound ? 1 : 0);
  }

  floating_format format_;
  long long first_;
  long long last_;
  double scale_;
  double start_;
  double length_;
};

}  // namespace ktest::detail::data
