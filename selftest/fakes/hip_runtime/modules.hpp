// The program's kernels and variables. As in the real runtime, a kernel's limits come from the program's own code
// object for the device. Its instructions come from the library that retarget.py made of the same file's IR.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <ktest/binary/amd/code_object.hpp>
#include <ktest/binary/amd/offload_bundle.hpp>
#include <ktest/binary/amd/wrappers.hpp>
#include <ktest/binary/common/loaded_file.hpp>

namespace stand_in {

namespace binary = ktest::detail::binary;

/// One file's IR, compiled for the host.
struct host_module {
  std::map<std::string, void*> symbols;
  char* lds;
  char* lds_end;
};

struct module {
  const binary::amd::bundle_wrapper* wrapper;
  std::map<const void*, std::string> names{};  // of kernels and variables, by their addresses on the host
  std::vector<binary::amd::amd_kernel> kernels{};
  const host_module* code = nullptr;  // null if it has none for the device
};

struct kernel {
  const binary::amd::amd_kernel& facts;
  void (*entry)(void**);
  const host_module& code;
};

[[noreturn]] inline void give_up(const std::string& why) {
  std::fprintf(stderr, "the stand-in for HIP %s\n", why.c_str());
  std::_Exit(EXIT_FAILURE);
}

struct program {
  std::deque<module> modules;
  std::deque<host_module> host_modules;

  /// False if a module has no code for the processor.
  bool load(const std::string& processor) {
    bool is_whole = true;
    for (module& each : modules) is_whole = load(each, processor) && is_whole;
    return is_whole;
  }

  [[nodiscard]] void* symbol(const void* address) const {
    const module* const owner = owner_of(address);
    return owner != nullptr ? owner->code->symbols.at(owner->names.at(address)) : nullptr;
  }

  [[nodiscard]] std::optional<kernel> find_kernel(const void* address) const {
    const module* const owner = owner_of(address);
    if (owner == nullptr) return std::nullopt;
    const auto is_it = [&](const binary::amd::amd_kernel& each) { return each.name == owner->names.at(address); };
    return kernel{*std::find_if(owner->kernels.begin(), owner->kernels.end(), is_it),
                  reinterpret_cast<void (*)(void**)>(symbol(address)), *owner->code};
  }

 private:
  [[nodiscard]] const module* owner_of(const void* address) const {
    for (const module& each : modules) {
      if (each.code != nullptr && each.names.count(address) != 0) return &each;
    }
    return nullptr;
  }

  bool load(module& one, const std::string& processor) {
    const binary::loaded_file file = binary::loaded_files().front();
    const std::vector<binary::amd::bundle_entry> entries =
        binary::amd::read_bundle(file.memory_at(one.wrapper->bundle));
    const auto suits = [&](const binary::amd::bundle_entry& entry) { return entry.processor() == processor; };
    const auto entry = std::find_if(entries.begin(), entries.end(), suits);
    if (entry == entries.end()) return false;
    one.kernels = binary::amd::read_code_object(entry->content).kernels;

    const char* const folder = std::getenv("STAND_IN_KERNELS");
    const std::string path =
        (folder != nullptr ? folder : ".") + file.name.substr(file.name.rfind('/')) + "." + processor + ".so";
    if (::dlopen(path.c_str(), RTLD_NOW) == nullptr) give_up(std::string("cannot load the kernels: ") + ::dlerror());
    for (const host_module& candidate : host_modules) {
      const auto is_there = [&](const auto& named) { return candidate.symbols.count(named.second) != 0; };
      if (std::all_of(one.names.begin(), one.names.end(), is_there)) one.code = &candidate;
    }
    if (one.code == nullptr) give_up("finds that " + path + " was made from other code than the program");
    return true;
  }
};

/// Made on first use, which is before this library's own initialisers if the program's come first.
inline program& this_program() {
  static program& only = *new program;
  return only;
}

}  // namespace stand_in
