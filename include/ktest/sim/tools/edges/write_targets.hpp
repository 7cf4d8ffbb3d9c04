// The allocations that any block of a launch could write to, found from the kernel's PTX without running it.
//
// This is a backward slice from each store, which ignores control flow. A pointer that is stored, or passed to a
// function, counts as written through.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/ptx/declaration.hpp>
#include <ktest/ptx/instruction.hpp>
#include <ktest/sim/model/grid.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::tools::edges {

using namespace model;

/// A register, a variable or a parameter from which an address may be computed.
struct pointer_source {
  std::string_view name;
  bool is_dereferenced = false;           // the address is loaded from the memory that this points to
  std::optional<std::uint64_t> offset{};  // of the bytes that are loaded from a parameter
  bool is_wide_load = false;              // of a whole pointer; a narrower one may only copy it piece by piece
};

/// Which names each name of one function is computed from.
class pointer_flow {
 public:
  explicit pointer_flow(const ptx::definition& function) {
    for (const ptx::statement& each : function.body) {
      if (each.what != ptx::statement::kind::instruction) continue;
      const ptx::instruction parsed = ptx::read_instruction(each.text);
      if (!parsed.operands.empty()) add(parsed);
    }
  }

  /// All that the function's stores depend on.
  [[nodiscard]] std::vector<pointer_source> slice() const {
    std::vector<pointer_source> all = written_through_;
    std::set<std::pair<std::string_view, bool>> seen;
    for (std::size_t index = 0; index < all.size(); ++index) {
      const pointer_source next = all[index];
      if (!seen.emplace(next.name, next.is_dereferenced).second) continue;
      for (auto [each, end] = sources_.equal_range(next.name); each != end; ++each)
        all.emplace_back(each->second).is_dereferenced |= next.is_dereferenced;
    }
    return all;
  }

 private:
  static constexpr ptx::operand::kind address = ptx::operand::kind::address;

  static std::vector<std::string_view> names_in(const ptx::operand& given) {
    std::vector<std::string_view> names;
    if (!given.base.name.empty()) names.push_back(given.base.name);
    for (const ptx::operand& part : given.parts) names.push_back(part.base.name);
    for (std::string_view& each : names) each = each.substr(0, each.find('.'));  // as in %vector.x
    return names;
  }

  void add(const ptx::instruction& next) {
    const auto is = [&](std::string_view start) { return support::starts_with(next.opcode, start); };
    const ptx::operand& first = next.operands[0];
    if (is("setp.") || support::contains(next.opcode, "prefetch") || is("fence.")) return;
    const bool updates = is("atom.");
    const bool writes = updates || is("call") || first.what == address;
    for (const ptx::operand& each : next.operands) {
      const bool is_load = each.what == address && &each != &first;
      if (is_load && first.what != address) add_load(next.opcode, first, each);
      if (is_load && first.what == address) written_through_.push_back({each.base.name, true});  // a copy
      if (is_load && !updates) continue;
      for (const std::string_view name : names_in(each)) {
        if (writes) {
          // Beside coordinates stands a tensor map, which holds the address.
          const bool is_map = each.what == address && is("cp.") && !each.parts.empty();
          written_through_.push_back({name, is_map, {}, is_map});
        } else if (&each != &first) {
          for (const std::string_view result : names_in(first)) sources_.insert({result, {name}});
        }
      }
    }
  }

  void add_load(std::string_view opcode, const ptx::operand& results, const ptx::operand& from) {
    const std::optional<ptx::type> type = ptx::type_named(opcode.substr(opcode.rfind('.') + 1));
    const std::uint64_t bytes = type ? ptx::size_of(*type) : 0;
    const std::vector<std::string_view> names = names_in(results);
    const bool is_parameter = support::contains(opcode, ".param");
    const bool is_wide = bytes * names.size() >= sizeof(std::uint64_t);
    for (std::size_t index = 0; index < names.size(); ++index) {
      sources_.insert({names[index], is_parameter
                                         ? pointer_source{from.base.name, false, from.base.bits + index * bytes}
                                         : pointer_source{from.base.name, true, {}, is_wide}});
    }
  }

