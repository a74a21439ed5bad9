//! Measures how far one motion is from another, in model space and with sixteen moments in the lanes.

use super::motion::Motion;
use super::packed::Grid;
use super::skeleton::Skeleton;
use crate::math::lanes::{Lanes, TopRows, column, dot3, each, local_matrix, product, rotation_product};
use crate::math::{JointGroup, LANES, affine};
use crate::sort;
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use glam::{Affine3A, Mat4, Vec3};
use std::ops::ControlFlow;

/// Sixteen moments. It is as wide at every level, so that sums over it have the same bits.
pub(crate) type Moments<S> = f32x16<S>;

/// One joint's model transform at sixteen moments.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Model(pub(crate) TopRows<[f32; LANES]>);

impl Model {
    #[inline(always)]
    pub(crate) fn new<S: Simd>(rows: &TopRows<Moments<S>>) -> Self {
        Self(each!(row in [0, 1, 2] => each!(at in [0, 1, 2, 3] => rows[row][at].to_array())))
    }

    #[inline(always)]
    pub(crate) fn load<S: Simd>(&self, simd: S) -> TopRows<Moments<S>> {
        each!(row in [0, 1, 2] => each!(at in [0, 1, 2, 3] => f32x16::load_array_ref(simd, &self.0[row][at])))
    }
}

/// One joint's local transform at sixteen moments.
#[derive(Clone, Copy)]
pub(crate) struct Local<S: Simd> {
    pub(crate) translation: [Moments<S>; 3],
    pub(crate) rotation: [Moments<S>; 4],
    pub(crate) scale: [Moments<S>; 3],
}

impl<S: Simd> Local<S> {
    #[inline(always)]
    pub(crate) fn load(simd: S, moments: &JointGroup) -> Self {
        let [tx, ty, tz, x, y, z, w, sx, sy, sz] =
            each!(row in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] => f32x16::load_array_ref(simd, &moments.rows[row]));
        Self { translation: [tx, ty, tz], rotation: [x, y, z, w], scale: [sx, sy, sz] }
    }

    /// Its matrix; that of an additive clip once it is added to what lies `under` it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn matrix(mut self, under: Option<&JointGroup>) -> TopRows<Moments<S>> {
        if let Some(under) = under {
            let under = Self::load(self.scale[0].simd, under);
            self.translation = each!(axis in [0, 1, 2] => under.translation[axis] + self.translation[axis]);
            self.rotation = rotation_product(under.rotation, self.rotation);
            self.scale = each!(axis in [0, 1, 2] => under.scale[axis] * self.scale[axis]);
        }
        local_matrix(self.translation, self.rotation, self.scale)
    }
}

/// A sphere in a joint's space, no point of which may stray further than the tolerance.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub(crate) joint: usize,
    pub(crate) centre: Vec3,
    pub(crate) radius: f32,
    pub(crate) tolerance: f32,
}

impl Site {
    /// The square of how far it strays, in tolerances: never too low, and never NaN.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn strain<S, L: Lanes<S>>(&self, source: &TopRows<L>, found: &TopRows<L>) -> L {
        let error = each!(row in [0, 1, 2] => each!(at in [0, 1, 2, 3] => found[row][at] - source[row][at]));
        let shift = each!(row in [0, 1, 2] => {
            let [x, y, z, place] = error[row];
            (x * self.centre.x + y * self.centre.y + z * self.centre.z + place) * (1.0 / self.tolerance)
        });
        let reach = self.radius / self.tolerance;
        let axes = each!(at in [0, 1, 2] => each!(row in [0, 1, 2] => column(&error, at)[row] * reach));
        let along = each!(at in [0, 1, 2] => dot3(axes[at], shift));
        let strain = dot3(shift, shift) + dot3(along, along).root() * 2.0 + squared_stretch(axes);
        strain.if_below(f32::MAX, strain, strain.all(f32::INFINITY))
    }
}

