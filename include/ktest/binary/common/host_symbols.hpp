// The names of this process's functions, by address.
#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include <ktest/binary/common/elf.hpp>
#include <ktest/binary/common/loaded_file.hpp>
#include <ktest/support/mapped_file.hpp>

namespace ktest::detail::binary {
inline namespace common {

struct host_symbol {
  std::string name;
  std::string file;  // the executable or library that defines it; empty when that is unknown
  bool is_local;
};

/// Reads a file's symbols when an address in it is first asked for. dladdr would see only the exported ones.
class host_symbols {
 public:
  /// Null when the function has no symbol, as in a stripped program.
  [[nodiscard]] const host_symbol* find(const void* function) {
    const auto address = reinterpret_cast<std::uintptr_t>(function);
    if (symbols_.count(address) == 0) {
      for (const loaded_file& file : loaded_files()) {
        if (!file.memory_at(address).empty() && files_read_.insert(file.path).second) add(file);
      }
    }
    // To the host a HIP kernel is a variable, which its library exports under the kernel's name.
    Dl_info exported{};
    if (symbols_.count(address) == 0 && ::dladdr(function, &exported) != 0 && exported.dli_saddr == function) {
      symbols_[address] = {exported.dli_sname, "", false};
    }
    const auto found = symbols_.find(address);
    return found != symbols_.end() ? &found->second : nullptr;
  }

 private:
  void add(const loaded_file& file) {
    try {
      const support::mapped_file content(file.path);
      for (const elf_function& function : elf_file(content.bytes()).functions()) {
        // An undefined symbol has an address where an executable without -pie takes that of a library's function.
        if (function.address == 0) continue;
        symbols_.try_emplace(
            file.bias + function.address,
            host_symbol{std::string(function.name), function.is_defined ? file.name : "", function.is_local});
      }
    } catch (const std::runtime_error&) {
      return;  // to the caller, symbols that cannot be read are as good as stripped
    }
  }

  std::unordered_set<std::string> files_read_;
  std::unordered_map<std::uintptr_t, host_symbol> symbols_;
};

}  // namespace common
}  // namespace ktest::detail::binary
