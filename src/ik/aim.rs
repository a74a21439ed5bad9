//! Pointing an axis of the end joint at a place, with the turn shared along the chain.

use super::links::Links;
use super::state::HalfAngle;
use super::swivel::swivel;
use super::{ANGULAR_TOLERANCE, Outcome};
use crate::error::{Result, require, require_finite, require_non_negative};
use crate::math::fields::lane_struct;
use crate::math::real::{Choose, Mask, Real};
use crate::math::spatial::{Quaternion, Vector};
use glam::Vec3;
use std::f32::consts::{PI, TAU};

/// Checks a caller's aim. `up` is given only if it is used.
pub(crate) fn check(forward: Vec3, up: Option<Vec3>, limits: &[f32], spread: &[f32]) -> Result<()> {
    require_finite(forward.is_finite() && up.is_none_or(Vec3::is_finite), "an aim's axes")?;
    require(forward.try_normalize().is_some(), "an aim's forward axis", "of some length")?;
    let is_across = |up: Vec3| up.normalize_or_zero().cross(forward.normalize()).length() > 1e-3;
    require(up.is_none_or(is_across), "an aim's up axis", "across its forward axis")?;
    limits.iter().try_for_each(|&angle| require_non_negative(angle.into(), "an aim's limit"))?;
    spread.iter().try_for_each(|&share| require_non_negative(share.into(), "a share of an aim"))
}

lane_struct! {
    /// How far an aim may turn from its animated direction. Half a turn or more is no limit.
    pub(crate) struct YawPitchLimits<L> {
        pub(crate) yaw: L,
        pub(crate) pitch: L,
    }
}

/// How a line of sight turns to a target.
pub(crate) struct Look<L: Real> {
    /// A rotation vector, which may be longer than half a turn.
    pub(crate) turn: Vector<L>,
    /// About the up axis, before its limit.
    pub(crate) yaw: L,
    /// A small move of the target could change the turn by much.
    pub(crate) is_unsteady: L::Mask,
    pub(crate) is_limited: L::Mask,
}

/// A pitch and then a yaw about the unit vector `up`, which leave a head as upright as it was animated. Near the
/// vertical, where a direction has no yaw, that gives way to the shortest arc.
///
/// A target that passes behind is followed on the side of `last_yaw`, until it is `longest` radians round.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn look<L: Real>(
    [from, to, up]: [Vector<L>; 3],
    limits: YawPitchLimits<L>,
    (last_yaw, longest): (L, f32),
) -> Look<L> {
    let (from_height, to_height) = (from.dot(up), to.dot(up));
    let short = up.dot(from.cross(to)).arctangent(from.dot(to) - from_height * to_height);
    let long = short - short.all(TAU).negated_where(short.lt(0.0));
    let yaw = long.when((long - last_yaw).abs().lt((short - last_yaw).abs()) & long.abs().lt(longest), short);

    let (from_level, to_level) = (-from_height * from_height + 1.0, -to_height * to_height + 1.0);
    let share = from_level.smooth_step(0.02, 0.25) * to_level.smooth_step(0.002, 0.09);
    let (sine, cosine) = (yaw * share * 0.5).sine_cosine();
    let mut about_up = HalfAngle { sine, cosine }.about(up);
    let mut pitch = Quaternion::arc(from, about_up.unrotate(to), up);

    let has_much_yaw = limits.yaw.lt(PI) & (yaw * share).abs().gt(limits.yaw);
    if has_much_yaw.any() {
        let most = Quaternion::from_vector(up * limits.yaw.negated_where(yaw.lt(0.0)));
        about_up = most.when(has_much_yaw, about_up);
    }
    let mut has_much_pitch = limits.pitch.lt(PI);
    if has_much_pitch.any() {
        let whole = pitch.to_vector();
        has_much_pitch = has_much_pitch & whole.length().gt(limits.pitch);
        pitch = Quaternion::from_vector(whole.clamped_length(limits.pitch)).when(has_much_pitch, pitch);
    }
    let whole = about_up * pitch;
    let is_unsteady = yaw.abs().gt(2.1) | pitch.w.lt(0.5) | to_level.lt(0.09) | from_level.lt(0.6);
    Look { turn: whole.to_vector(), yaw, is_unsteady, is_limited: has_much_yaw | has_much_pitch }
}

/// `turn` within `max_angle`, and where the limit has acted.
#[inline(always)]
pub(crate) fn limited<L: Real>(turn: Vector<L>, max_angle: L) -> (Vector<L>, L::Mask) {
    let is_limited = max_angle.lt(PI) & turn.length_squared().gt(max_angle * max_angle);
    (if is_limited.any() { turn.clamped_length(max_angle).when(is_limited, turn) } else { turn }, is_limited)
}

