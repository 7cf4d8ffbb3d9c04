"""What the tests in launch/false_passes.cu must report. test_gpu.py holds a GPU to the same."""
import re
import xml.etree.ElementTree as xml

from harness import TestCase, program, run
from test_launch import Expectations

SIMULATED = program("launch/false_passes_sim")


class Anywhere(Expectations):
    name = "launch/false_passes"
    filters = ["--test-suite-exclude=simulated"]

    def test_correct_programs_pass(self):
        self.check_quietly_passed(
            "leaves only padding unwritten", "copies every half", "compares every half on the host",
            "compares every half in a kernel", "clears an error with a reset", "passes NULL and a signed size",
            "requires a trap of a launch with chevrons")

    def test_unwritten_does_not_match_unwritten(self):
        for name in ["__half", "__nv_bfloat16"]:
            self.check(f"both skip the tail <{name}>", "failed", "2 of 5 elements differ; 2 never written",
                       "first at [3]: unwritten against unwritten", without=["nan"])
        for name in ["__half", "float", "int"]:
            self.check(f"compares unwritten scalars <{name}>", "failed", "unwritten against unwritten")
        self.check("compares unwritten structs", "failed", "at [0]: unwritten against unwritten")
        self.check("compares unwritten scalars in a kernel", "failed", re.compile("unwritten against|uninitialised"))
        self.check("shows an unwritten float", "failed", "unwritten == 1")

    def test_only_nans_pass_with_a_note(self):
        self.check("compares only NaNs", "passed")
        self.assertEqual(self.results["compares only NaNs"].text.count("every value on both sides is NaN"), 2)

    def test_a_pass_names_the_launch_that_trapped(self):
        self.check("traps in its set-up", "passed",
                   "trapped as expected: the ktest::launch of prepare, outside any loop")
        self.check("traps after a reset", "passed", "trapped as expected")

    def test_a_reset_turns_no_failure_into_a_pass(self):
        self.check("fails a check after a reset", "failed", "1 == 0", "no kernel trapped")
        self.check("fails a check after a reset that ktest cannot see", "failed")
        self.check("is refused a launch before a reset", "failed", "<<<>>>")

    def test_an_open_capture_is_no_fault(self):
        self.check("requires inside a capture", "failed", "1 == 2", without=["faulted", "capture is open", "cannot"])
        self.check("skips inside a capture", "skipped", "no graphs today")
        self.check("never ends its capture", "failed", "a stream capture is open", without=["faulted"])


class WithoutChecks(Anywhere, TestCase):
    """Then the simulator knows no more than a GPU does."""

    command = [SIMULATED, "--sim-checks=none"]


class Simulated(Anywhere, TestCase):
    command = [SIMULATED]
    filters = []

    def test_it_knows_what_was_written_in_any_type(self):
        for name in ["unsigned char", "short", "bool"]:
            self.check(f"both skip the tail <{name}>", "failed", "2 of 5 elements differ; 2 never written")
        self.check("compares unwritten bytes on the host", "failed", "3 never written")
        self.check_quietly_passed("writes poison's bits")

    def test_it_names_the_kernel_of_any_launch_that_trapped(self):
        self.check("traps in a launch with chevrons", "passed", "trapped as expected: a launch of prepare")

    def test_should_fail_hides_no_finding_that_the_stopped_thread_does_not_explain(self):
        self.check("should fail, and races", "failed", "data race")
        self.check("should fail, and overruns", "failed", "out-of-bounds")
        self.check("should fail, and misses its work", "passed", "may follow from the KTEST_REQUIRE: uninitialised")

    def test_captures_reach_findings(self):
        self.check("races with a capture", "failed", "data race", "with variant := 7\n    with it has 65 elements\n")

    def test_a_leaked_kernel_heap_starves_no_later_test(self):
        self.check_quietly_passed("takes the kernel heap <1>")
        self.check("takes the kernel heap <2>", "passed", "ran again in a fresh process")


class ChecksThatWereOff(TestCase):
    def reports(self, *flags):
        return [run(SIMULATED, "--test=races with a capture", "--reporters=" + name, *flags).out
                for name in ["console", "tap", "junit"]]

    def properties(self, junit, name):
        return [each.get("value") for each in xml.fromstring(junit).iterfind(f".//property[@name='{name}']")]

    def test_every_report_names_them(self):
        for checks, off in [("none", "race, uninit, sync"), ("uninit,sync", "race")]:
            console, tap, junit = self.reports("--sim-checks=" + checks)
            self.assertIn(f"\nktest: these checks are off: {off}\n", console)
            self.assertIn(f"\n# ktest: these checks are off: {off}\n", tap)
            self.assertEqual(self.properties(junit, "disabled checks"), [off])
        for report in self.reports():
            self.assertNotIn("checks", report)

    def test_every_report_counts_what_each_suppression_hid(self):
        file = self.tree({"ignored": "data race: *\nuninitialised: absent\n"}) / "ignored"
        lines = [r"the suppression 'data race: \*' hid [1-9]\d* findings?",
                 "the suppression 'uninitialised: absent' hid no finding"]
        console, tap, junit = self.reports(f"--sim-suppressions={file}")
        self.assertRegex(console, "\nktest: {}\nktest: {}\nktest: 1 passed, 0 failed, 0 skipped\n$".format(*lines))
        self.assertRegex(tap, "\n# ktest: {}\n# ktest: {}\n".format(*lines))
        self.assertRegex("\n".join(self.properties(junit, "suppression")), "^{}\n{}$".format(*lines))

    def test_the_counts_of_all_workers_add_up(self):
        file = self.tree({"ignored": "data race: *\n"}) / "ignored"

        def hidden(*flags):
            return int(re.search(r"hid (\d+)", run(SIMULATED, f"--sim-suppressions={file}", *flags).out)[1])

        names = ["--test=races with a capture", "--test=should fail, and races"]
        self.assertEqual(hidden(*names, "--jobs=2"), hidden(names[0]) + hidden(names[1]))
        self.assertEqual(hidden(*names), hidden(names[0]) + hidden(names[1]))
