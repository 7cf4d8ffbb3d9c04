// The PTX behind a cubin. The simulator runs no machine code, but programs that compile at run time mostly load that.
#pragma once

#include <dlfcn.h>
#include <elf.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>

#include <ktest/binary/common/elf.hpp>
#include <ktest/binary/common/loaded_file.hpp>
#include <ktest/sim/api/cudart/errors.hpp>

namespace ktest::detail::sim::api::cudart {

/// CUDA's calls take a cubin with no length. It ends with its table of sections or of segments.
[[nodiscard]] inline std::string_view cubin_at(const char* start) {
  Elf64_Ehdr header{};
  std::memcpy(&header, start, sizeof header);
  return {start, std::max(header.e_shoff + std::size_t{header.e_shnum} * header.e_shentsize,
                          header.e_phoff + std::size_t{header.e_phnum} * header.e_phentsize)};
}

/// What NVRTC has compiled in this process, by the hash of the cubin.
[[nodiscard]] inline number_map<std::string>& compiled_ptx(call& now) {
  static auto& all = *new number_map<std::string>;
  static_cast<void>(now.host());  // for its lock
  return all;
}

/// NVRTC's own definition. It may have been loaded by dlopen, for a single library.
template <class Function>
[[nodiscard]] Function* find_in_nvrtc(const char* name) {
  void* found = ::dlsym(RTLD_NEXT, name);
  for (const binary::loaded_file& file : binary::loaded_files()) {
    if (found != nullptr || !support::contains(file.path, "/libnvrtc")) continue;
    if (void* const library = ::dlopen(file.path.c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
      found = ::dlsym(library, name);
      ::dlclose(library);
    }
  }
  return reinterpret_cast<Function*>(found);
}

/// Does what nvrtcGetCUBIN does, and remembers the cubin's PTX.
inline int get_cubin_from_nvrtc(void* program, char* cubin) {
  constexpr int internal_error = 11;
  auto* const get_cubin = find_in_nvrtc<int(void*, char*)>("nvrtcGetCUBIN");
  auto* const get_cubin_size = find_in_nvrtc<int(void*, std::size_t*)>("nvrtcGetCUBINSize");
  auto* const get_ptx = find_in_nvrtc<int(void*, char*)>("nvrtcGetPTX");
  auto* const get_ptx_size = find_in_nvrtc<int(void*, std::size_t*)>("nvrtcGetPTXSize");
  if (get_cubin == nullptr || get_cubin_size == nullptr || get_ptx == nullptr || get_ptx_size == nullptr)
    return internal_error;
  if (const int status = get_cubin(program, cubin)) return status;

  std::size_t bytes = 0;
  if (calls_are_forbidden || get_cubin_size(program, &bytes) != 0 || bytes == 0) return 0;
  if (get_ptx_size(program, &bytes) != 0 || bytes <= 1) return 0;
  std::string text(bytes, '\0');
  if (get_ptx(program, text.data()) != 0) return 0;
  call now("nvrtcGetCUBIN", default_stream::legacy);
  compiled_ptx(now)[std::hash<std::string_view>()(cubin_at(cubin))] = binary::until_nul(text);
  return 0;
}

/// Under -lineinfo and -G ptxas keeps the PTX in the cubin, a line to a string, though without the source's lines.
[[nodiscard]] inline std::string ptx_of_cubin(call& now, std::string_view cubin) {
  if (const auto known = compiled_ptx(now).find(std::hash<std::string_view>()(cubin))) return *known;
  std::string text(binary::elf_file(cubin).content(".nv_debug_ptx_txt"));
  if (text.empty())
    throw unsupported_feature("machine code: load PTX instead of a cubin, or compile the cubin with -lineinfo");
  std::replace(text.begin(), text.end(), '\0', '\n');
  return text;
}

}  // namespace ktest::detail::sim::api::cudart
