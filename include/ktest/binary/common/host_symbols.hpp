// The names of this process's functions, by address.
#pragma once

#include <dlfcn.h>

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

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

/// Reads a file's symbols the first time that an address in it is looked up. dladdr would see only exported ones.
class host_symbols {
 public:
  /// Returns null if the function has no symbol, as in a stripped program.
  [[nodiscard]] const host_symbol* find(const void* function) {
    const auto address = reinterpret_cast<std::uintptr_t>(function);
    if (by_address_.count(address) == 0) {
      for (const loaded_file& file : loaded_files()) {
        if (!file.memory_at(address).empty() && support::add_new(files_read_, file.bias)) add(file);
      }
    }
    // On the host a HIP kernel is a variable, which its library exports under the kernel's name.
    Dl_info exported{};
    if (by_address_.count(address) == 0 && ::dladdr(function, &exported) != 0 && exported.dli_saddr == function) {
      add(address, {exported.dli_sname, "", false});
    }
    const std::size_t found = support::position_of(by_address_, address);
    return found != support::not_found ? &symbols_[found] : nullptr;
  }

 private:
  void add(std::uint64_t address, host_symbol symbol) {
    if (support::add_new(by_address_, address, symbols_.size())) symbols_.add(std::move(symbol));
  }

  void add(const loaded_file& file) {
    try {
      const support::mapped_file content(file.path);
      for (const elf_function& function : elf_file(content.bytes()).functions()) {
        // An undefined symbol has an address if an executable without -pie takes the address of a library's function.
        if (function.address == 0) continue;
        add(file.bias + function.address,
            host_symbol{std::string(function.name), function.is_defined ? file.name : "", function.is_local});
      }
    } catch (const std::runtime_error&) {
      return;  // unreadable symbols are treated like stripped ones
    }
  }

  support::number_index files_read_;  // by load address
  support::number_index by_address_;
  support::stable_list<host_symbol> symbols_;
};

}  // namespace common
}  // namespace ktest::detail::binary
