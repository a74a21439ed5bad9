//! The database stage: turns clips into motion matching databases.

mod axes;
mod backwards;
mod body;
mod calibration;
mod coverage;
mod documents;
mod frames;
mod order;
mod plot;
mod report;
mod root;
mod schema;
mod symmetry;
mod take;
mod unchosen;

pub(super) use documents::missing_documents;
pub(super) use plot::PLOT_HEIGHT;
pub use report::DatabaseReport;
pub use unchosen::UnchosenRange;

use super::CookStage;
use super::parallel::Workers;
use super::prepare::Prepared;
use super::project::{DatabaseSettings, Project, matches_pattern};
use crate::asset::Rig;
use crate::asset::database::{Contents, Database, MAX_FRAMES};
use crate::constraints::Setup;
use crate::error::{Error, Result};
use body::Figure;
use frames::{Frames, Labeller};
use std::collections::HashMap;
use std::sync::Arc;
use take::Take;

/// Unless the project says otherwise, a database is mirrored if its clips last less than so many seconds.
const MIRRORED_SECONDS: f64 = 240.0;
const MIRRORED: &str = " mirrored";

/// What the stage did to the clips, for the report.
#[derive(Debug, Default)]
pub(super) struct Changes {
    /// Each is a sentence.
    notes: Vec<String>,
    /// For each clip, the seconds that were trimmed from its start.
    offsets: HashMap<String, f64>,
    /// The lines of a setup for the legs that play them.
    legs: String,
}

/// The inputs of the stage.
pub(super) struct Builder<'a> {
    pub(super) rig: &'a Arc<Rig>,
    pub(super) legs: Option<&'a Setup>,
    pub(super) project: &'a Project,
    /// For each database, the clips of its files.
    pub(super) takes: &'a [Vec<String>],
}

