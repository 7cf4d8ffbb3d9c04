// Translates an optimised module of AMDGPU's LLVM IR to PTX for the simulator. translate_impl.hpp has the definitions.
#pragma once

#include <string>
#include <string_view>

namespace ktest::detail::sim::amdgcn {

/// The module as the optimiser should get it: without the bodies of the library functions that the simulator replaces,
/// and without what would keep functions from being inlined or optimised.
[[nodiscard]] std::string prepare_for_optimiser(std::string_view ir);

/// Throws `std::runtime_error` if the text is no module.
[[nodiscard]] std::string translate_to_ptx(std::string_view ir, unsigned wave_size);

/// The name in that PTX of a kernel or a variable.
[[nodiscard]] std::string translated_name(std::string_view name);

}  // namespace ktest::detail::sim::amdgcn
