"""The clips: loops played in place. The feet follow paths over the ground, and the legs follow them."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from maths import Quat, Transform, Vec, X, Y, Z, cycle, hermite, lean, through, turn
from skeleton import ANKLE_HEIGHT, HEEL_FROM_ANKLE, JOINTS, LEG_BONE, SIDES, TOE_FROM_ANKLE

FRAMES_PER_SECOND = 30

# Local transforms by joint name.
Pose = dict[str, Transform]


@dataclass(frozen=True)
class Clip:
    name: str
    frames: int
    frames_per_key: int
    # Takes the phase, from 0 to 1.
    pose_at: Callable[[float], Pose]
    loops: bool = True


@dataclass(frozen=True)
class Foot:
    """A left foot. `place` is the point under the ankle when the foot is flat."""

    place: Vec
    toe_out: float
    # Positive rolls over the ball of the foot; negative, over the heel.
    pitch: float = 0.0
    toe_bend: float = 0.0

    def ankle(self) -> Transform:
        pivot = TOE_FROM_ANKLE if self.pitch > 0 else HEEL_FROM_ANKLE
        rolled = Y * ANKLE_HEIGHT + pivot - turn(X, self.pitch).rotate(pivot)
        return Transform(self.place, turn(Y, self.toe_out)) * Transform(rolled, turn(X, self.pitch))


def rotate(pose: Pose, name: str, rotation: Quat) -> None:
    pose[name] = Transform(pose[name].translation, rotation)


def trunk(pelvis: Transform, back: Quat, gaze: Quat) -> Pose:
    """`back` bends the spine and again the chest. `gaze` is the head's turn in model space."""
    pose = {name: joint.rest for name, joint in JOINTS.items()}
    pose["pelvis"] = pelvis
    rotate(pose, "spine", back)
    rotate(pose, "chest", back)
    rotate(pose, "neck", back.inverse() * lean(pitch=7))
    rotate(pose, "head", (pelvis.rotation * back * lean(pitch=7)).inverse() * gaze)
    return pose


def set_arm(
    pose: Pose, suffix: str, *, swing: float, spread: float, twist: float, elbow: float, shrug: float = 0.0
) -> None:
    rotations = {
        "clavicle": lean(yaw=-0.12 * swing, roll=shrug - 3),
        "upper_arm": turn(Z, spread) * turn(X, -swing) * turn(Y, twist),
        "forearm": turn(X, -elbow),
        "hand": lean(pitch=-0.1 * elbow, roll=-5),
    }
    for stem, rotation in rotations.items():
        rotate(pose, f"{stem}_{suffix}", rotation.on_side(SIDES[suffix]))


def set_leg(pose: Pose, suffix: str, foot: Foot) -> None:
    side, pelvis, ankle = SIDES[suffix], pose["pelvis"], foot.ankle()
    heading = turn(Y, foot.toe_out * side)
    hip = pelvis.apply(pose[f"thigh_{suffix}"].translation)
    reach = heading.inverse().rotate(ankle.translation.on_side(side) - hip)
    if reach.length() >= 2 * LEG_BONE:
        raise ValueError(f"a leg cannot reach {reach.length():.3f} m, to {foot}")
    bend = math.degrees(math.acos(reach.length() / (2 * LEG_BONE)))
    spread = math.degrees(math.atan2(reach.x, -reach.y))
    swing = math.degrees(math.asin(reach.z / reach.length()))
    thigh, knee = heading * turn(Z, spread) * turn(X, -swing - bend), turn(X, 2 * bend)
    rotate(pose, f"thigh_{suffix}", pelvis.rotation.inverse() * thigh)
    rotate(pose, f"shin_{suffix}", knee)
    rotate(pose, f"foot_{suffix}", (thigh * knee).inverse() * ankle.rotation.on_side(side))
    rotate(pose, f"toe_{suffix}", turn(X, -foot.toe_bend))


