"""What is asked of a GPU. A probe runs one program, on the GPU or on the simulator, and gives lines `name: result`."""
import functools
import os
import re
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Probe = tuple[str, Callable[[], list[str]]]

TESTS_OF_FINDINGS = ["barriers", "cluster_bugs", "findings", "hopper_bugs", "race_advice", "races", "signals", "strict",
                     "unset_variables", "unwritten"]
SANITIZER_TOOLS = {"data race": "racecheck", "uninitialised": "initcheck", "barrier misuse": "synccheck",
                   "out-of-bounds": "memcheck", "misaligned": "memcheck", "use-after-free": "memcheck"}
FINDING = re.compile(rf"^(?: *\S+:\d+: )?({'|'.join(SANITIZER_TOOLS)}|deadlock|unsupported): ", re.M)


@dataclass(frozen=True)
class Program:
    """Paths in the build directory."""
    on_gpu: str
    on_simulator: str


def with_twin(path: str) -> Program:
    return Program(path, path + "_sim")


ANSWERS = with_twin("selftest/hardware/answers")
SWEEP_COST = with_twin("selftest/hardware/sweep_cost")
LAYOUTS = with_twin("selftest/sim/hopper/layouts")
REPLAY = with_twin("selftest/sim/hopper/replay")
ORDERS = Program("selftest/sim/streams/orders_on_gpu", "selftest/sim/streams/orders")
EXAMPLES = [with_twin("examples/hidden_bugs"), with_twin("examples/hopper_product")]


@dataclass(frozen=True)
class Command:
    program: Program
    arguments: tuple[str, ...] = ()


@dataclass(frozen=True)
class Outcome:
    status: int | None  # None after the time limit
    out: str
    err: str
    seconds: float

    def failure(self) -> str:
        last_line = (self.out.strip() or self.err.strip()).rpartition("\n")[2]
        return "timed out" if self.status is None else f"status {self.status}, {last_line[:200]}"

    def finding(self) -> str | None:
        found = FINDING.search(self.err + self.out)
        return found[1] if found else None


def run(*words: str | Path, seconds: float = 20, **variables: str) -> Outcome:
    """Lazy loading would make a kernel that waits for another one hang."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("KTEST_")}
    start = time.monotonic()
    # timeout also ends the children, such as the program under compute-sanitizer.
    done = subprocess.run(["timeout", "--signal=KILL", str(seconds), *words], stdin=subprocess.DEVNULL,
                          env=inherited | {"CUDA_MODULE_LOADING": "EAGER"} | variables, capture_output=True, text=True,
                          errors="replace")
    elapsed = time.monotonic() - start
    return Outcome(None if elapsed >= seconds else done.returncode, done.stdout, done.stderr, elapsed)


class Probes:
    """Each of `topics` lists its probes. Without `is_gpu` the simulator stands in for the GPU."""

    def __init__(self, build: Path, scratch: Path, is_gpu: bool, sanitizer: str | None) -> None:
        self.build, self.scratch, self.is_gpu, self.sanitizer = build, scratch, is_gpu, sanitizer
        self.simulated: dict[Command, Outcome] = {}
        self.topics = {"answers": self.answers, "layouts": self.layouts, "sweep": self.sweep, "twins": self.twins,
                       "sanitizer": self.verdicts}

    def words_of(self, command: Command) -> list[str]:
        program = command.program
        return [str(self.build / (program.on_gpu if self.is_gpu else program.on_simulator)), *command.arguments]

    def simulate(self, command: Command) -> Outcome:
        if command not in self.simulated:
            self.simulated[command] = run(self.build / command.program.on_simulator, *command.arguments, seconds=5)
        return self.simulated[command]

    def listing(self, program: Program, *arguments: str) -> list[str]:
        done = run(self.build / program.on_simulator, *arguments)
        if done.status != 0:
            raise RuntimeError(f"{program.on_simulator} lists nothing: {done.failure()}")
        return done.out.splitlines()

    def printed(self, name: str, command: Command, pattern: str = ".*: .*") -> Probe:
        """The lines of its output that match."""
        def ask() -> list[str]:
            done = run(*self.words_of(command))
            lines = re.findall(f"^{pattern}$", done.out, re.M)
            return lines if done.status == 0 and lines else [*lines, f"{name}.failure: {done.failure()}"]

        return name, ask

    def answers(self) -> list[Probe]:
        return [self.printed(topic, Command(ANSWERS, (topic,))) for topic in self.listing(ANSWERS)]

    def layouts(self) -> list[Probe]:
        return [self.printed(name, Command(LAYOUTS, (name,))) for name in self.listing(LAYOUTS, "--list")]

    def sweep(self) -> list[Probe]:
        flags = ("--no-capture", "--require-gpu") if self.is_gpu else ("--no-capture",)
        return [self.printed("sweep", Command(SWEEP_COST, flags), r"\d+ launches: .*")]

    @functools.cached_property
    def launches(self) -> dict[str, Command]:
        """Those of the engine's tests of findings, which are PTX text."""
        files = ",".join(f"*/{name}.hpp" for name in TESTS_OF_FINDINGS)
        done = run(self.build / "selftest/sim/engine/engine", f"--source-file={files}", seconds=300,
                   SELFTEST_CASES=str(self.scratch))
        if done.status != 0:
            raise RuntimeError(f"the engine's tests fail: {done.failure()}")
        titles = {path: path.read_text().partition("\n")[0][2:].replace(": ", ", ")
                  for path in self.scratch.glob("*.case")}
        return dict(sorted((f"{title} #{path.stem[:8]}", Command(REPLAY, (str(path),)))
                           for path, title in titles.items()))

    def orders(self, form: str) -> dict[str, Command]:
        """Those that test the simulator's own machinery are left out."""
        return {f"orders {name}": Command(ORDERS, (name, form)) for name in self.listing(ORDERS)
                if not name.startswith(("generated_", "probe_"))}

    def twins(self) -> list[Probe]:
        """What passes on the simulator has to pass on a GPU."""
        def ask(name: str, command: Command) -> list[str]:
            if self.simulate(command).status != 0:
                return []
            done = run(*self.words_of(command))
            return [f"{name}: {'passed' if done.status == 0 else done.failure()}"]

        commands = self.orders("mended") | self.launches
        return [(name, functools.partial(ask, name, command)) for name, command in commands.items()]

    def verdicts(self) -> list[Probe]:
        """What compute-sanitizer says of each bug, with the tool for the kind that the simulator reports."""
        def ask(name: str, command: Command) -> list[str]:
            ours = self.simulate(command)
            kind = ours.finding()
            if kind not in SANITIZER_TOOLS or self.sanitizer is None:
                return []
            tool = SANITIZER_TOOLS[kind]
            theirs = run(self.sanitizer, "--tool", tool, "--report-api-errors", "no", *self.words_of(command))
            summary = re.search(r"^=+ \w+ SUMMARY: (.*)", theirs.out + theirs.err, re.M)
            return [f"{name}: {kind} in {ours.seconds:.2f} s; {tool} in {theirs.seconds:.2f} s, "
                    f"{summary[1] if summary else theirs.failure()}"]

        bugs = {name: Command(program, ("--no-isolation", "--no-skip", f"--test={name}"))
                for program in EXAMPLES for name in self.listing(program, "--no-skip", "--list")}
        commands = bugs | self.orders("buggy") | self.launches
        return [(name, functools.partial(ask, name, command)) for name, command in commands.items()]
