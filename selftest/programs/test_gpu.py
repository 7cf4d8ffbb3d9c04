"""The launch tests on CUDA: run where there is a GPU, and assembled everywhere."""
import functools
import os
import re

import test_launch
from harness import TestCase, program, results_of, run


@functools.cache
def has_gpu():
    return "ktest: running on" in run(program("launch/on_gpu"), "--test=indices agree").out


@functools.cache
def results_on_gpu(name):
    return results_of(program("launch/" + name), "--require-gpu", timeout=800)


class NeedsGpu(TestCase):
    def setUp(self):
        if not has_gpu() and not os.environ.get("KTEST_REQUIRE_GPU"):
            self.skipTest("no GPU")
        self.command = [program("launch/" + self.name), "--require-gpu"]
        self.results = results_on_gpu(self.name)


class Portable(test_launch.Portable, NeedsGpu):
    name = "on_gpu"

    def test_a_refused_kernel_is_named(self):
        self.check("launches beyond the kernel's limit", "failed", "refused to launch bounded\n")


class CudaOnly(NeedsGpu):
    name = "cuda_only"
    check = test_launch.Portable.check

    def test_what_holds_passes(self):
        for name in ["stands in a header", "synchronises the grid", "uses all shared memory beside its own",
                     "fails an assert", "stops where the registers end", "runs after all that"]:
            with self.subTest(name):
                self.assertEqual((self.results[name].status, self.results[name].text), ("passed", ""))

    def test_every_file_reaches_the_log(self):
        self.check("asserts through a helper, in the first file", "failed", "1 == 0", "thread (1,0,0)\n")
        self.check("asserts through a helper, in the second file", "failed", "thread (1,0,0) and 1 more thread\n")

    def test_values_of_cudas_own_types_are_shown(self):
        self.check("shows narrow floats on the device", "failed", *NARROW_FLOATS)
        self.check("compares the built-in indices", "failed", "(1, 1, 0) != (1, 1, 0)")

    def test_what_follows_from_a_requirement_is_not_reported(self):
        self.check("what follows from a requirement is not reported", "failed", "40 != 40",
                   "fails at group sizes 64, 1024", without=["written[40]", "timed out"])

    def test_what_a_kernel_prints_is_captured(self):
        self.check("prints", "passed", "| ok 1 from the device")

    def test_a_launch_with_chevrons_is_waited_for(self):
        self.check("launches with chevrons", "failed", "48 < 40", "fails at group size 48; passes at 8, 16")
        self.check("never waits for its kernel", "failed", "41 < 40")
        self.check("a plain case never waits for its kernel", "failed", "42 < 40")
        self.check("ignores a refused launch", "failed", "<<<>>>", re.compile("cudaErrorInvalid(Value|Configuration)"))
        self.check("overruns a buffer that it never reads", "failed", "element 4 of 3")

    def test_a_fault_that_the_test_meets_itself_is_reported_once(self):
        self.check("meets a fault in its own call", "failed", "KTEST_REQUIRE_SUCCESS(cudaDeviceSynchronize())",
                   "cudaErrorIllegalAddress", without=["a kernel faulted"])

    def test_a_callback_can_assert_during_a_wait(self):
        self.check("asserts in a stream's callback", "failed", "nullptr != nullptr", without=["timed out"])

    def test_a_reset_loses_no_failure(self):
        self.check("resets the device", "failed", "43 < 40", without=["to_host"])
        self.check("fails before a reset", "failed", "45 < 40")
        self.check("fails with no log after a reset", "failed", "a kernel trapped")


class CudaOnlyWithRdc(CudaOnly):
    name = "cuda_only_rdc"


NARROW_FLOATS = ["1.5 == -0.25", "3 < 2", "(1, 2) == (1, 3)", "(1, 2, 255) == (1, 2, 3)", "(0.1, 2) == (0.1, -2)"]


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
            self.expect(results["shows narrow floats on the host"], "failed", *NARROW_FLOATS)

    def test_assertions_leave_a_small_kernel_the_registers_for_1024_threads(self):
        for name in ["launch/on_gpu", "launch/cuda_only", "launch/cuda_only_rdc"]:
            usage = run(os.environ["CUOBJDUMP"], "--dump-resource-usage", program(name)).out
            registers = [int(count) for count in re.findall(r"device_test.*:\s+REG:(\d+)", usage)]
            self.assertGreater(len(registers), 5)
            self.assertLessEqual(max(registers), 64, name)
