"""The record of a device's results, the simulator's findings about instructions, and what the forms leave out."""
import re

from harness import BUILD, SOURCE, TestCase, results_of

PROGRAMS = BUILD / "selftest" / "sim" / "instructions"
HARDWARE_RECORD = SOURCE / "selftest" / "instruction-record.txt"


def run_record_program(test, path):
    return results_of(PROGRAMS / "record_sim", f"--test={test}", env={"SELFTEST_RECORD": path})[test]


def sealed(lines):
    """These lines as a whole record, with the checksum that fits them."""
    text = "".join(line + "\n" for line in lines)
    state = 0xCBF29CE484222325
    for byte in text.encode():
        state = (state ^ byte) * 0x100000001B3 % 2**64
    return f"{text}end: {state:x}\n"


class Replaying(TestCase):
    def expect_pass(self, result):
        if result.status == "skipped":
            self.skipTest(result.text.strip())
        self.expect(result, "passed")


class Hardware(Replaying):
    def test_the_simulator_gives_what_a_gpu_recorded(self):
        if not HARDWARE_RECORD.exists():
            self.skipTest("no GPU's results are recorded: run tools/test-hardware on one")
        self.expect_pass(run_record_program("replay hardware", HARDWARE_RECORD))


class Record(Replaying):
    whole = None

    def setUp(self):
        self.path = self.folder() / "record.txt"
        if Record.whole is None:
            self.expect(run_record_program("record", self.path), "passed")
            Record.whole = self.path.read_text()

    def excerpt(self, opcode="mul.lo.u32", signature="2*u32"):
        """The two lines of the heading, the operands of one form, and its results."""
        lines = self.whole.split("\n")
        return lines[:2] + [next(line for line in lines if line.startswith(start))
                            for start in (f"operands {signature}:", opcode + "#")]

    def replay(self, text, test="replay"):
        self.path.write_bytes(text.encode())
        return run_record_program(test, self.path)

    def test_a_record_replays(self):
        self.assertRegex(self.whole, r"\Aktest instruction record 1\nsimulator: .*H100.*, sm_90\n")
        self.expect_pass(self.replay(self.whole))

    def test_a_record_holds_its_own_operands(self):
        lines = self.excerpt()
        lines[2:] = ["operands 2*u32: 6 7 ffffffff 2", lines[3].split()[0] + " 2a fffffffe"]
        self.expect(self.replay(sealed(lines)), "passed")

    def test_line_ends_and_blanks_change_nothing(self):
        for line_end in ["\r\n", "\r", " \t\n", "\n \n"]:
            self.expect(self.replay(sealed(self.excerpt()).replace("\n", line_end)), "passed")

    def test_one_wrong_bit_of_an_exact_form_fails(self):
        lines = self.excerpt("add.rn.f32", "2*f32")
        lines[2:] = ["operands 2*f32: 3f800000 3f800000", lines[3].split()[0] + " 40000001"]
        self.expect(self.replay(sealed(lines)), "failed", "add.rn.f32", "d0 is 0x40000000 (2), not 0x40000001")

    def test_an_approximation_may_differ_only_within_its_error(self):
        def replay_with(result):
            lines = self.excerpt("ex2.approx.f32", "approximate f32")
            lines[2:] = ["operands approximate f32: 3f800000", lines[3].split()[0] + " " + result]
            return self.replay(sealed(lines))

        self.expect_pass(replay_with("40000002"))
        self.expect(replay_with("40000003"), "failed", "ex2.approx.f32", "recorded = true", "not 2 +- 4.77e-07")

    def test_the_products_of_another_architecture_are_held_to_its_model(self):
        lines = self.excerpt("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32",
                             "product of 6*f16<128 4*f32<65536")
        for architecture, status in [("sm_90", "passed"), ("sm_100", "passed"), ("sm_80", "failed")]:
            lines[1] = "simulator: an invented device, " + architecture
            self.expect(self.replay(sealed(lines)), status)

    def test_the_simulators_record_does_not_pass_for_hardwares(self):
        text = sealed(self.excerpt())
        self.expect(self.replay(text, "replay hardware"), "failed", "the simulator made this record")
        relabelled = text.replace("simulator:", "hardware:")
        self.expect(self.replay(relabelled, "replay hardware"), "failed", "changed after it was made")

    def test_a_record_that_lacks_forms_says_so(self):
        lines = self.excerpt()
        lines[1] = "hardware: an invented device"
        self.expect(self.replay(sealed(lines), "replay hardware"), "skipped", "forms are not in the record")

    def test_a_damaged_record_fails_with_the_cause(self):
        heading, device, operands, results = lines = self.excerpt()
        text = sealed(lines)
        for damaged, cause in [
            ("", "line 1: the record is cut short"),
            (text[:text.index("end:")], "line 4: the record is cut short"),
            (text[:text.index("end:") - 20], "line 4: the record is cut short"),
            (text[:-4], "line 5: the checksum is wrong"),
            (text.replace(results, results + "0"), "line 5: the checksum is wrong"),
            (text + text, "line 5: something follows the end"),
            ("date: 2026-01-01\n", "line 1: this is no instruction record"),
            (sealed([heading.replace("1", "2"), *lines[1:]]), "line 1: its version is '2', not 1"),
            (sealed([heading, operands, results]), "line 2: it does not say what made it"),
            (sealed([heading, device]), "line 3: it holds no results"),
            (sealed([heading, device, results]), "line 3: its results do not match the operands '2*u32'"),
            (sealed([heading, device, operands, results + " 0"]), "line 4: its results do not match"),
            (sealed([heading, device, operands + " x", results]), "line 3: value 33 is no hexadecimal number"),
            (sealed([*lines, "operands 2*u32: 1 2"]), "line 5: it repeats an earlier line's name"),
            (sealed([*lines, results]), "line 5: it repeats an earlier line's name"),
            (sealed([*lines[:3], re.sub("#[0-9a-f]+", "#0", results)]), "line 4: the record is stale"),
        ]:
            with self.subTest(cause=cause):
                self.expect(self.replay(damaged), "failed", cause)

    def test_a_file_that_cannot_be_opened_fails(self):
        for test, verb in [("replay", "read"), ("record", "write")]:
            self.expect(run_record_program(test, self.path / "absent"), "failed", f"cannot {verb} {self.path}/absent")


