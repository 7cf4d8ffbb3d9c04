// Checks how barriers, mbarriers and member masks are used. A GPU may hang on these mistakes or carry on, so the kernel
// carries on.
#pragma once

#include <cstddef>
#include <cstdio>
#include <memory>
#include <vector>

#include <ktest/sim/model/events.hpp>
#include <ktest/sim/model/sites.hpp>
#include <ktest/sim/tools/report/finding_counts.hpp>

namespace ktest::detail::sim::tools::sync {

using namespace model;

class checker {
 public:
  checker(grid_state& grid, report::pending_findings& found) : grid_(grid), found_(found) {}

  void on(const events::warp_arrival& event) {
    const step& now = event.now;
    const lane_mask* const masks = now.cells<lane_mask>(0);
    lane_mask present = 0;
    for (int lane = 0; lane < warp_size; ++lane) present |= masks[lane] & lane_bit[lane];
    if ((now.active & ~present) == 0) return;
    const path missing{now.instruction, now.warp->frame, now.active & ~present};
    const int lane = first_lane(missing.lanes);
    note_misuse({*now.warp, missing}, {*now.warp, missing}, "a lane is missing from its own mask",
                "it is lane %u, and the mask is 0x%x; only the lanes of a mask may use it\n",
                static_cast<unsigned>(lane), masks[lane]);
  }

  void on(const events::barrier_arrival& event) {
    warp_state& warp = event.warp;
    const party arriving{warp, warp.paths.front()};
    for (std::size_t index = 1; index < warp.paths.size(); ++index) compare(arriving, {warp, warp.paths[index]});
    const barrier_state& state = warp.block->barriers[event.id];
    if (!event.lanes_agree || state.arrivals == 0) return;

    if ((state.arrived >> warp.index & 1) != 0) {
      note_misuse(arriving, arriving, "a warp arrives twice at one barrier",
                  "it used bar.arrive on barrier %u, and that is not complete yet\n", event.id);
    }
    if (state.waiting != 0) {
      warp_state& earlier = warp.block->warps[static_cast<unsigned>(first_lane(state.waiting))];
      compare({earlier, earlier.paths.front()}, arriving);
    }
    if (is_reduction(arriving.lanes) && state.arrived != state.waiting) {
      note_misuse(arriving, arriving, mixed_forms, same_form_rule);
    }
    const auto threads = [&](unsigned warps) {
      return (warps != 0 ? warps : static_cast<unsigned>(warp.block->warps.size())) * warp_size;
    };
    const unsigned expected = threads(barrier_thread_count(warp, arriving.lanes) / warp_size);
    if (expected != threads(state.expected)) {
      note_misuse(arriving, arriving, "warps give different thread counts for the same barrier",
                  "this warp gives %u, and the one before it %u\n", expected, threads(state.expected));
    }
  }

  void on(const events::barrier_release& event) {
    const barrier_state& state = event.block.barriers[event.id];
    if (!grid_.settings.wanted.strict || state.expected != 0 || state.waiting == 0) return;
    unsigned launched = 0;
    for (const warp_state& each : event.block.warps) launched += static_cast<unsigned>(count_lanes(each.launched));
    warp_state& warp = event.block.warps[static_cast<unsigned>(first_lane(state.waiting))];
    const party first{warp, warp.paths.front()};
    if (state.threads >= launched || (first.lanes.pc->mode.flags & aligned_barrier) == 0) return;
    note_misuse(first, first, "threads exit without reaching a __syncthreads",
                "%u of the block's %u threads reached it; under strict, all must or none\n", state.threads, launched);
  }

  void on(const events::cluster_arrival& event) {
    const block_state& block = *event.warp.block;
    const party arriving{event.warp, event.warp.paths.front()};
    compare_lanes_at_cluster_barrier(event.warp);
    if (((block.cluster_arrivals | block.cluster_passes) >> event.warp.index & 1) == 0) return;
    note_misuse(arriving, arriving, "a warp arrives twice at the barrier of its cluster",
                "barrier.cluster.wait must come between two arrivals\n");
  }

  void on(const events::cluster_wait& event) { compare_lanes_at_cluster_barrier(event.warp); }

  void on(const events::block_start& event) {
    if (event.block.slot < mbarriers_.size()) mbarriers_[event.block.slot].clear();
  }

