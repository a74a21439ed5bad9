//! Chooses what is constant, what is packed on which grid, and what stays raw.

use super::CompressSettings;
use super::search::Search;
use super::sensitivity::Sensitivity;
use crate::asset::Interpolation;
use crate::asset::error_metric::{ErrorMetric, probe_times};
use crate::asset::layout::MAX_KEY_BITS;
use crate::asset::motion::Motion;
use crate::asset::packed::Grid;
use crate::asset::resample::{self, Resampled, grids, has_jump, pack_nearest};
use crate::asset::track::Track;
use crate::math::keys::{Between, LONGEST_CHORD};
use crate::math::{Channel, JointGroup, LANES, quat};
use glam::{Quat, Vec4};
use std::ops::ControlFlow;

/// Sample rates to try, as multiples of the source's. The higher ones follow fast rotations, splines and uneven keys.
pub(super) const DENSITIES: [f64; 11] =
    [1.0 / 8.0, 1.0 / 6.0, 1.0 / 4.0, 1.0 / 3.0, 1.0 / 2.0, 1.0, 2.0, 3.0, 4.0, 6.0, 8.0];
/// The share of the tolerance that dropping frames may use up. Beyond it, wider keys cost more than the frames save.
const DROPPED_FRAMES_SHARE: f32 = 0.75;
const PROBES_PER_FRAME: usize = 8;
/// One less, so that a sparse check passes through every phase of a frame.
const SPARSE_PROBE_STRIDE: usize = 7;
/// The share of the tolerance that probes may show; the rest covers the times between them.
const PROBE_MARGIN: f32 = 0.985;
/// A difference below this many tolerances is treated as an exporter's noise.
const NOISE: f32 = 0.01;
/// Tracks whose resampling error, in tolerances, exceeds a threshold stay raw. Each is tried until the bound holds.
const RAW_THRESHOLDS: [f32; 3] = [0.25, 0.05, 0.01];
/// A tolerance below this share of the distance from the origin is mostly used up by rounding.
const PRECISION_LIMIT: f32 = 2e-6;

/// The worst error at one shell.
#[derive(Clone, Copy, Default)]
pub(super) struct Peak {
    /// The square of its error, in tolerances.
    pub(super) squared_error: f32,
    pub(super) time: f64,
}

pub(super) struct Compressor<'a> {
    /// Its tolerances are reduced by a margin for the times that are not probed.
    pub(super) metric: ErrorMetric<'a>,
    pub(super) source: &'a Motion,
    pub(super) sensitivity: Sensitivity,
    compensates: bool,
    allows_raw: bool,
    key_times: Vec<f64>,
    duration: f64,
    /// A shell so far from the origin that float rounding alone exceeds its tolerance. Only exact keys meet it.
    beyond_precision: Option<(usize, Peak)>,
}

/// How a clip's channels will be stored, except for the bit width of their keys.
pub(super) struct Plan {
    pub(super) grid: Grid,
    pub(super) tracks: Vec<Resampled>,
    /// The constant channels and the raw ones.
    pub(super) rest: Motion,
    /// The times at which the error is measured.
    pub(super) times: Vec<f64>,
}

impl<'a> Compressor<'a> {
    pub(super) fn new(
        mut metric: ErrorMetric<'a>,
        source: &'a Motion,
        duration: f64,
        settings: &CompressSettings,
    ) -> Self {
        let sensitivity = Sensitivity::new(&metric, source, duration);
        let mut beyond_precision = None;
        for (index, shell) in metric.shells.iter_mut().enumerate() {
            // Rounding in the hierarchy differs at the times that are not probed.
            let (distance, time) = sensitivity.distances[shell.joint];
            let (asked, rounding) = (shell.tolerance, 2.0 * f32::EPSILON * distance);
            shell.tolerance = (asked * PROBE_MARGIN - rounding).max(asked * 0.25);
            if rounding > asked {
                let share = rounding / shell.tolerance;
                beyond_precision.get_or_insert((index, Peak { squared_error: share * share, time }));
            }
        }
        let mut key_times = resample::key_times(&source.raw);
        key_times.extend([0.0, duration]);
        // Also probe just before each discontinuity.
        let jumping: Vec<_> = source.raw.iter().filter(|track| has_jump(track)).cloned().collect();
        key_times.extend(resample::key_times(&jumping).into_iter().map(|time| (time - 1e-6).max(0.0)));
        if let Some(under) = metric.additive_base.as_ref().filter(|under| under.rate > 0.0) {
            let times = resample::key_times(&under.motion.raw);
            key_times.extend(times.into_iter().map(|time| time / under.rate));
        }
        let compensates = settings.compensate_parents && metric.additive_base.is_none();
        Self {
            metric,
            source,
            sensitivity,
            compensates,
            allows_raw: settings.allow_raw_tracks,
            key_times,
            duration,
            beyond_precision,
        }
    }

