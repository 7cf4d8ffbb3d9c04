// HIP 5.2's headers call this, and the device libraries that know gfx942 and gfx1100 no longer have it.
#pragma once

#include <hip/hip_runtime.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" __device__ inline void __atomic_work_item_fence(__cl_mem_fence_flags, __memory_order, __memory_scope) {
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
}
