"""An animator's constraint stack: IK goals and foot placement."""

from __future__ import annotations

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Callable, Literal, Union

from numpy.typing import ArrayLike

from ._arrays import Floats, floats_of, numbers, optional_vector, vector
from ._errors import InvalidArgumentError
from ._ffi import Handle, Struct, check, enum_name, enum_value, output, report
from ._rig import find_joint
from .raw import ffi, lib

Ground = Callable[[Floats], Union[float, tuple[float, ArrayLike], None]]
"""Takes a point in the world. Returns the ground's height, a height and a normal, or None for a miss."""


@dataclass(frozen=True)
class GoalReport:
    """A goal after the last update. `outcome` is such as "reached", or None if the goal was not solved."""

    outcome: str | None
    weight: float
    position_residual: float
    orientation_residual: float


@dataclass(frozen=True)
class FootReport:
    """A foot after the last update. `contact` is "free", "planting", "planted" or "releasing"."""

    contact: str
    has_ground: bool
    residual: float
    pelvis_drop: float


class Goal:
    """An IK goal, from `Constraints.add_goal`. It acts until it is released."""

    def __init__(self, stack: Constraints, goal_id: int) -> None:
        self._stack = stack
        self._id = goal_id

    def move(self, position: ArrayLike | None = None, rotation: ArrayLike | None = None) -> None:
        """Moves the target at once. None keeps the position or the rotation."""
        vectors = optional_vector(position, 3, "position"), optional_vector(rotation, 4, "rotation")
        pointers = [ffi.NULL if value is None else [value] for value in vectors]
        self._call(lib.ls_constraints_set_goal_target, *pointers)

    def set_weight(self, weight: float) -> None:
        """Sets the weight, from 0 to 1, that the goal eases to."""
        self._call(lib.ls_constraints_set_goal_weight, weight)

    def release(self) -> None:
        """Fades the goal out, and then removes it."""
        self._call(lib.ls_constraints_release_goal)

    @property
    def report(self) -> GoalReport:
        with self._stack._lock:
            goal = report("ls_goal_report", lib.ls_constraints_goal_report, self._stack.handle, self._id)
        outcome = enum_name("ls_outcome", "LS_OUTCOME_", goal.outcome) if goal.is_measured else None
        return GoalReport(outcome, goal.weight, goal.position_residual, goal.orientation_residual)

    def _call(self, function: Any, *arguments: Any) -> None:
        with self._stack._lock:
            check(function(self._stack.handle, self._id, *arguments))


def cast_ray(ground: Ground, probe: Any) -> tuple[list[float], list[float] | None] | None:
    """The point of the ground straight below or above a probe, and its normal."""
    hit = ground(floats_of(probe))
    if hit is None:
        return None
    if isinstance(hit, (tuple, list)) and len(hit) == 2:
        height, normal = numbers(hit[0], "the ground's height"), vector(hit[1], 3, "the ground's normal")
    else:
        height, normal = numbers(hit, "the ground's height"), None
    if height.shape:
        raise InvalidArgumentError("ground must return a height, a tuple of a height and a normal, or None")
    return [probe.x, float(height), probe.z], normal


