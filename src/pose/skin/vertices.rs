//! Blend shapes, then skinning, on the CPU.

use super::{Skin, SkinFrame, dual, mixes_methods};
use crate::asset::SkinningMethod;
use crate::error::{Result, room_for};
use crate::kernel::{SkinMatrix, SkinStream, Weighting};
use crate::math::affine;
use glam::{Affine3A, Vec3};

impl Skin {
    /// Writes a mesh's vertices in model space: blend shapes first, then skinning. Normals have unit length,
    /// or are zero where the pose flattens the mesh. The buffers are read back, so they should be ordinary
    /// memory.
    pub fn vertices(
        &mut self,
        mesh: usize,
        frame: SkinFrame,
        positions: Option<&mut [Vec3]>,
        normals: Option<&mut [Vec3]>,
    ) -> Result<()> {
        let (index, mesh) = (mesh, self.rig.mesh(mesh)?);
        let count = mesh.positions().len();
        let positions =
            positions.map(|out| room_for(out, count, "positions")).transpose()?.unwrap_or_default();
        let normals = normals.map(|out| room_for(out, count, "normals")).transpose()?.unwrap_or_default();
        if !mixes_methods(self.method, mesh) {
            self.skin_by(self.method.unwrap_or(mesh.method()), index, frame, positions, normals);
            return Ok(());
        }
        let mut dual = std::mem::take(&mut self.dual_vertices);
        let (dual_positions, rest) = dual.split_at_mut(positions.len());
        let dual_normals = &mut rest[..normals.len()];
        self.skin_by(SkinningMethod::Linear, index, frame, positions, normals);
        self.skin_by(SkinningMethod::DualQuaternion, index, frame, dual_positions, dual_normals);
        let weights = self.rig.meshes()[index].dual_quaternion_weights();
        let pairs = positions.iter_mut().zip(dual_positions).chain(normals.iter_mut().zip(dual_normals));
        pairs
            .zip(weights.iter().cycle())
            .for_each(|((linear, dual), &weight)| *linear += (*dual - *linear) * weight);
        self.kernels.normalize_vectors(normals);
        self.dual_vertices = dual;
        Ok(())
    }

    /// Each buffer is empty, or has the mesh's length.
    fn skin_by(
        &mut self,
        method: SkinningMethod,
        index: usize,
        frame: SkinFrame,
        positions: &mut [Vec3],
        normals: &mut [Vec3],
    ) {
        let (mesh, frame) = (&*self.rig.meshes()[index], &self.frames[frame as usize]);
        let mut sources = [Some(mesh.positions()), Some(mesh.normals())];
        for (target, share) in frame.shares(&self.rig, index) {
            let target = &mesh.shape_targets()[target];
            add_offsets(&target.indices, &target.offsets, share, &mut sources[0], positions);
            add_offsets(&target.indices, &target.normal_offsets, share, &mut sources[1], normals);
        }

        let entries = frame.entries(&self.rig, Some(mesh));
        let is_dual = method == SkinningMethod::DualQuaternion;
        self.matrices.clear();
        if is_dual {
            self.splits.clear();
            self.splits.extend(dual::split(entries, mesh.geometry_bind()));
            self.matrices.extend(self.splits.iter().map(|split| SkinMatrix::from(split.stretch)));
        } else {
            self.matrices.extend(entries.map(|entry| SkinMatrix::from(entry.matrix)));
        }
        for entry in 0..if normals.is_empty() { 0 } else { mesh.joints.len() } {
            self.matrices.push(for_normals(&self.matrices[entry].into()).into());
        }

        let (palette, normal_palette) = self.matrices.split_at(mesh.joints.len());
        let weighting = if is_dual { Weighting::Positive } else { Weighting::AsGiven };
        let streams = [
            SkinStream { palette, source: sources[0], out: positions },
            SkinStream { palette: normal_palette, source: sources[1], out: normals },
        ];
        if streams.iter().all(|stream| !stream.out.is_empty()) {
            self.kernels.skin_linear(mesh, weighting, streams);
        } else if let Some(stream) = streams.into_iter().find(|stream| !stream.out.is_empty()) {
            self.kernels.skin_linear(mesh, weighting, [stream]);
        }
        if is_dual {
            self.dual_quaternions.clear();
            self.dual_quaternions.extend(self.splits.iter().map(|split| split.dual_quaternion));
            self.kernels.skin_dual(mesh, &self.dual_quaternions, positions, normals);
        }
        self.kernels.normalize_vectors(normals);
    }
}

/// The first offsets move `source` to `out`. A mesh with no active blend shape is skinned without that copy.
fn add_offsets(
    vertices: &[u32],
    offsets: &[Vec3],
    share: f32,
    source: &mut Option<&[Vec3]>,
    out: &mut [Vec3],
) {
    if out.is_empty() || offsets.is_empty() {
        return;
    }
    if let Some(source) = source.take() {
        out.copy_from_slice(source);
    }
    vertices.iter().zip(offsets).for_each(|(&vertex, &offset)| out[vertex as usize] += offset * share);
}

/// The inverse transpose, without translation. A singular matrix has none, and adds nothing to a normal.
fn for_normals(matrix: &Affine3A) -> Affine3A {
    let inverse = affine::invert(matrix).unwrap_or(Affine3A::ZERO);
    Affine3A { matrix3: inverse.matrix3.transpose(), ..Affine3A::ZERO }
}
