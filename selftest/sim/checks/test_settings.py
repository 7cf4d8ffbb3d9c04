"""The simulator's settings and suppressions, in a ktest program and in one that knows nothing of ktest."""
import re
import shutil
import signal
import tempfile
from pathlib import Path

from harness import BUILD, SOURCE, Run, TestCase, results_of, run

CASES = BUILD / "selftest" / "sim" / "checks" / "cases"

# It plays the scenes that its arguments name.
PLAIN = """#include <unistd.h>
#include <cstdio>
#include <string>
namespace shop::parts {
template <int Count> __device__ void meet_some() { __syncwarp(Count); }
struct helper { static __device__ __noinline__ void meet(int mask) { __syncwarp(mask); } };
}
template <int Count> __global__ void first() { shop::parts::meet_some<Count>(); }
extern "C" __global__ void second() { shop::parts::helper::meet(1); }
namespace größe𝛑 { __device__ void bump(int* word) { word[1 + threadIdx.x] = word[threadIdx.x] + 1; } }
__global__ void race(int* word) { größe𝛑::bump(word); }
__global__ void ticket(int* next) { if (atomicAdd(next, 1) == 0) printf("%d is first\\n", threadIdx.x); }
__global__ void count(int* total) { atomicAdd(total, 1); }
__global__ void greet() { printf("%d ", blockIdx.x); }
int main(int words, char** word) {
  int* memory;
  cudaMallocManaged(&memory, 64);
  cudaMemset(memory, 0, 64);
  for (int index = 1; index < words; ++index) {
    const std::string scene = word[index];
    if (scene == "first") first<1><<<3, 2>>>();
    if (scene == "first again") first<2><<<4, 2>>>();
    if (scene == "second") second<<<1, 2>>>();
    if (scene == "race") race<<<1, 2>>>(memory);
    if (scene == "ticket") ticket<<<1, 4>>>(memory);
    if (scene == "count") count<<<5000, 64>>>(memory);
    if (scene == "greet") greet<<<6, 1>>>();
    cudaDeviceSynchronize();
    if (scene == "count") std::printf("%d\\n", *memory);
    if (scene == "leave" && (access("plain.cu", F_OK) != 0 || chdir("/") != 0)) return 9;
    if (scene == "fail") return 3;
  }
}
"""


