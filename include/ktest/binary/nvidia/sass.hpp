// Turns nvdisasm's listing of a cubin into labels and instructions, without addresses and padding.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/support/ranges.hpp>
#include <ktest/support/tables.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::binary::nvidia {

struct sass_text {
  std::string text{};
  bool does_nothing = true;
  bool has_unknown_callee = false;  // it calls through a register, or a function that is not in the cubin
};

class sass_listing {
 public:
  /// Reads the output of `nvdisasm -c`, which must outlive this.
  explicit sass_listing(std::string_view output) {
    constexpr std::string_view code_section = ".section\t.text.";
    for (std::string_view line : support::lines(output)) {
      line = support::trim(line);
      if (support::starts_with(line, code_section)) {
        by_name_.add(support::split(line.substr(code_section.size()), ',').front(), sections_.size());
        sections_.emplace();
      } else if (!sections_.empty()) {
        add_line(line, sections_.back());
      }
    }
    for (section& each : sections_) drop_padding(each.lines);
  }

  [[nodiscard]] bool has(std::string_view function) const { return by_name_.has(function); }

  /// The function, then those that it refers to. Only a device link leaves callees in sections of their own.
  [[nodiscard]] sass_text from(std::string_view function) const {
    std::vector<std::size_t> reached(1, by_name_.find(function));
    support::number_index seen;
    support::add_new(seen, reached[0]);
    for (std::size_t index = 0; index < reached.size(); ++index) {
      for (const std::string_view name : sections_[reached[index]].references) {
        const std::size_t used = by_name_.find(name);
        if (used != support::not_found && support::add_new(seen, used)) reached.push_back(used);
      }
    }
    sass_text result;
    for (const std::size_t index : reached) print(sections_[index], result);
    return result;
  }

  [[nodiscard]] sass_text whole() const {
    sass_text result;
    for (const section& each : sections_) print(each, result);
    return result;
  }

 private:
  struct section {
    std::vector<std::string_view> lines{};
    std::vector<std::string_view> references{};  // the names in parentheses, labels included
  };

  static bool is_label(std::string_view line) { return support::ends_with(line, ":"); }
  static bool is_local_label(std::string_view line) { return is_label(line) && support::starts_with(line, ".L"); }

  static void add_line(std::string_view line, section& to) {
    if (support::starts_with(line, "/*")) {
      line = support::trim(line.substr(std::min(line.find("*/"), line.size() - 2) + 2));
      if (!line.empty()) to.lines.push_back(line);
      for (std::size_t open = line.find('('); open != std::string_view::npos; open = line.find('(', open + 1)) {
        to.references.push_back(line.substr(open + 1, line.find_first_of("()", open + 1) - open - 1));
      }
    } else if (is_label(line) && !support::starts_with(line, ".text.")) {
      to.lines.push_back(line);
    }
  }

  /// A section ends in a branch to itself, and as many NOPs as fill its last 128 bytes.
  static void drop_padding(std::vector<std::string_view>& lines) {
    const auto is_filler = [](std::string_view line) {
      return is_label(line) || support::starts_with(line, "NOP") || line == "{ NOP; }";
    };
    while (lines.size() > 1 && is_filler(lines.back())) lines.pop_back();
    if (lines.size() < 3 || !support::starts_with(lines.back(), "BRA ")) return;
    const std::string_view label = lines[lines.size() - 2];
    if (is_local_label(label) &&
        support::contains(lines.back(), "(" + std::string(label.substr(0, label.size() - 1)) + ")")) {
      lines.resize(lines.size() - 2);
    }
  }

  /// A call by name reads CALL.REL.NOINC `(name). The names of labels and of callees within the section start with . or
  /// $.
  [[nodiscard]] bool calls_unknown_code(std::string_view line) const {
    if (!support::contains(line, "CAL")) return false;
    const std::vector<std::string_view> words = support::split(line.substr(0, line.find("`(")), ' ');
    const std::string_view last = words.size() > 1 ? words[words.size() - 2] : "";
    const auto is_call = [](std::string_view word) {
      return support::starts_with(word, "CAL") || support::starts_with(word, "JCAL");
    };
    if (!support::any_of(words, is_call)) return false;
    const std::string_view name = line.substr(line.find('(') + 1, line.find(')') - line.find('(') - 1);
    return !is_call(last) || !(support::starts_with(name, ".") || support::starts_with(name, "$") || has(name));
  }

  void print(const section& code, sass_text& to) const {
    support::name_index used;
    for (const std::string_view name : code.references) used.add(name, 0);
    for (const std::string_view line : code.lines) {
      if (is_local_label(line) && !used.has(line.substr(0, line.size() - 1))) continue;
      to.text.append(line).push_back('\n');
      const bool sets_stack_pointer = support::contains(line, " R1, ") && support::contains(line, "c[0x0]");
      const bool is_idle = support::starts_with(line, "EXIT") || support::starts_with(line, "NOP");
      if (!is_label(line) && !sets_stack_pointer && !is_idle) to.does_nothing = false;
      to.has_unknown_callee |= !is_label(line) && calls_unknown_code(line);
    }
  }

  support::stable_list<section> sections_;
  support::name_index by_name_;
};

}  // namespace ktest::detail::binary::nvidia
