"""The driver API: linked in, as libcuda.so.1 under finished programs, and against NVIDIA's headers."""
import re
import sys
from pathlib import Path

from harness import BUILD, SOURCE, TestCase, run, runtime_of

CALLS = BUILD / "selftest" / "sim" / "driver" / "calls"
OBJECT = f"{CALLS}.p/calls.cpp.o"
SIMULATOR = BUILD / "ktest-sim.o"
FOLDER = BUILD / "src" / "driver"
LIBRARIES = runtime_of("nvcc").resolve().parent
HEADERS = LIBRARIES.parent / "include"
STUB = LIBRARIES / "stubs" / "libcuda.so"
SUPPORTED = SOURCE / "include" / "ktest" / "sim" / "api" / "cuda_driver" / "supported.def"

# Loads the driver as bindings for other languages do, and then the file that it is given.
CLIENT = """
import ctypes as c, sys
driver = c.CDLL("libcuda.so.1")
context, module, kernel, out, result = c.c_void_p(), c.c_void_p(), c.c_void_p(), c.c_void_p(), c.c_int()
assert driver.cuInit(0) == driver.cuCtxCreate_v2(c.byref(context), 0, 0) == 0
if error := driver.cuModuleLoadData(c.byref(module), open(sys.argv[1], "rb").read()):
    sys.exit(print(error))
assert driver.cuModuleGetFunction(c.byref(kernel), module, b"answer") == driver.cuMemAlloc_v2(c.byref(out), 4) == 0
assert driver.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, (c.c_void_p * 1)(c.addressof(out)), None) == 0
assert driver.cuMemcpyDtoH_v2(c.byref(result), out, 4) == 0
print(result.value)
"""

# Prints the symbol that cuGetProcAddress gives for each line of NAME VERSION FLAGS.
LOOKUP = """
import ctypes as c, sys
driver, found = c.CDLL("libcuda.so.1"), c.c_void_p()
symbols = {c.cast(driver[name], c.c_void_p).value: name for name in open("symbols").read().split()}
for name, version, flags in map(str.split, open("questions")):
    driver.cuGetProcAddress_v2(name.encode(), c.byref(found), int(version), c.c_uint64(int(flags)), None)
    print(symbols.get(found.value))
"""


def symbols_of(library):
    return set(re.findall(r" [TW] (cu[A-Z]\w+)", run("nm", "-D", "--defined-only", library).out))


class Driver(TestCase):
    def succeed(self, *command, **options):
        done = run(*command, **options)
        self.assertEqual(done.status, 0, done.out + done.err)
        return done.out

    def link(self, *inputs):
        program = self.folder() / "program"
        self.succeed("c++", "-std=c++17", f"-I{HEADERS}", f"-L{LIBRARIES}", f"-L{STUB.parent}", *inputs, "-lpthread",
                     "-ldl", "-o", program)
        return program

    def silent(self, program, name, env=None):
        done = run(program, name, env=env)
        self.assertEqual((done.status, done.out, done.err), (0, "", ""), name)

    def said(self, status, *command, env=None):
        done = run(*command, env=env)
        self.assertEqual((done.status, done.out), (status, ""), done.err)
        return done.err


class Calls(Driver):
    def test_each_does_what_nvidia_documents(self):
        names = [name for name in run(CALLS).out.split() if not name.startswith(("finding_", "advice_"))]
        self.assertGreater(len(names), 10)
        for name in names:
            self.silent(CALLS, name)

    def test_the_checks_apply(self):
        self.assertRegex(self.said(66, CALLS, "finding_overrun"),
                         r"(?s)^out-of-bounds: .*cuMemAlloc's allocation 1 was made in zeros")
        self.assertRegex(self.said(66, CALLS, "finding_race"),
                         r"(?s)^data race: read by cuMemcpyDtoDAsync is not ordered after write by fill.*in hand_over")

    def test_a_call_that_is_lacking_is_named(self):
        self.assertEqual(self.said(66, CALLS, "finding_unsupported"),
                         "unsupported: the driver call cuMemAddressReserve\n")

    def test_a_refusal_gives_its_reason(self):
        self.assertIn("cuModuleLoadDataEx cannot load the PTX: ptxas refuses it: line 4",
                      self.said(0, CALLS, "advice_refused_ptx"))
        self.assertRegex(self.said(0, CALLS, "advice_tensor_map"),
                         r"(?s)ReplaceAddress refuses .* of 16 bytes.*no longer than the swizzle")

    def test_the_end_of_the_last_context_releases_everything(self):
        leak = {"KTEST_SIM_CHECKS": "all,leak"}
        self.assertIn("leak: device memory from cuMemAlloc", self.said(66, CALLS, "sets_count_elements", env=leak))
        said = self.said(66, CALLS, "the_last_context_takes_memory_and_modules_but_no_libraries", env=leak)
        self.assertIn("allocation 1, of 4 bytes, was created", said)  # only the one from the new context


