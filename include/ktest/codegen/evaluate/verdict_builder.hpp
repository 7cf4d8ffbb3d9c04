// Builds one test's verdict, by checking the results of its queries against its expectations.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <ktest/codegen/evaluate/directive_lines.hpp>
#include <ktest/codegen/evaluate/expectations.hpp>
#include <ktest/codegen/evaluate/failure_list.hpp>
#include <ktest/codegen/evaluate/resource_text.hpp>
#include <ktest/codegen/snapshots/file.hpp>

namespace ktest::detail::codegen::evaluate {

class verdict_builder {
 public:
  verdict_builder(core::location where, directive_lines& lines) : where_(where), lines_(lines) {}

  void fail(const failed& error) {
    result_.failures.push_back({where_.file, error.line != 0 ? error.line : where_.line, error.what(), error.detail});
  }

  void reject(const unmet& malformed, const expectations& wanted) {
    result_.failures.push_back(
        {where_.file, line_of(malformed, wanted), malformed.heading(), malformed.report.message});
  }

  /// The first reason is kept.
  void skip(const std::string& reason) {
    if (result_.skip_reason.empty()) result_.skip_reason = reason;
  }

  void note(const std::string& text) {
    if (!notes_.has(text)) notes_.add(text, 0);
  }

  /// For a suite's file that has several parts.
  void begin_part(std::size_t number, view looked_at) {
    part_ = "part " + std::to_string(number) + " (" + std::string(facts_of(looked_at).name) + ")";
  }

  /// For --show, which never changes the outcome.
  void show(const query_result& found, view looked_at) {
    for (const std::string& each : found.notes) note(each);
    if (!found.skip_reason.empty()) note("not shown: " + found.skip_reason);
    if (!found.why_not_assembled.empty()) note("not shown: " + found.why_not_assembled);
    for (const listing_error& each : found.errors) note("not shown for " + each.target.name() + ": " + each.heading);
    if (looked_at != view::resources) {
      for (const code_listing& each : found.listings)
        result_.listings.push_back({each.name + " for " + each.target.name(), each.text});
    } else if (!found.listings.empty()) {
      result_.listings.push_back({"resources", resource_table(found)});
    }
  }

  /// Records a result's errors, notes and reasons to skip. Call it after its listings have been checked.
  void record(const query_result& found, view looked_at, const expectations& wanted) {
    for (const listing_error& each : found.errors) failures_.add(where_.line, each);
    for (const std::string& each : found.notes) note(each);
    result_.assembled |= !found.assembled_for.empty();
    if (!found.skip_reason.empty()) skip(found.skip_reason);
    if (!found.why_not_assembled.empty()) {
      skip((result_.checked ? "the PTX matches, but was not assembled: " : "not assembled: ") +
           found.why_not_assembled);
    }
    if (found.listings.empty() && found.errors.empty() && result_.skip_reason.empty()) {
      unchecked_parts_.add({part_, why_nothing_applies(found.architectures, looked_at, wanted)});
    }
  }

  /// A listing may exist only for the sake of another check, such as a snapshot.
  void note_unused_directives(const query_result& found, expectations& wanted) {
    const auto has_none = [&](architecture target) { return wanted.checks_for(target).empty(); };
    if (!wanted.has_text_checks() || found.listings.empty() || !support::all_of(found.architectures, has_none)) return;
    note(part_ + " was not checked in full: its directives apply to no architecture in the program, which has " +
         found.architectures.names());
  }

  void check_text(const code_listing& code, view looked_at, expectations& wanted) {
    const text_checks& checks = wanted.checks_for(code.target);
    const unmet_list all_unmet = checks.run(text_of(code, looked_at));
    for (const unmet& found : all_unmet) add_error(code, line_of(found, wanted), found.heading(), found.report.message);
    for (const kernel_resources& used : code.kernels) {
      const bool reads_figures = !checks.empty() || wanted.has(role::snapshot);
      if (reads_figures && !used.registers)
        skip("the resources of " + used.name + " cannot be determined: " + used.why_unknown);
    }
    // That a source compiles is a check in itself.
    result_.checked |= !checks.empty() || looked_at == view::messages;
    if (looked_at != view::errors || wanted.has(role::snapshot) || !all_unmet.empty()) return;
    if (!checks.has_positive_check) {
      add_error(code, where_.line, "no pattern says which error is meant, so any would do",
                "add one for this architecture; the errors are:\n" + support::first_lines(code.text, 20));
    } else if (checks.run(code.text_without_errors).empty()) {
      add_error(code, where_.line, "only a warning or a file's name matches, and the error is another",
                support::first_lines(code.text, 20));
    }
  }

  void check_budgets(const code_listing& code, const expectations& wanted) {
    for (const kernel_resources& used : code.kernels) {
      for (const core::expectation& budget : wanted.written()) {
        const expectation_type& type = type_of(budget);
        if (type.does != role::budget) continue;
        const budget_result outcome = type.check(budget, used);
        result_.checked |= outcome.is_known;
        if (!outcome.is_known)
          skip(spelling_of(budget) + " cannot be determined for " + used.name + ": " +
               (outcome.why_unknown.empty() ? used.why_unknown : outcome.why_unknown));
        if (!outcome.excess.empty())
          failures_.add(line_of(budget), {used.name, code.target, spelling_of(budget), outcome.excess});
      }
    }
  }

