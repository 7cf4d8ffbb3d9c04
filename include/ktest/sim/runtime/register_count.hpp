// How many registers a kernel takes. Only NVIDIA's assembler knows, so it is asked, where it is installed.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include <ktest/binary/nvidia/ptxas.hpp>
#include <ktest/binary/nvidia/ptxas_report.hpp>
#include <ktest/binary/nvidia/toolkit.hpp>
#include <ktest/ptx/module.hpp>
#include <ktest/ptx/print.hpp>
#include <ktest/support/run_tool.hpp>

namespace ktest::detail::sim::runtime {

/// The kernel, and all that it refers to, directly or not.
[[nodiscard]] inline std::unordered_set<const ptx::definition*> reached_from(const ptx::module& whole,
                                                                             const ptx::definition& entry) {
  std::unordered_set<const ptx::definition*> reached{&entry};
  for (std::vector<const ptx::definition*> waiting{&entry}; !waiting.empty();) {
    const std::vector<std::string_view>& names = waiting.back()->references;
    waiting.pop_back();
    for (const ptx::definition& each : whole.definitions) {
      const bool is_named = std::find(names.begin(), names.end(), each.name) != names.end();
      if (is_named && reached.insert(&each).second) waiting.push_back(&each);
    }
  }
  return reached;
}

/// 0 when no ptxas on this machine assembles the kernel.
[[nodiscard]] inline int count_registers(const ptx::module& whole, const ptx::definition& entry,
                                         binary::architecture target, std::string_view stored_options) {
  constexpr double patience_seconds = 600;
  support::tool_call call{"", binary::nvidia::ptxas_arguments(target, stored_options, {entry.name}),
                          ptx::text_with_only(whole, reached_from(whole, entry)), patience_seconds};
  call.arguments.emplace_back("-v");
  for (const std::string& path : binary::nvidia::find_tools("ptxas", "")) {
    call.program = path;
    const binary::nvidia::ptxas_report report = binary::nvidia::read_ptxas_report(support::run_tool(call).output);
    const auto found = report.entries.find(entry.name);
    if (found != report.entries.end()) return static_cast<int>(found->second.registers);
  }
  return 0;
}

}  // namespace ktest::detail::sim::runtime
