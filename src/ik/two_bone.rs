//! The analytic limb: bend the middle joint to the target's distance, then swing the root to its direction.

use super::Outcome;
use super::effector::EffectorMove;
use super::links::Links;
use super::state::{ChainMemory, Extension, HalfAngle};
use super::swivel::swivel;
use crate::math::quat;
use crate::math::real::{Choose, Mask, Real};
use crate::math::spatial::{Quaternion, Vector};
use std::f32::consts::PI;

/// Below this sine of its bend, the plane of a limb is noise; above the next, it is the animator's.
const STRAIGHT: f32 = 0.02;
pub(super) const BENT: f32 = 0.1;
/// A bone shorter than this share of the limb has no direction.
pub(super) const NO_LENGTH: f32 = 1e-5;
/// A limb's plane can spin when the cosine of its swing is below the first of these, or when the squared cosine
/// between it and its pole is above the second. It then rolls no faster than the third, in radians a second.
pub(super) const LARGE_SWING_COSINE: f32 = -0.5;
const POLE_ALONG_LIMB: f32 = 0.75;
const FASTEST_ROLL: f32 = 8.0;
/// Near full extension an elbow would move infinitely fast. The sine of half of its bend changes by at most the
/// first of these times the change of the target's distance in limb lengths, plus the second in each second.
const BEND_PER_REACH: f32 = 4.4;
const BEND_PER_SECOND: f32 = 0.55;
/// Rounds of swinging and clamping in which a limited root looks for another way to the target.
const LIMITED_ROUNDS: usize = 8;

#[derive(Clone, Copy)]
struct Bones<L> {
    upper: Vector<L>,
    lower: Vector<L>,
}

impl<L: Real> Bones<L> {
    #[inline(always)]
    fn of(links: &Links<L>, step: &EffectorMove<L>) -> Self {
        let middle = links.position(step.span.mid_link);
        Self { upper: middle - links.position(0), lower: links.effector(step.offset) - middle }
    }
}

