//! Encodes a segment of 16 frames, one per SIMD lane, and measures its error through the hierarchy.

use super::plan::{Compressor, Plan};
use crate::asset::error_metric::{Local, Model, TimeLanes};
use crate::asset::layout::Layout;
use crate::math::keys::{Between, project};
use crate::math::lanes::{Lanes, TopRows, column, dot3, each, product, rotation_product};
use crate::math::{Channel, JointGroup, LANES};
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use glam::Vec3;

/// Frames from one segment's start to the next. Neighbours share a frame, so each has both ends of its intervals.
pub(super) const STRIDE: usize = LANES - 1;
/// The first limit on squared errors leaves a little for the times between frames.
const FIRST_LIMIT: f32 = 0.97;

/// The state that all segments of a clip share.
pub(super) struct Encoder<'a> {
    pub(super) compressor: &'a Compressor<'a>,
    pub(super) plan: &'a Plan,
    /// One for each of the plan's tracks.
    pub(super) layouts: Vec<Layout>,
    /// For each shell, the squared error that the search allows.
    pub(super) limits: Vec<f32>,
    /// Whether a joint's keys compensate for the error of its parents.
    pub(super) compensates: bool,
    /// For each joint and [`Channel`], the index of its track.
    tracks: Vec<[Option<usize>; 3]>,
    /// For each joint, the indices of its shells.
    shells: Vec<Vec<usize>>,
    /// For each track, the coordinates whose last key must equal the first, so that a loop stays closed.
    closed: Vec<[bool; 3]>,
    /// For each track, its keys in the first frame. The first segment sets them, so it must run first.
    first_keys: Vec<[f32; 3]>,
}

impl<'a> Encoder<'a> {
    pub(super) fn new(
        compressor: &'a Compressor,
        plan: &'a Plan,
        layouts: Vec<Layout>,
        compensates: bool,
    ) -> Self {
        let joints = compressor.metric.skeleton.joint_count();
        let (mut tracks, mut shells) = (vec![[None; 3]; joints], vec![Vec::new(); joints]);
        for (index, track) in plan.tracks.iter().enumerate() {
            tracks[track.joint][track.channel as usize] = Some(index);
        }
        compressor
            .metric
            .shells
            .iter()
            .enumerate()
            .for_each(|(index, shell)| shells[shell.joint].push(index));
        let mut closed = Vec::new();
        for track in &plan.tracks {
            let [first, last] = [0, plan.grid.frames() - 1].map(|frame| track.coordinates(frame));
            let sensitivity = compressor.sensitivity.of(track.joint, track.channel);
            closed.push([0, 1, 2].map(|axis| (first[axis] - last[axis]).abs() * sensitivity < 0.01));
        }
        let mut rotations =
            plan.tracks.iter().zip(&closed).filter(|(track, _)| track.channel == Channel::Rotation);
        if !rotations.all(|(_, closed)| *closed == [true; 3]) {
            closed.fill([false; 3]);
        }
        let (limits, first_keys) =
            (vec![FIRST_LIMIT; compressor.metric.shells.len()], vec![[0.0; 3]; layouts.len()]);
        Self { compressor, plan, layouts, limits, compensates, tracks, shells, closed, first_keys }
    }
}

/// Every joint, sampled at one fraction `t` of each of the segment's frame intervals.
struct Phase {
    t: f32,
    /// 1 in the lanes whose time is inside the clip, and 0 in the others.
    counted: [f32; LANES],
    /// The constant and raw channels. At `t` = 0, also the source values of the packed ones.
    locals: Vec<JointGroup>,
    under: Vec<JointGroup>,
    source: Vec<Model>,
    decoded: Vec<Model>,
}

pub(super) struct Segment {
    pub(super) index: usize,
    /// The first is at the frames themselves.
    phases: Vec<Phase>,
    /// 1 in the lanes of the clip's last frame.
    at_end: [f32; LANES],
    /// For each joint, a smooth measure of how near its shells come to their limits.
    costs: Vec<[f32; LANES]>,
    /// For each track, the keys of each coordinate.
    pub(super) keys: Vec<[[f32; LANES]; 3]>,
}

