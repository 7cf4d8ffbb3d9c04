// Streams, and host functions in them.
#pragma once

#include <algorithm>
#include <iterator>
#include <memory>
#include <vector>

#include <ktest/sim/api/common/graphs.hpp>
#include <ktest/sim/api/common/streams.hpp>
#include <ktest/sim/api/cudart/launches.hpp>
#include <ktest/sim/device/ordering.hpp>

namespace ktest::detail::sim::api::cudart {

/// What CUDA's runtime keeps with a stream.
struct stream_data {
  cudaStreamAttrValue attributes[link_scheduling_attribute + 1];
  // cudaStreamGetCaptureInfo returns pointers to these.
  std::vector<cudaGraphNode_t> dependencies;
  std::vector<edge_data> edges;
};

inline constexpr int least_priority = 0;
inline constexpr int greatest_priority = -5;

inline void get_priority_range(call&, int* least, int* greatest) {
  if (least != nullptr) *least = least_priority;
  if (greatest != nullptr) *greatest = greatest_priority;
}

inline void create_stream_with_priority(call& now, cudaStream_t* result, unsigned flags, int priority) {
  require_only(flags, cudaStreamNonBlocking);
  require(result != nullptr);
  const int allowed = std::clamp(priority, greatest_priority, least_priority);
  *result = now.device().add_stream(flags == cudaStreamDefault, allowed, now.site());
}

inline void create_stream_with_flags(call& now, cudaStream_t* result, unsigned flags) {
  create_stream_with_priority(now, result, flags, least_priority);
}

inline void create_stream(call& now, cudaStream_t* result) { create_stream_with_flags(now, result, cudaStreamDefault); }

inline void get_stream_flags(call& now, cudaStream_t handle, unsigned* result) {
  given(result) = now.find_stream(handle)->is_blocking() ? cudaStreamDefault : cudaStreamNonBlocking;
}

[[nodiscard]] inline cudaStreamAttrValue& stream_attribute(stream& queue, cudaStreamAttrID which) {
  constexpr int valid[] = {cudaLaunchAttributeAccessPolicyWindow, cudaLaunchAttributeSynchronizationPolicy,
                           cudaLaunchAttributePriority,           cudaLaunchAttributeMemSyncDomainMap,
                           cudaLaunchAttributeMemSyncDomain,      link_scheduling_attribute};
  require(std::count(std::begin(valid), std::end(valid), which) != 0);
  return queue.front_end.as<stream_data>().attributes[which];
}

inline void get_stream_attribute(call& now, cudaStream_t handle, cudaStreamAttrID which, cudaStreamAttrValue* result) {
  const std::shared_ptr<stream> queue = now.find_stream(handle);
  given(result) = stream_attribute(*queue, which);
  if (which == cudaLaunchAttributePriority) result->priority = queue->priority;
}

inline void set_stream_attribute(call& now, cudaStream_t handle, cudaStreamAttrID which,
                                 const cudaStreamAttrValue* value) {
  const std::shared_ptr<stream> queue = now.find_stream(handle);
  stream_attribute(*queue, which) = given(value);
  if (which == cudaLaunchAttributePriority) {
    queue->priority = std::clamp(value->priority, greatest_priority, least_priority);
  }
}

inline void copy_stream_attributes(call& now, cudaStream_t to, cudaStream_t from) {
  const std::shared_ptr<stream> source = now.find_stream(from);
  const std::shared_ptr<stream> target = now.find_stream(to);
  target->front_end.as<stream_data>() = source->front_end.as<stream_data>();
  target->priority = source->priority;
}

/// cudaErrorNotReady never becomes the thread's last error.
inline cudaError_t query_stream(call& now, cudaStream_t handle) {
  return now.poll(unfinished_work(now, handle)) ? cudaSuccess : cudaErrorNotReady;
}

inline void add_callback(call& now, cudaStream_t handle, cudaStreamCallback_t callback, void* data, unsigned flags) {
  require(callback != nullptr && flags == 0);
  const std::shared_ptr<stream> queue = now.use_stream(handle);
  queue->forbid_capture();
  const auto invoke = [](const host_work& self, error status) {
    reinterpret_cast<cudaStreamCallback_t>(self.function)(static_cast<cudaStream_t>(self.stream), to_cuda(status),
                                                          self.data);
  };
  now.submit(*queue, host_work{invoke, reinterpret_cast<void (*)()>(callback), data, handle, true});
}

}  // namespace ktest::detail::sim::api::cudart
