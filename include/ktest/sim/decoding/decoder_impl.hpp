// Defines the member functions of `modifiers` and `decoder`.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/sim/decoding/decoder.hpp>
#include <ktest/sim/decoding/draft.hpp>
#include <ktest/sim/decoding/operand_finder.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::decoding {

modifiers::modifiers(std::string_view opcode) : rest_(support::split(opcode, '.')) {
  for (std::string_view& word : rest_) word = support::trim(word);
  name_ = rest_.front();
  rest_.erase(rest_.begin());
}

bool modifiers::has(std::string_view modifier) const {
  return std::find(rest_.begin(), rest_.end(), modifier) != rest_.end();
}

bool modifiers::has_floating_type() const {
  for (const std::string_view word : rest_) {
    if (const auto type = ptx::type_named(word)) return ptx::is_floating(*type);
  }
  return false;
}

/// Removes the first word for which `read` gives a value, and returns that value.
template <class Reader>
auto take_first(std::vector<std::string_view>& words, Reader read) -> decltype(read(words.front())) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    const auto found = read(*word);
    if (!found) continue;
    words.erase(word);
    return found;
  }
  return std::nullopt;
}

bool modifiers::take(std::string_view modifier) { return take_one_of({modifier}).has_value(); }

std::optional<std::size_t> modifiers::take_one_of(std::initializer_list<std::string_view> choices) {
  return take_first(rest_, [&](std::string_view word) -> std::optional<std::size_t> {
    for (const std::string_view& each : choices) {
      if (each == word) return static_cast<std::size_t>(&each - choices.begin());
    }
    return std::nullopt;
  });
}

std::size_t modifiers::require_one_of(std::initializer_list<std::string_view> choices) {
  const std::optional<std::size_t> found = take_one_of(choices);
  if (!found) refuse("it has none of ." + support::join(choices, ", ."));
  return *found;
}

ptx::type modifiers::take_type() {
  const std::optional<ptx::type> found = take_first(rest_, ptx::type_named);
  if (!found) refuse("it lacks a known type");
  return *found;
}

ptx::space modifiers::take_space() { return take_first(rest_, ptx::space_named).value_or(ptx::space::generic); }

std::optional<rounding> modifiers::take_rounding() {
  const std::optional<std::size_t> found = take_one_of({"rn", "rz", "rm", "rp", "rna"});
  return found ? std::optional(static_cast<rounding>(*found)) : std::nullopt;
}

int modifiers::take_vector_size() {
  const std::optional<std::size_t> found = take_one_of({"v2", "v4", "v8"});
  return found ? 2 << *found : 1;
}

void modifiers::refuse(std::string_view reason) { throw unsupported_form{std::string(reason)}; }

decoder::decoder(operand_finder& operands, const ptx::instruction& text)
    : modifiers(text.opcode), operands_(operands), function_(operands.function()), text_(text) {}

const ptx::operand& decoder::syntax(int index) {
  if (index >= operand_count() || index >= 32) refuse("it has too few operands");
  taken_ |= 1U << index;
  return text_.operands[static_cast<std::size_t>(index)];
}

bool decoder::is_pair(int index) { return syntax(index).what == ptx::operand::kind::pair; }

bool decoder::is_predicate(int index) {
  const std::optional<binding> found = function_.scope.find(syntax(index).base.name);
  return found && found->element == ptx::type::pred;
}

int decoder::vector_size(int index) {
  const ptx::operand& given = syntax(index);
  if (given.what == ptx::operand::kind::vector) return static_cast<int>(given.parts.size());
  const std::optional<binding> found = function_.scope.find(given.base.name);
  if (!found || found->what != binding::kind::reg || found->element == ptx::type::b128) return 1;
  return static_cast<int>(found->size);
}

std::uint64_t decoder::literal(int index) {
  const ptx::operand& given = syntax(index);
  if (given.what != ptx::operand::kind::scalar || !given.base.name.empty()) refuse("an operand must be a literal");
  return given.base.bits;
}

binding decoder::find(std::string_view name) const { return operands_.find(name); }
void decoder::read(int index, ptx::type type, int count) { read(syntax(index), type, count); }
void decoder::write(int index, ptx::type type, int count) { write(syntax(index), type, count); }
void decoder::read(const ptx::operand& given, ptx::type type, int count) { bind_all(given, type, count, false); }
void decoder::write(const ptx::operand& given, ptx::type type, int count) { bind_all(given, type, count, true); }
void decoder::read(const operand& held) { bound_.push_back(held); }
void decoder::write(const operand& held) { bound_.push_back(written(held)); }
operand decoder::constant(ptx::type type, std::uint64_t bits) { return function_.constant(width_of(type), bits); }
operand decoder::temporary(ptx::type type) { return function_.temporary(width_of(type)); }
bool decoder::is_in_kernel() const { return function_.source.is_kernel(); }
unsigned decoder::used_bytes() const { return function_.used_bytes; }

