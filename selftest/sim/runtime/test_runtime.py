"""The simulator's runtime under programs that know nothing of ktest, and its exports against NVIDIA's."""
import os
import re

from harness import BUILD, SOURCE, TestCase, run, runtime_of

SCENARIOS = BUILD / "selftest" / "sim" / "runtime" / "scenarios"
PRELOAD = BUILD / "libktest-sim.so"
PAGE = SOURCE / "docs" / "simulator-runtime.md"
API = SOURCE / "include" / "ktest" / "sim" / "api"
OTHER_NVCC = (prefix := os.environ.get("SELFTEST_OTHER_TOOLCHAIN")) and f"{prefix}/bin/nvcc"

GREETING = """#include <cstdio>
__global__ void greet() { printf("hello\\n"); }
int main() { greet<<<1, 1>>>(); std::puts(cudaGetErrorName(cudaGetLastError())); }
"""

WHICH = """#include <cstdio>
__global__ void greet() { printf("hello\\n"); }
int main() {
  cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  std::printf("%d.%d\\n", device.major, device.minor);
  greet<<<1, 1>>>();
  cudaDeviceSynchronize();
}
"""


def exports_of(library):
    return set(re.findall(r" T (_*cuda\w+)", run("nm", "-D", "--defined-only", library).out))


class Scenario(TestCase):
    def play(self, name, status, *lines, program=SCENARIOS, **options):
        """Gives its standard error."""
        done = run(program, name, **options)
        self.assertEqual((done.status, done.out.splitlines()), (status, list(lines)), done.err)
        return done.err

    def build(self, *arguments, cwd):
        done = run("nvcc", *arguments, cwd=cwd)
        self.assertEqual(done.status, 0, done.err)


class Devices(Scenario):
    def test_each_reports_its_limits_and_runs_the_newest_ptx_that_it_can(self):
        for name, limits, target in [(None, "9.0 132 1024 48 227", "900"), ("a100", "8.0 108 1024 48 163", "800"),
                                     ("t4", "7.5 40 1024 48 64", "750"), ("orin", "8.7 16 1024 48 163", "800"),
                                     ("b200", "10.0 148 1024 48 227", "800"),
                                     ("rtx5090", "12.0 170 1024 48 99", "800"), ("tiny", "9.0 2 64 4 4", "900")]:
            self.assertEqual(self.play("device", 0, limits, target, env={"KTEST_SIM_DEVICE": name}), "")
            self.assertRegex(PAGE.read_text(), rf"\| `{name or 'h100'}`[^|]*\|[^|]*\| " + r" \| ".join(limits.split()))

    def test_an_unknown_one_is_wrong_usage(self):
        choices = "h100, a100, t4, orin, b200, rtx5090 or tiny"
        self.assertIn(f"KTEST_SIM_DEVICE=h200: there is no device 'h200': choose {choices}",
                      self.play("device", 2, env={"KTEST_SIM_DEVICE": "h200"}))

    def test_event_times_repeat(self):
        (time,) = {run(SCENARIOS, "time").out for _ in range(3)}
        self.assertGreater(float(time), 0)

    def test_a_reset_ends_streams_and_starts_variables_afresh(self):
        self.play("reset", 0, "kernel 2", "cudaErrorInvalidResourceHandle", "1")

    def test_a_reset_leaves_allocations_from_pools_to_be_freed(self):
        self.play("free after reset", 0, "cudaSuccess", "cudaErrorInvalidValue", "cudaSuccess", "cudaSuccess")

    def test_a_limit_can_be_set_until_a_kernel_has_used_it(self):
        self.play("limits", 0, "cudaSuccess", "kernel 1", "cudaErrorInvalidValue", "cudaSuccess", "1")

    def test_a_kernels_output_appears_when_the_host_waits(self):
        self.play("greet", 0, "host", "kernel 1", "cudaSuccess")


