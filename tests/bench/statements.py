"""Finds the statements of a C file that release, retain, free or destruct, by their text alone."""
import dataclasses
import re

from error_branches import after_closing, code_only

FUNCTIONS = [
    r"OBJ_(?:RELEASE|RETAIN|DESTRUCT)\w*",
    r"OPAL_LIST_(?:RELEASE|DESTRUCT)",
    r"OMPI_COMM_RETAIN",
    r"PMIX_\w*(?:FREE|RELEASE|DESTRUCT)",
    r"free",
    r"(?:ompi|opal)_\w+_(?:free|release)",
    r"ompi_comm_request_return",
    r"ompi_group_(?:in|de)crement_proc_count",
]
CALL = re.compile(rf"(?<![\w.>])(?:{'|'.join(FUNCTIONS)})\s*\(")
BEFORE_STATEMENT = re.compile(r"(?:[;{}:]|\belse|(?<!\(void)\))\s*$")
# For statements that may have nothing to free: the condition on their argument that says they have.
HAS_SOMETHING = {
    "free|opal_argv_free": "0 != ({0})",
    "OPAL_LIST_DESTRUCT": "0 != opal_list_get_size({0})",
    "PMIX_DATA_BUFFER_DESTRUCT": "0 != ({0})->base_ptr",
    "PMIX_(?:INFO|PDATA)_DESTRUCT": "PMIX_UNDEF != ({0})->value.type && PMIX_UINT32 != ({0})->value.type",
}
FUNCTION_HEAD = re.compile(r"^(?!OBJ_)[A-Za-z_][^;{}()=:]*?(\w+)\s*\([^;{}]*\)\s*\{", re.M)


@dataclasses.dataclass
class Statement:
    start: int
    end: int
    line: int
    function: str
    text: str


def statements(text):
    code = code_only(text)
    heads = [(head.start(), head[1]) for head in FUNCTION_HEAD.finditer(code)]
    for call in CALL.finditer(code):
        start = call.start()
        rest = re.compile(r"\s*;").match(code, after_closing(code, call.end() - 1))
        functions = [name for at, name in heads if at < start]
        if rest and functions and BEFORE_STATEMENT.search(code[max(start - 2000, 0):start]):
            words = " ".join(text[start:rest.end()].split())
            yield Statement(start, rest.end(), code.count("\n", 0, start) + 1, functions[-1], words)


def has_effect(statement):
    """An expression in C."""
    for names, condition in HAS_SOMETHING.items():
        if call := re.match(rf"(?:{names}) *\((.*)\) *;", statement.text):
            return condition.format(call[1])
    return "1"


def with_switches(text, first_number):
    """The same lines, in which each of those statements asks switches.c whether it is to run."""
    for number, statement in reversed(list(enumerate(statements(text), first_number))):
        original = text[statement.start:statement.end]
        question = f"statement_is_on({number}, {has_effect(statement)})"
        switch = f"do {{ extern int statement_is_on(int, int); if ({question}) "
        text = f"{text[:statement.start]}{switch}{original} }} while (0);{text[statement.end:]}"
    return text
