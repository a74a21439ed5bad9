"""include/lissom_classes.hpp: a class for each handle, and a method for each of its functions."""

from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass, field

from header import Function, Header, Variable, is_const, join, pointee

INTRODUCTION = """// The classes of lissom.hpp. SPDX-License-Identifier: MIT OR Apache-2.0
// Generated from lissom.h by scripts/api; do not edit. Each method is the C function of the same name, whose
// comment applies.

#ifndef LISSOM_HPP
#error "Include lissom.hpp instead."
#endif
"""

RESERVED = {"default", "delete", "export", "get", "new", "register", "switch", "this"}


def class_name(handle: str) -> str:
    return handle.removeprefix("ls_").title().replace("_", "")


def wrap(start: str, parts: list[str], end: str, indent: str = "") -> str:
    line = f"{indent}{start}({', '.join(parts)}){end}"
    if len(line) <= 110:
        return line
    return f"{indent}{start}(\n" + ",\n".join(f"{indent}    {part}" for part in parts) + f"){end}"


@dataclass
class Method:
    """A C function in C++."""

    name: str
    result: str = ""
    is_static: bool = True
    qualifier: str = ""
    templates: list[str] = field(default_factory=list)
    parameters: list[str] = field(default_factory=list)
    # How many of the last parameters may be left out.
    optional_count: int = 0
    body: list[str] = field(default_factory=list)

    def template(self, indent: str = "") -> str:
        names = ", ".join(f"typename {name}" for name in self.templates)
        return f"{indent}template <{names}>\n" if names else ""

    def declaration(self, indent: str, prefix: str) -> str:
        required = len(self.parameters) - self.optional_count
        parameters = self.parameters[:required] + [f"{p} = nullptr" for p in self.parameters[required:]]
        start = prefix + join(self.result, self.name)
        return self.template(indent) + wrap(start, parameters, f"{self.qualifier} noexcept;", indent)

    def definition(self, scope: str) -> str:
        start = "inline " + join(self.result, scope + self.name)
        head = wrap(start, self.parameters, f"{self.qualifier} noexcept {{")
        return "\n".join([self.template() + head, *self.body, "}"])


