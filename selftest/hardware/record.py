"""Runs the probes of some topics, and writes each result to FOLDER/TOPIC.txt as it comes."""
import argparse
import concurrent.futures
import fnmatch
import math
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

from probes import Probe, Probes

END = "end: all was run"


def write_record(path: Path, heading: str, probes: list[Probe], deadline: float) -> list[str]:
    """Returns its lines. No probe starts after the deadline, and the record then has no `END`."""
    def ask(probe: Probe) -> list[str] | None:
        return probe[1]() if time.monotonic() < deadline else None

    lines = []
    is_whole = True
    with path.open("w", buffering=1) as file, concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        print(heading, file=file)
        for future in concurrent.futures.as_completed([pool.submit(ask, probe) for probe in probes]):
            answer = future.result()
            is_whole &= answer is not None
            for line in answer or []:
                print(line, file=file)
                lines.append(line)
    lines = sorted(lines) + [END] * is_whole
    path.write_text("".join(f"{line}\n" for line in [heading, *lines]))
    return lines


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", metavar="NAME", help="the device, for the heading; without it the simulator is asked")
    parser.add_argument("--seconds", type=float, default=math.inf, help="start no probe after so long")
    parser.add_argument("--only", metavar="PATTERN", action="append", help="run the probes whose names match")
    parser.add_argument("build", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("topics", nargs="+", choices=["answers", "layouts", "sweep", "twins", "sanitizer"])
    asked = parser.parse_args()
    deadline = time.monotonic() + asked.seconds
    heading = f"hardware: {asked.gpu}" if asked.gpu else "simulator: the default device"
    asked.folder.mkdir(parents=True, exist_ok=True)
    failures = []
    with tempfile.TemporaryDirectory() as scratch:
        source = Probes(asked.build.resolve(), Path(scratch), bool(asked.gpu), shutil.which("compute-sanitizer"))
        for topic in asked.topics:
            if topic == "sanitizer" and source.sanitizer is None:
                print("sanitizer: not recorded, since compute-sanitizer is not on PATH")
                continue
            probes = [probe for probe in source.topics[topic]()
                      if any(fnmatch.fnmatch(probe[0], pattern) for pattern in asked.only or ["*"])]
            lines = write_record(asked.folder / f"{topic}.txt", heading, probes, deadline)
            results = [line for line in lines if line != END]
            print(f"{topic}: {len(results)} results" + ("" if END in lines else ", and then the time ran out"))
            failures += [line for line in results
                         if ".failure: " in line or (topic == "twins" and not line.endswith(": passed"))]
    for line in failures:
        print("failed:", line)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
