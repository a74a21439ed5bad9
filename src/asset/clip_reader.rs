//! Reads and validates clips in the format of `stored_format.rs`.

use super::binding::Binding;
use super::clip::{Clip, ClipMetadata};
use super::clip_builder::{ClipBuilder, Keys, check_name};
use super::layout::{Constant, Field, Layout, MAX_KEY_BITS, MIN_STEP, frame_bytes};
use super::metadata::{ClipEvent, ClipNotes, Marker};
use super::motion::Motion;
use super::name_rules::NameRules;
use super::names::Names;
use super::packed::{Grid, Packed};
use super::resample::MAX_COORDINATE;
use super::rig::Rig;
use super::root_track::{RootKey, RootTrack};
use super::skeleton::Skeleton;
use super::stored_curves::{self, VERSION_WITH_CURVES};
use super::stored_error::{check, damaged};
use super::stored_format::{
    Header, INTERPOLATIONS, Lists, StoredChannel, StoredEvent, StoredField, StoredGrid, StoredKeys,
    StoredRootTrack, VERSION,
};
use super::track::Track;
use crate::error::{Error, Result};
use crate::math::{Channel, JointGroup, LANES, quat};
use glam::{Quat, Vec4};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::sync::Arc;

impl Clip {
    /// Reads what [`Clip::to_bytes`] wrote for the same rig. The clip comes bound to it, with nothing to pack.
    ///
    /// Any bytes at all give an error or a clip that is safe to play. Only a checksum can tell a changed key.
    pub fn from_bytes(bytes: &[u8], rig: &Rig) -> Result<Arc<Self>> {
        ClipReader::new(rig.skeleton()).read(bytes)
    }
}

/// Reads the clips of one skeleton, and lets them share what they have in common.
pub(crate) struct ClipReader<'a> {
    skeleton: &'a Arc<Skeleton>,
    /// The rest pose, and the identity for additive clips.
    defaults: [Option<Arc<[JointGroup]>>; 2],
    /// By [`Binding::driven`].
    joint_sets: BTreeMap<Arc<[[u16; 3]]>, JointSet>,
    /// That of the last clip with no raw track, curve or note. Only the duration sets the next one apart.
    plain: Option<Arc<ClipMetadata>>,
    rules: Arc<NameRules>,
    channels: Channels,
}

/// The channels of the clip that is being read, by kind.
#[derive(Default)]
struct Channels {
    driven: Vec<[u16; 3]>,
    layouts: Vec<Layout>,
    /// Each constant's joint and channel, and which of its components are stored.
    stored_constants: Vec<(usize, Channel, u8)>,
    constants: Vec<Constant>,
    raw: Vec<(usize, Channel)>,
}

/// The joints and channels that a clip has keys for.
#[derive(Clone)]
struct JointSet {
    driven: Arc<[[u16; 3]]>,
    paths: Arc<Names>,
    rig_joints: Arc<[Option<u32>]>,
}

impl<'a> ClipReader<'a> {
    pub(crate) fn new(skeleton: &'a Arc<Skeleton>) -> Self {
        let (defaults, joint_sets, plain, rules, channels) = Default::default();
        Self { skeleton, defaults, joint_sets, plain, rules, channels }
    }

    pub(crate) fn read(&mut self, bytes: &[u8]) -> Result<Arc<Clip>> {
        let (&version, rest) = bytes.split_first().ok_or_else(|| damaged("it is empty"))?;
        if version == VERSION_WITH_CURVES {
            let (packed, rest) = stored_curves::read(rest)?;
            let clip = self.read_from_header(rest)?;
            let count = clip.curve_names().len();
            check(packed.columns.iter().all(|&(curve, _)| curve < count), "a packed curve has no name")?;
            return Ok(Arc::new(clip.with_curves(clip.metadata().curves.clone().with_packed(packed))));
        } else if version != VERSION {
            let cause = format!("the clip is of version {version}; this Lissom reads versions 1 and 2");
            return Err(Error::Unreadable(cause));
        }
        self.read_from_header(rest)
    }

