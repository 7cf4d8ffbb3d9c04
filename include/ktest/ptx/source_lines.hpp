// Where in the source a statement came from, by the .loc directives of -lineinfo and -G.
//
// The .loc of inlined code gives only the position of its call. The compiler lists the outer calls the first time that
// it emits code of that call, and not when it comes back to it, as in an unrolled loop. If that position was itself
// inlined in several places, the PTX may not say which one is meant. All of them are then listed.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <ktest/ptx/module.hpp>
#include <ktest/ptx/value.hpp>

namespace ktest::detail::ptx {

struct source_line {
  std::string file;
  std::uint64_t line;
  std::string inlined_function;  // mangled; empty in the function that holds the statement
  bool is_uncertain = false;     // it is in one of several possible chains of callers
  bool is_alternative = false;   // it begins such a chain, and not the first
};

/// `.loc 1 12 71, function_name $L__info_string0, inlined_at 1 14 68`
struct line_directive {
  struct position {
    std::uint64_t file = 0;
    std::uint64_t line = 0;
    std::uint64_t column = 0;

    [[nodiscard]] std::string key() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
  };

  position at{};
  value function_name{};
  bool is_inlined = false;
  position inlined_at{};

  /// Throws `syntax_error`.
  [[nodiscard]] static line_directive read(std::string_view text) {
    reader words(text);
    const auto take_position = [&] {
      return position{words.take_integer(), words.take_integer(), words.take_integer()};
    };
    words.take();
    line_directive result{take_position()};
    while (words.accept(',')) {
      if (words.accept("function_name")) result.function_name = words.take_value();
      if (!words.accept("inlined_at")) continue;
      result.is_inlined = true;
      result.inlined_at = take_position();
    }
    return result;
  }

  /// The same for all directives of one inlined function with one position of its call.
  [[nodiscard]] std::string call_key() const {
    return inlined_at.key().append(function_name.name) + '+' + std::to_string(function_name.bits);
  }
};

/// The compiler writes a byte that is not ASCII as three octal digits.
[[nodiscard]] inline std::string file_name(const module& whole, std::uint64_t number) {
  for (const std::string_view directive : whole.files) {
    reader words(directive);
    words.take();
    if (words.take_integer() != number || words.peek().text.size() < 2) continue;
    const std::string_view quoted = words.peek().text;
    std::string name;
    for (std::size_t index = 1; index + 1 < quoted.size(); ++index) {
      const bool is_escape = quoted[index] == '\\';
      index += is_escape ? 1 : 0;
      if (is_escape && index + 3 < quoted.size() && quoted.find_first_not_of("01234567", index) >= index + 3) {
        name += static_cast<char>((quoted[index] & 3) << 6 | (quoted[index + 1] & 7) << 3 | (quoted[index + 2] & 7));
        index += 2;
      } else {
        name += quoted[index];
      }
    }
    return name;
  }
  return "file " + std::to_string(number);
}

/// Reads each function's directives once, when it is first asked about. The module must outlive it.
class source_map {
 public:
  explicit source_map(const module& whole) : whole_(whole), places_(1) {}

  /// The same number for all statements of a function that have the same position and callers. 0 without line
  /// information.
  [[nodiscard]] std::uint32_t place_of(const definition& function, std::size_t statement) {
    std::vector<std::uint32_t>& places = by_function_[std::string(function.name)];
    if (places.size() != function.body.size() + 1) places = read_function(function);
    return places[std::min(statement, function.body.size())];
  }

  /// The place's own line, and then those of the calls that were inlined.
  [[nodiscard]] std::vector<source_line> lines_of(std::uint32_t number) {
    std::vector<source_line> lines;
    try {
      if (number != 0) add_lines(lines, number, false, false);
    } catch (const syntax_error&) {
      lines.clear();
    }
    return lines;
  }

 private:
  using number_list = std::vector<std::uint32_t>;
  using index = std::unordered_map<std::string, number_list>;

  struct place {
    line_directive directive{};
    number_list callers{};  // more than one if the PTX does not say which
  };