    /// The motion with each shell's peak, or else the shell that is furthest beyond its bound.
    pub(super) fn run(&self) -> Result<(Motion, Vec<Peak>), (usize, Peak)> {
        if let Some(beyond_precision) = self.beyond_precision {
            return if self.allows_raw || self.source.raw.is_empty() {
                Ok(self.exact())
            } else {
                Err(beyond_precision)
            };
        }
        let (pose, moving) = self.classify();
        let (jumping, smooth): (Vec<_>, Vec<_>) =
            moving.into_iter().partition(|track| self.allows_raw && has_jump(track));
        let own = grids(&smooth, &[1.0]).pop();
        let whole = grids(&smooth, &DENSITIES).into_iter().find_map(|grid| {
            let tracks = smooth.iter().map(|track| Resampled::new(track, grid)).collect::<Option<_>>()?;
            let drops_frames = own.is_none_or(|own| grid.intervals < own.intervals);
            let share = if drops_frames { DROPPED_FRAMES_SHARE } else { 1.0 };
            self.attempt(&self.plan(grid, &pose, tracks, jumping.clone()), share)
        });
        if let Some(done) = whole {
            return Ok(done);
        }
        let grid = own.unwrap_or(Grid::CONSTANT);
        let fitting =
            |tracks: &[Track]| tracks.iter().filter_map(|track| Resampled::new(track, grid)).collect();
        if !self.allows_raw {
            let plan =
                self.plan(grid, &self.source.packed.constant_pose(), fitting(&self.source.raw), Vec::new());
            let (motion, peaks) = self.measured(&plan, plan.widest());
            let worst = peaks
                .iter()
                .copied()
                .enumerate()
                .max_by(|a, b| a.1.squared_error.total_cmp(&b.1.squared_error));
            return worst.filter(|(_, peak)| peak.squared_error > 1.0).map_or(Ok((motion, peaks)), Err);
        }
        let plan = self.plan(grid, &pose, fitting(&smooth), Vec::new());
        let widest = plan.widest();
        let resampling_errors: Vec<f32> =
            smooth.iter().map(|track| self.resampling_error(track, &widest, &plan.times)).collect();
        let mixed = RAW_THRESHOLDS.into_iter().find_map(|limit| {
            let (mut packed, mut raw) = (Vec::new(), jumping.clone());
            for (track, &resampling_error) in smooth.iter().zip(&resampling_errors) {
                match Resampled::new(track, grid).filter(|_| resampling_error <= limit) {
                    Some(resampled) => packed.push(resampled),
                    None => raw.push(track.clone()),
                }
            }
            self.attempt(&self.plan(grid, &pose, packed, raw), 1.0)
        });
        Ok(mixed.unwrap_or_else(|| self.exact()))
    }

    /// Why floats are too coarse for the bound, if they are or nearly are, and what would help.
    pub(super) fn explain_lack_of_precision(&self, tolerance: f32) -> Option<String> {
        let distance = self.sensitivity.distances.iter().map(|&(distance, _)| distance).fold(0.0, f32::max);
        (self.beyond_precision.is_some() || PRECISION_LIMIT * distance > tolerance).then(|| {
            format!(
                "its joints get {distance:.0} m from the origin, where floats are too coarse for a bound of {} mm: \
                 correct the file's unit if that is wrong, extract the root motion, or loosen the bound",
                (f64::from(tolerance) * 1e9).round() / 1e6
            )
        })
    }

    /// The source itself, which has no error.
    fn exact(&self) -> (Motion, Vec<Peak>) {
        (
            Motion::exact(&self.source.packed.constant_pose(), &self.source.raw),
            vec![Peak::default(); self.metric.shells.len()],
        )
    }

    /// The constant channels, and the tracks that move by more than noise. Values near the default snap to it.
    fn classify(&self) -> (Box<[JointGroup]>, Vec<Track>) {
        let is_constant = |track: &Track| {
            let values = &track.keys.values;
            track.keys.interpolation != Interpolation::Cubic
                && values.iter().all(|&value| {
                    self.sensitivity.estimate_error(track.joint, track.channel, values[0], value) < NOISE
                })
        };
        let moving = self.source.raw.iter().filter(|track| !is_constant(track)).cloned().collect();
        let mut pose = self.source.packed.constant_pose();
        let defaults = self.metric.skeleton.default_pose(self.metric.additive_base.is_some());
        for joint in 0..self.metric.skeleton.joint_count() {
            for channel in Channel::ALL {
                let [mut value, default] =
                    [&*pose, &*defaults].map(|pose| pose[joint / LANES].channel(joint % LANES, channel));
                let mut near = NOISE / 2.0 / self.sensitivity.of(joint, channel);
                if channel == Channel::Rotation {
                    value = quat::nearest_to(Quat::from_array(value), Quat::from_array(default)).into();
                    // It must keep its unit length.
                    near = near.min(1e-6);
                }
                let snapped = std::array::from_fn(|at| {
                    if (value[at] - default[at]).abs() < near { default[at] } else { value[at] }
                });
                pose[joint / LANES].set_channel(joint % LANES, channel, snapped);
            }
        }
        (pose, moving)
    }

