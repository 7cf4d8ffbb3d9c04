// A captured value as text.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include <ktest/core/backend.hpp>
#include <ktest/core/value.hpp>
#include <ktest/data/floating.hpp>
#include <ktest/data/poison.hpp>
#include <ktest/runner/format/escape.hpp>
#include <ktest/support/number.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::runner::format {

[[nodiscard]] inline std::string hexadecimal_text(std::uint64_t number) {
  std::array<char, 16> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number, 16).ptr};
}

[[nodiscard]] inline std::string bytes_text(const unsigned char* bytes, unsigned size) {
  std::string text = "<" + std::to_string(size) + " bytes:";
  for (unsigned i = 0; i < std::min(size, core::value::capacity); ++i) {
    text += (bytes[i] < 16 ? " 0" : " ") + hexadecimal_text(bytes[i]);
  }
  return text + (size > core::value::capacity ? " ...>" : ">");
}

[[nodiscard]] inline std::string in_quotes(std::string_view text, char quote = '"') {
  constexpr std::size_t most = 400;
  const std::string escaped = support::replace_all(support::replace_all(text.substr(0, most), "\\", "\\\\"),
                                                   {&quote, 1}, std::string{'\\', quote});
  return quote + printable(escaped) + quote +
         (text.size() > most ? " and " + std::to_string(text.size() - most) + " more bytes" : "");
}

[[nodiscard]] inline std::string component_text(core::value_kind kind, const unsigned char* bytes, unsigned size,
                                                const core::backend* backend) {
  if (size == 0 || size > sizeof(std::uint64_t)) return bytes_text(bytes, size);
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes, size);
  const unsigned unused_bits = 64 - 8 * size;
  switch (kind) {
    case core::value_kind::boolean: return bits > 1 ? bytes_text(bytes, size) : bits != 0 ? "true" : "false";
    case core::value_kind::character: return in_quotes(std::string(1, static_cast<char>(bits)), '\'');
    case core::value_kind::signed_integer:
      return std::to_string(static_cast<std::int64_t>(bits << unused_bits) >> unused_bits);
    case core::value_kind::unsigned_integer: return std::to_string(bits);
    case core::value_kind::floating:
    case core::value_kind::bfloat16:
    case core::value_kind::float8_e4m3: {
      if (data::poison_size({{kind, size}, bits}) != 0) return "unwritten";
      const double wide = data::widen(data::format_of({kind, size}), bits);
      return size == 8 ? support::shortest_text(wide) : support::shortest_text(static_cast<float>(wide));
    }
    case core::value_kind::pointer: return bits == 0 ? "nullptr" : "0x" + hexadecimal_text(bits);
    case core::value_kind::runtime_error:
      return backend != nullptr ? backend->explain(static_cast<int>(bits)).name : std::to_string(bits);
    default: return bytes_text(bytes, size);
  }
}

/// `backend`, if there is one, names the runtime's errors.
[[nodiscard]] inline std::string value_text(const core::value& value, const core::backend* backend) {
  const auto* const bytes = reinterpret_cast<const unsigned char*>(value.words);
  // A stray write can corrupt the log, so even the sizes are checked.
  if (value.components == 0 || value.size > core::value::capacity / value.components) {
    return component_text(value.kind, bytes, value.size, backend);
  }
  std::string text;
  for (std::size_t i = 0; i < value.components; ++i) {
    text += (i == 0 ? "(" : ", ") + component_text(value.kind, bytes + i * value.size, value.size, backend);
  }
  return text + ")";
}

[[nodiscard]] inline std::string comparison_text(const std::string& left, core::relation compared,
                                                 const std::string& right) {
  switch (compared) {
    case core::relation::equal: return left + " == " + right;
    case core::relation::unequal: return left + " != " + right;
    case core::relation::less: return left + " < " + right;
    case core::relation::less_equal: return left + " <= " + right;
    case core::relation::greater: return left + " > " + right;
    case core::relation::greater_equal: return left + " >= " + right;
    default: return left;
  }
}

}  // namespace ktest::detail::runner::format