@dataclass(frozen=True)
class Gait:
    """The left foot lands at phase 0 and the right at 0.5."""

    frames: int
    stance_frames: int
    # Metres a second: a planted foot moves backwards at just this speed.
    speed: float
    # Where the left foot lands, and the share of the ground's speed that it has as it leaves and lands.
    landing: Vec
    follow_through: float
    lift: float
    # The foot's pitch by frame.
    pitch: list[tuple[float, float]]
    # The pelvis: its mean height, how far it rises and sways, and the phase at which it is lowest.
    height: float
    bounce: float
    sway: float
    lowest: float
    # Degrees.
    hip_turn: float
    forward_lean: float
    arm_swing: float
    arm_carry: float
    elbow: float

    def foot_at(self, phase: float) -> Foot:
        frame, step = phase % 1 * self.frames, self.speed / FRAMES_PER_SECOND
        pitch = through(self.pitch, frame)
        swing_frames = self.frames - self.stance_frames
        swung = max(frame - self.stance_frames, 0) / swing_frames
        slope = -step * swing_frames * self.follow_through
        along = hermite(-step * min(frame, self.stance_frames), 0, slope, slope, swung)
        lift = self.lift * math.sin(math.pi * swung) * (1 + 0.6 * math.cos(math.pi * swung))
        toe_bend = max(pitch, 0) * through([(0, 1), (0.35, 0.1), (1, 0)], swung)
        return Foot(self.landing + Vec(0, lift, along), toe_out=5, pitch=pitch, toe_bend=toe_bend)

    def pose_at(self, phase: float) -> Pose:
        on_left = cycle(phase - self.stance_frames / self.frames / 2)
        dip = cycle(2 * (phase - self.lowest))
        yaw, roll = -self.hip_turn * cycle(phase + 0.04), 3 * cycle(phase - 0.18)
        pelvis = Transform(
            Vec(self.sway * on_left, self.height - self.bounce * dip, 0),
            lean(0.6 * self.forward_lean, yaw, roll),
        )
        back = lean(self.forward_lean * (0.2 + 0.05 * dip), -yaw, -0.6 * roll)
        pose = trunk(pelvis, back, gaze=lean(2 + 0.3 * self.forward_lean + dip))
        for suffix, own in (("l", phase), ("r", phase + 0.5)):
            set_leg(pose, suffix, self.foot_at(own))
            swing = self.arm_carry - self.arm_swing * cycle(own + 0.02)
            elbow = self.elbow - 13 * cycle(own - 0.05)
            set_arm(pose, suffix, swing=swing, spread=11 + 0.04 * self.elbow, twist=-14, elbow=elbow)
        return pose


WALK = Gait(
    frames=32,
    stance_frames=19,
    speed=1.3,
    landing=Vec(0.075, 0, 0.315),
    follow_through=0.8,
    lift=0.042,
    pitch=[(0, -18), (4, 0), (10, 0), (16, 23), (19, 60), (20.5, 67), (26, 14), (32, -18)],
    height=0.937,
    bounce=0.021,
    sway=0.018,
    lowest=0.02,
    hip_turn=6,
    forward_lean=3,
    arm_swing=19,
    arm_carry=-4,
    elbow=24,
)
RUN = Gait(
    frames=22,
    stance_frames=7,
    speed=3.5,
    landing=Vec(0.06, 0, 0.29),
    follow_through=0.55,
    lift=0.22,
    pitch=[(0, -9), (2, 0), (3, 0), (7, 56), (11, 100), (18, 12), (22, -9)],
    height=0.9,
    bounce=0.033,
    sway=0.008,
    lowest=0.15,
    hip_turn=8,
    forward_lean=11,
    arm_swing=36,
    arm_carry=-6,
    elbow=88,
)


def standing(weight_shift: float, breath: float, tilt: float, gaze: Quat) -> Pose:
    """`weight_shift` is 1 over the left foot and -1 over the right; `breath` is from -1 to 1."""
    pelvis = Transform(Vec(0.02 * weight_shift, 0.958, 0.02), lean(1, 2 * weight_shift, 1.6 * weight_shift))
    pose = trunk(pelvis, lean(-0.8 * breath, -0.5 * weight_shift, tilt - 1.2 * weight_shift), gaze)
    for suffix in SIDES:
        set_leg(pose, suffix, Foot(Vec(0.115, 0, 0), toe_out=8))
        set_arm(pose, suffix, swing=-3 - breath, spread=12 - breath, twist=-14, elbow=17, shrug=breath)
    return pose


def idle(phase: float) -> Pose:
    gaze = lean(2 - cycle(phase - 0.3), 7 * cycle(phase - 0.35))
    return standing(cycle(phase - 0.25), cycle(phase - 0.5), 0, gaze)


def wave(phase: float) -> Pose:
    beat = 3 * phase
    pose = standing(0.6 + 0.1 * cycle(beat), cycle(phase - 0.5), -1.5, lean(-2, -5, 4))
    elbow = 100 + 20 * cycle(beat)
    set_arm(pose, "r", swing=42, spread=52 + 4 * cycle(beat + 0.1), twist=72, elbow=elbow, shrug=12)
    rotate(pose, "hand_r", lean(pitch=-16 * cycle(beat - 0.15)))
    return pose


CLIPS = [
    Clip("idle", 120, 4, idle),
    Clip("walk", WALK.frames, 1, WALK.pose_at),
    Clip("run", RUN.frames, 1, RUN.pose_at),
    Clip("wave", 54, 1, wave),
]
