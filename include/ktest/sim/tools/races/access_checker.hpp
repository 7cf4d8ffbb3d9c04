// Checks each access against the shadow memory of its bytes, and then records it there.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include <ktest/sim/model/events.hpp>
#include <ktest/sim/tools/races/cell_walk.hpp>
#include <ktest/sim/tools/races/first_access.hpp>
#include <ktest/sim/tools/races/proxy_order.hpp>
#include <ktest/sim/tools/races/read_only_pages.hpp>

namespace ktest::detail::sim::tools::races {

/// Whether accesses to the target can race, or read undefined values.
[[nodiscard]] KTEST_DETAIL_INLINE bool is_checked(const access_target& target) {
  return !target.is_read_only && (target.home == nullptr || !target.home->is_exempt);
}

class access_checker {
 public:
  access_checker(grid_state& grid, report::pending_findings& found)
      : grid_(grid),
        sites_(site_table::of(grid.kernel)),
        conflicts_(grid, found, records_, chains_),
        proxies_(grid.kernel.uses_async_proxy ? std::make_unique<proxy_order>(grid, conflicts_) : nullptr),
        is_strict_(grid.settings.wanted.strict),
        is_distributed_(has_distributed_memory(grid)) {}

  access_checker(const access_checker&) = delete;
  access_checker& operator=(const access_checker&) = delete;
  ~access_checker() { vector_clock::forget_joins(); }

  [[nodiscard]] KTEST_DETAIL_INLINE const conflict_handler& conflicts() const { return conflicts_; }

  void on(const events::launch_pause& /*event*/) {
    conflicts_.finish_advice();
    if (!std::exchange(has_unused_loads_, false)) return;
    for (const std::unique_ptr<block_history>& block : blocks_)
      block->unused_loads = {};  // the host may free their memory
  }

  KTEST_DETAIL_INLINE void on(const events::access& event) {
    if (event.batch.target.is_local() || !is_checked(event.batch.target)) return;
    check(event);
  }

  /// Nothing has synchronised these lanes since their load, so checking it now gives the same result.
  void on(const events::speculative_use& event) {
    const step& now = event.now;
    for (speculative_load& each : history_of(*now.warp).unused_loads[now.warp->index]) {
      const bool is_in_range = now.instruction > each.load && now.instruction <= each.load + each.load->last_use;
      if (each.frame != now.warp->frame || !is_in_range) continue;
      const lane_mask unused = each.batch.offsets.lanes;
      const lane_mask using_lanes = unused & lanes_that_use(now, *each.load);
      if (using_lanes == 0) continue;
      const access_kind& how = each.load->memory;
      each.batch.offsets.lanes = using_lanes;
      check(now, sites_.number_of(*each.frame, *each.load), how, each.batch, how.bytes - how.unused_bytes,
            agents::thread);
      each.batch.offsets.lanes = unused & ~using_lanes;
    }
  }

 protected:
  [[nodiscard]] KTEST_DETAIL_INLINE block_history& history_of(const warp_state& warp) {
    return *blocks_[warp.block->slot];
  }

  grid_state& grid_;
  site_table& sites_;
  access_log records_;
  release_chains chains_;
  conflict_handler conflicts_;
  std::unique_ptr<proxy_order> proxies_;  // null if the kernel has no use for a proxy fence
  std::vector<std::unique_ptr<block_history>> blocks_;
  bool is_strict_;
  bool is_distributed_;

 private:
  static constexpr std::size_t most_deferred = 8192;  // for all blocks together

  struct global_shadow : shadow_memory {
    using shadow_memory::shadow_memory;
    bool is_written = false;
  };

  __attribute__((noinline)) void check(const events::access& event) {
    const step& now = event.now;
    if (proxies_) proxies_->take(history_of(*now.warp).clocks, event, sites_.number_of(now));
    if (__builtin_expect(is_strict_ ? event.how.is_volatile : now.instruction->last_use != 0, 0))
      return is_strict_ ? check_as_plain(event) : postpone(event);
    if (event.how.order != ordering::weak || event.agent != agents::thread)
      return check(now, sites_.number_of(now), event.how, event.batch, event.bytes, event.agent);
    check_inline(now, sites_.number_of(now), event.how, event.batch, event.bytes, agents::thread, true);
  }

