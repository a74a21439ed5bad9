//! Finds pops and velocity jumps: changes that do not shrink when the time step does.
//!
//! A frame that stands out from its neighbours is played again from a checkpoint in eighths, and the eighth that
//! stands out is divided in the same way. Smooth motion shrinks each time, however fast it is.

use super::{Sample, largest, turn};
use lissom::Result;
use lissom::glam::Vec3A;
use std::collections::VecDeque;
use std::rc::Rc;

const PARTS: usize = 8;
/// Smooth motion shrinks to an eighth. A change that keeps this share of its size has not shrunk.
const KEPT_SHARE: f32 = 0.3;
/// The steps over which a velocity jump is measured. With two on each side, a pop in one step is not taken for one.
const JUMP_STEPS: usize = 5;

/// Whether the inputs that change gradually go on changing.
#[derive(Clone, Copy, PartialEq)]
pub enum Inputs {
    Live,
    /// A pose follows a blend parameter at once, so that parameter's own velocity would show in it.
    Held,
}

/// Anything that moves a pose, and that can be rewound.
pub trait Motion {
    type Checkpoint;
    /// What the caller wants to know about the moments on either side of a pop.
    type Context: Clone;

    fn save(&self) -> Result<Self::Checkpoint>;
    fn restore(&mut self, checkpoint: &Self::Checkpoint) -> Result<()>;

    /// Plays from one time to another. Times count frames, and a span never crosses a whole number. Sudden inputs
    /// belong at the start of a frame.
    fn advance(&mut self, span: [f64; 2], inputs: Inputs) -> Result<Moment<Self::Context>>;

    /// For each joint, the change of velocity in metres a second that the source animation may have within a frame of
    /// this moment. Empty if it is smooth.
    fn own_velocity_changes(&self, _: &Moment<Self::Context>) -> Vec<f32> {
        Vec::new()
    }

    /// Raises the allowances of the joints that IK places, over the frames between two moments.
    fn allow_for_ik(&self, _: [&Moment<Self::Context>; 2], _allowances: &mut [f32], _: &Tolerances) {}
}

pub struct Moment<C> {
    pub sample: Sample,
    pub context: C,
}

/// The largest changes that count as continuous.
#[derive(Clone, Copy)]
pub struct Tolerances {
    /// In metres.
    pub distance: f32,
    /// In radians.
    pub angle: f32,
    /// In metres a second.
    pub velocity: f32,
}

#[derive(Debug)]
pub struct Discontinuity<C> {
    /// In frames.
    pub time: f64,
    /// The joint that shows it most.
    pub joint: usize,
    pub change: Change<C>,
}

#[derive(Debug)]
pub enum Change<C> {
    /// `around` holds the contexts just before and just after it.
    Pop { metres: f32, radians: f32, around: [C; 2] },
    /// In metres a second, beyond the source animation's own.
    VelocityJump(f32),
}

/// How each joint moves and turns between two samples.
#[derive(Clone)]
pub struct Step(Vec<[Vec3A; 2]>);

impl Step {
    pub fn between(from: &Sample, to: &Sample) -> Self {
        let joint = |joint: usize| {
            [to.positions[joint] - from.positions[joint], turn(from.rotations[joint], to.rotations[joint])]
        };
        Self((0..from.positions.len()).map(joint).collect())
    }

    fn divided(&self) -> Self {
        Self(self.0.iter().map(|joint| joint.map(|vector| vector / PARTS as f32)).collect())
    }

    /// The largest distance and the largest angle of any joint.
    pub fn extent(&self) -> [f32; 2] {
        [0, 1].map(|part| self.0.iter().map(|joint| joint[part].length()).fold(0.0, f32::max))
    }

    /// The joint whose step is furthest from lying between its neighbours, with that distance and angle, and the
    /// larger of the two as a multiple of its tolerance. A step across a key does lie between its neighbours.
    fn outlier(&self, [before, after]: [&Self; 2], tolerances: &Tolerances) -> ((usize, [f32; 2]), f32) {
        let joints = self.0.iter().zip(&before.0).zip(&after.0).enumerate();
        let excesses = joints.map(|(joint, ((own, before), after))| {
            let distance = distance_to_segment(own[0], before[0], after[0]);
            let angle = distance_to_segment(own[1], before[1], after[1]);
            ((joint, [distance, angle]), (distance / tolerances.distance).max(angle / tolerances.angle))
        });
        largest(excesses).unwrap_or_default()
    }
}

fn distance_to_segment(point: Vec3A, from: Vec3A, to: Vec3A) -> f32 {
    let (way, offset) = (to - from, point - from);
    let share = offset.dot(way) / way.length_squared().max(f32::MIN_POSITIVE);
    offset.distance(way * share.clamp(0.0, 1.0))
}

