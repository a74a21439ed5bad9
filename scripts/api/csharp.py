"""csharp/Lissom/Generated: the header's types, its functions, and classes over them."""

from __future__ import annotations

import os
import re

import csharp_callbacks
import csharp_classes
from csharp_syntax import Types, block, camel, file, pascal, spaced, summary
from header import Enum, Function, Header, Struct, Variable
from hints import FLAGS

# A struct from `default` is all zeros, which is no valid rotation or transform.
IDENTITIES = {
    "ls_quat": "return new Quat(0, 0, 0, 1);",
    "ls_mat4": "Mat4 value = default; value.M[0] = value.M[5] = value.M[10] = value.M[15] = 1; return value;",
}


def enumeration(types: Types, enum: Enum) -> list[str]:
    prefix = os.path.commonprefix([value.name for value in enum.values]).rpartition("_")[0] + "_"
    lines = []
    for value in enum.values:
        lines += [*summary(value.doc), f"{pascal(value.name.removeprefix(prefix))} = {value.value},"]
    head = f"public enum {pascal(enum.name)} : {types.raw(enum.type)}"
    return [*summary(enum.doc, enum.name), *["[Flags]"] * (enum.name in FLAGS), *block(head, lines)]


def constants(header: Header) -> list[str]:
    lines = []
    for constant in header.constants:
        value = re.sub(r"LS_\w+", lambda match: pascal(match[0]), constant.value)
        lines += [*summary(constant.doc), f"public const uint {pascal(constant.name)} = {value};"]
    return block("public static class Constants", lines)


def array_name(types: Types, field: Variable) -> str:
    element = "Char" if field.type == "char" else types.blittable(field.type)
    return f"{element[0].upper()}{element[1:]}Array{field.length.strip('[]')}"


def inline_array(types: Types, field: Variable) -> list[str]:
    """A fixed-size buffer would need unsafe code of its users."""
    element, length = types.blittable(field.type), int(field.length.strip("[]"))
    place = f"fixed ({element}* first = &e0)"
    lines = [
        f"public const int Length = {length};",
        f"private {element} {', '.join(f'e{index}' for index in range(length))};",
        *block(
            f"public {element} this[int index]",
            [
                f"readonly get {{ {place} return new Span<{element}>(first, Length)[index]; }}",
                f"set {{ {place} new Span<{element}>(first, Length)[index] = value; }}",
            ],
        ),
    ]
    if field.type == "char":
        lines.append(
            f"public override readonly string ToString() {{ {place} return Utf8.Decode(first, Length); }}"
        )
    head = f"public unsafe struct {array_name(types, field)}"
    return ["[StructLayout(LayoutKind.Sequential)]", *block(head, lines)]


def structure(types: Types, struct: Struct) -> list[str]:
    name, fields = pascal(struct.name), []
    for field in struct.fields:
        use = f"{struct.name}.{field.name}"
        type_ = array_name(types, field) if field.length else types.blittable(field.type, use)
        fields += [*summary(field.doc), f"public {type_} {pascal(field.name)};"]
    members = [fields]
    if types.header.declares(struct.name + "_init"):
        getter = f"{name} value; Native.{struct.name}_init(&value, (nuint)sizeof({name})); return value;"
        doc = summary(["The defaults. Always start from these, not from `new`."])
        members.append([*doc, f"public static {name} Default {{ get {{ {getter} }} }}"])
    elif all(field.type == "float" and not field.length for field in struct.fields):
        parameters = ", ".join(f"float {camel(field.name)}" for field in struct.fields)
        body = " ".join(f"{pascal(field.name)} = {camel(field.name)};" for field in struct.fields)
        members.append([f"public {name}({parameters}) {{ {body} }}"])
        shown = ", ".join(f"{{{pascal(field.name)}}}" for field in struct.fields)
        members.append(
            [f'public override readonly string ToString() => FormattableString.Invariant($"({shown})");']
        )
    if getter := IDENTITIES.get(struct.name, ""):
        doc = summary(["The identity. `default` is all zeros."])
        members.append([*doc, f"public static {name} Identity {{ get {{ {getter} }} }}"])
    members.append(csharp_callbacks.setter(types, struct))
    layout = "[StructLayout(LayoutKind.Sequential)]"
    return [
        *summary(struct.doc, struct.name),
        layout,
        *block(f"public unsafe struct {name}", spaced(members)),
    ]


def prototype(types: Types, function: Function) -> str:
    listed = [
        f"{types.raw(p.type, f'{function.name}.{p.name}')} {camel(p.name)}" for p in function.parameters
    ]
    return f"{types.raw(function.result, function.name + '.return')} {function.name}({', '.join(listed)});"


def native(types: Types) -> list[str]:
    lines = ["private const CallingConvention C = CallingConvention.Cdecl;", ""]
    lines += [
        f"[UnmanagedFunctionPointer(C)] public delegate {prototype(types, c)}" for c in types.header.callbacks
    ]
    lines += [
        f"[DllImport(LibraryName, CallingConvention = C)] public static extern {prototype(types, function)}"
        for function in types.header.functions
    ]
    return block("public static unsafe partial class Native", lines)


def version(header: Header) -> str:
    values = {constant.name: constant.value for constant in header.constants}
    number = ".".join(values[f"LS_VERSION_{part}"] for part in ("MAJOR", "MINOR", "PATCH"))
    return (
        "<!-- Generated from lissom.h by scripts/api; do not edit. -->\n"
        f"<Project>\n  <PropertyGroup>\n    <Version>{number}</Version>\n  </PropertyGroup>\n</Project>\n"
    )


def files(header: Header) -> dict[str, str]:
    types = Types(header)
    arrays = {array_name(types, f): f for struct in header.structs for f in struct.fields if f.length}
    structs = [structure(types, struct) for struct in header.structs]
    return {
        "Callbacks.g.cs": file(csharp_callbacks.declarations(types)),
        "Classes.g.cs": file(csharp_classes.declarations(types)),
        "Enums.g.cs": file([constants(header), *(enumeration(types, enum) for enum in header.enums)]),
        "Native.g.cs": file([native(types)]),
        "Structs.g.cs": file([*structs, *(inline_array(types, field) for field in arrays.values())]),
        "Version.props": version(header),
    }
