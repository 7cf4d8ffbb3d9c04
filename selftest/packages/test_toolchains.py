"""The ways in that compile the runner or the simulator anew, each with other tools. tools/test-packages runs them."""
import functools
import hashlib
import shutil
import tarfile

from harness import SOURCE, results_of, run
from projects import (LAUNCHES, READS_PTX, Project, clang_for_cuda, commit, copy_ktest, ctest, documented, edit,
                      installation, kept_folder, other_prefix, other_toolchain, pkg_config_of, repository, reusing,
                      succeed)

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

LINKED_FILES = {
    "caller.cu": """#include <cstdio>
extern __device__ int total;
__device__ void add(int amount);
__global__ void count(int* beyond) { beyond != nullptr ? void(*beyond = 1) : add(threadIdx.x); }
int main() {
  count<<<1, 1025>>>(nullptr);
  std::puts(cudaGetErrorName(cudaGetLastError()));
  count<<<1, 4>>>(nullptr);
  int result = 0, *memory = nullptr;
  cudaMemcpyFromSymbol(&result, total, sizeof result);
  std::printf("%d\\n", result);
  cudaMalloc(&memory, sizeof result);
  count<<<1, 1>>>(memory + 1);
}
""",
    "callee.cu": "__device__ int total = 100;\n__device__ void add(int amount) { atomicAdd(&total, amount); }\n",
}

DOCTESTS_BUILD = "project('doctest', 'cpp')\ndoctest_dep = declare_dependency(include_directories: '.')\n"

IN_CTEST = {LAUNCHES: "skipped", READS_PTX: "passed",
            "simulated: " + LAUNCHES: "passed", "simulated: " + READS_PTX: "passed"}
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def wrap_of(archive, directory):
    return (f"[wrap-file]\ndirectory = {directory}\nsource_url = {archive.as_uri()}\nsource_filename = {archive.name}\n"
            f"source_hash = {hashlib.sha256(archive.read_bytes()).hexdigest()}\n")


@functools.cache
def ktest_with_wrapped_doctest():
    """A repository whose wrap names an archive of the other toolchain's doctest, so that no network is needed."""
    folder = kept_folder()
    shutil.copytree(other_prefix() / "include" / "doctest", folder / "doctest-2.5" / "doctest")
    (folder / "doctest-2.5" / "meson.build").write_text(DOCTESTS_BUILD)
    with tarfile.open(folder / "doctest.tar.gz", "w:gz") as archive:
        archive.add(folder / "doctest-2.5", "doctest-2.5")
    copy = copy_ktest(folder / "ktest")
    (copy / "subprojects" / "doctest.wrap").write_text(wrap_of(folder / "doctest.tar.gz", "doctest-2.5"))
    return commit(copy)


@functools.cache
def simulated_on_one_line():
    """A folder with the a.out of CUDA 12."""
    folder = kept_folder()
    for name, text in LINKED_FILES.items():
        (folder / name).write_text(text)
    built = succeed("nvcc", "-std=c++17", "-I", SOURCE / "include", "-Xcompiler=-Wall,-Wextra",
                    "-arch=sm_75", "-rdc=true", "--default-stream=per-thread", *LINKED_FILES,
                    SOURCE / "src" / "sim.cpp", cwd=folder, env=other_toolchain())
    assert built.err == "", built.err
    return folder


@functools.cache
def other_installation():
    """The source and the prefix of one by the current Meson, with CUDA 12 and the wrap's doctest."""
    copy = shutil.copytree(ktest_with_wrapped_doctest(), kept_folder() / "ktest")
    edit(copy / "meson.build", "default_options: [", "default_options: ['wrap_mode=forcefallback', 'werror=true', ")
    env = {"PATH": other_toolchain()["PATH"], "PREFIX": kept_folder()}
    succeed(*documented("meson setup build-install"), cwd=copy, env=env)
    return copy, env["PREFIX"]


def reusing_the_others():
    return other_toolchain() | reusing(other_installation()[0] / "build-install")


class Meson(Project):
    def test_an_installation_that_brings_its_doctest(self):
        project = self.example()
        shutil.rmtree(project / "subprojects")
        env = {"PATH": other_toolchain()["PATH"]} | pkg_config_of(other_installation()[1])
        self.build_with_meson(project, env, "-Dcpp_std=c++20", "-Dcuda_std=c++20")

    def test_a_subproject_from_the_archive_of_meson_dist(self):
        succeed("git", "clone", repository(), source := self.folder())
        succeed("meson", "setup", "build", "-Dtests=false", "-Dexamples=false", cwd=source)
        succeed("meson", "dist", "-C", "build", "--no-tests", cwd=source)
        (archive,) = (source / "build" / "meson-dist").glob("*.tar.xz")
        project = self.example()
        (project / "subprojects" / "ktest.wrap").write_text(wrap_of(archive, archive.name.removesuffix(".tar.xz")))
        self.build_with_meson(project, reusing_the_others(), "-Dcpp_std=c++20", "-Dcuda_std=c++20")


