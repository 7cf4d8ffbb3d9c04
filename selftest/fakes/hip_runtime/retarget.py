"""Turns a file's optimised amdgcn IR into a library for the host, which the stand-in runtime loads.

usage: retarget.py INPUT.ll OUTPUT.so COMPILER...    (the compiler that wrote the IR)

Every instruction stays. Only what belongs to the target goes: address spaces, calling conventions and attributes. AMD's
intrinsics become calls into intrinsics.hpp, and those in which a wave's lanes meet are told their place in the code.
"""
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

Blocks = dict[str, list[str]]

FUNCTION = re.compile(r"^(define [^\n]*?@([\w.$]+)\(([^\n]*)\)[^\n]*\{)\n(.*?)^\}", re.M | re.S)
# All others that the stand-in has concern one lane alone.
MEETINGS = r"amdgcn_(?!workitem|workgroup|dispatch|implicitarg|mbcnt|image|rcp)\w+"
SHARED_BYTES = 65536

REWRITES = [
    (r"^(target |attributes |\$|@llvm\.).*\n", ""),
    (r"^(@\S+ = )external [^\n]*addrspace\(3\)[^\n]*",
     rf"\1internal addrspace(3) global [{SHARED_BYTES} x i8] undef, align 256"),
    (r",? comdat(\([^)]*\))?", ""),
    (r"^(@[^\n]*addrspace\(3\) global [^\n]*)", r'\1, section "lds"'),
    (r"(, align \d+|)(?:, | )addrspace\(\d+\)", r"\1"),
    (r"\baddrspacecast\b", "bitcast"),
    (r' syncscope\("[^"]*"\)| #\d+\b|\bexternally_initialized ', ""),
    (r'asm sideeffect "s_endpgm", ""', "@amdgcn_s_endpgm"),
    (r"@llvm\.trap\b", "@stand_in_trap"),
    (r"\bimmarg\b", ""),
    (r"\.sample\.lz\.", ".sample."),  # a texture has no level but zero
]


def for_the_host(text: str) -> str:
    # The text of an assertion may hold anything, so the rewrites do not get to see strings.
    strings: list[str] = re.findall(r' c"[^"]*"', text)
    text = re.sub(r' c"[^"]*"', "\0", text)
    for pattern, replacement in REWRITES:
        text = re.sub(pattern, replacement, text, flags=re.M)
    for node, register in re.findall(r'^(!\d+) = !\{!"(exec\w*)"\}', text, re.M):
        text, uses = re.subn(rf"@llvm\.read_register\.(i\d+)\(metadata {node}\)", f"@amdgcn_{register}()", text)
        text += f"declare {'i64' if register == 'exec' else 'i32'} @amdgcn_{register}()\n" if uses else ""
    text = re.sub(r"@llvm\.(amdgcn[\w.]*)", lambda name: "@" + name[1].removesuffix(".i32").replace(".", "_"), text)
    return re.sub("\0", lambda _: strings.pop(0), text)


def blocks_of(body: str) -> Blocks:
    """The first has no label."""
    _, *parts = re.split(r"^([\w.]*):.*\n", ":\n" + body, flags=re.M)
    return {label: lines.splitlines() for label, lines in zip(parts[::2], parts[1::2])}


def reachable(edges: dict[str, set[str]], start: str, within: set[str]) -> set[str]:
    """By one step or more."""
    found: set[str] = set()
    waiting = [start]
    while waiting:
        fresh = (edges[waiting.pop()] & within) - found
        found |= fresh
        waiting += fresh
    return found


def in_order(edges: dict[str, set[str]], first: str, within: set[str]) -> Iterator[tuple[str, set[str]]]:
    """Each block after all that leads to it, with the blocks of a loop together. After those its header comes once
    more, with the loop's blocks as the second of the pair."""
    within = within - {first}
    yield first, set()
    reach = {block: reachable(edges, block, within) for block in within}
    done = {first}
    # What leads to a block reaches all that the block does, and more unless they are in one loop.
    for block in sorted(within, key=lambda block: (-len(reach[block] | {block}), block)):
        if block in done:
            continue
        loop = {other for other in reach[block] if block in reach[other]}
        header = min(loop & set().union(*(edges[earlier] for earlier in done)), default=block)
        yield from in_order(edges, header, loop)
        if loop:
            yield header, loop
        done |= loop | {block}


