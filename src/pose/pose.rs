use super::corrections::Corrections;
use super::mask::Mask;
use super::playhead::{Playhead, PlayheadVersion};
use super::workspace::Method;
use crate::asset::Rig;
use crate::error::{Result, require, require_fraction, require_index, room_for};
use crate::kernel::{Kernels, MatrixScratch, OutputMatrix, RotationBlend, SimdLevel};
use crate::math::{Channel, JointGroup, LANES, Transform, affine};
use arrayvec::ArrayVec;
use glam::Affine3A;
use std::sync::Arc;

/// A pose's settings.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PoseOptions {
    /// Forces a SIMD level. `None` takes [`SimdLevel::automatic`].
    pub simd: Option<SimdLevel>,
    /// How [`Pose::blend`] mixes rotations.
    pub rotation_blend: RotationBlend,
}

/// One character's local transforms. It starts at the rest pose, and does not allocate after creation.
#[derive(Debug)]
pub struct Pose {
    rig: Arc<Rig>,
    kernels: Kernels,
    rotation_blend: RotationBlend,
    local: Vec<JointGroup>,
    scratch: MatrixScratch,
    corrections: Corrections,
    /// The playheads that it last played.
    versions: [PlayheadVersion; 2],
    cuts: u32,
    /// Any transform has been written since [`Pose::take_change`].
    has_changed: bool,
    /// See [`Pose::while_read_only`].
    is_read_only: bool,
}

impl Pose {
    /// A pose of `rig`, at rest.
    pub fn new(rig: &Arc<Rig>, options: PoseOptions) -> Result<Self> {
        let (kernels, skeleton) = (Kernels::new(options.simd)?, rig.skeleton());
        Ok(Self {
            rig: rig.clone(),
            kernels,
            rotation_blend: options.rotation_blend,
            local: skeleton.rest_groups.to_vec(),
            scratch: MatrixScratch::new(kernels, skeleton.joint_count()),
            corrections: Corrections::new(skeleton.joint_count()),
            versions: Default::default(),
            cuts: 0,
            has_changed: false,
            is_read_only: false,
        })
    }

    /// A pose that [`Pose::reuse_for`] lends to characters of up to so many joints.
    pub(crate) fn spare(kernels: Kernels, joints: usize) -> Result<Self> {
        Ok(Self {
            local: crate::memory::reserved(joints.div_ceil(LANES))?,
            corrections: Corrections::new(joints),
            scratch: MatrixScratch::new(kernels, joints),
            ..Self::new(
                &Rig::without_joints()?,
                PoseOptions { simd: Some(kernels.level()), ..Default::default() },
            )?
        })
    }

    /// Makes a spare pose one of this rig, with transforms that are yet to be written.
    pub(crate) fn reuse_for(&mut self, rig: &Arc<Rig>, cuts: u32) {
        if !Arc::ptr_eq(&self.rig, rig) {
            self.rig = rig.clone();
            self.local.resize(rig.skeleton().rest_groups.len(), JointGroup::IDENTITY);
        }
        self.cuts = cuts;
    }

    /// Whether any transform has been written since the last call.
    #[inline]
    pub(crate) fn take_change(&mut self) -> bool {
        std::mem::take(&mut self.has_changed)
    }

    /// The rig that it poses.
    #[inline]
    pub fn rig(&self) -> &Arc<Rig> {
        &self.rig
    }

    /// The number of joints.
    #[inline]
    pub fn joint_count(&self) -> usize {
        self.rig.skeleton().joint_count()
    }

    /// The SIMD level that it runs at.
    pub fn simd_level(&self) -> SimdLevel {
        self.kernels.level()
    }

    pub(crate) fn simd_token(&self) -> Option<fearless_simd::Level> {
        self.kernels.token()
    }

    /// Returns to the rest pose.
    pub fn set_rest(&mut self) {
        self.start_posing();
        self.local.copy_from_slice(&self.rig.skeleton().rest_groups);
    }

