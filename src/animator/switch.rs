//! Inertializes a switch. The tick that makes it measures the offset from the old and new lists of operations, so
//! the result does not depend on when poses are evaluated.

use super::animator::Animator;
use super::graph::Cause;
use super::inertia::Decay;
use super::layer::MAX_PLAYING;
use super::logic::Logic;
use super::plan::PlanTime;
use super::poser::MAX_STACK_JOINTS;
use super::{root, transitions};
use crate::math::{JointGroup, LANES};
use crate::pose::Curves;
use crate::pose::arcs::ModelArcs;
use crate::pose::overshoot::{JointRange, Limiter, displacement};
use arrayvec::ArrayVec;

/// The finite-difference step for velocities, in seconds.
pub(super) const VELOCITY_STEP: f64 = 1.0 / 240.0;
/// The shares of the decay at which the overshoot limiter sees the outgoing and the incoming motion.
const OUTGOING_SIGHTINGS: [f64; 2] = [0.15, 0.35];
const INCOMING_SIGHTINGS: [f64; 7] = [0.1, 0.2, 0.3, 0.41, 0.53, 0.66, 0.8];

/// The seconds in which a blend that has come too near a whole turn goes over to the short arc.
const UNWIND_SECONDS: f64 = 0.25;

pub(super) type WithScratch<'a> = dyn FnMut(&mut Animator, &mut [JointGroup], &mut [JointRange]) + 'a;

/// The jumps that the layers' requests will make.
#[derive(Default)]
struct Jumps {
    /// The longest duration, and its layer.
    longest: Option<(f64, u8)>,
    /// The longest among the layers that move the root.
    root_seconds: Option<f64>,
    /// A bit for each layer that drops all its states.
    cut: u32,
    /// Motion matching has not asked for all of them.
    has_transition: bool,
}

impl Animator {
    /// Makes the change that each layer has as its request, and hides the jumps that are not cuts.
    #[cold]
    pub(super) fn take_requests(&mut self, step: f64) {
        let Jumps { longest, root_seconds, cut, has_transition } = self.jumps();
        let velocity = root_seconds.map(|seconds| (root::velocity(&self.graph, &self.layers), seconds));
        let change = |this: &mut Self| {
            if this.control(step, |control| control.take_requests()).is_none() {
                transitions::take_requests(&this.graph, &mut this.layers, &this.parameters, step);
            }
        };
        match longest.filter(|&(seconds, _)| seconds > 0.0) {
            Some((seconds, layer)) => {
                // Matched poses are too alike to overshoot, and the limiter costs most of a switch.
                self.inertialize_with(
                    self.poser.decay.restarted(seconds, Some(layer)),
                    has_transition,
                    change,
                )
            }
            None => {
                change(self);
                // A cut ends a decay that its own layer started, and leaves another layer's running.
                if self.poser.decay.layer.is_some_and(|layer| cut >> layer & 1 == 1) {
                    self.poser.decay = Decay::default();
                }
            }
        }
        if let (Some((from, seconds)), Some(steering)) = (velocity, &mut self.steering) {
            steering.ease(from, root::velocity(&self.graph, &self.layers), seconds);
        }
    }

    fn jumps(&self) -> Jumps {
        let mut jumps = Jumps::default();
        for ((index, layer), desc) in (0..).zip(&self.layers).zip(&self.graph.layers) {
            // A fade jumps only if it pushes out the oldest state.
            let is_jump = |change: &_| !transitions::is_fade(change) || layer.playing.len() == MAX_PLAYING;
            let Some(change) = layer.request.filter(is_jump) else { continue };
            let seconds = change.handover.seconds();
            if jumps.longest.is_none_or(|(longest, _)| seconds > longest) {
                jumps.longest = Some((seconds, index));
            }
            jumps.has_transition |= change.cause != Cause::Match;
            jumps.cut |= u32::from(!transitions::is_fade(&change)) << index;
            if self.steering.is_some() && desc.moves_root && layer.weight > 0.0 {
                jumps.root_seconds = Some(seconds.max(jumps.root_seconds.unwrap_or(0.0)));
            }
        }
        jumps
    }

    /// Calls `change`, and starts a decay of the jump that it makes in the pose and curves. `change` may replace
    /// the animator by one with the same joints.
    pub(super) fn inertialize(&mut self, decay: Decay, change: impl FnOnce(&mut Self)) {
        self.inertialize_with(decay, true, change);
    }

