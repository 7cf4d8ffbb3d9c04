// Limits on the size of a pattern. Beyond them the parser would overflow its stack, or the C library's regcomp would
// take minutes: its time is quadratic in the number of choices, and exponential in the number of ways to match nothing.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>

#include <ktest/match/error.hpp>

namespace ktest::detail::match {

struct limit {
  std::size_t most;
  const char* of_what;
  const char* remedy;

  [[noreturn]] void fail() const {
    throw check_error("the pattern is past the limit of " + std::to_string(most) + " " + of_what + "\n" + remedy);
  }

  void check(std::size_t amount) const {
    if (amount > most) fail();
  }
};

inline constexpr const char* divide_it = "divide it, with 'CHECK-SAME:' before each further part";
inline constexpr limit size_limit{65'536, "bytes, with its counts written out", divide_it};
inline constexpr limit part_limit{1'000, "parts", divide_it};
inline constexpr limit nesting_limit{100, "levels of parentheses", "leave out those that are not needed"};
inline constexpr limit repetition_limit{10'000, "characters in one repetition",
                                        "its nested counts are too large; use * or + for the inner one"};
inline constexpr limit choice_limit{2'000, "choices, which each |, ?, * and optional copy is",
                                    "use * or + for a count such as {0,255}"};
inline constexpr limit emptiness_limit{1'000, "ways to match nothing",
                                       "repeat only what cannot be empty: write (a|b)* for (a*|b*)*"};
inline constexpr limit step_limit{1'000'000, "steps back to find its variables",
                                  "let each variable match less, as [^,]+ does where .* stood"};

/// The size of a regular expression after regcomp has expanded its counts. Each operation throws at a limit.
struct regex_cost {
  std::size_t size = 0;
  bool may_be_empty = true;
  std::size_t edges = 0;  // anchors: ^, $ and word boundaries
  std::size_t choices = 0;
  std::size_t empty_ways = 1;  // the most ways in which any part of it can match nothing

  [[nodiscard]] regex_cost then(const regex_cost& next) const {
    return checked({size + next.size, may_be_empty && next.may_be_empty, edges + next.edges, choices + next.choices,
                    empty_ways * next.empty_ways});
  }

  [[nodiscard]] regex_cost or_else(const regex_cost& other) const {
    const bool both = may_be_empty && other.may_be_empty;
    return checked({size + other.size, may_be_empty || other.may_be_empty, edges + other.edges,
                    choices + other.choices + 1,
                    both ? empty_ways + other.empty_ways : std::max(empty_ways, other.empty_ways)});
  }

  /// Repeated `required` times, then up to `optional` more times, then without bound if `endless`.
  [[nodiscard]] regex_cost repeated(std::size_t required, std::size_t optional, bool endless) const {
    const std::size_t copies = std::max<std::size_t>(required + optional + (endless ? 1 : 0), 1);
    repetition_limit.check(size * copies);
    regex_cost result{size * copies, may_be_empty || required == 0, edges * copies,
                      choices * copies + copies - required, empty_ways};
    // If no copy can be empty, a part that matches nothing spans two copies at most.
    for (std::size_t copy = 1; copy < (may_be_empty ? copies : std::min<std::size_t>(copies, 2)); ++copy) {
      emptiness_limit.check(result.empty_ways *= empty_ways);
    }
    if (may_be_empty) result.empty_ways *= (optional + 1) * (endless ? 2 : 1);
    // regcomp copies a loop that consumes nothing once for each subset of its anchors.
    if (may_be_empty && endless) result.empty_ways <<= 2 * std::min<std::size_t>(edges, 8);
    return checked(result);
  }

 private:
  static regex_cost checked(const regex_cost& cost) {
    size_limit.check(cost.size);
    choice_limit.check(cost.choices);
    emptiness_limit.check(cost.empty_ways);
    return cost;
  }
};

}  // namespace ktest::detail::match
