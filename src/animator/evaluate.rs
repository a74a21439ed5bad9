//! Evaluation, in stages that a driver can run apart.
//!
//! 1. [`Animator::prepare`] refuses the call or feeds the stack. Nothing fails after it.
//! 2. [`Animator::write_joints`], or any other executor of [`Animator::op_list`], computes the pose.
//! 3. [`Animator::end_pose_stage`] mixes the curves.
//! 4. With a stack, [`Animator::begin_solve_stage`] gives the time for which the driver solves it.
//! 5. [`Animator::apply_late_layers`] lays the `after_ik` layers over the result.
//! 6. [`Animator::finish`] keeps the result for interpolation.

use super::animator::Animator;
use super::graph::Graph;
use super::logic::Logic;
use crate::constraints::Constraints;
use crate::error::{Error, Result, require_fraction, require_index};
use crate::kernel::{RotationBlend, Weights, prefetch};
use crate::math::JointGroup;
use crate::pose::Pose;
use crate::pose::ops::OpList;
use crate::pose::workspace::Method;

impl Graph {
    /// A tag counts with its clip's weight, less what the layers above hide of its joint.
    fn feed_tags(&self, list: OpList, stack: &mut Constraints) -> Result<()> {
        stack.feed_tag_tracks(list.contributions().flat_map(|part| {
            self.clips[part.clip].tags.iter().map(move |track| {
                let (part, time) = (part.clone(), part.time);
                (&**track, time, move |joint| {
                    (part.share * part.layer.weight * part.visibility_at(joint)).min(1.0)
                })
            })
        }))
    }
}

const NO_HISTORY: Error = Error::InvalidArgument {
    what: "an animator that interpolates",
    expected: "created with keeps_poses, and evaluated since its last seek, restore or swap",
};

impl Animator {
    /// Sets a pose to the plan, and the curves with it. Nothing in control depends on this call.
    ///
    /// With a stack, it feeds it the clips' tags and, unless a group has claimed it, solves it for the time
    /// ticked since it was last given one. With no tick between them, two evaluations give the same pose.
    #[inline]
    pub fn evaluate(&mut self, pose: &mut Pose, stack: Option<&mut Constraints>) -> Result<()> {
        pose.require_joints_of(self.graph.rig.skeleton(), "animator")?;
        let mut stack = stack;
        stack.as_deref_mut().map(|stack| self.check_and_prepare(pose, stack)).transpose()?;
        let (method, out) = pose.rewrite();
        self.write_joints(method, out);
        self.end_pose_stage(Some(pose));
        self.solve_and_finish(pose, stack)
    }

    /// The second half of [`Animator::evaluate`], for a pose that has been evaluated without a stack. In between,
    /// the host may apply the root motion, cast rays for the feet and edit the pose.
    pub fn solve(&mut self, pose: &mut Pose, stack: &mut Constraints) -> Result<()> {
        pose.require_joints_of(self.graph.rig.skeleton(), "animator")?;
        self.check_and_prepare(pose, stack)?;
        self.solve_and_finish(pose, Some(stack))
    }

    #[inline]
    fn check_and_prepare(&self, pose: &Pose, stack: &mut Constraints) -> Result<()> {
        stack.require_fit(pose)?;
        if !stack.is_scheduled() {
            stack.require_scratch(None)?;
        }
        self.prepare(stack)
    }

    #[inline]
    fn solve_and_finish(&mut self, pose: &mut Pose, stack: Option<&mut Constraints>) -> Result<()> {
        let stack = stack.map(|stack| (self.begin_solve_stage(stack), stack));
        self.solve_with_late_layers(pose, stack)?;
        self.finish(pose.groups());
        Ok(())
    }

