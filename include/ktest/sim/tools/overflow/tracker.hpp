// A register whose 32-bit value has overflowed is tagged with the value that it would have had in 64 bits, and so is
// what is computed from it. Much code overflows on purpose, so that is a finding only in two cases: the exact address
// lies in the same allocation as its base, or a bounds test has the wrong outcome.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include <ktest/sim/tools/overflow/arithmetic.hpp>
#include <ktest/sim/tools/overflow/tool.hpp>
#include <ktest/sim/tools/report/backtraces.hpp>

namespace ktest::detail::sim::tools::overflow {

class tracker final : public observer {
 public:
  explicit tracker(grid_state& grid) : grid_(grid), sites_(site_table::of(grid.kernel)) {}

  void on(const events::instruction& event) override {
    now_ = event.now;
    const instruction& current = *now_.instruction;
    if (now_.active == 0) return;
    const site_number site = sites_.number_of(now_);
    if (site >= operations_.size()) operations_.resize(site + 1);
    operation& does = operations_[site];
    if (does == operation::not_read_yet) does = operation_of(opcode_of(now_), current.operand_count - 1);
    if (does >= operation::copy) return compute(does, site);
    if (tags_.empty()) return;
    if (does == operation::compare_unsigned) check_comparison();
    check_addresses();
    pass_on_unknown();
  }

 private:
  using state = number::state;

  struct tagged_register {
    lane_mask lanes = 0;
    std::array<number, warp_size> values{};
  };

  /// An operand of the current instruction.
  struct source {
    int index;
    const tagged_register* tags;
  };

  [[nodiscard]] const operand& operand_at(int index) const { return now_.instruction->operands[index]; }

  [[nodiscard]] source source_at(int index) const {
    if (index >= now_.instruction->operand_count || operand_at(index).size == width::predicate) return {-1, nullptr};
    const auto found = tags_.find(now_.place(operand_at(index)));
    return {index, found != tags_.end() ? &found->second : nullptr};
  }

  [[nodiscard]] number read(source from, int lane) const {
    if (from.index < 0) return {};
    const std::uint64_t actual = now_.get_any(from.index, lane);
    if (from.tags != nullptr && has_lane(from.tags->lanes, lane)) {
      const number& tag = from.tags->values[lane];
      if (tag.is == state::unknown) return number::unknown(actual);
      if (tag.actual == actual) return tag;
    }
    const bool is_wide = operand_at(from.index).size == width::wide;
    return number::of(is_wide ? static_cast<std::int64_t>(actual) : static_cast<std::int32_t>(actual));
  }

  void write(int index, const std::array<number, warp_size>& values) {
    lane_mask tagged = 0;
    for (const int lane : lanes_of{now_.active}) tagged |= values[lane].is != state::right ? lane_bit[lane] : 0;
    const std::byte* const place = now_.place(operand_at(index));
    if (tagged == 0 && tags_.count(place) == 0) return;
    tagged_register& target = tags_[place];
    for (const int lane : lanes_of{tagged}) target.values[lane] = values[lane];
    target.lanes = (target.lanes & ~now_.active) | tagged;
    if (target.lanes == 0) tags_.erase(place);
  }

  void compute(operation does, site_number site) {
    const bool is_wide = operand_at(0).size == width::wide;
    const source sources[] = {source_at(1), source_at(2), source_at(3)};
    const bool is_signed = is_wide && support::ends_with(opcode_of(now_), ".s32");
    for (const int lane : lanes_of{now_.active}) {
      const auto value = [&](int which) {
        number given = read(sources[which], lane);
        if (sources[which].index < 0 || operand_at(sources[which].index).size == width::wide) return given;
        if (is_wide) return widened(given, is_signed);
        // Such a number is as likely to be a large unsigned one.
        if (given.is == state::right && given.exact < -(1 << 29)) given.is = state::unknown;
        return given;
      };
      const number result = apply(does, lane, value(0), value(1), value(2));
      results_[lane] = is_wide ? result : narrowed(result, site);
    }
    write(0, results_);
  }

  [[nodiscard]] number apply(operation does, int lane, const number& first, const number& second,
                             const number& third) const {
    const auto as_unknown = [&](std::uint64_t actual) {
      const bool is_right = first.is == state::right && second.is == state::right;
      return is_right ? number::of(static_cast<std::int64_t>(actual)) : number::unknown(actual);
    };
    switch (does) {
      case operation::select: return now_.get<bool>(3, lane) ? first : second;
      case operation::add: return sum(first, second);
      case operation::subtract:
        // The difference of two values that have both wrapped around is right, and one may have lost its tag in memory.
        if (first.is != second.is && operand_at(2).held_in != bank::constants)
          return as_unknown(first.actual - second.actual);
        return sum(first, product(second, number::of(-1)));
      case operation::combine:
        return (first.actual & second.actual) == 0 ? sum(first, second) : as_unknown(first.actual | second.actual);
      case operation::shift:
        return second.actual < 32 ? product(first, number::of(std::int64_t{1} << second.actual))
                                  : as_unknown(second.actual < 64 ? first.actual << second.actual : 0);
      case operation::multiply: return product(first, second);
      case operation::multiply_add: return sum(product(first, second), third);
      default: return first;
    }
  }

