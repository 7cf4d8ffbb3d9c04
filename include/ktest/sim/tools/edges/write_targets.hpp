// The allocations that any block of a launch could write to, found from the kernel's PTX without running it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <set>
#include <string_view>
#include <vector>

#include <ktest/ptx/declaration.hpp>
#include <ktest/sim/model/grid.hpp>
#include <ktest/sim/tools/edges/pointer_flow.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::tools::edges {

using namespace model;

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
