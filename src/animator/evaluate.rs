//! Turns the plan into a pose, and runs the character's constraint stack on it.

use super::inertia::Snapshot;
use super::plan::{PlanShape, PlannedClip, PosePlan};
use super::{Animator, Graph};
use crate::asset::Skeleton;
use crate::constraints::{Constraints, StackSolveOptions};
use crate::error::{Error, Result, require_fraction};
use crate::kernel::{Sample, Weights};
use crate::math::JointGroup;
use crate::pose::workspace::{Method, Operand, Workspace};
use crate::pose::{Curves, LayerMode, Mask, Pose};

impl Graph {
    /// A planned clip as the kernels take it, for a skeleton with this graph's joints.
    #[inline]
    pub(crate) fn sample<'a>(&'a self, planned: &PlannedClip, skeleton: &'a Skeleton) -> Sample<'a> {
        Sample { skeleton, binding: &self.clips[usize::from(planned.clip)].binding, time: planned.time }
    }

    fn mix_curves(&self, plan: &PosePlan, out: &mut Curves) {
        out.start_blend();
        for layer in plan.layers() {
            let desc = &self.layers[layer.layer];
            out.start_layer(desc.mode, desc.mask.is_some(), layer.weight);
            for planned in &plan.clips()[layer.clips.clone()] {
                let played = &self.clips[usize::from(planned.clip)];
                for (curve, &place) in played.curves.iter().enumerate() {
                    out.mix(
                        place,
                        played.clip.curve_value(curve, planned.time),
                        planned.weight * layer.weight,
                    );
                }
            }
        }
    }

    /// A clip's tags count with its weight in the pose. Only a layer without a mask lessens those beneath.
    fn feed_tags(&self, plan: &PosePlan, stack: &mut Constraints) -> Result<()> {
        let mut showing = 1.0;
        for layer in plan.layers().iter().rev() {
            for planned in &plan.clips()[layer.clips.clone()] {
                for track in &self.clips[usize::from(planned.clip)].tags {
                    stack.feed_tags_at(
                        track,
                        planned.time,
                        (planned.weight * layer.weight * showing).min(1.0),
                    )?;
                }
            }
            showing *= if self.layers[layer.layer].covers() { 1.0 - layer.weight } else { 1.0 };
        }
        Ok(())
    }
}

/// The memory in which any plan of a graph can be evaluated.
#[derive(Debug)]
pub(super) struct PlanEvaluator {
    workspace: Workspace,
    layer: Box<[JointGroup]>,
}

impl PlanEvaluator {
    pub(super) fn new(graph: &Graph) -> Self {
        let has_model_space = graph.layers.iter().any(|layer| layer.mode == LayerMode::ModelSpace);
        let skeleton = graph.rig.skeleton();
        Self { workspace: Workspace::new(skeleton, has_model_space), layer: skeleton.rest_groups.clone() }
    }

    fn pose(&mut self, graph: &Graph, plan: &PosePlan, method: Method, out: &mut [JointGroup]) {
        if !plan.layers().first().is_some_and(|first| first.is_whole) {
            out.copy_from_slice(&method.skeleton.rest_groups);
        }
        for layer in plan.layers() {
            let inputs = plan.clips()[layer.clips.clone()].iter().map(|planned| {
                (
                    Operand::Clip(graph.sample(planned, method.skeleton)),
                    Weights { factor: planned.weight, mask: None },
                )
            });
            if layer.is_whole {
                self.workspace.blend(method, inputs, out);
            } else {
                let desc = &graph.layers[layer.layer];
                let weights = Weights { factor: layer.weight, mask: desc.mask.as_ref().map(Mask::rows) };
                self.workspace.blend(method, inputs, &mut self.layer);
                self.workspace.layer(method, desc.mode, Operand::Posed(&self.layer), weights, out);
            }
        }
    }

    pub(super) fn snapshot(&mut self, graph: &Graph, plan: &PosePlan, method: Method, out: &mut Snapshot) {
        self.pose(graph, plan, method, &mut out.joints);
        graph.mix_curves(plan, &mut out.curves);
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
        self.evaluate_with(pose, stack, None)
    }

