"""The skin: rounded shapes melted into one surface, meshed with a point in each grid cell it crosses."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from dataclasses import dataclass

from maths import Vec, X, Y, Z
from skeleton import FOREARM, JOINTS, LEG_BONE, SIDES, UPPER_ARM, bind_transform

CELL = 0.025
INFLUENCES = 4
WEIGHT_STEPS = 100
SMOOTHING_PASSES = 4

Cell = tuple[int, int, int]

# A joint, then the two ends of a shape in its space: x, y, z and radius. Pairs are given for the left side.
SHAPES = [
    ("pelvis", (0.042, -0.035, -0.012, 0.108), (0.034, 0.04, 0, 0.097)),
    ("spine", (0.03, -0.02, 0.005, 0.094), (0.036, 0.1, 0.005, 0.098)),
    ("chest", (0.038, 0.01, 0.005, 0.104), (0.048, 0.105, 0.005, 0.114)),
    ("chest", (0.015, 0.228, -0.015, 0.052), (0.12, 0.19, -0.008, 0.048)),
    ("neck", (0, 0, -0.005, 0.054), (0, 0.09, -0.003, 0.05)),
    ("head", (0, 0.105, -0.008, 0.082), (0, 0.105, 0.018, 0.079)),
    ("head", (0, 0.07, 0.018, 0.073), (0, 0.008, 0.045, 0.046)),
    ("clavicle", (0.06, -0.016, 0, 0.058), (0.135, -0.012, 0, 0.056)),
    ("upper_arm", (0, -0.045, 0, 0.055), (0, -UPPER_ARM, 0, 0.04)),
    ("forearm", (0, -0.04, 0, 0.043), (0, -FOREARM, 0, 0.028)),
    ("hand", (0, -0.035, 0.008, 0.027), (-0.006, -0.14, 0.014, 0.023)),
    ("hand", (0, -0.035, -0.008, 0.027), (-0.006, -0.132, -0.014, 0.023)),
    ("hand", (-0.004, -0.035, 0.016, 0.024), (-0.008, -0.07, 0.05, 0.021)),
    ("thigh", (0.005, -0.05, 0.003, 0.084), (0, -LEG_BONE + 0.01, 0, 0.053)),
    ("shin", (0, -0.02, 0, 0.049), (0, -LEG_BONE, 0, 0.034)),
    ("shin", (0, -0.13, -0.014, 0.052), (0, -0.29, -0.004, 0.033)),
    ("foot", (0, -0.01, 0.005, 0.034), (0, -0.052, 0.11, 0.028)),
    ("foot", (0, -0.048, -0.022, 0.035), (0.014, -0.057, 0.11, 0.026)),
    ("toe", (-0.016, -0.002, 0, 0.025), (-0.012, -0.005, 0.05, 0.021)),
    ("toe", (0.018, -0.003, -0.005, 0.024), (0.014, -0.006, 0.035, 0.02)),
]


@dataclass(frozen=True)
class Shape:
    joint: int
    start: Vec
    axis: Vec
    start_radius: float
    end_radius: float

    def distance(self, point: Vec) -> float:
        a = self.axis
        x, y, z = point.x - self.start.x, point.y - self.start.y, point.z - self.start.z
        t = min(max((x * a.x + y * a.y + z * a.z) / (a.x * a.x + a.y * a.y + a.z * a.z), 0), 1)
        radius = self.start_radius + (self.end_radius - self.start_radius) * t
        return math.hypot(x - a.x * t, y - a.y * t, z - a.z * t) - radius


@dataclass(frozen=True)
class Mesh:
    points: list[Vec]
    quads: list[list[int]]
    # For each point, joint indices with weights that sum to 1.
    influences: list[list[tuple[int, float]]]


def shapes_on(suffix: str) -> list[Shape]:
    shapes = []
    for stem, start, end in SHAPES:
        name = stem if stem in JOINTS else f"{stem}_{suffix}"
        a, b = (bind_transform(name).apply(Vec(*at[:3]).on_side(SIDES[suffix])) for at in (start, end))
        shapes.append(Shape(list(JOINTS).index(name), a, b - a, start[3], end[3]))
    return shapes


LEFT, RIGHT = shapes_on("l"), shapes_on("r")


def depth(point: Vec) -> float:
    """The signed distance to the skin, roughly. Shapes melt over a width in step with their size."""
    # Rounding the fold at x = 0 leaves no crease down the middle.
    left = Vec(math.hypot(point.x, 0.015), point.y, point.z)
    total = 1.0
    for shape in LEFT:
        own, width = shape.distance(left), 0.45 * shape.start_radius
        total = min(total, own) - max(width - abs(total - own), 0) ** 2 / (4 * width)
    return total


def onto_skin(point: Vec) -> Vec:
    step = 1e-3
    for _ in range(2):
        here = depth(point)
        slope = Vec(
            *((depth(point + axis * step) - depth(point - axis * step)) / (2 * step) for axis in (X, Y, Z))
        )
        point -= slope * (here / max(slope.length() ** 2, 0.5))
    # The soles are flat on the ground.
    return Vec(point.x, max(point.y, 0), point.z)


def grid_point(cell: Cell) -> Vec:
    return Vec(cell[0], cell[1] - 0.3, cell[2]) * CELL


def moved(cell: Cell, axis: int, by: int) -> Cell:
    return (cell[0] + by * (axis == 0), cell[1] + by * (axis == 1), cell[2] + by * (axis == 2))


def mean(points: list[Vec]) -> Vec:
    return sum(points, Vec()) * (1 / len(points))


def surface() -> tuple[list[Vec], list[list[int]]]:
    """Each grid edge that passes through the skin gives a quad, between the four cells round it."""
    grid = itertools.product(range(-30, 31), range(-1, 75), range(-7, 11))
    depths = {(x, y, z): depth(grid_point((x, y, z))) for x, y, z in grid}
    crossings: dict[Cell, list[Vec]] = defaultdict(list)
    rings = []
    for (cell, here), axis in itertools.product(depths.items(), range(3)):
        there = depths.get(moved(cell, axis, 1), here)
        if (here < 0) != (there < 0):
            u, v = (axis + 1) % 3, (axis + 2) % 3
            ring = [cell, moved(cell, u, -1), moved(moved(cell, u, -1), v, -1), moved(cell, v, -1)]
            rings.append(ring if here < 0 else ring[::-1])
            for corner in ring:
                crossings[corner].append(grid_point(cell) + (X, Y, Z)[axis] * (CELL * here / (here - there)))
    index = {cell: number for number, cell in enumerate(crossings)}
    points = [mean(found) for found in crossings.values()]
    return points, [[index[cell] for cell in ring] for ring in rings]


def strongest(weights: dict[int, float]) -> list[tuple[int, float]]:
    kept = sorted(weights, key=lambda joint: (-round(weights[joint], 9), joint))[:INFLUENCES]
    total = sum(weights[joint] for joint in kept)
    steps = [round(weights[joint] / total * WEIGHT_STEPS + 1e-6) for joint in kept]
    steps[0] += WEIGHT_STEPS - sum(steps)
    used = [(joint, step / WEIGHT_STEPS) for joint, step in zip(kept, steps) if step]
    return used + [(0, 0.0)] * (INFLUENCES - len(used))


def skin_weights(points: list[Vec], nearby: list[list[int]]) -> list[list[tuple[int, float]]]:
    """Each point starts with the joint of its nearest shape, and the weights then spread over the surface."""
    weights = [{min(LEFT if p.x > 0 else RIGHT, key=lambda s: s.distance(p)).joint: 1.0} for p in points]
    for _ in range(SMOOTHING_PASSES):
        spread: list[dict[int, float]] = [defaultdict(float) for _ in points]
        for own, others in zip(spread, nearby):
            for other in others:
                for joint, weight in weights[other].items():
                    own[joint] += weight / len(others)
        weights = spread
    return [strongest(own) for own in weights]


def make_mesh() -> Mesh:
    points, quads = surface()
    nearby: list[list[int]] = [[] for _ in points]
    for quad in quads:
        for corner in quad:
            nearby[corner] += quad
    # Evens out the grid's stair steps.
    for _ in range(2):
        points = [onto_skin(mean([points[other] for other in others])) for others in nearby]
    return Mesh(points, quads, skin_weights(points, nearby))
