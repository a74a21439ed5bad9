"""A character that runs an animation graph, and then its constraints."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from ._arrays import Floats, empty, fill, from_column_major, matrix_of, rigid_matrix, vector
from ._constraints import Constraints
from ._errors import NotFoundError
from ._ffi import (
    Callbacks,
    Handle,
    PathLike,
    Struct,
    c_path,
    c_string,
    check,
    create,
    handle_of,
    output,
    report,
    text,
)
from ._mesh import Skinner, Vertices
from ._rig import Rig, Transforms, names, split_transforms
from .raw import ffi, lib

NO_ROTATION = (0.0, 0.0, 0.0, 1.0)


@dataclass(frozen=True)
class Event:
    """An animation event. `offset` is in seconds from the update's start, and `flags` are LS_EVENT bits."""

    name: str
    value: float
    offset: float
    weight: float
    flags: int


def make_setup(rig: Any, path: PathLike | None, source: str | None) -> Any:
    """Without a file or a text, the package's first setup, or NULL if it has none."""
    if path is not None:
        return create(lib.ls_setup_release, lib.ls_setup_load, rig, ffi.NULL, c_path(path, "setup"))
    if source is not None:
        return create(lib.ls_setup_release, lib.ls_setup_parse, rig, ffi.NULL, c_string(source, "setup_text"))
    if lib.ls_rig_document_count(rig, lib.LS_DOCUMENT_SETUP):
        return create(lib.ls_setup_release, lib.ls_rig_setup, rig, ffi.NULL)
    return ffi.NULL


def tag_tracks(rig: Rig, setup: Any) -> list[Any]:
    """The setup's constraint tags, which are borrowed from it."""
    track, tracks = ffi.new("ls_tag_track **"), []
    for clip in rig.clip_names if setup else []:
        if lib.ls_setup_find_tag_track(setup, c_string(clip, "a clip's name"), track) == lib.LS_OK:
            tracks.append(track[0])
    return tracks


def make_graph(rig: Any, path: PathLike | None, source: str | None, options: Struct) -> Any:
    """Without a file or a text, the package's first graph."""
    if path is not None:
        return create(lib.ls_graph_release, lib.ls_graph_load, rig, c_path(path, "graph"), options.pointer)
    if source is not None:
        graph_text = c_string(source, "graph_text")
    elif not lib.ls_rig_document_count(rig, lib.LS_DOCUMENT_GRAPH):
        raise NotFoundError("the rig has no graph of its own: give graph or graph_text", "bad_index")
    else:
        graph_text = output(lib.ls_rig_document_text, rig, lib.LS_DOCUMENT_GRAPH, ffi.NULL)
    return create(lib.ls_graph_release, lib.ls_graph_parse, rig, graph_text, options.pointer)


