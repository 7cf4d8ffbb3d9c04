// A test's expectations: which of them apply to an architecture, and whether a text meets them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/codegen/evaluate/dialect.hpp>
#include <ktest/codegen/evaluate/expectation_types.hpp>
#include <ktest/match/match.hpp>
#include <ktest/support/tables.hpp>

namespace ktest::detail::codegen::evaluate {

/// An expectation that is malformed, or that a text does not meet.
struct unmet {
  const core::expectation* source;
  match::diagnostic report;

  /// The directive or the call, as the user wrote it.
  [[nodiscard]] std::string heading() const {
    if (role_of(*source) != role::directives) return spelling_of(*source);
    return report.directive.empty() ? "the directives are empty" : report.directive;
  }
};

using unmet_list = support::stable_list<unmet>;

/// The directives and patterns that apply to one architecture.
struct text_checks {
  struct check {
    const core::expectation* source;
    const match::script* script;
  };

  support::stable_list<check> checks{};
  unmet_list errors{};  // directives that are malformed for it, as when a variable is defined only for another
  bool has_positive_check = false;
  bool requires_code = false;  // a positive check other than a label, which only names a function

  [[nodiscard]] bool empty() const { return checks.empty() && errors.empty(); }

  [[nodiscard]] unmet_list run(std::string_view text) const {
    unmet_list result;
    for (const unmet& error : errors) result.emplace(error);
    for (const check& each : checks) {
      if (const std::optional<match::diagnostic> report = each.script->run(text)) result.add({each.source, *report});
    }
    return result;
  }
};

class expectations {
 public:
  /// `written` must outlive this. Throws `failed`.
  expectations(const std::vector<core::expectation>& written, view looked_at) : written_(written), rules_(looked_at) {
    for (const core::expectation& source : written) {
      if (role_of(source) == role::filecheck_options) reject_if(source, rules_.add_options(source.text));
    }
    for (const core::expectation& source : written) {
      roles_ |= 1U << static_cast<unsigned>(role_of(source));
      const std::string out_of_range = why_out_of_range(source);
      reject_if(source, out_of_range);
      try {
        if (out_of_range.empty()) add(source);
      } catch (const match::diagnostic& mistake) {
        malformed_.add({&source, mistake});
      }
    }
    names_amd_ |= rules_.names_amd;
    names_nvidia_ |= rules_.names_nvidia;
  }

  [[nodiscard]] const std::vector<core::expectation>& written() const { return written_; }
  [[nodiscard]] bool has(role wanted) const { return (roles_ >> static_cast<unsigned>(wanted) & 1U) != 0; }
  [[nodiscard]] bool has_text_checks() const { return has(role::directives) || !patterns_.empty(); }

  /// Those that are wrong on every architecture, whatever the program holds.
  [[nodiscard]] const unmet_list& malformed() const { return malformed_; }

  /// Counts all expectations of this role as malformed.
  void reject(role rejected, const std::string& problem) {
    for (const core::expectation& source : written_) {
      if (role_of(source) == rejected) reject_if(source, problem);
    }
  }

  /// Those of ktest::arch.
  [[nodiscard]] const support::stable_list<architecture_range>& ranges() const { return ranges_; }

  /// Whether ktest::arch lets the test apply. Several of them add up, as the names in one do.
  [[nodiscard]] bool admits(architecture target) const {
    const auto includes = [&](const architecture_range& range) { return range.includes(target); };
    return (ranges_.empty() || support::any_of(ranges_, includes)) && !support::any_of(excepted_, includes);
  }

  /// Whether it names architectures, and only AMD's.
  [[nodiscard]] bool only_for_amd() const { return names_amd_ && !names_nvidia_; }

  /// Tests that come from FileCheck may match the empty lines around inline asm, with patterns such as {{[[:space:]]}}.
  [[nodiscard]] bool needs_empty_lines() const {
    return has(role::filecheck_options) && support::any_of(written_, [](const core::expectation& source) {
             return role_of(source) == role::directives && support::contains(source.text, "[:space:]");
           });
  }

  [[nodiscard]] const text_checks& checks_for(architecture target) {
    if (const text_checks* const known = checks_.find(target.name())) return *known;
    text_checks& result = checks_.find_or_add(target.name());
    if (!admits(target)) return result;
    const auto add_check = [&](const core::expectation* source, const match::script& script) {
      if (!script.empty()) result.checks.add({source, &script});
      result.has_positive_check |= script.has_positive_check();
      result.requires_code |= script.requires_code();
    };
    rules_.select(target);
    for (const core::expectation& source : written_) {
      try {
        if (role_of(source) == role::directives)
          add_check(&source, scripts_.emplace(std::string_view(source.text), rules_));
      } catch (const match::diagnostic& mistake) {
        result.errors.add({&source, mistake});
      }
    }
    for (const text_checks::check& pattern : patterns_) add_check(pattern.source, *pattern.script);
    return result;
  }

 private:
  void reject_if(const core::expectation& source, const std::string& problem) {
    if (!problem.empty()) malformed_.add({&source, {0, "", problem}});
  }

  /// Throws match::diagnostic.
  void add(const core::expectation& source) {
    const std::string_view text = source.text;
    switch (role_of(source)) {
      case role::directives: return static_cast<void>(match::script(text, rules_));
      case role::present: return add_pattern(source, match::script::at_least_once);
      case role::absent:
      case role::counted: return add_pattern(source, source.count);
      case role::arch: return add_architectures(source, ranges_);
      case role::except_arch: return add_architectures(source, excepted_);
      case role::snapshot:
        if (text.empty() || text.back() == '/' || text.back() == '.')
          reject_if(source, "it names no file\ngive one, such as saxpy.ptx");
        return;
      default: return;
    }
  }

  void add_pattern(const core::expectation& source, long long count) {
    patterns_.add({&source, &scripts_.emplace(std::string_view(source.text), count, rules_)});
  }

  void add_architectures(const core::expectation& source, support::stable_list<architecture_range>& to) {
    for (const std::string_view piece : support::split(source.text, ',')) {
      const std::string name(support::trim(piece));
      const architecture_range range = parse_range(name, as_option);
      if (!range) {
        return reject_if(
            source,
            "'" + name +
                "' is not an architecture\nwrite sm_80, sm_80+, sm_90a or gfx90a, or several with commas between them");
      }
      if (&to == &ranges_) (range.first.is_amd ? names_amd_ : names_nvidia_) = true;
      to.emplace(range);
    }
  }

  const std::vector<core::expectation>& written_;
  unsigned roles_ = 0;  // a bit for each that occurs
  dialect rules_;
  support::stable_list<match::script> scripts_;
  support::stable_list<text_checks::check> patterns_;
  support::stable_list<architecture_range> ranges_;
  support::stable_list<architecture_range> excepted_;
  unmet_list malformed_;
  bool names_amd_ = false;
  bool names_nvidia_ = false;
  support::stable_map<text_checks> checks_;  // by architecture
};

}  // namespace ktest::detail::codegen::evaluate
