// clusterlaunchcontrol, by which a block takes over the work of one that has not started. PTX lets any request fail,
// and here all do: the answer is 16 bytes of zeros.
#pragma once

#include <cstdint>

#include <ktest/sim/instructions/sync/async_copies.hpp>

namespace ktest::detail::sim::instructions::sync {

/// Operands: where the answer goes, and the mbarrier. `modes::operation` is 1 if all blocks of the cluster get it.
inline void refuse_cancellation(step& now) {
  const access_kind& how = now.instruction->memory;
  const auto answer = [&](int lane, std::uint64_t address, std::uint64_t barrier_address) {
    const lane_access to = resolve_lane(now, lane, how, address, how.bytes, agents::completing_on(barrier_address));
    for (unsigned at = 0; at < how.bytes; at += 8) to.write(at, 8, 0);
    complete_bytes(now, lane, barrier_address, how.bytes);
  };
  for (const int lane : lanes_of{now.active}) {
    const std::uint64_t address = displaced_address(now, 0, lane);
    const std::uint64_t barrier_address = displaced_address(now, 2, lane);
    if (now.mode().operation == 0) answer(lane, address, barrier_address);
    for (std::uint32_t rank = 0; now.mode().operation != 0 && rank < cluster_size(*now.warp->grid); ++rank) {
      answer(lane, shared_address_in(rank, address), shared_address_in(rank, barrier_address));
    }
  }
}

/// Each result is 0 or false. It still reads the answer, so that an unwritten one is found.
inline void decode_query_of_cancellation(decoder& form) {
  const bool is_test = form.take("is_canceled");
  if (!is_test)
    form.require_one_of({"get_first_ctaid", "get_first_ctaid::x", "get_first_ctaid::y", "get_first_ctaid::z"});
  const int count = form.take_vector_size();
  form.write(0, form.take_type(), count);
  form.read(1, form.take_type());
  form.mode.flags = static_cast<std::uint16_t>(is_test ? 0 : count);
  form.emit([](step& now) {
    if (now.mode().flags == 0) now.set_predicate(0, 0);
    for (int result = 0; result < now.mode().flags; ++result) {
      for (const int lane : lanes_of{now.active}) now.set_any(result, lane, 0);
    }
  });
}

inline void decode_launch_control(decoder& form) {
  if (form.require_one_of({"try_cancel", "query_cancel"}) == 1) return decode_query_of_cancellation(form);
  for (const char* const required : {"async", "mbarrier::complete_tx::bytes", "b128"}) form.require_one_of({required});
  form.mode.operation = form.take("multicast::cluster::all") ? 1 : 0;
  const ptx::space space = form.take_space();
  read_displaced_address(form, 0, space);
  read_displaced_address(form, 1, space);
  form.memory.bytes = 16;
  form.memory.writes = true;
  form.data.kind = dependence::consumes;
  form.emit(refuse_cancellation);
}

inline constexpr instruction_entry launch_control_instructions[] = {
    {"clusterlaunchcontrol", decode_launch_control, "every request fails, so each block does only its own work"},
};

}  // namespace ktest::detail::sim::instructions::sync
