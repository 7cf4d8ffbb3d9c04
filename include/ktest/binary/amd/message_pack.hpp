// A pull parser for MessagePack, the format of the metadata in AMD's code objects.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <ktest/binary/common/bytes.hpp>

namespace ktest::detail::binary::amd {

/// Each member reads the next value, and throws `malformed` if that is truncated or of another type.
class message_pack {
 public:
  /// `what` names the data in errors.
  message_pack(std::string_view bytes, const char* what) : bytes_(bytes), what_(what) {}

  [[nodiscard]] std::uint64_t number() { return expect(type::number, "a whole number"); }
  /// LLVM writes some as numbers.
  [[nodiscard]] bool boolean() { return number() != 0; }
  [[nodiscard]] std::string_view text() { return take(expect(type::text, "a string")); }

  /// `read_element` must read or skip one value.
  template <class Reader>
  void array(const Reader& read_element) {
    for (std::uint64_t count = expect(type::array, "an array"); count > 0; --count) read_element();
  }

  /// `read_value` gets each key, and must read or skip one value.
  template <class Reader>
  void map(const Reader& read_value) {
    for (std::uint64_t count = expect(type::map, "a map"); count > 0; --count) read_value(text());
  }

  /// Does not recurse, so deep nesting cannot overflow the stack.
  void skip() {
    for (std::uint64_t waiting = 1; waiting > 0; --waiting) {
      const auto [found, amount] = next_head();
      if (found == type::array) waiting += amount;
      if (found == type::map) waiting += 2 * amount;
      if (found == type::text || found == type::other) take(amount);
    }
  }

 private:
  enum class type { number, text, array, map, other };

  /// The value of a number or boolean, the number of members of an array or map, or else the number of bytes.
  struct head {
    type found;
    std::uint64_t amount;
  };

  /// Covers the leading bytes `first` to `last`. `amount` is added to the number in the next `width` bytes, or if
  /// `width` is 0, to the leading byte's distance from `first`.
  struct format {
    unsigned char first, last;
    type found;
    unsigned width = 0;
    unsigned amount = 0;
  };

  head next_head() {
    // clang-format off
    static constexpr format formats[] = {
        {0x00, 0x7F, type::number},       {0x80, 0x8F, type::map},          {0x90, 0x9F, type::array},
        {0xA0, 0xBF, type::text},         {0xC0, 0xC0, type::other},        {0xC2, 0xC3, type::number},
        {0xC4, 0xC4, type::other, 1},     {0xC5, 0xC5, type::other, 2},     {0xC6, 0xC6, type::other, 4},
        {0xC7, 0xC7, type::other, 1, 1},  {0xC8, 0xC8, type::other, 2, 1},  {0xC9, 0xC9, type::other, 4, 1},
        {0xCA, 0xCA, type::other, 0, 4},  {0xCB, 0xCB, type::other, 0, 8},  {0xCC, 0xCC, type::number, 1},
        {0xCD, 0xCD, type::number, 2},    {0xCE, 0xCE, type::number, 4},    {0xCF, 0xCF, type::number, 8},
        {0xD0, 0xD1, type::other, 0, 1},  {0xD2, 0xD2, type::other, 0, 4},  {0xD3, 0xD3, type::other, 0, 8},
        {0xD4, 0xD5, type::other, 0, 2},  {0xD6, 0xD6, type::other, 0, 5},  {0xD7, 0xD7, type::other, 0, 9},
        {0xD8, 0xD8, type::other, 0, 17}, {0xD9, 0xD9, type::text, 1},      {0xDA, 0xDA, type::text, 2},
        {0xDB, 0xDB, type::text, 4},      {0xDC, 0xDC, type::array, 2},     {0xDD, 0xDD, type::array, 4},
        {0xDE, 0xDE, type::map, 2},       {0xDF, 0xDF, type::map, 4}};
    // clang-format on
    constexpr unsigned char least_negative = 0xE0;
    const auto first = static_cast<unsigned char>(take(1)[0]);
    if (first >= least_negative) return {type::other, 0};
    for (const format& known : formats) {
      if (first < known.first || first > known.last) continue;
      std::uint64_t value = first - known.first;
      for (const char next : take(known.width)) value = value << 8 | static_cast<unsigned char>(next);
      return {known.found, value + known.amount};
    }
    throw malformed(std::string(what_) + " holds the byte " + hexadecimal(first) + ", which begins no value");
  }

  std::uint64_t expect(type wanted, const char* name) {
    const std::uint64_t start = offset_;
    const head next = next_head();
    if (next.found == wanted) return next.amount;
    throw malformed(std::string(what_) + " should hold " + name + " at offset " + std::to_string(start));
  }

  std::string_view take(std::uint64_t size) {
    const std::string_view part = slice(bytes_, offset_, size, what_);
    offset_ += size;
    return part;
  }

  std::string_view bytes_;
  const char* what_;
  std::uint64_t offset_ = 0;
};

}  // namespace ktest::detail::binary::amd
