//! Finds the ranges that a search never chooses, and why.
//!
//! Each frame gets the best chance that a stick can give it: the query has its own pose, and the stick asks for the
//! motion that follows it. If another frame wins even then, no input leads to it.

use super::coverage::root_velocity;
use crate::asset::RootTrack;
use crate::asset::database::{Database, MAX_CHANNELS, MAX_FEATURES, Span, TagFilter};
use crate::kernel::{Kernels, Search};
use crate::matching::{Predictor, write_trajectory};
use crate::math::ground::turned;

/// One frame in so many is tried, with the stick that suits each of these moments, in seconds ahead.
const STRIDE: usize = 4;
const LOOK_AHEAD: [f64; 2] = [0.4, 1.0];
/// A frame counts as chosen if one within so many seconds wins.
const NEAR_SECONDS: f64 = 0.5;
/// A shorter range is played anyway, on the way from a frame before it.
const SHORTEST: f64 = 1.0;

/// A part of a clip that loses every search.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct UnchosenRange {
    /// The clip's name.
    pub clip: String,
    /// Its start and its end, as a `range` line counts them.
    pub seconds: [f64; 2],
    /// The channel in which it loses most, or `bias`, or `duplicate` if it only ties with an earlier frame.
    pub cause: String,
    /// The clip that wins in its place, half way through it.
    pub rival: String,
    /// The time in that clip of the frame that wins, as a `range` line counts it.
    pub rival_seconds: f64,
}

/// By how much a frame loses in each channel and then in its bias, and the frame that wins.
type Loss = ([f32; MAX_CHANNELS + 1], u32);

/// `None` if it can win.
fn loss(
    database: &Database,
    kernels: Kernels,
    (span, track): (&Span, &RootTrack),
    frame: u32,
) -> Option<Loss> {
    let (contents, time) = (&database.contents, span.time_of(frame));
    let (velocity, turn_rate) = root_velocity(span, track, time);
    let now = Predictor { velocity, turn_rate, ..Predictor::default() };
    let try_stick = |ahead: f64| {
        let heading = span.travel(track, time, ahead).heading;
        let later = if span.loops { (time + ahead) % span.duration } else { (time + ahead).min(span.end()) };
        let stick = turned(root_velocity(span, track, later).0, heading);
        let (mut features, mut query) = ([0.0; MAX_FEATURES], database.index.frame(frame).0);
        let at = |seconds: f32| match seconds < 0.0 {
            true => span.travel(track, time, seconds.into()),
            false => now.after(stick, heading, Predictor::DAMPING, seconds).pose(),
        };
        write_trajectory(&contents.channels, contents.body.forward, at, &mut features);
        contents.space.encode_trajectory(&features, &mut query);
        let search = Search::new(&query, TagFilter::new(contents.run_of(frame).tags, 0));
        let (_, winner) = kernels.search(&database.index, search)?;
        (!database.are_near(frame, winner, NEAR_SECONDS)).then(|| {
            let [own, best] = [frame, winner].map(|frame| database.candidate(&query, frame));
            let excess = |at| {
                if at < MAX_CHANNELS {
                    own.channel_costs[at] - best.channel_costs[at]
                } else {
                    own.bias - best.bias
                }
            };
            (std::array::from_fn(excess), winner)
        })
    };
    LOOK_AHEAD.into_iter().try_fold(None, |_, ahead| try_stick(ahead).map(Some))?
}

/// `offset` gives what to add to each time of a clip.
pub(super) fn ranges(
    database: &Database,
    kernels: Kernels,
    part: (&Span, &RootTrack),
    offset: &dyn Fn(&str) -> f64,
) -> Vec<UnchosenRange> {
    let (span, contents) = (part.0, &database.contents);
    let frames = (span.first..span.first + span.searched).step_by(STRIDE);
    let tried: Vec<_> =
        frames.map(|frame| (span.time_of(frame), loss(database, kernels, part, frame))).collect();
    let describe = |run: &[(f64, Option<Loss>)]| {
        let (start, (_, winner)) = (run[0].0, run[run.len() / 2].1?);
        let is_last = run[run.len() - 1].0 == tried[tried.len() - 1].0;
        let end = if is_last { span.end() } else { run[run.len() - 1].0 };
        let total = |at: usize| run.iter().filter_map(|it| it.1).map(|(excess, _)| excess[at]).sum::<f32>();
        let worst = (0..=MAX_CHANNELS).max_by(|&a, &b| total(a).total_cmp(&total(b)))?;
        let cause = contents.channels.get(worst).map_or("bias", |channel| &channel.name);
        let rival = &contents.spans[contents.span_of(winner)];
        (end - start >= SHORTEST || run.len() == tried.len()).then(|| UnchosenRange {
            clip: span.clip.to_string(),
            seconds: [start, end].map(|time| time + offset(&span.clip)),
            cause: if total(worst) > 1e-3 * run.len() as f32 { cause } else { "duplicate" }.into(),
            rival: rival.clip.to_string(),
            rival_seconds: rival.time_of(winner) + offset(&rival.clip),
        })
    };
    tried.chunk_by(|a, b| a.1.is_some() == b.1.is_some()).filter_map(describe).collect()
}
