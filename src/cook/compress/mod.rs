//! Compresses a clip to the fewest bits that keep a bound on its error in model space.

mod curves;
mod joint_set;
mod plan;
mod search;
mod segment;
mod sensitivity;
mod settings;

pub(super) use curves::ShapeReach;
pub use settings::{CompressSettings, Importance, ImportantPoint, Profile};

use crate::asset::end_frames::extended_to_frames;
use crate::asset::error_metric::AdditiveBase;
use crate::asset::motion::Motion;
use crate::asset::{Clip, Rig, Skeleton};
use crate::error::{Error, Result};
use plan::{Compressor, Peak};
use std::sync::Arc;

/// Where and when a compressed clip has its largest error.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct WorstError {
    /// Metres, in model space after the rig's placement.
    pub distance: f32,
    /// A joint of the rig.
    pub joint: usize,
    /// The name of the [`ImportantPoint`] that strays, if it is not the joint's shell.
    pub point: Option<String>,
    /// Seconds from the clip's start.
    pub time: f64,
}

/// The result of [`compress`], measured by decoding it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CompressReport {
    /// The largest of `errors`; all zero for a rig with no joints.
    pub worst: WorstError,
    /// One for each joint, then one for each important point.
    pub errors: Vec<WorstError>,
    /// The length of [`Clip::to_bytes`].
    pub bytes: usize,
    /// The frames of packed keys.
    pub frames: usize,
    /// Those frames' rate, per second.
    pub frame_rate: f64,
    /// The channels that move and are packed.
    pub packed_tracks: usize,
    /// The channels that kept their source's keys.
    pub raw_tracks: usize,
    /// Why there are raw tracks and what would help, as a sentence that continues the clip's name.
    pub raw_track_cause: Option<String>,
}

/// The clip, packed for a rig as small as the settings' bound allows. Equal input gives equal bits.
///
/// The bound is on the distance from `clip` as it is, so load it with its exact keys.
pub fn compress(clip: &Clip, rig: &Rig, settings: &CompressSettings) -> Result<(Arc<Clip>, CompressReport)> {
    let reach = if clip.curve_names().len() > 0 { ShapeReach::of(rig).of_clip(clip) } else { Vec::new() };
    compress_with_reach(clip, rig, &reach, settings, false)
}

/// As [`compress`], for a rig that has been stripped of its meshes. `reach` is from [`ShapeReach::of_clip`].
/// `is_uneven_by_edits` says that a project's edits, and not the source, put keys between frames.
pub(super) fn compress_with_reach(
    clip: &Clip,
    rig: &Rig,
    reach: &[Option<f32>],
    settings: &CompressSettings,
    is_uneven_by_edits: bool,
) -> Result<(Arc<Clip>, CompressReport)> {
    let skeleton = rig.skeleton();
    let source = clip.exact_binding(skeleton);
    let (under, rate) = match &settings.additive_base {
        Some(base) => {
            clip.require_kind(true).and_then(|()| base.require_kind(false))?;
            let rate = base.duration() / clip.duration();
            (base.exact_binding(skeleton).motion, if rate.is_finite() { rate } else { 0.0 })
        }
        None => (Motion::exact(&skeleton.rest_groups, &[]), 0.0),
    };
    let posed = if clip.is_additive() { &under } else { &source.motion };
    let mut metric = settings.metric(rig, &posed.packed.constant_pose())?;
    metric.additive_base = clip.is_additive().then_some(AdditiveBase { motion: &under, rate });

    let extended = extended_to_frames(&source.motion.raw, clip.duration())
        .map(|tracks| Motion::exact(&source.motion.packed.constant_pose(), &tracks));
    let compressor =
        Compressor::new(metric, extended.as_ref().unwrap_or(&source.motion), clip.duration(), settings);
    let describe = |(index, peak): (usize, &Peak)| {
        let point =
            index.checked_sub(skeleton.joint_count()).map(|point| settings.points[point].name.clone());
        let shell = &compressor.metric.shells[index];
        WorstError {
            distance: peak.squared_error.sqrt() * shell.tolerance,
            joint: shell.joint,
            point,
            time: peak.time,
        }
    };
    let (mut motion, peaks) = compressor.run().map_err(|(index, peak)| {
        let WorstError { distance, joint, point, time } = describe((index, &peak));
        let joint = skeleton.joint_path(joint).unwrap_or_default().into();
        let (point, allowed) = (point.map(Into::into), compressor.metric.shells[index].tolerance);
        Error::BoundNotMet { clip: clip.name().into(), joint, point, time, distance, allowed }
    })?;
    // A raw track keeps the source's own keys, which all lie within the clip.
    for track in &mut motion.raw {
        let mut of_joint = source.motion.raw_tracks(track.joint, track.joint + 1);
        if let Some(own) = of_joint.find(|own| own.channel == track.channel) {
            *track = own.clone();
        }
    }

    let errors: Vec<_> = peaks.iter().enumerate().map(describe).collect();
    let worst =
        errors.iter().rev().max_by(|a, b| a.distance.total_cmp(&b.distance)).cloned().unwrap_or_default();
    let (grid, packed_tracks, raw_tracks) =
        (motion.packed.grid, motion.packed.moving().count(), motion.raw.len());
    let (frames, frame_rate) = if packed_tracks > 0 { (grid.frames(), grid.rate) } else { (0, 0.0) };
    let precision_cause = compressor.explain_lack_of_precision(settings.tolerance);
    let clip = Arc::new(curves::compress_curves(clip.with_motion(source, motion), reach, settings));
    let raw_track_cause = match precision_cause {
        Some(cause) if raw_tracks > 0 => Some(format!("keeps {raw_tracks} raw tracks, because {cause}")),
        None if raw_tracks > 0 && is_uneven_by_edits => Some(format!(
            "keeps {raw_tracks} raw tracks, because its trim or its additive reference puts keys between its frames: \
             trim at frames, such as 12f, and use a reference with the same frames"
        )),
        _ => clip.bind(skeleton).explain_raw_tracks(skeleton),
    };
    let bytes = clip.to_bytes(rig).len();
    Ok((
        clip,
        CompressReport {
            worst,
            errors,
            bytes,
            frames,
            frame_rate,
            packed_tracks,
            raw_tracks,
            raw_track_cause,
        },
    ))
}

/// A joint and its descendants, parents first.
fn subtree(skeleton: &Skeleton, top: usize) -> Vec<usize> {
    let mut joints = vec![top];
    for joint in top + 1..skeleton.joint_count() {
        if skeleton.parent(joint).is_some_and(|parent| joints.binary_search(&parent).is_ok()) {
            joints.push(joint);
        }
    }
    joints
}
