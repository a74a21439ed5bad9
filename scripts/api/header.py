"""Reads the declarations of include/lissom.h, in the shapes that cbindgen writes."""

from __future__ import annotations

import re
from dataclasses import dataclass, field


@dataclass
class Variable:
    """A parameter or a field."""

    name: str
    type: str
    length: str = ""
    doc: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return join(self.type, self.name) + self.length


@dataclass
class Function:
    name: str
    result: str
    parameters: list[Variable]
    doc: list[str]


@dataclass
class Struct:
    name: str
    fields: list[Variable]
    doc: list[str]

    @property
    def can_grow(self) -> bool:
        return self.fields[0].name == "struct_size"


@dataclass
class Value:
    """A constant, an enumerator, or a name for a type."""

    name: str
    value: str
    doc: list[str]


@dataclass
class Enum:
    name: str
    type: str
    values: list[Value]
    doc: list[str]


@dataclass
class Header:
    handles: dict[str, list[str]] = field(default_factory=dict)
    constants: list[Value] = field(default_factory=list)
    aliases: list[Value] = field(default_factory=list)
    enums: list[Enum] = field(default_factory=list)
    structs: list[Struct] = field(default_factory=list)
    callbacks: list[Function] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)

    def owner(self, function: Function) -> str | None:
        """The handle that a function is named after."""
        if self.initialised_by(function):
            return None
        named = [handle for handle in self.handles if function.name.startswith(handle + "_")]
        return max(named, key=len, default=None)

    def initialised_by(self, function: Function) -> Struct | None:
        return next((struct for struct in self.structs if function.name == struct.name + "_init"), None)


@dataclass
class Section:
    title: str
    summary: str
    declarations: Header


def join(type_: str, name: str) -> str:
    return type_ + name if type_.endswith("*") else f"{type_} {name}"


def variable(text: str, doc: list[str]) -> Variable:
    match = re.fullmatch(r"([\w *]+?) ?(\w+)((?:\[\w+\])*)", text.strip())
    if not match:
        raise ValueError(f"cannot read the declaration '{text}'; a function pointer needs a typedef")
    return Variable(match[2], match[1], match[3], doc)


def function(result: str, name: str, parameters: str, doc: list[str]) -> Function:
    listed = [] if parameters == "void" else parameters.split(",")
    return Function(name, result.strip(), [variable(text, []) for text in listed], doc)


def items(text: str, ends: str) -> list[tuple[list[str], str]]:
    """Splits code into declarations, each with the comment above it."""
    found: list[tuple[list[str], str]] = []
    doc: list[str] = []
    lines: list[str] = []
    depth = 0
    for line in map(str.strip, text.splitlines()):
        if not lines and (not line or line.startswith("//")):
            doc = [*doc, line[3:]] if line else []
            continue
        lines.append(line)
        code = line.split("//")[0]
        depth += code.count("{") - code.count("}")
        if depth == 0 and (code.endswith(ends) or code.startswith("#define")):
            found.append((doc, "\n".join(lines)))
            doc, lines = [], []
    return found


def parse(text: str) -> Header:
    # What is left is the header as C++ sees it, without its guards.
    text = re.sub(r"#ifndef __cplusplus\n.*?#endif // __cplusplus\n", "", text, flags=re.S)
    text = re.sub(r"#ifdef __cplusplus\n.*?#endif.*?\n", "", text, flags=re.S)
    text = re.sub(r"^#(?!define LS_(?!API)).*\n", "", text, flags=re.M)
    text = re.sub(r"(?<!typedef )\b(struct|enum) (?=ls_\w+ )", "", text)
    header = Header()
    for doc, code in items(text, ";"):
        flat = " ".join(code.split())
        body = code.partition("{")[2].rpartition("}")[0]
        if match := re.fullmatch(r"#define (\w+) (.+)", flat):
            header.constants.append(Value(match[1], match[2], doc))
        elif match := re.match(r"enum (\w+) : (\w+) \{", flat):
            pairs = [(line.rstrip(",").split(" = "), about) for about, line in items(body, ",")]
            values = [Value(name, value, about) for (name, value), about in pairs]
            header.enums.append(Enum(match[1], match[2], values, doc))
        elif match := re.match(r"typedef struct (\w+) \{", flat):
            fields = [variable(line.rstrip(";"), about) for about, line in items(body, ";")]
            header.structs.append(Struct(match[1], fields, doc))
        elif match := re.fullmatch(r"typedef struct (\w+) \1;", flat):
            header.handles[match[1]] = doc or header.handles.get(match[1], [])
        elif match := re.fullmatch(r"typedef (.+?)\(\*(\w+)\)\((.*)\);", flat):
            header.callbacks.append(function(match[1], match[2], match[3], doc))
        elif match := re.fullmatch(r"typedef (.+) (\w+);", flat):
            header.aliases.append(Value(match[2], match[1], doc))
        elif match := re.fullmatch(r"LS_API (.+?)(\w+)\((.*)\);", flat):
            header.functions.append(function(match[1], match[2], match[3], doc))
        else:
            raise ValueError(f"cannot read the declaration '{flat}'")
    return header


def sections(text: str) -> list[Section]:
    """Splits the header at its section banners."""
    parts = re.split(r"^// =+\n// \d+\. (.+)\n// (.+)\n// =+\n", text, flags=re.M)
    return [Section(parts[at], parts[at + 1], parse(parts[at + 2])) for at in range(1, len(parts), 3)]
