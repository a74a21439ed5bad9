//! What a database holds and lacks.

use super::Changes;
use super::coverage::Coverage;
use super::unchosen::{self, UnchosenRange};
use crate::asset::Rig;
use crate::asset::database::Database;
use crate::error::{Error, Result};
use crate::kernel::Kernels;
use crate::output::printable;
use std::fmt;

/// The text lists so many of the longest ranges that are never chosen.
const LISTED: usize = 12;

/// What a motion matching database holds and lacks. It displays as text.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DatabaseReport {
    /// Its name in the package.
    pub name: String,
    /// The number of its frames.
    pub frames: usize,
    /// How long they play.
    pub seconds: f64,
    /// [`Database::bytes`].
    pub bytes: usize,
    /// The names of its channels.
    pub channels: Vec<String>,
    /// Row `n` of the two tables is the speed of `n` times this, in metres a second.
    pub speed_step: f32,
    /// The seconds at each speed in each direction, from forward round to the left in steps of 45 degrees.
    pub directions: Vec<[f32; 8]>,
    /// The seconds at each speed by turn rate, from left to right. The borders are at 150, 75 and 25 degrees a second.
    pub turns: Vec<[f32; 7]>,
    /// A slow and a fast speed that are usual in it, in metres a second. `None` if nothing travels.
    pub usual_speeds: Option<[f32; 2]>,
    /// The kinds of motion that it lacks.
    pub gaps: Vec<String>,
    /// The longest first.
    pub unchosen: Vec<UnchosenRange>,
    /// What the cooker did to its clips.
    pub notes: Vec<String>,
}

impl DatabaseReport {
    /// Measures one of a rig's databases.
    pub fn new(rig: &Rig, database: &Database) -> Result<Self> {
        Self::with_changes(rig, database, &Changes::default())
    }

    pub(in crate::cook) fn with_changes(rig: &Rig, database: &Database, changes: &Changes) -> Result<Self> {
        let (contents, kernels) = (&database.contents, Kernels::new(None)?);
        let spans = contents.spans.iter().map(|span| {
            let clip = rig.find_clip(&span.clip).ok().filter(|clip| span.fits(clip))?;
            Some((span, clip.notes().root_motion.as_ref()?))
        });
        let spans: Vec<_> = spans.collect::<Option<_>>().ok_or(Error::WrongRig { what: "database" })?;
        let offset = |clip: &str| changes.offsets.get(clip).copied().unwrap_or(0.0);
        let ranges = spans.iter().flat_map(|&part| unchosen::ranges(database, kernels, part, &offset));
        let (mut unchosen, coverage) =
            (Vec::from_iter(ranges), Coverage::new(&contents.body, spans.into_iter()));
        crate::sort::by(&mut unchosen, |a, b| b.duration().total_cmp(&a.duration()));
        Ok(Self {
            name: database.name().into(),
            frames: database.frame_count(),
            seconds: contents.spans.iter().map(|span| span.end() - span.start).sum(),
            bytes: database.bytes(),
            channels: contents.channels.iter().map(|channel| channel.name.to_string()).collect(),
            usual_speeds: coverage.usual_speeds(),
            gaps: coverage.gaps(),
            speed_step: coverage.speed_step,
            directions: coverage.directions,
            turns: coverage.turns,
            unchosen,
            notes: changes.notes.clone(),
        })
    }

    /// The gaps and the ranges that are never chosen, as lines of text.
    pub(super) fn findings(&self) -> Vec<String> {
        let mut lines: Vec<_> = self.gaps.iter().map(|gap| format!("Gap: {gap}")).collect();
        lines.extend(self.unchosen.iter().take(LISTED).map(
            |UnchosenRange { clip, seconds: [from, to], cause, rival, rival_seconds }| {
                let winner = format!("'{rival}' at {rival_seconds:.2} s");
                format!("Never chosen: '{clip}' {from:.2} to {to:.2} s, which loses to {winner} by {cause}")
            },
        ));
        if let Some(others) = self.unchosen.get(LISTED..).filter(|others| !others.is_empty()) {
            let seconds: f64 = others.iter().map(UnchosenRange::duration).sum();
            lines.push(format!("Never chosen: {seconds:.1} s more, in shorter ranges"));
        }
        lines
    }
}

impl UnchosenRange {
    fn duration(&self) -> f64 {
        self.seconds[1] - self.seconds[0]
    }
}

impl fmt::Display for DatabaseReport {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { name, frames, seconds, bytes, .. } = self;
        writeln!(out, "Database {}: {frames} frames, {seconds:.1} s, {bytes} bytes", printable(name, &[]))?;
        let speeds =
            self.usual_speeds.map(|[slow, fast]| format!("Usual speeds: {slow:.2} to {fast:.2} m/s"));
        let notes = self.notes.iter().map(|note| format!("Note: {note}"));
        let lines =
            [format!("Channels: {}", self.channels.join(", "))].into_iter().chain(speeds).chain(notes);
        lines.chain(self.findings()).try_for_each(|line| writeln!(out, "  {}", printable(&line, &[])))
    }
}
