// Works out what is wrong with an access, and which variable or allocation it most likely meant.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include <ktest/sim/instructions/memory/lane_access.hpp>
#include <ktest/sim/instructions/memory/targets.hpp>
#include <ktest/sim/model/sites.hpp>
#include <ktest/sim/model/source_name.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::instructions::memory {

[[nodiscard]] inline memory_place place_in(const region& memory, std::string name, std::uint64_t address) {
  return {address, std::move(name), static_cast<std::int64_t>(address - memory.address), memory.size};
}

[[nodiscard]] inline memory_place nearest_shared(const grid_state& grid, std::uint64_t address) {
  const std::uint32_t rank = grid.kernel.addresses_cluster ? cluster_rank_in(address) : 0;
  if (rank >= cluster_size(grid)) return {address, "", 0, cluster_size(grid), address_error::no_such_block};
  const std::uint64_t base = shared_address_in(rank, 0);
  const auto distance = [&](const shared_variable& each) {
    return region{base + each.address, each.size}.distance_to(static_cast<std::uint32_t>(address));
  };
  const shared_variable* best = grid.shared_variables.data();
  for (const shared_variable& each : grid.shared_variables) {
    if (distance(each) < distance(*best)) best = &each;
  }
  if (best == grid.shared_variables.data() && distance(*best) != 0)
    return {address, "", 0, 0, address_error::no_shared_memory};
  return place_in({window_of(ptx::space::shared) + base + best->address, best->size}, name_of(grid, *best, rank),
                  address);
}

[[nodiscard]] inline memory_place nearest_global(const address_space& memory, std::uint64_t address) {
  const allocation* const near = memory.nearest(address);
  if (near == nullptr) {
    return {address, "", 0, 0,
            address < page_bytes       ? address_error::null_pointer
            : memory.reserves(address) ? address_error::far_from_allocations
                                       : address_error::not_device_memory};
  }
  memory_place place =
      place_in(near->is_freed && near->usable.size == 0 ? near->whole : near->usable, near->name, address);
  place.element_bytes = near->element_bytes;
  place.row_bytes = near->row_bytes;
  place.pitch = near->pitch;
  if (near->is_freed) place.error = address_error::freed;
  return place;
}

[[nodiscard]] inline memory_place nearest_place(warp_state& warp, std::uint64_t address) {
  const ptx::space space = space_of(address);
  if (space == ptx::space::shared) return nearest_shared(*warp.grid, address);
  if (space == ptx::space::global) return nearest_global(warp.grid->device.memory, address);
  access_target target;
  resolve_address(target, warp, space, address);
  if (space == ptx::space::param) return place_in(target, "the kernel's parameters", address);
  const call_frame& owner = frame_at(warp, static_cast<std::uint32_t>(address));
  return place_in(target, "the local memory of " + source_name(owner.callee->self->name), address);
}

void stop_at_bad_access(warp_state& warp, int lane, const access_kind& how, std::uint64_t address,
                        std::uint64_t bytes) {
  finding found{finding_kind::out_of_bounds, access_name(how) + (" of " + support::counted(bytes, "byte"))};
  memory_place& place = found.place = nearest_place(warp, address);
  place.alignment = how.bytes;
  if (place.error == address_error::none) {
    const bool means_global = how.space == ptx::space::global || how.space == ptx::space::constant;
    place.error = !region{0, place.size}.holds(static_cast<std::uint64_t>(place.offset), bytes) ? address_error::outside
                  : address % how.bytes != 0                                ? address_error::misaligned
                  : place.pitch != place.row_bytes                          ? address_error::in_padding
                  : means_global && space_of(address) != ptx::space::global ? address_error::not_global
                  : space_of(address) == ptx::space::shared                 ? address_error::other_block
                                                                            : address_error::read_only;
  }
  const bool is_misaligned = place.error == address_error::misaligned;
  if (is_misaligned) found.kind = finding_kind::misaligned;
  if (place.error == address_error::freed) found.kind = finding_kind::use_after_free;
  throw lane_fault{{is_misaligned ? fault_kind::misaligned_address : fault_kind::illegal_address, found}, lane};
}

}  // namespace ktest::detail::sim::instructions::memory
