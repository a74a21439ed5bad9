//! Clips as animations. Joints keep their own keys and interpolation.

use super::buffer::{Buffer, Target};
use super::meshes::target_weights;
use crate::asset::track::{Timeline, Track};
use crate::asset::{BlendShape, Interpolation};
use crate::export::clips::{ExportedClip, LinearTimes};
use crate::export::scene::Scene;
use crate::math::{Channel, quat};
use glam::Quat;
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// The clips' curves that drive no morph target.
pub(super) fn free_curves<'a>(scene: &'a Scene) -> Vec<&'a str> {
    let mut names: BTreeSet<&str> =
        scene.clips.iter().flat_map(|clip| clip.curves.keys()).map(String::as_str).collect();
    let shapes = scene.meshes.iter().flat_map(|skinned| skinned.mesh.blend_shapes());
    shapes.filter(|shape| !shape.targets.is_empty()).for_each(|shape| _ = names.remove(&*shape.name));
    names.into_iter().collect()
}

struct Animation<'a> {
    buffer: &'a mut Buffer,
    samplers: Vec<Value>,
    channels: Vec<Value>,
}

/// `nodes` has the node of each mesh, and then that of the free curves.
pub(super) fn write(
    scene: &Scene,
    clip: &ExportedClip,
    nodes: &[usize],
    free_curves: &[&str],
    buffer: &mut Buffer,
) -> Value {
    let mut animation = Animation { buffer, samplers: Vec::new(), channels: Vec::new() };
    clip.tracks.iter().flatten().flatten().for_each(|track| animation.add_track(track, clip.duration));
    for (skinned, &node) in scene.meshes.iter().zip(nodes) {
        let shapes = skinned.mesh.blend_shapes().iter().filter(|shape| !shape.targets.is_empty());
        let curves =
            shapes.filter_map(|shape| Some((clip.curves.get(&shape.name)?, shape.targets.len() > 1)));
        animation.add_weights(node, curves.collect(), clip.duration, |time| {
            let weight = |shape: &BlendShape| clip.curves.get(&shape.name).map(|curve| curve.value_at(time));
            target_weights(skinned.mesh, |shape| weight(shape).unwrap_or(shape.default_weight))
        });
    }
    if let Some(&node) = nodes.get(scene.meshes.len()) {
        let curves = || free_curves.iter().map(|&name| clip.curves.get(name));
        animation.add_weights(
            node,
            curves().flatten().map(|curve| (curve, false)).collect(),
            clip.duration,
            |time| curves().map(|curve| curve.map_or(0.0, |curve| curve.value_at(time))).collect(),
        );
    }
    if animation.channels.is_empty() {
        // An animation needs a channel, which also gives it its duration.
        let keys = Timeline::constant(scene.joints[0].rest.translation.extend(0.0).to_array());
        animation.add_track(&Track { joint: 0, channel: Channel::Translation, keys }, clip.duration);
    }

    let mut written =
        json!({"name": clip.name, "samplers": animation.samplers, "channels": animation.channels});
    let events =
        clip.notes.events.iter().map(|it| json!({"name": &*it.name, "time": it.time, "value": it.value}));
    let markers = clip.notes.markers.iter().map(|it| json!({"name": &*it.name, "time": it.time}));
    if events.len() + markers.len() > 0 {
        written["extras"] = json!({"events": Vec::from_iter(events), "markers": Vec::from_iter(markers)});
    }
    written
}

/// Times as floats that rise strictly from zero. Of two equal times, the first moves back to make a jump. Returns how
/// many keys at the start had no room.
fn rising(times: impl Iterator<Item = f64>) -> (usize, Vec<f32>) {
    // Rounded down, so that a step has happened at its own time.
    let narrow =
        |time: f64| if f64::from(time as f32) > time { (time as f32).next_down() } else { time as f32 };
    let mut times: Vec<f32> = times.map(narrow).collect();
    for at in (1..times.len()).rev() {
        times[at - 1] = times[at - 1].min(times[at].next_down());
    }
    let dropped = times.partition_point(|&time| time < 0.0);
    (dropped, times.split_off(dropped))
}

impl Animation<'_> {
    fn add(&mut self, node: usize, path: &str, times: &[f32], output: usize, interpolation: &str) {
        self.channels.push(json!({"sampler": self.samplers.len(), "target": {"node": node, "path": path}}));
        self.samplers.push(
            json!({"input": self.buffer.times(times), "output": output, "interpolation": interpolation}),
        );
    }

    fn add_track(&mut self, track: &Track, duration: f64) {
        let Timeline { times, values, interpolation, tangents } = &track.keys;
        // Each key's time, then its in-tangent, value and out-tangent.
        let key = |at: usize| {
            let [into, out] = tangents.get(at).copied().unwrap_or_default();
            (times.get(at).map_or(0.0, |time| time.clamp(0.0, duration)), [into, values[at], out])
        };
        let mut keys: Vec<_> = (0..values.len()).map(key).collect();
        // Every track spans the clip, so that each loader finds the same start and end.
        let (held, last) = (|value| [[0.0; 4], value, [0.0; 4]], keys.len() - 1);
        (keys[0].1[0], keys[last].1[2]) = ([0.0; 4], [0.0; 4]);
        if (keys[last].0 as f32) < duration as f32 {
            keys.push((duration, held(values[last])));
        }
        if keys[0].0 > 0.0 {
            keys.insert(0, (0.0, held(values[0])));
        }
        let (dropped, times) = rising(keys.iter().map(|key| key.0));
        let keys = keys[dropped..].iter();
        let is_cubic = *interpolation == Interpolation::Cubic && times.len() > 1;
        let mut values: Vec<[f32; 4]> =
            if is_cubic { keys.flat_map(|key| key.1).collect() } else { keys.map(|key| key.1[1]).collect() };

        let output = if track.channel == Channel::Rotation {
            for at in (1..values.len()).filter(|_| !is_cubic) {
                values[at] =
                    quat::nearest_to(Quat::from_array(values[at]), Quat::from_array(values[at - 1])).into();
            }
            self.buffer.floats(&values, Target::None)
        } else {
            self.buffer
                .floats(&values.iter().map(|&[x, y, z, _]| [x, y, z]).collect::<Vec<_>>(), Target::None)
        };
        let interpolation = match interpolation {
            _ if is_cubic => "CUBICSPLINE",
            Interpolation::Step => "STEP",
            _ => "LINEAR",
        };
        self.add(
            track.joint,
            ["translation", "rotation", "scale"][track.channel as usize],
            &times,
            output,
            interpolation,
        );
    }

    /// Each curve comes with whether its shape has in-betweens.
    fn add_weights(
        &mut self,
        node: usize,
        curves: Vec<(&Timeline<f32>, bool)>,
        duration: f64,
        weights_at: impl Fn(f64) -> Vec<f32>,
    ) {
        if curves.is_empty() {
            return;
        }
        let mut times = LinearTimes::new(duration);
        curves.into_iter().for_each(|(curve, has_inbetweens)| times.add(curve, has_inbetweens));
        let exact = times.finish();
        let (dropped, times) = rising(exact.iter().copied());
        let weights: Vec<f32> = exact[dropped..].iter().flat_map(|&time| weights_at(time)).collect();
        let output = self.buffer.floats(weights.as_chunks::<1>().0, Target::None);
        self.add(node, "weights", &times, output, "LINEAR");
    }
}
