// The barrier instructions: those of a block and of a cluster, and __syncwarp. The interpreter does the waiting.
#pragma once

#include <cstdint>

#include <ktest/sim/instructions/sync/mbarrier.hpp>

namespace ktest::detail::sim::instructions::sync {

/// The handler of bar.red, which runs once the barrier is complete. Operand 3 is the result.
inline void deliver_votes(step& now) {
  const barrier_state& done = now.warp->block->barriers[barrier_id(now, first_lane(now.active))];

  switch (static_cast<barrier_mode>(now.mode().operation)) {
    case barrier_mode::count: return broadcast(now, done.votes, 3);
    case barrier_mode::all: return now.set_predicate(3, done.votes == done.threads ? all_lanes : 0);
    case barrier_mode::any: return now.set_predicate(3, done.votes != 0 ? all_lanes : 0);
    default: return;
  }
}

inline void decode_cluster_barrier(decoder& form) {
  form.mode.operation = static_cast<std::uint8_t>(form.require_one_of({"wait", "arrive"}));
  if (form.take("aligned")) form.mode.flags = aligned_barrier;
  take_ordering(form, ordering::acquire_release, memory_scope::cluster);
  form.emit([](step&) {}, control_flow::cluster_barrier);
}

inline void decode_barrier(decoder& form) {
  if (form.take("cluster")) return decode_cluster_barrier(form);
  if (form.take("warp")) {
    form.require_one_of({"sync"});
    form.read(0, ptx::type::b32);
    form.read(form.constant(ptx::type::b32, 0));
    form.memory.order = ordering::acquire_release;
    form.emit([](step&) {}, control_flow::warp_sync);
    return;
  }
  form.take("cta");
  if (form.take("aligned") || form.name() == "bar") form.mode.flags = aligned_barrier;
  const bool reduces = form.take("red");
  form.mode.operation = static_cast<std::uint8_t>(reduces ? 2 + form.require_one_of({"popc", "and", "or"})
                                                          : form.require_one_of({"sync", "arrive"}));
  const bool has_count = form.operand_count() == (reduces ? 4 : 2);
  form.read(reduces ? 1 : 0, ptx::type::u32);
  has_count ? form.read(reduces ? 2 : 1, ptx::type::u32) : form.read(form.constant(ptx::type::u32, 0));
  if (reduces) {
    const bool counts = static_cast<barrier_mode>(form.mode.operation) == barrier_mode::count;
    form.require_one_of({counts ? "u32" : "pred"});
    form.read(has_count ? 3 : 2, ptx::type::pred);
    form.write(0, counts ? ptx::type::u32 : ptx::type::pred);
  }
  form.emit(deliver_votes, control_flow::barrier);
}

inline constexpr instruction_entry barrier_instructions[] = {
    {"bar", decode_barrier, "`.sync`, `.arrive` and `.red`, named and counted; `.warp.sync`"},
    {"barrier", decode_barrier, "as `bar`, and `.cluster`"},
    {"mbarrier", decode_mbarrier, "every operation, with transaction counts, also in another block of the cluster"},
};

}  // namespace ktest::detail::sim::instructions::sync
