// Runs the compiler and ptxas on one source, and says what their ending means.
#pragma once

#include <elf.h>

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <ktest/binary/nvidia/ptxas.hpp>
#include <ktest/codegen/sources/arguments.hpp>
#include <ktest/codegen/sources/diagnostics.hpp>
#include <ktest/codegen/sources/workshop.hpp>
#include <ktest/support/run_tool.hpp>

namespace ktest::detail::codegen {

/// A tool's run that was about the source: it made its product, or found an error there.
struct step_result {
  bool succeeded;
  std::string printed;
  diagnostics messages;
  std::string product;
};

inline constexpr std::size_t most_message_lines = 40;

/// Throws `failed` and `skipped` for any other run.
[[nodiscard]] inline step_result step_of(const support::tool_result& run, binary::architecture target) {
  using kind = support::tool_result::kind;
  step_result result{run.outcome == kind::succeeded, run.output, read_diagnostics(run.output), run.product};
  const diagnostics& said = result.messages;
  const auto broke = [&](const std::string& heading, const std::string& remedy = "") {
    return failed(heading, run.summary + "\n" + support::first_lines(run.output, most_message_lines) + remedy);
  };
  if (run.outcome == kind::not_started) throw broke("the compiler cannot be started");
  if (run.is_cut) throw broke("the compiler printed more than 1 MiB, which cannot all be checked");
  if (run.outcome == kind::overran) throw broke("the compiler ran out of time", "if it needs longer, raise --timeout");
  if (result.succeeded) return result;
  if (run.was_signalled) throw broke("the compiler crashed");
  if (!said.unknown_target.empty()) {
    throw skipped("the compiler does not know " + target.name() + " (" + said.unknown_target + ")");
  }
  if (!said.missing_toolkit.empty()) throw skipped("the compiler lacks its toolkit (" + said.missing_toolkit + ")");
  if (!said.other_cause.empty()) throw broke(said.other_cause);
  if (!said.blames_source) throw broke("the compiler failed, but named no error in the source");
  return result;
}

/// PTX and fat binaries are judged by those who read them. An object and IR are not read.
[[nodiscard]] inline bool is_finished(const compilation& job, std::string_view product) {
  if (job.wanted == artefact::ir) return support::contains(product, "\ntarget triple = ");
  const bool is_object = job.wanted == artefact::object || (job.is_opencl && job.target.is_amd);
  return !is_object || support::starts_with(product, ELFMAG);
}

/// Runs nothing twice. Every member throws `failed`, `skipped` and std::system_error.
class source_build {
 public:
  source_build(const source_file& source, const settings& chosen, const time_limit& limit)
      : source_(source), settings_(chosen), limit_(limit) {}

  /// Side by side, as far as there are cores.
  void prepare(const std::vector<compilation>& jobs) {
    std::vector<support::tool_call> calls;
    std::vector<std::pair<words, fs::path>> outputs;
    for (const compilation& job : jobs) {
      words arguments = key_of(job);
      if (runs_.count(arguments) != 0) continue;
      outputs.emplace_back(arguments, place().output_path());
      arguments.insert(arguments.end(), {"-o", outputs.back().second});
      calls.push_back(place().call(job.tool.program, {arguments.begin() + 1, arguments.end()}));
    }
    const double seconds = limit_.allow_for(calls.size()) / static_cast<double>(calls.size());
    for (support::tool_call& call : calls) call.seconds = seconds;
    std::vector<support::tool_result> results = support::run_tools(calls, settings_.tools_at_once);
    for (std::size_t index = 0; index < results.size(); ++index) {
      results[index].output = place().restore_paths(std::move(results[index].output));
      results[index].product = support::read_file(outputs[index].second).value_or("");
      runs_.emplace(outputs[index].first, std::move(results[index]));
    }
    limit_.restart();
  }

  /// Of a job that was prepared.
  [[nodiscard]] step_result compiled(const compilation& job) {
    const support::tool_result& run = runs_.at(key_of(job));
    step_result result = step_of(run, job.target);
    if (result.succeeded && result.product.empty()) throw failed("the compiler wrote nothing", run.summary);
    if (result.succeeded && !is_finished(job, result.product)) {
      throw failed("the compiler stopped early, so not all was compiled",
                   "it wrote something else than it was asked for; leave out flags such as -E, -M, -S and -ptx");
    }
    return result;
  }

  /// The product is the cubin. The compiler's own ptxas is tried first. Gives the reason when none suits.
  [[nodiscard]] std::variant<step_result, std::string> assembled(const std::string& ptx, const std::string& options,
                                                                 binary::architecture target,
                                                                 const fs::path& compiler) {
    std::vector<std::string> programs = binary::nvidia::find_tools("ptxas", settings_.cuda_path);
    const fs::path sibling = compiler.empty() ? "" : support::resolved(compiler).parent_path() / "ptxas";
    if (settings_.cuda_path.empty() && support::is_file(sibling)) programs.insert(programs.begin(), sibling);

    std::string obstacle = binary::nvidia::tool_is_missing("ptxas", settings_.cuda_path);
    for (const std::string& program : programs) {
      support::tool_call call{program,
                              binary::nvidia::ptxas_arguments(target, options, {}, support::tool_product_path),
                              ptx,
                              limit_.allow_for(1),
                              std::size_t{1} << 20,
                              true};
      call.arguments.emplace_back("-v");
      const auto [run, is_new] = runs_.try_emplace({program, target.name(), options, ptx});
      if (is_new) run->second = support::run_tool(call);
      limit_.restart();
      const std::string unfit = binary::nvidia::why_unfit(run->second, program);
      // Here the options are the user's own, so one that ptxas does not know is a mistake.
      if (unfit.empty() || support::contains(unfit, "Unknown option")) return step_of(run->second, target);
      obstacle = "no ptxas suits this PTX for " + target.name() + " (" + unfit + ")";
    }
    return obstacle;
  }

 private:
  workshop& place() { return place_ ? *place_ : place_.emplace(source_); }

  words key_of(const compilation& job) {
    words key = arguments_for(job, settings_, place());
    key.insert(key.begin(), job.tool.program);
    return key;
  }

  const source_file& source_;
  const settings& settings_;
  const time_limit& limit_;
  std::optional<workshop> place_;
  std::map<words, support::tool_result> runs_;
};

}  // namespace ktest::detail::codegen
