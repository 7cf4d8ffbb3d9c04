"""The runner as a user meets it: isolation, reports, filters, exit statuses and signals."""
import json
import os
import pty
import re
import signal
import subprocess
import time
import xml.etree.ElementTree as xml
from pathlib import Path

from harness import TestCase, environment, program, read_junit, results_of, run, status_of

PROGRAM = program("runner/misbehaving")
NAMES = ["bug #12 # SKIP", "it's \"quoted\", $HOME `true` \\n *", "a <b> &amp; ]]> c", "two\nok 9 - lines\r\tit's",
         "größe 尺寸 🚀"]


class Isolation(TestCase):
    def test_each_kind_of_death_fails_alone(self):
        results = results_of(PROGRAM, "-ts=fatal")
        self.expect(results.pop("survives the others"), "passed")
        for name, parts in {
            "crashes": ["2 == 3", "Segmentation fault", "| last words", "--no-isolation"],
            "aborts": ["signal 6"],
            "exits with success": ["did not finish", "exited with status 0"],
            "throws": ["out of <ideas>"],
            "throws an integer": ["threw an exception"],
            "hangs": ["timed out after 0.2 s", "ktest::timeout"],
            "hangs while it prints": ["timed out after 0.2 s", "| still here"],
            "stops its process": ["timed out after 0.2 s"],
            "closes every descriptor": ["cannot reach its supervisor"],
            "writes to every descriptor": ["a file descriptor that belongs to ktest"],
            "throws in its options": ["stoi"],
            "crashes though it should fail": ["signal 6"],
        }.items():
            with self.subTest(name):
                self.expect(results.pop(name), "failed", *parts)
        self.assertEqual(results, {})

    def test_the_flag_limits_a_test_with_no_limit_of_its_own(self):
        results = results_of(PROGRAM, "--test=waits", "--test=hangs", "--timeout=0.3")
        self.expect(results["waits"], "failed", "timed out after 0.3 s", "--test=waits --timeout=0.3")
        self.expect(results["hangs"], "failed", "timed out after 0.2 s")

    def test_output_is_kept_as_text_and_within_bounds(self):
        results = results_of(PROGRAM, "-ts=noisy")
        self.expect(results["prints a report of its own"], "failed", "  | ok 1\n  | okay then\n")
        self.expect(results["prints binary data"], "passed", r"\x00\x01", r"\x1b", r"]]> \xed\xa0\x80", "café")
        self.expect(results["prints ten megabytes"], "passed", "first...", "[10420235 bytes left out]", "... last")
        self.expect(results["forks and returns twice"], "passed")
        self.expect(results["comes after the fork"], "passed")

    def test_a_failure_at_exit_is_not_lost(self):
        (result,) = results_of(PROGRAM, "--test=spoils the exit").values()
        self.expect(result, "failed", "exit after the last test", "status 23")

    def test_without_isolation_the_report_stays_clean_and_exit_is_no_pass(self):
        done = run(PROGRAM, "--no-isolation", "--test=prints a report of its own", "--reporters=tap")
        self.assertEqual(re.findall(r"^(?:not )?ok.*", done.out, re.M), ["not ok 1 - prints a report of its own"])
        self.assertIn("okay then", done.err)
        done = run(PROGRAM, "--no-isolation", "--test=exits with success")
        self.assertEqual(done.status, 1)
        self.assertIn("'exits with success' exited", done.err)

    def test_closed_standard_streams_do_no_harm(self):
        report = self.folder() / "report.xml"
        done = run("bash", "-c", '"$@" <&- >&- 2>&-', "-", PROGRAM, "-ts=noisy", "-r=junit", f"--out={report}")
        self.assertEqual(done.status, 1)
        self.expect(read_junit(report.read_text())["prints binary data"], "passed", "café")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rsplit(") ", 1)[1][0] != "Z"
    except OSError:
        return False


