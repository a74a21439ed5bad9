"""Compares the vertices of `lissom sample --meshes` with Pixar's UsdSkel, for every skinned prim.

usd_skins.py LISSOM FILE_OR_FOLDER...
"""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pxr import Tf, Usd, UsdGeom, UsdSkel, Vt

# As a share of the size of the rig with its mesh.
TOLERANCE = 2e-4
PHASES = (0.0, 0.137, 0.5, 0.731, 1.0)
EVERY_PRIM = Usd.TraverseInstanceProxies()


def bindings(stage: Usd.Stage, cache: UsdSkel.Cache) -> Iterator[UsdSkel.Binding]:
    # Lissom accepts bindings that lack their schema.
    stage.SetEditTarget(stage.GetSessionLayer())
    for prim in list(stage.Traverse()):
        if any("skel:" in name for name in prim.GetAuthoredPropertyNames()):
            UsdSkel.BindingAPI.Apply(prim)
    for prim in stage.Traverse(EVERY_PRIM):
        if prim.IsA(UsdSkel.Root):
            cache.Populate(UsdSkel.Root(prim), EVERY_PRIM)
            yield from cache.ComputeSkelBindings(UsdSkel.Root(prim), EVERY_PRIM)


def skinned_points(
    skeleton: UsdSkel.SkeletonQuery, target: UsdSkel.SkinningQuery, time: float, first_key: float
) -> NDArray[np.float64] | None:
    """In the skeleton's space; None where Pixar's reader gives no answer."""
    prim, animation = target.GetPrim(), skeleton.GetAnimQuery()
    points = UsdGeom.PointBased(prim).GetPointsAttr().Get(first_key) if prim.IsA(UsdGeom.PointBased) else None
    if not points:
        return None
    points = Vt.Vec3fArray(list(points))
    weights = animation.ComputeBlendShapeWeights(time) if animation else None
    if weights and target.HasBlendShapes():
        by_name = dict(zip(animation.GetBlendShapeOrder(), weights))
        shapes = UsdSkel.BlendShapeQuery(UsdSkel.BindingAPI(prim))
        own = Vt.FloatArray([by_name.get(name, 0.0) for name in target.GetBlendShapeOrder()])
        indices, offsets = shapes.ComputeBlendShapePointIndices(), shapes.ComputeSubShapePointOffsets()
        if not shapes.ComputeDeformedPoints(*shapes.ComputeSubShapeWeights(own), indices, offsets, points):
            return None
    if target.HasJointInfluences():
        transforms = skeleton.ComputeSkinningTransforms(time)
        return (
            np.array(points)
            if transforms and target.ComputeSkinnedPoints(transforms, points, first_key)
            else None
        )
    to_world = UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(first_key)
    to_model = to_world * skeleton.GetSkeleton().ComputeLocalToWorldTransform(first_key).GetInverse()
    return np.array([to_model.Transform(point) for point in points])


def errors(lissom: str, path: Path) -> Iterator[tuple[str, float]]:
    stage, cache = Usd.Stage.Open(str(path)), UsdSkel.Cache()
    for binding in bindings(stage, cache):
        skeleton = cache.GetSkelQuery(binding.GetSkeleton())
        if not skeleton:
            continue
        animation = skeleton.GetAnimQuery()
        keys = (
            [*animation.GetJointTransformTimeSamples(), *animation.GetBlendShapeWeightTimeSamples()]
            if animation
            else []
        )
        first, last = min(keys, default=0.0), max(keys, default=0.0)
        codes = [first + (last - first) * phase for phase in PHASES]
        times = ",".join(str((code - first) / stage.GetTimeCodesPerSecond()) for code in codes)
        command = [lissom, "sample", str(path), "--json", "--meshes", "--time", times]
        command += ["--skeleton", str(binding.GetSkeleton().GetPath())]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        reply = json.loads(run.stdout) if run.returncode == 0 else {"meshes": []}
        names = [mesh["name"] for mesh in reply["meshes"]]
        for target in binding.GetSkinningTargets():
            name = str(target.GetPrim().GetPath())
            answers = (skinned_points(skeleton, target, code, first) for code in codes)
            wanted = [points for points in answers if points is not None]
            if len(wanted) < len(codes):
                continue
            if name not in names:
                yield f"{name} is missing: {run.stderr.strip()}", np.inf
                continue
            mesh, worst = names.index(name), 0.0
            for points, frame in zip(wanted, reply["frames"]):
                joints = np.reshape(frame["model"], (-1, 16))[:, 12:15]
                size = np.linalg.norm(np.ptp(np.vstack([points, joints]), axis=0)) or 1.0
                off = np.array(frame["vertices"][mesh]) - points[reply["meshes"][mesh]["source_points"]]
                worst = max(worst, np.linalg.norm(off, axis=1).max() / size)
            yield name, worst


def main() -> None:
    passed, failed = [], 0
    for argument in map(Path, sys.argv[2:]):
        for path in sorted(argument.rglob("*.usd*")) if argument.is_dir() else [argument]:
            try:
                for name, error in errors(sys.argv[1], path):
                    if error <= TOLERANCE:
                        passed.append(error)
                    else:
                        failed += 1
                        print(f"{path} {name}: off by {error:.1e}")
            except Tf.ErrorException:
                print(f"{path}: skipped, Pixar's reader refuses it")
    print(f"{len(passed)} meshes passed, within {max(passed, default=0):.1e}; {failed} failed")
    sys.exit(1 if failed or not passed else 0)


if __name__ == "__main__":
    main()
