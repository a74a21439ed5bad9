//! The input and output of a format's reader, and the steps that all readers share.

use super::LoadOptions;
use super::convert::convert;
use super::files::{Files, Source};
use super::limits::Limit;
use super::setup_draft::SetupDraft;
use crate::asset::conversion::frame;
use crate::asset::origin::ClipOrigin;
use crate::asset::skeleton_origin::{SkeletonOrigin, UsdFrame};
use crate::asset::{Clip, ClipBuilder, MeshBuilder, MeshJoint, Rig, RigOptions, Skeleton, SkeletonOptions};
use crate::error::{Error, Result};
use crate::math::{Transform, affine};
use crate::warning::{Warning, WarningCode};
use glam::{DMat4, Vec3};
use std::sync::Arc;

#[derive(Clone, Copy)]
pub(super) enum LoadTarget<'a> {
    /// A skeleton and every clip.
    Rig,
    /// The clips alone, and the skeleton that will play them if that is known.
    ClipsFor(Option<&'a Skeleton>),
}

pub(super) struct Request<'a> {
    pub(super) source: Source<'a>,
    /// For the other files that this one names.
    pub(super) files: Files,
    pub(super) target: LoadTarget<'a>,
    pub(super) options: &'a LoadOptions<'a>,
}

impl Request<'_> {
    pub(super) fn needs_rig(&self) -> bool {
        matches!(self.target, LoadTarget::Rig)
    }

    pub(super) fn needs_meshes(&self) -> bool {
        self.needs_rig() && !self.options.skip_meshes
    }

    /// Counts a mesh's memory against the limit, since a file can instance the same data many times.
    pub(super) fn count_mesh_bytes(&self, mesh: &MeshBuilder) -> Result<()> {
        let targets = mesh.blend_shapes.iter().flat_map(|shape| &shape.targets);
        let entries = mesh.points.len()
            + mesh.corners.len()
            + targets.map(|target| target.offsets.len()).sum::<usize>();
        let records = 4 + mesh.joints.len() + mesh.blend_shapes.len();
        self.files.budget.spend(Limit::UnpackedBytes, 32 * entries + 512 * records)
    }
}

/// A file's content, independent of its format.
pub(super) struct Scene {
    pub(super) rig: Option<SourceRig>,
    /// Under the names that they have in the file.
    pub(super) clips: Vec<SourceClip>,
    /// The one in `clips` that the file binds to the skeleton.
    pub(super) bound_clip: Option<usize>,
}

impl Scene {
    pub(super) fn with_first_clip_bound(rig: Option<SourceRig>, clips: Vec<SourceClip>) -> Self {
        Self { bound_clip: (rig.is_some() && !clips.is_empty()).then_some(0), rig, clips }
    }
}

/// A clip's keys, not yet checked.
pub(super) struct SourceClip {
    pub(super) keys: ClipBuilder,
    pub(super) origin: ClipOrigin,
    /// The path of the node above its root joints, in a format that has nodes.
    pub(super) above: Option<String>,
}

impl SourceClip {
    /// The clip shares no memory with `self`, which another thread may have allocated.
    pub(super) fn build(mut self, request: &Request) -> Result<Clip> {
        let mut clip = self.keys.keep_exact_keys(request.options.keep_exact_keys).build_unshared()?;
        let is_from_clip_file = !request.needs_rig();
        let rotations_only = is_from_clip_file && request.options.rotations_only;
        clip.set_origin(
            ClipOrigin { is_from_clip_file, rotations_only, ..self.origin.clone() },
            self.above.as_deref(),
        );
        Ok(clip)
    }
}

/// The chosen skeleton and its meshes, in the file's unit and axes.
pub(super) struct SourceRig {
    pub(super) name: String,
    pub(super) skeleton: Skeleton,
    pub(super) rig_options: RigOptions,
    pub(super) usd_frame: UsdFrame,
    pub(super) meshes: Vec<MeshBuilder>,
    pub(super) setup: SetupDraft,
}

impl SourceRig {
    /// The rig, without clips. An invalid mesh is left out.
    pub(super) fn build(mut self, options: &LoadOptions, warn: &mut dyn FnMut(Warning)) -> Result<Arc<Rig>> {
        let RigOptions { node_transform, up_axis, metres_per_unit, .. } = self.rig_options;
        let placement = frame(up_axis, metres_per_unit) * node_transform;
        let needs_exact_keys = self.is_much_smaller_than_meshes();
        let conversion = options.convert.map(|to| convert(&mut self, to)).transpose()?;
        self.skeleton.origin =
            Some(SkeletonOrigin { placement, usd_frame: self.usd_frame, needs_exact_keys, conversion });
        let rig = Rig::new(self.skeleton, self.rig_options)
            .map_err(|cause| Error::InvalidSkeleton(format!("'{}': {cause}", self.name)))?;
        if options.metres_per_unit.is_none() {
            implausible_size(&rig, &self.name, metres_per_unit).into_iter().for_each(&mut *warn);
        }
        let rig = self.setup.add_to(rig, options.convert.is_some_and(|to| to.is_left_handed), warn);
        let build = |mesh: MeshBuilder| {
            let mesh = MeshBuilder { max_influences: options.max_influences, ..mesh };
            mesh.build(rig.skeleton()).inspect_err(|cause| warn(skipped_mesh(&mesh.name, cause))).ok()
        };
        rig.with_meshes(&self.meshes.into_iter().filter_map(build).collect::<Vec<_>>())
    }

