// Finds the user's line in a stack of the host's, with binutils' addr2line. Without -g it finds only the function.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/binary/common/bytes.hpp>
#include <ktest/binary/common/elf.hpp>
#include <ktest/binary/common/loaded_file.hpp>
#include <ktest/binary/common/programs.hpp>
#include <ktest/sim/tools/report/backtraces.hpp>
#include <ktest/sim/tools/report/host_stack.hpp>
#include <ktest/support/mapped_file.hpp>
#include <ktest/support/run_tool.hpp>

namespace ktest::detail::sim::tools::report {

/// Whether the frame belongs to the simulator, to a stub of nvcc's, or to a library that makes calls for the user.
[[nodiscard]] inline bool is_library_frame(const stack_entry& frame) {
  const std::string name = qualified_name(frame.function, false);
  for (const char* const prefix :
       {"ktest::", "doctest::", "std::", "cuda::", "cub::", "thrust::", "rocprim::", "hipcub::", "__", "_start"}) {
    if (support::starts_with(name, prefix)) return true;
  }
  const std::size_t prefix = support::starts_with(name, "cuda")  ? 4
                             : support::starts_with(name, "hip") ? 3
                             : support::starts_with(name, "cu")  ? 2
                                                                 : 0;
  const bool is_api_call = prefix != 0 && name[prefix] >= 'A' && name[prefix] <= 'Z';
  const bool is_stub =
      support::contains(frame.function, "__device_stub__") || support::ends_with(frame.file, ".stub.c");
  return is_api_call || is_stub || name == "??" || is_library_header(frame.file);
}

class host_lines {
 public:
  /// The innermost frame that the user wrote; its function is empty if there is none. A launch passes through a stub
  /// that has the kernel's name.
  [[nodiscard]] stack_entry find(const host_stack& stack, const std::string& kernel = "") {
    resolve(stack);
    const std::string stub = kernel.empty() ? "" : qualified_name(kernel, false);
    for (int index = 0; index < stack.size; ++index) {
      for (const stack_entry& each : user_frames_[address_of(stack, index)]) {
        if (stub.empty() || qualified_name(each.function, false) != stub) return each;
      }
    }
    return {};
  }

 private:
  /// Within the call instruction.
  [[nodiscard]] static std::uintptr_t address_of(const host_stack& stack, int index) {
    return reinterpret_cast<std::uintptr_t>(stack.frames[index]) - 1;
  }

  void resolve(const host_stack& stack) {
    std::vector<std::uint64_t> unknown;
    for (int index = 0; index < stack.size; ++index) {
      if (user_frames_.try_emplace(address_of(stack, index)).second) unknown.push_back(address_of(stack, index));
    }
    if (unknown.empty()) return;
    std::vector<std::string> candidates = binary::path_folders();
    for (std::string& each : candidates) each += "/addr2line";
    const std::vector<std::string> programs = binary::distinct_programs(candidates);
    if (programs.empty()) return;
    for (const binary::loaded_file& file : binary::loaded_files()) {
      if (support::contains(file.name, "/libc.so") || support::contains(file.name, "/libstdc++.so")) continue;
      support::tool_call run{programs.front(), {"--addresses", "--functions", "--inlines", "--exe=" + file.name}};
      for (const std::uint64_t address : unknown) {
        if (!file.memory_at(address).empty()) run.input += binary::hexadecimal(address - file.bias) + "\n";
      }
      if (!run.input.empty()) read_output(support::run_tool(run).output, file);
    }
  }

  /// Without them addr2line names the nearest exported function, which is seldom the right one.
  [[nodiscard]] static bool has_symbols(const binary::loaded_file& file) {
    try {
      const support::mapped_file content(file.path);
      return binary::elf_file(content.bytes()).section(".symtab") != nullptr;
    } catch (const std::runtime_error&) {
      return false;
    }
  }

  /// Each address is followed by two lines for each function there: its name, and "FILE:LINE".
  void read_output(std::string_view output, const binary::loaded_file& file) {
    const bool knows_functions = has_symbols(file);
    std::vector<stack_entry>* frames = nullptr;
    std::string function;
    for (const std::string_view line : support::lines(output)) {
      if (support::starts_with(line, "0x")) {
        frames = &user_frames_[file.bias + std::strtoull(std::string(line).c_str(), nullptr, 16)];
      } else if (frames == nullptr || support::contains(line, "addr2line: ")) {
        continue;  // a warning
      } else if (function.empty()) {
        function = line.substr(0, line.find('.'));  // without a suffix such as .cold
      } else {
        const std::size_t colon = line.rfind(':');
        const std::uint64_t number = std::strtoull(line.data() + colon + 1, nullptr, 10);
        const stack_entry frame{function, number != 0 ? std::string(line.substr(0, colon)) : "", number};
        if ((knows_functions || number != 0) && !is_library_frame(frame)) frames->push_back(frame);
        function.clear();
      }
    }
  }

  std::map<std::uint64_t, std::vector<stack_entry>> user_frames_;  // by address; the innermost inlined function first
};

}  // namespace ktest::detail::sim::tools::report
