// Tests of generated code, as the runner sees them: this program's own kernels, and sources that are compiled for it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include <ktest/binary/embedded_code.hpp>
#include <ktest/codegen/amd_code.hpp>
#include <ktest/codegen/codegen.hpp>
#include <ktest/codegen/judgement.hpp>
#include <ktest/codegen/model/settings.hpp>
#include <ktest/codegen/model/verdict.hpp>
#include <ktest/codegen/nvidia_code.hpp>
#include <ktest/codegen/source_lines.hpp>
#include <ktest/codegen/sources/source_code.hpp>
#include <ktest/codegen/suites/comments.hpp>
#include <ktest/codegen/suites/folder.hpp>
#include <ktest/codegen/test_site.hpp>
#include <ktest/codegen/trial.hpp>
#include <ktest/core/code_test.hpp>

namespace ktest::detail::codegen {

/// Reads nothing until a test needs it, and nothing twice.
class program final : public checker {
 public:
  /// The code is that of this process, unless other is given.
  program(std::vector<core::kernel_registration> registrations, const settings& chosen,
          std::optional<binary::embedded_code> code = std::nullopt)
      : registrations_(std::move(registrations)),
        settings_(chosen),
        code_(std::move(code)),
        source_(chosen.source_root) {}

  /// Announce tests that will run, so that one run of ptxas serves them all. It changes no verdict.
  void will_check(const core::code_test& test) override { announced_.push_back({test, false}); }
  void will_assemble(const void* kernel) override { announced_.push_back({test_of(kernel), true}); }

  /// KTEST_EXPECT_PTX and its kin.
  [[nodiscard]] verdict check(core::code_test test, const test_site& site, const time_limit& limit) override {
    return judged(site.where, [&](judgement& result) {
      if (!is_source(test.code)) return try_test(test, own_code(test.code, limit), site.where, settings_, result);
      start_paths_at(site.where, test.expectations);
      try_source(source_of(test.code, site.where), {test}, site, limit, result);
    });
  }

  /// One file of a KTEST_COMPILE_SUITE, with the suite's own options.
  [[nodiscard]] verdict check_suite_file(const std::string& path, std::vector<core::expectation> common,
                                         const test_site& site, const time_limit& limit) override {
    return judged({path.c_str(), 1}, [&](judgement& result) {
      const source_file source = read_source_file(path);
      start_paths_at(site.where, common);
      try_source(source, suite_comments(source, std::move(common)).parts(), site, limit, result);
    });
  }

  /// A device test where nothing is launched: it fails, or is skipped with a reason that says how far it got.
  [[nodiscard]] verdict assemble(const void* device_test, core::location where, const time_limit& limit) override {
    return judged(where, [&](judgement& result) {
      const evidence found = own_code(test_of(device_test).code, limit)(assembling(), nothing_);
      if (found.faults.empty() && found.obstacle.empty() && found.unassembled.empty()) {
        result.skip(found.assembled_for.empty() ? "compiled for " + names_of(found.present)
                                                : "assembled for " + names_of(found.assembled_for));
      }
      result.take(found, view::ptx, nothing_);
    });
  }

  /// What --show asks for of a device test's kernel. Like the next, it has only listings and notes.
  [[nodiscard]] verdict list(const void* device_test, const time_limit& limit) override {
    const core::code_test test = test_of(device_test);
    return listed(listings_of(test, nothing_, settings_), test.code, limit);
  }

  [[nodiscard]] verdict list_all_resources(const time_limit& limit) override {
    const inquiry resources{view::resources, inquiry::purpose::show, [](auto) { return true; }};
    return listed({resources}, {core::subject::kind::kernels, nullptr, "*"}, limit);
  }

 private:
  struct announcement {
    core::code_test test;
    bool is_device_test;
  };

  static core::code_test test_of(const void* kernel) { return {{core::subject::kind::kernel, kernel}, {}}; }
  static inquiry assembling() {
    return {view::ptx, inquiry::purpose::assemble, [](binary::architecture) { return true; }};
  }

  template <class Steps>
  verdict judged(core::location where, const Steps& steps) {
    judgement result(where, source_);
    attempt(result, [&] { steps(result); });
    return std::move(result).conclude();
  }

  verdict listed(const std::vector<inquiry>& listings, const core::subject& subject, const time_limit& limit) {
    return judged({}, [&](judgement& result) { show(listings, nothing_, own_code(subject, limit), result); });
  }