    fn plan(&self, grid: Grid, pose: &[JointGroup], tracks: Vec<Resampled>, mut raw: Vec<Track>) -> Plan {
        raw.sort_by_key(|track| (track.joint, track.channel));
        let mut times = probe_times(&self.key_times, grid, PROBES_PER_FRAME);
        // The first and the last frame may lie outside the clip.
        times.iter_mut().for_each(|time| *time = time.clamp(0.0, self.duration));
        times.dedup();
        Plan { grid, tracks, rest: Motion::exact(pose, &raw), times }
    }

    /// `None` if the plan uses more than a share of the tolerance even with the widest keys.
    fn attempt(&self, plan: &Plan, share: f32) -> Option<(Motion, Vec<Peak>)> {
        let widest = plan.widest();
        // On the source's own frames, a few probes show whether to search. The result is measured in full.
        let is_on_frames = |track: &Track| {
            track.keys.interpolation == Interpolation::Linear && track.keys.times.len() == plan.grid.frames()
        };
        let is_own_grid =
            self.source.raw.iter().all(|track| track.keys.times.len() <= 2 || is_on_frames(track));
        let (is_sparse, is_fast) = (is_own_grid && share == 1.0, plan.fast_intervals());
        let is_kept = |&(at, &time): &(usize, &f64)| {
            !is_sparse || at % SPARSE_PROBE_STRIDE == 0 || is_fast[plan.grid.locate(time).0]
        };
        let times: Vec<f64> = plan.times.iter().enumerate().filter(is_kept).map(|(_, &time)| time).collect();
        if !self.metric.holds(self.source, &widest, &times, share) {
            return None;
        }
        let search = |compensates| Search::new(self, plan, compensates).run();
        // Compensation fails under a parent of zero scale, so try again without it.
        let found = self.compensates.then(|| search(true)).flatten().or_else(|| search(false));
        found.or_else(|| {
            Some(self.measured(plan, widest))
                .filter(|(_, peaks)| peaks.iter().all(|it| it.squared_error <= 1.0))
        })
    }

    /// The motion, with the worst error of each shell after decoding.
    pub(super) fn measured(&self, plan: &Plan, motion: Motion) -> (Motion, Vec<Peak>) {
        let mut peaks = vec![Peak::default(); self.metric.shells.len()];
        let _ = self.metric.compare(self.source, &motion, &plan.times, |times, squared_errors| {
            for (peak, squared_errors) in peaks.iter_mut().zip(squared_errors) {
                for (&squared_error, &time) in squared_errors.iter().zip(times) {
                    if squared_error > peak.squared_error {
                        *peak = Peak { squared_error, time };
                    }
                }
            }
            ControlFlow::Continue(())
        });
        (motion, peaks)
    }

    /// The approximate error, in tolerances, of one track of a packed motion.
    fn resampling_error(&self, track: &Track, Motion { packed, .. }: &Motion, times: &[f64]) -> f32 {
        let gap = |&time: &f64| {
            let (frame, t) = packed.grid.locate(time);
            let found = packed.value(track.joint, track.channel, frame, &Between::new(t));
            self.sensitivity.estimate_error(track.joint, track.channel, track.value_at(time), found)
        };
        times.iter().map(gap).fold(0.0, f32::max)
    }
}

impl Plan {
    /// For each interval, whether a joint turns so far in it that interpolation may lose precision.
    fn fast_intervals(&self) -> Vec<bool> {
        let mut is_fast = vec![false; self.grid.intervals as usize];
        for track in self.tracks.iter().filter(|track| track.channel == Channel::Rotation) {
            for (is_fast, &[from, to]) in is_fast.iter_mut().zip(track.values.array_windows()) {
                *is_fast |= Vec4::from(from).distance_squared(to.into()) > 0.25 * LONGEST_CHORD;
            }
        }
        is_fast
    }

    /// The motion packed with the widest keys.
    fn widest(&self) -> Motion {
        let packed =
            pack_nearest(self.grid, &self.rest.packed.constant_pose(), &self.tracks, |_| [MAX_KEY_BITS; 3]);
        Motion { packed, raw: self.rest.raw.clone() }
    }
}
