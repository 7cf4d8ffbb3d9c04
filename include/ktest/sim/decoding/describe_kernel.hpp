// Collects the facts of a `kernel` from its PTX, and from that of the functions that it can reach.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <unordered_set>
#include <vector>

#include <ktest/ptx/declaration.hpp>
#include <ktest/sim/decoding/binding.hpp>
#include <ktest/sim/decoding/shared_layout.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::decoding {

using namespace memory;

/// Places the variables one after another from `end` on, each at its alignment, and advances `end`.
[[nodiscard]] inline std::vector<slot> lay_out(const std::vector<ptx::declaration>& declared, std::uint64_t& end) {
  std::vector<slot> slots;
  for (const ptx::declaration& each : declared) {
    slots.push_back({round_up(end, each.alignment), each.bytes()});
    end = slots.back().offset + slots.back().size;
  }
  return slots;
}

[[nodiscard]] inline bool calls_indirectly(const function& caller) {
  const std::vector<ptx::statement>& body = caller.source().body;
  return std::any_of(body.begin(), body.end(), [](const ptx::statement& each) {
    return each.name == ".callprototype" || each.name == ".calltargets";
  });
}

/// The functions and variables that an entry can reach. An indirect call reaches whatever `address_taken()` gives.
template <class Symbols>
[[nodiscard]] std::vector<const symbol*> reachable_from(const symbol& entry, Symbols address_taken) {
  std::vector<const symbol*> found{&entry};
  std::unordered_set<const symbol*> seen{&entry};
  const auto add = [&](const symbol* next) {
    const bool is_other_kernel = next != nullptr && next->callee != nullptr && next->callee->is_kernel();
    if (next != nullptr && !is_other_kernel && seen.insert(next).second) found.push_back(next);
  };
  bool has_indirect_calls = false;
  for (std::size_t index = 0; index < found.size(); ++index) {  // NOLINT(modernize-loop-convert): it grows
    const symbol& user = *found[index];
    if (user.source == nullptr) continue;
    for (const std::string_view name : user.source->references) add(user.home->find(name));
    if (user.callee == nullptr) continue;
    for (const auto& [place, variable] : user.callee->variables) add(variable);
    if (has_indirect_calls || !calls_indirectly(*user.callee)) continue;
    has_indirect_calls = true;
    for (const symbol* target : address_taken()) add(target);
  }
  return found;
}

/// Throws `ptx::syntax_error`.
[[nodiscard]] inline kernel describe_kernel(function& entry, const std::vector<const symbol*>& reachable) {
  const ptx::signature declared = ptx::declaration_reader(entry.source().text).take_signature();
  kernel result;
  result.name = entry.self->name;
  result.entry = &entry;
  result.definition = &entry.source();
  result.module = &entry.self->home->parsed;
  result.parameters = lay_out(declared.parameters, result.parameter_bytes);
  result.max_threads = declared.most_threads[0] * declared.most_threads[1] * declared.most_threads[2];
  result.required_threads = declared.required_threads;
  result.clusters = declared.clusters;

  shared_demands demands;
  for (const symbol* each : reachable) {
    if (each->space == ptx::space::constant) result.constant_bytes += each->size;
    if (each->space == ptx::space::shared && each->problem.empty()) {
      demands.has_dynamic |= each->address == symbol::dynamic_shared;
      if (each->address != symbol::dynamic_shared) result.shared_variables.push_back({each});
    }
    if (each->callee == nullptr) continue;
    result.functions.push_back(each->callee);
    if (!each->callee->is_defined()) {
      result.uses_heap |= each->name == "malloc" || each->name == "free";
      result.uses_printf |= each->name == "vprintf";
    }
    for (const ptx::statement& line : each->source->body) {
      if (line.what == ptx::statement::kind::instruction) {
        demands.has_descriptors = result.uses_wgmma |= support::starts_with(line.name, "wgmma");
        result.uses_async_proxy |= result.uses_wgmma || support::contains(line.name, "async.bulk");
        result.addresses_cluster |= support::contains(line.name, "cluster") ||
                                    support::starts_with(line.name, "mapa") ||
                                    support::starts_with(line.name, "getctarank");
      }
      if (line.name != ".local") continue;
      static_cast<void>(lay_out(ptx::declaration_reader(line.text).take_variables(), result.local_bytes));
    }
  }
  std::sort(result.shared_variables.begin(), result.shared_variables.end(),
            [](const placed_variable& left, const placed_variable& right) {
              return left.declared->address < right.declared->address;
            });
  for (const placed_variable& each : result.shared_variables)
    result.static_shared_bytes = round_up(result.static_shared_bytes, each.declared->alignment) + each.declared->size;
  lay_out_shared(result, demands);
  return result;
}

}  // namespace ktest::detail::sim::decoding
