//! Converts a bound clip to and from the types of `stored_format.rs`, and validates what it reads.

use super::binding::Binding;
use super::clip::Clip;
use super::clip_builder::{ClipBuilder, Keys};
use super::metadata::{ClipEvent, ClipNotes, Marker};
use super::motion::Motion;
use super::packed::{Field, Grid, Layout, MAX_KEY_BITS, MIN_STEP, Packed};
use super::resample::MAX_COORDINATE;
use super::rig::Rig;
use super::root_track::{RootKey, RootTrack};
use super::skeleton::Skeleton;
use super::stored_format::{
    Header, StoredChannel, StoredEvent, StoredField, StoredGrid, StoredKeys, StoredRootTrack, VERSION,
};
use super::track::{Interpolation, Timeline, Track};
use crate::error::{Error, Result};
use crate::math::{Channel, JointGroup, LANES, quat};
use glam::{Quat, Vec4};
use std::sync::Arc;

const INTERPOLATIONS: [Interpolation; 3] = [Interpolation::Linear, Interpolation::Step, Interpolation::Cubic];

impl Clip {
    /// The clip as it plays on a rig: its name, keys, curves and notes. Keys of joints that the rig lacks are
    /// left out. Equal clips give equal bytes.
    pub fn to_bytes(&self, rig: &Rig) -> Vec<u8> {
        let (skeleton, binding) = (rig.skeleton(), self.bind(rig.skeleton()));
        let Motion { packed, raw } = &binding.motion;
        let defaults = default_pose(skeleton, self.is_additive());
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
            let [value, default] =
                [&packed.base, &defaults].map(|pose| pose[joint / LANES].channel(joint % LANES, channel));
            let differing = (0..4).filter(|&at| value[at] != default[at]);
            constants.extend(differing.clone().map(|at| value[at]));
            differing
                .map(|at| 1 << at)
                .reduce(|a, b| a | b)
                .map_or(StoredChannel::Default, StoredChannel::Constant)
        };
        let channels = (0..skeleton.joint_count())
            .map(|joint| Channel::ALL.map(|channel| store(joint, channel)))
            .collect();
        let raw = raw.iter().map(|track| StoredKeys::new(&track.keys, &mut times)).collect();
        let curves = self.curve_names().zip(&self.metadata().curves);
        let curves = curves.map(|(name, keys)| (name, StoredKeys::new(keys, &mut times))).collect();
        let ClipNotes { events, markers, root_motion, is_additive } = self.notes();
        let Grid { start, rate, intervals } = packed.grid;
        let header = Header {
            name: self.name(),
            duration: self.duration(),
            events: events.iter().map(StoredEvent::new).collect(),
            markers: markers.iter().map(|Marker { name, time }| (name.as_str(), *time)).collect(),
            root_motion: root_motion.as_ref().map(StoredRootTrack::new),
            is_additive: *is_additive,
            grid: StoredGrid { start, rate, intervals },
            channels,
            constants,
            raw,
            curves,
            times,
        };
        let mut bytes = postcard::to_extend(&header, vec![VERSION]).expect("every list knows its length");
        bytes.extend_from_slice(packed.frames());
        bytes
    }

    /// Reads what [`Clip::to_bytes`] wrote for the same rig. The clip comes bound to it, with nothing to pack.
    ///
    /// Any bytes at all give an error or a clip that is safe to play. Only a checksum can tell a changed key.
    pub fn from_bytes(bytes: &[u8], rig: &Rig) -> Result<Arc<Self>> {
        let rest = match bytes.split_first() {
            Some((&VERSION, rest)) => rest,
            Some((version, _)) => {
                let cause = format!("the clip is of version {version}; this Lissom reads version {VERSION}");
                return Err(Error::Unreadable(cause));
            }
            None => return Err(damaged("it is empty")),
        };
        let (header, frames) = postcard::take_from_bytes::<Header>(rest).map_err(damaged)?;
        header.restore(frames, rig.skeleton())
    }

    /// The keys that it has for a skeleton, none of them packed.
    #[cfg(feature = "cook")]
    pub(crate) fn exact_binding(&self, skeleton: &Arc<Skeleton>) -> Binding {
        let (matches, tracks) = self.fitted_tracks(skeleton);
        Binding::new(skeleton, &matches, tracks, true, self.is_additive())
    }

    /// The clip with another motion in the place of its exact binding's.
    #[cfg(feature = "cook")]
    pub(crate) fn with_motion(&self, mut binding: Binding, motion: Motion) -> Self {
        binding.motion = motion;
        self.with_own_binding(self.name(), Arc::new(binding))
    }
}

