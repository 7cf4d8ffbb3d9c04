// Addresses, loads, stores and copies. PTX wants each access aligned to its size, so a less aligned one is divided.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/sim/amdgcn/conversions.hpp>

namespace ktest::detail::sim::amdgcn {

struct memory_operand {
  address_space space;
  std::string base;
  std::uint64_t offset = 0;
  std::uint64_t alignment = 1;
  std::string order{};  // such as ".volatile" or ".acquire.gpu"

  [[nodiscard]] std::string opcode(std::string_view name) const {
    const char* const where = space == address_space::global      ? ".global"
                              : space == address_space::shared    ? ".shared"
                              : space == address_space::local     ? ".local"
                              : space == address_space::parameter ? ".param"
                                                                  : "";
    return std::string(name) + order + where;
  }

  [[nodiscard]] std::string at(std::uint64_t distance) const {
    return "[" + base + "+" + std::to_string(static_cast<std::int64_t>(offset + distance)) + "]";
  }

  /// The widest access at that distance that is aligned and has at most so many bytes.
  [[nodiscard]] unsigned widest_at(std::uint64_t distance, std::uint64_t most) const {
    unsigned bytes = 16;
    while (bytes > most || ((alignment | distance) & (bytes - 1)) != 0) bytes /= 2;
    return bytes;
  }
};

[[nodiscard]] inline memory_operand memory_at(function_writer& out, const value& pointer, std::uint64_t alignment) {
  if (pointer.origin == nullptr) return {pointer.type->space, pointer.only(), 0, alignment};
  out.absorb(*pointer.origin);
  return {pointer.type->space, pointer.origin->left.front(), pointer.origin->offset, alignment};
}

[[nodiscard]] inline std::string scaled(ptx_writer& out, const std::string& index, std::uint64_t size, unsigned bits) {
  if (size == 1) return index;
  const bool is_power = size != 0 && (size & (size - 1)) == 0;
  return out.apply(is_power ? "shl.b" : "mul.lo.u", bits,
                   {index, literal(is_power ? static_cast<unsigned>(__builtin_ctzll(size)) : size)});
}

/// getelementptr.
[[nodiscard]] inline value translate_address(function_writer& out, std::string_view /*opcode*/, ir_reader& text) {
  const ir_type* indexed = &out.types.take(text);
  text.expect(',');
  const value start = out.take_typed(text);
  const unsigned bits = start.bits();
  std::string base = start.only();
  std::uint64_t offset = 0;
  for (bool is_first = true; is_letter(text.first()) || text.first() == '<'; is_first = false) {
    const value index = out.take_typed(text);
    const ir_type& outer = *indexed;
    const bool is_member = !is_first && outer.what == ir_type::kind::structure;
    if (!is_first) indexed = &outer.member(is_member ? index.constant() : 0);
    if (const auto known = literal_in(index.only())) {
      offset += is_member ? outer.offset_of(*known) : sign_extended(*known, index.bits()) * indexed->size;
    } else {
      base = out.apply("add.u", bits,
                       {base, scaled(out, out.resized(index.only(), index.bits(), bits, true), indexed->size, bits)});
    }
  }
  offset = sign_extended(offset & mask_of(bits), bits);
  if (const auto known = literal_in(base)) return {start.type, {literal((*known + offset) & mask_of(bits))}};
  if (offset == 0) return {start.type, {base}};
  if (base[0] != '%') return {start.type, {base + "+" + std::to_string(static_cast<std::int64_t>(offset))}};
  absorbable& origin = out.origin_of_result();
  if (origin.uses > 0) origin = {origin.uses, {out.text.size()}, {base}, {}, offset};
  return {start.type,
          {out.apply("add.u", bits, {base, literal(offset & mask_of(bits))})},
          origin.uses > 0 ? &origin : nullptr};
}

/// How many scalars from this one on a single instruction can access. 0 if the scalar has to be divided.
[[nodiscard]] inline std::size_t count_together(const std::vector<scalar>& all, std::size_t first,
                                                const memory_operand& place) {
  const scalar& start = all[first];
  const unsigned bytes = start.bytes();
  if (start.bits != 8 * bytes || place.widest_at(start.offset, bytes) != bytes) return 0;
  std::size_t count = 1;
  while (count < 8 && first + count < all.size() && all[first + count].bits == start.bits &&
         all[first + count].offset == start.offset + count * bytes)
    ++count;
  return place.widest_at(start.offset, count * bytes) / bytes;
}

inline void access(ptx_writer& out, bool stores, const memory_operand& place, std::uint64_t offset, unsigned bytes,
                   const operand_list& values) {
  const bool is_vector = values.size() > 1;
  const std::string opcode = place.opcode(stores ? "st" : "ld") + (is_vector ? ".v" + literal(values.size()) : "") +
                             ".u" + std::to_string(8 * bytes);
  const std::string data = is_vector ? "{" + support::join(values, ", ") + "}" : values.front();
  stores ? out.emit(opcode, {place.at(offset), data}) : out.emit(opcode, {data, place.at(offset)});
}

inline void require_bytes(const ir_type& type) {
  if (type.what == ir_type::kind::vector && type.element().bits % 8 != 0)
    throw untranslatable("a vector of bits in memory");
}

[[nodiscard]] inline value load(ptx_writer& out, const ir_type& type, const memory_operand& from) {
  require_bytes(type);
  const std::vector<scalar>& all = type.scalars();
  value made{&type};
  while (made.parts.size() < all.size()) {
    const scalar& next = all[made.parts.size()];
    operand_list loaded(count_together(all, made.parts.size(), from));
    for (std::string& each : loaded) made.parts.push_back(each = out.new_register(next.bits));
    if (!loaded.empty()) {
      access(out, false, from, next.offset, next.bytes(), loaded);
      continue;
    }
    std::vector<bit_field> pieces;
    for (unsigned done = 0; done < next.bytes(); done += pieces.back().bits / 8) {
      const unsigned bytes = from.widest_at(next.offset + done, next.bytes() - done);
      pieces.push_back({out.new_register(8 * bytes), std::int64_t{8} * done, 8 * bytes});
      access(out, false, from, next.offset + done, bytes, {pieces.back().operand});
    }
    made.parts.push_back(out.extract(pieces, 0, next.bits));
  }
  return made;
}

inline void store(ptx_writer& out, const value& given, const memory_operand& to) {
  require_bytes(*given.type);
  const std::vector<scalar>& all = given.type->scalars();
  for (std::size_t index = 0; index < all.size();) {
    const scalar& next = all[index];
    const std::size_t count = count_together(all, index, to);
    const std::string* const first = &given.parts.at(index);
    if (count != 0) access(out, true, to, next.offset, next.bytes(), {first, first + count});
    for (unsigned done = 0, bytes = 0; count == 0 && done < next.bytes(); done += bytes) {
      bytes = to.widest_at(next.offset + done, next.bytes() - done);
      access(out, true, to, next.offset + done, bytes,
             {out.extract({{*first, 0, next.bits}}, std::int64_t{8} * done, 8 * bytes)});
    }
    index += std::max<std::size_t>(count, 1);
  }
}

/// memcpy, memmove and memset.
class block_copy {
 public:
  /// With `from` null, every byte becomes `filler`.
  block_copy(function_writer& out, const memory_operand& to, const memory_operand* from, const std::string& filler = "")
      : out_(out), to_(to), from_(from), alignment_(std::min(to.alignment, from != nullptr ? from->alignment : 16)) {
    if (from == nullptr) filler_ = out.compute(32, "mul.lo.u32", {filler, "0x01010101"});
  }

