// Defines the functions of translate.hpp.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <ktest/sim/amdgcn/functions.hpp>
#include <ktest/sim/amdgcn/translate.hpp>
#include <ktest/sim/amdgcn/variables.hpp>

namespace ktest::detail::sim::amdgcn {

/// The declaration for a line that begins a definition.
[[nodiscard]] inline std::string declaration_of(std::string_view heading) {
  ir_reader text(heading);
  text.take();
  while (is_among(text.peek(), " internal private weak weak_odr linkonce linkonce_odr hidden protected dso_local "))
    text.take();
  const std::string_view rest = text.rest();
  return "declare " + std::string(rest.substr(0, std::min({rest.find(" comdat"), rest.find(" !"), rest.rfind(" {")})));
}

/// The optimiser then needs to know no processor, and every function can be inlined into every other.
[[nodiscard]] inline std::string without_target(std::string attributes) {
  for (const std::string_view key : {" \"target-cpu\"=\"", " \"target-features\"=\""}) {
    if (const std::size_t at = attributes.find(key); at != std::string::npos)
      attributes.erase(at, attributes.find('"', at + key.size()) + 1 - at);
  }
  if (!support::contains(attributes, " optnone")) return attributes;
  return support::replace_all(support::replace_all(attributes, " optnone", ""), " noinline", "");
}

std::string prepare_for_optimiser(std::string_view ir) {
  std::string result;
  bool is_removing = false;
  for (const std::string_view line : support::lines(ir)) {
    if (is_removing) {
      is_removing = line != "}";
    } else if (support::starts_with(line, "define ") && is_replaced(ir_function{line}.name().substr(1))) {
      result.append(declaration_of(line)) += '\n';
      is_removing = true;
    } else {
      (support::starts_with(line, "attributes ") ? result.append(without_target(std::string(line)))
                                                 : result.append(line)) += '\n';
    }
  }
  return result;
}

std::string translate_to_ptx(std::string_view ir, unsigned wave_size) {
  ir_module whole(ir);
  line_writer lines(whole);
  std::string ptx = ".version 8.0\n.target sm_80\n.address_size 64\n.extern .func malloc();\n.extern .func free();\n";
  ptx += grid_barrier;
  for (const std::string_view line : whole.variables) ptx += translate_variable(whole, line);
  for (const ir_function& each : whole.functions) {
    if (!each.body.empty()) {
      ptx += function_translator(whole, each, lines, wave_size).translate();
    } else if (!support::starts_with(each.name(), "@llvm.") && !is_replaced(each.name().substr(1))) {
      ptx += ".extern .func " + ptx_name(each.name()) + "();\n";
    }
  }
  return ptx + lines.tables();
}

std::string translated_name(std::string_view name) { return ptx_name(name); }

}  // namespace ktest::detail::sim::amdgcn
