// mbarriers: barriers whose state is eight bytes of shared memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include <ktest/sim/instructions/memory/loads_and_stores.hpp>

namespace ktest::detail::sim::instructions::sync {

using namespace memory;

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

/// In `modes::flags`, whose other bits are the agent that arrives.
inline constexpr std::uint16_t relaxed_mbarrier = 0x8000;

inline void announce_access(const step& now, int lane, const std::byte* place,
                            events::mbarrier_access::kind what = events::mbarrier_access::kind::other,
                            std::uint64_t arrivals = 0) {
  announce(*now.warp->grid,
           events::mbarrier_access{now, lane, place, what, arrivals, read_bytes<mbarrier>(place).pending});
}

inline void announce_mbarrier(const step& now, int lane, const std::byte* place, events::mbarrier_use::kind what,
                              std::uint16_t agent = agents::thread) {
  announce(*now.warp->grid,
           events::mbarrier_use{now, lane, place, what, agent, (now.mode().flags & relaxed_mbarrier) != 0});
}

inline void write_mbarrier(const step& now, int lane, std::byte* place, mbarrier after) {
  if (after.phase != read_bytes<mbarrier>(place).phase)
    announce_mbarrier(now, lane, place, events::mbarrier_use::kind::phase_end);
  write_bytes(place, after);
}

/// For an asynchronous write to shared memory and the mbarrier that it completes on. Throws `lane_fault`.
inline void require_one_block(int lane, std::uint64_t destination, std::uint64_t barrier_address) {
  if (cluster_rank_in(destination) == cluster_rank_in(barrier_address)) return;
  stop_with(lane, fault_kind::illegal_instruction, finding_kind::barrier_misuse,
            "a write to rank %u of the cluster completes on an mbarrier in rank %u\n"
            "both must be in one block: pass both addresses through mapa\n",
            cluster_rank_in(destination), cluster_rank_in(barrier_address));
}

/// Ends a copy whose accesses were made by `agents::completing_on(address)`. The mbarrier may be in another block. One
/// that `releases` also orders its thread's earlier accesses before the end of the phase.
inline void complete_bytes(const step& now, int lane, std::uint64_t address, std::uint64_t bytes,
                           bool releases = false) {
  constexpr access_kind how{
      ptx::space::shared, ordering::relaxed, memory_scope::cluster, sizeof(mbarrier), 0, true, true, true};
  const std::uint16_t agent = agents::completing_on(address);
  std::byte* const place = resolve_lane(now, lane, how, address, sizeof(mbarrier), agent).target.bytes;
  announce_access(now, lane, place);
  auto state = read_bytes<mbarrier>(place);
  state.add(0, -static_cast<std::int64_t>(bytes));
  announce(*now.warp->grid, events::mbarrier_use{now, lane, place, events::mbarrier_use::kind::arrival, agent});
  if (releases) announce(*now.warp->grid, events::mbarrier_use{now, lane, place, events::mbarrier_use::kind::arrival});
  write_mbarrier(now, lane, place, state);
}

/// Whether all lanes of the warp arrive on one mbarrier, and none of them after its phase has ended.
[[nodiscard]] inline bool arrives_in_one_phase(const step& now, const access_batch& found) {
  if (found.offsets.lanes != all_lanes || found.offsets.differing != 0) return false;
  std::uint64_t before_last = 0;
  for (int lane = 0; lane < warp_size - 1; ++lane) before_last += now.get<std::uint32_t>(1, lane);
  return before_last < read_bytes<mbarrier>(found.bytes_of(0)).pending;
}

/// Operands: the address, a count of arrivals, a count of bytes, the token.
inline void change_mbarrier(step& now) {
  const auto what = static_cast<mbarrier_operation>(now.mode().operation);
  const bool arrives = what == mbarrier_operation::arrive || what == mbarrier_operation::arrive_and_drop;
  using kind = events::mbarrier_access::kind;
  const kind announced = what == mbarrier_operation::initialise   ? kind::initialisation
                         : what == mbarrier_operation::invalidate ? kind::invalidation
                                                                  : kind::other;
  const auto agent = static_cast<std::uint16_t>(now.mode().flags & ~relaxed_mbarrier);
  for_each_batch(now, [&](const access_batch& found) {
    const bool as_warp = arrives && now.mode().flags == agents::thread && arrives_in_one_phase(now, found);
    if (const int lane = first_lane(found.offsets.lanes); as_warp)
      announce_mbarrier(now, lane, found.bytes_of(lane), events::mbarrier_use::kind::arrival_of_warp);
    for (const int lane : lanes_of{found.offsets.lanes}) {
      const auto before = read_bytes<mbarrier>(found.bytes_of(lane));
      const std::int64_t count = now.get<std::uint32_t>(1, lane);
      const std::int64_t bytes = now.get<std::uint32_t>(2, lane);
      const bool has_count = arrives || announced == kind::initialisation;
      announce_access(now, lane, found.bytes_of(lane), announced, has_count ? static_cast<std::uint64_t>(count) : 0);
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
      if (arrives && !as_warp)
        announce_mbarrier(now, lane, found.bytes_of(lane), events::mbarrier_use::kind::arrival, agent);
      write_mbarrier(now, lane, found.bytes_of(lane), after);
      now.set(3, lane, bits_as<std::uint64_t>(before));
    }
  });
}

/// Operands: the address, the token or the parity, the result.
template <bool ByParity>
void test_mbarrier(step& now) {
  warp_state& warp = *now.warp;
  warp.failed_waits &= ~now.active;
  lane_mask complete = 0;
  for_each_batch(now, [&](const access_batch& found) {
    const auto awaited_by = [&](int lane) -> std::uint64_t {
      return ByParity ? now.get_any(1, lane) & 1 : bits_as<mbarrier>(now.get_any(1, lane)).phase;
    };
    const int first = first_lane(found.offsets.lanes);
    bool is_uniform = found.offsets.lanes == warp.live && found.offsets.differing == 0;
    for (const int lane : lanes_of{found.offsets.lanes}) is_uniform &= awaited_by(lane) == awaited_by(first);
    if (is_uniform && (now.mode().flags & relaxed_mbarrier) == 0 &&
        read_bytes<mbarrier>(found.bytes_of(first)).phase != awaited_by(first)) {
      announce_access(now, first, found.bytes_of(first));
      announce_mbarrier(now, first, found.bytes_of(first), events::mbarrier_use::kind::successful_wait_of_warp);
      complete = warp.live;
      return;
    }
    for (const int lane : lanes_of{found.offsets.lanes}) {
      announce_access(now, lane, found.bytes_of(lane));
      if (read_bytes<mbarrier>(found.bytes_of(lane)).phase == awaited_by(lane)) {
        if (found.target.home != nullptr || found.target.is_local() || found.target.is_read_only) continue;
        warp.failed_waits |= lane_bit[lane];
        warp.awaited_mbarriers[lane] = static_cast<std::uint32_t>(found.bytes_of(lane) - warp.block->shared.data());
        continue;
      }
      complete |= lane_bit[lane];
      announce_mbarrier(now, lane, found.bytes_of(lane), events::mbarrier_use::kind::successful_wait);
    }
  });
  now.set_predicate(2, complete);
  if (complete != now.active) warp.note_polling();
}

inline void count_pending(step& now) {
  for (const int lane : lanes_of{now.active}) now.set_any(0, lane, bits_as<mbarrier>(now.get_any(1, lane)).pending);
}

/// Takes the space and the type, and binds the address. The access itself is relaxed: it is the phases that order
/// memory. They do so for the whole cluster, since CUTLASS leaves the scope at `.cta` for remote arrivals.
[[nodiscard]] inline std::int64_t read_mbarrier(decoder& form, int index, bool writes) {
  form.require_one_of({"b64"});
  take_address_space(form);
  form.memory.scope = memory_scope::cluster;
  form.memory.bytes = sizeof(mbarrier);
  if (form.memory.order == ordering::relaxed) form.mode.flags |= relaxed_mbarrier;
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
  form.memory.stays_in_block = true;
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
  take_ordering(form, ordering::release, memory_scope::block);
  const int address = arrives ? 1 : 0;
  const std::int64_t offset = read_mbarrier(form, address, true);
  if (what == operation::initialise || what == operation::invalidate) form.memory.stays_in_block = true;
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
