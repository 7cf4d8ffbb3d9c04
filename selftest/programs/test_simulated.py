"""The launch tests on the simulator, and what the runner makes of it."""
import re
import shlex
import unittest
import xml.etree.ElementTree as xml

import data_expectations
import test_launch
import test_tensors
from harness import BUILD, SANITIZED, TestCase, program, results_of, run, runtime_of
from test_launch import Expectations, at


def headings_in(result):
    """Of its failures, without their places."""
    return re.findall(r"^  \S+:\d+: (.*)", result.text, re.M)


class Simulated(TestCase):
    device = "h100"

    @property
    def command(self):
        return [program(self.name + "_sim"), "--sim-device=" + self.device]

    def check_finding(self, name, kind, *parts, **options):
        """It is the test's only failure."""
        self.check(name, "failed", *parts, **options)
        self.assertEqual([heading.split(":")[0] for heading in headings_in(self.results[name])], [kind])


class Portable(Simulated, test_launch.Portable):
    fault = missed_trap = "out-of-bounds: "

    def test_hardware_is_told_from_the_simulator(self):
        self.check("needs real hardware", "skipped", "needs real hardware")

    def test_a_hang_loses_no_assertion(self):
        self.check("fails, then hangs", "failed", "0 == 9", "deadlock: ", "fails at group size 1")

    def test_a_write_beside_a_buffer_is_reported_once_at_the_buffer(self):
        for name, made in [("writes past the end", "overrun(10)"), ("writes before the start", "underrun(10)"),
                           ("copies one guard onto another", "from(10)")]:
            self.check_finding(name, "out-of-bounds", "the ktest::buffer of 10 elements made at",
                               at("host_tests.hpp", made).rstrip(": "), without=["times in all"])

    def test_a_fault_is_a_finding_and_nothing_else(self):
        for name in ["faults at one size", "faults instead of trapping", "should fail, and faults"]:
            self.check_finding(name, "out-of-bounds", without=["cudaError"])


class PortableOnA100(Portable):
    device = "a100"


class PortableOnT4(Portable):
    device = "t4"


class PortableOnOrin(Portable):
    device = "orin"


class PortableOnTiny(Simulated, Expectations):
    name = "launch/on_gpu"
    device = "tiny"

    def test_sizes_stop_at_its_limits(self):
        self.check("second on its line", "failed", "fails at group sizes 1, 2, 7, 31, 32, 33, 48, 63, 64\n")
        self.check("opts in to more shared memory", "skipped", "allows 4096 bytes of shared memory")
        self.check("fails in very many threads", "skipped", "at most 64 threads")
        self.check_quietly_passed("launches over buffers", "runs after all that")


class CudaOnly(Simulated, test_launch.CudaOnly):
    def test_a_write_beside_a_buffer_that_nobody_reads_is_found(self):
        self.check_finding("overruns a buffer that it never reads", "out-of-bounds", "buffer of 3 elements")

    def test_a_fault_that_the_test_meets_itself_is_reported_once(self):
        self.check_finding("meets a fault in its own call", "out-of-bounds")


class CudaOnlyWithRdc(CudaOnly):
    name = "launch/cuda_only_rdc"


class Structured(Simulated, data_expectations.Structured):
    pass


class Texts(Simulated, data_expectations.Texts):
    pass


class Numbers(Simulated, data_expectations.Numbers):
    pass


class Tensors(Simulated, test_tensors.CudaTensors):
    dense_input = ["out-of-bounds: read", '(row 0, column 4) of the ktest::tensor "q" of shape [3, 4] made at']
    padding = ["out-of-bounds: write", "it reaches the padding: rows have 4 elements, and their stride is 5"]
    overrun = ["out-of-bounds: write", 'the ktest::buffer "sums" of 3 elements made at']

    def test_the_simulators_options_are_named_where_they_are_ignored(self):
        self.check_quietly_passed("asks for the simulator")