  void run(const std::string& bytes, bool may_overlap) {
    constexpr std::uint64_t most_unrolled = 16;
    const auto known = literal_in(bytes);
    const unsigned unit = memory_operand{{}, "", 0, alignment_}.widest_at(known.value_or(1), 16);
    if (known && *known <= most_unrolled * std::min<std::uint64_t>(alignment_, 16)) return move(to_, from_, *known);

    // A memmove to a higher address goes downwards.
    const std::string goes_down = may_overlap ? compare_integers(out_, "ugt", generic(to_), generic(*from_), 64) : "0";
    const std::string left = out_.compute(64, "mov.b64", {bytes});
    const std::string again = out_.new_name();
    const std::string done = out_.new_name();
    out_.label(again);
    out_.branch_if(compare_integers(out_, "eq", left, "0", 64), done);
    const std::string upwards = out_.compute(64, "sub.u64", {bytes, left});
    out_.emit("sub.u64", {left, left, literal(unit)});
    const std::string distance = out_.select(goes_down, left, upwards, 64);
    const memory_operand source = from_ != nullptr ? advanced(*from_, distance, unit) : to_;
    move(advanced(to_, distance, unit), from_ != nullptr ? &source : nullptr, unit);
    out_.emit("bra", {again});
    out_.label(done);
  }

 private:
  [[nodiscard]] std::string generic(const memory_operand& place) {
    const std::string base = cast_address(out_, place.base, place.space, address_space::generic);
    return out_.compute(64, "add.u64", {base, literal(place.offset)});
  }

  [[nodiscard]] memory_operand advanced(memory_operand place, const std::string& distance, unsigned unit) {
    const unsigned bits = is_short(place.space) ? 32 : 64;
    place.base = out_.apply("add.u", bits, {place.base, out_.resized(distance, 64, bits)});
    place.alignment = unit;
    return place;
  }

  /// All loads come before the first store.
  void move(const memory_operand& to, const memory_operand* from, std::uint64_t bytes) {
    const unsigned element_bits = alignment_ >= 4 ? 32 : 8 * static_cast<unsigned>(alignment_);
    const std::uint64_t whole = bytes / (element_bits / 8);
    const ir_type* const types[] = {&out_.types.vector(out_.types.integer(element_bits), whole),
                                    &out_.types.vector(out_.types.integer(8), bytes % (element_bits / 8))};
    const auto part_of = [&](memory_operand place, int index) {
      place.offset += index == 0 ? 0 : whole * element_bits / 8;
      place.alignment = index == 0 ? place.alignment : 1;
      return place;
    };
    value parts[2];
    for (int index = 0; index < 2; ++index)
      parts[index] = from != nullptr ? load(out_, *types[index], part_of(*from, index))
                                     : value{types[index], operand_list(types[index]->count, filler_)};
    for (int index = 0; index < 2; ++index) store(out_, parts[index], part_of(to, index));
  }

  function_writer& out_;
  const memory_operand& to_;
  const memory_operand* from_;
  std::uint64_t alignment_;
  std::string filler_;
};

[[nodiscard]] inline value translate_alloca(function_writer& out, std::string_view /*opcode*/, ir_reader& text) {
  const std::uint64_t alignment = alignment_in(text.rest());
  const ir_type& element = out.types.take(text);
  text.expect(',');
  const auto count = text.peek() == "align" ? 1 : literal_in(out.take_typed(text).only());
  if (!count) throw untranslatable("alloca with a size that is not constant");
  return {&out.types.pointer(address_space::local), {out.new_local(*count * element.size, alignment)}};
}

}  // namespace ktest::detail::sim::amdgcn
