// The calls for arrays, textures and surfaces.
#pragma once

#include <ktest/sim/api/cudart/copies.hpp>
#include <ktest/sim/api/cudart/exports/define.hpp>
#include <ktest/sim/api/cudart/textures.hpp>

namespace ktest::detail::sim::api::cudart::exports {

// Arrays
KTEST_DETAIL_CALL(cudaMallocArray, 5, allocate_flat_array)
KTEST_DETAIL_CALL(cudaMalloc3DArray, 4, allocate_3d_array)
KTEST_DETAIL_CALL(cudaFreeArray, 1, free_array)
KTEST_DETAIL_CALL(cudaArrayGetInfo, 4, get_array_info)
KTEST_DETAIL_CALL(cudaGetChannelDesc, 2, get_array_channels)
KTEST_DETAIL_CALL_PTDS(cudaMemcpy2DToArray, 8, copies_of<rows_to_array>::blocking)
KTEST_DETAIL_CALL_PTSZ(cudaMemcpy2DToArrayAsync, 9, copies_of<rows_to_array>::async)
KTEST_DETAIL_CALL_PTDS(cudaMemcpy2DFromArray, 8, copies_of<rows_from_array>::blocking)
KTEST_DETAIL_CALL_PTSZ(cudaMemcpy2DFromArrayAsync, 9, copies_of<rows_from_array>::async)
KTEST_DETAIL_CALL_PTDS(cudaMemcpy2DArrayToArray, 9, copies_of<rows_between_arrays>::blocking)
KTEST_DETAIL_CALL_PTDS(cudaMemcpyToArray, 6, copies_of<range_to_array>::blocking)
KTEST_DETAIL_CALL_PTSZ(cudaMemcpyToArrayAsync, 7, copies_of<range_to_array>::async)
KTEST_DETAIL_CALL_PTDS(cudaMemcpyFromArray, 6, copies_of<range_from_array>::blocking)
KTEST_DETAIL_CALL_PTSZ(cudaMemcpyFromArrayAsync, 7, copies_of<range_from_array>::async)
KTEST_DETAIL_CALL_PTDS(cudaMemcpyArrayToArray, 8, copies_of<range_between_arrays>::blocking)

// Textures and surfaces
KTEST_DETAIL_CALL(cudaCreateTextureObject, 4, create_texture)
KTEST_DETAIL_CALL(cudaDestroyTextureObject, 1, destroy_image_object<false>)
KTEST_DETAIL_CALL(cudaGetTextureObjectResourceDesc, 2, get_resource<false>)
KTEST_DETAIL_CALL(cudaGetTextureObjectTextureDesc, 2, get_sampler)
KTEST_DETAIL_CALL(cudaDeviceGetTexture1DLinearMaxWidth, 3, get_largest_linear_texture)
KTEST_DETAIL_CALL(cudaCreateSurfaceObject, 2, create_surface)
KTEST_DETAIL_CALL(cudaDestroySurfaceObject, 1, destroy_image_object<true>)
KTEST_DETAIL_CALL(cudaGetSurfaceObjectResourceDesc, 2, get_resource<true>)

}  // namespace ktest::detail::sim::api::cudart::exports