    /// The operations that give the pose.
    #[inline]
    pub(crate) fn op_list(&self) -> OpList<'_> {
        self.poser.op_list(&self.graph)
    }

    /// How the operations blend rotations.
    #[inline]
    pub(crate) fn rotation_blend(&self) -> RotationBlend {
        self.options.rotation_blend
    }

    /// Feeds a stack what the playing clips give it, once for each tick. On failure nothing is fed.
    #[inline]
    pub(crate) fn prepare(&self, stack: &mut Constraints) -> Result<()> {
        if self.graph.features.logic { self.drive_stack(stack) } else { self.feed_tags(stack) }
    }

    #[inline]
    fn feed_tags(&self, stack: &mut Constraints) -> Result<()> {
        if self.graph.features.tags && self.progress.unsolved.is_some() {
            self.graph.feed_tags(self.poser.plan.both_lists(&self.graph), stack)?;
        }
        Ok(())
    }

    /// Feeds the tags, and the labels and contacts that parameters drive.
    #[inline(never)]
    fn drive_stack(&self, stack: &mut Constraints) -> Result<()> {
        let (logic, share) =
            (&self.graph.logic, |parameter: usize| self.parameters[parameter].clamp(0.0, 1.0) as f32);
        stack.require_room_for_labels(logic.labels.iter().map(|&(label, _)| label))?;
        logic.contacts.iter().try_for_each(|&(leg, _)| {
            require_index(leg, stack.leg_count(), "the graph's contact with leg")
        })?;
        self.feed_tags(stack)?;
        logic
            .labels
            .iter()
            .try_for_each(|&(label, parameter)| stack.suppress_label(label, share(parameter)))?;
        if self.graph.features.matching && self.progress.unsolved.is_some() {
            self.feed_matched_contacts(stack);
        }
        let mut contacts = logic.contacts.iter().filter(|_| self.progress.unsolved.is_some());
        contacts.try_for_each(|&(leg, parameter)| stack.feed_contact(leg, share(parameter)))
    }

    /// Whether a layer that goes after the constraint stack has weight, or a jump in one is being inertialized.
    #[inline]
    pub(crate) fn has_late_layers(&self) -> bool {
        self.graph.features.sources && !self.poser.plan.split().1.is_empty()
            || self.poser.late_offsets().is_some()
    }

    /// Solves a stack for so many seconds, unless a scheduler has claimed it, and applies the layers after IK. Its
    /// ragdoll, driven joints and springs follow those layers.
    #[inline(always)]
    pub(crate) fn solve_with_late_layers(
        &mut self,
        pose: &mut Pose,
        stack: Option<(Option<f64>, &mut Constraints)>,
    ) -> Result<()> {
        let is_scheduled = stack.as_ref().is_some_and(|(_, stack)| stack.is_scheduled());
        match (stack.filter(|_| !is_scheduled), self.has_late_layers()) {
            (Some((seconds, stack)), false) => {
                stack.solve_among(pose, seconds.unwrap_or(0.0), seconds.is_none(), None)?
            }
            (Some((seconds, stack)), true) => {
                stack.solve_around(pose, seconds, |pose| self.apply_late_layers(pose, false))?
            }
            (None, true) => self.apply_late_layers(pose, is_scheduled),
            (None, false) => {}
        }
        Ok(())
    }

    /// Lays those layers over a pose in such a way that the next solve takes them off first. A scheduler solves later,
    /// so for a stack that one has claimed they become part of the animation.
    #[inline(never)]
    fn apply_late_layers(&mut self, pose: &mut Pose, is_scheduled: bool) {
        if is_scheduled {
            pose.corrected_by_stack(|_| ());
        }
        pose.amend(|method, out| self.write_late_layers(method, out));
        if is_scheduled {
            pose.keep_corrections();
        }
    }

    pub(crate) fn write_late_layers(&mut self, method: Method, out: &mut [JointGroup]) {
        let method = Method { rotations: self.poser.plan.rotations, ..method };
        self.poser.write_late_layers(&self.graph, method, Logic::sources(&self.logic), out);
    }

    #[inline]
    pub(crate) fn write_joints(&mut self, method: Method, out: &mut [JointGroup]) {
        let method = Method { rotations: self.rotation_blend(), ..method };
        self.poser.write_joints(&self.graph, method, Logic::sources(&self.logic), out);
    }

    /// Mixes the curves, and tells the character's pose, if it has one, of a jump.
    #[inline]
    pub(crate) fn end_pose_stage(&mut self, pose: Option<&mut Pose>) {
        if let Some(curves) = &mut self.curves {
            self.poser.write_curves(&self.graph, curves);
        }
        if std::mem::take(&mut self.progress.has_cut) {
            pose.into_iter().for_each(Pose::note_cut);
        }
    }

    /// Tells the stack of a jump, and returns the seconds to solve it for. `None` means that no tick has
    /// passed, so that the last solve is to be repeated.
    #[inline]
    pub(crate) fn begin_solve_stage(&mut self, stack: &mut Constraints) -> Option<f64> {
        if std::mem::take(&mut self.progress.has_unsolved_cut) {
            stack.note_cut();
        }
        self.progress.unsolved.take()
    }

    /// Keeps the final pose for interpolation. `joints` may be empty if the animator keeps no poses.
    #[inline]
    pub(crate) fn finish(&mut self, joints: &[JointGroup]) {
        let is_new = std::mem::take(&mut self.progress.is_unposed);
        if let Some(history) = &mut self.history {
            history.keep(joints, self.curves.as_deref().unwrap_or(&self.graph.curves), is_new);
        }
    }

    /// Whether the pose has jumped since the last evaluation.
    pub(crate) fn has_cut(&self) -> bool {
        self.progress.has_cut
    }

    /// Whether its pose depends on more than its list of operations shows.
    pub(crate) fn remembers_arcs(&self) -> bool {
        self.poser.workspace.arcs().is_some_and(|arcs| !arcs.is_empty())
    }

    #[inline]
    pub(crate) fn keeps_poses(&self) -> bool {
        self.history.is_some()
    }

    /// Starts fetching the memory outside the animator itself that a tick touches.
    #[inline]
    pub(crate) fn prefetch(&self) {
        prefetch(&*self.parameters);
        prefetch(&*self.layers);
        prefetch(self.op_list().ops);
        prefetch(self.plan().clips());
        prefetch(self.plan().layers());
        self.layers.iter().for_each(|layer| prefetch(&*layer.playing));
        self.steering.as_deref().into_iter().for_each(prefetch);
        self.events.as_deref().into_iter().for_each(prefetch);
        self.poser.winding.as_deref().into_iter().for_each(prefetch);
        if self.logic.is_some() && self.graph.features.matching {
            self.prefetch_matching();
        }
    }

    /// Puts a pose in place of the last one that was evaluated, for interpolation: one that the host or a
    /// group has corrected since.
    pub fn keep_pose(&mut self, pose: &Pose) -> Result<()> {
        pose.require_joints_of(self.graph.rig.skeleton(), "animator")?;
        let history = self.history.as_mut().filter(|history| history.count > 0).ok_or(NO_HISTORY)?;
        for kept in &mut history.poses[usize::from(history.count) - 1..] {
            kept.joints.copy_from_slice(pose.groups());
        }
        Ok(())
    }

    /// Sets a pose, and the curves, between the last two ticks that were evaluated, constraints included:
    /// exactly the earlier at 0, and exactly the later at 1.
    pub fn interpolate(&mut self, fraction: f32, pose: &mut Pose) -> Result<()> {
        require_fraction(fraction, "the fraction")?;
        pose.require_joints_of(self.graph.rig.skeleton(), "animator")?;
        let [from, to] = &self.history.as_ref().filter(|history| history.count > 0).ok_or(NO_HISTORY)?.poses;
        let (method, out) = pose.rewrite();
        out.copy_from_slice(&from.joints);
        let method = Method { rotations: self.options.rotation_blend, ..method };
        method.overlay(&to.joints, Weights { factor: fraction, mask: None }, out);
        let values = self.curves.iter_mut().flat_map(|curves| curves.values_mut());
        for ((value, from), to) in values.zip(from.curves.values()).zip(to.curves.values()) {
            *value = from * (1.0 - fraction) + to * fraction;
        }
        Ok(())
    }

    /// The pose has jumped: solvers should forget their state, and nothing be interpolated across it.
    pub(super) fn note_cut(&mut self) {
        (self.progress.has_cut, self.progress.has_unsolved_cut) = (true, true);
        self.progress.unsolved.get_or_insert(0.0);
        self.poser.forget_winding();
        self.forget_poses();
    }

    pub(super) fn forget_poses(&mut self) {
        self.history.iter_mut().for_each(|history| history.count = 0);
    }
}
