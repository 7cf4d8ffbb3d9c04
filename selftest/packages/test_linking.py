"""Plain compiler lines, GoogleTest, and kernels in libraries, on this build's own runner and simulator."""
import functools
import re

from harness import BUILD, SOURCE, results_of, run, runtime_of
from projects import (RUNNER, SIMULATOR, Project, clang_for_cuda, documented, edit, installation, kept_folder,
                      other_prefix, pkg_config_of, succeed)

FILES = {
    "kernels.cu": """__attribute__((visibility("default"))) __global__ void fill(int* out) { out[threadIdx.x] = 7; }
extern "C" void fill_on_device(int* out, int count) { fill<<<1, count>>>(out); }
""",
    "tests.cu": """#include <ktest/ktest.hpp>
__attribute__((visibility("default"))) __global__ void fill(int* out);
extern "C" void fill_on_device(int* out, int count);
KTEST_HOST("launches it") {
  ktest::buffer<int> out(2);
  ktest::launch(fill, {1, 2}, out);
  KTEST_CHECK_RANGE(out, {7, 7});
}
KTEST_HOST("lets it overrun") {
  ktest::buffer<int> out(2);
  fill_on_device(out.data(), 3);
}
KTEST_EXPECT_PTX("reads its code", fill, ktest::has("st.global"));
KTEST_EXPECT_PTX("finds it by name", ktest::kernels("fill"), ktest::has("st.global"));
""",
    "more_tests.cu": """#include <ktest/ktest.hpp>
KTEST_DEVICE("lies in a library", ktest::group_sizes(2)) { KTEST_CHECK(ktest::rank() == 0); }
""",
    "loads.cpp": """#include <cuda_runtime_api.h>
#include <dlfcn.h>
int main(int, char** argv) {
  void* beyond = nullptr;
  cudaMalloc(&beyond, 1);
  reinterpret_cast<void (*)(void*, int)>(dlsym(dlopen(argv[1], RTLD_NOW), "fill_on_device"))(beyond, 1);
}
""",
}

# Kernels of each kind whose host symbol clang spells in its own way.
CLANGS_KERNELS = """
namespace outer { namespace {
template <int N> __global__ void nested(int* out) { *out = N; }
} }
static __global__ void local(int* out) { *out = 43; }
extern "C" __global__ void unmangled(int* out) { *out = 44; }
KTEST_EXPECT_PTX("nested", outer::nested<42>, ktest::has(" 42;"));
KTEST_EXPECT_PTX("local", local, ktest::has(" 43;"));
KTEST_EXPECT_PTX("unmangled", unmangled, ktest::has(" 44;"));
KTEST_DEVICE("body") { KTEST_CHECK(true); }
"""


@functools.cache
def objects():
    """A folder with an object of each of FILES."""
    folder = kept_folder()
    for name, text in FILES.items():
        (folder / name).write_text(text)
    succeed("nvcc", "-std=c++17", "-arch=sm_75", "-Xcompiler=-fPIC", "-I", SOURCE / "include", "-c", *FILES, cwd=folder)
    return folder


@functools.cache
def library(name, cudart):
    path = objects() / f"lib{name}-{cudart}.so"
    return link(path, "-shared", f"{name}.o", cudart=cudart)


def link(output, *inputs, cudart="static"):
    """As nvcc would, but faster."""
    folder = runtime_of("nvcc").parent
    runtime = ["-lcudart", f"-Wl,-rpath,{folder}"] if cudart == "shared" else ["-lcudart_static"]
    succeed("c++", "-Wl,--no-as-needed", *inputs, f"-L{folder}", *runtime, "-lpthread", "-ldl", "-lrt", "-o", output,
            cwd=objects())
    return output


