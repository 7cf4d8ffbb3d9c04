// Finds the line of the user's file that holds a directive.
//
// The program knows only the line of the macro: its first under GCC's preprocessor, its last under Clang's. The
// directives may start on any line between, so they are looked for in the source.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/codegen/model/test_paths.hpp>
#include <ktest/core/location.hpp>
#include <ktest/support/file.hpp>
#include <ktest/support/tables.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::codegen::evaluate {

/// Returns the 1-based line of the file that holds the 0-based line `index` of the directives, or nothing if they are
/// not near the macro.
[[nodiscard]] inline std::optional<int> find_directive(const std::vector<std::string_view>& source, int macro_line,
                                                       std::string_view directives, int index) {
  const std::vector<std::string_view> wanted = support::split(directives, '\n');
  const int count = static_cast<int>(wanted.size());
  if (index < 0 || index >= count) return std::nullopt;

  const auto is_on = [&](int line, int wanted_index) {
    return line >= 1 && static_cast<std::size_t>(line) <= source.size() &&
           support::contains(source[static_cast<std::size_t>(line - 1)],
                             support::trim(wanted[static_cast<std::size_t>(wanted_index)]));
  };
  const auto all_start_on = [&](int line) {
    int next = 0;
    while (next < count && is_on(line + next, next)) ++next;
    return next == count;
  };
  // The nearest position wins: around the macro's line, below it, then above it, where a constant would be. The
  // directive is also sought on its own, since the lines of a string with \n escapes are not those of the file.
  constexpr int reach = 200;
  const int earliest = macro_line - count + 1;
  for (int line = earliest; line <= macro_line; ++line) {
    if (all_start_on(line)) return line + index;
  }
  if (is_on(macro_line, index)) return macro_line;
  for (int line = macro_line + 1; line <= macro_line + reach; ++line) {
    if (all_start_on(line)) return line + index;
  }
  for (int line = earliest - 1; line >= earliest - reach; --line) {
    if (all_start_on(line)) return line + index;
  }
  for (int line = macro_line + 1; line <= macro_line + reach; ++line) {
    if (is_on(line, index)) return line;
  }
  return std::nullopt;
}

class directive_lines {
 public:
  explicit directive_lines(std::string source_root) : source_root_(std::move(source_root)) {}

  /// If the source cannot be read, the directives are assumed to start on the macro's line.
  [[nodiscard]] int line_of(core::location macro, std::string_view directives, int index) {
    loaded_file& file = files_.find_or_add(macro.file);
    if (!std::exchange(file.is_read, true)) {
      const std::string folder = find_test_folder(macro.file, source_root_);
      if (!folder.empty()) file.text = support::read_file(folder + "/" + support::file_name(macro.file)).value_or("");
      file.lines = support::lines(file.text);
    }
    return find_directive(file.lines, macro.line, directives, index).value_or(macro.line + index);
  }

 private:
  struct loaded_file {
    bool is_read = false;
    std::string text{};
    std::vector<std::string_view> lines{};
  };

  std::string source_root_;
  support::stable_map<loaded_file> files_;
};

}  // namespace ktest::detail::codegen::evaluate
