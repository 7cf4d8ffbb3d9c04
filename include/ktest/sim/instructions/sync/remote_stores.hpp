// st.async and red.async: a store to the shared memory of a block of the cluster, which completes on an mbarrier there.
// Like a copy, it is performed at once by an agent beside its thread.
#pragma once

#include <cstdint>

#include <ktest/sim/instructions/sync/async_copies.hpp>

namespace ktest::detail::sim::instructions::sync {

/// Operands: the destination, the mbarrier, and the elements.
inline void store_remotely(step& now) {
  constexpr int first_element = 4;
  const access_kind& how = now.instruction->memory;
  const unsigned size = ptx::size_of(now.mode().type);
  for (const int lane : lanes_of{now.active}) {
    const std::uint64_t address = displaced_address(now, 0, lane);
    const std::uint64_t barrier_address = displaced_address(now, 2, lane);
    if (cluster_size(*now.warp->grid) == 1) {
      stop_with(
          lane, fault_kind::illegal_instruction, finding_kind::barrier_misuse,
          "st.async or red.async with no other block in the cluster\nlaunch the kernel with a cluster size above 1\n");
    }
    if (how.space == ptx::space::generic && space_of(address) != ptx::space::shared) {
      stop_with(lane, fault_kind::invalid_address_space, finding_kind::out_of_bounds,
                "st.async or red.async to 0x%lx, which is not shared memory", address);
    }
    require_one_block(lane, address, barrier_address);
    const lane_access to = resolve_destination(now, lane, how.bytes, agents::completing_on(barrier_address));
    if (how.reads) to.write(0, size, combine(now.mode(), to.read(0, size), now.get_any(first_element, lane), 0, true));
    for (int element = first_element; !how.reads && element < now.instruction->operand_count; ++element)
      to.store(static_cast<std::uint64_t>(element - first_element) * size, size,
               {element, lane, 0, static_cast<int>(8 * size)});
    complete_bytes(now, lane, barrier_address, how.bytes, true);
  }
}

}  // namespace ktest::detail::sim::instructions::sync

namespace ktest::detail::sim::instructions::memory {

void decode_remote_store(decoder& form) {
  const bool reduces = form.name() == "red";
  take_ordering(form, reduces ? ordering::relaxed : ordering::weak, memory_scope::cluster);
  form.take("mbarrier::complete_tx::bytes");
  const ptx::space space = form.take("shared::cluster") ? ptx::space::shared : ptx::space::generic;
  const int count = form.take_vector_size();
  reduces ? take_atomic_operation(form) : void(form.mode.type = form.take_type());
  const unsigned size = ptx::size_of(form.mode.type);
  if ((size != 4 && size != 8) || count > (reduces ? 1 : 4)) form.refuse();
  sync::read_displaced_address(form, 0, space);
  sync::read_displaced_address(form, 2, space);
  form.read(1, form.mode.type, count);
  form.memory.bytes = static_cast<std::uint8_t>(size * static_cast<unsigned>(count));
  form.memory.writes = true;
  form.memory.reads = form.memory.discards_result = reduces;
  form.data.kind = reduces ? dependence::consumes : dependence::transfers;
  form.emit(sync::store_remotely);
}

}  // namespace ktest::detail::sim::instructions::memory
