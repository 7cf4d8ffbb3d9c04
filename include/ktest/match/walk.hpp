// Matches a pattern's terms one by one, with backtracking, to learn what each of them matched. The C library cannot be
// used for that: its groups do not follow POSIX's rule, and its back-references are slow.
//
// The C library is not asked for that: its groups do not follow POSIX's rule, and its back-references are slow.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include <ktest/match/characters.hpp>
#include <ktest/match/term.hpp>

namespace ktest::detail::match {

/// Finds the longest match, and among those the one whose earlier terms are longest.
class walk {
 public:
  /// Whether the terms match from the start of the window, within it. Each regular expression that is tried costs one
  /// step, or more if its match is long, and the answer means nothing once the steps have run out.
  bool run(const std::vector<term>& terms, std::string_view text, span window, std::size_t& steps) {
    trial_.resize(terms.size() + 1);
    best_.clear();
    tried_.clear();
    std::size_t free_from = terms.size();
    while (free_from > 0 && terms[free_from - 1].what != term::kind::repetition) --free_from;
    advance({terms, text, window.end, steps, free_from}, 0, window.begin);
    return !best_.empty();
  }

  /// The part of the text that these terms matched in the last run.
  [[nodiscard]] span matched_by(span terms) const { return {best_[terms.begin], best_[terms.end]}; }

 private:
  struct task {
    const std::vector<term>& terms;
    std::string_view text;
    std::size_t limit;
    std::size_t& steps;
    std::size_t free_from;  // from this term on, nothing depends on what earlier terms matched
  };

  /// Returns true if no better match is possible.
  bool advance(const task& job, std::size_t index, std::size_t at) {
    for (; index < job.terms.size(); ++index) {
      const term& next = job.terms[index];
      trial_[index] = at;
      if (next.what == term::kind::regex) return try_once(job, index, at);
      const std::string_view wanted = next.what == term::kind::literal
                                          ? next.text
                                          : slice(job.text, {trial_[next.repeated.begin], trial_[next.repeated.end]});
      if (wanted.size() > job.limit - at || job.text.substr(at, wanted.size()) != wanted) return false;
      at += wanted.size();
    }
    trial_[index] = at;
    if (best_.empty() || at > best_.back()) best_ = trial_;
    return at == job.limit;
  }

  /// Reaching the same term at the same position again cannot give a better match, and can happen exponentially often.
  bool try_once(const task& job, std::size_t index, std::size_t at) {
    const std::size_t state = at * job.terms.size() + index;
    if (tried_.count(state) != 0) return false;
    if (try_each_length(job, index, at)) return true;
    if (index >= job.free_from) support::add_new(tried_, state);
    return false;
  }

  bool try_each_length(const task& job, std::size_t index, std::size_t at) {
    const std::string_view follower = index + 1 < job.terms.size() ? job.terms[index + 1].text : std::string_view();
    for (std::size_t limit = job.limit; job.steps > 0;) {
      --job.steps;
      const std::optional<std::size_t> end = job.terms[index].regex->longest(job.text, {at, limit});
      if (!end) return false;
      job.steps -= std::min(job.steps, (*end - at) / bytes_in_a_step);
      if (advance(job, index + 1, *end)) return true;
      if (*end == at || index + 1 == job.terms.size()) return false;
      // A shorter match helps only if the next literal follows it.
      const std::size_t shorter = job.text.substr(at).rfind(follower, *end - at - 1);
      if (shorter == nowhere) return false;
      limit = at + shorter;
    }
    return true;
  }

  static constexpr std::size_t bytes_in_a_step = 64;

  support::number_index tried_;
  std::vector<std::size_t> trial_;  // where each term starts, and then where the last one ends
  std::vector<std::size_t> best_;
};

}  // namespace ktest::detail::match