  /// Negative checks and budgets would pass on any empty kernel.
  void require_code(const code_listing& code, expectations& wanted) {
    const text_checks& checks = wanted.checks_for(code.target);
    if (checks.requires_code || !checks.errors.empty() || wanted.has(role::snapshot) || !is_empty(code)) return;
    add_error(code, where_.line, "the kernel was optimised to nothing, so negative checks and budgets prove nothing",
              "it has no instruction but to return\n" + how_to_keep_code(code.target));
  }

  /// An architecture's snapshot holds all of its listings. Under --bless the text is passed on instead of compared.
  void check_snapshot(const query_result& found, view looked_at, expectations& wanted,
                      const core::expectation& snapshot, const std::string& path, bool blesses) {
    architecture_set targets;
    for (const code_listing& each : found.listings) targets.add(each.target);
    for (const architecture target : targets) {
      code_listing all{"", target};
      bool has_code = wanted.checks_for(target).requires_code;
      for (const code_listing& each : found.listings) {
        if (each.target != target) continue;
        all.name = all.name.empty() ? each.name : "the kernels";
        all.text += text_of(each, looked_at);
        has_code |= !is_empty(each);
      }
      const std::string file = snapshots::snapshot_path(path, target);
      const std::string text = snapshots::normalised(looked_at, all.text);
      if (has_code && blesses) result_.blessings.push_back({file, text});
      const std::string problem = !has_code ? "the snapshot holds no code: there is no kernel, or it was optimised to "
                                              "nothing\ninstantiate a template; " +
                                                  how_to_keep_code(target)
                                  : blesses ? ""
                                            : compare_snapshot(file, text);
      if (!problem.empty()) add_error(all, line_of(snapshot), spelling_of(snapshot), problem);
    }
  }

  [[nodiscard]] verdict finish() && {
    failures_.append_to(result_.failures, where_.file);
    for (const unchecked_part& each : unchecked_parts_) {
      result_.checked || !result_.blessings.empty() ? note(each.name + " was not checked: " + each.reason)
                                                    : skip(each.reason);
    }
    // Such a test may have seen only part of what its snapshot should hold.
    if (!result_.blessings.empty() && (!result_.failures.empty() || !result_.skip_reason.empty())) {
      note("no snapshot is written for a test that fails or is skipped");
      result_.blessings.clear();
    }
    if (!result_.failures.empty()) result_.skip_reason.clear();
    result_.notes = notes_.names();
    return std::move(result_);
  }

 private:
  /// A part that applies to no code. It skips the test, unless another part checked something.
  struct unchecked_part {
    std::string name;
    std::string reason;
  };

  static std::string text_of(const code_listing& code, view looked_at) {
    return looked_at == view::resources ? resource_list(code) : code.text;
  }

  /// One empty kernel among a source's others is fine: CUB's headers define one.
  static bool is_empty(const code_listing& code) {
    return code.kernels.empty()
               ? code.does_nothing
               : support::all_of(code.kernels, [](const kernel_resources& used) { return used.does_nothing; });
  }

  static std::string how_to_keep_code(architecture target) {
    return "let it store a result that depends on its input; or, if it is meant to be empty, add a check that says so, "
           "such as CHECK: " +
           std::string(target.is_amd ? "s_endpgm" : "ret");
  }

  static std::string why_nothing_applies(const architecture_set& built, view looked_at, const expectations& wanted) {
    if (!built.empty() && !support::any_of(built, [&](architecture target) { return exists_for(looked_at, target); })) {
      return "the subject is compiled for " + built.names() + ", the other vendor's, and has no " +
             std::string(facts_of(looked_at).noun);
    }
    const bool has_amd = !built.empty() && built.end()[-1].is_amd;
    return (wanted.only_for_amd() && !has_amd
                ? "its expectations are for AMD's code; the program has NVIDIA's, for "
                : "its expectations apply to no architecture in the program, which has ") +
           built.names();
  }

  /// Returns how the text differs from the stored one, or "".
  std::string compare_snapshot(const std::string& file, const std::string& text) {
    const std::optional<std::string> stored = snapshots::read_snapshot(file);
    if (!stored) return file + " does not exist\nrun with --bless to write it, and read it before you commit it";
    result_.checked = true;
    if (*stored == text) return "";
    return "--- " + file + "\n+++ now\n" +
           snapshots::difference_of(snapshots::snapshot_content(*stored), snapshots::snapshot_content(text)) +
           "if the change is right, run with --bless";
  }

  void add_error(const code_listing& code, int line, const std::string& heading, const std::string& detail) {
    failures_.add(line, {code.name, code.target, heading, detail});
  }

  [[nodiscard]] int line_of(const core::expectation& source) const {
    return source.line != 0 ? source.line : where_.line;
  }

  int line_of(const unmet& found, const expectations& wanted) {
    const core::expectation& source = *found.source;
    if (role_of(source) != role::directives || found.report.directive.empty()) return line_of(source);
    if (found.report.line == match::diagnostic::in_options) {
      int line = 0;
      for (const core::expectation& each : wanted.written()) {
        const std::string_view value =
            std::string_view(found.report.directive).substr(found.report.directive.find('=') + 1);
        if (role_of(each) == role::filecheck_options && (line == 0 || support::contains(each.text, value)))
          line = each.line;
      }
      return line;
    }
    return source.line != 0 ? source.line + found.report.line : lines_.line_of(where_, source.text, found.report.line);
  }

  core::location where_;
  directive_lines& lines_;
  failure_list failures_;
  support::name_index notes_;
  std::string part_ = "a part";
  support::stable_list<unchecked_part> unchecked_parts_;
  verdict result_;
};

}  // namespace ktest::detail::codegen::evaluate
