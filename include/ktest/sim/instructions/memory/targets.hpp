// Finds the variable, allocation or call frame that an address belongs to.
#pragma once

#include <cstddef>
#include <cstdint>

#include <ktest/sim/model/access.hpp>

namespace ktest::detail::sim::instructions::memory {

using namespace model;

/// The shared variable that starts at or before the address.
[[nodiscard]] KTEST_DETAIL_INLINE const shared_variable& shared_variable_at(const grid_state& grid,
                                                                            std::uint32_t address) {
  const shared_variable* first = grid.shared_variables.data();
  for (std::size_t count = grid.shared_variables.size(); count > 1; count -= count / 2) {
    if (first[count / 2].address <= address) first += count / 2;
  }
  return *first;
}

/// The innermost call whose memory starts at or before the address.
[[nodiscard]] KTEST_DETAIL_INLINE const call_frame& frame_at(const warp_state& warp, std::uint32_t address) {
  const call_frame* owner = warp.frame;
  while (owner->caller != nullptr && address < first_local_address + owner->local_base) owner = owner->caller;
  return *owner;
}

// These fill in an empty target instead of returning one. A returned target is written in words and then copied in
// vectors, and that store-forwarding stall costs more than the lookup.

KTEST_DETAIL_INLINE void set_region(access_target& found, std::uint64_t address, std::uint64_t size, std::byte* bytes) {
  found.address = address;
  found.size = size;
  found.bytes = bytes;
}

KTEST_DETAIL_INLINE void resolve_local(access_target& found, warp_state& warp, std::uint64_t start,
                                       std::uint64_t size) {
  set_region(found, window_of(ptx::space::local) + first_local_address + start, size, warp.local_memory(0, start));
  found.lane_stride = warp.local_stride;
  found.offset = start;
}

KTEST_DETAIL_INLINE void resolve_shared(access_target& found, warp_state& warp, std::uint32_t address) {
  block_state* owner = warp.block;
  if (__builtin_expect(address - owner->shared_base >= shared_bytes_of_block, 0)) {
    const std::uint32_t rank = cluster_rank_in(address);
    if (rank >= owner->cluster->blocks.size() || !warp.grid->kernel.addresses_cluster) return;
    owner = owner->cluster->blocks[rank].get();
    found.peer = static_cast<std::uint8_t>(1 + rank);
  }
  const shared_variable& variable = shared_variable_at(*warp.grid, address - owner->shared_base);
  set_region(found, window_of(ptx::space::shared) + owner->shared_base + variable.address, variable.size,
             owner->shared.data() + variable.offset);
  found.variable = static_cast<std::uint32_t>(&variable - warp.grid->shared_variables.data());
}

KTEST_DETAIL_INLINE void resolve_global(access_target& found, grid_state& grid, std::uint64_t address) {
  allocation*& recent = grid.recent[(address >> 20) % grid.recent.size()];
  if (recent == nullptr || !recent->whole.holds(address, 1)) recent = grid.device.memory.find(address);
  allocation* const home = recent;
  if (home == nullptr) return;
  set_region(found, home->usable.address, home->usable.size, home->usable.bytes);
  found.is_read_only = home->is_read_only;
  found.home = home;
  found.offset = home->usable.address - home->whole.address;
}

KTEST_DETAIL_INLINE void resolve_address(access_target& found, warp_state& warp, ptx::space space,
                                         std::uint64_t address) {
  const auto offset = static_cast<std::uint32_t>(address);
  switch (space == ptx::space::generic ? space_of(address) : space) {
    case ptx::space::shared: return resolve_shared(found, warp, offset);
    case ptx::space::local: {
      const call_frame& owner = frame_at(warp, offset);
      const std::uint64_t start = owner.local_base + owner.body->layout.first_addressable;
      return resolve_local(found, warp, start, owner.local_end - start);
    }
    case ptx::space::param:
      found.is_read_only = true;
      return set_region(found, window_of(ptx::space::param) + first_parameter_address,
                        warp.grid->kernel.parameter_bytes, warp.grid->request.parameters.data());
    default: return resolve_global(found, *warp.grid, address);
  }
}

}  // namespace ktest::detail::sim::instructions::memory
