// Defines what codegen.hpp declares: it connects each test with the code of its subject.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include <ktest/codegen/amd/program_code.hpp>
#include <ktest/codegen/codegen.hpp>
#include <ktest/codegen/evaluate/run_code_test.hpp>
#include <ktest/codegen/evaluate/text_check.hpp>
#include <ktest/codegen/nvidia/program_code.hpp>
#include <ktest/codegen/snapshots/writer.hpp>
#include <ktest/codegen/sources/source_code.hpp>
#include <ktest/codegen/suites/comments.hpp>
#include <ktest/codegen/suites/folder.hpp>

namespace ktest::detail::codegen {

class program_checker final : public checker {
 public:
  program_checker(const std::vector<core::kernel_registration>& registrations, const settings& chosen,
                  const binary::embedded_code* code)
      : registrations_(registrations), settings_(chosen), code_(code), lines_(chosen.source_root) {}

  void will_check(const core::code_test& test) override { announced_.add({test, false}); }
  void will_assemble(const void* kernel) override { announced_.add({test_of(kernel), true}); }

  [[nodiscard]] verdict check(core::code_test test, const test_site& site, const time_limit& limit) override {
    return verdict_of(site.where, [&](builder& result) {
      if (!evaluate::is_source(test.code)) {
        own_subject code(*this, test.code, limit);
        return evaluate::run_code_test(test, code, site.where, settings_, result);
      }
      start_paths_at(site.where, test.expectations);
      const sources::source_file source = source_of(test.code, site.where);
      sources::source_code code(source, build_of(site.unit), settings_, limit);
      evaluate::run_code_test(test, code, site.where, settings_, result);
    });
  }

  [[nodiscard]] verdict check_suite_file(const std::string& path, std::vector<core::expectation> common,
                                         const test_site& site, const time_limit& limit) override {
    return verdict_of({path.c_str(), 1}, [&](builder& result) {
      if (sources::language_of(path) == sources::language::unknown) suites::reject_directives_in(path);
      const sources::source_file source = sources::read_source_file(path);
      start_paths_at(site.where, common);
      suites::part_list parts = suites::comment_reader(source, std::move(common)).parts();
      sources::source_code code(source, build_of(site.unit), settings_, limit);
      for (std::size_t index = 0; index < parts.size(); ++index) {
        if (parts.size() > 1) result.begin_part(index + 1, parts[index].looked_at);
        parts[index].code.what = core::subject::kind::file;
        attempt(result, [&] { evaluate::run_code_test(parts[index], code, site.where, settings_, result); });
      }
    });
  }

  [[nodiscard]] verdict assemble(const void* device_test, core::location where, const time_limit& limit) override {
    return verdict_of(where, [&](builder& result) {
      const core::code_test test = test_of(device_test);
      const query_result found = own_code(limit).query(test.code, assembling_, limit);
      if (found.errors.empty() && found.skip_reason.empty() && found.why_not_assembled.empty()) {
        result.skip(found.assembled_for.empty() ? "compiled for " + found.architectures.names()
                                                : "assembled for " + found.assembled_for.names());
      }
      result.record(found, view::ptx, evaluate::expectations(test.expectations, view::ptx));
    });
  }

  [[nodiscard]] verdict list(const void* device_test, const time_limit& limit) override {
    return listed(test_of(device_test), settings_, limit);
  }

  [[nodiscard]] verdict list_all_resources(const time_limit& limit) override {
    return listed({{core::subject::kind::kernels, nullptr, "*"}, {}}, {"", {view::resources}}, limit);
  }

 private:
  using builder = evaluate::verdict_builder;

  struct announcement {
    core::code_test test;
    bool is_device_test;
  };

  /// A subject among the program's own kernels.
  struct own_subject final : evaluate::code_provider {
    own_subject(program_checker& checker, const core::subject& named, const time_limit& allowed)
        : owner(checker), subject(named), limit(allowed) {}

    query_result query(const code_query& asked, const evaluate::expectations& /*wanted*/) override {
      return owner.own_code(limit).query(subject, asked, limit);
    }

    program_checker& owner;
    const core::subject& subject;
    const time_limit& limit;
  };

  static core::code_test test_of(const void* kernel) { return {{core::subject::kind::kernel, kernel}, {}}; }

  template <class Work>
  static void attempt(builder& result, const Work& work) {
    try {
      work();
    } catch (const failed& error) {
      result.fail(error);
    } catch (const skipped& reason) {
      result.skip(reason.what());
    } catch (const std::system_error& error) {
      result.fail({"the files for the compiler cannot be made", std::string(error.what()) + "\ncheck TMPDIR"});
    }
  }

  template <class Steps>
  verdict verdict_of(core::location where, const Steps& steps) {
    builder result(where, lines_);
    attempt(result, [&] { steps(result); });
    return std::move(result).finish();
  }

