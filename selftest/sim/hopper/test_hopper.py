"""TMA and wgmma in whole programs: each layout, the example, kernels from Triton, and CUTLASS's GEMM."""
import re
import shutil
from pathlib import Path

from harness import BUILD, SOURCE, TestCase, results_of, run

PROGRAMS = BUILD / "selftest" / "sim" / "hopper"
TRITON = Path(__file__).parent / "triton"
CUTLASS = PROGRAMS / "cutlass_gemm_sim"


def without(pattern, text):
    """With blanks in the place of these instructions of its PTX, so that a program keeps its size."""
    def blank(module):
        return re.sub(pattern, lambda found: b" " * len(found[0]), module[0])

    changed = re.sub(rb"\.target sm_90a\n[^\0]*", blank, text)
    assert changed != text, pattern
    return changed


class Layouts(TestCase):
    def test_each_box_and_product_is_what_the_host_computes(self):
        names = run(PROGRAMS / "layouts_sim", "--list").out.split()
        self.assertGreater(len(set(names)), 100)
        for env in [{}, {"KTEST_SIM_PORTABLE": 1, "KTEST_SIM_SEED": 4}]:
            done = run(PROGRAMS / "layouts_sim", env=env)
            self.assertEqual((done.status, done.err), (0, ""))
            self.assertEqual([line[:100] for line in done.out.splitlines()], [f"{name}: as expected" for name in names])


class Example(TestCase):
    def test_each_mistake_fails_with_a_finding_and_no_wrong_value(self):
        results = results_of(BUILD / "examples" / "hopper_product_sim", "--no-skip", "-tc=*too early,*missing")
        self.expect(results["a stage is refilled too early"], "failed", "asynchronous write after read by wgmma",
                    "missing: a wgmma.commit_group", without=["KTEST_CHECK_RANGE"])
        unfenced = results["the proxy fence is missing"]
        self.expect(unfenced, "failed", without=["KTEST_CHECK_RANGE"])
        quoted = (SOURCE / "docs" / "simulator-hopper.md").read_text().split("FAILED  the proxy fence is missing\n")[1]
        for line in quoted.split("```")[0].splitlines():
            self.assertIn(line.strip().removesuffix("..."), re.sub(r"\S*/", "", unfenced.text))


class Triton(TestCase):
    """Kernels as Triton 3.6 compiles them for sm_90. NumPy computed the results."""

    def test_each_launch_gives_its_result_and_no_finding(self):
        cases = sorted(TRITON.glob("*.case"))
        self.assertTrue(cases)
        for case in cases:
            for seed in [0, 1, 5]:
                done = run(PROGRAMS / "replay_sim", case, env={"KTEST_SIM_SEED": seed})
                self.assertEqual((done.status, done.out, done.err), (0, "as expected\n", ""), case)

    def replay_without(self, pattern):
        folder = shutil.copytree(TRITON, self.folder() / "triton")
        ptx = folder / "mapped_product.ptx"
        ptx.write_bytes(without(pattern, ptx.read_bytes()))
        return run(PROGRAMS / "replay_sim", folder / "mapped_product.case")

    def test_a_missing_proxy_fence_is_found_though_the_result_is_right(self):
        done = self.replay_without(rb"fence\.proxy\.async[^;]*;")
        self.assertEqual((done.status, done.out), (66, "as expected\n"))
        self.assertIn("missing: a fence.proxy.async", done.err)

    def test_a_wrong_result_is_noticed(self):
        done = self.replay_without(rb"@%p\d+ cp\.async\.bulk\.tensor\.2d\.global[^;]*;")
        self.assertEqual(done.out, "c differs\n")


class Cutlass(TestCase):
    SIZE = 328  # ragged, and deep enough to reuse each stage

    def setUp(self):
        if not CUTLASS.exists():
            self.skipTest("CUTLASS's headers were not found: tools/test installs them")

    def test_the_gemm_is_right_and_has_no_finding(self):
        for seed in [0, 3]:
            done = run(CUTLASS, self.SIZE, env={"KTEST_SIM_SEED": seed})
            self.assertEqual((done.status, done.out, done.err), (0, "as expected\n", ""))

    def test_each_wait_and_fence_is_missed(self):
        for pattern, *parts in [
            (rb"fence\.proxy\.async[^;]*;", "asynchronous read after write", "missing: a fence.proxy.async"),
            (rb"wgmma\.fence[^;]*;", "comes before any wgmma.fence"),
            (rb"wgmma\.wait_group\.sync\.aligned \d;", "after read by wgmma", "an accumulator is read"),
            (rb"cp\.async\.bulk\.wait_group\.read \d;", "write after asynchronous read"),
            (rb"barrier\.cluster\.(arrive|wait)[^;]*;", "missing: a barrier of the cluster"),
        ]:
            with self.subTest(pattern=pattern):
                program = shutil.copy(CUTLASS, self.folder() / "changed")
                program.write_bytes(without(pattern, CUTLASS.read_bytes()))
                done = run(program, self.SIZE)
                self.assertNotEqual(done.status, 0)
                for part in parts:
                    self.assertIn(part, done.err)