    fn read_from_header(&mut self, bytes: &[u8]) -> Result<Arc<Clip>> {
        let (header, rest) = postcard::take_from_bytes::<Header>(bytes).map_err(damaged)?;
        let (name, stored, joints) = (header.name, header.joint_count, self.skeleton.joint_count());
        if stored != joints as u64 {
            let cause = format!("clip '{name}' was stored for {stored} joints, but the rig has {joints}");
            return Err(Error::Unreadable(cause));
        }
        check_name(name).map_err(damaged)?;
        let rest = self.channels.read(rest, joints)?;
        let (lists, frames) = postcard::take_from_bytes::<Lists>(rest).map_err(damaged)?;

        let packed = self.packed(&header, &lists.constants, frames)?;
        let JointSet { driven, paths, rig_joints } = self.joint_set();
        let (metadata, raw) = self.metadata(&header, lists, paths, &rig_joints)?;
        let binding =
            Binding::assemble(self.skeleton, rig_joints, driven, Motion { packed, raw: raw.into() });
        Ok(Arc::new(Clip::with_rules(
            name,
            metadata,
            Vec::new(),
            Some(Arc::new(binding)),
            self.rules.clone(),
        )))
    }

    fn packed(&mut self, header: &Header, components: &[f32], frames: &[u8]) -> Result<Packed> {
        let defaults = self.defaults[usize::from(header.is_additive)]
            .get_or_insert_with(|| self.skeleton.default_pose(header.is_additive));
        let (Channels { layouts, stored_constants, constants, .. }, mut components) =
            (&mut self.channels, components.iter());
        for &(joint, channel, differing) in &*stored_constants {
            let default = || defaults[joint / LANES].channel(joint % LANES, channel);
            constants.push(Constant::new(
                joint,
                channel,
                constant(channel, default, differing, &mut components)?,
            ));
        }
        check(components.next().is_none(), "it has too many constants")?;
        let grid = header.grid.checked()?;
        let length = frame_bytes(layouts).checked_mul(grid.frames());
        check(length == Some(frames.len()), "its frames are cut short, or followed by something else")?;
        Ok(Packed::from_frames(grid, defaults.clone(), layouts, constants, frames))
    }

    /// Also returns the raw tracks, by rig joint. All pass the checks that any other clip's do.
    fn metadata(
        &mut self,
        header: &Header,
        lists: Lists,
        joints: Arc<Names>,
        rig_joints: &[Option<u32>],
    ) -> Result<(Arc<ClipMetadata>, Vec<Track>)> {
        let (raw, duration, notes) = (&self.channels.raw, header.duration, header.notes()?);
        check(raw.len() == lists.raw.len(), "it has the wrong number of raw tracks")?;
        check(duration >= 0.0 && duration.is_finite(), "its duration is negative or not finite")?;
        let is_plain = raw.is_empty() && lists.curves.is_empty() && notes == ClipNotes::default();
        if let Some(plain) = self.plain.as_deref().filter(|_| is_plain) {
            return Ok((Arc::new(ClipMetadata { joints, duration, ..plain.clone() }), Vec::new()));
        }

        let times: Vec<Arc<[f64]>> = lists.times.into_iter().map(Into::into).collect();
        let mut clip = ClipBuilder::new("", &[""; 0]);
        for (&(joint, channel), keys) in raw.iter().zip(lists.raw) {
            let joint = rig_joints.partition_point(|&other| other < Some(joint as u32));
            let (keys, vector) = (keys.keys(&times)?, |value| Vec4::from(value).truncate());
            match channel {
                Channel::Translation => clip.translations(joint, keys.map(vector)),
                Channel::Rotation => clip.rotations(joint, keys.map(Quat::from_array)),
                Channel::Scale => clip.scales(joint, keys.map(vector)),
            };
        }
        for (name, keys) in lists.curves {
            clip.curve(name, keys.keys(&times)?);
        }
        let in_clip = |reason| damaged(Error::MalformedClip { clip: header.name.into(), reason });
        clip.include_time(0.0).include_time(duration);
        let (metadata, mut tracks) = clip.checked_parts(joints).map_err(in_clip)?;
        check(metadata.duration == duration, "it has keys outside its duration")?;
        // Both are sorted by joint and channel.
        tracks.iter_mut().zip(raw).for_each(|(track, &(joint, _))| track.joint = joint);
        let notes = notes.checked(duration).map_err(in_clip)?.into();
        let metadata = Arc::new(ClipMetadata { notes, ..metadata });
        if is_plain {
            self.plain = Some(metadata.clone());
        }
        Ok((metadata, tracks))
    }

    fn joint_set(&mut self) -> JointSet {
        if let Some(known) = self.joint_sets.get(&*self.channels.driven) {
            return known.clone();
        }
        let has_keys = |joint: &usize| {
            self.channels.driven[joint / LANES].iter().any(|lanes| lanes >> (joint % LANES) & 1 != 0)
        };
        let joints: Vec<usize> = (0..self.skeleton.joint_count()).filter(has_keys).collect();
        let all = &self.skeleton.paths;
        let set = JointSet {
            driven: self.channels.driven.as_slice().into(),
            paths: if joints.len() == all.len() { all.clone() } else { Arc::new(all.subset(&joints)) },
            rig_joints: joints.iter().map(|&joint| Some(joint as u32)).collect(),
        };
        self.joint_sets.insert(set.driven.clone(), set.clone());
        set
    }
}

