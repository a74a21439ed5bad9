"""The public Rust API as a list of facts, from rustdoc's JSON. A compatible crate keeps every one.

An item is listed under each public path. A type in a signature has only its name, and a parameter has none,
so that moving a private module or renaming a parameter changes nothing.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

Json = dict[str, Any]

# The other automatic and internal traits come and go with the compiler's version.
AUTO_TRAITS = {"Send", "Sync"}
INTERNAL_TRAITS = {"StructuralPartialEq", "TrivialClone"}


def bracketed(parts: Iterable[str]) -> str:
    text = ", ".join(parts)
    return text and f"<{text}>"


def variant_of(node: Json | str) -> tuple[str, Any]:
    """The tag and the content of one of rustdoc's enums."""
    return (node, None) if isinstance(node, str) else next(iter(node.items()))


class Crate:
    def __init__(self, document: Json) -> None:
        self.index: Json = document["index"]
        self.paths: Json = document["paths"]
        self.root = self.item(document["root"])

    def item(self, identifier: int) -> Json:
        found: Json = self.index[str(identifier)]
        return found

    def path(self, path: Json) -> str:
        name: str = self.paths.get(str(path["id"]), {"path": path["path"].split("::")})["path"][-1]
        kind, arguments = variant_of(path["args"] or "none")
        if kind == "parenthesized":
            return name + self.call(arguments["inputs"], arguments["output"])
        if kind == "none":
            return name
        bindings = [f"{c['name']} {self.type(c['binding'])}" for c in arguments["constraints"]]
        return name + bracketed([*map(self.type, arguments["args"]), *bindings])

    def call(self, inputs: Iterable[Json], output: Json | None) -> str:
        return f"({', '.join(map(self.type, inputs))})" + (f" -> {self.type(output)}" if output else "")

    def bounds(self, bounds: list[Json]) -> str:
        return " + ".join(self.type(bound) for bound in bounds if "use" not in bound)

    def type(self, node: Json | str) -> str:
        """A type, a generic argument or a bound."""
        kind, inner = variant_of(node)
        if kind in ("primitive", "generic", "lifetime", "outlives"):
            return str(inner)
        if kind == "type":
            return self.type(inner)
        if kind == "const":
            return str(inner["expr"])
        if kind == "equality":
            return f"= {self.type(inner)}"
        if kind == "constraint":
            return f": {self.bounds(inner)}"
        if kind == "resolved_path":
            return self.path(inner)
        if kind == "trait_bound":
            return ("?" if inner["modifier"] == "maybe" else "") + self.path(inner["trait"])
        if kind == "tuple":
            return self.call(inner, None)
        if kind == "slice":
            return f"[{self.type(inner)}]"
        if kind == "array":
            return f"[{self.type(inner['type'])}; {inner['len']}]"
        if kind == "borrowed_ref":
            lifetime = f"{inner['lifetime']} " if inner["lifetime"] else ""
            return f"&{lifetime}{'mut ' * inner['is_mutable']}{self.type(inner['type'])}"
        if kind == "raw_pointer":
            return f"*{'mut' if inner['is_mutable'] else 'const'} {self.type(inner['type'])}"
        if kind == "impl_trait":
            return f"impl {self.bounds(inner)}"
        if kind == "dyn_trait":
            return "dyn " + " + ".join(self.path(bound["trait"]) for bound in inner["traits"])
        if kind == "function_pointer":
            return "fn" + self.signature(inner["sig"])
        if kind == "qualified_path":
            return f"{self.type(inner['self_type'])}::{inner['name']}"
        raise ValueError(f"rustdoc's JSON has an unknown kind of type: {kind}")

    def signature(self, signature: Json) -> str:
        inputs = signature["inputs"]
        receiver = " on self" if inputs and inputs[0][0] == "self" else ""
        return self.call((type_ for _, type_ in inputs), signature["output"]) + receiver

    def generics(self, generics: Json) -> str:
        parts = []
        for parameter in generics["params"]:
            kind, inner = variant_of(parameter["kind"])
            bounds = self.bounds(inner["bounds"]) if kind == "type" else ""
            if not inner.get("is_synthetic"):
                parts.append(parameter["name"] + (bounds and f": {bounds}"))
        clauses = (clause.get("bound_predicate") for clause in generics["where_predicates"])
        parts += [f"{self.type(c['type'])}: {self.bounds(c['bounds'])}" for c in clauses if c]
        return bracketed(parts)

    def members(self, path: str, identifiers: Iterable[int | None]) -> Iterator[str]:
        for item in (self.item(identifier) for identifier in identifiers if identifier is not None):
            yield from self.facts(item, f"{path}::{item['name']}")

    def closed_members(self, owner: Json, path: str, members: list[int | None], hides: bool) -> Iterator[str]:
        """A new field or variant breaks users' literals and matches, unless they could not list them all."""
        yield from self.members(path, members)
        if not hides and None not in members and "non_exhaustive" not in owner["attrs"]:
            yield f"{path} is exhaustive, with {len(members)} members"

    def fields(self, owner: Json, path: str, shape: Json | str) -> Iterator[str]:
        kind, inner = variant_of(shape)
        if kind == "tuple" or inner is None:
            return self.closed_members(owner, path, inner or [], hides=False)
        return self.closed_members(owner, path, inner["fields"], inner["has_stripped_fields"])

    def implementations(self, path: str, identifiers: list[int]) -> Iterator[str]:
        for block in (self.item(identifier)["inner"]["impl"] for identifier in identifiers):
            if not block["trait"]:
                yield from self.members(path, block["items"])
                continue
            trait = self.path(block["trait"])
            is_stable = trait in AUTO_TRAITS if block["is_synthetic"] else trait not in INTERNAL_TRAITS
            if is_stable and not block["blanket_impl"] and not block["is_negative"]:
                yield f"{path} impl{self.generics(block['generics'])} {trait} for {self.type(block['for'])}"

    def module(self, path: str, identifiers: list[int]) -> Iterator[str]:
        for item in map(self.item, identifiers):
            use = item["inner"].get("use")
            if not use:
                yield from self.facts(item, f"{path}::{item['name']}")
            elif str(use["id"]) not in self.index:
                yield f"{path}::{use['name']} use {use['source']}"
            elif use["is_glob"]:
                yield from self.module(path, self.item(use["id"])["inner"]["module"]["items"])
            else:
                yield from self.facts(self.item(use["id"]), f"{path}::{use['name']}")

    def facts(self, item: Json, path: str) -> Iterator[str]:
        kind, inner = variant_of(item["inner"])
        generics = self.generics(inner["generics"]) if "generics" in inner else ""
        if kind == "module":
            yield from self.module(path, inner["items"])
        elif kind == "extern_crate":
            yield f"{path} use {inner['name']}"
        elif kind == "function":
            unsafe = "unsafe " * inner["header"]["is_unsafe"]
            yield f"{path} {unsafe}fn{generics}{self.signature(inner['sig'])}"
            if inner["header"]["is_const"]:
                yield f"{path} is const"
        elif kind == "struct_field":
            yield f"{path} field {self.type(inner)}"
        elif kind in ("constant", "assoc_const", "static", "type_alias", "assoc_type"):
            yield f"{path} {kind}{generics}" + (f" {self.type(inner['type'])}" if inner["type"] else "")
        elif kind == "variant":
            yield f"{path} {variant_of(inner['kind'])[0]} variant"
            if inner["kind"] != "plain":
                yield from self.fields(item, path, inner["kind"])
        elif kind in ("struct", "enum"):
            yield f"{path} {kind}{generics}"
            yield from self.implementations(path, inner["impls"])
            if kind == "struct":
                yield from self.fields(item, path, inner["kind"])
            else:
                yield from self.closed_members(item, path, inner["variants"], inner["has_stripped_variants"])
        elif kind == "trait":
            yield f"{path} trait{generics} {self.bounds(inner['bounds'])}".strip()
            yield from self.members(path, inner["items"])
            methods = [(m["name"], m["inner"].get("function")) for m in map(self.item, inner["items"])]
            required = sorted(name for name, method in methods if not method or not method["has_body"])
            yield f"{path} requires only ({', '.join(required)})"
        else:
            raise ValueError(f"rustdoc's JSON has an unknown kind of item: {kind}")


def facts(document: Json) -> list[str]:
    crate = Crate(document)
    return sorted(set(crate.facts(crate.root, crate.root["name"])))
