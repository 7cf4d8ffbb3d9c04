// One workload on one engine: kernels cuda|opencl|native NAME SCALE ROUNDS [kernels.cl]
//
// Prints the median CPU and wall seconds of a launch, its thread-instructions on the simulator, and the bytes that it
// touches. Each round has fresh buffers, and must give the native loop's result.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#ifdef __HIP__  // for which the engine `cuda` is HIP's simulator, and there is no sort
#include <hip/hip_runtime.h>
#define cudaDeviceSynchronize hipDeviceSynchronize
#define cudaFree (void)hipFree
#define cudaMalloc hipMalloc
#define cudaMemcpy (void)hipMemcpy
#define cudaMemcpyDefault hipMemcpyDefault
#define cudaSuccess hipSuccess
#else
#include <cub/device/device_radix_sort.cuh>
#endif

#include "workloads.cuh"

/// counting_sim.cpp replaces it.
__attribute__((weak)) unsigned long long executed_thread_instructions() { return 0; }

namespace {

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "%s failed\n", what);
  std::exit(1);
}

struct request {
  std::string engine;
  std::string name;
  int rounds;
  std::string opencl_file;
};

struct samples {
  std::vector<double> cpu;
  std::vector<double> wall;
  unsigned long long instructions = 0;
  std::size_t scratch_bytes = 0;

  template <class Work>
  void time(Work work) {
    const auto began = std::chrono::steady_clock::now();
    const std::clock_t start = std::clock();
    work();
    cpu.push_back(static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    wall.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
  }
};

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// The two inputs, and the result.
template <class T>
using operands = std::array<std::vector<T>, 3>;

template <class T>
void run_on_simulator(const workload<T>& work, operands<T>& data, samples& taken) {
  std::array<T*, 3> buffers{};
  for (std::size_t index = 0; index < 3; ++index) {
    require(cudaMalloc(&buffers[index], data[index].size() * sizeof(T)) == cudaSuccess, "cudaMalloc");
    cudaMemcpy(buffers[index], data[index].data(), data[index].size() * sizeof(T), cudaMemcpyDefault);
  }
  void* scratch = nullptr;
  const auto sort = [&] {
#ifndef __HIP__
    cub::DeviceRadixSort::SortKeys(scratch, taken.scratch_bytes, reinterpret_cast<const unsigned*>(buffers[0]),
                                   reinterpret_cast<unsigned*>(buffers[2]), work.n);
#endif
  };
  if (work.on_device == nullptr) {
    sort();
    require(cudaMalloc(&scratch, taken.scratch_bytes) == cudaSuccess, "cudaMalloc");
  }

  const dim3 grid(work.threads().x / work.group.x, work.threads().y / work.group.y);
  const unsigned long long before = executed_thread_instructions();
  taken.time([&] {
    if (work.on_device == nullptr) sort();
    if (work.on_device != nullptr) work.on_device<<<grid, work.group>>>(work.n, buffers[0], buffers[1], buffers[2]);
    require(cudaDeviceSynchronize() == cudaSuccess, "the simulator");
  });
  taken.instructions = executed_thread_instructions() - before;

  cudaMemcpy(data[2].data(), buffers[2], data[2].size() * sizeof(T), cudaMemcpyDefault);
  for (T* const each : buffers) cudaFree(each);
  cudaFree(scratch);
}

/// PoCL, or Oclgrind when that has started the program.
struct opencl_engine {
  cl_context context;
  cl_command_queue queue;
  cl_kernel compiled;

  explicit opencl_engine(const request& asked) {
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    clGetPlatformIDs(1, &platform, nullptr);
    require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr) == CL_SUCCESS, "finding OpenCL");
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context, device, 0, nullptr);
    std::ifstream file(asked.opencl_file);
    const std::string text(std::istreambuf_iterator<char>(file), {});
    const char* source = text.c_str();
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    require(clBuildProgram(program, 1, &device, "-DGLOBAL=global", nullptr, nullptr) == CL_SUCCESS, "compiling");
    compiled = clCreateKernel(program, asked.name.c_str(), nullptr);
    require(compiled != nullptr, "finding the OpenCL kernel");
  }
};

