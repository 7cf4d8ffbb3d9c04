// One test's verdict in the making: what each piece of evidence means for the test, and how it is put.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <ktest/codegen/architectures.hpp>
#include <ktest/codegen/budgets.hpp>
#include <ktest/codegen/evidence.hpp>
#include <ktest/codegen/expectations.hpp>
#include <ktest/codegen/fault_list.hpp>
#include <ktest/codegen/model/settings.hpp>
#include <ktest/codegen/model/verdict.hpp>
#include <ktest/codegen/resource_text.hpp>
#include <ktest/codegen/snapshots/keeper.hpp>
#include <ktest/codegen/snapshots/normalise.hpp>
#include <ktest/codegen/source_lines.hpp>
#include <ktest/core/location.hpp>

namespace ktest::detail::codegen {

class judgement {
 public:
  judgement(core::location where, source_lines& source) : where_(where), source_(source) {}

  void fail(const failed& error) {
    result_.failures.push_back({where_.file, error.line != 0 ? error.line : where_.line, error.what(), error.detail});
  }

  void reject(const unmet& malformed) {
    result_.failures.push_back({where_.file, line_of(malformed), malformed.heading(), malformed.report.message});
  }

  /// The first reason stands.
  void skip(const std::string& reason) {
    if (result_.skip_reason.empty()) result_.skip_reason = reason;
  }

  void note(const std::string& text) { notes_.insert(text); }

  /// A part of the test has nothing to look at. That skips the test, unless another part has.
  void pass_over(const std::string& reason) {
    passed_over_.emplace_back(reason, part_ + " was not checked: " + reason);
  }

  /// Of a suite's file that has several.
  void begin_part(std::size_t number, view looked_at) {
    part_ = "part " + std::to_string(number) + " (" + std::string(facts_of(looked_at).name) + ")";
  }

  /// For --show, which changes no verdict.
  void list(const evidence& found, view looked_at) {
    notes_.insert(found.notes.begin(), found.notes.end());
    for (const std::string& reason : {found.obstacle, found.unassembled}) {
      if (!reason.empty()) note("not shown: " + reason);
    }
    for (const fault& each : found.faults) note("not shown for " + each.target.name() + ": " + each.heading);
    if (looked_at != view::resources) {
      for (const specimen& each : found.specimens)
        result_.listings.push_back({each.name + " for " + each.target.name(), each.text});
    } else if (!found.specimens.empty()) {
      result_.listings.push_back({"resources", resource_table(found.specimens)});
    }
  }

  /// Accounts for all but the specimens.
  void take(const evidence& found, view looked_at, const expectations& wanted) {
    for (const fault& each : found.faults) faults_.add(where_.line, each);
    notes_.insert(found.notes.begin(), found.notes.end());
    result_.assembled |= !found.assembled_for.empty();
    if (!found.obstacle.empty()) skip(found.obstacle);
    if (!found.unassembled.empty()) {
      skip((result_.checked ? "the PTX matches, but was not assembled: " : "not assembled: ") + found.unassembled);
    }
    if (!found.specimens.empty() || !found.faults.empty() || !result_.skip_reason.empty()) return;
    const auto has_view = [&](binary::architecture target) { return exists_for(looked_at, target); };
    if (!found.present.empty() && std::none_of(found.present.begin(), found.present.end(), has_view)) {
      return pass_over("the subject is compiled for " + names_of(found.present) + ", the other vendor's, and has no " +
                       std::string(facts_of(looked_at).noun));
    }
    const bool has_amd = !found.present.empty() && found.present.rbegin()->is_amd;
    pass_over((wanted.only_for_amd() && !has_amd
                   ? "its expectations are for AMD's code; the program has NVIDIA's, for "
                   : "its expectations apply to no architecture in the program, which has ") +
              names_of(found.present));
  }

  /// A specimen may be there for another check, such as a snapshot or that it compiles.
  void note_idle_directives(const evidence& found, expectations& wanted) {
    const auto is_idle = [&](binary::architecture target) { return wanted.checks_for(target).empty(); };
    if (wanted.empty() || found.specimens.empty() || !std::all_of(found.present.begin(), found.present.end(), is_idle))
      return;
    note(part_ + " was not checked in full: its directives apply to no architecture in the program, which has " +
         names_of(found.present));
  }

  void check_text(const specimen& seen, view looked_at, expectations& wanted) {
    const text_checks& checks = wanted.checks_for(seen.target);
    const std::vector<unmet> all_unmet = checks.run(text_of(seen, looked_at));
    for (const unmet& found : all_unmet) add_fault(seen, line_of(found), found.heading(), found.report.message);
    for (const kernel_resources& used : seen.kernels) {
      const bool reads_figures = !checks.empty() || !wanted.snapshots().empty();
      if (reads_figures && !used.registers)
        skip("the resources of " + used.name + " cannot be told: " + used.why_unknown);
    }
    // That a source compiles is a check in itself.
    result_.checked |= !checks.empty() || looked_at == view::messages;
    if (looked_at != view::errors || !wanted.snapshots().empty() || !all_unmet.empty()) return;
    if (!checks.any_positive) {
      add_fault(seen, where_.line, "no pattern says which error is meant, so any would do",
                "add one for this architecture; the errors are:\n" + support::first_lines(seen.text, 20));
    } else if (checks.run(seen.beside_errors).empty()) {
      add_fault(seen, where_.line, "only a warning or a file's name matches, and the error is another",
                support::first_lines(seen.text, 20));
    }
  }

