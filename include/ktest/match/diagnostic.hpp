// What the matcher says when a directive is malformed or does not hold.
#pragma once

#include <stdexcept>
#include <string>

namespace ktest::detail::match {

struct diagnostic {
  int line;               // of the directive within the directives' text, from 0
  std::string directive;  // that line as written, trimmed
  std::string message;    // several lines: what went wrong, and the code around the place or the remedy
};

/// Thrown by code that knows a message but not its directive. It never leaves the matcher.
struct fault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A directive's place in the directives' text.
struct origin {
  int line = 0;
  std::string written;
};

/// A fault together with its directive. It never leaves the matcher either.
struct located_fault {
  diagnostic report;
};

/// Does the work, and lays any fault in it on the directive at this origin.
template <class Work>
decltype(auto) on_behalf_of(const origin& where, const Work& work) {
  try {
    return work();
  } catch (const fault& problem) {
    throw located_fault{{where.line, where.written, problem.what()}};
  }
}

}  // namespace ktest::detail::match