class Errors(Scenario):
    def fault(self, name, status, error):
        return self.play(name, status, "cudaSuccess", *[error] * 4, "cudaSuccess", error)

    def test_a_trap_and_an_assertion_stick_but_are_no_findings(self):
        self.assertEqual(self.fault("trap", 0, "cudaErrorLaunchFailure"), "")
        self.assertIn("Assertion `zero != 0` failed", self.fault("assert", 0, "cudaErrorAssert"))

    def test_a_null_store_sticks_and_is_a_finding(self):
        self.assertRegex(self.fault("null", 66, "cudaErrorIllegalAddress"), r"^out-of-bounds: ")

    def test_stale_and_wild_arguments_are_refused(self):
        errors = ["InvalidResourceHandle"] * 4 + ["InvalidDeviceFunction"] + ["InvalidValue"] * 9 + ["NotPermitted"]
        self.assertEqual(self.play("arguments", 0, *["cudaError" + each for each in errors], "cudaSuccess"), "")

    def test_an_executable_needs_its_graphs_nodes_and_cannot_be_captured(self):
        self.play("executable", 0, "cudaErrorInvalidValue", "cudaErrorStreamCaptureUnsupported")

    def test_a_graph_that_uses_freed_memory_is_found(self):
        for name in ["graph copy", "graph kernel"]:
            self.assertRegex(self.play(name, 66, "cudaErrorIllegalAddress"), r"^use-after-free: ")

    def test_a_call_that_is_lacking_is_named(self):
        self.assertEqual(self.play("lacking", 66, "cudaErrorNotSupported", "cudaErrorNotSupported", "cudaSuccess"),
                         "unsupported: the runtime call cudaFreeMipmappedArray\n")
        self.assertEqual(self.play("launch event", 66, "cudaErrorNotSupported"),
                         "unsupported: the launch attribute 7\n  in cudaLaunchKernelExC\n")

    def test_a_deadlock_is_found_when_every_thread_waits(self):
        for name in ["deadlock", "deadlock in a thread"]:
            self.assertRegex(self.play(name, 66, "cudaErrorLaunchTimeout"), r"(?s)^deadlock: .*spin")
        self.assertEqual(self.play("abandoned", 0), "")


class ExitStatus(Scenario):
    def test_a_finding_overrides_it_and_loses_no_output(self):
        self.play("exit", 66, "buffered")
        self.play("quick exit", 66)

    def test_a_signals_handler_can_exit_during_a_call(self):
        self.play("interrupted", 4, timeout=60)

    def test_a_forked_child_keeps_its_own(self):
        self.play("fork", 66, "5")

    def test_the_device_works_before_and_after_main(self):
        found = self.play("none", 66, "kernel 2", "cudaErrorIllegalAddress", env={"BYSTANDER": 1})
        self.assertIn("cudaMalloc's allocation 1", found)


class Code(Scenario):
    def test_a_program_without_ptx_is_told_the_flag(self):
        folder = self.folder()
        (folder / "greet.cu").write_text(GREETING)
        self.build("-gencode=arch=compute_90,code=sm_90", "greet.cu", BUILD / "ktest-sim.o", cwd=folder)
        refused = {"program": folder / "a.out"}
        self.assertEqual(self.play("", 66, "cudaErrorNoKernelImageForDevice", **refused),
                         "unsupported: machine code: the program holds no PTX of the kernel greet\n"
                         "  compile it with -gencode arch=compute_90,code=compute_90\n")
        advice = self.play("", 0, "cudaErrorNoKernelImageForDevice", env={"KTEST_SIM_DEVICE": "t4"}, **refused)
        self.assertIn("that the t4 can run: compile it with -gencode arch=compute_75,code=compute_75", advice)

    def test_with_no_device_named_the_first_that_can_run_the_ptx_is_taken(self):
        if "compute_120" not in run("nvcc", "--list-gpu-arch").out:
            self.skipTest("Blackwell came with CUDA 12.8")
        folder = self.tree({"which.cu": WHICH})
        for target, capability in [("100a", "10.0"), ("120", "12.0")]:
            self.build(f"-gencode=arch=compute_{target},code=compute_{target}", "--no-device-link", "which.cu",
                       BUILD / "ktest-sim.o", cwd=folder)
            self.play("", 0, capability, "hello", program=folder / "a.out")
        self.assertIn("that the h100 can run", self.play("", 0, "9.0", program=folder / "a.out",
                                                         env={"KTEST_SIM_DEVICE": "h100"}))

    def test_the_runtime_and_the_driver_share_one_device(self):
        self.play("driver", 0, "0", "201", "kernel 1", "0")

    def test_a_library_is_loaded_from_a_file_or_refused_with_the_reason(self):
        if "cudaLibraryLoadFromFile" not in exports_of(runtime_of("nvcc")):
            self.skipTest("libraries came with CUDA 12.8")
        folder = self.folder()
        library = folder / "library"
        self.play("library", 0, "cudaErrorFileNotFound", cwd=folder)
        (folder / "greet.cu").write_text(GREETING)
        self.build("-arch=compute_80", "-ptx", "greet.cu", cwd=folder)
        text = (folder / "greet.ptx").read_bytes()
        self.build("-arch=compute_80", "-fatbin", "greet.ptx", cwd=folder)
        self.build("-arch=sm_90", "-cubin", "greet.ptx", cwd=folder)
        fat_binary = (folder / "greet.fatbin").read_bytes()

        for content in [text, fat_binary]:
            library.write_bytes(content)
            self.play("library", 0, "cudaSuccess", "hello", "cudaErrorInvalidDeviceFunction", cwd=folder)
        for content, device, status, error, reason in [
            (text, "t4", 0, "InvalidPtx", "the t4 cannot run its target, sm_80"),
            (text.rstrip()[:-1], "h100", 0, "InvalidPtx", "cannot load the PTX"),
            (text.replace(b"ret;", b"mov.b32 %r1, %rd1;\nret;"), "h100", 0, "InvalidPtx", "ptxas refuses it: line "),
            (b"", "h100", 0, "InvalidPtx", "does not start with .version"),
            (fat_binary, "t4", 0, "NoKernelImageForDevice", ""),
            (fat_binary[:-9], "h100", 0, "InvalidKernelImage", "truncated"),
            ((folder / "greet.cubin").read_bytes(), "h100", 66, "NotSupported", "unsupported: machine code"),
        ]:
            library.write_bytes(content)
            said = self.play("library", status, "cudaError" + error, cwd=folder, env={"KTEST_SIM_DEVICE": device})
            self.assertIn(reason, said)


