"""Rigs and clips: loading, inspecting, sampling and skinning."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Floats, empty, fill, from_column_major, matrix_of, numbers
from ._errors import LissomWarning
from ._ffi import (
    Callbacks,
    Handle,
    PathLike,
    Struct,
    c_string,
    check,
    checked_index,
    create,
    enum_name,
    handle_of,
    output,
    report,
    required_path,
    text,
)
from ._mesh import Mesh, Skinner, Vertices, read_mesh
from ._options import LoadOptions, load_options
from .raw import ffi, lib

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Transforms(NamedTuple):
    """Local transforms, each relative to its joint's parent. Rotations are quaternions xyzw."""

    translations: Floats
    rotations: Floats
    scales: Floats


def split_transforms(array: Floats) -> Transforms:
    """Each ls_transform is ten floats."""
    return Transforms(array[..., :3].copy(), array[..., 3:7].copy(), array[..., 7:].copy())


def names(owner: Any, count: Any, name: Any) -> list[str]:
    return [text(output(name, owner, index)) for index in range(count(owner))]


def find_joint(rig: Any, joint: str | int) -> int:
    if isinstance(joint, str):
        return int(output(lib.ls_rig_find_joint, rig, c_string(joint, "the joint's name")))
    return checked_index(joint, lib.ls_rig_joint_count(rig), "joint")


class Clip(Handle):
    """An animation clip, from `Rig.clip` or `Retargeter.clip`. It may outlive its rig."""

    @property
    def name(self) -> str:
        clip = self.handle
        return text(lib.ls_clip_name(clip))

    @property
    def duration(self) -> float:
        """Seconds from the first key to the last."""
        return float(lib.ls_clip_duration(self.handle))

    @property
    def curve_names(self) -> list[str]:
        return names(self.handle, lib.ls_clip_curve_count, lib.ls_clip_curve_name)

    def sample_curves(self, times: ArrayLike) -> Floats:
        """The float curves at times in seconds, with the shape (times, curves)."""
        clip, seconds = self.handle, numbers(times, "times")
        values = empty(*seconds.shape, lib.ls_clip_curve_count(clip))
        for index in np.ndindex(seconds.shape):
            fill(values[index], lib.ls_clip_sample_curves, clip, seconds[index])
        return values

    def _describe(self) -> str:
        return f"{self.name!r}, {self.duration:.3f} s"


ClipLike = Union[str, int, Clip]


def warn_if_unmatched(rig: Any, clip: Clip) -> None:
    """Warns of another rig's clip whose joints this rig lacks. The load has warned of the rig's own."""
    binding = report("ls_binding_info", lib.ls_clip_binding_info, clip.handle, rig)
    own = (output(lib.ls_rig_clip, rig, index) for index in range(lib.ls_rig_clip_count(rig)))
    if binding.unmatched_joint_count and clip.handle not in own:
        code = "clip_drives_nothing" if binding.matches_nothing else "unmatched_joints"
        message = (
            f"clip {clip.name!r} has {binding.unmatched_joint_count} joints that this rig lacks, so their"
            " motion is left out; use a Retargeter for a clip of another skeleton"
        )
        warnings.warn(LissomWarning(message, code, clip.name), stacklevel=4)


class Sampler:
    """Poses a rig by a clip, at each of some times in turn."""

    def __init__(self, rig: Rig, clip: ClipLike, times: ArrayLike, loop: bool) -> None:
        self.rig = rig.handle
        self.times = numbers(times, "times")
        options = Struct("ls_playhead_options", mode=lib.LS_PLAY_LOOP if loop else lib.LS_PLAY_ONCE)
        arguments = self.rig, rig.clip(clip).handle, options.pointer
        self.playhead = create(lib.ls_playhead_destroy, lib.ls_playhead_create, *arguments)
        self.pose = create(lib.ls_pose_destroy, lib.ls_pose_create, self.rig, ffi.NULL)
        if isinstance(clip, Clip):
            warn_if_unmatched(self.rig, clip)

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        """Yields the index of each time, once the pose is at it."""
        for index in np.ndindex(self.times.shape):
            check(lib.ls_playhead_seek(self.playhead, self.times[index]))
            check(lib.ls_pose_set_sample(self.pose, self.playhead))
            yield index

    def collect(self, read_pose: Any, *joint_shape: int) -> Floats:
        result = empty(*self.times.shape, lib.ls_rig_joint_count(self.rig), *joint_shape)
        for index in self:
            fill(result[index], read_pose, self.pose)
        return result