    fn inertialize_with(&mut self, decay: Decay, limits_overshoot: bool, change: impl FnOnce(&mut Self)) {
        let mut change = Some(change);
        let change = &mut |this: &mut Self| change.take().into_iter().for_each(|change| change(this));
        self.with_scratch(&mut |this, poses, ranges| {
            this.measure_switch(decay, change, poses, limits_overshoot.then_some(ranges))
        });
    }

    /// Notes which way round each blend goes in the list that a tick of `seconds` has left.
    #[inline(never)]
    pub(super) fn keep_winding(&mut self, seconds: f64) {
        let mut is_overwound = self.poser.winding.as_mut().is_some_and(|winding| winding.commit());
        if let Some(arcs) = self.poser.workspace.arcs_mut() {
            let is_partial = self.poser.plan.model_space_layers(&self.graph).any(|planned| {
                let mask =
                    self.graph.layers[planned.layer].mask.map(|mask| &self.graph.masks[usize::from(mask)]);
                planned.weight < 1.0
                    || mask.is_some_and(|mask| mask.weights().iter().any(|&weight| weight.fract() > 0.0))
            });
            // A transition can turn a joint faster than any clip does.
            let is_switching =
                self.poser.plan.is_inertializing() || self.layers.iter().any(|layer| layer.playing.len() > 1);
            if arcs.is_due(if is_switching { f32::MAX } else { seconds as f32 }, is_partial) {
                self.with_scratch(&mut |this, poses, _| {
                    let pose = &mut poses[..this.graph.rig.skeleton().rest_groups.len()];
                    this.poser.write_joints(
                        &this.graph,
                        this.poser.method(&this.graph),
                        Logic::sources(&this.logic),
                        pose,
                    );
                });
                is_overwound |= self.poser.workspace.arcs_mut().is_some_and(ModelArcs::commit);
            }
        }
        if is_overwound {
            self.inertialize(self.poser.decay.restarted(UNWIND_SECONDS, None), |this| this.poser.unwind());
            self.replan();
        }
    }

    /// Lends `body` three poses, and a range for each joint.
    #[inline(never)]
    pub(super) fn with_scratch(&mut self, body: &mut WithScratch) {
        let joints = self.graph.rig.skeleton().joint_count();
        if joints <= MAX_STACK_JOINTS {
            let (mut poses, mut ranges) = (
                ArrayVec::<_, { 3 * MAX_STACK_JOINTS / LANES }>::new(),
                ArrayVec::<_, MAX_STACK_JOINTS>::new(),
            );
            poses.extend(std::iter::repeat_n(JointGroup::IDENTITY, 3 * joints.div_ceil(LANES)));
            ranges.extend(std::iter::repeat_n(JointRange::default(), joints));
            body(self, &mut poses, &mut ranges);
        } else {
            let mut scratch = std::mem::take(&mut self.poser.inertia(&self.graph).scratch);
            body(self, &mut scratch.0, &mut scratch.1);
            self.poser.inertia(&self.graph).scratch = scratch;
        }
    }

