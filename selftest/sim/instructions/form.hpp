// A form of an instruction: its text, its operands, and what PTX promises of its results.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "types.hpp"

namespace instructions {

/// Of one element of one result.
struct promise {
  enum class kind { nothing, bits, value };

  kind of = kind::nothing;
  word bits = 0;     // as many of the lowest as the element has
  number value = 0;  // any NaN matches a NaN
  number error = 0;  // without one, the sign of a zero counts

  promise() = default;
  promise(whole integer) : of(kind::bits), bits(static_cast<word>(integer)) {}
};

inline const promise unspecified;

inline promise near(number value, number error) {
  promise made;
  made.of = promise::kind::value;
  made.value = value;
  made.error = std::isfinite(value) ? error : 0;
  return made;
}

inline promise exactly(number value) { return near(value, 0); }
inline promise either_zero() { return near(0, std::numeric_limits<number>::min()); }

/// "8*f16x2 u32<32"
inline std::string names_of(const std::vector<type>& types) {
  const auto name_of = [](const type& of) { return of.name + (of.limit == 0 ? "" : "<" + std::to_string(of.limit)); };
  std::string names;
  for (std::size_t first = 0, end = 0; first < types.size(); first = end) {
    while (end < types.size() && name_of(types[end]) == name_of(types[first])) ++end;
    names +=
        (first == 0 ? "" : " ") + (end - first == 1 ? "" : std::to_string(end - first) + "*") + name_of(types[first]);
  }
  return names;
}

struct form {
  /// Gets the operands of one case, lane by lane. Gives a promise for each lane, result and element, in that order.
  using reference_function = std::function<std::vector<promise>(const word* operands)>;

  /// Statements that read a0, a1, ... and write d0, d1, ... They may also use `lane`, the spare register `at`, and the
  /// 4 KiB of shared memory at `tile`.
  std::string text;
  std::vector<type> results;
  std::vector<type> operands;
  reference_function reference;
  int lanes = 1;  // that take part in one case
  int sm = 75;
  std::string family{};
  std::size_t index = 0;  // in all_forms()

  // Of a matrix product: its first operand of C, and if its sums are rounded, what an architecture gives for any
  // values.
  std::size_t first_accumulator = 0;
  std::function<std::vector<promise>(const word* operands, int architecture)> model{};

  /// "u32 s32<4": forms that agree in this can share their operands.
  [[nodiscard]] std::string signature() const {
    const char* const kind = first_accumulator != 0 ? "product of " : lanes != 1 ? "warp of " : "";
    return (is_approximate() ? "approximate " : kind) + names_of(operands);
  }

  /// No two forms have the same.
  [[nodiscard]] std::string name() const { return text + " (" + signature() + " to " + names_of(results) + ")"; }

  [[nodiscard]] bool is_approximate() const {
    return text.find(".approx") != std::string::npos || text.find(".full") != std::string::npos;
  }
};

const std::vector<form>& all_forms();

}  // namespace instructions
