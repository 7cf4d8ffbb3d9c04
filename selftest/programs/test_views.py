"""Budgets, SASS, --arch and device functions, on code that nvcc really compiled."""
import os
import re
import shutil

from harness import TestCase, program, results_of, run
from test_generated_code import LINKED, SEPARATE, one, whole_run

VIEWS = program("generated_code/views")
OWN_KERNELS = ["--compile-only", "-sf=*/views.cu"]


def table(text):
    """Registers, stack and shared memory by kernel and architecture, from --show=resources."""
    rows = re.findall(r"^ +(sm_\w+) +(\w+) +\w+ +\w+ +(\w+) +(\w+) +(?:\S+ at \d+|unknown)  (.*)$", text, re.M)
    return {(name, target): (registers, stack, shared) for target, registers, stack, shared, name in rows}


class Views(TestCase):
    def case(self, name, *arguments, **options):
        self.expect(whole_run(VIEWS, *OWN_KERNELS)[name], *arguments, **options)

    def test_what_holds_passes(self):
        for name in ["budgets that hold", "another kernel's copy of the callee", "shared memory to the byte",
                     "directives on resources", "wide SASS", "SASS by architecture", "function of values",
                     "function of a reference", "function that gives a reference", "function's SASS"]:
            with self.subTest(name):
                self.case(name, "passed")

    def test_a_broken_budget_gives_the_figure_and_the_architecture(self):
        self.case("fails on registers", "failed", "ktest::max_registers(32)", "in roomy for sm_80",
                  re.compile(r"it uses \d\d registers"))
        self.case("fails on a callee's spills", "failed", "ktest::no_spills()", "ktest::max_spill_bytes(8)",
                  re.compile(r"[1-9]\d+ bytes of stores and [1-9]\d+ of loads, with 32 registers"))
        self.case("fails by a byte", "failed", "tiled for sm_80, sm_90", "it uses 40960 bytes of shared memory")
        self.case("fails on one architecture's occupancy", "failed", "for sm_80", "0.500", without=["sm_90"])
        self.case("fails beyond its launch bounds", "failed", "groups of 512 cannot be launched")
        self.case("fails a budget beside directives", "failed", "ktest::max_registers(32)", without=["ktest::has"])

    def test_dynamic_shared_memory_counts_towards_occupancy(self):
        self.case("dynamic shared memory that fits", "passed")
        self.case("fails with dynamic shared memory", "failed", "ktest::min_occupancy(1024, 1, 102400)", "for sm_80",
                  "occupancy of 0.500", "102400 of dynamic shared memory", without=["sm_90"])

    def test_a_warning_of_ptxas_goes_to_its_own_kernel(self):
        self.case("fails on ptxas's warnings", "failed",
                  re.compile(r"in serialised for sm_90a:\n.*warpgroup.\w+ is injected"),
                  re.compile(r"in ignored for sm_90a:\n.*'setmaxnreg' ignored"), without=["in quiet"])

    def test_the_stack_counts_callees_that_are_not_named(self):
        self.case("fails on recursion", "failed", "no bound")
        self.case("fails on an indirect callee's stack", "failed", re.compile(r"it uses 1[6-9]\d bytes of stack"))
        name = "fails on an indirect callee's stack"
        self.assertEqual(one(name, path=VIEWS).text, whole_run(VIEWS, *OWN_KERNELS)[name].text)

    def test_what_proves_nothing_fails(self):
        for name in ["fails a budget on nothing", "fails on empty SASS"]:
            self.case(name, "failed", "optimised to nothing", "nothing for sm_80, sm_90")
        self.case("fails in a function that does nothing", "failed", "optimised to nothing", "in ignores(int) for")
        self.case("fails with senseless budgets", "failed", "negative", "write 0.5 for half", "at least one thread")
        self.case("fails with flags for a kernel", "failed", "compiled already")

    def test_sass_has_the_callees_but_no_addresses_or_encodings(self):
        self.case("fails in a callee's SASS", "failed", "STL")
        text = one("fails in a callee's SASS", "--show=sass", path=VIEWS).text
        self.assertRegex(text, r"squeezed for sm_90:\n    _Z8squeezedPfi:\n    LDC R1, c\[0x0\]\[0x28\] ;\n")
        for absent in ["/*", ".section", "wide_copy", "NOP;"]:
            self.assertNotIn(absent, text)

    def test_the_other_vendors_view_is_skipped(self):
        self.case("the other vendor's view", "skipped", "AMDGCN")

    def test_without_nvdisasm_sass_is_skipped_and_a_crash_of_it_fails(self):
        self.expect(one("wide SASS", f"--cuda-path={self.toolkit()}", path=VIEWS), "skipped", "nvdisasm is not in")
        for script, status, part in [("echo aged >&2; exit 1", "skipped", "aged"), ("kill -11 $$", "failed", "11"),
                                     ("exec sleep 600", "failed", "did not finish"), ("", "failed", "lacks")]:
            root = self.toolkit(nvdisasm=script)
            self.expect(one("wide SASS", f"--cuda-path={root}", "--timeout=1", path=VIEWS), status, part)

    def test_a_ptxas_that_reports_nothing_passes_no_budget(self):
        root = self.toolkit(ptxas=f'exec "{shutil.which("ptxas")}" "$@" 2>/dev/null')
        self.expect(one("budgets that hold", f"--cuda-path={root}", path=VIEWS), "failed", "did not report")
        self.expect(one("budgets that hold", f"--cuda-path={self.toolkit()}", path=VIEWS), "skipped", "ptxas is not")

    def test_all_budgets_of_a_module_share_one_run_of_ptxas_for_each_architecture(self):
        log = self.folder() / "log"
        root = self.toolkit(ptxas=f'echo "$1" >> {log}; exec "{shutil.which("ptxas")}" "$@"')
        results = results_of(VIEWS, *OWN_KERNELS, f"--cuda-path={root}", "--jobs=3")
        self.expect(results["budgets that hold"], "passed")
        self.assertCountEqual(log.read_text().split(), ["-arch=sm_80", "-arch=sm_90", "-arch=sm_90a"])


