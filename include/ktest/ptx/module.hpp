// A PTX module, as views into its text.
#pragma once

#include <string_view>
#include <vector>

#include <ktest/support/ranges.hpp>

namespace ktest::detail::ptx {

struct statement {
  enum class kind { instruction, directive, label, block_start, block_end };

  kind what;
  std::string_view name;  // the opcode with its modifiers, the directive, the label or the brace
  std::string_view text;  // the whole statement, from the predicate to the semicolon
};

/// A function or a variable that the module defines.
struct definition {
  enum class kind { kernel, function, variable };

  kind what = kind::variable;
  std::string_view name{};
  bool is_visible = false;                     // visible to the other modules of a device link
  std::string_view text{};                     // the whole definition
  std::vector<statement> body{};               // of a kernel or function, without the outermost braces
  std::vector<std::string_view> references{};  // the module-level names that it uses, each once, in order of first use
};

struct module {
  std::string_view text{};
  std::string_view version{};             // "9.0"
  std::string_view target{};              // "sm_90a"
  bool is_debug = false;                  // built with -G, so not optimised
  std::vector<definition> definitions{};  // in the order of the text
  std::vector<definition> externals{};    // what it declares as .extern
  std::vector<definition> pragmas{};      // outside any function
  std::vector<std::string_view> files{};  // its .file directives
  std::string_view debug_strings{};       // its section .debug_str
};

/// Whether it has no instruction other than ret and exit.
[[nodiscard]] inline bool does_nothing(const definition& function) {
  return support::all_of(function.body, [](const statement& step) {
    return step.what != statement::kind::instruction || step.name == "ret" || step.name == "ret.uni" ||
           step.name == "exit";
  });
}

}  // namespace ktest::detail::ptx
