// Compiles a kernel with NVRTC, and has it store to so many items of an array of 2: compiled ptx|cubin THREADS
#include <nvrtc.h>

#include "common.hpp"

int main(int, char** words) {
  const char* const source = "extern \"C\" __global__ void fill(int value, int* out) {\n out[threadIdx.x] = value; }";
  const char* const options[] = {"-arch=sm_90", "-lineinfo"};
  const bool is_cubin = words[1][0] == 'c';
  nvrtcProgram program = nullptr;
  std::size_t bytes = 0;
  MUST(nvrtcCreateProgram(&program, source, "fill.cu", 0, nullptr, nullptr));
  MUST(nvrtcCompileProgram(program, 2, options));
  MUST((is_cubin ? nvrtcGetCUBINSize : nvrtcGetPTXSize)(program, &bytes));
  std::vector<char> code(bytes);
  MUST((is_cubin ? nvrtcGetCUBIN : nvrtcGetPTX)(program, code.data()));

  start();
  const CUdeviceptr out = zeros(2);
  MUST(launch_fill(load_kernel(code.data(), "fill"), std::atoi(words[2]), 5, out));
  if (cuCtxSynchronize() == CUDA_SUCCESS) EXPECT(on_host(out, 2) == numbers{5, 5});
}