/// The square of the most that a matrix lengthens a vector, or up to 3% more: the largest root of the
/// characteristic cubic of its axes' dot products, with a line above the cosine in the usual solution.
#[cfg_attr(not(debug_assertions), inline(always))]
fn squared_stretch<S, L: Lanes<S>>([x, y, z]: [[L; 3]; 3]) -> L {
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

/// What an additive clip is measured over.
pub(crate) struct Underlay<'a> {
    pub(crate) motion: &'a Motion,
    /// Its seconds for each of the additive clip's.
    pub(crate) rate: f64,
}

pub(crate) struct Gauge<'a> {
    pub(crate) skeleton: &'a Skeleton,
    /// What the roots hang from.
    pub(crate) root: Model,
    /// First a shell round each joint.
    pub(crate) sites: Vec<Site>,
    pub(crate) underlay: Option<Underlay<'a>>,
}

impl<'a> Gauge<'a> {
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
        let site = |joint: usize| {
            let scale = |model: &Affine3A| affine::largest_scale(&affine::mul(&placement, model));
            let scale = scale(&rest[joint]).max(scale(&posed[joint]));
            let radius = if scale.is_normal() { shell / scale } else { shell };
            Site { joint, centre: Vec3::ZERO, radius, tolerance }
        };
        let root = [0, 1, 2].map(|row| Mat4::from(placement).row(row).to_array().map(|value| [value; LANES]));
        let sites = (0..skeleton.joint_count()).map(site).collect();
        Self { skeleton, root: Model(root), sites, underlay: None }
    }

    /// The local transforms under an additive clip; none under any other.
    pub(crate) fn under(&self, times: &[f64; LANES]) -> Vec<JointGroup> {
        self.underlay.as_ref().map_or_else(Vec::new, |Underlay { motion, rate }| {
            motion.at_times(self.skeleton.joint_count(), &times.map(|time| time * rate))
        })
    }

    /// Each joint's model transforms.
    pub(crate) fn models(&self, motion: &Motion, under: &[JointGroup], times: &[f64; LANES]) -> Vec<Model> {
        let locals = motion.at_times(self.skeleton.joint_count(), times);
        dispatch!(Level::new(), simd => self.hang(simd, &locals, under))
    }

    #[inline(always)]
    fn hang<S: Simd>(&self, simd: S, locals: &[JointGroup], under: &[JointGroup]) -> Vec<Model> {
        let mut models = Vec::with_capacity(locals.len());
        for (joint, local) in locals.iter().enumerate() {
            let parent = self.skeleton.parent(joint).map_or(&self.root, |parent| &models[parent]).load(simd);
            models.push(Model::new(&product(&parent, &Local::load(simd, local).matrix(under.get(joint)))));
        }
        models
    }

    #[inline(always)]
    fn strains<S: Simd>(&self, simd: S, source: &[Model], found: &[Model]) -> Vec<[f32; LANES]> {
        let mut strains = Vec::with_capacity(self.sites.len());
        for site in &self.sites {
            strains
                .push(site.strain(&source[site.joint].load(simd), &found[site.joint].load(simd)).to_array());
        }
        strains
    }

    /// Tells `visit` each site's [`Site::strain`], for sixteen of the times at once, until it breaks.
    pub(crate) fn compare(
        &self,
        source: &Motion,
        found: &Motion,
        times: &[f64],
        mut visit: impl FnMut(&[f64; LANES], &[[f32; LANES]]) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        times.chunks(LANES).try_for_each(|times| {
            let times = std::array::from_fn(|lane| times[lane.min(times.len() - 1)]);
            let under = self.under(&times);
            let [source, found] = [source, found].map(|motion| self.models(motion, &under, &times));
            visit(&times, &dispatch!(Level::new(), simd => self.strains(simd, &source, &found)))
        })
    }

    /// Whether no site strays further than a share of its tolerance at any of the times.
    pub(crate) fn holds(&self, source: &Motion, found: &Motion, times: &[f64], share: f32) -> bool {
        let check = |_: &_, strains: &[[f32; LANES]]| {
            let holds = strains.as_flattened().iter().all(|&strain| strain <= share * share);
            if holds { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        self.compare(source, found, times, check).is_continue()
    }
}

/// Every key time and frame, and so many times from each to the next. Error is smooth between them.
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
