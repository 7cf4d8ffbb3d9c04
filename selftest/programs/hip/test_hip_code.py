"""AMD's generated code with no GPU: what code.hip must report, from hipcc and from clang 19, whole and damaged."""
import functools
import os
import re
import shutil
import struct
import tempfile
import unittest
from pathlib import Path

from harness import BUILD, LINK_FLAGS, SOURCE, Result, TestCase, results_of, run
from test_hip_launch import HERE, example, simulating

CODE = HERE / "code_hip"
SOURCES = SOURCE / "selftest" / "programs" / "hip"
EMBED_BITCODE = ["-Xarch_device", "-Wp,-fembed-bitcode=all"]
OWN_KERNELS = "-tce=source*,suite*"
BUNDLE = b"__CLANG_OFFLOAD_BUNDLE__"
KEPT = tempfile.TemporaryDirectory(prefix="ktest-")


def succeed(*command: object) -> None:
    done = run(*command)
    assert done.status == 0, done.out + done.err


def link(output: Path, *inputs: object) -> Path:
    succeed("c++", *inputs, BUILD / "libktest-main.a", "-lamdhip64", *LINK_FLAGS, "-o", output)
    return output


def clang_19(*processors: str) -> list[object]:
    if "SELFTEST_ROCM_DEVICE_LIBS" not in os.environ:
        raise unittest.SkipTest("no device libraries for gfx942 and gfx1100; tools/test installs them")
    return ["clang++-19", "-x", "hip", "-std=c++17", "-O2", "-fPIC", "-Wall", "-Wextra", "-Werror", "-I",
            SOURCE / "include", "--rocm-path=/usr", "-include", SOURCES / "fence.hpp",
            "--rocm-device-lib-path=" + os.environ["SELFTEST_ROCM_DEVICE_LIBS"],
            *(f"--offload-arch={name}" for name in processors)]


@functools.cache
def cached_results(*command: object) -> dict[str, Result]:
    return results_of(*command)


class OwnKernels:
    """Of `program`, which is code.hip for one architecture with waves of 64 lanes and one with 32."""

    wide: str
    narrow: str

    def check(self, name: str, status: str, *parts: object, **options: object) -> None:
        self.expect(cached_results(self.program, OWN_KERNELS, "--compile-only")[name], status, *parts, **options)

    def test_a_device_test_is_compiled_and_not_run(self) -> None:
        self.check("a device test", "skipped", f"compiled for {self.wide}, {self.narrow}, not run: --compile-only\n")

    def test_what_holds_passes(self) -> None:
        for name in ["matches", "has a prefix for each architecture", "sees its callees", "sees no other kernel",
                     "tells instances apart", "looks at a function", "is lean", "lists the rest"]:
            self.check(name, "passed")

    def test_a_failure_names_the_kernel_and_the_architecture(self) -> None:
        self.check("fails on one architecture", "failed", f"in saxpy for {self.narrow}:", without=[self.wide])
        self.check("finds kernels by name", "failed", "in twice<int> for", without=["twice<double>"])
        self.check("finds no kernel", "failed", "no kernel matches", "twice<double>")

    def test_what_was_not_seen_does_not_pass_in_silence(self) -> None:
        self.check("looks at an empty kernel", "failed", "optimised to nothing", "CHECK: s_endpgm")
        self.check("budgets an empty kernel", "failed", "optimised to nothing")
        self.check("cannot follow a pointer", "passed", "that callee was not checked")
        self.check("meets an unknown word", "skipped", "does not know all of its instructions")
        self.check("is for another architecture", "skipped", f"which has {self.wide}, {self.narrow}")
        self.check("wants PTX", "skipped", "AMD's code, which has no PTX")
        self.check("wants SASS", "skipped", "AMD's code, which has no SASS")
        self.check("has a callee that may spill", "skipped", "does not count a callee's spills")

    def test_each_budget_can_be_broken(self) -> None:
        self.check("spills", "failed", re.compile(r"it uses \d{3} registers"),
                   re.compile(r"it spills.* [1-9]\d* bytes"), re.compile(r"it uses [1-9]\d* bytes of stack"))
        self.check("shares", "failed", "40000 bytes of shared memory", "occupancy of 0.125", "occupancy of 0.375")
        self.check("is bounded", "failed", "groups of 512 cannot be launched")
        self.check("has a callee with scratch", "failed", "bytes of stack")
        self.check("has no bound", "failed", "its stack has no bound")


