"""The commands of each CI recipe, in a Debian root with nothing installed."""
import json
import re
import shlex
import shutil

import pytest
import yaml

from harness import PROGRAMS, ROOT

CAMPAIGN = "mode: sweep\ncommand: mpirun -n 2 ./forgetful communicator\nsites: [activate]\n"
EMPTY_DIFFS = {"Write the diff": "touch change.diff reversed.diff"}  # the project here has no history
FILES = {
    "GITHUB_PATH": "path",
    "GITHUB_OUTPUT": "output",
    "GITHUB_STEP_SUMMARY": "summary",
    "GITHUB_EVENT_PATH": "event",
}


@pytest.fixture
def root(clean_root):
    return clean_root("bookworm")


def add_project(root, user, program):
    """A leaking program, and a baseline in which it did not leak yet."""
    root.add_source("project/tools/commfault")
    project = root.path / "project"
    for name in ["forgetful.c", "support.h"]:
        shutil.copy(PROGRAMS / name, project)
    (project / "Makefile").write_text("CC = mpicc\nforgetful: forgetful.c\n")
    (project / "ci").mkdir()
    (project / "ci/campaign.yaml").write_text(CAMPAIGN.replace("./", "/project/"))
    user.run(["mpirun", "-n", 2, program("correct.c"), "groups"]).assert_clean()
    shutil.copy(user.folder / "commfault-out/report.json", project / "ci/baseline.json")
    return project


class Runner:
    """Runs the `run` steps of a workflow and of the actions in the checkout, as GitHub's runner would."""

    def __init__(self, root):
        self.root = root
        # Besides what a runner's image has, the root gets only what the steps install.
        root.run("apt-get update; apt-get install -y --no-install-recommends sudo python3; mkdir /runner")
        root.run("cd /runner; touch path output summary; echo {} >event; chown -R nobody . /project")
        root.run("echo 'nobody ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/runner")

    def text_of(self, name):
        return (self.root.path / "runner" / name).read_text()

    def run(self, script, **variables):
        variables |= {name: f"/runner/{file}" for name, file in FILES.items()}
        variables |= {"GITHUB_SERVER_URL": "https://example.org", "GITHUB_REPOSITORY": "a/b"}
        variables |= {"GITHUB_SHA": "abc", "RUNNER_TEMP": "/runner", "HOME": "/runner"}
        added = "".join(f"{line}:" for line in self.text_of("path").splitlines())
        as_user = "setpriv --reuid=nobody --regid=nogroup --clear-groups bash -ec"
        self.root.run(f"cd /project; PATH={added}$PATH {as_user} {shlex.quote(script)}", **variables)

    def run_action(self, folder, given):
        """Returns the campaign's status, with which the last step would fail."""
        action = yaml.safe_load((ROOT / "action/action.yml").read_text())
        inputs = {name: entry.get("default") for name, entry in action["inputs"].items()}
        inputs |= {"token": "", **given}
        for step in action["runs"]["steps"][:-1]:
            env = {name: inputs[re.search(r"inputs.(\w+)", v)[1]] for name, v in step.get("env", {}).items()}
            self.run(step.get("run", ""), GITHUB_ACTION_PATH=f"/project/{folder}", **env)
        return self.text_of("output")

    def run_workflow(self, name, replaced=None):
        (job,) = yaml.safe_load((ROOT / "action" / name).read_text())["jobs"].values()
        for step in job["steps"]:
            if step.get("uses", "").startswith("./"):
                return self.run_action(step["uses"], step["with"])
            self.run({**EMPTY_DIFFS, **(replaced or {})}.get(step.get("name"), step.get("run", "")))


def test_the_gitlab_job(root, user, program):
    project = add_project(root, user, program)
    recipe = re.search(r"## GitLab\s+```yaml(.*?)```", (ROOT / "docs/pull-requests.md").read_text(), re.S)[1]
    job = yaml.safe_load(recipe)["commfault"]
    *preparation, campaign = job["script"]
    root.run("\n".join(["cd /project", *preparation]), **job["variables"])
    assert root.run(f"cd /project; {campaign} || echo status $?", **job["variables"]).endswith("status 1\n")
    root.run(f"cd /project; {job['after_script'][0]} || true")  # GitLab ignores its status
    assert all((project / path).exists() for path in job["artifacts"]["paths"])
    assert "<failure" in (project / job["artifacts"]["reports"]["junit"]).read_text()


def test_the_example_workflow(root, user, program):
    project = add_project(root, user, program)
    runner = Runner(root)
    assert runner.run_workflow("example-workflow.yml") == "status=1\n"
    assert "forgetful.c" in runner.text_of("summary")
    assert json.loads((project / "commfault-out/report.sarif").read_text())["runs"][0]["results"]


def test_open_mpis_workflow(root):
    """Debian's Open MPI stands in for both builds."""
    root.add_source("project/contrib/commfault")
    runner = Runner(root)
    builds = {"Build both": "ln -s /usr $RUNNER_TEMP/base; ln -s /usr $RUNNER_TEMP/change"}
    assert runner.run_workflow("open-mpi-workflow.yml", builds) == "status=0\n", runner.text_of("summary")
    assert re.search(r"\b\d\d unchanged", runner.text_of("summary"))
