"""Recognises the error branches of a C file, by their text alone.

An error branch is the body of an `if`
- whose condition tests a result against a success code, as in `OMPI_SUCCESS != rc`; or
- that itself, apart from the `if`s in it, names an error code, logs an error, or returns NULL.
"""
import dataclasses
import re

NOT_CODE = re.compile(r'/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|\'(?:\\.|[^\'\\])\'', re.S)
OTHER_FORM = re.compile(r"^#else[^\n]*\n\s*if\b[^\n]*\{\s*\n(?=#endif)", re.M)
DIRECTIVE = re.compile(r"^[ \t]*#(?:\\\n|[^\n])*", re.M)
TESTS_FAILURE = re.compile(r"_SUCCESS\s*!=|!=\s*\w+_SUCCESS")
REPORTS_ERROR = re.compile(r"(?<![.>\w])(?:OMPI|OPAL|ORTE|PMIX|MPI)_ERR\w*|return\s*\(?\s*NULL")
CLOSING = {"(": ")", "{": "}"}


@dataclasses.dataclass
class Branch:
    line: int
    condition: str
    body_lines: range  # after the line on which the condition ends


def blank(match):
    return re.sub(r"[^\n]", " ", match.group())


def code_only(text):
    """Keeps every line in its place. Of an `if` with a form for each side of an #else, the first stays."""
    return DIRECTIVE.sub(blank, OTHER_FORM.sub(blank, NOT_CODE.sub(blank, text)))


def after_closing(code, start):
    depth = 0
    for at in range(start, len(code)):
        depth += (code[at] == code[start]) - (code[at] == CLOSING[code[start]])
        if depth == 0:
            return at + 1
    return len(code)


def find_ifs(code):
    """Yields where each `if` starts, where its body starts, and where that ends."""
    for match in re.finditer(r"\bif\s*\(", code):
        body = after_closing(code, match.end() - 1)
        first = body + len(code[body:]) - len(code[body:].lstrip())
        end = after_closing(code, first) if code[first] == "{" else code.index(";", first) + 1
        yield match.start(), body, end


def without_ifs(body):
    for start, _, end in list(find_ifs(body)):
        body = body[:start] + " " * (end - start) + body[end:]
    return body


def error_branches(text):
    code = code_only(text)

    def line_at(offset):
        return code.count("\n", 0, offset) + 1

    for start, body, end in find_ifs(code):
        condition = " ".join(code[start:body].split())
        if TESTS_FAILURE.search(condition) or REPORTS_ERROR.search(without_ifs(code[body:end])):
            yield Branch(line_at(start), condition, range(line_at(body) + 1, line_at(end) + 1))
