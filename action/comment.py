"""Comments on the pull request for which another workflow has run commfault.

That workflow ran the pull request's code, so nothing that it uploaded can be trusted. The pull
request and the verdict come from GitHub, and the report is only quoted, as plain text.
"""
import json
import os
import pathlib
import re
import urllib.parse
from typing import Any, Optional

import github_api

MOST_CHARACTERS = 50000


def find_pull_request(run: Any) -> Optional[int]:
    """The event names no pull request if it comes from a fork. One that has moved on gets no comment."""
    head = f"{run['head_repository']['owner']['login']}:{run['head_branch']}"
    query = urllib.parse.urlencode({"state": "open", "head": head})
    for pull in github_api.call_github("GET", f"repos/{os.environ['GITHUB_REPOSITORY']}/pulls?{query}"):
        if pull["head"]["sha"] == run["head_sha"]:
            return int(pull["number"])
    return None


def quoted_report(path: pathlib.Path) -> str:
    if path.is_symlink() or not path.is_file():
        return "The run has left no report.\n"
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        text = file.read(MOST_CHARACTERS + 1)
    ending = "\nThe run's artifact has the rest.\n" if len(text) > MOST_CHARACTERS else ""
    text = "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)
    # Nothing in the text can close the block, so it cannot mention, link or format.
    text = re.sub("`{3,}", "``", text[:MOST_CHARACTERS])
    return f"```text\n{text}\n```\n{ending}"


def main() -> None:
    event = json.loads(pathlib.Path(os.environ["GITHUB_EVENT_PATH"]).read_text(encoding="utf-8"))
    run = event["workflow_run"]
    verdict = "passed" if run["conclusion"] == "success" else "did not pass"
    heading = f"**commfault:** [the check]({run['html_url']}) {verdict} for {run['head_sha']}.\n\n"
    report = quoted_report(pathlib.Path(os.environ["INPUT_FOLDER"]) / "report.txt")
    try:
        pull_request = find_pull_request(run)
        if pull_request is not None:
            github_api.update_comment(pull_request, heading + report)
    except github_api.API_ERRORS as error:
        print(f"::warning::The pull request's comment was not updated ({error!r}).")


if __name__ == "__main__":
    main()
