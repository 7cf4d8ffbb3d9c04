// A test of generated code, as the user described it.
#pragma once

#include <string>
#include <vector>

#include <ktest/core/code_kinds.hpp>

namespace ktest::detail::core {

/// The code that a test checks.
struct subject {
  using kind = subject_kind;

  kind what = kind::kernel;
  const void* kernel = nullptr;  // the kernel's address on the host
  std::string name{};            // a pattern over the kernels' qualified names, or a path
  std::string text{};            // kind::source
};

/// What must hold for that code.
struct expectation {
  expectation_kind what = expectation_kind::directives;
  std::string text;       // the directives, a pattern, architectures, flags or a path
  long long count = 0;    // a number of matches, a budget's bound, or a block size
  double fraction = 0;    // for min_occupancy
  int line = 0;           // in a suite's file; 0 for a macro's argument
  std::string folder{};   // where its relative paths start, once that is known
  std::string comment{};  // as written in a suite's file
  long long bytes = 0;    // for min_occupancy: of dynamic shared memory
};

struct code_test {
  subject code;
  std::vector<expectation> expectations;
  view looked_at = view::ptx;
};

/// What the compiler's start-up code told the vendor's runtime about one kernel.
struct kernel_registration {
  const void* kernel;      // the kernel's address on the host
  const char* entry_name;  // its name in device code
  const void* fat_binary;  // the wrapper of the module that holds it, or null when that is unknown
};

}  // namespace ktest::detail::core
