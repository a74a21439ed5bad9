//! Writes a bound clip in the format of `stored_format.rs`.

use super::clip::Clip;
use super::layout::{Field, Layout};
use super::metadata::{ClipEvent, ClipNotes, Marker};
use super::motion::Motion;
use super::packed::Grid;
use super::rig::Rig;
use super::root_track::RootTrack;
use super::stored_curves;
use super::stored_format::{
    Header, INTERPOLATIONS, Lists, StoredChannel, StoredEvent, StoredField, StoredGrid, StoredKeys,
    StoredRootTrack, VERSION,
};
use super::track::Timeline;
use crate::math::{Channel, LANES};

impl Clip {
    /// The clip as it plays on a rig: its name, keys, curves and notes. Keys of joints that the rig lacks are
    /// left out. Equal clips give equal bytes.
    pub fn to_bytes(&self, rig: &Rig) -> Vec<u8> {
        let (skeleton, binding) = (rig.skeleton(), self.bind(rig.skeleton()));
        let Motion { packed, raw } = &binding.motion;
        let defaults = skeleton.default_pose(self.is_additive());
        let (mut constants, mut times) = (Vec::new(), Vec::new());
        let mut store = |joint: usize, channel: Channel| {
            if !binding.drives(joint, channel) {
                return StoredChannel::Absent;
            }
            if binding.motion.raw_tracks(joint, joint + 1).any(|track| track.channel == channel) {
                return StoredChannel::Raw;
            }
            if let Some(Layout { pole, fields, .. }) = packed.layout(joint, channel) {
                let store = |Field { origin, step, width }| StoredField {
                    origin,
                    step: (step.to_bits() >> 16) as u16,
                    width,
                };
                return StoredChannel::Packed { pole: pole as u8, fields: fields.map(store) };
            }
            let value = packed.constant_value(joint, channel);
            let default = defaults[joint / LANES].channel(joint % LANES, channel);
            let differing = (0..4).filter(|&at| value[at] != default[at]);
            constants.extend(differing.clone().map(|at| value[at]));
            differing
                .map(|at| 1 << at)
                .reduce(|a, b| a | b)
                .map_or(StoredChannel::Default, StoredChannel::Constant)
        };
        let channels: Vec<_> = (0..skeleton.joint_count())
            .map(|joint| Channel::ALL.map(|channel| store(joint, channel)))
            .collect();
        let raw = raw.iter().map(|track| StoredKeys::new(&track.keys, &mut times)).collect();
        let curves = self.curve_names().zip(self.metadata().curves.own_keys());
        let placeholder = Timeline::constant(0.0);
        let curves = curves
            .map(|(name, keys)| (name, StoredKeys::new(keys.unwrap_or(&placeholder), &mut times)))
            .collect();
        let ClipNotes { events, markers, root_motion, is_additive } = self.notes();
        let header = Header {
            name: self.name(),
            duration: self.duration(),
            events: events.iter().map(StoredEvent::new).collect(),
            markers: markers.iter().map(|Marker { name, time }| (name.as_str(), *time)).collect(),
            root_motion: root_motion.as_ref().map(StoredRootTrack::new),
            is_additive: *is_additive,
            grid: packed.grid.into(),
            joint_count: channels.len() as u64,
        };
        let start = self.metadata().curves.packed().map_or(vec![VERSION], stored_curves::write);
        let mut bytes = append(start, &header);
        bytes = channels.iter().fold(bytes, append);
        bytes = append(bytes, &Lists { constants, raw, curves, times });
        bytes.extend_from_slice(packed.frames());
        bytes
    }
}

fn append(bytes: Vec<u8>, value: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_extend(value, bytes).expect("every list knows its length")
}

impl From<Grid> for StoredGrid {
    fn from(Grid { start, rate, intervals }: Grid) -> Self {
        Self { start, rate, intervals }
    }
}

impl<'a> StoredEvent<'a> {
    fn new(event: &'a ClipEvent) -> Self {
        let &ClipEvent { ref name, time, value, is_cosmetic } = event;
        Self { name, time, value, is_cosmetic }
    }
}

impl StoredRootTrack {
    fn new(track: &RootTrack) -> Self {
        let keys = track.keys().iter().map(|key| (key.time, key.shift.into(), key.turn.into()));
        Self { keys: keys.collect(), pivot: track.pivot().into() }
    }
}

impl<T: Copy> StoredKeys<T> {
    fn new(keys: &Timeline<T>, times: &mut Vec<Vec<f64>>) -> Self {
        let index = times.iter().rposition(|known| **known == *keys.times).unwrap_or_else(|| {
            times.push(keys.times.to_vec());
            times.len() - 1
        });
        let interpolation = INTERPOLATIONS.iter().position(|&known| known == keys.interpolation);
        Self {
            times: index as u32,
            interpolation: interpolation.expect("each interpolation is listed") as u8,
            values: keys.values.to_vec(),
            tangents: keys.tangents.to_vec(),
        }
    }
}
