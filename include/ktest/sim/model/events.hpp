// The events that the engine announces. Tools observe them, and the engine knows no tool.
//
// An event is delivered by a direct call to a function that is only declared here. tools/dispatch.hpp defines those
// functions, and calls each tool that has an `on` for the event. A launch that no tool observes pays one test of a
// pointer for each event, and no call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <ktest/sim/model/access.hpp>

namespace ktest::detail::sim::model {

namespace events {

// ---- A launch, its blocks and its calls

/// The grid stops running for now, or for good.
struct launch_pause {
  bool has_ended;
};

/// Comes before any other event of the block, and before any block of its cluster runs. A `block_state` and its slot
/// are reused for later blocks.
struct block_start {
  block_state& block;
};

/// The block's last thread has exited. Other blocks of its cluster may go on.
struct block_exit {
  block_state& block;
};

/// A warp has a new frame, for the kernel or for a call. Its `watchers` is 0.
struct function_entry {
  warp_state& warp;
  call_frame& frame;
};

/// Some lanes begin a call, or the kernel, that has local variables or `unset_registers`. They may join a frame in
/// which other lanes of their warp already are.
struct call {
  warp_state& warp;
  call_frame& frame;
  lane_mask lanes;
};

/// Some lanes return from a call, or exit.
struct function_exit {
  warp_state& warp;
  const call_frame& frame;
  lane_mask lanes;
};

/// Comes before each instruction of a frame that has `watchers`. `now.active` has the lanes whose guard is true, and
/// may be empty.
struct instruction {
  const step& now;
  lane_mask lanes;  // whatever their guard says
};

/// Comes before an instruction that reads the result of a speculative load.
struct speculative_use {
  const step& now;
};

/// Comes before each instruction whose `has_probe` a tool has set. It is far cheaper than watching all of them.
struct probe {
  const step& now;
  lane_mask lanes;  // whatever their guard says
};

// ---- Memory

/// What becomes of the bytes of an access.
enum class access_data : std::uint8_t {
  operands,         // the instruction's `data_flow` says: operand 0 is the address, and the others are the values
  pieces,           // `piece_load` and `piece_store` events follow
  optional_pieces,  // they follow only if a tool sets `needs_pieces`, or has done so for the source of a copy
  consumed,         // they follow, and their old value decides what is written to memory, as in a reduction
};

/// Comes after the bounds check, and before any byte is read or written.
struct access {
  const step& now;
  const access_kind& how;
  const access_batch& batch;
  std::uint64_t bytes;  // of each lane
  std::uint16_t agent;
  access_data data;
  mutable bool needs_pieces = false;
};

/// Up to eight bytes of one lane's access, which do not cross an 8-byte boundary.
struct memory_piece {
  const access_target* target = nullptr;  // null for none
  int lane = 0;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

/// What happens to a value on its way from memory to a register.
enum class load_conversion : std::uint8_t {
  none,
  format,  // it stays the same number, as when a texture fetch turns a half into a float
  filter,  // it is combined with other values
};

struct piece_load {
  const step& now;
  memory_piece from;
  register_bits to;
  load_conversion conversion;
};

/// Comes before the bytes are written. The value comes from a register, from memory, or from neither.
struct piece_store {
  const step& now;
  memory_piece to;
  std::uint64_t value;
  register_bits from_register;
  memory_piece from_memory;
};

/// An argument or a result is passed between two offsets of each lane's local memory.
struct parameter_copy {
  static constexpr std::uint64_t from_driver = UINT64_MAX;  // the result of printf or malloc

  warp_state& warp;
  lane_mask lanes;
  std::uint64_t from;
  std::uint64_t to;
  std::uint64_t bytes;
};

// ---- Data that crosses lanes

/// Comes after a shuffle, a vote, a match or a warp reduction has written its results.
struct warp_exchange {
  const step& now;
  bool is_ballot = false;        // bit n of the result comes from lane n
  const int* sources = nullptr;  // of a shuffle: the lane from which each lane's operand 4 was taken
  lane_mask in_range = 0;        // of a shuffle: the lanes whose source was within their segment
};

/// Comes after a `control_flow::wave_sync` has written operand 0 in one warp of its wave.
struct wave_exchange {
  // In the place of a source lane.
  static constexpr std::int8_t gets_zero = -1;
  static constexpr std::int8_t keeps_old = -2;  // operand 3

  const step& now;
  const std::int8_t* sources;  // the lane of the wave whose operand 1 each lane took; null for a ballot
};

/// Which results of a warp-wide instruction depend on which sources. It is announced only if the frame has `watchers`,
/// or if it has sources in memory. The sources are sorted into numbered sets, such as the rows of a matrix, and a
/// result depends on up to three sets.
struct register_flow {
  struct element {
    register_bits bits;
    int sets[3];  // a source belongs to the first
  };

  struct memory_element {
    access_target target;
    int lane;
    std::uint64_t offset;
    std::uint64_t bytes;
    int set;
  };

