//! The error metric of compression: the distance between two motions in model space, with 16 sample times per
//! SIMD vector.

use super::motion::Motion;
use super::packed::Grid;
use super::skeleton::Skeleton;
use crate::math::lanes::{Lanes, TopRows, column, dot3, each, local_matrix, product, rotation_product};
use crate::math::{JointGroup, LANES, affine};
use crate::sort;
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use glam::{Affine3A, Mat4, Vec3};
use std::ops::ControlFlow;

/// A value at 16 sample times. The width is the same at every SIMD level, so that sums have the same bits.
pub(crate) type TimeLanes<S> = f32x16<S>;

/// One joint's model transform at 16 sample times.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Model(pub(crate) TopRows<[f32; LANES]>);

impl Model {
    #[inline(always)]
    pub(crate) fn new<S: Simd>(rows: &TopRows<TimeLanes<S>>) -> Self {
        Self(each!(row in [0, 1, 2] => each!(at in [0, 1, 2, 3] => rows[row][at].to_array())))
    }

    #[inline(always)]
    pub(crate) fn load<S: Simd>(&self, simd: S) -> TopRows<TimeLanes<S>> {
        each!(row in [0, 1, 2] => each!(at in [0, 1, 2, 3] => f32x16::load_array_ref(simd, &self.0[row][at])))
    }
}

/// One joint's local transform at 16 sample times.
#[derive(Clone, Copy)]
pub(crate) struct Local<S: Simd> {
    pub(crate) translation: [TimeLanes<S>; 3],
    pub(crate) rotation: [TimeLanes<S>; 4],
    pub(crate) scale: [TimeLanes<S>; 3],
}

impl<S: Simd> Local<S> {
    #[inline(always)]
    pub(crate) fn load(simd: S, samples: &JointGroup) -> Self {
        let [tx, ty, tz, x, y, z, w, sx, sy, sz] =
            each!(row in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] => f32x16::load_array_ref(simd, &samples.rows[row]));
        Self { translation: [tx, ty, tz], rotation: [x, y, z, w], scale: [sx, sy, sz] }
    }

    /// Its matrix. An additive clip's transform is first added to `base`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn matrix(mut self, base: Option<&JointGroup>) -> TopRows<TimeLanes<S>> {
        if let Some(base) = base {
            let base = Self::load(self.scale[0].simd, base);
            self.translation = each!(axis in [0, 1, 2] => base.translation[axis] + self.translation[axis]);
            self.rotation = rotation_product(base.rotation, self.rotation);
            self.scale = each!(axis in [0, 1, 2] => base.scale[axis] * self.scale[axis]);
        }
        local_matrix(self.translation, self.rotation, self.scale)
    }
}

/// A sphere in a joint's space, which stands in for the skin. No point of it may be off by more than the
/// tolerance.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shell {
    pub(crate) joint: usize,
    pub(crate) centre: Vec3,
    pub(crate) radius: f32,
    pub(crate) tolerance: f32,
}

impl Shell {
    /// The square of its largest displacement over its tolerance. It is an upper bound, and never NaN.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn squared_error<S, L: Lanes<S>>(&self, source: &TopRows<L>, found: &TopRows<L>) -> L {
        let error = each!(row in [0, 1, 2] => each!(at in [0, 1, 2, 3] => found[row][at] - source[row][at]));
        let shift = each!(row in [0, 1, 2] => {
            let [x, y, z, place] = error[row];
            (x * self.centre.x + y * self.centre.y + z * self.centre.z + place) * (1.0 / self.tolerance)
        });
        let reach = self.radius / self.tolerance;
        let axes = each!(at in [0, 1, 2] => each!(row in [0, 1, 2] => column(&error, at)[row] * reach));
        let along = each!(at in [0, 1, 2] => dot3(axes[at], shift));
        let squared_error =
            dot3(shift, shift) + dot3(along, along).root() * 2.0 + squared_spectral_norm(axes);
        squared_error.if_below(f32::MAX, squared_error, squared_error.all(f32::INFINITY))
    }
}

/// The square of the most that a matrix lengthens a vector, or up to 3% more: the largest root of the
/// characteristic cubic of its axes' dot products, with a line above the cosine in the usual solution.
#[cfg_attr(not(debug_assertions), inline(always))]
fn squared_spectral_norm<S, L: Lanes<S>>([x, y, z]: [[L; 3]; 3]) -> L {
    let (xx, yy, zz, xy, xz, yz) = (dot3(x, x), dot3(y, y), dot3(z, z), dot3(x, y), dot3(x, z), dot3(y, z));
    let mean = (xx + yy + zz) * (1.0 / 3.0);
    let (xx, yy, zz) = (xx - mean, yy - mean, zz - mean);
    let variance =
        dot3([xx, yy, zz], [xx, yy, zz]) * (1.0 / 6.0) + dot3([xy, xz, yz], [xy, xz, yz]) * (1.0 / 3.0);
    let spread = variance.root();
    let determinant = xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz);
    let half_angle = (determinant / (variance * spread * 4.0 + 1e-30) + 0.5).within(0.0, 0.75).root();
    mean + spread * (half_angle * 1.155 + 1.0)
}

/// The motion that an additive clip is added to while its error is measured.
pub(crate) struct AdditiveBase<'a> {
    pub(crate) motion: &'a Motion,
    /// The base's playback rate, relative to the additive clip's.
    pub(crate) rate: f64,
}

