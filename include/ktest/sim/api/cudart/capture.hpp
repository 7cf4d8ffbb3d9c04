// Capturing a stream's work as a graph.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include <ktest/sim/api/cudart/streams.hpp>

namespace ktest::detail::sim::api::cudart {

inline void begin_capture_into(call& now, cudaStream_t handle, cudaGraph_t into, const cudaGraphNode_t* after,
                               const edge_data* edges, std::size_t count, capture_mode mode) {
  require_plain_edges(edges, count);
  const std::shared_ptr<graph> built = now.device().graphs.at(into);
  begin_capture(now, handle, mode, built, built->indices_of(after, count));
}

inline void exchange_capture_mode(call&, cudaStreamCaptureMode* mode) {
  const auto wanted = static_cast<capture_mode>(given(mode));
  require(wanted <= capture_mode::relaxed);
  *mode = static_cast<cudaStreamCaptureMode>(std::exchange(this_thread().mode, wanted));
}

inline void get_capture_status(call& now, cudaStream_t handle, cudaStreamCaptureStatus* status) {
  const std::shared_ptr<capture> current = query_capture(now, *now.find_stream(handle));
  given(status) = cudaStreamCaptureStatusNone;
  if (current) *status = current->is_invalidated ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
}

inline void get_capture_status_and_id(call& now, cudaStream_t handle, cudaStreamCaptureStatus* status,
                                      unsigned long long* id) {
  get_capture_status(now, handle, status);
  if (id != nullptr && *status != cudaStreamCaptureStatusNone) *id = now.find_stream(handle)->capturing.lock()->number;
}

inline void get_capture_with_edges(call& now, cudaStream_t handle, cudaStreamCaptureStatus* status,
                                   unsigned long long* id, cudaGraph_t* built, const cudaGraphNode_t** dependencies,
                                   const edge_data** edges, std::size_t* count) {
  require(edges == nullptr || dependencies != nullptr);
  get_capture_status_and_id(now, handle, status, id);
  if (*status != cudaStreamCaptureStatusActive) return;
  const std::shared_ptr<stream> queue = now.find_stream(handle);
  capture& current = *queue->capturing.lock();
  auto& shown = queue->front_end.as<stream_data>();
  shown.dependencies.clear();
  for (const node_index each : current.dependencies[queue->number]) {
    shown.dependencies.push_back(current.built->handle_of(each));
  }
  shown.edges.resize(shown.dependencies.size());
  if (built != nullptr) *built = device::handle{current.built->number};
  if (dependencies != nullptr) *dependencies = shown.dependencies.data();
  if (edges != nullptr) *edges = shown.edges.data();
  if (count != nullptr) *count = shown.dependencies.size();
}

inline void get_capture(call& now, cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long* id,
                        cudaGraph_t* built, const cudaGraphNode_t** dependencies, std::size_t* count) {
  get_capture_with_edges(now, handle, status, id, built, dependencies, nullptr, count);
}

inline void update_dependencies_with_edges(call& now, cudaStream_t handle, const cudaGraphNode_t* nodes,
                                           const edge_data* edges, std::size_t count, unsigned flags) {
  require_only(flags, cudaStreamSetCaptureDependencies);
  require_plain_edges(edges, count);
  const std::shared_ptr<stream> queue = now.find_stream(handle);
  const std::shared_ptr<capture> current = queue->active_capture();
  require(current != nullptr, cudaErrorIllegalState);
  const node_list added = current->built->indices_of(nodes, count);
  if (flags == cudaStreamSetCaptureDependencies) current->clear_dependencies(queue->number);
  queue->join(current, added);
}

inline void update_dependencies(call& now, cudaStream_t handle, const cudaGraphNode_t* nodes, std::size_t count,
                                unsigned flags) {
  update_dependencies_with_edges(now, handle, nodes, nullptr, count, flags);
}

}  // namespace ktest::detail::sim::api::cudart
