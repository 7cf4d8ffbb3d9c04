// ldmatrix, stmatrix and movmatrix, which move 8 by 8 matrices of 16-bit elements.
#pragma once

#include <cstdint>
#include <cstring>

#include <ktest/sim/instructions/memory/lane_access.hpp>
#include <ktest/sim/instructions/tensor/fragments.hpp>

namespace ktest::detail::sim::instructions::tensor {

using memory::lane_access, memory::resolve_lanes;

/// Which lane holds an element of an 8 by 8 matrix, and at which bit of its register.
struct holder {
  int lane;
  int bit;
};

[[nodiscard]] constexpr holder holder_in_square(int row, int column, bool transposed) {
  return transposed ? holder_in_square(column, row, false) : holder{row * 4 + column / 2, column % 2 * 16};
}

/// An 8 by 8 matrix of 16-bit elements, row by row. That is also how a register holds it.
struct alignas(32) square {
  std::uint16_t rows[8][8];

  void transpose() {
    const square before = *this;
#pragma GCC unroll 1
    for (int row = 0; row < 8; ++row) {
#pragma GCC unroll 8
      for (int column = 0; column < 8; ++column) rows[column][row] = before.rows[row][column];
    }
  }
};

__attribute__((noinline)) inline void announce_square_pieces(const step& now, const access_batch& found) {
  for (const int lane : lanes_of{found.offsets.lanes}) {
    const lane_access row{now, lane, found.target_of(lane)};
    for (int column = 0; column < 8; ++column) {
      const holder held = holder_in_square(lane % 8, column, now.mode().flags != 0);
      row.transfer(2 * static_cast<std::uint64_t>(column), {lane / 8, held.lane, held.bit, 16});
    }
  }
}

/// The operands are a register for each matrix, then the address of a row. `modes::flags` is .trans.
inline void transfer_squares(step& now) {
  require_whole_warp(now);
  const access_kind& how = now.instruction->memory;
  const int count = now.instruction->operand_count - 1;
  std::uint64_t addresses[warp_size];
  for (int lane = 0; lane < warp_size; ++lane)
    addresses[lane] = now.get_any(count, lane) + static_cast<std::uint64_t>(now.instruction->immediate);
  for (int lane = 0; how.space == ptx::space::generic && lane < 8 * count; ++lane) {
    if (space_of(addresses[lane]) == ptx::space::shared) continue;
    stop_with(lane, fault_kind::invalid_address_space, finding_kind::out_of_bounds,
              "a row of a matrix lies outside shared memory");
  }
  square all[4];
  for (int index = 0; how.writes && index < count; ++index) {
    copy_lanes<std::uint32_t>(&all[index], now.cells<std::uint32_t>(index));
    if (now.mode().flags != 0) all[index].transpose();
  }
  for (lane_mask rest = all_lanes >> (warp_size - 8 * count); rest != 0;) {
    access_batch found;
    if (resolve_lanes(now, how, addresses, rest, agents::thread, found)) announce_square_pieces(now, found);
    for (const int lane : lanes_of{found.offsets.lanes}) {
      std::uint16_t* const row = all[lane / 8].rows[lane % 8];
      how.writes ? std::memcpy(found.bytes_of(lane), row, 16) : std::memcpy(row, found.bytes_of(lane), 16);
    }
    rest &= ~found.offsets.lanes;
  }
  for (int index = 0; how.reads && index < count; ++index) {
    if (now.mode().flags != 0) all[index].transpose();
    copy_lanes<std::uint32_t>(now.cells<std::uint32_t>(index), &all[index]);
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

inline void describe_transposition(const step& /*now*/, events::register_flow::sets& flow) {
  flow.is_copy = true;
  for (int index = 0; index < 64; ++index) {
    const holder from = holder_in_square(index / 8, index % 8, false);
    const holder to = holder_in_square(index / 8, index % 8, true);
    flow.sources.push_back({{1, from.lane, from.bit, 16}, {index}});
    flow.results.push_back({{0, to.lane, to.bit, 16}, {index, index, index}});
  }
}

inline void transpose_square(step& now) {
  require_whole_warp(now);
  if (now.warp->frame->watchers != 0) announce(*now.warp->grid, events::register_flow{now, describe_transposition});
  square values;
  copy_lanes<std::uint32_t>(&values, now.cells<std::uint32_t>(1));
  values.transpose();
  copy_lanes<std::uint32_t>(now.cells<std::uint32_t>(0), &values);
}

inline void decode_transposition(decoder& form) {
  take_square(form);
  form.require_one_of({"trans"});
  form.write(0, ptx::type::b32);
  form.read(1, ptx::type::b32);
  form.data.kind = dependence::announced;
  form.emit(transpose_square, control_flow::whole_warp);
}

}  // namespace ktest::detail::sim::instructions::tensor
