"""The simulator's findings and schedules in ktest programs, optimised and with -G."""
import functools
import re
import shlex

from harness import BUILD, SOURCE, Result, TestCase, line_of, results_of

PROGRAMS = BUILD / "selftest" / "sim" / "checks"
EXAMPLE = "../../examples/hidden_bugs.cu"
CASES = "../sim/checks/cases.cu"


@functools.cache
def results(name: str, *flags: str) -> dict[str, Result]:
    return results_of(PROGRAMS / name, *flags)


def findings_in(result: Result) -> list[str]:
    """The kind of each."""
    return re.findall(r"^\s*\S+:\d+: (data race|uninitialised|barrier misuse|out-of-bounds): ", result.text, re.M)


def place(file: str, text: str) -> str:
    return f"{file.split('/')[-1]}:{line_of(file, text)}"


class Bugs(TestCase):
    program = "hidden_bugs"

    def check(self, name: str, kind: str, *parts: str | re.Pattern[str]) -> None:
        result = results(self.program, "--no-skip", "-ts=bugs")[name]
        self.expect(result, "failed", *parts)
        self.assertEqual(set(findings_in(result)), {kind}, result.text)

    def test_a_broadcast_through_shared_memory_needs_its_warp_to_meet(self) -> None:
        self.check("a warp reads what lane 0 stored", "data race", re.compile("missing: .*__syncwarp"),
                   place(EXAMPLE, "sum = total;"), place(EXAMPLE, "out[threadIdx.x] = sum;"))

    def test_two_reductions_need_a_barrier_between_them(self) -> None:
        self.check("two sums share their scratch", "data race", "__syncthreads", "scratch",
                   place(EXAMPLE, "const int first ="), place(EXAMPLE, "first + row_sum"))

    def test_a_value_from_an_absent_lane_is_uninitialised(self) -> None:
        self.check("48 threads shuffle with a full mask", "uninitialised", place(EXAMPLE, "const int other ="),
                   place(EXAMPLE, "out[threadIdx.x / 32] = value"), "thread (32,0,0)")

    def test_an_update_with_no_guard_is_found_whatever_it_writes(self) -> None:
        for name in ["256 threads double 90 items", "256 threads write 90 items back"]:
            self.check(name, "out-of-bounds", "at offset 360", "thread (90,0,0)", place(EXAMPLE, "*= factor"))

    def test_a_load_needs_the_guard_of_its_store(self) -> None:
        self.check("only the store is guarded", "out-of-bounds", "read of 4 bytes", "thread (4,0,0)")

    def test_an_unlock_needs_a_fence(self) -> None:
        self.check("an unlock has no fence", "data race", "missing: a fence", "group (0,0,0)", "group (1,0,0)")

    def test_a_lock_of_two_groups_needs_the_scope_of_the_device(self) -> None:
        self.check("two groups share a lock of one", "data race", "wider scope", "group (0,0,0)", "group (1,0,0)")

    def test_what_a_memset_left_out_is_uninitialised(self) -> None:
        self.check("a memset covers a quarter", "uninitialised", "offset 64", "thread (16,0,0)")

    def test_each_cure_is_silent_under_every_schedule(self) -> None:
        cures = results(self.program, "-ts=cures", "--sim-schedules=9")
        self.assertEqual([result.status for result in cures.values()], ["passed"] * 9, cures)

    def test_each_check_can_be_chosen_alone(self) -> None:
        for checks, kinds in [("race", {"data race"}), ("uninit,sync", {"uninitialised"}), ("none", set())]:
            chosen = results(self.program, "--no-skip", "-ts=bugs", "--sim-checks=" + checks).values()
            self.assertEqual({kind for each in chosen for kind in findings_in(each)}, kinds | {"out-of-bounds"})


class BugsUnderDebug(Bugs):
    program = "hidden_bugs_debug"


