// Loads, stores and fences.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <ktest/sim/instructions/memory/modifiers.hpp>
#include <ktest/sim/instructions/memory/resolve.hpp>

namespace ktest::detail::sim::instructions::memory {

template <class T>
KTEST_DETAIL_INLINE void load_batch(const step& now, const access_batch& found) {
  const lane_offsets& offsets = found.offsets;
  const std::byte* start = found.target.bytes;
  if (sizeof(T) == sizeof(cell<T>) && now.instruction->operand_count == 2 && offsets.is_consecutive) {
    cell<T> loaded[warp_size];
    copy_lanes<cell<T>>(loaded, start + offsets.of[0]);
    return set_lanes(now.cells<T>(1), loaded, offsets.lanes);
  }
  for (int element = 1, end = now.instruction->operand_count; element < end; ++element, start += sizeof(T)) {
    cell<T>* const values = now.cells<T>(element);
    if (offsets.differing == 0) {
      const cell<T> value = to_cell(read_bytes<T>(start + offsets.first()));
      cell<T> copies[warp_size];
      KTEST_DETAIL_EACH_LANE(lane) copies[lane] = value;
      set_lanes(values, copies, offsets.lanes);
    } else if (offsets.lanes == all_lanes) {
#pragma GCC unroll 8
      for (int lane = 0; lane < warp_size; ++lane) values[lane] = to_cell(read_bytes<T>(start + offsets.of[lane]));
    } else {
      for (const int lane : lanes_of{offsets.lanes}) values[lane] = to_cell(read_bytes<T>(start + offsets.of[lane]));
    }
  }
}

template <class T>
KTEST_DETAIL_INLINE void store_batch(const step& now, const access_batch& found) {
  const lane_offsets& offsets = found.offsets;
  std::byte* start = found.target.bytes;
  if (sizeof(T) == sizeof(cell<T>) && now.instruction->operand_count == 2 && offsets.is_dense())
    return copy_lanes<cell<T>>(start + offsets.of[0], now.cells<T>(1));
  for (int element = 1, end = now.instruction->operand_count; element < end; ++element, start += sizeof(T)) {
    const cell<T>* const values = now.cells<T>(element);
    for (const int lane : lanes_of{offsets.lanes}) write_bytes(start + offsets.of[lane], from_cell<T>(values[lane]));
  }
}

/// Operand 0 is the address, and the others are the elements. The space `reg` stands for a parameter in the call frame.
template <class T, bool Stores>
KTEST_DETAIL_INLINE void transfer(step& now) {
  for (lane_mask rest = now.active; rest != 0;) {
    access_batch found;
    now.instruction->memory.space == ptx::space::reg ? resolve_in_frame(now, found)
                                                     : resolve_batch(now, 0, rest, found);
    if constexpr (Stores) {
      store_batch<T>(now, found);
    } else {
      load_batch<T>(now, found);
    }
    rest &= ~found.offsets.lanes;
  }
  if (!Stores && now.instruction->memory.order != ordering::weak) now.warp->note_polling();
}

template <bool Stores>
[[nodiscard]] handler transfer_of(ptx::type type) {
  if constexpr (!Stores) {
    if (type == ptx::type::s8) return transfer<std::int8_t, Stores>;
    if (type == ptx::type::s16) return transfer<std::int16_t, Stores>;
  }
  switch (ptx::size_of(type)) {
    case 1: return transfer<std::uint8_t, Stores>;
    case 2: return transfer<std::uint16_t, Stores>;
    case 4: return fastest<transfer<std::uint32_t, Stores>>();
    default: return fastest<transfer<std::uint64_t, Stores>>();
  }
}

/// A strong access, however wide, must look atomic to blocks on other host threads. The lock also orders it on any
/// host.
template <bool Stores>
void transfer_indivisibly(step& now) {
  const auto alone = lock_if_parallel(*now.warp->grid);
  transfer_of<Stores>(now.mode().type)(now);
}

void emit_transfer(decoder& form, bool stores, ptx::type type, std::int64_t offset, bool is_in_frame) {
  if (is_in_frame) form.memory.space = ptx::space::reg;
  form.memory.reads = !stores;
  form.memory.writes = stores;
  form.mode.type = type;
  form.data.kind = dependence::transfers;
  handler run = stores ? transfer_of<true>(type) : transfer_of<false>(type);
  if (form.memory.order != ordering::weak && form.memory.space != ptx::space::shared)
    run = stores ? transfer_indivisibly<true> : transfer_indivisibly<false>;
  form.emit(run).immediate = offset;
}

/// Every kernel starts with a few of these.
KTEST_DETAIL_INLINE void load_kernel_parameter(step& now) {
  const std::byte* const place = now.warp->grid->request.parameters.data() + now.instruction->immediate;
  broadcast(now,
            now.instruction->memory.bytes == 8 ? read_bytes<std::uint64_t>(place) : read_bytes<std::uint32_t>(place));
}

/// The parameter that an address names directly, with the offset added, if the access stays within that parameter.
[[nodiscard]] inline std::optional<binding> named_parameter(decoder& form, int index) {
  const ptx::operand& given = form.syntax(index);
  if (form.memory.space != ptx::space::param || given.what != ptx::operand::kind::address) return std::nullopt;
  binding found = form.find(given.base.name);
  const bool is_parameter =
      found.what == binding::kind::kernel_parameter || found.what == binding::kind::frame_parameter;
  if (!is_parameter || !region{0, found.size}.holds(given.base.bits, form.memory.bytes - form.memory.unused_bytes)) {
    // A function's parameters lie in local memory.
    if (found.what == binding::kind::frame_parameter || !form.is_in_kernel()) form.memory.space = ptx::space::local;
    return std::nullopt;
  }
  found.number += given.base.bits;
  return found;
}

inline void decode_transfer(decoder& form) {
  const bool stores = form.name() == "st";
  if (stores && form.take("async") && !form.has("release")) return decode_remote_store(form);
  const int address = stores ? 0 : 1;
  form.memory.is_volatile = form.take("cv");
  form.memory.is_non_coherent = form.take("nc");
  take_ordering(form, form.memory.is_volatile ? ordering::relaxed : ordering::weak);
  take_cache_hints(form);
  take_address_space(form);
  const int count = form.take_vector_size();
  const ptx::type type = form.take_type();
  const unsigned bytes = ptx::size_of(type) * static_cast<unsigned>(count);
  if (bytes == 0 || bytes > widest_access || form.memory.space == ptx::space::reg) form.refuse();
  form.memory.bytes = static_cast<std::uint8_t>(bytes);
  if (form.memory.order != ordering::weak && !form.memory.is_volatile && count == 1)
    form.memory.atomic_bytes = form.memory.bytes;
  if (const unsigned used = form.used_bytes(); !stores && used != 0 && used < bytes) {
    form.memory.unused_bytes = static_cast<std::uint8_t>(bytes - used);
  }

  const std::optional<binding> parameter = named_parameter(form, address);
  const bool is_in_frame = parameter && parameter->what == binding::kind::frame_parameter;
  if (parameter && !is_in_frame && !stores && count == 1 && (bytes == 4 || bytes == 8)) {
    form.write(0, type);
    form.emit(fastest<load_kernel_parameter>()).immediate = static_cast<std::int64_t>(parameter->number);
    return;
  }
  if (is_in_frame) form.read(form.constant(ptx::type::u32, 0));
  const std::int64_t offset = is_in_frame ? static_cast<std::int64_t>(parameter->number) : form.read_address(address);
  stores ? form.read(1, type, count) : form.write(0, type, count);
  emit_transfer(form, stores, type, offset, is_in_frame);
}

/// st.bulk. Operands: the address, and how many bytes become 0.
inline void store_zeros(step& now) {
  for (const int lane : lanes_of{now.active}) {
    const std::uint64_t bytes = now.get_any(1, lane);
    if (bytes % 8 != 0) {
      stop_with(lane, fault_kind::illegal_instruction, finding_kind::misaligned,
                "st.bulk of %lu bytes, which must be a multiple of 8", bytes);
    }
    if (bytes == 0) continue;
    const std::uint64_t address = now.get_any(0, lane) + static_cast<std::uint64_t>(now.instruction->immediate);
    const lane_access to = resolve_lane(now, lane, now.instruction->memory, address, bytes);
    for (std::uint64_t at = 0; at < bytes; at += 8) to.write(at, 8, 0);
  }
}

inline void decode_store(decoder& form) {
  if (!form.take("bulk")) return decode_transfer(form);
  form.take("weak");
  form.memory.space = form.take_space();
  form.memory.bytes = 8;
  form.memory.writes = true;
  const std::int64_t offset = form.read_address(0);
  form.read(1, ptx::type::u64);
  if (form.literal(2) != 0) form.refuse();
  form.data.kind = dependence::consumes;
  form.emit(store_zeros).immediate = offset;
}

/// One host thread runs all of a block's lanes, so their accesses are already in order. Only other host threads need a
/// real fence.
inline void fence(step& now) {
  if (now.instruction->memory.scope == memory_scope::system || is_parallel(*now.warp->grid))
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
  now.warp->note_polling();  // a loop with a fence can wait on a plain load
  announce(*now.warp->grid, events::fence{now});
}

/// `modes::flags` is the state space, which is generic for all.
inline void fence_async_proxy(step& now) {
  const auto space = static_cast<ptx::space>(now.mode().flags);
  announce(*now.warp->grid, events::proxy_fence{now, space != ptx::space::global, space != ptx::space::shared});
}

inline void decode_fence(decoder& form) {
  if (form.take("proxy")) {
    if (!form.take("async")) return ignore(form);
    form.mode.flags = static_cast<std::uint16_t>(form.take_space());
    form.emit(fence_async_proxy);
    return;
  }
  take_ordering(form, form.name() == "membar" ? ordering::sequential : ordering::acquire_release);
  form.take_one_of({"gl", "mbarrier_init", "sync_restrict::shared::cta", "sync_restrict::shared::cluster"});
  form.emit(fence);
}

inline void decode_create_policy(decoder& form) {
  form.write(0, ptx::type::b64);
  ignore(form);
  form.emit([](step& now) { broadcast(now, 0); });
}

inline constexpr instruction_entry memory_instructions[] = {
    {"ld", decode_transfer,
     "every state space, type and vector; `.volatile`, `.relaxed`, `.acquire`, `.nc`, cache hints"},
    {"ldu", decode_transfer, "as `ld`"},
    {"st", decode_store, "as `ld`, with `.release`, `.async` and `.bulk`"},
    {"fence", decode_fence, "every order, scope and proxy"},
    {"membar", decode_fence, "every scope"},
    {"createpolicy", decode_create_policy, "a hint, without effect"},
    {"applypriority", ignore, "a hint, without effect"},
    {"discard", ignore, "a hint, without effect"},
    {"prefetch", ignore, "a hint, without effect"},
    {"prefetchu", ignore, "a hint, without effect"},
};

}  // namespace ktest::detail::sim::instructions::memory
