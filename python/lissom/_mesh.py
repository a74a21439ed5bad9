"""Meshes and CPU skinning."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arrays import Floats, copy_of, empty
from ._ffi import c_string, check, checked_index, create, output, report, text
from .raw import ffi, lib


@dataclass(frozen=True, eq=False)
class Mesh:
    """A copy of a mesh's data, in the mesh's own space."""

    name: str
    positions: Floats
    """Shape (vertices, 3)."""
    normals: Floats
    """Shape (vertices, 3)."""
    uvs: Floats | None
    """Shape (vertices, 2), with the origin at the bottom left."""
    triangles: NDArray[np.uint32]
    """Shape (triangles, 3), anticlockwise from the front."""
    joints: NDArray[np.int32]
    """Shape (vertices, influences): the rig's joints, or -1 for one that is static in model space."""
    weights: Floats
    """Shape (vertices, influences)."""


class Vertices(NamedTuple):
    """Skinned vertices in model space. The last two axes of each array are (vertices, 3)."""

    positions: Floats
    normals: Floats


def mesh_info(rig: Any, index: int) -> Any:
    return report("ls_mesh_info", lib.ls_mesh_get_info, output(lib.ls_rig_mesh, rig, index))


def read_mesh(rig: Any, index: int) -> Mesh:
    info = mesh_info(rig, index)
    count, influences = info.vertex_count, info.influences_per_vertex
    joint_map = copy_of(info.joint_map, np.int32, info.joint_count)
    return Mesh(
        text(info.name),
        copy_of(info.positions, np.float32, count, 3),
        copy_of(info.normals, np.float32, count, 3),
        copy_of(info.uvs, np.float32, count, 2) if info.uvs else None,
        copy_of(info.triangles, np.uint32, info.triangle_count, 3),
        joint_map[copy_of(info.joint_indices, np.uint16, count, influences)],
        copy_of(info.joint_weights, np.float32, count, influences),
    )


class Skinner:
    """Skins one mesh of a rig, pose after pose. `weights` has one element for each blend shape."""

    def __init__(self, rig: Any, mesh: str | int) -> None:
        if isinstance(mesh, str):
            self._mesh = output(lib.ls_rig_find_mesh, rig, c_string(mesh, "the mesh's name"))
        else:
            self._mesh = checked_index(mesh, lib.ls_rig_mesh_count(rig), "mesh")
        self._skin = create(lib.ls_skin_destroy, lib.ls_skin_create, rig, ffi.NULL)
        self._vertex_count = mesh_info(rig, self._mesh).vertex_count
        self.weights = ffi.new("float[]", lib.ls_rig_blend_shape_count(rig))

    def allocate(self, *shape: int) -> Vertices:
        return Vertices(empty(*shape, self._vertex_count, 3), empty(*shape, self._vertex_count, 3))

    def skin(self, pose: Any, positions: Floats, normals: Floats) -> None:
        check(lib.ls_skin_update(self._skin, pose, self.weights, len(self.weights)))
        buffers = [ffi.from_buffer("ls_vec3[]", array) for array in (positions, normals)]
        check(lib.ls_skin_vertices(self._skin, self._mesh, lib.LS_SKIN_CURRENT, *buffers, self._vertex_count))
