"""Includes point one way, each folder has its own namespace, and a test file stays light."""
import graphlib
import re
from pathlib import PurePath

from harness import SOURCE, TestCase

ROOT = SOURCE / "include" / "ktest"
MAY_INCLUDE = {
    "core": set(),
    "support": set(),
    "device": set(),
    "backend": set(),
    "data": {"support"},
    "launch": {"data", "device"},
    "dsl": {"backend", "data", "device", "launch"},
    "match": {"support"},
    "ptx": {"support"},
    "binary": {"support"},
    "codegen": {"binary", "match", "ptx", "support"},
    "runner": {"codegen", "data", "launch", "support"},
    "sim": {"binary", "ptx", "support"},
}


def includes(header):
    return re.findall(r'^\s*#\s*include [<"](.*)[>"]', (ROOT / header).read_text(), re.M)


def reached_from(header):
    """ktest's own headers, and the others that those include."""
    own, foreign, waiting = set(), set(), [header]
    while waiting:
        own.add(current := waiting.pop())
        for name in includes(current):
            if not name.startswith("ktest/"):
                foreign.add(name)
            elif name.removeprefix("ktest/") not in own:
                waiting.append(name.removeprefix("ktest/"))
    return own, foreign


def folders(headers):
    return {header.split("/")[0] for header in headers if "/" in header}


def layer_of(header):
    """Its folder. A header that lies beside subfolders is a layer of its own."""
    folder = PurePath(header).parent
    return header if any(path.is_dir() for path in (ROOT / folder).iterdir()) else str(folder)


class Layers(TestCase):
    headers = [str(path.relative_to(ROOT)) for path in ROOT.rglob("*.*")]

    def test_each_folder_includes_only_those_below_it(self):
        self.assertEqual(folders(self.headers), set(MAY_INCLUDE))
        for header in self.headers:
            for folder in folders([header]):
                used = folders(name.removeprefix("ktest/") for name in includes(header) if name.startswith("ktest/"))
                self.assertLessEqual(used, MAY_INCLUDE[folder] | {folder, "core"}, header)

    def test_no_two_subfolders_include_each_other(self):
        used = {}
        for header in self.headers:
            own = [name.removeprefix("ktest/") for name in includes(header) if name.startswith("ktest/")]
            used.setdefault(layer_of(header), set()).update({layer_of(name) for name in own} - {layer_of(header)})
        order = list(graphlib.TopologicalSorter(used).static_order())  # a cycle raises an error that lists it
        for lower, upper in [("sim/model", "sim/execution"), ("runner/report", "runner/isolation")]:
            self.assertLess(order.index(lower), order.index(upper))

    def test_each_folder_has_its_own_namespace(self):
        for header in self.headers:
            opened = re.findall(r"^(?:inline )?namespace ([\w:]+) {", (ROOT / header).read_text(), re.M)
            wanted = "::".join(["ktest", "detail", *PurePath(header).parent.parts])
            if "/" in header and set(opened) - {"ktest"}:
                self.assertIn(wanted, " ".join([*opened, "::".join(opened)]), header)

    def test_a_test_file_reaches_nothing_heavy(self):
        own, foreign = reached_from("ktest.hpp")
        self.assertEqual(folders(own), {"backend", "core", "data", "device", "dsl", "launch"})
        self.assertLessEqual(foreign, {"cstddef", "cuda_runtime.h", "dlfcn.h", "doctest/doctest.h", "hip/hip_runtime.h",
                                       "cstdint", "initializer_list", "type_traits", "utility", "vector"})

    def test_the_runner_needs_no_vendors_header(self):
        own, foreign = reached_from("main.hpp")
        self.assertFalse(folders(own) & {"backend", "device", "dsl"})
        self.assertEqual([name for name in foreign if "cuda" in name or "hip" in name], [])

    def test_only_the_backend_and_one_header_ask_which_vendors_compiler_it_is(self):
        asking = re.compile(r"^\s*#\s*(el)?if.*(CUDA|NVCC|HIP|AMDGCN)", re.M)
        found = {header for header in self.headers if asking.search((ROOT / header).read_text())}
        self.assertEqual({header for header in found if not header.startswith(("backend/", "sim"))},
                         {"device/portability.hpp"})

    def test_only_its_own_header_reaches_the_simulator(self):
        for header in ["ktest.hpp", "main.hpp", "texture.hpp"]:
            self.assertNotIn("sim", folders(reached_from(header)[0]))

    def test_the_simulator_serves_programs_that_know_nothing_of_ktest(self):
        own, foreign = reached_from("sim.hpp")
        self.assertEqual(folders(own), {"binary", "core", "ptx", "sim", "support"})
        self.assertNotIn("doctest/doctest.h", foreign)

    def test_the_simulators_engine_knows_no_runtime(self):
        for header in self.headers:
            if header.startswith("sim/") and not header.startswith("sim/api/"):
                self.assertNotRegex(" ".join(includes(header)), "sim/api/|cuda", header)

    def test_no_header_is_left_over(self):
        reached = [reached_from(header)[0] for header in self.headers if "/" not in header]
        self.assertEqual(set(self.headers), set().union(*reached))
