// How errors inside the matcher are tied to the directive that caused them.
#pragma once

#include <stdexcept>
#include <string>

#include <ktest/match/match.hpp>

namespace ktest::detail::match {

/// Thrown by code that does not know which directive it is working on. It never leaves the matcher.
struct check_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A directive's line number and text.
struct origin {
  int line = 0;
  std::string written;
};

/// Does the work, and turns a `check_error` into a `diagnostic` for this directive.
template <class Work>
decltype(auto) at_directive(const origin& where, const Work& work) {
  try {
    return work();
  } catch (const check_error& problem) {
    throw diagnostic{where.line, where.written, problem.what()};
  }
}

}  // namespace ktest::detail::match
