//! The steps of a lane group's characters, with a character in each SIMD lane.
//!
//! Each character keeps its own clock. One that needs fewer steps than the others leaves its lane empty.

use super::chains::splat;
use super::clock::{Advance, SpringForces, SpringState};
use super::layout::{MAX_CHAINS, Row, SpringSystem};
use super::past::{BEND, FIELDS, HEAD, Head, LOCAL, TAIL, Tail};
use super::scene::{Carriers, Step};
use super::step::{LINK_ITERATIONS, Parameters, Scene, StepKind, Swinging};
use crate::constraints::post_solve::{GroupJoints, StageFrame};
use crate::kernel::batch::{WIDEST, read_squares, write_squares};
use crate::math::LANES;
use crate::math::fields::{Access, AllLanes, FieldRow, Fields, OneLane, inlined};
use crate::math::lanes::Lanes;
use crate::math::real::{Choose, F32s, Mask, Real};
use crate::math::spatial::{Quaternion, Similarity, Vector};
use arrayvec::ArrayVec;
use fearless_simd::{Level, prelude::*};
use std::ops::Range;

/// A system with more is stepped character by character, which bounds the memory on the call stack.
const MAX_FRAMES: usize = 32;
const MAX_COLLIDERS: usize = 24;
/// The joints of an unlinked row that go through each phase together. They overlap in the processor.
const OVERLAPPING: usize = 4;
/// A row of one character takes about as long as so many joints of a whole group.
const JOINTS_PER_ROW: usize = 3;

/// A character whose springs have steps to take.
pub(in crate::constraints::post_solve) struct Member<'a> {
    pub(in crate::constraints::post_solve) lane: usize,
    pub(in crate::constraints::post_solve) state: &'a mut SpringState,
    pub(in crate::constraints::post_solve) frame: &'a StageFrame<'a>,
    pub(in crate::constraints::post_solve) forces: &'a SpringForces,
    pub(in crate::constraints::post_solve) advance: Advance,
}

/// Takes the members' steps, together while that is quicker.
pub(in crate::constraints::post_solve) fn run_together(
    system: &SpringSystem,
    members: &mut ArrayVec<Member, WIDEST>,
    (pose, level): (&mut GroupJoints, Level),
) {
    let fits = system.frame_count <= MAX_FRAMES && system.colliders.len() <= MAX_COLLIDERS;
    // Few x86 processors lack AVX2, so they do not get another copy of the code.
    #[cfg(target_arch = "x86_64")]
    let fits = fits && level.as_avx2().is_some();
    let fewest = (system.joint_count / (system.parameters.len() * JOINTS_PER_ROW)).max(1) + 1;
    while fits && members.len() >= fewest {
        let mut steps = [FieldRow::default(); <Step as Fields<f32>>::COUNT];
        for (at, member) in members.iter_mut().enumerate() {
            let step = member.state.next_step(system, &mut member.advance, member.frame, member.forces);
            if at == 0 {
                // An empty lane takes no rare path that the first member does not, and shows nothing.
                let mut rows = steps.iter_mut();
                Step { weight: 0.0, ..step }.visit(&mut |value| {
                    rows.next().into_iter().for_each(|row| row.0 = [value; LANES]);
                });
            }
            step.store(OneLane(member.lane), &mut steps);
        }
        macro_rules! take_at {
            ($simd:expr) => {
                $simd.vectorize(
                    #[inline(always)]
                    || take($simd, system, members, &steps, pose),
                )
            };
        }
        #[cfg(target_arch = "x86_64")]
        let unsound = match level {
            Level::Avx512(simd) => take_at!(simd),
            _ => level.as_avx2().map_or(0, |simd| take_at!(simd)),
        };
        #[cfg(not(target_arch = "x86_64"))]
        let unsound = fearless_simd::dispatch!(level, simd => take_at!(simd));
        members.retain(|member| {
            if unsound >> member.lane & 1 == 1 {
                member.state.restart();
            }
            Step::load(OneLane(member.lane), &steps).weight == 0.0
        });
    }
    for Member { lane, state, frame, forces, advance } in members.drain(..) {
        state.finish_alone(system, &mut pose.lane(lane), (frame, forces), advance);
    }
}

