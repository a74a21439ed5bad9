"""The hero's joints for a ponytail, a cape and a skirt, and clips for getting up."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise

from maths import Transform, Vec, X, Z, turn
from motion import Clip
from skeleton import JOINTS, SIDES, Joint, bind_transform

CAPE_CHAINS, SKIRT_CHAINS = 5, 12


def make_outfit() -> dict[str, tuple[Joint, Transform]]:
    """Each joint with its bind transform."""
    outfit: dict[str, tuple[Joint, Transform]] = {}

    def chain(stem: str, parent: str, points: list[Vec]) -> None:
        path, origin, last = JOINTS[parent].path, bind_transform(parent).translation, Vec(0, 0, 0)
        for number, point in enumerate(points):
            name = f"{stem}_{number}"
            path = f"{path}/{name}"
            outfit[name] = (Joint(path, parent, Transform(point - last)), Transform(origin + point))
            parent, last = name, point

    ponytail = [(0.15, -0.08), (0.15, -0.15), (0.1, -0.2), (0.03, -0.22), (-0.04, -0.23), (-0.11, -0.23)]
    chain("hair", "head", [Vec(0, y, z) for y, z in ponytail])
    for column in range(CAPE_CHAINS):
        side = 2 * column / (CAPE_CHAINS - 1) - 1
        rows = [Vec(side * (0.15 + 0.02 * row), 0.21 - 0.13 * row, -0.13 - 0.025 * row) for row in range(7)]
        chain(f"cape{column}", "chest", rows)
    for column in range(SKIRT_CHAINS):
        angle = math.tau * column / SKIRT_CHAINS
        x, z = math.sin(angle), math.cos(angle)
        rows = [Vec(x * (0.185 + 0.03 * row), 0.04 - 0.1 * row, z * (0.14 + 0.03 * row)) for row in range(5)]
        chain(f"skirt{column}", "pelvis", rows)
    return outfit


OUTFIT = make_outfit()

# A key is a phase, then degrees about X for each of these.
BENDING = ("pelvis", "spine", "chest", "neck", "thigh", "shin", "foot", "upper_arm", "forearm")
STANDING = (1, 0, 0, 0, 0, -5, 10, -5, 0, -12)
FROM_BACK = (
    (0, -90, 0, 0, 0, -5, 10, 20, 0, -10),
    (0.3, -45, 20, 15, 15, -75, 100, 20, 35, -20),
    (0.5, -10, 25, 20, 0, -120, 135, -5, -20, -15),
    (0.7, 30, 15, 10, -15, -120, 115, -25, -65, -30),
    STANDING,
)
FROM_FRONT = (
    (0, 90, 0, 0, -15, 0, 5, 50, 10, -130),
    (0.3, 78, 0, 0, -25, -70, 90, 0, -75, -10),
    (0.55, 65, 10, 10, -25, -130, 115, -30, -75, -5),
    (0.75, 35, 8, 8, -15, -95, 85, -25, -40, -25),
    STANDING,
)
# How far the skin reaches beyond the joints that may touch the floor.
RADII = {"pelvis": 0.11, "chest": 0.11, "shin_l": 0.055, "foot_l": 0.08, "toe_l": 0.025}


def getting_up(keys: Sequence[Sequence[float]], phase: float) -> dict[str, Transform]:
    before, after = next(pair for pair in pairwise(keys) if phase <= pair[1][0])
    share = (phase - before[0]) / (after[0] - before[0])
    share = share * share * (3 - 2 * share)
    pose = {name: joint.rest for name, joint in JOINTS.items()}
    for stem, first, second in zip(BENDING, before[1:], after[1:], strict=True):
        for name, side in [(stem, 0)] if stem in pose else [(f"{stem}_{it}", SIDES[it]) for it in SIDES]:
            spread = turn(Z, 12 * side * (stem == "upper_arm"))
            pose[name] = Transform(pose[name].translation, turn(X, first + (second - first) * share) * spread)

    def placed(name: str | None) -> Transform:
        return placed(JOINTS[name].parent) * pose[name] if name else Transform()

    # The body rests on the floor, and its toes stay where they will stand.
    lift = max(radius - placed(name).translation.y for name, radius in RADII.items())
    slide = bind_transform("toe_l").translation.z - placed("toe_l").translation.z
    pose["pelvis"] = Transform(pose["pelvis"].translation + Vec(0, lift, slide), pose["pelvis"].rotation)
    return pose


GETTING_UP = [
    Clip("up_from_back", 60, 2, lambda phase: getting_up(FROM_BACK, phase), loops=False),
    Clip("up_from_front", 60, 2, lambda phase: getting_up(FROM_FRONT, phase), loops=False),
]