  /// For any other instruction.
  void pass_on_unknown() {
    const instruction& current = *now_.instruction;
    bool has_tagged_source = false;
    for (int index = 0; !current.memory.reads && index < current.operand_count; ++index)
      has_tagged_source |= !operand_at(index).is_written && source_at(index).tags != nullptr;
    for (const int lane : lanes_of{now_.active}) results_[lane].is = has_tagged_source ? state::unknown : state::right;
    for (int index = 0; index < current.operand_count; ++index) {
      if (operand_at(index).is_written && operand_at(index).size != width::predicate) write(index, results_);
    }
  }

  void check_addresses() const {
    for (int index = 0; now_.instruction->data.addresses >> index != 0; ++index) {
      const source address = (now_.instruction->data.addresses >> index & 1) != 0 ? source_at(index) : source{};
      for (const int lane : lanes_of{address.tags != nullptr ? now_.active : 0}) {
        const number value = read(address, lane);
        const auto exact = static_cast<std::uint64_t>(value.exact);
        if (value.is != state::wrong || operand_at(index).size != width::wide || exact == value.actual) continue;
        const std::uint64_t base = exact - static_cast<std::uint64_t>(value.index);
        const allocation* const home = grid_.device.memory.find(base);
        if (home == nullptr || !home->usable.holds(exact, 1)) continue;
        // The program may have split a wide index, and added its upper half to the base.
        if (base - home->whole.address >= exact - value.actual) continue;
        stop(lane, value, "an address",
             "it has " + place_in(*home, value.actual) + " instead of " + place_in(*home, exact) + " of " + home->name);
      }
    }
  }

  /// A negative `int` is huge as a `size_t`, and an `unsigned` never reaches a bound beyond 32 bits.
  void check_comparison() const {
    int first = 0;
    while (operand_at(first).is_written) ++first;
    for (const int side : {0, 1}) {
      const source compared = source_at(first + side);
      for (const int lane : lanes_of{compared.tags != nullptr ? now_.active : 0}) {
        const number value = read(compared, lane);
        const number bound = read(source_at(first + 1 - side), lane);
        if (value.is != state::wrong || bound.is != state::right || value.exact < 0 || bound.exact <= INT32_MAX)
          continue;
        const bool ends_early = value.exact < bound.exact && value.actual > bound.actual;
        const bool never_ends = value.exact > bound.exact && value.actual < bound.actual && bound.exact > UINT32_MAX &&
                                value.exact / 2 < bound.exact;
        if (!ends_early && !never_ends) continue;
        stop(lane, value, "a comparison",
             "it compares " + std::to_string(static_cast<std::int64_t>(value.actual)) + " instead of " +
                 std::to_string(value.exact) + " with " + std::to_string(bound.exact));
      }
    }
  }

  [[nodiscard]] static std::string place_in(const allocation& home, std::uint64_t address) {
    const auto offset = static_cast<std::int64_t>(address - home.usable.address);
    const auto size = static_cast<std::int64_t>(home.pitch == home.row_bytes ? home.element_bytes : 0);
    return size != 0 ? "element " + std::to_string(offset / size) : "offset " + std::to_string(offset);
  }

  /// It ends the kernel, whose loop may otherwise have no end.
  [[noreturn]] void stop(int lane, const number& value, const char* use, const std::string& effect) const {
    const std::string origin = report::indented(sites_.backtrace_of(value.origin));
    stop_with(lane, fault_kind::illegal_address, finding_kind::index_overflow,
              "a 32-bit value that has overflowed is used in %s\n%s\nthe value overflowed here\n%sand is used ", use,
              effect.c_str(), origin.c_str());
  }

  grid_state& grid_;
  site_table& sites_;
  std::vector<operation> operations_;                           // by site
  std::unordered_map<const std::byte*, tagged_register> tags_;  // by the place of the register
  step now_{};
  std::array<number, warp_size> results_{};
};

std::unique_ptr<observer> make_tracker(grid_state& grid) { return std::unique_ptr<observer>(new tracker(grid)); }

}  // namespace ktest::detail::sim::tools::overflow
