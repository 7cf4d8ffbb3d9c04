"""The manual shows what the product is."""
import re

from harness import BUILD, SOURCE, TestCase, program, run

PAGES = [SOURCE / "README.md", SOURCE / "CONTRIBUTING.md", *sorted((SOURCE / "docs").glob("*.md"))]


def blocks_of(page, languages):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.S | re.M)
    return [text for language, text in blocks if re.fullmatch(languages, language)]


class Documentation(TestCase):
    def test_every_page_quotes_its_code_from_the_examples(self):
        examples = "".join(path.read_text() for path in (SOURCE / "examples").rglob("*.*"))
        quoted = [(page.name, block) for page in PAGES for block in blocks_of(page, "cpp|meson|cmake")]
        self.assertGreater(len(quoted), 10)
        quoted += [("snapshots.md", block) for block in blocks_of(SOURCE / "docs/snapshots.md", "")]
        self.assertEqual([(name, block) for name, block in quoted if block not in examples], [])

    def test_the_readme_shows_a_files_tests_and_what_they_print(self):
        self.assertEqual(blocks_of(PAGES[0], "cpp")[0], (SOURCE / "examples/sum.cu").read_text().split("}\n\n", 1)[1])
        done = run("./sum", cwd=BUILD / "examples")
        self.assertEqual((done.status, re.sub(r"\S*/sum.cu", "sum.cu", done.out)), (1, blocks_of(PAGES[0], "")[0]))

    def test_the_command_lines_page_has_each_flag(self):
        page = (SOURCE / "docs" / "command-line.md").read_text()
        flags = re.findall(r"^  (?:-\w+, )?(--[\w-]+)", run(program("runner/misbehaving"), "--help").out, re.M)
        self.assertGreater(len(flags), 20)
        self.assertEqual([flag for flag in flags if not re.search(f"`{flag}[`=]", page)], [])

    def test_links_lead_somewhere(self):
        links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([^):#]+)[)#]", page.read_text())]
        self.assertGreater(len(links), 5)
        self.assertEqual([link for page, link in links if not (page.parent / link).exists()], [])

    def test_so_do_those_to_headings(self):
        def anchors(page):
            headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
            return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

        links = [(page.parent / path if path else page, anchor) for page in PAGES
                 for path, anchor in re.findall(r"\]\(([^):#]*)#([^)]+)\)", page.read_text())]
        self.assertGreater(len(links), 5)
        self.assertEqual([(page.name, anchor) for page, anchor in links if anchor not in anchors(page)], [])

    def test_the_readme_names_every_page(self):
        self.assertEqual([page.name for page in PAGES[1:]
                          if f"({page.relative_to(SOURCE)})" not in PAGES[0].read_text()], [])
