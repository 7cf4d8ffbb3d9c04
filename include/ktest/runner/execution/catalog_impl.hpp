// Makes the catalog from what the test files registered, and applies the filters to it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <forward_list>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/codegen/codegen.hpp>
#include <ktest/runner/execution/catalog.hpp>
#include <ktest/runner/execution/doctest_impl.hpp>
#include <ktest/runner/execution/placeholder_device.hpp>
#include <ktest/runner/format/escape.hpp>
#include <ktest/runner/format/place_text.hpp>
#include <ktest/support/file.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::runner::execution {

core::description describe(const test& which) {
  doctest::detail::TestCase scratch = *which.doctest_case;
  core::description result{&scratch};
  if (which.entry != nullptr) which.entry->describe(result);
  result.decorated = nullptr;
  return result;
}

[[nodiscard]] inline bool is_header(std::string_view path) {
  const std::string_view ending = path.substr(path.rfind('.') + 1);
  return ending == "h" || ending == "hh" || ending == "hpp" || ending == "hxx" || ending == "cuh";
}

/// Whether two translation units registered a test at the same place. They may still have read different files there,
/// since a path is relative to the folder where it was compiled.
[[nodiscard]] inline bool share_place(const core::test_entry& first, const core::test_entry& second) {
  return first.file != second.file && first.where.line == second.where.line &&
         support::real_path(first.where.file) == support::real_path(second.where.file);
}

class catalog_builder {
 public:
  explicit catalog_builder(const std::string& source_root) : source_root_(source_root) {}

  /// It keeps pointers into `registered`.
  void add(const registered_test& registered) {
    if (registered.entry.kind == core::test_kind::suite) return add_suite(registered);
    add(registered, registered.name, nullptr);
  }

  [[nodiscard]] catalog finish() {
    for (const doctest::detail::TestCase& each : cases_) taken_names_.emplace(each.m_name, 0);
    for (const repeat& each : repeats_) add_case(*each.registered, unused_name(each.name), each.member);
    for (doctest::detail::TestCase& each : repeated_cases()) {
      // doctest's own rule holds for a header, whose TEST_CASEs may be included in hundreds of files.
      if (!is_header(each.m_file.c_str())) insert(each, unused_name(each.m_name), {});
    }
    catalog all;
    for (const doctest::detail::TestCase& each : cases_) {
      const int index = each.m_template_id - first_id;
      all.push_back(index >= 0 ? added_[static_cast<std::size_t>(index)] : test{});
      all.back().doctest_case = &each;
    }
    return all;
  }

 private:
  /// A case's template id orders the tests of one line. From here on it is also an index into `added_`.
  static constexpr int first_id = 1 << 24;

  struct repeat {
    const registered_test* registered;
    std::string name;
    const suite_member* member;
  };

  /// Each member is named "suite/its/path.cu".
  void add_suite(const registered_test& suite) {
    codegen::suite_files found;
    try {
      const doctest::detail::TestCase scratch(nullptr, "", 0, suite.suite);
      const placeholder_device placeholder;
      found =
          codegen::find_suite_files(suite.entry.where, describe({&scratch, &suite.entry}).code.code.name, source_root_);
    } catch (const codegen::failed& error) {
      add(suite, suite.name, keep({"", {"", 0, error.what(), error.detail}}));
    } catch (...) {
      add(suite, suite.name, keep({"", {"", 0, "the suite's arguments threw an exception"}}));
    }
    for (const std::string& path : found.paths) add(suite, suite.name + "/" + path, keep({found.folder + "/" + path}));
  }

  /// The catalog points at it until the process ends.
  static const suite_member* keep(suite_member member) {
    static std::forward_list<suite_member>& all = *new std::forward_list<suite_member>;
    return &all.emplace_front(std::move(member));
  }

  void add(const registered_test& registered, const std::string& name, const suite_member* member) {
    const core::test_entry& entry = registered.entry;
    const auto [known, is_new] = taken_names_.emplace(name, added_.size());
    if (is_new) return add_case(registered, name, member);

    test& first = added_[known->second];
    if (!share_place(*first.entry, entry)) {
      throw cli::usage_error("two tests are named '" + name + "', at " + format::place_text(first.entry->where) +
                             " and " + format::place_text(entry.where) + ": rename one");
    }
    const auto has_same_main_file = [&](const core::test_entry* other) {
      return std::string_view(other->unit.main_file) == entry.unit.main_file;
    };
    const bool is_copy = is_header(entry.where.file) && !has_same_main_file(first.entry) &&
                         std::none_of(first.other_copies.begin(), first.other_copies.end(), has_same_main_file);
    if (!is_copy) return repeats_.push_back({&registered, name, member});
    // A test of a source file does not depend on the file that includes the test.
    if (first.needs_device() || first.is(core::test_kind::own_code)) first.other_copies.push_back(&entry);
  }

