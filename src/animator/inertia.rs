//! The decaying offsets that hide a jump in an animator's pose and curves.

use super::graph::condition::TIME_EPSILON;
use super::graph::{Graph, MAX_LAYERS};
use crate::error::Result;
use crate::kernel::DecayTime;
use crate::math::JointGroup;
use crate::pose::Curves;
use crate::pose::offsets::{Offsets, decay};
use crate::record::{Reader, Writer};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Decay {
    elapsed: f64,
    pub(super) duration: f64,
    /// The layer whose transition set the duration.
    pub(super) layer: Option<u8>,
}

impl Decay {
    pub(super) fn over(duration: f64, layer: Option<u8>) -> Self {
        Self { elapsed: 0.0, duration, layer }
    }

    /// The decay that replaces it. That measures the whole offset again, so it lasts at least as long as this one
    /// had left, unless one layer started both.
    pub(super) fn restarted(self, duration: f64, layer: Option<u8>) -> Self {
        let left = self.duration - self.elapsed;
        let is_outlasted = (layer.is_none() || self.layer != layer) && left > duration;
        if is_outlasted { Self::over(left, self.layer) } else { Self::over(duration, layer) }
    }

    #[inline]
    pub(super) fn is_active(&self) -> bool {
        self.elapsed < self.duration
    }

    #[inline]
    pub(super) fn pass(&mut self, seconds: f64) {
        let elapsed = self.elapsed + seconds;
        self.elapsed = if self.duration - elapsed < TIME_EPSILON { self.duration } else { elapsed };
    }

    pub(super) fn is_valid(&self) -> bool {
        let has_layer = self.layer.is_none_or(|layer| usize::from(layer) < MAX_LAYERS);
        self.duration <= 1e9 && has_layer && (0.0..=self.duration).contains(&self.elapsed)
    }

    /// How far it has come `later` seconds from now.
    #[inline]
    pub(super) fn time(&self, later: f64) -> Option<DecayTime> {
        self.is_active().then(|| DecayTime::new(self.elapsed + later, self.duration))
    }
}

/// The difference between the old pose and the new one, as it was at the switch.
#[derive(Debug)]
pub(super) struct InertialOffset {
    pub(super) joints: Offsets,
    /// Each curve's offset and its velocity.
    pub(super) curves: Box<[[f32; 2]]>,
}

/// The jump in what the `after_ik` layers do. It is added after them, because a goal would cancel it any earlier.
#[derive(Debug)]
pub(super) struct LateOffset {
    pub(super) joints: Offsets,
    /// Whether the last switch has made such a jump.
    pub(super) is_set: bool,
    /// For measuring a switch: the outgoing pose with those layers, at two times.
    pub(super) outgoing: [Box<[JointGroup]>; 2],
}

impl LateOffset {
    pub(super) fn new(graph: &Graph) -> Box<Self> {
        let skeleton = graph.rig.skeleton();
        let outgoing = [(); 2].map(|()| skeleton.rest_groups.clone());
        Box::new(Self { joints: Offsets::new(skeleton), is_set: false, outgoing })
    }
}

impl InertialOffset {
    pub(super) fn new(graph: &Graph) -> Self {
        Self {
            joints: Offsets::new(graph.rig.skeleton()),
            curves: vec![[0.0; 2]; graph.curves.values().len()].into(),
        }
    }

    /// The most bytes that [`InertialOffset::write`] writes.
    pub(super) fn largest_size(graph: &Graph) -> usize {
        Offsets::largest_size(graph.rig.skeleton().joint_count())
            + graph.curves.values().len() * (1 + size_of::<[f32; 2]>())
    }

    pub(super) fn add_to_curves(&self, time: DecayTime, out: &mut Curves) {
        let [of_offset, of_velocity] = decay(time);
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
