// cp.async.bulk.tensor and its reduction: TMA moves a box of a tensor to or from a tile in shared memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <ktest/sim/instructions/sync/tensor_maps.hpp>
#include <ktest/sim/memory/swizzle.hpp>
#include <ktest/sim/numeric/narrow_floats.hpp>

namespace ktest::detail::sim::instructions::sync {

/// The instruction's operands. An address takes two. `modes::flags` is the number of coordinates.
namespace tensor_operands {
inline constexpr int tile = 0;
inline constexpr int map = 2;
inline constexpr int coordinates = 4;  // and for a load then the mbarrier, and perhaps a mask of blocks
}  // namespace tensor_operands

/// Adds the map and the coordinates to a finding about the box. tensor_findings.hpp defines it.
void describe_box(finding& found, const tensor_map& map, const std::int64_t* corner);

/// One lane's copy.
class box_copy {
 public:
  box_copy(const step& now, int lane)
      : now_(now), lane_(lane), loads_(now.instruction->memory.space == ptx::space::shared) {
    const lane_access place = resolve_lane(now, lane, map_access(ptx::space::generic, false),
                                           displaced_address(now, tensor_operands::map, lane), sizeof map_,
                                           agents::thread, events::access_data::consumed);
    if (place.target.is_local() || space_of(place.target.address) == ptx::space::shared) {
      stop_with(lane, fault_kind::illegal_address, finding_kind::out_of_bounds,
                "a tensor map lies in %s memory\nit must be in global or constant memory, or be a __grid_constant__ "
                "parameter\n",
                place.target.is_local() ? "local" : "shared");
    }
    map_ = read_bytes<tensor_map>(place.target.bytes);
    check_map();
    for (unsigned axis = 0; axis < map_.rank(); ++axis)
      corner_[axis] = now.get<std::int32_t>(tensor_operands::coordinates + static_cast<int>(axis), lane);
    element_bytes_ = map_.element_bytes();
    row_bytes_ = map_.box[0] * element_bytes_;
    span_ = chunk_bytes << map_.swizzle;
    check_corner();
    if (now.instruction->memory.reads) reduction_ = reduction_mode();
  }

  /// Returns the bytes of the whole box, which is what an mbarrier counts.
  std::uint64_t run(std::uint64_t tile, std::uint16_t agent) {
    if (tile % 128 != 0) {
      stop_with(lane_, fault_kind::misaligned_address, finding_kind::misaligned,
                "a tensor copy's tile lies %lu bytes past a multiple of 128\ndeclare it with alignas(128), or with "
                "alignas(1024) for a swizzle\n",
                tile % 128);
    }
    agent_ = agent;
    std::uint32_t steps[tensor_map::max_rank + 1] = {};
    std::uint64_t rows = 0;
    for (unsigned axis = 0; axis < map_.rank(); ++rows) {
      copy_row(tile + rows * std::max(row_bytes_, span_), steps);
      for (axis = 1; axis < map_.rank() && (steps[axis] += map_.element_strides[axis]) >= map_.box[axis]; ++axis)
        steps[axis] = 0;
    }
    return rows * row_bytes_;
  }

 private:
  [[noreturn]] void stop_at_map(const char* rule) const {
    stop_with(lane_, fault_kind::illegal_instruction, finding_kind::out_of_bounds, "a tensor map is not valid\n%s\n",
              rule);
  }

  void check_map() const {
    if (const char* const rule = map_.broken_rule()) stop_at_map(rule);
    if (map_.rank() != now_.mode().flags) stop_at_map("its rank must be the number of the instruction's coordinates");
    if (map_.interleave == 0) return;
    stop_with(lane_, fault_kind::unsupported, finding_kind::unsupported, "a tensor map with an interleaved layout");
  }

