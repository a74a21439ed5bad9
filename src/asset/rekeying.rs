//! Gives a clip other keys for the same motion in the world: with another root, rest pose or frame rate, or backwards.

use super::clip::{Clip, ClipMetadata};
use super::metadata::ClipNotes;
use super::rig::Rig;
use super::root_extraction::Extractor;
use super::root_track::{RootKey, RootTrack};
use super::skeleton::Skeleton;
use super::spline::merged_times;
use super::track::{Timeline, Track};
use crate::error::Result;
use crate::math::{Channel, LANES, RootTransform, affine, quat, rotation};
use glam::Vec3;
use std::sync::Arc;

impl Clip {
    /// The clip with so many even intervals in each track that moves.
    pub(crate) fn thinned(&self, skeleton: &Skeleton, intervals: usize) -> Result<Arc<Self>> {
        let times: Arc<[f64]> =
            (0..=intervals).map(|at| self.duration() * (at as f64 / intervals as f64)).collect();
        let mut tracks = self.tracks_on(skeleton);
        for track in tracks.iter_mut().flatten().flatten().filter(|track| track.keys.times.len() > 1) {
            track.keys =
                Timeline::linear(times.clone(), times.iter().map(|&time| track.value_at(time)).collect());
        }
        self.with_tracks(skeleton, tracks, self.notes().clone())
    }

    /// The clip played backwards, with so many even intervals in all that moves. Its markers are dropped.
    pub(crate) fn reversed(&self, skeleton: &Skeleton, intervals: usize) -> Result<Arc<Self>> {
        let (end, mut tracks, mut notes) = (self.duration(), self.tracks_on(skeleton), self.notes().clone());
        let times: Arc<[f64]> = (0..=intervals).map(|at| end * (at as f64 / intervals as f64)).collect();
        let backwards = || times.iter().map(|time| end - time);
        for track in tracks.iter_mut().flatten().flatten().filter(|track| track.keys.times.len() > 1) {
            track.keys =
                Timeline::linear(times.clone(), backwards().map(|time| track.value_at(time)).collect());
        }
        let curves = self.curve_timelines().into_iter().map(|curve| {
            Timeline::linear(times.clone(), backwards().map(|time| curve.value_at(time)).collect())
        });
        notes.markers.clear();
        notes.events.reverse();
        notes.events.iter_mut().for_each(|event| event.time = end - event.time);
        if let Some(track) = &mut notes.root_motion {
            let key = |&time: &f64| {
                let RootTransform { translation, rotation } = track.at(end).to(&track.at(end - time));
                RootKey { time, shift: translation.as_vec3(), turn: rotation.as_quat() }
            };
            *track = RootTrack::new(times.iter().map(key).collect(), Vec3::ZERO)?;
        }
        let metadata =
            ClipMetadata { curves: curves.collect(), notes: notes.into(), ..self.metadata().clone() };
        self.rebuilt(skeleton, tracks, metadata)
    }

    /// The same motion for the same joints with another rest pose.
    pub(crate) fn on_other_rest(&self, old: &Skeleton, new: &Skeleton) -> Result<Arc<Self>> {
        let mut tracks = self.tracks_on(old);
        for (joint, tracks) in tracks.iter_mut().enumerate().filter(|_| !self.is_additive()) {
            for channel in [Channel::Translation, Channel::Rotation] {
                let [value, other] =
                    [old, new].map(|it| it.rest_groups[joint / LANES].channel(joint % LANES, channel));
                if value != other {
                    tracks[channel as usize].get_or_insert_with(|| Track {
                        joint,
                        channel,
                        keys: Timeline::constant(value),
                    });
                }
            }
        }
        self.with_tracks(new, tracks, self.notes().clone())
    }

    /// The clip with its pose in the space of `root`, raised by `lift` metres. The joints above the hips go to rest,
    /// and the motion that they had goes to their children.
    pub(crate) fn with_new_root(
        &self,
        rig: &Rig,
        hips: usize,
        root: RootTrack,
        lift: f32,
    ) -> Result<Arc<Self>> {
        let skeleton = rig.skeleton();
        let old = Extractor { clip: self, rig, tracks: self.tracks_on(skeleton) };
        let mut new = Extractor { clip: self, rig, tracks: old.tracks.clone() };
        let above: Vec<usize> = skeleton.lineage(hips).skip(1).collect();
        for &joint in &above {
            new.tracks[joint][..Channel::Scale as usize].fill(None);
        }
        let old_root = self.notes().root_motion.as_ref();
        let is_top = |joint: usize| skeleton.parent(joint).is_none_or(|parent| above.contains(&parent));
        let tops = (0..skeleton.joint_count()).filter(|&joint| is_top(joint) && !above.contains(&joint));
        for joint in tops.filter(|&joint| joint == hips || !old.stands_still(joint)) {
            let mut times = old.key_times(joint).0;
            if times.len() + 1 < root.keys().len() {
                times = merged_times(times.iter().copied().chain(root.keys().iter().map(|key| key.time)));
            }
            let (mut translations, mut rotations) = (Vec::new(), Vec::new());
            for &time in times.iter() {
                let change =
                    root.at(time).to(&old_root.map_or(RootTransform::IDENTITY, |track| track.at(time)));
                let place =
                    (change.translation + change.rotation * old.placed(joint, time).0.as_dvec3()).as_vec3();
                let parent = new.parent(joint, time);
                let to_local = affine::invert(&parent).ok_or_else(|| {
                    self.malformed(format!("the parent of its hips has no size at {time} s"))
                })?;
                let local = Vec3::from(affine::point(&to_local, (place + Vec3::Y * lift).into()));
                translations.push(local.extend(0.0).into());
                let turned =
                    quat::mul(change.rotation.as_quat(), rotation::of_matrix(&old.parent(joint, time)));
                let turn = quat::mul(rotation::of_matrix(&parent).conjugate(), turned);
                rotations.push(quat::normalize(quat::mul(turn, old.local(joint, time).rotation)).into());
            }
            for (channel, values) in [(Channel::Translation, translations), (Channel::Rotation, rotations)] {
                let keys = Timeline::linear(times.clone(), values.into());
                new.tracks[joint][channel as usize] = Some(Track { joint, channel, keys });
            }
        }
        self.with_tracks(skeleton, new.tracks, ClipNotes { root_motion: Some(root), ..self.notes().clone() })
    }
}