/// A stretch of a motion, in equal steps.
struct Trace<C> {
    start: f64,
    step: f64,
    moments: Vec<Rc<Moment<C>>>,
    steps: Vec<Step>,
}

impl<C> Trace<C> {
    /// The motion must be at `first`.
    fn play<M: Motion<Context = C>>(
        motion: &mut M,
        (start, first): (f64, &Rc<Moment<C>>),
        (step, count): (f64, usize),
        inputs: Inputs,
    ) -> Result<Self> {
        let mut trace = Self { start, step, moments: vec![first.clone()], steps: Vec::new() };
        for index in 0..count {
            let next = motion.advance([trace.time(index), trace.time(index + 1)], inputs)?;
            trace.steps.push(Step::between(&trace.moments[index].sample, &next.sample));
            trace.moments.push(Rc::new(next));
        }
        Ok(trace)
    }

    fn time(&self, index: usize) -> f64 {
        self.start + index as f64 * self.step
    }

    /// Plays `count` of its steps from `index` on again, in eighths. The motion must be at the trace's start.
    fn refine<M: Motion<Context = C>>(
        &self,
        motion: &mut M,
        (index, count): (usize, usize),
        inputs: Inputs,
    ) -> Result<Self> {
        (0..index).try_for_each(|at| motion.advance([self.time(at), self.time(at + 1)], inputs).map(drop))?;
        let steps = (self.step / PARTS as f64, count * PARTS);
        Self::play(motion, (self.time(index), &self.moments[index]), steps, inputs)
    }

    /// The step that stands out most from the longer steps on either side of the trace.
    fn outlier(&self, around: &[Step; 2], tolerances: &Tolerances) -> ((usize, usize, [f32; 2]), f32) {
        let outliers = self.steps.iter().enumerate().map(|(index, step)| {
            let ((joint, sizes), excess) = step.outlier(around.each_ref(), tolerances);
            ((index, joint, sizes), excess)
        });
        largest(outliers).unwrap_or_default()
    }

    /// The first step and the joint of the window in which a velocity changes most beyond its allowance.
    fn sharpest(&self, rate: f64, allowances: &[f32]) -> ((usize, usize), f32) {
        let per_second = (rate / self.step) as f32;
        let changes =
            self.steps.array_windows::<JUMP_STEPS>().enumerate().flat_map(|(index, [a, b, _, d, e])| {
                (0..a.0.len()).map(move |joint| {
                    let change =
                        a.0[joint][0].distance(e.0[joint][0]).min(b.0[joint][0].distance(d.0[joint][0]));
                    ((index, joint), change * per_second - allowances.get(joint).unwrap_or(&0.0))
                })
            });
        largest(changes).unwrap_or_default()
    }
}

struct Frame<M: Motion> {
    moment: Rc<Moment<M::Context>>,
    checkpoint: M::Checkpoint,
    /// From the frame before.
    step: Step,
}

/// Plays a motion frame by frame, and watches every joint.
pub struct Watcher<M: Motion> {
    pub motion: M,
    rate: f64,
    tolerances: Tolerances,
    /// The last four frames.
    frames: VecDeque<Frame<M>>,
    played: u64,
    /// A frame is examined when the one after it has been played.
    pub found: Vec<Discontinuity<M::Context>>,
}

impl<M: Motion> Watcher<M> {
    /// `first` is the motion's pose at time 0, and `rate` is in frames a second.
    pub fn new(motion: M, first: Moment<M::Context>, rate: f64, tolerances: Tolerances) -> Result<Self> {
        let step = Step::between(&first.sample, &first.sample);
        let first = Frame { moment: Rc::new(first), checkpoint: motion.save()?, step };
        Ok(Self { motion, rate, tolerances, frames: [first].into(), played: 0, found: Vec::new() })
    }

    /// The pose after the last frame.
    pub fn latest(&self) -> &Rc<Moment<M::Context>> {
        &self.back(0).moment
    }

    fn back(&self, frames: usize) -> &Frame<M> {
        &self.frames[self.frames.len() - 1 - frames]
    }

    pub fn play_frame(&mut self) -> Result<()> {
        let now = self.played as f64;
        let moment = Rc::new(self.motion.advance([now, now + 1.0], Inputs::Live)?);
        let step = Step::between(&self.latest().sample, &moment.sample);
        self.frames.drain(..self.frames.len().saturating_sub(3));
        self.frames.push_back(Frame { moment, checkpoint: self.motion.save()?, step });
        self.played += 1;

        let may_pop = self.played >= 2 && self.stands_out();
        let allowances = if self.played >= 3 { self.exceeded_allowances() } else { None };
        if may_pop {
            self.look_for_pop()?;
        }
        if let Some(allowances) = &allowances {
            self.look_for_velocity_jump(allowances)?;
        }
        if may_pop || allowances.is_some() { self.rewind(0) } else { Ok(()) }
    }

