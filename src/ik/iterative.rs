//! CCD and FABRIK, for long chains. Both clamp each joint as they rotate it, so later joints compensate for a
//! limit.

use super::Outcome;
use super::chain::MAX_LINKS;
use super::crossing::Start;
use super::reach::Method;
use super::state::{ChainMemory, CrossingMemory};
use super::swivel::swivel;
use crate::math::real::Real;
use crate::math::spatial::{Quaternion, Vector};
use arrayvec::ArrayVec;
use glam::{Mat3, Vec3};
use std::f32::consts::PI;

/// The joints that turn, then the effector.
type Points = ArrayVec<Vector, MAX_LINKS>;
type Indices = ArrayVec<usize, MAX_LINKS>;
type Links<'s, 'a> = super::links::Links<'s, 'a, f32>;
type EffectorMove<'a> = super::effector::EffectorMove<'a, f32>;

const ZERO: Vector = Vector { x: 0.0, y: 0.0, z: 0.0 };

fn points(links: &Links, step: &EffectorMove, turning: &[usize]) -> Points {
    turning.iter().map(|&index| links.position(index)).chain([links.effector(step.offset)]).collect()
}

/// `crossings` has an entry for each limited link, or none if the solve has no state.
pub(super) fn solve(
    links: &mut Links,
    step: &EffectorMove,
    memory: &mut ChainMemory,
    crossings: &mut [CrossingMemory],
) -> (Outcome, u32) {
    links.engage_limits((1 << links.end()) - 1, step.weight);
    let all: Indices = (0..links.end()).collect();
    let animated = points(links, step, &all);
    let bones = animated.windows(2).map(|bone| (bone[0] - bone[1]).length());
    let (length, longest) = (bones.clone().sum::<f32>(), bones.fold(0.0, f32::max));
    if length == 0.0 {
        return (if is_met(links, step) { Outcome::Reached } else { Outcome::Degenerate }, 0);
    }
    curl_if_straight(links, step, &animated, length);
    face_pole(links, step, &all, memory);
    let start = (!crossings.is_empty()).then(|| Start::of(links, step, length));
    let iterations = iterate(links, step, &all);
    let mut is_limited = links.was_limited;
    if let Some(start) = start {
        let was_met = is_met(links, step);
        let lags = start.hold_back(links, step, crossings);
        // The joints without limits have no memory, so they are solved again as a function of the limited ones.
        let free: Indices = all.iter().copied().filter(|&index| links.range(index).is_none()).collect();
        start.restore(links, &free);
        iterate(links, step, &free);
        if was_met && !lags {
            iterate(links, step, &all);
        }
        is_limited |= lags;
    }
    let is_in_reach = (2.0 * longest - length..=length).contains(&(step.target - animated[0]).length());
    let outcome = match (is_met(links, step), is_in_reach, is_limited) {
        (true, ..) => Outcome::Reached,
        (_, false, _) => Outcome::Unreachable,
        (_, _, true) => Outcome::Limited,
        _ => Outcome::BudgetExhausted,
    };
    (outcome, iterations)
}

fn is_met(links: &Links, step: &EffectorMove) -> bool {
    links.is_near(links.effector(step.offset), step.target)
}

/// Turns the links of `turning` until the target is met or the budget is spent, and returns the iterations used.
fn iterate(links: &mut Links, step: &EffectorMove, turning: &[usize]) -> u32 {
    let mut iterations = 0;
    while !turning.is_empty() && iterations < step.max_iterations && !is_met(links, step) {
        links.was_limited = false;
        match step.span.method {
            Method::Fabrik => fabrik_pass(links, step, turning),
            _ => ccd_sweep(links, step, turning),
        }
        least_squares_step(links, step, turning);
        iterations += 1;
    }
    iterations
}

/// One sweep of CCD.
fn ccd_sweep(links: &mut Links, step: &EffectorMove, turning: &[usize]) {
    let mut effector = links.effector(step.offset);
    for &index in turning.iter().rev() {
        let (pivot, before) = (links.position(index), links.frame(index));
        links.turn_towards(index, effector - pivot, step.target - pivot, true);
        effector = pivot + (links.frame(index) * before.conjugate()).rotate(effector - pivot);
    }
    links.place_from(1);
}

