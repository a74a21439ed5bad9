//! Stride warping and orientation warping: lengthens or shortens the steps of a pose, and turns them to another
//! direction of travel.
//!
//! The feet get the same scale and turn as the root's motion, so a foot that stood still in the clip stays still. The
//! work is done in the character's space, which is Y-up metres.

use crate::asset::{Rig, Skeleton};
use crate::math::{Channel, JointGroup, LANES, affine, quat};
use arrayvec::ArrayVec;
use glam::{Affine3A, Quat, Vec3};

pub(crate) const MAX_LEGS: usize = 8;
/// Of the length that an animated leg has left before it is straight, a warp takes this share freely, and eases into
/// as much again. So a knee neither locks nor stops suddenly.
const FREE_REACH: f32 = 0.4;
/// How far a foot is from beneath its hip at the end of an ordinary step, as a share of the leg's length.
const HALF_STEP: f32 = 0.4;
/// The same for the longest step that the pelvis sinks for.
const LONGEST_HALF_STEP: f32 = 0.6;
/// A knee that is nearer than this share of its thigh to the line from hip to ankle counts as straight. The side that
/// it is on is then no more than the clip's error.
const STRAIGHT_KNEE: f32 = 0.01;

/// What a list asks of the legs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LegWarp {
    /// Multiplies the steps along the direction in which the clips travel.
    pub(crate) stride: f32,
    /// That direction, and the turn to add to it, in radians about +Y from +Z.
    pub(crate) heading: f32,
    pub(crate) angle: f32,
}

#[derive(Debug)]
struct Leg {
    /// The hip, the knee and the ankle.
    joints: [usize; 3],
    /// The ball of the foot, in the ankle's space and where it is at rest. It stays still longest while a foot rolls.
    ball: Vec3,
    ball_at_rest: Vec3,
}

/// The joints that a warp moves.
#[derive(Debug)]
pub(crate) struct Legs {
    placement: Affine3A,
    pelvis: usize,
    /// The point on the ground about which the body turns.
    pivot: Vec3,
    /// To the left of the way that the toes point at rest.
    left: Vec3,
    legs: Vec<Leg>,
    /// From the pelvis's child up to the chest. They share out the turn that keeps the chest's facing.
    spine: Vec<usize>,
    pelvis_share: f32,
    /// At rest: the first leg's length, its ankle's height, and its hip's distance from the pivot along the ground.
    length: f32,
    ankle_height: f32,
    hip_offset: f32,
}

/// A leg as the animation has it.
struct PosedLeg {
    /// The spaces of its three joints' parents, and those joints' places.
    parents: [Affine3A; 3],
    places: [Vec3; 3],
    /// Where its ankle is to go.
    target: Vec3,
}

fn local(pose: &[JointGroup], joint: usize) -> Affine3A {
    pose[joint / LANES].get(joint % LANES).to_affine()
}

/// The space of a joint's parent, given the space of an ancestor. With `None`, `space` is the model's.
fn parent_space(
    skeleton: &Skeleton,
    pose: &[JointGroup],
    joint: usize,
    (ancestor, space): (Option<usize>, &Affine3A),
) -> Affine3A {
    let between = skeleton.lineage(joint).skip(1).take_while(|&above| Some(above) != ancestor);
    let below = between.map(|above| local(pose, above)).reduce(|below, above| affine::mul(&above, &below));
    below.map_or(*space, |below| affine::mul(space, &below))
}

fn yaw(angle: f32) -> Quat {
    let (sine, cosine) = libm::sincosf(0.5 * angle);
    Quat::from_xyzw(0.0, sine, 0.0, cosine)
}

/// The shortest turn from one direction to another. Opposite directions give no turn.
fn arc(from: Vec3, to: Vec3) -> Quat {
    let halfway = Quat::from_vec4(
        from.cross(to).extend((from.length_squared() * to.length_squared()).sqrt() + from.dot(to)),
    );
    if quat::dot(halfway, halfway) > 1e-20 { quat::normalize(halfway) } else { Quat::IDENTITY }
}

/// Turns a joint about the character's axes. `parent` is the space of its parent, which may be scaled or mirrored.
fn turn_joint(pose: &mut [JointGroup], joint: usize, parent: &Affine3A, turn: Quat) {
    let [x, y, z] = [parent.x_axis, parent.y_axis, parent.z_axis].map(Vec3::from);
    let axis = Vec3::new(x.dot(turn.xyz()), y.dot(turn.xyz()), z.dot(turn.xyz())).normalize_or_zero();
    let turn = Quat::from_vec4((axis * turn.xyz().length().copysign(x.dot(y.cross(z)))).extend(turn.w));
    let (group, lane) = (&mut pose[joint / LANES], joint % LANES);
    let rotation = quat::mul(turn, Quat::from_array(group.channel(lane, Channel::Rotation)));
    quat::unit(rotation)
        .into_iter()
        .for_each(|rotation| group.set_channel(lane, Channel::Rotation, rotation.into()));
}

