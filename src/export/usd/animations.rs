//! Clips as SkelAnimations, whose joints share their linear keys' times.

use super::text::{array, number, quoted, tuple};
use crate::asset::resample::even_rate;
use crate::asset::track::{Timeline, Track};
use crate::export::clips::{ExportedClip, LinearTimes};
use crate::export::scene::Scene;
use crate::math::Channel;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

const DEFAULT_RATE: f64 = 30.0;

/// That of the first clip whose keys are on frames.
pub(super) fn frame_rate(scene: &Scene) -> f64 {
    let rate = |clip: &ExportedClip| {
        even_rate(&clip.tracks.iter().flatten().flatten().cloned().collect::<Vec<Track>>())
    };
    scene.clips.iter().find_map(rate).unwrap_or(DEFAULT_RATE)
}

/// A time that misses a frame only by rounding lands on it.
pub(super) fn time_code(seconds: f64, rate: f64) -> f64 {
    let code = seconds * rate;
    if (code - code.round()).abs() < 4e-6 * rate { code.round() } else { code }
}

pub(super) fn write(
    out: &mut Formatter,
    scene: &Scene,
    clip: &ExportedClip,
    prim: &str,
    paths: &[String],
    rate: f64,
) -> fmt::Result {
    writeln!(out, "\n    def SkelAnimation \"{prim}\"\n    {{")?;
    let mut joints: Vec<usize> =
        (0..clip.tracks.len()).filter(|&it| clip.tracks[it].iter().any(Option::is_some)).collect();
    if joints.is_empty() && clip.curves.is_empty() && !clip.tracks.is_empty() {
        // Only time samples give a clip its duration.
        joints.push(0);
    }
    if !joints.is_empty() {
        writeln!(
            out,
            "        uniform token[] joints = {}",
            array(joints.iter().map(|&joint| quoted(&paths[joint])))
        )?;
        let times = |channel: Channel| {
            let mut times = LinearTimes::new(clip.duration);
            let tracks = joints.iter().filter_map(|&joint| clip.tracks[joint][channel as usize].as_ref());
            tracks.for_each(|track| times.add(&track.keys, false));
            times.finish()
        };
        let values =
            |channel, time| joints.iter().map(move |&joint| clip.value(scene.rig, joint, channel, time));
        let vectors = |channel, time| array(values(channel, time).map(|[x, y, z, _]| tuple([x, y, z])));
        let rotations = |time| array(values(Channel::Rotation, time).map(|[x, y, z, w]| tuple([w, x, y, z])));
        samples(out, "float3[] translations", &times(Channel::Translation), rate, |it| {
            vectors(Channel::Translation, it)
        })?;
        samples(out, "quatf[] rotations", &times(Channel::Rotation), rate, rotations)?;
        samples(out, "half3[] scales", &times(Channel::Scale), rate, |time| vectors(Channel::Scale, time))?;
    }

    // USD's blend shapes have no default weights, so each clip holds them.
    let defaults = scene.rig.blend_shape_names().zip(scene.rig.default_blend_shape_weights());
    let defaults =
        defaults.filter(|(_, weight)| **weight != 0.0).map(|(name, &it)| (name, Timeline::constant(it)));
    let curves: BTreeMap<&str, Timeline<f32>> =
        defaults.chain(clip.curves.iter().map(|(name, curve)| (name.as_str(), curve.clone()))).collect();
    if !curves.is_empty() {
        writeln!(
            out,
            "        uniform token[] blendShapes = {}",
            array(curves.keys().map(|name| quoted(name)))
        )?;
        let mut times = LinearTimes::new(clip.duration);
        curves.values().for_each(|curve| times.add(curve, false));
        let weights = |time| array(curves.values().map(move |curve| number(curve.value_at(time))));
        samples(out, "float[] blendShapeWeights", &times.finish(), rate, weights)?;
    }

    let events: Vec<_> = clip.notes.events.iter().map(|event| (&*event.name, event.time)).collect();
    let markers: Vec<_> = clip.notes.markers.iter().map(|marker| (&*marker.name, marker.time)).collect();
    for (kind, list) in
        [("event", events), ("marker", markers)].into_iter().filter(|(_, list)| !list.is_empty())
    {
        writeln!(
            out,
            "        custom string[] lissom:{kind}Names = {}",
            array(list.iter().map(|it| quoted(it.0)))
        )?;
        writeln!(
            out,
            "        custom double[] lissom:{kind}Times = {}",
            array(list.iter().map(|it| number(it.1)))
        )?;
    }
    writeln!(out, "    }}")
}

fn samples<T: Display>(
    out: &mut Formatter,
    attribute: &str,
    times: &[f64],
    rate: f64,
    value: impl Fn(f64) -> T,
) -> fmt::Result {
    writeln!(out, "        {attribute}.timeSamples = {{")?;
    times
        .iter()
        .try_for_each(|&time| writeln!(out, "            {}: {},", time_code(time, rate), value(time)))?;
    writeln!(out, "        }}")
}
