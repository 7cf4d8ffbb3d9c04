// Moves matrices between memory and the registers of a warp. It also has the table of all matrix instructions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <ktest/sim/instructions/memory/lane_access.hpp>
#include <ktest/sim/instructions/tensor/fragments.hpp>
#include <ktest/sim/instructions/tensor/matrix_products.hpp>

namespace ktest::detail::sim::instructions::tensor {

using memory::lane_access, memory::resolve_lane;

/// Which lane holds an element of an 8 by 8 matrix, and at which bit of its register.
struct holder {
  int lane;
  int bit;
};

[[nodiscard]] constexpr holder holder_in_square(int row, int column, bool transposed) {
  return transposed ? holder_in_square(column, row, false) : holder{row * 4 + column / 2, column % 2 * 16};
}

/// The operands are a register for each matrix, then the address of a row. `modes::flags` is .trans.
inline void transfer_squares(step& now) {
  require_whole_warp(now);
  const access_kind& how = now.instruction->memory;
  const int count = now.instruction->operand_count - 1;
  std::uint64_t loaded[4][warp_size] = {};
  for (int lane = 0; lane < 8 * count; ++lane) {
    const std::uint64_t address = now.get_any(count, lane) + static_cast<std::uint64_t>(now.instruction->immediate);
    if (how.space == ptx::space::generic && space_of(address) != ptx::space::shared) {
      stop_with(lane, fault_kind::invalid_address_space, finding_kind::out_of_bounds,
                "a row of a matrix lies outside shared memory");
    }
    const lane_access row = resolve_lane(now, lane, how, address, how.bytes);
    for (int column = 0; column < 8; ++column) {
      const holder held = holder_in_square(lane % 8, column, now.mode().flags != 0);
      const std::uint64_t offset = 2 * static_cast<std::uint64_t>(column);
      const register_bits element{lane / 8, held.lane, held.bit, 16};
      if (how.writes) row.store(offset, 2, element);
      if (how.reads) loaded[lane / 8][held.lane] |= row.load(offset, 2, element) << held.bit;
    }
  }
  for (int square = 0; how.reads && square < count; ++square) {
    for (int lane = 0; lane < warp_size; ++lane) now.set_any(square, lane, loaded[square][lane]);
  }
}

inline void take_square(decoder& form) {
  take_sync_aligned(form);
  form.require_one_of({"m8n8"});
  form.mode.type = take_type_among(form, {ptx::type::b16});
}

/// Binds the registers and then the address, and returns the address's offset.
[[nodiscard]] inline std::int64_t bind_transfer(decoder& form, bool stores, ptx::type type, int count) {
  (stores ? form.memory.writes : form.memory.reads) = true;
  form.data.kind = dependence::transfers;
  stores ? form.read(1, type, count) : form.write(0, type, count);
  return form.read_address(stores ? 0 : 1);
}

/// ldmatrix and stmatrix
inline void decode_square_transfer(decoder& form) {
  take_square(form);
  const int count = 1 << form.require_one_of({"x1", "x2", "x4"});
  form.mode.flags = form.take("trans") ? 1 : 0;
  if (form.take_one_of({"shared", "shared::cta"})) form.memory.space = ptx::space::shared;
  form.memory.bytes = 16;
  const std::int64_t offset = bind_transfer(form, form.name() == "stmatrix", ptx::type::b32, count);
  form.emit(transfer_squares, control_flow::whole_warp).immediate = offset;
}

inline void transpose_square(step& now) {
  require_whole_warp(now);
  std::uint32_t values[warp_size] = {};
  std::vector<events::register_flow::element> sources;
  std::vector<events::register_flow::element> results;
  for (int index = 0; index < 64; ++index) {
    const holder from = holder_in_square(index / 8, index % 8, false);
    const holder to = holder_in_square(index / 8, index % 8, true);
    values[to.lane] |= (now.get<std::uint32_t>(1, from.lane) >> from.bit & 0xFFFF) << to.bit;
    if (now.warp->frame->watchers == 0) continue;
    sources.push_back({{1, from.lane, from.bit, 16}, {index}});
    results.push_back({{0, to.lane, to.bit, 16}, {index, index, index}});
  }
  if (!results.empty()) announce(*now.warp->grid, events::register_flow{now, sources, results, true});
  now.set_all(0, values);
}

inline void decode_transposition(decoder& form) {
  take_square(form);
  form.require_one_of({"trans"});
  form.write(0, ptx::type::b32);
  form.read(1, ptx::type::b32);
  form.data.kind = dependence::announced;
  form.emit(transpose_square, control_flow::whole_warp);
}

/// Stored in `modes::flags`. The shape's index is in `modes::operation`.
struct transfer_form {
  element type;
  std::uint8_t part : 2;            // a `role`
  std::uint8_t outer_is_major : 6;  // whether a step along the fragment's `outer` is one stride

