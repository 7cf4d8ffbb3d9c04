"""The options that need the simulator, and coverage."""
import re
import shutil

from harness import SOURCE, TestCase, line_of, program, results_of, run
from test_launch import Expectations

PROGRAM = program("launch/measured_sim")


def line(text):
    return line_of("launch/measured.cu", text)


def place(text):
    return f"measured.cu:{line(text)}"


class Measured(Expectations, TestCase):
    command = [PROGRAM]

    def test_bank_conflicts_go_by_the_width(self):
        for name in ["char", "float", "double", "float4"]:
            failing = "8, 32" if name == "char" else "2, 4, 8, 32"
            self.check(f"banks <{name}>", "failed", "bank conflict: ", place("the strided read of shared"),
                       f"fails at stride = {failing}; passes")
        self.check("banks <float>", "failed", "a read of 4 bytes for each lane takes 2 passes, where 1 would do")
        self.check("banks <float4>", "failed", "a read of 16 bytes for each lane takes 8 passes, where 4 would do")
        self.check("cp.async", "failed", "a write of 16 bytes", "fails at stride = 2; passes at 1")

    def test_coalescing_is_the_share_of_the_sectors(self):
        self.check("sectors", "failed", "uncoalesced: ", place("the strided read of global"),
                   "uses 50% of them, and 90% is", "fails at stride = 2, 8; passes at 0, 1")
        self.check("a misaligned warp", "failed", "takes 5 sectors, where 4 would do", "uses 80% of them")
        self.check_quietly_passed("a misaligned warp is tolerated")
        self.check("an option lasts for its sweep", "failed", "takes 8 sectors", without=["16 sectors", "times in all"])

    def test_show_memory_sums_each_line_over_the_test(self):
        results = results_of(PROGRAM, "--show=memory", "-tc=sectors,banks <float>,cp.async")
        self.expect(results["sectors"], "failed", place("the strided read of global") +
                    ": global: 4 accesses of warps take 45 sectors, where 13 would do (28.9% used)\n")
        self.assertEqual(results["sectors"].text.count(": global: "), 2)
        self.expect(results["banks <float>"], "failed", place("the strided read of shared") +
                    ": shared: 7 accesses of warps take 49 passes, where 7 would do (bank conflicts)\n")
        self.expect(results["cp.async"], "failed", "global: 2 accesses of warps take 64 sectors, where 32 would do")

    def test_a_schedule_that_splits_warps_counts_nothing_and_says_so(self):
        self.expect(results_of(PROGRAM, "--test=sectors", "--sim-seed=1")["sectors"], "passed", "were not counted")

    def test_a_counted_finding_can_be_suppressed(self):
        rules = self.tree({"rules": "version 1\nuncoalesced: gather\n"}) / "rules"
        self.expect(results_of(PROGRAM, "--test=sectors", f"--sim-suppressions={rules}")["sectors"], "passed")

    def test_what_is_not_finite_is_traced_to_where_it_was_made(self):
        self.check("overflows an exponential", "failed", "not finite: inf is stored to global memory",
                   f"({place('// the exponential')} and {place('the store of the sum')})",
                   re.compile(r"ex2.approx\S*.f32 made inf from 144.2"), re.compile(r"made by .*thread \(20,0,0\)"))
        self.check("masks a whole row", "failed", "nan is stored", place("// the subtraction"),
                   "sub.f32 made nan from -inf and -inf")
        self.check("overflows a half", "failed", "made inf from 70000 and 1", "fails at value = 70000; passes at")

    def test_the_logarithm_of_zero(self):
        for name in ["float", "double"]:
            self.check(f"takes a {name}'s logarithm", "failed", "a logarithm made -inf from 0",
                       place("// the logarithms"), "fails at probability = 0; passes at 0.5, inf, nan",
                       "fails at base = 2, 3, 10\n")

    def test_masks_inputs_and_harmless_overflows_are_no_findings(self):
        self.check_quietly_passed("masks logits", "is given a NaN", "overflows harmlessly",
                                  "overflows without the option", "masks a zero")


class Coverage(TestCase):
    def counts(self, path):
        """Of measured.cu, which has to be the only file."""
        text = path.read_text()
        self.assertEqual(re.findall(r"^SF:(.*)", text, re.M), [str(SOURCE / "selftest/programs/launch/measured.cu")])
        return {int(number): int(count) for number, count in re.findall(r"^DA:(\d+),(\d+)", text, re.M)}

    def cover(self, *flags):
        path = self.folder() / "a b.info"
        run(PROGRAM, f"--coverage={path}", *flags)
        return path

    def test_lines_count_their_threads_and_what_never_ran_is_missed(self):
        counts = self.counts(self.cover("--test=covers some"))
        self.assertEqual([counts[line(text)] for text in ["// every thread", "// below the limit", "// inlined twice",
                                                          "// a rare branch", "// a kernel that no test"]],
                         [40, 10, 20, 0, 0])

    def test_a_crash_loses_nothing_and_workers_add_up(self):
        for flags in [[], ["--jobs=2"]]:
            counts = self.counts(self.cover("-tc=covers*", *flags))
            self.assertEqual([counts[line("// every thread")], counts[line("// a rare branch")]], [140, 99])

    def test_a_run_replaces_the_file_of_the_one_before(self):
        path = self.cover("-tc=covers*")
        run(PROGRAM, "--test=covers some", env={"KTEST_SIM_COVERAGE": path})
        self.assertEqual(self.counts(path)[line("// every thread")], 40)

    def test_lcov_merges_shards_and_genhtml_reads_the_result(self):
        self.assertTrue(shutil.which("lcov"), "install lcov")
        shards = [self.cover("-tc=covers*", f"--shard={number}/2") for number in [1, 2]]
        folder = self.folder()
        merged = run("lcov", "-a", shards[0], "-a", shards[1], "-o", folder / "all.info")
        self.assertEqual((merged.status, merged.err), (0, ""))
        self.assertEqual(self.counts(folder / "all.info"), self.counts(self.cover("-tc=covers*")))
        pages = run("genhtml", "--demangle-cpp", folder / "all.info", "-o", folder)
        self.assertEqual((pages.status, pages.err), (0, ""))
        self.assertIn("never_launched(int*)", next(folder.rglob("measured.cu.func.html")).read_text())

    def test_what_it_cannot_do_is_wrong_usage(self):
        folder = self.tree({"notes.txt": "mine"})
        without_lines = program("../sim/textures/textures_sim")
        for command, cause in [([without_lines, f"--coverage={folder}/a"], "with -lineinfo"),
                               ([program("launch/on_gpu"), f"--coverage={folder}/a"], "holds no simulator"),
                               ([PROGRAM, f"--coverage={folder}/absent/a"], "No such file"),
                               ([PROGRAM, f"--coverage={folder}/notes.txt"], "holds something else")]:
            done = run(*command)
            self.assertEqual(done.status, 2, command)
            self.assertIn(cause, done.err)
        self.assertEqual((folder / "notes.txt").read_text(), "mine")

    def test_any_other_program_adds_to_the_file(self):
        path = self.folder() / "plain.info"
        totals = []
        for _ in range(2):
            run(program("../sim/streams/orders"), "stream_event", "cured", env={"KTEST_SIM_COVERAGE": path})
            totals.append([int(count) for count in re.findall(r"^DA:\d+,(\d+)", path.read_text(), re.M)])
        self.assertTrue(any(totals[0]) and not all(totals[0]))
        self.assertEqual(totals[1], [2 * count for count in totals[0]])
