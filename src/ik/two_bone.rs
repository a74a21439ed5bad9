//! Analytic two-bone IK: bend the middle joint to the target's distance, then swing the root to its
//! direction.

use super::Outcome;
use super::chain::Links;
use super::reach::EffectorMove;
use super::swivel::swivel;
use crate::asset::Skeleton;
use crate::math::quat;
use crate::math::rotation::{self, smooth_step};
use glam::{Quat, Vec2, Vec3};

/// Sines of the bend angle. Below `STRAIGHT` a limb's plane is noise, and above `BENT` the animated plane is
/// trusted.
const STRAIGHT: f32 = 0.02;
pub(super) const BENT: f32 = 0.1;
/// A bone shorter than this fraction of the limb has no usable direction.
pub(super) const NO_LENGTH: f32 = 1e-5;
/// The cosine of the swing beyond which a limb's plane is stabilised, and how fast that plane may roll, in
/// radians per second.
pub(super) const LARGE_SWING_COSINE: f32 = -0.5;
const FASTEST_ROLL: f32 = 8.0;
/// Rounds of swinging and clamping in which a limited root looks for another way to the target.
const LIMITED_ROUNDS: usize = 8;

#[derive(Clone, Copy)]
struct Bones {
    upper: Vec3,
    lower: Vec3,
}

impl Bones {
    #[inline]
    fn of(links: &Links, step: &EffectorMove) -> Self {
        let middle = links.links[step.span.mid_link].position;
        Self { upper: middle - links.links[0].position, lower: links.effector(step.offset) - middle }
    }
}

pub(super) fn solve(links: &mut Links, skeleton: &Skeleton, step: &EffectorMove) -> Outcome {
    let (mid, step) =
        (step.span.mid_link, &EffectorMove { target: target_around_root(links, step), ..*step });
    links.engage_limits([0, mid].into_iter(), step.weight);
    let to_target = step.target - links.links[0].position;
    let distance = to_target.length();
    let mut bones = Bones::of(links, step);
    let (upper, lower) = (bones.upper.length(), bones.lower.length());
    let length = upper + lower;
    let has_bones = upper.min(lower) > NO_LENGTH * length;
    let mut normal = Vec3::ZERO;
    if has_bones {
        let mut extension = softened(distance, length, step.tuning.softness, step.weight).min(length);
        let stretch =
            if distance > extension { (distance / extension).min(step.tuning.max_stretch) } else { 1.0 };
        if stretch > 1.0 {
            bones = stretched(links, step, bones, stretch * length);
            extension *= stretch;
        }
        (normal, bones.lower) = bend(links, skeleton, step, bones, extension);
    }
    swing(links, step, bones.upper + bones.lower, normal, length);

    if links.is_near(links.effector(step.offset), step.target) {
        Outcome::Reached
    } else if !has_bones {
        Outcome::Degenerate
    } else {
        shortfall(distance, upper, lower, step.tuning.max_stretch)
    }
}

/// The weighted target. A path that passes near the root is curved around it, or the limb would whip round.
fn target_around_root(links: &Links, step: &EffectorMove) -> Vec3 {
    if !(1e-6..1.0).contains(&step.weight) {
        return step.target;
    }
    let effector = links.effector(step.offset);
    let (start, way) = (effector - links.links[0].position, (step.target - effector) / step.weight);
    let share = -start.dot(way) / way.length_squared();
    let (nearest, clearance) = (start + way * share, 0.5 * start.length().min((start + way).length()));
    if !(share > 0.0 && share < 1.0 && nearest.length() < clearance) {
        return step.target;
    }
    let from_nearest = (step.weight - share) / if step.weight < share { share } else { 1.0 - share };
    // On a path straight through the root, rounding would choose the side, so add a bias.
    let Bones { upper, lower } = Bones::of(links, step);
    let bias = rotation::perpendicular(way.normalize(), upper.cross(lower)) * (1e-3 * clearance);
    let outwards = rotation::perpendicular(way.normalize(), nearest + bias);
    step.target + outwards * ((clearance - nearest.length()) * (1.0 - from_nearest * from_nearest))
}

