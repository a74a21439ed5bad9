"""The ABI as a list of facts. A later header is compatible if it keeps every one."""

from __future__ import annotations

from header import Function, Header

TITLE = "# What compiled programs rely on. scripts/api adds to it, and refuses to take anything away."


def signature(function: Function) -> str:
    return f"({', '.join(parameter.type for parameter in function.parameters)}) -> {function.result}"


def facts(header: Header) -> list[str]:
    found = [f"handle {name}" for name in header.handles]
    found += [f"type {alias.name} = {alias.value}" for alias in header.aliases]
    found += [f"value {c.name} = {c.value}" for c in header.constants if not c.name.startswith("LS_VERSION")]
    for enum in header.enums:
        found.append(f"type {enum.name} = {enum.type}")
        found += [f"value {value.name} = {value.value}" for value in enum.values]
    embedded = {field.type for struct in header.structs for field in struct.fields}
    embedded |= {p.type for function in header.functions + header.callbacks for p in function.parameters}
    for struct in header.structs:
        # The order and types of the fields settle the layout on every platform.
        found += [f"field {struct.name} {index:02} {field}" for index, field in enumerate(struct.fields)]
        if not struct.can_grow or struct.name in embedded:
            found.append(f"field {struct.name} {len(struct.fields):02} is the end")
    found += [f"callback {callback.name}{signature(callback)}" for callback in header.callbacks]
    found += [f"function {function.name}{signature(function)}" for function in header.functions]
    return sorted(found)


def baseline(header: Header) -> str:
    return "\n".join([TITLE, *facts(header), ""])


def broken(baseline_text: str, header: Header) -> list[str]:
    """The facts of a baseline that the header no longer has."""
    kept = {TITLE, *facts(header)}
    return [fact for fact in baseline_text.splitlines() if fact not in kept]


def exports(header: Header) -> str:
    return "".join(sorted(function.name + "\n" for function in header.functions))


def module_definition(header: Header) -> str:
    """The .def file from which MSVC's `lib` makes an import library for the DLL."""
    return "LIBRARY lissom.dll\nEXPORTS\n" + "".join(f"    {name}\n" for name in exports(header).split())
