"""The manual's sessions show what the examples print. A line of three dots stands for any lines."""
import re
import shlex

from harness import BUILD, SOURCE, TestCase, run


class Sessions(TestCase):
    def test_each_command_prints_what_the_page_shows(self):
        pages = "".join((SOURCE / "docs" / name).read_text() for name in ["tutorial.md", "measuring.md"])
        sessions = re.findall(r"^```console\n(.*?)^```", pages, re.S | re.M)
        self.assertGreater(len(sessions), 6)
        folder = self.folder()
        for name in ["transpose", "swizzle"]:
            (folder / name).symlink_to(BUILD / "examples" / f"{name}_sim")
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(sessions), re.M):
            with self.subTest(command):
                printed = re.sub(r"\S*/(\w+\.cu)", r"\1", run(*shlex.split(command), cwd=folder).out)
                pattern = "".join(r"(?:.*\n)*?" if line.strip() == "..." else re.escape(line) + "\n"
                                  for line in shown.splitlines())
                self.assertTrue(re.fullmatch(pattern, printed), printed)
