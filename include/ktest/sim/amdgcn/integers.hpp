// Arithmetic, logic and comparisons on integers of any width.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/sim/amdgcn/values.hpp>

namespace ktest::detail::sim::amdgcn {

struct integer_operation {
  std::string_view name;
  const char* opcode;  // for `sized`
  bool can_overflow;   // into the rest of the register
};

inline constexpr integer_operation integer_operations[] = {
    {"add", "add.u", true},   {"sub", "sub.u", true},   {"mul", "mul.lo.u", true}, {"udiv", "div.u", false},
    {"urem", "rem.u", false}, {"sdiv", "div.s", true},  {"srem", "rem.s", true},   {"and", "and.b", false},
    {"or", "or.b", false},    {"xor", "xor.b", false},  {"shl", "shl.b", true},    {"lshr", "shr.u", false},
    {"ashr", "shr.s", true},  {"umin", "min.u", false}, {"umax", "max.u", false},  {"smin", "min.s", true},
    {"smax", "max.s", true}};

[[nodiscard]] inline const integer_operation* find_integer_operation(std::string_view name) {
  for (const integer_operation& each : integer_operations) {
    if (each.name == name) return &each;
  }
  return nullptr;
}

[[nodiscard]] inline bool is_shift(std::string_view name) { return is_among(name, " shl lshr ashr "); }
[[nodiscard]] inline bool is_bitwise(std::string_view name) { return is_among(name, " and or xor "); }

/// On at most 64 bits.
[[nodiscard]] inline std::string compute_integer(ptx_writer& out, std::string_view name, std::string left,
                                                 std::string right, unsigned bits) {
  const integer_operation& how = *find_integer_operation(name);
  const bool is_signed = support::ends_with(how.opcode, ".s");
  if (bits == 1 && !is_bitwise(name)) {
    return out.resized(
        compute_integer(out, name, out.resized(left, 1, 32, is_signed), out.resized(right, 1, 32, is_signed), 32), 32,
        1);
  }
  if (is_signed) left = out.with_sign(left, bits);
  if (is_shift(name)) {
    // AMD's shifts use only the low bits of the count, where PTX's saturate.
    right = out.resized(right, register_bits(bits), 32);
    if (!literal_in(right)) right = out.apply("and.b", 32, {right, literal(register_bits(bits) - 1)});
  } else if (is_signed) {
    right = out.with_sign(right, bits);
  }
  const std::string result = out.apply(how.opcode, bits, {left, right});
  return how.can_overflow ? out.wrapped(result, bits) : result;
}

/// `relation` is one of icmp's, such as "slt".
[[nodiscard]] inline std::string compare_integers(ptx_writer& out, std::string_view relation, const std::string& left,
                                                  const std::string& right, unsigned bits) {
  const bool is_signed = relation[0] == 's';
  const auto widened = [&](const std::string& each) {
    return bits == 1 ? out.resized(each, 1, 32, is_signed) : is_signed ? out.with_sign(each, bits) : each;
  };
  const std::string opcode = "setp." + std::string(relation.substr(relation.size() - 2)) + (is_signed ? ".s" : ".u");
  return out.compute(1, sized(opcode, std::max(bits, 32U)), {widened(left), widened(right)});
}

[[nodiscard]] inline std::string compare_long_integers(ptx_writer& out, std::string_view relation, const value& left,
                                                       const value& right) {
  const std::string lower = relation.size() == 3 ? "u" + std::string(relation.substr(1)) : std::string(relation);
  std::string result;
  for (std::size_t index = 0; index < left.parts.size(); ++index) {
    const auto compare = [&](std::string_view how) {
      return compare_integers(out, how, left.parts[index], right.parts[index], left.type->scalars()[index].bits);
    };
    const std::string here = compare(index + 1 < left.parts.size() ? lower : relation);
    result = index == 0 ? here : out.select(compare("eq"), result, here, 1);
  }
  return result;
}

/// Its bits, followed by as many copies of its sign as an extension to this width needs.
[[nodiscard]] inline std::vector<bit_field> fields_with_sign(ptx_writer& out, const value& given, unsigned width) {
  std::vector<bit_field> fields = given.fields();
  const std::string sign = out.resized(out.extract(fields, given.bits() - 1, 1), 1, 64, true);
  for (unsigned first = given.bits(); first < width; first += 64) fields.push_back({sign, first, 64});
  return fields;
}

[[nodiscard]] inline value shift_long_integer(function_writer& out, std::string_view name, value shifted,
                                              const value& count) {
  const auto by = [&](std::uint64_t distance) {
    const auto first = static_cast<std::int64_t>(distance);
    return out.from_fields(*shifted.type,
                           name == "ashr" ? fields_with_sign(out, shifted, 2 * shifted.bits()) : shifted.fields(),
                           name == "shl" ? -first : first);
  };
  if (const auto known = literal_in(count.parts.front())) return by(*known);
  for (unsigned bit = 0; 1U << bit < shifted.bits(); ++bit) {
    const std::string is_set = out.extract(count.fields(), bit, 1);
    const value moved = by(1U << bit);
    for (std::size_t index = 0; index < moved.parts.size(); ++index)
      shifted.parts[index] =
          out.select(is_set, moved.parts[index], shifted.parts[index], moved.type->scalars()[index].bits);
  }
  return shifted;
}

[[nodiscard]] inline value compute_long_integer(function_writer& out, std::string_view name, const value& left,
                                                const value& right) {
  if (is_shift(name)) return shift_long_integer(out, name, left, right);
  value made{left.type};
  if (is_bitwise(name)) {
    for (const scalar& each : left.type->scalars())
      made.parts.push_back(
          compute_integer(out, name, left.parts[made.parts.size()], right.parts[made.parts.size()], each.bits));
    return made;
  }
  if (left.parts.size() != 2 || !is_among(name, " add sub mul "))
    throw untranslatable(std::string(name) + " on integers of " + literal(left.bits()) + " bits");
  const unsigned upper_bits = left.bits() - 64;
  const auto on_words = [&](std::string_view how, const std::string& one, const std::string& other) {
    return compute_integer(out, how, one, other, 64);
  };
  const std::string& a = left.parts[0];
  const std::string& b = right.parts[0];
  const std::string upper_a = out.resized(left.parts[1], upper_bits, 64);
  const std::string upper_b = out.resized(right.parts[1], upper_bits, 64);
  const std::string lower = on_words(name, a, b);
  std::string upper;
  if (name == "mul") {
    upper = on_words("add", out.compute(64, "mul.hi.u64", {a, b}),
                     on_words("add", on_words("mul", a, upper_b), on_words("mul", upper_a, b)));
  } else {
    const std::string carry = compare_integers(out, "ult", name == "add" ? lower : a, b, 64);
    upper = on_words(name, on_words(name, upper_a, upper_b), out.resized(carry, 1, 64));
  }
  return {left.type, {lower, out.resized(upper, 64, upper_bits)}};
}

[[nodiscard]] inline value compute_integers(function_writer& out, std::string_view name, const value& left,
                                            const value& right) {
  if (left.type->is_long_integer()) return compute_long_integer(out, name, left, right);
  return for_each_element(*left.type, [&](std::size_t index) {
    return compute_integer(out, name, left.parts[index], right.parts[index], left.bits());
  });
}

/// `name` is such as "sadd" or "umul". Returns the wrapped result and whether it overflowed.
[[nodiscard]] inline operand_list compute_with_overflow(ptx_writer& out, std::string_view name, const std::string& left,
                                                        const std::string& right, unsigned bits) {
  const bool is_signed = name[0] == 's';
  const std::string_view how = name.substr(1);
  const std::string result = compute_integer(out, how, left, right, bits);
  if (bits <= 32) {
    const auto wide = [&](const std::string& each) { return out.resized(each, bits, 64, is_signed); };
    return {result,
            compare_integers(out, "ne", compute_integer(out, how, wide(left), wide(right), 64), wide(result), 64)};
  }
  if (how == "mul") {
    if (bits != 64) throw untranslatable("a checked product of " + literal(bits) + " bits");
    const std::string upper = out.compute(64, is_signed ? "mul.hi.s64" : "mul.hi.u64", {left, right});
    return {result,
            compare_integers(out, "ne", upper, is_signed ? out.compute(64, "shr.s64", {result, "63"}) : "0", 64)};
  }
  const std::string moved_back =
      compare_integers(out, std::string{name[0], how == "add" ? 'l' : 'g', 't'}, result, left, bits);
  return {result, is_signed ? out.compute(1, "xor.pred", {moved_back, compare_integers(out, "slt", right, "0", bits)})
                            : moved_back};
}

[[nodiscard]] inline std::string compute_saturating(ptx_writer& out, std::string_view name, const std::string& left,
                                                    const std::string& right, unsigned bits) {
  const operand_list checked = compute_with_overflow(out, name, left, right, bits);
  std::string limit = literal(name == "uadd" ? mask_of(bits) : 0);
  if (name[0] == 's') {
    limit = out.select(compare_integers(out, "slt", left, "0", bits), literal(mask_of(bits - 1) + 1),
                       literal(mask_of(bits - 1)), bits);
  }
  return out.select(checked[1], limit, checked[0], bits);
}

[[nodiscard]] inline std::string funnel_shift(ptx_writer& out, bool is_left, const operand_list& given, unsigned bits) {
  if (const auto known = literal_in(given[2])) {
    const auto count = static_cast<unsigned>(*known % bits);
    return out.extract({{given[1], 0, bits}, {given[0], bits, bits}}, is_left ? bits - count : count, bits);
  }
  const auto compute = [&](std::string_view name, const std::string& left, const std::string& right) {
    return compute_integer(out, name, left, right, bits);
  };
  const std::string count = compute("urem", given[2], literal(bits));
  const std::string rest = compute("sub", literal(bits - 1), count);
  return is_left ? compute("or", compute("shl", given[0], count), compute("lshr", compute("lshr", given[1], "1"), rest))
                 : compute("or", compute("shl", compute("shl", given[0], "1"), rest), compute("lshr", given[1], count));
}

/// One element of an intrinsic such as "ctpop". Empty if it is none of those on integers.
[[nodiscard]] inline std::string integer_intrinsic(ptx_writer& out, std::string_view name, const operand_list& given,
                                                   unsigned bits) {
  const std::string& first = given.front();
  const unsigned width = register_bits(bits);
  const auto counted = [&](const std::string& count) { return out.resized(count, 32, bits); };
  const auto reversed = [&] { return out.apply("brev.b", bits, {first}); };
  if (find_integer_operation(name) != nullptr) return compute_integer(out, name, first, given.at(1), bits);
  if (support::ends_with(name, ".sat") && is_among(name.substr(1, 3), " add sub "))
    return compute_saturating(out, name.substr(0, 4), first, given.at(1), bits);
  if (name == "fshl" || name == "fshr") return funnel_shift(out, name == "fshl", given, bits);
  if (name == "abs") return out.wrapped(out.apply("abs.s", bits, {out.with_sign(first, bits)}), bits);
  if (name == "ctpop") return counted(out.compute(32, sized("popc.b", bits), {first}));
  if (name == "bitreverse") return out.apply("shr.u", bits, {reversed(), literal(width - bits)});
  if (name == "ctlz")
    return counted(out.compute(32, "sub.u32", {out.compute(32, sized("clz.b", bits), {first}), literal(width - bits)}));
  if (name == "cttz")
    return counted(out.compute(32, "min.u32", {out.compute(32, sized("clz.b", bits), {reversed()}), literal(bits)}));
  if (name != "bswap") return "";
  std::vector<bit_field> bytes;
  for (unsigned at = 0; at < bits; at += 8) bytes.push_back({out.extract({{first, 0, bits}}, at, 8), bits - 8 - at, 8});
  return out.extract(bytes, 0, bits);
}

}  // namespace ktest::detail::sim::amdgcn
