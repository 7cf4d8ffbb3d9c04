"""What the simulator finds in HIP programs, at 64 lanes and at 32."""
import re
import shutil
from pathlib import Path

import test_edge_groups
import test_simulated
import test_tensors
from harness import BUILD, LINK_FLAGS, SOURCE, Run, TestCase, line_of, results_of, run
from projects import succeed
from test_hip_code import EMBED_BITCODE, clang_19
from test_hip_launch import HERE, WAVE_SIZES, example, simulating
from test_simulated import headings_in

HIPCC = ["env", "HIP_PLATFORM=amd", "hipcc", "-std=c++17"]


def at(text: str) -> str:
    return f"simulated.hip:{line_of('hip/simulated.hip', text)}"


class OnMi250(test_simulated.Simulated):
    device = "mi250"
    program: str

    @property
    def command(self) -> list[object]:
        return [*simulating(self.device), HERE / f"{self.program}_hip"]


class Waves(OnMi250, test_simulated.Expectations):
    program = "simulated"

    def test_what_is_right_passes_in_every_schedule(self) -> None:
        self.assertIn("ktest: 13 passed, 0 failed", run(*self.command, "-ts=right").out)
        done = run(*self.command, "-ts=right", "-tce=variables*", "--sim-schedules=3")
        self.assertIn("ktest: 12 passed, 0 failed", done.out)

    def test_plain_accesses_need_a_barrier_even_in_a_wave(self) -> None:
        for name in ["nothing orders a wave", "a fence for one thread"]:
            self.check_finding(name, "data race", at("words[threadIdx.x ^ distance]"), "__builtin_amdgcn_wave_barrier")
        self.check("nothing orders the halves of 64", "failed", "data race",
                   "wave_barrier" if WAVE_SIZES[self.device] == 64 else "__syncthreads")

    def test_lockstep_orders_no_more_than_a_wave(self) -> None:
        if WAVE_SIZES[self.device] == 64:
            self.check_quietly_passed("a wave barrier for 64 threads", "volatile for 64 threads")
        else:
            self.check("a wave barrier for 64 threads", "failed", "data race", "missing: a __syncthreads")
            self.check("volatile for 64 threads", "failed", " == 35")

    def test_a_lane_that_spins_holds_up_its_wave(self) -> None:
        self.check_finding("lanes take turns at a lock", "deadlock", at("while (atomicCAS"), "held up in lockstep")

    def test_undefined_values_cross_lanes(self) -> None:
        self.check("shuffles what the last lane never got", "failed", "never written", "from_end = 1; passes at 2")
        self.check_finding("reads an absent lane", "uninitialised", at("of_lane(lane()), 20)"))

    def test_the_optimiser_hides_no_unset_variable(self) -> None:
        self.check_finding("never zeroes its total", "uninitialised", at("*out = total"))

    def test_streams_race(self) -> None:
        self.check("two streams have no order", "failed", "data race", at("void add("), "a hipStreamWaitEvent in")

    def test_printf_and_assert(self) -> None:
        done = run(*self.command, "--test=prints", "--no-capture")
        self.assertIn("lane 0 of a wave has 0.00 and 0x10000000000\nlane 1 of a wave has 0.50 and ", done.out)
        self.check("asserts", "failed", "a kernel trapped", at("assert(lane() == 0)"), "`lane() == 0' failed")

    def test_what_it_lacks_is_named_where_it_is_reached(self) -> None:
        if self.device == "mi250":
            self.check_finding("multiplies matrices", "unsupported", "llvm.amdgcn.mfma.f32.16x16x4f32", at("_mfma_"))
        self.check_finding("has inline assembly", "unsupported", "'v_mov_b32 $0, 1'", "group size 2; passes at 1")
        self.check_finding("calls what the simulator lacks", "unsupported", "hipIpcGetMemHandle")

    def test_rocprim_agrees_with_the_host(self) -> None:
        done = self.run_rocprim()
        self.assertRegex(done.out, r"on the CPU\n\n(PASSED.*\n){4}\nktest: 4 passed")

    def run_rocprim(self, *flags: str) -> Run:
        if not (HERE / "rocprim_hip").exists():
            self.skipTest("no rocPRIM")
        return run(*simulating(self.device), HERE / "rocprim_hip", *flags)


class WavesOf32(Waves):
    device = "rx6900"

    def test_strict_shows_what_rocprim_is_excused(self) -> None:
        done = self.run_rocprim("--sim-checks=all,strict", "-tc=the device selects*")
        for part in ["in get_block_prefix", "a register that nothing had written"]:
            self.assertIn(part, done.out)