  void check_corner() const {
    if (corner_[0] * element_bytes_ % chunk_bytes != 0) {
      stop_with(lane_, fault_kind::illegal_instruction, finding_kind::misaligned,
                "a box starts at element %ld of its row\nwith elements of %u bytes, that is no multiple of 16 bytes\n",
                corner_[0], element_bytes_);
    }
    if (loads_ || *std::min_element(corner_, corner_ + tensor_map::max_rank) >= 0) return;
    stop_with(lane_, fault_kind::illegal_instruction, finding_kind::out_of_bounds,
              "a tensor store starts at a negative coordinate\nonly a load may\n");
  }

  [[nodiscard]] modes reduction_mode() const {
    using ptx::type;
    constexpr type types[] = {type::u8,  type::u16, type::u32, type::s32,  type::u64, type::s64, type::f16,
                              type::f32, type::f32, type::f64, type::bf16, type::f32, type::f32};
    modes mode = now_.mode();
    mode.type = types[map_.element];
    const auto operation = static_cast<atomic_operation>(mode.operation);
    const bool is_valid =
        ptx::is_floating(mode.type)
            ? operation <= (element_bytes_ == 2 ? atomic_operation::max : atomic_operation::add)
            : element_bytes_ >= 4 && (operation < atomic_operation::increment || mode.type == type::u32);
    if (!is_valid) stop_at_map("the reduction is not defined for the type of its elements");
    return mode;
  }

  /// `steps` are the row's distances from the corner.
  void copy_row(std::uint64_t in_tile, const std::uint32_t* steps) const {
    std::uint64_t in_tensor = map_.address + static_cast<std::uint64_t>(corner_[0] * element_bytes_);
    // The bytes of the row that lie inside the tensor.
    const auto clipped = [&](std::int64_t index) {
      return static_cast<unsigned>(std::clamp<std::int64_t>(index - corner_[0], 0, map_.box[0])) * element_bytes_;
    };
    const unsigned first = clipped(0);
    unsigned end = clipped(std::int64_t{map_.last_indices[0]} + 1);
    for (unsigned axis = 1; axis < map_.rank(); ++axis) {
      const std::int64_t index = corner_[axis] + steps[axis];
      if (index < 0 || index > map_.last_indices[axis]) end = first;
      in_tensor += static_cast<std::uint64_t>(index) * map_.strides[axis - 1];
    }
    // A swizzle keeps a full row's chunks together. A reduction must not consume those that are clipped.
    const unsigned length = row_bytes_ < span_ || now_.instruction->memory.reads ? chunk_bytes : row_bytes_;
    for (unsigned at = 0; at < row_bytes_; at += length) {
      const auto within = [&](unsigned offset) { return std::clamp(offset, at, at + length) - at; };
      copy_part(in_tile + at, in_tensor + at, length, within(first), within(end));
    }
  }

  [[nodiscard]] lane_access resolve(ptx::space space, std::uint64_t address, unsigned bytes) const {
    const access_kind& written = now_.instruction->memory;
    const access_kind read{space, ordering::weak, memory_scope::device, chunk_bytes, 0, true};
    try {
      return resolve_lane(now_, lane_, space == written.space ? written : read, address, bytes, agent_,
                          written.reads ? events::access_data::consumed : events::access_data::optional_pieces);
    } catch (lane_fault& error) {
      describe_box(*error.what.found, map_, corner_);
      throw;
    }
  }

