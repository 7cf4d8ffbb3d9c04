// A kernel's resources as text: a list for checks to match, and a table for --show.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>

#include <ktest/codegen/model/code_query.hpp>
#include <ktest/support/number.hpp>

namespace ktest::detail::codegen::evaluate {

[[nodiscard]] inline std::string amount_text(std::optional<long long> amount) {
  return amount ? std::to_string(*amount) : "unknown";
}

[[nodiscard]] inline std::string stack_text(const kernel_resources& used) {
  return used.stack_is_unbounded ? "unbounded" : amount_text(used.stack_bytes) + (used.stack_may_be_more ? "+" : "");
}

[[nodiscard]] inline std::string resource_list(const code_listing& listing) {
  std::string text;
  for (const kernel_resources& used : listing.kernels) {
    text += "kernel: " + used.name + "\nregisters: " + amount_text(used.registers) +
            "\nspill store bytes: " + amount_text(used.spill_store_bytes) +
            "\nspill load bytes: " + amount_text(used.spill_load_bytes) + "\nstack bytes: " + stack_text(used) +
            "\nshared bytes: " + amount_text(used.shared_bytes) + "\n" + used.further_lines;
  }
  return text;
}

/// The best occupancy of any block of whole warps, and the smallest block size that reaches it: "1.00 at 64".
[[nodiscard]] inline std::string best_occupancy_text(const kernel_resources& used, long long dynamic_bytes = 0) {
  if (!used.occupancy) return "unknown";
  int best = used.warp_size;
  for (int size = 2 * best; size <= 1024; size += used.warp_size) {
    if (used.occupancy(size, dynamic_bytes) > used.occupancy(best, dynamic_bytes)) best = size;
  }
  return support::fixed_text(used.occupancy(best, dynamic_bytes), 2) + " at " + std::to_string(best);
}

/// The kernel's name comes last, since it may be very long.
[[nodiscard]] inline std::string resource_table(const query_result& found) {
  constexpr std::size_t columns = 8;
  struct row {
    std::string cells[columns];
  };
  support::stable_list<row> rows;
  rows.add(
      {{"architecture", "registers", "spill stores", "spill loads", "stack", "shared", "best occupancy", "kernel"}});
  for (const code_listing& each : found.listings) {
    for (const kernel_resources& used : each.kernels) {
      rows.add({{each.target.name(), amount_text(used.registers), amount_text(used.spill_store_bytes),
                 amount_text(used.spill_load_bytes), stack_text(used), amount_text(used.shared_bytes),
                 best_occupancy_text(used), used.name}});
    }
  }
  std::size_t widths[columns] = {};
  for (const auto& [cells] : rows) {
    for (std::size_t at = 0; at < columns; ++at) widths[at] = std::max(widths[at], cells[at].size());
  }
  std::string text;
  for (const auto& [cells] : rows) {
    text.append(cells[0]).append(widths[0] - cells[0].size(), ' ');
    for (std::size_t at = 1; at + 1 < columns; ++at)
      text.append(widths[at] - cells[at].size() + 2, ' ').append(cells[at]);
    text.append("  ").append(cells[columns - 1]).push_back('\n');
  }
  return text;
}

}  // namespace ktest::detail::codegen::evaluate
