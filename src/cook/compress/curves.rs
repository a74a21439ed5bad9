//! Quantizes a clip's curves on the frames that make them smallest.

use super::CompressSettings;
use super::plan::DENSITIES;
use crate::asset::curves::{CurveSet, MAX_CURVE_BITS, PackedCurves};
use crate::asset::end_frames::extended_to_frames;
use crate::asset::error_metric::probe_times;
use crate::asset::layout::Field;
use crate::asset::packed::Grid;
use crate::asset::resample::{MAX_COORDINATE, grids};
use crate::asset::track::{Timeline, Track};
use crate::asset::{BlendShape, Clip, Interpolation, Mesh, Rig};
use crate::math::{Channel, affine};
use glam::Vec3;
use std::collections::BTreeMap;
use std::sync::Arc;

/// A curve counts as moving something by at least this many metres over its range, since it may also drive a wrinkle
/// map or the game.
const LEAST_REACH: f32 = 0.1;
/// The share of the bound that probes may show; the rest covers a spline between them.
const PROBE_MARGIN: f32 = 0.95;
/// Fewer keys were set by hand, and have no frames to extend to.
const LEAST_BAKED_KEYS: usize = 8;
const SPLINE_PROBES: usize = 8;
/// What a packed curve takes beside its keys.
const COLUMN_BYTES: usize = 12;

/// For each blend shape, how many metres a vertex can stray if the weights of all shapes that move it are off by 1.
#[derive(Debug, Default)]
pub(in crate::cook) struct ShapeReach(BTreeMap<String, f32>);

impl ShapeReach {
    pub(in crate::cook) fn of(rig: &Rig) -> Self {
        let (mut reach, mut rest) = (Self::default(), Vec::new());
        rig.skeleton().model_pose(&rig.skeleton().rest_groups, &mut rest);
        for mesh in rig.meshes().iter().filter(|mesh| !mesh.blend_shapes().is_empty()) {
            let placed = |(entry, bind): (usize, &_)| {
                let joint = mesh
                    .joint(entry)
                    .map_or(rig.placement(), |joint| affine::mul(&rig.placement(), &rest[joint]));
                affine::largest_scale(&affine::mul(&joint, bind))
            };
            let scale = mesh.binds.iter().enumerate().map(placed).fold(0.0, f32::max);
            let slopes: Vec<_> = mesh.blend_shapes().iter().map(|shape| slopes(mesh, shape)).collect();
            let mut sums = vec![0.0; mesh.positions().len()];
            slopes.iter().flatten().for_each(|(&vertex, slope)| sums[vertex as usize] += slope);
            for (shape, slopes) in mesh.blend_shapes().iter().zip(&slopes) {
                let known = reach.0.entry(shape.name.clone()).or_default();
                *known = slopes.keys().map(|&vertex| sums[vertex as usize] * scale).fold(*known, f32::max);
            }
        }
        reach
    }

    /// The part that a clip's curves depend on.
    pub(in crate::cook) fn of_clip(&self, clip: &Clip) -> Vec<Option<f32>> {
        clip.curve_names().map(|name| self.0.get(name).copied()).collect()
    }
}

/// For each vertex that a shape moves, its fastest motion for a change of weight.
fn slopes(mesh: &Mesh, shape: &BlendShape) -> BTreeMap<u32, f32> {
    let targets = &mesh.shape_targets()[shape.targets.clone()];
    let mut stops: Vec<_> = targets.iter().map(|it| (it.weight, &it.indices[..], &it.offsets[..])).collect();
    stops.insert(stops.partition_point(|stop| stop.0 < 0.0), (0.0, &[], &[]));
    let mut slopes = BTreeMap::new();
    for [from, to] in stops.array_windows() {
        for vertex in from.1.iter().chain(to.1) {
            let [before, after] =
                [from, to].map(|stop| stop.1.binary_search(vertex).map_or(Vec3::ZERO, |at| stop.2[at]));
            let slope: &mut f32 = slopes.entry(*vertex).or_default();
            *slope = slope.max(before.distance(after) / (to.0 - from.0));
        }
    }
    slopes
}

/// A curve that frames might follow.
struct Candidate {
    index: usize,
    keys: Timeline<f32>,
    /// How far its value may stray.
    bound: f32,
    /// What its own keys take.
    bytes: usize,
}

