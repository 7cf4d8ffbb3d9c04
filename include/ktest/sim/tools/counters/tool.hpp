// Counts bank conflicts and the sectors of global memory, for each instruction of a launch.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include <ktest/sim/model/events.hpp>
#include <ktest/sim/tools/counters/costs.hpp>
#include <ktest/sim/tools/counters/totals.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::tools::counters {

class observer {
 public:
  observer(grid_state& grid, line_totals& totals, report::pending_findings& found)
      : grid_(grid), sites_(site_table::of(grid.kernel)), totals_(totals), found_(found) {}

  __attribute__((noinline)) void on(const events::access& event) {
    const access_target& target = event.batch.target;
    const bool is_shared = space_of(target.address) == ptx::space::shared;
    if (!is_shared && (target.home == nullptr || target.home->is_exempt || target.home->is_read_only)) return;
    const site_number site = sites_.number_of(event.now);
    if (site >= slots_.size() / 2) slots_.resize(2 * (std::size_t{site} + 1));
    std::uint32_t& slot = slots_[2 * site + (is_shared ? 1 : 0)];
    if (slot == 0) slot = add_site(event, site, is_shared);
    pattern& known = patterns_[slot - 1];
    if (known.style == access_style::not_counted) return;

    site_counts& own = counts_[slot - 1];
    if (event.batch.offsets.differing == 0 && event.how.bytes <= bank_bytes) {
      own.counts += {1, 1, 0};  // a broadcast
      return;
    }
    if (!known.repeats(event.batch)) {
      known.set(event.batch);
      known.price = is_shared ? shared_cost(request_of(event), known.style == access_style::matrix_rows)
                              : global_cost(request_of(event));
    }
    cost price = known.price;
    if (price.excess != 0 && !is_shared && target.home->pitch != 0)
      price.excess = std::min(price.excess, excess_in_aligned_rows(request_of(event), *target.home));
    if (price.excess != 0 && own.counts.excess == 0) own.first = describe(event, price);
    own.counts += {1, price.actual, price.excess};
  }

  void on(const events::launch_pause& event) {
    if (event.has_ended) totals_.add_launch(grid_, counts_, found_);
  }

 private:
  enum class access_style : std::uint8_t { not_counted, lanes, matrix_rows };

  /// A site nearly always has the pattern of addresses that it had before, only shifted, and so the same cost.
  struct pattern {
    access_style style;
    lane_mask lanes = 0;
    std::uint32_t alignment = 0;
    std::uint32_t distances[warp_size] = {};  // from the first lane
    cost price{};

    [[nodiscard]] KTEST_DETAIL_INLINE bool repeats(const access_batch& batch) const {
      const std::uint32_t first = batch.offsets.first();
      std::uint32_t differing = 0;
      KTEST_DETAIL_EACH_LANE(lane) differing |= distances[lane] ^ (batch.offsets.of[lane] - first);
      return differing == 0 && lanes == batch.offsets.lanes &&
             alignment == (batch.target.address + first) % sector_bytes;
    }

    void set(const access_batch& batch) {
      const std::uint32_t first = batch.offsets.first();
      KTEST_DETAIL_EACH_LANE(lane) distances[lane] = batch.offsets.of[lane] - first;
      lanes = batch.offsets.lanes;
      alignment = (batch.target.address + first) % sector_bytes;
    }
  };

  /// The pointer to the assertion log is ktest's own. ptxas chooses the pattern of wmma's loads, and bulk copies and
  /// textures take other paths through the hardware.
  [[nodiscard]] static access_style style_of(const events::access& event) {
    const allocation* const home = event.batch.target.home;
    if (home != nullptr && support::ends_with(home->name, "bound_log")) return access_style::not_counted;
    const std::string_view opcode = opcode_of(event.now);
    const auto is = [&](std::string_view start) { return support::starts_with(opcode, start); };
    if (is("ldmatrix.") || is("stmatrix.")) return access_style::matrix_rows;
    const bool is_counted = is("ld.") || is("ldu.") || is("st.") || is("atom.") || is("red.") || is("cp.async.c");
    return is_counted && !is("st.async") && !is("red.async") ? access_style::lanes : access_style::not_counted;
  }

  std::uint32_t add_site(const events::access& event, site_number site, bool is_shared) {
    patterns_.push_back({style_of(event)});
    counts_.push_back({site, is_shared});
    return static_cast<std::uint32_t>(patterns_.size());
  }

  [[nodiscard]] static warp_request request_of(const events::access& event) {
    warp_request request{{}, event.batch.offsets.lanes, event.how.bytes};
    for (const int lane : lanes_of{request.lanes})
      request.addresses[lane] = event.batch.target.address + event.batch.offsets.of[lane];
    return request;
  }

  [[nodiscard]] __attribute__((noinline)) costly_access describe(const events::access& event, cost price) const {
    const warp_state& warp = *event.now.warp;
    const int lane = first_lane(event.batch.offsets.lanes);
    return {warp.block->id,
            thread_index(grid_, warp.index, lane),
            place_of(warp, event.batch, lane),
            price.actual,
            price.excess,
            event.how.bytes,
            event.how.writes};
  }

  grid_state& grid_;
  site_table& sites_;
  line_totals& totals_;
  report::pending_findings& found_;
  std::vector<std::uint32_t> slots_;  // for each site and kind of memory, 1 more than its index in the next two
  std::vector<pattern> patterns_;
  std::vector<site_counts> counts_;
};

struct tool {
  line_totals totals;

  /// Other schedules than the default one take a warp apart, as no GPU would.
  std::unique_ptr<observer> start(grid_state& grid, report::pending_findings& found) {
    const core::simulator_options& wanted = grid.settings.options;
    const bool counts = wanted.counts_accesses || wanted.forbids_bank_conflicts || wanted.least_coalescing > 0;
    return counts && grid.settings.seed == 0 ? std::make_unique<observer>(grid, totals, found) : nullptr;
  }
};

}  // namespace ktest::detail::sim::tools::counters
