"""Vectors, rotations and curves. Angles are in degrees."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Vec:
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0

    def __add__(self, other: Vec) -> Vec:
        return Vec(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: Vec) -> Vec:
        return Vec(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, factor: float) -> Vec:
        return Vec(self.x * factor, self.y * factor, self.z * factor)

    def cross(self, o: Vec) -> Vec:
        return Vec(self.y * o.z - self.z * o.y, self.z * o.x - self.x * o.z, self.x * o.y - self.y * o.x)

    def length(self) -> float:
        return math.hypot(self.x, self.y, self.z)

    def on_side(self, side: int) -> Vec:
        """Itself on the left (1), its mirror image on the right (-1)."""
        return Vec(self.x * side, self.y, self.z)


@dataclass(frozen=True)
class Quat:
    w: float = 1.0
    v: Vec = Vec()

    def __mul__(self, o: Quat) -> Quat:
        dot = self.v.x * o.v.x + self.v.y * o.v.y + self.v.z * o.v.z
        return Quat(self.w * o.w - dot, o.v * self.w + self.v * o.w + self.v.cross(o.v))

    def inverse(self) -> Quat:
        return Quat(self.w, self.v * -1)

    def rotate(self, vector: Vec) -> Vec:
        twice = self.v.cross(vector) * 2
        return vector + twice * self.w + self.v.cross(twice)

    def on_side(self, side: int) -> Quat:
        return Quat(self.w, self.v.on_side(side) * side)


@dataclass(frozen=True)
class Transform:
    translation: Vec = Vec()
    rotation: Quat = Quat()

    def __mul__(self, child: Transform) -> Transform:
        return Transform(self.apply(child.translation), self.rotation * child.rotation)

    def apply(self, point: Vec) -> Vec:
        return self.translation + self.rotation.rotate(point)


X, Y, Z = Vec(1, 0, 0), Vec(0, 1, 0), Vec(0, 0, 1)


def turn(axis: Vec, degrees: float) -> Quat:
    half = math.radians(degrees) / 2
    return Quat(math.cos(half), axis * math.sin(half))


def lean(pitch: float = 0.0, yaw: float = 0.0, roll: float = 0.0) -> Quat:
    """Positive angles tip an upright part forwards, turn it left, and tip it right."""
    return turn(Y, yaw) * turn(X, pitch) * turn(Z, roll)


def cycle(phase: float) -> float:
    """A cosine of period 1."""
    return math.cos(math.tau * phase)


def hermite(start: float, end: float, start_slope: float, end_slope: float, t: float) -> float:
    return start + (end - start) * t * t * (3 - 2 * t) + t * (1 - t) * (start_slope * (1 - t) - end_slope * t)


def through(keys: Sequence[tuple[float, float]], at: float) -> float:
    """A smooth curve through (time, value) keys, level at its ends and turning points."""
    chords = [0.0] + [(b[1] - a[1]) / (b[0] - a[0]) for a, b in zip(keys, keys[1:])] + [0.0]
    slopes = [2 * a * b / (a + b) if a * b > 0 else 0.0 for a, b in zip(chords, chords[1:])]
    index = next((i for i in range(len(keys) - 1) if at <= keys[i + 1][0]), len(keys) - 2)
    (start, low), (end, high) = keys[index], keys[index + 1]
    span = end - start
    return hermite(low, high, slopes[index] * span, slopes[index + 1] * span, (at - start) / span)
