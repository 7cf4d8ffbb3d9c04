// The calls for memory.
#pragma once

#include <ktest/sim/api/cudart/batches.hpp>
#include <ktest/sim/api/cudart/exports/define.hpp>
#include <ktest/sim/api/cudart/memory.hpp>
#include <ktest/sim/api/cudart/pool_attributes.hpp>

namespace ktest::detail::sim::api::cudart::exports {

// Memory
KTEST_DETAIL_CALL(cudaMalloc, 2, allocate_on_device)
KTEST_DETAIL_CALL(cudaMallocPitch, 4, allocate_rows)
KTEST_DETAIL_CALL(cudaMalloc3D, 2, allocate_box)
KTEST_DETAIL_CALL(cudaMallocManaged, 3, allocate_managed)
KTEST_DETAIL_CALL(cudaMallocHost, 2, allocate_pinned)
KTEST_DETAIL_CALL(cudaHostAlloc, 3, allocate_pinned_with_flags)
KTEST_DETAIL_CALL(cudaFree, 1, free_memory)
KTEST_DETAIL_CALL(cudaFreeHost, 1, free_pinned)
KTEST_DETAIL_CALL(cudaHostRegister, 3, register_host_memory)
KTEST_DETAIL_CALL(cudaHostUnregister, 1, unregister_host_memory)
KTEST_DETAIL_CALL(cudaHostGetDevicePointer, 3, get_mapped_pointer)
KTEST_DETAIL_CALL(cudaHostGetFlags, 2, get_host_flags)
KTEST_DETAIL_CALL(cudaMemGetInfo, 2, get_memory_size)
KTEST_DETAIL_CALL(cudaPointerGetAttributes, 2, get_pointer_attributes)
KTEST_DETAIL_CALL(cudaGetSymbolAddress, 2, get_symbol_address)
KTEST_DETAIL_CALL(cudaGetSymbolSize, 2, get_symbol_size)
KTEST_DETAIL_CALL(cudaCreateChannelDesc, 5, describe_channels)
KTEST_DETAIL_CALL_PTSZ(cudaMemPrefetchAsync_v2, 5, prefetch)
KTEST_DETAIL_CALL(cudaMemAdvise_v2, 4, advise)
KTEST_DETAIL_CALL_PTSZ(cudaStreamAttachMemAsync, 4, attach_to_stream)

// Copies and sets
KTEST_DETAIL_CALL_PTDS(cudaMemcpy, 4, copies_of<range_copy>::blocking)
KTEST_DETAIL_CALL_PTSZ(cudaMemcpyAsync, 5, copies_of<range_copy>::async)
KTEST_DETAIL_CALL_PTDS(cudaMemcpy2D, 7, copies_of<rows_copy>::blocking)
KTEST_DETAIL_CALL_PTSZ(cudaMemcpy2DAsync, 8, copies_of<rows_copy>::async)
KTEST_DETAIL_CALL_PTDS(cudaMemcpy3D, 1, copies_of<box_copy>::blocking)
KTEST_DETAIL_CALL_PTSZ(cudaMemcpy3DAsync, 2, copies_of<box_copy>::async)
KTEST_DETAIL_CALL_PTDS(cudaMemcpyToSymbol, 5, copies_of<copy_to_variable>::blocking)
KTEST_DETAIL_CALL_PTSZ(cudaMemcpyToSymbolAsync, 6, copies_of<copy_to_variable>::async)
KTEST_DETAIL_CALL_PTDS(cudaMemcpyFromSymbol, 5, copies_of<copy_from_variable>::blocking)
KTEST_DETAIL_CALL_PTSZ(cudaMemcpyFromSymbolAsync, 6, copies_of<copy_from_variable>::async)
KTEST_DETAIL_CALL(cudaMemcpyPeer, 5, copies_of<peer_copy>::serialized)
KTEST_DETAIL_CALL(cudaMemcpyPeerAsync, 6, copies_of<peer_copy>::async)
KTEST_DETAIL_CALL_PTDS(cudaMemcpy3DPeer, 1, copies_of<peer_box_copy>::serialized)
KTEST_DETAIL_CALL_PTSZ(cudaMemcpy3DPeerAsync, 2, copies_of<peer_box_copy>::async)
KTEST_DETAIL_CALL_PTSZ(cudaMemcpyWithAttributesAsync, 5, copy_range_with_attributes)
KTEST_DETAIL_CALL_PTSZ(cudaMemcpy3DWithAttributesAsync, 3, copy_box_with_attributes)
KTEST_DETAIL_CALL_PTDS(cudaMemset, 3, fills_of<range_fill>::blocking)
KTEST_DETAIL_CALL_PTSZ(cudaMemsetAsync, 4, fills_of<range_fill>::async)
KTEST_DETAIL_CALL_PTDS(cudaMemset2D, 5, fills_of<rows_fill>::blocking)
KTEST_DETAIL_CALL_PTSZ(cudaMemset2DAsync, 6, fills_of<rows_fill>::async)
KTEST_DETAIL_CALL_PTDS(cudaMemset3D, 3, fills_of<box_fill>::blocking)
KTEST_DETAIL_CALL_PTSZ(cudaMemset3DAsync, 4, fills_of<box_fill>::async)

// Pools
KTEST_DETAIL_CALL_PTSZ(cudaMallocAsync, 3, allocate_from_current_pool)
KTEST_DETAIL_CALL_PTSZ(cudaMallocFromPoolAsync, 4, allocate_from_pool)
KTEST_DETAIL_CALL_PTSZ(cudaFreeAsync, 2, free_async)
KTEST_DETAIL_CALL(cudaMemPoolCreate, 2, create_pool)
KTEST_DETAIL_CALL(cudaMemPoolDestroy, 1, destroy_pool)
KTEST_DETAIL_CALL(cudaMemPoolTrimTo, 1, require_pool)
KTEST_DETAIL_CALL(cudaMemPoolGetAttribute, 3, get_pool_attribute)
KTEST_DETAIL_CALL(cudaMemPoolSetAttribute, 3, set_pool_attribute)
KTEST_DETAIL_CALL(cudaMemPoolGetAccess, 3, get_pool_access)
KTEST_DETAIL_CALL(cudaMemPoolSetAccess, 3, set_pool_access)
KTEST_DETAIL_CALL(cudaDeviceGetDefaultMemPool, 2, get_default_pool)
KTEST_DETAIL_CALL(cudaDeviceGetMemPool, 2, get_current_pool)
KTEST_DETAIL_CALL(cudaDeviceSetMemPool, 2, set_current_pool)
KTEST_DETAIL_CALL(cudaMemGetDefaultMemPool, 3, get_default_pool_at)
KTEST_DETAIL_CALL(cudaMemGetMemPool, 3, get_current_pool_at)
KTEST_DETAIL_CALL(cudaMemSetMemPool, 3, set_current_pool_at)
KTEST_DETAIL_CALL(cudaDeviceGetGraphMemAttribute, 3, get_graph_memory_attribute)
KTEST_DETAIL_CALL(cudaDeviceSetGraphMemAttribute, 3, set_graph_memory_attribute)
KTEST_DETAIL_CALL(cudaDeviceGraphMemTrim, 1, set_device)

}  // namespace ktest::detail::sim::api::cudart::exports
