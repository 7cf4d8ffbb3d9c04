// Memory, copies, textures and tensor maps.
#pragma once

#include <cstdint>
#include <cstring>

#include "common.hpp"

CASE(pointers_have_attributes) {
  start();
  CUdeviceptr memory = 0;
  FAILS(INVALID_VALUE, cuMemAlloc(&memory, 0));
  memory = zeros(4);
  CUdeviceptr first = 0;
  std::size_t bytes = 0;
  MUST(cuMemGetAddressRange(&first, &bytes, memory + 9));
  EXPECT(first == memory && bytes == 16);

  void* pinned = nullptr;
  CUdeviceptr managed = 0;
  MUST(cuMemAllocHost(&pinned, 4));
  MUST(cuMemAllocManaged(&managed, 4, CU_MEM_ATTACH_GLOBAL));
  const auto kind_of = [](CUdeviceptr pointer) {
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
    numbers answers{-1, -1};
    void* places[] = {answers.data(), &answers[1]};
    MUST(cuPointerGetAttributes(2, asked, places, pointer));
    return answers;
  };
  const auto pageable = reinterpret_cast<CUdeviceptr>(&bytes);
  EXPECT(kind_of(memory) == numbers{CU_MEMORYTYPE_DEVICE, 0} && kind_of(managed) == numbers{CU_MEMORYTYPE_DEVICE, 1});
  EXPECT(kind_of(reinterpret_cast<CUdeviceptr>(pinned)) == numbers{CU_MEMORYTYPE_HOST, 0});
  EXPECT(kind_of(pageable) == numbers{0, 0});
  FAILS(INVALID_VALUE, cuPointerGetAttribute(&first, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, pageable));
  FAILS(INVALID_VALUE, cuPointerGetAttribute(&first, CU_POINTER_ATTRIBUTE_HOST_POINTER, memory));
}

CASE(sets_count_elements) {
  start();
  const CUdeviceptr memory = zeros(6);
  MUST(cuMemsetD8(memory, 1, 2));
  MUST(cuMemsetD16Async(memory + 4, 0x0203, 2, nullptr));
  MUST(cuMemsetD2D32(memory + 8, 8, 70000, 1, 2));
  EXPECT(on_host(memory, 6) == numbers{0x0101, 0x02030203, 70000, 0, 70000, 0});
  FAILS(INVALID_VALUE, cuMemsetD32(memory + 2, 0, 1));
  FAILS(INVALID_VALUE, cuMemsetD32(memory, 0, 7));
}

CASE(copies_take_boxes_and_arrays) {
  start();
  const numbers source{1, 2, 3, 4, 5, 6};
  const CUDA_ARRAY_DESCRIPTOR shape{3, 2, CU_AD_FORMAT_SIGNED_INT32, 1};
  CUDA_ARRAY_DESCRIPTOR seen{};
  CUarray array = nullptr;
  MUST(cuArrayCreate(&array, &shape));
  MUST(cuArrayGetDescriptor(&seen, array));
  EXPECT(std::memcmp(&seen, &shape, sizeof seen) == 0);

  CUDA_MEMCPY2D rows{};
  rows.srcMemoryType = CU_MEMORYTYPE_HOST;
  rows.srcHost = source.data();
  rows.srcPitch = rows.WidthInBytes = 12;
  rows.dstMemoryType = CU_MEMORYTYPE_ARRAY;
  rows.dstArray = array;
  rows.Height = 2;
  MUST(cuMemcpy2D(&rows));
  rows.dstY = 1;
  FAILS(INVALID_VALUE, cuMemcpy2D(&rows));

  CUDA_MEMCPY3D box{};
  box.srcMemoryType = CU_MEMORYTYPE_ARRAY;
  box.srcArray = array;
  box.srcXInBytes = 4;
  box.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  box.dstDevice = zeros(8);
  box.dstPitch = box.WidthInBytes = 8;
  box.dstHeight = box.Height = 2;
  box.dstZ = box.Depth = 1;
  MUST(cuMemcpy3D(&box));
  MUST(cuMemcpyDtoD(box.dstDevice, box.dstDevice + 28, 4));
  MUST(cuMemcpyHtoD(box.dstDevice + 4, source.data(), 4));
  EXPECT(on_host(box.dstDevice, 8) == numbers{6, 1, 0, 0, 2, 3, 5, 6});
  FAILS(INVALID_VALUE, cuMemcpyHtoD(reinterpret_cast<CUdeviceptr>(&seen), source.data(), 4));
}

CASE(a_texture_promotes_small_integers_unless_told) {
  start();
  const auto fetch = [](const std::string& type, unsigned flags) {
    const std::string text = preamble + ".visible .entry fetch(.param .u64 from, .param .u64 out) {" +
                             ".reg .b64 a, b; .reg .b32 x<5>; ld.param.u64 a, [from]; ld.param.u64 b, [out];" +
                             "mov.b32 x4, 0; tex.1d.v4." + type + ".s32 {x0, x1, x2, x3}, [a, {x4}];" +
                             "st.global.b32 [b], x0; }";
    CUDA_RESOURCE_DESC resource{};
    resource.resType = CU_RESOURCE_TYPE_LINEAR;
    resource.res.linear = {zeros(1), CU_AD_FORMAT_UNSIGNED_INT8, 1, 4};
    MUST(cuMemsetD8(resource.res.linear.devPtr, 255, 1));
    CUDA_TEXTURE_DESC sampler{};
    sampler.flags = flags;
    CUtexObject texture = 0;
    MUST(cuTexObjectCreate(&texture, &resource, &sampler, nullptr));
    CUdeviceptr out = zeros(1);
    void* arguments[] = {&texture, &out};
    MUST(cuLaunchKernel(load_kernel(text.c_str(), "fetch"), 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
    MUST(cuTexObjectDestroy(texture));
    return on_host(out, 1).front();
  };
  EXPECT(fetch("f32", 0) == 0x3F800000 && fetch("u32", CU_TRSF_READ_AS_INTEGER) == 255);
}

CASE(advice_tensor_map) {
  start();
  auto* const first = reinterpret_cast<char*>(zeros(4096));  // NOLINT(performance-no-int-to-ptr)
  const auto encode = [](void* map, void* address, cuuint32_t width) {
    const cuuint64_t sizes[] = {64, 64};
    const cuuint64_t stride = 256;
    const cuuint32_t box[] = {width, 8};
    const cuuint32_t steps[] = {1, 1};
    return cuTensorMapEncodeTiled(static_cast<CUtensorMap*>(map), CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, address, sizes,
                                  &stride, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                                  CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  };
  alignas(64) CUtensorMap maps[2];
  MUST(encode(maps, first, 32));
  MUST(encode(maps + 1, first + 16, 32));
  EXPECT(std::memcmp(maps, maps + 1, sizeof *maps) != 0);
  MUST(cuTensorMapReplaceAddress(maps, first + 16));
  EXPECT(std::memcmp(maps, maps + 1, sizeof *maps) == 0);
  FAILS(INVALID_VALUE, cuTensorMapReplaceAddress(maps, first + 8));
  FAILS(INVALID_VALUE, encode(maps, first, 64));
  FAILS(INVALID_VALUE, encode(nullptr, first, 32));
  alignas(64) char misaligned[16 + sizeof *maps];
  MUST(encode(misaligned + 16, first + 16, 32));
  EXPECT(std::memcmp(misaligned + 16, maps, sizeof *maps) == 0);
}
