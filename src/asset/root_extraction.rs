//! Takes root motion out of a clip's keys.

use super::clip::{Clip, ClipMetadata};
use super::metadata::ClipNotes;
use super::rig::Rig;
use super::root_smoothing::smoothed;
use super::root_track::{RootKey, RootMode, RootTrack};
use super::spline::merged_times;
use super::track::{Interpolation, Timeline, Track};
use crate::error::{Result, require, require_index};
use crate::math::{Channel, JointGroup, LANES, Transform, affine, quat, rotation};
use glam::{Affine3A, Quat, Vec3};
use std::sync::Arc;

/// Hips travel, rather than sway, if they end this share of their height from where they start.
const TRAVEL_SHARE: f32 = 0.2;
/// A joint that stays within this many metres and radians of its start stands still.
pub(super) const STILL: f32 = 1e-4;
/// A clip is a loop if no joint ends more than this many radians from its first rotation.
const LOOP_ANGLE: f32 = 0.1;

impl Clip {
    /// This clip with a joint's motion taken out of its keys and put into its notes, so that the pose
    /// stays where the clip starts. `None` takes the first joint. A clip that has root motion is refused.
    ///
    /// If that joint stands still while the hips travel, the motion is derived as [`RootMode::Hips`] does.
    pub fn extract_root_motion(&self, rig: &Rig, joint: Option<usize>, mode: RootMode) -> Result<Arc<Self>> {
        let skeleton = rig.skeleton();
        require_index(joint.unwrap_or(0), skeleton.joint_count(), "joint")?;
        self.require_kind(false)?;
        require(self.notes().root_motion.is_none(), "root motion", "extracted from a clip only once")?;

        let mut keys = Extractor { clip: self, rig, tracks: self.tracks_on(skeleton) };
        let chosen = joint.unwrap_or(0);
        let hips = match mode {
            RootMode::Hips => joint.or_else(|| keys.find_hips(None)),
            _ if keys.stands_still(chosen) => keys.find_hips(joint).filter(|&hips| keys.travels(hips)),
            _ => None,
        };
        let source = hips.unwrap_or(chosen);
        let (times, interpolation) = keys.key_times(source);
        let (first_position, first_facing) = keys.placed(source, 0.0);
        let follow = |last_turn: &mut Quat, time: f64| {
            let (position, facing) = keys.placed(source, time);
            let turn = match facing == first_facing {
                true => Quat::IDENTITY,
                false => quat::normalize(quat::mul(facing, first_facing.conjugate())),
            };
            let mode = if hips.is_some() && mode == RootMode::Full { RootMode::Hips } else { mode };
            let (shift, turn) = mode.extract(position - first_position, turn, *last_turn);
            *last_turn = turn;
            Some(RootKey { time, shift, turn })
        };
        let mut motion: Vec<RootKey> = times.iter().copied().scan(Quat::IDENTITY, follow).collect();
        if hips.is_some() {
            motion = smoothed(&motion, keys.is_loop(source));
        }
        let motion = RootTrack::new(motion, first_position)?;

        if hips.is_some() {
            // Loose feet and IK targets travel beside the hips.
            for other in keys.topmost_beside(source, |joint| keys.translates(joint)) {
                let times = merged_times(times.iter().chain(&*keys.key_times(other).0).copied());
                keys.subtract(other, &motion, &times, Interpolation::Linear)?;
            }
        }
        keys.subtract(source, &motion, &times, interpolation)?;
        let notes = ClipNotes { root_motion: Some(motion), ..self.notes().clone() };
        self.rebuilt(skeleton, keys.tracks, ClipMetadata { notes: notes.into(), ..self.metadata().clone() })
    }
}

pub(super) struct Extractor<'a> {
    pub(super) clip: &'a Clip,
    pub(super) rig: &'a Rig,
    pub(super) tracks: Vec<[Option<Track>; 3]>,
}

