// The values of numeric variables, and the formats in which they are read and written.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include <ktest/match/characters.hpp>
#include <ktest/match/error.hpp>

namespace ktest::detail::match {

/// Wide enough for any signed or unsigned 64-bit operand, and for sums of them.
__extension__ using integer = __int128;

struct number_format {
  char conversion = 'u';   // u, d, x or X, as in printf
  unsigned precision = 0;  // the minimum number of digits
  bool prefixed = false;   // by 0x

  [[nodiscard]] int base() const { return upper_case(conversion) == 'X' ? 16 : 10; }

  [[nodiscard]] std::string spelling() const {
    return (prefixed ? "%#" : "%") + (precision > 0 ? '.' + std::to_string(precision) : "") + conversion;
  }

  friend bool operator!=(const number_format& a, const number_format& b) {
    return a.conversion != b.conversion || a.precision != b.precision || a.prefixed != b.prefixed;
  }
};

[[noreturn]] inline void throw_overflow() {
  throw check_error("overflow: a number does not fit in 128 bits\nmatch it as text, with a string variable");
}

/// The value of a digit in any base up to 36. Other characters give 36.
[[nodiscard]] constexpr int digit_value(char c) {
  return is_digit(c) ? c - '0' : is_letter(c) ? upper_case(c) - 'A' + 10 : 36;
}

/// Removes the leading digits from the text, and returns their value.
inline integer take_digits(std::string_view& text, int base) {
  integer value = 0;
  for (; !text.empty() && digit_value(text[0]) < base; text.remove_prefix(1)) {
    if (__builtin_mul_overflow(value, base, &value) || __builtin_add_overflow(value, digit_value(text[0]), &value)) {
      throw_overflow();
    }
  }
  return value;
}

/// A regular expression for any number in this format. Leading zeros beyond a precision are not part of it.
[[nodiscard]] inline std::string any_number(const number_format& format) {
  const std::string letters = format.conversion == 'x' ? "a-f" : format.conversion == 'X' ? "A-F" : "";
  const std::string digit = "[0-9" + letters + "]";
  const std::string start = format.prefixed ? "0x" : format.conversion == 'd' ? "-?" : "";
  if (format.precision == 0) return start + digit + "+";
  return start + "([1-9" + letters + "]" + digit + "*)?" + digit + "{" + std::to_string(format.precision) + "}";
}

/// The value of a text that any_number() matches.
[[nodiscard]] inline integer read_number(std::string_view text, const number_format& format) {
  const bool negative = consume(text, "-");
  consume(text, "0x");
  const integer magnitude = take_digits(text, format.base());
  return negative ? -magnitude : magnitude;
}

[[nodiscard]] inline std::string write_number(integer value, const number_format& format) {
  if (value < 0 && format.conversion != 'd') {
    throw check_error("overflow: the value " + write_number(value, {'d'}) + " is negative, but its format " +
                      format.spelling() + " is unsigned\nwrite [[#%d, ...]] for a signed number");
  }
  const std::string_view digits = format.conversion == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
  std::string result;
  for (integer rest = value; rest != 0 || result.size() < std::max(format.precision, 1U); rest /= format.base()) {
    const integer digit = rest % format.base();
    result += digits[static_cast<std::size_t>(digit < 0 ? -digit : digit)];
  }
  result += format.prefixed ? "x0" : value < 0 ? "-" : "";
  std::reverse(result.begin(), result.end());
  return result;
}

}  // namespace ktest::detail::match
