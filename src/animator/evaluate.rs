//! Evaluation, in stages that a driver can run apart.
//!
//! 1. [`Animator::prepare`] refuses the call or feeds the stack. Nothing fails after it.
//! 2. [`Animator::write_joints`], or any other executor of [`Animator::op_list`], computes the pose.
//! 3. [`Animator::end_pose_stage`] mixes the curves.
//! 4. With a stack, [`Animator::begin_solve_stage`] gives the time for which the driver solves it.
//! 5. [`Animator::finish`] keeps the result for interpolation.

use super::inertia::Snapshot;
use super::plan::PosePlan;
use super::{Animator, Graph};
use crate::constraints::Constraints;
use crate::error::{Error, Result, require_fraction};
use crate::kernel::{RotationBlend, Weights, prefetch};
use crate::math::JointGroup;
use crate::pose::ops::{Op, OpList};
use crate::pose::workspace::{Method, Workspace};
use crate::pose::{Curves, LayerMode, Pose};

impl Graph {
    fn mix_curves(&self, list: OpList, out: &mut Curves) {
        out.start_blend();
        for (samples, layer) in list.inputs() {
            out.start_layer(layer.mode, layer.mask.is_some(), layer.weight);
            for (clip, time, share) in samples.iter().filter_map(Op::as_sample) {
                let played = &self.clips[clip];
                played.clip.visit_curves(time, |curve, value| {
                    out.mix(played.curves[curve], value, share * layer.weight)
                });
            }
        }
    }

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

/// The memory in which any plan of a graph can be evaluated.
#[derive(Debug)]
pub(super) struct PlanEvaluator {
    workspace: Workspace,
}

impl PlanEvaluator {
    pub(super) fn new(graph: &Graph) -> Self {
        let has_model_space = graph.layers.iter().any(|layer| layer.mode == LayerMode::ModelSpace);
        let skeleton = graph.rig.skeleton();
        Self { workspace: Workspace::new(skeleton, has_model_space) }
    }

    pub(super) fn snapshot(&mut self, graph: &Graph, plan: &PosePlan, method: Method, out: &mut Snapshot) {
        self.workspace.run(method, plan.op_list(graph, None), &mut out.joints);
        graph.mix_curves(plan.op_list(graph, None), &mut out.curves);
    }
}

/// The last two poses that were evaluated.
#[derive(Debug)]
pub(super) struct History {
    /// The earlier first.
    poses: [Snapshot; 2],
    /// How many of them there are. With one, both are the same.
    pub(super) count: u8,
}

impl History {
    pub(super) fn new(graph: &Graph) -> Box<Self> {
        Box::new(Self { poses: [Snapshot::new(graph), Snapshot::new(graph)], count: 0 })
    }

    fn keep(&mut self, joints: &[JointGroup], curves: &Curves, is_new: bool) {
        if is_new || self.count == 0 {
            self.poses.swap(0, 1);
            self.count = (self.count + 1).min(2);
        }
        for kept in &mut self.poses[usize::from(self.count) - 1..] {
            kept.joints.copy_from_slice(joints);
            kept.curves.values_mut().copy_from_slice(curves.values());
        }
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
        if let Some(stack) = stack {
            let seconds = self.begin_solve_stage(stack);
            if !stack.is_scheduled() {
                stack.solve_among(pose, seconds.unwrap_or(0.0), seconds.is_none(), None)?;
            }
        }
        self.finish(pose.groups());
        Ok(())
    }

    /// The operations that give the pose.
    #[inline]
    pub(crate) fn op_list(&self) -> OpList<'_> {
        self.plan.op_list(&self.graph, self.scratch.as_ref().map(|scratch| &scratch.offset.joints))
    }

    /// How the operations blend rotations.
    #[inline]
    pub(crate) fn rotation_blend(&self) -> RotationBlend {
        self.options.rotation_blend
    }

    /// Feeds a stack what the playing clips give it, once for each tick. On failure nothing is fed.
    #[inline]
    pub(crate) fn prepare(&self, stack: &mut Constraints) -> Result<()> {
        if self.graph.features.tags && self.progress.unsolved.is_some() {
            self.graph.feed_tags(self.op_list(), stack)?;
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn write_joints(&mut self, method: Method, out: &mut [JointGroup]) {
        let method = Method { rotations: self.rotation_blend(), ..method };
        let list = self.plan.op_list(&self.graph, None);
        match self.scratch.as_deref_mut() {
            Some(scratch) => {
                let list = OpList { offsets: Some(&scratch.offset.joints), ..list };
                scratch.evaluator.workspace.run(method, list, out);
            }
            None => Workspace::default().run(method, list, out),
        }
    }

    /// Mixes the curves, and tells the character's pose, if it has one, of a jump.
    #[inline]
    pub(crate) fn end_pose_stage(&mut self, pose: Option<&mut Pose>) {
        self.write_curves();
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

    #[inline]
    fn write_curves(&mut self) {
        if !self.graph.curves.values().is_empty() {
            self.graph.mix_curves(self.plan.op_list(&self.graph, None), &mut self.curves);
            if let (Some(factors), Some(scratch)) = (self.progress.decay.factors(0.0), &self.scratch) {
                scratch.offset.add_to_curves(factors, &mut self.curves);
            }
        }
    }

    /// Keeps the final pose for interpolation. `joints` may be empty if the animator keeps no poses.
    #[inline]
    pub(crate) fn finish(&mut self, joints: &[JointGroup]) {
        let is_new = std::mem::take(&mut self.progress.is_unposed);
        if let Some(history) = &mut self.history {
            history.keep(joints, &self.curves, is_new);
        }
    }

    /// Whether the pose has jumped since the last evaluation.
    pub(crate) fn has_cut(&self) -> bool {
        self.progress.has_cut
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
        prefetch(self.plan.clips());
        prefetch(self.plan.layers());
        self.warping.as_deref().into_iter().for_each(prefetch);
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
        for ((value, from), to) in
            self.curves.values_mut().iter_mut().zip(from.curves.values()).zip(to.curves.values())
        {
            *value = from * (1.0 - fraction) + to * fraction;
        }
        Ok(())
    }

    /// The pose has jumped: solvers should forget their state, and nothing be interpolated across it.
    pub(super) fn note_cut(&mut self) {
        (self.progress.has_cut, self.progress.has_unsolved_cut) = (true, true);
        self.progress.unsolved.get_or_insert(0.0);
        self.forget_poses();
    }

    pub(super) fn forget_poses(&mut self) {
        self.history.iter_mut().for_each(|history| history.count = 0);
    }
}
