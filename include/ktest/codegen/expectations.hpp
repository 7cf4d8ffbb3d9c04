// A test's expectations: which of them apply to an architecture, and whether a text meets them.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <ktest/binary/common/architecture.hpp>
#include <ktest/codegen/architectures.hpp>
#include <ktest/codegen/budgets.hpp>
#include <ktest/codegen/spelling.hpp>
#include <ktest/core/code_test.hpp>
#include <ktest/match/match.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::codegen {

/// An expectation that is malformed, or that a text does not meet.
struct unmet {
  const core::expectation* source;
  match::diagnostic report;

  /// The directive or the call, as the user wrote it.
  [[nodiscard]] std::string heading() const {
    if (source->what != core::expectation::kind::directives) return spelling_of(*source);
    return report.directive.empty() ? "the directives are empty" : report.directive;
  }
};

/// The checks that apply to one architecture.
struct text_checks {
  std::vector<std::pair<const core::expectation*, match::script>> scripts{};
  std::vector<std::pair<const core::expectation*, const match::lone_pattern*>> patterns{};
  std::vector<unmet> errors{};  // directives that make no sense for it, as when a variable is defined only for another
  bool any_positive = false;    // whether one of them asks for something to be there
  bool asks_for_code = false;   // the same, without labels, which only name a function

  [[nodiscard]] bool empty() const { return scripts.empty() && patterns.empty() && errors.empty(); }

  [[nodiscard]] std::vector<unmet> run(std::string_view text) const {
    std::vector<unmet> result = errors;
    for (const auto& [source, script] : scripts) {
      if (std::optional<match::diagnostic> report = match::run(script, text)) result.push_back({source, *report});
    }
    for (const auto& [source, pattern] : patterns) {
      using kind = core::expectation::kind;
      const std::optional<match::diagnostic> report = source->what == kind::has ? match::expect_present(*pattern, text)
                                                      : source->what == kind::has_no
                                                          ? match::expect_absent(*pattern, text)
                                                          : match::expect_count(*pattern, text, source->count);
      if (report) result.push_back({source, *report});
    }
    return result;
  }
};

class expectations {
 public:
  /// What was written must outlive this.
  explicit expectations(const std::vector<core::expectation>& written) {
    using kind = core::expectation::kind;
    for (const core::expectation& source : written) {
      switch (source.what) {
        case kind::directives: add_directives(source); break;
        case kind::has:
        case kind::has_no:
        case kind::has_count: add_pattern(source); break;
        case kind::arch: add_architectures(source, ranges_); break;
        case kind::except_arch: add_architectures(source, excepted_); break;
        case kind::flags: flags_.push_back(&source); break;
        case kind::snapshot: add_snapshot(source); break;
        default: add_budget(source);
      }
    }
  }

  /// Those that are wrong on every architecture, whatever the program holds.
  [[nodiscard]] const std::vector<unmet>& malformed() const { return malformed_; }

  /// Of directives and patterns.
  [[nodiscard]] bool empty() const { return directives_.empty() && patterns_.empty(); }

  [[nodiscard]] const std::vector<const core::expectation*>& budgets() const { return budgets_; }
  [[nodiscard]] const std::vector<const core::expectation*>& snapshots() const { return snapshots_; }
  [[nodiscard]] const std::vector<const core::expectation*>& flags() const { return flags_; }
  [[nodiscard]] const std::vector<architecture_range>& ranges() const { return ranges_; }

  /// Whether ktest::arch lets the test apply. Several of them add up, as the names in one do.
  [[nodiscard]] bool admits(binary::architecture target) const {
    const auto includes = [&](const architecture_range& range) { return range.includes(target); };
    return (ranges_.empty() || std::any_of(ranges_.begin(), ranges_.end(), includes)) &&
           std::none_of(excepted_.begin(), excepted_.end(), includes);
  }

  /// Whether it names architectures, and none but AMD's.
  [[nodiscard]] bool only_for_amd() const { return names_amd_ && !names_nvidia_; }

