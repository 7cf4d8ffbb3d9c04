// Questions about allocations, copies and pools.
#pragma once

#include "common.cuh"

inline void memory() {
  void* p = host;
  size_t pitch = 0, n = 0;
  char *d, *h, *m, name[64];
  unsigned f = 0;
  VALUE_OF("malloc.zero_is_null", !p, cudaMalloc(&p, 0));
  p = host;
  VALUE_OF("managed.zero_is_null", !p, cudaMallocManaged(&p, 0));
  p = host;
  VALUE_OF("pinned.zero_is_null", !p, cudaMallocHost(&p, 0));
  print_error("malloc.null_result", cudaMalloc((void**)nullptr, 4));
  p = host;
  {
    cudaError_t e = cudaMalloc(&p, size_t(1) << 50);
    print_both("malloc.huge_result_is_null", e, !p);
  }
  print_error("managed.flags_0", cudaMallocManaged(&p, 4, 0));
  print_error("managed.flags_single", cudaMallocManaged(&p, 4, cudaMemAttachSingle));
  print_error("pinned.unknown_flags", cudaHostAlloc(&p, 4, 0x100));
  for (size_t w : {0, 1, 512, 513, 4097}) {
    std::snprintf(name, sizeof name, "pitch.width_%zu", w);
    pitch = 7;
    p = nullptr;
    VALUE_OF(name, pitch, cudaMallocPitch(&p, &pitch, w, 3));
    cudaFree(p);
  }
  pitch = 7;
  VALUE_OF("pitch.height_0", pitch, cudaMallocPitch(&p, &pitch, 100, 0));
  p = nullptr;
  VALUE_OF("pitch.width_2^31", pitch, cudaMallocPitch(&p, &pitch, size_t(1) << 31, 1));
  cudaFree(p);
  cudaPitchedPtr box{};
  VALUE_OF("pitch.3d_width_100", box.pitch, cudaMalloc3D(&box, {100, 2, 2}));
  cudaFree(box.ptr);
  cudaMalloc(&d, 1000);
  cudaMallocHost(&h, 1000);
  cudaMallocManaged(&m, 1000);
  cudaMemset(d, 0, 1000);
  print_number("malloc.misalignment_512", uintptr_t(d) % 512);
  print_pointer("null", nullptr);
  print_pointer("pageable", host);
  print_pointer("device", d);
  print_pointer("device_inside", d + 5);
  print_pointer("device_one_past_end", d + 1000);
  print_pointer("pinned", h);
  print_pointer("managed", m);
  print_pointer("managed_variable", &managed_variable);
  cudaGetSymbolAddress(&p, variable);
  print_pointer("variable", p);
  print_error("free.variable", cudaFree(p));
  print_error("free.inside", cudaFree(d + 4));
  print_error("free.pageable", cudaFree(host));
  print_error("free.pinned", cudaFree(h));
  {
    char* x;
    cudaMalloc(&x, 64);
    print_error("free_host.device", cudaFreeHost(x));
    cudaMallocManaged(&x, 64);
    print_error("free_host.managed", cudaFreeHost(x));
  }
  print_error("free_host.pageable", cudaFreeHost(host));
  print_error("free_host.null", cudaFreeHost(nullptr));
  {
    char* x;
    cudaMalloc(&x, 64);
    cudaFree(x);
    print_pointer("freed", x);
    print_error("free.twice", cudaFree(x));
  }
  cudaMallocHost(&h, 1000);
  VALUE_OF("host_flags.malloc_host", f, cudaHostGetFlags(&f, h));
  print_error("host_flags.pageable", cudaHostGetFlags(&f, host));
  print_error("mapped.pageable", cudaHostGetDevicePointer(&p, host, 0));
  print_error("mapped.flags_1", cudaHostGetDevicePointer(&p, h, 1));
  char* page = (char*)std::aligned_alloc(4096, 16384);
  std::memset(page, 0, 16384);
  print_error("register.zero_bytes", cudaHostRegister(page, 0, 0));
  print_error("register.100_bytes", cudaHostRegister(page, 100, 0));
  print_pointer("registered", page);
  print_pointer("registered_same_page", page + 200);
  VALUE_OF("host_flags.registered", f, cudaHostGetFlags(&f, page));
  print_error("register.again", cudaHostRegister(page, 100, 0));
  {
    cudaError_t e = cudaHostRegister(page + 200, 100, 0);
    print_error("register.same_page_apart", e);
    if (!e) cudaHostUnregister(page + 200);
  }
  print_error("register.pinned", cudaHostRegister(h, 100, 0));
  print_error("copy.from_registered_and_beyond", cudaMemcpy(d, page, 200, cudaMemcpyHostToDevice));
  print_error("unregister.inside", cudaHostUnregister(page + 4));
  print_error("unregister.start", cudaHostUnregister(page));
  print_error("unregister.again", cudaHostUnregister(page));
  print_error("copy.one_byte_beyond_1000", cudaMemcpy(d, host, 1001, cudaMemcpyHostToDevice));
  print_error("copy.back_one_byte_beyond_1000", cudaMemcpy(host, d, 1001, cudaMemcpyDeviceToHost));
  print_error("copy.beyond_pinned_1000", cudaMemcpy(words, h, 1001, cudaMemcpyHostToDevice));
  print_error("set.one_byte_beyond_1000", cudaMemset(d, 0, 1001));
  print_error("set.pinned", cudaMemset(h, 0, 4));
  print_error("set.null_0_bytes", cudaMemset(nullptr, 0, 0));
  print_error("copy.null_0_bytes", cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  print_error("copy.kind_9", cudaMemcpy(d, host, 4, cudaMemcpyKind(9)));
  print_error("copy.kind_9_0_bytes", cudaMemcpy(d, host, 0, cudaMemcpyKind(9)));
  print_error("copy.host_to_device_called_d2h", cudaMemcpy(d, host, 4, cudaMemcpyDeviceToHost));
  print_error("copy.device_to_host_called_h2d", cudaMemcpy(host, d, 4, cudaMemcpyHostToDevice));
  print_error("copy.device_to_device_called_h2d", cudaMemcpy(words, d, 4, cudaMemcpyHostToDevice));
  print_error("copy.pinned_to_device_called_d2d", cudaMemcpy(d, h, 4, cudaMemcpyDeviceToDevice));
  print_error("copy.host_to_host_called_h2d", cudaMemcpy(host + 8, host, 4, cudaMemcpyHostToDevice));
  print_error("copy.overlapping", cudaMemcpy(d + 4, d, 64, cudaMemcpyDeviceToDevice));
  print_error("copy2d.width_beyond_pitch", cudaMemcpy2D(d, 8, host, 16, 16, 2, cudaMemcpyHostToDevice));
  print_error("copy2d.width_beyond_pitch_one_row", cudaMemcpy2D(d, 8, host, 16, 16, 1, cudaMemcpyHostToDevice));
  print_error("copy2d.pitch_0_one_row", cudaMemcpy2D(d, 0, host, 0, 16, 1, cudaMemcpyHostToDevice));
  print_error("copy2d.pitch_2^31_one_row", cudaMemcpy2D(d, size_t(1) << 31, host, 16, 16, 1, cudaMemcpyHostToDevice));
  print_error("set2d.width_beyond_pitch", cudaMemset2D(d, 8, 0, 16, 2));
  cudaMemcpy3DParms q{};
  q.extent = {4, 1, 1};
  print_error("copy3d.no_ends", cudaMemcpy3D(&q));
  print_error("symbol.beyond", cudaMemcpyToSymbol(variable, host, 17));
  print_error("symbol.offset_beyond", cudaMemcpyToSymbol(variable, host, 4, 16));
  print_error("symbol.wrong_direction", cudaMemcpyToSymbol(variable, host, 4, 0, cudaMemcpyDeviceToHost));
  print_error("symbol.not_one", cudaMemcpyToSymbol((const void*)host, host, 4));
  VALUE_OF("symbol.constant_size", n, cudaGetSymbolSize(&n, constants));
  cudaMemLocation at{cudaMemLocationTypeDevice, 0};
  print_error("prefetch.device_memory", cudaMemPrefetchAsync(d, 4, at, 0, 0));
  print_error("prefetch.0_bytes", cudaMemPrefetchAsync(m, 0, at, 0, 0));
  print_error("advise.device_memory", cudaMemAdvise(d, 4, cudaMemAdviseSetReadMostly, at));
  print_error("attach.single_to_null_stream", cudaStreamAttachMemAsync(0, m, 0, cudaMemAttachSingle));
  cudaDeviceSynchronize();
}

inline void pool() {
  cudaMemPool_t own, usual;
  cudaMemPoolProps props{};
  void* p = host;
  uint64_t v = 0, all = ~0ull;
  int on = 0;
  cudaDeviceGetDefaultMemPool(&usual, 0);
  VALUE_OF("pool.zero_is_null", !p, cudaMallocAsync(&p, 0, 0));
  print_error("pool.free_null", cudaFreeAsync(nullptr, 0));
  print_error("pool.huge", cudaMallocAsync(&p, size_t(1) << 50, 0));
  print_error("pool.destroy_default", cudaMemPoolDestroy(usual));
  print_error("pool.create_blank", cudaMemPoolCreate(&own, &props));
  VALUE_OF("pool.opportunistic", on, cudaMemPoolGetAttribute(usual, cudaMemPoolReuseAllowOpportunistic, &on));
  props.allocType = cudaMemAllocationTypePinned;
  props.location = {cudaMemLocationTypeDevice, 0};
  if (cudaMemPoolCreate(&own, &props)) return print_error("pool.create", cudaGetLastError());
  cudaMemPoolSetAttribute(own, cudaMemPoolAttrReleaseThreshold, &all);
  cudaMallocFromPoolAsync(&p, 1000, own, 0);
  cudaStreamSynchronize(0);
  print_pointer("pool", p);
  VALUE_OF("pool.used_1000", v, cudaMemPoolGetAttribute(own, cudaMemPoolAttrUsedMemCurrent, &v));
  VALUE_OF("pool.reserved_1000", v, cudaMemPoolGetAttribute(own, cudaMemPoolAttrReservedMemCurrent, &v));
  cudaFreeAsync(p, 0);
  cudaStreamSynchronize(0);
  VALUE_OF("pool.reserved_after_free_under_threshold", v,
           cudaMemPoolGetAttribute(own, cudaMemPoolAttrReservedMemCurrent, &v));
  v = 5;
  print_error("pool.set_high_to_5", cudaMemPoolSetAttribute(own, cudaMemPoolAttrUsedMemHigh, &v));
  cudaMalloc(&p, 64);
  print_error("pool.free_async_of_malloc", cudaFreeAsync(p, 0));
  cudaStreamSynchronize(0);
  print_error("pool.destroy", cudaMemPoolDestroy(own));
}
