// Prints "name: answer" for behaviour of the runtime on which the simulator and a GPU may differ: answers [TOPIC]
// With no topic it lists them. No destroyed or wild handle is used, and no kernel faults.
#include <cuda_runtime.h>

#include <cstdio>
#include <map>
#include <string>

#if CUDART_VERSION >= 13000
#include "answers/device.cuh"
#include "answers/graphs.cuh"
#include "answers/memory.cuh"
#include "answers/streams.cuh"
#include "answers/textures.cuh"

int main(int count, char** arguments) {
  const std::map<std::string, void (*)()> topics{
      {"capture", capture}, {"device", device}, {"graph", graph}, {"launch", launch}, {"library", library},
      {"memory", memory},   {"pool", pool},     {"reset", reset}, {"stream", stream}, {"texture", texture}};
  if (count == 1) {
    for (const auto& each : topics) std::puts(each.first.c_str());
    return 0;
  }
  const auto topic = topics.find(arguments[1]);
  if (topic == topics.end()) return std::fprintf(stderr, "%s is no topic\n", arguments[1]), 2;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  if (const cudaError_t error = cudaMalloc(&words, 4096)) return std::fputs(cudaGetErrorName(error), stderr), 1;
  cudaMemset(words, 0, 4096);
  cudaDeviceSynchronize();
  topic->second();
  print_error((topic->first + ".healthy_at_end").c_str(), cudaDeviceSynchronize());
}
#else
int main() {}  // the questions are put in the terms of CUDA 13
#endif