  [[nodiscard]] const text_checks& checks_for(binary::architecture target) {
    const auto [place, is_new] = checks_.try_emplace(target);
    text_checks& checks = place->second;
    if (!is_new || !admits(target)) return checks;

    for (const core::expectation* const source : directives_) {
      auto parsed = match::parse(source->text, [&](std::string_view prefix) { return role_of(prefix, target); });
      if (const auto* const error = std::get_if<match::diagnostic>(&parsed)) {
        checks.errors.push_back({source, *error});
      } else if (auto& script = std::get<match::script>(parsed); !script.empty()) {
        checks.any_positive |= !script.only_negative();
        checks.asks_for_code |= script.asks_beyond_labels();
        checks.scripts.emplace_back(source, std::move(script));
      }
    }
    for (const auto& [source, pattern] : patterns_) {
      if (source->what == core::expectation::kind::has || source->count > 0)
        checks.any_positive = checks.asks_for_code = true;
      checks.patterns.emplace_back(source, &pattern);
    }
    return checks;
  }

 private:
  static match::prefix_role role_of(std::string_view prefix, binary::architecture target) {
    if (prefix == "CHECK") return match::prefix_role::active;
    const std::optional<architecture_range> range = parse_range(prefix, as_prefix);
    if (!range) return match::prefix_role::unknown;
    return range->includes(target) ? match::prefix_role::active : match::prefix_role::inactive;
  }

  void note_vendor(const architecture_range& range) { (range.first.is_amd ? names_amd_ : names_nvidia_) = true; }

  /// With every prefix inactive, the matcher finds just the mistakes that depend on no architecture.
  void add_directives(const core::expectation& source) {
    const auto parsed = match::parse(source.text, [&](std::string_view prefix) {
      const std::optional<architecture_range> range = parse_range(prefix, as_prefix);
      if (range) note_vendor(*range);
      return range || prefix == "CHECK" ? match::prefix_role::inactive : match::prefix_role::unknown;
    });
    if (const auto* const error = std::get_if<match::diagnostic>(&parsed)) malformed_.push_back({&source, *error});
    directives_.push_back(&source);
  }

  void add_pattern(const core::expectation& source) {
    auto parsed = match::parse_pattern(source.text);
    if (const auto* const error = std::get_if<match::diagnostic>(&parsed)) {
      malformed_.push_back({&source, *error});
    } else if (source.count < 0) {
      malformed_.push_back({&source, {0, "", "the count is negative\ngive 0 or more"}});
    } else {
      patterns_.emplace_back(&source, std::move(std::get<match::lone_pattern>(parsed)));
    }
  }

  void add_budget(const core::expectation& source) {
    if (const std::string problem = why_senseless(source); !problem.empty())
      malformed_.push_back({&source, {0, "", problem}});
    budgets_.push_back(&source);
  }

  void add_snapshot(const core::expectation& source) {
    if (source.text.empty() || source.text.back() == '/' || source.text.back() == '.') {
      malformed_.push_back({&source, {0, "", "it names no file\ngive one, such as saxpy.ptx"}});
    }
    snapshots_.push_back(&source);
  }

  void add_architectures(const core::expectation& source, std::vector<architecture_range>& to) {
    for (const std::string_view piece : support::split(source.text, ',')) {
      const std::string name(support::trim(piece));
      const std::optional<architecture_range> range = parse_range(name, as_option);
      if (!range) {
        const char* const remedy = "write sm_80, sm_80+, sm_90a or gfx90a, or several with commas between them";
        return malformed_.push_back({&source, {0, "", "'" + name + "' is not an architecture\n" + remedy}});
      }
      if (&to == &ranges_) note_vendor(*range);
      to.push_back(*range);
    }
  }

  std::vector<const core::expectation*> directives_;
  std::vector<std::pair<const core::expectation*, match::lone_pattern>> patterns_;
  std::vector<const core::expectation*> budgets_;
  std::vector<const core::expectation*> snapshots_;
  std::vector<const core::expectation*> flags_;
  std::vector<architecture_range> ranges_;
  std::vector<architecture_range> excepted_;
  std::vector<unmet> malformed_;
  bool names_amd_ = false;
  bool names_nvidia_ = false;
  std::map<binary::architecture, text_checks> checks_;
};

}  // namespace ktest::detail::codegen