  verdict listed(const core::code_test& test, const settings& shown, const time_limit& limit) {
    return verdict_of({}, [&](builder& result) {
      const evaluate::test_plan plan(test, shown);
      own_subject code(*this, test.code, limit);
      for (const code_query& asked : plan.shown) evaluate::show(asked, plan.wanted, code, result);
    });
  }

  const binary::embedded_code& embedded() {
    if (code_ == nullptr) code_ = &(found_code_ = binary::find_embedded_code());
    return *code_;
  }

  /// Also passes on the tests that were announced since the last call.
  catalog& own_code(const time_limit& limit) {
    if (catalog_.empty() && embedded().is_amds())
      catalog_.emplace<amd::program_code>(embedded(), registrations_, settings_);
    if (catalog_.empty()) catalog_.emplace<nvidia::program_code>(embedded(), registrations_, settings_);
    for (const announcement& coming : std::exchange(announced_, {})) {
      const auto announce = [&](const code_query& asked) {
        catalog_[0].announce(coming.test.code, asked, tests_announced_, limit);
      };
      try {
        const evaluate::test_plan plan(coming.test, settings_);
        if (coming.is_device_test) announce(assembling_);
        for (const code_query& asked : plan.checks) announce(asked);
        for (const code_query& asked : plan.shown) announce(asked);
      } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): the test reports it when it runs
      }
      ++tests_announced_;
      limit.restart();
    }
    return catalog_[0];
  }

  void start_paths_at(core::location where, std::vector<core::expectation>& all) const {
    const std::string folder = find_test_folder(where.file, settings_.source_root);
    for (core::expectation& each : all) each.folder = folder;
  }

  [[nodiscard]] sources::source_file source_of(const core::subject& subject, core::location where) const {
    if (subject.what == core::subject::kind::file)
      return sources::read_source_file(path_from(where, subject.name, settings_.source_root));
    const std::string name = subject.name.empty() ? "source.cu" : support::file_name(subject.name);
    return {name, sources::known_language(name), subject.text, find_test_folder(where.file, settings_.source_root)};
  }

  const sources::inherited_build& build_of(const core::translation_unit& unit) {
    return builds_.find_or_add(unit.main_file, unit, embedded(), settings_);
  }

  std::vector<core::kernel_registration> registrations_;
  settings settings_;
  const binary::embedded_code* code_;
  binary::embedded_code found_code_;
  support::stable_list<catalog> catalog_;                 // at most one
  support::stable_map<sources::inherited_build> builds_;  // by the test's file
  evaluate::directive_lines lines_;
  support::stable_list<announcement> announced_;
  std::size_t tests_announced_ = 0;
  const code_query assembling_{view::ptx, code_query::purpose::assemble};
};

std::unique_ptr<checker> make_checker(const std::vector<core::kernel_registration>& kernels, const settings& chosen,
                                      const binary::embedded_code* code) {
  return std::unique_ptr<checker>(new program_checker(kernels, chosen, code));
}

suite_files find_suite_files(core::location suite, const std::string& folder, const std::string& source_root) {
  const std::string whole = path_from(suite, folder, source_root);
  return {whole, suites::find_tests(whole)};
}

std::string path_from_test(core::location test, const std::string& path, const std::string& source_root) {
  return path_from(test, path, source_root);
}

std::unique_ptr<snapshot_writer> make_snapshot_writer() {
  return std::unique_ptr<snapshot_writer>(new snapshots::file_writer);
}

text_verdict check_text(std::string_view text, bool is_truncated, const std::vector<core::expectation>& written,
                        unsigned architecture) {
  return evaluate::check_text(text, is_truncated, written, {architecture});
}

bool uses_kernel_heap() {
  const auto names_malloc = [](std::string_view fat_binary) {
    try {
      return support::any_of(binary::nvidia::read_fat_binary(fat_binary), [](const binary::nvidia::image& image) {
        return support::contains(binary::nvidia::decompress_image(image).value_or(""), "malloc");
      });
    } catch (const binary::malformed&) {
      return false;
    }
  };
  return support::any_of(binary::find_embedded_code().modules, [&](const binary::embedded_module& each) {
    return !each.is_vendors() && support::any_of(each.sources, names_malloc);
  });
}

std::optional<view> find_view(std::string_view name) {
  for (const view_facts& known : views) {
    if (name == (shows_messages(known.which) ? known.noun : known.name)) return known.which;
  }
  return std::nullopt;
}

bool is_architecture(std::string_view name) {
  return parse_range(name, as_option).what == architecture_range::kind::exactly;
}

std::string kernel_name(std::string_view entry_name) { return binary::kernel_name(entry_name); }

}  // namespace ktest::detail::codegen
