"""The GitHub Action's script, against a local server that keeps comments as GitHub does."""
import http.server
import json
import threading

import pytest

from harness import ROOT

AUTHORS = {"good": {"type": "Bot", "login": "actions"}, "personal": {"type": "User", "login": "owner"}}


class Comments(http.server.BaseHTTPRequestHandler):
    def answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    @property
    def author(self):
        return AUTHORS.get(self.headers["Authorization"].partition(" ")[2])

    def do_GET(self):
        if self.headers["Authorization"].endswith("dropped"):
            return self.connection.close()
        if self.path == "/repos/a/b/pulls?state=open&head=stranger%3Afix%26more":
            return self.answer(200, [{"number": 7, "head": {"sha": "abc"}}])
        if self.path == "/user":
            return self.answer(*((200, self.author) if self.author == AUTHORS["personal"] else (403, {})))
        page = int(self.path.rpartition("page=")[2])
        self.answer(200, self.server.comments[(page - 1) * 100 : page * 100])

    def do_POST(self):
        if not self.author:
            return self.answer(403, {})
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["body"]
        if self.command == "POST":
            assert self.path == "/repos/a/b/issues/7/comments"
            self.server.comments.append(
                {"id": len(self.server.comments), "body": body, "user": self.author}
            )
        else:
            self.server.comments[int(self.path.rpartition("/")[2])]["body"] = body
        self.answer(200, {})

    do_PATCH = do_POST


@pytest.fixture
def github():
    with http.server.HTTPServer(("127.0.0.1", 0), Comments) as server:
        server.comments = [
            {"id": n, "body": "<!-- commfault: commfault -->", "user": {"type": "User", "login": "other"}}
            for n in range(120)
        ]
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def settings(github, token):
    return {
        "INPUT_TOKEN": token,
        "INPUT_NAME": "commfault",
        "GITHUB_API_URL": f"http://127.0.0.1:{github.server_port}",
        "GITHUB_REPOSITORY": "a/b",
        "GITHUB_EVENT_PATH": "event.json",
        "no_proxy": "127.0.0.1",
    }


def run_action(user, github, sites, token="good"):
    user.write("campaign.yaml", f"mode: audit\nnp: 1\ncalls: MPI_Comm_split:self\nsites: [{sites}]\n")
    user.write("event.json", '{"pull_request": {"number": 7}}')
    (user.folder / "outputs").unlink(missing_ok=True)
    process = user.shell(
        "python3",
        ROOT / "action/run.py",
        env={
            **settings(github, token),
            "INPUT_CAMPAIGN": "campaign.yaml",
            "INPUT_OUTPUT": "out",
            "GITHUB_SERVER_URL": "https://example.org",
            "GITHUB_SHA": "abc",
            "GITHUB_STEP_SUMMARY": "summary.md",
            "GITHUB_OUTPUT": "outputs",
        },
    )
    assert process.returncode == 0, process.stderr
    return process.stdout, (user.folder / "outputs").read_text()


def test_one_comment_is_kept_up_to_date(user, github):
    assert run_action(user, github, "activate")[1] == "status=1\n"
    assert len(github.comments) == 121 and "communicator lost" in github.comments[120]["body"]
    assert "communicator lost" in (user.folder / "summary.md").read_text()
    assert {"report.sarif", "report.html", "junit.xml"} < {
        path.name for path in (user.folder / "out").iterdir()
    }
    assert run_action(user, github, "comm_set")[1] == "status=0\n"
    assert len(github.comments) == 121 and "No findings" in github.comments[120]["body"]
    assert run_action(user, github, "nonsense")[1] == "status=2\n"
    assert "could not run" in github.comments[120]["body"]


def test_a_personal_token_keeps_to_its_own_comment(user, github):
    for sites in ["activate", "comm_set"]:
        run_action(user, github, sites, token="personal")
    assert len(github.comments) == 121 and "No findings" in github.comments[120]["body"]


def test_a_read_only_token_is_only_a_warning(user, github):
    log, outputs = run_action(user, github, "activate", token="from a fork")
    assert "::warning::" in log and outputs == "status=1\n" and len(github.comments) == 120


def test_a_dropped_connection_changes_nothing(user, github):
    log, outputs = run_action(user, github, "comm_set", token="dropped")
    assert "::warning::" in log and outputs == "status=0\n" and (user.folder / "out/report.txt").exists()


def run_comment(user, github, head_sha="abc"):
    run = {"conclusion": "failure", "html_url": "https://example.org/run", "head_sha": head_sha}
    run |= {"head_branch": "fix&more", "head_repository": {"owner": {"login": "stranger"}}}
    user.write("event.json", json.dumps({"workflow_run": run}))
    env = {**settings(github, "good"), "INPUT_FOLDER": "download"}
    process = user.shell("python3", ROOT / "action/comment.py", env=env)
    assert (process.returncode, process.stdout) == (0, ""), process.stderr


def test_a_forks_report_is_quoted_and_cannot_choose_its_pull_request(user, github):
    (user.folder / "download").mkdir()
    user.write("download/report.txt", "1 defect\n````\n@everyone <img src=x>\r\n" + "x" * 70000)
    run_comment(user, github, head_sha="an older commit")
    assert len(github.comments) == 120
    run_comment(user, github)
    body = github.comments[120]["body"]
    heading, quoted, rest = body.split("```")
    assert "did not pass" in heading and "@everyone" in quoted and "the rest" in rest and len(body) < 65536
    (user.folder / "download/report.txt").unlink()
    (user.folder / "download/report.txt").symlink_to(user.folder / "event.json")
    run_comment(user, github)
    assert len(github.comments) == 121 and "no report" in github.comments[120]["body"]