  void add_case(const registered_test& registered, const std::string& name, const suite_member* member) {
    const core::test_entry& entry = registered.entry;
    doctest::detail::TestCase made(run_current_test, entry.where.file, static_cast<unsigned>(entry.where.line),
                                   registered.suite);
    made.m_name = name.c_str();
    // Filters see decorators, so these arguments cannot wait until the test runs.
    try {
      const placeholder_device placeholder;
      core::description decorating{&made};
      if (entry.decorated) entry.describe(decorating);
    } catch (...) {  // NOLINT(bugprone-empty-catch): it is thrown again when the test runs, and fails that test
    }
    insert(made, name, {nullptr, &entry, member});
  }

  void insert(doctest::detail::TestCase& made, const std::string& name, const test& which) {
    made.m_full_name = name.c_str();  // a copy of a case that has a template id takes its name from here
    made.m_name = made.m_full_name.c_str();
    made.m_template_id = first_id + static_cast<int>(added_.size());
    cases_.insert(made);
    added_.push_back(which);
  }

  /// "name (2)", or the next number that is free. The first test keeps the plain name.
  [[nodiscard]] std::string unused_name(const std::string& name) {
    for (int number = 2;; ++number) {
      std::string numbered = name + " (" + std::to_string(number) + ")";
      if (taken_names_.emplace(numbered, 0).second) return numbered;
    }
  }

  const std::string& source_root_;
  std::set<doctest::detail::TestCase>& cases_ = doctest::detail::getRegisteredTests();
  catalog added_;
  std::map<std::string, std::size_t> taken_names_;  // each with its first test in `added_`
  std::vector<repeat> repeats_;
};

const catalog& program_catalog(const cli::settings& run) {
  static const catalog& all = *new catalog([&] {
    catalog_builder builder(run.code.source_root);
    for (const registered_test& each : program_registry().tests) builder.add(each);
    return builder.finish();
  }());
  return all;
}

std::size_t digest_of(const catalog& all) {
  std::size_t digest = 0;
  for (const test& each : all) digest = digest * 31 + std::hash<std::string_view>()(each.name());
  return digest;
}

std::vector<std::size_t> choose_tests(const catalog& all, const cli::settings& run) {
  if (all.empty()) throw cli::usage_error("this program holds no test: link the files that declare them, as objects");
  // Names are compared as --list prints them, so that its lines can be passed back.
  std::map<std::string, std::size_t> wanted;  // with the number of tests of that name
  for (const std::string& name : run.tests) wanted.emplace(format::printable(name), 0);
  std::map<const void*, std::size_t> index_of;
  for (std::size_t index = 0; index < all.size(); ++index) {
    const auto named = wanted.empty() ? wanted.end() : wanted.find(format::printable(all[index].name()));
    if (named != wanted.end()) ++named->second;
    if (wanted.empty() || named != wanted.end())
      index_of.emplace(static_cast<const doctest::TestCaseData*>(all[index].doctest_case), index);
  }
  for (const std::string& name : run.tests) {
    if (wanted.at(format::printable(name)) == 0)
      throw cli::usage_error("no test is named '" + name + "': --list shows the names");
  }

  std::vector<std::size_t> chosen;
  std::vector<std::size_t> shards(all.size(), 0);  // of each chosen test, from 1
  for (const doctest::TestCaseData* each : list_cases(run.doctest_options)) {
    if (index_of.count(each) != 0) shards[chosen.emplace_back(index_of.at(each))] = 1;
  }
  if (chosen.empty()) throw cli::usage_error("no test matches the filters: --list shows the names");

  // Shards take turns in the catalog's order, so that they agree however each orders its run.
  std::size_t count = 0;
  for (std::size_t& shard : shards) shard = shard == 0 ? 0 : count++ % static_cast<std::size_t>(run.shards) + 1;
  std::vector<std::size_t> own;
  for (const std::size_t index : chosen) {
    if (shards[index] == static_cast<std::size_t>(run.shard)) own.push_back(index);
  }
  return own;
}

}  // namespace ktest::detail::runner::execution
