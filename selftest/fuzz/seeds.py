"""The first inputs of each fuzz target, cut from the examples and from the objects that a build made of them."""

import re
import struct
import subprocess
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
SUITE = SOURCE / "examples/compile_suite"

# The name of a target, and an input for it.
Seeds = Iterator[tuple[str, bytes]]

# In the order of the table in reader_targets.hpp.
READERS = "json words ptxas sass amdgcn diagnostics names difference ptx_view sass_view amdgcn_view ir_view messages"


def for_reader(name: str, *parts: bytes) -> tuple[str, bytes]:
    return "readers", bytes([ord("a") + READERS.split().index(name)]) + b"\f".join(parts)


def output_of(*command: str | Path, folder: Path | None = None, check: bool = True) -> bytes:
    return subprocess.run(command, cwd=folder, check=check, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout


def section(elf: bytes, wanted: bytes) -> bytes:
    (table,) = struct.unpack_from("<Q", elf, 40)
    count, names = struct.unpack_from("<HH", elf, 60)
    headers = [struct.unpack_from("<I20xQQ", elf, table + 64 * index) for index in range(count)]
    [(start, size)] = [place for name, *place in headers if elf.startswith(wanted + b"\0", headers[names][1] + name)]
    return elf[start:][:size]


def from_nvidia(built: Path, scratch: Path) -> Seeds:
    """The kernels of one small example, in every form that they take."""
    example = built / "examples/generated_code.p/generated_code.cu.o"
    yield "fat_binary", section(example.read_bytes(), b".nv_fatbin")
    module = output_of("cuobjdump", "-ptx", example)
    head = b".version 8.0\n.target sm_75\n.address_size 64\n"
    for function in re.findall(rb"(?ms)^[.\w ]*\.(?:entry|func) [^;{]*\{.*?^\}|^\.(?:global|const)[^\n]*", module):
        yield "ptx", head + function
        yield for_reader("ptx_view", function)
    yield "ptx", head + b".global .v2 .u64 a[][2] = {{{1 << 2, -0x1U}, {generic(a) + 4, 0xFF(a)}}}, b = 1 ? 0f0 : 1e3;"
    for name in sorted(set(re.findall(rb"_Z\w+", module))):
        yield for_reader("names", name)
        yield "suppressions", b"version 1\n# why\ndata race: *\nuninitialised: a::*<*>\nbarrier misuse: copy\n\f" + name

    source = SUITE / "control_flow/noinline_call.cu"
    yield for_reader("ptxas", output_of("nvcc", "-fatbin", "-lineinfo", "-Xptxas=-v", "--keep", source, folder=scratch))
    [cubin], [ptx] = scratch.glob("*.cubin"), scratch.glob("*.ptx")
    yield "elf", cubin.read_bytes()
    yield "ptx", ptx.read_bytes()
    yield "fat_binary", (scratch / "noinline_call.fatbin").read_bytes()
    listing = output_of("nvdisasm", "-c", cubin)
    yield for_reader("sass", re.findall(rb"\.text\.(\w+)", listing)[0], listing)
    yield for_reader("sass_view", re.sub(rb"/\*\w+\*/", b"", listing))


def fat_binary(packed: bytes, flags: int, size: int) -> bytes:
    """With one compressed image of PTX."""
    image = struct.pack("<HHIQIIII8xQ8xQ", 1, 0, 64, len(packed), len(packed), 0, 0, 75, flags, size) + packed
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(image)) + image


