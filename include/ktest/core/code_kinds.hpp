// The kinds of subject, view and expectation that a test of generated code is made of.
#pragma once

namespace ktest::detail::core {

enum class subject_kind { kernel, function, kernels, source, file, folder };

/// The form of the code that a test checks. `messages` and `errors` are the compiler's diagnostics, for a source that
/// must compile and for one that must not.
enum class view { ptx, sass, amdgcn, resources, ir, messages, errors };

/// The name of the function that made an expectation, such as "has_no". It selects a row of the table in
/// codegen/evaluate/expectation_types.hpp.
struct expectation_kind {
  const char* name;

  static const expectation_kind directives;  // a plain string
};

inline constexpr expectation_kind expectation_kind::directives{"directives"};

/// How the file that holds a test was compiled.
struct translation_unit {
  const char* main_file = "";
  const char* architectures = "";  // nvcc's list: "750,900"
};

}  // namespace ktest::detail::core
