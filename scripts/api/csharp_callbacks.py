"""The C# class Callbacks: for each callback field, a delegate and a static method for C to call."""

from __future__ import annotations

from csharp_syntax import Types, bare, block, camel, indent, pascal, spaced, summary
from header import Function, Struct, Variable, is_const, pointee

# They run on finalizer threads and as threads end, where managed code is not safe.
NATIVE_ONLY = {"ls_allocate_callback", "ls_deallocate_callback"}
# What C gets after an exception, where that is not zero.
FAILURES = {"ls_read_callback": "Status.ErrorUnreadableFile"}


def is_managed(types: Types, variable: Variable) -> bool:
    return variable.type in types.callbacks and variable.type not in NATIVE_ONLY


def property_name(variable: Variable) -> str:
    """A parameter that is just named `callback` takes the name of its type."""
    return pascal(variable.type.removesuffix("_callback") if variable.name == "callback" else variable.name)


def delegate_name(callback: str) -> str:
    return pascal(callback.removesuffix("_callback")) + "Callback"


def setter(types: Types, struct: Struct) -> list[str]:
    """A method that fills a struct's function pointers and user pointers."""
    lines = [
        f"{pascal(field.name)} = callbacks.{property_name(field)}Pointer;"
        for field in struct.fields
        if is_managed(types, field)
    ]
    if not lines:
        return []
    lines += [f"{pascal(f.name)} = callbacks.User;" for f in struct.fields if f.name.endswith("user")]
    doc = summary(["Sets the callback fields from the properties of the same names."])
    return [*doc, *block("public void SetCallbacks(Callbacks callbacks)", lines)]


def parameters(types: Types, callback: Function) -> tuple[list[str], list[str], list[str]]:
    """The delegate's parameters, the arguments for them, and the statements that those need."""
    declared, arguments, statements = [], [], []
    has_count = any(parameter.name == "count" for parameter in callback.parameters)
    for parameter in callback.parameters[1:]:
        name, target, use = (
            camel(parameter.name),
            pointee(parameter.type),
            f"{callback.name}.{parameter.name}",
        )
        if parameter.name == "count":
            continue
        if handle := types.handle(parameter.type):
            type_, argument = pascal(handle), f"{name}Scope.Handle"
            statements.append(f"using var {name}Scope = new Borrowed<{type_}>({name}, () => new {type_}());")
        elif bare(target) == "char":
            type_, argument = "string", f"Utf8.Decode({name})!"
        elif target and has_count:
            type_ = f"{'ReadOnly' * is_const(target)}Span<{types.blittable(target)}>"
            argument = f"new {type_}({name}, (int)count)"
        elif target:
            modifier = "in" if is_const(target) else "ref"
            type_, argument = f"{modifier} {types.blittable(target, use)}", f"{modifier} *{name}"
        else:
            type_, argument = types.blittable(parameter.type, use), name
        declared.append(f"{type_} {name}")
        arguments.append(argument)
    return declared, arguments, statements


def members(types: Types, name: str, callback: Function) -> list[str]:
    _, arguments, statements = parameters(types, callback)
    result = types.raw(callback.result, callback.name + ".return")
    raw = [f"{types.raw(p.type, f'{callback.name}.{p.name}')} {camel(p.name)}" for p in callback.parameters]
    call = f"function({', '.join(arguments)})" + " ? 1u : 0u" * (callback.result == "ls_bool")
    found = [*statements, f"{call};" if result == "void" else f"return {call};"]
    body = [
        "using var outer = new OuterException(Errors.TakePending());",
        *block("try", block(f"if (Find(user)?.{name} is {{ }} function)", found)),
        *block("catch (Exception exception)", ["Errors.SetPending(exception);"]),
        *[f"return {FAILURES.get(callback.name, 'default')};"] * (result != "void"),
    ]
    native = f"Native.{callback.name}"
    return [
        *summary(callback.doc),
        f"public {delegate_name(callback.name)}? {name} {{ get; set; }}",
        f"internal IntPtr {name}Pointer => {name} == null ? IntPtr.Zero : {name}Address;",
        f"private static readonly {native} {name}Delegate = Call{name};",
        f"private static readonly IntPtr {name}Address =",
        *indent([f"Marshal.GetFunctionPointerForDelegate({name}Delegate);"]),
        "",
        f"[MonoPInvokeCallback(typeof({native}))]",
        *block(f"private static {result} Call{name}({', '.join(raw)})", body),
    ]


def declarations(types: Types) -> list[list[str]]:
    variables = [field for struct in types.header.structs for field in struct.fields]
    variables += [parameter for function in types.header.functions for parameter in function.parameters]
    places = {property_name(v): types.callbacks[v.type] for v in variables if is_managed(types, v)}
    found = []
    for name, callback in types.callbacks.items():
        if name not in NATIVE_ONLY:
            result = types.managed(callback.result, name + ".return")
            listed = ", ".join(parameters(types, callback)[0])
            declaration = f"public delegate {result} {delegate_name(name)}({listed});"
            found.append([*summary(callback.doc, name), declaration])
    body = spaced(members(types, name, callback) for name, callback in places.items())
    return [*found, block("public sealed unsafe partial class Callbacks", body)]
