// A stand-in for HIP's runtime, preloaded into a program that hipcc built. It runs the kernels' own IR on the CPU.
//
//   STAND_IN_DEVICE   the processor, such as gfx90a
//   STAND_IN_KERNELS  the folder with PROGRAM.PROCESSOR.so, from retarget.py
//   STAND_IN_VERSION  whose errors it gives: 5 (the default), 6 or 7, each after that version's source in ROCm/clr
#include <hip/hip_runtime_api.h>

#include <cstring>
#include <tuple>

#include "device.hpp"
#include "textures.hpp"

namespace stand_in {
namespace {

struct configuration {
  dim3 grid, group;
  std::size_t bytes;
  hipStream_t stream;
};
thread_local configuration pushed;

void register_name(void** handle, const void* address, const char* name) {
  reinterpret_cast<module*>(handle)->names[address] = name;
}

}  // namespace
}  // namespace stand_in

using namespace stand_in;

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

void stand_in_add_module(void* const* symbols, char* lds, char* lds_end) {
  host_module& added = this_program().host_modules.emplace_back(host_module{{}, lds, lds_end});
  for (; *symbols != nullptr; symbols += 2) added.symbols[static_cast<const char*>(symbols[0])] = symbols[1];
}

void** __hipRegisterFatBinary(const binary::amd::bundle_wrapper* wrapper) {
  return reinterpret_cast<void**>(&this_program().modules.emplace_back(module{wrapper}));
}
void __hipUnregisterFatBinary(void**) {}
void __hipRegisterFunction(void** handle, const void* address, char*, const char* name) {
  register_name(handle, address, name);
}
void __hipRegisterVar(void** handle, const void* address, char*, const char* name) {
  register_name(handle, address, name);
}

hipError_t hipGetLastError() {
  return lasting_error != hipSuccess ? lasting_error : std::exchange(last_error, hipSuccess);
}

hipError_t hipGetDeviceCount(int* count) {
  *count = 1;
  return answer();
}

hipError_t hipSetDevice(int ordinal) { return answer(ordinal == 0 ? hipSuccess : hipErrorInvalidDevice); }

hipError_t hipGetDevice(int* ordinal) {
  *ordinal = 0;
  return answer();
}

hipError_t hipMemGetInfo(std::size_t* free, std::size_t* total) {
  *free = *total = memory_bytes;
  return answer();
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* device, int) {
  *device = {};
  std::snprintf(device->name, sizeof device->name, "Stand-in for HIP on the CPU");
  std::snprintf(device->gcnArchName, sizeof device->gcnArchName, "%s:xnack-", processor.c_str());
  device->warpSize = static_cast<int>(wave_size);
  device->maxThreadsPerBlock = max_group_size;
  std::fill_n(device->maxThreadsDim, 3, max_group_size);
  std::fill_n(device->maxGridSize, 3, 65535);
  device->maxGridSize[0] = INT_MAX;
  device->sharedMemPerBlock = shared_bytes;
  device->totalGlobalMem = memory_bytes;
  device->multiProcessorCount = multiprocessors;
  device->cooperativeLaunch = 1;
  return answer();
}

/// Only the device with waves of 32 has textures, so that both cases are met.
hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int) {
  *value = wave_size == 32;
  return answer(attribute == hipDeviceAttributeImageSupport ? hipSuccess : hipErrorInvalidValue);
}

hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes, const void* address) {
  const std::optional<kernel> found = this_program().find_kernel(address);
  if (!found) return answer(hipErrorInvalidKernelFile);
  *attributes = {};
  attributes->maxThreadsPerBlock = static_cast<int>(found->facts.max_group_size);
  attributes->sharedSizeBytes = found->facts.lds_bytes;
  return answer();
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* groups, const void*, int threads, std::size_t) {
  *groups = groups_per_multiprocessor(threads);
  return answer();
}

hipError_t __hipPushCallConfiguration(dim3 grid, dim3 group, std::size_t bytes, hipStream_t stream) {
  pushed = {grid, group, bytes, stream};
  return answer();
}

