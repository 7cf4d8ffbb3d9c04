// The executable and the shared libraries of this process, as they are mapped in memory.
#pragma once

#include <link.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/support/file.hpp>

namespace ktest::detail::binary {
inline namespace common {

struct loaded_file {
  std::string name;                        // for messages
  std::string path;                        // to open
  std::uintptr_t bias = 0;                 // what loading added to the addresses in the file
  std::vector<std::string_view> segments;  // the readable ones

  /// The readable memory from the address to the end of its segment. Empty if the address is not in this file.
  [[nodiscard]] std::string_view memory_at(std::uintptr_t address) const {
    for (const std::string_view segment : segments) {
      const std::uintptr_t offset = address - reinterpret_cast<std::uintptr_t>(segment.data());
      if (offset < segment.size()) return segment.substr(offset);
    }
    return {};
  }
};

/// The executable comes first.
[[nodiscard]] inline std::vector<loaded_file> loaded_files() {
  const auto add = [](dl_phdr_info* info, std::size_t, void* list) {
    auto& files = *static_cast<std::vector<loaded_file>*>(list);
    const std::string path = files.empty() ? "/proc/self/exe" : info->dlpi_name;
    if (path.find('/') == std::string::npos) return 0;  // the vDSO has no file
    loaded_file& file = files.emplace_back(loaded_file{support::real_path(path), path, info->dlpi_addr, {}});
    for (std::size_t index = 0; index < info->dlpi_phnum; ++index) {
      const auto& segment = info->dlpi_phdr[index];
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_R) == 0) continue;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
      file.segments.emplace_back(reinterpret_cast<const char*>(file.bias + segment.p_vaddr), segment.p_memsz);
    }
    return 0;
  };
  std::vector<loaded_file> files;
  ::dl_iterate_phdr(add, &files);
  return files;
}

}  // namespace common
}  // namespace ktest::detail::binary
