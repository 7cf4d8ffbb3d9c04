"""The simulator, beside Oclgrind and PoCL on the same kernels."""
import functools
import re
from dataclasses import dataclass
from pathlib import Path

from measuring import CXX, HERE, HIPCC, NVCC, SOURCE, build_runner, build_simulator, measure, medians

KERNELS = ["saxpy", "product", "reduction", "histogram", "collatz", "branches", "euclid"]
OCLGRIND = ["oclgrind", "--num-threads", "1", "--data-races", "--uninitialized"]


@dataclass
class Launch:
    cpu: float
    wall: float
    instructions: float
    touched_bytes: float
    peak_bytes: float


@functools.cache
def build_kernels() -> None:
    measure(*NVCC, "-O2", f"{HERE}/kernels.cu", build_simulator(), "-lOpenCL", "-o", "kernels")


@functools.cache
def build_counting_kernels() -> None:
    measure(*NVCC, "-O2", f"{HERE}/kernels.cu", f"{HERE}/counting_sim.cpp", "-lOpenCL", "-o", "counting")


@functools.cache
def build_hip_simulator() -> str:
    measure(*CXX, "-ffp-contract=off", "-c", f"{SOURCE}/src/sim_hip.cpp", "-o", "sim_hip.o")
    return "sim_hip.o"


def compile_as_hip(source: str, output: str) -> float:
    """The CPU time of hipcc."""
    return measure(*HIPCC, "-Xarch_device", "-Wp,-fembed-bitcode=all", "-gline-tables-only", "-x", "hip", "-c", source,
                   "-o", output).cpu


@functools.cache
def build_hip_kernels() -> None:
    compile_as_hip(f"{HERE}/kernels.cu", "hip_kernels.o")
    measure(*CXX, "hip_kernels.o", build_hip_simulator(), "-lOpenCL", "-o", "hip_kernels")


def launch(engine: str, name: str, scale: int, rounds: int = 5, **settings: str) -> Launch:
    """The median of a process's launches. Any other output, as of a finding, ends the benchmark."""
    program, build = {"counting": ("./counting", build_counting_kernels),
                      "hip": ("./hip_kernels", build_hip_kernels)}.get(engine, ("./kernels", build_kernels))
    build()
    wrapper = OCLGRIND if engine == "oclgrind" else []
    interface = {"oclgrind": "opencl", "pocl": "opencl", "counting": "cuda", "hip": "cuda"}.get(engine, engine)
    measure("/usr/bin/time", "--format=%M", "--output=memory.txt", *wrapper,
            program, interface, name, str(scale), str(rounds), f"{HERE}/kernels.cl",
            status=0, POCL_MAX_PTHREAD_COUNT="1", POCL_CACHE_DIR="pocl",
            **{f"KTEST_SIM_{setting.upper()}": value for setting, value in settings.items()})
    output = re.sub("ktest-sim: these checks were off.*", "", Path("output.txt").read_text())
    cpu, wall, instructions, touched = map(float, output.split())
    return Launch(cpu, wall, instructions, touched, int(Path("memory.txt").read_text()) * 1024)


def simulator() -> None:
    for name in [*KERNELS, "sort"]:
        peer = "native" if name == "sort" else "pocl"
        checked, unchecked, portable, compiled = medians(
            3, lambda: launch("cuda", name, 10).cpu, lambda: launch("cuda", name, 10, checks="none").cpu,
            lambda: launch("cuda", name, 10, checks="none", portable="1").cpu, lambda: launch(peer, name, 10).cpu)
        rate = launch("counting", name, 10, 1, checks="none").instructions / unchecked / 1e9
        print(f"{name}: no checks {unchecked * 1e3:.1f} ms, {rate:.2f} G thread-instructions a second, "
              f"{unchecked / compiled:.1f} times {peer}; all checks {checked / unchecked:.2f} times that, "
              f"portable handlers {portable / unchecked:.2f}")


