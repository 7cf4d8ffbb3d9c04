// A program that knows nothing of ktest. Its first argument names a scenario, which prints what its calls return.
// These end the context or the process, or would crash or hang with a GPU, so test_runtime.py runs each by itself.
#include <cuda.h>
#include <cuda_runtime.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <thread>

namespace {

void show(cudaError_t error) { std::printf("%s\n", cudaGetErrorName(error)); }

template <class Pointer>
Pointer wild() {
  return reinterpret_cast<Pointer>(0xdead000);
}

int* device_int() {
  int* memory = nullptr;
  cudaMalloc(&memory, sizeof(int));
  cudaMemset(memory, 0, sizeof(int));
  return memory;
}

__managed__ int survivor = 1;

__global__ void store(int* place) { *place = 1; }
__global__ void greet(int number) { printf("kernel %d\n", number); }
__global__ void trap() { __trap(); }
__global__ void fail_assertion(int zero) { assert(zero != 0); }

__global__ void spin(const volatile int* flag) {
  while (*flag == 0) {
  }
}

__global__ void count_for_ever(int* counter) {
  while (atomicAdd(counter, 1) != -1) {
  }
}

__global__ void tell_target() {
#ifdef __CUDA_ARCH__
  printf("%d\n", __CUDA_ARCH__);
#endif
}

/// The launch itself succeeds; from the synchronisation on everything fails, even after a reset.
void show_aftermath() {
  show(cudaGetLastError());
  cudaStreamAddCallback(nullptr, [](cudaStream_t, cudaError_t status, void*) { show(status); }, nullptr, 0);
  show(cudaDeviceSynchronize());
  show(cudaGetLastError());
  void* memory = nullptr;
  show(cudaMalloc(&memory, 4));
  show(cudaDeviceReset());
  greet<<<1, 1>>>(1);
  show(cudaDeviceSynchronize());
}

void overrun() {
  store<<<1, 1>>>(device_int() + 1);
  cudaDeviceSynchronize();
}

void stale_and_wild_arguments() {
  cudaStream_t queue = nullptr;
  cudaEvent_t mark = nullptr;
  int* freed = device_int();
  int number = 0;
  cudaStreamCreate(&queue);
  cudaEventCreate(&mark);
  cudaStreamDestroy(queue);
  cudaEventDestroy(mark);
  cudaFree(freed);
  greet<<<1, 1, 0, queue>>>(0);
  show(cudaGetLastError());
  show(cudaStreamDestroy(queue));
  show(cudaEventRecord(mark));
  show(cudaStreamSynchronize(wild<cudaStream_t>()));
  show(cudaLaunchKernel(wild<const void*>(), 1, 1, nullptr, 0, nullptr));
  show(cudaLaunchKernel(reinterpret_cast<const void*>(greet), 1, 1, nullptr));
  show(cudaGraphLaunch(wild<cudaGraphExec_t>(), nullptr));
  show(cudaGraphDestroyNode(wild<cudaGraphNode_t>()));
  show(cudaFree(wild<void*>()));
  show(cudaMemcpy(&number, freed, 4, cudaMemcpyDefault));
  show(cudaMemcpy(wild<void*>(), &number, 4, cudaMemcpyDefault));
  show(cudaMemcpy(device_int(), &number, SIZE_MAX, cudaMemcpyDefault));
  show(cudaMemset3D({device_int(), 4, 4, SIZE_MAX}, 0, {4, SIZE_MAX, SIZE_MAX}));
  show(cudaHostRegister(wild<void*>(), 4096, 0));
  cudaLaunchHostFunc(nullptr, [](void*) { show(cudaDeviceSynchronize()); }, nullptr);
  show(cudaDeviceSynchronize());
}

void graph_outlives_memory(bool by_kernel) {
  cudaGraph_t captured = nullptr;
  cudaGraphExec_t replay = nullptr;
  int* memory = by_kernel ? nullptr : device_int();
  cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeRelaxed);
  if (by_kernel) {
    cudaMallocAsync(&memory, 4, nullptr);
    cudaFreeAsync(memory, nullptr);
    store<<<1, 1>>>(memory);
  } else {
    cudaMemsetAsync(memory, 0, 4);
    cudaFree(memory);
  }
  cudaStreamEndCapture(nullptr, &captured);
  cudaGraphInstantiate(&replay, captured, 0);
  cudaGraphLaunch(replay, nullptr);
  show(cudaDeviceSynchronize());
}