class FromHipcc(OwnKernels, TestCase):
    program, wide, narrow = CODE, "gfx90a", "gfx1030"

    def test_with_no_gpu_it_says_so(self) -> None:
        hidden = {"HIP_VISIBLE_DEVICES": "-1"}
        (result,) = results_of(CODE, "--test=a device test", "--arch=gfx1100", env=hidden).values()
        self.expect(result, "skipped", "compiled for gfx90a, gfx1030, not run: no GPU\n", "--offload-arch=gfx1100")

    def test_show_prints_what_the_checks_see(self) -> None:
        shown = run(CODE, "--test=matches", "--show=amdgcn,resources").out
        self.assertRegex(shown, r"saxpy for gfx90a:\n +saxpy:\n +s_load_dword ")
        self.assertRegex(shown, r"\n +gfx1030 +\d +0 +0 +0 +0 +1.00 at 32 +saxpy\n")
        self.assertIn("the test's body for gfx90a:", run(CODE, "--compile-only", "-tc=a device*", "--show=amdgcn").out)

    def test_a_snapshot_for_each_architecture_is_blessed_and_then_held(self) -> None:
        folder = self.folder()
        shutil.copy(SOURCES / "code.hip", folder)
        command = [CODE, "--test=is as it was", f"--source-root={folder}"]
        self.assertIn("calls.gfx90a.s does not exist", run(*command).out)
        run(*command, "--bless")
        self.expect(*results_of(*command).values(), "passed")
        stored = folder / "calls.gfx1030.s"
        self.assertIn("_Z7look_upfi@rel32@lo", stored.read_text())
        stored.write_text(stored.read_text().replace("v_sqrt_f32", "v_rsq_f32"))
        self.expect(*results_of(*command).values(), "failed", "for gfx1030", "-v_rsq_f32", "+v_sqrt_f32")

    def test_sources_are_compiled_for_the_programs_architectures(self) -> None:
        results = results_of(CODE, "-tc=source*,suite*", "--show=amdgcn")
        self.expect(results.pop("source: is unoptimised"), "skipped", "built with -O0")
        self.expect(results.pop("source: is unoptimised OpenCL"), "skipped", "built with -O0")
        self.expect(results.pop("source: is for the future"), "skipped", "the compiler does not know gfx2000")
        self.expect(results["source: matches"], "passed", "add.hip for gfx90a:", "add.hip for gfx1030:")
        self.assertEqual([result.status for result in results.values()], ["passed"] * 5)

    def test_a_library_that_knows_nothing_of_ktest_and_was_built_with_o0(self) -> None:
        folder = self.folder()
        (folder / "library.hip").write_text("#include <hip/hip_runtime.h>\n__global__ void set(int* x) { *x = 1; }")
        (folder / "tests.hip").write_text("""#include <ktest/ktest.hpp>
            __global__ void set(int* x);
            KTEST_EXPECT_RESOURCES("budget", set, ktest::max_registers(200));
            KTEST_EXPECT_AMDGCN("pattern", set, ktest::has("s_endpgm"));""")
        hipcc = ["env", "HIP_PLATFORM=amd", "hipcc", "-std=c++17", "--offload-arch=gfx90a", "-fPIC", "-I",
                 SOURCE / "include"]
        succeed(*hipcc, "-O0", "-shared", folder / "library.hip", "-o", folder / "library.so")
        succeed(*hipcc, "-c", folder / "tests.hip", "-o", folder / "tests.o")
        results = results_of(link(folder / "tests", folder / "tests.o", folder / "library.so"))
        self.expect(results["budget"], "skipped", "built with -O0")
        self.expect(results["pattern"], "skipped", "built with -O0")


