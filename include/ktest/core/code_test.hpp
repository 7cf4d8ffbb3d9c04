// A test of generated code, as the user described it.
#pragma once

#include <string>
#include <vector>

namespace ktest::detail::core {

/// Whose code is looked at.
struct subject {
  enum class kind { kernel, kernels };

  kind what = kind::kernel;
  const void* kernel = nullptr;  // kind::kernel: the address by which the host knows it
  std::string pattern{};         // kind::kernels: a pattern over qualified names
};

/// What must hold for that code.
struct expectation {
  enum class kind { directives, has, has_no, has_count, arch };

  kind what = kind::directives;
  std::string text;     // the directives, the one pattern, or the architectures
  long long count = 0;  // kind::has_count
};

struct code_test {
  subject code;
  std::vector<expectation> expectations;
};

/// What the compiler's start-up code told the vendor's runtime about one kernel.
struct kernel_registration {
  const void* kernel;      // the address by which the host knows it
  const char* entry_name;  // its name in device code
  const void* fat_binary;  // the wrapper of the module that holds it, or null when that is unknown
};

}  // namespace ktest::detail::core
