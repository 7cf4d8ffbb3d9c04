// A kernel's attributes and occupancy.
#pragma once

#include <cstddef>

#include <ktest/sim/api/cudart/devices.hpp>
#include <ktest/sim/api/cudart/launches.hpp>

namespace ktest::detail::sim::api::cudart {

/// What CUDA's runtime keeps with a kernel.
struct kernel_data {
  int preferred_carveout = cudaSharedmemCarveoutDefault;
  int cluster_policy = cudaClusterSchedulingPolicyDefault;
  unsigned own_attributes = 0;  // a bit for each that cudaFuncSetAttribute has set
};

/// A cudaKernel_t or a cudaFunction_t. The module is not loaded for it.
inline void get_kernel_handle(call& now, void** result, const void* function) {
  given(result) = as_pointer(now.host().code.kernel_at(function).number);
}

inline void get_kernel_name(call& now, const char** result, const void* function) {
  given(result) = now.host().code.kernel_at(function).name.c_str();
}

inline void get_parameter(call& now, const void* function, std::size_t index, std::size_t* offset, std::size_t* bytes) {
  const kernel& code = kernel_at(now, function)->code();
  require(index < code.parameters.size());
  given(offset) = code.parameters[index].offset;
  if (bytes != nullptr) *bytes = code.parameters[index].size;
}

inline void count_parameters(call& now, const void* function, std::size_t* count) {
  given(count) = kernel_at(now, function)->code().parameters.size();
}

inline void get_kernel_attributes(call& now, cudaFuncAttributes* result, const void* function) {
  given(result) = {};
  loaded_kernel& loaded = *kernel_at(now, function);
  result->sharedSizeBytes = loaded.code().static_shared_bytes;
  result->constSizeBytes = loaded.code().constant_bytes;
  result->localSizeBytes = loaded.code().local_bytes;
  result->maxThreadsPerBlock = loaded.max_block_size();
  result->numRegs = loaded.registers();
  result->ptxVersion = static_cast<int>(loaded.image().target.number);  // by which CUB chooses its tuning
  result->binaryVersion = static_cast<int>(now.model().architecture);
  result->cacheModeCA = support::contains(loaded.image().assembler_options, "dlcm=ca") ||
                        support::contains(loaded.image().assembler_options, "dlcm ca");
  result->maxDynamicSharedSizeBytes = static_cast<int>(loaded.max_dynamic_shared_bytes);
  result->preferredShmemCarveout = loaded.front_end.as<kernel_data>().preferred_carveout;
  result->clusterDimMustBeSet = loaded.clusters.must_be_given() ? 1 : 0;
  result->requiredClusterWidth = static_cast<int>(loaded.clusters.required.x);
  result->requiredClusterHeight = static_cast<int>(loaded.clusters.required.y);
  result->requiredClusterDepth = static_cast<int>(loaded.clusters.required.z);
  result->nonPortableClusterSizeAllowed = loaded.clusters.allows_non_portable ? 1 : 0;
  result->clusterSchedulingPolicyPreference = loaded.front_end.as<kernel_data>().cluster_policy;
}

inline void check_kernel_attribute(call& now, const loaded_kernel& loaded, cudaFuncAttribute attribute, int value) {
  if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
    const auto bytes = static_cast<std::size_t>(value);
    require(value >= 0 && loaded.code().static_shared_bytes + bytes <= now.model().opt_in_shared_bytes);
  } else if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
    require(value >= cudaSharedmemCarveoutDefault && value <= cudaSharedmemCarveoutMaxShared);
  } else if (attribute == cudaFuncAttributeClusterSchedulingPolicyPreference) {
    require(value >= cudaClusterSchedulingPolicyDefault && value <= cudaClusterSchedulingPolicyLoadBalancing);
  } else if (attribute != cudaFuncAttributeNonPortableClusterSizeAllowed) {
    require(attribute >= cudaFuncAttributeRequiredClusterWidth && attribute <= cudaFuncAttributeRequiredClusterDepth &&
            value >= 0);
    require(!loaded.clusters.is_fixed_by_code(), error::not_permitted);
  }
}

inline void store_kernel_attribute(loaded_kernel& loaded, cudaFuncAttribute attribute, int value) {
  kernel_data& own = loaded.front_end.as<kernel_data>();
  switch (attribute) {
    case cudaFuncAttributePreferredSharedMemoryCarveout: own.preferred_carveout = value; break;
    case cudaFuncAttributeClusterSchedulingPolicyPreference: own.cluster_policy = value; break;
    case cudaFuncAttributeRequiredClusterWidth: loaded.clusters.required.x = value; break;
    case cudaFuncAttributeRequiredClusterHeight: loaded.clusters.required.y = value; break;
    case cudaFuncAttributeRequiredClusterDepth: loaded.clusters.required.z = value; break;
    case cudaFuncAttributeNonPortableClusterSizeAllowed: loaded.clusters.allows_non_portable = value != 0; break;
    default: loaded.max_dynamic_shared_bytes = static_cast<std::size_t>(value);
  }
}

inline void set_kernel_attribute(call& now, const void* function, cudaFuncAttribute attribute, int value) {
  loaded_kernel& loaded = *kernel_at(now, function);
  check_kernel_attribute(now, loaded, attribute, value);
  store_kernel_attribute(loaded, attribute, value);
  loaded.front_end.as<kernel_data>().own_attributes |= 1U << attribute;
}

/// cudaFuncSetAttribute overrides it, whichever comes first.
inline void set_kernel_attribute_on(call& now, const void* function, cudaFuncAttribute attribute, int value,
                                    int ordinal) {
  require_device(ordinal);
  loaded_kernel& loaded = *kernel_at(now, function);
  check_kernel_attribute(now, loaded, attribute, value);
  if ((loaded.front_end.as<kernel_data>().own_attributes & 1U << attribute) == 0)
    store_kernel_attribute(loaded, attribute, value);
}

inline void set_kernel_cache_preference(call& now, const void* function, cudaFuncCache preference) {
  static_cast<void>(kernel_at(now, function));
  require_cache_preference(preference);
}

inline void set_kernel_bank_size(call& now, const void* function, cudaSharedMemConfig size) {
  static_cast<void>(kernel_at(now, function));
  set_bank_size(now, size);
}

inline void get_occupancy(call& now, int* blocks, const void* function, int threads, std::size_t dynamic_bytes) {
  require(threads > 0);
  given(blocks) = kernel_at(now, function)->occupancy(threads, dynamic_bytes);
}

inline void get_occupancy_with_flags(call& now, int* blocks, const void* function, int threads,
                                     std::size_t dynamic_bytes, unsigned flags) {
  require_only(flags, cudaOccupancyDisableCachingOverride);
  get_occupancy(now, blocks, function, threads, dynamic_bytes);
}

inline void get_max_cluster_size(call& now, int* size, const void* function, const cudaLaunchConfig_t* config) {
  given(size) = kernel_at(now, function)->max_cluster_size(shape_of(config));
}

inline void get_max_active_clusters(call& now, int* count, const void* function, const cudaLaunchConfig_t* config) {
  given(count) = kernel_at(now, function)->max_active_clusters(shape_of(config));
}

inline void get_available_shared_bytes(call& now, std::size_t* result, const void* function, int blocks, int threads) {
  given(result) = kernel_at(now, function)->available_shared_bytes(blocks, threads);
}

}  // namespace ktest::detail::sim::api::cudart
