// printf in a kernel. Each conversion is validated before the host's snprintf sees it, so no format can harm the
// process.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

#include <ktest/sim/model/lanes.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::instructions::control {

using namespace model;

/// `Memory` has `load(address, bytes)` and `text(address, longest)`.
template <class Memory>
struct formatter {
  const Memory& memory;
  std::uint64_t next_argument;  // the address of the next argument, before alignment
  unsigned arguments_used = 0;

  [[nodiscard]] std::string format(std::string_view rest) {
    std::string result;
    for (std::size_t percent = rest.find('%'); percent != std::string_view::npos; percent = rest.find('%')) {
      result += rest.substr(0, percent);
      rest.remove_prefix(percent);
      result += convert(rest);
    }
    return result += rest;
  }

 private:
  static constexpr int widest = 1 << 16;

  static std::string_view take_all(std::string_view& rest, std::string_view characters) {
    const std::string_view taken = rest.substr(0, rest.find_first_not_of(characters));
    rest.remove_prefix(taken.size());
    return taken;
  }

  std::uint64_t take_argument(std::uint8_t bytes) {
    ++arguments_used;
    next_argument = round_up(next_argument, bytes) + bytes;
    return memory.load(next_argument - bytes, bytes);
  }

  int take_size(std::string_view& rest) {
    if (!support::starts_with(rest, "*")) {
      const std::string_view digits = take_all(rest, "0123456789");
      return digits.empty() ? 0 : std::min(support::parse_integer<int>(digits).value_or(widest), widest);
    }
    rest.remove_prefix(1);
    return std::clamp(static_cast<int>(take_argument(4)), -widest, widest);
  }

  /// Takes one conversion from the start of `rest`. One that is unknown is printed as it stands.
  std::string convert(std::string_view& rest) {
    const std::string_view whole = rest;
    rest.remove_prefix(1);
    const std::string start = "%" + std::string(take_all(rest, "-+ #0")) + "*.*";
    const int field = take_size(rest);
    const int precision = take_all(rest, ".").empty() ? -1 : take_size(rest);
    const std::string_view length = take_all(rest, "hlzjt");
    const char letter = rest.empty() ? '\0' : rest.front();
    rest.remove_prefix(rest.empty() ? 0 : 1);

    const auto print = [&](std::string_view size, auto value) {
      const std::string form = start + std::string(size) + letter;
      std::string text(
          static_cast<std::size_t>(std::max(std::snprintf(nullptr, 0, form.c_str(), field, precision, value), 0)),
          '\0');
      static_cast<void>(std::snprintf(text.data(), text.size() + 1, form.c_str(), field, precision, value));
      return text;
    };
    const auto is_one_of = [&](std::string_view letters) { return letters.find(letter) != std::string_view::npos; };
    if (letter == '%') return "%";
    if (letter == 'c') return print("", static_cast<int>(take_argument(4)));
    if (letter == 'p') return print("", bits_as<void*>(take_argument(8)));
    if (is_one_of("eEfFgGaA")) return print("", bits_as<double>(take_argument(8)));
    if (is_one_of("diouxX") && (length.empty() || length[0] == 'h')) {
      return print(length == "hh" ? length : length.substr(0, 1), static_cast<unsigned>(take_argument(4)));
    }
    if (is_one_of("diouxX")) return print("ll", static_cast<unsigned long long>(take_argument(8)));
    if (letter != 's') return std::string(whole.substr(0, whole.size() - rest.size()));
    const std::uint64_t address = take_argument(8);
    return print("", (address != 0 ? memory.text(address, static_cast<std::size_t>(precision)) : "(null)").c_str());
  }
};

}  // namespace ktest::detail::sim::instructions::control