impl Channels {
    /// Reads each joint's three channels, and returns the bytes after them.
    fn read<'b>(&mut self, bytes: &'b [u8], joints: usize) -> Result<&'b [u8]> {
        self.driven.clear();
        self.driven.resize(joints.div_ceil(LANES), [0; 3]);
        self.layouts.clear();
        self.stored_constants.clear();
        self.constants.clear();
        self.raw.clear();
        let mut from = postcard::Deserializer::from_bytes(bytes);
        for joint in 0..joints {
            for channel in Channel::ALL {
                match StoredChannel::deserialize(&mut from).map_err(damaged)? {
                    StoredChannel::Absent => continue,
                    StoredChannel::Default => {}
                    StoredChannel::Constant(differing) => {
                        self.stored_constants.push((joint, channel, differing))
                    }
                    StoredChannel::Packed { pole, fields: [x, y, z] } => {
                        check(pole < 4, "a rotation has no such pole")?;
                        let fields = [x.checked()?, y.checked()?, z.checked()?];
                        let layout = Layout { joint, channel, pole: pole.into(), fields };
                        match layout.constant() {
                            Some(constant) => self.constants.push(constant),
                            None => self.layouts.push(layout),
                        }
                    }
                    StoredChannel::Raw => self.raw.push((joint, channel)),
                }
                self.driven[joint / LANES][channel as usize] |= 1 << (joint % LANES);
            }
        }
        from.finalize().map_err(damaged)
    }
}

/// The default, with the next of `components` in each place that has a bit in `differing`.
#[inline]
fn constant(
    channel: Channel,
    default: impl Fn() -> [f32; 4],
    differing: u8,
    components: &mut std::slice::Iter<f32>,
) -> Result<[f32; 4]> {
    check(differing >> channel.rows().len() == 0, "a constant has too many components")?;
    let mut next = |at: usize| match differing >> at & 1 {
        0 => Ok(default()[at]),
        _ => components.next().copied().ok_or_else(|| damaged("it has too few constants")),
    };
    let value = [next(0)?, next(1)?, next(2)?, next(3)?];
    check(Vec4::from(value).is_finite(), "a constant is not finite")?;
    let length = quat::dot(Quat::from_array(value), Quat::from_array(value));
    let is_unit = channel != Channel::Rotation || (length - 1.0).abs() < 1e-4;
    check(is_unit, "a rotation is not of unit length: was it stored for another rig?").map(|()| value)
}

impl Header<'_> {
    fn notes(&self) -> Result<ClipNotes> {
        Ok(ClipNotes {
            events: self.events.iter().map(StoredEvent::event).collect(),
            markers: self.markers.iter().map(|&(name, time)| Marker::new(name, time)).collect(),
            root_motion: self.root_motion.as_ref().map(StoredRootTrack::track).transpose()?,
            is_additive: self.is_additive,
        })
    }
}

impl StoredEvent<'_> {
    fn event(&self) -> ClipEvent {
        let &Self { name, time, value, is_cosmetic } = self;
        ClipEvent { name: name.into(), time, value, is_cosmetic }
    }
}

impl StoredRootTrack {
    fn track(&self) -> Result<RootTrack> {
        let keys = (self.keys.iter()).map(|&(time, shift, turn)| RootKey {
            time,
            shift: shift.into(),
            turn: Quat::from_array(turn),
        });
        RootTrack::new(keys.collect(), self.pivot.into()).map_err(damaged)
    }
}

impl StoredGrid {
    pub(super) fn checked(self) -> Result<Grid> {
        let Self { start, rate, intervals } = self;
        let end = start + f64::from(intervals) / rate;
        let is_valid =
            rate > 0.0 && rate.is_finite() && end.is_finite() && (1..u32::MAX).contains(&intervals);
        check(is_valid, "its frame rate or frame count is invalid").map(|()| Grid { start, rate, intervals })
    }
}

impl StoredField {
    #[inline(always)]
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
    fn keys(self, times: &[Arc<[f64]>]) -> Result<Keys<T>> {
        let times = times.get(self.times as usize).ok_or_else(|| damaged("some keys have no times"))?;
        let interpolation = INTERPOLATIONS.get(usize::from(self.interpolation));
        let interpolation = *interpolation.ok_or_else(|| damaged("an interpolation is unknown"))?;
        Ok(Keys::cubic(times.clone(), self.values, self.tangents).with_interpolation(interpolation))
    }
}
