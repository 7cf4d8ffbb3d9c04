// The types of LLVM IR, with the layout that AMDGPU gives them. A value of any type is a list of scalars in PTX.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <ktest/sim/amdgcn/ir_reader.hpp>
#include <ktest/sim/numeric/bits.hpp>

namespace ktest::detail::sim::amdgcn {

using numeric::round_up;

/// LLVM's AMDGPUUsage page lists them.
enum class address_space : unsigned { generic = 0, global = 1, shared = 3, constant = 4, local = 5, parameter = 101 };

[[nodiscard]] inline bool is_short(address_space space) {
  return space == address_space::shared || space == address_space::local;
}

/// What one register holds. An integer of more than 64 bits takes several, the lowest first.
struct scalar {
  unsigned bits = 0;
  const char* floating = nullptr;  // PTX's name of the type, such as "f32"; null for an integer or a pointer
  std::uint64_t offset = 0;        // in memory, from the start of the whole value

  [[nodiscard]] unsigned bytes() const { return (bits + 7) / 8; }
};

struct ir_type {
  enum class kind { nothing, integer, floating, pointer, vector, array, structure };

  kind what = kind::nothing;
  unsigned bits = 0;
  const char* floating = nullptr;
  address_space space = address_space::generic;
  std::uint64_t count = 0;                // of elements or members
  std::vector<const ir_type*> members{};  // a vector or an array has one, for all its elements
  std::vector<std::uint64_t> offsets{};   // of a structure's members
  std::uint64_t size = 0;                 // with padding
  std::uint64_t alignment = 1;

  [[nodiscard]] bool is_long_integer() const { return what == kind::integer && bits > 64; }
  [[nodiscard]] const ir_type& element() const { return what == kind::vector ? *members.front() : *this; }

  [[nodiscard]] const ir_type& member(std::uint64_t index) const {
    if (members.empty()) throw untranslatable("an index into a scalar");
    return *members.at(what == kind::structure ? index : 0);
  }

  [[nodiscard]] std::uint64_t offset_of(std::uint64_t index) const {
    return what == kind::structure ? offsets.at(index) : index * member(0).size;
  }

  [[nodiscard]] const std::vector<scalar>& scalars() const {
    if (!scalars_.empty()) return scalars_;
    for (unsigned first = 0; first < bits; first += 64)
      scalars_.push_back({std::min(bits - first, 64U), floating, first / 8});
    for (std::uint64_t index = 0; index < count; ++index) {
      for (const scalar& each : member(index).scalars())
        scalars_.push_back({each.bits, each.floating, offset_of(index) + each.offset});
    }
    return scalars_;
  }

  /// The index in `scalars` at which a member begins.
  [[nodiscard]] std::size_t first_scalar_of(std::uint64_t index) const {
    if (what != kind::structure) return index * member(0).scalars().size();
    std::size_t first = 0;
    for (std::uint64_t earlier = 0; earlier < index; ++earlier) first += member(earlier).scalars().size();
    return first;
  }

  mutable std::vector<scalar> scalars_{};  // made on demand, since most large arrays are never one value
};

class type_table {
 public:
  /// For a line `%name = type ...`.
  void define(std::string_view name, std::string_view body) { definitions_[name] = body; }

  [[nodiscard]] static bool starts_type(std::string_view token) {
    if (token.size() > 1 && token[0] == 'i' && is_digit(token[1])) return true;
    return token.empty() || !is_letter(token[0]) ||
           is_among(token, " ptr void float double half bfloat metadata token label fp128 x86_fp80 target ");
  }

  /// It first skips any flags and attributes.
  [[nodiscard]] const ir_type& take(ir_reader& text) {
    while (!starts_type(text.peek())) text.skip_attribute();
    const std::string_view word = text.take();
    if (word == "ptr") return pointer(static_cast<address_space>(text.take_argument_of("addrspace")));
    if (word == "{") return take_structure(text, false);
    if (word == "[") return take_sequence(text, ir_type::kind::array);
    if (word == "<") return text.accept('{') ? take_structure(text, true) : take_sequence(text, ir_type::kind::vector);
    return named(word);
  }

  [[nodiscard]] const ir_type& named(std::string_view word) {
    if (const auto known = by_name_.find(std::string(word)); known != by_name_.end()) return *known->second;
    const ir_type& made = make(word);
    return *(by_name_[std::string(word)] = &made);
  }

