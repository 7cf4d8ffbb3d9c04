// Defines the member functions of `program`.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <ktest/sim/decoding/describe_kernel.hpp>
#include <ktest/sim/decoding/linker.hpp>
#include <ktest/sim/decoding/program.hpp>

namespace ktest::detail::sim::decoding {

struct program::parts {
  linker linked;
  std::unordered_map<std::string_view, kernel> kernels{};
};

program::program(std::vector<std::string> texts, address_space& memory)
    : parts_(new parts{{std::move(texts), memory}}) {}

program::~program() = default;

const kernel* program::find_kernel(std::string_view name) {
  static std::atomic<std::uint64_t> serials{0};
  auto& [linked, kernels] = *parts_;
  if (const auto known = kernels.find(name); known != kernels.end()) return &known->second;
  const symbol* const entry = linked.find(name);
  if (entry == nullptr || entry->callee == nullptr || !entry->callee->is_kernel() || !entry->callee->is_defined())
    return nullptr;
  const auto address_taken = [this] { return parts_->linked.address_taken(); };
  kernel described = describe_kernel(*entry->callee, reachable_from(*entry, address_taken));
  described.callable = &linked.functions();
  described.module_index = linked.index_of(*entry->home);
  described.serial = ++serials;
  return entry->callee->as_kernel = &kernels.emplace(entry->name, std::move(described)).first->second;
}

allocation* program::find_variable(std::string_view name) const {
  const symbol* const found = parts_->linked.find(name);
  return found != nullptr ? found->memory : nullptr;
}

std::vector<std::string_view> program::kernel_names() const {
  std::vector<std::string_view> names;
  for (const function* each : parts_->linked.functions().functions) {
    if (each->is_kernel() && each->is_defined()) names.push_back(each->self->name);
  }
  return names;
}

}  // namespace ktest::detail::sim::decoding
