// What texture and surface instructions share: the operand `[handle, {coordinates}]`, and queries.
#pragma once

#include <cstddef>
#include <cstdint>

#include <ktest/sim/instructions/memory/lane_access.hpp>
#include <ktest/sim/instructions/memory/modifiers.hpp>

namespace ktest::detail::sim::instructions::texture {

using namespace memory;

/// The operands that every access binds, with zeros for the coordinates that its geometry lacks.
namespace image_operand {
inline constexpr int handle = 0;
inline constexpr int layer = 1;
inline constexpr int x = 2;
inline constexpr int rest = 5;
}  // namespace image_operand

struct geometry {
  int dimensions;
  bool is_layered;
};

[[nodiscard]] inline geometry geometry_of(const modes& mode) { return {mode.flags % 3 + 1, mode.flags >= 3}; }

inline void take_geometry(decoder& form) {
  if (form.has("cube") || form.has("acube")) form.refuse("cube maps are not simulated");
  form.mode.flags = static_cast<std::uint16_t>(form.require_one_of({"1d", "2d", "3d", "a1d", "a2d"}));
}

/// An element of a vector operand. A scalar counts as a vector of one.
[[nodiscard]] inline const ptx::operand& element_of(const ptx::operand& given, int index) {
  const auto place = static_cast<std::size_t>(index);
  const bool is_vector = given.what == ptx::operand::kind::vector;
  if (place >= (is_vector ? given.parts.size() : 1)) decoder::refuse("a vector has too few elements");
  return is_vector ? given.parts[place] : given;  // NOLINT(bugprone-return-const-ref-from-parameter)
}

/// Binds x, y and z. Those that the geometry has are the vector's elements from `first` on.
inline void read_axes(decoder& form, const ptx::operand& given, int first, ptx::type type) {
  for (int axis = 0; axis < 3; ++axis) {
    const bool exists = axis < geometry_of(form.mode).dimensions;
    exists ? form.read(element_of(given, first + axis), type) : form.read(form.constant(type, 0));
  }
}

inline void read_handle(decoder& form, const ptx::operand& given, std::size_t further_parts) {
  if (given.what != ptx::operand::kind::address || given.parts.size() != further_parts) {
    form.refuse("it must name one texture or surface object, with no sampler apart");
  }
  form.read(ptx::operand{ptx::operand::kind::scalar, given.base}, ptx::type::u64);
}

inline void read_image_operand(decoder& form, int index, ptx::type coordinate) {
  const ptx::operand& given = form.syntax(index);
  read_handle(form, given, 1);
  const bool is_layered = geometry_of(form.mode).is_layered;
  is_layered ? form.read(element_of(given.parts[0], 0), ptx::type::u32) : form.read(form.constant(ptx::type::u32, 0));
  read_axes(form, given.parts[0], is_layered ? 1 : 0, coordinate);
  form.take_as_address();
  form.data.kind = dependence::transfers;
  form.memory.space = ptx::space::global;
  form.memory.bytes = 1;  // no alignment check: texels are aligned relative to their image
}

[[nodiscard]] inline const image_object& object_of(const step& now, int lane, bool wants_surface) {
  const auto handle = now.get<std::uint64_t>(image_operand::handle, lane);
  const image_object* const found = now.warp->grid->device.images.find(handle);
  if (found != nullptr && found->is_surface == wants_surface) return *found;

  const bool was_destroyed = found == nullptr && image_objects::was_given_out(handle);
  const char* const flaw = was_destroyed      ? " was destroyed\n"
                           : found == nullptr ? " was never created\n"
                           : wants_surface    ? " is a texture's\n"
                                              : " is a surface's\n";
  stop_with(lane, fault_kind::illegal_address,
            was_destroyed ? finding_kind::use_after_free : finding_kind::out_of_bounds,
            "use of an invalid %s object\nthe handle 0x%lx%s", wants_surface ? "surface" : "texture", handle, flaw);
}

/// The object of a load or a store. The instruction may leave out only axes that are one texel long.
[[nodiscard]] inline const image_object& accessed_object(const step& now, int lane, bool wants_surface) {
  const image_object& found = object_of(now, lane, wants_surface);
  const image& texels = found.texels;
  const geometry asked = geometry_of(now.mode());
  bool fits = asked.is_layered == texels.is_layered && (!asked.is_layered || asked.dimensions == texels.dimensions);
  for (int axis = asked.dimensions; axis < texels.dimensions; ++axis) fits = fits && texels.size[axis] == 1;
  if (fits) return found;
  stop_with(lane, fault_kind::unsupported, finding_kind::unsupported,
            "a %s%d-D access to a %s%d-D %s\nCUDA does not say what it gives\n", asked.is_layered ? "layered " : "",
            asked.dimensions, texels.is_layered ? "layered " : "", texels.dimensions,
            wants_surface ? "surface" : "texture");
}

/// Operands: the handle and the result. The immediate is the query's index in `decode_image_query`.
inline void query_image(step& now) {
  for (const int lane : lanes_of{now.active}) {
    const auto& [texels, is_surface, how] = object_of(now, lane, now.mode().flags != 0);
    const std::int64_t layers = texels.is_layered ? texels.size[2] : 0;
    const std::int64_t depth = texels.is_layered ? 1 : texels.size[2];
    const std::int64_t answers[] = {
        texels.size[0], texels.size[1], depth, layers, how.normalises_coordinates, how.is_filtered, 0, 0};
    now.set(1, lane, static_cast<std::uint32_t>(answers[now.instruction->immediate]));
  }
}

inline void decode_image_query(decoder& form) {
  const std::size_t query = form.require_one_of({"width", "height", "depth", "array_size", "normalized_coords",
                                                 "filter_mode", "num_mipmap_levels", "num_samples"});
  form.mode.flags = form.name() == "suq" ? 1 : 0;
  read_handle(form, form.syntax(1), 0);
  form.write(0, form.take_type());
  form.emit(query_image).immediate = static_cast<std::int64_t>(query);
}

}  // namespace ktest::detail::sim::instructions::texture
