// What CUB's, Thrust's and rocPRIM's kernels do on purpose. A program that only calls them gets no finding, except
// under `strict`. Kernels are recognised by their mangled names, so no line information is needed.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <ktest/sim/memory/windows.hpp>
#include <ktest/sim/model/finding.hpp>

namespace ktest::detail::sim::tools::report {

/// These kernels compute with the unset items of a partial tile, and even publish the results, which nothing reads. So
/// their registers and local variables are not tracked.
[[nodiscard]] inline bool is_library_kernel(std::string_view mangled) {
  return mangled.substr(0, 7) == "_ZN3cub" || mangled.substr(0, 10) == "_ZN6thrust" ||
         mangled.substr(0, 11) == "_ZN7rocprim";
}

/// In a block scan with a prefix callback every wave reads the total, and only the first, which overwrites it, uses it.
/// In a user's kernel it takes line information to see that.
[[nodiscard]] inline bool is_rocprims_unused_total(const model::finding& found) {
  if (found.kind != model::finding_kind::data_race || found.use != model::value_use::none ||
      memory::space_of(found.place.address) != ptx::space::shared)
    return false;
  const auto writes_prefix = [&](const model::thread_action& store, const model::thread_action& load) {
    if (std::string_view(store.action) != "write" || std::string_view(load.action) != "read") return false;
    const std::vector<model::stack_entry>& callers = store.where.entries;
    if (!callers.empty() && !callers.front().file.empty())
      return callers.front().function.find("get_block_prefix") != std::string::npos;
    return is_library_kernel(found.kernel) && found.kernel.find("19lookback_scan_state") != std::string::npos;
  };
  return writes_prefix(found.accesses[0], found.accesses[1]) || writes_prefix(found.accesses[1], found.accesses[0]);
}

[[nodiscard]] inline bool is_known_to_be_harmless(const model::finding& found) {
  if (found.accesses.size() != 2) return false;
  if (is_rocprims_unused_total(found)) return true;
  if (!is_library_kernel(found.kernel)) return false;
  const auto is_in = [&](std::string_view name) { return found.kernel.find(name) != std::string_view::npos; };
  // It compares the item after the last of its keys in shared memory, and discards the outcome.
  if (found.kind == model::finding_kind::uninitialised)
    return is_in("serial_set_intersection") && memory::space_of(found.place.address) == ptx::space::shared;
  const model::thread_action& later = found.accesses.front();
  const model::thread_action& earlier = found.accesses.back();
  if (found.kind != model::finding_kind::data_race || found.use != model::value_use::none ||
      later.block == earlier.block)
    return false;
  // A transform in place. Its bulk copy rounds a tile out to aligned addresses, and the extra bytes are never used.
  constexpr std::string_view copy = "asynchronous read";
  if (is_in("9transform16transform_kernel")) return later.action == copy || earlier.action == copy;
  // Compaction in place. A tile overwrites items that earlier tiles have loaded, with only a barrier and a relaxed flag
  // between. `unique` also reads the item before its tile while another tile may store an equal one there.
  return is_in("DeviceSelectSweepKernel") || is_in("DeviceUniqueByKeySweepKernel") || is_in("UniqueAgent");
}

}  // namespace ktest::detail::sim::tools::report
