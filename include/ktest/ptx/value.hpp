// PTX's constant expressions: numbers, and a name plus a number.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <type_traits>

#include <ktest/ptx/lexer.hpp>

namespace ktest::detail::ptx {

struct value {
  enum class kind : std::uint8_t { signed_integer, unsigned_integer, f32, f64 };

  std::uint64_t bits = 0;  // with a name, the offset from it
  kind what = kind::signed_integer;
  std::string_view name{};
  bool is_generic = false;      // generic(name)
  std::uint64_t byte_mask = 0;  // 0xFF00(name): one byte of an address, for a packed structure

  [[nodiscard]] bool is_floating() const { return what == kind::f32 || what == kind::f64; }

  /// A floating-point literal is converted to the size of its operand.
  [[nodiscard]] std::uint64_t bits_for(unsigned bytes) const {
    if (what == kind::f64 && bytes == 4) {
      return __builtin_bit_cast(std::uint32_t, static_cast<float>(__builtin_bit_cast(double, bits)));
    }
    if (what == kind::f32 && bytes == 8) {
      return __builtin_bit_cast(std::uint64_t, double{__builtin_bit_cast(float, static_cast<std::uint32_t>(bits))});
    }
    return bits;
  }
};

/// A lexer that can require tokens and read values. Its functions throw `syntax_error`.
class reader : public lexer {
 public:
  using lexer::lexer;

  [[noreturn]] void fail(std::string_view expected) const {
    const std::string found = peek().is_end() ? "the end" : "'" + std::string(peek().text) + "'";
    throw syntax_error("expected " + std::string(expected) + ", and found " + found);
  }

  bool accept(char punctuation) { return peek().is(punctuation) && !take().is_end(); }
  bool accept(std::string_view word) { return peek().text == word && !take().is_end(); }

  void expect(char punctuation) {
    if (!accept(punctuation)) fail(std::string{'\'', punctuation, '\''});
  }

  std::string_view take_name() {
    if (!peek().is_name()) fail("a name");
    return take().text;
  }

  std::uint64_t take_integer() {
    const value result = take_term();
    if (!result.name.empty() || result.is_floating()) fail("an integer before this");
    return result.bits;
  }

  value take_value() {
    const value condition = take_operations(0);
    if (!accept('?')) return condition;
    const nesting level(*this);
    const value if_true = take_value();
    expect(':');
    const value if_false = take_value();
    return condition.bits != 0 ? if_true : if_false;
  }

 protected:
  static constexpr int most_levels = 200;

  /// Limits recursion, so that the host's stack cannot overflow.
  struct nesting {
    int& depth;

    explicit nesting(reader& text) : depth(text.depth_) {
      if (++depth > most_levels) text.fail("less nesting than the limit of " + std::to_string(most_levels) + " levels");
    }
    ~nesting() { --depth; }
  };

 private:
  struct binary_operator {
    std::string_view text;
    int precedence;
  };

  /// As in C; the longer spellings first.
  static constexpr binary_operator operators[] = {{"<<", 8}, {">>", 8}, {"<=", 7}, {">=", 7}, {"==", 6}, {"!=", 6},
                                                  {"&&", 2}, {"||", 1}, {"*", 10}, {"/", 10}, {"%", 10}, {"+", 9},
                                                  {"-", 9},  {"<", 7},  {">", 7},  {"&", 5},  {"^", 4},  {"|", 3}};

  [[nodiscard]] const binary_operator* next_operator() const {
    if (peek().text.size() != 1 || peek().is(',') || peek().is(';')) return nullptr;
    const auto is_next = [&](const binary_operator& each) { return rest().substr(0, each.text.size()) == each.text; };
    const auto* const found = std::find_if(std::begin(operators), std::end(operators), is_next);
    return found != std::end(operators) ? found : nullptr;
  }

  value take_operations(int above) {
    value left = take_term();
    // After a name, | joins two destinations.
    for (const binary_operator* next = next_operator(); next != nullptr; next = next_operator()) {
      if (next->precedence <= above || (!left.name.empty() && next->text != "+" && next->text != "-")) break;
      for (std::size_t count = next->text.size(); count > 0; --count) take();
      const value right = take_operations(next->precedence);
      if (left.is_floating() || right.is_floating() || !right.name.empty()) fail("integers around the operator before");
      if (right.what == value::kind::unsigned_integer) left.what = right.what;
      left.bits = left.what == value::kind::signed_integer
                      ? apply(next->text, static_cast<std::int64_t>(left.bits), static_cast<std::int64_t>(right.bits))
                      : apply(next->text, left.bits, right.bits);
    }
    return left;
  }