/// The members' states, by lane.
struct States<'a> {
    carriers: [&'a mut [Similarity]; WIDEST],
    floats: [&'a mut [f32]; WIDEST],
    stride: usize,
    /// A bit for each lane whose step is no trial.
    real: u32,
}

impl States<'_> {
    #[inline(never)]
    fn load_carrier(&self, at: usize, rows: &mut [FieldRow; 8]) {
        for (lane, carriers) in self.carriers.iter().enumerate() {
            carriers.get(at).into_iter().for_each(|carrier| carrier.store(OneLane(lane), rows));
        }
    }

    #[inline(never)]
    fn store_carrier(&mut self, at: usize, rows: &[FieldRow; 8]) {
        for (lane, carriers) in self.carriers.iter_mut().enumerate() {
            if let Some(carrier) = carriers.get_mut(at).filter(|_| self.real >> lane & 1 == 1) {
                *carrier = Similarity::load(OneLane(lane), rows);
            }
        }
    }
}

/// Some fields of as many joints as a register has lanes, transposed. Joints are visited in rising order.
struct Window<S: Simd, const N: usize> {
    simd: S,
    /// The first joint that it holds, and the field that its own count from.
    first: Option<usize>,
    base: usize,
    read: [Range<usize>; 2],
    written: Range<usize>,
    fields: [[S::f32s; WIDEST]; N],
}

impl<S: Simd, const N: usize> Window<S, N> {
    #[inline(always)]
    fn new(simd: S, read: [Range<usize>; 2], written: Range<usize>) -> Self {
        let fields = [[S::f32s::splat(simd, 0.0); WIDEST]; N];
        Self { simd, first: None, base: written.start, read, written, fields }
    }

    /// Moves on to a joint, or to the end.
    #[inline(always)]
    fn seek(&mut self, states: &mut States, joint: Option<usize>) {
        let first = joint.map(|joint| joint - joint % S::f32s::LEN);
        if first == self.first {
            return;
        }
        if let Some(old) = std::mem::replace(&mut self.first, first) {
            let squares = &self.fields[..self.written.len()];
            write_squares(
                self.simd,
                squares,
                &mut states.floats,
                (self.base * states.stride + old, states.stride),
                states.real,
            );
        }
        if let Some(first) = first {
            for fields in &self.read {
                let squares = &mut self.fields[fields.start - self.base..fields.end - self.base];
                read_squares(
                    self.simd,
                    &states.floats,
                    (fields.start * states.stride + first, states.stride),
                    squares,
                );
            }
        }
    }

    #[inline(always)]
    fn load<T: Fields<F32s<S>>>(&self, field: usize, joint: usize) -> T {
        let (fields, mut at) = (&self.fields[field - self.base..][..T::COUNT], 0);
        T::build(&mut inlined(
            #[inline(always)]
            || {
                at += 1;
                F32s(fields[at - 1][joint % S::f32s::LEN])
            },
        ))
    }

    #[inline(always)]
    fn store<T: Fields<F32s<S>>>(&mut self, field: usize, joint: usize, value: T) {
        let (fields, mut at) = (&mut self.fields[field - self.base..][..T::COUNT], 0);
        value.visit(&mut inlined(
            #[inline(always)]
            |value: F32s<S>| (fields[at][joint % S::f32s::LEN], at) = (value.0, at + 1),
        ));
    }
}

#[inline(always)]
fn parameters<L: Real>(like: L, system: &SpringSystem, row: &Row, chain: usize) -> Parameters<L> {
    splat(like, &Parameters::load(OneLane(chain), &system.parameters[row.first_block + chain / LANES]))
}

