// Operands at which instructions tend to go wrong. They come from the running test's seed.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <ktest/dsl/generators.hpp>

#include "form.hpp"

namespace instructions {

template <class T, class Bits = T>
std::vector<word> bits_of_edge_values() {
  std::vector<word> all;
  for (const T value : ktest::edge_values<T>()) all.push_back(__builtin_bit_cast(Bits, value));
  return all;
}

/// Of one element.
inline std::vector<word> edges_of(const type& of) {
  if (of.width < 8) return {0, 1, of.mask() / 2, of.mask() / 2 + 1, of.mask()};
  if (of.width == 8) return bits_of_edge_values<std::uint8_t>();
  if (!of.is_floating()) {
    if (of.width == 16) return bits_of_edge_values<std::uint16_t>();
    return of.width == 32 ? bits_of_edge_values<std::uint32_t>() : bits_of_edge_values<std::uint64_t>();
  }
  if (of.width == 64) return bits_of_edge_values<double, std::uint64_t>();
  if (of.width == 32) return bits_of_edge_values<float, std::uint32_t>();
  std::vector<word> all{of.mask()};
  const word normal = bits_of(of, of.smallest_normal());
  const word one = bits_of(of, 1);
  const word largest = bits_of(of, of.largest());
  for (const word each : {word{0}, word{1}, normal - 1, normal, bits_of(of, 0.5), one - 1, one, one + 1,
                          bits_of(of, 1.5), bits_of(of, 2.5), largest, largest + 1, largest + 2}) {
    all.insert(all.end(), {each, each | word{1} << (of.width - 1)});
  }
  return all;
}

class operand_source {
 public:
  /// One case for every two edge values of the first two operands, or for every one where there is only one.
  std::vector<word> edge_cases(const form& of) {
    std::vector<word> words;
    if (of.lanes > 1) return words;
    // Operands with a limit have no edges of their own.
    std::vector<std::size_t> varied;
    for (std::size_t index = 0; index < of.operands.size(); ++index) {
      if (of.operands[index].limit == 0 && varied.size() < 2) varied.push_back(index);
    }
    const std::vector<word> outer = edges_of(of.operands[varied.front()]);
    const std::vector<word> inner = varied.size() == 2 ? edges_of(of.operands[varied.back()]) : std::vector<word>{0};
    for (std::size_t pair = 0; pair < outer.size() * inner.size(); ++pair) {
      append_lane(of, words);
      const auto replace = [&](std::size_t index, word edge) {
        word& operand = words[words.size() - of.operands.size() + index];
        operand = (operand & ~of.operands[index].mask()) | edge;
      };
      replace(varied.back(), inner[pair % inner.size()]);
      replace(varied.front(), outer[pair / inner.size()]);
    }
    return words;
  }

  void append_random_cases(const form& of, std::size_t count, std::vector<word>& words) {
    for (std::size_t lane = 0; lane < count * of.lanes; ++lane) append_lane(of, words);
  }

 private:
  word next() {
    if (pool_.empty()) pool_ = ktest::uniform<word>(4096, 0, ~word{0});
    const word taken = pool_.back();
    pool_.pop_back();
    return taken;
  }

  int below(int bound) { return static_cast<int>(next() % bound); }

  const std::vector<word>& edges(const type& of) {
    std::vector<word>& known = edges_[of.width + of.exponent_bits];
    if (known.empty()) known = edges_of(of);
    return known;
  }

  /// Random bits, then zeros or ones, give or take a little: what lies at or next to a tie in a shorter format.
  word near_tie(int width) {
    const int tail = below(width);
    return (next() << tail) + (below(2) == 0 ? 0 : below(3) - 1);
  }

  word integer(const type& of, const std::vector<word>& earlier) {
    switch (below(8)) {
      case 0: return edges(of)[next() % edges(of).size()];
      case 1: return below(of.width + 4);
      case 2: return earlier.empty() ? next() : earlier.back() + below(3) - 1;
      case 3: return (near_tie(of.width) & of.mask()) >> below(of.width);
      case 4: return 0 - ((near_tie(of.width) & of.mask()) >> below(of.width));
      default: return next();
    }
  }

  word floating(const type& of, const std::vector<word>& earlier) {
    // Where narrower formats and integers overflow or underflow.
    static constexpr int thresholds[] = {-150, -133, -126, -25, -16, -10, -1, 0,  1,  6,
                                         7,    8,    15,   16,  31,  32,  63, 64, 127};
    const word sign = next() & word{1} << (of.width - 1);
    const auto scaled = [&](int exponent) {
      const word field = std::clamp(exponent + of.bias(), 0, 2 * of.bias());
      const word fraction = below(3) == 0 ? next() : near_tie(of.fraction_bits() + 4);
      return sign | field << of.fraction_bits() | fraction % (word{1} << of.fraction_bits());
    };
    const auto earlier_value = [&](std::size_t index) { return number_of(of, earlier[index] & of.mask()); };
    const int choice = below(8);
    if (choice == 0) return edges(of)[next() % edges(of).size()];
    if (choice == 1) return next();
    if (choice == 2) return scaled(below(2) == 0 ? below(4) - of.bias() : of.bias() - below(3));
    if (choice <= 4 && earlier.size() == 1) return (earlier[0] + below(5) - 2) ^ sign;
    if (choice <= 4 && earlier.size() == 2 && std::isfinite(earlier_value(0) * earlier_value(1))) {
      return bits_of(of, -earlier_value(0) * earlier_value(1)) + below(3) - 1;
    }
    return scaled(choice <= 5 ? thresholds[next() % std::size(thresholds)] + below(3) - 1 : below(24) - 12);
  }

  word element(const type& of, const std::vector<word>& earlier) {
    if (of.limit == 0) return of.is_floating() ? floating(of, earlier) : integer(of, earlier);
    const auto magnitude = static_cast<whole>(next() % of.limit);
    const whole value = of.is != type::kind::natural && below(2) == 0 ? -magnitude : magnitude;
    return of.is_floating() ? bits_of(of, static_cast<number>(value)) : static_cast<word>(value);
  }

  void append_lane(const form& of, std::vector<word>& words) {
    std::vector<word> lane;
    for (const type& operand : of.operands) {
      word bits = 0;
      for (int index = 0; index < operand.count; ++index) {
        bits |= (element(operand, lane) & operand.mask()) << (index * operand.width);
      }
      lane.push_back(bits);
    }
    words.insert(words.end(), lane.begin(), lane.end());
  }

  std::vector<word> pool_;
  std::vector<word> edges_[f64.width + f64.exponent_bits + 1];
};

}  // namespace instructions
