// Writes the instructions of one PTX function, and hands out its registers.
//
// An operand is its text: a register, a number that gives its bits, or a symbol with an offset. An i1 is a predicate.
// Any other value has a register of 32 or 64 bits, in which the bits beyond its own are zero.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/sim/amdgcn/ir_types.hpp>

namespace ktest::detail::sim::amdgcn {

using operand_list = std::vector<std::string>;

[[nodiscard]] inline std::string literal(std::uint64_t bits) { return std::to_string(bits); }

[[nodiscard]] inline std::optional<std::uint64_t> literal_in(std::string_view operand) {
  return support::parse_integer<std::uint64_t>(operand);
}

[[nodiscard]] inline std::uint64_t mask_of(unsigned bits) {
  return bits < 64 ? (std::uint64_t{1} << bits) - 1 : UINT64_MAX;
}

[[nodiscard]] inline std::uint64_t sign_extended(std::uint64_t value, unsigned bits) {
  return (value >> (bits - 1) & 1) != 0 ? value | ~mask_of(bits) : value;
}

[[nodiscard]] inline unsigned register_bits(unsigned bits) { return bits == 1 ? 1 : bits <= 32 ? 32 : 64; }

/// The opcode with the type of a register for so many bits: "add.u" gives "add.u32", and "and.b" may give "and.pred".
[[nodiscard]] inline std::string sized(std::string_view opcode, unsigned bits) {
  if (bits == 1) return std::string(opcode.substr(0, opcode.size() - 1)) + "pred";
  return std::string(opcode) + (bits <= 32 ? "32" : "64");
}

/// Part of a longer string of bits.
struct bit_field {
  std::string operand;
  std::int64_t first;
  unsigned bits;
};

class ptx_writer {
 public:
  std::string text;
  std::string declarations;

  [[nodiscard]] std::string new_register(unsigned bits) {
    const int kind = bits == 1 ? 0 : bits <= 32 ? 1 : 2;
    return std::string{'%', "prd"[kind]} + std::to_string(registers_[kind]++);
  }

  [[nodiscard]] std::string new_name() { return "$" + std::to_string(names_++) + "$"; }

  /// Returns the variable's name.
  [[nodiscard]] std::string new_local(std::uint64_t bytes, std::uint64_t alignment) {
    std::string name = new_name();
    declarations += ".local .align " + literal(alignment) + " .b8 " + name + "[" +
                    literal(std::max<std::uint64_t>(bytes, 1)) + "];\n";
    return name;
  }

  /// A register that nothing writes, so that a use of its value is a finding.
  [[nodiscard]] std::string undefined(unsigned bits) {
    std::string& name = undefined_[register_bits(bits) / 32];
    return name.empty() ? name = new_register(bits) : name;
  }

  void emit(std::string_view opcode, std::initializer_list<std::string_view> operands = {}) {
    text += opcode;
    append(operands, " ");
  }

  /// Emits an instruction whose result has so many bits, and returns the new register that holds it.
  std::string compute(unsigned bits, std::string_view opcode, std::initializer_list<std::string_view> sources) {
    std::string result = new_register(bits);
    text.append(opcode).append(" ").append(result);
    append(sources, ", ");
    return result;
  }

  /// As `compute`, for an opcode that `sized` completes.
  std::string apply(std::string_view opcode, unsigned bits, std::initializer_list<std::string_view> sources) {
    return compute(bits, sized(opcode, bits), sources);
  }

  void label(std::string_view name) { text.append(name).append(":\n"); }
  void branch_if(std::string_view condition, std::string_view target) {
    if (condition == "1") return emit("bra", {target});
    if (condition != "0") emit("@" + std::string(condition) + " bra", {target});
  }

  /// Clears the bits of a register beyond the value's own.
  [[nodiscard]] std::string wrapped(const std::string& value, unsigned bits) {
    return bits == register_bits(bits) ? value : apply("and.b", bits, {value, literal(mask_of(bits))});
  }

  /// Fills the register with the value's sign.
  [[nodiscard]] std::string with_sign(const std::string& value, unsigned bits) {
    const unsigned spare = register_bits(bits) - bits;
    if (const auto known = literal_in(value)) return literal(sign_extended(*known, bits) & mask_of(bits + spare));
    return spare == 0 ? value : apply("shr.s", bits, {apply("shl.b", bits, {value, literal(spare)}), literal(spare)});
  }

  /// Truncates or extends an integer of up to 64 bits.
  [[nodiscard]] std::string resized(std::string value, unsigned from, unsigned to, bool is_signed = false) {
    if (const auto known = literal_in(value))
      return literal((is_signed ? sign_extended(*known, from) : *known) & mask_of(to));
    if (from == to) return value;
    if (from == 1) return apply("selp.b", to, {literal(is_signed ? mask_of(to) : 1), "0", value});
    if (to == 1) return compute(1, sized("setp.ne.b", from), {apply("and.b", from, {value, "1"}), "0"});
    is_signed = is_signed && to > from;
    if (is_signed) value = with_sign(value, from);
    if (register_bits(from) != register_bits(to))
      value = compute(to, to < from ? "cvt.u32.u64" : is_signed ? "cvt.s64.s32" : "cvt.u64.u32", {value});
    return to < from || is_signed ? wrapped(value, to) : value;
  }

  [[nodiscard]] std::string select(const std::string& condition, const std::string& if_true,
                                   const std::string& if_false, unsigned bits) {
    if (if_true == if_false || literal_in(condition)) return condition == "0" ? if_false : if_true;
    if (bits != 1) return apply("selp.b", bits, {if_true, if_false, condition});
    if (if_false == "0") return compute(1, "and.pred", {condition, if_true});
    if (if_true == "1") return compute(1, "or.pred", {condition, if_false});
    return compute(1, "or.pred",
                   {compute(1, "and.pred", {condition, if_true}), compute(1, "and.pred", {"!" + condition, if_false})});
  }

  /// So many bits of the string, from `first` on. Those that no field has are zero.
  [[nodiscard]] std::string extract(const std::vector<bit_field>& fields, std::int64_t first, unsigned bits) {
    std::string result = "0";
    for (const bit_field& each : fields) {
      const std::int64_t shift = each.first - first;
      if (shift >= bits || -shift >= each.bits) continue;
      std::string piece = shift < 0 ? apply("shr.u", each.bits, {each.operand, std::to_string(-shift)}) : each.operand;
      piece = resized(piece, each.bits, bits);
      if (shift > 0) piece = wrapped(apply("shl.b", bits, {piece, std::to_string(shift)}), bits);
      result = result == "0" ? piece : apply("or.b", bits, {result, piece});
    }
    return result;
  }

  [[nodiscard]] std::string whole_body() const {
    return "{\n.reg .pred %p<" + literal(registers_[0] + 1) + ">;\n.reg .b32 %r<" + literal(registers_[1] + 1) +
           ">;\n.reg .b64 %d<" + literal(registers_[2] + 1) + ">;\n" + declarations + text + "}\n";
  }

 private:
  void append(std::initializer_list<std::string_view> operands, const char* separator) {
    for (const std::string_view each : operands) {
      text.append(separator).append(each);
      separator = ", ";
    }
    text += ";\n";
  }

  std::uint64_t registers_[3] = {};
  std::uint64_t names_ = 0;
  std::string undefined_[3];
};

}  // namespace ktest::detail::sim::amdgcn
