// The checker of races between streams, as the engine sees it: it hands a kernel's accesses to the recorder.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <ktest/sim/tools/report/finding_counts.hpp>
#include <ktest/sim/tools/streams/recorder_impl.hpp>

namespace ktest::detail::sim::tools::streams {

class observer {
 public:
  observer(grid_state& grid, recorder& records)
      : records_(records), own_(*records.running()), sites_(site_table::of(grid.kernel)) {}

  void on(const events::block_start& event) {
    if (blocks_.size() <= event.block.slot) blocks_.resize(event.block.slot + 1);
    blocks_[event.block.slot] = 0;
  }

  void on(const events::launch_pause& /*event*/) { cache_ = {}; }

  /// One thread counts for its block, since a barrier may order the others after it.
  void on(const events::grid_dependency& event) {
    state_of(event.now) |= event.waits ? has_waited : has_triggered;
    (event.waits ? any_has_waited_ : own_.has_triggered) = true;
  }

  void on(const events::fence& event) {
    own_.has_fenced |= event.now.instruction->memory.scope >= memory_scope::device;
  }

  KTEST_DETAIL_INLINE void on(const events::access& event) {
    const allocation* const home = event.batch.target.home;
    if (home != nullptr && !home->is_exempt && home->kind != memory_kind::heap) record(event, *home);
  }

 private:
  static constexpr std::uint32_t has_waited = 1;
  static constexpr std::uint32_t has_triggered = 2;

  [[nodiscard]] KTEST_DETAIL_INLINE std::uint32_t& state_of(const step& now) { return blocks_[now.warp->block->slot]; }

  [[nodiscard]] KTEST_DETAIL_INLINE use weak_use(const events::access& event) {
    if (event.how.writes) return use::write;
    return own_.has_triggered && (state_of(event.now) & has_triggered) != 0 ? use::read_after_trigger : use::read;
  }

  /// Four bits for each of the low 16.
  [[nodiscard]] KTEST_DETAIL_INLINE static std::uint64_t bytes_of_words(std::uint64_t lanes) {
    lanes = (lanes & 0xFF) | (lanes & 0xFF00) << 24;
    lanes = (lanes | lanes << 12) & 0x000F000F000F000F;
    lanes = (lanes | lanes << 6) & 0x0303030303030303;
    return ((lanes | lanes << 3) & 0x1111111111111111) * 15;
  }

  /// The recorder's answer holds until the run ends, so the latest ones are cached.
  [[nodiscard]] KTEST_DETAIL_INLINE footprint* uncontended_footprint(const allocation& home, use how,
                                                                     std::uint64_t offset, std::uint64_t bytes) {
    const std::uint64_t page = home.whole.address + offset - offset % shadow_page_bytes;
    const std::uint64_t key = page * 8 + static_cast<unsigned>(how);
    cached_footprint& cached = cache_[key * 0x9E3779B97F4A7C15 >> 58];
    if (cached.key == key && offset % shadow_page_bytes + bytes <= shadow_page_bytes) return cached.own;
    footprint* const own = records_.uncontended_footprint(home, how, offset, bytes);
    if (own != nullptr) cached = {key, own};
    return own;
  }