impl Extractor<'_> {
    fn local(&self, joint: usize, time: f64) -> Transform {
        let mut group: JointGroup = self.rig.skeleton().rest_groups[joint / LANES];
        for track in self.tracks[joint].iter().flatten() {
            group.set_channel(joint % LANES, track.channel, track.value_at(time));
        }
        group.get(joint % LANES)
    }

    /// A joint's parent in Y-up metres.
    fn parent(&self, joint: usize, time: f64) -> Affine3A {
        let ancestors: Vec<usize> = self.rig.skeleton().lineage(joint).skip(1).collect();
        let below = |above: Affine3A, &joint| affine::mul(&above, &self.local(joint, time).to_affine());
        ancestors.iter().rev().fold(self.rig.placement(), below)
    }

    /// A joint's position and rotation in Y-up metres.
    pub(super) fn placed(&self, joint: usize, time: f64) -> (Vec3, Quat) {
        let placed = affine::mul(&self.parent(joint, time), &self.local(joint, time).to_affine());
        (placed.translation.into(), rotation::of_matrix(&placed))
    }

    /// The times of the keys that move a joint, and how it passes between them.
    pub(super) fn key_times(&self, joint: usize) -> (Arc<[f64]>, Interpolation) {
        let tracks = self.rig.skeleton().lineage(joint).flat_map(|joint| self.tracks[joint].iter().flatten());
        let moving: Vec<Track> =
            tracks.filter(|track| !track.is_constant()).map(Track::without_spline).collect();
        let times =
            merged_times(moving.iter().flat_map(|track| track.keys.times.iter().copied()).chain([0.0]));
        let steps = moving.iter().all(|track| track.keys.interpolation == Interpolation::Step);
        (times, if steps { Interpolation::Step } else { Interpolation::Linear })
    }

    pub(super) fn stands_still(&self, joint: usize) -> bool {
        let (position, facing) = self.placed(joint, 0.0);
        self.key_times(joint).0.iter().map(|&time| self.placed(joint, time)).all(|(later, turned)| {
            later.distance(position) < STILL && rotation::difference(facing, turned).length() < STILL
        })
    }

    /// Whether it ends away from its start, or gets further from it than it is high.
    fn travels(&self, joint: usize) -> bool {
        let start = self.placed(joint, 0.0).0;
        let distance = |time: f64| (self.placed(joint, time).0 - start).with_y(0.0).length();
        let height = start.y.abs().max(100.0 * STILL);
        distance(self.clip.duration()) > TRAVEL_SHARE * height
            || self.key_times(joint).0.iter().any(|&time| distance(time) > height)
    }

    /// Whether its own translation changes by more than an exporter's noise.
    pub(super) fn translates(&self, joint: usize) -> bool {
        self.tracks[joint][Channel::Translation as usize].as_ref().is_some_and(|track| {
            let [first, scale] =
                [Vec3::from_slice(&track.keys.values[0]), affine::scales(&self.parent(joint, 0.0))];
            track.keys.values.iter().any(|value| ((Vec3::from_slice(value) - first) * scale).length() > STILL)
        })
    }

    /// Of the joints that translate, the one with the most descendants, if it carries a third of all that is `below`.
    pub(super) fn find_hips(&self, below: Option<usize>) -> Option<usize> {
        let skeleton = self.rig.skeleton();
        let mut sizes = vec![1; skeleton.joint_count()];
        for joint in (0..sizes.len()).rev() {
            skeleton.parent(joint).into_iter().for_each(|parent| sizes[parent] += sizes[joint]);
        }
        let total = below.map_or(sizes.len(), |top| sizes[top]);
        let is_below = |joint| below.is_none_or(|top| skeleton.lineage(joint).any(|above| above == top));
        let large = (0..sizes.len()).rev().filter(|&joint| 3 * sizes[joint] >= total);
        large.filter(|&joint| self.translates(joint) && is_below(joint)).max_by_key(|&joint| sizes[joint])
    }

    /// The topmost joints that are wanted, and are neither above nor below the hips.
    pub(super) fn topmost_beside(&self, hips: usize, is_wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        let skeleton = self.rig.skeleton();
        let above: Vec<usize> = skeleton.lineage(hips).skip(1).collect();
        let (mut is_carried, mut found) = (vec![false; skeleton.joint_count()], Vec::new());
        for joint in (0..is_carried.len()).filter(|joint| !above.contains(joint)) {
            is_carried[joint] =
                joint == hips || skeleton.parent(joint).is_some_and(|parent| is_carried[parent]);
            if !is_carried[joint] && is_wanted(joint) {
                is_carried[joint] = true;
                found.push(joint);
            }
        }
        found
    }

    /// Whether the joints under the hips end as they start.
    fn is_loop(&self, hips: usize) -> bool {
        let rotations =
            self.tracks[hips + 1..].iter().filter_map(|tracks| tracks[Channel::Rotation as usize].as_ref());
        rotations.into_iter().all(|track| {
            let [first, last] =
                [0.0, self.clip.duration()].map(|time| Quat::from_array(track.value_at(time)));
            rotation::difference(first, last).length() < LOOP_ANGLE
        })
    }

    /// Gives a joint new keys at `times`, from which the motion has been taken out.
    pub(super) fn subtract(
        &mut self,
        joint: usize,
        motion: &RootTrack,
        times: &Arc<[f64]>,
        interpolation: Interpolation,
    ) -> Result<()> {
        let (mut translations, mut rotations, pivot) = (Vec::new(), Vec::new(), motion.pivot());
        for &time in times.iter() {
            let (parent, (shift, turn)) = (self.parent(joint, time), motion.shift_and_turn(time));
            let to_local = affine::invert(&parent).ok_or_else(|| {
                self.clip.malformed(format!("its root joint's parent has no size at {time} s"))
            })?;
            let stays =
                pivot + quat::rotate(turn.conjugate(), self.placed(joint, time).0 - shift.as_vec3() - pivot);
            translations.push(Vec3::from(affine::point(&to_local, stays.into())).extend(0.0).into());
            // A mirrored parent flips the rotation axis; its extracted rotation flips in the same way.
            let frame = rotation::of_matrix(&parent);
            let undo = quat::mul(quat::mul(frame.conjugate(), turn.conjugate()), frame);
            rotations.push(quat::normalize(quat::mul(undo, self.local(joint, time).rotation)).into());
        }
        let mut set = |channel: Channel, values: Vec<[f32; 4]>| {
            let keys = Timeline { interpolation, ..Timeline::linear(times.clone(), values.into()) };
            self.tracks[joint][channel as usize] = Some(Track { joint, channel, keys });
        };
        set(Channel::Translation, translations);
        if motion.keys().iter().any(|key| key.turn != Quat::IDENTITY) {
            set(Channel::Rotation, rotations);
        }
        Ok(())
    }
}

impl RootMode {
    /// The part of a joint's motion that this mode extracts. An upside-down joint has no heading, so it keeps
    /// `last_turn`.
    fn extract(self, shift: Vec3, turn: Quat, last_turn: Quat) -> (Vec3, Quat) {
        let heading = Quat::from_xyzw(0.0, turn.y, 0.0, turn.w);
        match self {
            Self::Full => (shift, turn),
            Self::PlanarTranslation => (shift.with_y(0.0), Quat::IDENTITY),
            Self::Planar | Self::Hips if quat::dot(heading, heading) < 1e-4 => (shift.with_y(0.0), last_turn),
            Self::Planar | Self::Hips => (shift.with_y(0.0), quat::normalize(heading)),
        }
    }
}