  void on(const events::mbarrier_access& event) {
    using kind = events::mbarrier_access::kind;
    constexpr std::uint64_t most_arrivals = (1 << 20) - 1;
    warp_state& warp = *event.now.warp;
    const path lane{event.now.instruction, warp.frame, lane_bit[event.lane]};
    const auto report = [&](const char* summary, const char* rule) {
      note_misuse({warp, lane}, {warp, lane}, summary, rule, static_cast<unsigned>(event.arrivals),
                  static_cast<unsigned>(event.pending));
    };
    mbarrier_status& status = status_of(*warp.block->cluster->blocks.front(), event.mbarrier);
    if (event.what == kind::initialisation) {
      if (event.arrivals == 0 || event.arrivals > most_arrivals) {
        report("an mbarrier is initialised with a count that is out of range",
               "the count is %u, and must be from 1 to 1048575\n");
      } else if (status == mbarrier_status::valid && grid_.settings.wanted.strict) {
        report("an mbarrier is initialised twice", "under strict, mbarrier.inval must come between\n");
      }
      status = mbarrier_status::valid;
    } else if (status == mbarrier_status::unused) {
      report("an mbarrier is used before it is initialised",
             "one thread must run mbarrier.init, and a barrier of all its users must follow\n");
    } else if (status == mbarrier_status::invalidated) {
      report("an mbarrier is used after it was invalidated", "after mbarrier.inval only mbarrier.init may use it\n");
    } else if (event.what == kind::invalidation) {
      status = mbarrier_status::invalidated;
    } else if (event.arrivals > event.pending) {
      report("an mbarrier gets more arrivals than its phase expects", "%u more arrive, and %u were pending\n");
    }
  }

 private:
  enum class mbarrier_status : std::uint8_t { unused, valid, invalidated };

  struct known_mbarrier {
    const void* place;
    mbarrier_status status;
  };

  [[nodiscard]] mbarrier_status& status_of(const block_state& block, const void* place) {
    if (block.slot >= mbarriers_.size()) mbarriers_.resize(block.slot + 1);
    for (known_mbarrier& each : mbarriers_[block.slot]) {
      if (each.place == place) return each.status;
    }
    return mbarriers_[block.slot].emplace_back(known_mbarrier{place, mbarrier_status::unused}).status;
  }

  static constexpr const char* mixed_forms =
      "bar.red (__syncthreads_count) and bar.sync or bar.arrive are used on the same barrier";
  static constexpr const char* same_form_rule = "all threads must use the same form of a barrier\n";

  /// Some lanes of a warp. A finding shows the first of them.
  struct party {
    warp_state& warp;
    const path& lanes;
  };

  void compare_lanes_at_cluster_barrier(warp_state& warp) {
    const path& first = warp.paths.front();
    for (const path& other : warp.paths) {
      if (is_same_place(first, other) || ((first.pc->mode.flags | other.pc->mode.flags) & aligned_barrier) == 0)
        continue;
      note_misuse({warp, first}, {warp, other}, "lanes of a warp are at different barrier.cluster instructions",
                  "with .aligned, all live lanes of a warp must execute the same one\n");
    }
  }

  /// Compares two parties at one barrier. Warps that give a thread count may use different instructions, as producers
  /// and consumers do.
  void compare(const party& one, const party& other) {
    if (is_same_place(one.lanes, other.lanes)) return;
    if (is_reduction(one.lanes) != is_reduction(other.lanes)) {
      return note_misuse(one, other, mixed_forms, same_form_rule);
    }
    const unsigned first = one.lanes.pc->mode.flags & aligned_barrier;
    const unsigned second = other.lanes.pc->mode.flags & aligned_barrier;
    const bool must_agree = &one.warp == &other.warp
                                ? (first | second) != 0
                                : (first & second) != 0 && barrier_thread_count(one.warp, one.lanes) == 0 &&
                                      barrier_thread_count(other.warp, other.lanes) == 0;
    if (!must_agree) return;
    note_misuse(one, other, "threads wait at different barrier instructions",
                "a __syncthreads in a branch or a loop must be reached by all live threads of the block, or by none\n");
  }

  __attribute__((noinline)) void note_misuse(const party& one, const party& other, const char* summary,
                                             const char* rule, unsigned first = 0, unsigned second = 0) {
    site_table& sites = site_table::of(grid_.kernel);
    const site_number at_one = sites.number_of(*one.lanes.frame, *one.lanes.pc);
    if (!found_.is_first(finding_kind::barrier_misuse, at_one, sites.number_of(*other.lanes.frame, *other.lanes.pc)))
      return;
    char detail[160];
    std::snprintf(detail, sizeof detail, rule, first, second);
    add_finding(one, other, summary, detail);
  }

  /// findings.hpp defines it.
  void add_finding(const party& one, const party& other, const char* summary, const char* detail);

  grid_state& grid_;
  report::pending_findings& found_;
  std::vector<std::vector<known_mbarrier>> mbarriers_;  // of each cluster, by the slot of its first block
};

struct tool {
  [[nodiscard]] static std::unique_ptr<checker> start(grid_state& grid, report::pending_findings& found) {
    return grid.settings.wanted.sync ? std::make_unique<checker>(grid, found) : nullptr;
  }
};

}  // namespace ktest::detail::sim::tools::sync
