//! The Clips view: what a clip holds, its compression error, and its poses.

use super::assets::Assets;
use super::frame::{Frame, Model, Role};
use crate::check::body::{ClipSampler, to_affine};
use crate::check::measure::Sample;
use lissom::animator::{Graph, Statement};
use lissom::constraints::ContactTrack;
use lissom::glam::{Affine3A, Vec3A};
use lissom::{Clip, Error, PlayMode, Playhead, PlayheadOptions, Result};
use serde::Serialize;
use serde_json::{Value, json};
use std::sync::Arc;

/// For a clip whose keys are not evenly spaced, or whose source is not at hand.
pub const DEFAULT_FRAME_RATE: f64 = 30.0;
/// Curves, the root's path and the error are measured at no more than this many times.
const MAX_SAMPLES: usize = 600;
/// The error is measured this many metres from each joint, as the cooker does by default.
const SHELL: f32 = 0.03;
/// Onion skins are so many frames before and after the pose.
const ONION_FRAMES: [f64; 4] = [-6.0, -3.0, 3.0, 6.0];

#[derive(Serialize)]
pub struct Entry {
    name: String,
    duration: f64,
    frame_rate: f64,
    /// Whether the graph has a `clip` line for it.
    is_in_graph: bool,
    #[serde(skip)]
    clip: Arc<Clip>,
    /// The rig's clip that it is made from.
    #[serde(skip)]
    source: String,
    /// Each one's name, start and end.
    #[serde(skip)]
    windows: Vec<(String, f64, f64)>,
}

/// The clips as the graph prepares them, and then the rig's other clips.
pub fn list(assets: &Assets, graph: &Graph) -> Result<Vec<Entry>> {
    let entry = |clip: &Arc<Clip>, source: &str, is_in_graph| {
        let exact = assets.cook.details.clips.iter().find(|exact| exact.clip.name() == source);
        let frame_rate = exact.and_then(|exact| exact.frame_rate).unwrap_or(DEFAULT_FRAME_RATE);
        let (name, duration, source) = (clip.name().into(), clip.duration(), source.into());
        Entry { name, duration, frame_rate, is_in_graph, clip: clip.clone(), source, windows: Vec::new() }
    };
    let (mut entries, mut declared) = (Vec::new(), None::<Entry>);
    for statement in graph.statements()? {
        match (statement, &mut declared) {
            (Statement::Clip(desc), _) => {
                let clip = graph.clips().find(|clip| clip.name() == desc.name);
                let next = clip.map(|clip| entry(clip, desc.source.as_ref().unwrap_or(&desc.name), true));
                entries.extend(std::mem::replace(&mut declared, next));
            }
            (Statement::Window { name, start, end, .. }, Some(entry)) => {
                entry.windows.push((name, start.min(entry.duration), end.min(entry.duration)));
            }
            _ => {}
        }
    }
    entries.extend(declared);
    for clip in assets.rig.clips() {
        if entries.iter().all(|entry| entry.name != clip.name()) {
            entries.push(entry(clip, clip.name(), false));
        }
    }
    Ok(entries)
}

pub fn find<'a>(entries: &'a [Entry], name: &str) -> Result<&'a Entry> {
    entries
        .iter()
        .find(|entry| entry.name == name)
        .ok_or_else(|| Error::NameNotFound { what: "clip", name: name.into() })
}

/// The furthest apart that the two poses have a joint, or a point of its shell.
fn joint_error(poses: &[Sample; 2], joint: usize) -> f32 {
    let [a, b] = poses.each_ref().map(|pose| pose.transform(joint));
    let shift = a.translation - b.translation;
    let turns = Vec3A::AXES.map(|axis| {
        let point = axis * SHELL / (a.matrix3 * axis).length().max(f32::MIN_POSITIVE);
        a.matrix3 * point - b.matrix3 * point
    });
    turns.into_iter().flat_map(|turn| [shift + turn, shift - turn]).map(Vec3A::length).fold(0.0, f32::max)
}

impl Entry {
    fn times(&self) -> impl Iterator<Item = f64> {
        let steps = ((self.duration * self.frame_rate).round() as usize).clamp(1, MAX_SAMPLES);
        (0..=steps).map(move |step| self.duration * step as f64 / steps as f64)
    }

    fn world(&self, time: f64) -> Affine3A {
        self.clip.notes().root_motion.as_ref().map_or(Affine3A::IDENTITY, |track| to_affine(track.at(time)))
    }

