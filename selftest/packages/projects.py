"""What the tests of the ways in share: copies of ktest and of the example projects, and the tools that build them."""
import functools
import os
import re
import shutil
import tempfile
import unittest
import xml.etree.ElementTree as xml
from pathlib import Path

from harness import BUILD, SOURCE, TestCase, results_of, run

RUNNER = BUILD / "libktest-main.a"
SIMULATOR = BUILD / "ktest-sim.o"
LAUNCHES, READS_PTX = "saxpy scales and adds", "saxpy fuses its multiply and add"
GIT = ["git", "-c", "user.name=ktest", "-c", "user.email=ktest@example.invalid", "-c", "commit.gpgsign=false"]

KEPT = tempfile.TemporaryDirectory(prefix="ktest-")


def kept_folder():
    """An empty folder that lasts for all tests."""
    return Path(tempfile.mkdtemp(dir=KEPT.name))


def succeed(*command, **options):
    done = run(*command, timeout=1800, **options)
    assert done.status == 0, f"{command} gave {done.status}:\n{done.out}{done.err}"
    return done


def documented(start):
    """The command that runs the manual's one line that begins so."""
    pages = "".join((SOURCE / "docs" / name).read_text() for name in ["building.md", "building-simulated.md"])
    (line,) = [line for line in pages.splitlines() if line.startswith(start)]
    return "bash", "-c", line


def edit(path, old, new):
    assert old in path.read_text(), (path, old)
    path.write_text(path.read_text().replace(old, new))


def copy_ktest(to):
    def left_out(folder, names):
        return [name for name in names if re.match(r"\.|build", name)] if Path(folder) == SOURCE else []
    return shutil.copytree(SOURCE, to, ignore=left_out)


def commit(folder):
    for command in [["init", "--initial-branch=main"], ["add", "."], ["commit", "--message=All"]]:
        succeed(*GIT, *command, cwd=folder)
    return folder


@functools.cache
def repository():
    """A git repository of the files as they are now."""
    return commit(copy_ktest(kept_folder() / "ktest"))


@functools.cache
def installation():
    """The prefix of this build's own, somewhere else than it was configured for."""
    root = kept_folder() / "a prefix"
    succeed("meson", "install", "--no-rebuild", "--destdir", root)
    return next(root.rglob("include/ktest/ktest.hpp")).parents[2]


def pkg_config_of(prefix):
    """By a path with no space, which neither a shell nor Meson would bring whole from pkg-config to nvcc."""
    (plain := kept_folder() / "prefix").symlink_to(prefix)
    return {"PKG_CONFIG_PATH": plain / next(prefix.rglob("ktest.pc")).parent.relative_to(prefix)}


def other_prefix():
    if "SELFTEST_OTHER_TOOLCHAIN" not in os.environ:
        raise unittest.SkipTest("no second toolchain; tools/test installs one")
    return Path(os.environ["SELFTEST_OTHER_TOOLCHAIN"])


def other_toolchain():
    """The environment for the current Meson and doctest, and CUDA 12."""
    return {"PATH": f"{other_prefix()}/bin:{os.environ['PATH']}", "CPLUS_INCLUDE_PATH": other_prefix() / "include"}


def clang_for_cuda():
    """clang 19 knows no CUDA 13."""
    return ["clang++-19", f"--cuda-path={other_prefix()}-for-clang", "-Wno-unknown-cuda-version"]


def reusing(build):
    """The environment for a C++ compiler that takes the objects of ktest's parts from that build."""
    objects = {path.name.removeprefix("src_parts_").removesuffix(".o").replace("_", "/", 1): path
               for path in build.glob("libktest-*.a.p/src_parts_*.cpp.o")}
    assert objects, build
    compiler = kept_folder() / "c++"
    # With -E it writes the list of headers alone. The output is the third argument from the end.
    cases = "".join(f"*/parts/{name}) c++ -E \"$@\" && cp '{path}' \"${{@: -3:1}}\" ;;\n"
                    for name, path in objects.items())
    compiler.write_text(f'#!/bin/bash\ncase ${{*: -1}} in\n{cases}*) exec c++ "$@" ;;\nesac\n')
    compiler.chmod(0o755)
    return {"CXX": compiler}


def ctest(project, *flags, env=None):
    """Each test's status, by name."""
    report = project / "report.xml"
    run("ctest", "--test-dir", "build", "--output-junit", report, *flags, cwd=project, env=env)

    def status(case):
        skipped = case.find("skipped")
        if skipped is not None and skipped.get("message").startswith("SKIP_"):
            return "skipped"
        return "passed" if case.get("status") == "run" else "failed"
    cases = list(xml.parse(report).iter("testcase"))
    assert len({case.get("name") for case in cases}) == len(cases)
    return {case.get("name"): status(case) for case in cases}


class Project(TestCase):
    def example(self, name="project", source=None):
        """A copy, which finds ktest's source in that repository."""
        project = shutil.copytree(SOURCE / "examples" / name, self.folder() / "my project")
        for file in ["CMakeLists.txt", "subprojects/ktest.wrap"] if source else []:
            edit(project / file, "file:///path/to/ktest", source.as_uri())
        return project

    def expect_program(self, program, *flags, env=None):
        """Of examples/project, with no simulator."""
        results = results_of(program, *flags, "--compile-only", env=env)
        self.expect(results[READS_PTX], "passed")
        self.expect(results[LAUNCHES], "skipped", "not run")

    def expect_twin(self, program, env=None):
        done = succeed(program, "--no-skips", env=env)
        self.assertRegex(done.out, r"(?s)^ktest: simulating .*\nktest: 2 passed, 0 failed, 0 skipped\n$")

    def expect_both(self, project, env=None):
        self.expect_program(project / "build" / "tests", env=env)
        self.expect_twin(project / "build" / "tests-simulated", env=env)
        self.assertEqual(len(list((project / "build").rglob("tests.cu.o"))), 1)

    def build_with_meson(self, project, env, *options):
        succeed("meson", "setup", "build", "-Dwerror=true", "-Dwarning_level=2", *options, cwd=project, env=env)
        self.assertNotIn("mykernels", (project / "build" / "build.ninja").read_text())
        succeed("ninja", "-C", "build", "-j1", cwd=project, env=env)
        self.assertRegex(succeed("meson", "test", "-C", "build", cwd=project, env=env).out, r"Ok: +2\b")
        self.expect_both(project, env)

    def build_with_cmake(self, project, env, *options):
        """Gives what the build printed."""
        configured = succeed("cmake", "-B", "build", "-G", "Ninja", "-Werror=dev", "-DCMAKE_CUDA_ARCHITECTURES=75",
                             "-DCMAKE_COMPILE_WARNING_AS_ERROR=ON", *options, cwd=project, env=env)
        self.assertNotIn("Warning", configured.err)
        return succeed("cmake", "--build", "build", "-j1", cwd=project, env=env).out
