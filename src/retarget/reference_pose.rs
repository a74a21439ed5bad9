//! The standing pose in which two rigs count as alike.
//!
//! It is normally the rest pose. Motion capture files often have none worth the name, so their clips supply it:
//! each joint's axes are found from the directions that its bones and hinges have on average.

use super::plan::snap_to_axis;
use super::{place, position};
use crate::anatomy::{Anatomy, Limb};
use crate::asset::Rig;
use crate::error::Result;
use crate::math::{affine, quat, rotation};
use crate::pose::{PlayMode, Playhead, PlayheadOptions, Pose, PoseOptions};
use crate::sort;
use glam::{Affine3A, Mat3, Quat, Vec3};
use std::sync::Arc;

const SAMPLES: usize = 256;
/// The share of the samples, those with the lowest ankle, in which a foot counts as flat on the ground.
const PLANTED_SHARE: f32 = 0.3;
/// The cosine of the widest angle at which an average direction is taken to mean one of the joint's own axes.
const SNAP_COSINE: f32 = 0.9;
/// The cosine of the widest angle from the vertical at which a leg's foot is trusted to be flat at rest.
const SPLAY_COSINE: f32 = 0.975;

/// Each joint in Y-up metres.
type Placed = Vec<Affine3A>;

pub(super) fn reference_pose(rig: &Arc<Rig>, anatomy: &Anatomy) -> Result<Placed> {
    let rest = rig.placed_rest();
    let legs = anatomy.pair(|side| side.leg.whole()).filter(|_| !anatomy.is_quadruped);
    let Some((legs, [hips, _])) = legs.zip(anatomy.hips) else { return Ok(rest) };
    let stands = is_standing(&rest, anatomy, legs);
    let has_flat_foot = |&[hip, _, ankle]: &[usize; 3]| {
        let leg = between(&rest, ankle, hip);
        leg.normalize_or_zero().y > SPLAY_COSINE && (0.0..=0.5 * leg.y).contains(&position(&rest[ankle]).y)
    };
    if stands && legs.iter().all(has_flat_foot) {
        return Ok(rest);
    }
    let samples = sample_clips(rig)?;
    if samples.is_empty() {
        return Ok(rest);
    }

    let mut solver = Solver { samples: &samples, rotations: vec![None; rest.len()] };
    let is_upright =
        legs.iter().all(|&[hip, _, ankle]| between(&rest, ankle, hip).normalize_or_zero().y > 0.7);
    if stands && is_upright {
        anatomy.sides.iter().for_each(|side| solver.level_foot(&side.leg, &rest));
    } else if stands {
        // It only lies on its back, which needs no clip to correct.
        return Ok(rest);
    } else {
        solver.t_pose(anatomy, hips, legs);
    }
    let mut placed = solver.posed(rig);
    // It stands as high as it does in its clips.
    let ankle = legs[0][2];
    let planted = solver.planted(ankle);
    let height = position(&planted[planted.len() / 2][ankle]).y;
    if (0.0..=0.25 * between(&placed, ankle, legs[0][0]).length()).contains(&height) {
        let lift = height - position(&placed[ankle]).y;
        let body = rig.skeleton().joint_count();
        let moves =
            |joint: &usize| *joint == hips || !rig.skeleton().lineage(hips).any(|above| above == *joint);
        (0..body).filter(moves).for_each(|joint| placed[joint].translation.y += lift);
    }
    Ok(placed)
}

/// For a biped that does not stand on the ground at rest, a rig without clips whose rest pose does.
#[cfg(feature = "cook")]
pub(crate) fn standing_rig(rig: &Arc<Rig>) -> Option<Arc<Rig>> {
    /// The least and the greatest height of a standing ankle, in leg lengths.
    const ANKLE_HEIGHTS: [f32; 2] = [0.05, 0.25];
    let (anatomy, rest, skeleton) = (Anatomy::of(rig), rig.placed_rest(), rig.skeleton());
    let legs = anatomy.pair(|side| side.leg.whole()).filter(|_| !anatomy.is_quadruped)?;
    let is_on_ground = |&[hip, _, ankle]: &[usize; 3]| {
        (0.0..=0.5 * between(&rest, ankle, hip).y).contains(&position(&rest[ankle]).y)
    };
    if is_standing(&rest, &anatomy, legs) && legs.iter().all(is_on_ground) {
        return None;
    }
    let (mut placed, [hip, _, ankle]) = (reference_pose(rig, &anatomy).ok()?, legs[0]);
    // If the clips are not on the ground either, the foot's own shape gives the ankle's height.
    let [lowest, highest] = ANKLE_HEIGHTS.map(|share| share * between(&placed, ankle, hip).length());
    let height = position(&placed[ankle]).y;
    if !(0.0..=highest).contains(&height) {
        let above_toe = anatomy.sides[0].leg.toe.map_or(0.0, |toe| between(&placed, toe, ankle).y);
        placed
            .iter_mut()
            .for_each(|joint| joint.translation.y += above_toe.max(lowest).min(highest) - height);
    }
    let local = |(joint, own): (usize, &Affine3A)| {
        let parent = skeleton.parent(joint).map_or(rig.placement(), |parent| placed[parent]);
        super::reparent::relative(&parent, own).unwrap_or(skeleton.rest_pose()[joint])
    };
    rig.with_rest_pose(&Vec::from_iter(placed.iter().enumerate().map(local))).ok()
}

