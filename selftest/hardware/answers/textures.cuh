// Questions about arrays and textures.
#pragma once

#include "common.cuh"

inline cudaResourceDesc array_resource(cudaChannelFormatDesc f, size_t w, size_t h = 0) {
  cudaResourceDesc r{};
  r.resType = cudaResourceTypeArray;
  cudaMallocArray(&r.res.array.array, &f, w, h);
  return r;
}
inline void try_texture(const char* name, cudaResourceDesc r, cudaTextureDesc d = {}) {
  cudaTextureObject_t t = 0;
  const cudaError_t e = cudaCreateTextureObject(&t, &r, &d, nullptr);
  print_error(name, e);
  if (!e) cudaDestroyTextureObject(t);
}
inline void try_array(const char* name, cudaChannelFormatDesc f, cudaExtent size, unsigned flags = 0) {
  cudaArray_t a = nullptr;
  const cudaError_t e = cudaMalloc3DArray(&a, &f, size, flags);
  print_both(name, e, a != nullptr);
  if (!e) cudaFreeArray(a);
}

inline void texture() {
  const auto f32 = cudaCreateChannelDesc<float>(), i32 = cudaCreateChannelDesc<int>(),
             u8 = cudaCreateChannelDesc<unsigned char>();
  try_array("array.width_0", f32, {0, 0, 0});
  try_array("array.1d_131072", u8, {131072, 0, 0});
  try_array("array.1d_131073", u8, {131073, 0, 0});
  try_array("array.2d_height_65537", u8, {1, 65537, 0});
  try_array("array.depth_without_height", u8, {4, 0, 4});
  try_array("array.layered_no_layers", u8, {4, 4, 0}, cudaArrayLayered);
  try_array("array.layers_2049", u8, {4, 4, 2049}, cudaArrayLayered);
  try_array("array.gather_1d", u8, {4, 0, 0}, cudaArrayTextureGather);
  try_array("array.unknown_flags", u8, {4, 0, 0}, 1 << 20);
  try_array("array.three_channels", {32, 32, 32, 0, cudaChannelFormatKindFloat}, {4, 0, 0});
  try_array("array.mixed_channels", {8, 16, 0, 0, cudaChannelFormatKindUnsigned}, {4, 0, 0});
  try_array("array.float_8", {8, 0, 0, 0, cudaChannelFormatKindFloat}, {4, 0, 0});
  try_array("array.integer_64", {64, 0, 0, 0, cudaChannelFormatKindSigned}, {4, 0, 0});
  print_error("array.free_null", cudaFreeArray(nullptr));
  {
    cudaChannelFormatDesc f;
    cudaExtent size;
    unsigned flags;
    print_error("array.info_null", cudaArrayGetInfo(&f, &size, &flags, nullptr));
    print_error("array.channels_null", cudaGetChannelDesc(&f, nullptr));
  }
  const cudaResourceDesc floats = array_resource(f32, 4), ints = array_resource(i32, 4), bytes = array_resource(u8, 4),
                         halves = array_resource(cudaCreateChannelDescHalf(), 4);
  print_error("array.copy_beyond",
              cudaMemcpy2DToArray(floats.res.array.array, 0, 0, host, 20, 20, 1, cudaMemcpyHostToDevice));
  print_error("array.copy_part_of_a_texel",
              cudaMemcpy2DToArray(floats.res.array.array, 0, 0, host, 6, 6, 1, cudaMemcpyHostToDevice));
  print_error("array.copy_wrong_direction",
              cudaMemcpy2DToArray(floats.res.array.array, 0, 0, host, 16, 16, 1, cudaMemcpyDeviceToHost));
  cudaTextureDesc d{};
  d.readMode = cudaReadModeNormalizedFloat;
  try_texture("texture.normalize_int32", ints, d);
  try_texture("texture.normalize_float", floats, d);
  try_texture("texture.normalize_half", halves, d);
  d = {};
  d.filterMode = cudaFilterModeLinear;
  try_texture("texture.linear_int32", ints, d);
  try_texture("texture.linear_u8_as_element", bytes, d);
  cudaResourceDesc r{};
  r.resType = cudaResourceTypeLinear;
  r.res.linear = {words, i32, 16};
  try_texture("texture.linear_filter_on_linear_int_memory", r, d);
  d = {};
  d.filterMode = cudaTextureFilterMode(5);
  try_texture("texture.filter_5", floats, d);
  d = {};
  d.addressMode[0] = cudaTextureAddressMode(7);
  try_texture("texture.address_7", floats, d);
  d = {};
  d.maxAnisotropy = 100;
  try_texture("texture.anisotropy_100", floats, d);
  r.res.linear = {words + 1, i32, 16};
  try_texture("texture.memory_offset_4", r);
  r.res.linear = {words + 8, i32, 16};
  try_texture("texture.memory_offset_32", r);
  r.res.linear = {words + 64, i32, 16};
  try_texture("texture.memory_offset_256", r);
  r.res.linear = {words, i32, 0};
  try_texture("texture.memory_0_bytes", r);
  r.res.linear = {words, i32, 6};
  try_texture("texture.memory_6_bytes", r);
  r.res.linear = {words, i32, 1 << 20};
  try_texture("texture.memory_beyond_allocation", r);
  r.res.linear = {nullptr, i32, 16};
  try_texture("texture.memory_null", r);
  r = {};
  r.resType = cudaResourceTypePitch2D;
  r.res.pitch2D = {words, i32, 2, 2, 16};
  try_texture("texture.pitch_16", r);
  r.res.pitch2D = {words, i32, 2, 2, 32};
  try_texture("texture.pitch_32", r);
  r.res.pitch2D = {words, i32, 9, 2, 32};
  try_texture("texture.width_beyond_pitch", r);
  r.res.pitch2D = {words + 8, i32, 2, 2, 32};
  try_texture("texture.pitched_offset_32", r);
  r.res.pitch2D = {words, i32, 2, 0, 32};
  try_texture("texture.pitched_height_0", r);
  r = {};
  r.resType = cudaResourceTypeArray;
  try_texture("texture.array_null", r);
  print_error("texture.destroy_0", cudaDestroyTextureObject(0));
  cudaSurfaceObject_t surface;
  print_error("surface.array_without_flag", cudaCreateSurfaceObject(&surface, &floats));
  size_t n = 0;
  VALUE_OF("texture.linear_max_width", n, cudaDeviceGetTexture1DLinearMaxWidth(&n, &f32, 0));
  cudaTextureObject_t t;
  const float texels[] = {0, 256, 512, 768};
  const int numbers[] = {1, 2, 3, 4, 5};
  float seen[4];
  cudaMemcpy2DToArray(floats.res.array.array, 0, 0, texels, 16, 16, 1, cudaMemcpyHostToDevice);
  d = {};
  d.filterMode = cudaFilterModeLinear;
  d.addressMode[0] = cudaAddressModeWrap;
  if (!cudaCreateTextureObject(&t, &floats, &d, nullptr)) {
    cudaTextureDesc back{};
    VALUE_OF("texture.wrap_unnormalized_reads_back_as", back.addressMode[0], cudaGetTextureObjectTextureDesc(&back, t));
    for (float x :
         {0.5f + 0.4f / 256, 0.5f + 0.5f / 256, 0.5f + 0.6f / 256, 0.5f + 1.5f / 256, 0.5f + 255.6f / 256, 4.5f}) {
      fetch4<<<1, 1>>>(t, x, (float*)words);
      cudaMemcpy(seen, words, 16, cudaMemcpyDeviceToHost);
      std::printf("texture.sample_at_%.6f: %g %g %g %g\n", x, seen[0], seen[1], seen[2], seen[3]);
    }
  }
  cudaMemcpy(words + 128, numbers, 20, cudaMemcpyHostToDevice);
  r = {};
  r.resType = cudaResourceTypeLinear;
  r.res.linear = {words + 128, i32, 16};
  d = {};
  if (!cudaCreateTextureObject(&t, &r, &d, nullptr)) {
    fetch<<<1, 1>>>(t, 4, words);
    print_number("texture.fetch_beyond", first_word());
    fetch<<<1, 1>>>(t, -1, words);
    print_number("texture.fetch_before", first_word());
  }
}
