// Addresses in the shared memory of other blocks of the cluster. They may be generic, or in the shared space.
#pragma once

#include <cstdint>

#include <ktest/sim/instructions/memory/modifiers.hpp>
#include <ktest/sim/memory/windows.hpp>
#include <ktest/sim/model/step.hpp>

namespace ktest::detail::sim::instructions::memory {

[[nodiscard]] inline ptx::type take_address_type(decoder& form) {
  form.take("shared::cluster");
  return form.require_one_of({"u32", "u64"}) == 0 ? ptx::type::u32 : ptx::type::u64;
}

inline void decode_map_address(decoder& form) {
  const ptx::type type = take_address_type(form);
  form.write(0, type);
  form.read(1, type);
  form.read(2, ptx::type::u32);
  form.emit([](step& now) {
    for (const int lane : lanes_of{now.active})
      now.set_any(0, lane, sim::memory::shared_address_in(now.get<std::uint32_t>(2, lane), now.get_any(1, lane)));
  });
}

inline void decode_rank_of_address(decoder& form) {
  const ptx::type type = take_address_type(form);
  form.write(0, ptx::type::u32);
  form.read(1, type);
  form.emit([](step& now) {
    for (const int lane : lanes_of{now.active}) now.set(0, lane, sim::memory::cluster_rank_in(now.get_any(1, lane)));
  });
}

inline constexpr instruction_entry cluster_instructions[] = {
    {"mapa", decode_map_address, "all"},
    {"getctarank", decode_rank_of_address, "all"},
};

}  // namespace ktest::detail::sim::instructions::memory