class Linking(Driver):
    def test_lcuda_changes_nothing(self):
        name = "an_event_orders_two_streams"
        self.silent(self.link("-Wl,--as-needed", OBJECT, SIMULATOR, "-lcuda"), name)
        kept = ["-Wl,--no-as-needed", OBJECT, SIMULATOR, "-lcuda"]
        self.silent(self.link(*kept, "-Wl,-soname,libcuda.so.1"), name)
        self.silent(self.link(*kept), name, {"LD_LIBRARY_PATH": FOLDER})

    def test_a_finished_program_takes_the_simulator_for_the_driver(self):
        program = self.link(OBJECT, "-lcuda")
        for env in [{"LD_LIBRARY_PATH": FOLDER}, {"LD_LIBRARY_PATH": FOLDER, "LD_PRELOAD": BUILD / "libktest-sim.so"}]:
            self.silent(program, "an_event_orders_two_streams", env)
            self.assertEqual(self.said(66, program, "finding_race", env=env).count("data race: "), 1)

    def test_a_program_may_define_the_drivers_names_itself(self):
        source = self.tree({"own.cpp": 'extern "C" { void* cuInit; } int main() { return cuInit != nullptr; }'})
        self.succeed(self.link(source / "own.cpp", SIMULATOR))

    def test_nvidias_runtime_over_the_simulators_driver_is_refused_with_the_remedy(self):
        source = self.tree({"own.cpp": 'extern "C" int cudaFree(void*); int main() { cudaFree(nullptr); }'})
        program = self.link(source / "own.cpp", "-lcudart_static", "-lrt")
        self.assertRegex(self.said(66, program, env={"LD_LIBRARY_PATH": FOLDER}),
                         "^unsupported: NVIDIA's own runtime.*-cudart shared")

    def test_a_stripped_program_is_given_no_wrong_function(self):
        program = self.link(OBJECT, SIMULATOR, "-s", "-rdynamic")
        self.assertNotIn("was made", self.said(66, program, "finding_overrun"))

    def test_nvidias_libraries_say_that_they_are_not_simulated(self):
        source = self.tree({"blas.cpp": """#include <cstdio>
            extern "C" int cublasCreate_v2(void**);
            int main() { void* handle; std::fprintf(stderr, "%d", cublasCreate_v2(&handle)); }"""})
        self.assertRegex(self.said(66, self.link(source / "blas.cpp", SIMULATOR)),
                         r"^unsupported: cuBLAS is not simulated.*\n  in cublasCreate_v2\n1$")


