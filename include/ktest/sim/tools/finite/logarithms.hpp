// CUDA's logarithms give the -inf for 0 by selecting a constant, just as a mask does. They differ in the other choice,
// which is x * inf + inf for an argument that is negative or not finite.
#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include <ktest/ptx/instruction.hpp>
#include <ktest/ptx/module.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::tools::finite {

class logarithm_pattern {
 public:
  /// Whether this statement is that selection.
  [[nodiscard]] static bool ends_at(const std::vector<ptx::statement>& body, std::size_t index) {
    if (!support::starts_with(body[index].name, "selp.f")) return false;
    const logarithm_pattern before(body, index);
    const ptx::instruction select = ptx::read_instruction(body[index].text);
    return before.constant(select.operands[1]) == -HUGE_VAL && before.is_special_case(select.operands[2], 2);
  }

 private:
  logarithm_pattern(const std::vector<ptx::statement>& body, std::size_t end) : body_(body), end_(end) {}

  /// The latest instruction in the text that writes it, or an empty one.
  [[nodiscard]] ptx::instruction definition_of(std::string_view name) const {
    for (std::size_t index = name.empty() ? 0 : end_; index-- > 0;) {
      if (body_[index].what != ptx::statement::kind::instruction || !support::contains(body_[index].text, name))
        continue;
      ptx::instruction each = ptx::read_instruction(body_[index].text);
      if (!each.operands.empty() && each.operands[0].base.name == name) return each;
    }
    return {};
  }

  /// A literal, or a register that one was moved to.
  [[nodiscard]] std::optional<double> constant(const ptx::operand& given) const {
    const ptx::instruction move = definition_of(given.base.name);
    const bool is_moved = support::starts_with(move.opcode, "mov.f") && move.operands.size() == 2;
    const ptx::value& value = is_moved ? move.operands[1].base : given.base;
    return value.is_floating() ? std::optional(__builtin_bit_cast(double, value.bits_for(8))) : std::nullopt;
  }

  /// log10f scales it, and the compiler may have turned the branch around it into a selection.
  [[nodiscard]] bool is_special_case(const ptx::operand& given, int steps) const {
    const ptx::instruction made = definition_of(given.base.name);
    const auto is = [&](std::string_view start, std::size_t operands) {
      return support::starts_with(made.opcode, start) && made.operands.size() == operands;
    };
    if (is("fma.", 4)) return constant(made.operands[2]) == HUGE_VAL && constant(made.operands[3]) == HUGE_VAL;
    return steps > 0 && (is("mul.", 3) || is("selp.", 4)) &&
           (is_special_case(made.operands[1], steps - 1) || is_special_case(made.operands[2], steps - 1));
  }

  const std::vector<ptx::statement>& body_;
  std::size_t end_;
};

}  // namespace ktest::detail::sim::tools::finite