    fn measure_switch(
        &mut self,
        decay: Decay,
        change: &mut dyn FnMut(&mut Self),
        poses: &mut [JointGroup],
        ranges: Option<&mut [JointRange]>,
    ) {
        let (pose, outgoing) = poses.split_at_mut(poses.len() / 3);
        let (now, next) = outgoing.split_at_mut(pose.len());
        let mut limiter =
            ranges.map(|ranges| Limiter::new(self.graph.rig.skeleton(), ranges, decay.duration));
        let mut old_curves = self.poser.inertia(&self.graph).curves.take();
        self.observe(PlanTime::Now, now, old_curves.as_mut().map(|curves| &mut curves[0]));
        self.keep_late_pose(0, now, pose);
        self.observe(
            PlanTime::Extrapolated(VELOCITY_STEP),
            next,
            old_curves.as_mut().map(|curves| &mut curves[1]),
        );
        self.keep_late_pose(1, next, pose);
        for share in OUTGOING_SIGHTINGS {
            let Some(limiter) = &mut limiter else { break };
            self.observe(PlanTime::Ahead(share * decay.duration), pose, None);
            limiter.allow(|joint| displacement(now, pose, joint));
        }

        let old_graph = self.graph.clone();
        let old_late = self.poser.inertia(&self.graph).late.take();
        change(self);
        self.poser.decay = Decay::default();
        let kernels = self.poser.plan.kernels;
        let mut late = old_late.or_else(|| {
            // A swap has brought the first `after_ik` layers.
            let mut late = self.poser.inertia(&self.graph).late.take()?;
            late.outgoing[0].copy_from_slice(now);
            late.outgoing[1].copy_from_slice(next);
            Some(late)
        });
        let mut curves = self.carry_curves(old_curves, std::sync::Arc::ptr_eq(&old_graph, &self.graph));
        for (part, time) in [PlanTime::Now, PlanTime::Extrapolated(VELOCITY_STEP)].into_iter().enumerate() {
            self.observe(time, pose, curves.as_mut().map(|curves| &mut curves[2]));
            let offset = &mut self.poser.inertia(&self.graph).offset;
            match part {
                0 => offset.joints.capture(kernels, now, pose),
                _ => offset.joints.capture_velocity(kernels, [next, pose], VELOCITY_STEP as f32),
            }
            let values =
                curves.iter().flat_map(|curves| curves[part].values().iter().zip(curves[2].values()));
            for (offset, (old, new)) in offset.curves.iter_mut().zip(values) {
                offset[part] =
                    if part == 0 { old - new } else { (old - new - offset[0]) / VELOCITY_STEP as f32 };
            }
            if let Some(late) = &mut late {
                // The first offset keeps the pose beneath continuous, so both sets of layers go over the outgoing one.
                self.observe_late_layers(if part == 0 { now } else { next }, pose);
                match part {
                    0 => late.joints.capture(kernels, &late.outgoing[0], pose),
                    _ => {
                        late.joints.capture_velocity(kernels, [&late.outgoing[1], pose], VELOCITY_STEP as f32)
                    }
                }
            }
        }
        if let Some(late) = &mut late {
            late.joints.round(kernels);
            late.is_set = !late.joints.is_zero();
        }
        let inertia = self.poser.inertia(&self.graph);
        inertia.offset.joints.round(kernels);
        (inertia.curves, inertia.late) = (curves, late);
        for seconds in INCOMING_SIGHTINGS.map(|share| share * decay.duration) {
            let Some(limiter) = &mut limiter else { break };
            self.observe(PlanTime::Ahead(seconds), pose, None);
            let offsets = &mut self.poser.inertia(&self.graph).offset.joints;
            limiter.follow(offsets, seconds as f32, |joint| displacement(now, pose, joint));
        }
        self.poser.decay = decay;
    }

    /// Keeps one of the two outgoing poses with its `after_ik` layers, if there can be any.
    fn keep_late_pose(&mut self, part: usize, beneath: &[JointGroup], scratch: &mut [JointGroup]) {
        if self.poser.inertia(&self.graph).late.is_some() {
            self.observe_late_layers(beneath, scratch);
            let late = &mut self.poser.inertia(&self.graph).late;
            late.iter_mut().for_each(|late| late.outgoing[part].copy_from_slice(scratch));
        }
    }

    /// Evaluates the `after_ik` layers over a pose, at the time that was last observed.
    fn observe_late_layers(&mut self, beneath: &[JointGroup], out: &mut [JointGroup]) {
        out.copy_from_slice(beneath);
        let method = self.poser.method(&self.graph);
        self.poser.write_late_layers(&self.graph, method, Logic::sources(&self.logic), out);
    }

    /// The outgoing curves in the order of the graph that is now running.
    fn carry_curves(&mut self, old: Option<[Curves; 3]>, is_same_graph: bool) -> Option<[Curves; 3]> {
        if is_same_graph {
            return old;
        }
        let mut curves = self.poser.inertia(&self.graph).curves.take()?;
        curves.iter_mut().zip(old.iter().flatten()).for_each(|(new, old)| new.copy_named(old));
        Some(curves)
    }

    /// Evaluates the layers as they are at a time. It leaves the plan for that time.
    #[inline(never)]
    pub(super) fn observe(&mut self, time: PlanTime, joints: &mut [JointGroup], curves: Option<&mut Curves>) {
        self.poser.replan(&self.graph, &self.layers, time);
        self.poser.write_joints(
            &self.graph,
            self.poser.method(&self.graph),
            Logic::sources(&self.logic),
            joints,
        );
        if let Some(curves) = curves {
            self.poser.write_curves(&self.graph, curves);
        }
    }
}
