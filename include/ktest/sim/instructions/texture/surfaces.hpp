// suld, sust and sured. Their x coordinate counts bytes, not texels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <optional>

#include <ktest/sim/instructions/memory/atomics.hpp>
#include <ktest/sim/instructions/texture/image_operands.hpp>

namespace ktest::detail::sim::instructions::texture {

enum class boundary_mode : std::uint8_t { trap, clamp, zero };

[[noreturn]] __attribute__((cold, noinline)) inline void report_surface_access(const step& now, int lane,
                                                                               const image& texels,
                                                                               const std::int64_t (&at)[3],
                                                                               std::int64_t bytes) {
  const auto plural = [](std::int64_t count) { return count == 1 ? "" : "s"; };
  const geometry asked = geometry_of(now.mode());
  const char* const units[] = {"byte", asked.dimensions > 1 ? "row" : nullptr,
                               asked.is_layered       ? "layer"
                               : asked.dimensions > 2 ? "slice"
                                                      : nullptr};
  char place[128] = "";
  char size[128] = "";
  for (int axis = 0; axis < 3; ++axis) {
    if (units[axis] == nullptr) continue;
    const char* const comma = axis == 0 ? "" : ", ";
    const std::int64_t length = axis == 0 ? texels.row_bytes() : texels.size[axis];
    std::snprintf(place + std::strlen(place), 40, "%s%s %ld", comma, units[axis], at[axis]);
    std::snprintf(size + std::strlen(size), 40, "%s%ld %s%s", comma, length, units[axis], plural(length));
  }
  const char* const action = access_name(now.instruction->memory);
  if (at[0] % bytes != 0) {
    stop_with(lane, fault_kind::misaligned_address, finding_kind::misaligned,
              "surface %s of %ld bytes\nat %s; x counts in bytes, and must be a multiple of %ld\n", action, bytes,
              place, bytes);
  }
  stop_with(lane, fault_kind::illegal_address, finding_kind::out_of_bounds,
            "surface %s of %ld byte%s\nat %s of a surface of %s\n", action, bytes, plural(bytes), place, size);
}

/// Empty for an access that is out of range under `.zero`. The immediate is the boundary mode.
[[nodiscard]] inline std::optional<lane_access> resolve_in_surface(const step& now, int lane, std::int64_t bytes) {
  const image& texels = accessed_object(now, lane, true).texels;
  const auto boundary = static_cast<boundary_mode>(now.instruction->immediate);
  std::int64_t at[3];
  for (int axis = 0; axis < 3; ++axis) at[axis] = now.get<std::int32_t>(image_operand::x + axis, lane);
  if (texels.is_layered) at[2] = now.get<std::uint32_t>(image_operand::layer, lane);
  if (at[0] % bytes != 0) report_surface_access(now, lane, texels, at, bytes);

  const std::int64_t last[3] = {(texels.row_bytes() / bytes - 1) * bytes, texels.size[1] - 1, texels.size[2] - 1};
  for (int axis = 0; axis < 3; ++axis) {
    if (at[axis] >= 0 && at[axis] <= last[axis]) continue;
    if (boundary == boundary_mode::zero) return std::nullopt;
    if (boundary == boundary_mode::trap || last[axis] < 0) report_surface_access(now, lane, texels, at, bytes);
    at[axis] = at[axis] < 0 ? 0 : last[axis];
  }
  const access_kind& how = now.instruction->memory;
  return resolve_lane(now, lane, how, texels.address_of(at[0], at[1], at[2]), static_cast<std::uint64_t>(bytes),
                      agents::thread,
                      how.reads && how.writes ? events::access_data::consumed : events::access_data::pieces);
}

/// Operands: the image's, and then the elements.
inline void access_surface(step& now) {
  const access_kind& how = now.instruction->memory;
  const std::size_t element_bytes = ptx::size_of(now.mode().type);
  const int end = now.instruction->operand_count;
  for (const int lane : lanes_of{now.active}) {
    const std::size_t bytes = element_bytes * static_cast<unsigned>(end - image_operand::rest);
    const std::optional<lane_access> texel = resolve_in_surface(now, lane, static_cast<std::int64_t>(bytes));
    std::size_t offset = 0;
    for (int operand = image_operand::rest; operand < end; ++operand, offset += element_bytes) {
      if (!how.writes) {
        now.set_any(operand, lane, texel ? texel->load(offset, element_bytes, {operand, lane}) : 0);
      } else if (texel && how.reads) {
        texel->write(offset, element_bytes,
                     combine(now.mode(), texel->read(offset, element_bytes), now.get_any(operand, lane), 0, false));
      } else if (texel) {
        texel->store(offset, element_bytes, {operand, lane});
      }
    }
  }
}

inline void decode_surface_access(decoder& form) {
  if (!form.take("b")) form.refuse("only the unformatted .b is modelled");
  take_geometry(form);
  form.take_one_of({"ca", "cg", "cs", "cv", "wb", "wt"});
  const std::size_t boundary = form.require_one_of({"trap", "clamp", "zero"});
  const int count = form.take_vector_size();
  form.memory.reads = form.name() != "sust";
  form.memory.writes = form.name() != "suld";
  if (form.name() == "sured") {
    take_atomic_operation(form);
    form.memory.order = ordering::relaxed;
  } else {
    form.mode.type = form.take_type();
  }
  const ptx::type type = form.mode.type;
  if (ptx::size_of(type) == 0 || ptx::size_of(type) > 8) form.refuse();
  read_image_operand(form, form.memory.writes ? 0 : 1, ptx::type::s32);
  form.memory.writes ? form.read(1, type, count) : form.write(0, type, count);
  if (form.memory.reads && form.memory.writes) form.data.kind = dependence::consumes;
  form.emit(access_surface).immediate = static_cast<std::int64_t>(boundary);
}

inline constexpr instruction_entry surface_instructions[] = {
    {"suld", decode_surface_access, "1-D to 3-D and layered; every type, vector and boundary mode"},
    {"sust", decode_surface_access, "as `suld`; not `.p`"},
    {"sured", decode_surface_access, "every operation; not `.p`"},
    {"suq", decode_image_query, "sizes and `.array_size`"},
};

}  // namespace ktest::detail::sim::instructions::texture