/// Takes one step. Returns a bit for each lane that has shown something that is not finite.
#[inline(always)]
fn take<S: Simd>(
    simd: S,
    system: &SpringSystem,
    members: &mut [Member],
    steps: &[FieldRow],
    pose: &mut GroupJoints,
) -> u32 {
    let (lanes, placement) = (AllLanes(simd), members[0].frame.placement);
    let step = Step::<F32s<S>>::load(lanes, steps);
    let (like, is_shown) = (step.share, step.weight.is_set());
    let real = (!step.trial.is_set()).bits();
    let mut states =
        States { carriers: Default::default(), floats: Default::default(), stride: system.stride, real };
    for member in members {
        (states.carriers[member.lane], states.floats[member.lane]) = member.state.past.parts();
    }

    let mut carriers =
        Carriers::<_, MAX_FRAMES, MAX_COLLIDERS> { frames: ArrayVec::new(), colliders: ArrayVec::new() };
    let mut rows = [FieldRow::default(); 8];
    carriers.place(
        system,
        Similarity::splat(like, placement),
        #[inline(always)]
        |at, joint| {
            let now = pose.local(simd, joint);
            let mut local = Similarity::of_parts(now.translation, now.rotation, now.scale).0;
            if step.interpolates() {
                states.load_carrier(at, &mut rows);
                local = step.between(&Fields::load(lanes, &rows), local);
            }
            local.store(lanes, &mut rows);
            states.store_carrier(at, &rows);
            local
        },
    );
    let mut centres = None;
    if let Some(frame) = system.centre {
        states.load_carrier(system.carriers.len(), &mut rows);
        centres = Some([Fields::load(lanes, &rows), carriers.frames[frame]]);
        carriers.frames[frame].store(lanes, &mut rows);
        states.store_carrier(system.carriers.len(), &rows);
    }
    let scene =
        Scene { step, motion: step.motion(centres), kind: StepKind::Moving, has_centre: centres.is_some() };

    let (heads, bends) = (if step.interpolates() { TAIL } else { LOCAL }, step.trial.is_set().any());
    let mut before = Window::<S, BEND>::new(simd, [HEAD..heads, TAIL..BEND], HEAD..TAIL);
    let mut after = Window::<S, { FIELDS - TAIL }>::new(
        simd,
        [BEND..if bends { FIELDS } else { BEND }, BEND..BEND],
        TAIL..FIELDS,
    );
    let mut parents = ArrayVec::<Similarity<F32s<S>>, MAX_CHAINS>::new();
    let (mut swinging, mut unsound) = (ArrayVec::<Swinging<F32s<S>>, MAX_CHAINS>::new(), 0);
    for bundle in &system.bundles {
        parents.clear();
        for &parent in &bundle.parents {
            parents.push(carriers.frames[parent]);
        }
        for row in &bundle.rows {
            let (count, colliders) = (row.joints.len(), (row, &carriers.colliders[..]));
            let together = if row.neighbours.is_empty() { OVERLAPPING } else { count };
            for first in (0..count).step_by(together) {
                let chains = first..count.min(first + together);
                swinging.clear();
                for chain in chains.clone() {
                    let at = row.first_joint + chain;
                    before.seek(&mut states, Some(at));
                    let last: (Head<_>, Tail<_>) = (before.load(HEAD, at), before.load(TAIL, at));
                    let joint = (parents[chain], pose.local(simd, row.joints[chain].into()));
                    let (moved, head) =
                        scene.integrate(row, &parameters(like, system, row, chain), joint, last);
                    before.store(HEAD, at, head);
                    swinging.push(moved);
                }
                for _ in 0..if row.neighbours.is_empty() { 0 } else { LINK_ITERATIONS } {
                    let tails: ArrayVec<Vector<_>, MAX_CHAINS> = swinging.iter().map(|it| it.tail).collect();
                    for (chain, (own, sides)) in swinging.iter_mut().zip(&row.neighbours).enumerate() {
                        own.tail = own.linked(
                            &parameters(like, system, row, chain),
                            [tails[usize::from(sides[0])], tails[usize::from(sides[1])]],
                            colliders,
                            #[inline(always)]
                            |contact| like.all(OneLane(chain).load(&contact.lanes[chain / LANES])).is_set(),
                        );
                    }
                }
                for (chain, own) in chains.zip(&swinging) {
                    let (at, joint) = (row.first_joint + chain, usize::from(row.joints[chain]));
                    after.seek(&mut states, Some(at));
                    let (frame, tail, bend) = own.finished(
                        &parameters(like, system, row, chain),
                        parents[chain].rotation,
                        colliders,
                        #[inline(always)]
                        |contact| like.all(OneLane(chain).load(&contact.lanes[chain / LANES])).is_set(),
                    );
                    parents[chain] = frame;
                    if is_shown.any() {
                        let animated: Quaternion<_> = pose.local(simd, joint).rotation;
                        let (rotation, is_finite) = scene.shown(animated, after.load(BEND, at), bend);
                        pose.turn(simd, joint, rotation.when(is_shown, animated));
                        unsound |= (is_shown & !is_finite).bits();
                    }
                    after.store(TAIL, at, tail);
                    after.store(BEND, at, bend);
                }
            }
            for &chain in &row.forks {
                carriers.frames.push(parents[chain]);
            }
        }
    }
    before.seek(&mut states, None);
    after.seek(&mut states, None);
    unsound
}
