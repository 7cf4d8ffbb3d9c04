// From the PTX of a source to its specimen: assembled, then shown, disassembled or measured.
#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <variant>

#include <ktest/binary/nvidia/fat_binary.hpp>
#include <ktest/codegen/blame.hpp>
#include <ktest/codegen/evidence.hpp>
#include <ktest/codegen/nvidia_resources.hpp>
#include <ktest/codegen/sources/source_build.hpp>

namespace ktest::detail::codegen {

/// Every member throws `failed` and `skipped`.
class nvidia_source {
 public:
  nvidia_source(const source_file& source, source_build& build, const settings& chosen, const time_limit& limit)
      : source_(source), build_(build), settings_(chosen), limit_(limit) {}

  /// `compiled` is what the job made. It is assembled for each of the targets.
  void gather(const compilation& job, std::string compiled, const std::set<binary::architecture>& targets,
              view looked_at, evidence& found) {
    std::string options = ptxas_options_in(job.flags, source_.written_in);
    try {
      if (source_.written_in != language::ptx && !job.tool.is_clang)
        std::tie(compiled, options) = ptx_in(compiled, job.target);
      const std::optional<binary::architecture> stated = stated_target(compiled);
      std::optional<machine_code> made;
      for (const binary::architecture target : targets) {
        auto assembly = build_.assembled(compiled, options, target, job.tool.program);
        auto* const step = std::get_if<step_result>(&assembly);
        if (step == nullptr) {
          found.unassembled = std::get<std::string>(assembly);
          continue;
        }
        if (!step->succeeded) throw failed(does_not_assemble, ptxas_complaints(compiled, step->printed));
        if (stated && *stated != target) found.notes.insert(older_ptx_note(target, *stated));
        found.assembled_for.insert(target);
        made.emplace(std::move(step->product), target, step->printed);
      }
      const module_code code(job.target, options, std::move(compiled));
      if (looked_at == view::ptx || made) found.specimens.push_back(specimen_of(code, made, looked_at));
    } catch (const binary::malformed& error) {
      throw failed("what the compiler wrote cannot be read", error.what());
    } catch (const ptx::syntax_error& error) {
      throw failed("the PTX cannot be read", error.what());
    }
  }

  /// A step that made PTX, continued by ptxas.
  [[nodiscard]] step_result with_assembly(const compilation& job, step_result step) {
    const auto assembly =
        build_.assembled(step.product, ptxas_options_in(job.flags, source_.written_in), job.target, {});
    if (const auto* const obstacle = std::get_if<std::string>(&assembly)) throw skipped("not assembled: " + *obstacle);
    step.succeeded = std::get<step_result>(assembly).succeeded;
    for (const std::string_view line : support::lines(std::get<step_result>(assembly).printed)) {
      const bool is_report = support::starts_with(line, "ptxas info") || support::starts_with(line, " ");
      if (!is_report) step.printed.append(line).push_back('\n');
    }
    step.messages = read_diagnostics(step.printed);
    return step;
  }

 private:
  /// With ptxas's options.
  static std::pair<std::string, std::string> ptx_in(const std::string& fat_binary, binary::architecture target) {
    for (const binary::nvidia::image& stored : binary::nvidia::read_fat_binary(fat_binary)) {
      if (stored.kind == binary::nvidia::image_kind::ptx && stored.target == target &&
          stored.method == binary::compression::none) {
        return {std::string(binary::until_nul(stored.payload)), std::string(stored.ptxas_options)};
      }
    }
    throw binary::malformed("it holds no plain PTX for " + target.name());
  }

  [[nodiscard]] specimen specimen_of(const module_code& code, std::optional<machine_code>& made, view looked_at) const {
    const ptx::module& whole = code.only_image().parsed;
    specimen result{source_.name, code.only_image().target};
    if (looked_at == view::ptx) {
      result.text = ptx::plain_text(whole);
      result.does_nothing = std::all_of(whole.definitions.begin(), whole.definitions.end(), ptx::does_nothing);
    } else if (looked_at == view::sass) {
      binary::nvidia::sass_text sass = made->sass("", settings_, limit_);
      result.text = std::move(sass.text);
      result.does_nothing = sass.does_nothing;
    } else {
      if (code.kernels().empty()) throw failed("the source has no kernel", "resources are those of a kernel");
      const auto assembled = [&](const ptx_image&) -> machine_code& { return *made; };
      for (const auto& [name, entry] : code.kernels()) {
        result.kernels.push_back(resources_of(code.code_from(entry.ptx.front()), assembled, nullptr));
      }
    }
    return result;
  }

  const source_file& source_;
  source_build& build_;
  const settings& settings_;
  const time_limit& limit_;
};

}  // namespace ktest::detail::codegen
