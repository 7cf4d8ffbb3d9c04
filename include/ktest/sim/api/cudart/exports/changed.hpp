// The calls whose parameters CUDA 13 changed under the same name.
#pragma once

#include <ktest/sim/api/common/nodes.hpp>
#include <ktest/sim/api/cudart/batches.hpp>
#include <ktest/sim/api/cudart/capture.hpp>
#include <ktest/sim/api/cudart/exports/define.hpp>
#include <ktest/sim/api/cudart/managed.hpp>
#include <ktest/sim/api/cudart/node_work.hpp>

namespace ktest::detail::sim::api::cudart::exports {

#if CUDART_VERSION < 13000

KTEST_DETAIL_CALL_PTSZ(cudaMemPrefetchAsync, 4, prefetch_to_device)
KTEST_DETAIL_CALL(cudaMemAdvise, 4, advise_for_device)
KTEST_DETAIL_CALL_PTSZ(cudaMemcpyBatchAsync, 9, copy_ranges_with_index)
KTEST_DETAIL_CALL_PTSZ(cudaMemcpy3DBatchAsync, 5, copy_boxes_with_index)
KTEST_DETAIL_CALL_PTSZ(cudaStreamGetCaptureInfo, 3, get_capture_status_and_id)
KTEST_DETAIL_CALL_PTSZ(cudaStreamUpdateCaptureDependencies, 4, update_dependencies)
KTEST_DETAIL_CALL(cudaGraphGetEdges, 4, get_edges)
KTEST_DETAIL_CALL(cudaGraphNodeGetDependencies, 3, get_dependencies)
KTEST_DETAIL_CALL(cudaGraphNodeGetDependentNodes, 3, get_dependents)
KTEST_DETAIL_CALL(cudaGraphAddDependencies, 4, add_edges)
KTEST_DETAIL_CALL(cudaGraphRemoveDependencies, 4, remove_edges)
KTEST_DETAIL_CALL(cudaGraphAddNode, 5, nodes_of<any_node>::add)

#else

KTEST_DETAIL_CALL_PTSZ(cudaMemPrefetchAsync, 5, prefetch)
KTEST_DETAIL_CALL(cudaMemAdvise, 4, advise)
KTEST_DETAIL_CALL_PTSZ(cudaMemcpyBatchAsync, 8, copy_ranges)
KTEST_DETAIL_CALL_PTSZ(cudaMemcpy3DBatchAsync, 4, copy_boxes)
KTEST_DETAIL_CALL_PTSZ(cudaStreamGetCaptureInfo, 7, get_capture_with_edges)
KTEST_DETAIL_CALL_PTSZ(cudaStreamUpdateCaptureDependencies, 5, update_dependencies_with_edges)
KTEST_DETAIL_CALL(cudaGraphGetEdges, 5, get_edges_with_data)
KTEST_DETAIL_CALL(cudaGraphNodeGetDependencies, 4, get_dependencies_with_data)
KTEST_DETAIL_CALL(cudaGraphNodeGetDependentNodes, 4, get_dependents_with_data)
KTEST_DETAIL_CALL(cudaGraphAddDependencies, 5, add_edges_with_data)
KTEST_DETAIL_CALL(cudaGraphRemoveDependencies, 5, remove_edges_with_data)
KTEST_DETAIL_CALL(cudaGraphAddNode, 6, nodes_of<any_node>::add_with_edges)

#endif

}  // namespace ktest::detail::sim::api::cudart::exports
