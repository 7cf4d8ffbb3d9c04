// One pattern anywhere in the input, for ktest::has, has_no and has_count.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <ktest/match/characters.hpp>
#include <ktest/match/diagnostic.hpp>
#include <ktest/match/directive.hpp>
#include <ktest/match/locator.hpp>
#include <ktest/match/pattern.hpp>
#include <ktest/match/report.hpp>
#include <ktest/match/variables.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::match {

class lone_pattern {
 public:
  lone_pattern(std::string written, pattern wanted) : written_(std::move(written)), wanted_(std::move(wanted)) {}

  /// Calls check(locator, whole input), which throws a fault when it is not satisfied.
  template <class Check>
  [[nodiscard]] std::optional<diagnostic> judge(std::string_view input, const Check& check) const {
    const std::string text = canonical(input);
    variable_values values;
    locator search(wanted_, text, values);
    try {
      check(search, span{0, text.size()});
      return std::nullopt;
    } catch (const fault& problem) {
      return diagnostic{0, written_, problem.what()};
    }
  }

 private:
  std::string written_;
  pattern wanted_;
};

/// An empty pattern, a line break and a variable that the pattern does not define itself are errors.
[[nodiscard]] inline std::variant<lone_pattern, diagnostic> parse_pattern(std::string_view text) {
  const std::string written(support::trim(text));
  try {
    const std::string source = pattern_source(text);
    if (source.empty()) throw fault("the pattern is empty, so it would match anything\nwrite the text to look for");
    fragment_cache cache;
    pattern wanted = pattern_reader(source, 0, cache).read();
    declarations().resolve(wanted, 0);
    for (const block& part : wanted.blocks) {
      for_each_use(part, [](const std::string& name) {
        throw fault("undefined variable " + cited(name) + "\na pattern on its own sees only the string variables " +
                    "that it defines itself; use directives to carry a value from one match to another");
      });
    }
    return lone_pattern(written, std::move(wanted));
  } catch (const fault& problem) {
    return diagnostic{0, written, problem.what()};
  }
}

[[nodiscard]] inline std::optional<diagnostic> expect_present(const lone_pattern& wanted, std::string_view input) {
  return wanted.judge(input, [](locator& search, span whole) {
    if (!search.find(whole)) {
      throw fault(report_missing(search, whole, "no match for " + cited(search.wanted().source)));
    }
  });
}

/// Exactly so many matches that do not overlap. Several may share a line.
[[nodiscard]] inline std::optional<diagnostic> expect_count(const lone_pattern& wanted, std::string_view input,
                                                            long long expected) {
  return wanted.judge(input, [&](locator& search, span whole) {
    if (expected < 0) throw fault("the count " + std::to_string(expected) + " is negative\ngive 0 or more");
    long long count = 0;
    std::vector<mark> marks;  // the first few matches, and the first one too many
    for (std::size_t from = 0; from <= whole.end;) {
      const std::optional<span> found = search.find(whole, from);
      if (!found) break;
      ++count;
      if (count <= 3 || count - 1 == expected) marks.push_back({found->begin, "match " + std::to_string(count)});
      from = found->end + (found->begin == found->end ? 1 : 0);
    }
    if (count == expected) return;
    const std::string headline = "found " + cited(search.wanted().source) + " " +
                                 support::counted(static_cast<unsigned long long>(count), "time") + ", but expected " +
                                 (expected == 0 ? "none" : std::to_string(expected));
    throw fault(count == 0 ? report_missing(search, whole, headline) : report(search, headline, marks));
  });
}

[[nodiscard]] inline std::optional<diagnostic> expect_absent(const lone_pattern& wanted, std::string_view input) {
  return expect_count(wanted, input, 0);
}

}  // namespace ktest::detail::match
