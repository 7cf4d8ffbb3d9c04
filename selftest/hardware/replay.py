"""Compares a GPU's record with the simulator's."""
from dataclasses import dataclass

# The manual lists these as departures from a GPU.
DEPARTURES = {
    "device.attribute.13",  # the clock rate
    "pool.reserved_after_free_under_threshold",
}


@dataclass
class Comparison:
    differences: list[str]
    unrecorded: list[str]


def results_in(record: str, maker: str) -> dict[str, str]:
    """A last line that was cut short is left out."""
    heading, *lines = record.replace("\r\n", "\n").split("\n")
    if not heading.startswith(maker + ": "):
        raise ValueError(f"the record begins with {heading[:40]!r}, and not with '{maker}: '")
    results = {}
    for number, line in enumerate(lines[:-1], 2):
        name, separator, result = line.partition(": ")
        if not separator or name in results:
            raise ValueError(f"line {number} " + ("repeats a name" if separator else "is not 'name: result'"))
        results[name] = result
    results.pop("end", None)
    return results


def compare(from_gpu: str, from_simulator: str) -> Comparison:
    """A result that only the GPU has is ignored, since its test has changed, unless it is a program's failure."""
    theirs, ours = results_in(from_gpu, "hardware"), results_in(from_simulator, "simulator")
    if not theirs.keys() & ours.keys():
        raise ValueError("the record holds none of today's probes: record it again")
    compared = sorted(name for name in theirs.keys() - DEPARTURES if name in ours or name.endswith(".failure"))
    return Comparison([f"{name}: the GPU gave {theirs[name][:100]}, and the simulator {ours.get(name, 'none')[:100]}"
                       for name in compared if theirs[name] != ours.get(name)], sorted(ours.keys() - theirs.keys()))
