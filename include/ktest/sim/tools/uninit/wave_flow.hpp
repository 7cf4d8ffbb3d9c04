// Propagates taint between the lanes of a wave, through ballots and permutations.
#pragma once

#include <cstdint>

#include <ktest/sim/model/wave.hpp>
#include <ktest/sim/tools/uninit/launch_taint.hpp>

namespace ktest::detail::sim::tools::uninit {

/// Saves the taint of operand 1, since the first warp may overwrite it before the second has read it.
inline void save_wave_values(launch_taint& state, const events::wave_sync& event) {
  const step* now = event.warps;
  for (const warp_state& each : wave(*now->warp)) {
    warp_taint& values = state.of(each);
    values.tainted_in_sync = now->active != 0 ? state.registers(*now).lanes(event.at.operands[1]) & now->active : 0;
    for (const int lane : lanes_of{values.tainted_in_sync}) values.sync_values[lane] = state.get(*now, 1, lane);
    ++now;
  }
}

inline void follow_wave_ballot(launch_taint& state, const step& now) {
  const wave whole(*now.warp);
  taint result{};
  for (const warp_state& each : whole) {
    const warp_taint& values = state.of(each);
    for (const int lane : lanes_of{values.tainted_in_sync}) {
      if (values.sync_values[lane].bits == 0) continue;
      result.bits |= std::uint64_t{1} << (whole.first_lane_of(each) + lane);
      result.from = computed_from(values.sync_values[lane].from).from;
    }
  }
  if (result.bits == 0) return state.clear_results(now, now.active);
  for (const int lane : lanes_of{now.active}) state.set(now, 0, lane, result);
}

[[nodiscard]] inline taint taint_from_lane(launch_taint& state, const step& now, const wave& whole, int source) {
  const warp_state* const home = &whole.warp_of(source);
  const int lane = source % warp_size;
  if ((whole.active() >> source & 1) != 0)
    return has_lane(state.of(*home).tainted_in_sync, lane) ? state.of(*home).sync_values[lane] : taint{};
  if (!state.grid.settings.wanted.uninit) return {};
  const missing_lane why = home == whole.end() || !has_lane(home->launched, lane) ? missing_lane::never_launched
                           : has_lane(home->live, lane)                           ? missing_lane::inactive
                                                                                  : missing_lane::exited;
  return {0xFFFFFFFF, state.origin_here(now, origin_record::cause::shuffle, shuffle_place(why, source))};
}

__attribute__((noinline)) inline void follow_wave_exchange(launch_taint& state, const events::wave_exchange& event) {
  const step& now = event.now;
  if (event.sources == nullptr) return follow_wave_ballot(state, now);
  const wave whole(*now.warp);
  const std::uint64_t active = whole.active();
  bool is_clean = !state.registers(now).has_any();
  for (const warp_state& each : whole) is_clean &= state.of(each).tainted_in_sync == 0;
  for (const int lane : lanes_of{now.active}) {
    const int source = event.sources[lane];  // NOLINT(bugprone-signed-char-misuse): it is a number
    if (is_clean && (source < 0 || (active >> source & 1) != 0)) continue;
    const taint selector = state.get(now, 2, lane);
    state.set(now, 0, lane,
              selector.bits != 0                           ? computed_from(selector.from)
              : source >= 0                                ? taint_from_lane(state, now, whole, source)
              : source == events::wave_exchange::keeps_old ? state.get(now, 3, lane)
                                                           : taint{});
  }
}

}  // namespace ktest::detail::sim::tools::uninit