class FurtherArchitectures(TestCase):
    def test_older_ptx_is_assembled_for_a_newer_target_and_says_so(self):
        self.expect(one("only for Blackwell", path=VIEWS), "skipped", "sm_80, sm_90")
        self.expect(one("only for Blackwell", "--arch=sm_100", path=VIEWS), "passed",
                    "sm_100 is assembled from the PTX for sm_90")
        self.expect(one("device test", "--arch=sm_75,sm_86,sm_90", path=VIEWS), "skipped",
                    "assembled for sm_80, sm_86, sm_90, not run", "sm_86 is assembled from the PTX for sm_80",
                    "not assembled for sm_75")

    def test_budgets_hold_there_too(self):
        self.expect(one("shared memory to the byte", "--arch=sm_86", path=VIEWS), "failed", "tiled for sm_86",
                    "--arch=sm_86", without=["tiled for sm_80"])

    def test_an_architecture_that_the_toolkit_does_not_know_is_a_named_skip(self):
        for name in ["budgets that hold", "wide SASS", "function of values"]:
            self.expect(one(name, "--arch=sm_99", path=VIEWS), "skipped", "'sm_99' is not defined")


class OtherBuilds(TestCase):
    def test_machine_code_alone_gives_what_it_can_tell(self):
        results = whole_run(SEPARATE)
        self.expect(results["SASS without PTX"], "passed")
        self.expect(results["budgets without PTX"], "passed")
        self.expect(results["skips spills without PTX"], "skipped", "does not count spills", "code=compute_80")
        self.expect(results["skips a callee's stack without PTX"], "skipped", "or show recursion")
        self.expect(results["fails a budget without PTX"], "failed", "bytes of stack", "400 bytes of shared")
        self.expect(results["fails when empty without PTX"], "failed", "optimised to nothing")

    def test_a_debug_build_is_skipped(self):
        for name in ["skips a debug build's SASS", "skips a debug build's budget"]:
            self.expect(whole_run(SEPARATE)[name], "skipped", "built with -G")

    def test_a_device_link_counts_callees_in_other_files(self):
        results = whole_run(LINKED)
        self.expect(results["callee's SASS"], "passed")
        self.expect(results["lean callee"], "passed")
        self.expect(results["fails by its callee's registers"], "failed", re.compile(r"uses (1\d|[7-9])\d registers"))
        self.expect(one("callee's SASS", "--arch=sm_80", path=LINKED), "passed")
        self.expect(one("lean callee", "--arch=sm_80", path=LINKED), "skipped", "only a device link", "sm_80")

    def test_the_table_of_every_kernel_agrees_with_cuobjdump(self):
        shown = table(run(VIEWS, "--compile-only", "--show=resources", "-ts=suite").out)
        listing = run(os.environ["CUOBJDUMP"], "-res-usage", VIEWS).out
        expected = {}
        for part in listing.split("arch = ")[1:]:
            target = part.split()[0]
            for length, name, *figures in re.findall(r" _Z(\d+)(\w+):\s+REG:(\d+) STACK:(\d+) SHARED:(\d+)", part):
                reserved = 1024 if target == "sm_90" and figures[2] != "0" else 0
                expected[name[:int(length)], target] = (*figures[:2], str(int(figures[2]) - reserved))
        for target in ["sm_80", "sm_90"]:
            expected["recursive", target] = (expected["recursive", target][0], "unbounded", "0")
        self.assertEqual(len(expected), 16)
        self.assertEqual(shown, expected)

    def test_one_tests_table_has_only_its_own_kernels(self):
        shown = table(run(VIEWS, "--compile-only", "--show=resources", "--test=wide SASS").out)
        self.assertEqual(set(shown), {("wide_copy", "sm_80"), ("wide_copy", "sm_90")})