void launch_with_event() {
  cudaLaunchAttribute event{};
  event.id = cudaLaunchAttributeProgrammaticEvent;
  const cudaLaunchConfig_t config{2, 1, 0, nullptr, &event, 1};
  show(cudaLaunchKernelEx(&config, greet, 0));
}

void describe_device() {
  cudaDeviceProp device{};
  cudaGetDeviceProperties(&device, 0);
  std::printf("%d.%d %d %d %zu %zu\n", device.major, device.minor, device.multiProcessorCount,
              device.maxThreadsPerBlock, device.sharedMemPerBlock / 1024, device.sharedMemPerBlockOptin / 1024);
  tell_target<<<1, 1>>>();
  cudaDeviceSynchronize();
}

void show_time() {
  cudaEvent_t marks[2] = {};
  for (cudaEvent_t& each : marks) {
    store<<<7, 33>>>(device_int());
    cudaEventCreate(&each);
    cudaEventRecord(each);
  }
  float milliseconds = 0;
  cudaEventElapsedTime(&milliseconds, marks[0], marks[1]);
  std::printf("%.9f\n", milliseconds);
}

void reset() {
  cudaStream_t queue = nullptr;
  cudaStreamCreate(&queue);
  survivor = 2;
  greet<<<1, 1>>>(survivor);
  cudaDeviceReset();
  show(cudaStreamQuery(queue));
  std::printf("%d\n", survivor);
}

void free_after_reset() {
  void* pooled[2] = {};
  for (void*& each : pooled) cudaMallocAsync(&each, 4, nullptr);
  cudaDeviceReset();
  int* const fresh = device_int();
  show(cudaFree(pooled[0]));
  show(cudaFree(pooled[0]));
  show(cudaFreeAsync(pooled[1], nullptr));
  show(cudaFree(fresh));
}

/// Each kernel fixes only the size of what it uses.
void set_limits() {
  store<<<1, 1>>>(device_int());
  show(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 1 << 21));
  greet<<<1, 1>>>(1);
  cudaDeviceSynchronize();
  show(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 1 << 21));
  show(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 1 << 21));
  cudaFuncAttributes attributes{};
  cudaFuncGetAttributes(&attributes, store);
  std::printf("%d\n", attributes.cacheModeCA);
}

void misuse_executable() {
  cudaGraph_t captured = nullptr;
  cudaGraphExec_t replay = nullptr;
  cudaGraphNode_t node = nullptr;
  std::size_t count = 1;
  cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeRelaxed);
  greet<<<1, 1>>>(1);
  cudaStreamEndCapture(nullptr, &captured);
  cudaGraphGetNodes(captured, &node, &count);
  cudaGraphInstantiate(&replay, captured, 0);
  cudaGraphDestroyNode(node);
  show(cudaGraphNodeSetEnabled(replay, node, 0));
  cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeRelaxed);
  show(cudaGraphLaunch(replay, nullptr));
}

void load_library() {
#if CUDART_VERSION >= 12080
  cudaLibrary_t library = nullptr;
  cudaKernel_t first = nullptr;
  show(cudaLibraryLoadFromFile(&library, "library", nullptr, nullptr, 0, nullptr, nullptr, 0));
  if (cudaLibraryEnumerateKernels(&first, 1, library) != cudaSuccess) return;
  cudaLaunchKernel(first, 1, 1, nullptr);
  cudaLibraryUnload(library);
  show(cudaLaunchKernel(first, 1, 1, nullptr));
#endif
}

/// Uses the device before main and after it, where the environment asks for that.
struct bystander {
  int* memory = std::getenv("BYSTANDER") != nullptr ? device_int() : nullptr;

