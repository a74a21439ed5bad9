//! Finds what in a take is not motion: cuts, and the T-pose in which a performer is calibrated.

use super::body::{Figure, place};
use super::root::Posture;
use crate::math::RootTransform;
use crate::pose::Pose;
use glam::Vec3;
use std::ops::Range;

/// At a cut, a joint's step differs by more than so many leg lengths from the steps before and after it.
const CUT_STEP: f32 = 0.2;
/// The cosine of the widest angle between an arm and the shoulders' line in a T-pose.
const T_POSE_COSINE: f32 = 0.94;
/// The frames in which a performer lowers the arms.
const LOWERING_FRAMES: usize = 20;
/// The fewest frames of a part that is worth playing.
pub(super) const SHORTEST_PART: usize = 10;

/// The ends of the limbs and the hips, where the root motion has carried them.
pub(super) fn extremities(figure: &Figure, pose: &Pose, root: &RootTransform) -> Vec<Vec3> {
    let joints =
        figure.body.feet.iter().map(|&ankle| ankle as usize).chain(figure.arms.iter().map(|arm| arm[1]));
    let carried = |joint| (root.translation + root.rotation * place(pose, joint).as_dvec3()).as_vec3();
    joints.chain([figure.hips]).map(carried).collect()
}

pub(super) fn is_t_pose(figure: &Figure, pose: &Pose) -> bool {
    let [left, right] = figure.arms[..] else { return false };
    let across = (place(pose, left[0]) - place(pose, right[0])).with_y(0.0).normalize_or_zero();
    let along =
        |[shoulder, wrist]: [usize; 2]| (place(pose, wrist) - place(pose, shoulder)).normalize_or_zero();
    along(left).dot(across) > T_POSE_COSINE && along(right).dot(across) < -T_POSE_COSINE
}

/// The runs of frames that play without a cut, and without a T-pose that is held at either end of the take.
pub(super) fn usable_parts(figure: &Figure, frames: &[Posture]) -> Vec<Range<usize>> {
    let step = |at: usize, joint: usize| frames[at + 1].extremities[joint] - frames[at].extremities[joint];
    let is_cut_after = |at: usize| {
        let neighbours = [at.checked_sub(1), Some(at + 1).filter(|next| next + 1 < frames.len())];
        (0..frames[at].extremities.len()).any(|joint| {
            let changes =
                neighbours.into_iter().flatten().map(|other| step(at, joint).distance(step(other, joint)));
            // The step beside a cut differs from it just as much, but it is the shorter one.
            let change = changes.reduce(f32::min).unwrap_or(0.0).min(step(at, joint).length());
            change > CUT_STEP * figure.leg_length
        })
    };
    let cuts: Vec<usize> = (1..frames.len()).filter(|&at| is_cut_after(at - 1)).collect();

    let held = |count: usize, border: usize| match count {
        0 => 0,
        // The arms of this take are not animated, or are held out for another reason.
        _ if 2 * count > frames.len() => 0,
        _ if cuts.contains(&border) => count,
        _ => count + LOWERING_FRAMES,
    };
    let leading = frames.iter().take_while(|frame| frame.is_t_pose).count();
    let trailing = frames.iter().rev().take_while(|frame| frame.is_t_pose).count();
    let is_still = |frame: &Posture| {
        let mut joints = frame.extremities.iter().zip(&frames[0].extremities);
        joints.all(|(now, first)| now.distance(*first) < CUT_STEP * figure.leg_length)
    };
    if leading == frames.len() && frames.iter().all(is_still) {
        return Vec::new();
    }
    let (first, end) =
        (held(leading, leading), frames.len().saturating_sub(held(trailing, frames.len() - trailing)));
    let borders = [&[0], &cuts[..], &[frames.len()]].concat();
    let parts = borders.array_windows().map(|&[from, to]| from.max(first)..to.min(end));
    parts.filter(|part| part.len() >= SHORTEST_PART).collect()
}