class Preloading(Scenario):
    def test_a_program_that_links_the_shared_runtime_is_simulated(self):
        folder = self.folder()
        self.build("-cudart=shared", f"{SCENARIOS}.p/scenarios.cu.o", cwd=folder)
        program = folder / "a.out"
        alone = {"LD_LIBRARY_PATH": runtime_of("nvcc").parent}
        preloaded = {"program": program, "env": alone | {"LD_PRELOAD": PRELOAD, "KTEST_SIM_DEVICE": "t4"}}
        self.play("device", 0, "7.5 40 1024 48 64", "750", **preloaded)
        self.assertRegex(self.play("exit", 66, "buffered", **preloaded), r"^out-of-bounds: ")

        if OTHER_NVCC and ".12" not in runtime_of("nvcc").resolve().suffixes:
            mixed = alone | {"LD_PRELOAD": f"{PRELOAD}:{runtime_of(OTHER_NVCC)}"}
            self.assertIn("this program uses CUDA 12", self.play("device", 2, program=program, env=mixed))

        # NVIDIA's runtime names its errors even with no driver.
        theirs, ours = (run(program, "error names", env=env).out.splitlines() for env in [alone, preloaded["env"]])
        self.assertGreater(len(set(theirs)), 100)
        self.assertEqual([(name, own) for name, own in zip(theirs, ours) if name != own and "unrec" not in name], [])


class Exports(TestCase):
    def test_all_of_nvidias_are_defined(self):
        for nvcc in filter(None, ["nvcc", OTHER_NVCC]):
            theirs = exports_of(runtime_of(nvcc))
            self.assertGreater(len(theirs), 390)
            self.assertEqual(theirs - exports_of(PRELOAD), set())

    def test_the_shared_library_has_no_others(self):
        names = set(run("nm", "-D", "--defined-only", "--format=just-symbols", PRELOAD).out.split())
        nvidias = re.compile(r"(__cuda|cu|nccl|nvjpeg|nvrtc)[a-z]*[A-Z]")
        self.assertEqual({name for name in names if not nvidias.match(name)}, {"ktest_simulator_is_present"})

    def test_the_manuals_examples_are_in_the_right_column(self):
        tables = "".join(path.read_text() for path in API.rglob("*.hpp"))
        section = PAGE.read_text().split("## Supported calls")[1].split("\n## ")[0]
        rows = [line.split("|") for line in section.splitlines() if line.startswith("|")]
        for column, macro in [(2, "CALL"), (3, "UNSUPPORTED")]:
            named = {name for row in rows for name in re.findall(r"`(cuda\w+)`", row[column])}
            self.assertGreater(len(named), 4)
            self.assertLessEqual(named, set(re.findall(rf"^KTEST_DETAIL_{macro}\w*\((\w+)", tables, re.M)))