  ~bystander() {
    if (memory == nullptr) return;
    greet<<<1, 1>>>(2);
    store<<<1, 1>>>(memory + 1);
    show(cudaFree(memory));
  }
} const outside_main;

template <class Function>
Function* driver_call(const char* name) {
  void* found = nullptr;
#if CUDART_VERSION >= 12050
  cudaGetDriverEntryPointByVersion(name, &found, 12000, cudaEnableDefault);
#else
  cudaGetDriverEntryPoint(name, &found, cudaEnableDefault);
#endif
  return reinterpret_cast<Function*>(found);
}

/// A call of the runtime initialises the driver, and gives its own thread a context.
void mix_with_driver() {
  auto* const synchronize = driver_call<CUresult()>("cuCtxSynchronize");
  std::printf("%d\n", driver_call<CUresult(void*)>("cuMemFree")(device_int()));
  std::thread([&] { std::printf("%d\n", synchronize()); }).join();

  CUfunction kernel = nullptr;
  cudaGetFuncBySymbol(&kernel, reinterpret_cast<const void*>(greet));
  int number = 1;
  void* arguments[] = {&number};
  driver_call<decltype(cuLaunchKernel)>("cuLaunchKernel")(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
  std::printf("%d\n", synchronize());
}

const struct {
  const char* name;
  void (*run)();
} scenarios[] = {
    {"device", describe_device},
    {"time", show_time},
    {"reset", reset},
    {"free after reset", free_after_reset},
    {"limits", set_limits},
    {"executable", misuse_executable},
    {"arguments", stale_and_wild_arguments},
    {"library", load_library},
    {"driver", mix_with_driver},
    {"greet", [] { greet<<<1, 1>>>(1), std::puts("host"), show(cudaDeviceSynchronize()); }},
    {"trap", [] { trap<<<1, 1>>>(), show_aftermath(); }},
    {"assert", [] { fail_assertion<<<1, 1>>>(0), show_aftermath(); }},
    {"null", [] { store<<<1, 1>>>(nullptr), show_aftermath(); }},
    {"graph copy", [] { graph_outlives_memory(false); }},
    {"graph kernel", [] { graph_outlives_memory(true); }},
    {"lacking", [] { show(cudaFreeMipmappedArray(nullptr)), show(cudaGetLastError()), show(cudaFree(nullptr)); }},
    {"launch event", launch_with_event},
    {"deadlock", [] { spin<<<1, 1>>>(device_int()), show(cudaDeviceSynchronize()); }},
    {"deadlock in a thread",
     [] { std::thread([] { spin<<<1, 1>>>(device_int()), show(cudaStreamSynchronize(nullptr)); }).join(); }},
    {"abandoned", [] { spin<<<1, 1>>>(device_int()); }},
    {"exit", [] { overrun(), std::ios::sync_with_stdio(false), std::cout << "buffered\n", std::exit(3); }},
    {"quick exit", [] { overrun(), std::quick_exit(0); }},
    {"interrupted",
     [] {
       std::signal(SIGALRM, [](int) { std::exit(4); });
       int* counter = device_int();
       count_for_ever<<<1, 1>>>(counter);
       ::ualarm(50'000, 0);
       cudaDeviceSynchronize();
     }},
    {"fork",
     [] {
       overrun();
       int status = 0;
       if (::fork() == 0) std::exit(5);
       ::wait(&status);
       std::printf("%d\n", WEXITSTATUS(status));
     }},
    {"error names",
     [] {
       for (int code = 0; code < 1000; ++code) show(static_cast<cudaError_t>(code));
       for (const int code : {20, 26, 27, 700, 705}) std::puts(cudaGetErrorString(static_cast<cudaError_t>(code)));
     }},
};

}  // namespace

int main(int argc, char** argv) {
  for (const auto& each : scenarios) {
    if (argc == 2 && std::strcmp(argv[1], each.name) == 0) return each.run(), 0;
  }
  return 1;
}