class Disassembler(TestCase):
    def results_with(self, script: str | None) -> dict[str, Result]:
        """With that as the only llvm-objdump, or with none."""
        if Path("/opt/rocm").exists():
            self.skipTest("/opt/rocm has a disassembler that cannot be hidden")
        self.tools = self.folder()
        if script is not None:
            (self.tools / "llvm-objdump").write_text(f"#!/bin/sh\n{script}\n")
            (self.tools / "llvm-objdump").chmod(0o755)
        return results_of(CODE, OWN_KERNELS, "--compile-only", env={"PATH": self.tools, "ROCM_PATH": None})

    def test_it_runs_once_for_each_code_object(self) -> None:
        results = self.results_with(f'echo "$2" >>"$0.log"; exec {shutil.which("llvm-objdump-19")} "$@"')
        self.expect(results["matches"], "passed")
        self.assertEqual((self.tools / "llvm-objdump.log").read_text(), "--mcpu=gfx90a\n--mcpu=gfx1030\n")

    def test_budgets_do_without_it(self) -> None:
        results = self.results_with(None)
        self.expect(results["matches"], "skipped", "llvm-objdump was not found")
        self.expect(results["is lean"], "passed")
        self.expect(results["has a callee that may spill"], "skipped", "a callee's spills")

    def test_one_that_crashes_or_prints_nothing_fails(self) -> None:
        self.expect(self.results_with("kill -SEGV $$")["sees no other kernel"], "failed", "cannot be disassembled")
        self.expect(self.results_with("true")["sees no other kernel"], "failed", "the disassembly lacks")


class Damaged(TestCase):
    """A copy of the program with a few bytes changed, in its bundle or in the code object for gfx90a."""

    def setUp(self) -> None:
        self.bytes = bytearray(CODE.read_bytes())
        self.entry = self.bytes.index(b"hipv4-amdgcn-amd-amdhsa--gfx90a") - 24
        self.bundle = self.bytes.rindex(BUNDLE, 0, self.entry)
        self.elf = self.bundle + struct.unpack_from("<Q", self.bytes, self.entry)[0]

    def expect_unreadable(self, cause: str) -> None:
        copy = self.folder() / "damaged"
        copy.write_bytes(self.bytes)
        copy.chmod(0o755)
        results = results_of(copy, "--compile-only", "-tc=a device test,matches,is lean")
        self.assertEqual(len(results), 3)
        for result in results.values():
            self.expect(result, "failed", "cannot be read", cause)

    def test_a_truncated_bundle(self) -> None:
        struct.pack_into("<Q", self.bytes, self.entry + 8, 1 << 40)
        self.expect_unreadable("the offload bundle is truncated")

    def test_a_truncated_code_object(self) -> None:
        struct.pack_into("<Q", self.bytes, self.entry + 8, 1000)
        self.expect_unreadable("for gfx90a, the ELF section table is truncated")

    def test_a_truncated_note(self) -> None:
        struct.pack_into("<I", self.bytes, self.bytes.index(b"AMDGPU\0", self.elf) - 8, 100)
        self.expect_unreadable("for gfx90a, the metadata note is truncated")

    def test_an_unknown_version(self) -> None:
        self.bytes[self.elf + 8] = 7
        self.expect_unreadable("for gfx90a, the code object has the unknown version 9")