pub(crate) struct ErrorMetric<'a> {
    pub(crate) skeleton: &'a Skeleton,
    /// The parent transform of the root joints.
    pub(crate) root: Model,
    /// One around each joint, in joint order, then any that the caller adds.
    pub(crate) shells: Vec<Shell>,
    pub(crate) additive_base: Option<AdditiveBase<'a>>,
}

impl<'a> ErrorMetric<'a> {
    /// `shell` and `tolerance` are lengths after `placement`. A shell has that radius at rest or in `pose`,
    /// whichever scales its joint more.
    pub(crate) fn new(
        skeleton: &'a Skeleton,
        placement: Affine3A,
        pose: &[JointGroup],
        shell: f32,
        tolerance: f32,
    ) -> Self {
        let placement = Affine3A { translation: glam::Vec3A::ZERO, ..placement };
        let [mut rest, mut posed] = [Vec::new(), Vec::new()];
        skeleton.model_pose(&skeleton.rest_groups, &mut rest);
        skeleton.model_pose(pose, &mut posed);
        let around = |joint: usize| {
            let scale = |model: &Affine3A| affine::largest_scale(&affine::mul(&placement, model));
            let scale = scale(&rest[joint]).max(scale(&posed[joint]));
            let radius = if scale.is_normal() { shell / scale } else { shell };
            Shell { joint, centre: Vec3::ZERO, radius, tolerance }
        };
        let root = [0, 1, 2].map(|row| Mat4::from(placement).row(row).to_array().map(|value| [value; LANES]));
        let shells = (0..skeleton.joint_count()).map(around).collect();
        Self { skeleton, root: Model(root), shells, additive_base: None }
    }

    /// The local transforms of the additive base. Empty if the clip is not additive.
    pub(crate) fn base_poses(&self, times: &[f64; LANES]) -> Vec<JointGroup> {
        self.additive_base.as_ref().map_or_else(Vec::new, |AdditiveBase { motion, rate }| {
            motion.at_times(self.skeleton.joint_count(), &times.map(|time| time * rate))
        })
    }

    /// Each joint's model transforms.
    pub(crate) fn models(&self, motion: &Motion, base: &[JointGroup], times: &[f64; LANES]) -> Vec<Model> {
        let locals = motion.at_times(self.skeleton.joint_count(), times);
        dispatch!(simd_level(), simd => self.local_to_model(simd, &locals, base))
    }

    #[inline(always)]
    fn local_to_model<S: Simd>(&self, simd: S, locals: &[JointGroup], base: &[JointGroup]) -> Vec<Model> {
        let mut models = Vec::with_capacity(locals.len());
        for (joint, local) in locals.iter().enumerate() {
            let parent = self.skeleton.parent(joint).map_or(&self.root, |parent| &models[parent]).load(simd);
            models.push(Model::new(&product(&parent, &Local::load(simd, local).matrix(base.get(joint)))));
        }
        models
    }

    #[inline(always)]
    fn squared_errors<S: Simd>(&self, simd: S, source: &[Model], found: &[Model]) -> Vec<[f32; LANES]> {
        let mut squared_errors = Vec::with_capacity(self.shells.len());
        for shell in &self.shells {
            squared_errors.push(
                shell
                    .squared_error(&source[shell.joint].load(simd), &found[shell.joint].load(simd))
                    .to_array(),
            );
        }
        squared_errors
    }

    /// Calls `visit` with each shell's [`Shell::squared_error`], for 16 times at once, until it breaks.
    pub(crate) fn compare(
        &self,
        source: &Motion,
        found: &Motion,
        times: &[f64],
        mut visit: impl FnMut(&[f64; LANES], &[[f32; LANES]]) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        times.chunks(LANES).try_for_each(|times| {
            let times = std::array::from_fn(|lane| times[lane.min(times.len() - 1)]);
            let base = self.base_poses(&times);
            let [source, found] = [source, found].map(|motion| self.models(motion, &base, &times));
            visit(&times, &dispatch!(simd_level(), simd => self.squared_errors(simd, &source, &found)))
        })
    }

    /// Whether every shell stays within a share of its tolerance at all of the times.
    pub(crate) fn holds(&self, source: &Motion, found: &Motion, times: &[f64], share: f32) -> bool {
        let check = |_: &_, squared_errors: &[[f32; LANES]]| {
            let holds =
                squared_errors.as_flattened().iter().all(|&squared_error| squared_error <= share * share);
            if holds { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        self.compare(source, found, times, check).is_continue()
    }
}

/// Every key time and frame, with `probes` sample times from each to the next. Error is smooth between them.
pub(crate) fn probe_times(key_times: &[f64], grid: Grid, probes: usize) -> Vec<f64> {
    let frames = (0..grid.frames()).map(|frame| grid.time_of(frame as f64));
    let mut corners: Vec<f64> = key_times.iter().copied().chain(frames).collect();
    sort::by(&mut corners, f64::total_cmp);
    corners.dedup_by(|next, last| (*next - *last) * grid.rate < 1e-9);
    let mut times = Vec::with_capacity(corners.len() * probes);
    for &[from, to] in corners.array_windows() {
        // A key whose time was rounded lies just beside its frame.
        let probes = if (to - from) * grid.rate < 0.01 { 1 } else { probes };
        times.extend((0..probes).map(|probe| from + (to - from) * (probe as f64 / probes as f64)));
    }
    times.extend(corners.last());
    times
}

/// SSE4.2 adds nothing that this arithmetic uses, so it shares the code of SSE2, which keeps programs smaller.
#[inline(always)]
fn simd_level() -> Level {
    match Level::new() {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Level::Sse4_2(_) => Level::baseline(),
        level => level,
    }
}
