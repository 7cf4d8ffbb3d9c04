// One handler for all rare forms, whatever their types. It passes each lane's operands to a function as plain bits.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

#include <ktest/sim/instructions/alu/operand_types.hpp>
#include <ktest/sim/model/step.hpp>

namespace ktest::detail::sim::instructions::alu {

/// One lane's sources. The upper bits of an 8-bit or 16-bit one are unspecified. A predicate is 0 or 1, and an absent
/// source is 0.
using source_bits = std::array<std::uint64_t, 4>;
using bits_function = std::uint64_t (*)(const modes&, const source_bits&);

inline void run_on_bits(step& now) {
  const auto function = bits_as<bits_function>(now.instruction->immediate);
  const int count = now.instruction->operand_count;
  const auto is_predicate = [&](int index) { return now.instruction->operands[index].size == width::predicate; };
  source_bits sources{};
  for (const int lane : lanes_of{now.active}) {
    for (int index = 1; index < count; ++index) {
      sources[index - 1] = is_predicate(index) ? std::uint64_t{now.get<bool>(index, lane)} : now.get_any(index, lane);
    }
    const std::uint64_t result = function(now.mode(), sources);
    is_predicate(0) ? now.set(0, lane, result != 0) : now.set_any(0, lane, result);
  }
}

/// The decoder must have bound the result, and then at most four sources.
inline void emit_on_bits(decoder& form, bits_function function) {
  form.emit(run_on_bits).immediate = bits_as<std::int64_t>(function);
}

/// Binds the statement's operands in the order in which they are written.
inline void bind_operands(decoder& form, ptx::type result, std::initializer_list<ptx::type> sources) {
  form.write(0, result);
  int index = 0;
  for (const ptx::type source : sources) form.read(++index, source);
}

/// The same where all have the type `form.mode.type`.
inline void bind_alike(decoder& form, int source_count) {
  form.write(0, form.mode.type);
  for (int index = 1; index <= source_count; ++index) form.read(index, form.mode.type);
  if (type_sets::pairs.has(form.mode.type)) form.data.kind = dependence::pairwise;
}

inline void on_bits(decoder& form, bits_function function, ptx::type result, std::initializer_list<ptx::type> sources) {
  bind_operands(form, result, sources);
  emit_on_bits(form, function);
}

/// Emits an instruction for operands that are already bound, as `emit_vectorised<...>` does.
using emitter = void (*)(decoder&);

/// For an operation that is the same for signed and unsigned integers, and for 16 bits as for 32.
inline void emit_by_width(decoder& form, emitter narrow, emitter wide) {
  (is_wide(form.mode.type) ? wide : narrow)(form);
}

}  // namespace ktest::detail::sim::instructions::alu
