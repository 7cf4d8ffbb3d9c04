"""Meson, CMake and HIP: a user's project, and machines with only one vendor's toolchain."""
import os
import re
import shutil
from pathlib import Path

from harness import BUILD, SOURCE, TestCase, results_of, run
from projects import copy_ktest, ctest, installation, pkg_config_of, reusing, succeed
from test_hip_code import EMBED_BITCODE, link


# Debian's own cannot be loaded: it asks for packages that Debian's ROCm has no CMake files for.
HIP_LANGUAGE = """add_library(hip-lang::device INTERFACE IMPORTED)
target_link_libraries(hip-lang::device INTERFACE amdhip64)
set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)"""


class Project(TestCase):
    def expect_twin(self, program: Path) -> None:
        self.assertRegex(succeed(program, "--no-skips").out, r"(?s)^ktest: simulating .*\nktest: 4 passed, 0 failed")
        self.assertNotIn("amdhip64", run("ldd", program).out)


class Installed(Project):
    def test_pkg_config_gives_the_flags_as_words(self) -> None:
        done = succeed("pkg-config", "--variable=hip_flags", "ktest-sim-hip", env=pkg_config_of(installation()))
        self.assertEqual(done.out.split(), [*EMBED_BITCODE, "-gline-tables-only"])

    def test_a_users_project_in_cmakes_hip_language(self) -> None:
        libraries = list(Path("/usr/lib").glob("*/amdgcn/bitcode"))
        if not libraries or not shutil.which("clang++-15"):
            self.skipTest("it takes Debian's ROCm")
        project = shutil.copytree(SOURCE / "examples" / "hip_project", self.folder() / "my project")
        rocm = self.tree({"lib/cmake/hip-lang/hip-lang-config.cmake": HIP_LANGUAGE})
        (rocm / "include").symlink_to("/usr/include")
        succeed("cmake", "-B", "build", "-G", "Ninja", "-Werror=dev", f"-DCMAKE_PREFIX_PATH={installation()}",
                "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_HIP_ARCHITECTURES=gfx90a", "-DCMAKE_HIP_COMPILER=clang++-15",
                f"-DCMAKE_HIP_COMPILER_ROCM_ROOT={rocm}", "-DCMAKE_EXE_LINKER_FLAGS=-Wl,--as-needed",
                f"-DCMAKE_HIP_FLAGS=--rocm-path=/usr --hip-version=5.2.0 --hip-device-lib-path={libraries[0]}",
                cwd=project)
        succeed("cmake", "--build", "build", "-j1", cwd=project)
        self.expect_twin(project / "build" / "tests-simulated")
        self.assertEqual(ctest(project, "-R", "simulated: scale scales"), {"simulated: scale scales": "passed"})


