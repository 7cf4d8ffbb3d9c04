// Finds missing proxy fences. Bulk copies and wgmma access memory through the async proxy, so it is not enough that a
// store happens before them: a fence.proxy.async must come after the store and before them, in any thread.
//
// For each 16 bytes it remembers the last store. Under `strict` that includes cp.async, and it remembers a read too.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include <ktest/sim/memory/page_table.hpp>
#include <ktest/sim/memory/swizzle.hpp>
#include <ktest/sim/model/events.hpp>
#include <ktest/sim/tools/races/conflicts.hpp>

namespace ktest::detail::sim::tools::races {

/// The proxy fences of one block.
class proxy_fences {
 public:
  void add(block_clocks& clocks, const events::proxy_fence& event) {
    const unsigned warp = event.now.warp->index;
    const lane_mask lanes = event.now.active;
    fence made{clocks.now, lanes, event.for_shared, event.for_global, clocks.before_thread(warp, first_lane(lanes))};
    const warp_clocks& own = clocks.warps[warp];
    for (const int lane : lanes_of{lanes & own.has_own_clocks}) made.before.join(own.of_lane[lane].acquired);
    clocks.tick();
    has_global_ |= event.for_global;
    of_warp_.resize(clocks.warps.size());
    of_warp_[warp].push_back(std::move(made));
  }

  /// Whether a later block may need them.
  [[nodiscard]] bool has_global() const { return has_global_; }

  /// Whether a fence of the block of this `rank` comes after the earlier access, and before the next one of a thread.
  [[nodiscard]] bool separate(std::uint32_t rank, const access_record& earlier, unsigned earlier_lane, bool is_global,
                              const block_clocks& clocks, unsigned warp, unsigned lane) const {
    const auto count = static_cast<unsigned>(of_warp_.size());
    for (unsigned distance = 0; distance < count; ++distance) {
      const unsigned index = (earlier.warp() + distance) % count;  // mostly the same warp has fenced
      const bool is_own = earlier.key(0) == thread_key(rank, index, 0);
      for (auto each = of_warp_[index].rbegin(); each != of_warp_[index].rend(); ++each) {
        if (!(is_global ? each->for_global : each->for_shared)) continue;
        const bool is_by_same_thread = is_own && has_lane(each->lanes, static_cast<int>(earlier_lane));
        if (is_own && each->time < earlier.time) break;
        const bool is_known_to_all = each->before.holds(earlier, earlier_lane);
        if (!is_known_to_all && !is_own) break;
        const access_record as_store{thread_key(rank, index, 0) | std::uint64_t{2} << 60, 0, each->time};
        for (const int by : lanes_of{is_known_to_all ? each->lanes : is_by_same_thread ? lane_bit[earlier_lane] : 0}) {
          if (clocks.orders(as_store, static_cast<unsigned>(by), warp, lane)) return true;
        }
      }
    }
    return false;
  }

 private:
  struct fence {
    moment time;
    lane_mask lanes;
    bool for_shared;
    bool for_global;
    happens_before before;  // its first lane, or what any lane has acquired
  };

  std::vector<std::vector<fence>> of_warp_;
  bool has_global_ = false;
};

class proxy_order {
 public:
  proxy_order(const grid_state& grid, conflict_handler& conflicts) : grid_(grid), conflicts_(conflicts) {}

  void begin(const block_state& block) {
    if (blocks_.size() <= block.slot) blocks_.resize(block.slot + 1);
    resident& own = blocks_[block.slot];
    if (own.fences != nullptr && !own.fences->has_global()) fences_.erase(own.rank);
    own.rank = static_cast<std::uint32_t>(block.rank);
    own.fences = &fences_[own.rank];
    own.shared.clear();
    for (const shared_variable& each : grid_.shared_variables) own.shared.emplace_back(each.size);
  }

  void take(block_clocks& clocks, const events::proxy_fence& event) {
    blocks_[event.now.warp->block->slot].fences->add(clocks, event);
  }