  template <class Work>
  static void attempt(judgement& result, const Work& work) {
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

  const binary::embedded_code& embedded() { return code_ ? *code_ : code_.emplace(binary::find_embedded_code()); }

  examiner own_code(const core::subject& subject, const time_limit& limit) {
    return [this, subject, &limit](const inquiry& asked, const expectations&) {
      if (embedded().is_amds()) {
        if (!amd_) amd_.emplace(embedded(), registrations_, settings_);
        return amd_->examine(subject, asked, limit);
      }
      if (!nvidia_) nvidia_.emplace(embedded(), registrations_, settings_);
      for (const announcement& coming : std::exchange(announced_, {})) {
        expectations wanted(coming.test.expectations);
        if (!mistakes_in(coming.test, wanted).empty()) continue;
        std::vector<inquiry> all =
            coming.is_device_test ? std::vector{assembling()} : checks_of(coming.test.looked_at, wanted);
        for (inquiry& shown : listings_of(coming.test, wanted, settings_)) all.push_back(std::move(shown));
        nvidia_->expect(coming.test.code, all, limit);
        limit.restart();
      }
      return nvidia_->examine(subject, asked, limit);
    };
  }

  [[nodiscard]] fs::path folder_of(core::location where) const {
    return find_test_file(where.file, settings_.source_root).parent_path();
  }

  void start_paths_at(core::location where, std::vector<core::expectation>& all) const {
    const fs::path folder = folder_of(where);
    for (core::expectation& each : all) each.folder = folder;
  }

  [[nodiscard]] source_file source_of(const core::subject& subject, core::location where) const {
    if (subject.what == core::subject::kind::file) {
      return read_source_file(path_from(where, subject.name, settings_.source_root));
    }
    const fs::path name = subject.name.empty() ? "source.cu" : fs::path(subject.name).filename();
    return {name, known_language(name), subject.text, folder_of(where)};
  }

  void try_source(const source_file& source, std::vector<core::code_test> parts, const test_site& site,
                  const time_limit& limit, judgement& result) {
    auto around = settings_by_file_.find(site.unit.main_file);
    if (around == settings_by_file_.end()) {
      around = settings_by_file_.emplace(site.unit.main_file, setting_of(site.unit, embedded(), settings_)).first;
    }
    source_code code(source, around->second, settings_, limit);
    const examiner examine = [&](const inquiry& asked, const expectations& wanted) {
      return code.examine(asked, wanted);
    };
    std::size_t number = 0;
    for (core::code_test& part : parts) {
      if (parts.size() > 1) result.begin_part(++number, part.looked_at);
      part.code.what = core::subject::kind::file;
      attempt(result, [&] { try_test(part, examine, site.where, settings_, result); });
    }
  }

  std::vector<core::kernel_registration> registrations_;
  settings settings_;
  std::optional<binary::embedded_code> code_;
  std::optional<nvidia_code> nvidia_;
  std::optional<amd_code> amd_;
  std::map<std::string, source_setting> settings_by_file_;
  source_lines source_;
  std::vector<announcement> announced_;
  const expectations nothing_{{}};
};

std::unique_ptr<checker> make_checker(const std::vector<core::kernel_registration>& kernels, const settings& chosen,
                                      const binary::embedded_code* code) {
  return std::make_unique<program>(kernels, chosen, code != nullptr ? std::optional(*code) : std::nullopt);
}

suite_files find_suite_files(core::location suite, const std::string& folder, const std::string& source_root) {
  const fs::path whole = path_from(suite, folder, source_root);
  return {whole, suite_sources(whole)};
}

std::unique_ptr<snapshot_writer> make_snapshot_writer() { return std::make_unique<snapshot_keeper>(); }

text_verdict check_text(std::string_view text, bool is_truncated, const std::vector<core::expectation>& written,
                        unsigned architecture) {
  std::string detail;
  const auto add = [&](const std::vector<unmet>& all) {
    for (const unmet& each : all) detail += each.heading() + "\n" + support::indent(each.report.message, "  ");
  };
  expectations wanted(written);
  add(wanted.malformed());
  const text_checks& checks = wanted.checks_for({architecture});
  if (detail.empty() && checks.empty()) detail = "no directive applies to this device, so nothing was checked";
  const bool is_misuse = !detail.empty();
  if (!is_misuse) add(checks.run(text));
  if (detail.empty() && text.empty() && !checks.any_positive)
    detail = "the text is empty, and every check only says what must be absent";
  const auto needs_all = [](const core::expectation& each) {
    using kind = core::expectation::kind;
    if (each.what != kind::directives) return each.what != kind::has;
    const auto is_used = [&](const char* suffix) { return support::contains(each.text, suffix); };
    return is_used("-NOT") || is_used("-NEXT") || is_used("-SAME") || is_used("-EMPTY");
  };
  if (detail.empty() && is_truncated && std::any_of(written.begin(), written.end(), needs_all)) {
    detail =
        "the stream dropped some text, so what is absent or adjacent, and any count, is unknown\nmake it larger, or "
        "check its str()";
  }
  return {detail, is_misuse};
}

bool uses_kernel_heap() {
  const binary::embedded_code code = binary::find_embedded_code();
  try {
    for (const binary::embedded_module& each : code.modules) {
      for (const std::string_view source : each.sources) {
        for (const binary::nvidia::image& image : binary::nvidia::read_fat_binary(source)) {
          if (support::contains(binary::nvidia::decompress_image(image).value_or(""), "malloc")) return true;
        }
      }
    }
  } catch (const binary::malformed&) {
    return false;
  }
  return false;
}

std::optional<view> find_view(std::string_view name) {
  for (const view_facts& known : views) {
    if (name == (shows_messages(known.which) ? known.noun : known.name)) return known.which;
  }
  return std::nullopt;
}

bool is_architecture(std::string_view name) {
  const std::optional<architecture_range> range = parse_range(name, as_option);
  return range && range->what == architecture_range::kind::exactly;
}

std::string kernel_name(std::string_view entry_name) { return binary::kernel_name(entry_name); }

}  // namespace ktest::detail::codegen
