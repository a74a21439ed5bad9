"""A C# class for each handle, with a method for each of its functions."""

from __future__ import annotations

from csharp_callbacks import property_name
from csharp_syntax import Types, bare, block, camel, pascal, spaced, summary
from header import Function, Variable, is_const, pointee
from hints import is_nullable

NOTHING = Variable("", "")


def is_count(variable: Variable) -> bool:
    return variable.type == "size_t" and variable.name.endswith(("count", "capacity", "size"))


def is_buffer(variable: Variable) -> bool:
    return variable.name.startswith("out") and bool(pointee(variable.type))


class Method:
    """A C function in C#: a pointer and a count become a span, and a lone output becomes the result."""

    def __init__(self, types: Types, function: Function, handle: str | None) -> None:
        self.types, self.function, self.handle = types, function, handle
        # Each is a declaration, and its default value if it may have one.
        self.parameters: list[tuple[str, str]] = []
        self.arguments: list[str] = []
        self.statements: list[str] = []
        self.pins: list[str] = []
        self.outputs: list[Variable] = []
        self.rest = list(function.parameters)
        self.is_static = not (handle and self.rest and types.handle(self.rest[0].type) == handle)
        if not self.is_static:
            self.rest.pop(0)
            self.statements.append("using var self = new Lease(this);")
            self.arguments.append("self.Pointer")
        while self.rest:
            self.add(self.rest.pop(0))

    def add(self, parameter: Variable) -> None:
        name, target, use = camel(parameter.name), pointee(parameter.type), self.use(parameter.name)
        after, third = [*self.rest, NOTHING, NOTHING][:2]
        nullable = is_nullable(self.function.name, parameter.name)
        mark, default = ("?", "null") if nullable else ("", "")
        local = name.lstrip("@") + "Native"
        if parameter.type in self.types.callbacks:
            self.rest.pop(0)
            self.parameters.append((f"Callbacks{mark} callbacks", ""))
            pointer = f"callbacks?.{property_name(parameter)}Pointer ?? IntPtr.Zero"
            self.arguments += [pointer, "(void*)(callbacks?.User ?? IntPtr.Zero)"]
        elif handle := self.types.handle(parameter.type):
            self.parameters.append((f"{pascal(handle)}{mark} {name}", default))
            self.statements.append(f"using var {local} = new Lease({name});")
            self.arguments.append(f"{local}.Pointer")
        elif target == "const char":
            self.parameters.append((f"string{mark} {name}", default))
            room = "stackalloc byte[Utf8Argument.StackBytes]"
            self.statements.append(f"using var {local} = new Utf8Argument({name}, nameof({name}), {room});")
            self.arguments.append(f"{local}.Pointer")
        elif target and is_count(after):
            self.rest.pop(0)
            self.arguments += [self.span(parameter), f"(nuint){self.span_name(parameter)}.Length"]
        elif is_buffer(parameter) and is_buffer(after) and is_count(third):
            del self.rest[:2]
            lengths = ", ".join(f"{self.span_name(buffer)}.Length" for buffer in (parameter, after))
            self.arguments += [self.span(parameter), self.span(after), f"Buffers.SharedCapacity({lengths})"]
        elif is_const(target) and nullable:
            self.parameters.append((f"in {self.types.blittable(target)}? {name}", default))
            self.statements.append(f"var {local} = {name}.GetValueOrDefault();")
            self.arguments.append(f"{name}.HasValue ? &{local} : null")
        elif is_const(target) or target == "ls_gizmos":
            type_ = self.types.blittable(target)
            self.parameters.append((f"{'in' if is_const(target) else 'ref'} {type_} {name}", ""))
            self.pins.append(f"fixed ({type_}* {local} = &{name})")
            self.arguments.append(local)
        elif target:
            type_ = self.types.raw(target, use)
            start = f"Lissom.{type_}.Default" if self.types.header.declares(target + "_init") else "default"
            self.statements.append(f"{type_} {local} = {start};")
            self.arguments.append("&" + local)
            self.outputs.append(parameter)
        else:
            self.parameters.append((f"{self.types.managed(parameter.type, use)} {name}", ""))
            self.arguments.append(f"{name} ? 1u : 0u" if parameter.type == "ls_bool" else name)

    def use(self, name: str) -> str:
        return f"{self.function.name}.{name}"

    @staticmethod
    def span_name(parameter: Variable) -> str:
        return "output" if parameter.name == "out" else camel(parameter.name.removeprefix("out_"))

    def span(self, parameter: Variable) -> str:
        """Pins it, and returns the argument. An empty span gives NULL."""
        name, target = self.span_name(parameter), pointee(parameter.type)
        element = "byte" if bare(target) == "void" else self.types.blittable(target)
        self.parameters.append((f"{'ReadOnly' * is_const(target)}Span<{element}> {name}", ""))
        # Debian's Mono lacks the method by which `fixed` pins a ReadOnlySpan.
        self.pins.append(f"fixed ({element}* {name}Native = &MemoryMarshal.GetReference({name}))")
        return f"{name}.IsEmpty ? null : ({self.types.raw(parameter.type)}){name}Native"

    def convert(self, type_: str, value: str, name: str) -> tuple[str, str]:
        """The C# type of something that the function gives, and the expression for it."""
        mark = "?" * is_nullable(self.function.name, name)
        if handle := self.types.handle(type_):
            cls = pascal(handle)
            if not is_const(type_.removesuffix("*")):
                return cls, f"new {cls}({value})"
            if self.types.header.declares(handle + "_retain"):
                retained = f"new {cls}(Native.{handle}_retain({value}))"
                return cls + mark, f"{value} == IntPtr.Zero ? null : {retained}" if mark else retained
            # A view asks its owner again at each use if it can, since the address may change.
            find = f"owner => Native.{self.function.name}(owner)" if name == "return" else f"At({value})"
            return cls, f"new {cls}(this, {find})"
        if type_ == "const char *":
            return "string" + mark, f"Utf8.Decode({value}){'' if mark else '!'}"
        if pointee(type_):
            return self.types.blittable(type_), f"({self.types.blittable(pointee(type_))}*){value}"
        return self.types.managed(type_, self.use(name)), value + " != 0" * (type_ == "ls_bool")

    def lines(self) -> list[str]:
        function = self.function
        call = f"Native.{function.name}({', '.join(self.arguments)})"
        result, check = "void", "Errors.Check(status);"
        values = [camel(output.name).lstrip("@") + "Native" for output in self.outputs]
        if function.result == "void":
            inner = [f"{call};"]
        elif function.result != "ls_status":
            result, expression = self.convert(function.result, "result", "return")
            inner = [f"var result = {call};", f"return {expression};"]
        elif len(self.outputs) == 1:
            type_ = pointee(self.outputs[0].type)
            result, expression = self.convert(type_, values[0], self.outputs[0].name)
            if self.types.handle(type_) and not type_.startswith("const "):
                inner = [f"var status = {call};", f"return Errors.Check(status, {expression});"]
            else:
                inner = [f"var status = {call};", check, f"return {expression};"]
        else:
            inner = [f"var status = {call};", check]
            for output, value in zip(self.outputs, values):
                type_, expression = self.convert(pointee(output.type), value, output.name)
                self.parameters.append((f"out {type_} {self.span_name(output)}", ""))
                inner.append(f"{self.span_name(output)} = {expression};")
        if self.pins:
            inner = [*self.pins[:-1], *block(self.pins[-1], inner)]
        # Only the last parameters can be left out.
        required = max((at + 1 for at, (_, default) in enumerate(self.parameters) if not default), default=0)
        listed = [
            text + f" = {default}" * (at >= required) for at, (text, default) in enumerate(self.parameters)
        ]
        name = pascal(function.name.removeprefix(f"{self.handle or 'ls'}_"))
        head = f"public {'static ' * self.is_static}{result} {name}({', '.join(listed)})"
        return [*summary(function.doc, function.name), *block(head, [*self.statements, *inner])]


def handle_class(types: Types, handle: str) -> list[str]:
    header, name = types.header, pascal(handle)
    free = header.free_function(handle)
    members = [f"internal {name}() {{ }}"]
    if free:
        members += [
            f"internal {name}(IntPtr owned) : base(owned) {{ }}",
            f"private protected override void Free(IntPtr pointer) => Native.{free}(pointer);",
        ]
    else:
        members.append(f"internal {name}(Handle owner, Func<IntPtr, IntPtr> find) : base(owner, find) {{ }}")
    methods = [
        Method(types, function, handle).lines()
        for function in header.functions
        if header.owner(function) == handle and function.name not in (free, handle + "_retain")
    ]
    head = f"public sealed unsafe partial class {name} : Handle"
    return [*summary(header.handles[handle], handle), *block(head, spaced([members, *methods]))]


def declarations(types: Types) -> list[list[str]]:
    header = types.header
    free = [f for f in header.functions if not header.owner(f) and not header.initialised_by(f)]
    library = block(
        "public static unsafe class Library", spaced(Method(types, f, None).lines() for f in free)
    )
    doc = summary(["The functions that belong to no handle."])
    return [*(handle_class(types, handle) for handle in header.handles), [*doc, *library]]
