// Comparison and selection: setp, set, selp and slct.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

#include <ktest/sim/instructions/alu/lanewise.hpp>
#include <ktest/sim/instructions/alu/on_bits.hpp>
#include <ktest/sim/instructions/alu/relations.hpp>

namespace ktest::detail::sim::instructions::alu {

namespace comparisons {

KTEST_DETAIL_INLINE lane_mask all_if(bool condition) { return 0U - static_cast<lane_mask>(condition); }

template <outcome Tested, class T>
KTEST_DETAIL_INLINE bool is_related(T a, T b) {
  return Tested == less ? a < b : a == b;
}

/// Every integer relation is `less`, `equal` or the complement of one. The immediate is the mask that complements it.
template <class T, outcome Tested>
KTEST_DETAIL_INLINE void compare_integers(step& now) {
  const lane_values<T> a(now, 1);
  const lane_values<T> b(now, 2);
  lane_mask results = 0;
  if (now.has_one_lane()) {
    results = all_if(is_related<Tested>(a[now.only_lane()], b[now.only_lane()]));
  } else {
    KTEST_DETAIL_EACH_LANE(lane) results |= lane_bit[lane] & all_if(is_related<Tested>(a[lane], b[lane]));
  }
  now.set_predicate(0, results ^ static_cast<lane_mask>(now.instruction->immediate));
}

template <class T>
void emit_integer_comparison(decoder& form) {
  const unsigned holds = form.mode.operation;
  const unsigned tested = (holds & (holds - 1)) == 0 ? holds : holds ^ (less | equal | greater);
  if (tested == greater) form.swap_last_operands();
  const handler run = tested == equal ? fastest<compare_integers<std::make_unsigned_t<T>, equal>>()
                                      : fastest<compare_integers<T, less>>();
  form.emit(run).immediate = all_if(tested != holds);
}

/// One loop serves every relation. One that holds for NaNs is the complement of one that does not.
template <class T, class Values = lane_values<T>>
KTEST_DETAIL_INLINE void compare_natively(step& now) {
  const lane_mask flip = all_if((now.mode().operation & unordered) != 0);
  const lane_mask if_less = all_if((now.mode().operation & less) != 0) ^ flip;
  const lane_mask if_equal = all_if((now.mode().operation & equal) != 0) ^ flip;
  const lane_mask if_greater = all_if((now.mode().operation & greater) != 0) ^ flip;
  const Values a(now, 1);
  const Values b(now, 2);
  lane_mask results = 0;
  KTEST_DETAIL_EACH_LANE(lane) {
    results |= lane_bit[lane] & ((all_if(a[lane] < b[lane]) & if_less) | (all_if(a[lane] == b[lane]) & if_equal) |
                                 (all_if(a[lane] > b[lane]) & if_greater));
  }
  now.set_predicate(0, results ^ flip);
}

/// The element of an f16 or bf16 operand that `modes::flags` names, as a float that compares like it.
struct half_values {
  const std::uint32_t* cells;
  int shift;
  std::int32_t infinity;

  KTEST_DETAIL_INLINE half_values(const step& now, int index)
      : cells(now.cells<std::uint32_t>(index)),
        shift(now.mode().flags == 0 ? 16 : 0),
        infinity(static_cast<std::int32_t>(now.instruction->immediate)) {}

