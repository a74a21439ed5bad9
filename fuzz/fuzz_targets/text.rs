//! Any text as a graph, a setup and a joint map. What is accepted is then used.

#![no_main]

mod mannequin;

use lissom::animator::{Animator, Graph, GraphOptions};
use lissom::constraints::{Constraints, Setup};
use lissom::{JointMap, Pose, Retargeter};
use mannequin::{GRAPH, RIG, SETUP, play};
use std::sync::Arc;

fn play_with(graph: &Arc<Graph>, setup: Arc<Setup>) -> lissom::Result<()> {
    let mut stack = Constraints::new(&RIG, Default::default())?;
    setup.audit(&Default::default())?;
    if let Some(tags) = setup.tag_track("idle") {
        stack.feed_tags_at(tags, 0.5, 1.0)?;
    }
    stack.set_setup(Some(setup))?;
    play(&mut Animator::new(graph, Default::default())?, &mut stack);
    Ok(())
}

fn retarget(text: &str) -> lissom::Result<()> {
    let map = JointMap::parse(&RIG, &RIG, text)?;
    JointMap::parse(&RIG, &RIG, &map.to_text(&RIG, &RIG)).expect("a map's own text");
    let (source, mut target) = (Pose::new(&RIG, Default::default())?, Pose::new(&RIG, Default::default())?);
    Retargeter::new(&RIG, &RIG, &map, Default::default())?.pose(&source, &mut target)
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = Graph::parse(&RIG, text, &GraphOptions::default()).and_then(|graph| play_with(&graph, SETUP.clone()));
    _ = Setup::parse(Some(&RIG), None, text).and_then(|setup| play_with(&GRAPH, setup));
    _ = retarget(text);
});
