"""Tensors, and the simulator's tools that a test has to ask for."""
import functools
import re
from pathlib import Path

from measuring import HERE, NVCC, build_simulator, expect_all_passed, measure, medians, optimised_runner


@functools.cache
def build() -> None:
    measure(*NVCC, "-O2", "-lineinfo", f"{HERE}/author.cu", optimised_runner(), build_simulator(), "-o", "author")


def seconds(test: str, *flags: str) -> float:
    measure("./author", f"--test={test}", *flags)
    expect_all_passed(1)
    return float(re.findall(r"seconds (\S+)", Path("output.txt").read_text())[0])


def optional_tools() -> None:
    build()
    for name in ["saxpy", "product", "reduction", "histogram", "branches"]:
        plain, counted, covered = medians(3, lambda: seconds(name), lambda: seconds(name, "--show=memory"),
                                          lambda: seconds(name, "--coverage=author.info"))
        print(f"{name}: {plain * 1e3:.0f} ms; counters {counted / plain:.2f} times that, "
              f"coverage {covered / plain:.2f}")


def tensors() -> None:
    build()
    dense, padded = medians(3, lambda: seconds("dense"), lambda: seconds("padded"))
    print(f"comparing 10^7 floats: dense {dense * 1e3:.0f} ms; padded {padded / dense:.2f} times that")
    cost = measure("/usr/bin/time", "--quiet", "--format=%M", "--output=memory.txt", "./author", "--test=overflow",
                   "--no-isolation", status=1)
    print(f"an int index over 2^32 elements fails in {cost.cpu:.2f} s and "
          f"{int(Path('memory.txt').read_text()) / 1024:.0f} MB")
