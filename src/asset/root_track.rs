//! Root motion tracks, and their extraction from a clip's keys.

use super::clip::{Clip, ClipMetadata};
use super::metadata::{ClipNotes, merged_times};
use super::rig::Rig;
use super::track::{Interpolation, Timeline, Track};
use crate::error::{Error, Result, require, require_index};
use crate::math::{Channel, JointGroup, LANES, RootTransform, affine, quat, rotation};
use glam::{Affine3A, Quat, Vec3};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Which of a joint's motion becomes the character's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RootMode {
    /// Travel over the ground, and turning about the vertical.
    #[default]
    Planar,
    /// Travel over the ground alone: for hips that sway or tumble.
    PlanarTranslation,
    /// All translation and rotation.
    Full,
}

/// Where the pivot is at a time, and how the character has turned about it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RootKey {
    /// Seconds from the clip's start.
    pub time: f64,
    /// How far the pivot has moved.
    pub shift: Vec3,
    /// Of unit length.
    pub turn: Quat,
}

/// A character's travel over a clip, in Y-up metres.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RootTrack {
    keys: Vec<RootKey>,
    pivot: Vec3,
}

impl RootTrack {
    /// Linear keys at rising times. `pivot` is the point of the character that they move and turn about.
    pub fn new(keys: Vec<RootKey>, pivot: Vec3) -> Result<Self> {
        let track = Self { keys, pivot };
        track.check().map_err(|_| Error::InvalidArgument {
            what: "root motion",
            expected: "one or more finite keys at rising times, with rotations of unit length",
        })?;
        Ok(track)
    }

    /// Travel at a velocity in metres a second, for a clip that plays in place.
    pub fn steady(velocity: Vec3, duration: f64) -> Result<Self> {
        let key = |time: f64| RootKey { time, shift: velocity * time as f32, turn: Quat::IDENTITY };
        Self::new(if duration == 0.0 { vec![key(0.0)] } else { vec![key(0.0), key(duration)] }, Vec3::ZERO)
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let is_valid = |key: &RootKey| {
            key.time.is_finite()
                && key.shift.is_finite()
                && (quat::dot(key.turn, key.turn) - 1.0).abs() < 1e-4
        };
        let rises = self.keys.is_sorted_by(|a, b| a.time < b.time);
        match !self.keys.is_empty() && rises && self.keys.iter().all(is_valid) && self.pivot.is_finite() {
            true => Ok(()),
            false => Err("its root motion is not finite keys at rising times".into()),
        }
    }

    /// The keys, by time.
    pub fn keys(&self) -> &[RootKey] {
        &self.keys
    }

    /// The point of the character that the keys move and turn about.
    pub fn pivot(&self) -> Vec3 {
        self.pivot
    }

    /// Where the character stands at a time in seconds. The first and last keys hold outside their span.
    pub fn at(&self, time: f64) -> RootTransform {
        let next = self.keys.partition_point(|key| key.time <= time);
        let Some(from) = self.keys.get(next.saturating_sub(1)) else { return RootTransform::IDENTITY };
        let (mut shift, mut turn) = (from.shift.as_dvec3(), from.turn);
        if let Some(to) = self.keys.get(next).filter(|_| next > 0) {
            let fraction = (time - from.time) / (to.time - from.time);
            shift += (to.shift.as_dvec3() - shift) * fraction;
            if to.turn != turn {
                turn = quat::slerp(turn, to.turn, fraction as f32);
            }
        }
        if turn == Quat::IDENTITY {
            return RootTransform::from_translation(shift);
        }
        let (rotation, pivot) = (turn.as_dquat(), self.pivot.as_dvec3());
        let rotation = rotation * (1.5 - 0.5 * rotation.length_squared());
        RootTransform { translation: pivot + shift - rotation * pivot, rotation }
    }

    /// The step from one time to another in a clip of this duration, across so many wraps: positive ones
    /// from its end to its start.
    pub fn between(&self, from: f64, to: f64, wraps: i64, duration: f64) -> RootTransform {
        if wraps == 0 {
            return self.at(from).to(&self.at(to));
        }
        let (start, end) = (self.at(0.0), self.at(duration));
        let laps = start.to(&end).repeated(wraps);
        self.at(from).to(&start).then(&laps).then(&start.to(&self.at(to)))
    }

