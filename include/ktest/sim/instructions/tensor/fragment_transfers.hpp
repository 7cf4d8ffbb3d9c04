// wmma.load and wmma.store.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include <ktest/sim/instructions/tensor/square_transfers.hpp>

namespace ktest::detail::sim::instructions::tensor {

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

/// Moves a fragment through a dense copy of its matrix. PTX does not say which lane accesses which element, so here
/// each takes up to 16 bytes of a line, which the checkers handle quickly. The operands are the fragment's registers,
/// the address and the stride.
class fragment_transfer {
 public:
  explicit fragment_transfer(const step& now)
      : now_(now),
        form_(bits_as<transfer_form>(now.mode().flags)),
        held_(form_.in(now.mode())),
        element_bytes_(static_cast<unsigned>(held_.width()) / 8),
        line_bytes_(element_bytes_ *
                    static_cast<unsigned>(form_.outer_is_major != 0 ? held_.extent().inner : held_.extent().outer)),
        count_(held_.count()) {
    const unsigned of_row = offset_of(held_.place(4, 0));
    const unsigned of_run = offset_of(held_.place(1, 0));
    for (unsigned lane = 0; lane < warp_size; ++lane) of_lane_[lane] = lane / 4 * of_row + lane % 4 * of_run;
    const unsigned in_run = form_.adjacent(held_) > 1 ? element_bytes_ : line_bytes_;
    for (int index = 0, run = held_.run(); index < count_; ++index)
      of_index_[index] = (index & (run - 1)) == 0 ? offset_of(held_.place(0, index)) : of_index_[index - 1] + in_run;
  }

  void run() {
    access_kind how = now_.instruction->memory;
    const int address = held_.registers();
    std::uint64_t starts[warp_size];
    for (int lane = 0; lane < warp_size; ++lane)
      starts[lane] = now_.get_any(address, lane) + static_cast<std::uint64_t>(now_.instruction->immediate);
    const std::uint32_t* const strides = now_.cells<std::uint32_t>(address + 1);
    const unsigned widest = std::min(line_bytes_, 16U);
    if (((starts[0] | std::uint64_t{strides[0]} * element_bytes_) & (widest - 1)) == 0)
      how.bytes = static_cast<std::uint8_t>(widest);

    if (how.writes) exchange_elements<true>(address);
    const unsigned total = static_cast<unsigned>(count_) * warp_size * element_bytes_;
    for (unsigned first = 0; first < total; first += warp_size * how.bytes) {
      std::uint64_t addresses[warp_size];
      for (unsigned lane = 0, power = __builtin_ctz(line_bytes_); lane < warp_size; ++lane) {
        const unsigned at = first + lane * how.bytes;
        addresses[lane] =
            starts[lane] + std::uint64_t{at >> power} * element_bytes_ * strides[lane] + (at & (line_bytes_ - 1));
      }
      const unsigned lanes = std::min<unsigned>((total - first) / how.bytes, warp_size);
      exchange_bytes(how, addresses, all_lanes >> (warp_size - lanes), first);
    }
    if (how.reads) exchange_elements<false>(address);
  }

 private:
  [[nodiscard]] unsigned offset_of(position at) const {
    if (form_.outer_is_major == 0) std::swap(at.outer, at.inner);
    return static_cast<unsigned>(at.outer) * line_bytes_ + static_cast<unsigned>(at.inner) * element_bytes_;
  }

  void exchange_bytes(const access_kind& how, std::uint64_t (&addresses)[warp_size], lane_mask rest, unsigned first) {
    while (rest != 0) {
      access_batch found;
      if (resolve_lanes(now_, how, addresses, rest, agents::thread, found)) announce_pieces(found, first, how.bytes);
      for (const int lane : lanes_of{found.offsets.lanes}) {
        std::byte* const own = dense_ + first + static_cast<std::size_t>(lane) * how.bytes;
        std::byte* const to = how.writes ? found.bytes_of(lane) : own;
        const std::byte* const from = how.writes ? own : found.bytes_of(lane);
        how.bytes == 16 ? std::memcpy(to, from, 16) : std::memcpy(to, from, how.bytes);
      }
      rest &= ~found.offsets.lanes;
    }
  }

  template <bool Stores>
  void exchange_elements(int registers) {
    const bool are_words = element_bytes_ == 4 || (element_bytes_ < 4 && now_.instruction->memory.bytes >= 4);
    if (are_words) return exchange_as<Stores, std::uint32_t>(registers);
    if (element_bytes_ == 8) return exchange_as<Stores, std::uint64_t>(registers);
    element_bytes_ == 2 ? exchange_as<Stores, std::uint16_t>(registers) : exchange_as<Stores, std::uint8_t>(registers);
  }

  /// `Part` is an element, or a register's elements if they are adjacent.
  template <bool Stores, class Part>
  void exchange_as(int registers) {
    constexpr int part_bits = 8 * sizeof(Part);
    constexpr int parts = 8 * sizeof(cell<Part>) / part_bits;
    for (int operand = 0, index = 0, each = held_.per_register(); operand < registers; ++operand, index += each) {
      cell<Part>* const cells = now_.cells<Part>(operand);
      if (index >= count_) {
        copy_lanes<cell<Part>>(cells, now_.cells<Part>(operand - count_ / each));
        continue;
      }
      for (int lane = 0; lane < warp_size; ++lane) {
        cell<Part> packed = Stores ? cells[lane] : 0;
#pragma GCC unroll 4
        for (int part = 0; part < parts; ++part) {
          std::byte* const place = dense_ + of_lane_[lane] + of_index_[index + part];
          if (Stores) write_bytes(place, static_cast<Part>(packed >> part * part_bits));
          if (!Stores) packed |= cell<Part>{read_bytes<Part>(place)} << part * part_bits;
        }
        if (!Stores) cells[lane] = packed;
      }
    }
  }

  __attribute__((noinline)) void announce_pieces(const access_batch& found, unsigned first, unsigned bytes) const {
    int holders[sizeof dense_];  // of the element at each offset: 32 times its index, plus its lane
    for (int held = 0; held < count_ * warp_size; ++held)
      holders[of_lane_[held % warp_size] + of_index_[held / warp_size]] = held;
    for (const int lane : lanes_of{found.offsets.lanes}) {
      const lane_access own{now_, lane, found.target_of(lane)};
      for (unsigned at = 0; at < bytes; at += element_bytes_) {
        const int held = holders[first + static_cast<unsigned>(lane) * bytes + at];
        for (int index = held / warp_size; index < held_.held_elements(); index += count_)
          own.transfer(at, held_.bits_of(0, held % warp_size, index));
      }
    }
  }

  const step& now_;
  transfer_form form_;
  fragment held_;
  unsigned element_bytes_;
  unsigned line_bytes_;
  int count_;
  // An element's offset in `dense_` is the sum of these.
  unsigned of_lane_[warp_size];
  unsigned of_index_[most_elements];
  std::byte dense_[1024];
};

inline void transfer_fragment(step& now) {
  require_whole_warp(now);
  fragment_transfer(now).run();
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

}  // namespace ktest::detail::sim::instructions::tensor
