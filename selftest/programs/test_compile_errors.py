"""Mistakes that would check nothing, or the wrong thing, do not compile, and each says what to write instead."""
import re

from harness import SOURCE, TestCase, run

# Part of the message, and the mistake that must give it.
MISTAKES = {
    "write KTEST_REQUIRE_SUCCESS(call)": 'KTEST_HOST("a") { KTEST_CHECK(cudaDeviceSynchronize()); }',
    "cannot show the sides of &&": 'KTEST_HOST("b") { int n = 1; KTEST_CHECK(n == 1 && n == 2); }',
    "cannot show the sides of ||": 'KTEST_HOST("c") { bool b = true; KTEST_CHECK(b || !b); }',
    "returns the runtime's error code": 'KTEST_HOST("d") { KTEST_REQUIRE_SUCCESS(0); }',
    "after its name a test takes options": 'KTEST_DEVICE("e", "text") {}',
    "write ktest::group_sizes(32) or": 'KTEST_DEVICE("u", 32) {}',
    "write ktest::group_sizes(ktest::whole_warps)":
        'KTEST_HOST("v") { for (auto cfg : ktest::sweep(kernel, ktest::whole_warps)) static_cast<void>(cfg); }',
    "write ktest::needs(ktest::sm(80))": 'KTEST_DEVICE("w", ktest::nvidia) {}',
    "with its parentheses": 'KTEST_DEVICE("x", ktest::cooperative) {}',
    "ktest::sweep takes options": 'KTEST_HOST("y") { static_cast<void>(ktest::sweep(kernel, doctest::skip())); }',
    "a size is an integer or a dim3": 'KTEST_DEVICE("z", ktest::group_sizes("32")) {}',
    "ktest::needs takes requirements": 'KTEST_DEVICE("A", ktest::needs(80)) {}',
    "needs at least one expectation": 'KTEST_EXPECT_PTX("f", kernel);',
    "or any error would do": 'KTEST_EXPECT_COMPILE_ERROR("s", ktest::source(""));',
    "give ktest::source or ktest::file": 'KTEST_EXPECT_IR("t", kernel, "CHECK: ret");',
    "takes FileCheck directives": 'KTEST_EXPECT_PTX("g", kernel, ktest::grid(1));',
    "another number of arguments": 'KTEST_HOST("h") { ktest::launch(kernel, {1, 1}); }',
    "a tolerance is ktest::ulps(n)": 'KTEST_DEVICE("j") { KTEST_CHECK_NEAR(1.0, 1.0, 0.5); }',
    "generates and compares integers": 'KTEST_HOST("k") { static_cast<void>(ktest::edge_values<pair>()); }',
    "KTEST_CHECK_TEXT takes": 'KTEST_HOST("q") { KTEST_CHECK_TEXT("text", ktest::arch("sm_80")); }',
    "as many components": 'KTEST_HOST("r") { KTEST_CHECK_NEAR(float2{}, 1.0, ktest::ulps(1)); }',
    "list is empty": 'KTEST_DEVICE_TEMPLATE("l", T, ktest::product<ktest::types<int>, ktest::values<>>) {}',
    "takes ktest::types, values": 'KTEST_HOST_TEMPLATE("m", T, int) {}',
    "takes sizes above 0": 'KTEST_HOST_TEMPLATE("n", P, ktest::static_group_sizes<0>) {}',
    "leave ktest::group_sizes out":
        'KTEST_DEVICE_TEMPLATE("o", P, ktest::static_group_sizes<8>, ktest::group_sizes(4)) {}',
    "one ktest::static_group_sizes at most": """using sizes = ktest::static_group_sizes<8>;
        KTEST_DEVICE_TEMPLATE("p", P, ktest::product<sizes, sizes>) {}""",
    "needs a P from a ktest::product": 'using second = ktest::at<1, int>;',
    "a texel is 1, 2 or 4": "#include <ktest/texture.hpp>\nauto l = sizeof(ktest::texture<float3, 1>);",
    "has 1, 2 or 3 dimensions": "auto m = sizeof(ktest::texture<float, 4>);",
    "cannot find your operator": """namespace mine {
        __device__ bool operator==(float2, float2) { return false; }
        KTEST_DEVICE("i") { KTEST_CHECK(float2{} == float2{}); } }""",
}