    /// As [`Animator::evaluate`], with scratch memory to lend to the stack.
    #[inline]
    pub(crate) fn evaluate_with(
        &mut self,
        pose: &mut Pose,
        mut stack: Option<&mut Constraints>,
        scratch: Option<&mut [[f32; 16]]>,
    ) -> Result<()> {
        self.prepare(pose, stack.as_deref_mut())?;
        let (method, out) = pose.rewrite();
        self.write_joints(method, out);
        self.finish(pose, stack, scratch)
    }

    #[inline]
    pub(crate) fn write_joints(&mut self, method: Method, out: &mut [JointGroup]) {
        let (graph, method) = (&*self.graph, Method { rotations: self.options.rotation_blend, ..method });
        let sample = |planned| graph.sample(planned, method.skeleton);
        match (self.plan.shape(), self.scratch.as_deref_mut(), self.plan.clips()) {
            (PlanShape::One(only), ..) => method.kernels.sample(sample(only), out),
            (PlanShape::Two(from, to), ..) | (_, None, [from, to]) => {
                method.blend_pair([sample(from), sample(to)], to.weight, out)
            }
            (_, None, _) => out.copy_from_slice(&method.skeleton.rest_groups),
            (_, Some(scratch), _) => {
                scratch.evaluator.pose(graph, &self.plan, method, out);
                if let Some(factors) = self.progress.decay.factors(0.0) {
                    scratch.offset.add_to_joints(method, factors, out);
                }
            }
        }
    }

    /// What [`Animator::evaluate`] does before it sets the pose: all that can refuse the call.
    #[inline]
    pub(crate) fn prepare(&self, pose: &Pose, stack: Option<&mut Constraints>) -> Result<()> {
        pose.require_joints_of(self.graph.rig.skeleton(), "animator")?;
        let Some(stack) = stack else { return Ok(()) };
        pose.require_joints_of(stack.rig().skeleton(), "constraint stack")?;
        if self.graph.features.tags && self.progress.unsolved.is_some() {
            self.graph.feed_tags(&self.plan, stack)?;
        }
        Ok(())
    }

    /// What [`Animator::evaluate`] does once the pose is set.
    #[inline]
    fn finish(
        &mut self,
        pose: &mut Pose,
        mut stack: Option<&mut Constraints>,
        scratch: Option<&mut [[f32; 16]]>,
    ) -> Result<()> {
        self.write_curves();
        if std::mem::take(&mut self.progress.has_cut) {
            stack.iter_mut().for_each(|stack| stack.watch_for_cuts(pose));
            pose.note_cut();
        }
        if let Some(stack) = stack {
            let seconds = self.progress.unsolved;
            if !stack.is_scheduled() {
                let options = StackSolveOptions { is_repeat: seconds.is_none(), scratch };
                stack.solve_with(pose, seconds.unwrap_or(0.0), options)?;
            }
            self.progress.unsolved = None;
        }
        self.note_posed(pose.groups());
        Ok(())
    }

    /// The same for a batch's character that has no pose. `joints` may be empty if it keeps no poses.
    #[inline]
    pub(crate) fn finish_palette_only(&mut self, joints: &[JointGroup]) {
        self.write_curves();
        self.progress.has_cut = false;
        self.note_posed(joints);
    }

    #[inline]
    fn write_curves(&mut self) {
        if !self.graph.curves.values().is_empty() {
            self.graph.mix_curves(&self.plan, &mut self.curves);
            if let (Some(factors), Some(scratch)) = (self.progress.decay.factors(0.0), &self.scratch) {
                scratch.offset.add_to_curves(factors, &mut self.curves);
            }
        }
    }

    #[inline]
    fn note_posed(&mut self, joints: &[JointGroup]) {
        let is_new = std::mem::take(&mut self.progress.is_unposed);
        if let Some(history) = &mut self.history {
            history.keep(joints, &self.curves, is_new);
        }
    }

    /// Whether the pose has jumped since the last evaluation.
    pub(crate) fn has_cut(&self) -> bool {
        self.progress.has_cut
    }

    /// Whether its plan alone gives its pose, of which it keeps nothing.
    #[inline]
    pub(crate) fn follows_from_plan(&self) -> bool {
        !self.plan.is_inertializing && !self.plan.is_slerped && self.history.is_none()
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
        self.progress.has_cut = true;
        self.progress.unsolved.get_or_insert(0.0);
        self.forget_poses();
    }

    pub(super) fn forget_poses(&mut self) {
        self.history.iter_mut().for_each(|history| history.count = 0);
    }
}