  KTEST_DETAIL_INLINE float operator[](int lane) const {
    const std::uint32_t bits = cells[lane] << shift & 0xFFFF0000;
    return bits_as<float>(bits | all_if(static_cast<std::int32_t>(bits & INT32_MAX) > infinity));
  }
};

/// Compares the element that `modes::flags` names.
inline std::uint64_t compare_floats(const modes& mode, const source_bits& sources) {
  const float_format& format = float_format_of(mode.source_type);
  const std::uint64_t a = format.element(sources[0], mode.flags);
  const std::uint64_t b = format.element(sources[1], mode.flags);
  if (format.is_nan(a) || format.is_nan(b)) return mode.operation & unordered;
  const auto rank = [&](std::uint64_t bits) { return format.rank(mode.flush ? format.flushed(bits) : bits); };
  return mode.operation & outcome_of(rank(a), rank(b));
}

inline void emit_comparison(decoder& form) {
  if (form.mode.flush) return emit_on_bits(form, compare_floats);
  if (type_sets::halves.has(form.mode.source_type)) {
    form.emit(fastest<compare_natively<float, half_values>>()).immediate =
        static_cast<std::int64_t>(float_format_of(form.mode.source_type).infinity() << 16);
    return;
  }
  switch (form.mode.source_type) {
    case type::s16: return emit_integer_comparison<std::int16_t>(form);
    case type::s32: return emit_integer_comparison<std::int32_t>(form);
    case type::s64: return emit_integer_comparison<std::int64_t>(form);
    case type::b16:
    case type::u16: return emit_integer_comparison<std::uint16_t>(form);
    case type::b32:
    case type::u32: return emit_integer_comparison<std::uint32_t>(form);
    case type::f32: form.emit(fastest<compare_natively<float>>()); break;
    case type::f64: form.emit(fastest<compare_natively<double>>()); break;
    default: return emit_integer_comparison<std::uint64_t>(form);
  }
}

inline void take_comparison(decoder& form) {
  form.mode.source_type = take_type_among(form, comparable);
  form.mode.operation = take_relation(form, form.mode.source_type);
  form.mode.flush = type_sets::flushable.has(form.mode.source_type) && form.take("ftz");
}

/// Into the predicate that was bound last.
inline void compare_sources(decoder& form, std::uint16_t element) {
  form.read(1, form.mode.source_type);
  form.read(2, form.mode.source_type);
  form.mode.flags = element;
  emit_comparison(form);
}

/// The results of a comparison: one for each element of a packed type, or else the same one twice.
struct predicate_pair {
  operand first;
  operand second;
};

[[nodiscard]] inline predicate_pair compare_into_temporaries(decoder& form) {
  const auto compare = [&](std::uint16_t element) {
    const operand truth = form.temporary(type::pred);
    form.write(truth);
    compare_sources(form, element);
    return truth;
  };
  const operand first = compare(0);
  return {first, element_count(form.mode.source_type) == 2 ? compare(1) : first};
}

enum class logic_operation : std::uint8_t { bit_and, bit_or, bit_xor };

[[nodiscard]] constexpr lane_mask join(logic_operation how, lane_mask a, lane_mask b) {
  if (how == logic_operation::bit_and) return a & b;
  return how == logic_operation::bit_or ? a | b : a ^ b;
}

/// Combines each of two predicates with a third. The immediate is a mask that first complements the second.
inline void combine_predicates(step& now) {
  const auto how = static_cast<logic_operation>(now.mode().operation);
  const lane_mask first = join(how, now.predicate(2), now.predicate(4));
  const lane_mask second =
      join(how, now.predicate(3) ^ static_cast<lane_mask>(now.instruction->immediate), now.predicate(4));
  now.set_predicate(1, second);
  now.set_predicate(0, first);
}

/// Writes the two predicates that were bound last. With .and, .or or .xor it combines them with the statement's operand
/// `other`.
inline void emit_combination(decoder& form, const predicate_pair& joined, int other) {
  const std::optional<std::size_t> how = form.take_one_of({"and", "or", "xor"});
  form.mode.operation = static_cast<std::uint8_t>(how.value_or(0));
  form.read(joined.first);
  form.read(joined.second);
  how ? form.read(other, type::pred) : form.read(form.constant(type::pred, 1));
  form.emit(combine_predicates).immediate = element_count(form.mode.source_type) == 1 ? all_lanes : 0;
}

inline void decode_set_predicate(decoder& form) {
  take_comparison(form);
  if (form.operand_count() == 3 && !form.is_pair(0)) {
    form.write(0, type::pred);
    return compare_sources(form, 0);
  }
  const predicate_pair compared = compare_into_temporaries(form);
  form.write_pair(0, type::pred);
  emit_combination(form, compared, 3);
}

/// The result of `set`. Only a packed type needs the second predicate.
inline std::uint64_t truth_values(const modes& mode, const source_bits& sources) {
  const std::uint64_t truth = ptx::is_floating(mode.type) ? float_format_of(mode.type).one() : ~std::uint64_t{0};
  if (element_count(mode.source_type) == 1) return sources[0] * truth;
  return (sources[0] | sources[1] << 16) * (truth & 0xffff);
}

inline void decode_set(decoder& form) {
  form.mode.type =
      take_type_among(form, type_sets::words | type_sets::halves | type_set{type::u16, type::s16, type::f32});
  take_comparison(form);
  if (ptx::is_floating(form.mode.type) && element_count(form.mode.type) != element_count(form.mode.source_type)) {
    decoder::refuse("its two types do not match");
  }
  const predicate_pair compared = compare_into_temporaries(form);
  const predicate_pair joined{form.temporary(type::pred), form.temporary(type::pred)};
  form.write(joined.first);
  form.write(joined.second);
  emit_combination(form, compared, 3);
  form.write(0, form.mode.type);
  form.read(joined.first);
  form.read(joined.second);
  emit_on_bits(form, truth_values);
}

inline constexpr type_set selectable = type_sets::bits | type_sets::integers | type_sets::long_floats;

template <class Bits>
KTEST_DETAIL_INLINE Bits select(Bits a, Bits b, bool takes_a) {
  const Bits mask = Bits{0} - static_cast<Bits>(takes_a);
  return (a & mask) | (b & ~mask);
}

inline void emit_selection(decoder& form) {
  form.data = {dependence::selects, 3};
  emit_by_width(form, emit_vectorised<select<std::uint32_t>>, emit_vectorised<select<std::uint64_t>>);
}

inline void decode_select(decoder& form) {
  form.mode.type = take_type_among(form, selectable);
  bind_alike(form, 2);
  form.read(3, type::pred);
  emit_selection(form);
}

inline void decode_select_by_sign(decoder& form) {
  form.mode.type = take_type_among(form, selectable);
  const type tested = form.mode.source_type = take_type_among(form, {type::s32, type::f32});
  form.mode.flush = tested == type::f32 && form.take("ftz");
  form.mode.operation = greater | equal;
  const operand takes_a = form.temporary(type::pred);
  form.write(takes_a);
  form.read(3, tested);
  form.read(form.constant(tested, 0));
  emit_comparison(form);
  bind_alike(form, 2);
  form.read(takes_a);
  emit_selection(form);
}

}  // namespace comparisons

inline constexpr instruction_entry comparison_instructions[] = {
    {"setp", comparisons::decode_set_predicate, "all"},
    {"set", comparisons::decode_set, "all"},
    {"selp", comparisons::decode_select, "all"},
    {"slct", comparisons::decode_select_by_sign, "all"},
};

}  // namespace ktest::detail::sim::instructions::alu
