// Whether all of the program's device code reaches this simulator, and was built for the CUDA that it implements.
// Either mistake would otherwise go unnoticed: kernels would not be simulated, or structures be filled in wrongly.
#pragma once

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/binary/common/elf.hpp>
#include <ktest/binary/embedded_code.hpp>
#include <ktest/binary/nvidia/fat_binary.hpp>
#include <ktest/sim/device/messages.hpp>
#include <ktest/support/glob.hpp>
#include <ktest/support/mapped_file.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::api::cudart {

inline constexpr const char* exemptions_variable = "KTEST_SIM_EXEMPT_FILES";

/// Each of NVIDIA's libraries holds a runtime of its own. Many programs link them and never call them.
[[nodiscard]] inline bool is_exempt(const binary::embedded_module& code) {
  const char* const given = std::getenv(exemptions_variable);
  const std::vector<std::string_view> patterns = support::split(given != nullptr ? given : "", ',');
  const std::string_view path = code.file;
  return code.is_vendors() || std::any_of(patterns.begin(), patterns.end(), [&](std::string_view pattern) {
           return support::glob_matches(support::trim(pattern), path.substr(path.rfind('/') + 1));
         });
}

[[nodiscard]] inline bool lies_in_simulators_file(const void* address) {
  Dl_info theirs{};
  Dl_info ours{};
  ::dladdr(address, &theirs);
  ::dladdr(exemptions_variable, &ours);
  return theirs.dli_fbase == ours.dli_fbase;
}

/// Why the module's calls go to NVIDIA's runtime, if they do.
[[nodiscard]] inline std::optional<std::string> find_other_runtime(const binary::embedded_module& code) {
  constexpr const char* first_call = "__cudaRegisterFatBinary";
  if (lies_in_simulators_file(code.wrapper)) return std::nullopt;
  const support::mapped_file content(code.file);
  if (!support::contains(binary::elf_file(content.bytes()).content(".dynstr"), first_call)) {
    return "holds a CUDA runtime of its own, so its kernels would not be simulated: link it with -cudart shared, or in "
           "CMake with CUDA_RUNTIME_LIBRARY Shared";
  }
  if (lies_in_simulators_file(::dlsym(RTLD_DEFAULT, first_call))) return std::nullopt;
  return "finds NVIDIA's runtime and not the simulator: link the program with -rdynamic, or preload the simulator";
}

/// PTX 8 came with CUDA 12, and PTX 9 with CUDA 13.
[[nodiscard]] inline std::optional<std::string> find_other_toolkit(const binary::embedded_module& code) {
  for (const std::string_view source : code.sources) {
    for (const binary::nvidia::image& each : binary::nvidia::read_fat_binary(source)) {
      const unsigned ptx =
          binary::read<binary::nvidia::image_header>(each.record, 0, "an image's header").code_version >> 16;
      if (each.kind != binary::nvidia::image_kind::ptx || ptx + 4 == CUDART_VERSION / 1000) continue;
      return "was built with CUDA " + std::to_string(ptx + 4) + ", and the simulator with CUDA " +
             std::to_string(CUDART_VERSION / 1000) + ": compile the simulator with that toolkit's headers";
    }
  }
  return std::nullopt;
}

/// Structures and parameters differ between CUDA 12 and 13, so preloading the wrong simulator would corrupt memory.
inline void check_runtime_version() {
  const std::string other = CUDART_VERSION >= 13000 ? "12" : "13";
  if (::dlopen(("libcudart.so." + other).c_str(), RTLD_LAZY | RTLD_NOLOAD) == nullptr) return;
  device::exit_for_wrong_usage("this program uses CUDA " + other +
                               ": compile the simulator with that toolkit's headers");
}

/// Whether this is only the libcuda.so.1 that a program asks for which has the simulator linked in as well.
[[nodiscard]] inline bool is_second_copy() {
  const binary::loaded_file program = binary::loaded_files().front();
  const auto holds = [&](const void* address) {
    return !program.memory_at(reinterpret_cast<std::uintptr_t>(address)).empty();
  };
  return !holds(exemptions_variable) && holds(::dlsym(RTLD_DEFAULT, "cuGetExportTable"));
}

/// Exits at the first file that has either mistake.
inline void check_linkage() {
  if (is_second_copy()) return;
  for (const binary::embedded_module& code : binary::find_embedded_code().modules) {
    if (is_exempt(code)) continue;
    std::optional<std::string> fault;
    try {
      fault = find_other_runtime(code);
      if (!fault) fault = find_other_toolkit(code);
    } catch (const std::runtime_error&) {
      continue;  // code that cannot be read is reported when it is launched
    }
    if (!fault) continue;
    device::exit_for_wrong_usage(code.file + " " + *fault + ". If its kernels do not matter, name it in " +
                                 exemptions_variable + ".");
  }
}

}  // namespace ktest::detail::sim::api::cudart
