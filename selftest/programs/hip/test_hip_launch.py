"""HIP programs, as hipcc built them, on the simulator at 64 lanes and at 32, and on a runtime that aborts."""
import re
import signal

import test_launch
import test_simulated
from harness import BUILD, SOURCE, TestCase, results_of, run

HERE = BUILD / "selftest" / "programs" / "hip"
SIMULATOR = BUILD / "libktest-sim-hip.so"
WAVE_SIZES = {"mi250": 64, "rx6900": 32}
ABORTING = ["env", f"LD_PRELOAD={HERE}/libaborting-hip.so:{SIMULATOR}"]


def simulating(device: str) -> list[str]:
    """What a command begins with to run on it."""
    return ["env", f"LD_PRELOAD={SIMULATOR}", f"KTEST_SIM_DEVICE={device}"]


def example(name: str) -> str:
    return f"{BUILD}/examples/{name}_hip"


class Examples(TestCase):
    def test_the_portable_ones_and_rocprims_pass_at_both_wave_sizes(self) -> None:
        for device in WAVE_SIZES:
            for name, count in [("groups", 13), ("streams", 5), ("block_scan", 8)]:
                done = run(*simulating(device), example(name))
                self.assertRegex(done.out, r"^ktest: simulating .* \(gfx\w+\) on the CPU\n")
                self.assertIn(f"ktest: {count} passed, 0 failed, 0 skipped", done.out)

    def test_textures_are_sampled(self) -> None:
        for device in WAVE_SIZES:
            self.assertIn("3 passed, 0 failed, 1 skipped", run(*simulating(device), example("sampled_images")).out)

    def test_code_for_32_lanes_passes_on_32(self) -> None:
        self.assertIn("ktest: 4 passed, 0 failed, 0 skipped", run(*simulating("rx6900"), example("waves")).out)

    def test_code_for_32_lanes_fails_on_64_and_the_report_names_the_lanes(self) -> None:
        results = results_of(*simulating("mi250"), example("waves"))
        self.expect(results["a ballot kept in 32 bits"], "failed", "32 == 33", "in lanes 33-63 of 64\n")
        self.expect(results["a reduction that starts at 16"], "failed", "32 == 64", "in lane 0 of 64\n")
        self.expect(results["a ballot kept in 64 bits"], "passed")
        self.expect(results["a reduction that starts at half the wave"], "passed")

    def test_the_manual_quotes_the_examples_and_their_reports(self) -> None:
        known = "".join(path.read_text() for path in (SOURCE / "examples").rglob("*.*"))
        known += run(*simulating("mi250"), example("waves")).out
        blocks = re.findall(r"```(?:cpp|meson|cmake|text)\n(.*?)```", (SOURCE / "docs" / "hip.md").read_text(), re.S)
        self.assertGreater(len(blocks), 5)
        self.assertEqual([block for block in blocks if block not in known], [])

    def test_typed_tests_have_the_names_and_results_that_they_have_under_nvcc(self) -> None:
        for device in WAVE_SIZES:
            results = results_of(*simulating(device), HERE / "typed_hip")
            self.assertEqual([name for name, result in results.items() if result.status == "failed"],
                             ["an alias <unsigned short>", "values <-1>", "values <2>", "decorated <float>"])
            for name in ["static sizes <96>", "a product <double, 48, 2>", "a sweep takes the static size <7>",
                         "names <std::pair<long, std::pair<int, short>>>", "names <__half>"]:
                self.expect(results[name], "passed")
            self.expect(results["options follow the parameter <70>"], "skipped", "the device is not NVIDIA's")
        self.assertIn("a broadcast reaches every thread <longlong2>\n", run(example("groups"), "--list").out)


class NoCodeForTheDevice(TestCase):
    def test_where_the_runtime_aborts_at_its_start(self) -> None:
        for result in results_of(*ABORTING, "ABORTING_HIP_LACKS_CODE=1", example("waves")).values():
            self.expect(result, "failed", "the device cannot be used: hipErrorNoBinaryForGpu", "--offload-arch",
                        without=["crashed"])

    def test_where_it_gives_an_error(self) -> None:
        for result in results_of(*simulating("mi300x"), example("waves")).values():
            self.expect(result, "failed", "cannot load the test's kernel", "build with --offload-arch=gfx942")

    def test_compile_only_does_without(self) -> None:
        self.assertEqual(run(*ABORTING, "ABORTING_HIP_LACKS_CODE=1", example("waves"), "--compile-only").err, "")