class Writer:
    def __init__(self, header: Header) -> None:
        self.header = header
        self.functions = {function.name for function in header.functions}
        self.structs = {struct.name for struct in header.structs}
        self.callbacks = {
            c.name for c in header.callbacks if c.parameters and c.parameters[0].type == "void *"
        }

    def handle_result(self, type_: str, is_output: bool) -> tuple[str, str] | None:
        """The C++ type for a pointer to a handle, and the function that makes one."""
        handle = pointee(type_).removeprefix("const ")
        if handle not in self.header.handles:
            return None
        name = class_name(handle)
        if is_output and not is_const(pointee(type_)) and self.header.free_function(handle):
            return name, f"adopt<{name}>"
        if handle + "_retain" in self.functions:
            return name, f"share<{name}>"
        borrowed = f"const {name}" if is_const(pointee(type_)) else name
        return f"Borrowed<{borrowed}>", f"Borrowed<{borrowed}>"

    def take_output(self, function: Function, parameters: list[Variable]) -> Variable | None:
        """Removes the last parameter, if it is the one value that the function gives."""
        if function.result != "ls_status" or not parameters:
            return None
        last = parameters[-1]
        target = pointee(last.type)
        is_named = re.fullmatch(r"out(_\w+)?|result|\w+_count", last.name)
        is_value = target not in ("", "void", "char", *self.header.handles) and not is_const(target)
        has_twin = len(parameters) > 1 and parameters[-2].name.startswith("out")
        return parameters.pop() if is_named and is_value and not has_twin else None

    def add_parameters(self, method: Method, parameters: list[Variable]) -> list[str]:
        """Returns the C function's arguments."""
        arguments: list[str] = []
        previous = Variable("", "")
        while parameters:
            first = parameters.pop(0)
            after = parameters[0] if parameters else Variable("", "")
            name, target = first.name, pointee(first.type)
            is_counted = after.type == "size_t" and re.search(r"(count|capacity)$", after.name)
            shares_count = (
                after.name == "capacity" and name.startswith("out") and previous.name.startswith("out")
            )
            is_array = target.removeprefix("const ") not in ("", "void", *self.header.handles)
            if first.type in self.callbacks and after.type == "void *":
                parameters.pop(0)
                callable_ = name.title().replace("_", "")
                method.templates.append(callable_)
                method.parameters.append(f"{callable_} &{name}")
                arguments += [f"lissom::callback<{first.type}>({name})", f"lissom::user({name})"]
            elif is_array and is_counted and not shares_count and target != "const char":
                parameters.pop(0)
                method.parameters.append(f"Span<{target}> {name}")
                arguments += [f"{name}.data()", f"{name}.size()"]
            elif is_const(target) and target.removeprefix("const ") in self.structs:
                method.parameters.append(f"In<{target.removeprefix('const ')}> {name}")
                arguments.append(name)
            else:
                method.parameters.append(str(first))
                arguments.append(name)
            method.optional_count = int(name == "options" and bool(target))
            previous = first
        return arguments

    def method(self, function: Function, handle: str | None) -> Method:
        name = function.name.removeprefix((handle or "ls") + "_")
        method = Method(name + "_" * (name in RESERVED))
        parameters = list(function.parameters)
        arguments = []
        if handle and parameters and parameters[0].type.removeprefix("const ") == f"{handle} *":
            method.is_static = False
            method.qualifier = " const" * is_const(pointee(parameters.pop(0).type))
            arguments.append("get()")
        output = self.take_output(function, parameters)
        arguments += self.add_parameters(method, parameters)

        if output:
            type_ = pointee(output.type)
            method.result, make = self.handle_result(type_, True) or (type_, "")
            method.result = f"Result<{method.result}>"
            start = f" = defaults<{type_}>()" if type_ + "_init" in self.functions else "{}"
            method.body = [
                f"    {join(type_, output.name)}{start};",
                wrap(
                    f"const ls_status outcome_ = {function.name}",
                    [*arguments, "&" + output.name],
                    ";",
                    "    ",
                ),
                f"    return {{outcome_, {f'{make}({output.name})' if make else output.name}}};",
            ]
            return method
        plain = ("Status", "Status") if function.result == "ls_status" else (function.result, "")
        method.result, make = self.handle_result(function.result, False) or plain
        if function.result == "ls_bool":
            method.result, make = "bool", "bool"
        start, end = (f"{make}({function.name}", ");") if make else (function.name, ";")
        method.body = [wrap("return " + start, arguments, end, "    ")]
        return method

    def traits(self, handle: str) -> str:
        free = self.header.free_function(handle)
        lines = [f"template <> struct Traits<{handle}> {{"]
        if free:
            lines.append(f"    static void destroy({handle} *handle) noexcept {{ {free}(handle); }}")
        else:
            lines.append(f"    static void destroy({handle} *) noexcept {{}}")
        if handle + "_retain" in self.functions:
            lines.append(f"    static {handle} *retain(const {handle} *handle) noexcept {{")
            lines += [f"        return {handle}_retain(handle);", "    }"]
        return "\n".join([*lines, "};"])

    def text(self) -> str:
        header = self.header
        parts = ["namespace lissom {", "\n".join(f"class {class_name(name)};" for name in header.handles)]
        parts += ["namespace detail {", *map(self.traits, header.handles)]
        for function in header.functions:
            if struct := header.initialised_by(function):
                head = f"inline void init({struct.name} &value) noexcept {{"
                parts.append(f"{head}\n    {function.name}(&value, sizeof value);\n}}")
        parts.append("} // namespace detail")
        parts.append(
            "// A struct that starts with struct_size, as its _init fills it.\n"
            "template <typename Struct> Struct defaults() noexcept {\n"
            "    Struct value;\n    detail::init(value);\n    return value;\n}"
        )

        definitions: list[str] = []
        for handle, doc in header.handles.items():
            name = class_name(handle)
            base = f"detail::{'Shared' if handle + '_retain' in self.functions else 'Unique'}<{handle}>"
            lines = [f"// {line}" for line in textwrap.wrap(" ".join(doc), 107)]
            lines += [f"class {name} : public {base} {{", "public:"]
            for function in header.functions:
                is_automatic = function.name in (handle + "_retain", self.header.free_function(handle))
                if header.owner(function) == handle and not is_automatic:
                    method = self.method(function, handle)
                    lines.append(method.declaration("    ", "static " * method.is_static))
                    definitions.append(method.definition(name + "::"))
            parts.append("\n".join([*lines, "};"]))

        free = [f for f in header.functions if not header.owner(f) and not header.initialised_by(f)]
        methods = [self.method(function, None) for function in free]
        parts.append("\n".join(method.declaration("", "inline ") for method in methods))
        definitions += [method.definition("") for method in methods]
        return "\n\n".join([INTRODUCTION.rstrip(), *parts, *definitions, "} // namespace lissom\n"])


def source(header: Header) -> str:
    return Writer(header).text()