/// The turn that takes `from` where `turn` does, without roll. A fraction of an upright turn is not upright itself.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn upright<L: Real>(turn: Vector<L>, from: Vector<L>, up: Vector<L>) -> Vector<L> {
    let (to, none) = (Quaternion::from_vector(turn).rotate(from), turn.x.all(PI));
    let level = look([from, to, up], YawPitchLimits { yaw: none, pitch: none }, (turn.dot(up), TAU)).turn;
    // Near the vertical and across it, as in a somersault, levelling would spin the head round. So it fades out there.
    let excess = (level - turn).length_squared() / turn.length_squared().at_least(1e-12);
    let steepness = from.dot(up).abs().at_least(to.dot(up).abs());
    level.lerp(turn, excess.smooth_step(0.1, 0.8).at_least(steepness.smooth_step(0.7, 0.97)))
}

/// An aim. Vectors are in chain space, unless they say otherwise.
#[derive(Clone, Copy)]
pub(crate) struct AimRequest<'a, L: Real> {
    /// In the end joint's space, as is `forward`.
    pub(crate) eye: Option<Vector<L>>,
    pub(crate) forward: Vector<L>,
    /// How the line of sight should turn, as a rotation vector with the weight and `max_angle` already in it.
    pub(crate) turn: Vector<L>,
    pub(crate) is_limited: L::Mask,
    /// The place that the turned line should meet.
    pub(crate) target: Vector<L>,
    pub(crate) max_angle: L,
    /// A bit for each link that has a share of the turn.
    pub(crate) turning: u64,
    /// Each link's share, from the root. Empty for equal shares.
    pub(crate) spread: &'a [L],
    pub(crate) weight: L,
    /// An axis of the end joint, the direction that it should lean to, and the weight of that.
    pub(crate) up: Option<(Vector<L>, Vector<L>, L)>,
}

/// [`AimRequest::turning`] and [`AimRequest::spread`] for a caller's shares, which are equal if none is positive.
#[inline]
pub(crate) fn turning_links(spread: &[f32], links: usize) -> (u64, &[f32]) {
    let spread = &spread[..spread.len().min(links)];
    match spread.iter().rev().fold(0, |bits, &share| bits << 1 | u64::from(share > 0.0)) {
        0 => (u64::MAX >> (64 - links), &[]),
        turning => (turning, spread),
    }
}

/// The eye and the unit direction of sight, in chain space.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn sight_line<L: Real>(
    links: &Links<L>,
    eye: Option<Vector<L>>,
    forward: Vector<L>,
) -> [Vector<L>; 2] {
    [links.effector(eye), links.end_vector(forward).normalized()]
}

/// Returns the outcome, and the line of sight as it has become.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn solve<L: Real>(
    links: &mut Links<L>,
    aim: &AimRequest<L>,
    roll: &mut HalfAngle<L>,
) -> (L, [Vector<L>; 2]) {
    let (one, has_limit) = (aim.weight.all(1.0), aim.max_angle.lt(PI));
    let animated = if has_limit.any() { links.end_vector(aim.forward) } else { aim.forward };
    let last = aim.turning.ilog2() as usize;
    links.engage_limits(aim.turning, aim.weight);
    let aim = &within_twist_limits(links, aim, last);
    spread_turn(links, aim, last);
    point_exactly(links, last, aim, roll);

    let mut is_limited = aim.is_limited;
    if has_limit.any() {
        // The eye has moved, so a near target can take more than the turn that was allowed.
        let total = Quaternion::arc(animated, links.end_vector(aim.forward), aim.turn).to_vector();
        let (allowed, is_over) = limited(total, aim.max_angle);
        let before = links.links[last].local.rotation;
        links.turn(last, Quaternion::from_vector(allowed - total));
        links.links[last].local.rotation = links.links[last].local.rotation.when(is_over, before);
        is_limited = is_limited | is_over & total.length().gt(aim.max_angle + ANGULAR_TOLERANCE);
    }
    if has_limit.any() | links.clamp(last).any() {
        links.place_from(last);
    }
    let [eye, direction] = sight_line(links, aim.eye, aim.forward);
    let miss = (direction - (aim.target - eye).normalized()).length_squared();
    let missed = Outcome::Limited.in_lanes(one).when(links.was_limited, Outcome::Unreachable.in_lanes(one));
    let outcome = Outcome::Reached.in_lanes(one).when(miss.le(ANGULAR_TOLERANCE * ANGULAR_TOLERANCE), missed);
    (Outcome::Limited.in_lanes(one).when(is_limited, outcome), [eye, direction])
}

