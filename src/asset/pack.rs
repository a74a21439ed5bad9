//! Turns exact keys into packed ones, where that keeps the motion.

use super::packed::{Grid, Packed, Slot, Steps, largest_key, to_words};
use super::skeleton::Skeleton;
use super::track::{Interpolation, Track};
use crate::math::{Channel, JointGroup, LANES, affine, quat};
use glam::{Affine3A, Quat, Vec3, Vec3A, Vec4};

/// The promised error, as a share of the rig's size.
const TOLERANCE: f32 = 1e-4;
/// The share of the tolerance that probes may show; the rest covers the times between them.
const PROBE_MARGIN: f32 = 0.8;
/// Error is measured this share of the rig's size away from each joint, where skin would be.
const SHELL: f32 = 0.03;
/// Where in a frame the error is probed. The slerp approximation is worst near a fifth from either key.
const PROBES: [f64; 4] = [0.0, 0.2, 0.5, 0.8];
/// Packed frames allowed for each key of the longest track; beyond that the keys count as sparse.
const MOST_FRAMES_PER_KEY: usize = 8;
/// Exporters leave noise in still channels. A range below this share of the value is taken for it.
const NOISE: f32 = 4e-6;

/// The packed form of `moving` with its base pose, or `None` if no grid keeps within the tolerance.
pub(super) fn pack(
    skeleton: &Skeleton,
    base: &[JointGroup],
    moving: &[Track],
) -> Option<(Box<[JointGroup]>, Packed)> {
    if moving.iter().any(has_jump) {
        return None;
    }
    let key_times = key_times(moving);
    let most_keys = moving.iter().map(|track| track.keys.times.len()).max().unwrap_or(1);
    let mut judge = Judge::new(skeleton, base, moving, &key_times);
    for grid in grids(&key_times, most_keys * MOST_FRAMES_PER_KEY) {
        // A long lever can make noise visible, so the second try keeps it.
        for noise in [NOISE, 0.0] {
            let (base, packed) = quantize(base, moving, grid, noise * judge.size, noise)?;
            if judge.accepts(&base, &packed) {
                return Some((base, packed));
            }
        }
    }
    None
}

pub(super) fn exact_bytes(tracks: &[Track]) -> usize {
    let mut times: Vec<_> = tracks.iter().map(|track| &*track.keys.times).collect();
    times.dedup_by(|a, b| std::ptr::eq(*a, *b));
    let values = tracks.iter().map(|track| size_of::<Track>() + size_of_val(&*track.keys.values));
    values.chain(times.into_iter().map(size_of_val)).sum()
}

fn has_jump(track: &Track) -> bool {
    let (times, values) = (&track.keys.times, &track.keys.values);
    track.keys.interpolation == Interpolation::Step
        || (1..times.len()).any(|key| times[key - 1] == times[key] && values[key - 1] != values[key])
}

/// Every time at which a track has a key, in order.
fn key_times(tracks: &[Track]) -> Vec<f64> {
    let mut lists: Vec<_> = tracks.iter().map(|track| &*track.keys.times).collect();
    lists.dedup();
    let mut times = lists.concat();
    times.sort_by(f64::total_cmp);
    times.dedup();
    times
}

/// Grids to try, coarsest first: the keys' own spacing, then finer ones for fast turns and uneven keys.
fn grids(key_times: &[f64], most_intervals: usize) -> Vec<Grid> {
    let [start, .., end] = *key_times else { return vec![Grid { start: 0.0, rate: 1.0, intervals: 1 }] };
    let span = end - start;
    // Keys closer than this are one key, rounded differently by different tracks.
    let same_time = span * 1e-6 / key_times.len() as f64;
    let gaps = key_times.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > same_time);
    let finest = gaps.clone().fold(span, f64::min);
    // Counting gap by gap keeps rounded times from adding up to a wrong total.
    let intervals: f64 = gaps.map(|gap| (gap / finest).round()).sum();
    ([1.0, 2.0, 3.0, 4.0].into_iter().map(|factor| intervals * factor))
        .filter(|&intervals| intervals <= most_intervals.min(u32::MAX as usize) as f64)
        .map(|intervals| Grid { start, rate: intervals / span, intervals: intervals as u32 })
        .filter(|grid| grid.rate.is_finite())
        .collect()
}

