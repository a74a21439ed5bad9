use super::bind_report::BindReport;
use super::clip::Clip;
use super::conversion::{UpAxis, frame};
use super::database::Database;
use super::document::{Document, DocumentKind};
use super::skeleton::Skeleton;
use super::skin::MeshList;
use crate::error::{Error, Result, require, require_finite};
use crate::math::affine;
use crate::math::lanes::TopRows;
use crate::math::spatial::Similarity;
use crate::warning::{Warning, WarningCode};
use glam::{Affine3A, DMat4};
use std::collections::HashSet;
use std::sync::Arc;

/// A skeleton's unit, up axis and place in its file.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RigOptions {
    /// From model space to the file's world, in the file's units and axes.
    pub node_transform: DMat4,
    /// The file's up axis.
    pub up_axis: UpAxis,
    /// The length of the file's unit.
    pub metres_per_unit: f64,
    /// From the meshes' own space to the space of the bind pose. It is folded into the palette.
    pub geometry_bind: DMat4,
}

impl Default for RigOptions {
    fn default() -> Self {
        let identity = DMat4::IDENTITY;
        Self { node_transform: identity, up_axis: UpAxis::Y, metres_per_unit: 1.0, geometry_bind: identity }
    }
}

/// A matrix by columns, on a cache line of its own.
#[derive(Debug)]
#[repr(C, align(64))]
pub(crate) struct Columns(pub(crate) [f32; 16]);

/// What each joint's model transform is multiplied by to give its skinning matrix, in both of the kernels' layouts.
#[derive(Debug)]
pub(crate) struct SkinBinds {
    pub(crate) rows: Box<[TopRows]>,
    pub(crate) columns: Box<[Columns]>,
}

impl SkinBinds {
    fn new(binds: impl Iterator<Item = DMat4> + Clone) -> Self {
        let binds = binds.map(|bind| bind.as_mat4());
        Self {
            rows: binds.clone().map(|bind| [0, 1, 2].map(|row| bind.row(row).to_array())).collect(),
            columns: binds.map(|bind| Columns(bind.to_cols_array())).collect(),
        }
    }
}

/// A skeleton with its placement and clips.
#[derive(Clone, Debug)]
pub struct Rig {
    skeleton: Arc<Skeleton>,
    options: RigOptions,
    placement: Affine3A,
    /// `None` if the placement is scaled unevenly or sheared.
    pub(crate) placement_parts: Option<Similarity>,
    pub(crate) skin_binds: Arc<SkinBinds>,
    clips: Vec<Arc<Clip>>,
    default_clip: Option<usize>,
    pub(crate) mesh_list: Arc<MeshList>,
    pub(crate) documents: Arc<[Document]>,
    pub(crate) databases: Arc<[Arc<Database>]>,
}

impl Rig {
    /// A rig with no clips.
    pub fn new(skeleton: impl Into<Arc<Skeleton>>, options: RigOptions) -> Result<Arc<Self>> {
        let skeleton = skeleton.into();
        let RigOptions { node_transform, up_axis, metres_per_unit, geometry_bind } = options;
        require_finite(metres_per_unit.is_finite(), "metres per unit")?;
        require(metres_per_unit > 0.0, "metres per unit", "positive")?;
        let placement = frame(up_axis, metres_per_unit) * node_transform;
        for (matrix, what) in
            [(placement, "the node transform"), (geometry_bind, "the geometry bind transform")]
        {
            require_finite(matrix.as_mat4().is_finite(), what)?;
            require(affine::is_affine(&matrix), what, "affine")?;
        }
        let skin_binds =
            Arc::new(SkinBinds::new(skeleton.inverse_binds().iter().map(|&bind| bind * geometry_bind)));
        let placement = affine::narrow(placement);
        Ok(Arc::new(Self {
            skeleton,
            options,
            placement,
            placement_parts: Similarity::of_matrix(&placement),
            skin_binds,
            clips: Vec::new(),
            default_clip: None,
            mesh_list: Arc::default(),
            documents: Arc::default(),
            databases: Arc::default(),
        }))
    }

    /// A rig with the same joints and placement, another rest pose that is also its bind pose, and nothing else.
    pub(crate) fn with_rest_pose(&self, rest: &[crate::Transform]) -> Result<Arc<Self>> {
        let paths: Vec<_> = self.skeleton.joint_paths().collect();
        let mut skeleton = Skeleton::new(&paths, rest, None, Default::default())?;
        (skeleton.origin, skeleton.humanoid) = (self.skeleton.origin, self.skeleton.humanoid.clone());
        Self::new(skeleton, self.options)
    }

    pub(crate) fn without_joints() -> Result<Arc<Self>> {
        Self::new(Skeleton::new(&[""; 0], &[], None, Default::default())?, RigOptions::default())
    }

    /// A new rig that has these clips too, bound and packed. This rig is not changed.
    ///
    /// A clip whose name is taken is renamed, and one that drives nothing is dropped; both are reported to `warn`.
    pub fn with_clips(&self, clips: &[Arc<Clip>], warn: &mut dyn FnMut(Warning)) -> Arc<Self> {
        self.with_clips_and_default(clips, None, warn)
    }

