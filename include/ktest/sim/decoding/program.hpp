// What the runtime loads as a whole: the kernels and variables of one module, or of several after a device link.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <ktest/sim/decoding/kernel.hpp>
#include <ktest/sim/decoding/linker.hpp>

namespace ktest::detail::sim {

class linked_program {
 public:
  /// Throws `ptx::syntax_error` and `std::bad_alloc`. The memory must outlive it; its variables go with it.
  linked_program(std::vector<std::string> texts, address_space& memory) : linked_(std::move(texts), memory) {}

  /// Null when there is none. Throws `ptx::syntax_error`.
  [[nodiscard]] const kernel* find_kernel(std::string_view name) {
    if (const auto known = kernels_.find(name); known != kernels_.end()) return &known->second;
    const symbol* const entry = linked_.find(name);
    if (entry == nullptr || entry->callee == nullptr || !entry->callee->is_kernel()) return nullptr;
    if (!entry->callee->is_defined()) return nullptr;
    kernel described = describe_kernel(*entry->callee, reachable_from(*entry, [&] { return linked_.address_taken(); }));
    described.home = this;
    described.module_index = linked_.index_of(*entry->home);
    return &kernels_.emplace(entry->name, std::move(described)).first->second;
  }

  /// A global, constant or managed one. Null when there is none.
  [[nodiscard]] allocation* find_variable(std::string_view name) const {
    const symbol* const found = linked_.find(name);
    return found != nullptr ? found->memory : nullptr;
  }

  [[nodiscard]] std::vector<std::string_view> kernel_names() const {
    std::vector<std::string_view> names;
    for (const function& each : linked_.functions()) {
      if (each.is_kernel() && each.is_defined()) names.push_back(each.self->name);
    }
    return names;
  }

  [[nodiscard]] function* function_at(std::uint64_t address) const { return linked_.function_at(address); }

 private:
  linker linked_;
  std::unordered_map<std::string_view, kernel> kernels_;
};

}  // namespace ktest::detail::sim
