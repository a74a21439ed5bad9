//! Reads BVH motion capture: a skeleton of offsets, and one clip.

mod conventions;
mod parser;

use super::format::decode_lines;
use super::scene::{LoadTarget, Request, Scene};
use super::scene_graph::{Hierarchy, Joints, Node, NodeClip, NodeUsage};
use crate::asset::origin::ClipOrigin;
use crate::asset::{Keys, RigOptions};
use crate::error::Result;
use crate::math::{Channel, Transform};
use crate::warning::{Warning, WarningCode};
use glam::{DMat4, DQuat, DVec3, Quat, Vec3};
use parser::{Capture, Joint};
use std::sync::Arc;

pub(super) fn read(request: &Request, bytes: Vec<u8>, warn: &mut dyn FnMut(Warning)) -> Result<Scene> {
    let text = decode_lines(&bytes);
    let capture = parser::parse(&text, &request.files.budget)?;
    let (file, frame_count) = (request.source.to_string(), capture.frames().len());
    if frame_count != capture.stated_frames {
        let message = format!("'{file}' states {} frames, but has {frame_count}", capture.stated_frames);
        warn(Warning::new(WarningCode::FileRepaired, &file, message));
    }
    let metres_per_unit = request.options.metres_per_unit.unwrap_or_else(|| {
        let (metres, name) = conventions::guess_unit(&capture.joints);
        // A clip for a known rig is scaled by the bones' lengths instead.
        if !matches!(request.target, LoadTarget::ClipsFor(Some(_))) {
            let message = format!(
                "'{file}' states no unit, so {name} ({metres:.4} m) was guessed from its skeleton's size: \
                 the unit option sets another"
            );
            warn(Warning::new(WarningCode::UnitGuessed, &file, message));
        }
        metres
    });
    let replaces_offsets = conventions::positions_include_offsets(&capture);
    // Model space follows the format's rule, which adds the two, and the placement brings it back to the floor.
    let doubled = conventions::doubled_root_offset(&capture).filter(|_| !replaces_offsets);
    let node_transform = doubled.map_or(DMat4::IDENTITY, |offset| DMat4::from_translation(-offset));
    let rig_options = RigOptions { metres_per_unit, node_transform, ..RigOptions::default() };

    let node = |joint: &Joint| Node {
        name: joint.name.into(),
        parent: joint.parent,
        rest: Transform { translation: joint.offset.as_vec3(), ..Transform::IDENTITY },
        matrix: DMat4::from_translation(joint.offset),
    };
    let hierarchy = Hierarchy::new(capture.joints.iter().map(node).collect())?;
    let mut usage = NodeUsage::new(capture.joints.len(), Vec::new());
    usage.is_bone.fill(true);
    let joints = Joints::choose(&hierarchy, &usage, request)?;
    let takes = Vec::from_iter((frame_count > 0).then(|| node_clip(&capture, replaces_offsets)));
    let origin =
        ClipOrigin { unit_is_guessed: request.options.metres_per_unit.is_none(), ..Default::default() };
    let clips = joints.clips(takes, &[], &rig_options, &origin, request)?;
    let rig =
        request.needs_rig().then(|| joints.rig(rig_options, false, request.options, warn)).transpose()?;
    Ok(Scene::with_first_clip_bound(rig, clips))
}

/// Every joint gets a translation and a rotation, so that the clip plays the same on another rig.
fn node_clip(capture: &Capture, replaces_offsets: bool) -> NodeClip {
    let times: Arc<[f64]> =
        (0..capture.frames().len()).map(|frame| frame as f64 * capture.seconds_per_frame).collect();
    let mut clip = NodeClip::new("", 0);
    clip.times = vec![0.0, times[times.len() - 1]];
    for (node, joint) in capture.joints.iter().enumerate() {
        let columns = |channel: Channel| joint.columns.iter().filter(move |column| column.channel == channel);
        let vector_keys = |channel: Channel, rest: DVec3, is_added: bool| {
            let value = |frame: &[f64]| {
                let mut value = rest;
                for column in columns(channel) {
                    value[column.axis] = frame[column.index] + if is_added { rest[column.axis] } else { 0.0 };
                }
                value.as_vec3()
            };
            columns(channel)
                .next()
                .map(|_| Keys::new(times.clone(), Vec::from_iter(capture.frames().map(value))))
        };
        let translations = vector_keys(Channel::Translation, joint.offset, !replaces_offsets);
        clip.translations.insert(node, translations.unwrap_or(Keys::constant(joint.offset.as_vec3())));
        clip.scales.insert(
            node,
            vector_keys(Channel::Scale, DVec3::ONE, false).unwrap_or(Keys::constant(Vec3::ONE)),
        );
        let rotation = |frame: &[f64]| -> Quat {
            let turns =
                columns(Channel::Rotation).map(|column| axis_rotation(column.axis, frame[column.index]));
            turns.fold(DQuat::IDENTITY, |outer, inner| outer * inner).as_quat()
        };
        clip.rotations.insert(node, Keys::new(times.clone(), Vec::from_iter(capture.frames().map(rotation))));
    }
    clip
}

fn axis_rotation(axis: usize, degrees: f64) -> DQuat {
    let (sin, cos) = libm::sincos(degrees.to_radians() / 2.0);
    DQuat::from_vec4((DVec3::AXES[axis] * sin).extend(cos))
}
