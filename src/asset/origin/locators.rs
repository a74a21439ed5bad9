//! Keeps the motion of nodes that a clip animates above the rig's topmost joints.
//!
//! A locator that never moves in the character's file is not a joint of the rig. If a clip file animates it,
//! its motion is baked into the joints below it.

use super::{ClipOrigin, JointMatch};
use crate::asset::resample::key_times;
use crate::asset::track::{Timeline, Track};
use crate::math::{Channel, Transform, affine};
use glam::{DMat4, Quat, Vec3, Vec4};
use std::sync::Arc;

/// Keys further apart than a frame at 24 Hz count as sparse.
const LONGEST_FRAME: f64 = 1.0 / 23.0;
/// A turning locator moves its children on an arc, so sparse keys are sampled at this rate.
const SAMPLES_PER_SECOND: f64 = 60.0;
const MAX_SAMPLES_BETWEEN_KEYS: f64 = 1024.0;

impl ClipOrigin {
    /// Bakes the tracks of each topmost matched joint's ancestors into that joint's.
    pub(super) fn bake_locators(&self, tracks: &mut Vec<Track>, joints: &JointMatch) {
        for top in (0..joints.len()).filter(|&joint| joints.is_topmost(joint)) {
            let chain: Vec<usize> = joints.ancestors(top).collect();
            if !tracks.iter().any(|track| chain[1..].contains(&track.joint) && self.leaves_rest(track)) {
                continue;
            }
            let inputs: Vec<Track> =
                tracks.iter().filter(|track| chain.contains(&track.joint)).cloned().collect();
            // The result is relative to the locators' rest pose, which is where the rig has them.
            let at_rest = self.parent(top).zip(self.parent(chain[chain.len() - 1]));
            let to_rest = at_rest.and_then(|(inner, outer)| Some(affine::inverse(&inner)? * outer));
            let times: Arc<[f64]> = sample_times(&inputs).into();
            let sample = |time: f64| {
                let locals = chain.iter().rev().map(|&joint| self.local(joint, &inputs, joints, time));
                Transform::decompose(&locals.fold(to_rest.unwrap_or_default(), |above, local| above * local))
            };
            let is_before_jump = |key: usize| times.get(key + 1) == times.get(key);
            let samples: Vec<Transform> = (0..times.len().max(1))
                .map(|key| {
                    let time = times.get(key).copied().unwrap_or_default();
                    sample(if is_before_jump(key) { time.next_down() } else { time })
                })
                .collect();
            if samples.iter().all(|local| local.checked("a baked key").is_ok()) {
                tracks.retain(|track| track.joint != top);
                tracks.extend(Channel::ALL.map(|channel| {
                    let values = samples.iter().map(|local| channel_of(local, channel).into()).collect();
                    Track { joint: top, channel, keys: Timeline::linear(times.clone(), values) }
                }));
            }
        }
    }

    fn leaves_rest(&self, track: &Track) -> bool {
        let rest = channel_of(&self.rest(track.joint).unwrap_or(Transform::IDENTITY), track.channel);
        let value = Vec4::from(track.keys.values[0]);
        let value = if track.channel == Channel::Rotation && value.dot(rest) < 0.0 { -value } else { value };
        !track.is_constant() || !value.abs_diff_eq(rest, 1e-5 * (1.0 + rest.abs().max_element()))
    }

    fn local(&self, joint: usize, tracks: &[Track], joints: &JointMatch, time: f64) -> DMat4 {
        let mut local = self.rest(joint).or_else(|| joints.rig_rest(joint)).unwrap_or(Transform::IDENTITY);
        for track in tracks.iter().filter(|track| track.joint == joint) {
            let value = track.value_at(time);
            match track.channel {
                Channel::Translation => local.translation = Vec3::from_slice(&value),
                Channel::Rotation => local.rotation = Quat::from_array(value),
                Channel::Scale => local.scale = Vec3::from_slice(&value),
            }
        }
        affine::widen(&local.to_affine())
    }
}

fn channel_of(local: &Transform, channel: Channel) -> Vec4 {
    match channel {
        Channel::Translation => local.translation.extend(0.0),
        Channel::Rotation => local.rotation.into(),
        Channel::Scale => local.scale.extend(0.0),
    }
}

/// The times of all keys, with more between sparse ones. A time at which a track jumps is listed twice.
fn sample_times(tracks: &[Track]) -> Vec<f64> {
    let moving: Vec<Track> = tracks.iter().filter(|track| !track.is_constant()).cloned().collect();
    let jumping: Vec<&Track> = moving.iter().filter(|track| track.jumps()).collect();
    let mut times: Vec<f64> = Vec::new();
    for time in key_times(&moving) {
        if let Some(&last) = times.last().filter(|&&last| time - last > LONGEST_FRAME) {
            let steps = ((time - last) * SAMPLES_PER_SECOND).round().min(MAX_SAMPLES_BETWEEN_KEYS);
            times.extend((1..steps as u32).map(|step| last + (time - last) * f64::from(step) / steps));
        }
        if jumping.iter().any(|track| track.value_at(time.next_down()) != track.value_at(time)) {
            times.push(time);
        }
        times.push(time);
    }
    times
}
