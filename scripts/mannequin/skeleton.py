"""The joints, in metres. Unturned, each has X to the left, Y up and Z forwards, and limbs hang along -Y."""

from __future__ import annotations

import math
from dataclasses import dataclass

from maths import Quat, Transform, Vec, X, Z, turn

SIDES = {"l": 1, "r": -1}
UPPER_ARM, FOREARM = 0.29, 0.255
# The thigh and the shin are of one length.
LEG_BONE = 0.42
ANKLE_HEIGHT = 0.08
HIP_FROM_PELVIS = Vec(0.09, -0.05, 0)
TOE_FROM_ANKLE = Vec(0, -0.055, 0.135)
HEEL_FROM_ANKLE = Vec(0, -ANKLE_HEIGHT, -0.035)
# At rest knees and elbows are a little bent, which tells a solver the way that they fold.
KNEE_BEND, ELBOW_BEND, ARM_SPREAD = 10, 12, 45
PELVIS_HEIGHT = ANKLE_HEIGHT + 2 * LEG_BONE * math.cos(math.radians(KNEE_BEND / 2)) - HIP_FROM_PELVIS.y


@dataclass(frozen=True)
class Joint:
    path: str
    parent: str | None
    rest: Transform


def make_joints() -> dict[str, Joint]:
    joints = {"root": Joint("root", None, Transform())}

    def chain(parent: str, suffix: str, links: list[tuple[str, Vec, Quat]]) -> None:
        side = SIDES.get(suffix, 1)
        for stem, offset, rotation in links:
            name = f"{stem}_{suffix}" if suffix else stem
            rest = Transform(offset.on_side(side), rotation.on_side(side))
            joints[name] = Joint(f"{joints[parent].path}/{name}", parent, rest)
            parent = name

    trunk = {"pelvis": PELVIS_HEIGHT, "spine": 0.11, "chest": 0.16, "neck": 0.25, "head": 0.1}
    arm = [
        ("clavicle", Vec(0.03, 0.195, 0), Quat()),
        ("upper_arm", Vec(0.155, 0, 0), turn(Z, ARM_SPREAD)),
        ("forearm", Vec(0, -UPPER_ARM, 0), turn(X, -ELBOW_BEND)),
        ("hand", Vec(0, -FOREARM, 0), Quat()),
    ]
    leg = [
        ("thigh", HIP_FROM_PELVIS, turn(X, -KNEE_BEND / 2)),
        ("shin", Vec(0, -LEG_BONE, 0), turn(X, KNEE_BEND)),
        ("foot", Vec(0, -LEG_BONE, 0), turn(X, -KNEE_BEND / 2)),
        ("toe", TOE_FROM_ANKLE, Quat()),
    ]
    chain("root", "", [(name, Vec(0, rise, 0), Quat()) for name, rise in trunk.items()])
    for parent, links in (("chest", arm), ("pelvis", leg)):
        for suffix in SIDES:
            chain(parent, suffix, links)
    return joints


JOINTS = make_joints()


def bind_transform(name: str) -> Transform:
    joint = JOINTS[name]
    return bind_transform(joint.parent) * joint.rest if joint.parent else joint.rest