    /// As [`Rig::with_clips`], where `default` is the index in `clips` of the one that the file binds.
    pub(crate) fn with_clips_and_default(
        &self,
        clips: &[Arc<Clip>],
        default: Option<usize>,
        warn: &mut dyn FnMut(Warning),
    ) -> Arc<Self> {
        let (mut rig, mut mismatches) = (self.clone(), HashSet::new());
        let mut names = super::UniqueNames::default();
        self.clips.iter().for_each(|clip| drop(names.make_unique(None, clip.name().into())));
        for (index, clip) in clips.iter().enumerate() {
            let (name, binding) = (clip.name(), clip.bind(&self.skeleton));
            let is_default = default == Some(index);
            let BindReport { unmatched, mismatch, raw_tracks } =
                BindReport::new(clip, &binding, &self.skeleton);
            // The clip that a file binds sets how long the file plays, even if nothing moves.
            let keeps_time = is_default && clip.duration() > 0.0;
            if !binding.drives_a_joint() && clip.curve_names().len() == 0 && !keeps_time {
                let cause = unmatched.unwrap_or_else(|| "it has no keys".into());
                let message =
                    format!("clip '{name}' drives neither joint nor curve and was dropped: {cause}");
                warn(Warning::new(WarningCode::ClipDrivesNothing, name, message));
                continue;
            }
            if let Some(unmatched) = unmatched {
                warn(Warning::new(WarningCode::UnmatchedJoints, name, format!("clip '{name}': {unmatched}")));
            }
            // The clips of one file all have the same mismatch.
            if let Some(mismatch) = mismatch.filter(|mismatch| mismatches.insert(mismatch.clone())) {
                warn(Warning::new(WarningCode::RestPoseDiffers, name, format!("clip '{name}': {mismatch}")));
            }
            if let Some(reason) = raw_tracks {
                warn(Warning::new(WarningCode::ClipNotPacked, name, format!("clip '{name}' {reason}")));
            }
            let is_from_clip_file = clip.origin().is_some_and(|origin| origin.is_from_clip_file);
            let mut ignore = drop;
            let clip =
                rig.match_curves(clip, clip.name_rules(), if is_from_clip_file { warn } else { &mut ignore });
            let unique = names.make_unique(None, name.into());
            if unique != name {
                let message =
                    format!("there already is a clip named '{name}', so this one is named '{unique}'");
                warn(Warning::new(WarningCode::ClipRenamed, &unique, message));
            }
            if is_default {
                rig.default_clip = Some(rig.clips.len());
            }
            rig.clips.push(Arc::new(clip.with_own_binding(&unique, binding)));
        }
        Arc::new(rig)
    }

    /// The rig with these clips in the place of its own. They are bound to it already, and their names differ.
    pub(crate) fn with_own_clips(&self, clips: Vec<Arc<Clip>>, default_clip: Option<usize>) -> Self {
        Self { clips, default_clip, ..self.clone() }
    }

    /// The joints, with their rest and bind poses.
    #[inline]
    pub fn skeleton(&self) -> &Arc<Skeleton> {
        &self.skeleton
    }

    /// Every clip, in the order in which they were loaded or added.
    pub fn clips(&self) -> &[Arc<Clip>] {
        &self.clips
    }

    /// The clip with this name.
    pub fn find_clip(&self, name: &str) -> Result<&Arc<Clip>> {
        let found = self.clips.iter().find(|clip| clip.name() == name);
        found.ok_or_else(|| Error::NameNotFound { what: "clip", name: name.into() })
    }

    /// The clip that the file binds to the skeleton, if it binds one.
    pub fn default_clip(&self) -> Option<&Arc<Clip>> {
        self.default_clip.map(|index| &self.clips[index])
    }

    /// The graphs and setups of its package, in the project's order.
    pub fn documents(&self) -> &[Document] {
        &self.documents
    }

    /// The document of this kind with this name. `None` gives the first of the kind.
    pub fn find_document(&self, kind: DocumentKind, name: Option<&str>) -> Result<&Document> {
        let fits = |own: &&Document| own.kind == kind && name.is_none_or(|name| own.name == name);
        self.documents.iter().find(fits).ok_or_else(|| match name {
            Some(name) => Error::NameNotFound { what: kind.name(), name: name.into() },
            None => Error::BadIndex { what: kind.name(), index: 0, count: 0 },
        })
    }

    pub(crate) fn with_documents(mut self, documents: Vec<Document>) -> Self {
        self.documents = documents.into();
        self
    }

    /// Each joint at rest, after the placement.
    pub(crate) fn placed_rest(&self) -> Vec<Affine3A> {
        let mut joints: Vec<Affine3A> = Vec::with_capacity(self.skeleton.joint_count());
        for (joint, rest) in self.skeleton.rest_pose().iter().enumerate() {
            let parent = self.skeleton.parent(joint).map_or(self.placement(), |parent| joints[parent]);
            joints.push(affine::mul(&parent, &rest.to_affine()));
        }
        joints
    }

    /// From model space to Y-up metres: the node transform, the unit and the up axis in one.
    #[inline]
    pub fn placement(&self) -> Affine3A {
        self.placement
    }

    /// From model space to the file's world, in the file's units and axes.
    pub fn node_transform(&self) -> DMat4 {
        self.options.node_transform
    }

    /// The file's up axis.
    pub fn up_axis(&self) -> UpAxis {
        self.options.up_axis
    }

    /// The length of the file's unit.
    pub fn metres_per_unit(&self) -> f64 {
        self.options.metres_per_unit
    }

    /// The geometry bind transform that is folded into the palette; the identity if there is none.
    pub fn geometry_bind(&self) -> DMat4 {
        self.options.geometry_bind
    }
}