/// Why a limb has not met a target at this distance.
pub(super) fn shortfall(distance: f32, upper: f32, lower: f32, max_stretch: f32) -> Outcome {
    let is_in_reach = ((upper - lower).abs()..=(upper + lower) * max_stretch).contains(&distance);
    if is_in_reach { Outcome::Limited } else { Outcome::Unreachable }
}

/// The distance to extend to: it nears the limb's length exponentially, instead of snapping straight.
#[inline]
pub(super) fn softened(distance: f32, length: f32, softness: f32, weight: f32) -> f32 {
    let zone = length * softness;
    let excess = distance - (length - zone);
    if zone == 0.0 || excess <= 0.0 {
        return distance;
    }
    let (hard, soft) = (distance.min(length), length - zone * libm::expf(-excess / zone));
    hard + (soft - hard) * weight
}

/// Lengthens the bones, but not the effector's offset, until the limb has this length.
fn stretched(links: &mut Links, step: &EffectorMove, bones: Bones, length: f32) -> Bones {
    let offset = links.end_vector(step.offset);
    let (upper, bone) = (bones.upper.length(), bones.lower - offset);
    let mut factor = 1.0;
    for _ in 0..4 {
        let lower = bone * factor + offset;
        let slope = upper + bone.dot(lower.normalize_or_zero()).max(0.0);
        factor += (length - (upper * factor + lower.length())) / slope;
    }
    links.links[1..].iter_mut().for_each(|link| link.local.translation *= factor);
    links.place_from(1);
    Bones::of(links, step)
}

/// Turns the middle joint until the limb spans `extension`. Returns its axis and the new lower bone.
#[inline]
fn bend(
    links: &mut Links,
    skeleton: &Skeleton,
    step: &EffectorMove,
    bones: Bones,
    extension: f32,
) -> (Vec3, Vec3) {
    let mid = step.span.mid_link;
    let (normal, flatten) = match links.hinge_axis(mid) {
        Some(axis) => (hinge_normal(links, mid, bones, axis), None),
        None => free_normal(links, skeleton, step, bones),
    };
    let lower = flatten.map_or(bones.lower, |flatten| quat::rotate(flatten, bones.lower));

    // The law of cosines in the plane of the bend, in the half-angle form that stays exact when straight.
    let (upper_flat, lower_flat) =
        (bones.upper.reject_from_normalized(normal), lower.reject_from_normalized(normal));
    let (a, b, height) = (upper_flat.length(), lower_flat.length(), (bones.upper + lower).dot(normal));
    let span = extension * extension - height * height;
    let squares = Vec2::new((a + b) * (a + b) - span, span - (a - b) * (a - b)).max(Vec2::ZERO);
    let now = rotation::half_angle(normal.dot(upper_flat.cross(lower_flat)), upper_flat.dot(lower_flat));
    let mut wanted = (squares / squares.element_sum()).map(f32::sqrt);
    if !wanted.is_finite() {
        wanted = now;
    } else if now.min_element() < 0.0 {
        // The animation bends the other way, so the result approaches that bend as the weight falls.
        wanted = (wanted + (now - now.abs()) * (1.0 - step.weight)).normalize_or(now);
    }
    let turn = rotation::about(normal, Vec2::new(wanted.perp_dot(now), wanted.dot(now)));

    links.turn(mid, flatten.map_or(turn, |flatten| quat::mul(turn, flatten)));
    if links.clamp(mid) {
        links.place_from(mid);
        return (normal, Bones::of(links, step).lower);
    }
    (normal, quat::rotate(turn, lower))
}

