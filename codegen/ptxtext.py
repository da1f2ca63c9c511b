"""PTX as text: laying it out for reading, checking its scopes, and stripping it for embedding."""

from __future__ import annotations

import re

from .errors import BuildError

_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|("[^"\n]*")', re.DOTALL)
_DECLARED = re.compile(r"%\w+")
_LABEL = re.compile(r"\w+:")


def lay_out(text: str, name: str) -> str:
    """Indents by scope. Refuses a register that shadows another, which ptxas accepts without a word."""
    lines: list[str] = []
    scopes: list[set[str]] = []
    for raw in text.splitlines():
        line = raw.strip()
        if not line:
            if lines and lines[-1] and not lines[-1].lstrip().startswith("{"):
                lines.append("")
            continue
        if line[0] == "}":
            scopes.pop()
            if not lines[-1]:
                lines.pop()
        elif line.startswith(".reg"):
            for register in _DECLARED.findall(line.partition("//")[0]):
                if any(register in scope for scope in scopes):
                    raise BuildError(f"{name}: {register} is declared again inside its own scope: {line}")
                scopes[-1].add(register)
        depth = len(scopes) + line.startswith(".param") - (_LABEL.match(line) is not None)
        lines.append("    " * depth + line)
        if line[0] == "{":
            scopes.append(set())
    return "\n".join(lines) + "\n"


def code_lines(text: str) -> list[str]:
    """The lines without comments and indentation. Each keeps its number, so the JIT's messages fit the file."""
    bare = _COMMENT_OR_STRING.sub(lambda match: match[1] or " " + "\n" * match[0].count("\n"), text)
    return [line.strip() for line in bare.split("\n")]


def declaration(lines: list[str]) -> list[str]:
    """The words of the entry's name, parameters and thread count."""
    code = " ".join(lines)
    heading = code.partition(".entry")[2].partition("{")[0]
    parameters, _, directives = heading.partition(")")
    threads = re.search(r"\.reqntid[\s\d,]*", directives)
    return re.findall(r"[\w.]+", parameters + (threads[0] if threads else ""))
