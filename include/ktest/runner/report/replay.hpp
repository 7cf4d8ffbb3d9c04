// The command that shows a failure again.
#pragma once

#include <map>
#include <string>
#include <vector>

#include <ktest/runner/cli/settings.hpp>
#include <ktest/runner/format/escape.hpp>
#include <ktest/runner/report/result.hpp>
#include <ktest/support/number.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::runner::report {

/// Runs only that test, at the loop values of its first failure, with the settings that affect its result.
[[nodiscard]] inline std::string replay_command(const cli::settings& run, const test_result& result) {
  std::string command = format::shell_word(run.program) + " --test=" + format::shell_word(result.name);

  std::vector<std::string> groups;
  std::map<std::string, std::string> simulator = run.simulator;
  simulator.erase("coverage");
  for (const iteration& each : result.failures.front().inside) {
    if (each.what == iteration::kind::group) groups.push_back(each.value);
    if (each.what != iteration::kind::value) continue;
    if (each.label == cli::schedule_label && simulator.erase("schedules") != 0) {
      simulator["seed"] = each.value;
    } else {
      command += " --param=" + format::shell_word(each.label + "=" + each.value);
    }
  }
  if (!groups.empty()) command += " --group-size=" + support::join(groups, ",");
  // After a fault it is not known whether a kernel used the seed.
  if (result.used_seed || run.seed != 0) command += " --seed=" + std::to_string(run.seed);

  if (run.compile_only) command += " --compile-only";
  if (run.require_gpu) command += " --require-gpu";
  if (run.no_skips) command += " --no-skips";
  if (run.runs_marked_skips()) command += " --no-skip";
  if (run.device != 0) command += " --device=" + std::to_string(run.device);
  for (const auto& [name, value] : simulator) command += " --sim-" + name + "=" + format::shell_word(value);
  if (run.timeout) command += " --timeout=" + support::shortest_text(*run.timeout);

  const codegen::settings& code = run.code;
  std::vector<std::string> flags;
  flags.reserve(code.compiler_flags.size());
  for (const std::string& flag : code.compiler_flags) flags.push_back(format::shell_word(flag));
  const auto add = [&](const char* name, const std::string& value) {
    command += value.empty() ? "" : name + format::shell_word(value);
  };
  add(" --arch=", support::join(code.further_architectures, ","));
  add(" --compiler=", code.compiler);
  add(" --compiler-flags=", support::join(flags, " "));
  add(" --source-root=", code.source_root);
  add(" --cuda-path=", code.cuda_path);
  return command;
}

}  // namespace ktest::detail::runner::report
