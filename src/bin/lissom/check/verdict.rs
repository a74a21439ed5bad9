//! Checks a graph of one clip with the default thresholds, for a command that chooses among clips.

use super::body::Body;
use super::fault::Thresholds;
use super::outline::Outline;
use super::player::Subject;
use super::profile::Profile;
use super::scenarios::{self, Coverage};
use clap::Parser;
use lissom::Result;
use lissom::animator::Graph;
use std::sync::Arc;

#[derive(Parser)]
struct Settings {
    #[command(flatten)]
    coverage: Coverage,
    #[command(flatten)]
    thresholds: Thresholds,
}

/// The first fault, in words. It plays at the highest rate, at which a brief slide shows in full.
pub fn first_fault(body: &Body, graph: &Arc<Graph>) -> Result<Option<String>> {
    let Settings { coverage, thresholds } = Settings::parse_from(["check", "--rate", "240"]);
    let outline = Outline::new(graph, &[])?;
    let profiles =
        graph.clips().map(|clip| Profile::new(body, clip, !outline.travelling.is_empty(), &thresholds));
    let subject = Subject { body, profiles: profiles.collect::<Result<_>>()?, outline };
    for script in scenarios::write(&subject.outline, &coverage)?.scripts {
        if let Some(fault) = super::run::play(&subject, &script, &thresholds)?.faults.first() {
            let joint = body.rig.skeleton().joint_name(fault.joint).unwrap_or_default();
            return Ok(Some(format!("{} of {joint}", fault.kind.name())));
        }
    }
    Ok(None)
}
