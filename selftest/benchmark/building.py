"""How long ktest itself takes to compile, against doctest's implementation."""
import functools

from measuring import CXX, NVCC, SOURCE, measure, medians, write

HOT_LEVELS = {"runner": "-O1", "codegen": "-O1", "engine": "-O2", "device": "-O2", "hip": "-O2"}  # as in meson.build


def build_times() -> None:
    peer = write("doctest.cpp", "#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n#include <doctest/doctest.h>\n")
    commands = {"main.hpp": [*CXX, f"{SOURCE}/src/main.cpp"], "sim.hpp": [*NVCC, f"{SOURCE}/src/sim.cpp"]}
    for part in sorted((SOURCE / "src/parts").glob("*/*.cpp")):
        level = HOT_LEVELS[part.parent.name] if part.name.startswith("hot_") else "-O0"
        commands[f"{part.parent.name}/{part.name}"] = [*(CXX if part.parent.name == "hip" else NVCC), level, str(part)]

    def cpu_to_compile(command: list[str]) -> float:
        return measure(*command, "-c", "-o", "part.o").cpu

    every = [[*CXX, peer], *commands.values()]
    unit, *others = medians(3, *(functools.partial(cpu_to_compile, each) for each in every))
    print(f"doctest's implementation compiles in {unit:.1f} s")
    for name, seconds in zip(commands, others):
        print(f"  {name}: {seconds:.1f} s; ratio {seconds / unit:.1f}")
