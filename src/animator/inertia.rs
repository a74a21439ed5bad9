//! Inertialization. The tick that changes state measures the offset from the old and new pose plans, so the
//! result does not depend on when poses are evaluated.

use super::evaluate::PlanEvaluator;
use super::plan::{PlanTime, PosePlan};
use super::transitions::Switch;
use super::{Animator, Graph, root};
use crate::error::Result;
use crate::math::JointGroup;
use crate::pose::Curves;
use crate::pose::offsets::{Offsets, decay};
use crate::pose::workspace::Method;
use crate::record::{Reader, Writer};
use serde::{Deserialize, Serialize};

/// The finite-difference step for velocities, in seconds.
const VELOCITY_STEP: f64 = 1.0 / 240.0;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Decay {
    elapsed: f64,
    duration: f64,
    /// The layer whose transition set the duration.
    layer: Option<u8>,
}

impl Decay {
    pub(super) fn over(duration: f64, layer: Option<u8>) -> Self {
        Self { elapsed: 0.0, duration, layer }
    }

    #[inline]
    pub(super) fn is_active(&self) -> bool {
        self.elapsed < self.duration
    }

    #[inline]
    pub(super) fn pass(&mut self, seconds: f64) {
        self.elapsed = (self.elapsed + seconds).min(self.duration);
        if self.duration - self.elapsed < super::graph::condition::TIME_EPSILON {
            self.elapsed = self.duration;
        }
    }

    pub(super) fn is_valid(&self) -> bool {
        self.duration.is_finite() && self.layer < Some(32) && (0.0..=self.duration).contains(&self.elapsed)
    }

    /// The factors for the offset and for its velocity, `later` seconds from now.
    pub(super) fn factors(&self, later: f64) -> Option<[f32; 2]> {
        self.is_active().then(|| decay(self.elapsed + later, self.duration))
    }
}

/// A pose with its curves.
#[derive(Debug)]
pub(super) struct Snapshot {
    pub(super) joints: Box<[JointGroup]>,
    pub(super) curves: Curves,
}

impl Snapshot {
    pub(super) fn new(graph: &Graph) -> Self {
        Self { joints: graph.rig.skeleton().rest_groups.clone(), curves: graph.curves.clone() }
    }
}

/// The decaying offset between the old pose and the new one.
#[derive(Debug)]
pub(super) struct InertialOffset {
    pub(super) joints: Offsets,
    /// Each curve's offset and its velocity.
    curves: Box<[[f32; 2]]>,
}

impl InertialOffset {
    pub(super) fn add_to_joints(&self, method: Method, factors: [f32; 2], out: &mut [JointGroup]) {
        self.joints.apply(method, factors, out);
    }

    pub(super) fn add_to_curves(&self, [of_offset, of_velocity]: [f32; 2], out: &mut Curves) {
        for (value, [offset, velocity]) in out.values_mut().iter_mut().zip(&self.curves) {
            *value += offset * of_offset + velocity * of_velocity;
        }
    }

    pub(super) fn write(&self, writer: &mut Writer) {
        self.joints.write(writer);
        self.curves.iter().for_each(|&offset| {
            writer.put(&Some(offset).filter(|offset| offset.map(f32::to_bits) != [0; 2]))
        });
    }

    pub(super) fn read(&mut self, reader: &mut Reader, is_dry_run: bool) -> Result<()> {
        self.joints.read(reader, is_dry_run)?;
        for offset in &mut self.curves {
            let saved = reader.take::<Option<[f32; 2]>>()?.unwrap_or_default();
            *offset = if is_dry_run { *offset } else { saved };
        }
        Ok(())
    }
}

/// Scratch memory for plans of more than two clips, and for measuring and storing the inertial offset.
#[derive(Debug)]
pub(super) struct Scratch {
    pub(super) evaluator: PlanEvaluator,
    pub(super) offset: InertialOffset,
    plan: PosePlan,
    /// The outgoing pose, now and one `VELOCITY_STEP` later.
    pub(super) shown: [Snapshot; 2],
    target: Snapshot,
}

