// What the program's test files register before main.
#pragma once

#include <string>
#include <vector>

#include <ktest/core/backend.hpp>
#include <ktest/core/code_test.hpp>
#include <ktest/core/doctest.hpp>
#include <ktest/core/harness.hpp>
#include <ktest/core/option.hpp>

namespace ktest::detail {

struct core::description {
  doctest::detail::TestCase* decorated;
  std::vector<option> options{};
  code_test code{};
};

namespace runner::execution {

struct registered_test {
  core::test_entry entry;
  std::string name;
  doctest::detail::TestSuite suite;
};

struct registry {
  std::vector<registered_test> tests;
  const core::backend* backend = nullptr;
  const char* conflict = nullptr;  // why no single backend can serve all files
  std::vector<const void*> log_symbols;
  std::vector<core::kernel_registration> kernels;
  bool has_streams = false;  // a file includes <ktest/text_stream.hpp>

  void add_file(const core::backend& table, const void* log_symbol) {
    if (backend != nullptr && backend->made_by != table.made_by) {
      conflict = "this program holds test files for both CUDA and HIP: link one program for each";
    } else if (backend != nullptr && backend->runtime != table.runtime && conflict == nullptr) {
      conflict =
          "this program and a shared library that includes <ktest/ktest.hpp> have a CUDA runtime each: link both with "
          "-cudart shared";
    }
    backend = &table;
    log_symbols.push_back(log_symbol);
  }
};

/// For a mistake that is found outside ktest::run, such as before main. program_impl.hpp defines it.
[[noreturn]] void exit_with_usage_error(const std::string& message);

/// Never destroyed: a static buffer may outlive any other static.
[[nodiscard]] inline registry& program_registry() {
  static registry& only = *new registry;
  return only;
}

}  // namespace runner::execution
}  // namespace ktest::detail
