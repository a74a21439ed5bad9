//! The prepare stage: the changes that a project asks for, made on exact keys.

use super::gather::{Entry, Gathered};
use super::project::{Additive, ClipSettings, OnLine, Project, Root};
use crate::anatomy::Anatomy;
use crate::asset::{AdditiveReference, Clip, ClipEvent, ClipNotes, Marker, Rig, RootTrack};
use crate::constraints::{ContactTrack, Leg, Setup, SetupParts};
use crate::error::{Error, Result};
use crate::ik::Chain;
use std::sync::Arc;

/// A clip that is ready to be compressed.
pub(super) struct Prepared {
    pub(super) clip: Arc<Clip>,
    /// Its settings have the base of an additive clip.
    pub(super) settings: ClipSettings,
}

/// The clips of the entries that are not skipped.
pub(super) fn prepare(gathered: &Gathered, entries: &[Entry], project: &Project) -> Result<Vec<Prepared>> {
    let preparer = Preparer { rig: &gathered.bare.rig, project };
    let edit = |entry: &Entry| {
        let source = gathered.clips[entry.source].0.exact_on(preparer.rig.skeleton())?;
        preparer.edited(source.with_name(&entry.name)?, &entry.settings)
    };
    let edited = entries.iter().map(edit).collect::<Result<Vec<_>>>()?;
    let find = |name: &str| {
        let found = edited.iter().find(|clip| clip.name() == name);
        found.ok_or_else(|| Error::NameNotFound { what: "clip", name: name.into() })
    };
    let finish = |(entry, clip): (&Entry, &Arc<Clip>)| {
        let (mut settings, mut clip, mut base) = (entry.settings.clone(), clip.clone(), None);
        if let Some((line, additive)) = &settings.additive {
            (clip, base) = preparer.at_line(*line, preparer.subtracted(&clip, additive, find))?;
        }
        if let Some((line, name)) = &settings.over {
            let checked = |base: &Arc<Clip>| {
                clip.require_kind(true).and(base.require_kind(false)).map(|()| base.clone())
            };
            base = Some(preparer.at_line(*line, find(name).and_then(checked))?);
        }
        settings.compress.additive_base = base;
        Ok(Prepared { clip: preparer.annotated(clip, &settings)?, settings })
    };
    entries.iter().zip(&edited).filter(|(entry, _)| !entry.settings.is_skipped).map(finish).collect()
}

struct Preparer<'a> {
    rig: &'a Rig,
    project: &'a Project,
}

/// The time, or for infinity the clip's end.
fn resolve_end(clip: &Clip, time: f64) -> f64 {
    if time == f64::INFINITY { clip.duration() } else { time }
}

impl Preparer<'_> {
    fn at_line<T>(&self, line: usize, result: Result<T>) -> Result<T> {
        result.map_err(|cause| self.project.error_at(line, cause))
    }

    /// Trims, extracts root motion, then closes the loop. Closing it first would cancel the travel.
    fn edited(&self, mut clip: Arc<Clip>, settings: &ClipSettings) -> Result<Arc<Clip>> {
        if let Some((line, [start, end])) = settings.trim {
            clip = self
                .at_line(line, clip.trimmed(self.rig, resolve_end(&clip, start), resolve_end(&clip, end)))?;
        }
        if let Some((line, root)) = settings.root {
            let travelling =
                |track| clip.with_notes(ClipNotes { root_motion: Some(track), ..clip.notes().clone() });
            let moved = match root {
                Root::Extract(mode, joint) => clip.extract_root_motion(self.rig, joint, mode),
                Root::Travel(velocity) => RootTrack::steady(velocity, clip.duration()).and_then(travelling),
            };
            clip = self.at_line(line, moved)?;
        }
        settings
            .seam
            .map_or(Ok(clip.clone()), |(line, seconds)| self.at_line(line, clip.looped(self.rig, seconds)))
    }

    /// The additive clip, and the base that was subtracted.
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
                let (whole, time) = find(name).map(|whole| (whole, resolve_end(whole, *time)))?;
                let deltas = clip.to_additive(self.rig, AdditiveReference::Frame(whole, time))?;
                return Ok((deltas, Some(whole.trimmed(self.rig, time, time)?)));
            }
        };
        Ok((clip.to_additive(self.rig, AdditiveReference::Clip(&base))?, Some(base)))
    }

    fn annotated(&self, mut clip: Arc<Clip>, settings: &ClipSettings) -> Result<Arc<Clip>> {
        for (line, (name, keys)) in &settings.curves {
            clip = self.at_line(*line, clip.with_curve(name, keys))?;
        }
        // Each is checked alone first, so that an error names its line.
        let check = |line: usize, alone: ClipNotes| {
            let error = |reason| self.project.error_at(line, format!("in clip '{}', {reason}", clip.name()));
            alone.checked(clip.duration()).map_err(error)
        };
        let (mut notes, mut last) = (clip.notes().clone(), None);
        for (line, event) in &settings.events {
            let events = vec![ClipEvent { time: resolve_end(&clip, event.time), ..event.clone() }];
            notes.events.extend(check(*line, ClipNotes { events, ..ClipNotes::default() })?.events);
            last = Some(*line);
        }
        for (line, marker) in &settings.markers {
            let markers = vec![Marker::new(marker.name.clone(), resolve_end(&clip, marker.time))];
            notes.markers.extend(check(*line, ClipNotes { markers, ..ClipNotes::default() })?.markers);
            last = Some(*line);
        }
        last.map_or(Ok(clip.clone()), |line| self.at_line(line, clip.with_notes(notes)))
    }
}

/// The first setup that has legs, or else one with the legs guessed from the joints' names.
pub(super) fn legs(rig: &Rig, setups: &[Arc<Setup>]) -> Option<Arc<Setup>> {
    setups.iter().find(|setup| !setup.parts().legs.is_empty()).cloned().or_else(|| {
        let sides = ["left", "right"].into_iter().zip(Anatomy::of(rig).sides);
        let leg = |name, [hip, knee, ankle]: [usize; 3]| Leg::new(name, Chain::limb(hip, knee, ankle));
        let legs: Vec<_> = sides
            .filter_map(|(name, side)| {
                Some(leg(
                    name,
                    side.leg
                        .whole()
                        .filter(|&[hip, _, ankle]| rig.skeleton().lineage(ankle).any(|it| it == hip))?,
                ))
            })
            .collect();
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
    let legs = legs.ok_or_else(|| project.error_at(line, "no legs were found: name them in a setup"))?;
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
    marked.map_err(|cause| project.error_at(line, cause))
}
