// Defines the driver's functions, their table for cuGetProcAddress, and the runtime's calls that look into it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>

#include <ktest/sim/api/cuda_driver/define.hpp>
#include <ktest/sim/api/cuda_driver/devices.hpp>
#include <ktest/sim/api/cuda_driver/entry_points.hpp>
#include <ktest/sim/api/cuda_driver/error_names.hpp>
#include <ktest/sim/api/cuda_driver/graphs.hpp>
#include <ktest/sim/api/cuda_driver/kernels.hpp>
#include <ktest/sim/api/cuda_driver/memory.hpp>
#include <ktest/sim/api/cuda_driver/modules.hpp>
#include <ktest/sim/api/cuda_driver/tensor_maps.hpp>
#include <ktest/sim/api/cuda_driver/textures.hpp>
#include <ktest/sim/api/cudart/batches.hpp>
#include <ktest/sim/api/cudart/capture.hpp>
#include <ktest/sim/api/cudart/events.hpp>
#include <ktest/sim/api/cudart/executables.hpp>
#include <ktest/sim/api/cudart/pool_attributes.hpp>

// NOLINTBEGIN(bugprone-macro-parentheses, misc-definitions-in-headers, readability-duplicate-include)
namespace ktest::detail::sim::api::cuda_driver {

// A name is only ever pasted or quoted, and never passed on: cuda.h defines many of them as macros.
#define KTEST_DETAIL_DRIVER(name, form, since, twin, state, count, function)                                \
  KTEST_DETAIL_DEFINE_DRIVER(export_##name##form, #name #form, #name, default_stream::legacy, needs::state, \
                             KTEST_DETAIL_LIST_##count, function)                                           \
  KTEST_DETAIL_TWIN_##twin(export_##name##form, #name #form, #name, needs::state, KTEST_DETAIL_LIST_##count, function)
#define KTEST_DETAIL_LACKS(symbol)                                                                      \
  KTEST_DETAIL_DEFINE_DRIVER(export_##symbol, #symbol, #symbol, default_stream::legacy, needs::nothing, \
                             KTEST_DETAIL_LIST_0, unsupported_call)
#include <ktest/sim/api/cuda_driver/supported.def>
#include <ktest/sim/api/cuda_driver/unsupported.def>
#undef KTEST_DETAIL_DRIVER
#undef KTEST_DETAIL_LACKS

const entry_point* entry_point_at(std::size_t index) {
  using any_function = void (*)();
#define KTEST_DETAIL_DRIVER(name, form, since, twin, state, count, function) \
  {#name #form, since, reinterpret_cast<any_function>(export_##name##form),  \
   reinterpret_cast<any_function>(export_##name##form##_twin)},
#define KTEST_DETAIL_LACKS(symbol) \
  {#symbol, 0, reinterpret_cast<any_function>(export_##symbol), reinterpret_cast<any_function>(export_##symbol)},
  static const entry_point all[] = {
#include <ktest/sim/api/cuda_driver/supported.def>
#include <ktest/sim/api/cuda_driver/unsupported.def>
  };
#undef KTEST_DETAIL_DRIVER
#undef KTEST_DETAIL_LACKS
  return index < std::size(all) ? &all[index] : nullptr;
}

namespace for_runtime {

using cudart::exports::exported;

KTEST_DETAIL_CALL_PTSZ(cudaGetDriverEntryPoint, 4, get_entry_point)
KTEST_DETAIL_CALL_PTSZ(cudaGetDriverEntryPointByVersion, 5, get_proc_address)

}  // namespace for_runtime
}  // namespace ktest::detail::sim::api::cuda_driver
// NOLINTEND(bugprone-macro-parentheses, misc-definitions-in-headers, readability-duplicate-include)