class Clients(Driver):
    def test_nvrtc_gives_ptx_or_a_cubin(self):
        compiled = self.folder() / "compiled.o"
        self.succeed("c++", "-std=c++17", f"-I{HEADERS}", "-c", Path(__file__).parent / "compiled.cpp", "-o", compiled)
        program = self.link(compiled, SIMULATOR, "-lnvrtc", f"-Wl,-rpath,{LIBRARIES}")
        for form in ["ptx", "cubin"]:
            self.assertEqual(self.said(0, program, form, 2), "")
            self.assertRegex(self.said(66, program, form, 3), r"(?s)^out-of-bounds: .*fill.cu:2")
        # NVRTC looks for the driver itself.
        finished = self.link(compiled, "-lcuda", "-lnvrtc", f"-Wl,-rpath,{LIBRARIES}")
        self.assertEqual(self.said(0, finished, "ptx", 2, env={"LD_LIBRARY_PATH": FOLDER}), "")

    def test_python_loads_ptx_a_fat_binary_or_a_cubin_that_kept_its_ptx(self):
        folder = self.tree({"k.cu": 'extern "C" __global__ void answer(int* out) { *out = 42; }'})
        self.succeed("nvcc", "-arch=compute_90", "-lineinfo", "-ptx", "k.cu", cwd=folder)
        self.succeed("nvcc", "-arch=compute_90", "-fatbin", "k.ptx", cwd=folder)
        self.succeed("ptxas", "-arch=sm_90", "-lineinfo", "k.ptx", "-o", "lines.cubin", cwd=folder)
        (folder / "bare.ptx").write_text(re.sub(r"\.(loc|file)\s.*", "", (folder / "k.ptx").read_text()))
        self.succeed("ptxas", "-arch=sm_90", "bare.ptx", "-o", "bare.cubin", cwd=folder)
        options = {"cwd": folder, "env": {"LD_LIBRARY_PATH": FOLDER}}
        for name in ["k.ptx", "k.fatbin", "lines.cubin"]:
            self.assertEqual(self.succeed(sys.executable, "-c", CLIENT, name, **options), "42\n", name)
        refused = run(sys.executable, "-c", CLIENT, "bare.cubin", **options)
        self.assertEqual((refused.status, refused.out), (66, "801\n"))
        self.assertIn("compile the cubin with -lineinfo", refused.err)


class Exports(Driver):
    def test_all_of_nvidias_are_defined(self):
        theirs = symbols_of(STUB)
        self.assertGreater(len(theirs), 500)
        self.assertEqual(theirs - symbols_of(FOLDER / "libcuda.so.1"), set())

    def test_each_version_of_a_call_finds_its_own_form(self):
        """The Nth typedef of a name in NVIDIA's header is that of its Nth form."""
        supported = set(re.findall(r"^KTEST_DETAIL_DRIVER\((\w+), (\w*),", SUPPORTED.read_text(), re.M))
        typedefs = set(re.findall(r"\*PFN_(cu\w+)_v(\d{4,5})\)", (HEADERS / "cudaTypedefs.h").read_text()))
        symbols = symbols_of(STUB)
        answers = {}
        for name in {name for name, _ in supported}:
            versions = sorted(int(version) for known, version in typedefs if known == name)
            forms = [f"_v{number}" if number > 1 else "" for number in range(1, len(versions) + 1)]
            self.assertTrue(not forms or (name, forms[-1]) in supported, f"the newest form of {name}")
            for version, form in zip(versions, forms):
                if (name, form) in supported:
                    twins = {name + form + suffix for suffix in ["_ptds", "_ptsz"]} & symbols
                    answers[f"{name} {version} 0"] = name + form
                    answers[f"{name} {version} 2"] = min(twins, default=name + form)
        self.assertGreater(len(answers), 400)
        folder = self.tree({"symbols": "\n".join(symbols), "questions": "\n".join(answers)})
        found = self.succeed(sys.executable, "-c", LOOKUP, cwd=folder, env={"LD_LIBRARY_PATH": FOLDER})
        self.assertEqual(dict(zip(answers, found.split())), answers)

    def test_the_manuals_examples_are_in_the_right_column(self):
        section = (SOURCE / "docs" / "simulator-driver.md").read_text().split("## Supported calls")[1].split("\n## ")[0]
        rows = [line.split("|") for line in section.splitlines() if line.startswith("|")]
        supported = set(re.findall(r"^KTEST_DETAIL_DRIVER\((\w+)", SUPPORTED.read_text(), re.M))
        for column, names in [(2, supported), (3, symbols_of(STUB) - supported)]:
            named = {name for row in rows for name in re.findall(r"`(cu[A-Z]\w+)`", row[column])}
            self.assertGreater(len(named), 4)
            self.assertLessEqual(named, names)

    def test_the_errors_have_nvidias_names(self):
        theirs = re.findall(r"^ *(CUDA_ERROR_\w+) *= *(\d+)", (HEADERS / "cuda.h").read_text(), re.M)
        self.assertGreater(len(theirs), 80)
        ours = (SUPPORTED.parent / "error_names.hpp").read_text()
        self.assertEqual([name for name, code in theirs if f'{{{code}, "{name}"' not in ours], [])
