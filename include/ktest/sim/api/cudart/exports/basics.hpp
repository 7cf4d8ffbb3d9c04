// The calls for devices, code and kernels.
#pragma once

#include <ktest/sim/api/cudart/error_names.hpp>
#include <ktest/sim/api/cudart/exports/define.hpp>
#include <ktest/sim/api/cudart/kernels.hpp>
#include <ktest/sim/api/cudart/libraries.hpp>
#include <ktest/sim/api/cudart/properties.hpp>
#include <ktest/sim/api/cudart/registration.hpp>

namespace ktest::detail::sim::api::cudart::exports {

// Registration
KTEST_DETAIL_CALL(__cudaRegisterFatBinary, 1, register_module)
KTEST_DETAIL_CALL(__cudaRegisterFatBinaryEnd, 1, end_registration)
KTEST_DETAIL_CALL(__cudaUnregisterFatBinary, 1, unload_module)
KTEST_DETAIL_CALL(__cudaRegisterFunction, 4, register_kernel)
KTEST_DETAIL_CALL(__cudaRegisterVar, 4, register_variable)
KTEST_DETAIL_CALL(__cudaRegisterManagedVar, 4, register_managed_variable)
KTEST_DETAIL_CALL(__cudaInitModule, 1, initialize_module)
KTEST_DETAIL_CALL(__cudaPushCallConfiguration, 4, push_configuration)
KTEST_DETAIL_CALL(__cudaPopCallConfiguration, 4, pop_configuration)
KTEST_DETAIL_CALL(__cudaGetKernel, 2, get_kernel_handle)
KTEST_DETAIL_CALL_PTSZ(__cudaLaunchKernel, 6, launch_kernel)

// Errors and versions
KTEST_DETAIL_CALL(cudaGetLastError, 0, take_error)
KTEST_DETAIL_CALL(cudaPeekAtLastError, 0, peek_at_error)
KTEST_DETAIL_CALL(cudaGetErrorName, 1, get_error_name)
KTEST_DETAIL_CALL(cudaGetErrorString, 1, get_error_message)
KTEST_DETAIL_CALL(cudaDriverGetVersion, 1, get_version)
KTEST_DETAIL_CALL(cudaRuntimeGetVersion, 1, get_version)
KTEST_DETAIL_CALL(cudaGetExportTable, 2, get_export_table)

// The device
KTEST_DETAIL_CALL(cudaGetDeviceCount, 1, count_devices)
KTEST_DETAIL_CALL(cudaGetDevice, 1, get_device)
KTEST_DETAIL_CALL(cudaSetDevice, 1, set_device)
KTEST_DETAIL_CALL(cudaChooseDevice, 2, choose_device)
KTEST_DETAIL_CALL(cudaInitDevice, 3, initialize_device)
KTEST_DETAIL_CALL(cudaSetValidDevices, 2, set_valid_devices)
KTEST_DETAIL_CALL(cudaGetDeviceFlags, 1, get_device_flags)
KTEST_DETAIL_CALL(cudaSetDeviceFlags, 1, set_device_flags)
KTEST_DETAIL_CALL(cudaGetDeviceProperties, 2, get_properties)
KTEST_DETAIL_CALL(cudaGetDeviceProperties_v2, 2, get_properties)
KTEST_DETAIL_CALL(cudaDeviceGetAttribute, 3, get_device_attribute)
KTEST_DETAIL_CALL(cudaDeviceGetPCIBusId, 3, get_bus_id)
KTEST_DETAIL_CALL(cudaDeviceGetByPCIBusId, 2, get_device_by_bus_id)
KTEST_DETAIL_CALL(cudaDeviceSynchronize, 0, synchronize_device)
KTEST_DETAIL_CALL(cudaDeviceReset, 0, reset_device)
KTEST_DETAIL_CALL(cudaDeviceGetLimit, 2, get_limit)
KTEST_DETAIL_CALL(cudaDeviceSetLimit, 2, set_limit)
KTEST_DETAIL_CALL(cudaDeviceGetCacheConfig, 1, get_cache_preference)
KTEST_DETAIL_CALL(cudaDeviceSetCacheConfig, 1, set_cache_preference)
KTEST_DETAIL_CALL(cudaDeviceGetSharedMemConfig, 1, get_bank_size)
KTEST_DETAIL_CALL(cudaDeviceSetSharedMemConfig, 1, set_bank_size)
KTEST_DETAIL_CALL(cudaDeviceCanAccessPeer, 3, can_access_peer)
KTEST_DETAIL_CALL(cudaDeviceEnablePeerAccess, 0, enable_peer)
KTEST_DETAIL_CALL(cudaDeviceDisablePeerAccess, 1, disable_peer)
KTEST_DETAIL_CALL(cudaCtxResetPersistingL2Cache, 0, accept_hint)
KTEST_DETAIL_CALL(cudaProfilerStart, 0, accept_hint)
KTEST_DETAIL_CALL(cudaProfilerStop, 0, accept_hint)
KTEST_DETAIL_CALL(cudaThreadSynchronize, 0, synchronize_device)
KTEST_DETAIL_CALL(cudaThreadExit, 0, reset_device)
KTEST_DETAIL_CALL(cudaThreadGetLimit, 2, get_limit)
KTEST_DETAIL_CALL(cudaThreadSetLimit, 2, set_limit)
KTEST_DETAIL_CALL(cudaThreadGetCacheConfig, 1, get_cache_preference)
KTEST_DETAIL_CALL(cudaThreadSetCacheConfig, 1, set_cache_preference)

// Kernels
KTEST_DETAIL_CALL_PTSZ(cudaLaunchKernel, 6, launch_kernel)
KTEST_DETAIL_CALL_PTSZ(cudaLaunchKernelExC, 3, launch_with_attributes)
KTEST_DETAIL_CALL_PTSZ(cudaLaunchCooperativeKernel, 6, launch_cooperatively)
KTEST_DETAIL_CALL(cudaGetKernel, 2, get_kernel_handle)
KTEST_DETAIL_CALL(cudaGetFuncBySymbol, 2, get_kernel_handle)
KTEST_DETAIL_CALL(cudaFuncGetName, 2, get_kernel_name)
KTEST_DETAIL_CALL(cudaFuncGetParamInfo, 4, get_parameter)
KTEST_DETAIL_CALL(cudaFuncGetParamCount, 2, count_parameters)
KTEST_DETAIL_CALL(cudaFuncGetAttributes, 2, get_kernel_attributes)
KTEST_DETAIL_CALL(cudaFuncSetAttribute, 3, set_kernel_attribute)
KTEST_DETAIL_CALL(cudaKernelSetAttributeForDevice, 4, set_kernel_attribute_on)
KTEST_DETAIL_CALL(cudaFuncSetCacheConfig, 2, set_kernel_cache_preference)
KTEST_DETAIL_CALL(cudaFuncSetSharedMemConfig, 2, set_kernel_bank_size)
KTEST_DETAIL_CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessor, 4, get_occupancy)
KTEST_DETAIL_CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, 5, get_occupancy_with_flags)
KTEST_DETAIL_CALL(cudaOccupancyAvailableDynamicSMemPerBlock, 4, get_available_shared_bytes)
KTEST_DETAIL_CALL(cudaOccupancyMaxPotentialClusterSize, 3, get_max_cluster_size)
KTEST_DETAIL_CALL(cudaOccupancyMaxActiveClusters, 3, get_max_active_clusters)

// Libraries
KTEST_DETAIL_CALL(cudaLibraryLoadData, 2, load_library)
KTEST_DETAIL_CALL(cudaLibraryLoadFromFile, 2, load_library_file)
KTEST_DETAIL_CALL(cudaLibraryUnload, 1, unload_library)
KTEST_DETAIL_CALL(cudaLibraryGetKernel, 3, get_library_kernel)
KTEST_DETAIL_CALL(cudaLibraryGetKernelCount, 2, count_library_kernels)
KTEST_DETAIL_CALL(cudaLibraryEnumerateKernels, 3, list_library_kernels)
KTEST_DETAIL_CALL(cudaLibraryGetGlobal, 4, get_library_global)
KTEST_DETAIL_CALL(cudaLibraryGetManaged, 4, get_library_managed)

}  // namespace ktest::detail::sim::api::cudart::exports
