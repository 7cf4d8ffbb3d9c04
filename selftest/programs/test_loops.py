"""What a report says about loops, faults, traps and filters, and the flags that act inside a test."""
import functools
import re
import shlex
import subprocess

from harness import TestCase, environment, program, read_junit, results_of, run

PROGRAM = program("runner/loops")


@functools.cache
def result(name, *flags):
    return results_of(PROGRAM, "--test=" + name, *flags)[name]


def replayed(first):
    (again,) = re.findall("^  again: (.*)$", first.text, re.M)
    (second,) = read_junit(run("bash", "-c", again + " --reporters=junit").out).values()
    return second


def printed(outcome):
    return re.findall(r"^  \| (.*)", outcome.text, re.M)


class Values(TestCase):
    SUMMARIES = {
        "tuples": "fails at mn = (33, 32); passes at (32, 32)",
        "pairs": 'fails at p = ("a b", 1.5); passes at ("c", 2)',
        "arrays": "fails at shape = {3, 4}; passes at {1, 2}",
        "strings": r"""fails at word = "it's\n", "x=y""" + '"',
        "structs": "fails at size = [1]; passes at [0]",
        "pointers": "fails at kernel = [1]; passes at [0]",
        "values that print alike": "fails at v = small [1]; passes at small, big",
    }

    def test_each_is_shown_or_else_numbered(self):
        for name, summary in self.SUMMARIES.items():
            self.expect(result(name), "failed", f"  {summary}\n")

    def test_the_replay_line_runs_the_failing_value_alone(self):
        for name, summary in self.SUMMARIES.items():
            with self.subTest(name):
                self.expect(replayed(result(name)), "failed", re.split('; |, "x', summary)[0] + "\n")

    def test_a_value_can_be_typed_more_simply(self):
        for name, param in [("tuples", "mn=(33,32)"), ("tuples", "mn=[1]"), ("strings", "word=x=y")]:
            self.expect(result(name, "--param=" + param), "failed", without=["passes at", "it's"])


class Nested(TestCase):
    def test_the_failing_combinations_are_listed(self):
        self.expect(result("nested"), "failed", "  failing combinations:\n    M = 2, N = 1\n    M = 3, N = 1, 2\n")

    def test_param_chooses_them(self):
        self.assertEqual(printed(replayed(result("nested"))), ["ran 2 1"])
        self.assertEqual(printed(result("nested", "--param=N=3", "--param=M=1", "--param=M=3")), ["ran 1 3", "ran 3 3"])

    def test_a_label_or_a_value_that_nothing_has_is_an_error(self):
        for param, status in [("n=3", "skipped"), ("m=1", "passed")]:
            done = run(PROGRAM, "--test=passes in a loop", "--param=" + param, "--reporters=junit")
            self.assertEqual(done.status, 2)
            self.assertIn("no loop has the label and value of --param=" + param, done.err)
            results = read_junit(done.out)
            self.expect(results["the run"], "failed", "--param=" + param)
            self.expect(results["passes in a loop"], status)
        self.expect(result("passes in a loop", "--param=n=3"), "skipped", "--param matches none of n = 1, 2")
        self.assertIn("as in n=1000", run(PROGRAM, "--param=n").err)

    def test_it_is_no_error_where_the_loop_may_be_elsewhere(self):
        self.assertEqual(run(PROGRAM, "--test=passes in a loop", "--param=m=1", "--shard=1/2").status, 0)
        self.assertEqual(run(PROGRAM, "--test=faults at every size", "--param=at=0", "--compile-only").status, 77)

    def test_what_did_not_run_is_not_said_to_pass(self):
        self.expect(result("stops in a nested loop"), "failed", "  fails at N = 1\n", "fails at M = 2; passes at 1\n",
                    "the later iterations were not run")
        self.expect(result("faults before an inner loop"), "failed", "  fails at group size 2\n")


