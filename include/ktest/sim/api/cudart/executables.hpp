// Instantiating and updating graphs.
#pragma once

#include <ktest/sim/api/common/node_work.hpp>
#include <ktest/sim/api/cudart/errors.hpp>
#include <ktest/sim/device/executables.hpp>
#include <ktest/sim/device/graph_update.hpp>

namespace ktest::detail::sim::api::cudart {

inline void instantiate_graph(call& now, cudaGraphExec_t* result, cudaGraph_t handle, unsigned long long flags) {
  require(result != nullptr);
  require_only(flags, cudaGraphInstantiateFlagAutoFreeOnLaunch | cudaGraphInstantiateFlagUpload |
                          cudaGraphInstantiateFlagDeviceLaunch | cudaGraphInstantiateFlagUseNodePriority);
  if ((flags & cudaGraphInstantiateFlagDeviceLaunch) != 0) {
    require((flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) == 0);
    throw unsupported_feature("graphs that a kernel launches");
  }
  *result = instantiate(now, handle, (flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0, flags);
}

inline void instantiate_with_parameters(call& now, cudaGraphExec_t* result, cudaGraph_t handle,
                                        cudaGraphInstantiateParams* parameters) {
  given(parameters).errNode_out = nullptr;
  parameters->result_out = cudaGraphInstantiateError;
  try {
    instantiate_graph(now, result, handle, parameters->flags);
  } catch (const cycle_error& found) {
    parameters->result_out = cudaGraphInstantiateInvalidStructure;
    parameters->errNode_out = now.device().graphs.at(handle)->handle_of(found.through);
    throw;
  }
  parameters->result_out = cudaGraphInstantiateSuccess;
}

inline void get_executable_flags(call& now, cudaGraphExec_t handle, unsigned long long* result) {
  given(result) =
      now.device().executables.at(handle)->flags & ~static_cast<unsigned long long>(cudaGraphInstantiateFlagUpload);
}

inline void update_executable(call& now, cudaGraphExec_t handle, cudaGraph_t from,
                              cudaGraphExecUpdateResultInfo* outcome) {
  given(outcome) = {cudaGraphExecUpdateError, nullptr, nullptr};
  // In the order of `update_failure`.
  constexpr cudaGraphExecUpdateResult results[] = {
      cudaGraphExecUpdateSuccess, cudaGraphExecUpdateErrorTopologyChanged, cudaGraphExecUpdateErrorNodeTypeChanged,
      cudaGraphExecUpdateErrorAttributesChanged, cudaGraphExecUpdateErrorParametersChanged};
  const update_result done = update(*now.device().executables.at(handle)->body, *now.device().graphs.at(from));
  *outcome = {results[static_cast<int>(done.failure)], done.node, done.dependency};
  require(outcome->result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
}

}  // namespace ktest::detail::sim::api::cudart