ORDINARY = """#include <filesystem>
#include <memory>
#include <thrust/complex.h>
#include <thrust/device_vector.h>

namespace { KTEST_DEVICE("in an unnamed namespace") { KTEST_CHECK(ktest::rank() >> 10 == 0); } }
namespace library {
KTEST_DEVICE("in a namespace") { KTEST_CHECK(thrust::complex<float>() == thrust::complex<float>()); }
}
using namespace library;

KTEST_HOST("compares what programs hold") {
  const thrust::device_vector<int> on_device(3);
  KTEST_CHECK(on_device[0] == 0);
  KTEST_CHECK(on_device == on_device);
  KTEST_CHECK(std::filesystem::path("a") == std::filesystem::path("b"));
  KTEST_CHECK(std::vector<bool>{true} == std::vector<bool>{true});
  const auto owned = std::make_unique<pair>();
  KTEST_CHECK(owned);
  KTEST_CHECK(owned != nullptr);
  KTEST_CHECK(owned.get() != NULL);
  KTEST_CHECK(owned.get() != nullptr);
  KTEST_CHECK((int2{} == int2{} && owned->first == 0));
  volatile struct { unsigned bits : 3; } field{};
  KTEST_CHECK(field.bits == 0);
  KTEST_CHECK_RANGE(on_device, {0, 0, 0});
  ktest::launch(kernel, {1, 1}, nullptr);
  ktest::launch(kernel, {1, 1, owned->first}, NULL);
  ktest::launch(kernel, {.grid = 1, .group = 1, .shared_bytes = 4, .cooperative = false}, 0);
  ktest::config cfg{1, 1, owned->first};
  auto& [grid, group, bytes, cooperative] = cfg;
  bytes = std::max(cfg.shared_bytes, std::size_t{grid.x + group.x + cooperative});
  static_assert(ktest::config{1, 1, 8}.shared_bytes == 8);
}
"""

PRELUDE = """#include <ktest/ktest.hpp>
__global__ void kernel(int*) {}
struct pair { int first; bool second; };
"""


def errors_by_file(diagnostics):
    """The first line of each of nvcc's errors, under the mistake whose code it is in or was instantiated from."""
    errors = {}
    for error in re.split(r"^(?=\S.*\(\d+\): error)", diagnostics, flags=re.M)[1:]:
        source = re.search(r"(?:^| of )(mistake_\d+)", error)
        errors.setdefault(source[1] if source else "no mistake", []).append(error.split("\n")[0])
    return errors


class CompileErrors(TestCase):
    def compile(self, source, goal="-ptx"):
        file = self.folder() / "test.cu"
        file.write_text(PRELUDE + source + "\n")
        return run("nvcc", "-std=c++17", "-I", SOURCE / "include",
                   "-Werror=all-warnings", "-Xcompiler=-Wall,-Wextra", goal, file, "-o", file.with_suffix(".out"))

    def test_each_misuse_says_what_to_write_instead(self):
        files = {f"mistake_{index}": message for index, message in enumerate(MISTAKES)}
        done = self.compile("".join(f'#line 1 "{file}"\n{MISTAKES[message]}\n' for file, message in files.items()))
        self.assertNotEqual(done.status, 0)
        errors = errors_by_file(done.err)
        self.assertEqual(sorted(errors), sorted(files), done.err)
        for file, message in files.items():
            with self.subTest(MISTAKES[message]):
                self.assertIn(message, errors[file][0])
                self.assertEqual([each for each in errors[file] if "static assertion failed" in each], errors[file][:1])

    def test_a_host_only_comparison_is_not_dropped_from_device_code(self):
        source = """%s bool operator==(pair a, pair b) { return a.first == b.first; }
                    KTEST_DEVICE("a") { KTEST_CHECK(pair{1, true} == pair{2, true}); }"""
        self.assertIn("calling a __host__ function", self.compile(source % "").err)
        self.assertEqual(self.compile(source % "__device__").err, "")

    def test_ordinary_code_compiles_without_a_warning(self):
        done = self.compile(ORDINARY, "-c")
        self.assertEqual((done.status, done.err), (0, ""))