class FromClang19(OwnKernels, TestCase):
    """Its bundle is compressed, and its code objects are of version 5."""

    wide, narrow = "gfx942", "gfx1100"

    @property
    def program(self) -> Path:
        path = Path(KEPT.name) / "code"
        if not path.exists():
            succeed(*clang_19(self.wide, self.narrow), "--offload-compress", "-c", SOURCES / "code.hip",
                    "-o", f"{path}.o")
            self.assertNotIn(b"amdhsa.kernels", Path(f"{path}.o").read_bytes())
            link(path, f"{path}.o")
        return path

    def test_a_disassembler_that_is_too_old_is_named(self) -> None:
        if Path("/opt/rocm").exists() or not shutil.which("llvm-objdump-15"):
            self.skipTest("it takes Debian's llvm-objdump-15, and no later one in /opt/rocm")
        tools = self.folder()
        (tools / "llvm-objdump").symlink_to(shutil.which("llvm-objdump-15"))
        (result,) = results_of(self.program, "--test=matches", env={"PATH": tools, "ROCM_PATH": None}).values()
        self.expect(result, "skipped", f"llvm-objdump is too old for gfx942: {tools}/llvm-objdump does not know it")

    def test_after_a_device_link_each_file_keeps_its_own_static_kernel(self) -> None:
        folder = self.folder()
        for bits, kind in [(32, "float"), (64, "double")]:
            (folder / f"{kind}.hip").write_text(f"""#include <ktest/ktest.hpp>
                static __global__ void square(void* x) {{ *({kind}*)x *= *({kind}*)x; }}
                KTEST_EXPECT_AMDGCN("{kind}", square, ktest::has("v_mul_f{bits}"), ktest::no_spills());""")
        succeed(*clang_19(self.wide), "-fgpu-rdc", "--hip-link", *folder.glob("*.hip"),
                f"-Wl,{BUILD}/libktest-main.a", *LINK_FLAGS, "-o", folder / "linked")
        self.assertEqual([result.status for result in results_of(folder / "linked").values()], ["passed"] * 2)

    def test_address_sanitizer_pads_the_wrappers(self) -> None:
        folder = self.tree({f"{kind}.hip": f"""#include <ktest/ktest.hpp>
            static __global__ void square({kind}* x) {{ *x *= *x; }}
            KTEST_EXPECT_AMDGCN("{kind}", square, ktest::has("v_mul_f32"));""" for kind in ["float", "double"]})
        succeed(*clang_19(self.wide), "-Xarch_host", "-fsanitize=address", "-Xarch_host", "-O0", "--hip-link",
                *folder.glob("*.hip"), f"-Wl,{BUILD}/libktest-main.a", *LINK_FLAGS, "-o", folder / "checked")
        results = results_of(folder / "checked", env={"ASAN_OPTIONS": "detect_leaks=0"})
        self.expect(results["float"], "passed")
        self.expect(results["double"], "failed", "no match for 'v_mul_f32'")

    def test_its_code_runs_on_the_simulator_as_hipccs_does(self) -> None:
        folder, source = self.folder(), SOURCE / "examples" / "waves.hip"
        succeed(*clang_19(self.wide, self.narrow), *EMBED_BITCODE, "--offload-compress", "-c", source,
                "-o", folder / "waves.o")
        program = link(folder / "waves", folder / "waves.o")
        for device, peer in [("mi300x", "mi250"), ("rx7900", "rx6900")]:
            ours, peers = results_of(*simulating(device), program), results_of(*simulating(peer), example("waves"))
            self.assertEqual(*([(result.status, re.findall("in lane.*", result.text)) for result in results.values()]
                               for results in [ours, peers]))


class WarpSizeOfHip7(TestCase):
    def test_an_assertion_takes_it_as_a_number(self) -> None:
        folder = self.tree({"test.hip": """
            #include <hip/hip_runtime_api.h>
            #define warpSize warp_size_of_hip_5
            #include <hip/hip_runtime.h>
            #undef warpSize
            __device__ static constexpr struct {
              __device__ operator int() const noexcept { return 64; }
            } warpSize{};
            #include <ktest/ktest.hpp>
            KTEST_DEVICE("lanes") {
              using recorded = ktest::detail::device::plain<std::decay_t<decltype(warpSize)>>;
              static_assert(std::is_same_v<recorded, int>);
              KTEST_CHECK(warpSize == ktest::warp_size());
              KTEST_CHECK_NEAR(warpSize, 64, ktest::ulps(32));
            }"""})
        succeed("env", "HIP_PLATFORM=amd", "hipcc", "-std=c++17", "--offload-arch=gfx90a", "-I", SOURCE / "include",
                "-fsyntax-only", folder / "test.hip")
