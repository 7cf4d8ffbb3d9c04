// Finds the loads whose value some threads may never use, such as `x[min(i, n - 1)]` before `if (i < n)`.
//
// A load counts only if nothing between it and its uses can synchronise, so that a tool may treat it as if it happened
// at its first use.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <ktest/sim/decoding/registers.hpp>

namespace ktest::detail::sim::decoding {

class speculative_loads {
 public:
  /// The function's blocks must be arranged, and its registers not yet allocated.
  explicit speculative_loads(function_draft& function)
      : function_(function),
        all_(function.instructions),
        uses_(function.registers),
        writes_(function.registers),
        branches_to_(all_.size() + 1) {
    for (std::size_t index = 0; index < all_.size(); ++index) {
      for_each_register(function, all_[index], [&](const operand& used) {
        (used.is_written ? writes_ : uses_)[used.offset].push_back(index);
      });
      if (all_[index].control == control_flow::branch)
        branches_to_[static_cast<std::size_t>(all_[index].immediate)].push_back(index);
    }
  }

  void mark() {
    if (!function_.result.branch_tables.empty()) return;
    for (std::size_t index = 0; index < all_.size(); ++index) {
      const instruction& load = all_[index];
      const ptx::space space = load.memory.space;
      const bool can_race = space == ptx::space::generic || space == ptx::space::global || space == ptx::space::shared;
      if (load.data.kind == dependence::transfers && load.memory.reads && load.memory.order == ordering::weak &&
          can_race && !load.memory.is_non_coherent && !is_guarded(load))
        examine(index);
    }
  }

 private:
  using index_list = std::vector<std::size_t>;

  static constexpr std::size_t furthest_use = 1000;

  void examine(std::size_t load) {
    index_list uses;
    bool is_only_source = true;
    for_each_register(function_, all_[load], [&](const operand& result) {
      if (!result.is_written) return;
      is_only_source &= writes_[result.offset].size() == 1;
      for (const std::size_t each : uses_[result.offset]) uses.push_back(each);
    });
    std::size_t last = load;
    for (const std::size_t each : uses) {
      if (each <= load || each > load + furthest_use || !can_be_skipped(load, each)) return;
      last = std::max(last, each);
    }
    if (!is_only_source || last == load) return;
    for (std::size_t index = load + 1; index <= last; ++index) {
      if (index != last && synchronises(all_[index])) return;
      for (const std::size_t branch : branches_to_[index]) {
        if (branch < load || branch >= index) return;
      }
    }
    all_[load].last_use = static_cast<std::uint16_t>(last - load);
    for (const std::size_t each : uses) all_[each].uses_speculative_load = true;
  }

  [[nodiscard]] bool can_be_skipped(std::size_t load, std::size_t use) const {
    if (is_guarded(all_[use]) || all_[use].data.kind == dependence::selects) return true;
    for (std::size_t index = load + 1; index < use; ++index) {
      const instruction& each = all_[index];
      if (each.control == control_flow::exit) return true;
      if (each.control == control_flow::branch && static_cast<std::size_t>(each.immediate) > use) return true;
    }
    return false;
  }

  [[nodiscard]] static bool synchronises(const instruction& each) {
    const bool only_moves = each.control == control_flow::next || each.control == control_flow::branch ||
                            each.control == control_flow::exit;
    return !only_moves || each.memory.order != ordering::weak || each.data.kind >= dependence::consumes;
  }

  function_draft& function_;
  std::vector<draft_instruction>& all_;
  std::vector<index_list> uses_;  // of each register
  std::vector<index_list> writes_;
  std::vector<index_list> branches_to_;  // each instruction
};

}  // namespace ktest::detail::sim::decoding