class Signals(TestCase):
    def start_waiting_run(self, *arguments):
        """The supervisor, its worker, and a process that the test has started."""
        file = self.folder() / "processes"
        supervisor = subprocess.Popen([PROGRAM, "-ts=special", "--reporters=junit", *arguments], stdout=subprocess.PIPE,
                                      text=True, env=environment(PROCESSES=file), start_new_session=True)
        self.addCleanup(supervisor.kill)
        wait_until(lambda: file.exists() and file.read_text().endswith("\n"))
        return supervisor, *map(int, file.read_text().split())

    def test_an_interruption_leaves_a_whole_report_and_no_process(self):
        for number in [signal.SIGINT, signal.SIGTERM]:
            supervisor, worker, straggler = self.start_waiting_run()
            os.killpg(supervisor.pid, number)  # as a terminal does
            results = read_junit(supervisor.communicate(timeout=60)[0])
            self.assertEqual(supervisor.returncode, 1)
            self.expect(results["before the wait"], "passed")
            self.expect(results["waits"], "failed", "interrupted")
            self.expect(results["spoils the exit"], "skipped", "interrupted")
            wait_until(lambda: not is_running(worker) and not is_running(straggler))

    def test_the_time_for_which_a_run_is_suspended_is_not_the_tests(self):
        supervisor, _, straggler = self.start_waiting_run("--timeout=3", "-tce=spoils*")
        supervisor.send_signal(signal.SIGSTOP)
        os.kill(straggler, signal.SIGKILL)  # which the test waits for
        time.sleep(3.5)
        supervisor.send_signal(signal.SIGCONT)
        self.expect(read_junit(supervisor.communicate(timeout=60)[0])["waits"], "passed")

    def test_a_killed_supervisor_takes_its_worker_along_and_what_that_started(self):
        supervisor, worker, straggler = self.start_waiting_run()
        supervisor.kill()
        supervisor.stdout.close()
        wait_until(lambda: not is_running(worker) and not is_running(straggler))

    def test_a_killed_worker_fails_its_test_alone(self):
        supervisor, worker, straggler = self.start_waiting_run()
        os.kill(worker, signal.SIGKILL)
        results = read_junit(supervisor.communicate(timeout=60)[0])
        self.expect(results["waits"], "failed", "signal 9")
        self.expect(results["spoils the exit"], "failed", "status 23")
        wait_until(lambda: not is_running(straggler))


class Reports(TestCase):
    def test_junit_keeps_every_name_and_the_consoles_text(self):
        report = self.folder() / "report.xml"
        console = run(PROGRAM, "-ts=names", "--reporters=junit", f"--out={report}").out
        results = read_junit(report.read_text())
        self.assertEqual(list(results), NAMES + ["skipped #3"])
        for result in results.values():
            self.assertIn(result.text, console)
        counts = xml.parse(report).find("testsuite").attrib
        self.assertEqual([counts[key] for key in ["tests", "failures", "skipped"]], ["6", "5", "1"])
        self.assertTrue(console.endswith("\nktest: 0 passed, 5 failed, 1 skipped\n"))

    def test_the_console_and_the_list_give_each_name_one_line(self):
        shown = NAMES[:3] + [r"two\nok 9 - lines\r\tit's", NAMES[4]]
        self.assertEqual(re.findall("^FAILED  (.*)", run(PROGRAM, "-ts=names").out, re.M), shown)
        self.assertEqual(run(PROGRAM, "-ts=names", "--list").out.split("\n"), shown + ["skipped #3", ""])

    def test_each_replay_line_runs_its_own_test_in_a_shell(self):
        for name, result in results_of(PROGRAM, "-ts=names", "-tce=skipped*").items():
            (again,) = re.findall("^  again: (.*)$", result.text, re.M)
            replayed = read_junit(run("bash", "-c", again + " --reporters=junit").out)
            self.assertEqual([(key, value.status) for key, value in replayed.items()], [(name, "failed")])

    def test_meson_reads_the_same_statuses_from_tap(self):
        project = self.folder()
        (project / "meson.build").write_text(f"""project('reader')
            foreach name, filter : {{'all': '-ts=names,noisy,fatal', 'idle': '--test=checks nothing'}}
              test(name, find_program('{PROGRAM}'), args: ['--reporters=tap', filter], protocol: 'tap')
            endforeach""")
        self.assertEqual(run("meson", "setup", "build", cwd=project).status, 0)
        run("meson", "test", "-C", "build", cwd=project)
        logs = project / "build" / "meson-logs"
        outcomes = [json.loads(line) for line in (logs / "testlog.json").read_text().splitlines()]
        self.assertEqual(sorted(outcome["result"] for outcome in outcomes)[1], "SKIP")

        suites = xml.parse(logs / "testlog.junit.xml").iter("testsuite")
        (suite,) = [suite for suite in suites if "all" in suite.get("name")]
        read = [status_of(case) for case in suite.iter("testcase")]
        self.assertEqual(read, [result.status for result in results_of(PROGRAM, "-ts=names,noisy,fatal").values()])

    def on_terminal(self, **variables):
        ours, theirs = pty.openpty()
        process = subprocess.Popen([PROGRAM, "--test=passes"], stdout=theirs, env=environment(**variables))
        self.assertEqual(process.wait(timeout=60), 0)
        os.close(theirs)
        with open(ours, "rb", buffering=0) as terminal:
            text = b""
            while b" skipped" not in text:
                text += terminal.read(4096)
        return text.decode()

    def test_colour_and_progress_are_for_terminals(self):
        self.assertRegex(self.on_terminal(TERM="xterm", NO_COLOR=None), r"^\[1/1\] passes\r +\r\x1b\[32mPASSED")
        self.assertRegex(self.on_terminal(TERM="xterm", NO_COLOR="1"), r"^\[1/1\] passes\r +\rPASSED[^\x1b]*$")
        self.assertRegex(self.on_terminal(TERM="dumb", NO_COLOR=None), r"^PASSED[^\x1b]*$")
        self.assertEqual(run(PROGRAM, "--test=passes").out, "PASSED  passes\n\nktest: 1 passed, 0 failed, 0 skipped\n")