class Rig(Handle):
    """A skeleton with its meshes and clips. It is immutable, so any number of threads may use it."""

    @classmethod
    def load(cls, path: PathLike, **options: Unpack[LoadOptions]) -> Rig:
        """Loads a package, or a USD, glTF, VRM, FBX or BVH file."""
        with Callbacks() as callbacks:
            load = load_options(callbacks, options)
            rig = output(lib.ls_rig_load, required_path(path, "the path"), load.pointer)
            return cls(rig, lib.ls_rig_release)

    @classmethod
    def from_bytes(cls, data: bytes, name: PathLike = "rig", **options: Unpack[LoadOptions]) -> Rig:
        """As `load`, from a file's content. `name` acts as its path."""
        # A copy, which no other thread can change during the call.
        content = memoryview(data).tobytes()
        with Callbacks() as callbacks:
            load = load_options(callbacks, options)
            arguments = required_path(name, "the name"), ffi.from_buffer(content), len(content), load.pointer
            return cls(output(lib.ls_rig_load_memory, *arguments), lib.ls_rig_release)

    def with_clips(self, clips: Clip | Iterable[Clip]) -> Rig:
        """A new rig with these clips added. A clip whose name is taken is renamed, with a warning."""
        handles = [handle_of(clip, Clip) for clip in ([clips] if isinstance(clips, Clip) else clips)]
        with Callbacks() as callbacks:
            load = load_options(callbacks, {})
            rig = output(lib.ls_rig_with_clips, self.handle, handles, len(handles), load.pointer)
            return Rig(rig, lib.ls_rig_release)

    @property
    def joint_names(self) -> list[str]:
        """Parents come before their children. Names may repeat, but `joint_paths` do not."""
        return names(self.handle, lib.ls_rig_joint_count, lib.ls_rig_joint_name)

    @property
    def joint_paths(self) -> list[str]:
        return names(self.handle, lib.ls_rig_joint_count, lib.ls_rig_joint_path)

    @property
    def parents(self) -> NDArray[np.int32]:
        """Each joint's parent, or -1 for a root."""
        rig = self.handle
        parents = [output(lib.ls_rig_joint_parent, rig, at) for at in range(lib.ls_rig_joint_count(rig))]
        return np.array(parents, np.uint32).view(np.int32)

    @property
    def rest_pose(self) -> Transforms:
        rig = self.handle
        return split_transforms(fill(empty(lib.ls_rig_joint_count(rig), 10), lib.ls_rig_rest_pose, rig))

    @property
    def inverse_binds(self) -> Floats:
        rig = self.handle
        return from_column_major(
            fill(empty(lib.ls_rig_joint_count(rig), 4, 4), lib.ls_rig_inverse_binds, rig)
        )

    @property
    def placement(self) -> Floats:
        """The matrix from model space, which keeps the file's units and axes, to Y-up metres."""
        info = self._info()
        return matrix_of(info.placement)

    @property
    def metres_per_unit(self) -> float:
        return float(self._info().metres_per_unit)

    @property
    def up_axis(self) -> str:
        """The file's own: "y" or "z"."""
        return enum_name("ls_up_axis", "LS_UP_", self._info().up_axis)

    @property
    def clip_names(self) -> list[str]:
        return [self.clip(index).name for index in range(lib.ls_rig_clip_count(self.handle))]

    @property
    def blend_shape_names(self) -> list[str]:
        return names(self.handle, lib.ls_rig_blend_shape_count, lib.ls_rig_blend_shape_name)

    @property
    def meshes(self) -> list[Mesh]:
        """Each read copies the data."""
        rig = self.handle
        return [read_mesh(rig, index) for index in range(lib.ls_rig_mesh_count(rig))]

    def joint_index(self, name: str) -> int:
        """Finds the joint with this path, or else the only one with this name."""
        return find_joint(self.handle, name)

    def clip(self, clip: ClipLike) -> Clip:
        """Finds a clip by its name or index."""
        rig = self.handle
        if isinstance(clip, Clip):
            found = clip.handle
        elif isinstance(clip, str):
            found = output(lib.ls_rig_find_clip, rig, c_string(clip, "the clip's name"))
        else:
            found = output(lib.ls_rig_clip, rig, checked_index(clip, lib.ls_rig_clip_count(rig), "clip"))
        return Clip(lib.ls_clip_retain(found), lib.ls_clip_release)

    def sample(self, clip: ClipLike, times: ArrayLike, *, loop: bool = False) -> Floats:
        """Model matrices of the shape (times, joints, 4, 4), which act on column vectors.

        Times are seconds from the clip's start. Those outside the clip are clamped, or wrapped with `loop`.
        """
        return from_column_major(Sampler(self, clip, times, loop).collect(lib.ls_pose_model_transforms, 4, 4))

    def sample_local(self, clip: ClipLike, times: ArrayLike, *, loop: bool = False) -> Transforms:
        """As `sample`, as local transforms of the shapes (times, joints, 3) and (times, joints, 4)."""
        return split_transforms(Sampler(self, clip, times, loop).collect(lib.ls_pose_local_transforms, 10))

    def skinning_matrices(self, clip: ClipLike, times: ArrayLike, *, loop: bool = False) -> Floats:
        """As `sample`, with each matrix multiplied by the inverse bind and the geometry bind."""
        sampler = Sampler(self, clip, times, loop)
        return from_column_major(sampler.collect(lib.ls_pose_skinning_matrices, 4, 4))

    def skin(self, clip: ClipLike, times: ArrayLike, mesh: str | int = 0, *, loop: bool = False) -> Vertices:
        """One mesh after blend shapes and skinning, as arrays of the shape (times, vertices, 3)."""
        sampler = Sampler(self, clip, times, loop)
        skinner = Skinner(sampler.rig, mesh)
        vertices, weights = skinner.allocate(*sampler.times.shape), skinner.weights
        for index in sampler:
            check(lib.ls_rig_sample_blend_shapes(sampler.rig, sampler.playhead, weights, len(weights)))
            skinner.skin(sampler.pose, vertices.positions[index], vertices.normals[index])
        return vertices

    def _describe(self) -> str:
        rig = self.handle
        joints, clips = lib.ls_rig_joint_count(rig), lib.ls_rig_clip_count(rig)
        return f"joints={joints}, clips={clips}, meshes={lib.ls_rig_mesh_count(rig)}"

    def _info(self) -> Any:
        return report("ls_rig_info", lib.ls_rig_get_info, self.handle)