class Meson(Project):
    def path_without(self, *names: str) -> Path:
        """A folder with all other programs on PATH."""
        folder = self.folder()
        for each in map(Path, os.environ["PATH"].split(":")):
            for name in set(os.listdir(each) if each.is_dir() else []) - {*names, *os.listdir(folder)}:
                (folder / name).symlink_to(each / name)
        return folder

    def targets_with(self, path: Path, *options: str) -> str:
        build = self.folder()
        done = run("meson", "setup", build, SOURCE, *options, env={"PATH": path})
        return (build / "build.ninja").read_text() if done.status == 0 else done.out

    def test_a_users_project_on_a_machine_with_only_hipcc(self) -> None:
        project = self.folder() / "my project"
        shutil.copytree(SOURCE / "examples" / "hip_project", project)
        copy_ktest(project / "subprojects" / "ktest")
        (project / "mine.hpp").touch()
        (project / "tests.hip").write_text('#include "mine.hpp"\n' + (project / "tests.hip").read_text())
        options = {"cwd": project, "env": {"PATH": self.path_without("nvcc", "clang++")} | reusing(BUILD)}

        for command in [["setup", "build", "-Dktest:hip_arch=gfx90a"], ["test", "-C", "build"]]:
            done = run("meson", *command, **options)
            self.assertEqual(done.status, 0, done.out)
        results = results_of(project / "build" / "tests", "--compile-only")
        self.expect(results["a wave has 32 lanes or 64"], "skipped", "compiled for gfx90a, not run")
        self.expect(results["scale moves 16 bytes at a time"], "passed")
        self.expect(results["scale stays lean"], "passed")
        self.expect_twin(project / "build" / "tests-simulated")

        self.assertIn("no work to do", run("ninja", "-C", "build", "-n", **options).out)
        (project / "mine.hpp").write_text("#error edited\n")
        self.assertIn("#error edited", run("ninja", "-C", "build", **options).out)

    def test_one_build_directory_makes_both_from_one_source(self) -> None:
        plan = (BUILD / "build.ninja").read_text()
        if "cuda_COMPILER" not in plan:
            self.skipTest("this build has no CUDA")
        for rule in ["cuda_COMPILER", "CUSTOM_COMMAND_DEP"]:
            self.assertRegex(plan, rf"\nbuild examples/groups\S*\.o: {rule} \S*examples/groups.cu\b")

    def test_a_program_for_both_vendors_is_refused(self) -> None:
        objects = [BUILD / "examples" / name for name in ["groups_hip.p/groups.cu.o", "copies.p/copies.cu.o"]]
        if not objects[1].exists():
            self.skipTest("this build has no CUDA")
        program = link(self.folder() / "both", *objects, BUILD / "ktest-sim.o")
        (result,) = results_of(program, "-tc=a strided copy*").values()
        self.expect(result, "failed", "test files for both CUDA and HIP")

    def test_with_only_hipcc_it_builds_for_that(self) -> None:
        path = self.path_without("nvcc")
        plan = self.targets_with(path)
        self.assertIn("build examples/groups_hip:", plan)
        self.assertNotIn("cuda_COMPILER", plan)
        self.assertIn("nvcc", self.targets_with(path, "-Dcuda=enabled").split("ERROR")[1])
        self.assertIn("need nvcc, hipcc or amdclang++", self.targets_with(path, "-Dhip=disabled"))

    def test_amdclang_is_found_through_rocm_path_or_on_path(self) -> None:
        script = '#!/bin/sh\necho "$ROCM_PATH" "$@" >"$0.log"\nunset ROCM_PATH\nexec hipcc "$@"\n'
        rocm = self.tree({"llvm/bin/amdclang++": script})
        compiler = rocm / "llvm" / "bin" / "amdclang++"
        compiler.chmod(0o755)
        project = shutil.copytree(SOURCE / "examples" / "hip_project", self.folder() / "project")
        copy_ktest(project / "subprojects" / "ktest")
        done = run("meson", "setup", "build", "-Dktest:hip_arch=gfx90a", "-Dktest:cuda=disabled", cwd=project,
                   env={"ROCM_PATH": rocm})
        self.assertEqual(done.status, 0, done.out)
        done = run("ninja", "-C", "build", "tests.p/tests.hip.o", cwd=project, env={"ROCM_PATH": None})
        self.assertEqual(done.status, 0, done.out)
        self.assertRegex(Path(f"{compiler}.log").read_text(), rf"^{rocm} -O3 -x hip .*--offload-arch=gfx90a")

        if not Path("/opt/rocm").exists():
            path = self.path_without("nvcc", "hipcc")
            (path / "amdclang++").symlink_to(compiler)
            self.assertIn(f"{path}/amdclang++", self.targets_with(path))

    def test_with_only_nvcc_it_builds_for_that(self) -> None:
        if Path("/opt/rocm").exists() or not shutil.which("nvcc"):
            self.skipTest("it takes nvcc, and a hipcc that can be hidden")
        path = self.path_without("hipcc", "nvcc")
        (path / "nvcc").write_text(f'#!/bin/sh\nexec "{shutil.which("nvcc")}" "$@"\n')  # which no link can stand for
        (path / "nvcc").chmod(0o755)
        plan = self.targets_with(path)
        self.assertIn("build examples/groups:", plan)
        self.assertEqual(re.findall(r"^build \S*_hip\b", plan, re.M), [])
        self.assertRegex(self.targets_with(path, "-Dhip=enabled", "-Dcuda=disabled"), "ERROR: .*hipcc.* not found")
