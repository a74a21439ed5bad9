"""Reads include/lissom.h with libclang."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from itertools import takewhile

from header import Enum, Function, Header, Section, Struct, Value, Variable

try:
    from clang.cindex import Cursor, CursorKind, Index, TranslationUnit, Type, TypeKind
except ModuleNotFoundError:
    print("scripts/api needs libclang: run python3 -m pip install libclang", file=sys.stderr)
    # CTest reports this status as a skipped test.
    sys.exit(77)

NAME = "lissom.h"
# libclang comes without the standard headers. These need only declare what lissom.h uses.
STANDARD_HEADERS = {
    "/standard/stddef.h": "typedef __SIZE_TYPE__ size_t;",
    "/standard/stdint.h": "".join(
        f"typedef __{name.upper()}{bits}_TYPE__ {name}{bits}_t;"
        for name in ("int", "uint")
        for bits in (8, 16, 32, 64)
    ),
}


def spelling(type_: Type) -> str:
    """Every struct has a typedef of its own name, so `struct` adds nothing."""
    return " ".join(word for word in type_.spelling.split() if word != "struct")


def children(cursor: Cursor, kind: CursorKind) -> list[Cursor]:
    return [child for child in cursor.get_children() if child.kind == kind]


class Source:
    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")
        self.unit = Index.create().parse(
            NAME,
            ["-xc", "-std=c99", "-nostdinc", "-I/standard", "-DLS_STATIC"],
            [(NAME, text), *STANDARD_HEADERS.items()],
            TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD,
        )
        # An unknown type is only a warning in some places, and would then be read as int.
        if faults := [str(diagnostic) for diagnostic in self.unit.diagnostics]:
            raise ValueError("\n".join(faults))

    def cursors(self) -> Iterator[Cursor]:
        for cursor in self.unit.cursor.get_children():
            if cursor.location.file and cursor.location.file.name == NAME:
                yield cursor

    def doc(self, cursor: Cursor) -> list[str]:
        """The comment just above. Clang's own would reach over blank lines, and leaves macros out."""
        end = cursor.extent.start.line - 1
        if self.lines[end - 1] == "LS_API":
            end -= 1
        above = takewhile(lambda line: line.startswith("//"), map(str.strip, reversed(self.lines[:end])))
        return [line[3:] for line in above][::-1]

    def variable(self, cursor: Cursor) -> Variable:
        type_, length = cursor.type, ""
        while type_.kind == TypeKind.CONSTANTARRAY:
            type_, length = type_.element_type, f"{length}[{type_.element_count}]"
        if type_.get_pointee().kind == TypeKind.FUNCTIONPROTO:
            raise ValueError(f"the function pointer '{cursor.spelling}' needs a typedef")
        doc = self.doc(cursor) if cursor.kind == CursorKind.FIELD_DECL else []
        return Variable(cursor.spelling, spelling(type_), length, doc)

    def function(self, cursor: Cursor, prototype: Type) -> Function:
        parameters = [self.variable(child) for child in children(cursor, CursorKind.PARM_DECL)]
        return Function(cursor.spelling, spelling(prototype.get_result()), parameters, self.doc(cursor))

    def add_typedef(self, header: Header, cursor: Cursor) -> None:
        name, type_ = cursor.spelling, cursor.underlying_typedef_type
        if header.enums and header.enums[-1].name == name:
            # C99 has no enum of a fixed size, so a typedef of the same name follows each.
            header.enums[-1].type = spelling(type_)
        elif type_.get_pointee().kind == TypeKind.FUNCTIONPROTO:
            header.callbacks.append(self.function(cursor, type_.get_pointee()))
        elif spelling(type_) != name:
            header.aliases.append(Value(name, spelling(type_), self.doc(cursor)))
        elif struct := type_.get_declaration().get_definition():
            fields = [self.variable(field) for field in children(struct, CursorKind.FIELD_DECL)]
            header.structs.append(Struct(name, fields, self.doc(cursor)))
        else:
            header.handles[name] = self.doc(cursor)

    def add(self, header: Header, cursor: Cursor) -> None:
        name, kind = cursor.spelling, cursor.kind
        if kind == CursorKind.MACRO_DEFINITION:
            _, *body = cursor.get_tokens()
            if body:
                start, end = body[0].extent.start, body[-1].extent.end
                if start.line != end.line:
                    raise ValueError(f"the macro '{name}' must fit on one line")
                value = self.lines[start.line - 1][start.column - 1 : end.column - 1]
                header.constants.append(Value(name, value, self.doc(cursor)))
        elif kind == CursorKind.ENUM_DECL:
            values = [Value(c.spelling, str(c.enum_value), self.doc(c)) for c in cursor.get_children()]
            header.enums.append(Enum(name, "int", values, self.doc(cursor)))
        elif kind == CursorKind.TYPEDEF_DECL:
            self.add_typedef(header, cursor)
        elif kind == CursorKind.FUNCTION_DECL:
            header.functions.append(self.function(cursor, cursor.type))
        elif kind != CursorKind.STRUCT_DECL and not kind.is_preprocessing():
            raise ValueError(f"line {cursor.location.line}: '{name}' is of the unsupported kind {kind.name}")


def parse(text: str) -> Header:
    source, header = Source(text), Header()
    for cursor in source.cursors():
        source.add(header, cursor)
    return header


def sections(text: str) -> list[Section]:
    """Splits the header at its banners: a numbered title and a summary, between two rules."""
    source = Source(text)
    rules = [index for index, line in enumerate(source.lines) if line.startswith("// ====")]
    found = {
        top: Section(source.lines[top + 1].partition(". ")[2], source.lines[top + 2][3:], Header())
        for top in rules[::2]
    }
    for cursor in source.cursors():
        if earlier := [top for top in found if top < cursor.location.line]:
            source.add(found[earlier[-1]].declarations, cursor)
    return list(found.values())
