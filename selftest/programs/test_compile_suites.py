"""KTEST_COMPILE_SUITE on real compilers. OpenCL and PTX sources serve wherever they can, being quick."""
import re

from harness import TestCase, program, results_of, run

VIEWS = program("generated_code/views")
KERNEL = "kernel void k(global int* x) { *x = 4242; }\n"
PTX = """.version 7.0
.target sm_52
.address_size 64
.visible .entry k(.param .u64 p) { .reg .b64 %a; ld.param.u64 %a, [p]; st.global.u32 [%a], 4242; ret; }
"""
MUST_FAIL = "// EXPECT: compile-error\n// CHECK: wanted\n"


class Suites(TestCase):
    def expect_each(self, cases, *flags):
        """Each is a file's content, its status, and parts of its report."""
        root = self.tree({f"cases/{name}": case[0] for name, case in cases.items()})
        results = results_of(VIEWS, f"--source-root={root}", "-ts=suite", "--jobs=2", *flags)
        self.assertEqual(set(results), {f"suite/{name}" for name in cases})
        for name, (_, *expected) in cases.items():
            with self.subTest(name):
                self.expect(results[f"suite/{name}"], *expected)

    def test_each_source_of_the_tree_is_a_test(self):
        root = self.tree({f"cases/{name}": "" for name in ["b.cu", "a/z.cl", "a/b/c.hip", "d.ptx", "header.cuh",
                                                           "README.md", ".#b.cu", ".git/x.cu"]})
        self.tree({"cases/b.cu.sm_75.ptx": "\ufeff// ktest snapshot, format 1\r\n",
                   "cases/b.cu.sm_80.ptx": "\r" * 1000 + "// ktest snapshot, format 1\rret;"}, root)
        self.tree({"cases/a.h": "// ARGS: none\nvoid f() {\nCHECK:\n  goto CHECK; }  // COM: CHECK: ret\n",
                   "cases/HOWTO.md": "// CHECK: ret\n", "cases/b.cu~": "// CHECK: ret\n"}, root)
        (root / "cases/a/again").symlink_to("..")
        self.assertEqual(run(VIEWS, f"--source-root={root}", "-ts=suite", "--list").out.split(),
                         ["suite/a/b/c.hip", "suite/a/z.cl", "suite/b.cu", "suite/d.ptx"])

    def test_a_missing_or_empty_folder_fails(self):
        for files, part in [({}, "No such file"), ({"cases/notes.txt": ""}, "the suite is empty")]:
            self.expect(results_of(VIEWS, f"--source-root={self.tree(files)}", "-ts=suite")["suite"], "failed", part)

    def test_comments_steer(self):
        self.expect_each({
            "plain.cl": (KERNEL, "passed"),
            "broken.cl": ("kernel void k() { x; }", "failed", "does not compile", "broken.cl:1:19: error"),
            "wrong.cl": (KERNEL + "// CHECK: 4242\n\n// CHECK: absent\n", "failed", "wrong.cl:4: CHECK: absent"),
            "behind_code.cl": (KERNEL.strip() + " // CHECK: absent", "failed", "CHECK: absent"),
            "block.cl": ("/* CHECK: 4242 */\n/*\n * CHECK: absent\n */" + KERNEL, "failed", "block.cl:3:"),
            "remarks.cl": ("// NOTE: a\n// COM: // CHECK: absent\n// see http://HOST:80\n/// @brief b\n// Then: c\n"
                           "// SPDX-License-Identifier: MIT\n// CUB::Block\n" + KERNEL, "passed"),
            "saved_on_windows.cl": ("\ufeff//\tFLAGS: -DN=4242\r\n//\tCHECK: 4242\r\n" + KERNEL.replace("4242", "N"),
                                    "passed"),
            "parts.cl": ("// FLAGS: -DA=10\n// EXPECT: ptx\n// FLAGS: -DB=1\n// CHECK: 33\n// EXPECT: ir\n"
                         "// FLAGS: -DB=2\n// CHECK: 36\n" + KERNEL.replace("4242", "(A + B) * FROM_THE_SUITE"),
                         "passed"),
            "warning.cl": ("// EXPECT: compiles\n// CHECK-NOT: warning\n#warning oh\n", "failed", "warning: oh"),
            "only.cl": ("// ONLY: sm_80, sm_86\n// SM86: sm_86\n// CHECK-NOT: 4242\n" + KERNEL, "failed",
                        "for sm_80, sm_86"),
            "only_one_part.cl": ("// ONLY: sm_80\n// EXPECT: ptx\n// CHECK: sm_80\n// EXPECT: ptx\n// ONLY: sm_86\n"
                                 "// CHECK: sm_86\n" + KERNEL, "passed"),
            "other_vendor.hip": ("// CHECK: ret\nint x;", "skipped", "the other vendor's, and has no PTX"),
            "both_vendors.cl": ("// EXPECT: ptx\n// CHECK: 4242\n// EXPECT: amdgcn\n// CHECK: x\n" + KERNEL, "passed",
                                "part 2 (amdgcn) was not checked"),
            "except.cl": ("// EXCEPT: sm_70+\n" + KERNEL, "skipped", "no architecture"),
            "unknown_architecture.cl": ("// ONLY: sm_99\n" + KERNEL, "skipped", "does not know sm_99"),
            "unknown_architecture.cu": ("// ONLY: sm_99\n" + MUST_FAIL, "skipped", "does not know sm_99"),
            "hollow.cl": ("// CHECK-NOT: ld\nkernel void k() {}", "failed", "optimised to nothing"),
            "hollow_ir.cl": ("// EXPECT: ir\n// CHECK-NOT: load\nkernel void k() {}", "failed", "optimised to nothing"),
            "label.cl": ("// CHECK-LABEL: k(\n// CHECK-NOT: ld\nkernel void k() {}", "failed", "optimised to nothing"),
            "in_a_string.cl": ('constant char s[] = "\\" // CHECK: absent /*", c = \'"\';\n'
                               "void f() {\nAGAIN: goto AGAIN; }", "passed"),
            "unknown_figures.cl": ("// EXPECT: resources\n// CHECK: registers\n"
                                   + KERNEL.replace("4242", "get_global_id(0)"), "skipped", "cannot be determined"),
            "no_check.cl": ("// EXPECT: ptx\n" + KERNEL, "skipped", "checked nothing"),
        })

    def test_a_file_without_code_fails(self):
        contents = ["", "\ufeff \t\r\n\f\n", "// A remark.\n/* And\nanother. */\n", "// EXPECT: compiles\n",
                    "// CHECK: .target\n", "// A remark that goes on. \\\r\nint x;\n"]
        self.expect_each({f"{n}.{ending}": (content, "failed", "holds no code")
                          for n, content in enumerate(contents) for ending in ["cu", "hip", "cl", "ptx"]} | {
            "no_error.cl": (MUST_FAIL, "failed", "compiles, though it must not"),
            "only_a_macro.cl": ("/* A remark. */ #define A\n", "passed"),
        })

    def test_every_report_names_each_part_that_applied_to_no_architecture(self):
        root = self.tree({"cases/a.cl": "// EXPECT: ptx\n// CHECK: 4242\n// EXPECT: ptx\n// SM90: absent\n"
                                        "// EXPECT: ir\n// EXCEPT: sm_70+\n// CHECK: absent\n"
                                        "// EXPECT: compiles\n// SM90: absent\n" + KERNEL})
        for form in ["console", "tap", "junit"]:
            done = run(VIEWS, f"--source-root={root}", "-ts=suite", f"--reporters={form}")
            self.assertEqual((done.status, re.findall(r"(part .*): .* apply to no architecture", done.out)), (0, [
                "part 2 (ptx) was not checked", "part 3 (ir) was not checked",
                "part 4 (compiles) was not checked in full"]))

    def test_a_source_means_the_same_however_it_was_saved(self):
        checks = ("// ONLY: sm_75, sm_80\n// FLAGS: -DA=1 -DB=2\n// EXPECT: ptx\n// CHECK: .entry k(\n"
                  "// old(); // CHECK: {{.*}}, 4242;{{$}}\n/* CHECK: ret;\n */\n")
        cases = {}
        for name, save in {
            "plain": str, "crlf": lambda text: text.replace("\n", "\r\n"), "mark": lambda text: "\ufeff" + text,
            "tabs": lambda text: text.replace(" ", "\t"), "blank_lines": lambda text: text.replace("\n", "\n\n \n"),
            "größe 尺寸": lambda text: text + "// Größe, 尺寸\n",
        }.items():
            cases[f"{name}.cl"] = (save(checks + KERNEL.replace("4242", "4239 + A + B")), "passed")
            cases[f"wrong {name}.cl"] = (save(checks + KERNEL.replace("4242", "A")), "failed", "4242;")
        self.expect_each(cases)

    def test_a_mistake_in_a_comment_fails_at_its_line(self):
        mistakes = {
            "// EXPCT: ptx": "did you mean 'EXPECT'", "// EXPECT: cubin": "write one of ptx, sass",
            "// CHEK: x": "did you mean 'CHECK'", "// CHECK-NXT: x": "did you mean 'CHECK-NEXT'",
            "// check: x": "unknown comment", "// CHECK x": "write 'CHECK:'", "// SNAPSHOT": "write 'SNAPSHOT:'",
            "// RUN: nvcc %s": "unknown comment", "//@ build-pass": "unknown comment", "// FLAGS:": "nothing follows",
            "// ONLY: 80": "not an architecture", "// CHECK-not: x": "unknown comment", "// CHECK : x": "colon",
            "// sm_80: x": "unknown comment", "// SM90A: x": "unknown comment", "// check_not: x": "unknown comment",
        }
        self.expect_each({f"{n}.cl": (f"{KERNEL}{comment}\n", "failed", f"{n}.cl:2: {comment[2:].strip()}", part)
                          for n, (comment, part) in enumerate(mistakes.items())} | {
            "wide.cl": (("// CHECK: absent\n" + KERNEL).encode("utf-16"), "failed", "UTF-8"),
            "old_mac.cl": ("// A remark.\r// CHECK: absent\r" + KERNEL, "failed", "CR alone"),
            "no_break.cl": ("//\u00a0CHECK: absent\n" + KERNEL, "failed", "no match for 'absent'"),
            "in_a_block.cl": ("/* A remark.\n * CHEK: x\n */", "failed", "in_a_block.cl:2: CHEK: x"),
            "second.cl": (KERNEL + "/* CHECK: k */ /* CHECK: absent */", "failed", "one directive at most"),
            "doxygen.cl": (KERNEL + "//! CHECK: absent", "failed", "no match for 'absent'"),
            "quote.cl": ("// FLAGS: -DA='b\n" + KERNEL, "failed", "a quote is left open"),
            "arch.cl": ("// FLAGS: -arch=sm_80\n" + KERNEL, "failed", "chooses an architecture"),
        })

    def test_no_directive_is_lost(self):
        self.expect_each({
            "semicolon.cl": (KERNEL + "/*\n; ANYGPU: absent\n*/", "failed", "semicolon.cl:3:",
                             "--check-prefixes=ANYGPU"),
            "suffix.cl": (KERNEL + "/*\n; CHECK-NXT: absent\n*/", "failed", "did you mean 'CHECK-NEXT'"),
            "hash.cl": (KERNEL + "// # CHECK absent", "failed", "write 'CHECK:'"),
            "lower_case.cl": (KERNEL + "// fast-NOT: 4242", "failed", "--check-prefixes=fast\n"),
            "architecture.cl": (KERNEL + "// CHECK: ret\n// SM57: absent", "failed", "there is no architecture sm_57"),
            "disabled.cl": (KERNEL + "#if 0\n; CHECK: absent\n#endif", "failed", "no match for 'absent'"),
            "honoured.cl": (KERNEL + "/*\n; CHECK: 4242\n# CHECK-NEXT: st\n; then: some prose\n*/", "passed"),
            "header.cuh": (KERNEL + "// CHECK: 4242", "failed", "header.cuh:2: CHECK: 4242", "would never be checked"),
            "other.ll": ("; RUN: llc\n; GPU-NOT: ld\n", "failed", "other.ll:2:", "would never be checked"),
            "capitals.CU": ("\ufeff// EXPECT: ptx\r\n", "failed", "would never be checked"),
        })

    def test_filecheck_options(self):
        line = "st.global.u32 [{{.*}}], 4242;"
        cases = [
            ("// FILECHECK: --check-prefixes=SMXX,CHECK\n/* ; SMXX: 4242 */", "passed"),
            ("// fast-NOT: 4242\n// FILECHECK: -check-prefix fast", "failed", "must not be there"),
            ("// FILECHECK: --check-prefix=A\n// A: 4242\n// CHECK: absent", "failed", "no match for 'absent'"),
            ("// FILECHECK: --check-prefix=A\n// A: 4242\n// B-NOT: ret", "failed", "unknown comment"),
            ("// FILECHECK: --check-prefix=fast\n// CHECK: 4242\n// fsat: absent", "failed",
             "no directive has the prefix"),
            ("// FILECHECK: --check-prefix=fast --allow-unused-prefixes\n// CHECK: 4242", "passed"),
            (f"// FILECHECK: --match-full-lines\n// CHECK: {line}", "passed"),
            ("// FILECHECK: --match-full-lines\n// CHECK: 4242", "failed", "no match for '4242'"),
            ("// FILECHECK: --match-full-lines", "failed", "no directive for these options"),
            ("// FILECHECK: --implicit-check-not=st.global\n// CHECK: st.global", "passed"),
            ("// FILECHECK: --implicit-check-not=st.global\n// CHECK: ld.param", "failed", ":1: --implicit-check-not"),
            ("// FILECHECK: --implicit-check-not 'st.global.u32 ['", "failed", "must not be there"),
            ("// FILECHECK: --implicit-check-not=.local", "passed"),
            ("// FILECHECK: --implicit-check-not=ld.*u64", "failed", "could never fail"),
            ("// FILECHECK: -DOP=st -D#N=4240\n// CHECK: [[OP]].global{{.*}}, [[#N+2]];", "passed"),
            ("// FILECHECK: -D#N=4240\n// CHECK: , [[#N]];", "failed", "with N = '4240'"),
            ("// FILECHECK: -DOP\n// CHECK: ret", "failed", "needs a value"),
            ("// FILECHECK: --strict-whitespace\n// CHECK: ret", "failed", "unknown option"),
            (f"// EXPECT: ptx\n// FILECHECK: --match-full-lines\n// CHECK: {line}\n// EXPECT: ptx\n// CHECK: 4242",
             "passed"),
            ("// FILECHECK: --match-full-lines\n// EXPECT: ptx\n// CHECK: 4242", "failed", "no match for '4242'"),
        ]
        self.expect_each({f"{n}.ptx": (f"{comments}\n" + PTX.replace("; ", ";\n"), *expected)
                          for n, (comments, *expected) in enumerate(cases)} | {
            "inline_asm.cl": ('kernel void k() { __asm volatile("membar.gl;"); }\n// FILECHECK: --match-full-lines\n'
                              "// CHECK: {{[[:space:]]}}membar.gl;{{[[:space:]]}}\n// CHECK-NEXT: ret;", "passed"),
            "inline_asm.cu": ('__global__ void k() { asm volatile("membar.gl;"); }\n// FILECHECK: --match-full-lines\n'
                              "// CHECK: {{[[:space:]]}}membar.gl;{{[[:space:]]}}\n// CHECK-NEXT: ret;", "passed"),
        })

    def test_an_error_for_the_wrong_reason_fails(self):
        self.expect_each({
            "right.cu": (MUST_FAIL + "#error wanted\n", "passed"),
            "at_the_end.cu": ("// EXPECT: compile-error\n// CHECK: expected a\nnamespace open {", "passed"),
            "own_words.cl": (MUST_FAIL + "#error unknown target CPU, wanted code not generated.\n", "passed"),
            "host_pass.cu": (MUST_FAIL + "__device__ void wanted() {}\nvoid host() { wanted(); }", "passed"),
            "compiles.cl": (MUST_FAIL + KERNEL, "failed", "compiles, though it must not"),
            "echo.cu": (MUST_FAIL + "int wanted = absent;\n", "failed", "no match for 'wanted'"),
            "preprocessors_echo.cu": (MUST_FAIL + "#if 1 + // wanted\n#endif\n", "failed", "no match for 'wanted'"),
            "echo.cl": (MUST_FAIL + "constant int wanted = absent;\n", "failed", "no match for 'wanted'"),
            "include.cu": (MUST_FAIL + '#include "wanted.h"\n', "failed", "an include is missing"),
            "include.cl": (MUST_FAIL + '#include "wanted.h"\n', "failed", "an include is missing"),
            "flag.cu": (MUST_FAIL + "// FLAGS: --wanted\n", "failed", "a flag is wrong"),
            "flag.cl": (MUST_FAIL + "// FLAGS: --wanted\n", "failed", "a flag is wrong"),
            "flag.ptx": (MUST_FAIL + "// FLAGS: --wanted\n" + PTX, "failed", "a flag is wrong"),
            "warning.cl": (MUST_FAIL + "#warning wanted\n#error other\n", "failed", "only a warning or"),
            "wanted.cl": (MUST_FAIL + "#error other\n", "failed", "a file's name matches"),
        })

    def test_compiling_includes_assembling(self):
        unknown = '__global__ void k() { asm volatile("frob.b32 1;"); }'
        self.expect_each({
            "plain.cu": (unknown, "failed", "does not compile", "frob"),
            "checked.cu": ("// CHECK: frob\n" + unknown, "failed", "does not assemble", "frob.b32 1;"),
            "plain.cl": ('kernel void k() { __asm volatile("frob.b32 1;"); }', "failed", "frob"),
            "must_fail.ptx": (MUST_FAIL + PTX.replace("ret", "wanted"), "passed"),
        })

    def test_a_ptx_source_is_for_its_own_target_and_is_assembled_for_the_programs(self):
        self.expect_each({
            "text.ptx": ("// SM52: 4242\n" + PTX, "passed", "sm_80 is assembled from the PTX for sm_52"),
            "sass.ptx": ("// EXPECT: sass\n// SM75: 0x1092\n// SM80: absent\n" + PTX, "failed", "for sm_80"),
            "resources.ptx": ("// EXPECT: resources\n// CHECK: kernel: k\n" + PTX, "passed"),
            "pragma.ptx": ("// CHECK-NOT: nounroll\n" + PTX + '.pragma "nounroll";', "failed", "must not be there"),
            "ir.ptx": ("// EXPECT: ir\n// CHECK: a\n" + PTX, "failed", "has no LLVM IR"),
            "cut.ptx": ("// CHECK: 4242\n" + PTX[:-5], "failed", "does not assemble"),
            "headless.ptx": (PTX.split("\n", 1)[1], "failed", "does not compile"),
            "from_the_future.ptx": (PTX.replace("7.0", "99.0"), "skipped", "no ptxas suits"),
        }, "--arch=sm_80")