/// What a clip gives where it has no keys.
pub(crate) fn default_pose(skeleton: &Skeleton, is_additive: bool) -> Box<[JointGroup]> {
    let groups = &skeleton.rest_groups;
    if is_additive { vec![JointGroup::IDENTITY; groups.len()].into() } else { groups.clone() }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Unreadable(format!("a stored clip is damaged: {cause}"))
}

fn check(holds: bool, cause: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(damaged(cause)) }
}

impl Header<'_> {
    fn restore(self, frames: &[u8], skeleton: &Arc<Skeleton>) -> Result<Arc<Clip>> {
        let (stored, joints) = (self.channels.len(), skeleton.joint_count());
        if stored != joints {
            let cause =
                format!("clip '{}' was stored for {stored} joints, but the rig has {joints}", self.name);
            return Err(Error::Unreadable(cause));
        }
        let (packed, mut driven) = (self.packed(frames, skeleton)?, vec![[0; 3]; skeleton.rest_groups.len()]);
        for (joint, channel, _) in self.channels().filter(|&(.., stored)| stored != StoredChannel::Absent) {
            driven[joint / LANES][channel as usize] |= 1 << (joint % LANES);
        }
        let rig_joints: Vec<_> =
            (0..joints).filter(|&at| self.channels[at] != [StoredChannel::Absent; 3]).collect();
        let unbound = self.unbound(skeleton, &rig_joints)?;
        let raw =
            unbound.all_tracks().into_iter().map(|track| Track { joint: rig_joints[track.joint], ..track });
        let motion = Motion { packed, raw: raw.collect() };
        let rig_joints = rig_joints.iter().map(|&joint| Some(joint as u32)).collect();
        let binding = Binding::assemble(skeleton, rig_joints, driven.into(), motion);
        Ok(Arc::new(unbound.with_own_binding(unbound.name(), Arc::new(binding))))
    }

    fn channels(&self) -> impl Iterator<Item = (usize, Channel, StoredChannel)> {
        (self.channels.iter().enumerate()).flat_map(|(joint, stored)| {
            Channel::ALL.map(|channel| (joint, channel, stored[channel as usize]))
        })
    }

    fn packed(&self, frames: &[u8], skeleton: &Skeleton) -> Result<Packed> {
        let mut pose = default_pose(skeleton, self.is_additive);
        let (mut constants, mut layouts) = (self.constants.iter(), Vec::new());
        for (joint, channel, stored) in self.channels() {
            match stored {
                StoredChannel::Constant(differing) => {
                    check(differing >> channel.rows().len() == 0, "a constant has too many components")?;
                    let mut value = pose[joint / LANES].channel(joint % LANES, channel);
                    for at in JointGroup::lanes(differing.into()) {
                        value[at] = *constants.next().ok_or_else(|| damaged("it has too few constants"))?;
                    }
                    check(Vec4::from(value).is_finite(), "a constant is not finite")?;
                    let length = quat::dot(Quat::from_array(value), Quat::from_array(value));
                    let is_unit = channel != Channel::Rotation || (length - 1.0).abs() < 1e-4;
                    check(is_unit, "a rotation is not of unit length: was it stored for another rig?")?;
                    pose[joint / LANES].set_channel(joint % LANES, channel, value);
                }
                StoredChannel::Packed { pole, fields: [x, y, z] } => {
                    check(pole < 4, "a rotation has no such pole")?;
                    let fields = [x.checked()?, y.checked()?, z.checked()?];
                    layouts.push(Layout { joint, channel, pole: pole.into(), fields });
                }
                _ => {}
            }
        }
        check(constants.next().is_none(), "it has too many constants")?;
        let StoredGrid { start, rate, intervals } = self.grid;
        let ends = start + f64::from(intervals) / rate;
        let is_valid =
            rate > 0.0 && rate.is_finite() && ends.is_finite() && (1..u32::MAX).contains(&intervals);
        check(is_valid, "its frame rate or frame count is invalid")?;
        let grid = Grid { start, rate, intervals };
        let frame_bytes = layouts.iter().map(Layout::bits).sum::<usize>().div_ceil(8);
        let expected = frame_bytes.checked_mul(grid.frames());
        check(expected == Some(frames.len()), "its frames are cut short, or followed by something else")?;
        let mut packed = Packed::blank(grid, &pose, &layouts);
        packed.frames_mut().copy_from_slice(frames);
        Ok(packed)
    }

    /// A clip with the raw tracks, curves and notes, which pass the checks that any other clip's do.
    fn unbound(mut self, skeleton: &Skeleton, rig_joints: &[usize]) -> Result<Arc<Clip>> {
        let paths: Vec<_> = rig_joints.iter().filter_map(|&joint| skeleton.joint_path(joint)).collect();
        let times: Vec<Arc<[f64]>> = self.times.drain(..).map(Into::into).collect();
        let mut clip = ClipBuilder::new(self.name, &paths);
        let mut raw = std::mem::take(&mut self.raw).into_iter();
        for (joint, channel, _) in self.channels().filter(|&(.., stored)| stored == StoredChannel::Raw) {
            let keys = raw.next().ok_or_else(|| damaged("it has too few raw tracks"))?.keys(&times)?;
            let joint = rig_joints.partition_point(|&other| other < joint);
            let vector = |value| Vec4::from(value).truncate();
            match channel {
                Channel::Translation => clip.translations(joint, keys.map(vector)),
                Channel::Rotation => clip.rotations(joint, keys.map(Quat::from_array)),
                Channel::Scale => clip.scales(joint, keys.map(vector)),
            };
        }
        check(raw.next().is_none(), "it has too many raw tracks")?;
        let notes = self.notes()?;
        for (name, keys) in self.curves {
            clip.curve(name, keys.keys(&times)?);
        }
        let clip = clip.include_time(0.0).include_time(self.duration).build().map_err(damaged)?;
        check(clip.duration() == self.duration, "it has keys outside its duration")?;
        clip.with_notes(notes).map_err(damaged)
    }

    fn notes(&self) -> Result<ClipNotes> {
        Ok(ClipNotes {
            events: self.events.iter().map(StoredEvent::event).collect(),
            markers: self.markers.iter().map(|&(name, time)| Marker::new(name, time)).collect(),
            root_motion: self.root_motion.as_ref().map(StoredRootTrack::track).transpose()?,
            is_additive: self.is_additive,
        })
    }
}

