//! A rig in the form that both formats need: one skin, with one bind pose for all meshes.

use super::ExportOptions;
use super::clips::ExportedClip;
use crate::asset::{Mesh, Rig};
use crate::cook::matches_pattern;
use crate::error::{Error, Result};
use crate::math::{Transform, affine};
use crate::warning::{Warning, WarningCode};
use glam::{DMat4, DVec3};
use std::collections::HashMap;

pub(super) struct Joint<'a> {
    pub(super) name: &'a str,
    pub(super) parent: Option<usize>,
    pub(super) rest: Transform,
    pub(super) inverse_bind: DMat4,
}

pub(super) struct SkinnedMesh<'a> {
    pub(super) mesh: &'a Mesh,
    /// From the mesh's space to that of the scene's bind pose.
    pub(super) geometry_bind: DMat4,
    /// The scene's joint for each entry of the mesh's joint map that has weight, and zero for the others.
    pub(super) joints: Vec<usize>,
}

pub(super) struct Scene<'a> {
    pub(super) rig: &'a Rig,
    /// The rig's, then one for each bind pose of a mesh's own, and for what stands still.
    pub(super) joints: Vec<Joint<'a>>,
    pub(super) meshes: Vec<SkinnedMesh<'a>>,
    /// The default clip comes first.
    pub(super) clips: Vec<ExportedClip>,
}

impl<'a> Scene<'a> {
    pub(super) fn new(rig: &'a Rig, options: &ExportOptions, warn: &mut dyn FnMut(Warning)) -> Result<Self> {
        let skeleton = rig.skeleton();
        let joint = |joint: usize| Joint {
            name: skeleton.joint_name(joint).unwrap_or_default(),
            parent: skeleton.parent(joint),
            rest: skeleton.rest_pose()[joint],
            inverse_bind: skeleton.inverse_binds()[joint],
        };
        let mut clips: Vec<_> = rig.clips().iter().collect();
        if let Some(pattern) = options.clip {
            clips.retain(|clip| matches_pattern(pattern, clip.name()));
            clips.first().ok_or_else(|| Error::NameNotFound { what: "clip", name: pattern.into() })?;
        }
        let default_name = rig.default_clip().map(|clip| clip.name());
        crate::sort::by_key(&mut clips, |clip| Some(clip.name()) != default_name);
        let clips = clips.iter().map(|clip| ExportedClip::new(rig, clip, options, warn)).collect();

        let joints = (0..skeleton.joint_count()).map(joint).collect();
        let (mut scene, mut added) = (Self { rig, joints, meshes: Vec::new(), clips }, HashMap::new());
        for mesh in rig.meshes() {
            scene.add_mesh(mesh, &mut added);
            if !mesh.dual_quaternion_weights().is_empty() {
                let message =
                    format!("mesh '{}' mixes two skinning methods, and is written with one", mesh.name());
                warn(Warning::new(WarningCode::ExportNotExact, mesh.name(), message));
            }
        }
        if scene.joints.is_empty() {
            scene.add_joint(None, DMat4::IDENTITY);
        }
        if scene.joints.len() > usize::from(u16::MAX) {
            return Err(Error::Unsupported("its meshes' bind poses need more than 65,535 joints".into()));
        }
        Ok(scene)
    }

    /// `added` has the joints that were added below each joint of the rig.
    fn add_mesh(&mut self, mesh: &'a Mesh, added: &mut HashMap<Option<usize>, Vec<usize>>) {
        let mut is_used = vec![false; mesh.inverse_binds().len()];
        for (&entry, &weight) in mesh.joint_indices().iter().zip(mesh.joint_weights()) {
            is_used[usize::from(entry)] |= weight != 0.0;
        }
        let bind = |entry: usize| mesh.inverse_binds()[entry] * mesh.geometry_bind();
        let first =
            (0..is_used.len()).find_map(|entry| Some((entry, mesh.joint(entry).filter(|_| is_used[entry])?)));
        let geometry_bind = first.and_then(|(entry, joint)| match mesh.inverse_binds()[entry] {
            own if own == self.joints[joint].inverse_bind => Some(mesh.geometry_bind()),
            _ => Some(affine::inverse(&self.joints[joint].inverse_bind)? * bind(entry)),
        });
        let invertible = geometry_bind.and_then(|matrix| Some((matrix, affine::inverse(&matrix)?)));
        let (geometry_bind, to_mesh) = invertible.unwrap_or((DMat4::IDENTITY, DMat4::IDENTITY));

        let extent =
            mesh.positions().iter().map(|point| f64::from(point.abs().max_element())).fold(0.0, f64::max);
        let mut joints = vec![0; is_used.len()];
        for entry in (0..is_used.len()).filter(|&entry| is_used[entry]) {
            let (joint, wanted) = (mesh.joint(entry), bind(entry));
            let fits =
                |&known: &usize| agree(&(self.joints[known].inverse_bind * geometry_bind), &wanted, extent);
            let added = added.entry(joint).or_default();
            joints[entry] = joint.iter().chain(&*added).copied().find(fits).unwrap_or_else(|| {
                added.push(self.add_joint(joint, wanted * to_mesh));
                added[added.len() - 1]
            });
        }
        self.meshes.push(SkinnedMesh { mesh, geometry_bind, joints });
    }

    fn add_joint(&mut self, parent: Option<usize>, inverse_bind: DMat4) -> usize {
        let name = if parent.is_some() { "bind" } else { "static" };
        self.joints.push(Joint { name, parent, rest: Transform::IDENTITY, inverse_bind });
        self.joints.len() - 1
    }
}

/// Whether two matrices move points within `extent` of the origin alike, apart from rounding.
fn agree(a: &DMat4, b: &DMat4, extent: f64) -> bool {
    let size = |matrix: DMat4| matrix.abs().transform_point3(DVec3::splat(extent)).length();
    size(*a - *b) <= 2e-5 * size(*b)
}
