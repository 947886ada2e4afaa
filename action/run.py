"""The GitHub Action's logic: runs a campaign, and publishes its report.

The campaign's exit status becomes the step's `status` output, so that artifacts are uploaded
before the action fails.
"""
import json
import os
import pathlib
import subprocess
import urllib.error
import urllib.request
from typing import Any, Optional

FORMATS = {"sarif": "report.sarif", "html": "report.html", "junit": "junit.xml"}
PAGE_SIZE = 100


def append_to(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(text)


def run_campaign(output: pathlib.Path) -> tuple[int, str]:
    """Returns the exit status and the Markdown to publish."""
    repository = f"{os.environ['GITHUB_SERVER_URL']}/{os.environ['GITHUB_REPOSITORY']}"
    links = ["--repository", repository, "--commit", os.environ["GITHUB_SHA"]]
    baseline = os.environ.get("INPUT_BASELINE")
    # The job under test is the pull request's code, which has no use for the token.
    environment = {name: value for name, value in os.environ.items() if name != "INPUT_TOKEN"}
    status = subprocess.run(
        [
            "commfault",
            "campaign",
            "--output",
            output,
            *links,
            *(["--baseline", baseline] if baseline else []),
            "--",
            os.environ["INPUT_CAMPAIGN"],
        ],
        env=environment,
    ).returncode
    if status == 2 or not (output / "report.md").exists():
        return status, "**commfault:** the campaign could not run. The step's log says why.\n"
    for form, name in FORMATS.items():
        with open(output / name, "wb") as file:
            subprocess.run(
                ["commfault", "report", "--format", form, *links, output / "report.json"],
                stdout=file,
            )
    return status, (output / "report.md").read_text(encoding="utf-8")


def call_github(method: str, path: str, body: Optional[str] = None) -> Any:
    request = urllib.request.Request(
        f"{os.environ['GITHUB_API_URL']}/{path}",
        method=method,
        data=None if body is None else json.dumps({"body": body}).encode(),
        headers={
            "Authorization": f"Bearer {os.environ['INPUT_TOKEN']}",
            "Accept": "application/vnd.github+json",
            "Content-Type": "application/json",
        },
    )
    with urllib.request.urlopen(request, timeout=60) as response:
        return json.load(response)


def call_issues(method: str, path: str, body: Optional[str] = None) -> Any:
    return call_github(method, f"repos/{os.environ['GITHUB_REPOSITORY']}/issues/{path}", body)


def token_owner() -> Optional[str]:
    """The login behind a personal token. GitHub refuses to tell for a workflow's or an app's."""
    try:
        return str(call_github("GET", "user")["login"])
    except urllib.error.HTTPError as error:
        if error.code != 403:
            raise
        return None


def find_comment(pull_request: int, marker: str) -> Optional[int]:
    owner = token_owner()
    page = 1
    while comments := call_issues("GET", f"{pull_request}/comments?per_page={PAGE_SIZE}&page={page}"):
        for comment in comments:
            # People quote comments, marker and all.
            author = comment["user"]
            is_ours = author["login"] == owner if owner else author["type"] == "Bot"
            if is_ours and comment["body"].startswith(marker):
                return int(comment["id"])
        page += 1
    return None


def update_comment(pull_request: int, markdown: str) -> None:
    marker = f"<!-- commfault: {os.environ['INPUT_NAME']} -->"
    body = f"{marker}\n{markdown}"
    try:
        comment = find_comment(pull_request, marker)
        if comment is None:
            call_issues("POST", f"{pull_request}/comments", body)
        else:
            call_issues("PATCH", f"comments/{comment}", body)
    except urllib.error.URLError as error:
        print(
            f"::warning::The pull request's comment was not updated ({error}). "
            "Tokens for pull requests from forks cannot write; see the step summary."
        )


def main() -> None:
    status, markdown = run_campaign(pathlib.Path(os.environ["INPUT_OUTPUT"]))
    append_to("GITHUB_STEP_SUMMARY", markdown)
    append_to("GITHUB_OUTPUT", f"status={status}\n")
    event = json.loads(pathlib.Path(os.environ["GITHUB_EVENT_PATH"]).read_text(encoding="utf-8"))
    if "pull_request" in event and os.environ.get("INPUT_TOKEN"):
        update_comment(event["pull_request"]["number"], markdown)


if __name__ == "__main__":
    main()