class Animator(Handle):
    """One character. Its graph and setup each come from a file, from text, or else from the rig's package.

    Root motion moves the character, unless `root_motion` is false. Calls from several threads take turns.
    """

    def __init__(
        self,
        rig: Rig,
        graph: PathLike | None = None,
        setup: PathLike | None = None,
        *,
        graph_text: str | None = None,
        setup_text: str | None = None,
        root_motion: bool = True,
        goal_capacity: int = 32,
    ) -> None:
        for name, path, source in [("graph", graph, graph_text), ("setup", setup, setup_text)]:
            if path is not None and source is not None:
                raise TypeError(f"give either {name} or {name}_text, not both")
        raw_rig = handle_of(rig, Rig)
        raw_setup = make_setup(raw_rig, setup, setup_text)
        tracks = ffi.new("ls_tag_track *[]", tag_tracks(rig, raw_setup))
        with Callbacks() as callbacks:
            options = Struct("ls_graph_options", tag_tracks=tracks, tag_track_count=len(tracks))
            options.set(on_warning=callbacks.on_warning())
            raw_graph = make_graph(raw_rig, graph, graph_text, options)
        super().__init__(output(lib.ls_animator_create, raw_graph, ffi.NULL), lib.ls_animator_destroy)
        self._lock = threading.RLock()
        self._takes_root_motion = root_motion
        self._pose = Handle(output(lib.ls_pose_create, raw_rig, ffi.NULL), lib.ls_pose_destroy)
        self.constraints = Constraints(raw_rig, goal_capacity, self._lock)
        check(lib.ls_constraints_set_setup(self.constraints.handle, raw_setup))
        check(lib.ls_animator_evaluate(self.handle, self._pose.handle, ffi.NULL))

    @property
    def parameters(self) -> dict[str, float]:
        """A copy of the parameters' values. A bool or a trigger is 0 or 1."""
        with self._lock:
            listed = names(self._graph(), lib.ls_graph_parameter_count, lib.ls_graph_parameter_name)
            return {
                name: output(lib.ls_animator_parameter, self.handle, at) for at, name in enumerate(listed)
            }

    def set(self, parameter: str, value: float) -> None:
        """Sets a bool, int or float parameter for later updates."""
        with self._lock:
            index = self._find_parameter(parameter)
            kind = output(lib.ls_graph_parameter_kind, self._graph(), index)
            if kind == lib.LS_PARAMETER_BOOL:
                if value not in (False, True):
                    raise TypeError(f"{parameter} must be a bool, not {value!r}")
                check(lib.ls_animator_set_bool(self.handle, index, bool(value)))
            elif kind == lib.LS_PARAMETER_INT:
                check(lib.ls_animator_set_int(self.handle, index, value))
            else:
                check(lib.ls_animator_set_float(self.handle, index, value))

    def fire(self, trigger: str) -> None:
        """Sets a trigger for the next update."""
        with self._lock:
            check(lib.ls_animator_fire(self.handle, self._find_parameter(trigger)))

    def place(self, position: ArrayLike, rotation: ArrayLike = NO_ROTATION) -> None:
        """Sets the character's position and its quaternion xyzw in the world, which is Y-up metres."""
        location = [vector(position, 3, "position"), vector(rotation, 4, "rotation")]
        with self._lock:
            check(lib.ls_animator_set_location(self.handle, [location]))

    def update(self, seconds: float) -> None:
        """Runs one frame: ticks the graph, moves the character, poses it, and solves its constraints.

        If the ground function raises an exception, time has advanced and the pose is the animation's alone.
        """
        with self._lock:
            animator, pose, stack = self.handle, self._pose.handle, self.constraints.handle
            check(lib.ls_animator_tick(animator, seconds))
            if not self._takes_root_motion:
                check(lib.ls_animator_accept_root_motion(animator, [[(0, 0, 0), NO_ROTATION]]))
            check(lib.ls_constraints_set_world(stack, self._world()))
            check(lib.ls_animator_evaluate(animator, pose, ffi.NULL))
            self.constraints._find_ground(pose)
            check(lib.ls_animator_solve(animator, pose, stack))

    @property
    def events(self) -> list[Event]:
        """The last update's events, in the order in which they happened."""
        with self._lock:
            events = ffi.new("ls_event[]", lib.ls_animator_event_count(self.handle))
            check(lib.ls_animator_events(self.handle, events, len(events)))
            return [Event(text(e.name), e.value, e.offset, e.weight, e.flags) for e in events]

    @property
    def states(self) -> dict[str, str]:
        """Each layer's current state."""
        with self._lock:
            layers = names(self._graph(), lib.ls_graph_layer_count, lib.ls_graph_layer_name)
            return {
                layer: text(report("ls_active_state", lib.ls_animator_current_state, self.handle, at).name)
                for at, layer in enumerate(layers)
            }

    @property
    def curves(self) -> dict[str, float]:
        with self._lock:
            curves = lib.ls_animator_curves(self.handle)
            listed = names(curves, lib.ls_curves_count, lib.ls_curves_name)
            return dict(zip(listed, fill(empty(len(listed)), lib.ls_curves_values, curves).tolist()))

    @property
    def world(self) -> Floats:
        """The character's matrix. The joints are at `world @ rig.placement @ model_matrices`."""
        with self._lock:
            return matrix_of(self._world()[0])

    @property
    def model_matrices(self) -> Floats:
        """The pose, with the shape (joints, 4, 4)."""
        return from_column_major(self._read_pose(lib.ls_pose_model_transforms, 4, 4))

    @property
    def skinning_matrices(self) -> Floats:
        return from_column_major(self._read_pose(lib.ls_pose_skinning_matrices, 4, 4))

    @property
    def local_transforms(self) -> Transforms:
        return split_transforms(self._read_pose(lib.ls_pose_local_transforms, 10))

    def skin(self, mesh: str | int = 0) -> Vertices:
        """One mesh after blend shapes and skinning, as arrays of the shape (vertices, 3)."""
        with self._lock:
            rig, curves = self._rig(), self.curves
            skinner = Skinner(rig, mesh)
            vertices, weights = skinner.allocate(), skinner.weights
            check(lib.ls_rig_default_blend_shape_weights(rig, weights, len(weights)))
            for index, name in enumerate(
                names(rig, lib.ls_rig_blend_shape_count, lib.ls_rig_blend_shape_name)
            ):
                weights[index] = curves.get(name, weights[index])
            check(lib.ls_constraints_driven_blend_shapes(self.constraints.handle, weights, len(weights)))
            skinner.skin(self._pose.handle, *vertices)
            return vertices

    def close(self) -> None:
        with self._lock:
            super().close()
            self._pose.close()
            self.constraints.close()

    def _graph(self) -> Any:
        """Like the rig, it is borrowed from the animator, so the caller holds the lock."""
        return lib.ls_animator_graph(self.handle)

    def _rig(self) -> Any:
        return lib.ls_graph_rig(self._graph())

    def _world(self) -> Any:
        info = report("ls_animator_info", lib.ls_animator_get_info, self.handle)
        return rigid_matrix(info.location)

    def _find_parameter(self, name: str) -> int:
        return int(output(lib.ls_graph_find_parameter, self._graph(), c_string(name, "the parameter's name")))

    def _read_pose(self, function: Any, *joint_shape: int) -> Floats:
        with self._lock:
            return fill(empty(lib.ls_rig_joint_count(self._rig()), *joint_shape), function, self._pose.handle)