/// One track on the grid, with each key as its two words.
struct Quantized {
    lane: usize,
    step: f32,
    keys: Vec<[u32; 2]>,
}

fn resample(track: &Track, grid: Grid) -> Vec<Vec4> {
    let mut previous = Quat::from_array(track.keys.values[0]);
    let value_at = |frame| {
        let value = track.value_at(grid.time_of(f64::from(frame)));
        if track.channel != Channel::Rotation {
            return Vec4::from(value);
        }
        // Neighbours on one hemisphere spare the sampler a sign test.
        previous = quat::nearest_to(Quat::from_array(value), previous);
        Vec4::from(previous)
    };
    (0..=grid.intervals).map(value_at).collect()
}

/// Packs the tracks on one grid. `None` if the keys would not fit in memory.
fn quantize(
    base: &[JointGroup],
    tracks: &[Track],
    grid: Grid,
    length_noise: f32,
    noise: f32,
) -> Option<(Box<[JointGroup]>, Packed)> {
    let frames = grid.intervals as usize + 1;
    // Sparse tracks beside one long one could otherwise grow without bound.
    if frames.checked_mul(tracks.len() * 8)? > (1 << 20) + 16 * exact_bytes(tracks) {
        return None;
    }
    let mut base: Box<[JointGroup]> = base.into();
    let mut moving: Vec<[Vec<Quantized>; 3]> = base.iter().map(|_| Default::default()).collect();
    for track in tracks {
        let (values, largest) = (resample(track, grid), largest_key(track.channel));
        let low = values.iter().copied().fold(Vec4::INFINITY, Vec4::min);
        let high = values.iter().copied().fold(Vec4::NEG_INFINITY, Vec4::max);
        let (range, magnitude) = ((high - low).max_element(), high.abs().max_element());
        let step = range / largest as f32;
        let floor = if track.channel == Channel::Translation { length_noise } else { 0.0 };
        if range <= floor.max(noise * magnitude) || step == 0.0 {
            continue;
        }
        let (group, lane) = (track.joint / LANES, track.joint % LANES);
        base[group].set_channel(lane, track.channel, low.into());
        let key = |value: Vec4| ((value - low) / step + 0.5).to_array().map(|key| (key as u32).min(largest));
        let keys = values.iter().map(|&value| to_words(track.channel, key(value)));
        moving[group][track.channel as usize].push(Quantized { lane, step, keys: keys.collect() });
    }
    // Without -0 in the base, the sampler can add zero to a still lane and leave its bits.
    base.iter_mut().flat_map(|group| group.rows.as_flattened_mut()).for_each(|value| *value += 0.0);
    Some((base, lay_out(&moving, grid)))
}

fn lay_out(moving: &[[Vec<Quantized>; 3]], grid: Grid) -> Packed {
    let mut slots = vec![[Slot::default(); 3]; moving.len()];
    // The track at each place of a plane, after the margin.
    let (mut steps, mut places) = (Vec::new(), vec![None; LANES]);
    for (slot, tracks) in slots.as_flattened_mut().iter_mut().zip(moving.as_flattened()) {
        if tracks.is_empty() {
            continue;
        }
        let offset = first_fit(&places, tracks);
        *slot = Slot { offset: offset as u32, block: steps.len() as u16, moving: 0 };
        let mut lanes = [0.0; LANES];
        for track in tracks {
            places.resize(places.len().max(offset + track.lane + 1), None);
            places[offset + track.lane] = Some(track);
            lanes[track.lane] = track.step;
            slot.moving |= 1 << track.lane;
        }
        steps.push(Steps(lanes));
    }
    let places = &places[LANES..];
    let plane = |index: usize| {
        places.iter().map(move |track| track.map_or(0, |track| track.keys[index / 2][index % 2]))
    };
    let planes = (0..2 * (grid.intervals as usize + 1)).flat_map(plane);
    let keys = [0; LANES].into_iter().chain(planes).chain([0; LANES]).collect();
    Packed { grid, slots: slots.into(), steps: steps.into(), plane_words: places.len(), keys }
}