impl Segment {
    pub(super) fn new(Encoder { compressor, plan, .. }: &Encoder, index: usize, phases: usize) -> Self {
        let (metric, first, last) = (&compressor.metric, index * STRIDE, plan.grid.intervals as usize);
        let frames: [usize; LANES] = std::array::from_fn(|lane| (first + lane).min(last));
        let phase = |phase: usize| {
            let t = phase as f64 / phases as f64;
            let times = frames.map(|frame| plan.grid.time_of((frame as f64 + t).min(last as f64)));
            let ahead = usize::from(phase > 0);
            let counted = std::array::from_fn(|lane| f32::from(lane + ahead <= STRIDE.min(last - first)));
            let (locals, under) =
                (plan.rest.at_times(metric.skeleton.joint_count(), &times), metric.base_poses(&times));
            let source = metric.models(compressor.source, &under, &times);
            Phase { t: t as f32, counted, locals, under, decoded: source.clone(), source }
        };
        let mut phases: Vec<_> = (0..phases).map(phase).collect();
        for track in &plan.tracks {
            for (lane, &frame) in frames.iter().enumerate() {
                phases[0].locals[track.joint].set_channel(lane, track.channel, track.values[frame]);
            }
        }
        Self {
            index,
            phases,
            at_end: frames.map(|frame| f32::from(frame == last)),
            costs: vec![[0.0; LANES]; metric.skeleton.joint_count()],
            keys: vec![[[0.0; LANES]; 3]; plan.tracks.len()],
        }
    }

    /// The keys of these joints, whatever their error.
    pub(super) fn into_keys(mut self, encoder: &mut Encoder, mut joints: &[usize]) -> Vec<[[f32; LANES]; 3]> {
        while let Err(done) = self.encode(encoder, joints) {
            joints = &joints[done..];
        }
        self.keys
    }

    /// Re-encodes joints, parents first. Returns the rise in cost, or if a shell exceeds its limit, how many
    /// of the joints it has changed.
    pub(super) fn encode(&mut self, encoder: &mut Encoder, joints: &[usize]) -> Result<f32, usize> {
        dispatch!(Level::new(), simd => self.encode_at(simd, encoder, joints))
    }

    #[inline(always)]
    fn encode_at<S: Simd>(&mut self, simd: S, encoder: &mut Encoder, joints: &[usize]) -> Result<f32, usize> {
        let (metric, zero) = (&encoder.compressor.metric, f32x16::splat(simd, 0.0));
        let mut rise = zero;
        for (done, &joint) in joints.iter().enumerate() {
            if encoder.tracks[joint] != [None; 3] {
                self.choose_keys(simd, encoder, joint);
            }
            let (mut cost, mut worst) = (zero, zero);
            for phase in &mut self.phases {
                let mut local = Local::load(simd, &phase.locals[joint]);
                for &track in encoder.tracks[joint].iter().flatten() {
                    decode(&encoder.layouts[track], &self.keys[track], zero + phase.t, &mut local);
                }
                let parent =
                    metric.skeleton.parent(joint).map_or(&metric.root, |parent| &phase.decoded[parent]);
                let decoded = product(&parent.load(simd), &local.matrix(phase.under.get(joint)));
                phase.decoded[joint] = Model::new(&decoded);
                for &shell in &encoder.shells[joint] {
                    let squared_error =
                        metric.shells[shell].squared_error(&phase.source[joint].load(simd), &decoded);
                    let share = (squared_error * (1.0 / encoder.limits[shell])).within(0.0, 2.0)
                        * f32x16::load_array_ref(simd, &phase.counted);
                    (worst, cost) = (worst.max(share), cost + share * share);
                }
            }
            rise += cost - f32x16::load_array_ref(simd, &self.costs[joint]);
            self.costs[joint] = cost.to_array();
            if worst.simd_gt(1.0).any_true() {
                return Err(done + 1);
            }
        }
        Ok(rise.to_array().iter().sum())
    }