fn between(pose: &[Affine3A], from: usize, to: usize) -> Vec3 {
    position(&pose[to]) - position(&pose[from])
}

/// Whether the trunk is in line with the legs, the shoulders with the hips, and the feet side by side.
fn is_standing(pose: &[Affine3A], anatomy: &Anatomy, [left, right]: [[usize; 3]; 2]) -> bool {
    let (up, across) = (
        between(pose, left[2], left[0]) + between(pose, right[2], right[0]),
        between(pose, right[0], left[0]),
    );
    let agrees = |a: Vec3, b: Vec3| a.dot(b) >= 0.8 * a.length() * b.length();
    let stride = between(pose, right[2], left[2]).reject_from_normalized(across.normalize_or_zero());
    let top = anatomy.head.or(anatomy.chest);
    let shoulders = anatomy.pair(|side| side.arm.joints[0]);
    top.is_none_or(|top| agrees(between(pose, left[0], top) + between(pose, right[0], top), up))
        && shoulders.is_none_or(|[left, right]| agrees(between(pose, right, left), across))
        && stride.length() <= 0.125 * up.length()
}

fn sample_clips(rig: &Arc<Rig>) -> Result<Vec<Placed>> {
    let clips: Vec<_> = rig.clips().iter().filter(|clip| !clip.is_additive()).take(SAMPLES).collect();
    let (mut pose, mut samples) = (Pose::new(rig, PoseOptions::default())?, Vec::new());
    for clip in &clips {
        let options = PlayheadOptions { mode: PlayMode::Once, ..PlayheadOptions::default() };
        let (mut playhead, count) = (Playhead::new(rig, clip, options)?, SAMPLES / clips.len());
        for at in 0..count {
            playhead.seek(clip.duration() * (at as f64 + 0.5) / count as f64)?;
            pose.sample(&playhead)?;
            let mut placed = Vec::new();
            place(rig, pose.local_transforms(), &mut placed);
            samples.push(placed);
        }
    }
    Ok(samples)
}

struct Solver<'a> {
    samples: &'a [Placed],
    /// The rotation of each joint that does not keep its local rest rotation.
    rotations: Vec<Option<Quat>>,
}

/// The mean of a direction, in a joint's own space.
fn mean<'a>(
    poses: impl IntoIterator<Item = &'a Placed>,
    joint: usize,
    direction: impl Fn(&Placed) -> Vec3,
) -> Vec3 {
    let local = |pose: &Placed| quat::rotate(rotation::of_matrix(&pose[joint]).conjugate(), direction(pose));
    poses.into_iter().map(local).sum::<Vec3>().normalize_or_zero()
}

