//! Inertialization, as a part of control: the tick that switches measures the gap from the two plans, so it
//! is the same whenever poses are evaluated.

use super::evaluate::Poser;
use super::plan::{Moment, PosePlan};
use super::transitions::Switch;
use super::{Animator, Graph, root};
use crate::error::Result;
use crate::math::JointGroup;
use crate::pose::Curves;
use crate::pose::offsets::{Offsets, decay};
use crate::pose::workspace::Method;
use crate::record::{Reader, Writer};
use serde::{Deserialize, Serialize};

/// The seconds over which velocities are measured.
const PROBE: f64 = 1.0 / 240.0;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Decay {
    elapsed: f64,
    duration: f64,
    /// The layer whose switch set the duration.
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
        if self.duration - self.elapsed < super::graph::condition::SLACK {
            self.elapsed = self.duration;
        }
    }

    pub(super) fn is_valid(&self) -> bool {
        self.duration.is_finite() && self.layer < Some(32) && (0.0..=self.duration).contains(&self.elapsed)
    }

    /// What is left of the offset and of its velocity, `later` seconds from now.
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

/// The gap that is decaying.
#[derive(Debug)]
pub(super) struct Gap {
    joints: Offsets,
    /// Each curve's offset and its velocity.
    curves: Box<[[f32; 2]]>,
}

impl Gap {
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
        self.curves
            .iter()
            .for_each(|&gap| writer.put(&Some(gap).filter(|gap| gap.map(f32::to_bits) != [0; 2])));
    }

    pub(super) fn read(&mut self, reader: &mut Reader, is_trial: bool) -> Result<()> {
        self.joints.read(reader, is_trial)?;
        for gap in &mut self.curves {
            let saved = reader.take::<Option<[f32; 2]>>()?.unwrap_or_default();
            *gap = if is_trial { *gap } else { saved };
        }
        Ok(())
    }
}

/// The memory for plans of more than two clips, and for measuring and holding a gap.
#[derive(Debug)]
pub(super) struct Scratch {
    pub(super) poser: Poser,
    pub(super) gap: Gap,
    plan: PosePlan,
    /// What was being shown: now, and a probe later.
    pub(super) shown: [Snapshot; 2],
    target: Snapshot,
}

impl Scratch {
    pub(super) fn new(graph: &Graph) -> Box<Self> {
        let curves = vec![[0.0; 2]; graph.curves.values().len()].into();
        Box::new(Self {
            poser: Poser::new(graph),
            gap: Gap { joints: Offsets::new(graph.rig.skeleton()), curves },
            plan: PosePlan::new(graph),
            shown: [Snapshot::new(graph), Snapshot::new(graph)],
            target: Snapshot::new(graph),
        })
    }
}

impl Animator {
    /// A cut ends its own layer's decay and leaves another's. A switch measures the whole gap afresh, so it
    /// takes no less time than another layer's had left.
    #[cold]
    pub(super) fn hide_switch(&mut self, switch: Switch, step: f64) {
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
        self.measure_gap(Some(step));
        let left = decay.duration - decay.elapsed;
        let is_outlasted = decay.layer != Some(switch.layer) && left > switch.seconds;
        self.progress.decay = if is_outlasted {
            Decay::over(left, decay.layer)
        } else {
            Decay::over(switch.seconds, Some(switch.layer))
        };
    }

    /// Fills the scratch's `shown` from the layers, or from those that this tick found.
    pub(super) fn observe_shown(&mut self, is_in_tick: bool) {
        let (graph, layers) = (&*self.graph, if is_in_tick { &self.earlier } else { &self.layers });
        let method = Method {
            kernels: self.kernels,
            rotations: self.options.rotation_blend,
            skeleton: graph.rig.skeleton(),
        };
        let Scratch { poser, gap, plan, shown, .. } =
            &mut **self.scratch.get_or_insert_with(|| Scratch::new(graph));
        for (shown, later) in shown.iter_mut().zip([0.0, PROBE]) {
            plan.rebuild(graph, layers, Moment { before_tick: None, later });
            poser.snapshot(graph, plan, method, shown);
            if let Some(factors) = self.progress.decay.factors(later) {
                gap.add_to_joints(method, factors, &mut shown.joints);
                gap.add_to_curves(factors, &mut shown.curves);
            }
        }
    }

    /// Sets the gap to that between the scratch's `shown` and what the layers give.
    pub(super) fn measure_gap(&mut self, before_tick: Option<f64>) {
        let graph = &*self.graph;
        let method = Method {
            kernels: self.kernels,
            rotations: self.options.rotation_blend,
            skeleton: graph.rig.skeleton(),
        };
        let Some(Scratch { poser, gap, plan, shown, target }) = self.scratch.as_deref_mut() else { return };
        for (shown, later) in shown.iter().zip([0.0, PROBE]) {
            plan.rebuild(graph, &self.layers, Moment { before_tick, later });
            poser.snapshot(graph, plan, method, target);
            if later == 0.0 {
                gap.joints.capture(&shown.joints, &target.joints);
            } else {
                gap.joints.capture_velocity(&shown.joints, &target.joints, later as f32);
            }
            for ((gap, shown), target) in
                gap.curves.iter_mut().zip(shown.curves.values()).zip(target.curves.values())
            {
                *gap = if later == 0.0 {
                    [shown - target, 0.0]
                } else {
                    [gap[0], (shown - target - gap[0]) / later as f32]
                };
            }
        }
        gap.joints.round();
    }
}
