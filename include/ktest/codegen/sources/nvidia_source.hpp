// Assembles the PTX that a source was compiled to, and then prints, disassembles or measures it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <ktest/binary/nvidia/fat_binary.hpp>
#include <ktest/codegen/nvidia/ptxas_error_map.hpp>
#include <ktest/codegen/nvidia/resources.hpp>
#include <ktest/codegen/sources/source_build.hpp>
#include <ktest/ptx/print.hpp>

namespace ktest::detail::codegen::sources {

/// Every member throws `failed` and `skipped`.
class nvidia_source {
 public:
  nvidia_source(const source_file& source, source_build& build, const settings& chosen, const time_limit& limit)
      : source_(source), build_(build), settings_(chosen), limit_(limit) {}

  /// `compiled` is the job's output. It is assembled for each of the targets.
  void add_listing(const compilation& job, std::string compiled, const architecture_set& targets, view looked_at,
                   bool keeps_empty_lines, query_result& found) {
    std::string options = ptxas_options_in(job.flags, source_.written_in);
    try {
      if (source_.written_in != language::ptx && !job.tool.is_clang) {
        const binary::nvidia::image stored = ptx_image_in(compiled, job.target);
        options = stored.ptxas_options;
        compiled = std::string(binary::until_nul(stored.payload));
      }
      const architecture_range stated = stated_target(compiled);
      std::optional<nvidia::machine_code> made;
      for (const architecture target : targets) {
        try {
          step_result step = build_.assembled(compiled, options, target, job.tool.program);
          if (!step.succeeded)
            throw failed(nvidia::does_not_assemble, nvidia::ptxas_error_text(compiled, step.printed));
          if (stated && stated.first != target) found.note_older_ptx(target, stated.first);
          found.assembled_for.add(target);
          made.emplace(std::move(step.product), target, step.printed);
        } catch (const no_ptxas& reason) {
          found.why_not_assembled = reason.what();
        }
      }
      const nvidia::module_code code(job.target, options, std::move(compiled));
      if (looked_at == view::ptx) found.listings.add(ptx_listing(code.only_image(), keeps_empty_lines));
      if (looked_at != view::ptx && made) found.listings.add(machine_code_listing(code, *made, looked_at));
    } catch (const binary::malformed& error) {
      throw failed("what the compiler wrote cannot be read", error.what());
    } catch (const ptx::syntax_error& error) {
      throw failed("the PTX cannot be read", error.what());
    }
  }

  /// Continues a step that made PTX by running ptxas on it.
  [[nodiscard]] step_result with_assembly(const compilation& job, step_result step) {
    try {
      const step_result assembly =
          build_.assembled(step.product, ptxas_options_in(job.flags, source_.written_in), job.target, "");
      step.succeeded = assembly.succeeded;
      for (const std::string_view line : support::lines(assembly.printed)) {
        const bool is_report = support::starts_with(line, "ptxas info") || support::starts_with(line, " ");
        if (!is_report) step.printed.append(line).push_back('\n');
      }
    } catch (const no_ptxas& reason) {
      throw skipped(std::string("not assembled: ") + reason.what());
    }
    step.messages = read_diagnostics(step.printed);
    return step;
  }

 private:
  static binary::nvidia::image ptx_image_in(const std::string& fat_binary, architecture target) {
    for (const binary::nvidia::image& stored : binary::nvidia::read_fat_binary(fat_binary)) {
      if (stored.kind == binary::nvidia::image_kind::ptx && stored.target == target &&
          stored.method == binary::compression::none)
        return stored;
    }
    throw binary::malformed("it holds no plain PTX for " + target.name());
  }

  [[nodiscard]] code_listing ptx_listing(const nvidia::ptx_image& image, bool keeps_empty_lines) const {
    return {source_.name,
            image.target,
            ptx::plain_text(image.parsed, keeps_empty_lines),
            {},
            support::all_of(image.parsed.definitions, ptx::does_nothing)};
  }

  [[nodiscard]] code_listing machine_code_listing(const nvidia::module_code& code, nvidia::machine_code& made,
                                                  view looked_at) const {
    code_listing result{source_.name, code.only_image().target};
    if (looked_at == view::sass) {
      binary::nvidia::sass_text sass = made.sass("", settings_.cuda_path, limit_);
      result.text = std::move(sass.text);
      result.does_nothing = sass.does_nothing;
      return result;
    }
    const auto assembled = [&](const nvidia::ptx_image&) -> nvidia::machine_code& { return made; };
    for (const std::string& name : code.entry_names().names()) {
      result.kernels.add(nvidia::resources_of(code.code_from(code.kernels().find(name)->ptx[0]), assembled, nullptr));
    }
    if (result.kernels.empty()) throw failed("the source has no kernel", "resources are those of a kernel");
    return result;
  }

  const source_file& source_;
  source_build& build_;
  const settings& settings_;
  const time_limit& limit_;
};

}  // namespace ktest::detail::codegen::sources
