//! The prepare stage: the changes that a project asks for, made on exact keys.

use super::gather::{Entry, Gathered};
use super::project::{Additive, OnLine, Project, Recipe, Root};
use crate::asset::{AdditiveReference, Clip, ClipEvent, ClipNotes, Marker, Rig, RootTrack};
use crate::constraints::{ContactTrack, Leg, Setup, SetupParts};
use crate::error::{Error, Result};
use crate::ik::Chain;
use crate::retarget::humanoid::Humanoid;
use std::sync::Arc;

/// A clip that is ready to be compressed.
pub(super) struct Prepared {
    pub(super) clip: Arc<Clip>,
    /// Its settings have the base of an additive clip.
    pub(super) recipe: Recipe,
}

/// The clips of the entries that are not skipped.
pub(super) fn prepare(gathered: &Gathered, entries: &[Entry], project: &Project) -> Result<Vec<Prepared>> {
    let preparer = Preparer { rig: &gathered.bare.rig, project };
    let shape = |entry: &Entry| {
        let source = gathered.clips[entry.source].0.exact_on(preparer.rig.skeleton())?;
        preparer.shaped(source.with_name(&entry.name)?, &entry.recipe)
    };
    let shaped = entries.iter().map(shape).collect::<Result<Vec<_>>>()?;
    let find = |name: &str| {
        let found = shaped.iter().find(|clip| clip.name() == name);
        found.ok_or_else(|| Error::NameNotFound { what: "clip", name: name.into() })
    };
    let finish = |(entry, clip): (&Entry, &Arc<Clip>)| {
        let (mut recipe, mut clip, mut base) = (entry.recipe.clone(), clip.clone(), None);
        if let Some((line, additive)) = &recipe.additive {
            (clip, base) = preparer.on(*line, preparer.subtracted(&clip, additive, find))?;
        }
        if let Some((line, name)) = &recipe.over {
            let checked = |base: &Arc<Clip>| {
                clip.require_kind(true).and(base.require_kind(false)).map(|()| base.clone())
            };
            base = Some(preparer.on(*line, find(name).and_then(checked))?);
        }
        recipe.settings.additive_base = base;
        Ok(Prepared { clip: preparer.annotated(clip, &recipe)?, recipe })
    };
    entries.iter().zip(&shaped).filter(|(entry, _)| !entry.recipe.is_skipped).map(finish).collect()
}

struct Preparer<'a> {
    rig: &'a Rig,
    project: &'a Project,
}

/// The time, or for infinity the clip's end.
fn within(clip: &Clip, time: f64) -> f64 {
    if time == f64::INFINITY { clip.duration() } else { time }
}