impl<'a> Solver<'a> {
    /// The samples in which an ankle is lowest.
    fn planted(&self, ankle: usize) -> Vec<&'a Placed> {
        let mut poses: Vec<&Placed> = self.samples.iter().collect();
        sort::by(&mut poses, |a, b| a[ankle].translation.y.total_cmp(&b[ankle].translation.y));
        poses.truncate((poses.len() as f32 * PLANTED_SHARE).ceil() as usize);
        poses
    }

    /// Turns a joint so that a local direction points one way, and a second one as nearly as possible another way.
    fn orient(&mut self, joint: usize, [primary, secondary]: [[Vec3; 2]; 2]) {
        let (aimed, axis) = (rotation::arc(primary[0], primary[1], Vec3::Y), primary[1]);
        let [own, wanted] =
            [quat::rotate(aimed, secondary[0]), secondary[1]].map(|it| it.reject_from_normalized(axis));
        self.rotations[joint] = Some(quat::mul(rotation::arc(own, wanted, axis), aimed));
    }

    /// Tilts a foot as it is when planted, and keeps the way that it points.
    fn level_foot(&mut self, leg: &Limb, rest: &Placed) {
        let Some(ankle) = leg.joints[2] else { return };
        let at_rest = rotation::of_matrix(&rest[ankle]);
        let up = quat::rotate(at_rest, mean(self.planted(ankle), ankle, |_| Vec3::Y));
        self.rotations[ankle] = Some(quat::mul(rotation::arc(up, Vec3::Y, Vec3::X), at_rest));
    }

    /// Upright and facing +Z, with the arms out and the palms down.
    fn t_pose(&mut self, anatomy: &Anatomy, hips: usize, legs: [[usize; 3]; 2]) {
        let (samples, thighs) = (self.samples, legs.map(|leg| leg[0]));
        let shoulders = anatomy.pair(|side| side.arm.joints[0]).unwrap_or(thighs);
        let across =
            |pose: &Placed, [left, right]: [usize; 2]| between(pose, right, left).normalize_or_zero();
        let up = |joint| mean(samples, joint, |_| Vec3::Y);
        let left = |joint, share: f32| {
            mean(samples, joint, |pose| across(pose, thighs).lerp(across(pose, shoulders), share))
        };

        self.orient(hips, [[left(hips, 0.0), Vec3::X], [snap_to_axis(up(hips), SNAP_COSINE), Vec3::Y]]);
        let above: Vec<usize> = [&anatomy.spine[..], &anatomy.neck, anatomy.head.as_slice()].concat();
        for (at, &joint) in anatomy.spine.iter().enumerate() {
            let bone = above.get(at + 1).map(|&next| mean(samples, joint, |pose| between(pose, joint, next)));
            let bone = bone.filter(|bone| *bone != Vec3::ZERO).unwrap_or_else(|| up(joint));
            let share = (at + 1) as f32 / anatomy.spine.len() as f32;
            self.orient(joint, [[bone, Vec3::Y], [snap_to_axis(left(joint, share), SNAP_COSINE), Vec3::X]]);
        }
        for &joint in &above[anatomy.spine.len()..] {
            // A head may be turned to one side for a whole take.
            self.orient(joint, [[up(joint), Vec3::Y], [snap_to_axis(left(joint, 1.0), 0.75), Vec3::X]]);
        }

        for (side, sign) in anatomy.sides.iter().zip([1.0, -1.0]) {
            if let Some(clavicle) = side.arm.girdle {
                self.orient(clavicle, [[left(clavicle, 1.0), Vec3::X], [up(clavicle), Vec3::Y]]);
            }
            self.straighten(&side.arm, Vec3::X * sign, Vec3::NEG_Y * sign);
            self.straighten(&side.leg, Vec3::NEG_Y, Vec3::X);
            if let Some((ankle, toe)) = side.leg.joints[2].zip(side.leg.toe) {
                let sole = snap_to_axis(mean(self.planted(ankle), ankle, |_| Vec3::Y), SNAP_COSINE);
                self.orient(
                    ankle,
                    [[sole, Vec3::Y], [mean(samples, ankle, |pose| between(pose, ankle, toe)), Vec3::Z]],
                );
            }
        }
    }

    /// Points a limb along `direction`, with its elbow or knee bending about `hinge`.
    fn straighten(&mut self, limb: &Limb, direction: Vec3, hinge: Vec3) {
        let Some([top, middle, end]) = limb.whole() else { return };
        let bend = |pose: &Placed| between(pose, top, middle).cross(between(pose, middle, end));
        for (joint, [from, to]) in [(top, [top, middle]), (middle, [middle, end]), (end, [middle, end])] {
            let bone = mean(self.samples, joint, |pose| between(pose, from, to));
            let bone = if joint == end { snap_to_axis(bone, SNAP_COSINE) } else { bone };
            self.orient(
                joint,
                [[bone, direction], [snap_to_axis(mean(self.samples, joint, bend), SNAP_COSINE), hinge]],
            );
        }
    }

    fn posed(&self, rig: &Rig) -> Placed {
        let mut placed: Placed = Vec::with_capacity(self.rotations.len());
        for (joint, (rest, wanted)) in rig.skeleton().rest_pose().iter().zip(&self.rotations).enumerate() {
            let parent = rig.skeleton().parent(joint).map_or(rig.placement(), |parent| placed[parent]);
            let mut model = affine::mul(&parent, &rest.to_affine());
            if let Some(wanted) = wanted {
                let turn = Mat3::from_quat(quat::mul(*wanted, rotation::of_matrix(&model).conjugate()));
                model.matrix3 = affine::mul(&Affine3A::from_mat3(turn), &model).matrix3;
            }
            placed.push(model);
        }
        placed
    }
}
