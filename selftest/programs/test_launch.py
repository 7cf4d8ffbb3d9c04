"""What the tests in launch/ must report. test_gpu.py and test_simulated.py hold a GPU and the simulator to it."""
import functools
import re
import shlex

from harness import TestCase, line_of, program, results_of, run

DEFAULT_SIZES = {32: "1, 2, 7, 31, 32, 33, 48, 64, 96, 128, 256, 1023, 1024",
                 64: "1, 2, 7, 63, 64, 65, 96, 128, 192, 256, 1023, 1024"}
VALUES = ["-5 > 3", "18446744073709551615 <= 1", "0.1 >= 0.25", "0.10000000149011612 == 0.1", "true != true",
          r"'a' == '\n'", "-2 == 5", "0x1000 == nullptr", "(1, 2.5, -3, 4) == (1, 2.5, -3, 5)",
          "(1, 2, 3) != (1, 2, 3)", "<2 bytes: 61 01> == <2 bytes: 62 ff>", "0", "false"]
NARROW_FLOATS = ["1.5 == -0.25", "3 < 2", "(1, 2) == (1, 3)", "(1, 2, 255) == (1, 2, 3)", "(0.1, 2) == (0.1, -2)"]


def at(file, text):
    return f"{file}:{line_of('launch/' + file, text)}: "


def values_in(result):
    return re.findall(r"^    (?!in lane)(.*?)(?:   at .*)?$", result.text, re.M)


def expect_values_on_host(case, results):
    case.assertEqual(values_in(results["shows values on the host"]), VALUES)
    case.expect(results["shows where two vectors differ"], "failed", ", and 984 more} == {0, 0,",
                "first at [700]: 1 against 0")


@functools.cache
def results_of_one_run(*command):
    return results_of(*command, timeout=800)


class Expectations:
    """Of the program `name`. A TestCase that mixes them in has the `command` that runs it."""
    filters = []  # for the one run whose results the tests share

    @property
    def results(self):
        return results_of_one_run(*self.command, *self.filters)

    def check(self, name, status, *parts, **options):
        self.expect(self.results[name], status, *parts, **options)

    def check_quietly_passed(self, *names):
        for name in names:
            with self.subTest(name):
                self.assertEqual((self.results[name].status, self.results[name].text), ("passed", ""))


