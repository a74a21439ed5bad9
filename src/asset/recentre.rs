//! Moves a clip along the ground and turns it, so that it starts where the rest pose stands.

use super::clip::{Clip, ClipMetadata};
use super::metadata::ClipNotes;
use super::rig::Rig;
use super::root_extraction::{Extractor, STILL};
use super::root_track::{RootKey, RootTrack};
use crate::error::{Result, require_index};
use crate::math::{quat, rotation};
use glam::{Quat, Vec3};
use std::sync::Arc;

impl Clip {
    /// The clip with its hips starting over their place in `standing`, which has the rig's joints, and facing as they
    /// do there unless it `keeps_heading`. The `thighs` show the heading; without them the hips' own rotation does.
    pub(crate) fn recentred(
        &self,
        [rig, standing]: [&Rig; 2],
        hips: Option<usize>,
        thighs: Option<[usize; 2]>,
        keeps_heading: bool,
    ) -> Result<Arc<Self>> {
        let (skeleton, count) = (rig.skeleton(), rig.skeleton().joint_count());
        require_index(0, count, "joint")?;
        self.require_kind(false)?;
        let mut keys = Extractor { clip: self, rig, tracks: self.tracks_on(skeleton) };
        let [rest, stance] =
            [rig, standing].map(|rig| Extractor { clip: self, rig, tracks: vec![[None, None, None]; count] });
        let hips = hips.or_else(|| keys.find_hips(None)).unwrap_or(0);
        let place = |pose: &Extractor, joint: usize| pose.placed(joint, 0.0).0;

        let body = (hips..count).filter(|&joint| skeleton.lineage(joint).any(|above| above == hips));
        let size = body.map(|joint| place(&stance, joint).distance(place(&stance, hips))).fold(0.0, f32::max);
        // Some captures have their first frame as the rest pose, anywhere on the stage.
        let goal = Some(place(&stance, hips).with_y(0.0)).filter(|goal| goal.length() <= size);
        let (start, goal) = (place(&keys, hips).with_y(0.0), goal.unwrap_or(Vec3::ZERO));
        let [from, to] = [&stance, &keys].map(|pose| match thighs {
            Some([left, right]) => place(pose, left) - place(pose, right),
            None => {
                let turn = quat::mul(pose.placed(hips, 0.0).1, stance.placed(hips, 0.0).1.conjugate());
                quat::rotate(turn, Vec3::X)
            }
        });
        let turn = match keeps_heading {
            true => Quat::IDENTITY,
            false => rotation::arc(from.with_y(0.0), to.with_y(0.0), Vec3::Y),
        };
        let offset = RootTrack::new(vec![RootKey { time: 0.0, shift: start - goal, turn }], goal)?;

        // A root that stays behind is left alone, or a blend with another clip would swing the body round it.
        let goes_along = |&joint: &usize| {
            let is_moved =
                !keys.stands_still(joint) || place(&keys, joint).distance(place(&rest, joint)) > STILL;
            is_moved && place(&keys, joint).with_y(0.0).distance(start) <= size
        };
        let top = skeleton.lineage(hips).filter(goes_along).last().unwrap_or(hips);
        // Loose feet and IK targets must keep their places beside the body.
        let is_loose = |joint: usize| {
            keys.translates(joint) || place(&keys, joint).distance(place(&rest, joint)) > STILL
        };
        for joint in keys.topmost_beside(top, is_loose).into_iter().chain([top]) {
            let (times, interpolation) = keys.key_times(joint);
            keys.subtract(joint, &offset, &times, interpolation)?;
        }

        let undo = turn.conjugate();
        let turned = |key: &RootKey| RootKey {
            time: key.time,
            shift: quat::rotate(undo, key.shift),
            turn: quat::normalize(quat::mul(quat::mul(undo, key.turn), turn)),
        };
        let moved = |track: &RootTrack| {
            let pivot = goal + quat::rotate(undo, track.pivot() - start);
            RootTrack::new(track.keys().iter().map(turned).collect(), pivot)
        };
        let root_motion = self.notes().root_motion.as_ref().map(moved).transpose()?;
        let notes = ClipNotes { root_motion, ..self.notes().clone() };
        self.rebuilt(skeleton, keys.tracks, ClipMetadata { notes: notes.into(), ..self.metadata().clone() })
    }
}