class Cases(TestCase):
    program = "cases"

    def test_barriers_in_two_branches_are_one_finding_at_all_sizes(self) -> None:
        result = results(self.program)["barriers in two branches"]
        self.expect(result, "failed", f"({place(CASES, 'first branch')} and {place(CASES, 'second branch')})",
                    "fails at group sizes 64, 96; passes at 32", without=["ktest_body", "tests.hpp"])
        self.assertEqual(findings_in(result), ["barrier misuse"])

    def test_one_barrier_is_two_when_it_is_called_from_two_places(self) -> None:
        self.expect(results(self.program)["one barrier called from two branches"], "failed",
                    "different barrier instructions", "called at", "in void shop::wait_for_all")

    def test_a_mask_is_blamed_on_the_users_line(self) -> None:
        self.expect(results(self.program)["a lane outside its mask"], "failed", f"({place(CASES, '0xFFFF')})",
                    "in __syncwarp", "fails at group size 32; passes at 16")

    def test_leaving_before_a_barrier_is_legal(self) -> None:
        self.expect(results(self.program, "--sim-schedules=8")["threads leave before a barrier"], "passed")

    def test_a_finding_that_ends_nothing_hides_no_error(self) -> None:
        self.expect(results(self.program)["a trap after a finding"], "failed", "barrier misuse", "a kernel trapped")

    def test_a_finding_is_heard_from_a_kernel_that_never_ends(self) -> None:
        (result,) = results(self.program, "--no-skip", "--test=a hang after a finding").values()
        self.expect(result, "failed", "barrier misuse", "timed out")

    def test_a_time_out_says_where_the_threads_stand(self) -> None:
        (result,) = results(self.program, "--no-skip", "--test=one warp never reaches the barrier").values()
        self.expect(result, "failed", "was still running", "64 threads at barrier 0", place(CASES, "// in vain"),
                    "waiting for threads 64-95", "32 threads running", "timed out")

    def test_two_launches_have_different_schedules_from_seed_3_on(self) -> None:
        self.expect(results(self.program, "--sim-schedules=8")["a float sum has the same bits twice"], "failed",
                    re.compile(r"fails at sim-seed = [3-7].*; passes at 0, 1, 2"))

    def test_an_unguarded_load_is_found_just_where_the_compiler_keeps_it(self) -> None:
        found = results(self.program)
        is_moved = found["the compiler moves it behind the guard"].status == "passed"
        self.assertEqual(findings_in(found["a load that the compiler may move"]), [] if is_moved else ["out-of-bounds"])

    def test_threads_that_share_items_race_whatever_they_write(self) -> None:
        result = results(self.program)["256 threads wrap around 90 items"]
        self.expect(result, "failed", "fails at factor = 2, 1\n")
        self.assertEqual(set(findings_in(result)), {"data race"})

    def test_a_schedule_gives_wrong_values_to_code_that_leans_on_lockstep(self) -> None:
        self.expect(results(self.program)["a sum that leans on lockstep"], "passed")
        self.expect(results(self.program, "--sim-schedules=8")["a sum that leans on lockstep"], "failed",
                    re.compile(r"fails at sim-seed = 1, 2.*; passes at 0"), "--group-size=32 --sim-seed=1\n")

    def test_the_replay_line_brings_back_the_schedule_and_the_data(self) -> None:
        first = results(self.program, "--sim-seed=4", "--sim-schedules=5")["shows its order and its data"]
        seeds = range(4, 9)
        orders = dict(zip(seeds, re.findall(r"size 70 (data \d+ order \d+)", first.text), strict=True))
        self.assertEqual(len(set(orders.values())), len(seeds))
        self.assertEqual(len({order.split()[1] for order in orders.values()}), 1)
        command = shlex.split(first.text.split("again: ")[1])
        (again,) = results_of(*command).values()
        self.assertEqual(re.findall(r"size \d+ (data \d+ order \d+)", again.text),
                         [orders[int(command[-1].removeprefix("--sim-seed="))]])
        self.assertEqual(again.status, "failed")

    def test_schedules_go_on_after_a_trap_and_after_a_fault(self) -> None:
        found = results(self.program, "--sim-schedules=8")
        self.expect(found["traps at each size"], "passed")
        self.expect(found["faults unless lane 0 is first"], "failed", re.compile("fails at sim-seed = 1.*at 0, 2"))
        self.assertEqual(found["faults unless lane 0 is first"].text.count("| ran"), 8)


class CasesUnderDebug(Cases):
    program = "cases_debug"

    def test_a_variable_with_no_initial_value_is_uninitialised(self) -> None:
        self.expect(results(self.program)["an accumulator is never zeroed"], "failed", "uninitialised: ",
                    place(CASES, "*result = total"), "such as a variable with no initial value")


class Manual(TestCase):
    def test_it_quotes_the_example_and_its_findings(self) -> None:
        page = (SOURCE / "docs" / "simulator-findings.md").read_text()
        for block in re.findall(r"```cpp\n(.*?)```", page, re.S):
            self.assertIn(block, (SOURCE / "examples" / "hidden_bugs.cu").read_text())
        quoted = re.findall(r"```\nFAILED  (.*?)\n(.*?)```", page, re.S)
        self.assertGreater(len(quoted), 1)
        for name, text in quoted:
            shown = re.sub(r"[^\s(]*/", "", results("hidden_bugs", "--no-skip", "-ts=bugs")[name].text)
            for line in text.splitlines():
                if "PTX: " not in line:  # registers are the compiler's choice
                    self.assertIn(line.strip(), shown)
