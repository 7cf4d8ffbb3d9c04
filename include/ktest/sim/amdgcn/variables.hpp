// Translates the variables of a module, with their initial values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/sim/amdgcn/instructions.hpp>

namespace ktest::detail::sim::amdgcn {

/// As bytes, in which PTX writes the second byte of an address as 0xFF00(name).
[[nodiscard]] inline std::string initialiser_of(const value& given) {
  operand_list bytes(given.type->size, "0");
  for (std::size_t index = 0; index < given.parts.size(); ++index) {
    const scalar& place = given.type->scalars().at(index);
    const std::string& part = given.parts[index];
    const auto known = literal_in(part);
    for (std::size_t byte = 0; byte < place.bytes() && part[0] != '%'; ++byte) {  // a register stands for undef
      bytes[place.offset + byte] =
          known ? literal(*known >> 8 * byte & 0xFF) : "0xFF" + std::string(2 * byte, '0') + "(" + part + ")";
    }
  }
  return " = {" + support::join(bytes, ",") + "}";
}

/// Empty for one of LLVM's own lists. A variable that cannot be translated is declared as external, so that only its
/// use is a finding.
[[nodiscard]] inline std::string translate_variable(ir_module& whole, std::string_view line) {
  ir_reader text(line);
  const std::string name = ptx_name(text.take());
  if (support::starts_with(line, "@llvm.")) return "";
  const std::string_view start = text.rest();
  auto space = address_space::global;
  while (!is_among(text.peek(), " global constant alias ifunc ") && !text.peek().empty()) {
    text.peek() == "addrspace" ? void(space = static_cast<address_space>(text.take_argument_of("addrspace")))
                               : void(text.take());
  }
  const std::string_view words = start.substr(0, start.size() - text.rest().size());
  if (text.accept("alias"))
    return ".alias " + name + ", " + ptx_name(ir_reader(line.substr(line.rfind('@'))).peek()) + ";\n";
  text.take();
  const std::string place = space == address_space::shared     ? ".shared"
                            : space == address_space::constant ? ".const"
                                                               : ".global";
  const std::string declaration = place + " .align " + literal(alignment_in(line.substr(line.rfind('"') + 1)));
  std::string external = ".extern " + declaration + " .b8 " + name + "[];\n";
  if (support::contains(words, " external ") || support::contains(words, " extern_weak ")) return external;
  try {
    const ir_type& type = whole.types.take(text);
    const std::string bytes =
        linkage_of(words) + declaration + " .b8 " + name + "[" + literal(std::max<std::uint64_t>(type.size, 1)) + "]";
    if (is_among(text.peek(), " zeroinitializer undef poison ") || type.size == 0) return bytes + ";\n";
    function_writer out(whole, 0);
    const value given = out.take_value(text, type);
    return out.text.empty() ? bytes + initialiser_of(given) + ";\n" : external;
  } catch (const untranslatable&) {
    return external;
  }
}

}  // namespace ktest::detail::sim::amdgcn