class Forms(TestCase):
    def test_every_instruction_that_computes_has_a_form(self):
        """The page is made from the simulator's table, and another test holds it to that."""
        page = (SOURCE / "docs" / "simulator-instructions.md").read_text()
        texts = re.findall(r'"(.*)"  // the form$', (PROGRAMS / "kernels.cu").read_text(), re.MULTILINE)
        tested = {name for text in texts for name in re.findall(r"(?:^|[;}] )(\w+)\.", text)}
        # A form is one warp's work on registers. Those that need a warpgroup and shared memory have their own cases.
        tested.update(re.findall(r"(\w+)\.mma_async", (SOURCE / "selftest/sim/hopper/product_cases.hpp").read_text()))
        for family in ["Arithmetic", "Comparison and selection", "Logic and shifts", "Bit fields", "Conversion",
                       "Video", "Matrices"]:
            section = page.split(f"## {family}\n")[1].split("## ")[0]
            listed = re.findall(r"^In every form: .*|^\| `\w+`", section, re.MULTILINE)
            names = set(re.findall(r"`(\w+)`", "".join(listed)))
            self.assertTrue(names, family)
            self.assertEqual(names - tested, set(), family)

    def test_a_missing_reference_is_a_named_skip(self):
        results = results_of(PROGRAMS / "without_mpfr_sim", "-tc=carries*,approximations*,*sm_89*")
        self.expect(results.pop("carries match plain C++"), "passed")
        self.assertEqual(len(results), 2)
        for result in results.values():
            self.expect(result, "skipped", "needs MPFR")


class Findings(TestCase):
    def test_what_is_not_modelled_or_not_allowed_is_named(self):
        expected = {
            "unknown instruction": ["unsupported: vmad.u32.u32.u32"],
            "unknown modifier": ["unsupported: fma.rn.oob.f16x2", ".oob is not modelled"],
            "unknown type": ["unsupported: mma.sync", "not modelled for this type"],
            "unknown shape": ["unsupported: wmma.load", "shape"],
            "half a warp": ["unsupported: a matrix instruction on 16 lanes"],
            "row beyond the end": ["out-of-bounds: read of 16 bytes", "at offset 512"],
            "row in global memory": ["out-of-bounds", "outside shared memory"],
            "stride too long": ["out-of-bounds: write of 16 bytes", "at offset 528"],
            "misaligned row": ["misaligned: write of 16 bytes", "multiple of 16"],
            "misaligned fragment": ["misaligned: read of 4 bytes", "at offset 2"],
        }
        results = results_of(PROGRAMS / "findings_sim")
        self.assertEqual(results.keys(), expected.keys())
        for name, parts in expected.items():
            with self.subTest(name):
                self.expect(results[name], "failed", *parts)