class CMake(Project):
    def test_an_installation_for_other_tools_is_compiled_again(self):
        project = self.example()
        built = self.build_with_cmake(project, reusing_the_others(), f"-DCMAKE_PREFIX_PATH={installation()}",
                                      f"-DKTEST_DOCTEST_INCLUDE_DIR={other_prefix()}/include")
        self.assertRegex(built, "(?s)(?=.*parts/runner/)(?=.*parts/engine/)")
        self.expect_both(project, other_toolchain())
        self.assertEqual(ctest(project, env=other_toolchain() | NO_GPU), IN_CTEST)

    def test_fetched_with_its_doctest_and_built_by_clang_alone(self):
        project = self.example(source=ktest_with_wrapped_doctest())
        examples = ["groups", "sampled_images", "streams", "mykernels"]
        with open(project / "CMakeLists.txt", "a") as lists:
            for name in examples:
                lists.write(f'add_executable({name} "{SOURCE}/examples/{name}.cu")\n'
                            f"target_link_libraries({name} PRIVATE ktest::main ktest::sim)\n")
        clang, *flags = clang_for_cuda()
        env = {"PATH": other_toolchain()["PATH"], "CXX": clang, "CXXFLAGS": "-Wall -Wextra", "CUDACXX": clang,
               "CUDAFLAGS": " ".join(flags)}
        self.build_with_cmake(
            project, env, f"-DCUDAToolkit_ROOT={other_prefix()}-for-clang", "-DCMAKE_IGNORE_PATH=/usr/include",
            "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CXX_STANDARD=20", "-DCMAKE_CUDA_STANDARD=20")
        self.assertTrue((project / "build" / "_deps" / "ktest_doctest-src" / "doctest" / "doctest.h").exists())
        self.expect_both(project)
        self.assertEqual(ctest(project, env=NO_GPU), IN_CTEST)
        for name in examples[:-1]:
            succeed(project / "build" / name, "--no-skips")
        results = results_of(project / "build" / "mykernels")
        # Unlike nvcc, clang 19 copies a packet in two halves, which is what that test is there to notice.
        self.expect(results.pop("copy moves 16 bytes at a time"), "failed", "ld.global.u64")
        self.assertEqual([result.status for result in results.values()], ["passed"] * 3)

    def test_several_configurations_with_clang_as_nvccs_host_compiler(self):
        project = self.example()
        self.build_with_cmake(project, {"CXX": "clang++-19", "CUDAHOSTCXX": "clang++-19"}, "-GNinja Multi-Config",
                              f"-DCMAKE_PREFIX_PATH={installation()}")
        self.assertEqual(ctest(project, "-C", "Debug", env=NO_GPU), IN_CTEST)
        self.assertEqual(set(ctest(project, "-C", "Release").values()), {"failed"})  # which is not built
        self.assertRegex(run("ctest", cwd=project / "build").err, r"choose one\s+with\s+ctest\s+-C")

    def test_googletest_passes_and_then_fails_over_a_race(self):
        project = self.example("googletest")
        self.build_with_cmake(project, {"CXX": "clang++-19", "CUDAHOSTCXX": "clang++-19"},
                              f"-DCMAKE_PREFIX_PATH={installation()}")
        self.assertEqual(ctest(project), {"Reverse.TurnsOneWarpRound": "passed"})
        edit(project / "reverse_test.cu", "  __syncthreads();\n", "")
        succeed("cmake", "--build", "build", cwd=project)
        self.assertEqual(ctest(project), {"Reverse.TurnsOneWarpRound": "failed"})


class Lines(Project):
    def beside_ktest(self, name):
        project = self.example(name)
        (project / "ktest").mkdir()
        (project / "ktest" / "include").symlink_to(SOURCE / "include")
        shutil.copytree(SOURCE / "src", project / "ktest" / "src")
        return project

    def test_the_simulator_under_a_program_that_knows_nothing_of_ktest(self):
        done = run(simulated_on_one_line() / "a.out")
        self.assertEqual((done.status, done.out), (66, "cudaErrorInvalidConfiguration\n106\n"), done.err)
        self.assertRegex(done.err, r"^out-of-bounds: ")

    def test_nvcc_with_a_main_of_its_own(self):
        project = self.beside_ktest("project")
        (project / "ktest" / "src" / "main.cpp").write_text(OWN_MAIN)
        *shell, line = documented("nvcc -std=c++17 -Iktest/include")
        built = succeed(*shell, line.replace("c++17", "c++20 -Xcompiler=-Wall,-Wextra"), cwd=project)
        self.assertEqual(built.err, "")
        done = succeed("./tests", "--compile-only", "hello", cwd=project)
        self.assertTrue(done.out.endswith("ktest: 2 passed, 0 failed, 1 skipped\n"), done.out)
        self.assertEqual(done.err, "main goes on\n")

    def test_hipcc(self):
        project = self.beside_ktest("hip_project")
        succeed(*documented("hipcc "), cwd=project, env={"HIP_PLATFORM": "amd"})
        results = results_of(project / "tests", "--compile-only")
        self.expect(results["a wave has 32 lanes or 64"], "skipped", "compiled for gfx90a, not run")
        self.expect(results["scale moves 16 bytes at a time"], "passed")
