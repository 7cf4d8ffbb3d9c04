// Numeric expressions: their syntax and their value.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/match/characters.hpp>
#include <ktest/match/error.hpp>
#include <ktest/match/limits.hpp>
#include <ktest/match/number.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::match {

inline constexpr std::string_view line_variable = "@LINE";

struct function {
  std::string_view name;
  bool (*overflows)(integer a, integer b, integer* result);
};

inline bool divide(integer a, integer b, integer* result) {
  if (b == 0) throw check_error("division by zero\ncheck the divisor's value with an earlier directive");
  if (b == -1) return __builtin_sub_overflow(integer{0}, a, result);
  *result = a / b;
  return false;
}

inline constexpr function functions[] = {
    {"add", [](integer a, integer b, integer* result) { return __builtin_add_overflow(a, b, result); }},
    {"sub", [](integer a, integer b, integer* result) { return __builtin_sub_overflow(a, b, result); }},
    {"mul", [](integer a, integer b, integer* result) { return __builtin_mul_overflow(a, b, result); }},
    {"div", divide},
    {"min", [](integer a, integer b, integer* result) { return *result = std::min(a, b), false; }},
    {"max", [](integer a, integer b, integer* result) { return *result = std::max(a, b), false; }},
};

/// One step of an expression: a call on the two values before it, a variable or a constant.
struct operation {
  const function* call = nullptr;
  std::string variable{};
  integer constant = 0;
  bool is_line = false;    // the constant is @LINE, which has a format as a variable does
  number_format format{};  // of the variable, once the script is resolved
};

/// In postfix order.
using expression = std::vector<operation>;

/// `value_of(step)` returns the value of a step's variable.
template <class Lookup>
[[nodiscard]] integer evaluate(const expression& formula, const Lookup& value_of) {
  integer stack[2 * nesting_limit.most + 3] = {};  // a level of nesting holds back two values at most
  std::size_t size = 0;
  for (const operation& next : formula) {
    if (next.call == nullptr) {
      stack[size++] = next.variable.empty() ? next.constant : value_of(next);
    } else if (--size; next.call->overflows(stack[size - 1], stack[size], &stack[size - 1])) {
      throw_overflow();
    }
  }
  return stack[0];
}

/// Removes and returns a variable's name from the start of the text, or "" if there is none.
inline std::string_view take_name(std::string_view& text) {
  std::string_view rest = text;
  consume(rest, "$");
  const std::string_view word = take_while(rest, is_word_character);
  return word.empty() || is_digit(word[0]) ? std::string_view() : take(text, text.size() - rest.size());
}

class expression_reader {
 public:
  expression_reader(std::string_view source, int line) : rest_(source), line_(line) {}

  [[nodiscard]] expression read() {
    sum();
    if (!rest_.empty()) {
      throw check_error("unexpected " + quote(rest_) +
                        "; the operators are + and -, and mul(a, b) and div(a, b) do the rest");
    }
    return std::move(result_);
  }

 private:
  bool accept(std::string_view token) {
    rest_ = support::trim(rest_);
    return consume(rest_, token);
  }

  void expect(std::string_view token) {
    if (!accept(token)) throw check_error("expected " + quote(token) + place());
  }

  [[nodiscard]] std::string place() const { return rest_.empty() ? " at the end" : " before " + quote(rest_); }

  static const function* named(std::string_view name) {
    for (const function& candidate : functions) {
      if (candidate.name == name) return &candidate;
    }
    throw check_error("there is no function " + quote(name) + "; there are add, sub, mul, div, min and max");
  }

  void sum() {
    nesting_limit.check(depth_++);
    operand();
    while (const char* const name = accept("+") ? "add" : accept("-") ? "sub" : nullptr) {
      operand();
      result_.push_back({named(name)});
    }
    --depth_;
  }

  void operand() {
    if (accept("(")) {
      sum();
      expect(")");
    } else if (consume(rest_, line_variable)) {
      result_.push_back({nullptr, {}, line_ + 1, true});
    } else if (const std::string_view name = take_name(rest_); name.empty()) {
      constant();
    } else if (accept("(")) {
      const function* const call = named(name);
      sum();
      expect(",");
      sum();
      expect(")");
      result_.push_back({call});
    } else {
      result_.push_back({nullptr, std::string(name)});
    }
  }

  void constant() {
    const bool negative = consume(rest_, "-");
    const bool starts_with_digit = !rest_.empty() && is_digit(rest_[0]);
    const int base = take_base();
    if (!starts_with_digit || rest_.empty()) throw check_error("expected a number or a variable" + place());
    const integer magnitude = take_digits(rest_, base);
    result_.push_back({nullptr, {}, negative ? -magnitude : magnitude});
  }

  int take_base() {
    if (consume(rest_, "0x") || consume(rest_, "0X")) return 16;
    if (consume(rest_, "0b") || consume(rest_, "0B")) return 2;
    if (consume(rest_, "0o")) return 8;
    return rest_.size() > 1 && rest_[0] == '0' && is_digit(rest_[1]) ? 8 : 10;
  }

  std::string_view rest_;
  int line_;
  std::size_t depth_ = 0;
  expression result_;
};

}  // namespace ktest::detail::match