class Portable(OnMi250, test_tensors.Tensors):
    program = "portable"
    filters = ["--source-file=*tensor_tests.hpp"]
    dense_input = test_simulated.Tensors.dense_input
    padding = test_simulated.Tensors.padding
    overrun = test_simulated.Tensors.overrun

    def test_the_simulators_options_are_named_where_they_are_ignored(self) -> None:
        self.check_quietly_passed("asks for the simulator")

    def test_the_examples_have_the_verdicts_that_they_have_under_cuda(self) -> None:
        def verdicts(*command: object) -> dict[str, list[str]]:
            results = results_of(*command, "--no-skip", "-tce=its code")
            return {name: sorted({heading.split(":")[0] for heading in headings_in(result)})
                    for name, result in results.items()}

        if not (BUILD / "ktest-sim.o").exists():
            self.skipTest("this build has no CUDA")
        expected = verdicts(BUILD / "examples" / "hidden_bugs_sim") | verdicts(BUILD / "examples" / "transpose_sim")
        self.assertEqual(sum(map(bool, expected.values())), 12)
        expected["48 threads shuffle with a full mask"] = []  # on AMD's hardware an absent lane gives zero
        if WAVE_SIZES[self.device] == 64:
            expected["two sums share their scratch"] = []  # a row is one wave, which shuffles before it stores again
        self.assertEqual(verdicts(*self.command, "--source-file=*.cu"), expected)

    def test_accesses_are_counted(self) -> None:
        results = results_of(*self.command, "-tc=no padding,finished", "--show=memory")
        self.expect(results["no padding"], "failed", "bank conflict", re.compile(r"transpose.cu:56\b"))
        self.expect(results["finished"], "passed", "transpose.cu:54")

    def test_lines_are_covered(self) -> None:
        file = self.folder() / "lines.info"
        self.assertEqual(run(*self.command, "--test=a first test", f"--coverage={file}").status, 0)
        records = dict(re.findall(r"^SF:.*/(.*)\n((?:.*\n)*?)end_of_record", file.read_text(), re.M))
        self.assertEqual(set(records), {"transpose.cu", "hidden_bugs.cu", "tensor_tests.hpp", "portable.hip"})
        for line in ["DA:9,1024\n", "DA:54,0\n"]:
            self.assertIn(line, records["transpose.cu"])


class PortableOn32(Portable):
    device = "rx6900"


class EdgeGroups(OnMi250, test_edge_groups.LeftOut):
    program = "edge_groups"


class Translation(TestCase):
    def setUp(self) -> None:
        self.tools = self.folder()

    def run_with(self, script: str | None, *command: object) -> str:
        """With that as the only opt, or with none."""
        if Path("/opt/rocm").exists():
            self.skipTest("/opt/rocm has an opt that cannot be hidden")
        if script is not None:
            (self.tools / "opt").write_text(f"#!/bin/sh\n{script}\n")
            (self.tools / "opt").chmod(0o755)
        done = run(*simulating("mi250"), f"PATH={self.tools}", *command, env={"ROCM_PATH": None})
        self.assertEqual(done.status, 1, done.out)
        return done.out

    def test_it_happens_once_however_many_workers_there_are(self) -> None:
        script = f'echo $LD_PRELOAD >>"$0.log"; exec {shutil.which("opt-19")} "$@"'
        self.assertIn("2 passed, 1 failed", self.run_with(script, HERE / "on_hip", "-tc=aborts by*,runs after all*"))
        self.assertEqual((self.tools / "opt.log").read_text(), "\n\n")  # a translation has two steps

    def test_a_missing_or_broken_opt_fails_and_is_named(self) -> None:
        self.assertRegex(self.run_with(None, example("waves")), r"(?s)without LLVM's opt: install.* 0 passed, 4 failed")
        self.assertRegex(self.run_with("echo no good >&2; exit 1", example("waves")), r"(?s)no good.* 0 passed, 4 f")


class WithoutKtest(TestCase):
    SOURCES = {
        "main.hip": """#include <hip/hip_runtime.h>
            __device__ int twice(int value);
            __global__ void fill(int* values) { values[threadIdx.x] = twice(warpSize); }
            int main(int count, char**) {
              int *values = nullptr, last = 0;
              if (hipMalloc(&values, 4 * sizeof(int)) != hipSuccess) return 3;
              fill<<<1, 3 + count>>>(values);
              if (hipMemcpy(&last, values + 3, sizeof last, hipMemcpyDeviceToHost) == hipSuccess) printf("%d\\n", last);
            }""",
        "twice.hpp": "#include <hip/hip_runtime.h>\n__device__ int twice(int value) { return 2 * value; }",
    }

    def build(self, *command: object) -> Path:
        folder = self.tree(self.SOURCES)
        succeed(*command, folder / "main.hip", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lktest-sim-hip", *LINK_FLAGS,
                "-o", folder / "program", cwd=folder)
        return folder / "program"

    def test_one_hipcc_line_for_any_architecture(self) -> None:
        program = self.build(*HIPCC, "--offload-arch=gfx906", "-O0", "-g", "-include", "twice.hpp", *EMBED_BITCODE)
        done = run(program)
        self.assertEqual((done.status, done.out, done.err), (0, "128\n", ""))
        done = run(program, "one thread more")
        self.assertEqual(done.status, 66)
        self.assertRegex(done.err, r"(?s)out-of-bounds: write.*main.hip:3.*hipMalloc")

    def test_a_device_link_with_no_line_tables(self) -> None:
        program = self.build(*clang_19("gfx1100"), "-fgpu-rdc", "--hip-link", *EMBED_BITCODE, "twice.hpp")
        self.assertEqual(run(program).out, "64\n")
        self.assertIn("build with -gline-tables-only", run(program, "one thread more").err)

    def test_the_missing_flag_is_named(self) -> None:
        done = run(self.build(*HIPCC, "--offload-arch=gfx90a", "-include", "twice.hpp"))
        self.assertEqual(done.status, 66)
        self.assertIn(" ".join(EMBED_BITCODE), done.err)
        self.assertIn(" ".join(EMBED_BITCODE), (SOURCE / "docs" / "hip.md").read_text())