/// Shortens a turn that needs more twist than the chain's limits have. A head looks across its twist axis, so it
/// would otherwise make up the rest by tipping over.
#[inline(always)]
fn within_twist_limits<'a, L: Real>(
    links: &Links<L>,
    aim: &AimRequest<'a, L>,
    last: usize,
) -> AimRequest<'a, L> {
    let turning = || (0..=last).filter(|index| aim.turning >> index & 1 == 1);
    let Some(end) = links.range(last).filter(|_| turning().all(|index| links.range(index).is_some())) else {
        return *aim;
    };
    aim.weight.outlined(
        #[inline(always)]
        || {
            let (zero, one) = (aim.weight.all(0.0), aim.weight.all(1.0));
            let axis = links.out_of_parent(last, Vector::splat(zero, end.twist_axis()));
            let (twist, mut available) = (aim.turn.dot(axis), zero);
            // An upper bound, so that a target that the limits allow is still met.
            for index in turning() {
                let Some(range) = links.range(index) else { continue };
                let own_axis = links.out_of_parent(index, Vector::splat(zero, range.twist_axis()));
                let (now, along) =
                    (range.angles(links.links[index].local.rotation, zero).x, own_axis.dot(axis));
                let room =
                    (now - range.limit.twist_min).when((twist * along).lt(0.0), -now + range.limit.twist_max);
                let swing = (range.limit.swing + range.limit.swing_centre.abs()).max_element();
                available = available
                    + room.at_least(0.0) * along.abs()
                    + own_axis.cross(axis).length() * (2.0 * swing);
            }
            let [eye, direction] = sight_line(links, aim.eye, aim.forward);
            let share = (available / twist.abs())
                .at_most(1.0)
                .lerp(one, axis.dot(direction).abs().smooth_step(0.7, 0.95));
            let (is_short, turn) = (share.lt(1.0), aim.turn * share);
            let target = eye + Quaternion::from_vector(turn - aim.turn).rotate(aim.target - eye);
            AimRequest {
                turn: turn.when(is_short, aim.turn),
                target: target.when(is_short, aim.target),
                is_limited: aim.is_limited | is_short,
                ..*aim
            }
        },
    )
}

/// Gives each link its share of the turn. Later ones make up for what a limit takes from an earlier one.
#[cfg_attr(not(debug_assertions), inline(always))]
fn spread_turn<L: Real>(links: &mut Links<L>, aim: &AimRequest<L>, last: usize) {
    let (one, mut remaining) = (aim.weight.all(1.0), aim.turn);
    for index in 0..last {
        if aim.turning >> index & 1 == 1 {
            let mut shares_left =
                one.all(if aim.spread.is_empty() { (last + 1 - index) as f32 } else { 0.0 });
            for &share in aim.spread.iter().skip(index) {
                shares_left = shares_left + share;
            }
            let mut part = remaining * (*aim.spread.get(index).unwrap_or(&one) / shares_left);
            let before = links.links[index].local.rotation;
            links.turn(index, Quaternion::from_vector(part));
            let is_clamped = links.clamp(index);
            if is_clamped.any() {
                let taken = links.out_of_parent(index, before.turn_to(links.links[index].local.rotation));
                part = taken.when(is_clamped, part);
            }
            remaining = remaining - part;
        }
        links.place(index);
    }
    links.turn(last, Quaternion::from_vector(remaining));
    links.place_from(last);
}

/// Turns one link so that the line of sight meets the target, then rolls it about the line to the target.
#[cfg_attr(not(debug_assertions), inline(always))]
fn point_exactly<L: Real>(links: &mut Links<L>, index: usize, aim: &AimRequest<L>, roll: &mut HalfAngle<L>) {
    let (pivot, [eye, direction]) = (links.position(index), sight_line(links, aim.eye, aim.forward));
    let (to_eye, to_target) = (eye - pivot, aim.target - pivot);
    // The point of the line that is as far from the pivot as the target is.
    let ahead = to_eye.dot(direction);
    let along =
        (ahead * ahead + to_target.length_squared() - to_eye.length_squared()).at_least(0.0).root() - ahead;
    let mut turn = Quaternion::arc(to_eye + direction * along.at_least(0.0), to_target, Vector::zero(along));
    if let Some((axis, up, weight)) = aim.up {
        let rolled =
            swivel(to_target.normalized(), turn.rotate(links.end_vector(axis)), (up, weight), roll) * turn;
        turn = rolled.when(to_target.length_squared().gt(1e-24), turn);
    }
    links.turn(index, turn);
    links.place_from(index);
}
