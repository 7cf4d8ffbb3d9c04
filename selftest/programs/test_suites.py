"""The example suites can fail: each, with one fault planted in a copy, gives the right report."""
import re

from harness import SOURCE, TestCase, build_simulated, results_of


class PlantedFaults(TestCase):
    def failures_of(self, suite, right, wrong, cut_at=None):
        """The failed tests' Results. What follows `cut_at` is left out, which only saves nvcc's time."""
        text = (SOURCE / "examples" / f"{suite}.cu").read_text()
        self.assertEqual(text.count(right), 1)
        copy = self.folder() / f"{suite}.cu"
        copy.write_text((text[:text.index(cut_at)] if cut_at else text).replace(right, wrong))
        results = results_of(build_simulated(copy))
        return {name: result for name, result in results.items() if result.status == "failed"}

    def test_a_broadcast_with_no_barrier(self):
        failed = self.failures_of("groups", "slot = value;\n  __syncthreads();", "slot = value;")
        self.assertEqual(list(failed), [f"a broadcast reaches every thread <{name}>" for name in ["signed char",
                                                                                                  "float",
                                                                                                  "longlong2"]])
        for result in failed.values():
            self.expect(result, "failed", re.compile("fails at group sizes .*33, .*1024; passes at 1"), "--seed=0")

    def test_an_encoding_that_misses_the_last_item(self):
        failed = self.failures_of("run_length_encode", "runs.data(), n, stream);\n  });\n  KTEST_CHECK_RANGE(runs",
                                  "runs.data(), n > 1 ? n - 1 : n, stream);\n  });\n  KTEST_CHECK_RANGE(runs",
                                  cut_at="// A tile is")
        self.assertEqual(len(failed), 3)
        self.expect(failed["equal elements are one run"], "failed", "KTEST_CHECK_RANGE(lengths",
                    "at [0]: 9999 against 10000")
        self.expect(failed["distinct elements are a run each"], "failed", "at [9999]: unwritten against 9999")

    def test_a_flush_in_the_middle_of_a_line(self):
        failed = self.failures_of("streams", 'out << "thread " << ktest::rank();',
                                  'out << "thread " << ktest::rank() << ktest::flush;')
        self.assertEqual(list(failed), ["no thread's text is mixed with another's"])
        self.expect(*failed.values(), "failed", "thread 0thread 1 of 2", "passes at 1\n")

    def test_a_softmax_that_does_not_subtract_the_maximum(self):
        failed = self.failures_of("machine_learning", "top = across_warp(top, fmaxf);", "top = 0;")
        self.assertEqual(len(failed), 1)
        self.expect(*failed.values(), "failed", "nan against", "fails at offset = 200; passes at 0")
