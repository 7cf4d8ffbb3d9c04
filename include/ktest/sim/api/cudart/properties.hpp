// The device's properties and attributes. A feature that the simulator lacks, such as mipmaps, reads as 0.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <string>
#include <utility>

#include <ktest/sim/api/cudart/devices.hpp>
#include <ktest/sim/api/cudart/image_limits.hpp>

namespace ktest::detail::sim::api::cudart {

/// The device's clock counts nanoseconds, so cycles and event times agree.
inline constexpr int clock_kilohertz = 1'000'000;

[[nodiscard]] inline cudaDeviceProp properties_of(const device_model& model) {
  cudaDeviceProp all{};
  model.product.copy(all.name, sizeof all.name - 1);
  ("ktest-" + std::string(model.name)).copy(all.uuid.bytes, sizeof all.uuid.bytes);
  all.major = static_cast<int>(model.architecture / 10);
  all.minor = static_cast<int>(model.architecture % 10);
  all.integrated = model.is_integrated ? 1 : 0;
  all.multiProcessorCount = model.multiprocessors;
  all.warpSize = device_model::warp_size;
  all.maxThreadsPerBlock = all.maxThreadsDim[0] = all.maxThreadsDim[1] = model.max_block_size;
  all.maxThreadsDim[2] = model.max_block_depth;
  std::copy(model.max_grid.begin(), model.max_grid.end(), all.maxGridSize);
  all.maxThreadsPerMultiProcessor = model.threads_per_multiprocessor;
  all.maxBlocksPerMultiProcessor = model.blocks_per_multiprocessor;
  all.regsPerBlock = all.regsPerMultiprocessor = device_model::registers_per_multiprocessor;
  all.sharedMemPerBlock = model.shared_bytes;
  all.sharedMemPerBlockOptin = model.opt_in_shared_bytes;
  all.sharedMemPerMultiprocessor = model.shared_bytes_per_multiprocessor;
  all.reservedSharedMemPerBlock = model.reserved_shared_bytes;
  all.totalGlobalMem = model.memory_bytes;
  all.totalConstMem = 64 * kib;
  all.memPitch = device_model::max_pitch;
  all.textureAlignment = all.surfaceAlignment = device_model::pitch_alignment;
  all.texturePitchAlignment = image_limits::pitch_alignment;
  visit_image_limits(all, [](int, int* property, int value) {
    if (property != nullptr) *property = value;
  });
  all.l2CacheSize = model.cache_bytes;
  all.memoryBusWidth = model.bus_bits;
  all.asyncEngineCount = 2;
  all.concurrentManagedAccess = model.has_concurrent_managed_access() ? 1 : 0;
  all.canMapHostMemory = all.unifiedAddressing = all.managedMemory = all.memoryPoolsSupported = 1;
  all.hostRegisterSupported = all.hostRegisterReadOnlySupported = all.canUseHostPointerForRegisteredMem = 1;
  all.concurrentKernels = all.cooperativeLaunch = all.streamPrioritiesSupported = all.computePreemptionSupported = 1;
  all.clusterLaunch = model.has_clusters() ? 1 : 0;
  all.globalL1CacheSupported = all.localL1CacheSupported = 1;
#if CUDART_VERSION < 13000
  all.clockRate = clock_kilohertz;
  all.memoryClockRate = model.memory_kilohertz;
  all.deviceOverlap = 1;
  all.maxTexture1DLinear = image_limits::linear_texels;
#endif
  return all;
}

inline void get_properties(call& now, cudaDeviceProp* result, int ordinal) {
  require_device(ordinal);
  given(result) = properties_of(now.model());
}

inline void get_device_attribute(call& now, int* result, cudaDeviceAttr attribute, int ordinal) {
  require_device(ordinal);
  require(attribute > 0 && attribute < cudaDevAttrMax);
  cudaDeviceProp all = properties_of(now.model());
  const std::pair<cudaDeviceAttr, std::size_t> values[] = {
      {cudaDevAttrComputeCapabilityMajor, all.major},
      {cudaDevAttrComputeCapabilityMinor, all.minor},
      {cudaDevAttrIntegrated, all.integrated},
      {cudaDevAttrMultiProcessorCount, all.multiProcessorCount},
      {cudaDevAttrWarpSize, all.warpSize},
      {cudaDevAttrMaxThreadsPerBlock, all.maxThreadsPerBlock},
      {cudaDevAttrMaxBlockDimX, all.maxThreadsDim[0]},
      {cudaDevAttrMaxBlockDimY, all.maxThreadsDim[1]},
      {cudaDevAttrMaxBlockDimZ, all.maxThreadsDim[2]},
      {cudaDevAttrMaxGridDimX, all.maxGridSize[0]},
      {cudaDevAttrMaxGridDimY, all.maxGridSize[1]},
      {cudaDevAttrMaxGridDimZ, all.maxGridSize[2]},
      {cudaDevAttrMaxThreadsPerMultiProcessor, all.maxThreadsPerMultiProcessor},
      {cudaDevAttrMaxBlocksPerMultiprocessor, all.maxBlocksPerMultiProcessor},
      {cudaDevAttrMaxRegistersPerBlock, all.regsPerBlock},
      {cudaDevAttrMaxRegistersPerMultiprocessor, all.regsPerMultiprocessor},
      {cudaDevAttrMaxSharedMemoryPerBlock, all.sharedMemPerBlock},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, all.sharedMemPerBlockOptin},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, all.sharedMemPerMultiprocessor},
      {cudaDevAttrReservedSharedMemoryPerBlock, all.reservedSharedMemPerBlock},
      {cudaDevAttrTotalConstantMemory, all.totalConstMem},
      {cudaDevAttrMaxPitch, all.memPitch},
      {cudaDevAttrTextureAlignment, all.textureAlignment},
      {cudaDevAttrSurfaceAlignment, all.surfaceAlignment},
      {cudaDevAttrTexturePitchAlignment, all.texturePitchAlignment},
      {cudaDevAttrL2CacheSize, all.l2CacheSize},
      {cudaDevAttrGlobalMemoryBusWidth, all.memoryBusWidth},
      {cudaDevAttrClockRate, clock_kilohertz},
      {cudaDevAttrMemoryClockRate, now.model().memory_kilohertz},
      {cudaDevAttrGpuOverlap, 1},
      {cudaDevAttrAsyncEngineCount, all.asyncEngineCount},
      {cudaDevAttrConcurrentManagedAccess, all.concurrentManagedAccess},
      {cudaDevAttrCanMapHostMemory, all.canMapHostMemory},
      {cudaDevAttrUnifiedAddressing, all.unifiedAddressing},
      {cudaDevAttrManagedMemory, all.managedMemory},
      {cudaDevAttrMemoryPoolsSupported, all.memoryPoolsSupported},
      {cudaDevAttrHostRegisterSupported, all.hostRegisterSupported},
      {cudaDevAttrHostRegisterReadOnlySupported, all.hostRegisterReadOnlySupported},
      {cudaDevAttrCanUseHostPointerForRegisteredMem, all.canUseHostPointerForRegisteredMem},
      {cudaDevAttrConcurrentKernels, all.concurrentKernels},
      {cudaDevAttrCooperativeLaunch, all.cooperativeLaunch},
      {cudaDevAttrClusterLaunch, all.clusterLaunch},
      {cudaDevAttrStreamPrioritiesSupported, all.streamPrioritiesSupported},
      {cudaDevAttrComputePreemptionSupported, all.computePreemptionSupported},
      {cudaDevAttrGlobalL1CacheSupported, all.globalL1CacheSupported},
      {cudaDevAttrLocalL1CacheSupported, all.localL1CacheSupported},
  };
  given(result) = 0;
  for (const auto& [known, value] : values) {
    if (known == attribute) *result = static_cast<int>(value);
  }
  visit_image_limits(all, [&](int known, const int*, int value) {
    if (known == attribute) *result = value;
  });
}

inline constexpr const char* bus_id = "0000:00:00.0";

inline void get_bus_id(call&, char* text, int length, int ordinal) {
  require_device(ordinal);
  require(text != nullptr && length > 0);
  std::snprintf(text, static_cast<std::size_t>(length), "%s", bus_id);
}

inline void get_device_by_bus_id(call& now, int* ordinal, const char* text) {
  // In hexadecimal: domain:bus:device.function, of which the first or the last may be missing.
  const auto reads_as = [&](const char* format) {
    int length = 0;
    return std::sscanf(&given(text), format, &length) == 0 && length != 0 && text[length] == '\0';
  };
  require(reads_as("%*x:%*x:%*x.%*x%n") || reads_as("%*x:%*x:%*x%n") || reads_as("%*x:%*x.%*x%n"));
  require(text[std::strspn(text, "0:.")] == '\0', cudaErrorInvalidDevice);
  get_device(now, ordinal);
}

}  // namespace ktest::detail::sim::api::cudart
