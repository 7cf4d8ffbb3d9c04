"""What the tests in data/ must report, on the simulator and on a GPU."""
import re
import shlex
import unittest

from harness import SANITIZED, SOURCE, line_of, results_of, run
from test_launch import Expectations, values_in

FAR = ["1.0000002 against 1, off by 2 ulps where the tolerance is 1",
       "2050 against 2048, off by 1 ulp where the tolerance is 0",
       "-0 against 0, in bits 0x8000 against 0x0",
       "113 against 100, off by 13 where the tolerance is 12",
       "1e-45 against 0, off by 1.401298464324817e-45 where the tolerance is 0",
       "9223372036854775807 against 9223372036854775806, off by 1 where the tolerance is 0.5",
       "1.7976931348623157e+308 against -1.7976931348623157e+308, off by inf where the tolerance is inf",
       "inf against 3.4028235e+38",
       "nan against 1"]


def drawn_in(result):
    return re.search(r"(\d+) == 0", result.text)[1]


class Numbers(Expectations):
    name = "data/numbers"
    filters = ["--test-case-exclude=has a huge count"] if SANITIZED else []

    def test_what_holds_passes(self):
        self.check_quietly_passed(
            "is near on the device", "compares ranges of every kind",
            "spreads uniform values between their bounds", "draws by the loops' values and the draws before",
            "lists edge values", "rounds an expected value as CUDA's conversions do")
        for name in ["is near on the host", "compares buffers"]:
            self.check(name, "passed")
            self.assertEqual(values_in(self.results[name]), ["passed, but every value on both sides is NaN"])

    def test_a_distance_is_shown_alike_on_either_side(self):
        for name in ["is far on the host", "is far on the device"]:
            self.assertEqual([line for line in values_in(self.results[name]) if " against " in line], FAR)
        self.check("is far in some threads", "failed", "31 against 0.25, off by 30.75 where the tolerance is 30",
                   "thread (31,0,0) and 8 more threads")

    def test_the_manual_quotes_a_range_that_differs(self):
        page = (SOURCE / "docs/writing-tests.md").read_text()
        (quoted,) = re.findall(r"^```\n  numbers.cu:\d+(.*?)```", page, re.S | re.M)
        self.check("has ranges that differ", "failed", quoted)

    def test_a_range_shows_its_count_of_mismatches_and_the_first_and_last(self):
        self.assertEqual(values_in(self.results["has ranges that differ"]), [
            "3 of 100000 elements differ",
            "first at [70]: 1.5 against 1, off by 0.5 where the tolerance is 0.25",
            "  [68] to [72]: 1, 1, 1.5, 1, 1 against 1, 1, 1, 1, 1",
            "last at [99998]: 1.5 against 1, off by 0.5 where the tolerance is 0.25",
            "  [99996] to [99999]: 1, 1, 1.5, 1 against 1, 1, 1, 1",
            "largest error at [500]: 3 against 1, off by 2 where the tolerance is 0.25",
            "the lengths differ: 2 against 3",
            "1 of 2 elements differs", "at [1]: -1 against 4294967295", "  [0] to [1]: 1, -1 against 1, 4294967295",
            "1 of 1 element differs", "at [0]: 0.10000000149011612 against 0.1"])
        self.check("has infinities in its ranges", "failed", "3 of 5 elements differ\n",
                   "first at [0]: 1 against inf\n", "last at [4]: -inf against inf\n")

    def test_poison_matches_neither_a_nan_nor_itself(self):
        self.check("leaves poison in a buffer", "failed", "2 of 5 elements differ; 2 never written",
                   "first at [3]: unwritten against nan", "at [0]: unwritten against unwritten")

    def test_no_decorator_excuses_a_senseless_tolerance(self):
        self.check("has negative tolerances on the host", "failed", "ktest::ulps(-1) makes no sense",
                   "ktest::absolute(nan) makes no sense", "ktest::relative(-0.5) makes no sense")
        self.check("has a negative tolerance on the device", "failed", "ktest::absolute(-2) makes no sense")

    def test_impossible_data_names_the_call_and_the_cause(self):
        for name, cause in [("swaps the bounds", "3 values from 2 to 1.5\n    the lower bound is above the upper"),
                            ("has a negative unsigned bound", "outside the element type's range"),
                            ("has a bound beyond half", "outside the element type's range"),
                            ("has an infinite bound", "must be finite"),
                            ("has bounds between two integers", "no integer lies between"),
                            ("has a negative count", "was the count negative?")]:
            self.check_refusal(name, cause)

    @unittest.skipIf(SANITIZED, "ASan's operator new aborts where it should throw")
    def test_so_does_more_data_than_there_is_memory(self):
        self.check_refusal("has a huge count", "too little memory")

    def check_refusal(self, name, cause):
        self.check(name, "failed", f"numbers.cu:{line_of('data/numbers.cu', name)}: ktest::uniform", cause)

    def test_the_data_of_a_seed_never_changes(self):
        released = "| -0x1.698p+9 0x1.d78p+9 -0x1.43bf8p-1 0x1.00312p-2 0x1.daaa733a74c9fp+0 0x1.28p+2 0x1.454p+2"
        self.check("prints what it draws", "passed", released)
        self.assertIn(released, run(*self.command, "--test=prints what it draws", "--seed=0").out)
        self.assertNotIn(released, run(*self.command, "--test=prints what it draws", env={"KTEST_SEED": 1}).out)

    def test_the_replay_line_sees_the_same_data(self):
        for loop, narrowed in [("sweep", []), ("subcase", ["-sc=second"])]:
            name = "fails on its data in a " + loop
            (first,) = results_of(*self.command, "--test=" + name, env={"KTEST_SEED": 2**64 - 1}).values()
            (again,) = results_of(*shlex.split(first.text.split("again: ")[1]), *narrowed).values()
            self.assertEqual(drawn_in(again), drawn_in(first))
            self.assertNotEqual(drawn_in(again), drawn_in(self.results[name]))

    def test_the_seed_is_named_where_data_was_drawn(self):
        self.check("crashes on its data", "failed", "--seed=0")
        self.check("has ranges that differ", "failed", without=["--seed"])

    def test_a_bad_seed_is_wrong_usage(self):
        for seed in ["-1", "1.5", "many", str(2**64)]:
            done = run(*self.command, "--seed=" + seed)
            self.assertEqual((done.status, done.out), (2, ""))
            self.assertIn(f"--seed={seed}: it takes a whole number", done.err)


