"""Cooking packages, and exporting glTF and USD."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Callable, Literal

from ._ffi import (
    Callbacks,
    PathLike,
    Struct,
    c_path,
    c_string,
    check,
    create,
    enum_name,
    enum_value,
    report,
    required_path,
    text,
)
from ._options import CookSources, cook_options
from ._rig import Rig
from .raw import ffi, lib

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class CookedClip:
    """One clip's size in bytes, and its largest error and tolerance in metres."""

    name: str
    size: int
    max_error: float
    tolerance: float
    max_error_joint: str


@dataclass(frozen=True)
class CookResult:
    """A package's bytes, and the compression report: by clip, and as the table that the tool prints."""

    package: bytes = field(repr=False)
    clips: list[CookedClip]
    table: str = field(repr=False)


def read_result(result: Any) -> CookResult:
    count = lib.ls_cook_result_clip_count(result)
    clips = [report("ls_cooked_clip", lib.ls_cook_result_clip, result, index) for index in range(count)]
    return CookResult(
        ffi.buffer(lib.ls_cook_result_package(result), lib.ls_cook_result_package_size(result))[:],
        [CookedClip(text(c.name), c.bytes, c.max_error, c.tolerance, text(c.max_error_joint)) for c in clips],
        text(lib.ls_cook_result_table(result)),
    )


def cook(
    source: PathLike,
    output: PathLike | None = None,
    *,
    profile: Literal["default", "hero", "standard", "crowd"] = "default",
    threads: int = 0,
    cache_folder: PathLike | None = None,
    progress: Callable[[str, str, int, int], object] | None = None,
    **sources: Unpack[CookSources],
) -> CookResult:
    """Compresses a rig's file or a .cook project into a package, and writes it to `output` if that is given.

    `progress` gets the stage, the file or clip, the number done and the total. An exception in it cancels
    the cook, and is raised from here.
    """

    # It is set without `progress` too, since it lets Ctrl-C cancel a long cook.
    def on_progress(user: Any, stage: int, subject: Any, done: int, total: int) -> bool:
        if progress is not None:
            progress(enum_name("ls_cook_stage", "LS_COOK_STAGE_", stage), text(subject), done, total)
        return True

    with Callbacks() as callbacks:
        options = cook_options(callbacks, sources)
        options.set(
            profile=enum_value("ls_cook_profile", "LS_COOK_PROFILE_", profile, "profile"),
            threads=threads,
            cache_folder=c_path(cache_folder, "cache_folder"),
            on_progress=callbacks.wrap("ls_cook_progress_callback", on_progress),
        )
        paths = required_path(source, "the source"), c_path(output, "the output")
        return read_result(create(lib.ls_cook_result_destroy, lib.ls_cook, *paths, options.pointer))


def export(
    source: PathLike | Rig,
    output: PathLike,
    *,
    clip: str | None = None,
    in_place: bool = False,
    **sources: Unpack[CookSources],
) -> None:
    """Writes a rig, file, package or project as .glb, .gltf or .usda.

    `clip` selects clips by name, where * stands for any text. `in_place` leaves extracted root motion out.
    """
    if isinstance(source, Rig) and sources:
        raise TypeError(f"{min(sources)} applies to a file, not to a loaded rig")
    with Callbacks() as callbacks:
        options = Struct(
            "ls_export_options",
            in_place=bool(in_place),
            clip=c_string(clip, "clip"),
            sources=cook_options(callbacks, sources),
            rig=source.handle if isinstance(source, Rig) else None,
        )
        path = ffi.NULL if isinstance(source, Rig) else required_path(source, "the source")
        check(lib.ls_export(path, required_path(output, "the output"), options.pointer))