    fn is_much_smaller_than_meshes(&self) -> bool {
        let diagonal = |points: &mut dyn Iterator<Item = Vec3>| {
            let bounds =
                points.map(|point| (point, point)).reduce(|(low, high), (at, _)| (low.min(at), high.max(at)));
            bounds.map_or(0.0, |(low, high)| low.distance(high))
        };
        let mut rest = Vec::new();
        self.skeleton.model_pose(&self.skeleton.rest_groups, &mut rest);
        let size = diagonal(&mut rest.iter().map(|joint| joint.translation.into()));
        let size_at_rest = |mesh: &MeshBuilder| {
            let MeshJoint { joint, inverse_bind } = mesh.joints.first().copied().unwrap_or(0.into());
            let inverse_bind = inverse_bind.or(self.skeleton.inverse_binds().get(joint?).copied())?;
            let to_model = affine::mul(rest.get(joint?)?, &affine::narrow(inverse_bind * mesh.geometry_bind));
            Some(diagonal(&mut mesh.points.iter().copied()) * affine::largest_scale(&to_model))
        };
        self.meshes.iter().filter_map(size_at_rest).any(|mesh_size| mesh_size > 4.0 * size)
    }
}

/// A warning if the rig has the limbs of a character, and they are longer than any but a giant's.
fn implausible_size(rig: &Rig, name: &str, metres_per_unit: f64) -> Option<Warning> {
    const LONGEST_LIMB: f32 = 15.0;
    let mut rest = Vec::new();
    rig.skeleton().model_pose(&rig.skeleton().rest_groups, &mut rest);
    let place = |joint: usize| Vec3::from(affine::point(&rig.placement(), rest[joint].translation));
    let places = || (0..rest.len()).map(place);
    let size = (places().reduce(Vec3::max)? - places().reduce(Vec3::min)?).max_element();
    let is_too_long = |&[top, _, end]: &[usize; 3]| place(top).distance(place(end)) > LONGEST_LIMB;
    (size > LONGEST_LIMB && rig.guess_limbs().iter().any(is_too_long)).then(|| {
        let message = format!(
            "skeleton '{name}' measures {size:.0} m, so its file's unit is probably wrong: \
             the unit option sets another, and {} would make it a hundred times smaller",
            (metres_per_unit / 100.0) as f32
        );
        Warning::new(WarningCode::ImplausibleSize, name, message)
    })
}

pub(super) fn skipped_mesh(name: &str, cause: &Error) -> Warning {
    let cause = match cause {
        Error::InvalidMesh { reason, .. } | Error::Unreadable(reason) => reason.clone(),
        other => other.to_string(),
    };
    Warning::new(WarningCode::MeshSkipped, name, format!("mesh '{name}' was left out: {cause}"))
}

/// A skeleton as a file gives it. A pose that the file lacks is empty.
pub(super) struct SourceSkeleton<'a> {
    pub(super) name: &'a str,
    pub(super) joints: Vec<String>,
    pub(super) rest: Vec<DMat4>,
    pub(super) bind: Vec<DMat4>,
}

impl SourceSkeleton<'_> {
    /// Derives a missing rest or bind pose from the other.
    pub(super) fn build(self, options: SkeletonOptions, warn: &mut dyn FnMut(Warning)) -> Result<Skeleton> {
        let Self { name, joints, mut rest, bind } = self;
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
        let locals: Vec<Transform> = rest.iter().map(Transform::decompose).collect();
        let skeleton = Skeleton::new(&joints, &locals, (!bind.is_empty()).then_some(&bind), options)?;
        warn_of_shear(name, &skeleton, rest.into_iter(), warn);
        Ok(skeleton)
    }
}

/// Warns if a rest matrix has shear, which translation, rotation and scale cannot represent.
pub(super) fn warn_of_shear(
    name: &str,
    skeleton: &Skeleton,
    matrices: impl Iterator<Item = DMat4>,
    warn: &mut dyn FnMut(Warning),
) {
    let differs = |(matrix, rest): (DMat4, &Transform)| {
        !rest
            .to_affine()
            .matrix3
            .abs_diff_eq(affine::narrow(matrix).matrix3, 1e-4 * rest.scale.abs().max_element())
    };
    let sheared = matrices.zip(skeleton.rest_pose()).position(differs);
    if let Some(joint) = sheared.map(|joint| skeleton.short_name(joint)) {
        let message = format!(
            "skeleton '{name}' has shear in the rest transform of joint '{joint}', which was left out"
        );
        warn(Warning::new(WarningCode::PoseDerived, name, message));
    }
}

/// The geometry bind transform that all of a skeleton's meshes share, or else the identity.
pub(super) fn shared_geometry_bind(
    meshes: &[(String, DMat4)],
    is_strict: bool,
    warn: &mut dyn FnMut(Warning),
) -> Result<DMat4> {
    let Some((first, shared)) = meshes.first() else { return Ok(DMat4::IDENTITY) };
    let agrees = |bind: &DMat4| {
        let mut pairs = bind.to_cols_array().into_iter().zip(shared.to_cols_array());
        pairs.all(|(value, shared)| (value - shared).abs() <= 1e-5 * (1.0 + shared.abs()))
    };
    let Some((second, _)) = meshes[1..].iter().find(|(_, bind)| !agrees(bind)) else { return Ok(*shared) };
    let error = Error::GeometryBindsDiffer { first: first.clone(), second: second.clone() };
    if is_strict {
        return Err(error);
    }
    warn(Warning::new(
        WarningCode::GeometryBindsDiffer,
        second,
        format!("{error}, so none is in the palette"),
    ));
    Ok(DMat4::IDENTITY)
}
