//! What a BVH file leaves unsaid: its unit, and whether position channels add to the offsets.

use super::parser::{Capture, Joint};
use crate::math::Channel;
use glam::DVec3;

/// The bones from a person's toe to the far fingertip add up to about this many metres.
const HUMAN_SPAN: f64 = 2.4;
/// The CMU library's unit is an inch divided by 0.45.
const UNITS: [(f64, &str); 6] = [
    (1.0, "metres"),
    (0.1, "decimetres"),
    (0.0254 / 0.45, "the unit of the CMU library"),
    (0.0254, "inches"),
    (0.01, "centimetres"),
    (0.001, "millimetres"),
];

/// The common unit that brings the skeleton nearest to a person's size, and its name.
pub(super) fn guess_unit(joints: &[Joint]) -> (f64, &'static str) {
    let span = span(joints);
    let error = |(metres, _): &(f64, &str)| (metres * span / HUMAN_SPAN).max(HUMAN_SPAN / (metres * span));
    UNITS.into_iter().min_by(|a, b| error(a).total_cmp(&error(b))).unwrap_or(UNITS[0])
}

/// The length of the longest path along the bones. Unlike the height, it does not depend on the rest pose.
fn span(joints: &[Joint]) -> f64 {
    let longest_end = |joint: &Joint| joint.ends.iter().map(|end| end.length()).fold(0.0, f64::max);
    let mut reach: Vec<f64> = joints.iter().map(longest_end).collect();
    let mut span = reach.iter().copied().fold(0.0, f64::max);
    for (index, joint) in joints.iter().enumerate().rev() {
        if let Some(parent) = joint.parent {
            let branch = reach[index] + joint.offset.length();
            span = span.max(reach[parent] + branch);
            reach[parent] = reach[parent].max(branch);
        }
    }
    span
}

/// A joint's position channels in one frame, and its offset on the same axes.
fn position_and_offset(joint: &Joint, frame: &[f64]) -> (DVec3, DVec3) {
    let (mut position, mut offset) = (DVec3::ZERO, DVec3::ZERO);
    for column in joint.columns.iter().filter(|column| column.channel == Channel::Translation) {
        (position[column.axis], offset[column.axis]) = (frame[column.index], joint.offset[column.axis]);
    }
    (position, offset)
}

/// Whether the position channels below the roots repeat the offsets, as Blender and MotionBuilder write them.
/// Adding them would double every bone.
pub(super) fn positions_include_offsets(capture: &Capture) -> bool {
    let Some(frame) = capture.frames().next() else { return false };
    let bones = capture.joints.iter().filter(|joint| joint.parent.is_some());
    let (difference, length) = (bones.map(|joint| position_and_offset(joint, frame)))
        .filter(|(_, offset)| *offset != DVec3::ZERO)
        .fold((0.0, 0.0), |sum, (position, offset)| {
            (sum.0 + position.distance(offset), sum.1 + offset.length())
        });
    difference < 0.25 * length
}

/// The root's offset if its position channels hold it too, so that their sum floats above the floor.
pub(super) fn doubled_root_offset(capture: &Capture) -> Option<DVec3> {
    let mut roots = capture.joints.iter().filter(|joint| joint.parent.is_none());
    let root = roots.next().filter(|_| roots.next().is_none())?;
    let (first, offset) = position_and_offset(root, capture.frames().next()?);
    let highest = capture.frames().map(|frame| position_and_offset(root, frame).0.y).fold(f64::MIN, f64::max);
    let is_standing =
        offset.y > 0.2 * span(&capture.joints) && first.y > 0.1 * offset.y && highest > 0.5 * offset.y;
    (is_standing || first.distance(offset) < 0.1 * offset.length()).then_some(offset)
}