template <class T>
void run_on_opencl(const opencl_engine& engine, const workload<T>& work, operands<T>& data, samples& taken) {
  std::array<cl_mem, 3> buffers{};
  clSetKernelArg(engine.compiled, 0, sizeof work.n, &work.n);
  for (unsigned index = 0; index < 3; ++index) {
    const std::size_t bytes = data[index].size() * sizeof(T);
    buffers[index] = clCreateBuffer(engine.context, CL_MEM_READ_WRITE, bytes, nullptr, nullptr);
    clEnqueueWriteBuffer(engine.queue, buffers[index], CL_TRUE, 0, bytes, data[index].data(), 0, nullptr, nullptr);
    clSetKernelArg(engine.compiled, index + 1, sizeof(cl_mem), static_cast<void*>(&buffers[index]));
  }
  const std::size_t all[] = {work.threads().x, work.threads().y};
  const std::size_t each[] = {work.group.x, work.group.y};
  taken.time([&] {
    clEnqueueNDRangeKernel(engine.queue, engine.compiled, 2, nullptr, all, each, 0, nullptr, nullptr);
    require(clFinish(engine.queue) == CL_SUCCESS, "OpenCL");
  });
  clEnqueueReadBuffer(engine.queue, buffers[2], CL_TRUE, 0, data[2].size() * sizeof(T), data[2].data(), 0, nullptr,
                      nullptr);
  for (cl_mem buffer : buffers) clReleaseMemObject(buffer);
}

template <class T>
int measure(const request& asked, const workload<T>& work) {
  operands<T> data{random_items<T>(work.n, 1), random_items<T>(work.second_items, 2)};
  std::vector<T> expected(static_cast<std::size_t>(work.results));
  work.on_host(work.n, data[0].data(), data[1].data(), expected.data());

  samples taken;
  for (int round = 0; round < asked.rounds; ++round) {
    data[2].assign(expected.size(), T{});
    if (asked.engine == "cuda") {
      run_on_simulator(work, data, taken);
    } else if (asked.engine == "opencl") {
      static const opencl_engine engine(asked);
      run_on_opencl(engine, work, data, taken);
    } else {
      require(asked.engine == "native", "finding the engine");
      taken.time([&] { work.on_host(work.n, data[0].data(), data[1].data(), data[2].data()); });
    }
    require(data[2] == expected, "comparing the results");
  }
  std::printf("%f %f %llu %zu\n", median(taken.cpu), median(taken.wall), taken.instructions,
              work.bytes() + taken.scratch_bytes);
  return 0;
}

}  // namespace

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): its message is printed
  require(count >= 5 && std::atoi(words[3]) > 0 && std::atoi(words[4]) > 0, "reading the arguments");
  const request asked{words[1], words[2], std::atoi(words[4]), count > 5 ? words[5] : ""};
  // At a scale of 1, each takes Oclgrind some seconds.
  const auto items = [scale = std::atoi(words[3])](int power) { return scale << power; };
  if (asked.name == "saxpy")
    return measure<float>(asked, {as_cuda::saxpy, natively::saxpy, items(17), items(17), items(17)});
  if (asked.name == "product")
    return measure<float>(asked, {as_cuda::product, natively::product, items(12), 128 * 128, items(12), {16, 16}, 128});
  if (asked.name == "reduction")
    return measure<float>(asked, {as_cuda::reduction, natively::reduction, items(15), items(15), items(7)});
  if (asked.name == "histogram")
    return measure<unsigned>(asked, {as_cuda::histogram, natively::histogram, items(16), items(16), 64});
  if (asked.name == "collatz")
    return measure<unsigned>(asked, {as_cuda::collatz, natively::collatz, items(13), items(13), items(13)});
  if (asked.name == "branches")
    return measure<unsigned>(asked, {as_cuda::branches, natively::branches, items(14), items(14), items(14)});
  if (asked.name == "euclid")
    return measure<unsigned>(asked, {as_cuda::euclid, natively::euclid, items(15), items(15), items(15)});
  require(asked.name == "sort", "finding the workload");
  return measure<unsigned>(asked, {nullptr, natively::sort, items(13), 1, items(13)});
}
