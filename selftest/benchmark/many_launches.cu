// Launches over 8 streams, with no wait by the host until the end: many_launches COUNT
//
// Each stream adds to words of its own in one allocation, and now and then waits for its neighbour.
#include <cstdio>
#include <cstdlib>

constexpr int stream_count = 8;

__global__ void bump(int* words) { ++words[threadIdx.x]; }

int main(int, char** arguments) {
  const int launches = std::atoi(arguments[1]);
  int* words = nullptr;
  cudaMalloc(&words, stream_count * 32 * sizeof(int));
  cudaMemset(words, 0, stream_count * 32 * sizeof(int));
  cudaDeviceSynchronize();
  cudaStream_t streams[stream_count];
  for (cudaStream_t& each : streams) cudaStreamCreateWithFlags(&each, cudaStreamNonBlocking);
  cudaEvent_t event = nullptr;
  cudaEventCreate(&event);

  for (int index = 0; index < launches; ++index) {
    const int own = index % stream_count;
    bump<<<1, 32, 0, streams[own]>>>(words + std::ptrdiff_t{32} * own);
    if (index % 7 != 0) continue;
    cudaEventRecord(event, streams[own]);
    cudaStreamWaitEvent(streams[(own + 1) % stream_count], event);
  }

  int last = 0;
  cudaDeviceSynchronize();
  cudaMemcpy(&last, &words[stream_count * 32 - 1], sizeof last, cudaMemcpyDefault);
  return last == launches / stream_count ? 0 : 1;
}