  /// Of `length` bytes, those from `first` to `end` lie inside the tensor. `first` is a multiple of 16.
  void copy_part(std::uint64_t in_tile, std::uint64_t in_tensor, unsigned length, unsigned first, unsigned end) const {
    const std::uint64_t start = length == chunk_bytes ? swizzled(in_tile, span_) : in_tile;
    const auto offset_in_tile = [&](unsigned offset) { return swizzled(in_tile + offset, span_) - start; };
    if (!loads_) {
      if (first == end) return;
      const lane_access from = resolve(ptx::space::shared, start, length == chunk_bytes ? end : length);
      const lane_access to = resolve(ptx::space::global, in_tensor, end);
      if (now_.instruction->memory.reads) return reduce(to, from, end);
      for (unsigned at = 0; at < end; at += chunk_bytes)
        copy_chunk(to, at, from, offset_in_tile(at), std::min(end - at, chunk_bytes), std::min(end - at, chunk_bytes));
      return;
    }
    const lane_access from =
        first != end ? resolve(ptx::space::global, in_tensor + first, end - first) : lane_access{now_, lane_, {}};
    const lane_access to = resolve(ptx::space::shared, start, length);
    for (unsigned at = 0; at < length; at += chunk_bytes) {
      // A swizzle is its own inverse, and tools need the pieces in the order of their addresses.
      const auto offset = static_cast<unsigned>(swizzled(start + at, span_) - in_tile);
      const unsigned copied = offset >= first && offset < end ? std::min(end - offset, chunk_bytes) : 0;
      copy_chunk(to, at, from, copied != 0 ? offset - first : 0, copied, chunk_bytes);
    }
  }

  /// Writes `bytes`, of which `copied` come from the source and the rest are fill.
  void copy_chunk(const lane_access& to, std::uint64_t at, const lane_access& from, std::uint64_t offset,
                  unsigned copied, unsigned bytes) const {
    alignas(chunk_bytes) std::byte chunk[chunk_bytes];
    const std::uint64_t fill = map_.fills_with_nan != 0 ? 0x7FF77FF77FF77FF7 : 0;
    for (const unsigned half : {0, 8}) write_bytes(chunk + half, fill);
    if (copied != 0) std::memcpy(chunk, from.target.bytes + offset, copied == chunk_bytes ? chunk_bytes : copied);
    if (loads_ && map_.element >= static_cast<unsigned>(tensor_element::tf32)) round_to_tf32(chunk, copied);
    for (unsigned half = 0; (to.needs_pieces || from.needs_pieces) && half < bytes; half += 8) {
      const events::memory_piece source{half < copied ? &from.target : nullptr, lane_, offset + half,
                                        std::min(copied - half, 8U)};
      announce(*now_.warp->grid, events::piece_store{now_,
                                                     {&to.target, lane_, at + half, std::min(bytes - half, 8U)},
                                                     read_bytes<std::uint64_t>(chunk + half),
                                                     {},
                                                     source});
    }
    std::memcpy(to.target.bytes + at, chunk, bytes == chunk_bytes ? chunk_bytes : bytes);
  }

  /// To nearest even. CUTLASS relies on it for products of floats.
  void round_to_tf32(std::byte* chunk, unsigned bytes) const {
    for (unsigned at = 0; at < bytes; at += 4) {
      auto bits = read_bytes<std::uint32_t>(chunk + at);
      if (map_.element == static_cast<unsigned>(tensor_element::tf32_ftz))
        bits = static_cast<std::uint32_t>(formats::f32.flushed(bits));
      bits = formats::f32.is_nan(bits) ? numeric::f32_nan : bits + 0xFFF + (bits >> 13 & 1);
      write_bytes(chunk + at, bits & ~0x1FFFU);
    }
  }

  void reduce(const lane_access& to, const lane_access& from, unsigned bytes) const {
    const auto alone = lock_if_parallel(*now_.warp->grid);
    const bool keeps_subnormals = map_.element != static_cast<unsigned>(tensor_element::f32_ftz) &&
                                  map_.element != static_cast<unsigned>(tensor_element::tf32_ftz);
    for (unsigned at = 0; at < bytes; at += element_bytes_) {
      to.write(at, element_bytes_,
               combine(reduction_, to.read(at, element_bytes_), from.read(at, element_bytes_), 0, keeps_subnormals));
    }
  }