class Lines(Project):
    def test_nvcc_with_the_installation(self):
        project = self.example()
        succeed(*documented("nvcc -std=c++17 tests.cu $("), cwd=project, env=pkg_config_of(installation()))
        self.expect_twin(project / "tests")

    def test_a_finding_fails_a_googletest_program_whose_assertions_hold(self):
        project = self.example("googletest")
        edit(project / "reverse_test.cu", "  __syncthreads();\n", "")
        succeed(*documented("nvcc -lineinfo reverse_test.cu"), cwd=project, env=pkg_config_of(installation()))
        done = run(project / "reverse_test")
        self.assertEqual(done.status, 66)
        self.assertIn("[  PASSED  ] 1 test.", done.out)
        self.assertRegex(done.err, r"(?s)^data race: .*reverse_test.cu:10")
        self.assertEqual(run(project / "reverse_test", env={"KTEST_SIM_CHECKS": "none"}).status, 0)

    def test_clang_names_its_kernels_and_the_simulator_of_another_cuda_refuses_them(self):
        project = self.example()
        with open(project / "tests.cu", "a") as tests:
            tests.write(CLANGS_KERNELS)
        succeed(*clang_for_cuda(), "-std=c++17", "-O2", "--cuda-gpu-arch=sm_75", "-Wall", "-Wextra", "-Werror", "-I",
                SOURCE / "include", "-c", "tests.cu", cwd=project)
        program = link(project / "tests", project / "tests.o", RUNNER, SIMULATOR)

        if ".12" not in runtime_of("nvcc").resolve().suffixes:
            refused = run(program)
            self.assertEqual((refused.status, refused.out), (2, ""))
            self.assertIn(f"{program} was built with CUDA 12, and the simulator with CUDA 13", refused.err)
        exempt = {"KTEST_SIM_EXEMPT_FILES": "tests"}
        self.expect_program(program, env=exempt)
        results = results_of(program, "--compile-only", env=exempt)
        for name in ["nested", "local", "unmangled"]:
            self.expect(results[name], "passed")
        self.expect(results["body"], "skipped", "assembled for sm_75")

    def test_address_sanitizer_pads_the_wrappers_that_clang_makes(self):
        folder = self.tree({f"{kind}.cu": f"""#include <ktest/ktest.hpp>
            static __global__ void square({kind}* x) {{ *x *= *x; }}
            KTEST_EXPECT_PTX("{kind}", square, ktest::has("mul.f32"));""" for kind in ["float", "double"]})
        succeed(*clang_for_cuda(), "-std=c++17", "-O1", "--cuda-gpu-arch=sm_75", "-Xarch_host", "-fsanitize=address",
                "-I", SOURCE / "include", "-c", "float.cu", "double.cu", cwd=folder)
        program = link(folder / "tests", "-fsanitize=address", f"-L{other_prefix()}/lib", *folder.glob("*.o"), RUNNER)
        results = results_of(program, env={"ASAN_OPTIONS": "detect_leaks=0"})
        self.expect(results["float"], "passed")
        self.expect(results["double"], "failed", "no match for 'mul.f32'")

    def test_a_runner_of_another_doctest_is_refused(self):
        header = (other_prefix() / "include" / "doctest" / "doctest.h").read_text()
        folder = self.tree({"doctest/doctest.h": re.sub(r"(define DOCTEST_VERSION_PATCH) \d+", r"\1 99", header),
                            "tests.cpp": "#include <ktest/ktest.hpp>\n"})
        succeed("c++", "-std=c++17", "-I.", "-I", SOURCE / "include", "-include",
                SOURCE / "selftest" / "fakes" / "gpu" / "backend.hpp", "tests.cpp", RUNNER, "-lpthread", "-ldl",
                cwd=folder)
        done = run(folder / "a.out")
        self.assertEqual(done.status, 2)
        self.assertRegex(done.err, r"^ktest: a test file was compiled with doctest 2\.\d+\.99, and the runner with 2\.")