class Portable(Expectations):
    name = "launch/on_gpu"
    fault = re.compile(r"a kernel faulted.*\n +cudaErrorIllegalAddress")
    missed_trap = "faulted where it had to trap"
    refused = "refused to launch bounded\n"
    out_of_memory = "cudaErrorMemoryAllocation"
    invalid_value = ["cudaErrorInvalidValue == cudaSuccess", "cudaErrorInvalidValue: invalid argument"]
    met_needs = ["needs what is there"]
    warp = 32
    launcher = []  # what the command begins with, before the program

    def test_what_holds_passes(self):
        self.check_quietly_passed(
            "indices agree", "evaluates a condition once", "first on its line", *self.met_needs,
            "asks the device in its options", "opts in to more shared memory", "launches over buffers",
            "a launch alone is a check", "buffers hold what they were given", "covers axis by axis",
            "a buffer may outlive its test", "gives its options to its sweeps", "runs after all that",
            "stops at the kernel's own limit", "is refused one past each limit")

    def test_hardware_is_told_from_the_simulator(self):
        self.check_quietly_passed("needs real hardware")

    def test_a_failure_says_where_with_which_values_and_at_which_sizes(self):
        lines = self.results["fails unless the size is a power of two"].text.splitlines()
        check = "KTEST_CHECK(rounded == ktest::group_size())"
        self.assertTrue(lines[1].endswith(at("device_tests.hpp", check) + check), lines[1])
        self.assertEqual(lines[2:4], [
            "    4 == 7   at group size 7, group (0,0,0), thread (0,0,0) and 6 more threads",
            "  fails at group sizes 7, 31, 33, 48, 96, 1023; passes at 1, 2, 32, 64, 128, 256, 1024"])
        self.assertEqual(len(lines), 5)

    def test_the_replay_line_runs_that_size_alone(self):
        again = self.results["fails unless the size is a power of two"].text.split("again: ")[1]
        (replayed,) = results_of(*self.launcher, *shlex.split(again)).values()
        self.expect(replayed, "failed", "4 == 7", "fails at group size 7\n")

    def test_group_size_steers_default_sizes_and_selects_among_named_ones(self):
        results = results_of(*self.command, "--group-size=3,8x8", "-tc=second on*,gathers*,counts a*")
        self.expect(results["second on its line"], "failed", "fails at group sizes 3, 8x8\n")
        self.expect(results["gathers by assertion"], "failed", "fails at group size 3\n")
        self.expect(results["counts a thread once"], "skipped", "not among this test's ktest::group_sizes")

    def test_failures_are_gathered_by_assertion(self):
        self.check("second on its line", "failed", f"fails at group sizes {DEFAULT_SIZES[self.warp]}\n")
        self.check("names the lowest failing thread", "failed",
                   "83 < 83   at group size 8x8, group (1,0,0), thread (3,2,0) and 108 more threads\n")
        self.check("counts a thread once", "failed", "0 < 0", "and 3 more threads, 40 times\n")
        self.check("fails in very many threads", "failed", "5 < 5", "thread (5,0,0) and 1048570 more times\n")
        self.check("gathers by assertion", "failed", "also at group size 3\n", "also at group size 4\n",
                   "fails at group sizes 1, 3, 4; passes at 2\n")
        self.check("asserts from several threads", "failed", "750 < 750\n    failed 1000 times in all\n")
        self.check("overflows the log", "failed", "70 == -10", "70 == -73", "more than 64 assertions failed")

    def test_both_values_are_shown_on_either_side(self):
        self.assertEqual(values_in(self.results["shows values on the device"]), VALUES)
        self.check("expects a refusal in vain", "failed", "ok == refused")
        expect_values_on_host(self, self.results)

    def test_what_checked_nothing_does_not_pass(self):
        self.check("has no assertion", "skipped", "checked nothing")
        self.check("only makes a buffer", "skipped", "checked nothing")
        self.check("checks only in large groups", "passed", "checked nothing at group sizes 1, 2\n")
        self.check("has nothing to sweep", "skipped", "__launch_bounds__ allow at most 100 threads")
        self.check("loops over no values", "skipped", "checked nothing")

    def test_a_requirement_stops_its_thread_and_then_a_host_body(self):
        self.check("a requirement stops its thread", "failed", "32 < 32", "fails at group size 40; passes at 1",
                   without=["fault", "out-of-bounds"])
        self.check("a kernel's requirement ends the test", "failed", "3 < 3", without=["warp_size"])
        self.check("requires success", "failed", self.invalid_value[0],
                   "KTEST_REQUIRE_SUCCESS(cudaErrorInvalidValue)\n    " + self.invalid_value[1],
                   without=["warp_size"])

    def test_a_skip_hides_no_failure(self):
        self.check("skips itself", "skipped", "not on Fridays")
        self.check("skips after a failure", "failed", "memory_bytes == 0")

    def test_sizes_beyond_the_limits_are_left_out_with_the_reason(self):
        self.check("names a size beyond the device", "passed", "group size 4096 was not run: the device allows")
        self.check("names only sizes beyond the device", "skipped", "at most 1024 threads", "1024x1024x64")
        self.check("sweeps on after an empty sweep", "failed", "1 < 1", "group size 101 was not run")
        self.check("is too large to cooperate", "skipped", "all 1000000 groups resident")
        self.check("stops where shared memory ends", "failed", "fails at group sizes 99, 100; passes at 1, 2, 7,")
        self.check("sweeps every family", "failed", "1x1x64, 8x8x16; passes at 1, 2, 4, 8, 16, 32, 64, 128,")

    def test_senseless_options_fail(self):
        self.check("names a group of no threads", "failed", "ktest::group_sizes was given 0")
        self.check("names an empty grid", "failed", "ktest::grid was given 0")

    def test_needs_are_asked_of_the_device_and_of_the_code(self):
        self.check("needs another vendor", "skipped", "needs an AMD device")
        self.check("needs wide warps", "skipped", "the device's have 32")
        self.check("needs a device of the future", "skipped", "needs sm_900, and the device is sm_")
        self.check("needs a petabyte", "skipped", "1125899906842624 bytes")
        for name in ["needs newer code", "needs newer code on the host"]:
            self.check(name, "skipped", re.compile("compiled for sm_75: build with -arch=sm_80|device is sm_75"))

    def test_a_fault_fails_its_own_size_and_loses_no_assertion(self):
        self.check("faults at one size", "failed", self.fault, "fails at group size 2; passes at 1, 3")
        self.check("fails, then faults", "failed", "0 == 7", self.fault)
        self.check("faults inside a sweep", "failed", "fails at group size 2; passes at 1, 3\n")

    def test_a_hang_loses_no_assertion(self):
        self.check("fails, then hangs", "failed", "0 == 9", "timed out after 1 s", "fails at group size 1")

    def test_a_sweep_sets_the_tests_limit_and_does_not_restart_its_clock(self):
        self.check("sweeps for ever", "failed", "timed out after 0.5 s")

    def test_a_trap_is_expected_in_every_configuration(self):
        self.check("traps everywhere", "passed")
        self.check("expects one trap", "passed")
        self.check("traps at one size only", "failed", "no kernel trapped", "fails at group sizes 1, 3; passes at 2")
        self.check("faults instead of trapping", "failed", self.missed_trap)
        self.check("traps unasked", "failed", "a kernel trapped")
        self.check("expects a trap in vain", "failed", "no kernel trapped")
        self.check("expects traps in nested loops", "failed", "at value = 0, group size 1\n",
                   "fails at value = 0; passes at 5", without=["times in all"])
        self.check("expects traps in subcases", "failed", "before its other subcases")
        self.check("fails once before its traps", "failed", f"{self.warp} == 2", f"{self.warp} == 3",
                   without=["times in all"])

    def test_a_decorator_excuses_failed_checks_alone(self):
        self.check("should fail, and does", "passed", "5 < 5")
        self.check("should fail, and faults", "failed", self.fault)

    def test_a_write_beside_a_buffer_is_reported_once_at_the_buffer(self):
        self.check("writes past the end", "failed", at("host_tests.hpp", "overrun(10)") + "a buffer was written past",
                   "element 10 of 10", without=["times in all"])
        self.check("writes before the start", "failed", "before its start", "element -2 of 10")
        self.check("copies one guard onto another", "failed", "element 10 of 10")

    def test_a_buffer_that_cannot_be_names_the_cause(self):
        self.check("makes a buffer larger than the device", "failed", self.out_of_memory)
        self.check("makes a buffer of a negative size", "failed", "negative")
        self.check("reads more than a buffer has", "failed", "3 of 2")

    def test_a_refused_launch_names_the_limit_and_ends_the_test(self):
        self.check("launches beyond the kernel's limit", "failed", self.refused, "group 101",
                   "at most 100 threads", without=["size.size()"])

    def test_loops_add_their_values_to_the_failures_inside_them(self):
        self.check("names the values of its loops", "failed", "at limit = 8, group size 16, group (0,0,0)",
                   "fails at group sizes 6, 16; passes at 4\n", "fails at limit = 8, 4; passes at 64\n")
        self.check("throws inside a loop", "failed", "too large   at x = 1.5")
        self.check("uses doctest's assertions", "failed", "CHECK( 0 == 1 )", "n := 1", "at n = 1, subcase halved")
        self.check("forgets a loop that it has left", "failed", '"left" == "right"\n  again')

    def test_a_plain_case_can_launch(self):
        self.check("a plain case launches a kernel that fails", "failed", "2 < 2", "thread (2,0,0)")

    def test_without_isolation_a_fault_fails_the_tests_after_it(self):
        results = results_of(*self.command, "--no-isolation", "-tc=indices*,faults at one*,runs after*")
        self.expect(results["indices agree"], "passed")
        self.expect(results["faults at one size"], "failed", "fails at group size 2; passes at 1\n")
        self.expect(results["runs after all that"], "failed", "run without --no-isolation")
        (trap,) = results_of(*self.command, "--no-isolation", "--test=traps everywhere").values()
        self.expect(trap, "skipped", "--no-isolation")

    def test_a_device_that_is_not_there_fails(self):
        done = run(*self.command, "--device=99", "--test=indices agree")
        self.assertEqual(done.status, 1)
        self.assertIn("--device=99 was given, and this machine has", done.out)


