// The instructions that build a tensor map in a kernel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <ktest/sim/instructions/sync/async_copies.hpp>
#include <ktest/sim/memory/tensor_map.hpp>

namespace ktest::detail::sim::instructions::sync {

[[nodiscard]] constexpr access_kind map_access(ptx::space space, bool writes) {
  return {space, ordering::weak, memory_scope::device, tensor_map::alignment, 0, !writes, writes};
}

struct map_field {
  std::string_view name;
  std::size_t offset;
  unsigned bytes = 4;
  unsigned count = 1;  // if more, an operand says which
};

inline constexpr map_field map_fields[] = {
    {"global_address", offsetof(tensor_map, address), 8},
    {"global_stride", offsetof(tensor_map, strides), 8, tensor_map::max_rank - 1},
    {"global_dim", offsetof(tensor_map, last_indices), 4, tensor_map::max_rank},
    {"box_dim", offsetof(tensor_map, box), 4, tensor_map::max_rank},
    {"element_stride", offsetof(tensor_map, element_strides), 4, tensor_map::max_rank},
    {"rank", offsetof(tensor_map, last_dimension)},
    {"elemtype", offsetof(tensor_map, element)},
    {"interleave_layout", offsetof(tensor_map, interleave)},
    {"swizzle_mode", offsetof(tensor_map, swizzle)},
    {"fill_mode", offsetof(tensor_map, fills_with_nan)},
};

/// Operands: the map and the value. `modes::flags` is the field's offset, and the immediate is added to the value.
inline void replace_field(step& now) {
  for (const int lane : lanes_of{now.active}) {
    resolve_lane(now, lane, now.instruction->memory, displaced_address(now, 0, lane), sizeof(tensor_map))
        .write(now.mode().flags, ptx::size_of(now.mode().type),
               now.get_any(2, lane) + static_cast<std::uint64_t>(now.instruction->immediate));
  }
}

inline void decode_replacement(decoder& form) {
  form.require_one_of({"tile"});
  form.require_one_of({"b1024"});
  form.memory = map_access(form.take_space(), true);
  for (const map_field& field : map_fields) {
    if (!form.take(field.name)) continue;
    const std::uint64_t index = field.count > 1 ? form.literal(1) : 0;
    form.mode.type = form.take_type();
    if (ptx::size_of(form.mode.type) != field.bytes) form.refuse("the field has another size");
    if (field.count > 1 && index >= tensor_map::max_rank) form.refuse("a tensor has at most five dimensions");
    if (index >= field.count) return ignore(form);  // no dimension follows the last stride
    form.mode.flags = static_cast<std::uint16_t>(field.offset + index * field.bytes);
    read_displaced_address(form, 0, form.memory.space);
    form.read(field.count > 1 ? 2 : 1, form.mode.type);
    form.data.kind = dependence::consumes;
    form.emit(replace_field).immediate = field.name == "global_dim" ? -1 : 0;
    return;
  }
  form.refuse();
}

/// Operands: the map in global memory, and the one in shared memory. One lane copies for the whole warp.
inline void publish_map(step& now) {
  const int lane = first_lane(now.active);
  const lane_access from = resolve_lane(now, lane, map_access(ptx::space::shared, false),
                                        displaced_address(now, 2, lane), sizeof(tensor_map));
  const lane_access to = resolve_lane(now, lane, map_access(ptx::space::global, true), displaced_address(now, 0, lane),
                                      sizeof(tensor_map));
  for (std::uint64_t at = 0; at < sizeof(tensor_map); at += 8) to.copy(at, 8, from, 8);
  announce(*now.warp->grid, events::warp_sync{*now.warp, *now.instruction, now.active});
  fence(now);
}

inline void decode_tensor_map(decoder& form) {
  if (form.require_one_of({"replace", "cp_fenceproxy"}) == 0) return decode_replacement(form);
  for (const char* const word : {"global", "shared::cta", "tensormap::generic", "sync", "aligned"})
    form.require_one_of({word});
  take_ordering(form, ordering::release);
  read_displaced_address(form, 0, ptx::space::global);
  read_displaced_address(form, 1, ptx::space::shared);
  if (form.literal(2) != sizeof(tensor_map)) form.refuse("a tensor map has 128 bytes");
  form.memory.writes = true;
  form.emit(publish_map, control_flow::whole_warp);
}

}  // namespace ktest::detail::sim::instructions::sync
