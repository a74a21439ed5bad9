//! Finds a rig's legs, and marks where their feet come down in a clip.

use super::project::{OnLine, Project};
use crate::anatomy::Anatomy;
use crate::asset::{Clip, Marker, Rig};
use crate::constraints::{ContactTrack, Leg, Setup, SetupParts};
use crate::error::Result;
use crate::ik::Chain;
use crate::warning::{Warning, WarningCode};
use std::sync::Arc;

/// The legs by which contacts are detected.
pub(super) struct Legs {
    pub(super) setup: Arc<Setup>,
    /// All that the contacts depend on beside the rig and the clip, as text for a cache key.
    pub(super) description: String,
}

impl Legs {
    /// Those of the first setup that has any, or else guessed ones. Soles are measured in the rest pose, so
    /// `standing` takes the place of a rig that does not stand on the floor at rest.
    pub(super) fn find(rig: &Rig, standing: Option<&Rig>, setups: &[Arc<Setup>]) -> Option<Self> {
        let (legs, footing) = match setups.iter().map(|it| it.parts()).find(|it| !it.legs.is_empty()) {
            Some(parts) => (parts.legs.clone(), parts.footing),
            None => (guessed_legs(rig), Default::default()),
        };
        if legs.is_empty() {
            return None;
        }
        // A setup that gives the floor's height says that the rest pose stands there.
        let standing = standing.filter(|_| footing.floor == 0.0);
        let description = format!("{:?}", (&legs, footing, standing.map(|rig| rig.skeleton().rest_pose())));
        let parts = SetupParts { legs, footing, ..SetupParts::default() };
        Some(Self { setup: Setup::new(Some(standing.unwrap_or(rig)), parts).ok()?, description })
    }
}

fn guessed_legs(rig: &Rig) -> Vec<Leg> {
    let sides = ["left", "right"].into_iter().zip(Anatomy::of(rig).sides);
    let is_chain = |&[hip, _, ankle]: &[usize; 3]| rig.skeleton().lineage(ankle).any(|above| above == hip);
    sides
        .filter_map(|(name, side)| {
            let [hip, knee, ankle] = side.leg.whole().filter(is_chain)?;
            Some(Leg::new(name, Chain::limb(hip, knee, ankle)))
        })
        .collect()
}

/// The clip with a marker, named as the leg is, wherever a foot comes down.
pub(super) fn with_footfalls(
    rig: &Arc<Rig>,
    (line, clip): OnLine<&Arc<Clip>>,
    legs: Option<&Legs>,
    project: &Project,
    warn: &mut dyn FnMut(Warning),
) -> Result<Arc<Clip>> {
    let legs = &legs.ok_or_else(|| project.error_at(line, "no legs were found: name them in a setup"))?.setup;
    let marked = ContactTrack::detect(rig, clip, legs).and_then(|contacts| {
        let mut notes = clip.notes().clone();
        let landings = contacts.spans().iter().filter(|span| span.end - span.start < clip.duration());
        if landings.clone().next().is_none() {
            let cause = match contacts.spans() {
                [] => "no foot comes to rest on the floor: check the floor's height and the file's unit",
                _ => "no foot takes a step",
            };
            let message = format!("clip '{}' has no footfalls, because {cause}", clip.name());
            warn(Warning::new(WarningCode::NoFootfalls, clip.name(), message));
        }
        for span in landings {
            // Two feet may land at once, but two markers may not.
            let is_taken = |marker: &Marker| (marker.time - span.start).abs() < 1e-3;
            if !notes.markers.iter().any(is_taken) {
                notes.markers.push(Marker::new(&*legs.parts().legs[span.leg].name, span.start));
            }
        }
        clip.with_notes(notes)
    });
    marked.map_err(|cause| project.error_at(line, cause))
}