/// Returns the outcome.
#[inline(always)]
pub(crate) fn solve<L: Real>(links: &mut Links<L>, step: &EffectorMove<L>, memory: &mut ChainMemory<L>) -> L {
    step.weight.outlined(
        #[inline(always)]
        || solve_inlined(links, step, memory),
    )
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn solve_inlined<L: Real>(links: &mut Links<L>, step: &EffectorMove<L>, memory: &mut ChainMemory<L>) -> L {
    let (mid, tuning, target) = (step.span.mid_link, &step.tuning, target_around_root(links, step));
    links.engage_limits(1 | 1 << mid, step.weight);
    let (mut bones, distance) = (Bones::of(links, step), (target - links.position(0)).length());
    let (upper, lower) = (bones.upper.length(), bones.lower.length());
    let length = upper + lower;
    let has_bones = upper.at_most(lower).gt(length * NO_LENGTH);

    let mut extension = softened(distance, length, tuning.softness, step.weight).at_most(length);
    let stretches = has_bones & distance.gt(extension) & tuning.max_stretch.gt(1.0);
    if stretches.any() {
        let stretch = (distance / extension).at_most(tuning.max_stretch).when(stretches, length.all(1.0));
        bones = stretched(links, step, bones, stretch * length, stretches);
        extension = extension * stretch;
    }
    let (normal, bent) = bend(links, step, bones, [extension, distance], has_bones, memory);
    swing(links, step, target, (bones.upper + bent, normal), length, memory);

    let is_in_reach = distance.ge((upper - lower).abs()) & distance.le(length * tuning.max_stretch);
    let missed = Outcome::Limited.in_lanes(length).when(is_in_reach, Outcome::Unreachable.in_lanes(length));
    let missed = missed.when(has_bones, Outcome::Degenerate.in_lanes(length));
    Outcome::Reached.in_lanes(length).when(links.is_near(links.effector(step.offset), target), missed)
}

/// The place that the weight leads to. A way that passes near the root bows round it, or the limb would whip.
#[cfg_attr(not(debug_assertions), inline(always))]
fn target_around_root<L: Real>(links: &Links<L>, step: &EffectorMove<L>) -> Vector<L> {
    let (weight, is_partial) = (step.weight, step.weight.ge(1e-6) & step.weight.lt(1.0));
    if !is_partial.any() {
        return step.target;
    }
    let Bones { upper, lower } = Bones::of(links, step);
    let (start, way) = (upper + lower, (step.target - links.effector(step.offset)) * weight.reciprocal());
    let share = -start.dot(way) / way.length_squared();
    let (nearest, clearance) = (start + way * share, start.length().at_most((start + way).length()) * 0.5);
    let bows = is_partial & share.gt(0.0) & share.lt(1.0) & nearest.length().lt(clearance);
    if !bows.any() {
        return step.target;
    }
    let (from_nearest, along) =
        ((weight - share) / share.when(weight.lt(share), -share + 1.0), way.normalized());
    // Straight through the root, rounding would pick the side.
    let outwards =
        along.perpendicular(nearest + along.perpendicular(upper.cross(lower)) * (clearance * 1e-3));
    let height = (clearance - nearest.length()) * (-from_nearest * from_nearest + 1.0);
    (step.target + outwards * height).when(bows, step.target)
}

/// The distance to extend to: it nears the limb's length exponentially, instead of snapping straight.
#[inline(always)]
fn softened<L: Real>(distance: L, length: L, softness: L, weight: L) -> L {
    let zone = length * softness;
    let excess = distance - (length - zone);
    let is_soft = zone.gt(0.0) & excess.gt(0.0);
    if !is_soft.any() {
        return distance;
    }
    distance.at_most(length).lerp(length - zone * (excess / zone).decay(), weight).when(is_soft, distance)
}

/// Lengthens the bones, but not the effector's offset, until the limb has this length.
#[cfg_attr(not(debug_assertions), inline(always))]
fn stretched<L: Real>(
    links: &mut Links<L>,
    step: &EffectorMove<L>,
    bones: Bones<L>,
    length: L,
    mask: L::Mask,
) -> Bones<L> {
    let offset = links.effector(step.offset) - links.effector(None);
    let (upper, bone, mut factor) = (bones.upper.length(), bones.lower - offset, length.all(1.0));
    for _ in 0..4 {
        let lower = bone * factor + offset;
        let slope = upper + bone.dot(lower.normalized()).at_least(0.0);
        factor = factor + (length - (upper * factor + lower.length())) / slope;
    }
    for link in &mut links.links[1..] {
        link.local.translation = (link.local.translation * factor).when(mask, link.local.translation);
    }
    links.place_from(1);
    Bones::of(links, step)
}

/// Turns the middle joint until the limb spans `extension`. Returns its axis and the new lower bone.
#[cfg_attr(not(debug_assertions), inline(always))]
fn bend<L: Real>(
    links: &mut Links<L>,
    step: &EffectorMove<L>,
    bones: Bones<L>,
    [extension, distance]: [L; 2],
    has_bones: L::Mask,
    memory: &mut ChainMemory<L>,
) -> (Vector<L>, Vector<L>) {
    let (mid, zero, mut lower) = (step.span.mid_link, extension.all(0.0), bones.lower);
    let animated = links.links[mid].local.rotation;
    let (normal, local_normal) = match links.hinge_axis(mid) {
        Some(axis) => hinge_normal(links, mid, bones, axis, &mut memory.bend_axis),
        None => free_normal(links, step, bones.upper, &mut lower, &mut memory.bend_axis),
    };
    memory.bend_axis = memory.bend_axis.when(has_bones, Vector::zero(zero));

    // The law of cosines in the plane of the bend, in the half-angle form that stays exact when straight.
    let (upper_flat, lower_flat) = (bones.upper.rejected_from(normal), lower.rejected_from(normal));
    let (a, b, height) = (upper_flat.length(), lower_flat.length(), (bones.upper + lower).dot(normal));
    let span = extension * extension - height * height;
    let (opening, closing) =
        (((a + b) * (a + b) - span).at_least(0.0), (span - (a - b) * (a - b)).at_least(0.0));
    let now = HalfAngle::of(normal.dot(upper_flat.cross(lower_flat)), upper_flat.dot(lower_flat));
    let mut wanted = HalfAngle { sine: opening.root(), cosine: closing.root() }.normalized_or(now);
    if step.eases_extension {
        let reach = distance / ((a * b).root() * 2.0);
        let extension =
            Extension { bend: wanted.sine, animated_bend: now.sine.abs(), reach: reach.at_most(1e9) };
        wanted = eased(wanted, extension, [step.weight, links.seconds], &mut memory.extension);
    }
    let is_reversed = now.sine.at_most(now.cosine).lt(0.0) & step.weight.lt(1.0);
    if is_reversed.any() {
        // The animation bends the other way; as the weight falls, so does the result.
        let left = -step.weight + 1.0;
        let sine = wanted.sine + (now.sine - now.sine.abs()) * left;
        let cosine = wanted.cosine + (now.cosine - now.cosine.abs()) * left;
        wanted = HalfAngle { sine, cosine }.normalized_or(now).when(is_reversed, wanted);
    }

    let turn = HalfAngle {
        sine: wanted.sine * now.cosine - wanted.cosine * now.sine,
        cosine: wanted.sine * now.sine + wanted.cosine * now.cosine,
    };
    links.turn_in_parent(mid, turn.about(local_normal));
    links.links[mid].local.rotation = links.links[mid].local.rotation.when(has_bones, animated);
    let mut lower = turn.about(normal).rotate(lower).when(has_bones, bones.lower);
    let is_clamped = links.clamp(mid);
    if is_clamped.any() {
        links.place_from(mid);
        lower = Bones::of(links, step).lower.when(is_clamped, lower);
    }
    (normal.when(has_bones, Vector::zero(zero)), lower)
}

/// The bend that is wanted, held back where the limb would snap straight or out of being straight.
#[inline(always)]
fn eased<L: Real>(
    wanted: HalfAngle<L>,
    now: Extension<L>,
    [weight, seconds]: [L; 2],
    last: &mut Extension<L>,
) -> HalfAngle<L> {
    let most = (now.reach - last.reach).abs() * BEND_PER_REACH
        + (now.animated_bend - last.animated_bend).abs()
        + seconds * BEND_PER_SECOND;
    let behind = last.bend - now.bend;
    // It has caught up by the time that the goal has faded.
    let lag = (behind.abs() - most).at_most(weight);
    let (sine, lags) = (now.bend + lag.negated_where(behind.lt(0.0)), lag.gt(0.0) & last.reach.gt(0.0));
    let given = HalfAngle { sine, cosine: (-sine * sine + 1.0).at_least(0.0).root() }.when(lags, wanted);
    *last = Extension { bend: given.sine, ..now };
    given
}

/// The hinge's axis, signed so that a positive turn bends the limb to the side that it should keep: in chain
/// space, and in the parent's.
#[cfg_attr(not(debug_assertions), inline(always))]
fn hinge_normal<L: Real>(
    links: &Links<L>,
    mid: usize,
    bones: Bones<L>,
    axis: Vector<L>,
    memory: &mut Vector<L>,
) -> (Vector<L>, Vector<L>) {
    let (upper, lower) = (bones.upper.rejected_from(axis), bones.lower.rejected_from(axis));
    let (bend, local) =
        (axis.dot(upper.cross(lower)).arctangent(upper.dot(lower)), links.in_parent(mid, axis));
    let (mut least, mut most) = (bend.all(0.0), bend.all(0.0));
    if let Some(range) = links.range(mid) {
        let bend_at_rest = bend - range.angles(links.links[mid].local.rotation, least).x;
        (least, most) = (bend_at_rest + range.limit.twist_min, bend_at_rest + range.limit.twist_max);
    }
    let side =
        bend.when(bend.abs().gt(STRAIGHT), most + least + 1e-3).when(memory.is_zero(), memory.dot(local));
    // A knee that may overstretch a little still bends one way.
    let is_one_way = most.at_most(-least).lt(most.at_least(-least) * 0.25);
    let is_negative = (most + least).when(is_one_way, side).lt(0.0);
    *memory = local.negated_where(is_negative);
    (axis.negated_where(is_negative), *memory)
}

/// The axis to bend about with no hinge: in chain space, and in the parent's. Where that is not the limb's own,
/// it first turns the middle joint to lay `lower` in its plane.
#[cfg_attr(not(debug_assertions), inline(always))]
fn free_normal<L: Real>(
    links: &mut Links<L>,
    step: &EffectorMove<L>,
    upper: Vector<L>,
    lower: &mut Vector<L>,
    memory: &mut Vector<L>,
) -> (Vector<L>, Vector<L>) {
    let (mid, cross) = (step.span.mid_link, upper.cross(*lower));
    let sine_squared = cross.length_squared() / (upper.length_squared() * lower.length_squared());
    let (own, is_bent) = (cross.normalized(), sine_squared.ge(BENT * BENT));
    let local = links.in_parent(mid, own);
    let is_opposed = memory.dot(local).lt(0.0);
    let (normal, local) = (own.negated_where(is_opposed), local.negated_where(is_opposed));
    *memory = local.when(is_bent, *memory);
    if !(!is_bent).any() {
        return (normal, local);
    }

    let (along, is_new) = (upper.normalized(), memory.is_zero());
    if is_new.any() {
        let first =
            first_normal(links, step, along, own.when(sine_squared.gt(1e-8), Vector::zero(sine_squared)));
        *memory = links.in_parent(mid, first).when(is_new, *memory);
    }
    let preferred = along.perpendicular(links.out_of_parent(mid, *memory));
    let trust = sine_squared.root().smooth_step(STRAIGHT, BENT);
    let mixed = preferred * (-trust + 1.0) + own * (own.dot(preferred) * trust);
    let mixed = mixed.normalized().when(mixed.length_squared().gt(1e-12), preferred);
    let flatten = Quaternion::identity(trust)
        .nlerp(Quaternion::arc(*lower, lower.rejected_from(mixed), mixed), step.weight);
    let animated = links.links[mid].local.rotation;
    links.turn(mid, flatten);
    links.links[mid].local.rotation = animated.when(is_bent, links.links[mid].local.rotation);
    *lower = lower.when(is_bent, flatten.rotate(*lower));
    (normal.when(is_bent, mixed), local.when(is_bent, links.in_parent(mid, mixed)))
}

/// What a straight or folded limb bends about when nothing is remembered: the first that has a say of the
/// caller's axis, the rest pose's bend, its own slight bend, the pole, and a fixed axis of the upper bone.
#[cfg_attr(not(debug_assertions), inline(always))]
fn first_normal<L: Real>(
    links: &Links<L>,
    step: &EffectorMove<L>,
    along: Vector<L>,
    own: Vector<L>,
) -> Vector<L> {
    let (mid, zero) = (step.span.mid_link, Vector::zero(along.x));
    let [middle, next] = [mid, mid + 1].map(|link| step.skeleton.rest_pose()[links.links[link].joint]);
    let lower_at_rest = quat::rotate(middle.rotation, next.translation * middle.scale);
    let at_rest = middle.translation.normalize_or_zero().cross(lower_at_rest.normalize_or_zero());
    let mut from_pole = zero;
    if let Some((pole, _)) = step.pole {
        let unswing = Quaternion::arc(step.target - links.position(0), along, zero);
        from_pole = unswing.rotate(pole.normalized()).cross(along);
    }
    let given = links.frame(mid).rotate(step.tuning.bend_axis.normalized());
    let mut normal = links.out_of_parent(mid, links.in_parent(mid, along).perpendicular(zero));
    for axis in [from_pole, own, links.out_of_parent(mid, Vector::splat(along.x, at_rest)), given] {
        normal = axis.normalized().when(axis.rejected_from(along).length_squared().gt(2.5e-5), normal);
    }
    normal
}

/// Turns the root so that `reach`, from it to the effector, points at the target and the bend at the pole.
#[cfg_attr(not(debug_assertions), inline(always))]
fn swing<L: Real>(
    links: &mut Links<L>,
    step: &EffectorMove<L>,
    target: Vector<L>,
    (reach, normal): (Vector<L>, Vector<L>),
    length: L,
    memory: &mut ChainMemory<L>,
) {
    let (to_target, shortest) = (target - links.position(0), length * NO_LENGTH);
    let has_direction = reach.length_squared().at_most(to_target.length_squared()).gt(shortest * shortest);
    let mut turn = Quaternion::arc(reach, to_target, normal);
    let (mut cosine, mut most_lag) = (turn.w * turn.w * 2.0 - 1.0, length.all(0.0));
    let mut can_spin = cosine.lt(LARGE_SWING_COSINE);
    if let Some((pole, weight)) = step.pole {
        let axis = to_target.normalized();
        let elbow = axis.cross(turn.rotate(normal));
        turn = swivel(axis, elbow, (pole, weight), &mut memory.swivel) * turn;
        let is_along = (pole.dot(axis) * pole.dot(axis)).gt(pole.length_squared() * POLE_ALONG_LIMB);
        can_spin = can_spin & weight.lt(1.0) | is_along;
        (cosine, most_lag) = (cosine.when(weight.lt(1.0), cosine.all(1.0)), (weight * 2.0).at_most(1.0));
    }
    let is_steadied = (can_spin | !memory.plane.is_zero()) & step.weight.gt(0.0) & has_direction;
    if is_steadied.any() {
        // The lag is gone by the time that the limb is back near its animation, and the pole has faded.
        let most_lag = cosine.smooth_step(0.9, 0.0).at_least(most_lag) * PI;
        let (axis, normal) = (to_target.normalized(), turn.rotate(normal));
        let last = memory.plane.rejected_from(axis);
        let behind = axis.dot(normal.cross(last)).arctangent(normal.dot(last));
        let lag = (behind.abs() - links.seconds * FASTEST_ROLL).clamped(0.0, most_lag);
        let roll = Quaternion::from_vector(axis * lag.negated_where(behind.lt(0.0)));
        let plane = roll.rotate(normal).when(lag.gt(0.0) | can_spin, Vector::zero(lag));
        (turn, memory.plane) = ((roll * turn).when(is_steadied, turn), plane.when(is_steadied, memory.plane));
    }
    links.turn(0, turn.when(has_direction, Quaternion::identity(length)));
    if links.flip.is_some() {
        keep_to_limit(links, step, to_target, reach.length());
    } else {
        links.place_from(0);
    }
}

/// Brings the root within its limit, by the way that gets nearest to the target.
#[cfg_attr(not(debug_assertions), inline(always))]
fn keep_to_limit<L: Real>(links: &mut Links<L>, step: &EffectorMove<L>, to_target: Vector<L>, reach: L) {
    let Some(mut memory) = *links.flip else { return };
    let (weight, last_root, last_mid) = match step.hold_weight {
        Some(weight) => (weight, &mut memory.held_root, &mut memory.held_mid),
        None => (step.weight, &mut memory.root, &mut memory.mid),
    };
    let (root, mid) = (links.position(0), step.span.mid_link);
    let (free_root, free_mid) = (links.links[0].local.rotation, links.links[mid].local.rotation);
    let is_clamped = links.clamp(0);
    if is_clamped.any() {
        links.place_from(0);
        for _ in 0..LIMITED_ROUNDS {
            links.turn_towards(0, links.effector(step.offset) - root, to_target, is_clamped);
            links.place_from(1);
        }
    }
    links.prevent_flip(0, free_root, weight, last_root);
    links.place_from(0);
    let given = links.links[0].local.rotation;
    let is_held_back = !((given.xyz - free_root.xyz).is_zero() & given.w.equals(free_root.w));
    if is_held_back.any() {
        // The middle joint makes up what it can.
        let (middle, aimed) = (links.position(mid), root + to_target.normalized() * reach);
        links.turn_towards(mid, links.effector(step.offset) - middle, aimed - middle, is_held_back);
    }
    links.prevent_flip(mid, free_mid, weight, last_mid);
    links.place_from(mid);
    *links.flip = Some(memory);
}
