// What only ptxas knows: whether PTX is valid, and how many registers a kernel takes. It is run if it is installed.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include <ktest/binary/nvidia/ptxas.hpp>
#include <ktest/binary/nvidia/ptxas_report.hpp>
#include <ktest/binary/nvidia/toolkit.hpp>
#include <ktest/ptx/module.hpp>
#include <ktest/ptx/print.hpp>
#include <ktest/sim/device/code_source.hpp>
#include <ktest/support/run_tool.hpp>

namespace ktest::detail::sim::api::cudart {

inline constexpr double ptxas_timeout_seconds = 600;

/// The first error that ptxas finds. Empty also if no ptxas on this machine knows the PTX's version and target.
[[nodiscard]] inline std::string find_ptx_error(const device::ptx_image& image, const device::device_model& model) {
  const binary::architecture target{model.architecture, image.target.variant};
  support::tool_call run{"", binary::nvidia::ptxas_arguments(target, image.assembler_options, {}), image.text,
                         ptxas_timeout_seconds};
  if (!support::contains(image.assembler_options, "-g")) run.arguments.emplace_back("-O0");
  for (const std::string& path : binary::nvidia::find_tools("ptxas", "")) {
    run.program = path;
    const support::tool_result result = support::run_tool(run);
    if (!binary::nvidia::why_unfit(result, path).empty()) continue;
    for (const auto& [line, message] : binary::nvidia::ptxas_errors(result.output)) {
      return (line != 0 ? "line " + std::to_string(line) + ": " : "") + std::string(message);
    }
    break;
  }
  return "";
}

/// Finds the functions and variables of a module that a kernel refers to, directly or not.
class reference_graph {
 public:
  explicit reference_graph(const ptx::module& whole) {
    for (const ptx::definition& each : whole.definitions) by_name_[each.name] = &each;
  }

  /// Adds them and the kernel to `reached`, and returns the size of the functions' text that is new there.
  std::size_t reach(const ptx::definition& from, std::unordered_set<const ptx::definition*>& reached) const {
    if (!reached.insert(&from).second) return 0;
    std::size_t bytes = from.what == ptx::definition::kind::variable ? 0 : from.text.size();
    for (const std::string_view name : from.references) {
      if (const auto found = by_name_.find(name); found != by_name_.end()) bytes += reach(*found->second, reached);
    }
    return bytes;
  }

  /// Whether starting ptxas and reading the module would take longer than assembling the kernel.
  [[nodiscard]] bool is_small(const ptx::definition& entry) const {
    constexpr std::size_t most_bytes = 32 << 10;
    std::unordered_set<const ptx::definition*> reached;
    return reach(entry, reached) <= most_bytes;
  }

 private:
  std::map<std::string_view, const ptx::definition*> by_name_;
};

/// NVIDIA's code. All small kernels of a module are assembled in one run of ptxas, and a large one only if it is
/// needed.
class ptxas_source : public device::code_source {
 public:
  [[nodiscard]] int count_registers(const kernel& code, const device::ptx_image& image,
                                    const device::device_model& model) override {
    // Every program that uses CUB asks for this kernel's attributes, only to learn its target.
    if (ptx::does_nothing(*code.definition) && support::contains(code.name, "EmptyKernel")) return 0;
    const std::string prefix = std::to_string(code.module_index) + " ";
    const std::string key = prefix + std::string(code.name);
    if (const auto known = registers_.find(key); known != registers_.end()) return known->second;

    const reference_graph graph(*code.module);
    const bool is_small = graph.is_small(*code.definition);
    std::vector<std::string_view> entries;
    std::unordered_set<const ptx::definition*> needed;
    for (const ptx::definition& each : code.module->definitions) {
      if (each.what != ptx::definition::kind::kernel || !(is_small ? graph.is_small(each) : &each == code.definition))
        continue;
      entries.push_back(each.name);
      graph.reach(each, needed);
      registers_[prefix + std::string(each.name)] = 0;
    }

    const auto is_needed = [&](const ptx::definition& each) { return needed.count(&each) != 0; };
    const binary::architecture target{model.architecture, image.target.variant};
    support::tool_call run{"", binary::nvidia::ptxas_arguments(target, image.assembler_options, entries),
                           ptx::text_with_only(*code.module, is_needed), ptxas_timeout_seconds};
    run.arguments.emplace_back("-v");
    for (const std::string& path : binary::nvidia::find_tools("ptxas", "")) {
      run.program = path;
      const binary::nvidia::ptxas_report report = binary::nvidia::read_ptxas_report(support::run_tool(run).output);
      for (const std::string_view name : entries) {
        const binary::nvidia::entry_report* const found = report.entries.find(name);
        if (found != nullptr) registers_[prefix + std::string(name)] = static_cast<int>(found->registers);
      }
      if (registers_[key] != 0) break;
    }
    return registers_[key];
  }

 private:
  std::map<std::string, int> registers_;  // by the index of a kernel's image and its name, so they outlast a reset
};

}  // namespace ktest::detail::sim::api::cudart
