// The race checker. This part follows blocks and their synchronisation, and access_checker.hpp checks the accesses.
#pragma once

#include <cstdint>
#include <memory>

#include <ktest/sim/model/events.hpp>
#include <ktest/sim/tools/races/access_checker.hpp>

namespace ktest::detail::sim::tools::races {

class checker : public access_checker {
 public:
  using access_checker::access_checker;
  using access_checker::on;

  void on(const events::block_start& event) {
    if (blocks_.size() == event.block.slot) {  // a cluster's blocks have consecutive slots
      const bool is_first = event.block.cluster_rank == 0;
      blocks_.emplace_back(
          new block_history{records_, is_first ? std::make_shared<cluster_history>() : blocks_.back()->cluster});
    }
    blocks_[event.block.slot]->begin(grid_, event.block.rank);
    if (proxies_) proxies_->begin(event.block);
  }

  void on(const events::block_exit& event) {
    if (!is_distributed_) return;
    blocks_[event.block.slot]->from_peers.for_each_unawaited(
        [&](const remote_access& each) { conflicts_.take_untimely(each, remedy::wait_before_exit); });
  }

  void on(const events::warp_sync& event) {
    if (is_strict_ && event.at.memory.order == ordering::weak) return;  // in PTX a shuffle orders nothing
    order_lanes(history_of(event.warp).clocks, event.warp, event.at, event.lanes);
  }

  void on(const events::wave_sync& event) {
    const bool orders_writes = event.at.memory.order != ordering::weak;
    warp_state& first = *event.warps->warp;
    if (orders_writes || !is_strict_) order_wave(history_of(first).clocks, wave(first), orders_writes);
  }

  void on(const events::barrier_arrival& event) {
    if (event.waits || !event.lanes_agree) return;
    block_history& block = history_of(event.warp);
    release_to_barrier(block.clocks, 1U << event.warp.index, block.barrier_clocks[event.id]);
  }

  void on(const events::barrier_release& event) { blocks_[event.block.slot]->complete_barrier(event.block, event.id); }

  void on(const events::cluster_arrival& event) {
    const warp_state& warp = event.warp;
    block_history& block = history_of(warp);
    for (const path& each : warp.paths) {
      if (each.pc->memory.order != ordering::relaxed) return block.cluster->release(block.clocks, 1U << warp.index);
    }
    for (const int lane : lanes_of{warp.live}) {
      const fenced_clocks fenced = fenced_by(block, warp.index, lane);
      block.cluster->arrived.acquired.join(block.clocks.cluster_size > 1 ? fenced.for_cluster() : fenced.for_block);
    }
  }

  /// Exited warps count as having arrived.
  void on(const events::cluster_release& event) {
    for (const std::unique_ptr<block_state>& each : event.cluster.blocks) {
      block_history& block = *blocks_[each->slot];
      const auto all_warps = static_cast<std::uint32_t>((std::uint64_t{1} << each->warps.size()) - 1);
      if (all_warps != each->cluster_arrivals)
        block.cluster->release(block.clocks, all_warps & ~each->cluster_arrivals);
    }
    blocks_[event.cluster.blocks.front()->slot]->cluster->complete_phase();
  }

  void on(const events::cluster_wait& event) {
    block_history& block = history_of(event.warp);
    block.cluster->acquire(block.clocks, event.warp.index);
    block.from_peers.note_cluster_wait(block.cluster->phases);
    block.may_know_peers_started = true;
  }

  void on(const events::fence& event) {
    const step& now = event.now;
    const access_kind& how = now.instruction->memory;
    if (is_strict_) return history_of(*now.warp).strict.fence(now.warp->index, now.active, how);
    if (how.order >= ordering::release)
      order_by_fence(history_of(*now.warp).clocks, now.warp->index, now.active, how.scope);
  }

  void on(const events::proxy_fence& event) {
    if (proxies_) proxies_->take(history_of(*event.now.warp).clocks, event);
  }

  void on(const events::wgmma_order& event) {
    block_history& block = history_of(*event.now.warp);
    block.products.take(block.clocks, event, is_strict_);
  }

  void on(const events::copy_group& event) {
    const step& now = event.now;
    copy_order& copies = history_of(*now.warp).copies;
    if (event.commits) copies.commit(now.warp->index, now.active, event.agent);
    if (event.waits) copies.wait(now.warp->index, now.active, event.agent, event.pending, event.waits_for_reads_only);
  }

  void on(const events::mbarrier_access& event) {
    if (event.what == events::mbarrier_access::kind::initialisation)
      history_of(*event.now.warp).copies.note_mbarrier(event.arrivals);
  }

  void on(const events::mbarrier_use& event) {
    const unsigned warp = event.now.warp->index;
    block_history& block = history_of(*event.now.warp);
    copy_order& copies = block.copies;
    switch (event.what) {
      case events::mbarrier_use::kind::arrival:
        if (!event.is_relaxed) return copies.arrive(event.mbarrier, warp, event.lane, event.agent);
        return copies.arrive_relaxed(event.mbarrier, fenced_by(block, warp, event.lane).for_block);
      case events::mbarrier_use::kind::arrival_of_warp: return copies.arrive_as_warp(event.mbarrier, warp);
      case events::mbarrier_use::kind::phase_end: return copies.end_phase(event.mbarrier);
      case events::mbarrier_use::kind::successful_wait_of_warp:
        return block.clocks.acquire_for_warp(warp, copies.completed(event.mbarrier));
      case events::mbarrier_use::kind::successful_wait:
        if (is_strict_ && event.is_relaxed) return block.strict.see(warp, event.lane, copies.completed(event.mbarrier));
        return block.clocks.acquire_for(warp, event.lane, copies.completed(event.mbarrier));
    }
  }

 private:
  /// What a relaxed arrival by this thread releases.
  [[nodiscard]] fenced_clocks fenced_by(block_history& block, unsigned warp, int lane) const {
    return is_strict_ ? block.strict.fenced_by(warp, lane) : block.clocks.fenced_by(warp, lane);
  }
};

struct tool {
  [[nodiscard]] static std::unique_ptr<checker> start(grid_state& grid, report::pending_findings& found) {
    return grid.settings.wanted.race ? std::make_unique<checker>(grid, found) : nullptr;
  }
};

}  // namespace ktest::detail::sim::tools::races
