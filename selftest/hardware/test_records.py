"""Replays what a GPU has recorded, and tests the recording with the simulator in the GPU's place."""
import os
import sys
import time

from harness import BUILD, SOURCE, TestCase, run
from probes import ORDERS
from probes import run as run_probe
from record import END, write_record
from replay import compare

RECORDED = SOURCE / "selftest" / "recorded"


class Recorder(TestCase):
    def record(self, *words, build=BUILD, env=None):
        """The run, and the text of each record."""
        folder = self.folder()
        flags = [word for word in words if word.startswith("--")]
        done = run(sys.executable, SOURCE / "selftest" / "hardware" / "record.py", *flags, build, folder,
                   *[word for word in words if word not in flags], env=env, timeout=800)
        return done, {path.stem: path.read_text() for path in folder.iterdir()}


class Hardware(Recorder):
    def replay(self, topic, device=""):
        path = RECORDED / f"{topic}.txt"
        if not path.exists() or device not in path.read_text().partition("\n")[0]:
            self.skipTest(f"no GPU {device and f'that is an {device} '}has recorded this: run tools/test-hardware")
        found = compare(path.read_text(), self.record(topic)[1][topic])
        self.assertEqual(found.differences, [])
        if found.unrecorded:
            self.skipTest(f"no GPU has recorded {len(found.unrecorded)} of the results; the others match")

    def test_the_runtime_answers_as_an_h100_does(self):
        self.replay("answers", "H100")

    def test_each_box_and_product_is_what_a_gpu_gave(self):
        self.replay("layouts")

    def test_each_twin_passed_on_a_gpu(self):
        self.replay("twins")


class Recording(Recorder):
    def test_each_answer_is_recorded_once_and_a_wrong_one_is_found(self):
        done, records = self.record("answers")
        self.assertEqual(done.status, 0, done)
        ours = records["answers"]
        self.assertGreater(ours.count("\n"), 500)
        theirs = ours.replace("simulator: ", "hardware: ", 1)
        self.assertEqual(compare(theirs, ours).differences, [])
        changed = theirs.replace("free.twice: cudaErrorInvalidValue", "free.twice: cudaSuccess")
        self.assertEqual(compare(changed, ours).differences,
                         ["free.twice: the GPU gave cudaSuccess, and the simulator cudaErrorInvalidValue"])

    def test_twins_and_bugs_are_told_apart(self):
        sanitizer = self.toolkit(**{"compute-sanitizer": 'echo "========= ERROR SUMMARY: ran $2 on ${5##*/}"'})
        done, records = self.record(
            "--only=load.multicast", "--only=sweep", "--only=orders stream_event", "--only=a memset covers *",
            "--only=wgmma needs a proxy fence*", "--only=a tile may be read only*", "layouts", "sweep", "twins",
            "sanitizer", env={"PATH": f"{sanitizer}/bin:{os.environ['PATH']}"})
        self.assertEqual(done.status, 0, done)
        self.assertEqual(records["layouts"].splitlines()[1:], ["load.multicast: as expected", END])
        self.assertRegex(records["sweep"], r"\n13 launches: \d+ us in a sweep, \d+ us bare, ratio")
        self.assertRegex(records["twins"], r"\na tile may be .*: passed\norders stream_event: passed\n"
                                           rf"wgmma needs .*: passed\n{END}\n")
        self.assertRegex(records["sanitizer"], r"\na memset covers a quarter: uninitialised in [\d.]+ s; initcheck in "
                                               r"[\d.]+ s, ran initcheck on hidden_bugs_sim\na tile")
        self.assertRegex(records["sanitizer"], r"\nwgmma needs .*: barrier misuse .* ran synccheck on replay_sim\n")
        self.assertRegex(records["sanitizer"], r"\norders stream_event: data race .* ran racecheck on orders\n")

    def test_a_twin_that_fails_on_the_gpu_fails_the_run(self):
        build = self.tree({ORDERS.on_gpu: "#!/bin/sh\necho wrong: the sum; exit 1\n",
                           "selftest/sim/engine/engine": "#!/bin/sh\n"})
        for script in [ORDERS.on_gpu, "selftest/sim/engine/engine"]:
            (build / script).chmod(0o755)
        (build / ORDERS.on_simulator).symlink_to(BUILD / ORDERS.on_simulator)
        done, records = self.record("--gpu=a stand-in", "--only=orders stream_event", "twins", build=build)
        self.assertEqual(done.status, 1, done)
        self.assertEqual(records["twins"],
                         f"hardware: a stand-in\norders stream_event: status 1, wrong: the sum\n{END}\n")

    def test_a_result_is_written_as_it_comes(self):
        path = self.folder() / "record.txt"

        def wait_for_first():
            for _ in range(3000):
                if "first: 1\n" in path.read_text():
                    return ["second: saw it"]
                time.sleep(0.01)
            return []

        probes = [("first", lambda: ["first: 1"]), ("second", wait_for_first)]
        self.assertEqual(write_record(path, "heading", probes, float("inf")), ["first: 1", "second: saw it", END])

    def test_time_limits_are_kept_and_shown(self):
        done, records = self.record("--seconds=0", "answers")
        self.assertEqual(done.out, "answers: 0 results, and then the time ran out\n")
        self.assertNotIn(END, records["answers"])
        self.assertEqual(run_probe("sh", "-c", "sleep 900; true", seconds=0.1).failure(), "timed out")


class Comparing(TestCase):
    OURS = "simulator: x\na: 1\nb: 2\n"

    def test_a_record_that_was_cut_short_counts_as_far_as_it_goes(self):
        found = compare("hardware: x\r\na: 1\r\ngone: 3\r\nb: ", self.OURS)
        self.assertEqual((found.differences, found.unrecorded), ([], ["b"]))

    def test_a_program_that_failed_on_the_gpu_is_a_difference(self):
        self.assertEqual(len(compare("hardware: x\na: 1\nb.failure: timed out\n", self.OURS).differences), 1)

    def test_a_damaged_record_is_refused_with_the_cause(self):
        for record, cause in [(self.OURS, "not with 'hardware: '"), ("", "begins with ''"),
                              ("hardware: x\na 1\n", "line 2 is not"), ("hardware: x\na: 1\na: 1\n", "line 3 repeats"),
                              ("hardware: x\n", "none of today's probes")]:
            with self.assertRaisesRegex(ValueError, cause):
                compare(record, self.OURS)