  [[nodiscard]] const ir_type& integer(unsigned bits) { return named("i" + std::to_string(bits)); }

  [[nodiscard]] const ir_type& vector(const ir_type& element, std::uint64_t count) {
    return sequence(ir_type::kind::vector, element, count);
  }

  [[nodiscard]] const ir_type& structure(const std::vector<const ir_type*>& members, bool is_packed = false) {
    ir_type& made = types_.emplace_back(ir_type{ir_type::kind::structure, 0, nullptr, {}, members.size(), members});
    for (const ir_type* const each : members) {
      const std::uint64_t alignment = is_packed ? 1 : each->alignment;
      made.offsets.push_back(round_up(made.size, alignment));
      made.size = made.offsets.back() + each->size;
      made.alignment = std::max(made.alignment, alignment);
    }
    made.size = round_up(made.size, made.alignment);
    return made;
  }

  [[nodiscard]] const ir_type& pointer(address_space space) {
    constexpr const char* names[] = {"p0", "p1", nullptr, "p3", "p4", "p5"};
    const auto number = static_cast<unsigned>(space);
    if (number >= std::size(names) || names[number] == nullptr)
      throw untranslatable("a pointer into the address space " + std::to_string(number));
    const ir_type*& known = by_name_[names[number]];
    if (known != nullptr) return *known;
    ir_type& made = add_scalar(ir_type::kind::pointer, is_short(space) ? 32 : 64);
    made.space = space;
    return *(known = &made);
  }

 private:
  [[nodiscard]] static std::uint64_t next_power_of_two(std::uint64_t least) {
    std::uint64_t power = 1;
    while (power < least) power *= 2;
    return power;
  }

  ir_type& add_scalar(ir_type::kind what, unsigned bits, const char* floating = nullptr) {
    ir_type& made = types_.emplace_back(ir_type{what, bits, floating});
    made.alignment = std::min<std::uint64_t>(next_power_of_two((bits + 7) / 8), 8);
    made.size = round_up((bits + 7) / 8, made.alignment);
    return made;
  }

  const ir_type& make(std::string_view word) {
    if (const auto found = definitions_.find(word); found != definitions_.end()) {
      ir_reader body(found->second);
      return body.accept("opaque") ? named("void") : take(body);
    }
    if (word == "half" || word == "bfloat")
      return add_scalar(ir_type::kind::floating, 16, word == "half" ? "f16" : "bf16");
    if (word == "float") return add_scalar(ir_type::kind::floating, 32, "f32");
    if (word == "double") return add_scalar(ir_type::kind::floating, 64, "f64");
    if (is_among(word, " void metadata token label ")) return types_.emplace_back();
    const auto bits = support::parse_integer<unsigned>(word.substr(word.empty() ? 0 : 1));
    if (!bits || word[0] != 'i') throw untranslatable("the type " + std::string(word));
    return add_scalar(ir_type::kind::integer, *bits);
  }

  const ir_type& take_sequence(ir_reader& text, ir_type::kind what) {
    const std::uint64_t count = text.take_number();
    text.take();  // x
    const ir_type& element = take(text);
    text.take();
    return sequence(what, element, count);
  }

  const ir_type& sequence(ir_type::kind what, const ir_type& element, std::uint64_t count) {
    const bool is_vector = what == ir_type::kind::vector;
    const ir_type*& known = by_name_[(is_vector ? "<" : "[") + std::to_string(count) + " " +
                                     std::to_string(reinterpret_cast<std::uintptr_t>(&element))];
    if (known != nullptr) return *known;
    const std::uint64_t size = is_vector ? next_power_of_two((count * element.bits + 7) / 8) : count * element.size;
    return *(known = &types_.emplace_back(
                 ir_type{what, 0, nullptr, {}, count, {&element}, {}, size, is_vector ? size : element.alignment}));
  }

  const ir_type& take_structure(ir_reader& text, bool is_packed) {
    std::vector<const ir_type*> members;
    for (; !text.accept('}'); text.accept(',')) members.push_back(&take(text));
    if (is_packed) text.expect('>');
    return structure(members, is_packed);
  }

  std::deque<ir_type> types_;
  std::unordered_map<std::string, const ir_type*> by_name_;
  std::unordered_map<std::string_view, std::string_view> definitions_;
};

}  // namespace ktest::detail::sim::amdgcn