impl PosedLeg {
    /// How far from its hip its ankle goes, if the target is at `wanted`.
    fn softened(&self, wanted: f32) -> f32 {
        let [hip, knee, ankle] = self.places;
        let animated = hip.distance(ankle);
        let room = FREE_REACH * (hip.distance(knee) + knee.distance(ankle) - animated).max(0.0);
        let excess = wanted - animated - room;
        if excess > 0.0 { animated + room + room * excess / (excess + room) } else { wanted }
    }

    /// The turns of its thigh and its shin that take its ankle to the target, after `turn` has turned the whole leg.
    fn reach(&self, hip: Vec3, turn: Quat, left: Vec3) -> [Quat; 2] {
        let [thigh, shin] = [1, 2].map(|end| quat::rotate(turn, self.places[end] - self.places[end - 1]));
        let (way, [upper, lower]) = (self.target - hip, [thigh.length(), shin.length()]);
        let distance = self.softened(way.length()).max((upper - lower).abs().max(1e-6));
        let (swing, along) = (arc(thigh + shin, way), way.normalize_or_zero());
        let [thigh, shin] = [thigh, shin].map(|bone| quat::rotate(swing, bone));
        // A straight knee bends forwards.
        let side = thigh - along * thigh.dot(along);
        let push = 2.0 * (STRAIGHT_KNEE * upper - side.length()).max(0.0);
        let side = (side + along.cross(quat::rotate(turn, left)) * push).normalize_or_zero();
        let depth = (distance * distance + upper * upper - lower * lower) / (2.0 * distance);
        let knee = along * depth + side * (upper * upper - depth * depth).max(0.0).sqrt();
        let swung = quat::mul(swing, turn);
        [quat::mul(arc(thigh, knee), swung), quat::mul(arc(shin, along * distance - knee), swung)]
    }
}

