// cp.async and its bulk forms. A copy is performed at once, which is one of the orders that PTX allows. Tools see it as
// the access of a separate agent, so they can tell what would go wrong in another order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <ktest/sim/instructions/memory/atomics.hpp>
#include <ktest/sim/instructions/sync/mbarrier.hpp>

namespace ktest::detail::sim::instructions::sync {

/// Binds the base and the offset as two operands, since a copy has several addresses and an instruction only one
/// immediate.
inline void read_displaced_address(decoder& form, int index, ptx::space space) {
  form.memory.space = space;
  const std::int64_t offset = form.read_address(index);
  form.read(form.constant(ptx::type::u64, static_cast<std::uint64_t>(offset)));
}

[[nodiscard]] inline std::uint64_t displaced_address(const step& now, int operand, int lane) {
  return now.get_any(operand, lane) + now.get_any(operand + 1, lane);
}

/// A bulk reduction both reads and writes its destination.
[[nodiscard]] inline events::access_data data_of_copy(const step& now) {
  return now.instruction->memory.reads ? events::access_data::consumed : events::access_data::pieces;
}

/// `modes::flags` is the source's state space.
[[nodiscard]] inline lane_access resolve_source(const step& now, int lane, std::uint64_t bytes, std::uint16_t agent) {
  const access_kind how{static_cast<ptx::space>(now.mode().flags),
                        ordering::weak,
                        memory_scope::device,
                        now.instruction->memory.bytes,
                        0,
                        true};
  return resolve_lane(now, lane, how, displaced_address(now, 2, lane), bytes, agent, data_of_copy(now));
}

[[nodiscard]] inline lane_access resolve_destination(const step& now, int lane, std::uint64_t bytes,
                                                     std::uint16_t agent) {
  return resolve_lane(now, lane, now.instruction->memory, displaced_address(now, 0, lane), bytes, agent,
                      data_of_copy(now));
}

/// The lanes of a cp.async that copy all their bytes, or with `reads` false none.
inline void copy_whole(const step& now, lane_mask lanes, bool reads) {
  const access_kind& writing = now.instruction->memory;
  const access_kind reading{
      static_cast<ptx::space>(now.mode().flags), ordering::weak, memory_scope::device, writing.bytes, 0, true};
  std::uint64_t addresses[2][warp_size];
  for (int lane = 0; lane < warp_size; ++lane) {
    for (const int side : {0, 1}) addresses[side][lane] = displaced_address(now, 2 * side, lane);
  }
  while (lanes != 0) {
    access_batch from;
    const bool has_taint = reads && resolve_lanes(now, reading, addresses[1], lanes, agents::copies, from);
    for (lane_mask rest = reads ? from.offsets.lanes : lanes; rest != 0; rest &= lanes) {
      access_batch to;
      const bool needs_pieces = resolve_lanes(now, writing, addresses[0], rest, agents::copies, to) || has_taint;
      for (const int lane : lanes_of{to.offsets.lanes}) {
        for (unsigned at = 0; needs_pieces && at < writing.bytes; at += 4) {
          const lane_access own{now, lane, to.target_of(lane)};
          reads ? own.copy(at, 4, {now, lane, from.target_of(lane)}, 4) : own.write(at, 4, 0);
        }
        reads ? std::memmove(to.bytes_of(lane), from.bytes_of(lane), writing.bytes)
              : std::memset(to.bytes_of(lane), 0, writing.bytes);
      }
      lanes &= ~to.offsets.lanes;
    }
  }
}

/// Operands: the destination, the source, and either how many bytes to read or a predicate to read none. The rest is
/// zero-filled.
inline void copy_with_padding(step& now) {
  const unsigned size = now.instruction->memory.bytes;
  lane_mask whole[2] = {};  // the lanes that read nothing, and those that read all
  for (const int lane : lanes_of{now.active}) {
    const bool is_flag = now.instruction->operands[4].size == width::predicate;
    const std::uint64_t read = is_flag ? (now.get<bool>(4, lane) ? 0 : size) : now.get_any(4, lane);
    if (read > size) {
      stop_with(lane, fault_kind::illegal_instruction, finding_kind::out_of_bounds,
                "cp.async of %u bytes is told to read %lu", size, read);
    }
    if (read == 0 || read == size) {
      whole[read / size] |= lane_bit[lane];
      continue;
    }
    const lane_access from = resolve_source(now, lane, read, agents::copies);
    const lane_access to = resolve_destination(now, lane, size, agents::copies);
    for (unsigned at = 0; at < size; at += 4)
      at < read ? to.copy(at, 4, from, read - at < 4 ? read - at : 4) : to.write(at, 4, 0);
  }
  for (const bool reads : {false, true}) {
    if (whole[reads] != 0) copy_whole(now, whole[reads], reads);
  }
}

inline void reduce_into(const step& now, const lane_access& to, const lane_access& from, std::uint64_t bytes) {
  const unsigned size = ptx::size_of(now.mode().type);
  for (std::uint64_t at = 0; at < bytes; at += size)
    to.write(at, size, combine(now.mode(), to.read(at, size), from.read(at, size), 0, to.target.home == nullptr));
}

inline void transfer_in_bulk(const step& now, const lane_access& to, const lane_access& from, std::uint64_t bytes) {
  if (now.instruction->memory.reads) return reduce_into(now, to, from, bytes);
  for (std::uint64_t at = 0; at < bytes; at += 8) to.copy(at, 8, from, 8);
}

/// Copies to the shared memory of some block of the cluster, and completes on an mbarrier there.
inline void copy_to_shared(const step& now, int lane, std::uint64_t address, std::uint64_t barrier_address,
                           std::uint64_t bytes) {
  const std::uint16_t agent = agents::completing_on(barrier_address);
  const lane_access from = resolve_source(now, lane, bytes, agent);
  const lane_access to = resolve_lane(now, lane, now.instruction->memory, address, bytes, agent, data_of_copy(now));
  require_one_block(lane, address, barrier_address);
  transfer_in_bulk(now, to, from, bytes);
  complete_bytes(now, lane, barrier_address, bytes, from.target.home == nullptr);
}

/// Operands: the destination, the source, the size, perhaps an mbarrier, and perhaps a mask of blocks.
inline void copy_in_bulk(step& now) {
  const bool has_mbarrier = now.instruction->operand_count > 5;
  const bool is_multicast = now.instruction->operand_count > 7;
  for (const int lane : lanes_of{now.active}) {
    const std::uint64_t bytes = now.get_any(4, lane);
    if (bytes % 16 != 0) {
      stop_with(lane, fault_kind::illegal_instruction, finding_kind::misaligned,
                "bulk copy of %lu bytes, which must be a multiple of 16", bytes);
    }
    if (bytes == 0) continue;
    if (!has_mbarrier) {
      const lane_access from = resolve_source(now, lane, bytes, agents::bulk_copies);
      transfer_in_bulk(now, resolve_destination(now, lane, bytes, agents::bulk_copies), from, bytes);
      continue;
    }
    const std::uint64_t address = displaced_address(now, 0, lane);
    const std::uint64_t barrier_address = displaced_address(now, 5, lane);
    if (!is_multicast) copy_to_shared(now, lane, address, barrier_address, bytes);
    for (const int each : lanes_of{is_multicast ? now.get<std::uint16_t>(7, lane) : 0U}) {
      const auto rank = static_cast<std::uint32_t>(each);
      copy_to_shared(now, lane, shared_address_in(rank, address), shared_address_in(rank, barrier_address), bytes);
    }
  }
}

enum class copy_group_operation : std::uint8_t { commit, wait, commit_and_wait };

/// The copies are already complete, so this only informs tools. Operand 0 is how many groups may stay pending.
/// `modes::flags` is their agent, and the immediate is 1 for .read.
inline void change_copy_groups(step& now) {
  const auto what = static_cast<copy_group_operation>(now.mode().operation);
  announce(*now.warp->grid,
           events::copy_group{now, now.mode().flags, what != copy_group_operation::wait,
                              what != copy_group_operation::commit, now.get_any(0, first_lane(now.active)),
                              now.instruction->immediate != 0});
}

/// cp.async.mbarrier.arrive. The copies are already complete, so it arrives at once. Without .noinc it first adds one
/// to the pending count, so the net change is 0.
inline void decode_arrival_of_copies(decoder& form) {
  form.require_one_of({"arrive"});
  form.mode.operation = static_cast<std::uint8_t>(mbarrier_operation::arrive);
  form.mode.flags = agents::copies;
  take_ordering(form, ordering::release, memory_scope::block);
  const std::int64_t offset = read_mbarrier(form, 0, true);
  form.read(form.constant(ptx::type::u32, form.take("noinc") ? 1 : 0));
  form.read(form.constant(ptx::type::u32, 0));
  form.write(form.temporary(ptx::type::b64));
  form.emit(change_mbarrier).immediate = offset;
}

/// tensor_copies.hpp defines it.
void decode_tensor_copy(decoder& form);

inline void decode_copy(decoder& form) {
  form.require_one_of({"async"});
  const bool is_bulk = form.take("bulk");
  if (form.has("prefetch")) return ignore(form);
  if (form.take("tensor")) return decode_tensor_copy(form);
  if (form.take("mbarrier")) return decode_arrival_of_copies(form);
  if (const auto what = form.take_one_of({"commit_group", "wait_group", "wait_all"})) {
    const bool only_for_reads = form.take("read");
    form.mode.flags = is_bulk ? agents::bulk_copies : agents::copies;
    form.mode.operation = static_cast<std::uint8_t>(*what);
    form.operand_count() == 1 ? form.read(0, ptx::type::u32) : form.read(form.constant(ptx::type::u32, 0));
    form.memory.order = ordering::relaxed;  // it synchronises
    form.emit(change_copy_groups).immediate = only_for_reads ? 1 : 0;
    return;
  }

  const int operands = form.operand_count() - (form.has("L2::cache_hint") ? 1 : 0);
  take_cache_hints(form);
  take_address_space(form);
  const ptx::space to = form.memory.space;
  const ptx::space from = form.take_space();
  if (from == ptx::space::generic) form.refuse();
  read_displaced_address(form, 0, to);
  read_displaced_address(form, 1, from);
  if (is_bulk) {
    form.memory.reads = form.take("reduce");
    if (form.memory.reads) {
      take_atomic_operation(form);
      form.memory.order = ordering::relaxed;
    }
    if (form.mode.type == ptx::type::b128) form.refuse();
    form.read(2, ptx::type::u32);
    if (form.require_one_of({"bulk_group", "mbarrier::complete_tx::bytes"}) == 1) {
      read_displaced_address(form, 3, ptx::space::shared);
      if (form.take("multicast::cluster")) form.read(4, ptx::type::b16);
    }
  } else {
    if (const std::uint64_t size = form.literal(2); size != 4 && size != 8 && size != 16) form.refuse();
    form.read(operands > 3 ? 3 : 2, form.is_predicate(operands - 1) ? ptx::type::pred : ptx::type::u32);
  }
  form.memory.space = to;
  form.memory.bytes = static_cast<std::uint8_t>(is_bulk ? 16 : form.literal(2));
  form.memory.writes = true;
  form.mode.flags = static_cast<std::uint16_t>(from);
  form.data.kind = dependence::consumes;
  form.emit(is_bulk ? copy_in_bulk : copy_with_padding);
}

}  // namespace ktest::detail::sim::instructions::sync
