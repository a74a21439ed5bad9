//! Watches every joint of a stack's pose with the measurements of `lissom check`.

use crate::measure::Sample;
use crate::measure::continuity::{Discontinuity, Inputs, Moment, Motion, Tolerances, Watcher};
use lissom::constraints::Constraints;
use lissom::{Pose, Result};

/// No joint pops by 5 mm or 2 degrees. A joint that meets its limit stops at once, so velocities are free.
pub const NO_POP: Tolerances = Tolerances { distance: 5e-3, angle: 0.035, velocity: f32::INFINITY };

/// Plays a stack. Before each solve `script` gets the host's own state, and the span to come, in frames.
struct Scripted<'a, H, F> {
    stack: &'a mut Constraints,
    pose: &'a mut Pose,
    host: H,
    script: F,
    rate: f64,
}

impl<H: Clone, F: FnMut(&mut Constraints, &mut H, [f64; 2])> Motion for Scripted<'_, H, F> {
    type Checkpoint = (Vec<u8>, H);
    type Context = ();

    fn save(&self) -> Result<Self::Checkpoint> {
        let mut bytes = vec![0; self.stack.state_size()];
        self.stack.save_state(&mut bytes)?;
        Ok((bytes, self.host.clone()))
    }

    fn restore(&mut self, (bytes, host): &Self::Checkpoint) -> Result<()> {
        self.host = host.clone();
        self.stack.restore_state(bytes)
    }

    fn advance(&mut self, span: [f64; 2], _: Inputs) -> Result<Moment<()>> {
        (self.script)(self.stack, &mut self.host, span);
        self.stack.solve(self.pose, (span[1] - span[0]) / self.rate)?;
        Ok(Moment { sample: Sample::of(self.pose)?, context: () })
    }
}

/// Returns the pose before the first frame and after each, and the pops and velocity jumps between them.
pub fn watch<H: Clone>(
    (stack, pose): (&mut Constraints, &mut Pose),
    (rate, frames): (f32, u32),
    tolerances: Tolerances,
    host: H,
    script: impl FnMut(&mut Constraints, &mut H, [f64; 2]),
) -> (Vec<Sample>, Vec<Discontinuity<()>>) {
    let first = Moment { sample: Sample::of(pose).unwrap(), context: () };
    let mut samples = vec![first.sample.clone()];
    let motion = Scripted { stack, pose, host, script, rate: rate.into() };
    let mut watcher = Watcher::new(motion, first, rate.into(), tolerances).unwrap();
    for _ in 0..frames {
        watcher.play_frame().unwrap();
        samples.push(watcher.latest().sample.clone());
    }
    (samples, watcher.found)
}
