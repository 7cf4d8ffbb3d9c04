"""The launch tests on CUDA: run where there is a GPU, and assembled everywhere."""
import functools
import os
import re

import data_expectations
import test_false_passes
import test_launch
import test_tensors
from harness import TestCase, program, results_of, run


@functools.cache
def has_gpu():
    return "ktest: running on" in run(program("launch/on_gpu"), "--test=indices agree").out


class NeedsGpu(TestCase):
    @property
    def command(self):
        return [program(self.name), "--require-gpu"]

    def setUp(self):
        if not has_gpu() and not os.environ.get("KTEST_REQUIRE_GPU"):
            self.skipTest("no GPU")


class Portable(test_launch.Portable, NeedsGpu):
    pass


class CudaOnly(test_launch.CudaOnly, NeedsGpu):
    pass


class CudaOnlyWithRdc(CudaOnly):
    name = "launch/cuda_only_rdc"


class FalsePasses(test_false_passes.Anywhere, NeedsGpu):
    pass


class Structured(data_expectations.Structured, NeedsGpu):
    pass


class Texts(data_expectations.Texts, NeedsGpu):
    pass


class Numbers(data_expectations.Numbers, NeedsGpu):
    pass


class Tensors(test_tensors.CudaTensors, NeedsGpu):
    pass


class CompileOnly(TestCase):
    def test_nothing_that_launches_passes(self):
        results = results_of(program("launch/on_gpu"), "--compile-only")
        failed = {name for name, result in results.items() if result.status != "skipped"}
        self.assertEqual(failed, {"names a group of no threads", "names an empty grid", "shows values on the host",
                                  "shows where two vectors differ"})
        test_launch.expect_values_on_host(self, results)
        self.expect(results["names a group of no threads"], "failed", "ktest::group_sizes was given 0")
        for name in ["indices agree", "asks the device in its options", "traps everywhere"]:
            self.expect(results[name], "skipped", "assembled for sm_75, not run: --compile-only")
        self.expect(results["launches over buffers"], "skipped", "not run: --compile-only")
        self.expect(results["a plain case launches a kernel that fails"], "skipped", "not run: --compile-only")

    def test_assembling_is_work_and_skipping_is_not(self):
        for name, status in [("indices agree", 0), ("launches over buffers", 77)]:
            self.assertEqual(run(program("launch/on_gpu"), "--compile-only", "--test=" + name).status, status)

    def test_with_no_gpu_nothing_is_launched_unasked(self):
        hidden = {"CUDA_VISIBLE_DEVICES": "-1"}
        (result,) = results_of(program("launch/on_gpu"), "--test=indices agree", env=hidden).values()
        self.expect(result, "skipped", "assembled for sm_75, not run: no GPU")
        (result,) = results_of(program("launch/on_gpu"), "--test=indices agree", "--require-gpu", env=hidden).values()
        self.expect(result, "failed", "--require-gpu was given, and there is no GPU")

    def test_two_files_link_with_and_without_rdc_and_share_a_headers_test(self):
        for name in ["launch/cuda_only", "launch/cuda_only_rdc"]:
            self.assertEqual(run(program(name), "--list").out.count("stands in a header\n"), 1)
            results = results_of(program(name), "--compile-only", "-tc=*helper*,*on the host")
            self.expect(results["asserts through a helper, in the second file"], "skipped", "assembled for sm_")
            self.expect(results["shows narrow floats on the host"], "failed", *test_launch.NARROW_FLOATS)

    def test_assertions_leave_a_small_kernel_the_registers_for_1024_threads(self):
        for name in ["launch/on_gpu", "launch/cuda_only", "launch/cuda_only_rdc"]:
            usage = run(os.environ["CUOBJDUMP"], "--dump-resource-usage", program(name)).out
            registers = [int(count) for count in re.findall(r"device_test.*:\s+REG:(\d+)", usage)]
            self.assertGreater(len(registers), 5)
            self.assertLessEqual(max(registers), 64, name)
