// Parses a PTX instruction into its guard, opcode and operands, without interpreting them.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/ptx/value.hpp>

namespace ktest::detail::ptx {

struct operand {
  /// `a+4`, `[a+4]`, `{a, b}`, `a|b`, `(a, b)`
  enum class kind : std::uint8_t { scalar, address, vector, pair, list };

  kind what = kind::scalar;
  value base{};
  char sign = 0;                 // '!' or '-' before a name
  std::vector<operand> parts{};  // of an address: what follows its base, as a texture's coordinates do
};

struct instruction {
  operand guard{};  // its name is empty if there is no guard
  std::string_view opcode{};
  std::vector<operand> operands{};
};

class instruction_reader : public reader {
 public:
  using reader::reader;

  void take_guard(instruction& into) {
    if (!accept('@')) return;
    if (accept('!')) into.guard.sign = '!';
    into.guard.base.name = take_name();
  }

  void take_rest(instruction& into) {
    into.opcode = take_name();
    // ptxas allows white space before a modifier.
    while (peek().is_directive() && (peek().text.size() == 1 || peek().text[1] > '9')) {
      into.opcode = span(into.opcode, take().text);
    }
    is_call_ = into.opcode.substr(0, 4) == "call";
    if (!peek().is(';') && !peek().is_end()) into.operands = take_operands();
    if (!peek().is_end()) expect(';');
  }

 private:
  std::vector<operand> take_operands() {
    std::vector<operand> operands;
    operands.reserve(4);
    do {
      operands.push_back(take_operand());
    } while (accept(','));
    return operands;
  }

  operand take_operand() {
    const nesting level(*this);
    operand result;
    if (accept('[')) {
      result = {operand::kind::address, take_value()};
      if (accept(',')) result.parts = take_operands();
      expect(']');
    } else if (accept('{')) {
      result = {operand::kind::vector, {}, 0, take_operands()};
      expect('}');
    } else if (is_call_ && accept('(')) {
      result.what = operand::kind::list;
      if (!peek().is(')')) result.parts = take_operands();
      expect(')');
    } else {
      result = take_scalar();
    }
    if (!accept('|')) return result;
    return {operand::kind::pair, {}, 0, {std::move(result), take_scalar()}};
  }

  operand take_scalar() {
    operand result;
    if (peek().is('!') || peek().is('-')) {
      lexer ahead = *this;
      ahead.take();
      if (ahead.peek().is_name() && ahead.peek().text != "WARP_SZ") result.sign = take().text[0];
    }
    result.base = take_value();
    return result;
  }

  bool is_call_ = false;
};

/// Empty if the text is malformed.
[[nodiscard]] inline instruction read_instruction(std::string_view text) {
  instruction result;
  try {
    instruction_reader reader(text);
    reader.take_guard(result);
    reader.take_rest(result);
    return result;
  } catch (const syntax_error&) {
    return {};
  }
}

}  // namespace ktest::detail::ptx