/// One round of FABRIK. Its forward pass turns the joints themselves, which keeps lengths and limits.
fn fabrik_pass(links: &mut Links, step: &EffectorMove, turning: &[usize]) {
    let (now, end) = (points(links, step, turning), turning.len());
    let mut wanted = now.clone();
    wanted[end] = step.target;
    for at in (1..end).rev() {
        let bone = now[at] - now[at + 1];
        let direction = (now[at] - wanted[at + 1]).normalized();
        wanted[at] = wanted[at + 1] + if direction.is_zero() { bone } else { direction * bone.length() };
    }
    for (at, &index) in turning.iter().enumerate() {
        let next = turning.get(at + 1).copied();
        let carried = index + 1..=next.unwrap_or(links.end());
        carried.clone().for_each(|below| links.place(below));
        let pivot = links.position(index);
        let tip = next.map_or_else(|| links.effector(step.offset), |next| links.position(next));
        links.turn_towards(index, tip - pivot, wanted[at + 1] - pivot, true);
        carried.for_each(|below| links.place(below));
    }
}

/// One step of damped least squares. CCD and FABRIK converge slowly as a chain nears its full length, and
/// this does not.
fn least_squares_step(links: &mut Links, step: &EffectorMove, turning: &[usize]) {
    let effector = links.effector(step.offset);
    let (gap, mut reaches, mut spread) = (Vec3::from(step.target - effector), 0.0, Mat3::ZERO);
    let outer = |v: Vector| Mat3::from_cols((v * v.x).into(), (v * v.y).into(), (v * v.z).into());
    for &index in turning {
        let arm = effector - links.position(index);
        reaches += arm.length();
        spread += match links.hinge_axis(index) {
            Some(axis) => outer(axis.cross(arm)),
            None => Mat3::from_diagonal(Vec3::splat(arm.length_squared())) - outer(arm),
        };
    }
    // With this much damping, a chain that is pulled straight does not overshoot.
    let damping = (0.5 * gap.length() + 1e-6 * reaches) * reaches;
    let force = (spread + Mat3::from_diagonal(Vec3::splat(damping))).inverse() * gap;
    if !force.is_finite() {
        return;
    }
    for &index in turning.iter().rev() {
        let turn = (effector - links.position(index)).cross(force.into());
        let turn = links.hinge_axis(index).map_or(turn, |axis| axis * turn.dot(axis));
        links.turn(index, Quaternion::from_vector(turn));
        links.clamp(index);
    }
    links.place_from(0);
}

/// The joints' mean offset from the line between the root and the effector.
fn bulge(points: &Points, along: Vector) -> Vector {
    points.iter().fold(ZERO, |sum, &point| sum + (point - points[0]).rejected_from(along))
        * (1.0 / points.len() as f32)
}

/// Neither method can shorten a straight chain along its own line, so such a chain starts as an arc.
fn curl_if_straight(links: &mut Links, step: &EffectorMove, points: &Points, length: f32) {
    let (end, reach) = (links.end(), points[links.end()] - points[0]);
    let shortening = (reach.length() - (step.target - points[0]).length()) / length;
    let straightness = (reach.length() / length).smooth_step(0.99, 0.999);
    if end < 2 || shortening <= 0.0 || straightness == 0.0 {
        return;
    }
    let (along, frame) = (reach.normalized(), links.frame(0));
    let fixed = frame.rotate(frame.unrotate(along).perpendicular(ZERO));
    let outwards = step.pole.map_or(ZERO, |(pole, weight)| pole.normalized() * weight);
    let normal =
        along.perpendicular((bulge(points, along) * (100.0 / length) + outwards).cross(along) + fixed * 0.01);
    // An arc of angle a is shorter than its length by a * a / 24.
    let each = straightness * (24.0 * shortening).sqrt().min(PI) / end as f32;
    for index in (1..end).rev() {
        let hinge = links.range(index).zip(links.hinge_axis(index));
        let axis = hinge
            .map_or(normal, |(range, axis)| axis * (range.limit.twist_min + range.limit.twist_max).signum());
        links.turn(index, Quaternion::from_vector(axis * each));
        links.clamp(index);
    }
    links.place_from(1);
    links.turn_towards(0, links.effector(step.offset) - points[0], reach, true);
    links.place_from(1);
}

/// Rolls the chain about its own line so that, once swung to the target, it bulges towards the pole.
fn face_pole(links: &mut Links, step: &EffectorMove, all: &[usize], memory: &mut ChainMemory) {
    let Some((pole, weight)) = step.pole else { return };
    let points = points(links, step, all);
    let reach = points[links.end()] - points[0];
    if reach.is_zero() {
        return;
    }
    let along = reach.normalized();
    let pole = Quaternion::arc(step.target - points[0], along, ZERO).rotate(pole);
    let bulge = bulge(&points, along);
    let weight = weight * (bulge.length() / reach.length()).smooth_step(0.0, 0.01);
    let roll = swivel(along, bulge, (pole, weight), &mut memory.swivel);
    links.turn(0, roll);
    links.clamp(0);
    links.place_from(0);
}
