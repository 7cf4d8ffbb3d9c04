// ktest::edge_groups under HIP. test_edge_groups.py says what each test must report.
#include <hip/hip_runtime.h>

// NOLINTBEGIN(readability-identifier-naming)
#define cudaDeviceSynchronize hipDeviceSynchronize
#define cudaFree hipFree
#define cudaMallocManaged hipMallocManaged
#define cudaMemcpy hipMemcpy
#define cudaMemcpyDefault hipMemcpyDefault
#define cudaMemset hipMemset
#define cudaSuccess hipSuccess
// NOLINTEND(readability-identifier-naming)

#include "../launch/huge_grids.hpp"
#include "../launch/left_out.hpp"