    fn rewind(&mut self, frames: usize) -> Result<()> {
        self.motion.restore(&self.frames[self.frames.len() - 1 - frames].checkpoint)
    }

    fn stands_out(&self) -> bool {
        self.back(1).step.outlier([&self.back(2).step, &self.back(0).step], &self.tolerances).1 > 1.0
    }

    fn look_for_pop(&mut self) -> Result<()> {
        let (start, first) = ((self.played - 2) as f64, self.back(2).moment.clone());
        let around = [2, 0].map(|frames| self.back(frames).step.divided());
        self.rewind(2)?;
        let coarse =
            Trace::play(&mut self.motion, (start, &first), (1.0 / PARTS as f64, PARTS), Inputs::Live)?;
        let ((index, ..), excess) = coarse.outlier(&around, &self.tolerances);
        if excess <= 1.0 {
            return Ok(());
        }
        let before = index.checked_sub(1).map_or(&around[0], |before| &coarse.steps[before]);
        let around = [before, coarse.steps.get(index + 1).unwrap_or(&around[1])].map(Step::divided);
        self.rewind(2)?;
        let fine = coarse.refine(&mut self.motion, (index, 1), Inputs::Live)?;
        let ((index, joint, [metres, radians]), kept) = fine.outlier(&around, &self.tolerances);
        if kept > (KEPT_SHARE * excess).max(1.0) {
            let around = [index, index + 1].map(|at| fine.moments[at].context.clone());
            let change = Change::Pop { metres, radians, around };
            self.found.push(Discontinuity { time: fine.time(index), joint, change });
        }
        Ok(())
    }

    /// The source animation's own changes of velocity, if some joint's velocity changes by more than that.
    fn exceeded_allowances(&self) -> Option<Vec<f32>> {
        let joints = self.back(2).step.0.iter().zip(&self.back(0).step.0);
        let changes = joints.map(|(before, after)| before[0].distance(after[0]) * self.rate as f32);
        let excesses: Vec<f32> = changes.map(|change| change - self.tolerances.velocity).collect();
        if excesses.iter().all(|&excess| excess <= 0.0) {
            return None;
        }
        let [before, after] =
            [2, 1].map(|frames| self.motion.own_velocity_changes(&self.back(frames).moment));
        let mut allowances: Vec<f32> =
            before.iter().zip(after).map(|(before, after)| before.max(after)).collect();
        allowances.resize(excesses.len(), 0.0);
        self.motion.allow_for_ik(
            [3, 0].map(|frames| &*self.back(frames).moment),
            &mut allowances,
            &self.tolerances,
        );
        excesses.iter().zip(&allowances).any(|(excess, allowance)| excess > allowance).then_some(allowances)
    }

    fn look_for_velocity_jump(&mut self, allowances: &[f32]) -> Result<()> {
        // The trace reaches into the frames on both sides, since transitions start where two frames meet.
        let (eighth, margin) = (1.0 / PARTS as f64, JUMP_STEPS / 2);
        let lead_in = [(self.played - 3) as f64, (self.played - 2) as f64 - margin as f64 * eighth];
        let go_to_start =
            |this: &mut Self| this.rewind(3).and_then(|()| this.motion.advance(lead_in, Inputs::Held));
        let first = Rc::new(go_to_start(self)?);
        let steps = (eighth, PARTS + 2 * margin);
        let coarse = Trace::play(&mut self.motion, (lead_in[1], &first), steps, Inputs::Held)?;
        let ((index, _), excess) = coarse.sharpest(self.rate, allowances);
        if excess <= self.tolerances.velocity {
            return Ok(());
        }
        go_to_start(self)?;
        let fine = coarse.refine(&mut self.motion, (index, JUMP_STEPS), Inputs::Held)?;
        let ((index, joint), kept) = fine.sharpest(self.rate, allowances);
        let time = fine.time(index + JUMP_STEPS - 1);
        // A cut changes both position and velocity, and a jump between two frames is seen from both.
        let is_new = self.found.last().is_none_or(|last| time - last.time > 0.5);
        if kept > (KEPT_SHARE * excess).max(self.tolerances.velocity) && is_new {
            self.found.push(Discontinuity { time, joint, change: Change::VelocityJump(kept) });
        }
        Ok(())
    }
}