class Findings(Simulated, Expectations):
    name = "launch/findings"

    def test_a_buffer_is_as_long_as_it_was_asked_to_be(self):
        self.check_finding("reads past a buffer", "out-of-bounds", "buffer of 5 elements made at",
                           at("findings.cu", "short_one(n, 0)").rstrip(": "), "at n = 5, group size 6\n",
                           "fails at n = 5; passes at 8\n")
        self.check_finding("writes to an empty buffer", "out-of-bounds", "buffer of 0 elements")
        self.check_finding("uses a buffer that is gone", "use-after-free", "buffer of 3 elements")

    def test_the_guards_still_catch_the_host(self):
        self.check("sets bytes past a buffer", "failed", "written past its end", "element 3 of 3")

    def test_a_device_test_goes_on_and_shows_a_finding_once(self):
        self.check_finding("overruns at several sizes", "out-of-bounds", "fails at group sizes 9, 40; passes at 8, 4\n",
                           without=["times in all"])

    def test_poison_is_unwritten_wherever_it_is_copied(self):
        self.check_quietly_passed("copies poison, and adds to what it has written")
        self.check_finding("adds to poison that the host has copied", "uninitialised", "thread (2,0,0)",
                           "offset 4 (element 1) of the ktest::buffer of 2 elements",
                           at("findings.cu", "source(2)").rstrip(": "))

    def test_a_texture_carries_marks(self):
        self.check_finding("samples what is unwritten", "uninitialised", "offset 0 of cudaMalloc's", "tex.1d")

    def test_managed_and_pinned_memory_is_unwritten_until_the_host_writes_it(self):
        self.check_finding("adds to what the host left out", "uninitialised", "offset 8 of cudaMallocManaged's",
                           "fails at managed = true, false")

    def test_racing_writes_matter_once_the_host_reads_them(self):
        self.check_quietly_passed("races to write what nobody reads")
        self.check_finding("races to write what the host reads", "data race", "reached the host")

    def test_the_log_and_the_streams_cause_no_finding(self):
        self.check("fails and prints in many threads", "failed", "5 == 0", without=["data race", "uninitialised"])
        self.check("asserts on poison", "failed", "uninitialised: a value is used as a branch condition")
        self.assertEqual(self.results["asserts on poison"].text.count("uninitialised: "), 1)

    def test_a_leak_fails_its_own_test_on_request(self):
        self.check_quietly_passed("leaks device memory")
        results = results_of(*self.command, "--sim-checks=all,leak", "-tc=leaks device*,releases all*")
        self.expect(results["leaks device memory"], "failed", "leak: device memory from cudaMalloc", "12 bytes")
        self.expect(results["releases all that it makes"], "passed")

    def test_a_plain_case_fails_too(self):
        self.check_finding("a plain case has a finding", "out-of-bounds")
        self.check_finding("throws the error of a finding", "out-of-bounds")
        self.check("aborts on the error of a finding", "failed", "out-of-bounds: ", "crashed")

    def test_nothing_excuses_a_finding(self):
        self.check_finding("may fail, and has a finding", "out-of-bounds")
        self.check_finding("deadlocks instead of trapping", "deadlock")
        self.check_finding("requires what is unsupported", "unsupported", "cudaIpcGetMemHandle")

    def test_a_finding_hides_no_later_error(self):
        self.check("goes on after what is unsupported", "failed", "unsupported: ", "a <<<>>> launch",
                   without=["cudaErrorNotSupported", "times in all"])

    def test_what_follows_from_a_requirement_is_not_reported(self):
        self.check("misses the work of a stopped thread", "failed", "0 != 0", without=["out-of-bounds", "faulted"])

    def test_a_finding_outside_any_test_spoils_the_exit(self):
        self.check("has a finding after its end", "failed", "status 66", "unsupported: ")

    def test_code_that_is_newer_than_the_device_names_the_remedy(self):
        (result,) = results_of(*self.command, "--sim-device=t4", "--test=reads past a buffer").values()
        self.expect(result, "failed", "cannot load gather", "build with -arch=sm_75")

    def test_a_finding_fails_its_test_without_isolation(self):
        done = run(*self.command, "--no-isolation", "--test=a plain case has a finding")
        self.assertEqual((done.status, done.err), (1, ""))
        self.assertIn("out-of-bounds: ", done.out)


class Runner(TestCase):
    simulated = program("launch/on_gpu_sim")

    def test_every_report_says_that_it_simulates(self):
        for chosen in ["--test=indices agree", "--test=shows values on the host"]:
            console, tap, junit = [run(self.simulated, chosen, "--reporters=" + name).out
                                   for name in ["console", "tap", "junit"]]
            said = xml.fromstring(junit).find(".//property[@name='device']").get("value")
            self.assertRegex(said, r"^simulating .*H100.* \(sm_90\) on the CPU$")
            self.assertEqual(console.splitlines()[0], "ktest: " + said)
            self.assertIn("\n# ktest: " + said + "\n", tap)
        self.assertIn("has the simulator", run(self.simulated, "--test=indices agree", "--compile-only").out)

    def test_it_is_not_the_gpu_that_a_run_requires(self):
        (result,) = results_of(self.simulated, "--test=indices agree", "--require-gpu").values()
        self.expect(result, "failed", "--require-gpu was given, and there is no real GPU")

    @unittest.skipIf(SANITIZED, "ptxas inherits the preloaded library, and crashes under ASan")
    def test_a_preloaded_simulator_is_named_only_where_it_takes_effect(self):
        folder = self.folder()
        preloaded = {"LD_PRELOAD": BUILD / "libktest-sim.so", "LD_LIBRARY_PATH": runtime_of("nvcc").parent,
                     "KTEST_SIM_EXEMPT_FILES": "tests"}
        for flags, simulates in [("-cudart=shared", True), ("-cudart=shared -Xcompiler=-no-pie", True), ("", False)]:
            linked = run("nvcc", *flags.split(), program("launch/on_gpu.p/on_gpu.cu.o"), "-Xlinker=libktest-main.a",
                         "-o", folder / "tests")
            self.assertEqual(linked.status, 0, linked.err)
            done = run(folder / "tests", "--test=indices agree", env=preloaded)
            self.assertEqual((done.status, "ktest: simulating" in done.out), (0, simulates), flags)

    def test_the_replay_line_names_the_device(self):
        (first,) = results_of(self.simulated, "--test=needs a device of the future", "--no-skips",
                              env={"KTEST_SIM_DEVICE": "orin"}).values()
        (again,) = results_of(*shlex.split(first.text.split("again: ")[1]), env={"KTEST_SIM_DEVICE": "t4"}).values()
        self.expect(again, "failed", "the device is sm_87", "--sim-device=orin")

    def test_an_unknown_device_is_wrong_usage(self):
        for done in [run(self.simulated, "--sim-device=h1000"), run(self.simulated, env={"KTEST_SIM_DEVICE": "h1000"})]:
            self.assertEqual((done.status, done.out), (2, ""))
            self.assertRegex(done.err, "h1000.*h100, a100, t4, orin, b200, rtx5090 or tiny")

    def test_a_program_without_it_rejects_the_flag_and_ignores_the_variable(self):
        done = run(program("launch/on_gpu"), "--sim-device=t4")
        self.assertEqual(done.status, 2)
        self.assertIn("--sim-device=t4: this program holds no simulator", done.err)
        done = run(program("launch/on_gpu"), "--test=indices agree", env={"KTEST_SIM_DEVICE": "t4"})
        self.assertEqual((done.status, done.err), (0, ""))
        self.assertNotIn("simulat", done.out)
