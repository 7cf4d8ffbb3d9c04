// The check of barriers and masks. A GPU may hang on these or go on, so the kernel goes on.
#pragma once

#include <cstdint>
#include <string>

#include <ktest/binary/common/bytes.hpp>
#include <ktest/sim/execution/digest.hpp>
#include <ktest/sim/execution/whereabouts.hpp>

namespace ktest::detail::sim {

/// Some lanes, as the first of them is shown.
struct party {
  const warp& of;
  path lanes;

  [[nodiscard]] std::string text() const {
    return "by group (" + group_text(*of.home) + "), thread (" + thread_text(of, first_lane(lanes.lanes)) + ")\n" +
           support::indent(backtrace_text(*lanes.in, *lanes.at), "  ");
  }
};

/// Tells calls of one function apart, so that a finding is the same whether or not they were inlined.
[[nodiscard]] inline std::uint64_t place_key(const path& lanes) {
  digest key;
  key.add(bits_as<std::uint64_t>(lanes.at));
  for (const frame* in = lanes.in; in->caller != nullptr; in = in->caller) key.add(bits_as<std::uint64_t>(in->call));
  return key.value;
}

/// Only its first time in a launch is put into words. The two may be the same.
__attribute__((noinline)) inline void note_misuse(const party& one, const party& other, const char* summary,
                                                  const std::string& rule) {
  grid_state& grid = *one.of.grid;
  digest places{place_key(one.lanes)};
  places.add(~place_key(other.lanes));
  if (grid.misuses.counts_again(places.value)) return;
  grid.misuses.add({finding_kind::barrier_misuse,
                    std::string(summary) + ", in " + function_text(*grid.entry.entry),
                    one.text() + (&one != &other ? "and " + other.text() : "") + rule + "\n",
                    {site_of(*one.lanes.in, *one.lanes.at), site_of(*other.lanes.in, *other.lanes.at)}});
}

__attribute__((noinline)) inline void note_missing_lanes(const step& now, lane_mask missing) {
  const party strangers{*now.of, {now.at, now.of->current, missing}};
  const int lane = first_lane(missing);
  note_misuse(strangers, strangers, "a lane is missing from its own mask",
              "it is lane " + std::to_string(lane) + ", and the mask is " +
                  binary::hexadecimal(now.get<lane_mask>(0, lane)) + "; only the lanes of a mask may use it");
}

/// At __syncwarp, a shuffle, a vote or their kin. Operand 0 is the mask.
KTEST_DETAIL_INLINE void check_masks(const step& now) {
  if (!now.of->grid->asked.wanted.sync) return;
  const lane_mask* const masks = now.cells<lane_mask>(0);
  lane_mask present = 0;
  for (int lane = 0; lane < warp_size; ++lane) present |= masks[lane] & lane_bit[lane];
  if ((now.active & ~present) != 0) note_missing_lanes(now, now.active & ~present);
}

}  // namespace ktest::detail::sim
