//! Puts a track's keys on a grid of frames, in the coordinates that a packed clip stores.

use super::layout::{Field, Layout};
use super::motion::raw_bytes;
use super::packed::{Grid, Packed};
use super::track::Track;
use crate::math::keys::{LONGEST_CHORD, project};
use crate::math::{Channel, JointGroup, quat};
use crate::sort;
use glam::{Quat, Vec3};

/// Frames allowed for each key of the longest track; beyond that the keys count as sparse.
const MAX_FRAMES_PER_KEY: usize = 8;
/// A turn of 106 degrees in a frame, as when a capture leaves its T-pose. Interpolation loses precision beyond
/// [`LONGEST_CHORD`], so the error metric decides whether the frames must be closer.
const MAX_CHORD: f32 = LONGEST_CHORD * 4.0 / 3.0;
/// No coordinate is larger, so that no arithmetic on packed keys overflows.
pub(crate) const MAX_COORDINATE: f32 = 1e15;

/// Whether a track passes from one value to another in no time, which frames cannot follow.
pub(crate) fn has_jump(track: &Track) -> bool {
    track.jumps()
}

/// Every time at which a track has a key, in order.
pub(crate) fn key_times(tracks: &[Track]) -> Vec<f64> {
    let mut lists: Vec<_> = tracks.iter().map(|track| &*track.keys.times).collect();
    lists.dedup();
    let mut times = lists.concat();
    sort::by(&mut times, f64::total_cmp);
    times.dedup();
    times
}

/// Grids with these multiples of the frames that the keys' own spacing gives, but none that is far larger
/// than the keys.
pub(crate) fn grids(tracks: &[Track], densities: &[f64]) -> Vec<Grid> {
    let times = key_times(tracks);
    let [start, .., end] = *times else { return vec![Grid::CONSTANT] };
    let span = end - start;
    // Keys closer than this are one key, rounded differently by different tracks.
    let same_time = span * 1e-6 / times.len() as f64;
    let mut gaps: Vec<_> =
        times.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > same_time).collect();
    sort::by(&mut gaps, f64::total_cmp);
    let [finest, usual] = [0, gaps.len() / 2].map(|rank| gaps.get(rank).copied().unwrap_or(span));
    let most_keys = tracks.iter().map(|track| track.keys.times.len()).max().unwrap_or(1);
    // Sparse tracks beside one long one could otherwise grow without bound.
    let room = ((1 << 20) + raw_bytes(tracks).saturating_mul(16)) / (8 * tracks.len());
    let most = (most_keys * MAX_FRAMES_PER_KEY).min(room).min(u32::MAX as usize - 1);
    // Counting gap by gap keeps rounded times from adding up to a wrong total.
    let intervals: f64 = gaps.iter().map(|gap| (gap / finest).round()).sum();
    // A few stray keys must not keep the others from their grid.
    let intervals = if intervals <= most as f64 { intervals } else { (span / usual).round() };
    let mut grids: Vec<_> = (densities.iter().map(|density| (intervals * density).ceil()))
        .filter(|&intervals| intervals <= most as f64)
        .map(|intervals| Grid { start, rate: intervals / span, intervals: intervals as u32 })
        .filter(|grid| grid.rate.is_finite())
        .collect();
    grids.dedup_by_key(|grid| grid.intervals);
    grids
}

/// A track with a value for each frame.
pub(crate) struct Resampled {
    pub(crate) joint: usize,
    pub(crate) channel: Channel,
    pole: usize,
    /// Neighbouring rotations lie on one hemisphere, with the sign that suits the pole.
    pub(crate) values: Vec<[f32; 4]>,
    /// The bounds of the coordinates.
    pub(crate) low: Vec3,
    pub(crate) high: Vec3,
}

impl Resampled {
    /// `None` if it turns too far in a frame, or if its values are too large.
    pub(crate) fn new(track: &Track, grid: Grid) -> Option<Self> {
        let values = (0..grid.frames()).map(|frame| track.value_at(grid.time_of(frame as f64))).collect();
        let (joint, channel) = (track.joint, track.channel);
        let mut resampled = Self { joint, channel, pole: 0, values, low: Vec3::ZERO, high: Vec3::ZERO };
        if channel == Channel::Rotation {
            join_hemispheres(&mut resampled.values)?;
            resampled.pole = choose_pole(&mut resampled.values);
        }
        (resampled.low, resampled.high) =
            bounds((0..grid.frames()).map(|frame| resampled.coordinates(frame)));
        let largest = resampled.low.abs().max(resampled.high.abs()).max_element();
        (largest <= MAX_COORDINATE / 4.0).then_some(resampled)
    }