/// The hinge's axis, signed so that a positive turn bends the limb to the side that it should keep.
fn hinge_normal(links: &mut Links, mid: usize, bones: Bones, axis: Vec3) -> Vec3 {
    let (upper, lower) = (bones.upper.reject_from_normalized(axis), bones.lower.reject_from_normalized(axis));
    let bend = libm::atan2f(axis.dot(upper.cross(lower)), upper.dot(lower));
    let (parent, rotation) = (links.parent_frame(mid), links.links[mid].local.rotation);
    let (mut least, mut most) = (0.0, 0.0);
    if let Some(range) = links.range(mid) {
        let bend_at_rest = bend - range.angles(rotation, 0.0).twist;
        (least, most) = (bend_at_rest + range.limit.twist_min, bend_at_rest + range.limit.twist_max);
    }
    let memory = &mut links.memory(mid).bend_axis;
    let side = match *memory {
        // A knee that may hyperextend a little still bends one way.
        _ if most.min(-least) < 0.25 * most.max(-least) => most + least,
        Some(last) => quat::rotate(parent, last).dot(axis),
        None if bend.abs() > STRAIGHT => bend,
        None => most + least + 1e-3,
    };
    let normal = if side < 0.0 { -axis } else { axis };
    *memory = Some(quat::rotate(parent.conjugate(), normal));
    normal
}

/// The bend axis of a limb with no hinge. If that is not the limb's current axis, it also returns the
/// rotation that first brings the lower bone into the bend plane.
#[inline]
fn free_normal(
    links: &mut Links,
    skeleton: &Skeleton,
    step: &EffectorMove,
    bones: Bones,
) -> (Vec3, Option<Quat>) {
    let mid = step.span.mid_link;
    let (parent, cross) = (links.parent_frame(mid), bones.upper.cross(bones.lower));
    let sine_squared = cross.length_squared() / (bones.upper.length_squared() * bones.lower.length_squared());
    let last = links.memory(mid).bend_axis.map(|last| quat::rotate(parent, last));
    if sine_squared >= BENT * BENT {
        let own = cross.normalize();
        let normal = if last.is_some_and(|last| last.dot(own) < 0.0) { -own } else { own };
        links.memory(mid).bend_axis = Some(quat::rotate(parent.conjugate(), normal));
        return (normal, None);
    }
    let (along, own) = (bones.upper.normalize(), cross.normalize_or_zero());
    let preferred = last.unwrap_or_else(|| {
        let own = if sine_squared > 1e-8 { own } else { Vec3::ZERO };
        let first = first_normal(links, skeleton, step, along, own);
        links.memory(mid).bend_axis = Some(quat::rotate(parent.conjugate(), first));
        first
    });
    let preferred = rotation::perpendicular(along, preferred);
    let trust = smooth_step(STRAIGHT, BENT, sine_squared.sqrt());
    let normal = (preferred * (1.0 - trust) + own * (own.dot(preferred) * trust)).normalize_or(preferred);
    let flatten = rotation::arc(bones.lower, bones.lower.reject_from_normalized(normal), normal);
    (normal, Some(quat::nlerp(Quat::IDENTITY, flatten, step.weight)))
}

/// The bend axis of a straight or folded limb with no history. It is the first usable one of: the caller's
/// axis, the rest pose's bend, the limb's own slight bend, the pole, and a fixed axis of the upper bone.
#[cold]
fn first_normal(links: &Links, skeleton: &Skeleton, step: &EffectorMove, along: Vec3, own: Vec3) -> Vec3 {
    let mid = step.span.mid_link;
    let parent = links.parent_frame(mid);
    let [middle, next] = [mid, mid + 1].map(|link| skeleton.rest_pose()[links.links[link].joint]);
    let lower_at_rest = quat::rotate(middle.rotation, next.translation * middle.scale);
    let at_rest = middle.translation.normalize_or_zero().cross(lower_at_rest.normalize_or_zero());
    let from_pole = step.pole.map_or(Vec3::ZERO, |(pole, _)| {
        let unswing = rotation::arc(step.target - links.links[0].position, along, Vec3::ZERO);
        quat::rotate(unswing, pole.normalize_or_zero()).cross(along)
    });
    let given = quat::rotate(links.links[mid].frame, step.tuning.bend_axis.normalize_or_zero());
    let fixed = rotation::perpendicular(quat::rotate(parent.conjugate(), along), Vec3::ZERO);
    ([given, quat::rotate(parent, at_rest), own, from_pole].into_iter())
        .find(|axis| axis.reject_from_normalized(along).length_squared() > 2.5e-5)
        .map_or_else(|| quat::rotate(parent, fixed), Vec3::normalize)
}

