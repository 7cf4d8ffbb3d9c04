// atom and red. Lanes that update the same address do so in order, from the lowest.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <ktest/sim/instructions/memory/loads_and_stores.hpp>
#include <ktest/sim/numeric/floating.hpp>
#include <ktest/sim/numeric/native.hpp>

namespace ktest::detail::sim::instructions::memory {

using namespace numeric;

enum class atomic_operation : std::uint8_t {
  add,
  min,
  max,
  bit_and,
  bit_or,
  bit_xor,
  increment,
  decrement,
  exchange,
  compare_and_swap
};

/// Takes the operation and the type, into `form.mode`.
inline void take_atomic_operation(decoder& form) {
  form.mode.operation = static_cast<std::uint8_t>(
      form.require_one_of({"add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas"}));
  form.take("noftz");
  form.mode.type = form.take_type();
  const auto operation = static_cast<atomic_operation>(form.mode.operation);
  const ptx::type type = form.mode.type;
  const bool is_arithmetic = operation <= atomic_operation::max;
  if (ptx::size_of(type) < 2 || (type == ptx::type::b128 && operation < atomic_operation::exchange) ||
      (ptx::is_floating(type) && !is_arithmetic) || type == ptx::type::tf32 || type > ptx::type::f64 ||
      type == ptx::type::s16 || type == ptx::type::s16x2 || type == ptx::type::u16x2) {
    form.refuse();
  }
}

[[nodiscard]] inline std::uint64_t combine_floats(const modes& mode, std::uint64_t old, std::uint64_t given,
                                                  bool is_shared) {
  const auto combine = [&](const float_arithmetic& in, std::uint64_t a, std::uint64_t b) -> std::uint64_t {
    const auto operation = static_cast<atomic_operation>(mode.operation);
    return operation == atomic_operation::add   ? in.add(a, b)
           : operation == atomic_operation::min ? in.minimum(a, b)
                                                : in.maximum(a, b);
  };
  if (mode.type == ptx::type::f64) return combine({formats::f64}, old, given);
  if (mode.type == ptx::type::f32) {
    if (is_shared) return combine({formats::f32}, old, given);
    return formats::f32.flushed(combine({formats::f32}, formats::f32.flushed(old), formats::f32.flushed(given)));
  }
  const float_arithmetic in{mode.type == ptx::type::f16 || mode.type == ptx::type::f16x2 ? formats::f16
                                                                                         : formats::bf16};
  const std::uint64_t low = combine(in, old & 0xFFFF, given & 0xFFFF);
  return ptx::size_of(mode.type) == 2 ? low : low | combine(in, old >> 16, given >> 16) << 16;
}

/// The new value in memory. The operands must have no bits beyond their type's.
[[nodiscard]] inline std::uint64_t combine(const modes& mode, std::uint64_t old, std::uint64_t given,
                                           std::uint64_t swapped, bool is_shared) {
  if (ptx::is_floating(mode.type)) return combine_floats(mode, old, given, is_shared);
  const std::uint64_t sign = ptx::is_signed(mode.type) ? std::uint64_t{1} << (ptx::size_of(mode.type) * 8 - 1) : 0;
  switch (static_cast<atomic_operation>(mode.operation)) {
    case atomic_operation::add: return old + given;
    case atomic_operation::min: return std::min(old ^ sign, given ^ sign) ^ sign;
    case atomic_operation::max: return std::max(old ^ sign, given ^ sign) ^ sign;
    case atomic_operation::bit_and: return old & given;
    case atomic_operation::bit_or: return old | given;
    case atomic_operation::bit_xor: return old ^ given;
    case atomic_operation::increment: return old >= given ? 0 : old + 1;
    case atomic_operation::decrement: return old == 0 || old > given ? given : old - 1;
    case atomic_operation::exchange: return given;
    default: return old == given ? swapped : old;
  }
}

/// Calls `visit(batch)`. An address in local memory is an error, as on a GPU.
template <class Visitor>
KTEST_DETAIL_INLINE void for_each_updated_batch(const step& now, Visitor visit) {
  for_each_batch(now, [&](const access_batch& found) __attribute__((always_inline)) {
    if (!found.target.is_local()) return visit(found);
    stop_with(first_lane(found.offsets.lanes), fault_kind::invalid_address_space, finding_kind::out_of_bounds,
              "atomic update of local memory, where only global and shared memory allow one");
  });
}

/// Updates the bytes and returns their old value. Sets `has_changed` if the new value differs.
template <class T, class Combiner>
KTEST_DETAIL_INLINE T replace(std::byte* bytes, bool is_contended, bool& has_changed, Combiner combined) {
  T* const place = reinterpret_cast<T*>(bytes);
  T old = __atomic_load_n(place, __ATOMIC_RELAXED);
  T updated;
  do {
    updated = combined(old);
  } while (is_contended &&
           !__atomic_compare_exchange_n(place, &old, updated, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
  if (!is_contended) __atomic_store_n(place, updated, __ATOMIC_RELAXED);
  has_changed |= updated != old;
  return old;
}

/// Whether another host thread may update the same bytes.
[[nodiscard]] KTEST_DETAIL_INLINE bool is_contended(const step& now, const access_batch& found) {
  return found.target.home != nullptr &&
         (now.instruction->memory.scope == memory_scope::system || is_parallel(*now.warp->grid));
}

/// Operands: the address, the result, the operand and the value to swap in. `modes::flags` is the vector size.
template <class T>
void update(step& now) {
  const int count = now.mode().flags;
  bool has_changed = false;
  for_each_updated_batch(now, [&](const access_batch& found) {
    for (const int lane : lanes_of{found.offsets.lanes}) {
      T olds[8];
      for (int element = 0; element < count; ++element) {
        const T given = now.get<T>(1 + count + element, lane);
        const T swapped = now.get<T>(now.instruction->operand_count - 1, lane);
        olds[element] =
            replace<T>(found.bytes_of(lane) + element * sizeof(T), is_contended(now, found), has_changed, [&](T old) {
              return static_cast<T>(combine(now.mode(), old, given, swapped, found.target.home == nullptr));
            });
      }
      for (int element = 0; element < count; ++element) now.set(1 + element, lane, olds[element]);
    }
  });
  has_changed ? now.warp->shorten_slice(32) : now.warp->note_polling();
}

/// The hot form: adding one 32-bit integer or float. In global memory a float atomic flushes subnormals.
template <bool IsFloat>
void add_word(step& now) {
  const std::uint32_t* const addends = now.cells<std::uint32_t>(2);
  std::uint32_t* const olds = now.cells<std::uint32_t>(1);
  bool has_changed = false;
  for_each_updated_batch(now, [&](const access_batch& found) __attribute__((always_inline)) {
    const bool contended = is_contended(now, found);
    for (const int lane : lanes_of{found.offsets.lanes}) {
      const auto sum = [&, given = addends[lane]](std::uint32_t old) __attribute__((always_inline)) {
        if (!IsFloat) return old + given;
        const auto a = bits_as<float>(old);
        const auto b = bits_as<float>(given);
        return bits_as<std::uint32_t>(found.target.home != nullptr ? native::add::apply<float, true>(a, b)
                                                                   : native::add::apply<float, false>(a, b));
      };
      olds[lane] = replace<std::uint32_t>(found.bytes_of(lane), contended, has_changed, sum);
    }
  });
  has_changed ? now.warp->shorten_slice(32) : now.warp->note_polling();
}

/// Operands: the address; then the halves of the result, of the operand, and of the value to swap in.
inline void update_128_bits(step& now) {
  const auto alone = lock_if_parallel(*now.warp->grid);
  const int last = now.instruction->operand_count - 1;
  const bool compares = now.instruction->memory.compares;
  for_each_updated_batch(now, [&](const access_batch& found) {
    for (const int lane : lanes_of{found.offsets.lanes}) {
      std::byte* const place = found.bytes_of(lane);
      const auto low = read_bytes<std::uint64_t>(place);
      const auto high = read_bytes<std::uint64_t>(place + 8);
      if (!compares || (low == now.get_any(3, lane) && high == now.get_any(4, lane))) {
        write_bytes(place, now.get_any(last - 1, lane));
        write_bytes(place + 8, now.get_any(last, lane));
      }
      now.set(1, lane, low);
      now.set(2, lane, high);
    }
  });
  now.warp->note_polling();
}

inline void decode_atomic(decoder& form) {
  const bool returns = form.name() == "atom";
  if (!returns && form.take("async") && !form.has("release")) return decode_remote_store(form);
  const int address = returns ? 1 : 0;
  take_ordering(form, ordering::relaxed);
  take_cache_hints(form);
  take_address_space(form);
  const ptx::space space = form.memory.space;
  const int count = form.take_vector_size();
  take_atomic_operation(form);
  const ptx::type type = form.mode.type;
  const unsigned bytes = ptx::size_of(type) * static_cast<unsigned>(count);
  const bool has_atomics = space == ptx::space::generic || space == ptx::space::global || space == ptx::space::shared;
  if (bytes > 16 || !has_atomics || (type == ptx::type::b128 && !returns)) form.refuse();
  form.memory.bytes = static_cast<std::uint8_t>(bytes);
  form.memory.reads = form.memory.writes = true;
  const bool is_pair = type == ptx::type::f16x2 || type == ptx::type::bf16x2;
  form.memory.atomic_bytes = static_cast<std::uint8_t>(is_pair ? 2 : ptx::size_of(type));
  form.mode.flags = static_cast<std::uint16_t>(count);

  const std::int64_t offset = form.read_address(address);
  if (returns) form.write(0, type, count);
  for (int element = 0; !returns && element < count; ++element) form.write(form.temporary(type));
  form.read(address + 1, type, count);
  const auto operation = static_cast<atomic_operation>(form.mode.operation);
  form.memory.compares = operation == atomic_operation::compare_and_swap;
  if (form.memory.compares) form.read(address + 2, type);
  constexpr handler by_size[] = {update<std::uint16_t>, update<std::uint32_t>, update<std::uint64_t>, update_128_bits};
  handler run = by_size[__builtin_ctz(ptx::size_of(type)) - 1];
  if (count == 1 && operation == atomic_operation::add) {
    if (type == ptx::type::u32 || type == ptx::type::s32) run = add_word<false>;
    if (type == ptx::type::f32) run = add_word<true>;
  }
  form.data.kind = count != 1 || bytes > 8                   ? dependence::consumes
                   : operation == atomic_operation::exchange ? dependence::atomic_exchange
                   : operation == atomic_operation::bit_and  ? dependence::atomic_and
                   : operation == atomic_operation::bit_or   ? dependence::atomic_or
                                                             : dependence::consumes;
  form.emit(run).immediate = offset;
}

inline constexpr instruction_entry atomic_instructions[] = {
    {"atom", decode_atomic, "every operation, order and scope; 16 to 128 bits; halves, pairs and vectors"},
    {"red", decode_atomic, "as `atom`, and `.async`"},
};

}  // namespace ktest::detail::sim::instructions::memory
