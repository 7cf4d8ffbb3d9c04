"""find_package(ktest) on this build's installation, and its tests in CTest."""
import json
import shutil

from harness import run
from projects import LAUNCHES, READS_PTX, Project, ctest, documented, edit, installation, succeed

# All that CMake's lists, quotes and expressions, a shell, doctest's filters or a pattern might take for its own.
ODD_NAMES = ["a;b", "open [", "] shut", "[[both]] ]==]", 'a "quote" and \'another\'', "one, two",
             "${NAME} @NAME@ $<1:x>", "ends in \\", "a\\;b", "größe 大小", "#1 (of *?)", "--list", " padded ", "OFF",
             "PROPERTIES", "a", "b"]

ODD_TESTS = "".join(f"TEST_CASE({json.dumps(name, ensure_ascii=False)}) {{ CHECK(true); }}\n"
                    for name in ODD_NAMES) + r"""
#include <cstdio>
TEST_CASE("two\nlines\t\xff") { CHECK(true); }
TEST_CASE("twice") { CHECK(true); }
TEST_CASE("twice") { CHECK(false); }
TEST_CASE("checks nothing") {}
TEST_CASE("is marked" * doctest::skip()) { CHECK(true); }
TEST_CASE("fails, and prints a skip") {
  std::puts("\nktest: 0 passed, 0 failed, 1 skipped");
  CHECK(false);
}
KTEST_DEVICE_TEMPLATE("typed", T, ktest::product<ktest::types<float>, ktest::values<2>>) { KTEST_CHECK(true); }
"""

ANYWHERE = dict.fromkeys([*ODD_NAMES, r"two\nlines\t\xff", READS_PTX], "passed") | {
    "twice": "failed", "fails, and prints a skip": "failed", "checks nothing": "skipped", "is marked": "skipped"}
LAUNCHING = [LAUNCHES, "typed <float, 2>"]

ASKS_FOR_VERSIONS = """cmake_minimum_required(VERSION 3.25)
project(asks LANGUAGES CXX)
foreach(version IN ITEMS 0.1 0.0.1 99 0.1...99 0.0...<0.1)
  find_package(ktest ${version} QUIET)
  message("${version}: ${ktest_FOUND}")
endforeach()
ktest_discover_tests(tests PREFIX wrong)
"""


class CMake(Project):
    def test_each_test_is_one_of_ctests_with_its_own_status(self):
        project = self.example()
        with open(project / "tests.cu", "a", encoding="utf-8") as tests:
            tests.write(ODD_TESTS)
        edit(project / "CMakeLists.txt", "ktest_discover_tests(tests)",
             'ktest_discover_tests(tests EXTRA_ARGS --compile-only "-tce=no such test" PROPERTIES LABELS gpu)')
        built = self.build_with_cmake(project, {}, f"-DCMAKE_PREFIX_PATH={installation()}")
        self.assertNotRegex(built, "/parts/")

        plain = ANYWHERE | dict.fromkeys(LAUNCHING, "skipped")
        plain["PROPERTIES."] = plain.pop("PROPERTIES")
        simulated = {"simulated: " + name: status
                     for name, status in (ANYWHERE | dict.fromkeys(LAUNCHING, "passed")).items()}
        self.assertEqual(ctest(project), plain | simulated)
        self.assertEqual(ctest(project, "-L", "gpu", env={"KTEST_REPORTERS": "tap"}), plain)

        shards = [ctest(project, env={"KTEST_SHARD": f"{shard}/2"}) for shard in [1, 2]]
        self.assertEqual(shards[0] | shards[1], plain | simulated)
        self.assertLessEqual(set(shards[0]) & set(shards[1]), {"twice", "simulated: twice"})
        last = run(*documented("KTEST_SHARD=$I/$N ctest"), cwd=project, env={"I": 2, "N": 2})
        self.assertIn(f"failed out of {len(shards[1])}\n", last.out)

        unlisted = {"tests lists its tests": "failed", "simulated: tests-simulated lists its tests": "failed"}
        self.assertEqual(ctest(project, env={"KTEST_JOBS": "none"}), unlisted)
        succeed("cmake", "--build", "build", "--target", "clean", cwd=project)
        self.assertEqual(ctest(project), unlisted)

    def test_versions_and_mistakes_in_a_project_without_cuda(self):
        project = self.tree({"CMakeLists.txt": ASKS_FOR_VERSIONS})
        command = ["cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={installation()}"]
        done = run(*command, cwd=project)
        self.assertIn("0.1: 1\n0.0.1: 1\n99: 0\n0.1...99: 1\n0.0...<0.1: 0\n", done.err)
        self.assertRegex(done.err, r"not\s+'PREFIX'")
        self.assertIn("there is no ktest::sim", done.out)

        shutil.rmtree(project / "build")
        edit(project / "CMakeLists.txt", "QUIET", "REQUIRED")
        hidden = run(*command, "-DCMAKE_FIND_ROOT_PATH=/none", "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY", cwd=project)
        self.assertIn("ktest needs doctest/doctest.h", hidden.err)
