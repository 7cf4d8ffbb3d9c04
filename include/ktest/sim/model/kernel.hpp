// What a launch needs to know about a kernel. All of it is known without decoding any instruction.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <ktest/ptx/declaration.hpp>
#include <ktest/sim/model/symbols.hpp>

namespace ktest::detail::sim::model {

struct placed_variable {
  const symbol* declared;
  std::uint64_t address = 0;
};

struct kernel {
  std::string_view name{};  // mangled
  function* entry = nullptr;
  const function_table* callable = nullptr;  // all functions of its program
  std::size_t module_index = 0;              // among the texts from which its program was linked
  const ptx::module* module = nullptr;
  const ptx::definition* definition = nullptr;
  std::uint64_t serial = 0;  // no other kernel of the process has it, even after this one is unloaded

  std::vector<slot> parameters{};
  std::size_t parameter_bytes = 0;
  std::vector<placed_variable> shared_variables{};  // the static ones, including its callees', sorted by address
  std::uint64_t reserved_shared_address = 0;
  std::uint64_t dynamic_shared_address = 0;
  std::size_t static_shared_bytes = 0;
  std::size_t local_bytes = 0;  // the sum over all functions that it can reach
  std::size_t constant_bytes = 0;
  std::vector<function*> functions{};  // that it can reach, itself included

  std::uint64_t max_threads = 0;                    // .maxntid; 0 without it
  std::array<std::uint64_t, 3> required_threads{};  // .reqntid; zeros without it
  ptx::cluster_directives clusters{};
  bool addresses_cluster = false;  // it has an instruction with which it could reach another block's shared memory
  bool uses_wgmma = false;
  bool uses_async_proxy = false;  // by wgmma or a bulk copy
  bool uses_heap = false;
  bool uses_printf = false;

  /// The address of the shared variable with this `symbol::address`, or 0 if the kernel cannot reach it.
  [[nodiscard]] std::uint64_t shared_address_of(std::uint64_t number) const {
    for (const placed_variable& each : shared_variables) {
      if (each.declared->address == number) return each.address;
    }
    return number == symbol::dynamic_shared ? dynamic_shared_address : 0;
  }
};

}  // namespace ktest::detail::sim::model
