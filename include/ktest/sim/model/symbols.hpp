// The functions and variables of a linked program.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <ktest/ptx/module.hpp>
#include <ktest/ptx/type.hpp>
#include <ktest/sim/memory/allocation.hpp>
#include <ktest/sim/model/code.hpp>

namespace ktest::detail::ptx {
class source_map;
}

namespace ktest::detail::sim::model {

using memory::allocation;

class site_table;
struct kernel;
struct linked_module;

struct symbol {
  /// Each kernel lays out shared memory in its own way, so the `address` of a shared variable is only a number.
  static constexpr std::uint64_t dynamic_shared = 0;

  std::string_view name;
  const linked_module* home = nullptr;
  const ptx::definition* source = nullptr;  // null for a variable that is declared in a function's body
  std::uint64_t address = 0;                // within its space
  ptx::space space = ptx::space::global;
  std::uint64_t size = 0;
  std::uint64_t alignment = 1;
  allocation* memory = nullptr;  // of a global or constant variable
  function* callee = nullptr;
  std::string problem{};  // why it cannot be used; usually empty
};

struct function {
  const symbol* self = nullptr;
  std::unordered_map<const char*, const symbol*>
      variables{};                      // declared in its body, by where their names stand in the text
  std::unique_ptr<code> decoded{};      // null until its first call
  std::shared_ptr<site_table> sites{};  // of a kernel; null until a tool asks for it
  const kernel* as_kernel = nullptr;    // null until it is looked up as one

  [[nodiscard]] const ptx::definition& source() const { return *self->source; }
  [[nodiscard]] bool is_kernel() const { return source().what == ptx::definition::kind::kernel; }
  [[nodiscard]] bool is_defined() const { return source().text.back() == '}'; }
};

/// The address of each function of a program, for indirect calls.
struct function_table {
  static constexpr std::uint64_t spacing = 16;

  std::uint64_t first_address = 0;
  std::vector<function*> functions{};

  /// Null if that is no function's address.
  [[nodiscard]] function* at(std::uint64_t address) const {
    const std::uint64_t offset = address - first_address;
    return offset % spacing == 0 && offset / spacing < functions.size() ? functions[offset / spacing] : nullptr;
  }
};

/// One module of a program.
struct linked_module {
  std::string text;
  ptx::module parsed{};
  std::unordered_map<std::string_view, symbol*> names{};
  mutable std::shared_ptr<ptx::source_map> lines{};  // null until a finding needs it

  [[nodiscard]] const symbol* find(std::string_view name) const {
    const auto found = names.find(name);
    return found != names.end() ? found->second : nullptr;
  }
};

}  // namespace ktest::detail::sim::model
