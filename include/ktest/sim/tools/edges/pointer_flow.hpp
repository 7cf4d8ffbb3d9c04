// A backward slice from the stores of one function, on the names in its PTX. It ignores control flow. A pointer that is
// stored, or passed to a function, counts as written through.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/ptx/instruction.hpp>
#include <ktest/ptx/module.hpp>
#include <ktest/ptx/type.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::tools::edges {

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
    for (auto& [result, source] : sources_) find_parameter(source);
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

  /// nvcc loads the members of a large parameter through a register that holds its address plus a constant.
  void find_parameter(pointer_source& load) const {
    for (std::size_t steps = 0; load.offset && steps < shifts_.size() && sources_.count(load.name) == 1; ++steps) {
      const auto shift = shifts_.find(load.name);
      if (shift == shifts_.end()) return;
      load.name = shift->second.first;
      *load.offset += shift->second.second;
    }
  }

  void add(const ptx::instruction& next) {
    const auto is = [&](std::string_view start) { return support::starts_with(next.opcode, start); };
    const ptx::operand& first = next.operands[0];
    if (is("setp.") || support::contains(next.opcode, "prefetch") || is("fence.")) return;
    if (is("mov.") && next.operands.size() == 2)
      shifts_[first.base.name] = {next.operands[1].base.name, next.operands[1].base.bits};
    if (is("add.") && next.operands.size() == 3 && next.operands[2].base.name.empty())
      shifts_[first.base.name] = {next.operands[1].base.name, next.operands[2].base.bits};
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
  std::map<std::string_view, std::pair<std::string_view, std::uint64_t>> shifts_;  // a name plus a constant
  std::vector<pointer_source> written_through_;
};

}  // namespace ktest::detail::sim::tools::edges