  __attribute__((noinline)) void check_as_plain(const events::access& event) {
    access_kind plain = event.how;
    plain.order = ordering::weak;
    check(event.now, sites_.number_of(event.now), plain, event.batch, event.bytes, event.agent);
  }

  /// A kernel may free its own allocations, so loads from those are checked at once.
  __attribute__((noinline)) void postpone(const events::access& event) {
    const step& now = event.now;
    if (event.batch.target.home != nullptr && event.batch.target.home->kind == memory_kind::heap)
      return check(now, sites_.number_of(now), event.how, event.batch, event.bytes, event.agent);
    std::vector<speculative_load>& all = history_of(*now.warp).unused_loads[now.warp->index];
    speculative_load* free = nullptr;
    for (speculative_load& each : all) {
      const bool is_outside = now.instruction <= each.load || now.instruction > each.load + each.load->last_use;
      if (is_outside) each.batch.offsets.lanes &= ~event.batch.offsets.lanes;
      if (each.batch.offsets.lanes == 0) free = &each;
    }
    *(free != nullptr ? free : &all.emplace_back()) = {event.batch, now.instruction, now.warp->frame};
    has_unused_loads_ = true;
  }

  /// The active lanes in which the instruction needs a result of the load.
  [[nodiscard]] static lane_mask lanes_that_use(const step& now, const instruction& load) {
    const instruction& user = *now.instruction;
    lane_mask lanes = 0;
    for (int index = 0; index < user.operand_count; ++index) {
      const operand& source = user.operands[index];
      for (int result = 1; result < load.operand_count && source.held_in == bank::registers; ++result) {
        if (source.offset != load.operands[result].offset) continue;
        lanes |= user.data.kind != dependence::selects ? all_lanes : index == 1 ? now.predicate(3) : ~now.predicate(3);
      }
    }
    return lanes & now.active;
  }

  __attribute__((noinline)) void check(const step& now, site_number site, const access_kind& how,
                                       const access_batch& found, std::uint64_t bytes, std::uint16_t agent) {
    check_inline(now, site, how, found, bytes, agent, false);
  }

  /// With `is_plain`, the access must be a weak one by the thread itself. Most of the tests then fold away.
  KTEST_DETAIL_INLINE void check_inline(const step& now, site_number site, const access_kind& how,
                                        const access_batch& found, std::uint64_t bytes, std::uint16_t agent,
                                        bool is_plain) {
    block_history& block = history_of(*now.warp);
    conflicts_.begin_access(found.offsets);
    if (records_.needs_collecting()) collect();

    const std::uint64_t key = thread_key(block.clocks.rank, now.warp->index, 0, agent);
    const access_record own = is_plain ? access_record::weak(key, how, site, block.clocks.now)
                                       : access_record::of(key, how, site, block.clocks.now, is_strict_);
    if (agent != agents::thread) block.has_copied = true;
    if (!is_plain && how.order != ordering::weak && agent == agents::thread)
      note_strong_access(now, block, own, how, found);
    const bool observes = how.reads && !how.discards_result;
    if (found.target.home != nullptr) {
      global_shadow& shadow = shadow_of(*found.target.home);
      shadow.is_written |= how.writes;
      if (how.is_non_coherent && shadow.is_written) find_stale_reads(block, shadow, own, found, bytes);
      const bool is_recorded =
          found.offsets.is_dense()
              ? is_plain && bytes == how.bytes &&
                    record_first_access(records_, shadow, own, shadow_offset_of(found.target) + found.offsets.of[0],
                                        bytes)
              : record_read_only(block, shadow, own, found, bytes);
      if (!is_recorded) visit(block, shadow, own, observes, found.target, found.offsets, bytes);
    } else if (is_distributed_) {
      check_distributed(now, own, how, found, bytes);
    } else if (!defer(block, own, observes, found, bytes)) {
      visit(block, block.shared[found.target.variable], own, observes, found.target, found.offsets, bytes);
    }
    if (!is_plain && is_release(how)) block.clocks.tick();
  }

