//! Checks a [`MeshBuilder`] and makes its mesh.

use super::builder::{Influences, MeshBuilder, MeshJoint};
use super::extent::Extent;
use super::influences::InfluenceTable;
use super::mesh::{Mesh, NO_JOINT};
use super::shapes::Shapes;
use super::surface::Surface;
use super::{Checked, check_dual_quaternion_weights, require_length};
use crate::asset::Skeleton;
use crate::error::{Error, Result};
use crate::math::affine;
use glam::{DMat4, Vec3};
use std::ffi::CString;
use std::sync::Arc;

impl MeshBuilder {
    /// The mesh, for [`Rig::with_meshes`](crate::Rig::with_meshes) on any rig with this skeleton's joints.
    /// Every fault is an [`Error::InvalidMesh`].
    pub fn build(&self, skeleton: &Skeleton) -> Result<Arc<Mesh>> {
        let mesh = self.checked(skeleton);
        mesh.map(Arc::new).map_err(|reason| Error::InvalidMesh { mesh: self.name.clone(), reason })
    }

    fn checked(&self, skeleton: &Skeleton) -> Checked<Mesh> {
        let name = CString::new(&*self.name).map_err(|_| "its name holds a NUL")?;
        require_affine(&self.geometry_bind, "its geometry bind transform")?;
        let Surface { points: mut source_points, triangles, normals, uvs } = Surface::new(self)?;
        let positions: Box<[Vec3]> = source_points.iter().map(|&point| self.points[point as usize]).collect();

        let mut joints = self.joint_map(skeleton)?;
        let influences = InfluenceTable::new(self, &source_points, &mut joints)?;
        let inverse_bind = |entry: &MeshJoint| {
            let of_skeleton = entry.joint.map(|joint| skeleton.inverse_binds()[joint]);
            entry.inverse_bind.or(of_skeleton).unwrap_or(DMat4::IDENTITY)
        };
        let inverse_binds: Box<[DMat4]> = joints.iter().map(inverse_bind).collect();
        let binds: Box<[_]> =
            inverse_binds.iter().map(|&bind| affine::narrow(bind * self.geometry_bind)).collect();
        if !binds.iter().all(|bind| bind.is_finite()) {
            return Err("its bind transforms are too large to multiply".into());
        }

        let shapes = Shapes::new(&self.blend_shapes, self.points.len(), &source_points)?;
        let weights = &self.dual_quaternion_weights;
        check_dual_quaternion_weights(weights, self.points.len())?;
        let dual_quaternion_weights =
            source_points.iter().filter_map(|&point| weights.get(point as usize).copied()).collect();
        if !self.source_points.is_empty() {
            require_length(self.source_points.len(), self.points.len(), "source points", "points")?;
            source_points.iter_mut().for_each(|point| *point = self.source_points[*point as usize]);
        }
        Ok(Mesh {
            name,
            rig_paths: skeleton.paths.clone(),
            extent: Extent::new(&positions, &influences, &shapes.targets),
            positions,
            normals: normals.into(),
            uvs: uvs.into(),
            triangles: triangles.into(),
            source_points: source_points.into(),
            joints: joints.iter().map(|entry| entry.joint.map_or(NO_JOINT, |joint| joint as u32)).collect(),
            inverse_binds,
            geometry_bind: self.geometry_bind,
            binds,
            influences,
            influence_runs: Default::default(),
            max_influences: self.max_influences,
            method: self.method,
            dual_quaternion_weights,
            shapes,
        })
    }

    fn joint_map(&self, skeleton: &Skeleton) -> Checked<Vec<MeshJoint>> {
        let count = skeleton.joint_count();
        if self.influences == Influences::None {
            return Ok(Vec::new());
        }
        if self.joints.is_empty() {
            return Ok((0..count).map(MeshJoint::from).collect());
        }
        for (index, entry) in self.joints.iter().enumerate() {
            if let Some(joint) = entry.joint.filter(|&joint| joint >= count) {
                return Err(format!(
                    "entry {index} of its joint map is joint {joint}, but the rig has {count}"
                ));
            }
            if let Some(bind) = &entry.inverse_bind {
                require_affine(bind, format_args!("inverse bind {index}"))?;
            }
        }
        Ok(self.joints.clone())
    }
}

impl Mesh {
    /// Does not go through a [`MeshBuilder`], whose code a game that loads only packages need not link.
    pub(in crate::asset) fn with_max_influences(&self, count: usize) -> Result<Self> {
        let invalid = |reason| Error::InvalidMesh { mesh: self.name().into(), reason };
        let still = self.joints.len();
        if still > Skeleton::MAX_JOINTS {
            return Err(invalid(format!(
                "its joint map has {still} entries; the most is {}",
                Skeleton::MAX_JOINTS
            )));
        }
        let influences = self.influences.strongest(count, still as u32).map_err(invalid)?;
        let added = usize::from(influences.joints.contains(&(still as u16)));
        Ok(Self {
            name: self.name.clone(),
            rig_paths: self.rig_paths.clone(),
            positions: self.positions.clone(),
            normals: self.normals.clone(),
            uvs: self.uvs.clone(),
            triangles: self.triangles.clone(),
            source_points: self.source_points.clone(),
            joints: [&self.joints, &[NO_JOINT][..added]].concat().into(),
            inverse_binds: [&self.inverse_binds, &[DMat4::IDENTITY][..added]].concat().into(),
            geometry_bind: self.geometry_bind,
            binds: [&self.binds, &[affine::narrow(self.geometry_bind)][..added]].concat().into(),
            extent: Extent::new(&self.positions, &influences, &self.shapes.targets),
            influences,
            influence_runs: Default::default(),
            max_influences: count,
            method: self.method,
            dual_quaternion_weights: self.dual_quaternion_weights.clone(),
            shapes: self.shapes.clone(),
        })
    }
}

fn require_affine(matrix: &DMat4, what: impl std::fmt::Display) -> Checked<()> {
    match (matrix.as_mat4().is_finite(), affine::is_affine(matrix)) {
        (false, _) => Err(format!("{what} is not finite")),
        (_, false) => Err(format!("{what} is not affine: is it transposed?")),
        _ => Ok(()),
    }
}
