// The calls of NVIDIA's other libraries that the simulator stands in for. They are weak, so that a static library wins.
#pragma once

#include <string>

#include <ktest/sim/api/cudart/cubins.hpp>

namespace ktest::detail::sim::api::cudart::exports {

/// These libraries hold machine code and a runtime of their own. Without this they would fail for want of a driver, or
/// give the simulator's addresses to a real GPU.
inline void refuse_library(const char* library, const char* name) {
  call now(name, default_stream::legacy);
  try {
    throw unsupported_feature(std::string(library) + " is not simulated: only the program's own kernels are");
  } catch (const unsupported_feature&) {
    static_cast<void>(now.handle_exception());
  }
}

// NOLINTBEGIN(misc-definitions-in-headers, readability-identifier-naming): only one file includes these definitions

/// A call with which the use of a library begins. `status` is the library's own for a failed initialisation.
#define KTEST_DETAIL_REFUSE(library, name, status)                     \
  extern "C" __attribute__((weak, visibility("default"))) int name() { \
    refuse_library(library, #name);                                    \
    return status;                                                     \
  }

KTEST_DETAIL_REFUSE("cuBLAS", cublasCreate_v2, 1)
KTEST_DETAIL_REFUSE("cuBLAS", cublasInit, 1)
KTEST_DETAIL_REFUSE("cuBLAS", cublasLtCreate, 1)
KTEST_DETAIL_REFUSE("cuBLAS", cublasXtCreate, 1)
KTEST_DETAIL_REFUSE("cuDNN", cudnnCreate, 1001)
KTEST_DETAIL_REFUSE("cuFFT", cufftCreate, 7)
KTEST_DETAIL_REFUSE("cuFFT", cufftPlan1d, 7)
KTEST_DETAIL_REFUSE("cuFFT", cufftPlan2d, 7)
KTEST_DETAIL_REFUSE("cuFFT", cufftPlan3d, 7)
KTEST_DETAIL_REFUSE("cuFFT", cufftPlanMany, 7)
KTEST_DETAIL_REFUSE("cuRAND's host API", curandCreateGenerator, 203)
KTEST_DETAIL_REFUSE("cuSOLVER", cusolverDnCreate, 1)
KTEST_DETAIL_REFUSE("cuSOLVER", cusolverSpCreate, 1)
KTEST_DETAIL_REFUSE("cuSPARSE", cusparseCreate, 1)
KTEST_DETAIL_REFUSE("cuTENSOR", cutensorCreate, 1)
KTEST_DETAIL_REFUSE("NCCL", ncclCommInitAll, 1)
KTEST_DETAIL_REFUSE("NCCL", ncclCommInitRank, 1)
KTEST_DETAIL_REFUSE("NCCL", ncclCommInitRankConfig, 1)
KTEST_DETAIL_REFUSE("nvJPEG", nvjpegCreateEx, 1)
KTEST_DETAIL_REFUSE("nvJPEG", nvjpegCreateSimple, 1)

extern "C" __attribute__((weak, visibility("default"))) int nvrtcGetCUBIN(void* program, char* cubin) {
  return get_cubin_from_nvrtc(program, cubin);
}

// NOLINTEND(misc-definitions-in-headers, readability-identifier-naming)

}  // namespace ktest::detail::sim::api::cudart::exports
