//! CCD beside FABRIK, on targets that some pose within the limits reaches.

#[path = "../../tests/support/synthetic.rs"]
mod synthetic;

use crate::support::rounds::{self, Contender};
use glam::{Quat, Vec3};
use lissom::ik::{Chain, JointLimit, Limits, Method, Outcome, Reach, Solution, SolveOptions};
use lissom::{Pose, Transform};
use std::sync::Arc;
use synthetic::Random;

const TARGETS: usize = 200;

struct Case {
    pose: Pose,
    limits: Option<Arc<Limits>>,
    targets: Vec<Vec3>,
}

impl Case {
    /// A slightly curved chain. Its targets come from bending every joint by up to `swing` radians.
    fn new(bones: usize, bone: f32, swing: f32, is_limited: bool) -> Self {
        let paths: Vec<_> = (1..=bones + 1).map(|depth| vec!["joint"; depth].join("/")).collect();
        let rest = Transform {
            rotation: Quat::from_rotation_x(0.05),
            ..Transform::from_translation(Vec3::Y * bone)
        };
        let rig = synthetic::rig(&paths, &vec![rest; bones + 1]);
        let cones: Vec<_> =
            (0..bones).map(|joint| JointLimit::cone(joint, Vec3::Y, swing, -0.2, 0.2)).collect();
        let (mut random, mut pose) = (Random(1), synthetic::rest_pose(&rig));
        let mut target = || {
            let shared = random.vector(0.7);
            for joint in 0..bones {
                let turn =
                    ((shared + random.vector(0.5)) * Vec3::new(1.0, 0.0, 1.0)).clamp_length_max(1.0) * swing;
                let rotation = rest.rotation * Quat::from_scaled_axis(turn);
                pose.set_local_transform(joint, &Transform { rotation, ..rest }).unwrap();
            }
            pose.model_transform(bones).unwrap().translation.into()
        };
        let targets = (0..TARGETS).map(|_| target()).collect();
        let limits = is_limited.then(|| Limits::new(&rig, &cones).unwrap());
        Self { pose: synthetic::rest_pose(&rig), limits, targets }
    }

    fn solve(&mut self, method: Method, target: Vec3) -> Solution {
        let (mut chain, mut options) =
            (Chain::between(0, self.pose.joint_count() - 1), SolveOptions::default());
        (chain.method, options.limits) = (method, self.limits.as_deref());
        Reach::new(chain, target).solve(&mut self.pose, options).unwrap()
    }

    /// The sharpest bend of any joint, in degrees.
    fn sharpest_bend(&self) -> f32 {
        let bends =
            self.pose.local_transforms().map(|local| (local.rotation * Vec3::Y).angle_between(Vec3::Y));
        bends.fold(0.0, f32::max).to_degrees()
    }
}

pub fn compare() {
    for (name, bones, bone, swing, is_limited) in
        [("tail", 12, 0.1, 0.5, false), ("limited spine", 5, 0.12, 0.35, true)]
    {
        let mut contenders = Vec::new();
        for method in [Method::Ccd, Method::Fabrik] {
            let mut case = Case::new(bones, bone, swing, is_limited);
            let (mut reached, mut iterations, mut residual, mut bend) = (0, 0, 0.0, 0.0);
            for target in case.targets.clone() {
                let solution = case.solve(method, target);
                reached += usize::from(solution.outcome == Outcome::Reached);
                iterations += solution.iterations;
                residual += solution.position_residual;
                bend += case.sharpest_bend();
            }
            let mean = |sum: f32| sum / TARGETS as f32;
            println!(
                "{name}, {method:?}: {reached} of {TARGETS} reached; means: {:.1} iterations, residual {:.2} mm, \
                 sharpest bend {:.0} degrees",
                mean(iterations as f32),
                mean(residual * 1e3),
                mean(bend),
            );
            contenders.push(Contender::new(format!("{method:?}"), move || {
                (0..TARGETS / 10).for_each(|target| _ = case.solve(method, case.targets[target]));
            }));
        }
        rounds::compare(name, TARGETS / 10, &mut contenders);
    }
}
