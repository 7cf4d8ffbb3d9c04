"""One test must not decide the result of another."""
import re

from harness import TestCase, program, read_junit, results_of, run

PROGRAM = program("runner/neighbours")


def together(*names):
    return results_of(PROGRAM, *("--test=" + name for name in names), env={"FAKE_GPU": "small"})


def statuses(results):
    return {name: result.status for name, result in results.items()}


class Threads(TestCase):
    def test_a_late_check_passes_no_other_test(self):
        self.assertEqual(statuses(together("leaves a thread that passes", "checks nothing")),
                         {"leaves a thread that passes": "passed", "checks nothing": "skipped"})

    def test_a_late_failure_fails_the_run_and_no_other_test(self):
        done = run(PROGRAM, "--test=leaves a thread that fails", "--test=checks something", "--reporters=junit")
        results = read_junit(done.out)
        self.assertEqual(done.status, 1)
        self.expect(results["checks something"], "passed")
        self.expect(results["the run"], "failed", "KTEST_CHECK(holds)", "after its test had ended")

    def test_a_pool_serves_every_test_that_uses_it(self):
        self.assertEqual(statuses(together("starts the pool", "passes in the pool")),
                         {"starts the pool": "passed", "passes in the pool": "passed"})
        self.assertEqual(statuses(together("starts the pool", "fails in the pool")),
                         {"starts the pool": "passed", "fails in the pool": "failed"})


class Children(TestCase):
    def test_a_late_check_passes_no_other_test(self):
        self.assertEqual(statuses(together("leaves a child that passes", "lets the child go on")),
                         {"leaves a child that passes": "passed", "lets the child go on": "skipped"})

    def test_a_late_failure_fails_the_run_and_no_other_test(self):
        results = together("leaves a child that fails", "lets the child go on")
        self.expect(results["lets the child go on"], "skipped")
        self.expect(results["the run"], "failed", "KTEST_CHECK(holds)")

    def test_a_check_in_time_counts(self):
        self.assertEqual(statuses(together("waits for a child that passes", "waits for a child that fails")),
                         {"waits for a child that passes": "passed", "waits for a child that fails": "failed"})


class Memory(TestCase):
    def processes(self, *names):
        return {re.search(r"process \d+", result.text)[0] for result in together(*names).values()}

    def test_a_small_leak_keeps_the_worker_and_a_large_one_does_not(self):
        self.assertEqual(len(self.processes("leaks a little", "needs a little")), 1)
        self.assertEqual(len(self.processes("leaks much", "needs a little")), 2)

    def test_a_starved_test_runs_again_in_a_fresh_worker(self):
        self.expect(together("leaks a little", "needs nearly all")["needs nearly all"], "passed",
                    "ran again in a fresh process", "cannot make a buffer")

    def test_one_that_needs_too_much_fails_once(self):
        self.expect(together("leaks a little", "needs too much")["needs too much"], "failed", "cannot make a buffer",
                    without=["times in all", "ran again"])

    def test_among_many_buffers_no_overrun_is_missed(self):
        (result,) = results_of(PROGRAM, "--test=overruns two of many buffers").values()
        self.expect(result, "failed", "element 5 of 5   at round = 1\n    failed 2 times in all\n",
                    "fails at round = 1; passes at 0, 2\n")