  /// Shared memory that other blocks can reach is checked like global memory, since a block's own barriers settle
  /// nothing there.
  __attribute__((noinline)) void check_distributed(const step& now, const access_record& own, const access_kind& how,
                                                   const access_batch& found, std::uint64_t bytes) {
    block_history& block = history_of(*now.warp);
    block_history& owner = *blocks_[owner_of(*now.warp, found.target).slot];
    visit(block, owner.shared[found.target.variable], own, how.reads && !how.discards_result, found.target,
          found.offsets, bytes);
    if (&owner != &block) return note_remote_access(*now.warp, owner, own, found);
    if (own.scope() == strength::weak || !how.reads || (how.writes && how.discards_result)) return;
    for (const int lane : lanes_of{distinct_lanes(found.offsets)})
      block.from_peers.note_poll(found.target.address + found.offsets.of[lane]);
  }

  [[nodiscard]] static lane_mask distinct_lanes(const lane_offsets& offsets) {
    return offsets.differing == 0 ? lane_bit[first_lane(offsets.lanes)] : offsets.lanes;
  }

  void note_remote_access(const warp_state& warp, block_history& owner, const access_record& own,
                          const access_batch& found) {
    block_history& block = history_of(warp);
    const std::uint64_t phase = block.cluster->phases + 1 + (warp.block->cluster_arrivals >> warp.index & 1);
    const bool has_exited = owner_of(warp, found.target).live_warps == 0;
    for (const int lane : lanes_of{found.offsets.lanes}) {
      const remote_access done{own, static_cast<unsigned>(lane), found.target.address + found.offsets.of[lane], phase};
      if (!block.may_know_peers_started) conflicts_.take_untimely(done, remedy::wait_for_start);
      has_exited ? conflicts_.take_untimely(done, remedy::wait_before_exit) : owner.from_peers.add(done);
    }
    owner.may_know_peers_started |= block.may_know_peers_started;
    if (own.writes() && own.scope() != strength::weak) block.clocks.tick();
  }

  /// This comes before the check, since what an access acquires happens before the access itself.
  void note_strong_access(const step& now, block_history& block, const access_record& own, const access_kind& how,
                          const access_batch& found) {
    if (how.reads && !how.discards_result) {
      block.last_strong_read[own.warp()] = own.time;
      block.may_know_peers_started |= found.target.home != nullptr;
    }
    if (how.writes) block.last_strong_write[own.warp()] = own.time;
    if (found.target.home == nullptr) block.uses.atomic_sizes |= how.atomic_bytes;
    if (!is_strict_ && !chains_.is_affected_by(block.clocks, block.chains(), how)) return;
    for (const int lane : lanes_of{found.offsets.lanes}) {
      const strong_access done{how,
                               own.warp(),
                               lane,
                               found.target.address + found.offsets.of[lane],
                               found.target.home != nullptr,
                               found.target.peer != 0};
      is_strict_ ? block.strict.apply(chains_, block.chains(), now, done)
                 : chains_.apply(block.clocks, block.chains(), done);
    }
  }

  /// The read-only cache does not see the writes of the same launch, whatever orders them. Those that nothing orders
  /// are ordinary races.
  __attribute__((noinline)) void find_stale_reads(const block_history& block, shadow_memory& shadow,
                                                  const access_record& own, const access_batch& found,
                                                  std::uint64_t bytes) {
    const std::uint64_t start = shadow_offset_of(found.target);
    for (const int each : lanes_of{found.offsets.lanes}) {
      const auto lane = static_cast<unsigned>(each);
      const std::uint64_t first = start + found.offsets.of[lane];
      const shadow_page& page = shadow.at(first);
      if (page.latest == 0 || page.is_only_read) continue;
      for (std::uint64_t offset = first; offset < first + bytes; offset += 1U << page.power) {
        for (int slot = shadow_page::first_write; slot < shadow_page::first_read; ++slot) {
          const stamp held = page.stamp_at(slot, offset % shadow_page_bytes);
          if (held != 0 && block.clocks.orders(records_[held], lane_of(held), own.warp(), lane))
            conflicts_.take_stale_read({own, held, lane, found.target.address + offset - start, bytes, &block});
        }
      }
    }
  }

  /// The fast path for reads of global memory. False if the access still has to be checked.
  KTEST_DETAIL_INLINE bool record_read_only(const block_history& block, shadow_memory& shadow, const access_record& own,
                                            const access_batch& found, std::uint64_t bytes) {
    if (!own.is_plain_read() || block.clocks.has_clocks) return false;
    const read_only_path reads{records_.add(own), records_.warp_since(own), block.first_stamp};
    return reads.remember(shadow, shadow_offset_of(found.target), found.offsets,
                          readers_for_all(found.offsets, block.clocks, own), bytes);
  }

