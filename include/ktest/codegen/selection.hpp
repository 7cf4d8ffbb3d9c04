// Which of a kernel's code an inquiry looks at, and what it has to leave out.
#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <ktest/binary/common/architecture.hpp>
#include <ktest/binary/common/kernel_name.hpp>
#include <ktest/binary/nvidia/ptxas.hpp>
#include <ktest/codegen/architectures.hpp>
#include <ktest/codegen/evidence.hpp>
#include <ktest/codegen/module_code.hpp>

namespace ktest::detail::codegen {

/// One kernel on one architecture.
struct instance {
  const kernel* entry;
  binary::architecture target;
  kernel_code code{};                            // for ptxas to assemble, unless it is empty
  const binary::nvidia::image* cubin = nullptr;  // the program's own machine code, where that is what counts
  bool is_measured = false;                      // ptxas's report and cubin are wanted

  [[nodiscard]] bool has_ptx() const { return !code.functions.empty(); }
  [[nodiscard]] binary::architecture written_for() const {
    return has_ptx() ? code.functions.front().image->target : target;
  }
  [[nodiscard]] bool is_debug() const {
    const auto is_debug_ptx = [](const ptx_definition& function) { return function.image->parsed.is_debug; };
    return (cubin != nullptr && cubin->is_debug) ||
           std::any_of(code.functions.begin(), code.functions.end(), is_debug_ptx);
  }
};

/// The kernel's latest PTX that can be assembled for the target, as the driver would choose. Null if there is none.
[[nodiscard]] inline const ptx_definition* ptx_for(const kernel& entry, binary::architecture target) {
  const ptx_definition* best = nullptr;
  for (const ptx_definition& code : entry.ptx) {
    if (!code.image->target.ptx_serves(target)) continue;
    if (best == nullptr || best->image->target < code.image->target) best = &code;
  }
  return best;
}

/// For each of `further` architectures that the kernel was not built for, its older PTX.
[[nodiscard]] inline std::vector<instance> further_instances(const kernel& entry,
                                                             const std::set<binary::architecture>& further,
                                                             evidence& found) {
  std::vector<instance> result;
  for (const binary::architecture target : further) {
    const ptx_definition* const code = ptx_for(entry, target);
    if (target.is_amd || entry.cubins.count(target) != 0 || (code != nullptr && code->image->target == target))
      continue;
    if (code != nullptr) result.push_back({&entry, target, entry.owner->code_from(*code)});
    if (code == nullptr)
      found.notes.insert("not assembled for " + target.name() + ": the program has no PTX that suits it");
  }
  return result;
}

/// The instances whose PTX is looked at, then those that are only assembled.
[[nodiscard]] inline std::vector<instance> select_ptx(const kernel& entry, const inquiry& asked,
                                                      const std::set<binary::architecture>& further, evidence& found) {
  std::vector<instance> result;
  std::set<binary::architecture> without_ptx;
  for (const auto& [target, cubin] : entry.cubins) {
    found.present.insert(target);
    if (asked.applies(target)) without_ptx.insert(target);
  }
  for (const ptx_definition& code : entry.ptx) {
    found.present.insert(code.image->target);
    without_ptx.erase(code.image->target);
    if (asked.applies(code.image->target)) result.push_back({&entry, code.image->target, entry.owner->code_from(code)});
  }
  if (asked.wanted_for == inquiry::purpose::check && result.empty()) {
    for (const binary::architecture target : without_ptx) {
      found.faults.push_back({binary::reported_name(entry.entry_name), target, "the program has no PTX for the kernel",
                              "it holds only machine code; " + how_to_embed_ptx(target)});
    }
  } else if (asked.wanted_for == inquiry::purpose::check && !without_ptx.empty()) {
    found.notes.insert("not checked for " + names_of(without_ptx) + ": the program has no PTX for that");
  }
  for (instance& older : further_instances(entry, further, found)) {
    if (asked.applies(older.written_for())) result.push_back(std::move(older));
  }
  return result;
}

/// SASS is the program's own where it has some. Resources need ptxas's report, and under -rdc the device link too.
[[nodiscard]] inline std::vector<instance> select_machine_code(const kernel& entry, const inquiry& asked,
                                                               const std::set<binary::architecture>& further,
                                                               evidence& found) {
  std::vector<instance> all;
  all.reserve(entry.cubins.size());
  for (const auto& [target, cubin] : entry.cubins) all.push_back({&entry, target, {}, cubin});
  for (const ptx_definition& code : entry.ptx) {
    const auto is_its = [&](const instance& built) { return built.target == code.image->target; };
    const auto built = std::find_if(all.begin(), all.end(), is_its);
    if (built != all.end() && (asked.looked_at == view::sass || entry.owner->is_optimised_in_link())) continue;
    instance& own = built != all.end() ? *built : all.emplace_back(instance{&entry, code.image->target});
    own.code = entry.owner->code_from(code);
    if (!binary::nvidia::is_relocatable(code.image->ptxas_options)) own.cubin = nullptr;
  }
  for (instance& older : further_instances(entry, further, found)) all.push_back(std::move(older));
  std::sort(all.begin(), all.end(), [](const instance& a, const instance& b) { return a.target < b.target; });

  std::vector<instance> result;
  for (instance& each : all) {
    found.present.insert(each.target);
    each.is_measured = true;
    if (asked.applies(each.target)) result.push_back(std::move(each));
  }
  return result;
}

[[nodiscard]] inline std::vector<instance> select(const std::vector<const kernel*>& kernels, const inquiry& asked,
                                                  const std::set<binary::architecture>& further, evidence& found) {
  std::vector<instance> result;
  for (const kernel* const entry : kernels) {
    for (instance& each :
         (asked.looked_at == view::ptx ? select_ptx : select_machine_code)(*entry, asked, further, found)) {
      if (asked.wanted_for == inquiry::purpose::check && each.is_debug()) {
        found.obstacle = built_for_debugging;
        continue;
      }
      if (each.written_for() != each.target) found.notes.insert(older_ptx_note(each.target, each.written_for()));
      result.push_back(std::move(each));
    }
  }
  return result;
}

}  // namespace ktest::detail::codegen
