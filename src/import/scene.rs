//! What a format's reader is asked for and gives back, and the steps that all readers share.

use super::LoadOptions;
use super::files::{Files, Source};
use crate::asset::{Clip, Rig, Skeleton, SkeletonOptions};
use crate::error::{Error, Result};
use crate::math::{Transform, affine};
use crate::warning::{Warning, WarningCode};
use glam::{DMat4, Mat3, Quat, Vec3};
use std::sync::Arc;

#[derive(Clone, Copy)]
pub(super) enum Wanted<'a> {
    /// A skeleton and every clip.
    Rig,
    /// The clips alone, and the skeleton that will play them if that is known.
    ClipsFor(Option<&'a Skeleton>),
}

pub(super) struct Request<'a> {
    pub(super) source: Source<'a>,
    pub(super) bytes: Vec<u8>,
    /// For the other files that this one names.
    pub(super) files: Files,
    pub(super) wanted: Wanted<'a>,
    pub(super) options: &'a LoadOptions<'a>,
}

/// A file's content, in no format's terms.
pub(super) struct Scene {
    /// The chosen skeleton with its placement, and no clips yet.
    pub(super) rig: Option<Arc<Rig>>,
    /// Under the names that they have in the file.
    pub(super) clips: Vec<Arc<Clip>>,
    /// The one in `clips` that the file binds to the skeleton.
    pub(super) bound_clip: Option<usize>,
}

/// A skeleton as a file gives it. An empty pose is a missing one.
pub(super) struct SourceSkeleton<'a> {
    pub(super) name: &'a str,
    pub(super) joints: Vec<String>,
    pub(super) rest: Vec<DMat4>,
    pub(super) bind: Vec<DMat4>,
}

impl SourceSkeleton<'_> {
    /// Derives a missing rest or bind pose from the other.
    pub(super) fn build(self, options: &LoadOptions, warn: &mut dyn FnMut(Warning)) -> Result<Skeleton> {
        let Self { name, joints, mut rest, bind } = self;
        let options = SkeletonOptions { strict_parents: options.strict_parents };
        let mut derived = |what: &str| {
            warn(Warning::new(WarningCode::PoseDerived, name, format!("skeleton '{name}' {what}")));
        };
        match (joints.is_empty(), rest.is_empty(), bind.is_empty()) {
            (true, ..) | (_, false, false) => {}
            (_, true, true) => {
                return Err(Error::InvalidSkeleton(format!("'{name}' has neither rest nor bind transforms")));
            }
            (_, true, false) => {
                let unposed =
                    Skeleton::new(&joints, &vec![Transform::IDENTITY; joints.len()], Some(&bind), options)?;
                let to_parent = |joint| unposed.parent(joint).map(|parent| unposed.inverse_binds()[parent]);
                rest = (0..joints.len())
                    .map(|joint| to_parent(joint).unwrap_or(DMat4::IDENTITY) * bind[joint])
                    .collect();
                derived("has no rest transforms, so its bind pose is its rest pose");
            }
            (_, false, true) => derived("has no bind transforms, so its rest pose is its bind pose"),
        }
        let locals: Vec<Transform> = rest.iter().map(decompose).collect();
        let skeleton = Skeleton::new(&joints, &locals, (!bind.is_empty()).then_some(&bind), options)?;
        if let Some(joint) = (0..joints.len()).find(|&joint| !is_same(&rest[joint], &locals[joint])) {
            derived(&format!(
                "has shear in the rest transform of joint '{}', which was left out",
                joints[joint]
            ));
        }
        Ok(skeleton)
    }
}

/// A mirror negates all three scales, as in Pixar's decomposition.
fn decompose(matrix: &DMat4) -> Transform {
    let matrix = affine::narrow(*matrix);
    let (axes, turn) = (Mat3::from(matrix.matrix3), Mat3::from(affine::without_scale(&matrix).matrix3));
    let scale = Vec3::from_array([0, 1, 2].map(|axis| axes.col(axis).dot(turn.col(axis))));
    Transform { translation: matrix.translation.into(), rotation: Quat::from_mat3(&turn), scale }
}

fn is_same(matrix: &DMat4, transform: &Transform) -> bool {
    let margin = 1e-4 * transform.scale.abs().max_element();
    transform.to_affine().matrix3.abs_diff_eq(affine::narrow(*matrix).matrix3, margin)
}

/// The geometry bind transform that all of a skeleton's meshes share, or else the identity.
pub(super) fn shared_geometry_bind(
    meshes: &[(String, DMat4)],
    options: &LoadOptions,
    warn: &mut dyn FnMut(Warning),
) -> Result<DMat4> {
    let Some((first, shared)) = meshes.first() else { return Ok(DMat4::IDENTITY) };
    let agrees = |bind: &DMat4| {
        let mut pairs = bind.to_cols_array().into_iter().zip(shared.to_cols_array());
        pairs.all(|(value, shared)| (value - shared).abs() <= 1e-5 * (1.0 + shared.abs()))
    };
    let Some((second, _)) = meshes[1..].iter().find(|(_, bind)| !agrees(bind)) else { return Ok(*shared) };
    let error = Error::GeometryBindsDiffer { first: first.clone(), second: second.clone() };
    if options.strict_geometry_bind {
        return Err(error);
    }
    warn(Warning::new(
        WarningCode::GeometryBindsDiffer,
        second,
        format!("{error}, so none is in the palette"),
    ));
    Ok(DMat4::IDENTITY)
}