  /// The fast paths, for a warp whose lanes have one address or consecutive ones.
  __attribute__((noinline)) void record(const events::access& event, const allocation& home) {
    const lane_offsets& offsets = event.batch.offsets;
    const bool is_broadcast = offsets.differing == 0;
    if (event.how.order != ordering::weak || event.bytes != event.how.bytes ||
        !(is_broadcast || offsets.is_consecutive))
      return record_runs(event, home);
    const std::uint64_t first =
        event.batch.target.address - home.whole.address + (is_broadcast ? offsets.first() : offsets.of[0]);
    const std::uint64_t bytes = is_broadcast ? event.bytes : event.bytes * warp_size;
    const bool fits = is_broadcast
                          ? first % line_bytes + bytes <= line_bytes
                          : (first | bytes) % line_bytes == 0 && (offsets.lanes == all_lanes || event.bytes == 4);
    footprint* const own = fits ? uncontended_footprint(home, weak_use(event), first, bytes) : nullptr;
    if (own == nullptr) return record_runs(event, home);
    const std::size_t line = line_of(first);
    if (is_broadcast && own->has(line, line_mask(first, first + bytes))) return;
    const site_number site = sites_.number_of(event.now);
    if (is_broadcast) return own->mark(line, line_mask(first, first + bytes), site);
    if (offsets.lanes == all_lanes && bytes == 2 * line_bytes) return own->mark_lines(line, 2, site);  // unrolled
    if (offsets.lanes == all_lanes) return own->mark_lines(line, bytes / line_bytes, site);
    own->mark(line, bytes_of_words(offsets.lanes), site);
    own->mark(line + 1, bytes_of_words(offsets.lanes >> 16), site);
  }

  /// Lanes are taken in runs, in each of which a lane's bytes overlap or follow those of the lane before.
  __attribute__((noinline)) void record_runs(const events::access& event, const allocation& home) {
    const bool is_strong = event.how.order != ordering::weak && event.how.scope >= memory_scope::device;
    const bool is_early = (state_of(event.now) & has_waited) == 0;
    const current_access now{&home, is_strong ? note_strong_access(event, home) : weak_use(event),
                             sites_.number_of(event.now), &event, is_early};
    const lane_offsets& offsets = event.batch.offsets;
    const lane_mask lanes = offsets.differing == 0 ? lane_bit[first_lane(offsets.lanes)] : offsets.lanes;
    const auto bytes = static_cast<std::uint32_t>(event.bytes);
    lane_mask continuing = 0;
    if ((lanes & (lanes - 1)) != 0) {
      for (const int first : {1, 16}) {  // 16 lanes at a time, which GCC vectorises
        for (int lane = first; lane < first + 16; ++lane) {
          continuing |=
              lane_bit[lane] & (0U - static_cast<lane_mask>(offsets.of[lane] - offsets.of[lane - 1] <= bytes));
        }
      }
    }
    continuing &= lanes & lanes << 1;
    allocation_shadow& shadow = records_.shadow_of(home);
    const std::uint64_t base = event.batch.target.address - home.whole.address;
    lane_mask lasts = lanes & ~(continuing >> 1);
    for (lane_mask firsts = lanes & ~continuing; firsts != 0; firsts &= firsts - 1, lasts &= lasts - 1) {
      const std::uint32_t first = offsets.of[first_lane(firsts)];
      records_.access(shadow, now, base + first, offsets.of[first_lane(lasts)] - first + event.bytes);
    }
  }

  use note_strong_access(const events::access& event, const allocation& home) {
    const access_kind& how = event.how;
    // A block may learn through a flag that another has waited.
    if (any_has_waited_ && how.reads && !how.discards_result) state_of(event.now) |= has_waited;
    if (!how.writes) return use::strong_read;
    own_.has_fenced |= how.order >= ordering::release;
    own_.has_published |= own_.has_fenced;
    // A plain atomicAdd is a counter, and no flag.
    const bool is_flag = own_.has_published || !how.reads || how.scope == memory_scope::system ||
                         event.now.instruction->data.kind == dependence::atomic_exchange;
    if (is_flag && host_can_reach(home.kind)) records_.listening->on_signal_to_host();
    return how.reads ? use::atomic_update : use::strong_write;
  }

  struct cached_footprint {
    std::uint64_t key;
    footprint* own;
  };

  std::array<cached_footprint, 64> cache_{};
  recorder& records_;
  operation& own_;
  site_table& sites_;
  std::vector<std::uint32_t> blocks_;  // by slot
  bool any_has_waited_ = false;
};

struct tool {
  recorder records;

  [[nodiscard]] std::unique_ptr<observer> start(grid_state& grid, report::pending_findings& /*found*/) {
    return records.running() ? std::make_unique<observer>(grid, records) : nullptr;
  }
};

}  // namespace ktest::detail::sim::tools::streams