impl Builder<'_> {
    /// Builds the project's databases. It edits the clips that they use, and adds the mirrored and reversed ones.
    pub(super) fn build(
        &self,
        prepared: &mut Vec<Prepared>,
        workers: &mut Workers,
    ) -> Result<Vec<(Arc<Database>, Changes)>> {
        let all = &self.project.databases;
        let Some(first) = all.first() else { return Ok(Vec::new()) };
        let no_legs = || self.project.error_at(first.line, "no legs were found: name them in a setup");
        let figure = self.legs.and_then(|legs| Figure::new(self.rig, legs)).ok_or_else(no_legs)?;
        let members =
            all.iter().zip(self.takes).map(|(settings, takes)| self.members(settings, takes, prepared));
        let members = members.collect::<Result<Vec<_>>>()?;

        let used: Vec<usize> =
            (0..prepared.len()).filter(|at| members.iter().any(|it| it.contains(at))).collect();
        let names: Vec<&str> = used.iter().map(|&at| prepared[at].clip.name()).collect();
        let takes = workers.run(CookStage::Database, &names, |job| {
            Take::new(&figure, &prepared[used[job]].clip, self.is_raw(names[job]))
        })?;
        used.iter().zip(&takes).for_each(|(&at, take)| prepared[at].clip = take.clip.clone());
        let takes: HashMap<usize, Take> = used.into_iter().zip(takes).collect();

        let build = |(settings, members): (&DatabaseSettings, &Vec<usize>)| {
            let mut own: Vec<Take> = members.iter().map(|at| takes[at].clone()).collect();
            let mut notes: Vec<String> = own.iter().flat_map(|take| take.notes.clone()).collect();
            let mirrored = self.mirrored(&figure, settings, &own, &mut notes)?;
            let reversed = self.reversed(&figure, settings, &own, prepared)?;
            notes.extend(reversed.iter().flat_map(|(_, take)| take.notes.clone()));
            let mirrored = mirrored.into_iter().enumerate().filter_map(|(at, take)| Some((at, take?)));
            for (at, take) in mirrored.chain(reversed) {
                let settings = prepared[members[at]].settings.clone();
                match prepared.iter_mut().find(|it| it.clip.name() == take.clip.name()) {
                    Some(known) => known.clip = take.clip.clone(),
                    None => prepared.push(Prepared {
                        clip: take.clip.clone(),
                        settings,
                        is_uneven_by_edits: false,
                    }),
                }
                own.push(take);
            }
            let offsets = own.iter().map(|take| (take.clip.name().into(), take.offset)).collect();
            let changes = Changes { notes, offsets, legs: documents::legs(&figure, &own)? };
            Ok((Arc::new(self.database(&figure, settings, &own, workers)?), changes))
        };
        all.iter().zip(&members).map(build).collect()
    }

    /// Whether a clip comes from a file after `from`.
    fn is_raw(&self, name: &str) -> bool {
        self.takes.iter().flatten().any(|take| take == name)
    }

    /// The indices of a database's clips.
    fn members(
        &self,
        settings: &DatabaseSettings,
        takes: &[String],
        prepared: &[Prepared],
    ) -> Result<Vec<usize>> {
        let DatabaseSettings { line, patterns, files, .. } = settings;
        let names = || prepared.iter().map(|it| it.clip.name());
        if let Some(name) =
            patterns.iter().find(|pattern| !names().any(|name| matches_pattern(pattern, name)))
        {
            return Err(self
                .project
                .error_at(*line, Error::NameNotFound { what: "clip", name: name.clone() }));
        }
        let is_member = |name: &str| {
            // In a package that is cooked again, the mirrored clips are made anew.
            let is_copy = name.strip_suffix(MIRRORED).is_some_and(|source| names().any(|it| it == source));
            let is_named =
                patterns.iter().any(|it| matches_pattern(it, name)) || takes.iter().any(|it| it == name);
            !is_copy && (is_named || patterns.is_empty() && files.is_empty())
        };
        let clips = prepared.iter().map(|it| &it.clip).enumerate();
        Ok(clips
            .filter(|(_, clip)| !clip.is_additive() && is_member(clip.name()))
            .map(|(at, _)| at)
            .collect())
    }

    /// For each take, its mirror image if that is wanted.
    fn mirrored(
        &self,
        figure: &Figure,
        settings: &DatabaseSettings,
        takes: &[Take],
        notes: &mut Vec<String>,
    ) -> Result<Vec<Option<Take>>> {
        let is_short = takes.iter().map(|take| take.clip.duration()).sum::<f64>() < MIRRORED_SECONDS;
        let wanted = settings.mirror.map_or(is_short, |(_, wanted)| wanted);
        match (wanted.then(|| symmetry::Symmetry::of(figure)), settings.mirror) {
            (Some(Ok(symmetry)), _) => {
                return takes.iter().map(|take| take.mirrored(figure, &symmetry)).collect();
            }
            (Some(Err(cause)), Some((line, _))) => return Err(self.project.error_at(line, cause)),
            (Some(Err(cause)), None) => notes.push(format!("nothing is mirrored: {cause}")),
            (None, None) => {
                notes.push("nothing is mirrored, to halve its size: `mirror true` changes that".into())
            }
            (None, Some(_)) => {}
        }
        Ok(Vec::new())
    }

    /// Reversed parts of the raw takes that have no tags or exclusions, each with the index of its take.
    fn reversed(
        &self,
        figure: &Figure,
        settings: &DatabaseSettings,
        takes: &[Take],
        prepared: &[Prepared],
    ) -> Result<Vec<(usize, Take)>> {
        let special = settings.ranges.iter().filter(|(_, range)| range.is_excluded || !range.tags.is_empty());
        backwards::missing(figure, takes, |Take { source, .. }| {
            self.is_raw(source)
                && !special.clone().any(|(_, range)| matches_pattern(&range.pattern, source))
                && prepared.iter().all(|it| it.clip.name().strip_suffix(backwards::REVERSED) != Some(source))
        })
    }

    fn database(
        &self,
        figure: &Figure,
        settings: &DatabaseSettings,
        takes: &[Take],
        workers: &mut Workers,
    ) -> Result<Database> {
        let DatabaseSettings { line, name, .. } = settings;
        let mut channels = schema::channels(figure, settings, self.project)?;
        let labeller = Labeller::new(settings, takes, self.project)?;
        let names: Vec<&str> = takes.iter().map(|take| take.clip.name()).collect();
        let describe = |at: usize| Frames::of(figure, &takes[at], &channels, &labeller);
        let mut frames = Frames::default();
        workers.run(CookStage::Database, &names, describe)?.into_iter().for_each(|part| frames.append(part));

        let reason = match frames.contacts.len() {
            0 if takes.is_empty() => Some("is empty: it has no clips, apart from additive ones"),
            0 => Some(
                "is empty: all its frames are excluded, are calibration, or are in parts shorter than 0.3 s",
            ),
            count if count > MAX_FRAMES => Some("has more than 16 million frames"),
            _ if frames.features.iter().any(|it| !(-1e6..1e6).contains(it)) => {
                Some("has motion that is out of range")
            }
            _ => None,
        };
        if let Some(reason) = reason {
            return Err(self.project.error_at(*line, format!("database '{name}' {reason}")));
        }
        let (space, points) = axes::fit(&mut channels, &frames.features, figure.body.size);
        let Frames { spans, runs, contacts, calmest, .. } = frames;
        let (name, body, tags) = (name.as_str().into(), figure.body.clone(), labeller.tags);
        let start = calmest.map_or(0, |(_, frame)| frame);
        Ok(order::database(
            Contents { name, body, channels, space, tags, spans, runs, contacts, start },
            &points,
        ))
    }
}
