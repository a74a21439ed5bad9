"""The declarations of include/lissom.h, as parse.py reads them."""

from __future__ import annotations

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

    def declares(self, function_name: str) -> bool:
        return any(function.name == function_name for function in self.functions)

    def free_function(self, handle: str) -> str | None:
        return next((handle + end for end in ("_release", "_destroy") if self.declares(handle + end)), None)


@dataclass
class Section:
    title: str
    summary: str
    declarations: Header


def join(type_: str, name: str) -> str:
    return type_ + name if type_.endswith("*") else f"{type_} {name}"


def pointee(type_: str) -> str:
    """`const float *` gives `const float`, and a type that is no pointer gives nothing."""
    return type_[:-1].strip() if type_.endswith("*") else ""


def is_const(type_: str) -> bool:
    return type_.endswith("const") if "*" in type_ else type_.startswith("const ")
