// Finds a call of the driver by its name and a version of CUDA, for programs that do not link the driver.
#pragma once

#include <cstddef>
#include <string_view>

#include <ktest/sim/api/cuda_driver/errors.hpp>

namespace ktest::detail::sim::api::cuda_driver {

struct entry_point {
  std::string_view symbol;  // without the suffix of the per-thread default stream
  int since;                // the version of CUDA that brought it; 0 if it is not supported
  void (*function)();
  void (*per_thread)();
};

/// definitions.hpp defines it. Null from the number of calls on.
[[nodiscard]] const entry_point* entry_point_at(std::size_t index);

/// The newest supported form that the version knows, or else any form that is not supported.
inline void get_proc_address(call& now, const char* name, void** result, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult* status) {
  given(result) = nullptr;
  require(name != nullptr && flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  require(version / 1000 <= CUDA_VERSION / 1000);
  const std::string_view wanted = name;
  const entry_point* best = nullptr;
  bool is_known = false;
  for (std::size_t index = 0; const entry_point* const each = entry_point_at(index); ++index) {
    if (each->symbol.substr(0, each->symbol.find('_')) != wanted) continue;
    is_known = true;
    if (each->since <= version && (best == nullptr || each->since > best->since)) best = each;
  }
  if (status != nullptr) {
    *status = best != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS
              : is_known      ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
                              : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  }
  const bool is_per_thread = flags == CU_GET_PROC_ADDRESS_DEFAULT
                                 ? now.null_stream() == default_stream::per_thread
                                 : flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
  if (best != nullptr) *result = reinterpret_cast<void*>(is_per_thread ? best->per_thread : best->function);
}

/// The form of CUDA 11, which has no status.
inline void get_proc_address_or_fail(call& now, const char* name, void** result, int version, cuuint64_t flags) {
  get_proc_address(now, name, result, version, flags, nullptr);
  require(*result != nullptr, CUDA_ERROR_NOT_FOUND);
}

/// None of NVIDIA's private tables is simulated. NVRTC asks for one too, but does without it.
inline void get_export_table(call&, const void** result, const CUuuid* id) {
  constexpr std::string_view of_runtime = "\x6B\xD5\xFB\x6C\x5B\xF4\xE7\x4A\x89\x87\xD9\x39\x12\xFD\x9D\xF9";
  given(result) = nullptr;
  require(std::string_view(given(id).bytes, sizeof id->bytes) == of_runtime, CUDA_ERROR_NOT_SUPPORTED);
  throw unsupported_feature(
      "NVIDIA's own runtime, which needs private parts of the driver: libraries such as cuBLAS are not simulated, and "
      "a program has to be linked with the simulator, or with -cudart shared and then preload it");
}

/// For the runtime, whose flags and statuses have the same values.
inline void get_entry_point(call& now, const char* name, void** result, cuuint64_t flags,
                            CUdriverProcAddressQueryResult* status) {
  get_proc_address(now, name, result, CUDART_VERSION, flags, status);
}

}  // namespace ktest::detail::sim::api::cuda_driver