  __attribute__((noinline)) void take(const block_clocks& clocks, const events::access& event, site_number site) {
    const access_kind& how = event.how;
    const bool is_strict = grid_.settings.wanted.strict;
    const bool is_asynchronous = event.agent >= agents::bulk_copies;
    const bool is_transfer = event.now.instruction->data.kind == dependence::transfers;
    const bool counts =
        is_asynchronous ? how.order == ordering::weak
                        : (is_transfer && how.writes) || (is_strict && (is_transfer || event.agent == agents::copies));
    if (!counts) return;
    const warp_state& warp = *event.now.warp;
    const access_record own =
        access_record::of(thread_key(clocks.rank, warp.index, 0, event.agent), how, site, clocks.now, is_strict);
    const access_batch& batch = event.batch;
    shadow& pages = shadow_of(warp, batch.target);
    const std::uint64_t start = shadow_offset_of(batch.target);
    for (const int each : lanes_of{batch.offsets.lanes}) {
      const std::uint64_t first = start + batch.offsets.of[each];
      for (std::uint64_t offset = first - first % chunk_bytes; offset < first + event.bytes; offset += chunk_bytes) {
        const plain_access later{own, static_cast<unsigned>(each)};
        page& chunks = pages.at(offset);
        const std::size_t index = offset % shadow_page_bytes / chunk_bytes;
        if (!is_asynchronous) {
          std::unique_ptr<plain_access[]>& last = chunks.last[how.writes];
          if (!last) last = std::make_unique<plain_access[]>(shadow_page_bytes / chunk_bytes);
          last[index] = later;
          continue;
        }
        for (const bool writes : {false, true}) {
          if (!chunks.last[writes] || chunks.last[writes][index].what.time == 0) continue;
          plain_access& earlier = chunks.last[writes][index];
          if (how.writes ? !writes : writes) check(clocks, later, earlier, batch.target, offset - start);
          if (how.writes) earlier = {};
        }
      }
    }
  }

 private:
  struct plain_access {
    access_record what;  // its time is 0 for none
    unsigned lane;
  };

  struct page {
    std::unique_ptr<plain_access[]> last[2];  // the read and the write of each chunk
  };

  using shadow = page_table<page>;

  struct resident {
    std::uint32_t rank = 0;
    proxy_fences* fences = nullptr;
    std::vector<shadow> shared;  // for each variable
  };

  [[nodiscard]] shadow& shadow_of(const warp_state& warp, const access_target& target) {
    if (target.home == nullptr) return blocks_[owner_of(warp, target).slot].shared[target.variable];
    shadow& found = global_[target.home->whole.address];
    if (found.size() != shadow_bytes_of(*target.home)) found = shadow(shadow_bytes_of(*target.home));
    return found;
  }

  /// Two accesses that nothing orders are an ordinary race, which is reported as that.
  void check(const block_clocks& clocks, const plain_access& later, const plain_access& earlier,
             const access_target& target, std::uint64_t offset) {
    const unsigned warp = later.what.warp();
    for (const std::uint32_t rank : {earlier.what.block(), clocks.rank}) {
      const auto found = fences_.find(rank);
      if (found != fences_.end() &&
          found->second.separate(rank, earlier.what, earlier.lane, target.home != nullptr, clocks, warp, later.lane)) {
        return;
      }
    }
    if (clocks.orders(earlier.what, earlier.lane, warp, later.lane))
      conflicts_.take_unfenced(later.what, later.lane, earlier.what, earlier.lane, target.address + offset);
  }

  const grid_state& grid_;
  conflict_handler& conflicts_;
  std::vector<resident> blocks_;                            // by slot
  std::unordered_map<std::uint32_t, proxy_fences> fences_;  // by the rank of their block
  std::unordered_map<std::uint64_t, shadow> global_;        // by the address of each allocation
};

}  // namespace ktest::detail::sim::tools::races