impl<'a> StoredEvent<'a> {
    fn new(event: &'a ClipEvent) -> Self {
        let &ClipEvent { ref name, time, value, is_cosmetic } = event;
        Self { name, time, value, is_cosmetic }
    }

    fn event(&self) -> ClipEvent {
        let &Self { name, time, value, is_cosmetic } = self;
        ClipEvent { name: name.into(), time, value, is_cosmetic }
    }
}

impl StoredRootTrack {
    fn new(track: &RootTrack) -> Self {
        let keys = track.keys().iter().map(|key| (key.time, key.shift.into(), key.turn.into()));
        Self { keys: keys.collect(), pivot: track.pivot().into() }
    }

    fn track(&self) -> Result<RootTrack> {
        let keys = (self.keys.iter()).map(|&(time, shift, turn)| RootKey {
            time,
            shift: shift.into(),
            turn: Quat::from_array(turn),
        });
        RootTrack::new(keys.collect(), self.pivot.into()).map_err(damaged)
    }
}

impl StoredField {
    fn checked(self) -> Result<Field> {
        let Self { origin, step, width } = self;
        check(width <= MAX_KEY_BITS, "a key is too wide")?;
        let field = Field { origin, step: f32::from_bits(u32::from(step) << 16), width };
        check(if width == 0 { step == 0 } else { field.step >= MIN_STEP }, "a step is too small")?;
        let largest = origin.abs() + field.step * field.largest_key() as f32;
        check(largest <= MAX_COORDINATE, "a range is too large")?;
        Ok(field)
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

    fn keys(self, times: &[Arc<[f64]>]) -> Result<Keys<T>> {
        let times = times.get(self.times as usize).ok_or_else(|| damaged("some keys have no times"))?;
        let interpolation = INTERPOLATIONS.get(usize::from(self.interpolation));
        let interpolation = *interpolation.ok_or_else(|| damaged("an interpolation is unknown"))?;
        Ok(Keys::cubic(times.clone(), self.values, self.tangents).with_interpolation(interpolation))
    }
}