  void check_budgets(const specimen& seen, const expectations& wanted) {
    for (const kernel_resources& used : seen.kernels) {
      for (const core::expectation* const budget : wanted.budgets()) {
        const budget_result held = hold(*budget, used);
        result_.checked |= held.is_known;
        if (!held.is_known) skip(spelling_of(*budget) + " cannot be told for " + used.name + ": " + used.why_unknown);
        if (!held.excess.empty())
          faults_.add(line_of(*budget), {used.name, seen.target, spelling_of(*budget), held.excess});
      }
    }
  }

  /// What is absent from no code proves nothing.
  void demand_substance(const specimen& seen, expectations& wanted) {
    const text_checks& checks = wanted.checks_for(seen.target);
    if (checks.asks_for_code || !checks.errors.empty() || !wanted.snapshots().empty()) return;
    // One empty kernel among a source's is no fault: CUB's headers bring one along.
    const auto is_empty = [](const kernel_resources& used) { return used.does_nothing; };
    if (seen.kernels.empty() ? !seen.does_nothing : !std::all_of(seen.kernels.begin(), seen.kernels.end(), is_empty))
      return;
    add_fault(seen, where_.line, "the kernel was optimised to nothing, so negative checks and budgets prove nothing",
              "it has no instruction but to return\nlet it store a result that depends on its input; or, if it "
              "is meant to be empty, add a check that says so, such as CHECK: " +
                  std::string(seen.target.is_amd ? "s_endpgm" : "ret"));
  }

  /// Each architecture's snapshot holds all its specimens. Under --bless it is handed on instead.
  void check_snapshots(const evidence& found, view looked_at, const core::expectation& snapshot,
                       const support::fs::path& named, bool blesses) {
    std::map<binary::architecture, specimen> gathered;
    for (const specimen& seen : found.specimens) {
      const auto [place, is_first] = gathered.try_emplace(seen.target, specimen{seen.name, seen.target});
      if (!is_first) place->second.name = "the kernels";
      place->second.text += text_of(seen, looked_at);
    }
    for (const auto& [target, all] : gathered) {
      const core::listing claim{snapshot_path(named, target), normalised(looked_at, all.text)};
      if (blesses) result_.blessings.push_back(claim);
      const std::string mismatch = blesses ? "" : mismatch_of(claim);
      if (!mismatch.empty()) add_fault(all, line_of(snapshot), spelling_of(snapshot), mismatch);
    }
  }

  [[nodiscard]] verdict conclude() && {
    for (core::failure& gathered : faults_.failures(where_.file)) result_.failures.push_back(std::move(gathered));
    for (const auto& [reason, as_note] : passed_over_) {
      result_.checked || !result_.blessings.empty() ? note(as_note) : skip(reason);
    }
    // What such a test has seen may be only a part of what its snapshot holds.
    if (!result_.blessings.empty() && (!result_.failures.empty() || !result_.skip_reason.empty())) {
      note("no snapshot is written for a test that fails or is skipped");
      result_.blessings.clear();
    }
    if (!result_.failures.empty()) result_.skip_reason.clear();
    result_.notes.assign(notes_.begin(), notes_.end());
    return std::move(result_);
  }

 private:
  static std::string text_of(const specimen& seen, view looked_at) {
    return looked_at == view::resources ? resource_list(seen.kernels) : seen.text;
  }

  std::string mismatch_of(const core::listing& claim) {
    const std::optional<std::string> stored = read_snapshot(claim.title);
    if (!stored) return claim.title + " does not exist\nrun with --bless to write it, and read it before you commit it";
    result_.checked = true;
    if (*stored == claim.text) return "";
    return "--- " + claim.title + "\n+++ now\n" +
           support::first_lines(support::unified_diff(snapshot_content(*stored), snapshot_content(claim.text)),
                                most_diff_lines) +
           "if the change is right, run with --bless";
  }

  void add_fault(const specimen& seen, int line, const std::string& heading, const std::string& detail) {
    faults_.add(line, {seen.name, seen.target, heading, detail});
  }

  [[nodiscard]] int line_of(const core::expectation& source) const {
    return source.line != 0 ? source.line : where_.line;
  }

  int line_of(const unmet& found) {
    const core::expectation& source = *found.source;
    if (source.what != core::expectation::kind::directives || found.report.directive.empty()) return line_of(source);
    return source.line != 0 ? source.line + found.report.line : source_.line_of(where_, source.text, found.report.line);
  }

  core::location where_;
  source_lines& source_;
  fault_list faults_;
  std::set<std::string> notes_;
  std::string part_ = "a part";
  std::vector<std::pair<std::string, std::string>> passed_over_;  // a reason to skip, and the same as a note
  verdict result_;
};

}  // namespace ktest::detail::codegen