class Faults(TestCase):
    def test_the_remaining_iterations_run_once_each(self):
        outcome = result("faults at every size")
        self.expect(outcome, "failed", "fails at group sizes 1, 32, 64\n", "fails at at = 16; passes at 0, 2\n",
                    without=["not run"])
        self.assertEqual(printed(outcome), [f"ran {at} {size}" for at in [0, 16, 2] for size in [1, 32, 64]])

    def test_an_outer_iteration_can_fault_after_an_inner_one(self):
        self.expect(result("faults after an inner loop that faulted"), "failed", "fails at at = 0; passes at 1\n",
                    "failed 2 times in all", without=["cannot continue"])

    def test_an_earlier_loop_is_repeated_for_its_effects(self):
        self.expect(result("faults after a set-up loop"), "failed", "fails at n = 1; passes at 0, 2\n",
                    without=["prepared"])

    def test_there_is_a_limit(self):
        self.expect(result("faults a thousand times"), "failed", "failed 100 times", "later iterations were not run")

    def test_without_isolation_the_rest_is_said_not_to_run(self):
        self.expect(result("faults at every size", "--no-isolation"), "failed", "  fails at group size 1\n",
                    "later iterations were not run")

    def test_captures_reach_failures_on_the_device(self):
        self.expect(result("captures beside device failures"), "failed",
                    "1 == 0\n    with variant := 7\n    with data.to_host()[0] := 5\n",
                    re.compile(r"a kernel faulted\n.*\n    with variant := 7\n"), without=["terminate"])

    def test_a_body_that_stops_before_its_next_subcase_ends(self):
        self.expect(result("stops before its second subcase"), "failed", "2 == 1", without=["timed out"])


class RequiredTraps(TestCase):
    def test_the_body_goes_on_after_each(self):
        self.assertEqual((result("requires two traps").status, result("requires two traps").text), ("passed", ""))
        self.expect(result("fails after its trap"), "failed", "1 == 2", "3 == 4", without=["times in all"])

    def test_the_statement_must_trap(self):
        self.expect(result("requires a trap in vain"), "failed", "KTEST_REQUIRE_TRAP(ktest::launch(trap_if",
                    "no kernel trapped", without=["5 == 6"])
        self.expect(result("faults in the statement"), "failed", "a kernel faulted where it had to trap")
        self.expect(result("throws in the statement"), "failed", "no launch")

    def test_a_trap_anywhere_else_fails(self):
        for name in ["traps before the statement", "traps after the statement"]:
            self.expect(result(name), "failed", "a kernel trapped")

    def test_a_body_that_does_not_reach_it_again_fails(self):
        (outcome,) = results_of(PROGRAM, "--test=loops differently after its trap", cwd=self.folder()).values()
        self.expect(outcome, "failed", "its loops differ between runs")

    def test_it_needs_isolation(self):
        self.expect(result("requires two traps", "--no-isolation"), "skipped", "--no-isolation")


