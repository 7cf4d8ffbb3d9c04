// The taint of one launch's registers, shared memory and local memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <ktest/sim/tools/races/tool.hpp>
#include <ktest/sim/tools/uninit/global_taint.hpp>
#include <ktest/sim/tools/uninit/register_taint.hpp>
#include <ktest/sim/tools/uninit/unwritten_locals.hpp>

namespace ktest::detail::sim::tools::uninit {

/// The distance between two lanes' local memory in shadow memory. It stays the same while their stacks grow.
inline constexpr std::uint64_t local_shadow_stride = 8 << 20;

[[nodiscard]] KTEST_DETAIL_INLINE std::uint64_t local_shadow_offset(int lane, std::uint64_t offset) {
  return static_cast<std::uint64_t>(lane) * local_shadow_stride + offset;
}

struct warp_taint {
  shadow_memory local;  // the taint that has been stored there
  unwritten_locals unwritten;
  // The values that lanes have passed to a shuffle, a vote or the like.
  lane_mask tainted_arrivals = 0;  // the lanes that still wait, with a tainted value
  lane_mask tainted_in_sync = 0;   // those of the sync that is being executed
  taint sync_values[warp_size];
};

struct block_taint {
  std::vector<shadow_memory> shared;  // for each shared variable
  std::vector<warp_taint> warps;
  std::array<taint, 16> votes;  // of a tainted predicate at each barrier
};

/// Where the taint of an access's target is kept.
struct target_shadow {
  shadow_memory* memory = nullptr;  // null if the target is not tracked
  bool has_pattern = false;
  unwritten_locals* unwritten = nullptr;  // for local memory that has variables

  [[nodiscard]] KTEST_DETAIL_INLINE bool may_be_tainted() const {
    return memory != nullptr && (has_pattern || unwritten != nullptr || !memory->is_clean());
  }
};

struct launch_taint {
  grid_state& grid;
  report::pending_findings& found;
  global_taint& global;
  const races::checker* races;  // null unless races are checked
  site_table& sites = site_table::of(grid.kernel);
  std::vector<block_taint> blocks{};          // by slot
  std::vector<register_taint> frames{};       // by slot
  std::vector<std::uint64_t> host_visible{};  // the addresses of managed and pinned allocations that got a taint
  std::size_t next_racing_write = 0;
  std::uint32_t unset_record = 0;  // for the kernel's unset registers and local variables; 0 until one is seen

  [[nodiscard]] KTEST_DETAIL_INLINE warp_taint& of(const warp_state& warp) {
    return blocks[warp.block->slot].warps[warp.index];
  }
  [[nodiscard]] KTEST_DETAIL_INLINE register_taint& registers(const step& now) { return frames[now.warp->frame->slot]; }

  /// The fast path of a read of global or shared memory. False may also mean that `shadow_of` has to tell.
  [[nodiscard]] KTEST_DETAIL_INLINE bool is_known_clean(const warp_state& warp, const access_target& target) {
    if (target.home != nullptr) return global.is_known_clean(*target.home);
    return !target.is_read_only && target.peer == 0 && blocks[warp.block->slot].shared[target.variable].is_clean();
  }

  [[nodiscard]] KTEST_DETAIL_INLINE target_shadow shadow_of(const warp_state& warp, const access_target& target) {
    if (!races::is_checked(target)) return {};
    if (target.home != nullptr) {
      allocation_taint& state = global.of(*target.home);
      return {&state.shadow, state.has_pattern};
    }
    if (!target.is_local()) return {&blocks[owner_of(warp, target).slot].shared[target.variable]};
    warp_taint& own = of(warp);
    const bool is_parameter = target.size == 0;
    return {&own.local, false, is_parameter || own.unwritten.is_empty() ? nullptr : &own.unwritten};
  }

  [[nodiscard]] taint get(const step& now, int operand, int lane) {
    return registers(now).get(now.instruction->operands[operand], lane);
  }

  [[nodiscard]] taint get(const step& now, const register_bits& part) {
    const taint whole = get(now, part.operand, part.lane);
    return {whole.bits >> part.first & part.mask(), whole.from};
  }

  [[nodiscard]] bool has_tainted_source(const step& now) {
    const register_taint& taints = registers(now);
    for (int index = 0; taints.has_any() && index < now.instruction->operand_count; ++index) {
      const operand& each = now.instruction->operands[index];
      if (!each.is_written && taints.lanes(each) != 0) return true;
    }
    return false;
  }

  void set(const step& now, int operand, int lane, taint given) {
    registers(now).set(*now.warp->frame, now.instruction->operands[operand], lane, given);
  }

  /// Adds taint to some bits of a result.
  void add(const step& now, const register_bits& part, taint given) {
    if ((given.bits & part.mask()) == 0) return;
    set(now, part.operand, part.lane,
        {get(now, part.operand, part.lane).bits | (given.bits & part.mask()) << part.first, given.from});
  }

  __attribute__((noinline)) void set_results(const step& now, int lane, taint given) {
    for (int index = 0; index < now.instruction->operand_count; ++index) {
      if (now.instruction->operands[index].is_written) set(now, index, lane, given);
    }
  }

  void clear_results(const step& now, lane_mask lanes) {
    for (int index = 0; index < now.instruction->operand_count; ++index) {
      if (now.instruction->operands[index].is_written) registers(now).clear(now.instruction->operands[index], lanes);
    }
  }

  __attribute__((noinline)) void report_use(const step& now, int lane, origin from, value_use use) {
    if (found.is_first(finding_kind::uninitialised, sites.source_site(sites.number_of(now)), from.record))
      global.origins.report_use(found, now, lane, from, use);
  }

  /// The origin of an undefined value that this instruction produces.
  [[nodiscard]] origin origin_here(const step& now, origin_record::cause why, std::uint64_t place) {
    const std::uint32_t record = global.origins.record_for(grid, why, sites.number_of(now));
    return origin::of(record != 0 ? record : origin_table::anonymous, place);
  }
};

}  // namespace ktest::detail::sim::tools::uninit
