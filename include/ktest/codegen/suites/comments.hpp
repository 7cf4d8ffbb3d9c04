// The comments that steer a source in a compile suite. Each is `// WORD: text`, and a mistake in one is never ignored.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/codegen/model/settings.hpp>
#include <ktest/codegen/model/verdict.hpp>
#include <ktest/codegen/sources/source_file.hpp>
#include <ktest/codegen/suites/comment_finder.hpp>
#include <ktest/codegen/views.hpp>
#include <ktest/core/code_test.hpp>
#include <ktest/match/match.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::codegen {

// These two lean on the order in which core/code_kinds.hpp groups the kinds.
[[nodiscard]] inline bool is_about_text(const core::expectation& each) {
  return each.what <= core::expectation::kind::snapshot;
}
[[nodiscard]] inline bool is_budget(const core::expectation& each) {
  return each.what >= core::expectation::kind::max_registers;
}

/// Each is a test's worth of work, and its directives keep their distance from the file's start.
inline constexpr std::size_t most_suite_parts = 1000;

/// One part for each EXPECT. Directives before the first are about the PTX, and with none the file must compile.
class suite_comments {
 public:
  /// `common` holds for every part. Throws `failed`, with the line.
  suite_comments(const source_file& source, std::vector<core::expectation> common) : source_(source) {
    for (const core::expectation& each : common) {
      if (!is_about_text(each)) continue;
      throw failed("the suite itself has a directive, a pattern or a snapshot",
                   "it takes flags, architectures and budgets; what a view must hold belongs in each file's comments");
    }
    parts_.push_back({{}, std::move(common), view::messages});
    if (source.text.find('\0') != std::string::npos) {
      throw failed("the source is not text that a compiler reads", "it holds a NUL, as UTF-16 does; save it as UTF-8");
    }
    comment_finder finder;
    for (const std::string_view text : support::lines(source.text)) {
      ++line_;
      if (support::contains(support::trim(text), "\r")) {
        fail("a line ends in CR alone", "that would hide the comments after it; end lines with LF or CRLF");
      }
      const std::string plain = support::with_plain_spaces(text);
      for (const std::string_view comment : finder.steering_in(plain)) read(comment);
    }
    if (parts_.size() > 1 && parts_.front().looked_at == view::messages) parts_.erase(parts_.begin());
    // Nothing always compiles, so only a part that expects an error fails by itself.
    const auto expects_error = [](const core::code_test& part) { return part.looked_at == view::errors; };
    if (!finder.has_seen_code() && std::none_of(parts_.begin(), parts_.end(), expects_error)) {
      throw failed("the source holds no code, so there is nothing to check", "write some, or remove the file");
    }
  }

  [[nodiscard]] std::vector<core::code_test> parts() && { return std::move(parts_); }

 private:
  void read(std::string_view comment) {
    std::string_view rest = comment;
    const std::string word(match::take_directive_name(rest));
    if (is_directive_name(word)) return add_directive(comment);
    if (!is_steering_word(word)) {
      std::vector<std::string> known{"EXPECT", "CHECK"};
      for (const auto& [name, meant] : steering_words) known.emplace_back(name);
      for (const match::suffix& ending : match::suffixes) known.push_back("CHECK" + std::string(ending.spelling));
      fail(comment, "unknown comment" + match::did_you_mean(word, known) +
                        "\na comment that starts with a word in capitals and a colon steers the test: EXPECT, FLAGS, "
                        "ONLY, EXCEPT, SNAPSHOT, or a directive such as CHECK\nstart a remark with NOTE: or COM:");
    }
    if (!support::starts_with(rest, ":")) fail(comment, "no colon follows '" + word + "'\nwrite '" + word + ":'");
    const std::string value(support::trim(rest.substr(1)));
    if (word == "EXPECT") return open_part(comment, value);
    for (const auto& [name, meant] : steering_words) {
      if (name == word) add(meant, value, comment);
    }
  }

  void open_part(std::string_view comment, const std::string& value) {
    if (parts_.size() > most_suite_parts) {
      fail(comment,
           "the file is past the limit of " + std::to_string(most_suite_parts) + " EXPECT comments\ndivide it");
    }
    core::code_test part;
    part_line_ = line_;
    const std::vector<core::expectation>& first = parts_.front().expectations;
    std::copy_if(first.begin(), first.end(), std::back_inserter(part.expectations),
                 [](const core::expectation& each) { return !is_about_text(each); });
    std::vector<std::string_view> names;
    for (const view_facts& known : views) {
      names.push_back(known.name);
      if (known.name != value) continue;
      part.looked_at = known.which;
      std::vector<core::expectation>& all = part.expectations;
      if (!has_machine_code(known.which)) all.erase(std::remove_if(all.begin(), all.end(), is_budget), all.end());
      return parts_.push_back(std::move(part));
    }
    fail(comment, "'" + value + "' is nothing that can be expected\nwrite one of " + support::join(names, ", "));
  }

  core::code_test& checked_part() {
    if (parts_.size() == 1) parts_.front().looked_at = view::ptx;
    return parts_.back();
  }

  void add(core::expectation::kind what, std::string value, std::string_view comment) {
    if (what == core::expectation::kind::snapshot) {
      const std::string_view ending = facts_of(checked_part().looked_at).ending;
      if (value.empty()) value = source_.name + std::string(ending);
    }
    if (value.empty()) fail(comment, "nothing follows the colon");
    std::vector<core::expectation>& all = parts_.back().expectations;
    const auto is_overruled = [&](const core::expectation& each) {
      return each.what == what && each.line <= part_line_;
    };
    if (what == core::expectation::kind::arch)
      all.erase(std::remove_if(all.begin(), all.end(), is_overruled), all.end());
    all.push_back({what, std::move(value), 0, 0, line_, source_.folder, std::string(comment)});
  }

  /// Each keeps its line's number within the part's one text, for reports and for @LINE.
  void add_directive(std::string_view comment) {
    std::vector<core::expectation>& all = checked_part().expectations;
    auto own = std::find_if(all.begin(), all.end(), [](const core::expectation& each) {
      return each.what == core::expectation::kind::directives && each.line != 0;
    });
    if (own == all.end()) {
      own = all.insert(own, {core::expectation::kind::directives, "", 0, 0, 1});
      last_directive_ = 1;
    }
    if (line_ == last_directive_ && !own->text.empty()) fail(comment, "a line holds one directive at most");
    own->text.append(static_cast<std::size_t>(line_ - std::exchange(last_directive_, line_)), '\n').append(comment);
  }

  [[noreturn]] void fail(std::string_view comment, const std::string& problem) const {
    throw failed(std::string(comment), problem, line_);
  }

  const source_file& source_;
  std::vector<core::code_test> parts_;
  int line_ = 0;
  int part_line_ = 0;  // what stands before it is inherited
  int last_directive_ = 1;
};

}  // namespace ktest::detail::codegen