void decoder::write_pair(int index, ptx::type type) {
  const ptx::operand& given = syntax(index);
  write(is_pair(index) ? given.parts[0] : given, type);
  is_pair(index) ? write(given.parts[1], ptx::type::pred) : write(temporary(ptx::type::pred));
}

std::int64_t decoder::read_address(int index) { return read_address(syntax(index)); }

std::int64_t decoder::read_address(const ptx::operand& given) {
  if (given.what != ptx::operand::kind::address || !given.parts.empty()) refuse("an operand must be an address");
  const std::optional<binding> found = given.base.name.empty() ? std::nullopt : std::optional(find(given.base.name));
  if (!found) {
    read(constant(ptx::type::u64, 0));
  } else if (found->what == binding::kind::reg) {
    if (found->element == ptx::type::pred) refuse("a predicate is no address");
    read(operand{static_cast<std::uint32_t>(found->number), bank::registers, width_of(found->element)});
  } else {
    const bool is_short = memory.space == ptx::space::shared || memory.space == ptx::space::local;
    read(operands_.address_of(*found, is_short ? width::narrow : width::wide, 0, memory.space == ptx::space::generic));
  }
  take_as_address(1);
  return static_cast<std::int64_t>(given.base.bits);
}

void decoder::take_as_address(std::size_t count) {
  for (std::size_t index = bound_.size() - std::min(count, bound_.size()); index < bound_.size(); ++index)
    addresses_ |= static_cast<std::uint16_t>(index < 16 ? 1U << index : 0);
}

instruction& decoder::emit(handler run, control_flow control) {
  instruction next = operands_.common();
  next.run = run;
  next.mode = mode;
  next.memory = memory;
  next.control = control;
  next.data = std::exchange(data, {});
  next.data.addresses = std::exchange(addresses_, 0);
  const std::size_t index = function_.instructions.size();
  function_.append(next, bound_.data(), bound_.size());
  bound_.clear();
  operands_.widen_results();
  return function_.instructions[index];
}

operand decoder::begin_loop() {
  const operand repeats = temporary(ptx::type::pred);
  function_.labels[operands_.common().statement] = function_.instructions.size();
  write(repeats);
  read(constant(ptx::type::pred, 0));
  instruction& reset = emit(copy_predicate);
  reset.guard = {};
  reset.guard_flip = all_lanes;
  return repeats;
}

void decoder::end_loop(const operand& repeats) {
  instruction& branch = emit(nullptr, control_flow::branch);
  branch.immediate = branch.statement;
  branch.guard = repeats;
  branch.guard_flip = 0;
}

void decoder::reserve_registers(std::size_t count) {
  for (std::size_t index = bound_.size() - count; index < bound_.size(); ++index) {
    if (bound_[index].held_in == bank::registers) function_.reserved.push_back(bound_[index].offset);
  }
}

void decoder::swap_last_operands() { std::swap(bound_.back(), bound_[bound_.size() - 2]); }

bool decoder::elide_copy() {
  const operand& source = bound_[1];
  if (source.held_in != bank::registers || !function_.is_temporary[source.offset] ||
      function_.is_temporary[bound_[0].offset])
    return false;
  function_.result.operands[function_.instructions.back().first_operand] = bound_[0];
  bound_.clear();
  return true;
}

void decoder::finish() const {
  if (!remaining().empty()) refuse("." + std::string(remaining().front()) + " is not modelled in this form");
  if (operand_count() >= 32 || taken_ + 1 != 1U << operand_count()) refuse("it has too many operands");
}

void decoder::bind_all(const ptx::operand& given, ptx::type type, int count, bool writes) {
  const int halves = type == ptx::type::b128 ? 2 : 1;
  const ptx::type part = halves == 2 ? ptx::type::b64 : type;
  const bool is_vector = given.what == ptx::operand::kind::vector;
  if (is_vector ? given.parts.size() != static_cast<std::size_t>(count) : given.what != ptx::operand::kind::scalar) {
    refuse("an operand has the wrong shape");
  }
  const int each = is_vector ? halves : count * halves;
  for (int index = 0; index < count * halves; ++index) {
    const ptx::operand& element = is_vector ? given.parts[static_cast<std::size_t>(index / halves)] : given;
    if (element.what != ptx::operand::kind::scalar) refuse("an operand has the wrong shape");
    const operand held = writes ? operands_.destination(element, part, index % each, each)
                                : operands_.source(element, part, index % each, each);
    bound_.push_back(held);
    bound_.back().bytes = static_cast<std::uint8_t>(ptx::size_of(part));
  }
}

}  // namespace ktest::detail::sim::decoding
