// Turns a name or a literal into an operand. If that is not in the form that the handler wants, it emits an adapter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/ptx/instruction.hpp>
#include <ktest/sim/decoding/adapters.hpp>
#include <ktest/sim/decoding/draft.hpp>
#include <ktest/sim/memory/windows.hpp>
#include <ktest/sim/model/kernel.hpp>

namespace ktest::detail::sim::decoding {

using namespace memory;

/// For the operands of one statement. Its functions throw `unsupported_form`.
class operand_finder {
 public:
  /// `common` has what all of the statement's instructions share: the guard and the statement's index.
  operand_finder(function_draft& function, const instruction& common) : function_(function), common_(common) {}

  [[nodiscard]] function_draft& function() const { return function_; }
  [[nodiscard]] const instruction& common() const { return common_; }

  [[nodiscard]] binding find(std::string_view name) const {
    const std::optional<binding> found = function_.scope.find(name);
    if (!found) refuse(std::string(name) + " is unknown");
    if (found->linked != nullptr && !found->linked->problem.empty()) {
      refuse(std::string(name) + " cannot be used: " + found->linked->problem);
    }
    return *found;
  }

  /// Part `index` of the `count` registers that `given` stands for.
  [[nodiscard]] operand source(const ptx::operand& given, ptx::type type, int index, int count) {
    const width wanted = width_of(type);
    const std::string_view name = given.base.name;
    if (given.sign != 0 && (given.sign != '!' || wanted != width::predicate)) refuse("an operand cannot have a sign");
    if (name.empty()) return function_.constant(wanted, index == 0 ? given.base.bits_for(ptx::size_of(type)) : 0);

    std::optional<operand> held = find_register(name, index, count);
    if (!held) {
      if (count != 1) refuse(std::string(name) + " has the wrong size");
      const special_register special = find_special_register(name);
      if (special.read == nullptr) return address_of(find(name), wanted, given.base.bits, false);
      if ((wanted == width::predicate) != (name == "%is_explicit_cluster"))
        refuse(std::string(name) + " has the wrong size");
      adapt(special.read, {written(*(held = function_.temporary(wanted)))}).immediate = special.which;
    }
    const bool is_narrowed = held->size == width::wide && wanted == width::narrow;
    if (held->size != wanted && !is_narrowed) refuse(std::string(name) + " has the wrong size");
    const auto pass_through = [&](handler run, dependence how = dependence::mixes) {
      const operand from = std::exchange(*held, function_.temporary(wanted));
      adapt(run, {written(*held), from}, how).immediate = static_cast<std::int64_t>(given.base.bits);
    };
    if (is_narrowed) pass_through(resize_adapter(width::narrow, false), dependence::rearranges);
    if (given.sign != 0) pass_through(invert_predicate);
    if (given.base.bits != 0) {
      if (wanted == width::predicate || ptx::is_floating(type)) refuse("an offset can be added to integers only");
      pass_through(add_immediate);
    }
    return *held;
  }

  [[nodiscard]] operand destination(const ptx::operand& given, ptx::type type, int index, int count) {
    const width wanted = width_of(type);
    if (given.base.name == "_") return written(function_.temporary(wanted));
    const std::optional<operand> held = find_register(given.base.name, index, count);
    if (!held || given.sign != 0 || given.base.bits != 0) refuse("a destination must be a register");
    if (held->size == wanted) return written(*held);
    if (held->size != width::wide || wanted != width::narrow)
      refuse(std::string(given.base.name) + " has the wrong size");
    widenings_.push_back({resize_adapter(width::wide, ptx::is_signed(type)), *held, function_.temporary(wanted)});
    return written(widenings_.back().from);
  }

  [[nodiscard]] operand address_of(const binding& named, width size, std::uint64_t offset, bool generic) {
    if (size == width::predicate || named.what == binding::kind::label) refuse("an operand must be a register");
    if (named.what == binding::kind::symbol && named.linked->space == ptx::space::shared)
      return shared_address_of(*named.linked, size, offset + (generic ? window_of(ptx::space::shared) : 0));
    if (named.what == binding::kind::symbol) {
      return function_.constant(size, named.linked->address + offset + (generic ? window_of(named.linked->space) : 0));
    }
    offset += named.number;
    if (named.what == binding::kind::kernel_parameter) {
      return function_.constant(size, first_parameter_address + offset + (generic ? window_of(ptx::space::param) : 0));
    }
    const bool is_parameter = named.what == binding::kind::frame_parameter;
    if (is_parameter) function_.result.layout.first_addressable = 0;
    const operand address = function_.temporary(size);
    adapt(is_parameter ? read_parameter_address : read_variable_address, {written(address)}).immediate =
        static_cast<std::int64_t>(offset + (generic ? window_of(ptx::space::local) : 0));
    return address;
  }

  /// Emits the adapters for destinations that are wider than their type. Call it after the instruction itself.
  void widen_results() {
    for (const widening& each : std::exchange(widenings_, {}))
      adapt(each.run, {written(each.to), each.from}, dependence::rearranges);
  }

 private:
  [[noreturn]] static void refuse(std::string reason) { throw unsupported_form{std::move(reason)}; }

  struct widening {
    handler run;
    operand to;
    operand from;
  };

  /// It is a constant unless it depends on the kernel that calls this function, or on the block's rank.
  [[nodiscard]] operand shared_address_of(const symbol& variable, width size, std::uint64_t offset) {
    const kernel* const entry = function_.source.as_kernel;
    if (entry != nullptr && !entry->addresses_cluster)
      return function_.constant(size, entry->shared_address_of(variable.address) + offset);
    const operand address = function_.temporary(size);
    adapt(read_shared_address, {written(address), function_.constant(width::wide, variable.address)}).immediate =
        static_cast<std::int64_t>(offset);
    return address;
  }

  instruction& adapt(handler run, std::initializer_list<operand> operands, dependence how = dependence::mixes) {
    instruction next = common_;
    next.run = run;
    next.data.kind = how;
    return function_.append(next, operands.begin(), operands.size());
  }

  /// Register `index` of the `count` that the name must stand for. `v.x` names one element of a vector register.
  [[nodiscard]] std::optional<operand> find_register(std::string_view name, int index, int count) const {
    const std::size_t dot = name.find('.');
    const std::optional<binding> found = function_.scope.find(name.substr(0, dot));
    if (!found || found->what != binding::kind::reg) return std::nullopt;
    std::uint64_t member = static_cast<std::uint64_t>(index);
    if (dot != std::string_view::npos) {
      const std::size_t letter = name.size() == dot + 2 ? std::string_view("xyzwrgba").find(name.back()) : name.npos;
      if (letter == name.npos || letter % 4 >= found->size || count != 1) refuse(std::string(name) + " is unknown");
      member = letter % 4;
    } else if (found->size != static_cast<std::uint64_t>(count)) {
      refuse(std::string(name) + " has the wrong size");
    }
    return operand{static_cast<std::uint32_t>(found->number + member), bank::registers, width_of(found->element)};
  }

  function_draft& function_;
  const instruction& common_;
  std::vector<widening> widenings_;
};

}  // namespace ktest::detail::sim::decoding
