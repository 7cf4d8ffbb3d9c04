// printf and the message of a failed assert. clang turns each into calls that begin a message and append its parts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <string>

#include <ktest/sim/instructions/control/library.hpp>

namespace ktest::detail::sim::instructions::amd {

using namespace decoding;

struct message {
  bool is_error;
  std::deque<std::string> strings{};              // the first is the format
  mutable std::deque<std::uint64_t> arguments{};  // for a string, its index plus 1, or 0 for a null pointer

  /// For `formatter`, which asks for the arguments in order.
  [[nodiscard]] std::uint64_t load(std::uint64_t /*address*/, std::uint8_t /*bytes*/) const {
    if (arguments.empty()) return 0;
    const std::uint64_t next = arguments.front();
    arguments.pop_front();
    return next;
  }

  [[nodiscard]] std::string text(std::uint64_t number, std::size_t longest) const {
    return number - 1 < strings.size() ? strings[number - 1].substr(0, longest) : "";
  }
};

/// The messages that have been begun and not finished, by their descriptors. Never destroyed.
[[nodiscard]] inline std::map<std::uint64_t, message>& open_messages() {
  static auto& all = *new std::map<std::uint64_t, message>;
  return all;
}

enum class print_step : std::uint8_t { begin_output, begin_error, numbers, string };

/// Operands: the result and the descriptor; then a count and seven numbers, or an address and a length; and whether
/// that is the last part. The result is the descriptor, and after the last part the number of bytes printed.
inline void print_part(const step& now, int lane) {
  static std::uint64_t descriptors = 0;
  const auto what = static_cast<print_step>(now.mode().operation);
  if (what <= print_step::begin_error) {
    open_messages()[++descriptors] = {what == print_step::begin_error};
    return now.set(0, lane, descriptors);
  }
  std::uint64_t result = now.get_any(1, lane);
  message& open = open_messages()[result];
  const std::uint64_t given = now.get_any(2, lane);
  if (what == print_step::string) {
    open.strings.push_back(given != 0 ? control::library_call{now, lane}.text(given, now.get_any(3, lane)) : "");
    if (open.strings.size() > 1) open.arguments.push_back(given != 0 ? open.strings.size() : 0);
  }
  for (int index = 0; what == print_step::numbers && index < 7 && static_cast<std::uint64_t>(index) < given; ++index)
    open.arguments.push_back(now.get_any(3 + index, lane));
  if (now.get_any(now.instruction->operand_count - 1, lane) != 0) {
    const std::string text = control::formatter<message>{open, 0}.format(open.text(1, std::string::npos));
    (open.is_error ? now.warp->grid->device.asserted : now.warp->grid->device.printed) += text;
    open_messages().erase(std::exchange(result, text.size()));
  }
  now.set(0, lane, result);
}

inline void print(step& now) {
  const auto alone = lock_if_parallel(*now.warp->grid);
  for (const int lane : lanes_of{now.active}) print_part(now, lane);
}

inline void decode_print(decoder& form) {
  form.mode.operation = static_cast<std::uint8_t>(form.require_one_of({"stdout", "stderr", "numbers", "string"}));
  constexpr int operand_counts[] = {2, 2, 11, 5};
  form.write(0, ptx::type::b64);
  for (int index = 1; index < operand_counts[form.mode.operation]; ++index) form.read(index, ptx::type::b64);
  form.data.kind = dependence::transfers;  // as in CUDA, an undefined value may be printed
  form.emit(print);
}

}  // namespace ktest::detail::sim::instructions::amd
