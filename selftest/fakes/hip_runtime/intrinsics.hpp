// AMD's intrinsics, after its ISA manuals, under the names that retarget.py gives them. Code that uses any other does
// not load.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>

#include "waves.hpp"

namespace stand_in {

[[noreturn]] inline void lacks(const char* what, unsigned number) {
  std::fprintf(stderr, "the stand-in for HIP lacks %s 0x%x\n", what, number);
  std::_Exit(EXIT_FAILURE);
}

inline unsigned own_lane() { return gpu.current->number; }

/// What another lane brings, unless it is inactive.
inline std::optional<std::uint32_t> exchange(std::uint32_t own, unsigned from) {
  const wave& met = gpu.meet(own);
  return met.is_active(from) ? std::optional(met.operands[from]) : std::nullopt;
}

inline lane_mask ballot(bool vote) {
  const wave& met = gpu.meet(vote);
  lane_mask votes = 0;
  for (unsigned each = 0; each < 64; ++each) votes |= lane_mask{met.is_active(each) && met.operands[each] != 0} << each;
  return votes;
}

inline unsigned count_lower_lanes(lane_mask mask) {
  return static_cast<unsigned>(__builtin_popcountll(mask & ((lane_mask{1} << own_lane()) - 1)));
}

/// The lane that a data-parallel move reads. A row has 16 lanes.
inline unsigned dpp_source(unsigned control, unsigned lane) {
  constexpr unsigned none = 64;
  const unsigned row = lane / 16 * 16, column = lane % 16, amount = control % 16;
  switch (control - amount) {
    case 0x100: return column + amount < 16 ? lane + amount : none;  // row_shl
    case 0x110: return column >= amount ? lane - amount : none;      // row_shr
    case 0x150: return row + amount;                                 // row_share
    default: break;
  }
  switch (control) {
    case 0x130: return lane + 1;                  // wave_shl:1
    case 0x140: return row + 15 - column;         // row_mirror
    case 0x142: return row > 0 ? row - 1 : none;  // row_bcast:15
    case 0x143: return lane >= 32 ? 31 : none;    // row_bcast:31
    default: lacks("the DPP control", control);
  }
}

/// The start of an HSA dispatch packet, which code objects of version 4 read, and the hidden arguments of version 5.
struct dispatch_packet {
  std::uint16_t header, setup, group[3], reserved;
  std::uint32_t threads[3];
};
struct hidden_arguments {
  std::uint32_t groups[3];
  std::uint16_t group[3], remainder[3];
};

inline dispatch_packet packet;
inline hidden_arguments hidden;

inline void describe(const launch& work) {
  const unsigned group[] = {work.group.x, work.group.y, work.group.z}, grid[] = {work.grid.x, work.grid.y, work.grid.z};
  for (int axis = 0; axis < 3; ++axis) {
    packet.group[axis] = hidden.group[axis] = static_cast<std::uint16_t>(group[axis]);
    packet.threads[axis] = grid[axis] * group[axis];
    hidden.groups[axis] = grid[axis];
  }
}

// Only the lowest bit of an i1 is defined, so each comes as a number.
// NOLINTBEGIN(misc-definitions-in-headers)
extern "C" {

void stand_in_enter(int place) { gpu.current->place.push_back(place); }
void stand_in_leave() { gpu.current->place.pop_back(); }
void stand_in_trap() { gpu.end_launch(ending::trapped); }

unsigned amdgcn_workitem_id_x() { return gpu.current->thread.x; }
unsigned amdgcn_workitem_id_y() { return gpu.current->thread.y; }
unsigned amdgcn_workitem_id_z() { return gpu.current->thread.z; }
unsigned amdgcn_workgroup_id_x() { return gpu.current->of->group.x; }
unsigned amdgcn_workgroup_id_y() { return gpu.current->of->group.y; }
unsigned amdgcn_workgroup_id_z() { return gpu.current->of->group.z; }
std::uint64_t amdgcn_dispatch_id() { return gpu.launches; }
const void* amdgcn_dispatch_ptr() { return &packet; }
const void* amdgcn_implicitarg_ptr() { return &hidden; }
unsigned amdgcn_mbcnt_lo(unsigned mask, unsigned base) { return base + count_lower_lanes(mask); }
unsigned amdgcn_mbcnt_hi(unsigned mask, unsigned base) { return base + count_lower_lanes(lane_mask{mask} << 32); }

void amdgcn_wave_barrier() { gpu.meet(0); }
void amdgcn_s_barrier() { gpu.meet(0, wave_state::at_barrier); }
void amdgcn_ds_gws_barrier(unsigned /*count*/, unsigned /*resource*/) { gpu.meet(0, wave_state::at_grid_barrier); }
void amdgcn_s_endpgm() { gpu.meet(0, wave_state::ended); }

lane_mask amdgcn_exec() { return ballot(true); }
unsigned amdgcn_exec_lo() { return static_cast<unsigned>(ballot(true)); }
unsigned amdgcn_exec_hi() { return static_cast<unsigned>(ballot(true) >> 32); }

lane_mask amdgcn_icmp_i64(unsigned left, unsigned right, unsigned predicate) {
  constexpr unsigned equal = 32, unequal = 33;
  if (predicate != equal && predicate != unequal) lacks("the comparison", predicate);
  return ballot((left == right) == (predicate == equal));
}

/// It reads an inactive lane's register too, of which nothing is known here.
unsigned amdgcn_readlane(unsigned value, unsigned from) { return exchange(value, from).value_or(0xBAD0BAD); }

unsigned amdgcn_ds_bpermute(unsigned address, unsigned value) {
  return exchange(value, address / 4 % gpu.running->wave_size).value_or(0);
}

unsigned amdgcn_ds_swizzle(unsigned value, unsigned pattern) {
  if (pattern >= 0x8000) lacks("the swizzle", pattern);
  const unsigned kept = pattern & 31, set = pattern >> 5 & 31, flipped = pattern >> 10;
  return exchange(value, (own_lane() & 32) | (((own_lane() & kept) | set) ^ flipped)).value_or(0);
}

unsigned amdgcn_permlanex16(unsigned old, unsigned value, unsigned low, unsigned high, unsigned fetches_inactive,
                            unsigned zeroes) {
  if ((fetches_inactive & 1) != 0) lacks("permlanex16 with FI", 1);
  const auto column = static_cast<unsigned>((std::uint64_t{high} << 32 | low) >> own_lane() % 16 * 4 & 15);
  return exchange(value, (own_lane() / 16 ^ 1) * 16 + column).value_or((zeroes & 1) != 0 ? 0 : old);
}

unsigned amdgcn_update_dpp(unsigned old, unsigned value, unsigned control, unsigned rows, unsigned banks,
                           unsigned zeroes) {
  const unsigned moved = exchange(value, dpp_source(control, own_lane())).value_or((zeroes & 1) != 0 ? 0 : old);
  return (rows >> own_lane() / 16 & banks >> own_lane() % 16 / 4 & 1) != 0 ? moved : old;
}

}  // extern "C"
// NOLINTEND(misc-definitions-in-headers)

}  // namespace stand_in
