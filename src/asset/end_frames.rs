//! Extends evenly spaced keys to whole frames where a clip starts or ends between two, as after a trim.
//!
//! The first and last segment go on in a straight line to the next frame outside the clip. The motion within the clip
//! is unchanged, and can be packed on its own frames.

use super::resample::key_times;
use super::track::{Interpolation, Timeline, Track};
use crate::math::{Channel, quat, rotation};
use crate::sort;
use glam::{Quat, Vec4};

/// How far a key may lie from its frame, in frames.
const FRAME_TOLERANCE: f64 = 0.02;
/// The most radians between two keys. Interpolation takes the short arc, so this is below half a turn.
const MAX_TURN: f32 = 3.0;

/// The tracks with their first and last keys moved out to frames. `None` if those are on frames already, or if the
/// keys have no even spacing. Tracks with jumps stay as they are.
pub(crate) fn extended_to_frames(tracks: &[Track], duration: f64) -> Option<Vec<Track>> {
    let smooth: Vec<Track> = tracks.iter().filter(|track| !track.jumps()).cloned().collect();
    if smooth.iter().any(|track| track.keys.interpolation == Interpolation::Cubic) {
        return None;
    }
    // Key times may have been stored as floats.
    let rounding = 2.0 * f64::from(f32::EPSILON) * duration.max(1.0);
    let mut times = key_times(&smooth);
    times.dedup_by(|next, last| *next - *last <= rounding);
    let [first, ref inner @ .., last] = *times else { return None };
    let Frames { span, period, jitter } = Frames::of(inner)?;

    // A track holds its value beyond its keys, so only a key at the clip's start or end can move.
    let beyond = |gap: f64, is_at_end: bool| {
        let is_between = (gap - (gap / period).round() * period).abs() > 3.0 * jitter + rounding;
        (is_at_end && is_between).then(|| (gap / period).ceil() * period)
    };
    let start = beyond(span[0] - first, first <= 0.0).map(|gap| span[0] - gap);
    let end = beyond(last - span[1], last + rounding >= duration).map(|gap| span[1] + gap);
    start.or(end)?;
    let extend = |track: &Track| match *track.keys.times {
        [own_first, .., own_last] if !track.jumps() => {
            with_ends(track, [start.filter(|_| own_first <= first), end.filter(|_| own_last >= last)])
        }
        _ => Some(track.clone()),
    };
    tracks.iter().map(extend).collect()
}

/// The frames that most keys lie on. All are in seconds.
struct Frames {
    /// The first and the last key that is on a frame.
    span: [f64; 2],
    period: f64,
    /// The furthest that one of those keys is from its frame.
    jitter: f64,
}

impl Frames {
    fn of(times: &[f64]) -> Option<Self> {
        let gaps = |times: &[f64]| Vec::from_iter(times.array_windows().map(|[from, to]| to - from));
        let mut sorted = gaps(times);
        sort::by(&mut sorted, f64::total_cmp);
        let usual = *sorted.get(sorted.len() / 2)?;
        // Stray keys between frames are left out.
        let is_usual = |[from, to]: &&[f64; 2]| ((to - from) / usual - 1.0).abs() <= 2.0 * FRAME_TOLERANCE;
        let mut regular: Vec<f64> = times.array_windows().filter(is_usual).flatten().copied().collect();
        regular.dedup();
        let [first, .., last] = *regular else { return None };
        let period = (last - first) / gaps(&regular).iter().map(|gap| (gap / usual).round()).sum::<f64>();
        let off_frame = |time: &f64| (time - first - ((time - first) / period).round() * period).abs();
        let jitter = regular.iter().map(off_frame).fold(0.0, f64::max);
        let is_even = 2 * regular.len() > times.len() && jitter <= FRAME_TOLERANCE * period;
        is_even.then_some(Self { span: [first, last], period, jitter })
    }
}

/// A track of two keys or more, with new times for its first and last. `None` if a rotation would turn too far.
fn with_ends(track: &Track, new_times: [Option<f64>; 2]) -> Option<Track> {
    let (keys, last) = (&track.keys, track.keys.times.len() - 1);
    let (mut times, mut values) = (keys.times.to_vec(), keys.values.to_vec());
    for ([end, next], time) in [[0, 1], [last, last - 1]].into_iter().zip(new_times) {
        let Some(time) = time else { continue };
        times[end] = time;
        let [outer, inner] = [end, next].map(|key| Vec4::from(keys.values[key]));
        if keys.interpolation == Interpolation::Step || outer == inner {
            continue;
        }
        let in_segments = |from: f64| ((time - from) / (keys.times[end] - keys.times[next])) as f32;
        let beyond = in_segments(keys.times[end]);
        let value = match track.channel {
            Channel::Rotation => {
                let turn = rotation::difference(Quat::from_vec4(inner), Quat::from_vec4(outer));
                (turn.length() * in_segments(times[next]) < MAX_TURN).then_some(())?;
                quat::normalize(quat::mul(rotation::from_vector(turn * beyond), Quat::from_vec4(outer)))
                    .into()
            }
            _ => outer + (outer - inner) * beyond,
        };
        values[end] = Some(value).filter(|value| value.is_finite())?.into();
    }
    Some(Track { keys: Timeline { times: times.into(), values: values.into(), ..keys.clone() }, ..*track })
}