  std::multimap<std::string_view, pointer_source> sources_;
  std::vector<pointer_source> written_through_;
};

class write_targets {
 public:
  /// Call it before the kernel runs, since it follows the pointers that memory holds.
  [[nodiscard]] static std::set<std::uint64_t> addresses_for(grid_state& grid) {
    write_targets search(grid);
    for (const function* each : grid.kernel.functions) {
      for (const pointer_source& source : pointer_flow(each->source()).slice()) search.add(*each, source);
    }
    search.follow_pointers();
    return search.targets_;
  }

 private:
  static constexpr std::uint64_t pointer_bytes = sizeof(std::uint64_t);
  /// A larger allocation is taken to hold no pointers, since reading it would cost its memory.
  static constexpr std::uint64_t most_searched_bytes = 16 << 20;

  explicit write_targets(grid_state& grid)
      : grid_(grid),
        memory_(grid.device.memory),
        parameters_(ptx::declaration_reader(grid.kernel.definition->text).take_signature().parameters) {}

  /// A string literal or another constant that the compiler has named.
  [[nodiscard]] static bool is_literal(std::string_view name) {
    return support::contains(name, "$str") || support::starts_with(name, "__unnamed_");
  }

  [[nodiscard]] static std::uint64_t word_at(const std::byte* place) {
    std::uint64_t word = 0;
    std::memcpy(&word, place, sizeof word);
    return word;
  }

  void add(const function& user, const pointer_source& source) {
    loads_pointers_ = loads_pointers_ || source.is_wide_load;
    const symbol* const variable = user.self->home->find(source.name);
    if (variable != nullptr && !is_literal(source.name)) add(variable->memory, source.is_dereferenced);
    for (std::size_t index = 0; user.is_kernel() && index < parameters_.size(); ++index) {
      if (parameters_[index].name != source.name) continue;
      const slot whole = grid_.kernel.parameters[index];
      const slot part =
          source.offset ? slot{*source.offset - *source.offset % pointer_bytes, pointer_bytes} : slot{0, whole.size};
      const std::uint64_t end = std::min(part.offset + part.size, whole.size);
      // Without an offset the name stands for the parameter's address, so what is loaded from there is the pointer.
      for (std::uint64_t at = part.offset; at + pointer_bytes <= end; at += pointer_bytes)
        add(argument_target(word_at(&grid_.request.parameters[whole.offset + at])),
            source.is_dereferenced && source.offset);
    }
  }

  /// An argument may also point just outside its allocation, as the end of a range does.
  [[nodiscard]] const allocation* argument_target(std::uint64_t word) const {
    const allocation* const found = target_of(word);
    return found == nullptr && memory_.reserves(word) ? memory_.nearest(word) : found;
  }

  [[nodiscard]] const allocation* target_of(std::uint64_t word) const {
    const image_object* const image = image_objects::was_given_out(word) ? grid_.device.images.find(word) : nullptr;
    if (image != nullptr && image->is_surface) word = image->texels.address;
    return word >> 12 != 0 && word >> 57 == 0 ? memory_.find(word) : nullptr;  // most data is ruled out at once
  }

  void add(const allocation* home, bool only_holds_pointers) {
    if (home == nullptr || home->is_freed || home->is_exempt) return;
    if (!only_holds_pointers && !home->is_read_only) targets_.insert(home->whole.address);
    if (reached_.insert(home).second) unsearched_.push_back(home);
  }

  void follow_pointers() {
    while (loads_pointers_ && !unsearched_.empty()) {
      const region next = unsearched_.back()->usable;
      unsearched_.pop_back();
      if (next.size > most_searched_bytes) continue;
      for (std::uint64_t at = round_up(next.address, pointer_bytes); next.holds(at, pointer_bytes); at += pointer_bytes)
        add(target_of(word_at(next.at(at))), false);
    }
  }

  grid_state& grid_;
  address_space& memory_;
  std::vector<ptx::declaration> parameters_;
  bool loads_pointers_ = false;
  std::set<std::uint64_t> targets_;
  std::set<const allocation*> reached_;
  std::vector<const allocation*> unsearched_;
};

}  // namespace ktest::detail::sim::tools::edges
