//! Any text as a graph, a setup and a joint map. What is accepted is then used.

#![no_main]

mod mannequin;

use lissom::animator::{Animator, Graph, GraphOptions};
use lissom::constraints::{Constraints, Setup};
use lissom::{JointMap, Pose, Retargeter};
use mannequin::{GRAPH, RIG, SETUP, play};

fn play_texts(graph: &str, setup: &str) -> lissom::Result<()> {
    let setup = Setup::parse(Some(&RIG), None, setup)?;
    let graph = Graph::parse(&RIG, graph, &GraphOptions::default())?;
    let mut stack = Constraints::new(&RIG, Default::default())?;
    setup.audit(&Default::default())?;
    if let Some(tags) = setup.tag_track("idle") {
        stack.feed_tags_at(tags, 0.5, 1.0)?;
    }
    stack.set_setup(Some(setup))?;
    play(&mut Animator::new(&graph, Default::default())?, &mut stack);
    Ok(())
}

fn retarget(text: &str) -> lissom::Result<()> {
    let map = JointMap::parse(&RIG, &RIG, text)?;
    JointMap::parse(&RIG, &RIG, &map.to_text(&RIG, &RIG)).expect("a map's own text");
    let (source, mut target) = (Pose::new(&RIG, Default::default())?, Pose::new(&RIG, Default::default())?);
    Retargeter::new(&RIG, &RIG, &map, Default::default())?.pose(&source, &mut target)
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = (play_texts(text, SETUP), play_texts(GRAPH, text), retarget(text));
});
