"""No test vanishes when several translation units declare one at the same place."""
from harness import BUILD, LINK_FLAGS, SOURCE, TestCase, results_of, run

COMPILE = ["c++", "-std=c++17", "-I", SOURCE / "include", "-include", SOURCE / "selftest/fakes/gpu/backend.hpp", "-c"]
TESTS = """#include <ktest/ktest.hpp>
KTEST_HOST("host") { KTEST_CHECK(%(holds)s); }
KTEST_DEVICE("device", ktest::group_sizes(1)) { KTEST_CHECK(%(holds)s); }
KTEST_HOST_TEMPLATE("typed", T, ktest::types<int>) { KTEST_CHECK(%(holds)s); }
TEST_CASE("plain") { CHECK(%(holds)s); }
"""
NAMES = ["host", "device", "typed <int>", "plain"]
BY_MACRO = TESTS % {"holds": "sizeof(REAL) == 4"}


class Registration(TestCase):
    def build(self, files, *units):
        """Each unit is a file and its flags. It is compiled in its own folder."""
        root = self.tree(files)
        for number, (file, *flags) in enumerate(units):
            done = run(*COMPILE, *flags, (root / file).name, "-o", root / f"{number}.o", cwd=(root / file).parent)
            self.assertEqual(done.status, 0, done.err)
        done = run("c++", *sorted(root.glob("*.o")), BUILD / "libktest-main.a", *LINK_FLAGS, "-lpthread", "-ldl",
                   cwd=root)
        self.assertEqual(done.status, 0, done.err)
        return root / "a.out"

    def expect_both(self, program, second="2"):
        statuses = {name: result.status for name, result in results_of(program).items()
                    if name != "host (2)" or second == "2"}
        self.assertEqual(statuses, {name: "passed" for name in NAMES} | {
            f"{name} ({second if name == 'host' else 2})": "failed" for name in NAMES})

    def test_files_of_one_name_in_two_folders(self):
        files = {"a/test.cpp": TESTS % {"holds": "true"}, "b/test.cpp": TESTS % {"holds": "false"}}
        program = self.build(files, ["a/test.cpp"], ["b/test.cpp"])
        self.expect_both(program)
        self.assertEqual([run(program, "--test=" + name).status for name in ["host", "host (2)"]], [0, 1])

    def test_a_file_that_is_built_twice_beside_a_test_that_has_the_numbered_name(self):
        files = {"test.cpp": BY_MACRO + '#ifdef FIRST\nKTEST_HOST("host (2)") { KTEST_CHECK(true); }\n#endif\n'}
        self.expect_both(self.build(files, ["test.cpp", "-DREAL=float", "-DFIRST"], ["test.cpp", "-DREAL=double"]), "3")

    def test_a_headers_test_is_one_test_that_runs_as_each_file_compiled_it(self):
        files = {"tests.hpp": BY_MACRO, "float.cpp": '#define REAL float\n#include "tests.hpp"\n',
                 "double.cpp": '#define REAL double\n#include "tests.hpp"\n'}
        program = self.build(files, ["float.cpp"], ["double.cpp"])
        results = results_of(program)
        self.assertEqual(list(results), NAMES)
        for name in NAMES[:3]:
            self.expect(results[name], "failed", "fails at file = double.cpp; passes at float.cpp",
                        "--param=file=double.cpp")
        self.assertEqual(run(program, "--param=file=float.cpp").status, 0)

    def test_the_device_cannot_be_asked_at_namespace_scope(self):
        program = self.build({"test.cpp": "#include <ktest/ktest.hpp>\nint lanes = ktest::device().warp_size;\n"},
                             ["test.cpp"])
        report = self.tree({"report": "1..1\nok 1\n"}) / "report"
        done = run(program, "--reporters=tap", f"--out={report}")
        self.assertEqual(done.status, 2)
        self.assertRegex(done.err,
                         r"^ktest: ktest::device\(\).* only while a test is running: move the call from names")
        self.assertIn("Bail out!", report.read_text())
