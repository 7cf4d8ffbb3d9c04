// Turns whatever stopped a grid into a fault or a finding. failures_impl.hpp has the definitions.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <ktest/sim/model/grid.hpp>

namespace ktest::detail::sim::execution {

using namespace model;

using cluster_list = std::vector<std::unique_ptr<cluster_state>>;

/// For an indirect call of an address that is no device function with a body. Throws `lane_fault`.
[[noreturn]] void stop_at_bad_call(int lane, std::uint64_t address, const function* callee);

/// Adds the thread and its backtrace, and throws the result as a `fault`.
[[noreturn]] void throw_located(lane_fault& error, const warp_state& warp, const call_frame& frame,
                                const instruction& at);

/// The exception that is being handled, as a fault. It rethrows an exception of any other kind.
[[nodiscard]] std::shared_ptr<const fault> current_fault();

/// Where the threads stand and what they wait for, in a deadlocked grid or in one that is taking too long.
[[nodiscard]] finding describe_threads(const grid_state& grid, const cluster_list& clusters,
                                       std::uint64_t clusters_not_started, bool is_proven);

}  // namespace ktest::detail::sim::execution
