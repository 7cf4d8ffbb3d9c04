// CUTLASS's warp-specialised, cooperative GEMM for sm_90, in clusters of two blocks.
#pragma once

#include <cutlass/cutlass.h>

#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>
// It needs the above.
#include <cutlass/gemm/device/gemm_universal_adapter.h>

namespace cutlass_gemm {

using cute::Int, cute::Shape, cutlass::half_t;
using cutlass::arch::OpClassTensorOp, cutlass::arch::Sm90, cutlass::layout::RowMajor;

using tile = Shape<Int<128>, Int<128>, Int<64>>;
using cluster = Shape<Int<2>, Int<1>, Int<1>>;

using epilogue = cutlass::epilogue::collective::CollectiveBuilder<
    Sm90, OpClassTensorOp, tile, cluster, cutlass::epilogue::collective::EpilogueTileAuto, float, float, void, RowMajor,
    4, float, RowMajor, 4, cutlass::epilogue::TmaWarpSpecializedCooperative>::CollectiveOp;
using mainloop =
    cutlass::gemm::collective::CollectiveBuilder<Sm90, OpClassTensorOp, half_t, RowMajor, 8, half_t, RowMajor, 8, float,
                                                 tile, cluster, cutlass::gemm::collective::StageCount<4>,
                                                 cutlass::gemm::KernelTmaWarpSpecializedCooperative>::CollectiveOp;
using gemm = cutlass::gemm::device::GemmUniversalAdapter<
    cutlass::gemm::kernel::GemmUniversal<Shape<int, int, int>, mainloop, epilogue>>;

/// Of square matrices that lie row by row. False if it was not launched.
inline bool multiply(int n, const half_t* a, const half_t* b, float* c) {
  const Int<1> one;
  return gemm()({cutlass::gemm::GemmUniversalMode::kGemm,
                 {n, n, n},
                 {a, {n, one, 0}, b, {one, n, 0}},
                 {{1, 0}, nullptr, {n, one, 0}, c, {n, one, 0}}}) == cutlass::Status::kSuccess;
}

}  // namespace cutlass_gemm
