// The simulator, if the program holds one, and its settings.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <ktest/core/simulator.hpp>
#include <ktest/runner/cli/settings.hpp>
#include <ktest/runner/execution/registry.hpp>

namespace ktest::detail::runner::execution {

/// Null with the vendor's own runtime.
[[nodiscard]] inline const core::simulator* find_simulator() {
  const core::backend* const backend = program_registry().backend;
  return backend != nullptr ? backend->find_simulator() : nullptr;
}

/// Passes the --sim-* flags on, and stores the schedules that they ask for in `run`.
inline void configure_simulator(cli::settings& run) {
  const core::simulator* const simulator = find_simulator();
  if (simulator != nullptr && simulator->version < core::simulator::current_version) {
    throw cli::usage_error("the simulator is from an older release of ktest than this program: use the same release");
  }
  for (const auto& [name, value] : run.simulator) {
    const char* const error =
        simulator != nullptr ? simulator->set(name.c_str(), value.c_str())
                             : "this program holds no simulator; link in a .cpp file that includes <ktest/sim.hpp>";
    if (error != nullptr)
      throw cli::usage_error(std::string(name == "coverage" ? "--" : "--sim-")
                                 .append(name)
                                 .append("=")
                                 .append(value)
                                 .append(": ")
                                 .append(error));
  }
  if (simulator != nullptr) run.schedules = simulator->take_over();
}

[[nodiscard]] inline std::vector<std::string> disabled_checks() {
  std::vector<std::string> names;
  const core::simulator* const simulator = find_simulator();
  while (const char* const name = simulator != nullptr ? simulator->disabled_check(names.size()) : nullptr)
    names.emplace_back(name);
  return names;
}

[[nodiscard]] inline std::vector<std::string> suppression_lines() {
  std::vector<std::string> lines;
  const core::simulator* const simulator = find_simulator();
  while (const char* const text = simulator != nullptr ? simulator->suppression(lines.size()).text : nullptr)
    lines.emplace_back(text);
  return lines;
}

}  // namespace ktest::detail::runner::execution
