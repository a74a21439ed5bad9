//! The prepare stage: the changes that a project asks for, made on exact keys.

use super::gather::{Entry, Gathered};
use super::project::{Additive, ClipSettings, Project, Root};
use crate::anatomy::Anatomy;
use crate::asset::end_frames::extended_to_frames;
use crate::asset::packed::Grid;
use crate::asset::resample::{grids, key_times};
use crate::asset::track::Track;
use crate::asset::{AdditiveReference, Clip, ClipEvent, ClipNotes, Interpolation, Marker, Rig, RootTrack};
use crate::error::{Error, Result};
use std::sync::Arc;

/// A clip that is ready to be compressed.
pub(super) struct Prepared {
    pub(super) clip: Arc<Clip>,
    /// Its settings have the base of an additive clip.
    pub(super) settings: ClipSettings,
    /// Its source's keys are evenly spaced, and its own are not.
    pub(super) is_uneven_by_edits: bool,
}

/// The clips of the entries that are not skipped.
pub(super) fn prepare(
    gathered: &Gathered,
    standing: Option<&Rig>,
    entries: &[Entry],
    project: &Project,
) -> Result<Vec<Prepared>> {
    let rig = &*gathered.bare.rig;
    let preparer = Preparer { rig, standing: standing.unwrap_or(rig), project };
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
        let is_uneven_by_edits = (settings.trim.is_some() || settings.additive.is_some())
            && preparer.is_evenly_keyed(&gathered.clips[entry.source].0)
            && !preparer.is_evenly_keyed(&clip);
        Ok(Prepared { clip: preparer.annotated(clip, &settings)?, settings, is_uneven_by_edits })
    };
    entries.iter().zip(&edited).filter(|(entry, _)| !entry.settings.is_skipped).map(finish).collect()
}

struct Preparer<'a> {
    rig: &'a Rig,
    /// The rig in a rest pose that stands on the floor.
    standing: &'a Rig,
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

    fn is_evenly_keyed(&self, clip: &Clip) -> bool {
        let own = clip.exact_binding(self.rig.skeleton()).motion.raw;
        let tracks = extended_to_frames(&own, clip.duration()).unwrap_or_else(|| own.into());
        let is_linear = |track: &Track| track.keys.interpolation != Interpolation::Cubic && !track.jumps();
        let has_all_keys = |grid: &Grid| {
            key_times(&tracks).into_iter().all(|time| !(0.01..0.99).contains(&grid.locate(time).1))
        };
        tracks.iter().all(is_linear) && grids(&tracks, &[1.0]).iter().any(has_all_keys)
    }

    /// Trims, recentres, extracts root motion, then closes the loop. Closing it first would cancel the travel.
    fn edited(&self, mut clip: Arc<Clip>, settings: &ClipSettings) -> Result<Arc<Clip>> {
        if let Some((line, [start, end])) = settings.trim {
            clip = self
                .at_line(line, clip.trimmed(self.rig, resolve_end(&clip, start), resolve_end(&clip, end)))?;
        }
        if let Some((line, keeps_heading)) = settings.recentre {
            let anatomy = Anatomy::of(self.rig);
            let (hips, thighs) = (anatomy.hips.map(|hips| hips[0]), anatomy.pair(|side| side.leg.joints[0]));
            clip =
                self.at_line(line, clip.recentred([self.rig, self.standing], hips, thighs, keeps_heading))?;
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
