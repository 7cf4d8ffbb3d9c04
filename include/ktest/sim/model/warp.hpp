// The state of one warp: its call frames, where each lane is, and its local memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <ktest/sim/model/step.hpp>
#include <ktest/sim/model/symbols.hpp>

namespace ktest::detail::sim::model {

/// One call of a function, shared by the lanes that made it from the same place.
struct call_frame {
  std::uint32_t slot = 0;      // a small index that no other frame of the grid has, for tools' own tables
  std::uint32_t watchers = 0;  // how many tools want an `events::instruction` for each instruction of this call
  std::uint64_t watched_registers = 0;  // if not 0, one watcher needs only the instructions that name one of these
  const function* callee = nullptr;
  const code* body = nullptr;
  call_frame* caller = nullptr;
  const instruction* call = nullptr;  // in the caller
  lane_mask lanes = 0;                // that are in this call or a deeper one; none while the frame is free
  int depth = 0;
  std::uint32_t first_site = 0;  // see sites.hpp; 0 until a tool asks
  std::uint64_t local_base = 0;  // its part of each lane's local memory
  std::uint64_t local_end = 0;
  std::uint64_t stack_bytes = 0;  // the least that a GPU would need for it and its callers
  std::vector<cache_line> registers{};

  [[nodiscard]] KTEST_DETAIL_INLINE bool is_watched_at(const instruction& next) const {
    return watchers > (watched_registers != 0 ? 1U : 0U) || (next.registers & watched_registers) != 0;
  }
};

/// Lanes that are at the same instruction of the same call. A converged warp has one path.
struct path {
  enum class status : std::uint8_t { runnable, yielded, at_warp_sync, at_barrier, at_cluster_barrier };

  const instruction* pc;
  call_frame* frame;
  lane_mask lanes;
  status state = status::runnable;

  [[nodiscard]] KTEST_DETAIL_INLINE bool can_merge_with(const path& other) const {
    return pc == other.pc && frame == other.frame && state == other.state;
  }
};

/// Whether two paths, perhaps of different warps, reached the same instruction through the same calls.
[[nodiscard]] inline bool is_same_place(const path& one, const path& other) {
  if (one.pc != other.pc || one.frame->depth != other.frame->depth) return false;
  for (const call_frame *a = one.frame, *b = other.frame; a != b && a != nullptr; a = a->caller, b = b->caller) {
    if (a->call != b->call) return false;
  }
  return true;
}

/// How likely it is that threads are waiting for other threads.
enum class wait_state : std::uint8_t {
  working,
  polling,   // they have read memory in a way that could observe another thread's write
  spinning,  // they poll in a loop that changes no register
};

inline constexpr unsigned warps_in_warpgroup = 4;

struct block_state;
struct grid_state;

struct warp_state {
  grid_state* grid = nullptr;
  block_state* block = nullptr;
  unsigned index = 0;  // in its block
  lane_mask launched = 0;
  lane_mask live = 0;  // launched, and not exited
  std::vector<path> paths{};
  call_frame* frame = nullptr;  // of the lanes that are executing

  std::vector<std::unique_ptr<call_frame>> frames{};
  std::vector<call_frame*> free_frames{};
  std::vector<std::byte> local{};  // the local memory of lane 0, then of lane 1, and so on
  std::uint64_t local_stride = 0;

  int branch_budget = 0;  // how many more backward branches its time slice allows
  bool is_over_budget = false;
  wait_state waiting = wait_state::working;  // in its last time slice
  unsigned long_slices = 0;                  // consecutive time slices in which one path kept others from running
  bool is_at_barrier = false;                // of its block or its cluster
  std::size_t instruction_limit = 0;  // if not 0, a seeded schedule ends the time slice after so many instructions

  // The operands of a shuffle, a vote or the like. Lanes may reach it through different instructions.
  lane_mask synced_lanes = 0;
  lane_mask member_masks[warp_size] = {};
  std::uint64_t sync_values[warp_size] = {};

  // The lanes whose latest wait on an mbarrier failed, and its place in the block's `shared`. For the report of a hang.
  lane_mask failed_waits = 0;
  std::uint32_t awaited_mbarriers[warp_size] = {};

  std::uint64_t wgmma_groups = 0;  // that it has committed

  [[nodiscard]] std::byte* local_memory(int lane, std::uint64_t offset) {
    return local.data() + static_cast<std::uint64_t>(lane) * local_stride + offset;
  }

  /// Whether the time slice goes on.
  bool count_backward_branch() {
    is_over_budget = --branch_budget <= 0;
    return !is_over_budget;
  }

  /// For an instruction with which a loop may be waiting for another thread. The time slice then ends much sooner.
  void note_polling() {
    if (waiting == wait_state::working) waiting = wait_state::polling;
    shorten_slice(128);
  }

  void shorten_slice(int branches) {
    if (branch_budget > 0) branch_budget -= branches;
  }
};

/// The path's next instruction, ready to be executed. It makes the path's frame the warp's current one.
[[nodiscard]] KTEST_DETAIL_INLINE step step_of(warp_state& warp, const path& lanes) {
  warp.frame = lanes.frame;
  auto* const constants = const_cast<cache_line*>(lanes.frame->body->constants.data());  // no handler writes to them
  return {{reinterpret_cast<std::byte*>(lanes.frame->registers.data()), reinterpret_cast<std::byte*>(constants)},
          lanes.pc,
          lanes.lanes,
          &warp};
}

}  // namespace ktest::detail::sim::model