    /// Chooses the keys that bring a joint nearest to its source under its decoded parent.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn choose_keys<S: Simd>(&mut self, simd: S, encoder: &mut Encoder, joint: usize) {
        let (compressor, phase) = (encoder.compressor, &self.phases[0]);
        let exact = Local::load(simd, &phase.locals[joint]);
        let (mut shift, mut turn) = ([f32x16::splat(simd, 0.0); 3], [f32x16::splat(simd, 0.0); 3]);
        if let Some(parent) = compressor.metric.skeleton.parent(joint).filter(|_| encoder.compensates) {
            let (source, decoded) = (phase.source[parent].load(simd), phase.decoded[parent].load(simd));
            (shift, turn) = inherited_error(&source, &decoded, exact.translation);
        }
        let at_end = f32x16::load_array_ref(simd, &self.at_end);
        for &track in encoder.tracks[joint].iter().flatten() {
            let Layout { channel, pole, fields, .. } = encoder.layouts[track];
            let wanted = match channel {
                Channel::Translation => each!(axis in [0, 1, 2] => exact.translation[axis] - shift[axis]),
                Channel::Rotation if encoder.compensates => {
                    project(corrected(exact, shift, turn, compressor.sensitivity.aims[joint]), pole)
                }
                Channel::Rotation => project(exact.rotation, pole),
                Channel::Scale => exact.scale,
            };
            for (axis, field) in fields.into_iter().enumerate() {
                let mut keys = field.key(wanted[axis]);
                if self.index == 0 {
                    encoder.first_keys[track][axis] = keys[0];
                }
                if encoder.closed[track][axis] {
                    keys = at_end.if_equal(1.0, keys.all(encoder.first_keys[track][axis]), keys);
                }
                if channel == Channel::Translation {
                    shift[axis] = keys * field.step + field.origin - wanted[axis];
                }
                self.keys[track][axis] = keys.to_array();
            }
        }
    }
}

/// Puts one channel into `local`, `t` of the way from each lane's keys to the next lane's.
#[cfg_attr(not(debug_assertions), inline(always))]
fn decode<S: Simd>(layout: &Layout, keys: &[[f32; LANES]; 3], t: TimeLanes<S>, local: &mut Local<S>) {
    let from = each!(axis in [0, 1, 2] => f32x16::load_array_ref(t.simd, &keys[axis]));
    let keys = [from, each!(axis in [0, 1, 2] => from[axis].rotate_elements_left::<1>())];
    let origin = each!(axis in [0, 1, 2] => t.all(layout.fields[axis].origin));
    let (step, between) = (each!(axis in [0, 1, 2] => t.all(layout.fields[axis].step)), Between::new(t));
    if layout.channel == Channel::Rotation {
        local.rotation = between.rotation(origin, step, keys, t.all(layout.pole as f32));
    } else {
        let vector = if layout.channel == Channel::Scale { &mut local.scale } else { &mut local.translation };
        *vector = between.vector(origin, step, keys);
    }
}

/// How a parent's error shifts a child at `place`, and its turn as a rotation vector, in the parent's space.
/// It is only a guide, so shear is ignored.
#[cfg_attr(not(debug_assertions), inline(always))]
fn inherited_error<S, L: Lanes<S>>(
    source: &TopRows<L>,
    decoded: &TopRows<L>,
    place: [L; 3],
) -> ([L; 3], [L; 3]) {
    let error = each!(row in [0, 1, 2] => each!(at in [0, 1, 2, 3] => decoded[row][at] - source[row][at]));
    let [x, y, z] = each!(row in [0, 1, 2] => {
        let axis = column(source, row);
        let inverse = axis[0].all(1.0) / (dot3(axis, axis) + 1e-30);
        each!(at in [0, 1, 2, 3] => dot3(axis, column(&error, at)) * inverse)
    });
    let shift = each!(row in [0, 1, 2] => {
        let [a, b, c, offset] = [x, y, z][row];
        dot3([a, b, c], place) + offset
    });
    (shift, [(z[1] - y[2]) * 0.5, (x[2] - z[0]) * 0.5, (y[0] - x[1]) * 0.5])
}

/// The rotation that cancels the parent's rotation error, and swings the aim point against the remaining shift.
#[cfg_attr(not(debug_assertions), inline(always))]
fn corrected<S: Simd>(
    exact: Local<S>,
    shift: [TimeLanes<S>; 3],
    turn: [TimeLanes<S>; 3],
    aim: Vec3,
) -> [TimeLanes<S>; 4] {
    let matrix = exact.matrix(None);
    let arm @ [x, y, z] = each!(row in [0, 1, 2] => {
        matrix[row][0] * aim.x + matrix[row][1] * aim.y + matrix[row][2] * aim.z
    });
    let gain = x.all(1.0) / (dot3(arm, arm) + 1e-30);
    let across = [y * shift[2] - z * shift[1], z * shift[0] - x * shift[2], x * shift[1] - y * shift[0]];
    let [a, b, c] = each!(axis in [0, 1, 2] => (turn[axis] + across[axis] * gain) * -0.5);
    rotation_product([a, b, c, dot3([a, b, c], [a, b, c]) * -0.5 + 1.0], exact.rotation)
}
