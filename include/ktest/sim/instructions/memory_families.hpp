// Defines the part of the table that has the instructions which access memory or synchronise.
#pragma once

#include <ktest/sim/instructions/family.hpp>
#include <ktest/sim/instructions/memory/atomics.hpp>
#include <ktest/sim/instructions/memory/cluster_addresses.hpp>
#include <ktest/sim/instructions/memory/loads_and_stores.hpp>
#include <ktest/sim/instructions/sync/barriers.hpp>
#include <ktest/sim/instructions/sync/collectives.hpp>
#include <ktest/sim/instructions/sync/launch_control.hpp>
#include <ktest/sim/instructions/sync/remote_stores.hpp>
#include <ktest/sim/instructions/sync/tensor_copies.hpp>
#include <ktest/sim/instructions/texture/surfaces.hpp>
#include <ktest/sim/instructions/texture/textures.hpp>

namespace ktest::detail::sim::instructions {

void add_memory_families(family_list& all) {
  all.add("Memory", memory::memory_instructions);
  all.add("Distributed shared memory", memory::cluster_instructions);
  all.add("Atomics", memory::atomic_instructions);
  all.add("Asynchronous copies", sync::copy_instructions);
  all.add("Barriers", sync::barrier_instructions);
  all.add("Work stealing", sync::launch_control_instructions);
  all.add("Warp-level collectives", sync::collective_instructions);
  all.add("Textures", texture::texture_instructions);
  all.add("Surfaces", texture::surface_instructions);
}

}  // namespace ktest::detail::sim::instructions
