// %tid, %clock and the other special registers. The decoder reads one into a temporary, with an instruction of its own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <ktest/sim/decoding/adapters.hpp>
#include <ktest/sim/model/grid.hpp>
#include <ktest/sim/model/processor.hpp>

namespace ktest::detail::sim::decoding {

[[nodiscard]] inline std::uint64_t read_clock(const warp_state& warp) {
  warp.grid->writes.close();  // a loop that reads the clock never repeats its state
  return ++warp.grid->clock;
}

[[nodiscard]] inline std::uint64_t allotted_shared_bytes(const warp_state& warp) {
  return round_up(warp.grid->kernel.static_shared_bytes + warp.grid->request.shape.shared_bytes, 128);
}

[[nodiscard]] inline std::uint64_t block_along(const warp_state& warp, int axis) {
  return warp.block->id[static_cast<std::size_t>(axis)];
}

[[nodiscard]] inline std::uint64_t reserved_shared_address(const warp_state& warp) {
  return own_shared_address(*warp.block, warp.grid->kernel.reserved_shared_address);
}

/// A special register that has the same value in all lanes of a warp.
struct uniform_register {
  std::string_view name;  // with a final dot where .x, .y or .z follows
  std::uint64_t (*value)(const warp_state& warp, int axis);
};

inline constexpr uniform_register uniform_registers[] = {
    {"%ntid.", [](const warp_state& warp, int axis) { return along(warp.grid->request.shape.group, axis); }},
    {"%ctaid.", block_along},
    {"%nctaid.", [](const warp_state& warp, int axis) { return along(warp.grid->request.shape.grid, axis); }},
    {"%clusterid.",
     [](const warp_state& warp, int axis) { return block_along(warp, axis) / cluster_along(*warp.grid, axis); }},
    {"%nclusterid.", [](const warp_state& warp, int axis) { return clusters_along(*warp.grid, axis); }},
    {"%cluster_ctaid.",
     [](const warp_state& warp, int axis) { return block_along(warp, axis) % cluster_along(*warp.grid, axis); }},
    {"%cluster_nctaid.", [](const warp_state& warp, int axis) { return cluster_along(*warp.grid, axis); }},
    {"%cluster_ctarank", [](const warp_state& warp, int) -> std::uint64_t { return warp.block->cluster_rank; }},
    {"%cluster_nctarank", [](const warp_state& warp, int) -> std::uint64_t { return cluster_size(*warp.grid); }},
    {"%warpid", [](const warp_state& warp, int) -> std::uint64_t { return warp.index; }},
    {"%nwarpid", [](const warp_state&, int) -> std::uint64_t { return 64; }},
    {"%smid", [](const warp_state& warp,
                 int) { return warp.block->rank % static_cast<std::uint64_t>(warp.grid->device.multiprocessors); }},
    {"%nsmid",
     [](const warp_state& warp, int) { return static_cast<std::uint64_t>(warp.grid->device.multiprocessors); }},
    {"%gridid", [](const warp_state& warp, int) { return warp.grid->number; }},
    {"%clock", [](const warp_state& warp, int) { return read_clock(warp) & 0xFFFFFFFF; }},
    {"%clock_hi", [](const warp_state& warp, int) { return read_clock(warp) >> 32; }},
    {"%clock64", [](const warp_state& warp, int) { return read_clock(warp); }},
    {"%globaltimer", [](const warp_state& warp, int) { return read_clock(warp); }},
    {"%globaltimer_lo", [](const warp_state& warp, int) { return read_clock(warp) & 0xFFFFFFFF; }},
    {"%globaltimer_hi", [](const warp_state& warp, int) { return read_clock(warp) >> 32; }},
    {"%dynamic_smem_size",
     [](const warp_state& warp, int) -> std::uint64_t { return warp.grid->request.shape.shared_bytes; }},
    {"%total_smem_size", [](const warp_state& warp, int) { return allotted_shared_bytes(warp); }},
    {"%aggr_smem_size",
     [](const warp_state& warp, int) { return allotted_shared_bytes(warp) + reserved_shared_bytes; }},
    {"%reserved_smem_offset_begin", [](const warp_state& warp, int) { return reserved_shared_address(warp); }},
    {"%reserved_smem_offset_end",
     [](const warp_state& warp, int) { return reserved_shared_address(warp) + reserved_shared_bytes; }},
    {"%reserved_smem_offset_cap", [](const warp_state&, int) { return reserved_shared_bytes; }},
    {"%reserved_smem_offset_0", [](const warp_state& warp, int) { return reserved_shared_address(warp); }},
    {"%reserved_smem_offset_1",
     [](const warp_state& warp, int) { return reserved_shared_address(warp) + reserved_shared_bytes / 2; }},
    // Where cooperative groups find the driver's workspace for grid.sync().
    {"%envreg1", [](const warp_state& warp, int) { return warp.grid->workspace >> 32; }},
    {"%envreg2", [](const warp_state& warp, int) { return warp.grid->workspace & 0xFFFFFFFF; }},
};

struct lane_register {
  std::string_view name;
  lane_mask (*value)(int lane);
};

inline constexpr lane_register lane_registers[] = {
    {"%laneid", [](int lane) { return static_cast<lane_mask>(lane); }},
    {"%lanemask_eq", [](int lane) { return lane_bit[lane]; }},
    {"%lanemask_lt", [](int lane) { return lane_bit[lane] - 1; }},
    {"%lanemask_le", [](int lane) { return lane_bit[lane] * 2 - 1; }},
    {"%lanemask_gt", [](int lane) { return ~(lane_bit[lane] * 2 - 1); }},
    {"%lanemask_ge", [](int lane) { return ~(lane_bit[lane] - 1); }},
};

KTEST_DETAIL_INLINE void read_uniform_register(step& now) {
  broadcast(now, uniform_registers[now.instruction->immediate / 4].value(
                     *now.warp, static_cast<int>(now.instruction->immediate % 4)));
}

inline void read_lane_register(step& now) {
  for (const int lane : lanes_of{now.active})
    now.set_any(0, lane, lane_registers[now.instruction->immediate].value(lane));
}

KTEST_DETAIL_INLINE void read_thread_id(step& now) {
  const auto& ids = now.warp->grid->thread_indices[now.warp->index].along[now.instruction->immediate];
  if (now.instruction->operands[0].size == width::narrow) return now.set_all(0, ids);
  for (const int lane : lanes_of{now.active}) now.set_any(0, lane, ids[lane]);
}

special_register find_special_register(std::string_view name) {
  if (name == "%is_explicit_cluster")
    return {[](step& now) { now.set_predicate(0, now.warp->grid->request.shape.has_clusters() ? all_lanes : 0); }};
  if (name.size() < 2 || name.back() == '.') return {};
  std::int64_t axis = 0;
  if (name[name.size() - 2] == '.' && name.back() >= 'x' && name.back() <= 'z') {
    axis = name.back() - 'x';
    name.remove_suffix(1);
  }
  if (name == "%tid.") return {fastest<read_thread_id>(), axis};
  for (const uniform_register& each : uniform_registers) {
    if (each.name == name) return {fastest<read_uniform_register>(), (&each - uniform_registers) * 4 + axis};
  }
  for (const lane_register& each : lane_registers) {
    if (each.name == name) return {read_lane_register, &each - lane_registers};
  }
  return {};
}

}  // namespace ktest::detail::sim::decoding