    pub(crate) fn coordinates(&self, frame: usize) -> [f32; 3] {
        let value @ [x, y, z, _] = self.values[frame];
        if self.channel == Channel::Rotation { project(value, self.pole) } else { [x, y, z] }
    }

    pub(crate) fn layout(&self, widths: [u8; 3]) -> Layout {
        let fields = [0, 1, 2].map(|axis| Field::spanning(self.low[axis], self.high[axis], widths[axis]));
        Layout { joint: self.joint, channel: self.channel, pole: self.pole, fields }
    }
}

/// Packs tracks with the keys that are nearest to their values, each in the bits that `widths` gives.
pub(crate) fn pack_nearest(
    grid: Grid,
    pose: &[JointGroup],
    tracks: &[Resampled],
    widths: impl Fn(&Resampled) -> [u8; 3],
) -> Packed {
    let layouts: Vec<_> = tracks.iter().map(|track| track.layout(widths(track))).collect();
    Packed::new(grid, pose, &layouts, |index, frame| {
        let ([x, y, z], values) = (layouts[index].fields, tracks[index].coordinates(frame));
        [x.key(values[0]), y.key(values[1]), z.key(values[2])]
    })
}

fn bounds(points: impl Iterator<Item = [f32; 3]>) -> (Vec3, Vec3) {
    let widen = |(low, high): (Vec3, Vec3), point| (low.min(point), high.max(point));
    points.map(Vec3::from).fold((Vec3::INFINITY, Vec3::NEG_INFINITY), widen)
}

/// Puts each rotation on the hemisphere of the one before, so that the sampler needs no sign test.
/// `None` if two neighbours are too far apart.
fn join_hemispheres(rotations: &mut [[f32; 4]]) -> Option<()> {
    let mut previous = Quat::from_array(rotations[0]);
    for rotation in rotations {
        let next = quat::nearest_to(Quat::from_array(*rotation), previous);
        (quat::dot(next - previous, next - previous) <= MAX_CHORD).then_some(())?;
        (*rotation, previous) = (next.into(), next);
    }
    Some(())
}

/// Gives the pole, and the rotations the sign, with which the coordinates need the fewest bits.
fn choose_pole(rotations: &mut [[f32; 4]]) -> usize {
    /// About the step that a joint needs.
    const STEP: f32 = 1e-5;
    let signed = |&[x, y, z, w]: &[f32; 4], sign: f32| [x * sign, y * sign, z * sign, w * sign];
    let cells = |&(pole, sign): &(usize, f32)| {
        let heights = rotations.iter().map(|rotation| 1.0 + rotation[pole] * sign);
        let (lowest, highest) = heights.fold((2f32, 0f32), |(low, high), at| (low.min(at), high.max(at)));
        // Near the point that it projects from, the projection loses a float's precision.
        if lowest < 0.25 {
            return f32::MAX / (2.0 + lowest);
        }
        let (low, high) = bounds(rotations.iter().map(|rotation| project(signed(rotation, sign), pole)));
        // A step turns the joint furthest where the rotation is highest.
        ((high - low) * (highest / STEP) + 1.0).element_product()
    };
    let poles = [3, 0, 1, 2].into_iter().flat_map(|pole| [(pole, 1.0), (pole, -1.0)]);
    let best = poles.map(|pole| (cells(&pole), pole)).min_by(|a, b| a.0.total_cmp(&b.0));
    let (_, (pole, sign)) = best.expect("there are eight poles");
    rotations.iter_mut().for_each(|rotation| *rotation = signed(rotation, sign));
    pole
}

/// The frame rate of tracks that were baked: of those whose longest has a key on every frame.
#[cfg(feature = "cook")]
pub(crate) fn even_rate(tracks: &[Track]) -> Option<f64> {
    /// Keys that are further apart were set by hand, and say nothing of the frames between them.
    const LOWEST_RATE: f64 = 10.0;
    let (grid, most_keys) =
        (grids(tracks, &[1.0]).pop()?, tracks.iter().map(|track| track.keys.times.len()).max()?);
    let rate = if (grid.rate - grid.rate.round()).abs() < 2e-3 { grid.rate.round() } else { grid.rate };
    (rate >= LOWEST_RATE && most_keys >= grid.frames()).then_some(rate)
}