class Structured(Expectations):
    name = "data/structured"

    def test_what_holds_passes(self):
        typed = [name for name in self.results if name.startswith(("makes runs", "draws in kernels"))]
        self.assertEqual(len(typed), 13)
        self.check_quietly_passed("counts up", "generates vector types", "draws between the bounds, and reaches both",
                                  "compares Thrust's vectors, vector types and users' types", *typed)

    def test_the_data_of_a_seed_never_changes(self):
        self.check("prints its sequences", "passed", "| 30874 -21432 512 0x1.93489934a76p-6")

    def test_the_devices_data_follows_the_seed_and_is_replayed(self):
        name = "fails with the device's data"
        self.check(name, "failed", "--seed=0")
        other = results_of(*self.command, "--test=" + name, "--seed=5")[name]
        self.assertNotEqual(drawn_in(other), drawn_in(self.results[name]))
        again = shlex.split(re.search("again: (.*)", other.text)[1])
        self.assertEqual(drawn_in(results_of(*again)[name]), drawn_in(other))

    def test_a_turns_data_comes_from_its_own_seed(self):
        name = "fails with one seed of several"
        self.check(name, "failed", "at seed = 2", "--seed=0")
        in_front = results_of(*self.command, "--test=" + name, "--seed=2")[name]
        self.assertEqual(drawn_in(in_front), drawn_in(self.results[name]))

    def test_bad_input_names_its_cause(self):
        for name, cause in [("has no seeds", "ktest::seeds was given 0"),
                            ("has empty runs", "a run has at least one element"),
                            ("swaps the lengths of runs", "in runs of 4 to 3\n    the least length is above"),
                            ("counts up to a negative count", "was the count negative?"),
                            ("has bad bounds on the host", "values of the element type\n    0 <= 256"),
                            ("has bad bounds on the device", "values of the element type\n    2 <= 1")]:
            self.check(name, "failed", "structured.cu:", cause)

    def test_a_mismatch_in_ten_million_gives_a_short_report(self):
        self.assertEqual(values_in(self.results["has ten million elements, of which some differ"]), [
            "10000 of 10000000 elements differ",
            "first at [777]: nan against 777",
            "  [775] to [779]: 775, 776, nan, 778, 779 against 775, 776, 777, 778, 779",
            "last at [9999000]: 9999001 against 9999000",
            "  [9998998] to [9999002]: 9998998, 9998999, 9999001, 9999001, 9999002 against "
            "9998998, 9998999, 9999000, 9999001, 9999002",
            "largest error at [5000000]: -3 against 5e+06"])

    def test_vectors_and_objects_show_where_they_differ(self):
        self.check("has vectors and objects that differ", "failed",
                   "1 of 4 components differs\n    at [1].y: 3 against 4",
                   "at [1]: row 1 against row 5", "at [0]: unwritten against unwritten",
                   "first at [0].x: unwritten against unwritten",
                   "2048 against 2049", "2 against 3, off by 4194304 ulps")


