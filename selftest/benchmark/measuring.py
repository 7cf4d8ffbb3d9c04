"""What all benchmarks share: the compilers, the runner, and how a command is timed."""
import functools
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
HERE = SOURCE / "selftest" / "benchmark"
NVCC = ["nvcc", "-std=c++17", f"-I{SOURCE}/include"]
HIPCC = ["env", "HIP_PLATFORM=amd", "hipcc", "-std=c++17", f"-I{SOURCE}/include", "--offload-arch=gfx90a"]
CXX = ["c++", "-std=c++17", f"-I{SOURCE}/include"]


@dataclass
class Cost:
    wall: float
    cpu: float


def measure(*command: str, status: int = 0, **variables: str) -> Cost:
    """One run, with its children. A run that went wrong measures nothing, so that ends the benchmark."""
    start = time.perf_counter()
    with open("output.txt", "w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | variables)
    _, state, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(state)
    if process.returncode != status:
        sys.exit(f"{' '.join(command)} gave status {process.returncode}:\n{Path('output.txt').read_text()[:2000]}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)


def medians(rounds: int, *contenders: Callable[[], float]) -> list[float]:
    """They take turns, so that a busy spell of the machine falls on all alike."""
    samples = [[contender() for contender in contenders] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples)]


def write(name: str, text: str) -> str:
    Path(name).write_text(text)
    return name


def expect_all_passed(count: int) -> None:
    if f"ktest: {count} passed, 0 failed, 0 skipped" not in Path("output.txt").read_text():
        sys.exit(f"not all {count} tests passed")


@functools.cache
def build_runner() -> Cost:
    return measure(*CXX, "-c", f"{SOURCE}/src/main.cpp", "-o", "main.o")


@functools.cache
def build_simulator() -> str:
    measure(*NVCC, "-c", f"{SOURCE}/src/sim.cpp", "-o", "sim.o")
    return "sim.o"


@functools.cache
def optimised_runner() -> str:
    """As Meson builds it."""
    measure(*CXX, "-O1", "-c", f"{SOURCE}/src/main.cpp", "-o", "optimised.o")
    return "optimised.o"
