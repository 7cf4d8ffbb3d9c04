// The device's properties, flags and limits.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <string>

#include <ktest/sim/api/hip/bundles.hpp>
#include <ktest/sim/device/control_table.hpp>
#include <ktest/sim/device/ordering.hpp>

namespace ktest::detail::sim::api::hip {

[[nodiscard]] inline hipDeviceProp_t properties_of(const device_model& model) {
  constexpr int clock_kilohertz = 1'000'000;  // the device's clock counts nanoseconds
  hipDeviceProp_t all{};
  model.product.copy(all.name, sizeof all.name - 1);
  processor_of(model).copy(all.gcnArchName, sizeof all.gcnArchName - 1);
  all.major = static_cast<int>(model.architecture / 0x1000 * 10 + model.architecture / 0x100 % 16);
  all.minor = static_cast<int>(model.architecture / 0x10 % 16);
  all.multiProcessorCount = model.multiprocessors;
  all.warpSize = static_cast<int>(wave_size_of(model));
  all.maxThreadsPerBlock = model.max_block_size;
  std::fill_n(all.maxThreadsDim, 3, model.max_block_size);
  all.maxGridSize[0] = model.max_grid[0];
  all.maxGridSize[1] = all.maxGridSize[2] = 65536;
  all.maxThreadsPerMultiProcessor = model.threads_per_multiprocessor;
  all.regsPerBlock = device_model::registers_per_multiprocessor;
  all.sharedMemPerBlock = model.shared_bytes;
  all.maxSharedMemoryPerMultiProcessor = model.shared_bytes_per_multiprocessor;
  all.totalGlobalMem = model.memory_bytes;
  all.totalConstMem = all.memPitch = device_model::max_pitch;
  all.l2CacheSize = model.cache_bytes;
  all.memoryBusWidth = model.bus_bits;
  all.memoryClockRate = model.memory_kilohertz;
  all.clockRate = all.clockInstructionRate = clock_kilohertz;
  all.pciBusID = 1;
  all.concurrentKernels = all.canMapHostMemory = all.cooperativeLaunch = all.managedMemory =
      all.concurrentManagedAccess = 1;
  hipDeviceArch_t& has = all.arch;
  has.hasGlobalInt32Atomics = has.hasGlobalFloatAtomicExch = has.hasSharedInt32Atomics = has.hasSharedFloatAtomicExch =
      1;
  has.hasFloatAtomicAdd = has.hasGlobalInt64Atomics = has.hasSharedInt64Atomics = has.hasDoubles = 1;
  has.hasWarpVote = has.hasWarpBallot = has.hasWarpShuffle = has.hasThreadFenceSystem = has.has3dGrid = 1;
  if (!has_textures(model)) return all;
  all.maxTexture1DLinear = static_cast<int>(image_limits::linear_texels);
  all.maxTexture1D = all.maxTexture2D[0] = all.maxTexture2D[1] = all.maxTexture3D[0] = all.maxTexture3D[1] = 16384;
  all.maxTexture3D[2] = 8192;
  all.textureAlignment = device_model::pitch_alignment;
  all.texturePitchAlignment = image_limits::pitch_alignment;
  return all;
}

inline void get_properties(call& now, hipDeviceProp_t* result, int ordinal) {
  require_device(ordinal);
  given(result) = properties_of(now.model());
}

[[nodiscard]] inline int attribute_of(const device_model& model, int attribute) {
  const hipDeviceProp_t all = properties_of(model);
  switch (attribute) {
    case hipDeviceAttributeCanMapHostMemory: return all.canMapHostMemory;
    case hipDeviceAttributeClockRate: return all.clockRate;
    case hipDeviceAttributeComputeMode: return all.computeMode;
    case hipDeviceAttributeConcurrentKernels: return all.concurrentKernels;
    case hipDeviceAttributeConcurrentManagedAccess: return all.concurrentManagedAccess;
    case hipDeviceAttributeCooperativeLaunch: return all.cooperativeLaunch;
    case hipDeviceAttributeCooperativeMultiDeviceLaunch: return all.cooperativeMultiDeviceLaunch;
    case hipDeviceAttributeEccEnabled: return all.ECCEnabled;
    case hipDeviceAttributeIntegrated: return all.integrated;
    case hipDeviceAttributeIsMultiGpuBoard: return all.isMultiGpuBoard;
    case hipDeviceAttributeKernelExecTimeout: return all.kernelExecTimeoutEnabled;
    case hipDeviceAttributeL2CacheSize: return all.l2CacheSize;
    case hipDeviceAttributeComputeCapabilityMajor: return all.major;
    case hipDeviceAttributeComputeCapabilityMinor: return all.minor;
    case hipDeviceAttributeManagedMemory: return all.managedMemory;
    case hipDeviceAttributeDirectManagedMemAccessFromHost: return all.directManagedMemAccessFromHost;
    case hipDeviceAttributePageableMemoryAccess: return all.pageableMemoryAccess;
    case hipDeviceAttributeMaxBlockDimX: return all.maxThreadsDim[0];
    case hipDeviceAttributeMaxBlockDimY: return all.maxThreadsDim[1];
    case hipDeviceAttributeMaxBlockDimZ: return all.maxThreadsDim[2];
    case hipDeviceAttributeMaxGridDimX: return all.maxGridSize[0];
    case hipDeviceAttributeMaxGridDimY: return all.maxGridSize[1];
    case hipDeviceAttributeMaxGridDimZ: return all.maxGridSize[2];
    case hipDeviceAttributeMaxTexture1DWidth: return all.maxTexture1D;
    case hipDeviceAttributeMaxTexture2DWidth: return all.maxTexture2D[0];
    case hipDeviceAttributeMaxTexture2DHeight: return all.maxTexture2D[1];
    case hipDeviceAttributeMaxTexture3DWidth: return all.maxTexture3D[0];
    case hipDeviceAttributeMaxTexture3DHeight: return all.maxTexture3D[1];
    case hipDeviceAttributeMaxTexture3DDepth: return all.maxTexture3D[2];
    case hipDeviceAttributeMaxThreadsPerBlock: return all.maxThreadsPerBlock;
    case hipDeviceAttributeMaxThreadsPerMultiProcessor: return all.maxThreadsPerMultiProcessor;
    case hipDeviceAttributeMemoryBusWidth: return all.memoryBusWidth;
    case hipDeviceAttributeMemoryClockRate: return all.memoryClockRate;
    case hipDeviceAttributeMultiprocessorCount: return all.multiProcessorCount;
    case hipDeviceAttributePciBusId: return all.pciBusID;
    case hipDeviceAttributePciDeviceId: return all.pciDeviceID;
    case hipDeviceAttributeMaxRegistersPerBlock: return all.regsPerBlock;
    case hipDeviceAttributeWarpSize: return all.warpSize;
    case hipDeviceAttributeClockInstructionRate: return all.clockInstructionRate;
    case hipDeviceAttributeIsLargeBar: return all.isLargeBar;
    case hipDeviceAttributeAsicRevision: return all.asicRevision;
    case hipDeviceAttributeMaxPitch: return static_cast<int>(all.memPitch);
    case hipDeviceAttributeMaxSharedMemoryPerBlock: return static_cast<int>(all.sharedMemPerBlock);
    case hipDeviceAttributeMaxSharedMemoryPerMultiprocessor:
      return static_cast<int>(all.maxSharedMemoryPerMultiProcessor);
    case hipDeviceAttributeTextureAlignment: return static_cast<int>(all.textureAlignment);
    case hipDeviceAttributeTexturePitchAlignment: return static_cast<int>(all.texturePitchAlignment);
    case hipDeviceAttributeTotalConstantMemory: return static_cast<int>(all.totalConstMem);
    case hipDeviceAttributeImageSupport: return has_textures(model) ? 1 : 0;
    case hipDeviceAttributeMemoryPoolsSupported:
    case hipDeviceAttributeUnifiedAddressing: return 1;
    case hipDeviceAttributeCanUseStreamWaitValue: return 0;
#if HIP_VERSION_MAJOR >= 6
    case hipDeviceAttributeWallClockRate: return all.clockRate;
#endif
    default: throw unsupported_feature("the device attribute " + std::to_string(attribute));
  }
}

inline void get_device_attribute(call& now, int* result, int attribute, int ordinal) {
  require_device(ordinal);
  given(result) = attribute_of(now.model(), attribute);
}

inline void initialize(call& now, unsigned flags) {
  require(flags == 0);
  static_cast<void>(now.model());
}

inline void get_device_at(call& now, int* result, int ordinal) {
  require_device(ordinal);
  get_device(now, result);
}

inline void copy_text(char* result, int room, const std::string& text, int ordinal) {
  require_device(ordinal);
  require(result != nullptr && room > 0);
  std::snprintf(result, static_cast<std::size_t>(room), "%s", text.c_str());
}

inline void get_device_name(call& now, char* result, int room, int ordinal) {
  copy_text(result, room, std::string(now.model().product), ordinal);
}
inline void get_bus_id(call&, char* result, int room, int ordinal) { copy_text(result, room, "0000:01:00.0", ordinal); }

inline void get_total_memory(call& now, std::size_t* bytes, int ordinal) {
  require_device(ordinal);
  given(bytes) = now.model().memory_bytes;
}

inline void get_capability(call& now, int* major, int* minor, int ordinal) {
  get_device_attribute(now, major, hipDeviceAttributeComputeCapabilityMajor, ordinal);
  get_device_attribute(now, minor, hipDeviceAttributeComputeCapabilityMinor, ordinal);
}

inline void get_version(call&, int* version) { given(version) = HIP_VERSION; }
inline void reset_device(call& now) { now.reset_device(); }
inline void enable_peer(call&) { throw hip_error(hipErrorInvalidDevice); }
inline void disable_peer(call&) { throw hip_error(hipErrorPeerAccessNotEnabled); }

/// These tune what is not simulated, so they are only kept for the program to read back.
struct device_hints {
  unsigned flags = 0;
  hipFuncCache_t cache_preference = hipFuncCachePreferNone;
  std::size_t printf_bytes = mib;
};

[[nodiscard]] inline device_hints& hints_of(call& now) { return now.device().front_end.as<device_hints>(); }

inline void set_device_flags(call& now, unsigned flags) { hints_of(now).flags = flags; }
inline void get_device_flags(call& now, unsigned* flags) { given(flags) = hints_of(now).flags; }
inline void set_cache_preference(call& now, hipFuncCache_t preference) { hints_of(now).cache_preference = preference; }
inline void get_cache_preference(call& now, hipFuncCache_t* result) { given(result) = hints_of(now).cache_preference; }
inline void get_bank_size(call&, hipSharedMemConfig* size) { given(size) = hipSharedMemBankSizeFourByte; }

[[nodiscard]] inline std::size_t& limit_in(call& now, int limit) {
  constexpr int stack_size = 0;  // HIP 5.2 has no name for it
  require(limit == stack_size || limit == hipLimitPrintfFifoSize || limit == hipLimitMallocHeapSize,
          hipErrorUnsupportedLimit);
  device_state& state = now.device().state;
  return limit == stack_size               ? state.stack_limit
         : limit == hipLimitMallocHeapSize ? state.heap_limit
                                           : hints_of(now).printf_bytes;
}

inline void get_limit(call& now, std::size_t* value, int limit) { given(value) = limit_in(now, limit); }
inline void set_limit(call& now, int limit, std::size_t value) { limit_in(now, limit) = value; }

inline const core::simulator* get_control_table(call&) { return &control_table; }

}  // namespace ktest::detail::sim::api::hip
