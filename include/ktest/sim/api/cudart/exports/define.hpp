// Turns one of the front end's functions into one of CUDA's. common/exports.hpp describes how.
#pragma once

#include <ktest/sim/api/common/exports.hpp>
#include <ktest/sim/api/cudart/errors.hpp>
#include <ktest/sim/api/cudart/runtime_use.hpp>

namespace ktest::detail::sim::api::cudart::exports {

struct runtime_rules {
  using error_code = cudaError_t;

  static void begin(const char* name) { runtime_use::note(name); }
  static void succeed() {}
  static error_code fail(call& now) { return last_error = handle_exception(now); }
};

template <class Function>
using exported = common::exported_call<runtime_rules, Function>;

}  // namespace ktest::detail::sim::api::cudart::exports

// NOLINTBEGIN(bugprone-macro-parentheses, misc-definitions-in-headers): only one file includes these definitions
/// Under `--default-stream per-thread` a name ends in _ptsz or _ptds.
#define KTEST_DETAIL_CALL_PTSZ(name, count, function) \
  KTEST_DETAIL_TWINS(export_##name, #name, "_ptsz", KTEST_DETAIL_LIST_##count, function)
#define KTEST_DETAIL_CALL_PTDS(name, count, function) \
  KTEST_DETAIL_TWINS(export_##name, #name, "_ptds", KTEST_DETAIL_LIST_##count, function)

#define KTEST_DETAIL_UNSUPPORTED_PTSZ(name) \
  KTEST_DETAIL_TWINS(export_##name, #name, "_ptsz", KTEST_DETAIL_LIST_0, unsupported_call)
#define KTEST_DETAIL_UNSUPPORTED_PTDS(name) \
  KTEST_DETAIL_TWINS(export_##name, #name, "_ptds", KTEST_DETAIL_LIST_0, unsupported_call)
// NOLINTEND(bugprone-macro-parentheses, misc-definitions-in-headers)