/// The first offset at which every track's lane meets a free place. Old gaps are not searched for ever.
fn first_fit(places: &[Option<&Quantized>], tracks: &[Quantized]) -> usize {
    let is_free = |place: usize| place >= LANES && places.get(place).is_none_or(Option::is_none);
    (places.len().saturating_sub(16 * LANES)..places.len())
        .find(|offset| tracks.iter().all(|track| is_free(offset + track.lane)))
        .unwrap_or(places.len())
}

/// Compares packed keys with their source, in model space.
struct Judge<'a> {
    skeleton: &'a Skeleton,
    tracks: &'a [Track],
    key_times: &'a [f64],
    source: Box<[JointGroup]>,
    /// The diagonal of the box round the joints, at rest or in the clip's first pose, whichever is less.
    size: f32,
}

impl<'a> Judge<'a> {
    fn new(
        skeleton: &'a Skeleton,
        first_pose: &[JointGroup],
        tracks: &'a [Track],
        key_times: &'a [f64],
    ) -> Self {
        let sizes = [&*skeleton.rest_groups, first_pose].map(|pose| diagonal(&model_pose(skeleton, pose)));
        let size = sizes.into_iter().filter(|&size| size > 0.0).reduce(f32::min).unwrap_or(1.0);
        Self { skeleton, tracks, key_times, source: first_pose.into(), size }
    }

    fn accepts(&mut self, base: &[JointGroup], packed: &Packed) -> bool {
        let grid = packed.grid;
        let probes =
            (0..grid.intervals).flat_map(|frame| PROBES.map(|probe| grid.time_of(f64::from(frame) + probe)));
        let off_grid = self.key_times.iter().copied().filter(|&time| {
            let (_, fraction) = grid.locate(time);
            fraction > 1e-9
        });
        let mut decoded: Box<[JointGroup]> = base.into();
        probes.chain(off_grid).all(|time| {
            for track in self.tracks {
                self.source[track.joint / LANES].set_channel(
                    track.joint % LANES,
                    track.channel,
                    track.value_at(time),
                );
            }
            decoded.copy_from_slice(base);
            packed.sample_plainly(time, 0, &mut decoded);
            self.is_close(&model_pose(self.skeleton, &self.source), &model_pose(self.skeleton, &decoded))
        })
    }

    fn is_close(&self, source: &[Affine3A], decoded: &[Affine3A]) -> bool {
        let limit = TOLERANCE * PROBE_MARGIN * self.size;
        let axes = |matrix: &Affine3A| [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(Vec3::from);
        let largest_scale = source.iter().flat_map(axes).map(Vec3::length).fold(0.0, f32::max);
        let reach = if largest_scale > 0.0 { SHELL * self.size / largest_scale } else { 0.0 };
        let shell =
            [Vec3A::X, Vec3A::Y, Vec3A::Z, Vec3A::NEG_X, Vec3A::NEG_Y, Vec3A::NEG_Z].map(|axis| axis * reach);
        source.iter().zip(decoded).all(|(source, decoded)| {
            let error = Affine3A {
                matrix3: source.matrix3 - decoded.matrix3,
                translation: source.translation - decoded.translation,
            };
            shell
                .iter()
                .all(|&point| Vec3::from(affine::point(&error, point)).length_squared() <= limit * limit)
        })
    }
}

fn model_pose(skeleton: &Skeleton, local: &[JointGroup]) -> Vec<Affine3A> {
    let mut model = Vec::with_capacity(skeleton.joint_count());
    skeleton.model_pose(local, &mut model);
    model
}

fn diagonal(model: &[Affine3A]) -> f32 {
    let places = model.iter().map(|joint| Vec3::from(joint.translation));
    let (low, high) = (places.clone().reduce(Vec3::min), places.reduce(Vec3::max));
    low.zip(high).map_or(0.0, |(low, high)| low.distance(high))
}
