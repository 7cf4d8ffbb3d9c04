// Separates the comments of a C++, OpenCL or PTX source from its code.
#pragma once

#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/support/text.hpp>

namespace ktest::detail::codegen::sources {

/// Must be given a source's lines in their order.
class comment_scanner {
 public:
  /// The comments on this line. A line comment keeps its slashes.
  std::vector<std::string_view> comments_in(std::string_view line) {
    std::vector<std::string_view> found;
    if (is_continued_) {
      is_continued_ = support::ends_with(line, "\\");
      return found.push_back(line), found;
    }
    while (!line.empty()) {
      if (within_block_) {
        const std::size_t end = line.find("*/");
        found.push_back(line.substr(0, end));
        within_block_ = end == std::string_view::npos;
        line.remove_prefix(within_block_ ? line.size() : end + 2);
      } else if (support::starts_with(line, "//")) {
        is_continued_ = support::ends_with(line, "\\");
        found.push_back(std::exchange(line, {}));
      } else if (support::starts_with(line, "/*")) {
        within_block_ = true;
        line.remove_prefix(2);
      } else if (support::starts_with(line, "\\\"")) {  // it opens no string, and trying each would be quadratic
        line.remove_prefix(2);
      } else {
        has_seen_code_ = has_seen_code_ || !support::contains(" \t\r\f\v", line.substr(0, 1));
        line = line[0] == '"' || line[0] == '\'' ? after_literal(line) : line.substr(1);
      }
    }
    return found;
  }

  /// Whether there has been anything but comments and white space.
  [[nodiscard]] bool has_seen_code() const { return has_seen_code_; }

 private:
  /// Skips the literal at the start of the line. A quote that is not closed, as in 1'000, is skipped alone.
  static std::string_view after_literal(std::string_view line) {
    for (std::size_t at = 1; at < line.size(); at += line[at] == '\\' ? 2 : 1) {
      if (line[at] == line[0]) return line.substr(at + 1);
      if (line[0] == '\'' && at > 4) break;
    }
    return line.substr(1);
  }

  bool within_block_ = false;
  bool is_continued_ = false;  // the previous line was a comment that ended in a backslash
  bool has_seen_code_ = false;
};

[[nodiscard]] inline bool has_code(std::string_view source) {
  comment_scanner scanner;
  for (const std::string_view line : support::lines(support::without_mark(source))) {
    scanner.comments_in(line);
    if (scanner.has_seen_code()) return true;
  }
  return false;
}

}  // namespace ktest::detail::codegen::sources
