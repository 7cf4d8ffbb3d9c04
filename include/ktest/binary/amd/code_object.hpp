// An AMD code object: an ELF file with one architecture's machine code, and a metadata note that describes each kernel.
// LLVM's AMDGPUUsage page documents both.
#pragma once

#include <elf.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/binary/amd/message_pack.hpp>
#include <ktest/binary/common/bytes.hpp>
#include <ktest/binary/common/elf.hpp>
#include <ktest/support/ranges.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::binary::amd {

/// Registers and scratch include those of the kernel's callees. Spills do not.
struct amd_kernel {
  std::string name{};
  std::uint64_t vgprs = 0;  // includes the AGPRs where both share one register file
  std::uint64_t agprs = 0;
  std::uint64_t sgprs = 0;
  std::uint64_t spilled_vgprs = 0;
  std::uint64_t spilled_sgprs = 0;
  std::uint64_t scratch_bytes = 0;  // for each lane
  std::uint64_t lds_bytes = 0;
  std::uint64_t wave_size = 0;
  std::uint64_t max_group_size = 0;
  bool has_dynamic_stack = false;  // it recurses or calls through a pointer, so that its scratch has no bound
  bool spans_two_units =
      true;  // WGP mode: from gfx10 on, a workgroup spans two compute units unless built with -mcumode
};

struct code_object {
  unsigned version = 0;
  bool is_optimised = true;
  std::vector<amd_kernel> kernels{};
};

[[nodiscard]] inline amd_kernel read_amd_kernel(message_pack& note) {
  static constexpr struct {
    std::string_view key;
    std::uint64_t amd_kernel::* member;
    bool is_required = true;
  } numbers[] = {{".vgpr_count", &amd_kernel::vgprs},
                 {".agpr_count", &amd_kernel::agprs, false},
                 {".sgpr_count", &amd_kernel::sgprs},
                 {".vgpr_spill_count", &amd_kernel::spilled_vgprs},
                 {".sgpr_spill_count", &amd_kernel::spilled_sgprs},
                 {".private_segment_fixed_size", &amd_kernel::scratch_bytes},
                 {".group_segment_fixed_size", &amd_kernel::lds_bytes},
                 {".wavefront_size", &amd_kernel::wave_size},
                 {".max_flat_workgroup_size", &amd_kernel::max_group_size}};
  amd_kernel kernel;
  std::vector<std::string_view> keys;
  note.map([&](std::string_view key) {
    keys.push_back(key);
    for (const auto& number : numbers) {
      if (number.key == key) return void(kernel.*number.member = note.number());
    }
    if (key == ".name") return void(kernel.name = note.text());
    if (key == ".uses_dynamic_stack") return void(kernel.has_dynamic_stack = note.boolean());
    if (key == ".workgroup_processor_mode") return void(kernel.spans_two_units = note.boolean());
    note.skip();
  });

  // A missing figure must not be read as 0, which is within every budget.
  if (kernel.name.empty()) throw malformed("the metadata note has a kernel with no name");
  for (const auto& number : numbers) {
    if (!number.is_required || support::has(keys, number.key)) continue;
    throw malformed("the metadata note gives no " + std::string(number.key) + " for " + kernel.name);
  }
  if (kernel.wave_size != 32 && kernel.wave_size != 64) {
    throw malformed("the metadata note gives " + kernel.name + " waves of " + std::to_string(kernel.wave_size) +
                    " lanes");
  }
  return kernel;
}

/// Reads a section of ELF notes.
[[nodiscard]] inline std::vector<amd_kernel> read_amd_kernels(std::string_view notes) {
  constexpr const char* what = "the metadata note";
  constexpr std::uint32_t metadata_type = 32;
  const auto padded = [](std::uint64_t size) { return (size + 3) / 4 * 4; };
  std::vector<amd_kernel> kernels;
  bool has_list = false;
  for (std::uint64_t offset = 0; offset < notes.size();) {
    const auto header = read<Elf64_Nhdr>(notes, offset, what);
    const std::string_view owner = until_nul(slice(notes, offset += sizeof header, header.n_namesz, what));
    message_pack note(slice(notes, offset += padded(header.n_namesz), header.n_descsz, what), what);
    offset += padded(header.n_descsz);
    if (owner != "AMDGPU" || header.n_type != metadata_type) continue;
    note.map([&](std::string_view key) {
      if (key != "amdhsa.kernels") return note.skip();
      has_list = true;
      note.array([&] { kernels.push_back(read_amd_kernel(note)); });
    });
  }
  if (!has_list) throw malformed("the code object has no metadata note that lists its kernels");
  return kernels;
}

/// Throws `malformed`.
[[nodiscard]] inline code_object read_code_object(std::string_view bytes) {
  constexpr unsigned char hsa = 64;
  constexpr unsigned oldest = 3, newest = 6;
  const elf_file elf(bytes);
  const auto header = read<Elf64_Ehdr>(bytes, 0, "the ELF header");
  if (header.e_machine != EM_AMDGPU || header.e_ident[EI_OSABI] != hsa) throw malformed("it is no AMD code object");

  code_object result;
  result.version = header.e_ident[EI_ABIVERSION] + 2U;
  if (result.version < oldest || result.version > newest) {
    throw malformed("the code object has the unknown version " + std::to_string(result.version) +
                    "; build with -mcode-object-version=N, for an N from " + std::to_string(oldest) + " to " +
                    std::to_string(newest));
  }
  result.kernels = read_amd_kernels(elf.content(".note"));

  // The -O level is not recorded. But all HIP code gets this function and the device library's constants, and the
  // optimiser removes both, or only the constants under -fgpu-rdc.
  const std::string_view names = elf.content(".strtab");
  result.is_optimised = !support::contains(names, "__cxa_deleted_virtual") || !support::contains(names, "__oclc_");
  return result;
}

}  // namespace ktest::detail::binary::amd
