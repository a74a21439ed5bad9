//! Values that move to a target with a continuous velocity, along the same curve at any frame rate.

use crate::math::fields::lane_struct;
use crate::math::real::Real;

lane_struct! {
    pub(super) struct Eased<L> {
        pub(super) value: L,
        pub(super) velocity: L,
    }
}

lane_struct! {
    /// One time step: the new error and velocity, each as a factor of the old error and of the old velocity.
    pub(super) struct Easing<L> {
        of_error: Eased<L>,
        of_velocity: Eased<L>,
    }
}

/// Shorter times count as this one, in seconds.
pub(super) const SHORTEST_TIME: f32 = 1e-6;

impl<L: Real> Eased<L> {
    /// At a value that was imposed on it. `rate` is the reciprocal of the time step.
    #[inline(always)]
    pub(super) fn moved_to(self, value: L, rate: L, has_time: L::Mask) -> Self {
        Self { value, velocity: L::select(has_time, (value - self.value) * rate, self.velocity) }
    }
}

impl<L: Real> Easing<L> {
    /// A critically damped spring, which leaves 2% of a step after `time`.
    #[inline(always)]
    pub(super) fn spring(seconds: L, time: f32) -> Self {
        let rate = 6.0 / time.max(SHORTEST_TIME);
        let steps = seconds * rate;
        let left = steps.decay();
        let steps_left = steps * left;
        Self {
            of_error: Eased { value: left + steps_left, velocity: steps_left * -rate },
            of_velocity: Eased { value: seconds * left, velocity: left - steps_left },
        }
    }

    /// The cubic Hermite curve that comes to rest at the target after exactly `time`.
    #[inline(always)]
    pub(super) fn arrival(seconds: L, time: L) -> Self {
        let rate = time.at_least(SHORTEST_TIME).reciprocal();
        let done = (seconds * rate).at_most(1.0);
        let left = -done + 1.0;
        let square = left * left;
        Self {
            of_error: Eased { value: square * (done + done + 1.0), velocity: done * left * rate * -6.0 },
            of_velocity: Eased { value: square * seconds, velocity: left * (done * -3.0 + 1.0) },
        }
    }

    /// Moves an error towards zero.
    #[inline(always)]
    pub(super) fn apply(&self, Eased { value, velocity }: Eased<L>) -> Eased<L> {
        // Without this, a spring at rest would decay into subnormal numbers, which are slow.
        let velocity = L::select(velocity.abs().gt(1e-6), velocity, velocity.all(0.0));
        let value = L::select(value.abs().gt(1e-9), value, value.all(0.0));
        Eased {
            value: value * self.of_error.value + velocity * self.of_velocity.value,
            velocity: value * self.of_error.velocity + velocity * self.of_velocity.velocity,
        }
    }

    #[inline(always)]
    pub(super) fn towards(&self, eased: Eased<L>, target: L) -> Eased<L> {
        let error = self.apply(Eased { value: eased.value - target, ..eased });
        Eased { value: error.value + target, ..error }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_curves_match_their_formulas_at_any_rate() {
        for steps in [1, 3, 24] {
            let seconds = 0.1 / steps as f32;
            let [mut spring, mut arrival] = [Eased { value: 1.0, velocity: 2.0 }; 2];
            for step in 0..steps {
                spring = Easing::spring(seconds, 0.3).apply(spring);
                arrival = Easing::arrival(seconds, 0.2 - step as f32 * seconds).apply(arrival);
            }
            // (x + (v + 20 x) t) exp(-20 t), and half way along the cubic: x / 2 + v T / 8.
            assert!((spring.value - 3.2 * (-2f32).exp()).abs() < 1e-5, "{steps}");
            assert!((arrival.value - 0.55).abs() < 1e-5, "{steps}");
        }
    }
}