class NothingRan(TestCase):
    def test_a_loop_over_nothing_leaves_only_set_up(self):
        name = "loops over nothing after its set-up"
        self.expect(result(name), "skipped", "the loop over n has no values")
        self.assertEqual(run(PROGRAM, "--test=" + name).status, 77)
        for name in ["checks beside a loop over nothing", "has an inner loop that is empty once"]:
            self.expect(result(name), "passed", "the loop over n has no values")

    def test_subcase_filters(self):
        name = "has nested subcases"
        for flags, status, code in [
            ("--subcase=outer,inner", "passed", 0),
            ("--subcase=OUT*,inn?r", "passed", 0),
            (r"'--subcase=a\,b'", "passed", 0),
            ("--subcase=outer", "passed", 0),
            ("--subcase-exclude=inner", "passed", 0),
            ("--subcase-exclude=absent", "passed", 0),
            ("--subcase=outer,innr", "skipped", 2),
            ("--subcase=outr", "skipped", 2),
            ("--subcase=OUTER --case-sensitive", "skipped", 2),
            ("--subcase=outer,inner,innr", "passed", 2),
            ("--subcase=outer,innr --shard=1/2", "skipped", 77),
            ("--subcase-exclude=*", "skipped", 77),
        ]:
            with self.subTest(flags):
                done = run(PROGRAM, "--test=" + name, "--reporters=junit", *shlex.split(flags))
                results = read_junit(done.out)
                self.assertEqual((results[name].status, done.status, "the run" in results), (status, code, code == 2))

    def test_a_shard_may_lack_the_subcase(self):
        for shard in ["1/2", "2/2"]:
            flags = ["--test=has nested subcases", "--test=passes in a loop", "-sc=outer,inner", "--shard=" + shard]
            self.assertEqual(run(PROGRAM, *flags).status, 0)

    def test_no_report_of_a_misspelt_filter_reads_as_passed(self):
        command = [PROGRAM, "--test=passes in a loop", "--subcase=typo"]
        self.assertTrue(run(*command).out.endswith("ktest: 1 passed, 1 failed, 0 skipped\n"))
        self.assertIn("\nBail out! no subcase matches --subcase=typo\n", run(*command, "--reporters=tap").out)

    def test_a_usage_error_replaces_an_earlier_report(self):
        report = self.folder() / "report"
        for reporter, unfinished in [("junit", 'failures="1"'), ("tap", "Bail out!"), ("console", "")]:
            passing = [PROGRAM, "--test=passes in a loop", "--reporters=" + reporter, f"--out={report}"]
            for mistake, variables in [("--jobs=0", {}), ("--sim-seed=1", {}), ("--seed=0", {"KTEST_TIMEOUT": "x"})]:
                self.assertEqual(run(*passing).status, 0)
                self.assertEqual(run(PROGRAM, mistake, *passing[1:], env=variables).status, 2)
                self.assertIn(unfinished, report.read_text())
                self.assertNotIn("passes in a loop", report.read_text())


class Flags(TestCase):
    def test_abort_after_stops_the_test_and_skips_the_rest(self):
        for jobs in ["--jobs=1", "--jobs=2"]:
            results = results_of(PROGRAM, "-ts=aborted", "--abort-after=3", jobs)
            self.assertEqual([each.status for each in results.values()],
                             ["passed", "failed", "failed", "skipped", "skipped"])
            self.expect(results["fails at every size"], "skipped", "--abort-after=3")
        self.assertEqual(printed(results_of(PROGRAM, "-ts=aborted", "-aa=3")["fails often in doctest's way"]),
                         ["round 0", "round 1"])
        self.assertEqual(printed(result("fails often in ktest's way", "-aa=2")), ["round 0", "round 1"])
        self.expect(result("fails at every size", "-aa=2"), "failed", "fails at group sizes 1, 2\n")
        self.expect(result("faults at every size", "-aa=2"), "failed", "fails at group sizes 1, 32\n")

    def test_duration_has_a_line_for_each_test(self):
        for flags, prefix in [(["--duration"], ""), (["-d", "--reporters=tap"], "# ")]:
            self.assertRegex(run(PROGRAM, "--test=tuples", *flags).out, rf"\n{prefix}\d+\.\d{{6}} s: tuples\n")
        self.assertNotIn(" s: ", run(PROGRAM, "--test=tuples").out)

    def test_no_capture_keeps_output_out_of_the_report(self):
        flags = ["--test=nested", "--param=M=1", "--param=N=2", "--no-capture"]
        self.assertTrue(run(PROGRAM, *flags).out.startswith("ran 1 2\nPASSED  nested\n\n"))
        done = run(PROGRAM, *flags, "--reporters=tap")
        self.assertEqual((done.err, "ran" in done.out), ("ran 1 2\n", False))

    def test_no_capture_shows_output_before_the_test_ends(self):
        command = [PROGRAM, "--test=prints, then waits", "--no-capture"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment()) as process:
            self.assertEqual(process.stdout.readline(), b"waiting\n")
            self.assertIsNone(process.poll())
            process.terminate()
