//! CCD and FABRIK, for long chains. Both clamp each joint as they rotate it, so later joints compensate for a
//! limit.

use super::Outcome;
use super::chain::MAX_LINKS;
use super::reach::Method;
use super::state::ChainMemory;
use super::swivel::swivel;
use crate::math::real::Real;
use crate::math::spatial::{Quaternion, Vector};
use arrayvec::ArrayVec;
use glam::{Mat3, Vec3};
use std::f32::consts::PI;

/// The joints that turn, then the effector.
type Points = ArrayVec<Vector, MAX_LINKS>;
type Links<'s, 'a> = super::links::Links<'s, 'a, f32>;
type EffectorMove<'a> = super::effector::EffectorMove<'a, f32>;

const ZERO: Vector = Vector { x: 0.0, y: 0.0, z: 0.0 };

fn points(links: &Links, step: &EffectorMove) -> Points {
    links.links[..links.end()]
        .iter()
        .map(|link| link.model.translation)
        .chain([links.effector(step.offset)])
        .collect()
}

pub(super) fn solve(links: &mut Links, step: &EffectorMove, memory: &mut ChainMemory) -> (Outcome, u32) {
    links.engage_limits((1 << links.end()) - 1, step.weight);
    let start = points(links, step);
    let bones = start.windows(2).map(|bone| (bone[0] - bone[1]).length());
    let (length, longest) = (bones.clone().sum::<f32>(), bones.fold(0.0, f32::max));
    if length > 0.0 {
        curl_if_straight(links, step, &start, length);
        face_pole(links, step, memory);
    }
    let mut iterations = 0;
    while !links.is_near(links.effector(step.offset), step.target) {
        if length == 0.0 {
            return (Outcome::Degenerate, 0);
        }
        if iterations == step.max_iterations {
            let is_in_reach = (2.0 * longest - length..=length).contains(&(step.target - start[0]).length());
            let short = if links.was_limited { Outcome::Limited } else { Outcome::BudgetExhausted };
            return (if is_in_reach { short } else { Outcome::Unreachable }, iterations);
        }
        links.was_limited = false;
        match step.span.method {
            Method::Fabrik => fabrik_pass(links, step),
            _ => ccd_sweep(links, step),
        }
        least_squares_step(links, step);
        iterations += 1;
    }
    (Outcome::Reached, iterations)
}

/// One sweep of CCD.
fn ccd_sweep(links: &mut Links, step: &EffectorMove) {
    let mut effector = links.effector(step.offset);
    for index in (0..links.end()).rev() {
        let (pivot, before) = (links.position(index), links.frame(index));
        links.turn_towards(index, effector - pivot, step.target - pivot, true);
        effector = pivot + (links.frame(index) * before.conjugate()).rotate(effector - pivot);
    }
    links.place_from(1);
}

/// One round of FABRIK. Its forward pass turns the joints themselves, which keeps lengths and limits.
fn fabrik_pass(links: &mut Links, step: &EffectorMove) {
    let (now, end) = (points(links, step), links.end());
    let mut wanted = now.clone();
    wanted[end] = step.target;
    for index in (1..end).rev() {
        let bone = now[index] - now[index + 1];
        let direction = (now[index] - wanted[index + 1]).normalized();
        wanted[index] =
            wanted[index + 1] + if direction.is_zero() { bone } else { direction * bone.length() };
    }
    for index in 0..end {
        links.place(index + 1);
        let pivot = links.position(index);
        let tip = if index + 1 == end { links.effector(step.offset) } else { links.position(index + 1) };
        links.turn_towards(index, tip - pivot, wanted[index + 1] - pivot, true);
        links.place(index + 1);
    }
}

/// One step of damped least squares. CCD and FABRIK converge slowly as a chain nears its full length, and
/// this does not.
fn least_squares_step(links: &mut Links, step: &EffectorMove) {
    let effector = links.effector(step.offset);
    let (gap, mut reaches, mut spread) = (Vec3::from(step.target - effector), 0.0, Mat3::ZERO);
    let outer = |v: Vector| Mat3::from_cols((v * v.x).into(), (v * v.y).into(), (v * v.z).into());
    for index in 0..links.end() {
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
    for index in (0..links.end()).rev() {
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
fn face_pole(links: &mut Links, step: &EffectorMove, memory: &mut ChainMemory) {
    let Some((pole, weight)) = step.pole else { return };
    let points = points(links, step);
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