  [[nodiscard]] fragment in(const modes& mode) const { return {shapes[mode.operation], static_cast<role>(part), type}; }

  /// How many of a lane's elements are adjacent in memory. A GPU moves those in one access.
  [[nodiscard]] int adjacent(const fragment& held) const {
    return (outer_is_major != 0) != held.is_transposed() ? held.run() : 1;
  }
};

/// The operands are the fragment's registers, the address and the stride.
inline void transfer_fragment(step& now) {
  require_whole_warp(now);
  const access_kind& how = now.instruction->memory;
  const auto form = bits_as<transfer_form>(now.mode().flags);
  const fragment held = form.in(now.mode());
  const layout position_of(held);
  const std::size_t bytes = held.width() / 8;
  const int count = held.count();
  const int held_elements = held.held_elements();
  for (int lane = 0; lane < warp_size; ++lane) {
    const std::uint64_t start =
        now.get_any(held.registers(), lane) + static_cast<std::uint64_t>(now.instruction->immediate);
    const std::uint64_t stride = now.get<std::uint32_t>(held.registers() + 1, lane);
    std::uint64_t values[most_elements];
    for (int index = 0; index < count;) {
      const auto [outer, inner] = position_of(lane, index);
      const std::uint64_t offset = form.outer_is_major != 0 ? outer * stride + inner : inner * stride + outer;
      const lane_access run = resolve_lane(now, lane, how, start + offset * bytes, how.bytes);
      for (std::size_t at = 0; at < how.bytes; at += bytes, ++index) {
        if (how.writes) run.store(at, bytes, held.bits_of(0, lane, index));
        for (int copy = index; how.reads && copy < held_elements; copy += count)
          values[index] = run.load(at, bytes, held.bits_of(0, lane, copy));
      }
    }
    if (how.reads) held.fill(now, lane, values);
  }
}

inline void decode_fragment_transfer(decoder& form, bool stores) {
  take_sync_aligned(form);
  const auto part = static_cast<role>(stores ? form.require_one_of({"d"}) + 2 : form.require_one_of({"a", "b", "c"}));
  transfer_form asked{};
  asked.type = take_element(form);
  asked.part = static_cast<std::uint8_t>(part);
  asked.outer_is_major = (form.require_one_of({"row", "col"}) == 0) == (part != role::b) ? 1 : 0;
  const bool is_sum = asked.type == element::s32 || asked.type == element::f32;
  const bool is_either = asked.type == element::f16 || asked.type == element::f64;
  if (!is_either && is_sum != (part == role::accumulator)) decoder::refuse("that matrix cannot have this type");
  form.mode.operation = take_shape(form, interface::wmma, is_sum ? 8 + 16 + 32 : facts_of(asked.type).width);
  form.mode.flags = bits_as<std::uint16_t>(asked);

  const fragment held = asked.in(form.mode);
  if (form.take("global")) form.memory.space = ptx::space::global;
  if (form.take_one_of({"shared", "shared::cta"})) form.memory.space = ptx::space::shared;
  form.memory.bytes = static_cast<std::uint8_t>(asked.adjacent(held) * held.width() / 8);
  const std::int64_t offset = bind_transfer(form, stores, held.register_type(), held.registers());
  const int dense_stride = asked.outer_is_major != 0 ? held.extent().inner : held.extent().outer;
  form.operand_count() > 2 ? form.read(2, ptx::type::u32) : form.read(form.constant(ptx::type::u32, dense_stride));
  form.take_as_address(1);
  form.emit(transfer_fragment, control_flow::whole_warp).immediate = offset;
}

inline void decode_wmma(decoder& form) {
  if (form.take("mma")) return decode_product(form, interface::wmma);
  decode_fragment_transfer(form, form.require_one_of({"load", "store"}) == 1);
}

inline void decode_mma(decoder& form) { decode_product(form, interface::mma); }

inline constexpr instruction_entry matrix_instructions[] = {
    {"ldmatrix", decode_square_transfer, "`.m8n8`"},
    {"stmatrix", decode_square_transfer, "`.m8n8`"},
    {"movmatrix", decode_transposition, "all"},
    {"mma", decode_mma, "every shape of f16, bf16, tf32, f64, e4m3, e5m2, s8, u8, s4 and u4; not b1 or `.sp`"},
    {"wmma", decode_wmma, "every shape and layout of f16, bf16, tf32, f64, s8 and u8; not s4, u4 or b1"},
};

}  // namespace ktest::detail::sim::instructions::tensor
