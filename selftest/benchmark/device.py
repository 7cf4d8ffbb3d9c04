"""The simulated device: what a launch and a test cost as their number grows."""
import functools

from measuring import HERE, NVCC, build_simulator, expect_all_passed, measure, medians, optimised_runner, write


def launches() -> None:
    measure(*NVCC, "-O2", f"{HERE}/many_launches.cu", build_simulator(), "-o", "launches")

    def run(count: int, checks: str) -> float:
        return measure("./launches", str(count), KTEST_SIM_CHECKS=checks).cpu

    small, large, unchecked = medians(3, lambda: run(10_000, "all"), lambda: run(100_000, "all"),
                                      lambda: run(100_000, "none"))
    print(f"100,000 launches over 8 streams: {large:.1f} s, {large / small:.1f} times the time of 10,000, and "
          f"{large / unchecked:.1f} times that with no checks")


def device_tests() -> None:
    def run(count: int) -> float:
        cost = measure(f"./tests{count}")
        expect_all_passed(count)
        return cost.cpu

    for count in (50, 500):
        tests = "".join(f'KTEST_DEVICE("test {index}") {{ KTEST_CHECK(ktest::rank() + {index} >= 0); }}\n'
                        for index in range(count))
        source = write("tests.cu", "#include <ktest/ktest.hpp>\n" + tests)
        measure(*NVCC, "-arch=compute_75", source, optimised_runner(), build_simulator(), "-o", f"tests{count}")
    small, large = medians(3, functools.partial(run, 50), functools.partial(run, 500))
    print(f"500 trivial device tests in one file: {large * 1e3 / 500:.1f} ms each, "
          f"{large / small:.1f} times the time of 50")