def from_amd(scratch: Path) -> Seeds:
    """clang alone does for this, so that it needs no ROCm."""
    source = SUITE / "other_compilers/address_spaces.cl"
    compile_it = ["clang-19", "--target=amdgcn-amd-amdhsa", "-nogpulib", "-O2", str(source)]
    yield for_reader("ir_view", output_of(*compile_it, "-g", "-S", "-emit-llvm", "-o-"))
    for processor in "gfx90a", "gfx1030":
        path = scratch / f"{processor}.o"
        output_of(*compile_it, f"-mcpu={processor}", "-c", "-o", path)
        code = path.read_bytes()
        yield "elf", code
        yield "metadata_note", section(code, b".note")
        listing = output_of("llvm-objdump-19", "-d", path)
        yield for_reader("amdgcn", listing)
        yield for_reader("amdgcn_view", listing)
        bundler = ["clang-offload-bundler-19", "--type=o", "--input=/dev/null", f"--input={path}", "--output=-"]
        bundler.append(f"--targets=host-x86_64-unknown-linux,hipv4-amdgcn-amd-amdhsa--{processor}")
        bundle = output_of(*bundler)
        yield "offload_bundle", bundle
        yield "offload_bundle", output_of(*bundler, "--compress")
        packed = zlib.compress(bundle)
        yield "offload_bundle", struct.pack("<4sHHI8x", b"CCOB", 1, 0, len(bundle)) + packed
        yield "offload_bundle", struct.pack("<4sHHQQ8x", b"CCOB", 3, 0, 32 + len(packed), len(bundle)) + packed


def from_sources(built: Path) -> Seeds:
    stored = [path.read_bytes() for path in sorted(SUITE.rglob("*.ptx"))]
    for index, text in enumerate(stored):
        yield "ptx", text
        yield "fat_binary", fat_binary(b"\xF0\x55" + text[:100], 0x2000, 100)  # LZ4, as from CUDA 12
        yield for_reader("difference", text, stored[index - 1])
    for path in sorted(SUITE.rglob("*.c[ul]")):
        yield "suite_comments", path.read_bytes()
        directives = re.findall(rb"// ((?:CHECK|SM\d)\S*:.*\n)", path.read_bytes())
        yield "filecheck", b"".join(directives) + b"\f" + re.sub(rb"\S+: |[][{}]", b"", b"".join(directives))
    # The matcher's own tests use every part of the language.
    literal = rb'"((?:[^"\\\n]|\\.)*)"'
    tests = (SOURCE / "selftest/unit/match/match.cpp").read_bytes()
    for pair in re.findall(rb"\(\s*" + literal + rb",\s*" + literal, tests):
        yield "filecheck", b"\f".join(pair).decode("unicode_escape").encode("latin-1", "replace")
    messages = output_of("clang-19", "-fsyntax-only", "-xc", SUITE / "must_fail/static_assertion.cu", check=False)
    yield for_reader("diagnostics", messages)
    yield for_reader("messages", messages)
    commands = (built / "compile_commands.json").read_bytes().split(b"},")[0] + b"}]"
    yield for_reader("json", commands)
    yield for_reader("words", commands)


def record(kind: bytes, *fields: bytes) -> bytes:
    """As runner/report/record.hpp encodes it."""

    def sized(content: bytes) -> bytes:
        return struct.pack("=I", len(content)) + content

    return b"\x1e" + kind + sized(b"".join(map(sized, fields)))


def records() -> Seeds:
    """A sweep with one failure, and every other kind of event."""
    events = (
        "I 60000 1,J,K,L,R 0 size 32 0,S 1,R 0 size 7 1,R 1 n 4 0,M a.cu 7 CHECK(a==b) 4==7 thread(0) 1 .+#,S 1,S 2,"
        "O remark,P title text,Q a.ptx ret;,N reason,T 0 1 0 2 1 0 0,U reason,V --param=n=4,W 2 0 5,"
        "X a.cu 7 late detail thread(0) 1 .,Y 1,Z"
    ).split(",")
    encoded = [record(*each.encode().split()) for each in events]
    yield from (("records", b"".join(encoded[first:])) for first in range(len(encoded)))


def arrays() -> Seeds:
    for version, kind, order, shape in [(1, "<f4", False, (2, 3)), (2, ">i8", True, (3, 1, 2)), (3, "|b1", False, ()),
                                        (1, "<c16", True, (2,)), (1, "<f16", False, (0, 4))]:
        header = repr({"descr": kind, "fortran_order": order, "shape": shape}).encode() + b"\n"
        length = struct.pack("<H" if version == 1 else "<I", len(header))
        yield "npy", b"\x93NUMPY" + bytes([version, 0]) + length + header + bytes(range(48))


def all_seeds(built: Path) -> Seeds:
    with tempfile.TemporaryDirectory() as scratch:
        yield from from_nvidia(built, Path(scratch))
        yield from from_amd(Path(scratch))
    yield from from_sources(built)
    yield from records()
    yield from arrays()