/// Turns the root so that `reach`, from it to the effector, points at the target and the bend at the pole.
#[inline]
fn swing(links: &mut Links, step: &EffectorMove, reach: Vec3, normal: Vec3, length: f32) {
    let (root, shortest) = (links.links[0].position, NO_LENGTH * length);
    let to_target = step.target - root;
    let has_direction = reach.length_squared().min(to_target.length_squared()) > shortest * shortest;
    if !has_direction {
        return links.place_from(0);
    }
    let mut turn = rotation::arc(reach, to_target, normal);
    if let Some((pole, weight)) = step.pole {
        let axis = to_target.normalize();
        let elbow = axis.cross(quat::rotate(turn, normal));
        turn = quat::mul(swivel(axis, elbow, pole, weight, &mut links.memory(0).swivel), turn);
    }
    if step.weight > 0.0 {
        let (axis, has_pole) = (to_target.normalize(), step.pole.is_some_and(|(_, weight)| weight >= 1.0));
        let cosine = if has_pole { 1.0 } else { axis.dot(reach.normalize()) };
        turn = quat::mul(stabilizing_roll(links, axis, quat::rotate(turn, normal), cosine), turn);
    }
    links.turn(0, turn);
    if links.range(0).is_some() {
        keep_to_limit(links, step, reach.length());
    } else {
        links.place_from(0);
    }
}

/// Clamps the root to its limit, getting as near to the target as it can.
fn keep_to_limit(links: &mut Links, step: &EffectorMove, reach: f32) {
    let (root, mid) = (links.links[0].position, step.span.mid_link);
    let (to_target, free) = (step.target - root, [0, mid].map(|link| links.links[link].local.rotation));
    if links.clamp(0) {
        links.place_from(0);
        for _ in 0..LIMITED_ROUNDS {
            links.turn_towards(0, links.effector(step.offset) - root, to_target);
            links.place_from(1);
        }
    }
    links.prevent_flip(0, free[0], step);
    links.place_from(0);
    if links.links[0].local.rotation != free[0] {
        // The middle joint compensates as far as it can.
        let (middle, aimed) = (links.links[mid].position, root + to_target * (reach / to_target.length()));
        links.turn_towards(mid, links.effector(step.offset) - middle, aimed - middle);
    }
    links.prevent_flip(mid, free[1], step);
    links.place_from(mid);
}

/// The roll that keeps a limb's plane from spinning as the limb passes opposite its animated direction, where
/// all swings are equally short. `cosine` is the cosine of the swing.
fn stabilizing_roll(links: &mut Links, axis: Vec3, normal: Vec3, cosine: f32) -> Quat {
    let most = FASTEST_ROLL * links.seconds();
    let plane = &mut links.memory(0).plane;
    let behind = plane.map_or(0.0, |last| {
        let last = last.reject_from_normalized(axis);
        libm::atan2f(axis.dot(normal.cross(last)), normal.dot(last))
    });
    // The lag is gone by the time that the limb is back near its animated direction.
    let lag = (behind.abs() - most).max(0.0).min(std::f32::consts::PI * smooth_step(0.9, 0.0, cosine));
    let roll = rotation::from_vector(axis * lag.copysign(behind));
    *plane = (lag > 0.0 || cosine < LARGE_SWING_COSINE).then(|| quat::rotate(roll, normal));
    roll
}
