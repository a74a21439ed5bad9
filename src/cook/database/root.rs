//! Chooses a take's root motion: its own if that is usable, or else a smooth one that is derived from the body.

use super::body::{Figure, place};
use super::calibration::{extremities, is_t_pose};
use crate::asset::root_smoothing::smoothed;
use crate::asset::{Clip, RootKey, RootTrack};
use crate::error::Result;
use crate::math::ground::{GroundPose, direction, heading, turned, wrapped};
use crate::math::{RootTransform, affine, quat, rotation};
use crate::pose::Pose;
use glam::{Vec2, Vec3, Vec3Swizzles};
use std::f32::consts::FRAC_PI_2;
use std::ops::Range;
use std::sync::Arc;

/// The standard deviation of the filter, in seconds. A longer one would blur starts and stops.
const SMOOTHING: f64 = 0.2;
/// A clip's own root must stay within so many leg lengths of its hips, and on average within so many radians.
const FURTHEST: f32 = 0.6;
const WIDEST: f32 = 1.0;
/// It is no more than a copy of the hips if it has this share of their acceleration.
const COPIED_SHARE: f32 = 0.5;

/// What one frame tells about the root. All is where the clip's root motion has carried it.
pub(super) struct Posture {
    pub(super) time: f64,
    /// The ground below the hips, and the turn of the hips and the shoulders from rest.
    pub(super) body: GroundPose,
    /// The motion of all that lies above the hips.
    own_root: GroundPose,
    pub(super) extremities: Vec<Vec3>,
    pub(super) is_t_pose: bool,
}

/// How a joint has turned about the vertical since rest.
fn turn_of(figure: &Figure, pose: &Pose, joint: usize) -> f32 {
    let [now, rest] = [pose.in_character(Some(joint)), figure.rest[joint]].map(|it| rotation::of_matrix(&it));
    let left = direction(figure.body.forward + FRAC_PI_2);
    let left_now = quat::rotate(quat::mul(now, rest.conjugate()), Vec3::new(left.x, 0.0, left.y));
    heading(left_now.xz()) - heading(left)
}

impl Posture {
    /// Those of `intervals + 1` evenly spaced times.
    pub(super) fn all(figure: &Figure, clip: &Arc<Clip>, intervals: usize) -> Result<Vec<Self>> {
        let times = (0..=intervals).map(|at| clip.duration() * (at as f64 / intervals as f64));
        figure.sample(clip, times, |pose, time| {
            let root =
                clip.notes().root_motion.as_ref().map_or(RootTransform::IDENTITY, |track| track.at(time));
            let across =
                |&[left, right]: &[usize; 2]| (place(pose, left) - place(pose, right)).normalize_or_zero();
            let heading = match figure.girdles.is_empty() {
                true => turn_of(figure, pose, figure.hips),
                false => {
                    heading(figure.girdles.iter().map(across).sum::<Vec3>().xz())
                        - FRAC_PI_2
                        - figure.body.forward
                }
            };
            let body = GroundPose { position: place(pose, figure.hips).xz(), heading };
            let above =
                figure.rig.skeleton().parent(figure.hips).map_or_else(GroundPose::default, |parent| {
                    let heading = turn_of(figure, pose, parent);
                    let at_rest = Vec3::from(affine::point(&figure.rest[parent], Default::default())).xz();
                    GroundPose { position: place(pose, parent).xz() - turned(at_rest, heading), heading }
                });
            let [body, own_root] = [body, above].map(|step| GroundPose::of(&root).then(step));
            Self {
                time,
                body,
                own_root,
                extremities: extremities(figure, pose, &root),
                is_t_pose: is_t_pose(figure, pose),
            }
        })
    }
}

/// The sum of a path's second differences.
fn roughness(frames: &[Posture], path: impl Fn(&Posture) -> Vec2) -> f32 {
    frames.array_windows().map(|[a, b, c]| (path(a) + path(c)).distance(2.0 * path(b))).sum()
}

fn is_own_root_usable(figure: &Figure, clip: &Clip, frames: &[Posture], loops: bool) -> bool {
    let is_near = frames
        .iter()
        .all(|it| it.own_root.position.distance(it.body.position) < FURTHEST * figure.leg_length);
    let turns: f32 = frames.iter().map(|it| wrapped(it.own_root.heading - it.body.heading).abs()).sum();
    let moves = frames.iter().any(|it| it.own_root.position.distance(frames[0].own_root.position) > 1e-3);
    let is_smooth = roughness(frames, |it| it.own_root.position)
        <= COPIED_SHARE * roughness(frames, |it| it.body.position);
    let is_meant = clip.notes().root_motion.is_some() || if moves { is_smooth } else { loops };
    is_near && turns < WIDEST * frames.len() as f32 && is_meant
}

fn key(time: f64, pose: GroundPose) -> RootKey {
    let RootTransform { translation, rotation } = pose.transform();
    RootKey { time, shift: translation.as_vec3(), turn: rotation.as_quat() }
}

/// The root of the frames. Each part is smoothed alone.
pub(super) fn choose(
    figure: &Figure,
    clip: &Clip,
    (frames, parts): (&[Posture], &[Range<usize>]),
    loops: bool,
) -> Result<RootTrack> {
    let is_derived = !is_own_root_usable(figure, clip, frames, loops);
    let mut keys: Vec<_> =
        frames.iter().map(|it| key(it.time, if is_derived { it.body } else { it.own_root })).collect();
    for part in parts.iter().filter(|_| is_derived) {
        let Posture { time: start, body: origin, .. } = frames[part.start];
        let raw: Vec<_> =
            frames[part.clone()].iter().map(|it| key(it.time - start, origin.to(it.body))).collect();
        for (out, smooth) in keys[part.clone()].iter_mut().zip(smoothed(&raw, loops, SMOOTHING)) {
            let step =
                RootTransform { translation: smooth.shift.as_dvec3(), rotation: smooth.turn.as_dquat() };
            *out = key(out.time, origin.then(GroundPose::of(&step)));
        }
    }
    RootTrack::new(keys, Vec3::ZERO)
}
