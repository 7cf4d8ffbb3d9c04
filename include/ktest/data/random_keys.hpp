// The keys from which random data is generated.
// Replay lines and users' recorded results depend on these values, so they must never change.
#pragma once

#include <string_view>

#include <ktest/data/distributions.hpp>

namespace ktest::detail::data {

/// The sequence of keys for one iteration of a loop, or for a test's body.
class random_keys {
 public:
  explicit constexpr random_keys(word seed) : key_(random_bits(seed, 0)) {}

  [[nodiscard]] constexpr word next() { return random_bits(key_, taken_++); }

  /// The keys of an iteration inside this one. They do not depend on how many keys were taken before it.
  [[nodiscard]] constexpr random_keys inside(std::string_view iteration) const {
    word seed = ~key_;
    for (const char letter : iteration) seed = random_bits(seed, static_cast<unsigned char>(letter));
    return random_keys(seed);
  }

 private:
  word key_;
  word taken_ = 0;
};

}  // namespace ktest::detail::data
