// The video instructions, which work on the bytes and half-words of a register. A scalar one is treated as a SIMD one
// with a single element.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <ktest/sim/instructions/alu/integer_arithmetic.hpp>
#include <ktest/sim/instructions/alu/on_bits.hpp>
#include <ktest/sim/instructions/alu/relations.hpp>

namespace ktest::detail::sim::instructions::alu {

namespace video {

using ptx::type;

enum class operation : std::uint8_t {
  add,
  subtract,
  distance,
  minimum,
  maximum,
  average,
  shift_left,
  shift_right,
  compare
};
enum class second_operation : std::uint8_t { add, minimum, maximum, merge };

/// Which elements an operand stands for.
struct selection {
  std::uint8_t width;
  std::uint8_t is_signed;
  std::uint16_t picks;  // four bits for each result element: the index of an element of a, or of b after those

  [[nodiscard]] int128 element(const source_bits& sources, int place) const {
    return integer_format{width, is_signed != 0}.element(sources[1] << 32 | sources[0], picks >> (4 * place) & 15);
  }
};

/// Passed as a constant in the fourth source.
struct selections {
  selection a;
  selection b;
};

/// Stored in `modes::flags`.
struct options {
  std::uint16_t width : 6;   // of the result's elements
  std::uint16_t places : 4;  // a bit for each of them that is computed
  std::uint16_t then : 2;    // a `second_operation`
  std::uint16_t detail : 4;  // a relation's outcomes, or whether a shift's count is clamped
};

[[nodiscard]] inline int128 compute(operation what, int128 a, int128 b, unsigned detail) {
  const int128 count = detail != 0 ? std::min<int128>(b, 32) : b & 31;
  switch (what) {
    case operation::add: return a + b;
    case operation::subtract: return a - b;
    case operation::distance: return integers::distance(a, b);
    case operation::minimum: return std::min(a, b);
    case operation::maximum: return std::max(a, b);
    case operation::average: return (a + b + (a + b >= 0 ? 1 : 0)) >> 1;
    case operation::shift_left: return a * (int128{1} << count);
    case operation::shift_right: return a >> count;
    default: return (comparisons::outcome_of(a, b) & detail) != 0 ? 1 : 0;
  }
}

inline std::uint64_t run(const modes& mode, const source_bits& sources) {
  const auto from = bits_as<selections>(sources[3]);
  const auto asked = bits_as<options>(mode.flags);
  const integer_format to{asked.width, ptx::is_signed(mode.type)};
  int128 total = integer_format_of(mode.type).value(sources[2]);
  for (const int place : lanes_of{asked.places}) {
    int128 result = compute(static_cast<operation>(mode.operation), from.a.element(sources, place),
                            from.b.element(sources, place), asked.detail);
    if (mode.saturate) result = to.clamp(result);
    switch (static_cast<second_operation>(asked.then)) {
      case second_operation::add: total += result; break;
      case second_operation::minimum: total = std::min(total, result); break;
      case second_operation::maximum: total = std::max(total, result); break;
      case second_operation::merge: total = (total & ~to.as_element(-1, place)) | to.as_element(result, place); break;
    }
  }
  return static_cast<std::uint64_t>(total);
}

/// An operand's `.b3210` or `.h1`.
struct suffix {
  std::uint8_t width;
  std::string_view digits;
};

/// Binds an operand without its suffix, and returns the suffix. A SIMD instruction allows only suffixes for elements of
/// its own size, which may select from both sources.
[[nodiscard]] inline std::optional<suffix> bind_plain(decoder& form, int index, int count) {
  ptx::operand plain = form.syntax(index);
  const std::string_view name = plain.base.name;
  plain.base.name = name.substr(0, name.find('.'));
  index == 0 ? form.write(plain, type::b32) : form.read(plain, type::b32);
  const std::string_view text = name.substr(plain.base.name.size());
  if (text.empty()) return std::nullopt;

  const auto refuse = [&] { decoder::refuse(std::string(text) + " selects nothing in this form"); };
  if (text.size() < 3 || (text[1] != 'b' && text[1] != 'h')) refuse();
  const suffix found{static_cast<std::uint8_t>(text[1] == 'b' ? 8 : 16), text.substr(2)};
  const bool picks_from_both = count > 1 && index > 0;
  const auto length = static_cast<int>(found.digits.size());
  if (length > count || (picks_from_both && length < count) || (count > 1 && found.width != 32 / count)) refuse();
  for (const char digit : found.digits) {
    if (digit < '0' || digit - '0' >= (picks_from_both ? 64 : 32) / found.width) refuse();
  }
  return found;
}

/// Binds the statement's operand 1 or 2.
[[nodiscard]] inline selection bind_source(decoder& form, int index, int count, type of) {
  const std::optional<suffix> given = bind_plain(form, index, count);
  const auto width = static_cast<std::uint8_t>(given ? given->width : 32 / count);
  const int first_own = (index - 1) * 32 / width;
  int picks = 0;
  for (int place = 0; place < 4; ++place) {
    const int written = given ? given->digits[count - 1 - place % count] - '0' : place % count;
    picks |= (given && count > 1 ? written : first_own + written) << (4 * place);
  }
  return {width, ptx::is_signed(of), static_cast<std::uint16_t>(picks)};
}

[[nodiscard]] inline options bind_result(decoder& form, int count) {
  const std::optional<suffix> given = bind_plain(form, 0, count);
  options asked{};
  asked.width = given ? given->width : 32 / count;
  asked.places = given ? 0 : low_bits(count);
  for (const char digit : given ? given->digits : "") asked.places |= 1 << (digit - '0');
  const std::optional<std::size_t> then =
      count == 1 ? form.take_one_of({"add", "min", "max"}) : form.take_one_of({"add"});
  asked.then = then.value_or(static_cast<std::size_t>(second_operation::merge));
  return asked;
}

inline void decode_operation(decoder& form, operation what) {
  const char last = form.name().back();
  const int count = last == '2' || last == '4' ? last - '0' : 1;
  form.mode.operation = static_cast<std::uint8_t>(what);
  form.mode.type = what == operation::compare ? type::u32 : take_type_among(form, type_sets::words);
  form.mode.saturate = what != operation::compare && form.take("sat");

  options asked = bind_result(form, count);
  const bool shifts = what == operation::shift_left || what == operation::shift_right;
  if (shifts) asked.detail = form.require_one_of({"wrap", "clamp"});
  if (what == operation::compare) asked.detail = comparisons::take_relation(form, type::s32);
  form.mode.flags = bits_as<std::uint16_t>(asked);

  const selection a = bind_source(form, 1, count, take_type_among(form, type_sets::words));
  const selection b =
      bind_source(form, 2, count, take_type_among(form, shifts ? type_set{type::u32} : type_sets::words));
  const bool has_third = asked.width < 32 || static_cast<second_operation>(asked.then) != second_operation::merge;
  has_third ? form.read(3, type::b32) : form.read(form.constant(type::b32, 0));
  form.read(form.constant(type::b64, bits_as<std::uint64_t>(selections{a, b})));
  emit_on_bits(form, run);
}

template <operation What>
void decode(decoder& form) {
  decode_operation(form, What);
}

}  // namespace video

inline constexpr instruction_entry video_instructions[] = {
    {"vadd", video::decode<video::operation::add>, "all"},
    {"vadd2", video::decode<video::operation::add>, "all"},
    {"vadd4", video::decode<video::operation::add>, "all"},
    {"vsub", video::decode<video::operation::subtract>, "all"},
    {"vsub2", video::decode<video::operation::subtract>, "all"},
    {"vsub4", video::decode<video::operation::subtract>, "all"},
    {"vabsdiff", video::decode<video::operation::distance>, "all"},
    {"vabsdiff2", video::decode<video::operation::distance>, "all"},
    {"vabsdiff4", video::decode<video::operation::distance>, "all"},
    {"vmin", video::decode<video::operation::minimum>, "all"},
    {"vmin2", video::decode<video::operation::minimum>, "all"},
    {"vmin4", video::decode<video::operation::minimum>, "all"},
    {"vmax", video::decode<video::operation::maximum>, "all"},
    {"vmax2", video::decode<video::operation::maximum>, "all"},
    {"vmax4", video::decode<video::operation::maximum>, "all"},
    {"vset", video::decode<video::operation::compare>, "all"},
    {"vset2", video::decode<video::operation::compare>, "all"},
    {"vset4", video::decode<video::operation::compare>, "all"},
    {"vavrg2", video::decode<video::operation::average>, "all"},
    {"vavrg4", video::decode<video::operation::average>, "all"},
    {"vshl", video::decode<video::operation::shift_left>, "all"},
    {"vshr", video::decode<video::operation::shift_right>, "all"},
};

}  // namespace ktest::detail::sim::instructions::alu
