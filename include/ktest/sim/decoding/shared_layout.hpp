// Gives a kernel's shared memory its addresses: the reserved part, the static variables, and then the dynamic part.
//
// Gaps lie between them, so that an overrun hits no neighbour. A wgmma descriptor holds only 18 bits of address, so in
// a kernel that has one the gaps are as wide as still fits.
#pragma once

#include <algorithm>
#include <cstdint>

#include <ktest/sim/memory/windows.hpp>
#include <ktest/sim/model/kernel.hpp>

namespace ktest::detail::sim::decoding {

using namespace model;

struct shared_demands {
  bool has_dynamic = false;
  bool has_descriptors = false;
};

/// The kernel's `shared_variables` must be listed, and its `static_shared_bytes` known.
inline void lay_out_shared(kernel& entry, shared_demands demands) {
  constexpr std::uint64_t widest_gap = 32 << 10;
  constexpr std::uint64_t widest_alignment = 1024;  // of a swizzled tile
  constexpr std::uint64_t least_step = 32;
  constexpr std::uint64_t most_on_any_gpu = 227 << 10;

  const std::uint64_t room = demands.has_descriptors ? 1 << 18 : memory::shared_bytes_of_block;
  std::uint64_t needed = memory::reserved_shared_bytes + widest_alignment +
                         std::max<std::uint64_t>(entry.static_shared_bytes, demands.has_dynamic ? most_on_any_gpu : 0);
  for (const placed_variable& each : entry.shared_variables) needed += each.declared->alignment - 1;

  // Each part gets one step, for the gap before it and for an alignment that is usually wider than it asks for.
  const std::uint64_t step = std::clamp((room - std::min(room, needed)) / (entry.shared_variables.size() + 2),
                                        least_step, widest_gap + widest_alignment);
  std::uint64_t alignment = widest_alignment;
  while (alignment > step / 2) alignment /= 2;
  std::uint64_t end = 0;
  const auto place = [&](std::uint64_t size, std::uint64_t own_alignment) {
    const std::uint64_t address = numeric::round_up(end + step - alignment, std::max(alignment, own_alignment));
    end = address + size;
    return address;
  };
  entry.reserved_shared_address = place(memory::reserved_shared_bytes, 1);
  for (placed_variable& each : entry.shared_variables)
    each.address = place(each.declared->size, each.declared->alignment);
  entry.dynamic_shared_address = place(0, widest_alignment);
}

}  // namespace ktest::detail::sim::decoding
