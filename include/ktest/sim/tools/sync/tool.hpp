// Checks how barriers and member masks are used. A GPU may hang on these mistakes or carry on, so the kernel carries
// on.
#pragma once

#include <cstddef>
#include <cstdio>
#include <memory>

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

 private:
  static constexpr const char* mixed_forms =
      "bar.red (__syncthreads_count) and bar.sync or bar.arrive are used on the same barrier";
  static constexpr const char* same_form_rule = "all threads must use the same form of a barrier\n";

  /// Some lanes of a warp. A finding shows the first of them.
  struct party {
    warp_state& warp;
    const path& lanes;
  };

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
};

struct tool {
  [[nodiscard]] static std::unique_ptr<checker> start(grid_state& grid, report::pending_findings& found) {
    return grid.settings.wanted.sync ? std::make_unique<checker>(grid, found) : nullptr;
  }
};

}  // namespace ktest::detail::sim::tools::sync