  /// What is known while one function is read.
  struct history {
    index numbers;    // of each place, by its directive and callers
    index latest_at;  // the latest place at each position
    index callers;    // all that each `call_key` has had
    std::uint32_t previous = 0;
  };

  [[nodiscard]] number_list read_function(const definition& function) {
    number_list places;
    history seen;
    for (const statement& each : function.body) {
      places.push_back(seen.previous);
      if (each.name != ".loc") continue;
      try {
        const line_directive next = line_directive::read(each.text);
        seen.previous = add_place(seen, next, next.is_inlined ? find_callers(seen, next) : number_list());
      } catch (const syntax_error&) {
        seen.previous = 0;
      }
    }
    places.push_back(seen.previous);
    return places;
  }

  std::uint32_t add_place(history& seen, const line_directive& directive, const number_list& callers) {
    std::string key = directive.at.key() + directive.call_key();
    for (const std::uint32_t each : callers) key += ' ' + std::to_string(each);
    number_list& number = seen.numbers[key];
    if (number.empty()) {
      number.push_back(static_cast<std::uint32_t>(places_.size()));
      places_.push_back({directive, callers});
    }
    seen.latest_at[directive.at.key()] = number;
    return number.front();
  }

  [[nodiscard]] number_list find_callers(history& seen, const line_directive& next) {
    number_list& known = seen.callers[next.call_key()];
    const std::string call = next.inlined_at.key();
    if (known.empty() || (seen.previous != 0 && places_[seen.previous].directive.at.key() == call)) {
      const number_list latest = seen.latest_at[call];
      const std::uint32_t caller = latest.empty() ? add_place(seen, {next.inlined_at}, {}) : latest.front();
      if (std::count(known.begin(), known.end(), caller) == 0) known.push_back(caller);
      return {caller};
    }
    // The compiler repeats a directive only if the callers have changed.
    const place& last = places_[seen.previous];
    const bool is_repeated = last.directive.at.key() == next.at.key() && last.directive.call_key() == next.call_key();
    number_list related;
    for (const std::uint32_t each : known) {
      const bool continues = is_called_from(seen.previous, each);
      if (continues && !is_repeated) return {each};
      if (is_repeated ? !continues : is_called_from(each, seen.previous)) related.push_back(each);
    }
    return related.empty() ? known : related;
  }

  /// Whether that is certain.
  [[nodiscard]] bool is_called_from(std::uint32_t inner, std::uint32_t outer) const {
    while (inner != outer && places_[inner].callers.size() == 1) inner = places_[inner].callers.front();
    return inner == outer;
  }

  void add_lines(std::vector<source_line>& lines, std::uint32_t number, bool is_uncertain, bool is_alternative) {
    constexpr std::size_t most_lines = 500;
    const auto& [directive, callers] = places_[number];
    lines.push_back({file_name(whole_, directive.at.file), directive.at.line,
                     directive.is_inlined ? debug_string(directive.function_name) : "", is_uncertain, is_alternative});
    for (std::size_t at = 0; at < callers.size() && lines.size() < most_lines; ++at)
      add_lines(lines, callers[at], is_uncertain || callers.size() > 1, at != 0);
  }

  /// The text at a label of the section .debug_str.
  [[nodiscard]] std::string debug_string(const value& label) {
    const std::string_view all = whole_.debug_strings;
    if (labels_.empty()) {
      for (std::size_t colon = all.find(':'); colon != all.npos; colon = all.find(':', colon + 1)) {
        const std::size_t start = all.find_last_of(" \t\r\n{", colon) + 1;
        labels_[std::string(all.substr(start, colon - start))] = {static_cast<std::uint32_t>(colon + 1)};
      }
    }
    const auto found = labels_.find(std::string(label.name));
    if (found == labels_.end()) return "";
    std::string text;
    for (reader words(all.substr(found->second.front())); words.accept(".b8") || words.accept(',');)
      text += static_cast<char>(words.take_integer());
    return label.bits < text.size() ? text.c_str() + label.bits : "";
  }

  const module& whole_;
  std::vector<place> places_;
  index by_function_;  // the place of each statement, and of the function's end
  index labels_;       // the offset of each in .debug_str
};

}  // namespace ktest::detail::ptx
