//! The cook report, and its display as a table.

use crate::output::printable;
use crate::warning::{Warning, WarningCode};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::time::Duration;

/// Where and when a measure is at its worst.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Peak {
    /// Metres, after the rig's placement.
    pub distance: f32,
    /// The joint's path; empty for a rig with no joints.
    pub joint: String,
    /// The important point on that joint, if it is one.
    pub point: Option<String>,
    /// Seconds from the clip's start.
    pub time: f64,
}

impl Peak {
    /// The point's name, or else the joint's.
    pub(super) fn place(&self) -> &str {
        self.point.as_deref().or(self.joint.rsplit('/').next()).unwrap_or_default()
    }
}

/// One clip of a package, measured by playing it beside its source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClipReport {
    /// Its name in the package.
    pub name: String,
    /// Its size in the package.
    pub bytes: usize,
    /// Seconds.
    pub duration: f64,
    /// Its bound in metres, where the importance is 1.
    pub tolerance: f32,
    /// The largest error at a joint's shell or an important point.
    pub worst: Peak,
    /// The same at evenly spaced times from the clip's start to its end.
    pub error_curve: Vec<f32>,
    /// The most that the error moves a joint within a frame, beyond how far the source moves it.
    pub jitter: Peak,
    /// The furthest that the error moves a planted foot along the ground. `None` if none is found planted.
    pub foot_slide: Option<Peak>,
    /// The jump that the error adds between the clip's end and its start. `None` if it is no loop.
    pub seam: Option<Peak>,
    /// The frames of packed keys.
    pub frames: usize,
    /// Their rate, per second.
    pub frame_rate: f64,
    /// The channels that move and are packed.
    pub packed_tracks: usize,
    /// The channels that kept their source's keys.
    pub raw_tracks: usize,
    /// Why there are raw tracks and what would help, as a sentence that continues the clip's name.
    pub raw_track_cause: Option<String>,
    /// For one pose, on this machine in this build.
    pub decode_time: Duration,
    /// Whether it came from the cache.
    pub is_cached: bool,
}

/// What [`cook`](super::cook) made. It displays as a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CookReport {
    /// In the package's order.
    pub clips: Vec<ClipReport>,
    /// The motion matching databases that the project has built.
    pub databases: Vec<super::DatabaseReport>,
    /// The size of the whole package.
    pub bytes: usize,
    /// The files that had to be imported because they were not in the cache.
    pub imported_files: usize,
    /// The same for retargeted clips.
    pub retargeted_clips: usize,
}

const HEADINGS: [&str; 12] = [
    "clip",
    "bytes",
    "frames",
    "raw",
    "decode ns",
    "bound mm",
    "error mm",
    "at s",
    "where",
    "jitter mm",
    "slide mm",
    "seam mm",
];
/// The columns that hold names.
const LEFT_ALIGNED: [usize; 2] = [0, 8];

pub(super) fn millimetres(metres: f32) -> String {
    format!("{:.4}", metres * 1e3)
}

impl ClipReport {
    pub(super) fn raw_track_warning(&self) -> Option<Warning> {
        let message = format!("clip '{}' {}", self.name, self.raw_track_cause.as_ref()?);
        Some(Warning::new(WarningCode::ClipNotPacked, &self.name, message))
    }

    fn row(&self) -> [String; 12] {
        let optional =
            |peak: &Option<Peak>| peak.as_ref().map_or("-".into(), |peak| millimetres(peak.distance));
        [
            printable(&self.name, &[]).to_string(),
            self.bytes.to_string(),
            self.frames.to_string(),
            self.raw_tracks.to_string(),
            self.decode_time.as_nanos().to_string(),
            millimetres(self.tolerance),
            millimetres(self.worst.distance),
            format!("{:.3}", self.worst.time),
            printable(self.worst.place(), &[]).to_string(),
            millimetres(self.jitter.distance),
            optional(&self.foot_slide),
            optional(&self.seam),
        ]
    }
}

impl fmt::Display for CookReport {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let headings = (!self.clips.is_empty()).then(|| HEADINGS.map(String::from));
        let rows: Vec<_> = headings.into_iter().chain(self.clips.iter().map(ClipReport::row)).collect();
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: [usize; 12] = std::array::from_fn(width);
        for row in &rows {
            let cell =
                |(column, (text, width)): (usize, (&String, usize))| match LEFT_ALIGNED.contains(&column) {
                    true => format!("{text:width$}"),
                    false => format!("{text:>width$}"),
                };
            writeln!(out, "{}", row.iter().zip(widths).enumerate().map(cell).collect::<Vec<_>>().join("  "))?;
        }
        self.databases.iter().try_for_each(|database| database.fmt(out))?;
        let in_clips: usize = self.clips.iter().map(|clip| clip.bytes).sum();
        let compressed = self.clips.iter().filter(|clip| !clip.is_cached).count();
        writeln!(out, "Package: {} bytes, {in_clips} of them in clips", self.bytes)?;
        let Self { imported_files, retargeted_clips, .. } = self;
        writeln!(
            out,
            "Made anew: imports {imported_files}, retargeted clips {retargeted_clips}, compressed clips {compressed}"
        )
    }
}
