"""ktest in a Meson project: as a subproject and installed, on this build's own runner and simulator."""
import json
import re
import shutil

from harness import BUILD
from projects import Project, documented, installation, pkg_config_of, repository, reusing, succeed


class Meson(Project):
    def test_a_subproject_from_a_git_url_installs_nothing(self):
        project = self.example(source=repository())
        self.build_with_meson(project, reusing(BUILD))
        self.assertTrue((project / "subprojects" / "ktest" / ".git").exists())
        self.assertEqual(json.loads(succeed("meson", "introspect", "--installed", "build", cwd=project).out), {})

    def test_the_installation_through_pkg_config_and_in_shards(self):
        project = self.example()
        shutil.rmtree(project / "subprojects")
        self.build_with_meson(project, pkg_config_of(installation()))

        shards = []
        for shard in [1, 2, 3]:
            succeed(*documented("KTEST_SHARD=$I/$N meson"), cwd=project, env={"I": shard, "N": 3})
            log = (project / "build" / "meson-logs" / "testlog.txt").read_text()
            shards.append(set(re.findall(r"^ok \d+ - (saxpy \w+)", log, re.M)))
        self.assertEqual(shards, [{"saxpy scales"}, {"saxpy fuses"}, set()])
