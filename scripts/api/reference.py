"""docs/reference.md: the header's comments, in the header's sections."""

from __future__ import annotations

import re

from header import Function, Header, Section, join

INTRODUCTION = """# C reference

Generated from `include/lissom.h` by `python3 scripts/api`; do not edit. [The C API](c-api.md) has the rules
that all calls share.
"""


def prose(doc: list[str]) -> str:
    """Names of the API become code, and nothing else becomes markup."""
    parts = " ".join(doc).split("`")
    for index in range(0, len(parts), 2):
        escaped = re.sub(r"([*<\[\]]|(?<!\w)_)", r"\\\1", parts[index])
        parts[index] = re.sub(r"\b((?:ls|LS)_\w+)", r"`\1`", escaped)
    return "`".join(parts)


def table(titles: list[str], rows: list[list[str]]) -> str:
    lines = [titles, ["---"] * len(titles), *rows]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def declaration(start: str, function: Function) -> str:
    parameters = [str(parameter) for parameter in function.parameters] or ["void"]
    line = f"{start}({', '.join(parameters)});"
    if len(line) > 110:
        line = f"{start}(\n    " + ",\n    ".join(parameters) + ");"
    return f"```c\n{line}\n```\n"


def entry(name: str, doc: list[str], body: str) -> str:
    return "\n".join(part for part in [f"### {name}\n", prose(doc) + "\n" if doc else "", body] if part)


def describe(function: Function) -> str:
    return entry(function.name, function.doc, declaration(join(function.result, function.name), function))


def entries(header: Header) -> list[str]:
    """One section's functions, then its types."""
    found = [describe(function) for function in header.functions if not header.initialised_by(function)]
    if header.handles:
        rows = [[f"`{name}`", prose(doc)] for name, doc in header.handles.items()]
        found.append(table(["Handle", "Meaning"], rows))

    inits = {function.name: function for function in header.functions}
    for struct in header.structs:
        init = inits.get(struct.name + "_init")
        doc = struct.doc + ([f"Fill it with {init.name}(&value, sizeof value).", *init.doc] if init else [])
        rows = [[f"`{field}`", prose(field.doc)] for field in struct.fields]
        found.append(entry(struct.name, doc, table(["Field", "Meaning"], rows)))

    for enum in header.enums:
        rows = [[f"`{value.name}`", value.value, prose(value.doc)] for value in enum.values]
        found.append(entry(enum.name, enum.doc, table(["Name", "Value", "Meaning"], rows)))

    found += [
        entry(c.name, c.doc, declaration("typedef " + join(c.result, f"(*{c.name})"), c))
        for c in header.callbacks
    ]
    if rows := [[f"`{v.name}`", f"`{v.value}`", prose(v.doc)] for v in header.constants + header.aliases]:
        found.append(entry("Constants and aliases", [], table(["Name", "Definition", "Meaning"], rows)))
    return found


def page(sections: list[Section]) -> str:
    rows = [
        [f"[{s.title}](#{s.title.lower().replace(',', '').replace(' ', '-')})", s.summary] for s in sections
    ]
    bodies = ["\n".join([f"## {s.title}\n", s.summary + "\n", *entries(s.declarations)]) for s in sections]
    return "\n".join([INTRODUCTION, table(["Section", "Covers"], rows), *bodies])