class Plain(TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.home = Path(tempfile.mkdtemp(prefix="ktest-"))
        cls.addClassCleanup(shutil.rmtree, cls.home)
        (cls.home / "plain.cu").write_text(PLAIN)
        built = run("nvcc", "-std=c++17", "-lineinfo", "-arch=compute_75", "--no-device-link", "plain.cu",
                    BUILD / "ktest-sim.o", cwd=cls.home)
        assert built.status == 0, built.err

    def play(self, *scenes: str, **settings: object) -> Run:
        return run("./a.out", *scenes, cwd=self.home,
                   env={f"KTEST_SIM_{name.upper()}": value for name, value in settings.items()})

    def suppressing(self, content: bytes, *scenes: str) -> Run:
        (self.home / "known.txt").write_bytes(content)
        return self.play(*scenes, suppressions="known.txt")

    def left_by(self, content: bytes) -> list[str]:
        """The kernels that still have findings."""
        done = self.suppressing(content, "first", "second", "race")
        kernels = re.findall(r"^(?:barrier misuse|data race): .*, in (\w+)", done.err, re.M)
        self.assertEqual(done.status, 66 if kernels else 0, done.err)
        return kernels

    def test_a_finding_is_printed_once_for_its_lines_and_counted(self) -> None:
        done = self.play("first", "second", "first", "first again")
        self.assertEqual(done.status, 66)
        self.assertEqual(re.findall(r"^barrier misuse: .*, in (.*)", done.err, re.M),
                         ["first<1> (plain.cu:5)", "second (plain.cu:6)"])
        self.assertEqual(re.findall(r"found (?:once|\d+ times[\w ]*)", done.err),
                         ["found 3 times in one launch", "found once", "found 10 times in all"])

    def test_checks_are_chosen_by_the_variable(self) -> None:
        for checks, kinds in [("", ["barrier misuse", "data race"]), ("all", ["barrier misuse", "data race"]),
                              ("sync", ["barrier misuse"]), ("uninit, race", ["data race"]), ("none", [])]:
            done = self.play("first", "race", checks=checks)
            self.assertEqual((done.status, re.findall(r"^(\w+ \w+): ", done.err, re.M)), (66 if kinds else 0, kinds))

    def test_a_wrong_value_is_wrong_usage_as_a_variable_and_as_a_flag(self) -> None:
        for name, values, reason in [("checks", ["races", "none,race", "race,"], "some of all,race,uninit"),
                                     ("schedules", ["0", "-1", "many"], "a whole number from 1"),
                                     ("seed", ["-1", "0x10", str(2 ** 64)], "below 2^64"),
                                     ("library", ["vendor,"], "folders or files"),
                                     ("threads", ["0", "1025", "2.5"], "from 1 to 1024"),
                                     ("suppressions", ["missing.txt"], "No such file"),
                                     ("suppressions", ["."], "Is a directory")]:
            for value in values:
                for done, source in [(self.play(**{name: value}), f"KTEST_SIM_{name.upper()}={value}: "),
                                     (run(CASES, f"--sim-{name}={value}"), f"--sim-{name}={value}: ")]:
                    self.assertEqual((done.status, done.out), (2, ""))
                    self.assertIn(source, done.err)
                    self.assertIn(reason, done.err)

    def test_a_break_comes_at_the_first_finding(self) -> None:
        done = self.play("greet", "second", "first", **{"break": 1})
        self.assertEqual((done.status, done.err.count("barrier misuse: ")), (-signal.SIGTRAP, 1))
        self.assertEqual(self.play("greet", **{"break": 1}).status, 0)

    def test_a_suppression_names_a_kind_and_any_function_on_the_way(self) -> None:
        for line, left in [("barrier misuse: first", "second race"), ("barrier misuse: first<1>", "second race"),
                           ("barrier misuse: first<2>", "first second race"), ("barrier misuse: second", "first race"),
                           ("barrier misuse: meet_some", "second race"), ("barrier misuse: helper::meet", "first race"),
                           ("barrier misuse: shop::*", "race"), ("barrier misuse: some", "first second race"),
                           ("barrier misuse: ::first", "second race"), ("data race: ::bump", "first second race"),
                           ("data race: plain.cu:10", "first second"), ("barrier misuse: plain.cu:8", "second race"),
                           ("data race: *", "first second"), ("uninitialised: *", "first second race")]:
            self.assertEqual(self.left_by(line.encode()), left.split(), line)

    def test_the_file_means_the_same_however_it_was_saved(self) -> None:
        lines = ["version 1", "# known", "", "barrier misuse: first  # harmless", "data race: race"]
        for content in ["\n".join(lines), "\r\n".join(lines) + "\r\n", "\ufeff" + "\n".join(lines[1:]),
                        "\ufeff" + "\r\n \r\n".join(lines), "\r".join(lines), "\n".join(lines).replace(" ", "\u00a0"),
                        "\n".join(lines + ["# größe"]).replace("data race: race", "data race: größe𝛑::bump"),
                        "\n".join("\t" + line.replace(" ", "\t ") for line in lines)]:
            self.assertEqual(self.left_by(content.encode()), ["second"], content)
        self.assertEqual(self.left_by(b""), ["first", "second", "race"])

    def test_a_mistake_in_the_file_is_named_with_its_line(self) -> None:
        for line, reason in [("version 2", "reads only 'version 1'"), ("first", "expected a kind, a colon"),
                             ("data race shop::first", "expected a kind, a colon"),
                             ("race: first", "write 'data race'"),
                             ("out-of-bounds: first", "no kind that can be suppressed"), ("data race:", "is missing"),
                             ("data race: race(int*)", "with no parameters"), ("data race: a, b", "one on each line")]:
            done = self.suppressing(f"# known\r\n\r\n{line}\r\n".encode())
            self.assertEqual(done.status, 2)
            self.assertRegex(done.err, f"known.txt: line 3: .*{re.escape(reason)}")
        self.assertIn("not UTF-8", self.suppressing("data race: race".encode("utf-16")).err)
        self.assertIn("line 2: the name is not UTF-8", self.suppressing("# ü\rdata race: ü::*".encode("latin-1")).err)

    def test_the_manuals_file_is_read(self) -> None:
        (content,) = re.findall(r"```\n(version 1\n.*?)```", (SOURCE / "docs/simulator-findings.md").read_text(), re.S)
        self.assertEqual(self.left_by(content.encode()), ["first", "second", "race"])

    def test_a_ktest_program_takes_the_file_too(self) -> None:
        (self.home / "known.txt").write_text("barrier misuse: shop::wait_for_all\n")
        found = results_of(CASES, "--sim-suppressions=known.txt", "-tc=*two branches", cwd=self.home)
        self.expect(found["one barrier called from two branches"], "passed")
        self.expect(found["barriers in two branches"], "failed", "--sim-suppressions=known.txt")

    def test_a_ktest_program_takes_several_libraries_and_a_break(self) -> None:
        name = "barriers in two branches"
        self.expect(results_of(CASES, f"--test={name}", "--sim-library=a", "--sim-library=b")[name], "failed",
                    "--sim-library=a,b")
        done = run(CASES, f"--test={name}", "--sim-break", "--no-isolation")
        self.assertEqual((done.status, done.err.count("barrier misuse: ")), (-signal.SIGTRAP, 1))

    def test_the_program_runs_again_for_each_schedule_from_where_it_began(self) -> None:
        done = self.play("ticket", "leave", schedules=3)
        self.assertEqual((done.status, done.out), (0, "0 is first\n3 is first\n0 is first\n"))
        self.assertEqual(re.findall(r"running again with (.*)", done.err), ["KTEST_SIM_SEED=1", "KTEST_SIM_SEED=2"])
        self.assertEqual(self.play("ticket", seed=1).out, "3 is first\n")

    def test_the_first_schedule_that_fails_is_the_last(self) -> None:
        for scene, status in [("fail", 3), ("first", 66)]:
            done = self.play("ticket", scene, schedules=3, seed=1)
            self.assertEqual((done.status, done.out), (status, "3 is first\n"))

    def test_a_ktest_program_repeats_its_tests_and_not_itself(self) -> None:
        done = run(CASES, "--test=faults unless lane 0 is first", "--no-isolation",
                   env={"KTEST_SIM_SCHEDULES": 2, "KTEST_SIM_SEED": 2})
        self.assertEqual((done.status, done.out.count("ran\n"), done.out.count("ktest: 1 passed")), (0, 2, 1))

    def test_several_threads_count_right_and_print_in_order(self) -> None:
        done = self.play("count", "greet", checks="none", threads=4)
        self.assertEqual((done.status, done.out), (0, "320000\n0 1 2 3 4 5 "))
        self.assertEqual(done.err, "ktest-sim: these checks were off: race, uninit, sync\n")

    def test_several_threads_are_not_ignored_in_silence(self) -> None:
        done = self.play("first", threads=2)
        self.assertEqual(done.status, 66)
        self.assertIn("checks need one thread", done.err)