class Launches(test_launch.Portable):
    """All that CUDA's launch tests must report, but for what differs between the vendors."""

    device = "mi250"
    out_of_memory = "hipErrorOutOfMemory"
    invalid_value = ["hipErrorInvalidValue == hipSuccess", "hipErrorInvalidValue: invalid argument"]
    met_needs = ["synchronises the grid", "lanes that part vote apart, and meet again", "runs after all the aborts"]

    @property
    def warp(self) -> int:
        return WAVE_SIZES[self.device]

    @property
    def command(self) -> list[object]:
        return [*self.launcher, HERE / "on_hip"]

    def test_a_failure_says_where_with_which_values_and_at_which_sizes(self) -> None:
        below = {32: "  fails at group sizes 7, 31, 33, 48, 96, 1023; passes at 1, 2, 32, 64, 128, 256, 1024\n",
                 64: "    in lanes 0-6 of 64\n"
                     "  fails at group sizes 7, 63, 65, 96, 192, 1023; passes at 1, 2, 64, 128, 256, 1024\n"}
        self.check("fails unless the size is a power of two", "failed", "    4 == 7   at group size 7, group (0,0,0),",
                   "thread (0,0,0) and 6 more threads\n" + below[self.warp])

    def test_lanes_are_named_where_there_are_more_than_32(self) -> None:
        text = self.results["fails in some lanes of each wave"].text
        self.assertEqual(re.findall("in lanes .*", text), ["in lanes 1, 61-63 of 64"] if self.warp == 64 else [])

    def test_sizes_beyond_the_limits_are_left_out_with_the_reason(self) -> None:
        self.check("names a size beyond the device", "passed", "group size 4096 was not run: the device allows")
        self.check("sweeps on after an empty sweep", "failed", "1 < 1", "group size 101 was not run")
        self.check("is too large to cooperate", "skipped", "all 1000000 groups resident")
        self.check("stops where shared memory ends", "failed", "fails at group sizes 99, 100; passes at 1, 2, 7,")
        self.check("sweeps every family", "failed", "1x1x1024, 8x8x16; passes at 1, 2, 4, 8, 16, 32, 64, 128,")
        self.check("has too much shared memory beside its own", "skipped", "not 61441 dynamic and 4096 static")
        self.check("has too many threads on an axis", "skipped", "at most 4294967295 threads on an axis")

    def test_needs_are_asked_of_the_device_and_of_the_code(self) -> None:
        self.check("needs what is there", "skipped", "needs an NVIDIA device")
        self.check("needs newer code", "skipped", "needs sm_80, and the device is not NVIDIA's")
        self.check("needs another vendor", "passed" if self.warp == 64 else "failed")
        self.check("needs wide warps", "passed" if self.warp == 64 else "skipped")
        self.check("makes a texture", "skipped", "checked nothing")

    def test_hips_own_types_are_shown(self) -> None:
        self.check("shows HIP's own types", "failed", "1.5 == -0.25", "3 < 2", "(1, 2, 255) == (1, 2, 3)", "1 == 2",
                   "5 < 1", "1 against 4", "1 in (1, 2, 1)\n")

    def test_what_follows_from_a_requirement_is_not_reported(self) -> None:
        self.check("what follows from a requirement is not reported", "failed", "40 != 40",
                   "fails at group sizes 128, 1024", without=["written[40]", "timed out"])

    def test_a_launch_with_chevrons_is_waited_for(self) -> None:
        self.check("launches with chevrons", "failed", "40 < 40", "fails at group size 48; passes at 8, 16")
        self.check("ignores a refused launch", "failed", "<<<>>>", "hipErrorLaunchFailure", "hipGetLastError()",
                   without=["trapped"])

    def test_after_a_reset_the_log_is_made_anew(self) -> None:
        self.check("resets the device", "failed", "43 < 43", without=["to_host", "crashed"])

    def test_a_fault_is_told_from_a_trap_and_both_from_a_crash(self) -> None:
        self.check("meets a fault in its own call", "failed", self.fault, without=["crashed"])
        self.check("writes, then faults", "failed", self.fault, "ktest::test_stream():\n    so far\n")
        self.check("traps at one size and faults at the next", "failed", self.missed_trap,
                   "fails at group size 2; passes at 1\n")
        self.check("aborts by itself after a trap", "failed", "killed by signal 6", "fails at turn = 1; passes at 0\n")


class Wave64(Launches, test_simulated.Portable):
    @property
    def launcher(self) -> list[str]:
        return simulating(self.device)


class Wave32(Wave64):
    device = "rx6900"


class Aborting(Launches, TestCase):
    """The runner takes it for hardware."""

    launcher = ABORTING
    fault = re.compile(r"a kernel faulted.*\n +hipErrorIllegalAddress")

    def test_without_isolation_a_fault_fails_the_tests_after_it(self) -> None:
        done = run(*self.command, "--no-isolation", "-tc=faults at one*")
        self.assertEqual(done.status, -signal.SIGABRT)
        self.assertIn("Memory access fault", done.err)
