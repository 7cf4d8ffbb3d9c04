// Finds the device code that is embedded in this process, without the vendor's runtime.
//
// For each .cu file nvcc puts a wrapper, which points at the file's fat binary, into the section .nvFatBinSegment. A
// device link (-rdc) adds one of version 2: its own fat binary holds only cubins, and it lists the fat binaries that
// were linked, which keep their PTX. All their kernels are then registered through that one wrapper. hipcc puts a
// wrapper, which points at an offload bundle, into .hipFatBinSegment.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <ktest/binary/amd/wrappers.hpp>
#include <ktest/binary/common/bytes.hpp>
#include <ktest/binary/common/elf.hpp>
#include <ktest/binary/common/loaded_file.hpp>
#include <ktest/binary/nvidia/wrappers.hpp>
#include <ktest/support/mapped_file.hpp>

namespace ktest::detail::binary {

struct embedded_code {
  std::vector<embedded_module> modules{};
  std::vector<std::string> problems{};         // why some files could not be searched
  std::vector<embedded_module> amd_modules{};  // each has one source, an offload bundle

  [[nodiscard]] bool is_amds() const {
    return !amd_modules.empty() &&
           support::all_of(modules, [](const embedded_module& each) { return each.is_vendors(); });
  }
};

/// Section headers are not mapped, so they are read from the files. The wrappers are read from memory, where their
/// pointers have been relocated.
[[nodiscard]] inline embedded_code find_embedded_code() {
  embedded_code result;
  if (const std::string error = support::proc_error(); !error.empty()) return {{}, {"the program: " + error}};
  bool is_library = false;
  for (const loaded_file& file : loaded_files()) {
    const auto add = [&](std::vector<embedded_module> found, std::vector<embedded_module>& to) {
      for (embedded_module& each : found) {
        each.is_in_library = is_library;
        to.push_back(std::move(each));
      }
    };
    try {
      const support::mapped_file content(file.path);
      const elf_file elf(content.bytes());
      const auto loaded = [&](const char* name) {
        const Elf64_Shdr* const section = elf.section(name);
        return section != nullptr ? slice(file.memory_at(file.bias + section->sh_addr), 0, section->sh_size, name) : "";
      };
      add(nvidia::read_wrappers(file, loaded(".nvFatBinSegment")), result.modules);
      add(amd::read_wrappers(file, loaded(".hipFatBinSegment")), result.amd_modules);
    } catch (const std::runtime_error& error) {
      result.problems.push_back(file.name + ": " + error.what());
    }
    is_library = true;
  }
  return result;
}

}  // namespace ktest::detail::binary
