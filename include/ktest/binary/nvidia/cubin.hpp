// Reads the resources of a cubin's kernels.
//
// The sections .nv.info and .nv.info.<kernel> are lists of attributes, which NVIDIA does not document. Their numbers
// here are those that nvdisasm prints beside their names.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/binary/common/architecture.hpp>
#include <ktest/binary/common/bytes.hpp>
#include <ktest/binary/common/elf.hpp>
#include <ktest/support/tables.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::binary::nvidia {

/// The figures include callees once the cubin is linked.
struct cubin_kernel {
  static constexpr std::uint32_t unbounded = 0xFFFFFFFF;

  std::uint32_t registers = 0;
  std::uint32_t stack_bytes = 0;  // `unbounded` if a device link found recursion
  std::uint64_t shared_bytes = 0;
  std::uint32_t barriers = 0;
  std::uint64_t max_threads = 0;  // 0 without launch bounds
  bool only_exits = false;
  bool holds_callees = false;  // as without a device link; if they recurse, stack_bytes silently omits them
};

enum class attribute : std::uint8_t {
  max_threads = 0x05,
  required_threads = 0x10,
  min_stack_size = 0x12,
  exit_offsets = 0x1c,
  register_count = 0x2f,
  barrier_count = 0x4c,
};

/// Calls visit(attribute, its bytes) for each in the section.
template <class Visit>
void for_each_attribute(std::string_view section, const Visit& visit) {
  struct header {
    std::uint8_t format;
    attribute what;
    std::uint16_t size_or_value;
  };
  constexpr std::uint8_t sized_format = 4;
  while (!section.empty()) {
    const auto next = read<header>(section, 0, "a cubin's attribute");
    const std::size_t size = next.format == sized_format ? next.size_or_value : 0;
    const std::string_view payload = slice(section, sizeof next, size, "a cubin's attribute");
    visit(next.what, next.format == sized_format ? payload : section.substr(2, 2));
    section.remove_prefix(sizeof next + size);
  }
}

[[nodiscard]] inline std::uint32_t attribute_word(std::string_view bytes, std::size_t index) {
  return read<std::uint32_t>(bytes, index * sizeof(std::uint32_t), "a cubin's attribute");
}

inline void read_own_sections(const elf_file& elf, const std::string& name, architecture target, cubin_kernel& into) {
  // Before CUDA 12.5 the barriers are counted in the flags of the code's section.
  if (const Elf64_Shdr* const code = elf.section(".text." + name)) into.barriers = code->sh_flags >> 20 & 0x7F;
  if (const Elf64_Shdr* const shared = elf.section(".nv.shared." + name)) {
    const std::uint64_t reserved = target.number >= 90 ? 1024 : 0;  // by the system
    into.shared_bytes = shared->sh_size - std::min(shared->sh_size, reserved);
  }
  for_each_attribute(elf.content(".nv.info." + name), [&](attribute what, std::string_view bytes) {
    constexpr std::uint32_t second_instruction = 16;  // the first sets the stack pointer
    if (what == attribute::barrier_count) into.barriers = read<std::uint8_t>(bytes, 0, "the count of barriers");
    if (what == attribute::exit_offsets) {
      into.only_exits = bytes.size() == sizeof(std::uint32_t) && attribute_word(bytes, 0) <= second_instruction;
    }
    if (what == attribute::max_threads || what == attribute::required_threads) {
      into.max_threads = std::uint64_t{attribute_word(bytes, 0)} * attribute_word(bytes, 1) * attribute_word(bytes, 2);
    }
  });
}

using cubin_kernels = support::stable_map<cubin_kernel>;

/// By entry name. Throws `malformed`.
[[nodiscard]] inline cubin_kernels read_cubin(std::string_view bytes, architecture target) {
  const elf_file elf(bytes);
  cubin_kernels kernels;
  support::number_index by_symbol;
  const std::vector<elf_function> functions = elf.functions();
  for (const elf_function& function : functions) {
    if (!function.is_cuda_kernel || !function.is_defined || kernels.find(function.name) != nullptr) continue;
    support::add_new(by_symbol, function.index, kernels.values().size());
    read_own_sections(elf, std::string(function.name), target, kernels.find_or_add(function.name));
  }
  for (const elf_function& function : functions) {
    const std::vector<std::string_view> parts = support::split(function.name, '$');  // $kernel$callee
    cubin_kernel* const caller = parts.size() >= 3 && parts[0].empty() ? kernels.find(parts[1]) : nullptr;
    if (caller != nullptr) caller->holds_callees = true;
  }
  for_each_attribute(elf.content(".nv.info"), [&](attribute what, std::string_view payload) {
    if (what != attribute::register_count && what != attribute::min_stack_size) return;
    const std::size_t owner = support::position_of(by_symbol, attribute_word(payload, 0));
    if (owner == support::not_found) return;
    cubin_kernel& found = kernels.values()[owner];
    (what == attribute::register_count ? found.registers : found.stack_bytes) = attribute_word(payload, 1);
  });
  for (const std::string& name : kernels.index().names()) {
    if (kernels.find(name)->registers == 0) throw malformed("the cubin does not count the registers of " + name);
  }
  return kernels;
}

}  // namespace ktest::detail::binary::nvidia
