// What a device loads as a whole: the kernels and variables of one module, or of several after a device link.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/sim/memory/address_space.hpp>
#include <ktest/sim/model/kernel.hpp>

namespace ktest::detail::sim::decoding {

/// program_impl.hpp has the definitions.
class program {
 public:
  /// Throws `ptx::syntax_error` and `std::bad_alloc`. The memory must outlive the program, which frees its variables.
  program(std::vector<std::string> texts, memory::address_space& memory);
  ~program();

  /// Null if there is none. Throws `ptx::syntax_error`.
  [[nodiscard]] const model::kernel* find_kernel(std::string_view name);
  /// A global, constant or managed variable. Null if there is none.
  [[nodiscard]] memory::allocation* find_variable(std::string_view name) const;
  [[nodiscard]] std::vector<std::string_view> kernel_names() const;

 private:
  struct parts;
  std::unique_ptr<parts> parts_;
};

}  // namespace ktest::detail::sim::decoding
