// The coverage of this process, and the file to which it is added. recorder_impl.hpp has the definitions.
#pragma once

#include <cstdint>
#include <string>

#include <ktest/sim/model/kernel.hpp>

namespace ktest::detail::sim::tools::coverage {

using namespace model;

/// Where the counts go from now on.
void set_file(const std::string& path);

/// A counter for each instruction of a decoded function, in launches of this kernel. The first instruction of each
/// basic block gets a probe.
[[nodiscard]] std::uint64_t* counters_for(const kernel& entry, const function& callee);

/// Turns the kernel's counters into counts of lines. If one has run for the first time the file is written at once, so
/// that a crash loses only repetitions.
void add_counters(const kernel& entry);

/// Makes the lines of a module's functions count as missed until they run. Returns the name of a kernel if the module
/// has no line information, and otherwise nothing. Throws `ptx::syntax_error`.
[[nodiscard]] std::string add_module(const std::string& text);

/// Adds the counts since the last call to those in the file, or replaces those. Returns an error message, or nothing.
[[nodiscard]] std::string write_file(bool replaces);

}  // namespace ktest::detail::sim::tools::coverage
