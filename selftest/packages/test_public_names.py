"""What is public is just what public_names.txt lists, and each name is in use and in the manual."""
import functools
import re
from pathlib import Path

from harness import SOURCE, TestCase, program, run
from projects import SIMULATOR, clang_for_cuda, kept_folder, other_prefix, succeed

PINNED = {title: set(words.split()) for title, words in re.findall(
    r"^\[(.*)\]\n([^[]*)", Path(__file__).with_name("public_names.txt").read_text(), re.M)}
HEADERS = SOURCE / "include" / "ktest"
TESTS = program("runner/misbehaving")

# Says what the simulator thinks of its variables, and with an argument meets a finding.
SIMULATED = """extern "C" int cudaDeviceSynchronize(), cudaGLRegisterBufferObject();
int main(int argc, char**) { return argc > 1 ? cudaGLRegisterBufferObject() : cudaDeviceSynchronize(); }
"""


def text_of(folder, *patterns):
    return "".join(path.read_text() for pattern in patterns for path in (SOURCE / folder).glob(pattern))


@functools.cache
def declared():
    """The qualified name of all that the public headers declare, as clang sees it."""
    for_the_host = {"main.hpp", "runner.hpp", "sim.hpp"}
    for_tests = PINNED["headers"] - for_the_host - {"sim_hip.hpp"}  # which cannot share a file with sim.hpp
    compilers = {"a.cu": ([*clang_for_cuda(), "--cuda-host-only"], for_tests),
                 "a.cpp": (["clang++-19", f"-I{other_prefix()}-for-clang/include"], for_the_host)}
    names, folder = set(), kept_folder()
    for file, (compiler, headers) in compilers.items():
        (folder / file).write_text("".join(f"#include <ktest/{header}>\n" for header in sorted(headers)))
        names.update(succeed(*compiler, "-std=c++17", "-I", HEADERS.parent, "-fsyntax-only", "-Xclang", "-ast-list",
                             file, cwd=folder).out.splitlines())
    return names


@functools.cache
def simulated():
    folder = kept_folder()
    (folder / "main.cpp").write_text(SIMULATED)
    succeed("c++", "main.cpp", SIMULATOR, "-lpthread", "-ldl", cwd=folder)
    return folder / "a.out"


def variable_of(flag):
    return "KTEST_" + flag[2:].upper().replace("-", "_")


FLAGS_VARIABLES = {variable_of(flag) for flag in PINNED["flags"] if flag.startswith("--")}


class PublicNames(TestCase):
    def test_headers(self):
        self.assertEqual({path.name for path in HEADERS.glob("*.hpp")}, PINNED["headers"])

    def test_macros(self):
        defined = set(re.findall(r"^\s*#\s*define (\w+)", text_of(HEADERS, "**/*.hpp"), re.M))
        wrapped = {"DOCTEST_SUBCASE", "regTest", "cudaDeviceReset", "hipDeviceReset"}  # doctest's and the vendors'
        wrapped.add("__HIP_PLATFORM_AMD__")  # without which HIP's header declares nothing
        self.assertEqual({name for name in defined if not name.startswith(("KTEST_DETAIL_", "DOCTEST_CONFIG_"))},
                         PINNED["macros"] | wrapped)

    def test_the_namespace_holds_these_and_no_others(self):
        # clang also lists there the parameters of alias templates, which begin with a capital, and the classes'
        # operators and deduction guides.
        names = {name.split("::")[1] for name in declared() if re.match(r"ktest::(?!operator\W)[^A-Z<]", name)}
        self.assertEqual(names - {"detail"}, PINNED["names"])

    def test_members(self):
        members = {"::".join(name.split("::")[-2:]) for name in declared() if name.startswith("ktest::")}
        self.assertEqual(PINNED["members"] - members, set())

    def test_flags(self):
        for title, text in zip(["flags", "filters"], succeed(TESTS, "--help").out.split("doctest's filters:")):
            spellings = re.findall(r"^  (?:(-\w+), )?(--[\w-]+)", text, re.M)
            self.assertEqual({word for pair in spellings for word in pair if word}, PINNED[title])

    def test_variables(self):
        named = set(re.findall(r'"(KTEST_(?!INTERNAL_)\w*[A-Z])[="]', text_of(HEADERS, "**/*.hpp")))
        self.assertEqual(FLAGS_VARIABLES | named, PINNED["variables"])
        paths = {"KTEST_DUMP", "KTEST_COVERAGE", "KTEST_SIM_COVERAGE", "KTEST_COMPILER", "KTEST_CUDA_PATH", "KTEST_OUT",
                 "KTEST_SIM_LIBRARY"}
        for variable in FLAGS_VARIABLES - paths:  # these take any text
            command = [simulated()] if variable.startswith("KTEST_SIM_") else [TESTS, "-tc=passes"]
            done = run(*command, env={variable: "'"})
            self.assertEqual(done.status, 2, variable)
            self.assertIn("no test is named" if variable == "KTEST_TEST" else f"{variable}='", done.err)

    def test_exit_statuses(self):
        commands = {"0": [TESTS, "--test=passes"], "1": [TESTS, "--test=throws"], "2": [TESTS, "--unknown"],
                    "66": [simulated(), "finding"], "77": [TESTS, "--test=checks nothing"]}
        self.assertEqual(set(commands), PINNED["statuses"])
        for status, command in commands.items():
            self.assertEqual(run(*command).status, int(status), command)

    def test_the_names_in_builds(self):
        self.assertEqual(set(re.findall(r"override_dependency\('(.*?)'", text_of(".", "meson.build"))),
                         PINNED["meson dependencies"])
        self.assertEqual(set(re.findall(r"^option\('(\w+)", text_of(".", "meson_options.txt"), re.M)),
                         PINNED["meson options"])
        declaration = r"(?:add_library|function|find_path)\((ktest::[\w-]+|ktest_\w+_tests|KTEST_\w+)"
        self.assertEqual(set(re.findall(declaration, text_of("packaging", "*.cmake"))), PINNED["cmake"])

    def test_a_program_that_the_tests_run_uses_each(self):
        code = text_of(".", *(f"{folder}/**/*.{ending}" for folder in ["examples", "selftest"]
                              for ending in ["cu", "cuh", "hip", "hpp"]), "include/ktest/main.hpp")
        uses = [rf"\b{name}\(" for name in PINNED["macros"]] + [rf"ktest::{name}\b" for name in PINNED["names"]]
        uses += [rf"(\.|::){name.split('::')[1]}\b" for name in PINNED["members"]]
        self.assertEqual([use for use in uses if not re.search(use, code)], [])

    def test_the_manual_has_each(self):
        code = " ".join(re.findall(r"(?s)```.*?```|`.*?`", text_of("docs", "*.md")))
        names = set().union(*(words for title, words in PINNED.items() if title not in ["members", "statuses"]))
        names = {name for name in names - FLAGS_VARIABLES if not re.match(r"-\w", name)}
        names |= {name.split("::")[1] for name in PINNED["members"]}
        self.assertEqual([name for name in sorted(names) if not re.search(rf"(?<![\w-]){name}(?![\w-])", code)], [])
        for status in PINNED["statuses"]:
            self.assertRegex(text_of("docs", "command-line.md", "simulator-findings.md"),
                             rf"\n\| {status} \||status becomes {status}\b")
