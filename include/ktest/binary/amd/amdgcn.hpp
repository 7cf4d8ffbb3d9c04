// Turns llvm-objdump's output into each function's instructions, as the compiler would have written them. Labels and
// names replace addresses, which would change whenever other code does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/binary/amd/jumps.hpp>
#include <ktest/binary/common/bytes.hpp>
#include <ktest/binary/common/elf.hpp>
#include <ktest/support/tables.hpp>

namespace ktest::detail::binary::amd {

struct amdgcn_text {
  std::string text{};
  bool has_undecoded_words = false;
  bool calls = false;
  bool has_unknown_callee = false;  // so some code that may run is not in the text
};

class amdgcn_listing {
 public:
  /// Keeps no reference to its arguments. Throws `malformed`.
  amdgcn_listing(std::string_view disassembly, const std::vector<elf_function>& symbols) {
    for (const elf_function& symbol : symbols) {
      if (!symbol.is_defined) continue;
      if (support::add_new(by_address_, symbol.address, functions_.size())) functions_.emplace();
      function& found = functions_[support::position_of(by_address_, symbol.address)];
      found.name = symbol.name;  // of several aliases, the last one is shown
      found.size = symbol.size;
      by_name_.add(symbol.name, support::position_of(by_address_, symbol.address));
    }
    const std::vector<amdgcn_instruction> all = read_instructions(disassembly);
    std::size_t first = 0;
    for (const auto& [address, position] : by_address_) {
      function& each = functions_[position];
      while (first < all.size() && all[first].address < address) ++first;
      if (first == all.size() || all[first].address != address || address + each.size < address) {
        throw malformed("the disassembly lacks the function " + each.name);
      }
      function_body body{&all[first], 0, each.size};
      while (first + body.count < all.size() && body.contains(body[body.count].address)) ++body.count;
      write(each, body);
    }
  }

  /// One function, then all that it calls.
  [[nodiscard]] amdgcn_text from(std::string_view name) const {
    return with_callees(std::vector<std::size_t>(1, by_name_.find(name)));
  }

  [[nodiscard]] amdgcn_text whole() const {
    std::vector<std::size_t> all;
    for (const auto& entry : by_address_) all.push_back(entry.second);
    return with_callees(std::move(all));
  }

 private:
  using role = amdgcn_instruction::role;

  struct function {
    std::string name{};
    std::uint64_t size = 0;
    amdgcn_text own{};
    std::vector<std::size_t> callees{};
  };

  [[nodiscard]] amdgcn_text with_callees(std::vector<std::size_t> order) const {
    amdgcn_text whole;
    support::number_index seen;
    for (const std::size_t position : order) support::add_new(seen, position);
    for (std::size_t index = 0; index < order.size(); ++index) {
      const function& next = functions_[order[index]];
      whole.text += next.own.text;
      whole.has_undecoded_words |= next.own.has_undecoded_words;
      whole.calls |= next.own.calls;
      whole.has_unknown_callee |= next.own.has_unknown_callee;
      for (const std::size_t callee : next.callees) {
        if (support::add_new(seen, callee)) order.push_back(callee);
      }
    }
    return whole;
  }

  /// Notes the function's callees, and returns its labels, numbered from 1 in the order of their addresses.
  support::number_index find_labels(function& of, const function_body& body,
                                    const std::vector<std::size_t>& targets) const {
    support::number_index labels;
    for (std::size_t index = 0; index < body.count; ++index) {
      const std::size_t callee = support::position_of(by_address_, targets[index]);
      const bool is_branch = body[index].does == role::branch || body[index].does == role::long_branch;
      if (callee != support::not_found && !(is_branch && body.contains(targets[index]))) {
        of.callees.push_back(callee);
      } else if (body.contains(targets[index])) {
        support::add_new(labels, targets[index]);
      }
    }
    std::size_t count = 0;
    for (auto& entry : labels) entry.second = ++count;
    return labels;
  }

  void write(function& to, const function_body& body) const {
    const std::vector<std::size_t> targets = targets_of(body);
    const support::number_index labels = find_labels(to, body, targets);
    const auto name_of = [&](std::uint64_t address) {
      const std::size_t label = support::position_of(labels, address);
      const std::size_t callee = support::position_of(by_address_, address);
      return label != support::not_found    ? ".L" + std::to_string(label)
             : callee != support::not_found ? functions_[callee].name
                                            : "data";
    };
    to.own.text = to.name + ":\n";
    std::string pending;  // the name whose high half is added next
    bool jumps = false;
    for (std::size_t index = 0; index < body.count; ++index) {
      const amdgcn_instruction& each = body[index];
      if (labels.count(each.address) != 0) to.own.text += name_of(each.address) + ":\n";
      std::string operand;
      if (targets[index] != no_target) {
        operand = name_of(targets[index]);
        if (each.does == role::add_low) operand = (pending = operand) + "@rel32@lo";
        if (each.does == role::add_pair) operand += "@rel64";
      } else if (!pending.empty() && each.does == role::add_high) {
        operand = std::exchange(pending, "") + "@rel32@hi";
      }
      to.own.text.append(operand.empty() ? each.text : each.text.substr(0, each.text.rfind(' ') + 1))
          .append(operand + "\n");
      to.own.has_undecoded_words |= each.is(".") || each.is("<unknown>");
      to.own.calls |= each.does == role::call || each.does == role::direct_call || each.does == role::unknown_jump;
      jumps |= each.does == role::jump || each.does == role::long_branch;
    }
    const auto is_code = [&](std::uint64_t address) {
      return body.contains(address) || by_address_.count(address) != 0;
    };
    to.own.has_unknown_callee = (to.own.calls || jumps) && has_unknown_callee(body, targets, is_code);
  }

  support::stable_list<function> functions_;
  support::number_index by_address_;
  support::name_index by_name_;
};

}  // namespace ktest::detail::binary::amd