hipError_t __hipPopCallConfiguration(dim3* grid, dim3* group, std::size_t* bytes, hipStream_t* stream) {
  std::tie(*grid, *group, *bytes, *stream) = std::tie(pushed.grid, pushed.group, pushed.bytes, pushed.stream);
  return answer();
}

hipError_t hipLaunchKernel(const void* address, dim3 grid, dim3 group, void** arguments, std::size_t bytes,
                           hipStream_t) {
  return start(address, grid, group, arguments, bytes, false);
}

hipError_t hipLaunchCooperativeKernel(const void* address, dim3 grid, dim3 group, void** arguments, unsigned bytes,
                                      hipStream_t) {
  return start(address, grid, group, arguments, bytes, true);
}

hipError_t hipDeviceSynchronize() { return stand_in::wait(); }
hipError_t hipStreamSynchronize(hipStream_t) { return stand_in::wait(); }

/// The memory stays reserved, so that a later use of it faults. Modules and their variables stay as they are.
hipError_t hipDeviceReset() {
  for (const auto& [memory, bytes] : std::exchange(allocations, {})) ::mprotect(memory, bytes, PROT_NONE);
  return stand_in::wait();
}

hipError_t hipMalloc(void** memory, std::size_t bytes) {
  if (bytes > memory_bytes) return answer(hipErrorOutOfMemory);
  *memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (*memory == MAP_FAILED) return answer(hipErrorOutOfMemory);
  allocations[*memory] = bytes;
  return answer();
}

hipError_t hipFree(void* memory) {
  const auto found = allocations.extract(memory);
  if (!found) return answer(memory != nullptr ? hipErrorInvalidValue : hipSuccess);
  ::munmap(memory, found.mapped());
  return stand_in::wait();
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t* start, std::size_t* bytes, hipDeviceptr_t memory) {
  const auto found = allocations.find(memory);
  if (found == allocations.end()) return answer(hipErrorNotFound);
  std::tie(*start, *bytes) = *found;
  return answer();
}

hipError_t hipHostRegister(void*, std::size_t, unsigned) { return answer(); }
hipError_t hipHostUnregister(void*) { return stand_in::wait(); }

hipError_t hipHostGetDevicePointer(void** on_device, void* on_host, unsigned) {
  *on_device = on_host;
  return answer();
}

hipError_t hipMemcpy(void* to, const void* from, std::size_t bytes, hipMemcpyKind) {
  const hipError_t error = stand_in::wait();
  if (error == hipSuccess) std::memcpy(to, from, bytes);
  return error;
}

hipError_t hipMemcpyToSymbol(const void* address, const void* from, std::size_t bytes, std::size_t offset,
                             hipMemcpyKind kind) {
  auto* const variable = static_cast<char*>(this_program().symbol(address));
  return variable != nullptr ? hipMemcpy(variable + offset, from, bytes, kind) : answer(hipErrorInvalidKernelFile);
}

hipError_t hipMalloc3DArray(hipArray_t* array, const hipChannelFormatDesc* format, hipExtent size, unsigned) {
  *array = reinterpret_cast<hipArray_t>(make_array(*format, size));
  return answer();
}

hipError_t hipMemcpy3D(const hipMemcpy3DParms* copy) {
  upload(*copy);
  return answer();
}

hipError_t hipCreateTextureObject(hipTextureObject_t* handle, const hipResourceDesc* resource,
                                  const hipTextureDesc* sampler, const hipResourceViewDesc*) {
  const auto& array = *reinterpret_cast<const texel_array*>(resource->res.array.array);
  *handle = reinterpret_cast<hipTextureObject_t>(make_texture(array, *sampler));
  return answer(*handle != nullptr ? hipSuccess : hipErrorNotSupported);
}

hipError_t hipDestroyTextureObject(hipTextureObject_t handle) {
  delete reinterpret_cast<texture_object*>(handle);
  return answer();
}

hipError_t hipFreeArray(hipArray_t array) {
  delete reinterpret_cast<texel_array*>(array);
  return answer();
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
