"""Findings between launches: races of streams and with the host, stream-ordered memory, and leaks."""
import re
from pathlib import Path

from harness import BUILD, TestCase, run

ORDERS = BUILD / "selftest" / "sim" / "streams" / "orders"
STRICT = {"KTEST_SIM_CHECKS": "all,strict"}
LEAK = {"KTEST_SIM_CHECKS": "all,leak"}


def line(comment):
    """FILE:LINE of the line that ends in this comment."""
    (found,) = [f"{path.name}:{number}" for path in Path(__file__).parent.glob("*.cuh")
                for number, text in enumerate(path.read_text().splitlines(), 1) if text.endswith("// " + comment)]
    return found


class Case(TestCase):
    def cases(self, prefix):
        names = [name for name in run(ORDERS).out.split() if name.startswith(prefix)]
        self.assertTrue(names)
        return names

    def silent(self, name, form="mended", *extra, env=None):
        done = run(ORDERS, name, form, *extra, env=env, timeout=60)
        self.assertEqual((done.status, done.out, done.err), (0, "", ""), name)

    def report(self, name, *extra, env=None):
        """Without the folders of files."""
        done = run(ORDERS, name, "buggy", *extra, env=env, timeout=60)
        self.assertEqual((done.status, done.out), (66, ""), name + "\n" + done.err)
        return re.sub(r"\S*/", "", done.err)

    def each_is_found_and_cured(self, prefix, kind, *extra, env=None):
        for name in self.cases(prefix):
            self.assertRegex(self.report(name, *extra, env=env), f"^{kind}: ", name)
            self.silent(name, "mended", *extra, env=env)

    def suppressed(self, name, text, env):
        (file := self.folder() / "suppressions").write_text(text)
        return run(ORDERS, name, "buggy", env=env | {"KTEST_SIM_SUPPRESSIONS": file})


class Streams(Case):
    def test_each_race_is_found_and_its_cure_is_silent(self):
        self.each_is_found_and_cured("stream_", "data race")

    def test_the_finding_has_both_operations_and_the_missing_wait(self):
        text = self.report("stream_event")
        self.assertRegex(text, rf"""(?s)^data race: read by twice is not ordered after write by fill .*
  at offset 0 of cudaMalloc's allocation 1
  read by twice, in non-blocking stream 2, group \(0,0,0\), thread \(0,0,0\)
    PTX: ld.global.*
    queued at {line("the consumer")}, in hand_over
  earlier write by fill, in non-blocking stream 1
    PTX: st.global.*
    queued at {line("the producer")}, in hand_over
  missing: a cudaStreamWaitEvent in non-blocking stream 2 for an event recorded in non-blocking stream 1, or """)

    def test_the_advice_fits_the_race(self):
        for name, advice in [("stream_legacy", "a non-blocking stream does not synchronize with the legacy"),
                             ("stream_graph", "missing: a dependency between the two nodes"),
                             ("stream_graph", f"added to the graph at {line('the first node')}"),
                             ("stream_graph", f"the graph was launched at {line('the launches')}"),
                             ("stream_dependent_reads", "missing: a cudaGridDependencySynchronize"),
                             ("stream_one_byte", "at offset 4098 of")]:
            self.assertIn(advice, self.report(name))

    def test_without_addr2line_only_the_hosts_lines_are_missing(self):
        text = self.report("stream_event", env={"PATH": "/nonexistent"})
        self.assertIn("earlier write by fill, in non-blocking stream 1", text)
        self.assertNotIn("queued", text)

    def test_without_debug_information_the_hosts_function_is_named_and_no_stub(self):
        stripped = self.folder() / "orders"
        self.assertEqual(run("strip", "--strip-debug", ORDERS, "-o", stripped).status, 0)
        self.assertEqual(re.findall(r"queued in (\w+)", run(stripped, "stream_event", "buggy").err), ["hand_over"] * 2)

    def test_it_is_part_of_the_check_race(self):
        done = run(ORDERS, "stream_event", "buggy", env={"KTEST_SIM_CHECKS": "uninit,sync"})
        self.assertEqual((done.status, done.err), (0, "ktest-sim: these checks were off: race\n"))

    def test_a_suppression_names_a_kernel_or_a_call(self):
        for name, pattern in [("stream_event", "fill"), ("stream_one_byte", "cudaMemsetAsync")]:
            done = self.suppressed(name, f"data race: {pattern}\ndata race: other\n", {})
            self.assertEqual((done.status, done.err.splitlines()), (0, [
                f"ktest-sim: the suppression 'data race: {pattern}' hid 1 finding",
                "ktest-sim: the suppression 'data race: other' hid no findings"]))

    def test_memory_from_a_pool_is_used_only_between_its_allocation_and_its_release(self):
        self.each_is_found_and_cured("freed_", "use-after-free")

    def test_only_strict_minds_a_wait_that_is_not_promised(self):
        self.each_is_found_and_cured("strict_", "(data race|use-after-free)", env=STRICT)
        for name in self.cases("strict_"):
            self.silent(name, "buggy")

    def test_generated_programs_are_silent_until_a_needed_wait_is_taken_out(self):
        done = run(ORDERS, "generated_programs", "mended")
        self.assertEqual(done.status, 0, done.out + done.err)
        needed, redundant = map(int, done.out.split())
        self.assertGreater(needed, 500)
        self.assertGreater(redundant, 30)


class Host(Case):
    def test_each_race_is_found_and_its_cure_is_silent(self):
        for extra in [[], ["unprivileged"]]:
            self.each_is_found_and_cured("host_", "data race", *extra)

    def test_the_finding_has_the_hosts_line(self):
        for extra in [[], ["unprivileged"]]:
            self.assertRegex(self.report("host_reads_copy", *extra), f"""
  read by the host at {line("the read")}, in host_reads_copy
  earlier write by cudaMemcpyAsync, in non-blocking stream 1
    queued at {line("the copy")}, in host_reads_copy
  missing: a cudaStreamSynchronize of non-blocking stream 1""")

    def test_a_read_in_a_page_that_has_other_bytes_too_is_found_with_userfaultfd(self):
        self.silent("page_is_shared")
        self.silent("page_is_shared", "buggy", "unprivileged")
        if run(ORDERS, "probe_userfaultfd", "mended").out == "1\n":
            self.assertIn("at offset 252 of cudaMallocManaged's allocation 1", self.report("page_is_shared"))

    def test_correct_programs_do_not_notice_that_they_are_watched(self):
        for name in self.cases("correct_"):
            for extra in [[], ["unprivileged"]]:
                self.silent(name, "mended", *extra)


class Allocations(Case):
    def test_leaks_are_found_only_on_request(self):
        self.each_is_found_and_cured("leak_", "leak", env=LEAK)
        self.silent("leak_everything", "buggy")

    def test_the_leaks_of_one_line_are_one_finding(self):
        text = self.report("leak_everything", env=LEAK)
        self.assertEqual(re.findall(r"^leak: (.*) \(", text, re.M), [
            "device memory from cudaMalloc", "pinned memory from cudaHostAlloc", "a stream from cudaStreamCreate",
            "an event from cudaEventCreate"])
        self.assertIn(f"and 2 others, of 300 bytes in all, were created at {line('the allocations')}", text)

    def test_a_leak_can_be_suppressed(self):
        self.assertEqual(self.suppressed("leak_everything", "leak: leak_everything", LEAK).status, 0)

    def test_a_finding_says_where_its_memory_was_made(self):
        self.assertIn(f"cudaMalloc's allocation 1 was made at {line('the allocation')}, in named_overrun",
                      self.report("named_overrun"))
