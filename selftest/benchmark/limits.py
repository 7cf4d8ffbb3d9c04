"""Time and memory at ten times the size, for each reader and each bounded record.

The readers run as their fuzz targets, built with no instrumentation.
"""
import ctypes
import functools
import struct
from collections.abc import Callable
from pathlib import Path

from measuring import CXX, SOURCE, build_runner, expect_all_passed, measure, medians, write
from seeds import fat_binary, record

HEAD = ".version 8.0\n.target sm_75\n"
SIZE = 2_000_000  # bytes, at the least

FLOODS = """#include <ktest/ktest.hpp>
#include <cstdio>
#include <cstdlib>
static const int size = std::atoi(std::getenv("SIZE"));
KTEST_HOST("prints") {
  for (int line = 0; line < size; ++line) std::printf("%0999d\\n", line);
  KTEST_CHECK(size > 0);
}
KTEST_DEVICE("fails", doctest::should_fail(), ktest::group_sizes(256), ktest::cover(size)) {
  KTEST_CHECK(ktest::rank() < 0);
}
"""


def filled(piece: str, size: int) -> str:
    """Copies of the piece, each with its number for # and the number before that for ~."""
    return "".join(piece.replace("#", str(index + 1)).replace("~", str(index)) for index in range(size // len(piece)))


def elf(size: int) -> bytes:
    count = size // 32
    names = b"".join(b"%07d\0" % index for index in range(count))
    symbols = b"".join(struct.pack("<IBxH16x", 8 * index, 0x12, 1) for index in range(count))
    sections = [(3, 192, len(names)), (2, 192 + len(names), len(symbols))]
    return (struct.pack("<6s34xQ12xHH", b"\x7fELF\2\1", 64, 2, 0)
            + b"".join(struct.pack("<4xI16xQQ24x", *section) for section in sections) + names + symbols)


def compressed(size: int) -> bytes:
    content = filled("add.s32 %r#, %r~, 1;\n", 10 * size).encode()
    room = ctypes.create_string_buffer(len(content))
    used = ctypes.CDLL("libzstd.so.1").ZSTD_compress(room, len(room), content, len(content), 1)
    return fat_binary(room.raw[:used], 0x8000, len(content))


def bundle(size: int) -> bytes:
    entry = struct.pack("<QQQ", 0, 8, 8) + b"a-gfx90a"
    return b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", size // len(entry)) + entry * (size // len(entry))


def note(size: int) -> bytes:
    content = b"\x82\xa1a" + b"\x91" * size + b"\0\xaeamdhsa.kernels\x90"
    return struct.pack("<III8s", 7, len(content), 32, b"AMDGPU") + content


def records(size: int) -> bytes:
    return b"".join(record(b"P", b"%d" % index, b"ret;") + record(b"M", b"a.cu", b"1", b"%d" % index, b"", b"", b"0")
                    for index in range(size // 70))


def amdgcn(size: int) -> str:
    """Each function takes the address of the next."""
    body = ["s_getpc_b64 s[0:1]", "s_add_u32 s0, s0, 28"] + ["s_nop 0"] * 6
    return "e" + "".join(f"\t{body[index % 8]} // {4 * index + 4:012X}: 0000001C\n" for index in range(size // 40))


# What is read, by which target, and an input of about that size. See reader_targets.hpp for a reader's first letter.
INPUTS: list[tuple[str, str, Callable[[int], str | bytes]]] = [
    ("ELF symbols", "elf", elf),
    ("zstd, to ten times that size", "fat_binary", compressed),
    ("entries of an offload bundle", "offload_bundle", bundle),
    ("nested MessagePack", "metadata_note", note),
    ("PTX functions in a chain of calls", "ptx", lambda n: HEAD + filled(".func f#() {\ncall f~;\nret;\n}\n", n)),
    ("nested PTX blocks", "ptx", lambda n: HEAD + ".entry k() " + "{" * (n // 2) + "}" * (n // 2)),
    ("a PTX initialiser", "ptx", lambda n: HEAD + ".global .b32 a[] = {" + filled("((#)), ", n) + "0};"),
    ("directives with variables", "filecheck",
     lambda n: filled("CHECK-LABEL: k#:\nCHECK: ld [[R:r[0-9]+]],\nCHECK: st [[R]];\n", n) + "\f"
     + filled("k#:\nld r#, [a+1024];\nadd r1, r2, r3, r4, r5, r6, r7\nst r#;\n", 2 * n)),
    ("one pattern on near misses", "filecheck",
     lambda n: "CHECK-NOT: add [[R:r[0-9]+]], [[R]];\f" + filled("add r#, r~;\n", n // 4)),
    ("one pattern on one line", "filecheck", lambda n: "CHECK-NOT: {{a.*[xy]}}\f" + "a" * n),
    ("suite comments", "suite_comments", lambda n: filled('f("#"); // CHECK: #\n', n) + '"' + '\\"' * (n // 10)),
    ("suppressions", "suppressions", lambda n: filled("data race: a::f#\n", n) + "\f_Z1fv"),
    ("a worker's listings and failures", "records", records),
    ("nested JSON", "readers", lambda n: 'a[{"a":' + "[" * (n // 2) + "]" * (n // 2) + "}]"),
    ("SASS in a chain of calls", "readers",
     lambda n: "df0\f" + filled(".section\t.text.f~,\n/*0000*/ CALL `(f#) ;\n", n)),
    ("AMDGCN in a chain of calls", "readers", amdgcn),
    ("a compiler's messages", "readers", lambda n: "f" + filled("a.cu(#): error: x\n  int x;\n      ^\n", n)),
    ("a snapshot of PTX", "readers", lambda n: "i" + filled("add.s32 %r#, %r~, 1;\n", n)),
    ("a snapshot of SASS", "readers", lambda n: "j" + filled("LDC R1, c[0x4][R#] ;\n", n)),
]


def compare(label: str, run: Callable[[int], float], size: int) -> None:
    """What a run of no size costs is taken off. `run` gives its CPU time, and leaves its peak in memory.txt."""
    peaks = {}

    def once(amount: int) -> float:
        seconds = run(amount)
        peaks[amount] = int(Path("memory.txt").read_text()) / 1024
        return seconds

    idle, small, large = medians(5, *(functools.partial(once, amount) for amount in (1, size, 10 * size)))
    print(f"{label}: {(small - idle) * 1e3:.0f} ms, and {(large - idle) / (small - idle):.1f} times that; "
          f"{peaks[size] - peaks[1]:.0f} MB, and {peaks[10 * size] - peaks[1]:.0f} MB", flush=True)


def cpu_of(*command: str, **variables: str) -> float:
    return measure("/usr/bin/time", "--format=%M", "--output=memory.txt", *command, status=0, **variables).cpu


def readers() -> None:
    measure("clang++-19", *CXX[1:], "-O1", "-c", f"{SOURCE}/selftest/fuzz/fuzz.cpp", "-o", "readers.o")
    measure("clang++-19", "-fsanitize=fuzzer", "readers.o", "-o", "readers")
    for label, target, make in INPUTS:
        for size in (1, SIZE, 10 * SIZE):
            content = make(size)
            Path(f"{size}.input").write_bytes(content.encode() if isinstance(content, str) else content)
        compare(label, lambda size: cpu_of("./readers", f"--target={target}", "-detect_leaks=0", f"{size}.input"), SIZE)


def floods() -> None:
    build_runner()
    source = write("floods.cpp", FLOODS)
    measure(*CXX, "-include", f"{SOURCE}/selftest/fakes/gpu/backend.hpp", "-O1", source, "main.o", "-o", "floods")

    def run(test: str, size: int) -> float:
        seconds = cpu_of("./floods", f"--test={test}", SIZE=str(size))
        expect_all_passed(1)
        return seconds

    compare("100 MB of a test's output", functools.partial(run, "prints"), 100_000)
    compare("a million threads that fail an assertion", functools.partial(run, "fails"), 1_000_000)


def limits() -> None:
    readers()
    floods()
