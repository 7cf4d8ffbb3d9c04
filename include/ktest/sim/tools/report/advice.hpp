// The advice for a race: the fewest remedies that cure all of its occurrences.
#pragma once

#include <string>

#include <ktest/sim/model/finding.hpp>

namespace ktest::detail::sim::tools::report {

using namespace model;

struct remedy_entry {
  remedy which;
  remedy_set replaces;  // it also cures the occurrences that need these
  const char* text;
};

inline constexpr remedy_set within_warp =
    set_of(remedy::warp_barrier, remedy::wave_barrier, remedy::fence_or_warp_barrier);
inline constexpr remedy_set within_block = within_warp | set_of(remedy::block_barrier, remedy::fence_or_block_barrier);
inline constexpr remedy_set within_cluster = within_block | set_of(remedy::cluster_barrier);

inline constexpr remedy_entry remedy_entries[] = {
    {remedy::separate_addresses, within_cluster | set_of(remedy::order_among_blocks, remedy::mbarrier),
     "a separate address for each thread, or an atomic: two threads store to this address with the same instruction, "
     "so no barrier can order them"},
    {remedy::warp_barrier, within_warp, "a __syncwarp between them, since the lanes of a warp are separate threads"},
    {remedy::wave_barrier, within_warp,
     "a __builtin_amdgcn_wave_barrier or a fence between them: a wave runs in lockstep, but the compiler may reorder "
     "plain accesses"},
    {remedy::block_barrier, within_block, "a __syncthreads between them"},
    {remedy::fence_or_warp_barrier, 0, "a fence before the flag or lock is written, or a __syncwarp"},
    {remedy::fence_or_block_barrier, set_of(remedy::fence_or_warp_barrier),
     "a fence before the flag or lock is written, or a __syncthreads"},
    {remedy::fence, set_of(remedy::fence_or_warp_barrier, remedy::fence_or_block_barrier),
     "a fence before the flag or lock is written"},
    {remedy::acquire, set_of(remedy::fence_or_warp_barrier, remedy::fence_or_block_barrier),
     "an acquire: a fence whose scope covers both threads, after the flag is read or the lock is taken"},
    {remedy::cluster_barrier, within_cluster, "a barrier of the cluster (cluster.sync()) between them"},
    {remedy::wait_for_start, 0,
     "a barrier of the cluster (cluster.sync()) before this access, since only that shows that all its groups have "
     "started"},
    {remedy::wait_before_exit, 0,
     "a barrier of the cluster (cluster.sync()) after this access and before that group exits, or a wait there for an "
     "mbarrier that follows the access"},
    {remedy::order_among_blocks, within_cluster,
     "synchronisation between the two thread blocks: a fence and a flag, a grid-wide barrier, or separate kernels"},
    {remedy::wider_scope, 0,
     "a wider scope, since a fence or an atomic orders nothing for a thread block outside its scope"},
    {remedy::wait_for_copy, 0, "a wait for the asynchronous copy, and then a barrier if another thread began it"},
    {remedy::wait_for_wgmma, 0,
     "a wgmma.commit_group, and a wgmma.wait_group that covers that group, before the barrier or the arrival that "
     "releases the buffer"},
    {remedy::proxy_fence, 0,
     "a fence.proxy.async after the one access and before the other, since bulk copies and wgmma use the async proxy; "
     "usually each thread that stored executes it before the barrier"},
    {remedy::expected_bytes, set_of(remedy::wait_for_copy),
     "the right count of bytes in expect_tx: the copies have delivered more to their mbarrier than it announced, so "
     "the phase ended before all of them had"},
    {remedy::mbarrier, within_cluster,
     "an arrival on an mbarrier after the one access, and a wait for that phase before the other; a relaxed arrival "
     "orders nothing"},
    {remedy::coherent_load, 0,
     "an ordinary load: __ldg, and a load through a const __restrict__ pointer, may not see what the same kernel has "
     "written"},
    {remedy::same_size, 0, "one size for all atomic accesses to these bytes, or synchronisation between them"},
    {remedy::atomics_for_volatile, 0, "an atomic in the place of the volatile access, which strict treats as plain"},
};

[[nodiscard]] inline std::string advice_text(remedy_set needed) {
  // A fence would leave the races between lanes that signal nothing.
  if (const remedy_set both = set_of(remedy::fence_or_block_barrier, remedy::warp_barrier); (needed & both) == both)
    needed |= set_of(remedy::block_barrier);
  // The stores that come only after an asynchronous read has begun may be those of other warps.
  if ((needed & set_of(remedy::warp_barrier)) != 0 &&
      (needed & set_of(remedy::wait_for_copy, remedy::wait_for_wgmma)) != 0)
    needed |= set_of(remedy::block_barrier);
  remedy_set replaced = 0;
  for (const remedy_entry& each : remedy_entries) {
    if ((needed & set_of(each.which)) != 0) replaced |= each.replaces & ~set_of(each.which);
  }
  std::string text;
  for (const remedy_entry& each : remedy_entries) {
    if ((needed & ~replaced & set_of(each.which)) != 0)
      text.append(text.empty() ? "missing: " : "also missing: ").append(each.text) += '\n';
  }
  return text;
}

}  // namespace ktest::detail::sim::tools::report