impl Preparer<'_> {
    fn on<T>(&self, line: usize, result: Result<T>) -> Result<T> {
        result.map_err(|cause| self.project.fault(line, cause))
    }

    /// Travel leaves the keys before the seam is closed, which would undo it.
    fn shaped(&self, mut clip: Arc<Clip>, recipe: &Recipe) -> Result<Arc<Clip>> {
        if let Some((line, [start, end])) = recipe.trim {
            clip = self.on(line, clip.trimmed(self.rig, within(&clip, start), within(&clip, end)))?;
        }
        if let Some((line, root)) = recipe.root {
            let travelling =
                |track| clip.with_notes(ClipNotes { root_motion: Some(track), ..clip.notes().clone() });
            let moved = match root {
                Root::Extract(mode, joint) => clip.extract_root_motion(self.rig, joint, mode),
                Root::Travel(velocity) => RootTrack::steady(velocity, clip.duration()).and_then(travelling),
            };
            clip = self.on(line, moved)?;
        }
        recipe.seam.map_or(Ok(clip.clone()), |(line, seconds)| self.on(line, clip.looped(self.rig, seconds)))
    }

    /// The deltas, and what they were taken from.
    fn subtracted<'a>(
        &self,
        clip: &Clip,
        additive: &Additive,
        find: impl Fn(&str) -> Result<&'a Arc<Clip>>,
    ) -> Result<(Arc<Clip>, Option<Arc<Clip>>)> {
        let base = match additive {
            Additive::Rest => return Ok((clip.to_additive(self.rig, AdditiveReference::Rest)?, None)),
            Additive::Given => return Ok((clip.to_additive(self.rig, AdditiveReference::Given)?, None)),
            Additive::Clip(name) => find(name)?.clone(),
            Additive::Frame(name, time) => {
                let (whole, time) = find(name).map(|whole| (whole, within(whole, *time)))?;
                let deltas = clip.to_additive(self.rig, AdditiveReference::Frame(whole, time))?;
                return Ok((deltas, Some(whole.trimmed(self.rig, time, time)?)));
            }
        };
        Ok((clip.to_additive(self.rig, AdditiveReference::Clip(&base))?, Some(base)))
    }

    fn annotated(&self, clip: Arc<Clip>, recipe: &Recipe) -> Result<Arc<Clip>> {
        // Each is checked alone first, so that its fault has its own line.
        let check = |line: usize, alone: ClipNotes| {
            let fault = |reason| self.project.fault(line, format!("in clip '{}', {reason}", clip.name()));
            alone.checked(clip.duration()).map_err(fault)
        };
        let (mut notes, mut last) = (clip.notes().clone(), None);
        for (line, event) in &recipe.events {
            let events = vec![ClipEvent { time: within(&clip, event.time), ..event.clone() }];
            notes.events.extend(check(*line, ClipNotes { events, ..ClipNotes::default() })?.events);
            last = Some(*line);
        }
        for (line, marker) in &recipe.markers {
            let markers = vec![Marker::new(marker.name.clone(), within(&clip, marker.time))];
            notes.markers.extend(check(*line, ClipNotes { markers, ..ClipNotes::default() })?.markers);
            last = Some(*line);
        }
        last.map_or(Ok(clip.clone()), |line| self.on(line, clip.with_notes(notes)))
    }
}

/// The first setup that has legs, or else one with the legs that a human body has by its joints' names.
pub(super) fn legs(rig: &Rig, setups: &[Arc<Setup>]) -> Option<Arc<Setup>> {
    setups.iter().find(|setup| !setup.parts().legs.is_empty()).cloned().or_else(|| {
        let sides = ["left", "right"].into_iter().zip(Humanoid::find(rig.skeleton()).sides);
        let leg = |name, [hip, knee, ankle]: [usize; 3]| Leg::new(name, Chain::limb(hip, knee, ankle));
        let legs: Vec<_> = sides.filter_map(|(name, side)| Some(leg(name, side.leg?))).collect();
        (!legs.is_empty())
            .then(|| Setup::new(Some(rig), SetupParts { legs, ..SetupParts::default() }).ok())?
    })
}

/// The clip with a marker, named as the leg is, wherever a foot comes down.
pub(super) fn with_footfalls(
    rig: &Arc<Rig>,
    (line, clip): OnLine<&Arc<Clip>>,
    legs: Option<&Setup>,
    project: &Project,
) -> Result<Arc<Clip>> {
    let legs = legs.ok_or_else(|| project.fault(line, "no legs were found: name them in a setup"))?;
    let marked = ContactTrack::detect(rig, clip, legs).and_then(|contacts| {
        let mut notes = clip.notes().clone();
        for span in contacts.spans().iter().filter(|span| span.end - span.start < clip.duration()) {
            // Two feet may land at once, but two markers may not.
            let is_taken = |marker: &Marker| (marker.time - span.start).abs() < 1e-3;
            if !notes.markers.iter().any(is_taken) {
                notes.markers.push(Marker::new(&*legs.parts().legs[span.leg].name, span.start));
            }
        }
        clip.with_notes(notes)
    });
    marked.map_err(|cause| project.fault(line, cause))
}