    /// The same travel seen in a mirror through the origin, with this unit normal.
    pub(super) fn mirrored(&self, normal: Vec3) -> Self {
        let reflect = |vector: Vec3| vector - normal * (2.0 * normal.dot(vector));
        let mirror = |key: &RootKey| RootKey {
            time: key.time,
            shift: reflect(key.shift),
            turn: Quat::from_vec4((-reflect(key.turn.xyz())).extend(key.turn.w)),
        };
        Self { keys: self.keys.iter().map(mirror).collect(), pivot: reflect(self.pivot) }
    }
}

impl Clip {
    /// This clip with a joint's motion taken out of its keys and put into its notes, so that the pose
    /// stays where the clip starts. `None` takes the first joint. A clip that has root motion is refused.
    pub fn extract_root_motion(&self, rig: &Rig, joint: Option<usize>, mode: RootMode) -> Result<Arc<Self>> {
        let (skeleton, joint) = (rig.skeleton(), joint.unwrap_or(0));
        require_index(joint, skeleton.joint_count(), "joint")?;
        self.require_kind(false)?;
        require(self.notes().root_motion.is_none(), "root motion", "extracted from a clip only once")?;

        let mut tracks = self.tracks_on(skeleton);
        let mut lineage: Vec<usize> = skeleton.lineage(joint).collect();
        lineage.reverse();
        let moving = lineage.iter().flat_map(|&joint| tracks[joint].iter().flatten());
        let moving: Vec<Track> =
            moving.filter(|track| !track.is_constant()).map(Track::without_spline).collect();
        let key_times = moving.iter().flat_map(|track| track.keys.times.iter().copied());
        let times = merged_times(key_times.chain([0.0]));
        let steps = moving.iter().all(|track| track.keys.interpolation == Interpolation::Step);
        let local_at = |joint: usize, time: f64| {
            let mut group: JointGroup = skeleton.rest_groups[joint / LANES];
            for track in tracks[joint].iter().flatten() {
                group.set_channel(joint % LANES, track.channel, track.value_at(time));
            }
            group.get(joint % LANES)
        };

        let (mut keys, mut translations, mut rotations) = (Vec::new(), Vec::new(), Vec::new());
        let (mut start, mut pivot) = (None, Vec3::ZERO);
        for &time in times.iter() {
            let below = |above: Affine3A, &joint| affine::mul(&above, &local_at(joint, time).to_affine());
            let parent = lineage[..lineage.len() - 1].iter().fold(rig.placement(), below);
            let (local, placed) = (local_at(joint, time), below(parent, &joint));
            let (position, facing) = (Vec3::from(placed.translation), rotation::of_matrix(&placed));
            let (first_position, first_facing) = *start.get_or_insert((position, facing));
            let whole_turn = match facing == first_facing {
                true => Quat::IDENTITY,
                false => quat::normalize(quat::mul(facing, first_facing.conjugate())),
            };
            let last_turn = keys.last().map_or(Quat::IDENTITY, |key: &RootKey| key.turn);
            let (shift, turn) = mode.extract(position - first_position, whole_turn, last_turn);
            keys.push(RootKey { time, shift, turn });
            pivot = first_position;

            let to_local = affine::invert(&parent)
                .ok_or_else(|| self.malformed(format!("its root joint's parent has no size at {time} s")))?;
            let stays = pivot + quat::rotate(turn.conjugate(), position - shift - pivot);
            translations.push(Vec3::from(affine::point(&to_local, stays.into())).extend(0.0).into());
            // A mirroring parent turns the axis round, and so does the frame that this takes from it.
            let frame = rotation::of_matrix(&parent);
            let undo = quat::mul(quat::mul(frame.conjugate(), turn.conjugate()), frame);
            rotations.push(quat::normalize(quat::mul(undo, local.rotation)).into());
        }

        let interpolation = if steps { Interpolation::Step } else { Interpolation::Linear };
        let turns = keys.iter().any(|key| key.turn != Quat::IDENTITY);
        let track = |channel, values: Vec<[f32; 4]>| {
            Some(Track {
                joint,
                channel,
                keys: Timeline { interpolation, ..Timeline::linear(times.clone(), values.into()) },
            })
        };
        tracks[joint][Channel::Translation as usize] = track(Channel::Translation, translations);
        if turns {
            tracks[joint][Channel::Rotation as usize] = track(Channel::Rotation, rotations);
        }
        let notes = ClipNotes { root_motion: Some(RootTrack::new(keys, pivot)?), ..self.notes().clone() };
        self.rebuilt(skeleton, tracks, ClipMetadata { notes: notes.into(), ..self.metadata().clone() })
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
            Self::Planar if quat::dot(heading, heading) < 1e-4 => (shift.with_y(0.0), last_turn),
            Self::Planar => (shift.with_y(0.0), quat::normalize(heading)),
        }
    }
}
