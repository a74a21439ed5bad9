//! Describes each frame of a take: its features, its tags and its bias.

use super::body::{Figure, place};
use super::calibration::SHORTEST_PART;
use super::take::Take;
use crate::asset::database::{Feature, FeatureChannel, MAX_BIAS, MAX_TAGS, Run, Span};
use crate::asset::{Label, RootTrack};
use crate::cook::project::{DatabaseSettings, Project, RangeSettings, matches_pattern};
use crate::error::{Error, Result};
use crate::matching::write_trajectory;
use glam::Vec3;
use std::ops::Range;

/// No search leads to so many frames at the end of a span, because it would have to jump again at once.
const UNSEARCHED: usize = 8;
/// A character starts at the frame that moves least, over so many frames from there on.
const CALM_FRAMES: usize = 30;

/// Applies the project's ranges.
pub(super) struct Labeller<'a> {
    pub(super) tags: Vec<Label>,
    /// Each with the bits of its tags.
    ranges: Vec<(&'a RangeSettings, u32)>,
}

fn applies(range: &RangeSettings, take: &Take) -> bool {
    matches_pattern(&range.pattern, &take.source) || matches_pattern(&range.pattern, take.clip.name())
}

impl<'a> Labeller<'a> {
    pub(super) fn new(settings: &'a DatabaseSettings, takes: &[Take], project: &Project) -> Result<Self> {
        let mut labeller = Self { tags: Vec::new(), ranges: Vec::new() };
        for (line, range) in &settings.ranges {
            let ends = takes
                .iter()
                .filter(|take| applies(range, take))
                .map(|take| take.offset + take.clip.duration());
            let missing = Error::NameNotFound { what: "clip of the database", name: range.pattern.clone() };
            let end = ends.reduce(f64::max).ok_or_else(|| project.error_at(*line, missing))?;
            if range.seconds[0] > end {
                return Err(
                    project.error_at(*line, format!("the range starts after its clip ends, at {end:.2} s"))
                );
            }
            let mut bits = 0;
            for name in &range.tags {
                let place =
                    labeller.tags.iter().position(|tag| tag.as_str() == name).unwrap_or(labeller.tags.len());
                if place == MAX_TAGS {
                    return Err(
                        project.error_at(*line, format!("a database may have at most {MAX_TAGS} tags"))
                    );
                }
                labeller.tags.extend((place == labeller.tags.len()).then(|| name.as_str().into()));
                bits |= 1 << place;
            }
            labeller.ranges.push((range, bits));
        }
        Ok(labeller)
    }

    /// For each frame, its tags and its bias, unless it is excluded.
    fn labels(&self, take: &Take) -> Vec<Option<(u32, f32)>> {
        let mut labels = vec![Some((0, 0.0)); take.contacts.len()];
        for (range, bits) in self.ranges.iter().filter(|(range, _)| applies(range, take)) {
            let seconds = range.seconds[0] - 1e-4..range.seconds[1] + 1e-4;
            for (frame, label) in labels.iter_mut().enumerate() {
                if seconds.contains(&(take.offset + frame as f64 * take.interval)) {
                    let add = |(tags, bias): (u32, f32)| {
                        (tags | bits, (bias + range.bias).clamp(-MAX_BIAS, MAX_BIAS))
                    };
                    *label = label.filter(|_| !range.is_excluded).map(add);
                }
            }
        }
        labels
    }
}

/// Frames that are numbered from zero.
#[derive(Default)]
pub(super) struct Frames {
    pub(super) spans: Vec<Span>,
    pub(super) runs: Vec<Run>,
    pub(super) contacts: Vec<u8>,
    pub(super) features: Vec<f32>,
    /// The least motion of a frame, and that frame.
    pub(super) calmest: Option<(f32, u32)>,
}

impl Frames {
    pub(super) fn of(
        figure: &Figure,
        take: &Take,
        channels: &[FeatureChannel],
        labeller: &Labeller,
    ) -> Result<Self> {
        let (mut frames, labels) = (Self::default(), labeller.labels(take));
        let Some(track) = &take.clip.notes().root_motion else { return Ok(frames) };
        for part in &take.parts {
            let mut start = part.start;
            for run in labels[part.clone()].chunk_by(|a, b| a.is_some() == b.is_some()) {
                if run[0].is_some() && run.len() >= SHORTEST_PART {
                    frames.append(Self::of_span(
                        figure,
                        (take, track),
                        start..start + run.len(),
                        channels,
                        run,
                    )?);
                }
                start += run.len();
            }
        }
        Ok(frames)
    }

