// What llvm-objdump prints of a code object becomes each function's instructions, as the compiler would have written
// them: with labels and names in the place of addresses, which change whenever other code does.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <ktest/binary/common/bytes.hpp>
#include <ktest/binary/common/elf.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::binary::amd {

struct amdgcn_instruction {
  std::string_view text;
  std::uint64_t address = 0;
  std::uint32_t last_word = 0;  // of its encoding, which ends with any literal or distance

  [[nodiscard]] bool is(std::string_view mnemonic) const { return support::starts_with(text, mnemonic); }
};

/// Reads the lines "\ts_add_u32 s0, s0, 0x2348   // 000000002028: 8000FF00 00002348", in the order of their addresses.
[[nodiscard]] inline std::vector<amdgcn_instruction> read_instructions(std::string_view disassembly) {
  const auto read_hexadecimal = [](std::string_view word, auto& number) {
    const char* const first = word.data();
    std::from_chars(first, first + word.size(), number, 16);
  };
  std::vector<amdgcn_instruction> all;
  for (const std::string_view line : support::lines(disassembly)) {
    const std::size_t comment = line.find("// ");
    if (!support::starts_with(line, "\t") || comment == std::string_view::npos) continue;
    amdgcn_instruction& next = all.emplace_back(amdgcn_instruction{support::trim(line.substr(0, comment))});
    const std::vector<std::string_view> words = support::split(line.substr(comment + 3), ' ');
    read_hexadecimal(words[0], next.address);
    for (std::size_t index = 1; index < words.size() && words[index].size() == 8; ++index) {
      read_hexadecimal(words[index], next.last_word);
    }
  }
  // clang 19 warns of libstdc++ 12's stable_sort.
  std::sort(all.begin(), all.end(), [](const amdgcn_instruction& left, const amdgcn_instruction& right) {
    return std::tuple(left.address, left.text.data()) < std::tuple(right.address, right.text.data());
  });
  return all;
}

struct amdgcn_text {
  std::string text{};
  bool has_undecoded_words = false;
  bool calls = false;
  bool has_unknown_callee = false;  // it calls, and takes no function's address itself
};

class amdgcn_listing {
 public:
  /// Keeps no reference to its arguments. Throws `malformed`.
  amdgcn_listing(std::string_view disassembly, const std::vector<elf_function>& symbols) {
    const std::vector<amdgcn_instruction> all = read_instructions(disassembly);
    for (const elf_function& symbol : symbols) {
      if (!symbol.is_defined) continue;
      functions_[symbol.address] = {std::string(symbol.name), symbol.size};
      addresses_.emplace(symbol.name, symbol.address);
    }
    const auto at = [&](std::uint64_t address) {
      return std::partition_point(all.begin(), all.end(), [&](const auto& each) { return each.address < address; });
    };
    for (auto& [address, each] : functions_) {
      if (at(address) == all.end() || at(address)->address != address || address + each.size < address) {
        throw malformed("the disassembly lacks the function " + each.name);
      }
      write(each, {at(address), at(address + each.size)});
    }
  }

  /// One of the functions, then all that it calls.
  [[nodiscard]] amdgcn_text from(std::string_view name) const { return with_callees({addresses_.find(name)->second}); }

  [[nodiscard]] amdgcn_text whole() const {
    std::vector<std::uint64_t> all;
    all.reserve(functions_.size());
    for (const auto& [address, each] : functions_) all.push_back(address);
    return with_callees(std::move(all));
  }

 private:
  struct function {
    std::string name;
    std::uint64_t size;
    amdgcn_text own{};
    std::vector<std::uint64_t> callees{};
  };

  [[nodiscard]] amdgcn_text with_callees(std::vector<std::uint64_t> order) const {
    amdgcn_text whole;
    std::set<std::uint64_t> seen(order.begin(), order.end());
    for (std::size_t index = 0; index < order.size(); ++index) {
      const function& next = functions_.at(order[index]);
      whole.text += next.own.text;
      whole.has_undecoded_words |= next.own.has_undecoded_words;
      whole.calls |= next.own.calls;
      whole.has_unknown_callee |= next.own.calls && next.callees.empty();
      for (const std::uint64_t callee : next.callees) {
        if (seen.insert(callee).second) order.push_back(callee);
      }
    }
    return whole;
  }

  /// For each instruction, the address that its last operand stands for, if any. A branch counts in words from the
  /// next instruction. Anything else is reached by adding a literal to what s_getpc gave.
  static std::vector<std::optional<std::uint64_t>> targets_of(const std::vector<amdgcn_instruction>& body) {
    std::vector<std::optional<std::uint64_t>> targets;
    std::uint64_t counter = 0;  // until it is used
    for (const amdgcn_instruction& each : body) {
      std::optional<std::uint64_t>& target = targets.emplace_back();
      if (each.is("s_branch ") || each.is("s_cbranch_")) {
        target = each.address + 4 + 4 * std::int64_t{static_cast<std::int16_t>(each.last_word)};
      } else if (each.is("s_getpc_b64 ")) {
        counter = each.address + 4;
      } else if (counter != 0 && (each.is("s_add_u32 ") || each.is("s_add_co_u32 "))) {
        // In an object that was not linked, as OpenCL's are not, the literal is still 0.
        if (each.last_word != 0) target = counter + static_cast<std::int32_t>(each.last_word);
        counter = 0;
      }
    }
    return targets;
  }

  void write(function& to, const std::vector<amdgcn_instruction>& body) const {
    const std::vector<std::optional<std::uint64_t>> targets = targets_of(body);
    std::map<std::uint64_t, std::string> labels;
    for (std::size_t index = 0; index < body.size(); ++index) {
      const std::optional<std::uint64_t> target = targets[index];
      if (!target) continue;
      const bool is_call = body[index].is("s_add") && functions_.count(*target) != 0;
      if (is_call) to.callees.push_back(*target);
      if (!is_call && *target - body.front().address < to.size) labels[*target];
    }
    std::size_t count = 0;
    for (auto& [address, label] : labels) label = ".L" + std::to_string(++count);

    to.own.text = to.name + ":\n";
    std::string pending;  // the name whose upper half is added next
    for (std::size_t index = 0; index < body.size(); ++index) {
      const amdgcn_instruction& each = body[index];
      if (const auto label = labels.find(each.address); label != labels.end()) to.own.text += label->second + ":\n";
      std::string operand;
      if (const std::optional<std::uint64_t> target = targets[index]) {
        const auto callee = functions_.find(*target);
        operand = labels.count(*target) != 0   ? labels[*target]
                  : callee != functions_.end() ? callee->second.name
                                               : "data";
        if (each.is("s_add")) operand = (pending = operand) + "@rel32@lo";
      } else if (!pending.empty() && (each.is("s_addc_u32 ") || each.is("s_add_co_ci_u32 "))) {
        operand = std::exchange(pending, "") + "@rel32@hi";
      }
      to.own.text.append(operand.empty() ? each.text : each.text.substr(0, each.text.rfind(' ') + 1))
          .append(operand + "\n");
      to.own.has_undecoded_words |= each.is(".") || each.is("<unknown>");
      to.own.calls |= each.is("s_swappc_b64 ");
    }
  }

  std::map<std::uint64_t, function> functions_;
  std::map<std::string, std::uint64_t, std::less<>> addresses_;
};

}  // namespace ktest::detail::binary::amd
