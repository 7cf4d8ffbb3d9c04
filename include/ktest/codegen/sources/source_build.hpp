// Runs the compiler and ptxas on one source, and interprets how they ended.
#pragma once

#include <elf.h>

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/binary/nvidia/ptxas.hpp>
#include <ktest/codegen/sources/arguments.hpp>
#include <ktest/codegen/sources/diagnostics.hpp>
#include <ktest/support/run_tool.hpp>

namespace ktest::detail::codegen::sources {

/// A run of a tool that either made its product or found an error in the source.
struct step_result {
  bool succeeded;
  std::string printed;
  diagnostics messages;
  std::string product;
};

/// No ptxas is installed, or none suits the PTX. what() says which.
struct no_ptxas : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline constexpr std::size_t most_message_lines = 40;

/// Throws `failed` and `skipped` for any other run.
[[nodiscard]] inline step_result step_of(const support::tool_result& run, architecture target) {
  using kind = support::tool_result::kind;
  step_result result{run.outcome == kind::succeeded, run.output, read_diagnostics(run.output), run.product};
  const diagnostics& said = result.messages;
  const auto tool_failure = [&](const std::string& heading, const std::string& remedy = "") {
    return failed(heading, run.summary + "\n" + support::first_lines(run.output, most_message_lines) + remedy);
  };
  if (run.outcome == kind::not_started) throw tool_failure("the compiler cannot be started");
  if (run.is_cut) throw tool_failure("the compiler printed more than 1 MiB, which cannot all be checked");
  if (run.outcome == kind::overran)
    throw tool_failure("the compiler ran out of time", "if it needs longer, raise --timeout");
  if (result.succeeded) return result;
  if (run.was_signalled) throw tool_failure("the compiler crashed");
  if (!said.unknown_target.empty()) {
    throw skipped("the compiler does not know " + target.name() + " (" + said.unknown_target + ")");
  }
  if (!said.missing_toolkit.empty()) throw skipped("the compiler lacks its toolkit (" + said.missing_toolkit + ")");
  if (!said.other_cause.empty()) throw tool_failure(said.other_cause);
  if (!said.has_source_error) throw tool_failure("the compiler failed, but named no error in the source");
  return result;
}

/// Nothing parses an object or IR, so this checks that they are what was asked for.
[[nodiscard]] inline bool is_finished(const compilation& job, std::string_view product) {
  if (job.wanted == output_kind::ir) return support::contains(product, "\ntarget triple = ");
  const bool is_object = job.wanted == output_kind::object || (job.is_opencl && job.target.is_amd);
  return !is_object || support::starts_with(product, ELFMAG);
}

/// Runs nothing twice. Every member throws `failed`, `skipped` and std::system_error.
class source_build {
 public:
  source_build(const source_file& source, const settings& chosen, const time_limit& limit)
      : source_(source), settings_(chosen), limit_(limit) {}

  /// Compiles in parallel, as far as there are cores.
  void prepare(const support::stable_list<compilation>& jobs) {
    support::stable_list<const compilation*> missing;
    for (const compilation& job : jobs) {
      if (runs_.find(key_of(job)) == nullptr) missing.add(&job);
    }
    if (missing.empty()) return;
    const double seconds = limit_.allow_for(missing.size()) / static_cast<double>(missing.size());
    support::tool_runs compilers;
    words outputs;
    for (const compilation* const job : missing) {
      outputs.push_back(directory().fresh_path("-output"));
      words arguments = arguments_for(*job, settings_, directory());
      append(arguments, {"-o", outputs.back()});
      support::tool_call call = directory().call(job->tool.program, arguments);
      call.seconds = seconds;
      compilers.emplace(std::move(call));
    }
    support::run_tools(compilers, settings_.tools_at_once);
    for (std::size_t index = 0; index < missing.size(); ++index) {
      support::tool_result& run = runs_.find_or_add(key_of(*missing[index]), std::move(compilers[index].result()));
      run.output = directory().restore_paths(std::move(run.output));
      run.product = support::read_file(outputs[index]).value_or("");
    }
    limit_.restart();
  }

  /// The job must have been prepared.
  [[nodiscard]] step_result compiled(const compilation& job) {
    const support::tool_result& run = *runs_.find(key_of(job));
    step_result result = step_of(run, job.target);
    if (result.succeeded && result.product.empty()) throw failed("the compiler wrote nothing", run.summary);
    if (result.succeeded && !is_finished(job, result.product)) {
      throw failed("the compiler stopped early, so not all was compiled",
                   "it wrote something other than what it was asked for; leave out flags such as -E, -M, -S and -ptx");
    }
    return result;
  }

  /// The product is the cubin. The ptxas beside the compiler is tried first. Also throws `no_ptxas`.
  [[nodiscard]] step_result assembled(const std::string& ptx, const std::string& options, architecture target,
                                      const std::string& compiler) {
    words programs;
    const std::string sibling = support::parent_of(support::real_path(compiler)) + "/ptxas";
    if (!compiler.empty() && settings_.cuda_path.empty() && support::is_file(sibling)) programs.push_back(sibling);
    append(programs, binary::nvidia::find_tools("ptxas", settings_.cuda_path));

    std::string problem = binary::nvidia::tool_is_missing("ptxas", settings_.cuda_path);
    for (const std::string& program : programs) {
      support::tool_call call{program,
                              binary::nvidia::ptxas_arguments(target, options, {}, support::tool_product_path),
                              ptx,
                              limit_.allow_for(1),
                              std::size_t{1} << 20,
                              true};
      call.arguments.push_back("-v");
      const std::string key = support::join(std::vector<std::string>{program, target.name(), options, ptx}, separator);
      const support::tool_result* run = runs_.find(key);
      if (run == nullptr) run = &runs_.find_or_add(key, support::run_tool(std::move(call)));
      limit_.restart();
      const std::string unfit = binary::nvidia::why_unfit(*run, program);
      // Here the options are the user's own, so one that ptxas does not know is a mistake.
      if (unfit.empty() || support::contains(unfit, "Unknown option")) return step_of(*run, target);
      problem = "no ptxas suits this PTX for " + target.name() + " (" + unfit + ")";
    }
    throw no_ptxas(problem);
  }

 private:
  static constexpr std::string_view separator{"\0", 1};  // of a key's parts

  compile_directory& directory() { return directory_ ? *directory_ : directory_.emplace(source_); }

  std::string key_of(const compilation& job) {
    return job.tool.program + '\0' + support::join(arguments_for(job, settings_, directory()), separator);
  }

  const source_file& source_;
  const settings& settings_;
  const time_limit& limit_;
  std::optional<compile_directory> directory_;
  support::stable_map<support::tool_result> runs_;  // by program and arguments
};

}  // namespace ktest::detail::codegen::sources