impl Scratch {
    pub(super) fn new(graph: &Graph) -> Box<Self> {
        let curves = vec![[0.0; 2]; graph.curves.values().len()].into();
        Box::new(Self {
            evaluator: PlanEvaluator::new(graph),
            offset: InertialOffset { joints: Offsets::new(graph.rig.skeleton()), curves },
            plan: PosePlan::new(graph),
            shown: [Snapshot::new(graph), Snapshot::new(graph)],
            target: Snapshot::new(graph),
        })
    }
}

impl Animator {
    /// A cut ends a decay that its own layer started, and leaves another layer's running. An inertialized
    /// transition measures the whole offset again, so it lasts at least as long as another layer's decay had
    /// left.
    #[cold]
    pub(super) fn inertialize_switch(&mut self, switch: Switch, step: f64) {
        if let Some(seconds) = switch.root_seconds {
            let from = root::velocity(&self.graph, &self.earlier, None);
            self.root.ease(from, root::velocity(&self.graph, &self.layers, Some(step)), seconds);
        }
        let decay = self.progress.decay;
        if switch.seconds == 0.0 {
            if decay.layer.is_some_and(|layer| switch.cut >> layer & 1 == 1) {
                self.progress.decay = Decay::default();
            }
            return;
        }
        self.observe_shown(true);
        self.measure_offset(Some(step));
        let left = decay.duration - decay.elapsed;
        let is_outlasted = decay.layer != Some(switch.layer) && left > switch.seconds;
        self.progress.decay = if is_outlasted {
            Decay::over(left, decay.layer)
        } else {
            Decay::over(switch.seconds, Some(switch.layer))
        };
    }

    /// Evaluates the outgoing pose into `Scratch::shown`, from the current layers or, during a tick, from the
    /// layers as they were before it.
    pub(super) fn observe_shown(&mut self, is_in_tick: bool) {
        let (graph, layers) = (&*self.graph, if is_in_tick { &self.earlier } else { &self.layers });
        let method = Method {
            kernels: self.kernels,
            rotations: self.options.rotation_blend,
            skeleton: graph.rig.skeleton(),
        };
        let Scratch { evaluator, offset, plan, shown, .. } =
            &mut **self.scratch.get_or_insert_with(|| Scratch::new(graph));
        for (shown, later) in shown.iter_mut().zip([0.0, VELOCITY_STEP]) {
            plan.rebuild(graph, layers, PlanTime { before_tick: None, later }, None);
            evaluator.snapshot(graph, plan, method, shown);
            if let Some(factors) = self.progress.decay.factors(later) {
                offset.add_to_joints(method, factors, &mut shown.joints);
                offset.add_to_curves(factors, &mut shown.curves);
            }
        }
    }

    /// Sets the inertial offset to the difference between `Scratch::shown` and the pose of the current
    /// layers.
    pub(super) fn measure_offset(&mut self, before_tick: Option<f64>) {
        let graph = &*self.graph;
        let method = Method {
            kernels: self.kernels,
            rotations: self.options.rotation_blend,
            skeleton: graph.rig.skeleton(),
        };
        let Some(Scratch { evaluator, offset, plan, shown, target }) = self.scratch.as_deref_mut() else {
            return;
        };
        for (shown, later) in shown.iter().zip([0.0, VELOCITY_STEP]) {
            plan.rebuild(graph, &self.layers, PlanTime { before_tick, later }, None);
            evaluator.snapshot(graph, plan, method, target);
            if later == 0.0 {
                offset.joints.capture(&shown.joints, &target.joints);
            } else {
                offset.joints.capture_velocity(&shown.joints, &target.joints, later as f32);
            }
            for ((offset, shown), target) in
                offset.curves.iter_mut().zip(shown.curves.values()).zip(target.curves.values())
            {
                *offset = if later == 0.0 {
                    [shown - target, 0.0]
                } else {
                    [offset[0], (shown - target - offset[0]) / later as f32]
                };
            }
        }
        offset.joints.round();
    }
}
