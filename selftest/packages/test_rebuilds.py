"""An edit of a header rebuilds the tests that include it, also under Meson 1.0, which does not see to that itself."""
import os
import re

from harness import BUILD, SOURCE, run
from projects import Project, copy_ktest, installation, other_prefix, pkg_config_of, reusing, succeed

TRACKING_LINE = "meson.add_postconf_script(ktest.get_variable('track_headers'))\n"

TESTS = """#include <ktest/ktest.hpp>
#include "answer.cuh"
TEST_CASE("the answer is right") { KTEST_CHECK(answer == 42); }
"""


def readmes_lines():
    (lines,) = re.findall(r"```meson\n(.*?)```", (SOURCE / "README.md").read_text(), re.S)
    return lines


class Rebuilds(Project):
    def project_of(self, lines, has_subproject):
        project = self.tree({"meson.build": lines, "tests.cu": TESTS})
        if has_subproject:
            copy_ktest(project / "subprojects" / "ktest")
        return project

    def expect_tracking(self, project, env):
        """Both programs fail while the header is wrong, and pass while it is right."""
        succeed("meson", "setup", "build", cwd=project, env=env)
        for answer in [42, 41, 42]:
            (project / "answer.cuh").write_text(f"constexpr int answer = {answer};\n")
            done = run("meson", "test", "-C", "build", cwd=project, env=env, timeout=900)
            passed, failed = (2, 0) if answer == 42 else (0, 2)
            self.assertRegex(done.out, rf"(?s)\nOk: +{passed}\b.*\nFail: +{failed}\b")
            self.assertEqual(done.status != 0, failed != 0)
        self.assertIn("no work to do", succeed("ninja", "-C", "build", "-n", cwd=project, env=env).out)

    def test_the_manual_and_the_example_have_the_readmes_lines(self):
        self.assertEqual((SOURCE / "examples" / "project" / "meson.build").read_text(), readmes_lines())
        self.assertIn(readmes_lines(), (SOURCE / "docs" / "building.md").read_text())
        self.assertIn(TRACKING_LINE, readmes_lines())

    def test_a_subproject_needs_no_line_for_it_and_keeps_it_when_meson_runs_again(self):
        project = self.project_of(readmes_lines().replace(TRACKING_LINE, ""), has_subproject=True)
        env = reusing(BUILD)
        self.expect_tracking(project, env)
        with open(project / "meson.build", "a") as lines:
            lines.write("\n" + TRACKING_LINE)
        succeed("ninja", "-C", "build", cwd=project, env=env)
        self.assertEqual((project / "build" / "build.ninja").read_text().count(" -MT $out -MF $DEPFILE "), 1)

    def test_the_readmes_lines_with_an_installation(self):
        self.expect_tracking(self.project_of(readmes_lines(), has_subproject=False), pkg_config_of(installation()))

    def test_the_readmes_lines_with_the_newest_meson(self):
        programs = self.folder()
        (programs / "meson").symlink_to(other_prefix() / "bin" / "meson")
        env = pkg_config_of(installation()) | {"PATH": f"{programs}:{os.environ['PATH']}"}
        self.expect_tracking(self.project_of(readmes_lines(), has_subproject=False), env)

    def test_every_cuda_object_of_this_build_knows_its_headers(self):
        objects = re.findall(r"^build (\S+): cuda_COMPILER", (BUILD / "build.ninja").read_text(), re.M)
        self.assertGreater(len(objects), 5)
        for name in objects:
            self.assertRegex(succeed("ninja", "-t", "deps", name).out, r"\n +\S*include/cuda_runtime.h\n", name)