class Constraints(Handle):
    """The constraint stack of `Animator.constraints`. Set `ground` to plant the feet of the setup's legs."""

    def __init__(self, rig: Any, goal_capacity: int, lock: AbstractContextManager[object]) -> None:
        options = Struct("ls_constraints_options", goal_capacity=goal_capacity)
        super().__init__(output(lib.ls_constraints_create, rig, options.pointer), lib.ls_constraints_destroy)
        self._rig = ffi.gc(lib.ls_rig_retain(rig), lib.ls_rig_release)
        self._lock = lock
        self._ground: Ground | None = None

    @property
    def ground(self) -> Ground | None:
        return self._ground

    @ground.setter
    def ground(self, ground: Ground | None) -> None:
        if ground is not None and not callable(ground):
            raise TypeError(f"ground must be a function or None, not {type(ground).__name__}")
        with self._lock:
            if ground is not None and not self._leg_count():
                raise InvalidArgumentError("foot placement needs a setup with legs")
            self._ground = ground

    @property
    def feet(self) -> list[FootReport]:
        """One for each leg, in the setup's order."""
        with self._lock:
            stack, legs = self.handle, range(self._leg_count())
            feet = [report("ls_foot_report", lib.ls_constraints_foot_report, stack, leg) for leg in legs]
        return [
            FootReport(
                enum_name("ls_contact", "LS_CONTACT_", foot.contact),
                bool(foot.has_ground),
                foot.residual,
                foot.pelvis_drop,
            )
            for foot in feet
        ]

    def add_goal(
        self,
        joint: str | int,
        position: ArrayLike | None = None,
        rotation: ArrayLike | None = None,
        *,
        kind: Literal["position", "orientation", "aim"] = "position",
        frame: Literal["world", "character", "model"] = "world",
        root: str | int | None = None,
        pole: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        forward: ArrayLike | None = None,
        weight: float | None = None,
        priority: int | None = None,
        ease_in: float | None = None,
        ease_out: float | None = None,
    ) -> Goal:
        """Adds a goal, which fades in. The arguments are fields of ls_goal_desc; None takes its default.

        An orientation goal needs `rotation`, and the others `position`. `root` is the highest joint that
        moves, and `pole` is a direction in character space.
        """
        needed, target = ("rotation", rotation) if kind == "orientation" else ("position", position)
        if target is None:
            raise TypeError(f"a goal of the kind {kind!r} needs a {needed}")
        desc = Struct(
            "ls_goal_desc",
            kind=enum_value("ls_goal_kind", "LS_GOAL_", kind, "kind"),
            frame=enum_value("ls_frame_kind", "LS_FRAME_", frame, "frame"),
            position=optional_vector(position, 3, "position"),
            rotation=optional_vector(rotation, 4, "rotation"),
            pole=optional_vector(pole, 3, "pole"),
            pole_kind=None if pole is None else lib.LS_POLE_DIRECTION,
            offset=optional_vector(offset, 3, "offset"),
            forward=optional_vector(forward, 3, "forward"),
            weight=weight,
            priority=priority,
            ease_in=ease_in,
            ease_out=ease_out,
        )
        with self._lock:
            stack = self.handle
            desc.pointer.chain.end = find_joint(self._rig, joint)
            if root is not None:
                desc.pointer.chain.root = find_joint(self._rig, root)
            return Goal(self, output(lib.ls_constraints_add_goal, stack, desc.pointer))

    def reset(self) -> None:
        """Clears fades, planted feet and springs, for a teleport or a cut."""
        with self._lock:
            check(lib.ls_constraints_reset(self.handle))

    def close(self) -> None:
        with self._lock:
            super().close()
            self._rig = self._ground = None

    def _leg_count(self) -> int:
        return int(report("ls_constraints_info", lib.ls_constraints_get_info, self.handle).leg_count)

    def _find_ground(self, pose: Any) -> None:
        """Gives each foot the higher of the hits under its heel and its ball, and the hit ahead of it."""
        stack, ground = self.handle, self._ground
        probes = ffi.new("ls_vec3[3]")
        for leg in range(self._leg_count()):
            hit = ffi.NULL
            if ground is not None:
                check(lib.ls_constraints_foot_probe_ahead(stack, pose, leg, probes, probes + 1, probes + 2))
                heel, ball, ahead = (cast_ray(ground, probe) for probe in probes)
                if found := [point for point in (ball, heel) if point]:
                    position, normal = max(found, key=lambda point: point[0][1])
                    fields = {"ahead": ahead[0], "has_ahead": True} if ahead else {}
                    hit = Struct("ls_ground_hit", position=position, normal=normal, **fields).pointer
            check(lib.ls_constraints_set_ground(stack, leg, hit))