    /// Samples a clip at its playhead's time.
    pub fn sample(&mut self, playhead: &Playhead) -> Result<()> {
        self.blend(playhead, playhead, 0.0)
    }

    /// Samples a clip into the joints whose mask weight is above zero, replacing them fully, and leaves the
    /// others unchanged. Runs of joints outside the mask are not decoded.
    pub fn sample_masked(&mut self, playhead: &Playhead, mask: &Mask) -> Result<()> {
        playhead.require_fit(self.rig.skeleton())?;
        mask.require_fit(self.rig.skeleton())?;
        if self.corrections.in_stack || self.has_corrections() {
            for joint in (0..self.joint_count()).filter(|&joint| mask.weights()[joint] > 0.0) {
                match self.corrections.in_stack {
                    true => self.corrections.note(joint, &self.local[joint / LANES]),
                    false => self.corrections.forget(joint),
                }
            }
        }
        self.has_changed = true;
        self.kernels.sample_masked(playhead.sample_for(self.rig.skeleton()), mask.rows(), &mut self.local);
        Ok(())
    }

    /// Blends two clips, each at its own time. A weight of 0 gives exactly `from`, and 1 exactly `to`.
    pub fn blend(&mut self, from: &Playhead, to: &Playhead, weight: f32) -> Result<()> {
        require_fraction(weight, "the blend weight")?;
        from.require_fit(self.rig.skeleton())?;
        to.require_fit(self.rig.skeleton())?;
        self.start_posing();
        self.note_versions([from.version, to.version]);
        let clips = [from, to].map(|playhead| playhead.sample_for(self.rig.skeleton()));
        self.kernels.blend(clips, weight, self.rotation_blend, 0, &mut self.local);
        Ok(())
    }

    /// Sets every joint's transform, relative to its parent.
    pub fn set_local_transforms(&mut self, transforms: &[Transform]) -> Result<()> {
        self.set_locals(transforms.iter().copied())
    }

    pub(crate) fn set_locals(
        &mut self,
        transforms: impl ExactSizeIterator<Item = Transform> + Clone,
    ) -> Result<()> {
        require(transforms.len() == self.joint_count(), "the number of local transforms", "the joint count")?;
        transforms.clone().try_for_each(|transform| transform.checked("a local transform").map(drop))?;
        transforms.enumerate().try_for_each(|(joint, transform)| self.set_local_transform(joint, &transform))
    }

    /// Sets one joint's transform, relative to its parent.
    pub fn set_local_transform(&mut self, joint: usize, transform: &Transform) -> Result<()> {
        self.require_joint(joint)?;
        let transform = transform.checked("a local transform")?;
        self.correct(joint, &transform);
        if !self.corrections.in_stack {
            self.corrections.forget(joint);
        }
        Ok(())
    }

    /// Makes what solvers and stacks have done so far part of the animated pose, so that the next solve
    /// builds on it instead of replacing it. It does nothing while a stack is solving.
    pub fn keep_corrections(&mut self) {
        if !self.corrections.in_stack {
            self.corrections.forget_all();
        }
    }

    /// Starts fetching what posing and solving write.
    #[inline(always)]
    pub(crate) fn prefetch(&self) {
        crate::kernel::prefetch(&self.local[..]);
        self.corrections.prefetch();
    }

    /// Starts overwriting the pose. Returns the settings to compute with, and the transforms to write.
    #[inline]
    pub(crate) fn rewrite(&mut self) -> (Method<'_>, &mut [JointGroup]) {
        self.start_posing();
        let (kernels, rotations) = (self.kernels, self.rotation_blend);
        (Method { kernels, rotations, skeleton: self.rig.skeleton() }, &mut self.local)
    }

    /// As [`Pose::rewrite`], for a caller that writes the blend of two playheads itself.
    #[inline]
    pub(crate) fn rewrite_from(&mut self, from: &Playhead, to: &Playhead) -> (Method<'_>, &mut [JointGroup]) {
        self.note_versions([from.version, to.version]);
        self.rewrite()
    }

    #[inline]
    pub(crate) fn rotation_blend(&self) -> RotationBlend {
        self.rotation_blend
    }