class Statuses(TestCase):
    def test_a_missing_proc_is_named(self):
        folder = self.tree({"hide.c": "#include <string.h>\n"
                                      'int access(const char* path) { return strncmp(path, "/proc/", 6) ? 0 : -1; }\n'})
        self.assertEqual(run("cc", "-w", "-shared", "hide.c", "-o", "hide.so", cwd=folder).status, 0)
        hidden = {"LD_PRELOAD": folder / "hide.so", "ASAN_OPTIONS": "verify_asan_link_order=0"}
        done = run(PROGRAM, "--test=passes", env=hidden)
        self.assertEqual((done.status, done.out), (2, ""))
        self.assertIn("mount /proc", done.err)

    def test_doctests_decorators_are_honoured(self):
        results = results_of(PROGRAM, "-ts=decorated")
        self.assertEqual({name: result.status for name, result in results.items()}, {
            "marked skip": "skipped", "should fail and does": "passed", "should fail and does not": "failed",
            "should fail and checks nothing": "skipped", "may fail and does": "skipped",
            "fails as often as expected": "passed", "fails less often than expected": "failed"})
        self.expect(results_of(PROGRAM, "--test=marked skip", "--no-skip")["marked skip"], "passed")

    def test_exit_statuses(self):
        for status, arguments, variables in [
            (0, ["-ts=calm"], {}),
            (1, ["--test=throws"], {}),
            (77, ["--test=checks nothing"], {}),
            (0, ["--test=checks nothing", "--reporters=tap"], {}),
            (1, ["--test=checks nothing", "--no-skips"], {}),
            (1, ["--test=checks nothing"], {"KTEST_NO_SKIPS": "1"}),
            (0, ["--test=has subcases", "-sc=good"], {}),
            (77, ["--test=has subcases", "-sc=nothing like it"], {}),
            (2, ["--test=has subcases", "--test=passes", "-sc=nothing like it"], {}),
            (1, ["--test=should fail and does", "--require-gpu"], {"FAKE_GPU": "none"}),
            (1, ["--test=may fail and does"], {"FAKE_GPU": "broken"}),
            (77, ["--test=needs a device"], {"KTEST_COMPILE_ONLY": "1"}),
            (0, ["--test=needs a device", "--compile-only=0"], {"KTEST_COMPILE_ONLY": "1"}),
            (77, ["--test=needs a device"], {"FAKE_GPU": "none"}),
            (0, ["--test=passes", "--compile-only"], {}),
            (0, ["--test=needs a device", "--require-gpu"], {}),
            (1, ["--test=needs a device", "--require-gpu"], {"FAKE_GPU": "none"}),
            (1, ["--test=needs a device", "--require-gpu"], {"FAKE_GPU": "small"}),
            (1, ["--test=passes", "--require-gpu"], {"FAKE_GPU": "none"}),
            (0, ["--help"], {}),
        ]:
            with self.subTest(arguments=arguments, variables=variables):
                self.assertEqual(run(PROGRAM, *arguments, env=variables).status, status)

    def test_a_broken_driver_is_no_reason_to_skip(self):
        results = results_of(PROGRAM, "-ts=calm", env={"FAKE_GPU": "broken"})
        self.expect(results["passes on the device"], "failed", "cudaErrorSystemDriverMismatch", "--compile-only")
        self.expect(results["passes"], "passed")

    def test_filters_and_order(self):
        def listed(*arguments):
            return run(PROGRAM, "--list", *arguments).out.splitlines()

        self.assertEqual(listed("-tc=passes*"), ["passes on the device", "passes"])
        self.assertEqual(listed("-tc=passes*", "--order-by=name"), ["passes", "passes on the device"])
        self.assertEqual(listed("-ts=calm", "--first=2", "--last=3"), ["passes", "checks nothing"])
        self.assertEqual(listed("-tc=PASSES", "--dt-test-case=waits"), ["passes", "waits"])
        self.assertEqual(listed("--test=passes", "--test=throws", "-tse=fatal"), ["passes"])

    def test_wrong_usage_names_its_cause_and_runs_nothing(self):
        for cause, arguments, variables in [
            ("--compile-onyl: unknown flag", ["--compile-onyl"], {}),
            ("--test=NAME", ["passes"], {}),
            ("no test matches", ["-tc=nothing like it"], {}),
            ("no test is named 'pass*'", ["--test=passes", "--test=pass*"], {}),
            ("two tests are named 'passes on the device'", ["--test=passes"], {"TWINS": "1"}),
            ("--group-size=0: a group has at least one thread", ["--group-size=0"], {}),
            ("KTEST_TIMEOUT=soon: it takes seconds", [], {"KTEST_TIMEOUT": "soon"}),
            ("--out=/no/such/folder/x: No such file", ["--out=/no/such/folder/x"], {}),
            ("No space left on device", ["--test=passes", "--out=/dev/full"], {}),
        ]:
            with self.subTest(cause):
                done = run(PROGRAM, *arguments, env=variables)
                self.assertEqual((done.status, done.out), (2, ""))
                self.assertIn(cause, done.err)