  const step& now_;
  int lane_;
  bool loads_;
  tensor_map map_{};
  std::int64_t corner_[tensor_map::max_rank] = {};
  unsigned element_bytes_ = 0;
  unsigned row_bytes_ = 0;
  unsigned span_ = 0;  // of the swizzle; a shorter row takes as much room
  modes reduction_{};
  std::uint16_t agent_ = agents::bulk_copies;
};

/// CUTLASS lets a whole warp issue the same store, and once is enough.
inline void store_box(step& now) {
  for (const int lane : lanes_of{now.active}) {
    bool is_repeated = lane != first_lane(now.active) && !now.instruction->memory.reads;
    for (int index = 0; is_repeated && index < now.instruction->operand_count; ++index)
      is_repeated = now.get_any(index, lane) == now.get_any(index, first_lane(now.active));
    if (!is_repeated) box_copy(now, lane).run(displaced_address(now, tensor_operands::tile, lane), agents::bulk_copies);
  }
}

inline void load_box(step& now) {
  const int barrier_operand = tensor_operands::coordinates + now.mode().flags;
  const bool is_multicast = now.instruction->operand_count > barrier_operand + 2;
  for (const int lane : lanes_of{now.active}) {
    box_copy box(now, lane);
    for (const int rank : lanes_of{is_multicast ? now.get<std::uint16_t>(barrier_operand + 2, lane) : 1U}) {
      const auto address_in = [&](int operand) {
        const std::uint64_t address = displaced_address(now, operand, lane);
        return is_multicast ? shared_address_in(static_cast<std::uint32_t>(rank), address) : address;
      };
      const std::uint64_t barrier_address = address_in(barrier_operand);
      require_one_block(lane, address_in(tensor_operands::tile), barrier_address);
      const std::uint64_t bytes = box.run(address_in(tensor_operands::tile), agents::completing_on(barrier_address));
      complete_bytes(now, lane, barrier_address, bytes);
    }
  }
}

void decode_tensor_copy(decoder& form) {
  const int rank = 1 + static_cast<int>(form.require_one_of({"1d", "2d", "3d", "4d", "5d"}));
  form.take("tile");
  take_cache_hints(form);
  const bool loads = form.require_one_of({"bulk_group", "mbarrier::complete_tx::bytes"}) == 1;
  take_address_space(form);
  const ptx::space to = form.memory.space;
  if (to != (loads ? ptx::space::shared : ptx::space::global) ||
      form.take_space() != (loads ? ptx::space::global : ptx::space::shared)) {
    form.refuse();
  }
  if (!loads && form.take("reduce")) {
    form.mode.operation =
        static_cast<std::uint8_t>(form.require_one_of({"add", "min", "max", "and", "or", "xor", "inc", "dec"}));
    form.memory.reads = true;
    form.memory.order = ordering::relaxed;
  }
  read_displaced_address(form, loads ? 0 : 1, ptx::space::shared);
  const ptx::operand& box = form.syntax(loads ? 1 : 0);
  if (box.parts.size() != 1) form.refuse("it lacks coordinates");
  form.memory.space = ptx::space::generic;
  const std::int64_t offset = form.read_address(ptx::operand{box.what, box.base});
  form.read(form.constant(ptx::type::u64, static_cast<std::uint64_t>(offset)));
  form.read(box.parts[0], ptx::type::s32, rank);
  form.take_as_address(static_cast<std::size_t>(rank));
  if (loads) read_displaced_address(form, 2, ptx::space::shared);
  if (loads && form.take("multicast::cluster")) form.read(3, ptx::type::b16);
  form.mode.flags = static_cast<std::uint16_t>(rank);
  form.memory.space = to;
  form.memory.bytes = chunk_bytes;
  form.memory.writes = true;
  form.data.kind = dependence::consumes;
  form.emit(loads ? load_box : store_box);
}

inline constexpr instruction_entry copy_instructions[] = {
    {"cp", decode_copy,
     "`.async`, with its groups and `.mbarrier.arrive`; `.async.bulk` and `.reduce.async.bulk`, with `.multicast`; "
     "their `.tensor` forms in `.tile` mode, but not interleaved; not `.im2col`"},
    {"tensormap", decode_tensor_map, "`.replace`, but not `.swizzle_atomicity`; `.cp_fenceproxy`"},
};

}  // namespace ktest::detail::sim::instructions::sync
