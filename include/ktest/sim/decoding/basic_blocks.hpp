// Finds a function's basic blocks, and lays them out.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <ktest/sim/decoding/block_order.hpp>
#include <ktest/sim/decoding/draft.hpp>

namespace ktest::detail::sim::decoding {

[[nodiscard]] inline bool ends_block(const instruction& last) {
  return last.control == control_flow::branch || last.control == control_flow::indexed_branch ||
         last.control == control_flow::return_to_caller || last.control == control_flow::exit;
}

[[nodiscard]] inline bool is_guarded(const instruction& each) { return each.guard.held_in == bank::registers; }

/// The last instruction must leave the function.
[[nodiscard]] inline std::vector<basic_block> find_blocks(const function_draft& function) {
  const std::vector<draft_instruction>& all = function.instructions;
  std::vector<bool> starts(all.size() + 1);
  for (const auto& [statement, position] : function.labels) starts[position] = true;
  std::vector<basic_block> blocks;
  std::vector<std::size_t> block_at(all.size());
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (index == 0 || starts[index] || ends_block(all[index - 1])) blocks.push_back({index});
    blocks.back().end = index + 1;
    block_at[index] = blocks.size() - 1;
  }
  for (basic_block& each : blocks) {
    const instruction& last = all[each.end - 1];
    const auto add = [&](std::int64_t label) { each.successors.push_back(block_at[function.labels.at(label)]); };
    if (last.control == control_flow::branch) add(last.immediate);
    if (last.control == control_flow::indexed_branch) {
      for (const std::int64_t label : function.result.branch_tables[static_cast<std::size_t>(last.immediate)])
        add(label);
    }
    each.falls_through = !ends_block(last) || is_guarded(last);
    if (each.falls_through) each.successors.push_back(block_at[each.end]);
  }
  return blocks;
}

/// Reorders the instructions by `block_order`, and returns the blocks in that order. Branch targets become instruction
/// indices.
[[nodiscard]] inline std::vector<basic_block> arrange_blocks(function_draft& function) {
  std::vector<basic_block> blocks = find_blocks(function);
  const std::vector<std::size_t> order = block_order(blocks).find();
  std::vector<std::size_t> rank(blocks.size());
  for (std::size_t index = 0; index < order.size(); ++index) rank[order[index]] = index;

  const std::vector<draft_instruction> before = std::exchange(function.instructions, {});
  std::vector<draft_instruction>& after = function.instructions;
  std::vector<basic_block> arranged;
  for (const std::size_t index : order) {
    basic_block& next = blocks[index];
    for (std::size_t& successor : next.successors) successor = rank[successor];
    arranged.push_back({after.size(), 0, next.successors});
    after.insert(after.end(), &before[next.begin], &before[next.begin] + (next.end - next.begin));
    if (next.end != next.begin && after.back().control == control_flow::branch)
      after.back().immediate = static_cast<std::int64_t>(next.successors.front());
    if (next.end != next.begin && after.back().control == control_flow::indexed_branch) {
      std::vector<std::int64_t>& table =
          function.result.branch_tables[static_cast<std::size_t>(after.back().immediate)];
      std::transform(next.successors.data(), next.successors.data() + table.size(), table.begin(),
                     [](std::size_t each) { return static_cast<std::int64_t>(each); });
    }
    if (next.falls_through && next.successors.back() != arranged.size()) {
      draft_instruction& jump = after.emplace_back();
      jump.control = control_flow::branch;
      jump.immediate = static_cast<std::int64_t>(next.successors.back());
      jump.statement = before[next.end != next.begin ? next.end - 1 : next.begin].statement;
    }
    arranged.back().end = after.size();
  }
  const auto resolve = [&](std::int64_t& target) {
    target = static_cast<std::int64_t>(arranged[static_cast<std::size_t>(target)].begin);
  };
  for (instruction& each : after) {
    if (each.control == control_flow::branch) resolve(each.immediate);
    if (each.control != control_flow::indexed_branch) continue;
    for (std::int64_t& target : function.result.branch_tables[static_cast<std::size_t>(each.immediate)])
      resolve(target);
  }
  return arranged;
}

}  // namespace ktest::detail::sim::decoding
