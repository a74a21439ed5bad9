//! Makes up for captures that never go backwards, by playing a few seconds of their forward travel in reverse.

use super::body::Figure;
use super::take::Take;
use crate::error::Result;
use crate::math::ground::{GroundPose, turned};
use glam::Vec2;
use std::ops::Range;

pub(super) const REVERSED: &str = " reversed";
/// The ranges of speed of a slow walk, a walk and a run, in metres a second at a person's size.
const GAITS: [Range<f32>; 3] = [0.4..1.0, 1.0..1.7, 1.7..3.0];
/// The frames of a part that is reversed: the first of these counts that any take has.
const LENGTHS: [usize; 2] = [105, 48];
/// The most by which its velocity may stray from straight ahead at one speed, on average and as a share of that speed.
const UNSTEADY: f32 = 0.25;

/// The root's velocity in each frame, with Y forwards and at a person's size.
fn velocities(figure: &Figure, take: &Take) -> Vec<Vec2> {
    let track = take.clip.notes().root_motion.as_ref().filter(|_| !take.parts.is_empty());
    let Some(track) = track else { return Vec::new() };
    let velocity = |frame: usize| {
        let [from, to] = [frame, frame + 1].map(|frame| track.at(frame as f64 * take.interval));
        turned(GroundPose::of(&from.to(&to)).position, -figure.body.forward)
            / (take.interval as f32 * figure.body.size)
    };
    (0..take.contacts.len()).map(velocity).collect()
}

/// The runs of so many frames that have no cut, each with its first frame.
fn windows<'a>(
    take: &'a Take,
    velocities: &'a [Vec2],
    length: usize,
) -> impl Iterator<Item = (usize, &'a [Vec2])> {
    take.parts.iter().flat_map(move |part| (part.start..).zip(velocities[part.clone()].windows(length)))
}

/// For each gait in which no take keeps going backwards, the steadiest part that goes forwards, reversed. Each comes
/// with the index of its take, for which `may_use` holds.
pub(super) fn missing(
    figure: &Figure,
    takes: &[Take],
    may_use: impl Fn(&Take) -> bool,
) -> Result<Vec<(usize, Take)>> {
    let velocities: Vec<_> = takes.iter().map(|take| velocities(figure, take)).collect();
    let mut added: Vec<(usize, Take)> = Vec::new();
    for gait in GAITS {
        let steadiest = |length: usize, sign: f32, is_free: &dyn Fn(usize) -> bool| {
            let free = (0..takes.len()).filter(|&at| is_free(at));
            let all =
                free.flat_map(|at| windows(&takes[at], &velocities[at], length).map(move |it| (at, it)));
            let steady = all.filter_map(|(at, (first, window))| {
                let speed = window.iter().map(|it| it.y).sum::<f32>() * sign / length as f32;
                let stray = || window.iter().map(|it| it.distance(Vec2::Y * speed * sign)).sum::<f32>();
                gait.contains(&speed).then(|| (stray() / (speed * length as f32), at, first..first + length))
            });
            steady.filter(|it| it.0 < UNSTEADY).min_by(|a, b| a.0.total_cmp(&b.0))
        };
        if steadiest(LENGTHS[1], -1.0, &|_| true).is_some() {
            continue;
        }
        let is_free = |at: usize| may_use(&takes[at]) && added.iter().all(|it| it.0 != at);
        if let Some((_, at, frames)) = LENGTHS.into_iter().find_map(|length| steadiest(length, 1.0, &is_free))
        {
            added.push((at, reversed(figure, &takes[at], frames)?));
        }
    }
    Ok(added)
}

fn reversed(figure: &Figure, take: &Take, frames: Range<usize>) -> Result<Take> {
    let [start, end] = [frames.start, frames.end - 1].map(|frame| frame as f64 * take.interval);
    let (name, intervals) = (format!("{}{REVERSED}", take.source), frames.len() - 1);
    let part = take.clip.trimmed(figure.rig, start, end)?;
    let [from, to] = [start, end].map(|time| time + take.offset);
    Ok(Take {
        clip: part.reversed(figure.rig.skeleton(), intervals)?.with_name(&name)?,
        notes: vec![format!(
            "'{name}' plays {to:.2} back to {from:.2} s, since no take goes backwards at that speed"
        )],
        source: name,
        offset: 0.0,
        interval: part.duration() / intervals as f64,
        parts: std::iter::once(0..frames.len()).collect(),
        loops: false,
        contacts: take.contacts[frames].iter().rev().copied().collect(),
    })
}
