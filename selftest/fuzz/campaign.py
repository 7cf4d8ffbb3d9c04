"""Runs fuzz targets one after the other, and says what each got. tools/fuzz starts it.

usage: campaign.py BUILD_DIRECTORY [SECONDS] [TARGET...]
"""
import hashlib
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from seeds import SOURCE, all_seeds

# Each target, and the headers whose string literals are the words of its language.
TARGETS = {
    "elf": "binary/nvidia/cubin.hpp binary/amd/code_object.hpp",
    "fat_binary": "binary/nvidia/fat_binary.hpp",
    "offload_bundle": "binary/amd/offload_bundle.hpp",
    "metadata_note": "binary/amd/code_object.hpp",
    "ptx": "ptx/*.hpp",
    "filecheck": "match/*.hpp",
    "suite_comments": "codegen/suites/*.hpp codegen/model/[av]*.hpp codegen/evaluate/dialect.hpp match/directive.hpp",
    "suppressions": "sim/tools/report/suppressions.hpp core/simulator_finding.hpp sim/model/source_name.hpp",
    "npy": "data/npy_impl.hpp",
    "records": "runner/report/record.hpp runner/report/result_builder.hpp",
    "readers": "codegen/snapshots/n*.hpp codegen/sources/diagnostics.hpp binary/amd/amdgcn.hpp binary/nvidia/sass.hpp "
               "binary/nvidia/ptxas_report.hpp binary/common/kernel_name.hpp support/json.hpp",
}


def dictionary(target: str) -> str:
    headers = [path for each in TARGETS[target].split() for path in sorted((SOURCE / "include/ktest").glob(each))]
    literals = {word for path in headers for word in re.findall(r'"(?:[^"\\\n]|\\["\\])+"', path.read_text())}
    return "".join(f"{word}\n" for word in sorted(literals) if len(word) <= 32)


def sow(built: Path, home: Path) -> None:
    """Gives each target a folder of inputs in `home`, and a dictionary beside it."""
    for target in TARGETS:
        (home / target).mkdir(parents=True, exist_ok=True)
        (home / f"{target}.dict").write_text(dictionary(target))
    for target, content in all_seeds(built):
        (home / target / hashlib.sha1(content).hexdigest()).write_bytes(content)


@dataclass
class Outcome:
    status: int
    log: str
    wall: float
    cpu: float

    def figure(self, pattern: str) -> int:
        return int(["0", *re.findall(pattern + r" *(\d+)", self.log)][-1])

    @property
    def executions(self) -> int:
        return self.figure("number_of_executed_units:")


def fuzz(program: Path, home: Path, target: str, *options: str) -> Outcome:
    """An input that fails is saved in `home`, under a name that starts with the target's."""
    command = [str(program), f"--target={target}", str(home / target), f"-dict={home / target}.dict", "-max_len=8192",
               "-timeout=25", "-malloc_limit_mb=512", "-print_final_stats=1", f"-artifact_prefix={home / target}-"]
    path = home / f"{target}.log"
    start, before = time.perf_counter(), os.times()
    with path.open("w") as log:
        done = subprocess.run(["env", "UBSAN_OPTIONS=print_stacktrace=1", *command, *options], stderr=log)
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Outcome(done.returncode, path.read_text(errors="replace"), time.perf_counter() - start, cpu)


def main(built: Path, arguments: list[str]) -> int:
    seconds = int(arguments.pop(0)) if arguments and arguments[0].isdigit() else 600
    if seconds == 0 or not set(arguments) <= set(TARGETS):
        sys.exit(f"usage: tools/fuzz [SECONDS] [TARGET...]\nSECONDS is 1 or more; the targets are {', '.join(TARGETS)}")
    home, program = built / "fuzzing", built / "selftest/fuzz/fuzz"
    sow(built.resolve(), home)
    failures = 0
    for target in arguments or TARGETS:
        outcome = fuzz(program, home, target, f"-max_total_time={seconds}")
        print(f"{target}: {outcome.executions:,} inputs in {outcome.wall:.0f} s, {outcome.cpu:.0f} s of CPU; "
              f"{outcome.figure('cov:')} edges reached", flush=True)
        if outcome.status != 0:
            failures += 1
            saved = " ".join(re.findall(r"Test unit written to (\S+)", outcome.log)[-1:])
            print(f"  FAILED: see {home / target}.log\n  again: {program} --target={target} {saved}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
