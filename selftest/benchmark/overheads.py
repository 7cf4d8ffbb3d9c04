"""What ktest adds to a test: the time to compile its file, to run it, and to make and compare its data."""
import functools
from pathlib import Path

from measuring import (CXX, HIPCC, NVCC, SOURCE, build_runner, build_simulator, expect_all_passed, measure, medians,
                       optimised_runner, write)

SUM_TEST = 'KTEST_DEVICE("sum") { KTEST_CHECK(block_sum(1) == ktest::group_size()); }\n'
SUM_KERNEL = "__global__ void sum(int* wrong) { if (block_sum(1) != blockDim.x) *wrong = 1; }\n"


def compile_time() -> None:
    kernels = f'#include "{SOURCE}/examples/my_kernels.cuh"\n'
    ours = write("ours.cu", "#include <ktest/ktest.hpp>\n" + kernels + SUM_TEST)
    bare = "#include <doctest/doctest.h>\n" + kernels + SUM_KERNEL
    peers = {
        "the same kernel with doctest's header": write("bare.cu", bare),
        "the same, launched by a TEST_CASE": write("case.cu", bare + """TEST_CASE("sum") {
            int* wrong = nullptr;
            REQUIRE(cudaMallocManaged(&wrong, sizeof(int)) == cudaSuccess);
            *wrong = 0;
            sum<<<1, 64>>>(wrong);
            REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
            CHECK(*wrong == 0);
        }"""),
        "the same kernel with doctest's header and <vector>": write("vector.cu", "#include <vector>\n" + bare),
    }

    def cpu_to_compile(file: str) -> float:
        return measure(*NVCC, "-c", file).cpu

    seconds, *others = medians(21, *(functools.partial(cpu_to_compile, file) for file in [ours, *peers.values()]))
    print(f"one device test compiles in {seconds:.2f} s")
    for label, other in zip(peers, others):
        print(f"  {label}: {other:.2f} s; ratio {seconds / other:.2f}")


def hip_compile_time() -> None:
    kernels = f'#include "{SOURCE}/examples/my_kernels.cuh"\n'
    ours = write("ours.hip", "#include <ktest/ktest.hpp>\n" + kernels + SUM_TEST)
    bare = write("bare.hip", "#include <hip/hip_runtime.h>\n#include <doctest/doctest.h>\n" + kernels + SUM_KERNEL)
    seconds, peer = medians(21, lambda: measure(*HIPCC, "-c", ours).cpu, lambda: measure(*HIPCC, "-c", bare).cpu)
    print(f"under hipcc one device test compiles in {seconds:.2f} s; the same kernel with doctest's header in "
          f"{peer:.2f} s; ratio {seconds / peer:.2f}")


def runner() -> None:
    build_runner()
    measure(*CXX, f"{SOURCE}/selftest/benchmark/many_tests.cpp", "main.o", "-o", "many")
    for count in (1, 1000, 10_000):
        seconds, alone = medians(5, lambda: measure("./many", TESTS=str(count)).wall,
                                 lambda: measure("./many", "--no-isolation", TESTS=str(count)).wall)
        # The kernel counts the memory of the process that forks as the child's, so a small one has to do that.
        measure("/usr/bin/time", "--format=%M", "--output=memory.txt", "./many", TESTS=str(count))
        expect_all_passed(count)
        print(f"{count} tests: {seconds * 1e3 / count:.3f} ms each, {seconds / alone:.1f} times --no-isolation; "
              f"{int(Path('memory.txt').read_text()) / 1024:.1f} MB")


def live_buffers() -> None:
    build_runner()
    measure(*NVCC, write("buffers.cu", """#include <ktest/ktest.hpp>
        #include <cstdlib>
        __global__ void bump(int* items) { ++items[threadIdx.x]; }
        KTEST_HOST("a launch on each") {
          std::vector<ktest::buffer<int>> all;
          for (int left = std::atoi(std::getenv("BUFFERS")); left > 0; --left) all.emplace_back(32, 0);
          for (auto& each : all) ktest::launch(bump, {1, 32}, each);
        }"""), "main.o", build_simulator(), "-o", "buffers")

    def run(count: int) -> float:
        cost = measure("./buffers", "--no-isolation", BUFFERS=str(count))
        expect_all_passed(1)
        return cost.cpu

    few, many = medians(5, lambda: run(300), lambda: run(3000))
    print(f"300 live buffers with a launch on each: {few:.2f} s; ten times as many take {many / few:.1f} times that")


def data() -> None:
    measure(*CXX, "-O2", f"{SOURCE}/selftest/benchmark/many_floats.cpp", optimised_runner(), "-o", "floats")

    def run(test: str) -> float:
        cost = measure("/usr/bin/time", "--format=%M", f"--output={test}.txt", "./floats", "--no-isolation",
                       f"--test={test}")
        expect_all_passed(1)
        return cost.cpu

    ours, plain = medians(5, lambda: run("ktest"), lambda: run("plain"))
    peaks = [int(Path(f"{test}.txt").read_text()) / 1024 for test in ("ktest", "plain")]
    print(f"10^8 floats: {ours:.2f} s and {peaks[0]:.0f} MB; plain loops {plain:.2f} s and {peaks[1]:.0f} MB; "
          f"ratio {ours / plain:.2f}")