class CudaOnly(Expectations):
    name = "launch/cuda_only"

    def test_what_holds_passes(self):
        self.check_quietly_passed(
            "stands in a header", "synchronises the grid", "uses all shared memory beside its own", "fails an assert",
            "stops where the registers end", "runs after all that")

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

    def test_a_write_beside_a_buffer_that_nobody_reads_is_found(self):
        self.check("overruns a buffer that it never reads", "failed", "element 4 of 3")

    def test_a_fault_that_the_test_meets_itself_is_reported_once(self):
        self.check("meets a fault in its own call", "failed", "KTEST_REQUIRE_SUCCESS(cudaDeviceSynchronize())",
                   "cudaErrorIllegalAddress", without=["a kernel faulted"])

    def test_a_callback_can_assert_during_a_wait(self):
        self.check("asserts in a stream's callback", "failed", "nullptr != nullptr", without=["timed out"])

    def test_a_reset_loses_no_failure(self):
        self.check("resets the device", "failed", "43 < 40", without=["to_host"])
        self.check("fails before a reset", "failed", "45 < 40")
        self.check("fails right after a reset", "failed", "44 < 40")


class OnFakeGpu(Portable, TestCase):
    """Like a GPU and unlike the simulator, it faults with no finding, hangs, and lets kernels reach the guards."""

    command = [program("launch/on_fake_gpu")]
    refused = "refused to launch a kernel\n"

    def test_a_small_device_with_wide_warps_gets_its_own_sizes_and_skips(self):
        results = results_of(*self.command, "-tc=second on*,needs*,is too large*,opts in*", env={"FAKE_GPU": "small"})
        self.expect(results["second on its line"], "failed", "sizes 1, 2, 7, 63, 64, 65, 96, 128, 192, 199, 200\n")
        self.expect(results["needs another vendor"], "passed")
        self.expect(results["needs wide warps"], "passed")
        self.expect(results["needs what is there"], "skipped", "needs an NVIDIA device")
        self.expect(results["is too large to cooperate"], "skipped", "the device allows a grid of at most")
        self.expect(results["opts in to more shared memory"], "skipped", "allows 4096 bytes of shared memory")
