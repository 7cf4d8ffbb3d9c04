"""Adds up the TAP reports of a build directory's last `meson test`.

usage: totals.py [--each] [--strict] BUILD_DIRECTORY
  --each    also prints each program's totals
  --strict  fails if a test was skipped for anything but a missing GPU, or if a test_*.py of selftest/ was not run
"""
import json
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

SELFTEST = Path(__file__).resolve().parents[1] / "selftest"
RUN_ELSEWHERE = {"test_toolchains"}  # by tools/test-packages
MISSING_GPU = re.compile(r"(^|not run: )no GPU\b")


def count(report: str, verdict: str) -> Counter[str]:
    """`verdict` is Meson's own, which also knows of crashes, timeouts and reports that were cut short."""
    counts: Counter[str] = Counter()
    for line in re.findall(r"^(?:not )?ok .*", report, re.MULTILINE):
        counts["failed" if line.startswith("not") else "skipped" if " # SKIP" in line else "passed"] += 1
    if verdict not in ("OK", "SKIP"):
        counts["failed"] = max(counts["failed"], 1)
    return counts


def describe(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[status]} {status}" for status in ("passed", "failed", "skipped"))


def find_gaps(tests: list[dict[str, Any]]) -> list[str]:
    """What the run left out, although this machine could have run it."""
    gaps = []
    for test in tests:
        skips = re.findall(r"^(?:ok .*|1\.\.0) # SKIP.*", test["stdout"], re.MULTILINE)
        gaps += [f"{test['name']}: {line}" for line in skips if not MISSING_GPU.search(line.split("# SKIP")[1].strip())]
        if not skips and not count(test["stdout"], test["result"]):
            gaps.append(f"{test['name']}: it reported no test")
    arguments = {word for test in tests for word in test["command"]} | RUN_ELSEWHERE
    return gaps + [f"{path} was not run" for path in sorted(SELFTEST.rglob("test_*.py")) if path.stem not in arguments]


def main(arguments: list[str]) -> None:
    total: Counter[str] = Counter()
    log = Path(arguments[-1], "meson-logs", "testlog.json")
    if not log.exists():
        sys.exit(f"no test has run in {arguments[-1]}")
    tests = [json.loads(line) for line in log.read_text().splitlines()]
    for test in tests:
        counts = count(test["stdout"], test["result"])
        total += counts
        if "--each" in arguments:
            print(f"{re.split(r' / |:', test['name'])[-1]}: {describe(counts)}")
    print(describe(total))
    if "--strict" in arguments and (gaps := find_gaps(tests)):
        sys.exit("\n  ".join(["only a missing GPU may leave a test out, but:", *gaps]))


if __name__ == "__main__":
    main(sys.argv[1:])
