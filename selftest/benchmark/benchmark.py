"""Measures ktest beside its peers, in one run. tools/benchmark starts it; docs/benchmarks.md has the figures."""
import os
import sys
import tempfile

import author
import building
import device
import generated_code
import limits
import overheads
import simulation

BENCHMARKS = {
    "build": building.build_times,
    "compile": overheads.compile_time,
    "hip-compile": overheads.hip_compile_time,
    "runner": overheads.runner,
    "buffers": overheads.live_buffers,
    "data": overheads.data,
    "checks": generated_code.ptx_checks,
    "amdgcn": generated_code.amdgcn_checks,
    "suite": generated_code.compile_suite,
    "budgets": generated_code.budgets,
    "matcher": generated_code.matcher,
    "checkers": simulation.checkers,
    "simulator": simulation.simulator,
    "ml": simulation.machine_learning,
    "cutlass": simulation.cutlass,
    "hip": simulation.hip,
    "threads": simulation.threads,
    "contention": simulation.contention,
    "growth": simulation.growth,
    "tools": author.optional_tools,
    "tensors": author.tensors,
    "launches": device.launches,
    "device-tests": device.device_tests,
    "limits": limits.limits,
}


def main(names: list[str]) -> None:
    if not set(names) <= set(BENCHMARKS):
        sys.exit("usage: tools/benchmark " + " ".join(f"[{name}]" for name in BENCHMARKS))
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in names or BENCHMARKS:
            BENCHMARKS[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
