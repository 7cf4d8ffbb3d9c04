""".ci/run fails where tools/test alone would leave tests out. It runs here on stubs of Meson and of the installers."""
import json
import os
import re
import shutil

from harness import SOURCE, TestCase, run

OPTIONAL = ["need_other_toolchain", "need_hip", "need_rocm_device_libs", "need_fuzzer"]
PASSED = "1..2\nok 1 - runs\nok 2 - launches # SKIP assembled for sm_75, not run: no GPU\n"


class Ci(TestCase):
    def play(self, script, broken=None, report=PASSED, result="OK", modules=("test_one",)):
        """`broken` is the installer that fails, and `report` the TAP of the one test, which runs test_one.py."""
        installers = "".join(f"{name}() {{ {'die no mirror' if name == broken else ':'}; }}\n"
                             for name in ["need_test_tools", "configure", *OPTIONAL])
        root = self.tree({
            "tools/toolchain.sh": (SOURCE / "tools" / "toolchain.sh").read_text() + installers,
            "tools/lint": "#!/bin/sh\n",
            "bin/ninja": "#!/bin/sh\n",
            "bin/meson": "#!/bin/sh\nmkdir -p build/meson-logs && cp testlog.json build/meson-logs\n",
            "testlog.json": json.dumps({"name": "one", "stdout": report, "result": result, "command": ["test_one"]}),
            **{f"selftest/folder/{name}.py": "" for name in modules},
        })
        for name in ["tools/lint", "bin/ninja", "bin/meson"]:
            (root / name).chmod(0o755)
        (root / ".ci").mkdir()
        for name in [".ci/run", "tools/test", "tools/totals.py"]:
            shutil.copy(SOURCE / name, root / name)
        return run(root / script, env={"PATH": f"{root}/bin:{os.environ['PATH']}"})

    def expect_only_ci_to_fail(self, reason, **conditions):
        self.assertEqual(self.play("tools/test", **conditions).status, 0)
        done = self.play(".ci/run", **conditions)
        self.assertNotEqual(done.status, 0)
        self.assertIn(reason, done.err)

    def test_a_missing_gpu_may_skip(self):
        done = self.play(".ci/run")
        self.assertEqual((done.status, done.out.splitlines()[-1]), (0, "1 passed, 0 failed, 1 skipped"), done.err)

    def test_an_installation_that_fails(self):
        for name in OPTIONAL:
            self.expect_only_ci_to_fail(f"{name} failed", broken=name)
        self.assertNotEqual(self.play(".ci/run", broken="need_test_tools").status, 0)

    def test_any_other_skip(self):
        for line in ["ok 3 - says no GPU # SKIP MPFR is missing", "ok 3 - bare # SKIP", "1..0 # SKIP nothing to do"]:
            self.expect_only_ci_to_fail(line, report=PASSED + line + "\n")
        self.expect_only_ci_to_fail("it reported no test", report="", result="SKIP")

    def test_a_module_that_meson_left_out(self):
        self.expect_only_ci_to_fail("test_two.py was not run", modules=["test_one", "test_two"])

    def test_meson_enters_every_folder_of_tests_and_fails_without_one(self):
        """subdir() of a missing folder is an error, unless a condition hides it."""
        for plan in (SOURCE / "selftest").rglob("meson.build"):
            self.assertNotRegex(plan.read_text(), r"\.(exists|is_dir)\(", plan)
            above = "".join(each.read_text() for folder in plan.parents[1:4] for each in folder.glob("meson.build"))
            self.assertTrue(re.search(rf"['/]{plan.parent.name}'", above), plan)
