// What the simulator found wrong with a program, as data. tools/report puts it into words.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include <ktest/core/simulator_finding.hpp>

namespace ktest::detail::sim::model {

using core::finding_kind;

/// A blockIdx or a threadIdx.
using index3 = std::array<std::uint32_t, 3>;

/// "3,0,0"
[[nodiscard]] std::string to_text(const index3& index);

/// A line of a backtrace.
struct stack_entry {
  std::string function;  // mangled
  std::string file{};    // empty without line information
  std::uint64_t line = 0;
  bool is_inlined = false;  // into the function of the next entry
  bool is_kernel = false;
  bool is_uncertain = false;    // the line information allows several chains of callers, and this is in one of them
  bool is_alternative = false;  // it begins such a chain, and not the first
};

/// With which the program's compiler adds source lines. HIP's front end changes it.
inline const char* line_flag = "-lineinfo";

/// An instruction, and the calls that led to it. It stays valid when its module is unloaded.
struct backtrace {
  /// Beyond this depth, `entries` has each call instruction only once, however often a recursion passed through it.
  static constexpr int complete_calls = 12;

  std::vector<stack_entry> entries{};  // the innermost first
  int calls = 0;                       // the real call depth, with the kernel as 1
  std::string statement{};             // the PTX, on one line
  std::uint32_t statement_index = 0;
};

/// What one thread did, and where.
struct thread_action {
  index3 block{};
  index3 thread{};
  backtrace where{};
  const char* action = "";  // of a race: "read", "atomic update"
};

enum class address_error : std::uint8_t {
  none,
  // The address is in or near the named memory.
  outside,
  freed,
  misaligned,
  not_global,
  read_only,
  other_block,
  in_padding,
  // It is near none.
  no_shared_memory,
  no_such_block,
  null_pointer,
  far_from_allocations,
  not_device_memory,
};

struct memory_place {
  std::uint64_t address = 0;
  std::string name{};  // of the variable or allocation; empty if there is none
  std::int64_t offset = 0;
  std::uint64_t size = 0;
  address_error error = address_error::none;
  unsigned alignment = 0;           // that the access needed
  std::uint64_t element_bytes = 0;  // 0 if the type is unknown
  std::uint64_t row_bytes = 0;      // of a tensor, as is the pitch
  std::uint64_t pitch = 0;
};

/// The synchronisation that would have ordered two racing accesses.
enum class remedy : std::uint8_t {
  warp_barrier,
  wave_barrier,
  block_barrier,
  fence_or_warp_barrier,
  fence_or_block_barrier,
  fence,
  order_among_blocks,
  wider_scope,
  wait_for_copy,
  wait_for_wgmma,
  proxy_fence,
  mbarrier,
  acquire,
  separate_addresses,
  coherent_load,
  same_size,
  atomics_for_volatile,
  cluster_barrier,
  wait_for_start,
  wait_before_exit,
  expected_bytes,
};

/// A bit for each remedy that some occurrence of a race needs.
using remedy_set = std::uint32_t;

template <class... Remedies>
[[nodiscard]] constexpr remedy_set set_of(Remedies... each) {
  return (0U | ... | (1U << static_cast<unsigned>(each)));
}

/// How an undefined value came to matter.
enum class value_use : std::uint8_t { none, condition, address, mask, atomic_or_copy, stored_result, read_by_host };

/// Why a shuffle got no value from its source lane.
enum class missing_lane : std::uint8_t { none, exited, never_launched, not_in_mask, inactive };

/// Some threads of one block, as a lane mask for each warp.
using thread_set = std::array<std::uint32_t, 32>;

/// All threads of a grid that wait at one place for the same thing.
struct waiting_threads {
  enum class reason : std::uint8_t { loop, barrier, warp_sync, whole_warp, mbarrier, cluster_barrier, lockstep };

  reason why = reason::loop;
  std::uint32_t barrier_or_mask = 0;
  std::uint64_t threads = 0;
  std::uint64_t blocks = 0;
  thread_action first{};
  // The rest is about the block of the first thread.
  thread_set present{};
  thread_set awaited{};
  std::uint32_t expected_threads = 0;  // of a barrier with a thread count, which does not say whom it awaits
  std::uint32_t arrived_threads = 0;
  // Of an mbarrier, whose expected arrivals are `expected_threads`.
  memory_place mbarrier_place{};
  std::uint32_t phase = 0;  // its parity
  std::uint32_t pending_arrivals = 0;
  std::int32_t pending_bytes = 0;
  std::uint32_t awaited_blocks = 0;  // of a cluster's barrier: a bit for each rank
};

/// One of two operations that nothing orders: a kernel, a copy or the like, or an access by the host.
struct operation_side {
  std::string call;    // that queued it; empty for the host
  std::string kernel;  // mangled
  std::string stream;
  stack_entry queued_at{};    // the host's line; its function is empty if that is not known
  stack_entry launched_at{};  // of a graph's node
  bool is_graph_node = false;
  bool has_thread = false;  // its `thread_action` names one
};

/// What would have ordered two operations.
enum class missing_wait : std::uint8_t { by_stream, with_legacy_stream, by_host, graph_edge, grid_dependency };

struct leak_size {
  std::uint64_t objects = 0;
  std::uint64_t bytes = 0;
};

struct finding {
  finding_kind kind;
  std::string summary;   // what happened: "read of 4 bytes"
  std::string detail{};  // further lines, for facts that have no field below
  std::string kernel{};  // mangled; empty if no kernel was involved

  /// The thread at fault. A race has the later access and then the earlier one, and an uninitialised value has its
  /// use and then the instruction that produced it. Findings are merged and suppressed by these.
  std::vector<thread_action> accesses{};
  memory_place place{};
  remedy_set advice = 0;

  /// Of an uninitialised value, or of the value that racing writes left.
  value_use use = value_use::none;
  thread_action user{};  // only for racing writes, whose value may be used by a later kernel
  std::string user_kernel{};
  const char* unset_space = nullptr;  // "a register" or "local memory", if it comes from there
  missing_lane why_missing = missing_lane::none;
  int source_lane = 0;

  /// Of a deadlock, or of a kernel that is taking too long and may not be one.
  bool is_still_running = false;
  std::vector<waiting_threads> waits{};
  std::uint64_t unlisted_waits = 0;
  std::uint64_t resident_blocks = 0;
  std::uint64_t blocks_not_started = 0;

  std::uint64_t count = 1;

  /// Of a finding between two operations, in the order of `accesses`.
  std::vector<operation_side> operations{};
  missing_wait wait = missing_wait::by_stream;

  stack_entry allocated_at{};  // the host's line that made the memory of `place`
  leak_size leaked{};
  bool follows_from_left_out_blocks = false;
};

}  // namespace ktest::detail::sim::model