  struct sets {
    std::vector<element> sources;
    std::vector<element> results;
    bool is_copy = false;  // each result is a copy of the only source in its set
  };

  const step& now;
  void (*describe)(const step& now, sets& into);             // slow
  const std::vector<memory_element>* from_memory = nullptr;  // further sources, of accesses that needed pieces
};

// ---- Synchronisation

/// Lanes reach an instruction with a member mask, which is operand 0. They may have to wait for others.
struct warp_arrival {
  const step& now;
};

/// All lanes that a warp-level instruction waits for have arrived, and its handler is about to run.
struct warp_sync {
  warp_state& warp;
  const model::instruction& at;
  lane_mask lanes;
};

/// A wave is about to execute a `control_flow::wave_sync`. It comes before the `instruction` of either warp.
struct wave_sync {
  const step* warps;  // one for each warp of the wave; `active` may be empty
  const model::instruction& at;
};

/// All live lanes of a warp are at a barrier. The barrier's state does not count the warp yet.
struct barrier_arrival {
  warp_state& warp;
  unsigned id;
  bool lanes_agree;  // on the id; otherwise the warp never arrives
  bool waits;        // false for bar.arrive
};

/// A barrier is complete, and its waiting warps are about to go on.
struct barrier_release {
  block_state& block;
  unsigned id;
};

/// All live lanes of a warp are at barrier.cluster.arrive. The block's state does not count the warp yet.
struct cluster_arrival {
  warp_state& warp;
};

/// All live warps of a cluster have arrived at its barrier.
struct cluster_release {
  cluster_state& cluster;
};

/// A warp is about to go on from barrier.cluster.wait.
struct cluster_wait {
  warp_state& warp;
};

struct fence {
  const step& now;
};

/// griddepcontrol.wait, or else griddepcontrol.launch_dependents.
struct grid_dependency {
  const step& now;
  bool waits;
};

// ---- Asynchronous operations. The engine performs a copy at once, and announces it as an `access` by its agent.

/// cp.async.commit_group, wait_group or wait_all, or their bulk forms.
struct copy_group {
  const step& now;
  std::uint16_t agent;
  bool commits;
  bool waits;
  std::uint64_t pending;  // how many of the latest groups the wait leaves in flight
  bool waits_for_reads_only;
};

/// fence.proxy.async
struct proxy_fence {
  const step& now;
  bool for_shared;
  bool for_global;
};

/// Comes before a warp's wgmma.mma_async reads anything. Operands from `first_of_a` to `first_of_d` are registers of A.
struct wgmma_issue {
  const step& now;
  int first_of_a;
  int first_of_d;
  int accumulators;
};

/// wgmma.fence, wgmma.commit_group, or the end of a wgmma.wait_group.
struct wgmma_order {
  enum class kind : std::uint8_t { fence, commit, wait };

  const step& now;
  kind what;
  std::uint64_t complete = 0;  // of a wait: how many groups of each warp of the warpgroup it covers; at least 1
};

/// Comes before every operation on an mbarrier.
struct mbarrier_access {
  enum class kind : std::uint8_t { initialisation, invalidation, other };
  const step& now;
  int lane;
  const void* mbarrier;  // its bytes, which may be in another block of the cluster
  kind what;
  std::uint64_t arrivals = 0;  // that the operation makes, or that an initialisation expects
  std::uint64_t pending = 0;   // before the operation
};

struct mbarrier_use {
  enum class kind : std::uint8_t { arrival, arrival_of_warp, phase_end, successful_wait, successful_wait_of_warp };

  const step& now;
  int lane;
  const void* mbarrier;
  kind what;
  std::uint16_t agent = agents::thread;  // that arrives
  bool is_relaxed = false;               // the arrival is no release, or the wait no acquire
};

// ---- Events of the device, outside any launch

/// Where a copy or a fill by the host begins. The allocation is null for ordinary host memory.
struct host_place {
  allocation* home;
  const std::byte* bytes;
};

/// The usable part of an allocation has no defined content, as after cudaMalloc.
struct undefined_content {
  allocation& fresh;
};

/// All of an allocation has been filled at once.
struct defined_content {
  allocation& filled;
};

/// Comes before the bytes are written. A fill is a copy from ordinary host memory.
struct host_copy {
  host_place to;
  host_place from;
  std::uint64_t bytes;
};

}  // namespace events

/// Starts the tools that want to observe the launch. Null if there is none.
[[nodiscard]] std::shared_ptr<launch_observers> start_observers(grid_state& grid);

template <class Event>
void deliver(launch_observers& observers, const Event& event);

template <class Event>
KTEST_DETAIL_INLINE void announce(const grid_state& grid, const Event& event) {
  if (grid.observers != nullptr) deliver(*grid.observers, event);
}

template <class Event>
void announce(device_state& device, const Event& event);

}  // namespace ktest::detail::sim::model