impl Legs {
    /// Each leg is a hip, a knee and an ankle, each below the one before. The pelvis is the joint from which all hips
    /// hang. Without a chest, the pelvis does not turn.
    pub(crate) fn new(
        rig: &Rig,
        legs: &[[usize; 3]],
        chest: Option<(usize, f32)>,
    ) -> Result<Self, &'static str> {
        let (skeleton, placement) = (&**rig.skeleton(), rig.placement());
        let is_below =
            |joint: usize, above: usize| skeleton.lineage(joint).skip(1).any(|other| other == above);
        let mut candidates = legs.iter().take(1).flat_map(|&[hip, ..]| skeleton.lineage(hip));
        let pelvis = candidates.find(|&joint| legs.iter().all(|&[hip, ..]| is_below(hip, joint)));
        let pelvis = pelvis.ok_or("warping needs `leg` statements whose hips hang from one joint")?;
        let at_rest = |joint: usize, point: Vec3| {
            let parent = parent_space(skeleton, &skeleton.rest_groups, joint, (None, &placement));
            Vec3::from(affine::point(
                &affine::mul(&parent, &local(&skeleton.rest_groups, joint)),
                point.into(),
            ))
        };
        let leg = |&joints: &[usize; 3]| {
            let toe = (0..skeleton.joint_count()).find(|&joint| skeleton.parent(joint) == Some(joints[2]));
            let ball = toe.map_or(Vec3::ZERO, |toe| skeleton.rest_pose()[toe].translation);
            Leg { joints, ball, ball_at_rest: at_rest(joints[2], ball) }
        };
        let mut spine: Vec<_> = chest
            .iter()
            .flat_map(|&(chest, _)| skeleton.lineage(chest))
            .take_while(|&joint| joint != pelvis)
            .collect();
        spine.reverse();
        let carries_a_leg = |joint: usize| legs.iter().any(|&[.., ankle]| is_below(ankle, joint));
        if chest.is_some_and(|(chest, _)| !is_below(chest, pelvis) || carries_a_leg(spine[0])) {
            return Err("the chest must be on a branch of the pelvis that has no leg");
        }
        let (pivot, pelvis_share) =
            (at_rest(pelvis, Vec3::ZERO).with_y(0.0), chest.map_or(0.0, |(_, share)| share));
        let [hip, knee, ankle] = legs[0].map(|joint| at_rest(joint, Vec3::ZERO));
        let legs: Vec<_> = legs.iter().map(leg).collect();
        let toes: Vec3 = legs.iter().map(|leg| leg.ball_at_rest - at_rest(leg.joints[2], Vec3::ZERO)).sum();
        let left = Vec3::Y.cross(toes);
        Ok(Self {
            placement,
            pelvis,
            pivot,
            left: if left.length() > 0.1 * toes.length() { left.normalize_or(Vec3::X) } else { Vec3::X },
            legs,
            spine,
            pelvis_share,
            length: hip.distance(knee) + knee.distance(ankle),
            ankle_height: ankle.y,
            hip_offset: hip.with_y(0.0).distance(pivot),
        })
    }

    /// A layer's weight in this joint counts as its weight in the legs.
    pub(crate) fn first_hip(&self) -> usize {
        self.legs[0].joints[0]
    }

    /// How far the pelvis sinks so that the legs span longer steps, or steps that the hips have not turned to. It does
    /// not follow the feet, which would make it jolt at each step. A body that crouches has length to spare.
    fn pelvis_drop(&self, warp: LegWarp, hip_height: f32) -> f32 {
        let twist = libm::sinf(warp.angle * (1.0 - self.pelvis_share)).abs();
        let half_step = HALF_STEP * warp.stride + twist * self.hip_offset / self.length;
        let height = |half_step: f32| (1.0 - half_step * half_step).sqrt();
        let drop = height(HALF_STEP) - height(half_step.clamp(HALF_STEP, LONGEST_HALF_STEP));
        let upright = (((hip_height - self.ankle_height) / self.length - 0.6) / 0.3).clamp(0.0, 1.0);
        drop * self.length * (upright * upright * (3.0 - 2.0 * upright))
    }

    #[inline(never)]
    pub(super) fn warp(&self, skeleton: &Skeleton, warp: LegWarp, pose: &mut [JointGroup]) {
        let above = parent_space(skeleton, pose, self.pelvis, (None, &self.placement));
        let Some(to_above) = affine::invert(&above) else { return };
        let pelvis = affine::mul(&above, &local(pose, self.pelvis));
        let (turn, pelvis_turn) = (yaw(warp.angle), yaw(warp.angle * self.pelvis_share));
        let turned = |point: Vec3| self.pivot + quat::rotate(turn, point - self.pivot);
        let forward = quat::rotate(yaw(warp.heading), Vec3::Z);
        let pose_leg = |leg: &Leg| {
            let (mut ancestor, mut space) = (self.pelvis, pelvis);
            let (mut parents, mut places) = ([Affine3A::IDENTITY; 3], [Vec3::ZERO; 3]);
            for (at, joint) in leg.joints.into_iter().enumerate() {
                parents[at] = parent_space(skeleton, pose, joint, (Some(ancestor), &space));
                (ancestor, space) = (joint, affine::mul(&parents[at], &local(pose, joint)));
                places[at] = space.translation.into();
            }
            let step = (Vec3::from(affine::point(&space, leg.ball.into())) - leg.ball_at_rest).dot(forward);
            PosedLeg { parents, places, target: turned(places[2] + forward * (step * (warp.stride - 1.0))) }
        };
        let posed: ArrayVec<_, MAX_LEGS> = self.legs.iter().map(pose_leg).collect();

        let (old_place, mut place) = (Vec3::from(pelvis.translation), turned(pelvis.translation.into()));
        let hip = |leg: &PosedLeg, place: Vec3| place + quat::rotate(pelvis_turn, leg.places[0] - old_place);
        place.y -= self.pelvis_drop(warp, posed[0].places[0].y);
        if !place.is_finite() {
            return;
        }
        for (leg, posed) in self.legs.iter().zip(&posed) {
            let [thigh, shin] = posed.reach(hip(posed, place), turn, self.left);
            for (at, [parent, own]) in
                [[pelvis_turn, thigh], [thigh, shin], [shin, turn]].into_iter().enumerate()
            {
                turn_joint(pose, leg.joints[at], &posed.parents[at], quat::mul(parent.conjugate(), own));
            }
        }
        if warp.angle != 0.0 && !self.spine.is_empty() {
            let (mut parent, back) = (pelvis, yaw(-warp.angle * self.pelvis_share / self.spine.len() as f32));
            for &joint in &self.spine {
                let own = affine::mul(&parent, &local(pose, joint));
                turn_joint(pose, joint, &std::mem::replace(&mut parent, own), back);
            }
            turn_joint(pose, self.pelvis, &above, pelvis_turn);
        }
        let place = Vec3::from(affine::point(&to_above, place.into())).extend(0.0);
        pose[self.pelvis / LANES].set_channel(self.pelvis % LANES, Channel::Translation, place.into());
    }
}