    /// Compares the rig's clip with its source. `None` for a package, which has no sources.
    fn compression(&self, assets: &Assets) -> Result<Option<Value>> {
        let (cook, rig) = (&assets.cook, &assets.rig);
        let Some((exact, report)) =
            cook.details.clips.iter().zip(&cook.reports).find(|it| it.1.name == self.source)
        else {
            return Ok(None);
        };
        let (mut source, mut packed) =
            (ClipSampler::new(rig, &exact.clip)?, ClipSampler::new(rig, rig.find_clip(&self.source)?)?);
        let mut worst = vec![(0.0, 0.0); rig.skeleton().joint_count()];
        for time in self.times() {
            let poses = [source.at(time)?, packed.at(time)?];
            for (joint, worst) in worst.iter_mut().enumerate() {
                let millimetres = joint_error(&poses, joint) * 1e3;
                *worst = if millimetres > worst.0 { (millimetres, time) } else { *worst };
            }
        }
        let curve: Vec<_> = report.error_curve.iter().map(|metres| metres * 1e3).collect();
        Ok(Some(
            json!({ "bytes": report.bytes, "bound": report.tolerance * 1e3, "joints": worst, "curve": curve }),
        ))
    }

    pub fn describe(&self, assets: &Assets) -> Result<Value> {
        let (clip, notes) = (&self.clip, self.clip.notes());
        let mut curves: Vec<_> = clip.curve_names().map(|name| (name, Vec::new())).collect();
        let mut values = vec![0.0; curves.len()];
        for time in self.times() {
            clip.sample_curves(time, &mut values)?;
            curves.iter_mut().zip(&values).for_each(|((_, curve), value)| curve.push(*value));
        }
        let mut contacts = Vec::new();
        if let Some(setup) =
            assets.setup.as_ref().filter(|it| !it.parts().legs.is_empty() && !clip.is_additive())
        {
            let (track, legs) = (ContactTrack::detect(&assets.rig, clip, setup)?, &setup.parts().legs);
            contacts.extend(track.spans().iter().map(|span| (&legs[span.leg].name, span.start, span.end)));
        }
        // Without root motion, the path is that of the highest joint that travels.
        let (mut sampler, mut path) = (ClipSampler::new(&assets.rig, clip)?, Vec::new());
        if notes.root_motion.is_some() {
            path.extend(self.times().map(|time| self.world(time).translation));
        } else {
            let (first, last) = (sampler.at(0.0)?.positions, sampler.at(self.duration)?.positions);
            let far = 0.5 * assets.scale();
            if let Some(joint) =
                first.iter().zip(last).take(4).position(|(a, b)| (a - b).with_y(0.0).length() > far)
            {
                path = self
                    .times()
                    .map(|time| Ok(sampler.at(time)?.positions[joint].with_y(0.0)))
                    .collect::<Result<_>>()?;
            }
        }
        Ok(json!({
            "name": self.name,
            "source": self.source,
            "is_additive": clip.is_additive(),
            "has_root_motion": notes.root_motion.is_some(),
            "events": notes.events.iter().map(|it| (&it.name, it.time, it.time)).collect::<Vec<_>>(),
            "markers": notes.markers.iter().map(|it| (&it.name, it.time, it.time)).collect::<Vec<_>>(),
            "windows": self.windows,
            "contacts": contacts,
            "curves": curves,
            "path": path,
            "compression": self.compression(assets)?,
        }))
    }

    pub fn add_poses(
        &self,
        frame: &mut Frame,
        model: &mut Model,
        time: f64,
        has_onion_skins: bool,
    ) -> Result<()> {
        let (rig, mut options) = (model.pose.rig().clone(), PlayheadOptions::default());
        options.mode = PlayMode::Once;
        let (mut sampler, mut playhead) =
            (ClipSampler::new(&rig, &self.clip)?, Playhead::new(&rig, &self.clip, options)?);
        let skins = ONION_FRAMES.iter().filter(|_| has_onion_skins).map(|&frames| {
            (if frames < 0.0 { Role::Earlier } else { Role::Later }, time + frames / self.frame_rate)
        });
        let skins = skins.filter(|(_, time)| (0.0..=self.duration).contains(time));
        for (role, time) in [(Role::Character, time)].into_iter().chain(skins) {
            sampler.at(time)?;
            playhead.seek(time)?;
            model.pose.copy_from(&sampler.pose)?;
            rig.sample_blend_shapes(&playhead, &mut model.blend_shapes)?;
            frame.add_figure(role, model, self.world(time))?;
        }
        Ok(())
    }
}
