//! `lissom replay`: plays a capture without the engine that made it.

use crate::Outcome;
use crate::input::{Input, print_warning};
use lissom::Rig;
use lissom::animator::{Animator, Replay};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// A file with the bytes of ls_animator_copy_capture
    capture: PathBuf,
}

pub fn run(Arguments { input, capture }: &Arguments) -> Outcome {
    let rig = Rig::load(&input.file, &input.options(), &mut |warning| print_warning(&warning))?;
    let in_file = |error: &dyn std::error::Error| format!("{}: {error}", capture.display());
    let bytes = std::fs::read(capture).map_err(|error| in_file(&error))?;
    let mut replay = Replay::new(&rig, &bytes).map_err(|error| in_file(&error))?;
    let mut animator = replay.start().map_err(|error| in_file(&error))?;
    let mut lines = vec![describe(&animator)];
    while replay.step(&mut animator).map_err(|error| in_file(&error))? {
        lines.push(describe(&animator));
    }
    Ok(lines.join("\n"))
}

/// The tick, the location, each layer's states with their weights, and the events.
fn describe(animator: &Animator) -> String {
    let (graph, [x, y, z]) = (animator.graph(), animator.location().translation.to_array());
    let mut line = format!("tick {} at {x:.3} {y:.3} {z:.3}:", animator.tick_count());
    for active in animator.active_states() {
        let path = graph.states().nth(active.state).map_or("", |(_, path)| path);
        line += &format!(" {path} {:.2}{}", active.weight, if active.is_current { ";" } else { "," });
    }
    for event in animator.events() {
        line += &format!(" !{}", graph.event_names().nth(event.name).unwrap_or_default());
    }
    line
}
