"""Adds up the TAP reports of a build directory's last `meson test`.

usage: totals.py [--each] BUILD_DIRECTORY
"""
import json
import re
import sys
from collections import Counter
from pathlib import Path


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


def main(arguments: list[str]) -> None:
    total: Counter[str] = Counter()
    log = Path(arguments[-1], "meson-logs", "testlog.json")
    for line in log.read_text().splitlines():
        test = json.loads(line)
        counts = count(test["stdout"], test["result"])
        total += counts
        if "--each" in arguments:
            print(f"{re.split(r' / |:', test['name'])[-1]}: {describe(counts)}")
    print(describe(total))


if __name__ == "__main__":
    main(sys.argv[1:])
