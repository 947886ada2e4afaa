"""The GitHub Action's logic: runs a campaign, and publishes its report.

The campaign's exit status becomes the step's `status` output, so that artifacts are uploaded
before the action fails.
"""
import json
import os
import pathlib
import subprocess

import github_api

FORMATS = {"sarif": "report.sarif", "html": "report.html", "junit": "junit.xml", "text": "report.txt"}


def append_to(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(text)


def run_campaign(output: pathlib.Path) -> tuple[int, str]:
    """Returns the exit status and the Markdown to publish."""
    repository = f"{os.environ['GITHUB_SERVER_URL']}/{os.environ['GITHUB_REPOSITORY']}"
    links = ["--repository", repository, "--commit", os.environ["GITHUB_SHA"]]
    files = {"--baseline": os.environ.get("INPUT_BASELINE"), "--diff": os.environ.get("INPUT_DIFF")}
    # The job under test is the pull request's code, which has no use for the token.
    environment = {name: value for name, value in os.environ.items() if name != "INPUT_TOKEN"}
    status = subprocess.run(
        [
            "commfault",
            "campaign",
            "--output",
            output,
            *links,
            *(f"{flag}={path}" for flag, path in files.items() if path),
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


def main() -> None:
    status, markdown = run_campaign(pathlib.Path(os.environ["INPUT_OUTPUT"]))
    append_to("GITHUB_STEP_SUMMARY", markdown)
    append_to("GITHUB_OUTPUT", f"status={status}\n")
    event = json.loads(pathlib.Path(os.environ["GITHUB_EVENT_PATH"]).read_text(encoding="utf-8"))
    if "pull_request" not in event or not os.environ.get("INPUT_TOKEN"):
        return
    try:
        github_api.update_comment(event["pull_request"]["number"], markdown)
    except github_api.API_ERRORS as error:
        print(
            f"::warning::The pull request's comment was not updated ({error!r}). See the step summary. "
            "For pull requests from forks, comment from action/comment-workflow.yml."
        )


if __name__ == "__main__":
    main()