    fn of_span(
        figure: &Figure,
        (take, track): (&Take, &RootTrack),
        range: Range<usize>,
        channels: &[FeatureChannel],
        labels: &[Option<(u32, f32)>],
    ) -> Result<Self> {
        let loops = take.loops && range.len() == take.contacts.len();
        let (count, duration, interval) =
            (range.len() - usize::from(loops), take.clip.duration(), take.interval);
        let searched = if loops { count } else { count - UNSEARCHED.min(count / 3) };
        let (clip, start) = (take.clip.name().into(), range.start as f64 * interval);
        let span = Span {
            clip,
            duration,
            start,
            interval,
            first: 0,
            count: count as u32,
            searched: searched as u32,
            loops,
        };

        // Each channel's joint, and then the feet.
        let joints = channels.iter().map(|it| it.feature.joint().unwrap_or(figure.hips));
        let joints: Vec<usize> = joints.chain(figure.body.feet.iter().map(|&ankle| ankle as usize)).collect();
        let times = (0..count).map(|frame| span.time_of(frame as u32));
        let places = figure
            .sample(&take.clip, times, |pose, _| Vec::from_iter(joints.iter().map(|&it| place(pose, it))))?;

        let width: usize = channels.iter().map(|it| it.feature.size()).sum();
        let (mut features, mut motions) = (vec![0.0; count * width], Vec::with_capacity(count));
        for (frame, features) in features.chunks_mut(width).enumerate() {
            let time = span.time_of(frame as u32);
            let sides = [-i32::from(loops || frame > 0), i32::from(loops || frame + 1 < count)];
            let [before, after] = sides.map(|side| {
                let other = &places[(frame as i32 + side).rem_euclid(count as i32) as usize];
                (span.travel(track, time, f64::from(side) * interval).transform(), other)
            });
            let velocity = |at: usize| {
                let [from, to] = [before, after]
                    .map(|(root, places)| root.translation + root.rotation * places[at].as_dvec3());
                ((to - from) / (f64::from(sides[1] - sides[0]) * interval)).as_vec3()
            };
            write_trajectory(
                channels,
                figure.body.forward,
                |ahead| span.travel(track, time, ahead.into()),
                features,
            );
            let mut rest = features;
            for (at, FeatureChannel { feature, .. }) in channels.iter().enumerate() {
                let own = rest.split_off_mut(..feature.size()).unwrap_or_default();
                match feature {
                    Feature::Position(_) => places[frame][at].write_to_slice(own),
                    Feature::Velocity(_) => velocity(at).write_to_slice(own),
                    _ => {}
                }
            }
            motions.push((0..joints.len()).map(velocity).map(Vec3::length).sum::<f32>());
        }

        let motion_from = |frame: usize| {
            // A span that is about to end is a poor place to start.
            let at = |at: usize| {
                if loops { motions[at % count] } else { *motions.get(at).unwrap_or(&figure.body.size) }
            };
            let is_tagged = labels[frame].is_some_and(|(tags, _)| tags != 0);
            (frame..frame + CALM_FRAMES).map(at).sum::<f32>() * if is_tagged { 100.0 } else { 1.0 }
        };
        let calmest =
            (0..searched).map(|frame| (motion_from(frame), frame as u32)).min_by(|a, b| a.0.total_cmp(&b.0));
        let runs =
            labels[..count].iter().flatten().zip(0..).map(|(&(tags, bias), first)| Run { first, tags, bias });
        let contacts = take.contacts[range.start..][..count].into();
        Ok(Self { spans: vec![span], runs: runs.collect(), contacts, features, calmest })
    }

    pub(super) fn append(&mut self, other: Self) {
        let first = self.contacts.len() as u32;
        self.spans.extend(other.spans.into_iter().map(|span| Span { first: first + span.first, ..span }));
        for run in other.runs {
            if self.runs.last().is_none_or(|last| (last.tags, last.bias) != (run.tags, run.bias)) {
                self.runs.push(Run { first: first + run.first, ..run });
            }
        }
        self.contacts.extend(other.contacts);
        self.features.extend(other.features);
        let both =
            self.calmest.into_iter().chain(other.calmest.map(|(motion, frame)| (motion, first + frame)));
        self.calmest = both.min_by(|a, b| a.0.total_cmp(&b.0));
    }
}