  /// Defers an access to shared memory if it can. Otherwise it first checks the deferred accesses to this variable.
  KTEST_DETAIL_INLINE bool defer(block_history& block, const access_record& own, bool observes,
                                 const access_batch& found, std::uint64_t bytes) {
    const std::uint64_t variable = std::uint64_t{1} << found.target.variable % 64;
    variable_uses& uses = block.uses;
    if (own.scope() == strength::weak) (own.writes() ? uses.written_weakly : uses.read_weakly) |= variable;
    if (own.scope() != strength::weak && own.writes()) uses.written_strongly |= variable;
    const std::uint64_t mixed_variables = uses.written_weakly | (uses.read_weakly & uses.written_strongly);
    const bool can_wait = (mixed_variables & variable) == 0 && (uses.atomic_sizes & (uses.atomic_sizes - 1)) == 0 &&
                          !block.has_copied && found.target.offset == 0;
    if (can_wait ? block.deferred.size() * blocks_.size() >= most_deferred : (uses.deferred & variable) != 0)
      check_deferred(block);
    if (!can_wait) return false;
    block.deferred.emplace_back(found, own, bytes, observes);
    uses.deferred |= variable;
    return true;
  }

  __attribute__((noinline)) void check_deferred(block_history& block) {
    for (const deferred_access& each : block.deferred)
      visit(block, block.shared[each.variable], each.what, each.observes, access_target{}, each.offsets, each.bytes);
    block.deferred.clear();
    block.uses.deferred = 0;
  }

  __attribute__((noinline)) void visit(block_history& block, shadow_memory& shadow, const access_record& own,
                                       bool observes, const access_target& in, const lane_offsets& offsets,
                                       std::uint64_t bytes) {
    const stamp own_stamp = records_.add(own);
    // Other blocks may still race with this block's weak accesses, so a strong access must not replace them.
    const bool is_private = in.home == nullptr && !is_distributed_;
    const stamp first = is_private ? 0 : records_.block_since(own);
    const stamp end = is_private || own.scope() == strength::weak ? std::max(block.barrier_stamp, first) : first;
    const stamp first_live = is_private ? block.barrier_stamp : 1;
    const cell_walk walk{{records_, block.clocks, own, own_stamp, observes, first, end - first, first_live},
                         block,
                         conflicts_,
                         shadow,
                         offsets,
                         in.address,
                         shadow_offset_of(in),
                         bytes};
    own.writes() ? walk.run<true>() : walk.run<false>();
  }

  [[nodiscard]] KTEST_DETAIL_INLINE global_shadow& shadow_of(const allocation& home) {
    auto& [address, found] = recent_[(home.whole.address >> 20) % recent_.size()];
    if (address != home.whole.address || found->size() != shadow_bytes_of(home)) {
      address = home.whole.address;
      found = &find_shadow(home);
    }
    return *found;
  }

  /// The host may register other memory at the same address while the kernel runs.
  [[nodiscard]] __attribute__((noinline)) global_shadow& find_shadow(const allocation& home) {
    global_shadow& found = global_[home.whole.address];
    if (found.size() != shadow_bytes_of(home)) found = global_shadow(shadow_bytes_of(home));
    return found;
  }

  __attribute__((noinline)) void collect() {
    std::vector<shadow_memory*> shadows;
    std::vector<stamp*> bounds;
    shadows.reserve(global_.size());
    for (auto& [address, each] : global_) shadows.push_back(&each);
    for (const std::unique_ptr<block_history>& block : blocks_) {
      for (shadow_memory& each : block->shared) shadows.push_back(&each);
      bounds.push_back(&block->first_stamp);
      bounds.push_back(&block->barrier_stamp);
    }
    records_.collect(shadows, bounds);
  }

  std::unordered_map<std::uint64_t, global_shadow> global_;  // by the address of each allocation
  std::array<std::pair<std::uint64_t, global_shadow*>, 16> recent_{};
  bool has_unused_loads_ = false;
};

}  // namespace ktest::detail::sim::tools::races