def with_places(body: str, meets: re.Pattern[str]) -> str:
    """Numbers the calls in which lanes may meet. The lanes at the lowest place go first, so those that have parted
    meet again. At the top of a loop they wait at a place behind its end, for those that are still in its last turn."""
    blocks = blocks_of(body)
    edges = {label: set(re.findall(r"label %([\w.]+)", "\n".join(lines))) for label, lines in blocks.items()}
    places = iter(range(1 << 31))

    def placed(call: str) -> str:
        return f"  call void @stand_in_enter(i32 {next(places)})\n{call}\n  call void @stand_in_leave()"

    for label, loop in in_order(edges, "", set(blocks)):
        lines = blocks[label]
        if not loop:
            lines[:] = [placed(line) if meets.search(line) else line for line in lines]
        elif any(meets.search(line) for member in loop for line in blocks[member]):
            lines.insert(sum(" = phi " in line for line in lines), placed("  call void @amdgcn_wave_barrier()"))
    return "".join((f"{label}:\n" if label else "") + "\n".join(lines) + "\n" for label, lines in blocks.items())


def meeting_calls(text: str) -> re.Pattern[str]:
    """Matches a call of an intrinsic in which lanes meet, or of a function that leads to one."""
    names = {MEETINGS}
    while True:
        meets = re.compile(rf"\bcall .*@({'|'.join(names)})\(")
        found = {re.escape(name) for _, name, _, body in FUNCTION.findall(text) if meets.search(body)}
        if found <= names:
            return meets
        names |= found


def entry(name: str, parameters: str) -> str:
    """A function that takes a kernel's arguments as hipLaunchKernel does."""
    loads, arguments = [], []
    pieces = re.findall(r"\s*(.*?) %\d+(?:,|$)", parameters)
    for index, parameter in enumerate(pieces):
        (kind,) = re.findall(r'^(?:%"[^"]*"|<[^>]*>|\S+)', parameter)
        loads += [f"%slot{index} = getelementptr ptr, ptr %all, i32 {index}",
                  f"%address{index} = load ptr, ptr %slot{index}"]
        if "byref(" in parameter:
            arguments.append(f"ptr %address{index}")
        else:
            loads.append(f"%value{index} = load {kind}, ptr %address{index}, align 1")
            extension = "".join(re.findall(r" (?:signext|zeroext)\b", parameter))
            arguments.append(f"{kind}{extension} %value{index}")
    steps = [*loads, f"call void @{name}({', '.join(arguments)})", "ret void"]
    return f"define internal void @{name}.entry(ptr %all) {{\n" + "".join(f"  {step}\n" for step in steps) + "}\n"


def registration(symbols: dict[str, str]) -> str:
    """A constructor that hands the stand-in the module's kernels and variables, as a null-ended list of pairs."""
    names = "".join(f'@{name}.name = private constant [{len(name) + 1} x i8] c"{name}\\00"\n' for name in symbols)
    pairs = "".join(f"ptr @{name}.name, ptr @{target}, " for name, target in symbols.items())
    return f"""{names}@stand_in.symbols = private constant [{2 * len(symbols) + 1} x ptr] [{pairs}ptr null]
@stand_in.some_lds = internal global i8 0, section "lds"
@__start_lds = external hidden global i8
@__stop_lds = external hidden global i8
@llvm.global_ctors = appending global [1 x {{ i32, ptr, ptr }}]
  [{{ i32, ptr, ptr }} {{ i32 0, ptr @stand_in.add, ptr null }}]
define internal void @stand_in.add() {{
  call void @stand_in_add_module(ptr @stand_in.symbols, ptr @__start_lds, ptr @__stop_lds)
  ret void
}}
"""


def retarget(amdgcn: str) -> str:
    variables = re.findall(r"^@([\w.$]+) = .*\bexternally_initialized\b", amdgcn, re.M)
    text = for_the_host(amdgcn)
    kernels = {name: parameters for head, name, parameters, _ in FUNCTION.findall(text) if "amdgpu_kernel" in head}
    meets = meeting_calls(text)
    text = FUNCTION.sub(lambda function: "{}\n{}}}".format(
        function[1], with_places(function[4], meets) if meets.search(function[4]) else function[4]), text)

    # Two files may have a kernel or a variable of one name.
    linkage = r"(?:(?:internal|private|weak|weak_odr|linkonce_odr|protected|hidden|dso_local|amdgpu_kernel) )*"
    text = re.sub(rf"^(define |@\S+ = (?!external)){linkage}", r"\1internal ", text, flags=re.M)
    text += "".join(entry(name, parameters) for name, parameters in kernels.items())
    text += registration({name: name + ".entry" for name in kernels} | {name: name for name in variables})
    for function in ["stand_in_enter(i32)", "stand_in_leave()", "stand_in_add_module(ptr, ptr, ptr)",
                     "amdgcn_wave_barrier()", "amdgcn_s_endpgm()"]:
        text += "" if f"declare void @{function}" in text else f"declare void @{function}\n"
    return text


def main(source: str, output: str, *compiler: str) -> None:
    with tempfile.NamedTemporaryFile("w", suffix=".ll") as file:
        file.write(retarget(Path(source).read_text()))
        file.flush()
        # An optimiser would move the calls, which it cannot know to be the lanes' meetings.
        subprocess.run([*compiler, "-w", "-O0", "-shared", "-fPIC", file.name, "-o", output], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
