// Turns one of the front end's functions into one of HIP's. common/exports.hpp describes how.
#pragma once

#include <ktest/sim/api/common/exports.hpp>
#include <ktest/sim/api/hip/errors.hpp>

namespace ktest::detail::sim::api::hip {

struct runtime_rules {
  using error_code = hipError_t;

  static void begin(const char* /*name*/) {}
  static void succeed() { note_success(); }
  static error_code fail(call& now) { return last_error = handle_exception(now); }
};

template <class Function>
using exported = common::exported_call<runtime_rules, Function>;

}  // namespace ktest::detail::sim::api::hip

/// Under -fgpu-default-stream=per-thread a name ends in _spt.
#define KTEST_DETAIL_CALL_SPT(name, count, function) \
  KTEST_DETAIL_TWINS(export_##name, #name, "_spt", KTEST_DETAIL_LIST_##count, function)
