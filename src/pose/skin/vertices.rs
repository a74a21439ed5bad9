//! Blend shapes, then skinning, on the CPU.

use super::{Skin, SkinFrame, dual};
use crate::asset::SkinningMethod;
use crate::error::{Result, room_for};
use crate::kernel::{SkinMatrix, Weighting};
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
        let (index, mesh, frame) = (mesh, self.rig.mesh(mesh)?, &self.frames[frame as usize]);
        let count = mesh.positions().len();
        let positions =
            positions.map(|out| room_for(out, count, "positions")).transpose()?.unwrap_or_default();
        let normals = normals.map(|out| room_for(out, count, "normals")).transpose()?.unwrap_or_default();

        positions.copy_from_slice(&mesh.positions()[..positions.len()]);
        normals.copy_from_slice(&mesh.normals()[..normals.len()]);
        for (target, share) in frame.shares(&self.rig, index) {
            let target = &mesh.shape_targets()[target];
            add_offsets(&target.indices, &target.offsets, share, positions);
            add_offsets(&target.indices, &target.normal_offsets, share, normals);
        }

        let entries = || frame.entries(&self.rig, Some(mesh));
        let mut transform = |palette: &mut dyn Iterator<Item = Affine3A>, weighting, vectors: &mut [Vec3]| {
            if !vectors.is_empty() {
                self.matrices.clear();
                self.matrices.extend(palette.map(SkinMatrix::from));
                self.kernels.skin_linear(mesh, &self.matrices, weighting, vectors);
            }
        };
        match self.method.unwrap_or(mesh.method()) {
            SkinningMethod::Linear => {
                transform(&mut entries().map(|entry| entry.matrix), Weighting::AsGiven, positions);
                transform(
                    &mut entries().map(|entry| for_normals(&entry.matrix)),
                    Weighting::AsGiven,
                    normals,
                );
            }
            SkinningMethod::DualQuaternion => {
                self.splits.clear();
                self.splits.extend(dual::split(entries(), mesh.geometry_bind()));
                let splits = || self.splits.iter();
                transform(&mut splits().map(|split| split.stretch), Weighting::Positive, positions);
                transform(
                    &mut splits().map(|split| for_normals(&split.stretch)),
                    Weighting::Positive,
                    normals,
                );
                self.dual_quaternions.clear();
                self.dual_quaternions.extend(splits().map(|split| split.dual_quaternion));
                self.kernels.skin_dual(mesh, &self.dual_quaternions, positions, normals);
            }
        }
        normals.iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
        Ok(())
    }
}

fn add_offsets(vertices: &[u32], offsets: &[Vec3], share: f32, out: &mut [Vec3]) {
    if !out.is_empty() {
        vertices.iter().zip(offsets).for_each(|(&vertex, &offset)| out[vertex as usize] += offset * share);
    }
}

/// The inverse transpose, without translation. A singular matrix has none, and adds nothing to a normal.
fn for_normals(matrix: &Affine3A) -> Affine3A {
    let inverse = affine::invert(matrix).unwrap_or(Affine3A::ZERO);
    Affine3A { matrix3: inverse.matrix3.transpose(), ..Affine3A::ZERO }
}