    #[inline]
    pub(crate) fn groups(&self) -> &[JointGroup] {
        &self.local
    }

    /// Detects a jump in any of these playheads, by combining their versions into one.
    pub(super) fn note_playheads(&mut self, versions: impl Iterator<Item = PlayheadVersion>) {
        let join = |all: PlayheadVersion, version: PlayheadVersion| PlayheadVersion {
            playhead: all.playhead.rotate_left(8) ^ version.playhead,
            cuts: all.cuts.wrapping_add(version.cuts),
        };
        self.note_versions([versions.fold(PlayheadVersion::default(), join); 2]);
    }

    #[inline]
    fn start_posing(&mut self) {
        self.has_changed = true;
        if self.corrections.in_stack {
            (0..self.joint_count())
                .for_each(|joint| self.corrections.note(joint, &self.local[joint / LANES]));
        } else {
            self.corrections.forget_all();
        }
    }

    #[inline]
    fn note_versions(&mut self, versions: [PlayheadVersion; 2]) {
        if versions != self.versions {
            let is_cut = |version: &PlayheadVersion| {
                self.versions.iter().any(|last| last.playhead == version.playhead && last != version)
            };
            self.cuts = self.cuts.wrapping_add(versions.iter().any(is_cut).into());
            self.versions = versions;
        }
    }

    /// Tells solvers that the animation has jumped.
    pub(crate) fn note_cut(&mut self) {
        self.cuts = self.cuts.wrapping_add(1);
    }

    /// Changes whenever a playhead that it plays has jumped.
    #[inline]
    pub(crate) fn cuts(&self) -> u32 {
        self.cuts
    }

    /// Sets a joint's transform, and remembers the animated one.
    #[inline]
    pub(crate) fn correct(&mut self, joint: usize, transform: &Transform) {
        self.start_correction(joint).set(joint % LANES, transform);
    }

    /// As [`Pose::correct`], for one channel.
    #[inline(always)]
    pub(crate) fn correct_channel(&mut self, joint: usize, channel: Channel, value: [f32; 4]) {
        self.start_correction(joint).set_channel(joint % LANES, channel, value);
    }

    #[inline(always)]
    fn start_correction(&mut self, joint: usize) -> &mut JointGroup {
        let group = &mut self.local[joint / LANES];
        self.has_changed = true;
        self.corrections.note(joint, group);
        group
    }

    #[inline]
    pub(crate) fn has_corrections(&self) -> bool {
        !self.corrections.is_empty()
    }

    pub(crate) fn corrected_joints(&self) -> impl Iterator<Item = usize> {
        self.corrections.joints()
    }

    /// What a solver starts from: the animated transform, or inside a stack the present one.
    #[inline(always)]
    pub(crate) fn unsolved(&self, joint: usize) -> Transform {
        let animated = if self.corrections.in_stack { None } else { self.corrections.animated(joint) };
        if let Some(animated) = animated { animated } else { self.local(joint) }
    }