  template <class Integer>
  [[nodiscard]] std::uint64_t apply(std::string_view name, Integer left, Integer right) const {
    const auto a = static_cast<std::uint64_t>(left);
    const auto b = static_cast<std::uint64_t>(right);
    if ((name == "/" || name == "%") && b == 0) fail("a divisor other than zero before this");
    if (name == "<<") return a << (b & 63);
    if (name == ">>") return static_cast<std::uint64_t>(left >> (b & 63));
    if (name == "&&") return a != 0 && b != 0;
    if (name == "||") return a != 0 || b != 0;
    const bool admits_equal = name.back() == '=';
    switch (name[0]) {
      case '+': return a + b;
      case '-': return a - b;
      case '*': return a * b;
      case '/': return std::is_signed_v<Integer> && b == ~0ULL ? 0 - a : static_cast<std::uint64_t>(left / right);
      case '%': return a % b;
      case '&': return a & b;
      case '^': return a ^ b;
      case '|': return a | b;
      case '<': return left < right || (admits_equal && a == b);
      case '>': return left > right || (admits_equal && a == b);
      default: return (a == b) == (name == "==");
    }
  }

  value take_term() {
    const nesting level(*this);
    if (accept('+')) return take_term();
    if (peek().is('-') || peek().is('~') || peek().is('!')) {
      const char sign = take().text[0];
      value result = take_term();
      if (!result.name.empty() || (result.is_floating() && sign != '-')) fail("an integer before this");
      if (result.is_floating()) {
        result.bits ^= std::uint64_t{1} << (result.what == value::kind::f32 ? 31 : 63);
      } else {
        result.bits = sign == '-' ? 0 - result.bits : sign == '~' ? ~result.bits : std::uint64_t{result.bits == 0};
      }
      return result;
    }
    if (accept('(')) return take_after_parenthesis();
    if (accept("WARP_SZ")) return {32};
    if (peek().is_name()) {
      value result{0, value::kind::signed_integer, take().text};
      result.is_generic = result.name == "generic" && accept('(');
      if (result.is_generic) result.name = take_after_parenthesis().name;
      return result;
    }
    const value number = take_number();
    if (!accept('(')) return number;
    value masked = take_after_parenthesis();
    masked.byte_mask = number.bits;
    return masked;
  }

  value take_after_parenthesis() {
    const bool is_signed_cast = accept(".s64");
    const bool is_cast = is_signed_cast || accept(".u64");
    if (is_cast) expect(')');
    value result = is_cast ? take_term() : take_value();
    if (is_cast) result.what = is_signed_cast ? value::kind::signed_integer : value::kind::unsigned_integer;
    if (!is_cast) expect(')');
    return result;
  }

  value take_number() {
    std::string_view text = peek().text;
    if (peek().what != token::kind::word) fail("a number or a name");
    const char prefix = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | ' ') : '\0';
    const bool has_prefix = prefix == 'x' || prefix == 'b' || prefix == 'f' || prefix == 'd';
    if (!has_prefix && text.find_first_of(".eE") != std::string_view::npos) return take_decimal_fraction();

    value result;
    if (text.back() == 'U') {
      result.what = value::kind::unsigned_integer;
      text.remove_suffix(1);
    }
    if (prefix == 'f' || prefix == 'd') result.what = prefix == 'f' ? value::kind::f32 : value::kind::f64;
    const int base = has_prefix ? (prefix == 'b' ? 2 : 16) : text[0] == '0' ? 8 : 10;
    const auto [stop, error] = std::from_chars(text.begin() + (has_prefix ? 2 : 0), text.end(), result.bits, base);
    if (error != std::errc{} || stop != text.end()) fail("a number");
    if (!result.is_floating() && (result.bits >> 63) != 0) result.what = value::kind::unsigned_integer;
    take();
    return result;
  }

  /// The sign of an exponent ends a token, so this reads the text itself.
  value take_decimal_fraction() {
    double number = 0;
    const auto [stop, error] = std::from_chars(rest().begin(), rest().end(), number);
    if (error != std::errc{} || stop < peek().text.end()) fail("a number");
    while (peek().text.begin() < stop) take();
    return {__builtin_bit_cast(std::uint64_t, number), value::kind::f64};
  }

  int depth_ = 0;
};

}  // namespace ktest::detail::ptx
