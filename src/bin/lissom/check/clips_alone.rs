//! Makes a graph of one state for a clip, to check a file that has no graph.

use super::body::{Body, ClipSampler};
use super::measure::continuity::Step;
use lissom::animator::{
    ClipDesc, Graph, GraphBuilder, GraphOptions, LayerDesc, Playback, Plays, StateDesc, Statement,
};
use lissom::{Clip, LayerMode, Result, RootMode};
use std::sync::Arc;

/// A first joint that ends this many metres from its start, along the ground, carries root motion.
const LEAST_TRAVEL: f32 = 0.1;
/// A clip whose joints all end within this many metres of their start is meant to loop.
const LARGEST_SEAM: f32 = 0.05;

fn seam(body: &Body, clip: &Arc<Clip>) -> Result<(f32, f32)> {
    let mut sampler = ClipSampler::new(&body.rig, clip)?;
    let (first, last) = (sampler.at(0.0)?, sampler.at(clip.duration())?);
    Ok((
        (last.positions[0] - first.positions[0]).with_y(0.0).length(),
        Step::between(&first, &last).extent()[0],
    ))
}

pub fn graph(
    body: &Body,
    clip: &Arc<Clip>,
    is_named_as_loop: bool,
    options: &GraphOptions,
) -> Result<Arc<Graph>> {
    let (mut desc, mut layer) = (ClipDesc::new(clip.name()), LayerDesc::new("base"));
    let (travel, mut gap) = seam(body, clip)?;
    if clip.is_additive() {
        layer.mode = LayerMode::Additive;
    } else if travel > LEAST_TRAVEL && clip.notes().root_motion.is_none() {
        desc.root_motion = Some(RootMode::PlanarTranslation);
        gap = seam(body, &clip.extract_root_motion(&body.rig, None, RootMode::PlanarTranslation)?)?.1;
    }
    let name = clip.name().to_lowercase();
    let loops = is_named_as_loop || name.contains("loop") || name.contains("cycle") || gap < LARGEST_SEAM;
    let mut state = StateDesc::new("clip", Plays::Clip(clip.name().into()));
    state.playback = if loops { Playback::Loop } else { Playback::Once };
    let mut builder = GraphBuilder::new();
    for statement in [Statement::Clip(desc), Statement::Layer(layer), Statement::State(state)] {
        builder.add(&statement);
    }
    builder.build(&body.rig, options)
}