/// The clip with its curves packed wherever that keeps the bound and saves bytes. `reach` is from [`ShapeReach::of_clip`].
pub(super) fn compress_curves(clip: Clip, reach: &[Option<f32>], settings: &CompressSettings) -> Clip {
    if !settings.compress_curves || reach.is_empty() {
        return clip;
    }
    let (mut curves, mut candidates, mut tracks) = (clip.curve_timelines(), Vec::new(), Vec::new());
    let mut sharers = BTreeMap::<_, usize>::new();
    let times_id = |keys: &Timeline<f32>| {
        (keys.times.len(), keys.times.iter().fold(0, |sum: u64, it| sum.wrapping_add(it.to_bits())))
    };
    curves.iter().for_each(|keys| *sharers.entry(times_id(keys)).or_default() += 1);
    for (index, keys) in curves.iter_mut().enumerate() {
        let ([low, high], track) = (range(&keys.values), as_track(keys));
        let per_metre =
            reach[index].map_or((high - low) / LEAST_REACH, |reach| reach.max(LEAST_REACH).recip());
        let bound =
            PROBE_MARGIN * settings.tolerance * per_metre - 4.0 * f32::EPSILON * high.abs().max(low.abs());
        if track.is_constant() || keys.interpolation != Interpolation::Cubic && high - low <= bound {
            *keys = Timeline::constant(keys.values[0]);
        } else if !track.jumps() {
            let times_bytes = size_of_val(&*keys.times) / sharers[&times_id(keys)];
            let bytes = size_of_val(&*keys.values) + size_of_val(&*keys.tangents) + times_bytes;
            candidates.push(Candidate { index, keys: keys.clone(), bound, bytes });
            tracks.push(track);
        }
    }
    let is_baked = tracks.iter().any(|track| track.keys.times.len() >= LEAST_BAKED_KEYS);
    if is_baked && let Some(extended) = extended_to_frames(&tracks, clip.duration()) {
        for (candidate, Track { keys, .. }) in candidates.iter_mut().zip(&extended) {
            candidate.keys.times = keys.times.clone();
            candidate.keys.values = keys.values.iter().map(|value| value[0]).collect();
        }
        tracks = extended;
    }

    let mut best = (0, Grid::CONSTANT, Vec::new());
    for grid in if tracks.is_empty() { Vec::new() } else { grids(&tracks, &DENSITIES) } {
        let columns: Vec<_> = candidates.iter().filter_map(|candidate| candidate.on(grid)).collect();
        let (saved, has_all) =
            (columns.iter().map(|column| column.saved).sum(), columns.len() == candidates.len());
        if saved > best.0 {
            best = (saved, grid, columns);
        } else if has_all {
            break;
        }
    }
    let (_, grid, columns) = best;
    let fields = columns.iter().map(|column| (column.index, column.field)).collect();
    let packed =
        PackedCurves::new(grid, fields, |frame, at| columns[at].field.key(columns[at].values[frame]) as u16);
    clip.with_curves(CurveSet::from_iter(curves).with_packed(packed))
}

fn range(values: &[f32]) -> [f32; 2] {
    [f32::min, f32::max].map(|pick| values.iter().copied().fold(values[0], pick))
}

/// For what the tracks of joints already have: the choice of frames, and the tests for steps.
fn as_track(keys: &Timeline<f32>) -> Track {
    let widen = |value: f32| [value, 0.0, 0.0, 0.0];
    let values = keys.values.iter().copied().map(widen).collect();
    let tangents: Arc<[_]> = keys.tangents.iter().map(|pair| pair.map(widen)).collect();
    let keys = Timeline { times: keys.times.clone(), values, interpolation: keys.interpolation, tangents };
    Track { joint: 0, channel: Channel::Translation, keys }
}

struct Column {
    index: usize,
    field: Field,
    values: Vec<f32>,
    saved: usize,
}

impl Candidate {
    /// `None` if the frames miss the bound, or save nothing.
    fn on(&self, grid: Grid) -> Option<Column> {
        let values: Vec<f32> =
            (0..grid.frames()).map(|frame| self.keys.value_at(grid.time_of(frame as f64))).collect();
        let probes = if self.keys.interpolation == Interpolation::Cubic { SPLINE_PROBES } else { 1 };
        let left =
            probe_times(&self.keys.times, grid, probes).into_iter().try_fold(self.bound, |left, time| {
                let (frame, t) = grid.locate(time);
                let error = (values[frame] + (values[frame + 1] - values[frame]) * t
                    - self.keys.value_at(time))
                .abs();
                (error < self.bound).then(|| left.min(self.bound - error))
            })?;
        // The lowest and highest value are keys, so a weight that rests at 0 or 1 stays there.
        let [low, high] = range(&values);
        let step = |width: u8| (high - low) / ((1u32 << width) - 1) as f32;
        let width = (1..=MAX_CURVE_BITS).find(|&width| step(width) <= 2.0 * left)?;
        let saved = self.bytes.checked_sub(COLUMN_BYTES + (values.len() * usize::from(width)).div_ceil(8))?;
        let field = Field { origin: low, step: step(width), width };
        let is_storable = low.abs() + field.step * f32::from(u16::MAX) <= MAX_COORDINATE;
        is_storable.then_some(Column { index: self.index, field, values, saved })
    }
}