class Libraries(Project):
    def program(self, *inputs, cudart="static"):
        return link(self.folder() / "tests", *inputs, cudart=cudart)

    def expect_simulated(self, program):
        results = results_of(program)
        self.expect(results["launches it"], "passed")
        self.expect(results["lets it overrun"], "failed", "out-of-bounds")
        self.expect(results["reads its code"], "passed")
        self.expect(results["finds it by name"], "passed")
        return results

    def expect_refused(self, done, *parts):
        self.assertEqual((done.status, done.out), (2, ""))
        for part in parts:
            self.assertIn(part, done.err)

    def test_kernels_in_a_static_library(self):
        succeed("ar", "rcs", "libkernels.a", "kernels.o", cwd=objects())
        self.expect_simulated(self.program("tests.o", "libkernels.a", RUNNER, SIMULATOR))

    def test_kernels_and_tests_in_libraries_that_share_the_runtime(self):
        libraries = [library("kernels", "shared"), library("more_tests", "shared")]
        for cudart in ["static", "shared"]:
            results = self.expect_simulated(self.program("tests.o", *libraries, RUNNER, SIMULATOR, cudart=cudart))
            self.expect(results["lies in a library"], "failed", "1 == 0")
        unsimulated = results_of(self.program("tests.o", *libraries, RUNNER, cudart="shared"))
        self.expect(unsimulated["reads its code"], "passed")
        self.assertNotIn("runtime each", unsimulated["lies in a library"].text)

    def test_a_library_with_a_runtime_of_its_own_is_read_but_not_simulated(self):
        own = library("kernels", "static")
        self.expect(results_of(self.program("tests.o", own, RUNNER), "--compile-only")["reads its code"], "passed")

        program = self.program("tests.o", own, RUNNER, SIMULATOR)
        self.expect_refused(run(program), f"{own} holds a CUDA runtime of its own", "-cudart shared")
        self.expect_refused(run(program, env={"KTEST_SIM_EXEMPT_FILES": "libkernels"}), str(own))
        exempt = results_of(program, env={"KTEST_SIM_EXEMPT_FILES": "libother.so, libkernels-*"})
        self.expect(exempt["launches it"], "failed", "cudaErrorInvalidDeviceFunction")

    def test_assertions_in_a_library_with_a_runtime_of_its_own_fail_the_tests_that_launch(self):
        for ours, theirs in [("static", "static"), ("shared", "static"), ("static", "shared")]:
            program = self.program("tests.o", "kernels.o", library("more_tests", theirs), RUNNER, cudart=ours)
            results = results_of(program)
            self.expect(results["reads its code"], "passed")
            for name in ["launches it", "lies in a library"]:
                self.expect(results[name], "failed", "have a CUDA runtime each: link both with -cudart shared")

    def test_a_library_that_is_loaded_later(self):
        exporting, closed = (self.program("loads.o", SIMULATOR, *flags) for flags in [["-rdynamic"], []])
        done = run(exporting, library("kernels", "shared"))
        self.assertEqual((done.status, done.err.split(":")[0]), (66, "out-of-bounds"))
        no_gpu = {"CUDA_VISIBLE_DEVICES": ""}
        self.expect_refused(run(closed, library("kernels", "shared"), env=no_gpu), "link the program with -rdynamic")
        self.expect_refused(run(exporting, library("kernels", "static"), env=no_gpu), "a CUDA runtime of its own")

    def test_nvidias_own_libraries_may_be_linked(self):
        theirs = link(self.folder() / "libcublas.so.13", "-shared", "kernels.o")
        self.expect_simulated(self.program("tests.o", "kernels.o", theirs, RUNNER, SIMULATOR))

    def test_a_simulator_that_is_preloaded_in_vain_says_so(self):
        program = self.program("tests.o", "kernels.o", RUNNER)
        self.expect_refused(run(program, env={"LD_PRELOAD": BUILD / "libktest-sim.so"}),
                            f"{program} holds a CUDA runtime of its own")
