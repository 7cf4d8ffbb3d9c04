"""Mistakes that would check nothing, or the wrong thing, do not compile. Their corrected twins do."""
from harness import SOURCE, TestCase, run

MISTAKES = {
    "write KTEST_REQUIRE_SUCCESS(call)": 'KTEST_HOST("a") { KTEST_CHECK(cudaDeviceSynchronize()); }',
    "cannot show the sides of &&": 'KTEST_HOST("b") { int n = 1; KTEST_CHECK(n == 1 && n == 2); }',
    "cannot show the sides of ||": 'KTEST_HOST("c") { bool b = true; KTEST_CHECK(b || !b); }',
    "returns the runtime's error code": 'KTEST_HOST("d") { KTEST_REQUIRE_SUCCESS(0); }',
    "after its name a test takes options": 'KTEST_DEVICE("e", 32) {}',
    "needs at least one expectation": 'KTEST_EXPECT_PTX("f", kernel);',
    "takes FileCheck directives": 'KTEST_EXPECT_PTX("g", kernel, ktest::grid(1));',
    "another number of arguments": 'KTEST_HOST("h") { ktest::launch(kernel, {1, 1}); }',
}

PRELUDE = """#include <ktest/ktest.hpp>
__global__ void kernel(int*) {}
struct pair { int first; bool second; };
"""


class CompileErrors(TestCase):
    def compile(self, source):
        file = self.folder() / "test.cu"
        file.write_text(PRELUDE + source + "\n")
        return run("nvcc", "-std=c++17", "-I", SOURCE / "include",
                   "-Werror=all-warnings", "-ptx", file, "-o", file.with_suffix(".ptx"))

    def test_each_misuse_says_what_to_write_instead(self):
        done = self.compile("\n".join(MISTAKES.values()))
        self.assertNotEqual(done.status, 0)
        errors = "\n".join(line for line in done.err.splitlines() if "static assertion failed" in line)
        for message in MISTAKES:
            self.assertIn(message, errors)

    def test_a_host_only_comparison_is_not_dropped_from_device_code(self):
        source = """%s bool operator==(pair a, pair b) { return a.first == b.first; }
                    KTEST_DEVICE("a") { KTEST_CHECK(pair{1, true} == pair{2, true}); }"""
        self.assertIn("calling a __host__ function", self.compile(source % "").err)
        self.assertEqual(self.compile(source % "__device__").err, "")