class Texts(Expectations):
    name = "data/texts"

    def test_what_holds_passes(self):
        typed = [name for name in self.results if name.startswith("formats as std::ostream does")]
        self.assertEqual(len(typed), 5)
        self.check_quietly_passed("prints every kind of operand", "keeps threads and launches apart",
                                  "passes in silence",
                                  "writes after a reset of the device", "checks strings with no device", *typed)

    def test_the_report_says_what_was_dropped(self):
        self.check("is flooded", "passed", "dropped what did not fit")
        self.check("drops what is absurdly wide, and a newline that does not fit", "passed", "texts.cu:",
                   "3 operands and 0 flushes")

    def test_a_device_tests_text_comes_with_its_first_failure(self):
        self.check("fails at one size", "failed", "ktest::test_stream():\n", "    thread 0 of 2\n",
                   "    thread 1 of 2\n", without=["of 1", "of 3"])

    def test_text_survives_a_trap_and_a_hang(self):
        self.check("traps after writing", "failed", "a kernel trapped", "    last words\\x1b\n")
        self.check("hangs after writing", "failed", "timed out", "    still here\n")

    def test_text_is_shown_when_an_exception_fails_the_test(self):
        self.check("throws after writing", "failed", "thrown", "    10;\n")

    def test_absence_is_not_proven_by_a_stream_that_dropped_text(self):
        self.check("drops what must be absent", "failed",
                   f"texts.cu:{line_of('data/texts.cu', 'out, ktest::has_no(')}: ",
                   "the stream dropped some text")

    def test_neighbours_are_not_proven_by_a_stream_that_dropped_text(self):
        self.check("drops a line between two others", "failed", "the stream dropped some text")

    def test_a_stream_can_be_filled_to_its_size(self):
        self.check_quietly_passed("is filled a character at a time")

    def test_writing_is_no_check(self):
        self.check("only writes", "skipped", "checked nothing")

    def test_each_unmet_expectation_is_shown(self):
        self.check("has a stream that does not say what it should", "failed", "KTEST_CHECK_TEXT(out, ...)",
                   "no match for '10;12;'", "found '11' 1 time")

    def test_a_check_of_text_that_checks_nothing_fails(self):
        self.check("has only negative checks of nothing", "failed", "the text is empty")
        self.check("has a misspelt directive", "failed", "did you mean 'CHECK'?")
        self.check("has directives for another device", "failed", "no directive applies")

    def test_bad_sizes_name_their_cause(self):
        self.check("has no capacity", "failed", "it has no capacity")
        self.check("has no room for a thread", "failed", "it has no capacity")
        self.check("has a negative size", "failed", "was a size negative?")
