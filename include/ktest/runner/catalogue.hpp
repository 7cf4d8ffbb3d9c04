// Every test of the program, ktest's and doctest's own, and the choice among them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/codegen/codegen.hpp>
#include <ktest/runner/cli/settings.hpp>
#include <ktest/runner/doctest_implementation.hpp>
#include <ktest/runner/place_text.hpp>
#include <ktest/runner/placeholder_device.hpp>
#include <ktest/runner/registry.hpp>
#include <ktest/runner/report/escape.hpp>
#include <ktest/support/file.hpp>

namespace ktest::detail::runner {

/// One source of a KTEST_COMPILE_SUITE. A suite that has none is one test, which fails and says why.
struct suite_member {
  std::string name;
  std::string path{};
  std::optional<codegen::failed> problem{};
};

struct test {
  const doctest::detail::TestCase* doctest_case;
  const core::test_entry* entry;  // null for a plain TEST_CASE
  const suite_member* member = nullptr;

  [[nodiscard]] std::string_view name() const { return doctest_case->m_name; }
  [[nodiscard]] core::location where() const {
    return {doctest_case->m_file.c_str(), static_cast<int>(doctest_case->m_line)};
  }
  [[nodiscard]] bool needs_device() const { return is(core::test_kind::device) || is(core::test_kind::host); }
  [[nodiscard]] bool is(core::test_kind kind) const { return entry != nullptr && entry->kind == kind; }
  [[nodiscard]] bool is_marked_skip(const settings& run) const {
    return doctest_case->m_skip && !run.runs_marked_skips();
  }
  [[nodiscard]] bool assembles_own_code(bool launches_nothing) const {
    return is(core::test_kind::own_code) || (is(core::test_kind::device) && launches_nothing);
  }
};

/// In the same order in every process of one program, so that an index names a test.
using catalogue = std::vector<test>;

/// Evaluates the arguments of a test's macro. Decorators among them go to a copy of its case, which is dropped.
[[nodiscard]] inline core::description describe(const test& which) {
  doctest::detail::TestCase scratch = *which.doctest_case;
  core::description result{&scratch};
  if (which.entry != nullptr) which.entry->describe(result);
  result.decorated = nullptr;
  return result;
}

/// With its name and its place.
[[nodiscard]] inline core::test_result blank_result(const test& which) {
  core::test_result blank;
  blank.name = which.name();
  blank.suite = which.doctest_case->m_test_suite != nullptr ? which.doctest_case->m_test_suite : "";
  blank.file = which.where().file;
  blank.line = which.where().line;
  return blank;
}

/// The same in two processes when their catalogues are, which a suite's folder could change between their starts.
[[nodiscard]] inline std::string digest_of(const catalogue& all) {
  std::size_t digest = 0;
  for (const test& each : all) digest = digest * 31 + std::hash<std::string_view>()(each.name());
  return std::to_string(digest);
}

/// A header's test, met again through another file that includes it.
[[nodiscard]] inline bool is_same_test(const core::test_entry& first, const core::test_entry& second) {
  return first.file != second.file && first.where.line == second.where.line &&
         support::real_path(first.where.file) == support::real_path(second.where.file);
}

/// Each is named "suite/its/path.cu".
[[nodiscard]] inline std::vector<suite_member> members_of(const registered_test& suite,
                                                          const std::string& source_root) {
  std::vector<suite_member> members;
  try {
    doctest::detail::TestCase scratch(nullptr, "", 0, suite.suite);
    const placeholder_device placeholder;
    const std::string named = describe({&scratch, &suite.entry}).code.code.name;
    const codegen::suite_files found = codegen::find_suite_files(suite.entry.where, named, source_root);
    for (const std::string& path : found.paths) members.push_back({suite.name + "/" + path, found.folder + "/" + path});
  } catch (const codegen::failed& error) {
    return {{suite.name, "", error}};
  } catch (...) {
    return {{suite.name, "", codegen::failed("the suite's arguments threw an exception", "")}};
  }
  return members;
}

/// Makes a doctest case, whose function is `body`, of each ktest test. It keeps pointers into the registry.
[[nodiscard]] inline catalogue make_catalogue(const registry& program, const std::string& source_root, void (*body)()) {
  static std::deque<suite_member>& members = *new std::deque<suite_member>;
  std::set<doctest::detail::TestCase>& cases = doctest::detail::getRegisteredTests();
  std::map<std::string_view, const core::test_entry*> by_name;
  std::map<const doctest::detail::TestCase*, test> by_case;

  const auto add = [&](const registered_test& registered, const std::string& name, const suite_member* member) {
    const core::test_entry& entry = registered.entry;
    const core::test_entry& first = *by_name.emplace(name, &entry).first->second;
    if (&first != &entry && is_same_test(first, entry)) return;

    doctest::detail::TestCase made(body, entry.where.file, static_cast<unsigned>(entry.where.line), registered.suite);
    made.m_name = name.c_str();
    made.m_full_name = made.m_name;                         // which a copy takes its name from, once there is an id
    made.m_template_id = static_cast<int>(by_case.size());  // orders the tests of one line, as a typed test's are
    // Filters see decorators, so these arguments cannot wait until the test runs.
    try {
      const placeholder_device placeholder;
      core::description decorating{&made};
      if (entry.decorated) entry.describe(decorating);
    } catch (...) {  // NOLINT(bugprone-empty-catch): it is thrown again when the test runs, and fails that test
    }
    const auto [stored, is_new] = cases.insert(made);
    if (&first != &entry || !is_new) {
      throw usage_error("two tests are named '" + name + "', at " + place_text(first.where) + " and " +
                        place_text(entry.where) + ": rename one");
    }
    by_case[&*stored] = {&*stored, &entry, member};
  };
  for (const registered_test& registered : program.tests) {
    if (registered.entry.kind != core::test_kind::suite) {
      add(registered, registered.name, nullptr);
      continue;
    }
    for (suite_member& found : members_of(registered, source_root)) {
      const suite_member& member = members.emplace_back(std::move(found));
      add(registered, member.name, &member);
    }
  }

  catalogue all;
  for (const doctest::detail::TestCase& each : cases)
    all.push_back(by_case.try_emplace(&each, test{&each, nullptr}).first->second);
  return all;
}

/// The indices of the tests to run, in their order. There is at least one.
[[nodiscard]] inline std::vector<std::size_t> choose_tests(const catalogue& all, const settings& run) {
  std::map<const doctest::TestCaseData*, std::size_t> index_of;
  std::set<std::string> names;
  for (std::size_t index = 0; index < all.size(); ++index) {
    index_of[all[index].doctest_case] = index;
    if (!run.tests.empty()) names.insert(printable(all[index].name()));
  }
  std::set<std::string> wanted;  // as --list spells them, so that its lines can be given back
  for (const std::string& name : run.tests) {
    if (names.count(printable(name)) == 0) throw usage_error("no test is named '" + name + "': --list shows the names");
    wanted.insert(printable(name));
  }

  std::vector<std::size_t> chosen;
  for (const doctest::TestCaseData* each : list_cases(run.doctest_options)) {
    if (wanted.empty() || wanted.count(printable(each->m_name)) != 0) chosen.push_back(index_of.at(each));
  }
  if (all.empty()) throw usage_error("this program holds no test: link the files that declare them, as objects");
  if (chosen.empty()) throw usage_error("no test matches the filters: --list shows the names");
  return chosen;
}

/// Every Nth in the catalogue's own order, so that the shards agree however each orders its run. It may be empty.
[[nodiscard]] inline std::vector<std::size_t> shard_of(std::vector<std::size_t> chosen, const settings& run) {
  std::vector<std::size_t> sorted = chosen;
  std::sort(sorted.begin(), sorted.end());
  const auto is_anothers = [&](std::size_t index) {
    return (std::lower_bound(sorted.begin(), sorted.end(), index) - sorted.begin()) % run.shards != run.shard - 1;
  };
  chosen.erase(std::remove_if(chosen.begin(), chosen.end(), is_anothers), chosen.end());
  return chosen;
}

}  // namespace ktest::detail::runner
