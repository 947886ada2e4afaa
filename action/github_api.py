"""Keeps one comment on a pull request up to date."""
import http.client
import json
import os
import urllib.error
import urllib.request
from typing import Any, Optional

PAGE_SIZE = 100

# A refusal, a connection that drops, or an answer that is cut short or is not the API's.
API_ERRORS = (OSError, http.client.HTTPException, ValueError, LookupError, TypeError)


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
    comment = find_comment(pull_request, marker)
    if comment is None:
        call_issues("POST", f"{pull_request}/comments", body)
    else:
        call_issues("PATCH", f"comments/{comment}", body)
