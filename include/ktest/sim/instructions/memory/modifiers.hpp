// The modifiers that memory instructions share.
#pragma once

#include <cstdint>

#include <ktest/sim/decoding/decoder.hpp>

namespace ktest::detail::sim::instructions::memory {

using namespace decoding;

/// Takes the memory order and the scope. A volatile access counts as relaxed, with system scope.
inline void take_ordering(decoder& form, ordering usual_order, memory_scope usual_scope = memory_scope::device) {
  form.memory.order = usual_order;
  form.memory.scope = usual_scope;
  if (const auto order = form.take_one_of({"weak", "relaxed", "acquire", "release", "acq_rel", "sc"})) {
    form.memory.order = static_cast<ordering>(*order);
  }
  if (const auto scope = form.take_one_of({"cta", "cluster", "gpu", "sys"}))
    form.memory.scope = static_cast<memory_scope>(*scope);
  form.take("mmio");
  if (form.take("volatile")) {
    form.memory.is_volatile = true;
    form.memory.order = ordering::relaxed;
    form.memory.scope = memory_scope::system;
  }
}

/// Takes the state space of the instruction's address, into `form.memory`.
inline void take_address_space(decoder& form) {
  form.memory.stays_in_block = !form.has("shared::cluster") && (form.has("shared") || form.has("shared::cta"));
  form.memory.space = form.take_space();
}

/// Cache hints change no result. L2::cache_hint adds a last operand.
inline void take_cache_hints(decoder& form) {
  if (form.take("L2::cache_hint")) static_cast<void>(form.syntax(form.operand_count() - 1));
  while (form.take_one_of({"ca", "cg", "cs", "lu", "wb", "wt", "L1::evict_normal", "L1::evict_unchanged",
                           "L1::evict_first", "L1::evict_last", "L1::no_allocate", "L2::evict_normal",
                           "L2::evict_first", "L2::evict_last", "L2::64B", "L2::128B", "L2::256B"})) {
  }
}

/// For a hint that has no result: takes all that is left, and emits nothing.
inline void ignore(decoder& form) {
  while (!form.remaining().empty()) form.take(form.remaining().front());
  for (int index = 0; index < form.operand_count(); ++index) static_cast<void>(form.syntax(index));
}

/// For st.async and red.async, once `.async` is taken. sync/remote_stores.hpp defines it.
void decode_remote_store(decoder& form);

/// Emits a load or a store whose address and elements are already bound. loads_and_stores.hpp defines it.
void emit_transfer(decoder& form, bool stores, ptx::type type, std::int64_t offset, bool is_in_frame);

}  // namespace ktest::detail::sim::instructions::memory
