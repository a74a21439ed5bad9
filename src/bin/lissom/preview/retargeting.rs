//! The Retargeting view: a source rig beside the target, as the retargeter poses it before the project's edits.

use super::assets::Assets;
use super::clips::DEFAULT_FRAME_RATE;
use super::frame::{Frame, Model, Role};
use crate::check::body::{ClipSampler, to_affine};
use lissom::cook::{ExactClip, RetargetDetails};
use lissom::glam::{Affine3A, Vec3};
use lissom::{Error, Result, Rig};
use serde_json::{Value, json};

/// Each joint's name and parent.
pub fn joints(rig: &Rig) -> Value {
    let skeleton = rig.skeleton();
    let describe = |joint| json!({ "name": skeleton.joint_name(joint), "parent": skeleton.parent(joint) });
    (0..skeleton.joint_count()).map(describe).collect()
}

pub fn describe(source: &RetargetDetails) -> Value {
    let clip = |ExactClip { clip, frame_rate }: &ExactClip| json!({ "name": clip.name(), "duration": clip.duration(), "frame_rate": frame_rate.unwrap_or(DEFAULT_FRAME_RATE) });
    json!({
        "file": super::file_name(source.file.as_ref()),
        "joints": joints(&source.rig),
        "clips": source.clips.iter().map(clip).collect::<Vec<_>>(),
        "pairs": source.map.pairs.iter().map(|pair| [pair.source, pair.target]).collect::<Vec<_>>(),
        "helpers": source.map.helpers.iter().map(|helper| [helper.driver, helper.joint]).collect::<Vec<_>>(),
        "scale": source.retargeter.scale(),
    })
}

pub fn add_poses(
    frame: &mut Frame,
    model: &mut Model,
    assets: &Assets,
    [source, clip]: [usize; 2],
    time: f64,
) -> Result<()> {
    let found = assets
        .cook
        .details
        .retargets
        .get(source)
        .and_then(|source| Some((source, &source.clips.get(clip)?.clip)));
    let (source, clip) = found.ok_or(Error::StaleHandle { what: "retargeted clip" })?;
    let (mut sampler, mut other) = (ClipSampler::new(&source.rig, clip)?, Model::new(&source.rig)?);
    sampler.at(time)?;
    other.pose.copy_from(&sampler.pose)?;
    source.retargeter.clone().pose(&other.pose, &mut model.pose)?;
    model.blend_shapes = assets.rig.default_blend_shape_weights().into();

    // The source is drawn with legs as long as the target's.
    let scale = source.retargeter.scale();
    let mut world =
        clip.notes().root_motion.as_ref().map_or(Affine3A::IDENTITY, |track| to_affine(track.at(time)));
    world.translation *= scale;
    let half_width = assets.rest.iter().map(|joint| joint.x.abs()).fold(0.5 * assets.scale(), f32::max);
    let side = Affine3A::from_translation(Vec3::X * 1.1 * half_width);
    frame.add_figure(Role::Character, model, side * world)?;
    frame.add_figure(
        Role::Source,
        &mut other,
        side.inverse() * world * Affine3A::from_scale(Vec3::splat(scale)),
    )
}
