"""What the tests in data/tensor_tests.hpp must report. test_gpu.py and test_simulated.py hold their devices to it."""
import os
import pty
import re
import subprocess
import textwrap

from harness import SOURCE, TestCase, environment, program, results_of
from test_launch import Expectations, values_in

FAKE = program("data/tensors_on_fake_gpu")


class Tensors(Expectations):
    name = "data/tensors"
    dense_input = ["differ", "nan against 4"]
    padding = ['the tensor "k" was written in its padding',
               "after rows 0 to 1: rows have 4 elements, and their stride is 5"]
    overrun = ['the buffer "sums" was written past its end']

    def test_what_holds_passes(self):
        self.check_quietly_passed("copies in every layout", "describes its axes", "compares a user's numbers",
                                  "keeps rows that are larger than one copy", "is approximately right",
                                  "draws from a normal distribution")

    def test_the_layouts_break_wrong_assumptions(self):
        self.check("takes its input for dense", "failed", *self.dense_input, "--param='layout=padded(1)'",
                   "fails at layout = padded(1), padded(16); passes at dense, offset(1), offset(2), offset(16)")
        self.check("takes its input for aligned", "failed", "fails at layout = offset(1), offset(2); passes at")

    def test_a_stray_write_names_the_tensor_or_the_buffer(self):
        self.check("writes to its padding", "failed", *self.padding)
        self.check("overruns a named buffer", "failed", *self.overrun)

    def test_unwritten_rows_are_found_between_padding(self):
        self.check("leaves a row unwritten", "failed", "4 of 12 elements differ; 4 never written",
                   "first at [2, 0]: unwritten against 8", "wrong rows: 2\n", "wrong columns: all 4\n")

    def test_impossible_arguments_are_named(self):
        for name, cause in {"has too few values": "the shape [2, 3] has 6 elements, and it was given 5 values",
                            "has a negative size": "axis 1 has the size -3",
                            "has an absurd size": "too large for any device",
                            "has negative padding": "elements, not -1",
                            "lacks an axis": "a tensor of shape [2, 3] has no axis 2",
                            "has a negative deviation": "the deviation cannot be negative",
                            "has an empty tile": "ktest::edge_sizes was given 0",
                            "asks for too much coalescing": "write 0.9 for 90%"}.items():
            self.check(name, "failed", cause)

    def test_the_manual_quotes_a_mismatch_with_its_shape(self):
        (quoted,) = re.findall(r"^```\n( *1024 of 16384.*?)```", (SOURCE / "docs/tensors.md").read_text(), re.S | re.M)
        self.check("is wrong in a pattern", "failed", textwrap.indent(quoted, "    "))

    def test_each_axis_has_its_line_and_either_side_gives_the_shape(self):
        self.check("is wrong in one batch", "failed", "first at [1, 0, 1]: 1 against 0",
                   "wrong on axis 0: 1\n    wrong rows: 0, 2\n    wrong columns: 1\n",
                   "0 .+..\n      1 ....\n      2 .+..\n")

    def test_shapes_differ_only_where_elements_would_move(self):
        self.assertEqual(values_in(self.results["has another shape"]), ["the shapes differ: [3, 2] against [2, 3]"])

    def test_a_users_type_has_its_own_ulps_and_its_own_equality(self):
        self.check("finds a user's numbers wrong", "failed", "260 against 256, off by 2 ulps",
                   "1.5 against 1.25, off by 0.25", "at [0]: 1.5 against 2\n", "unwritten against unwritten")

    def test_approx_goes_by_the_type_and_matches_no_nan(self):
        text = self.results["is not approximately right"].text
        self.assertEqual(re.findall(r"tolerance is (\S{5})", text), ["0.001", "2e-07"])
        self.assertIn("1000000001 against 1000000000\n", text)
        self.assertEqual(text.count("a NaN matches nothing"), 2)

    def test_the_normal_data_of_a_seed_never_changes(self):
        self.check("prints normal values", "skipped", "0x1.523579c5ec539p-1 0x1.b26bb85189ea3p-1")

    def test_the_simulators_options_are_named_where_they_are_ignored(self):
        for name in ["no_bank_conflicts", "min_coalescing", "finite", "edge_groups"]:
            self.check("asks for the simulator", "passed", f"ktest::{name} needs the simulator")


class CudaTensors(Tensors):
    def test_fp8_and_the_narrow_tolerances(self):
        self.check_quietly_passed("agrees with CUDA on fp8 <__nv_fp8_e4m3>", "agrees with CUDA on fp8 <__nv_fp8_e5m2>",
                                  "compares fp8 in a kernel")
        self.check("finds numbers wrong in a kernel", "failed", "20 against 16, off by 2 ulps",
                   "1001.5 against 1000, off by 1.5 where the tolerance is 1.00001", "a NaN matches nothing")


class OnFakeGpu(Tensors, TestCase):
    command = [FAKE]

    def test_margins_show_the_worst_use_of_each_tolerance(self):
        (result,) = results_of(FAKE, "--test=is approximately right", "--show=margins").values()
        self.assertEqual(re.findall(r"used (\S+)% of its tolerance", result.text), ["93.2", "90.0", "95.0", "49.0"])
        self.expect(result, "passed", "of its tolerance at [2]: 100 against 100.00007")

    def test_the_map_has_colour_only_on_a_terminal(self):
        for variables, has_colour in [({"NO_COLOR": None}, True), ({"NO_COLOR": "1"}, False)]:
            reader, terminal = pty.openpty()
            subprocess.run([FAKE, "--test=is wrong in one batch"], stdout=terminal, timeout=60,
                           env=environment(TERM="xterm", **variables))
            text = os.read(reader, 1 << 16).decode()
            os.close(reader)
            os.close(terminal)
            self.assertIn("\033[32m.\033[0m\033[1;33m+\033[0m\033[32m..\033[0m" if has_colour else "0 .+..", text)

    def test_the_simulators_reports_need_it(self):
        (result,) = results_of(FAKE, "--test=describes its axes", "--show=memory").values()
        self.expect(result, "passed", "--show=memory needs the simulator")
