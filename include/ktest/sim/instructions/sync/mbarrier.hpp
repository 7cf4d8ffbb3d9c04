// mbarriers: barriers whose state is eight bytes of shared memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include <ktest/sim/instructions/memory/loads_and_stores.hpp>

namespace ktest::detail::sim::instructions::sync {

using namespace memory;

/// PTX leaves the layout opaque. The token that an arrival returns is the state before it.
struct mbarrier {
  std::uint64_t expected : 20;
  std::uint64_t pending : 21;
  std::uint64_t transactions : 22;  // wraps around, since bytes may complete before they are expected
  std::uint64_t phase : 1;

  void add(std::int64_t arrivals, std::int64_t bytes) {
    pending = (pending + static_cast<std::uint64_t>(arrivals)) & 0x1FFFFF;
    transactions = (transactions + static_cast<std::uint64_t>(bytes)) & 0x3FFFFF;
    if (pending != 0 || transactions != 0) return;
    pending = expected;
    phase = phase == 0;
  }
};

enum class mbarrier_operation : std::uint8_t {
  initialise,
  invalidate,
  arrive,
  arrive_and_drop,
  test_wait,
  try_wait,
  expect_bytes,
  complete_bytes,
  pending_count,
};

inline void announce_mbarrier(const step& now, int lane, const std::byte* place, events::mbarrier_use::kind what,
                              std::uint16_t agent = agents::thread) {
  announce(*now.warp->grid, events::mbarrier_use{now, lane, place, what, agent});
}

inline void write_mbarrier(const step& now, int lane, std::byte* place, mbarrier after) {
  if (after.phase != read_bytes<mbarrier>(place).phase)
    announce_mbarrier(now, lane, place, events::mbarrier_use::kind::phase_end);
  write_bytes(place, after);
}

/// Operands: the address, a count of arrivals, a count of bytes, the token. `modes::flags` is the agent that arrives.
inline void change_mbarrier(step& now) {
  const auto what = static_cast<mbarrier_operation>(now.mode().operation);
  const bool arrives = what == mbarrier_operation::arrive || what == mbarrier_operation::arrive_and_drop;
  for_each_batch(now, [&](const access_batch& found) {
    for (const int lane : lanes_of{found.offsets.lanes}) {
      const auto before = read_bytes<mbarrier>(found.bytes_of(lane));
      const std::int64_t count = now.get<std::uint32_t>(1, lane);
      const std::int64_t bytes = now.get<std::uint32_t>(2, lane);
      mbarrier after = before;
      switch (what) {
        case mbarrier_operation::initialise:
          after = {static_cast<std::uint64_t>(count) & 0xFFFFF, static_cast<std::uint64_t>(count) & 0xFFFFF, 0, 0};
          break;
        case mbarrier_operation::arrive_and_drop:
          after.expected = (after.expected - static_cast<std::uint64_t>(count)) & 0xFFFFF;
          [[fallthrough]];
        case mbarrier_operation::arrive: after.add(-count, bytes); break;
        case mbarrier_operation::expect_bytes: after.add(0, bytes); break;
        case mbarrier_operation::complete_bytes: after.add(0, -bytes); break;
        default: break;
      }
      if (arrives)
        announce_mbarrier(now, lane, found.bytes_of(lane), events::mbarrier_use::kind::arrival, now.mode().flags);
      write_mbarrier(now, lane, found.bytes_of(lane), after);
      now.set(3, lane, bits_as<std::uint64_t>(before));
    }
  });
}

/// Operands: the address, the token or the parity, the result.
template <bool ByParity>
void test_mbarrier(step& now) {
  lane_mask complete = 0;
  for_each_batch(now, [&](const access_batch& found) {
    for (const int lane : lanes_of{found.offsets.lanes}) {
      const std::uint64_t awaited = ByParity ? now.get_any(1, lane) & 1 : bits_as<mbarrier>(now.get_any(1, lane)).phase;
      if (read_bytes<mbarrier>(found.bytes_of(lane)).phase == awaited) continue;
      complete |= lane_bit[lane];
      announce_mbarrier(now, lane, found.bytes_of(lane), events::mbarrier_use::kind::successful_wait);
    }
  });
  now.set_predicate(2, complete);
  if (complete != now.active) now.warp->note_polling();
}

inline void count_pending(step& now) {
  for (const int lane : lanes_of{now.active}) now.set_any(0, lane, bits_as<mbarrier>(now.get_any(1, lane)).pending);
}

/// Takes the space and the type, and binds the address. The access itself is relaxed: it is the phases that order
/// memory.
[[nodiscard]] inline std::int64_t read_mbarrier(decoder& form, int index, bool writes) {
  form.require_one_of({"b64"});
  form.memory.space = form.take_space();
  form.memory.bytes = sizeof(mbarrier);
  form.memory.order = ordering::relaxed;
  form.memory.reads = form.memory.discards_result = true;
  form.data.kind = dependence::consumes;
  form.memory.writes = writes;
  return form.read_address(index);
}

inline void decode_mbarrier_test(decoder& form) {
  take_ordering(form, ordering::acquire, memory_scope::block);
  const bool by_parity = form.take("parity");
  const std::int64_t offset = read_mbarrier(form, 1, false);
  form.read(2, by_parity ? ptx::type::u32 : ptx::type::b64);
  form.write(0, ptx::type::pred);
  if (form.operand_count() == 4)
    static_cast<void>(form.syntax(3));  // the time limit; the simulator never suspends a thread
  form.emit(by_parity ? test_mbarrier<true> : test_mbarrier<false>).immediate = offset;
}

inline void decode_mbarrier(decoder& form) {
  using operation = mbarrier_operation;
  form.mode.operation =
      static_cast<std::uint8_t>(form.require_one_of({"init", "inval", "arrive", "arrive_drop", "test_wait", "try_wait",
                                                     "expect_tx", "complete_tx", "pending_count"}));
  const auto what = static_cast<operation>(form.mode.operation);
  if (what == operation::test_wait || what == operation::try_wait) return decode_mbarrier_test(form);
  if (what == operation::pending_count) {
    form.require_one_of({"b64"});
    form.write(0, ptx::type::u32);
    form.read(1, ptx::type::b64);
    form.emit(count_pending);
    return;
  }
  const bool arrives = what == operation::arrive || what == operation::arrive_and_drop;
  const bool counts_bytes = form.take("expect_tx") || what >= operation::expect_bytes;
  form.take("noComplete");
  take_ordering(form, ordering::relaxed, memory_scope::block);
  const int address = arrives ? 1 : 0;
  const std::int64_t offset = read_mbarrier(form, address, true);
  if (what == operation::initialise) {
    form.memory.order = ordering::weak;
    form.memory.reads = false;
  }
  const bool counts_arrivals = !counts_bytes && form.operand_count() > address + 1;
  counts_arrivals ? form.read(address + 1, ptx::type::u32) : form.read(form.constant(ptx::type::u32, 1));
  counts_bytes ? form.read(address + 1, ptx::type::u32) : form.read(form.constant(ptx::type::u32, 0));
  arrives ? form.write(0, ptx::type::b64) : form.write(form.temporary(ptx::type::b64));
  form.emit(change_mbarrier).immediate = offset;
}

}  // namespace ktest::detail::sim::instructions::sync
