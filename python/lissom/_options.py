"""The keyword arguments that several functions share, and their C structs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict

from ._ffi import Callbacks, PathLike, Paths, Struct, as_list, c_path, c_string, enum_value

NameRule = Literal["ignore_namespaces", "ignore_punctuation", "ignore_case", "match_leaf"]


class LoadOptions(TypedDict, total=False):
    """How source files are read. Each is the field of ls_load_options with the same name."""

    clip_files: Paths
    skeleton_path: str
    variants: Iterable[str]
    allowed_folders: Paths
    name_rules: Iterable[NameRule]
    keep_exact_keys: bool
    skip_meshes: bool
    rotations_only: bool
    max_influences: int
    metres_per_unit: float
    fbx_sample_rate: float


class CookSources(LoadOptions, total=False):
    """What a cook or an export reads. Each is the field of ls_cook_options with the same name."""

    project_file: PathLike
    retarget_files: Paths
    joint_map_file: PathLike


def set_paths(struct: Struct, name: str, paths: Paths | None) -> None:
    if paths is not None:
        struct.set_strings(name, name[:-1] + "_count", [c_path(path, name) for path in as_list(paths)])


def load_options(callbacks: Callbacks, given: Mapping[str, Any]) -> Struct:
    if unknown := sorted(given.keys() - LoadOptions.__annotations__.keys()):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    rest = {name: value for name, value in given.items() if value is not None}
    options = Struct("ls_load_options", on_warning=callbacks.on_warning())
    for name in ("clip_files", "allowed_folders"):
        set_paths(options, name, rest.pop(name, None))
    variants = [c_string(variant, "a variant") for variant in as_list(rest.pop("variants", ()))]
    options.set_strings("variants", "variant_count", variants)
    rules = as_list(rest.pop("name_rules", ()))
    options.set(
        name_rules=sum({enum_value("ls_name_rule", "LS_NAMES_", rule, "a name rule") for rule in rules}),
        skeleton_path=c_string(rest.pop("skeleton_path", None), "skeleton_path"),
        **rest,
    )
    return options


def cook_options(callbacks: Callbacks, given: Mapping[str, Any]) -> Struct:
    rest = dict(given)
    options = Struct("ls_cook_options")
    for name in ("project_file", "joint_map_file"):
        options.set(**{name: c_path(rest.pop(name, None), name)})
    set_paths(options, "retarget_files", rest.pop("retarget_files", None))
    options.set(load=load_options(callbacks, rest))
    return options