    /// Undoes what a stack did last, then counts all that `solve` writes as a stack's corrections.
    #[inline]
    pub(crate) fn corrected_by_stack(&mut self, solve: impl FnOnce(&mut Self)) {
        /// Leaves the pose usable even if a host's hook panics.
        struct Solving<'a>(&'a mut Pose, bool);
        impl Drop for Solving<'_> {
            fn drop(&mut self) {
                self.0.corrections.in_stack = self.1;
            }
        }
        let is_nested = std::mem::replace(&mut self.corrections.in_stack, true);
        if !is_nested {
            self.corrections.undo_stack(&mut self.local);
        }
        solve(Solving(self, is_nested).0);
    }

    /// Counts all that `write` changes as a stack's corrections, on top of those that it has. So the next solve
    /// undoes that too.
    pub(crate) fn amend(&mut self, write: impl FnOnce(Method, &mut [JointGroup])) {
        let was_in_stack = std::mem::replace(&mut self.corrections.in_stack, true);
        let (method, local) = self.rewrite();
        write(method, local);
        self.corrections.in_stack = was_in_stack;
    }

    /// Counts all that `solve` writes as more corrections of the stack that has just solved it.
    pub(crate) fn corrected_further(&mut self, solve: impl FnOnce(&mut Self)) {
        let was_in_stack = std::mem::replace(&mut self.corrections.in_stack, true);
        solve(self);
        self.corrections.in_stack = was_in_stack;
    }

    /// Runs code that may reach a callback to which the pose is not passed. A C host still has its handle, through
    /// which it may read the pose meanwhile. The C API refuses to write it.
    #[inline(always)]
    pub(crate) fn while_read_only<R>(&mut self, body: impl FnOnce() -> R) -> R {
        let was_read_only = std::mem::replace(&mut self.is_read_only, true);
        // A pointer that comes from C takes an exposed provenance, so the host's handle reborrows this reference
        // instead of aliasing it.
        std::ptr::from_mut(self).expose_provenance();
        let result = body();
        self.is_read_only = was_read_only;
        result
    }

    #[inline]
    pub(crate) fn is_read_only(&self) -> bool {
        self.is_read_only
    }

    pub(crate) fn is_being_solved(&self) -> bool {
        self.corrections.in_stack
    }

    /// Every joint's transform, relative to its parent.
    pub fn local_transforms(&self) -> impl ExactSizeIterator<Item = Transform> + Clone {
        (0..self.joint_count()).map(|joint| self.local(joint))
    }

    /// One joint's transform, relative to its parent.
    pub fn local_transform(&self, joint: usize) -> Result<Transform> {
        self.require_joint(joint)?;
        Ok(self.local(joint))
    }

    /// One joint's transform in model space. It visits only the joint's ancestors.
    pub fn model_transform(&self, joint: usize) -> Result<Affine3A> {
        self.require_joint(joint)?;
        Ok(self.model(joint))
    }

    /// Writes every joint's model transform, column-major.
    pub fn model_matrices(&mut self, out: &mut [[f32; 16]]) -> Result<()> {
        self.write_matrices(false, out)
    }

    /// Writes the palette, column-major: model transform, times inverse bind, times geometry bind.
    /// `out` is never read, so it may be memory that a GPU maps.
    pub fn skinning_matrices(&mut self, out: &mut [[f32; 16]]) -> Result<()> {
        self.write_matrices(true, out)
    }

    /// As [`Pose::skinning_matrices`], but only the top three rows, row by row.
    pub fn skinning_matrices_3x4(&mut self, out: &mut [[f32; 12]]) -> Result<()> {
        self.write_matrices(true, out)
    }

    fn write_matrices(&mut self, for_skinning: bool, out: &mut [impl OutputMatrix]) -> Result<()> {
        let out = room_for(out, self.joint_count(), "matrices")?;
        let binds = for_skinning.then_some(&*self.rig.skin_binds);
        self.kernels.matrices(self.rig.skeleton(), &self.local, binds, &mut self.scratch, out);
        Ok(())
    }

    #[inline]
    pub(crate) fn require_joint(&self, joint: usize) -> Result<()> {
        require_index(joint, self.joint_count(), "joint")
    }

    #[inline(always)]
    pub(crate) fn local(&self, joint: usize) -> Transform {
        self.local[joint / LANES].get(joint % LANES)
    }

    /// Multiplies from the root down, as the kernels do, so the result is bit-identical to theirs.
    pub(crate) fn model(&self, joint: usize) -> Affine3A {
        let skeleton = self.rig.skeleton();
        let mut model = Affine3A::IDENTITY;
        let mut remaining = skeleton.lineage(joint).count();
        while remaining > 0 {
            let mut stretch = ArrayVec::<_, 64>::new();
            let later = remaining.saturating_sub(stretch.capacity());
            stretch.extend(skeleton.lineage(joint).take(remaining).skip(later));
            for &ancestor in stretch.iter().rev() {
                model = affine::mul(&model, &self.local(ancestor).to_affine());
            }
            remaining = later;
        }
        model
    }
}
