"""ktest::edge_groups: what was left out neither counts as checked nor causes a failure."""
import re

from harness import TestCase, line_of, program, results_of
from test_launch import Expectations


def verdicts(results):
    return {name: result.status for name, result in results.items()}


def right_passes_and_wrong_fails(names):
    return {name: "passed" if name.startswith("right ") else "failed" for name in names}


class LeftOut(Expectations):
    """Of launch/left_out.hpp and launch/huge_grids.hpp."""
    index_line = f"huge_grids.hpp:{line_of('launch/huge_grids.hpp', '// the index')}"

    def suite(self, name, *flags, **options):
        results = results_of(*self.command, f"--test-suite={name}", *flags, **options)
        self.assertGreater(len(results), 20)
        return results

    def test_the_right_ones_pass_and_the_wrong_ones_fail_when_all_groups_run(self):
        results = self.suite("*conclusive*", env={"SELFTEST_WHOLE": "1"})
        self.assertEqual(verdicts(results), right_passes_and_wrong_fails(results))

    def test_what_depends_on_the_other_groups_is_skipped(self):
        for name, result in self.suite("inconclusive").items():
            with self.subTest(name):
                self.expect(result, "skipped", "that ktest::edge_groups left out")

    def test_what_does_not_keeps_its_verdict(self):
        for flags in [[], ["--sim-schedules=3"]]:
            results = self.suite("conclusive", *flags)
            self.assertEqual(verdicts(results), right_passes_and_wrong_fails(results))

    def test_an_input_beside_an_output_in_a_struct(self):
        for which in ["right", "wrong"]:
            self.check(f"{which} an_input_in_a_struct_is_kept", "skipped", "compared nothing")

    def test_only_the_edges_of_a_huge_grid_run_and_count(self):
        self.check("has a wide index", "passed", "only 4 of the 16777218 groups of twice<long long, long long> ran",
                   "only the 1024 of 4294967808 elements that were written: 0-511, 4294967296-4294967807")
        self.check("is wrong at the edges", "failed", "1024 of 1024 elements differ", "0-511, 4294967296-4294967807")
        self.check("has an unsigned index that fits", "passed", "0-511, 3221224960-3221225471")

    def test_a_32_bit_index_fails_however_it_overflows(self):
        address, comparison = "overflowed is used in an address", "overflowed is used in a comparison"
        for name, use, effect in [
            ("has a negative index", address, r"has element -\d+ instead of element 42949\d+ of the ktest::tensor"),
            ("takes its index for huge", comparison, r"compares -\d+ instead of 42949\d+ with 4294967296"),
            ("has an index that wraps around", address, r"has element \d+ instead of element 42949\d+"),
            ("has a count that wraps around", address, r"has element \d+ instead of element 42949\d+"),
        ]:
            self.check(name, "failed", "index overflow: ", use, re.compile(effect),
                       re.compile(f"the value overflowed here\n.*\n.*{self.index_line}"))
        self.check("reads at an index that wraps around", "failed", "element 605032703 instead of element 4899999999")
        self.check("has an offset in bytes that wraps around", "failed", address)
        self.check("strides until an int is negative", "failed", comparison)
        self.check("strides for ever", "failed", comparison)

    def test_right_indices_and_hashes_are_no_findings(self):
        for name in ["reads at a wide index", "strides with a wide index", "wraps around on purpose", "sets its input"]:
            self.check(name, "passed", "compared only")

    def test_an_output_that_is_not_written_beyond_32_bits_is_skipped(self):
        for name in ["has idle groups", "has idle groups at an unsigned index", "takes tickets",
                     "divides an index that wraps around"]:
            self.check(name, "skipped", "tested no index beyond 32 bits", "raise ktest::edge_groups")


class Optimised(LeftOut, TestCase):
    command = [program("launch/edge_groups_sim")]

    def test_an_input_beside_an_output_in_a_struct(self):
        self.check("right an_input_in_a_struct_is_kept", "passed")
        self.check("wrong an_input_in_a_struct_is_kept", "failed", "at [5]: 5 against -1")

    def test_parameters_that_are_loaded_through_a_register(self):
        self.check("loads its parameters through a register", "skipped", "RANGE(out, {1}) compared nothing")

    def test_the_report_says_what_ran_and_what_was_compared(self):
        self.check("updates in place", "passed", "only 4 of the 20 groups", "written: 0-1, 6-7, 32-33, 38-39")

    def test_each_skip_gives_its_reason(self):
        for name, reason in [
            ("sum_in_a_buffer", "compared nothing"),
            ("managed_memory", "KTEST_CHECK(*count.pointer == (is_right ? 10 : 2)) may depend on groups"),
            ("a_sorted_download", "to_host() depends on groups"),
            ("a_copy_as_an_argument", "expect_equal starts when the host can read what they may write"),
            ("a_kernels_use", "left out: uninitialised: "),
            ("a_wait", "left out: deadlock: "),
            ("a_wait_that_counts_its_attempts", "pass_on waits for a value that no running group writes"),
            ("a_share_of_the_sectors", "left out: uncoalesced: "),
            ("a_trap", "no kernel trapped"),
        ]:
            self.check(f"right {name}", "skipped", reason)

    def test_a_later_launch_that_runs_whole_is_checked_in_full(self):
        self.check("forgets a small grid's output", "failed", "2 never written")

    def test_the_next_test_does_not_inherit_a_variable(self):
        self.check_quietly_passed("reads that variable")

    def test_a_suppression_does_not_hide_the_use_of_what_was_left_out(self):
        file = self.folder() / "known.txt"
        file.write_text("version 1\nuninitialised: expect_value\n")
        results = results_of(*self.command, "-tc=*a_kernels_use", f"--sim-suppressions={file}")
        self.assertEqual(set(verdicts(results).values()), {"skipped"})

    def test_it_needs_the_check_uninit(self):
        unchecked = results_of(*self.command, "--test=updates in place", "--sim-checks=race")
        self.expect(unchecked["updates in place"], "skipped", "needs the check uninit")


class Unoptimised(LeftOut, TestCase):
    command = [program("launch/edge_groups_debug_sim")]