def hip() -> None:
    for name in KERNELS:
        for checks in ["all", "none"]:
            ours, peer = medians(5, lambda: launch("hip", name, 10, checks=checks).cpu,
                                 lambda: launch("cuda", name, 10, checks=checks).cpu)
            print(f"{name}, checks {checks}: as HIP {ours * 1e3:.1f} ms, {ours / peer:.2f} times as CUDA")
    build_runner()
    for source, test in [("examples/waves.hip", "a ballot kept in 64 bits"), ("examples/groups.cu", "a broadcast*"),
                         ("selftest/programs/hip/rocprim.hip", "waves reduce*")]:
        compiling = compile_as_hip(f"{SOURCE}/{source}", "module.o")
        measure(*CXX, "module.o", "main.o", build_hip_simulator(), "-o", "module")
        (running,) = medians(3, lambda: measure("./module", f"--test-case={test}").cpu)
        print(f"{source}: hipcc takes {compiling:.1f} s; translating it and running one test {running:.2f} s")


def machine_learning() -> None:
    """The program times each kernel beside its peer."""
    measure(*NVCC, "-O2", "-arch=compute_90", f"{HERE}/machine_learning.cu", build_simulator(), "-o", "learning")
    for name in ["halves", "wmma", "attention"]:
        measure("./learning", name)
        print(Path("output.txt").read_text(), end="")


def cutlass() -> None:
    measure(*NVCC, "-O2", "-DNDEBUG", "--expt-relaxed-constexpr", "-gencode=arch=compute_90a,code=compute_90a",
            f"{SOURCE}/selftest/sim/hopper/cutlass_gemm.cu", build_simulator(), "-o", "cutlass")
    measure("./cutlass", "512", "time")
    print(Path("output.txt").read_text(), end="")


def checkers() -> None:
    for name in KERNELS:
        ours, peer = medians(3, lambda: launch("cuda", name, 1, 9).cpu, lambda: launch("oclgrind", name, 1, 1).cpu)
        print(f"{name}: all checks {ours * 1e3:.2f} ms; Oclgrind {peer:.2f} s; {peer / ours:.0f} times as fast")


def growth() -> None:
    for name in [*KERNELS, "sort"]:
        small, large, unchecked = (launch("cuda", name, scale, 3, checks=checks)
                                   for scale, checks in [(10, "all"), (100, "all"), (100, "none")])
        shadow = (large.peak_bytes - unchecked.peak_bytes) / large.touched_bytes
        print(f"{name}: at ten times the size {large.cpu / small.cpu:.1f} times the time and "
              f"{large.peak_bytes / small.peak_bytes:.1f} times the process's memory; "
              f"shadow state {shadow:.1f} times the {large.touched_bytes / 1e6:.1f} MB that are touched")


def threads() -> None:
    """Wall time, so the machine must be idle."""
    for name in [*KERNELS, "sort"]:
        one, two = medians(5, lambda: launch("cuda", name, 30, 3, checks="none").wall,
                           lambda: launch("cuda", name, 30, 3, checks="none", threads="2").wall)
        print(f"{name}: one thread {one * 1e3:.0f} ms, two {two * 1e3:.0f} ms; {one / two:.2f} times as fast")


def contended(kernel: str, blocks: int, checks: str = "all") -> float:
    """The CPU time of one launch. Only the kernel `racing` may have a finding."""
    measure("./contention", kernel, str(blocks), status=66 if kernel == "racing" else 0, KTEST_SIM_CHECKS=checks)
    return float(re.findall(r"^\d+\.\d+$", Path("output.txt").read_text(), re.M)[0])


def contention() -> None:
    measure(*NVCC, "-lineinfo", f"{HERE}/contention.cu", build_simulator(), "-o", "contention")
    for kernel, blocks in [("bucket_locks", 100), ("lock_while_waiting", 4), ("grid_sync", 128)]:
        small, large, unchecked = medians(5, lambda: contended(kernel, blocks), lambda: contended(kernel, 4 * blocks),
                                          lambda: contended(kernel, 4 * blocks, "none"))
        print(f"{kernel}: {4 * blocks} blocks {large:.2f} s, {large / small:.1f} times {blocks} blocks "
              f"and {large / unchecked:.0f} times no checks")
    for blocks in [4, 256]:
        racing, ordered = medians(9, lambda: contended("racing", blocks), lambda: contended("ordered", blocks))
        print(f"a race in every access of {blocks} blocks: {racing / ordered:.2f} times the mended kernel")
