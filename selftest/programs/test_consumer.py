"""ktest from outside its checkout: as a subproject, on a plain nvcc line, and after an edit to a header."""
import os
import re
import shutil
from pathlib import Path

from harness import BUILD, SOURCE, TestCase, results_of, run

OWN_MAIN = """#include <ktest/runner.hpp>
#include <cstdio>
#include <string>

static std::string greeting;
TEST_CASE("sees what main set up") { CHECK(greeting == "hello"); }

int main(int argc, char** argv) {
  greeting = argv[--argc];  // an argument of its own, which ktest would refuse
  const int status = ktest::run(argc, argv);
  std::fprintf(stderr, "main goes on\\n");
  return status;
}
"""


def copy_ktest(to):
    shutil.copytree(SOURCE, to, ignore=shutil.ignore_patterns(".*", "build*"))


class Consumer(TestCase):
    def succeed(self, *command, **options):
        done = run(*command, timeout=800, **options)
        self.assertEqual(done.status, 0, done.out + done.err)
        return done

    def other_toolchain(self):
        """The environment for the current Meson and doctest, and CUDA 12."""
        if "SELFTEST_OTHER_TOOLCHAIN" not in os.environ:
            self.skipTest("no second toolchain; tools/test installs one")
        prefix = Path(os.environ["SELFTEST_OTHER_TOOLCHAIN"])
        return {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "CPLUS_INCLUDE_PATH": prefix / "include"}

    def use_as_subproject(self, env, *options):
        project = self.folder() / "my project"
        shutil.copytree(SOURCE / "examples" / "project", project)
        copy_ktest(project / "subprojects" / "ktest")
        self.succeed("meson", "setup", "build", "-Dwerror=true", "-Dwarning_level=2", *options, cwd=project, env=env)
        self.assertNotIn("mykernels", (project / "build" / "build.ninja").read_text())
        self.assertRegex(self.succeed("meson", "test", "-C", "build", cwd=project, env=env).out, r"Ok: +1\b")

        results = results_of(project / "build" / "tests", "--compile-only", env=env)
        self.expect(results["saxpy fuses its multiply and add"], "passed")
        self.expect(results["saxpy scales and adds"], "skipped", "not run")

    def test_as_a_subproject(self):
        self.use_as_subproject({})

    def test_as_a_subproject_with_the_other_toolchain_and_cpp20(self):
        self.use_as_subproject(self.other_toolchain(), "-Dcpp_std=c++20", "-Dcuda_std=c++20")

    def test_on_one_nvcc_line_with_a_main_of_its_own(self):
        folder = self.folder()
        (folder / "main.cpp").write_text(OWN_MAIN)
        built = self.succeed("nvcc", "-std=c++20", "-I", SOURCE / "include", "-Xcompiler=-Wall,-Wextra",
                             SOURCE / "examples" / "project" / "tests.cu", "main.cpp", cwd=folder)
        self.assertEqual(built.err, "")
        done = self.succeed("./a.out", "--compile-only", "hello", cwd=folder)
        self.assertTrue(done.out.endswith("ktest: 2 passed, 0 failed, 1 skipped\n"), done.out)
        self.assertEqual(done.err, "main goes on\n")

    def test_every_cuda_object_of_this_build_knows_its_headers(self):
        objects = re.findall(r"^build (\S+): cuda_COMPILER", (BUILD / "build.ninja").read_text(), re.M)
        self.assertGreater(len(objects), 5)
        for name in objects:
            self.assertRegex(self.succeed("ninja", "-t", "deps", name).out, r"\n +\S*include/cuda_runtime.h\n", name)

    def test_a_header_edit_rebuilds_the_example_on_the_other_meson_too(self):
        for env in [{}, self.other_toolchain()]:
            copy = self.folder() / "ktest"
            copy_ktest(copy)
            target = "examples/mykernels.p/mykernels.cu.o"
            self.succeed("meson", "setup", "build", "-Dtests=false", "-Dwerror=true", cwd=copy, env=env)
            self.succeed("ninja", "-C", "build", target, cwd=copy, env=env)
            self.assertIn("no work to do", self.succeed("ninja", "-C", "build", "-n", target, cwd=copy, env=env).out)
            with open(copy / "examples" / "my_kernels.cuh", "a") as header:
                header.write("#error edited\n")
            self.assertIn("#error edited", run("ninja", "-C", "build", target, cwd=copy, env=env).out)
