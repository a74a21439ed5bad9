//! Reachable targets are met, on any limb in any pose.

use crate::synthetic::{self, Random, rest_pose};
use lissom::Transform;
use lissom::constraints::{Constraints, ConstraintsOptions, Frame, Goal};
use lissom::glam::{Quat, Vec3};
use lissom::ik::{Chain, JointLimit, Limits, Outcome, Pole, Reach, SolveOptions};
use proptest::prelude::*;
use std::f32::consts::PI;

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn a_reachable_two_bone_target_is_met_within_a_tenth_of_a_millimetre(seed: u64, extension in -0.1f32..1.1) {
        let mut random = Random(seed);
        let mut rest = [(); 4].map(|()| {
            let Transform { translation, rotation, scale } = random.transform();
            Transform { translation: translation * 2.0, rotation, scale: scale.signum() * scale.x.abs() }
        });
        if random.chance(0.2) {
            // Straight, or folded.
            rest[2] = Transform { rotation: Quat::IDENTITY, scale: Vec3::ONE, ..rest[2] };
            rest[3].translation = rest[2].translation * random.between(-1.0, 1.0);
        }
        let rig = synthetic::rig(&["a", "a/b", "a/b/c", "a/b/c/d"], &rest);
        let offset = if random.chance(0.5) { Vec3::ZERO } else { random.vector(0.1) };
        let pole = random.chance(0.5).then(|| Pole::Point(random.vector(2.0)));
        let place = |pose: &lissom::Pose, joint, point| pose.model_transform(joint).unwrap().transform_point3(point);

        let mut pose = rest_pose(&rig);
        let [root, mid] = [1, 2].map(|joint| place(&pose, joint, Vec3::ZERO));
        let (upper, lower) = (root.distance(mid), mid.distance(place(&pose, 3, offset)));
        let distance = (upper - lower).abs() + 2.0 * upper.min(lower) * extension.clamp(0.0, 1.0);
        let target = root + random.vector(1.0).normalize() * distance;

        let mut reach = Reach::new(Chain::new(3), target);
        (reach.offset, reach.pole) = (offset, pole);
        prop_assert_eq!(reach.solve(&mut pose, SolveOptions::default()).unwrap().outcome, Outcome::Reached);
        prop_assert!(place(&pose, 3, offset).distance(target) < 1e-4);

        let mut goal = Goal::position(Chain::new(3), Frame::World, target);
        (goal.offset, goal.pole, pose) = (offset, pole, rest_pose(&rig));
        let mut stack = Constraints::new(&rig, ConstraintsOptions::default()).unwrap();
        stack.add_goal(&goal).unwrap();
        stack.solve(&mut pose, 1.0).unwrap();
        prop_assert!(place(&pose, 3, offset).distance(target) < 1e-4);
    }
}

proptest! {
    #![proptest_config(crate::seeded(1000))]

    /// A limit that allows everything sends a limb down the general path.
    #[test]
    fn the_fast_path_agrees_with_the_general_one(seed: u64) {
        let mut random = Random(seed);
        let rest = [(); 5].map(|()| Transform { scale: Vec3::splat(random.between(0.8, 1.2)), ..random.transform() });
        let rig = synthetic::rig(&["a", "a/b", "a/b/c", "a/b/c/d", "a/b/c/d/e"], &rest);
        let free = Limits::new(&rig, &[JointLimit::cone(2, Vec3::X, PI, -PI, PI)]).unwrap();
        let root = Vec3::from(rest_pose(&rig).model_transform(2).unwrap().translation);
        let mut reach = Reach::new(Chain::new(4), root + random.vector(0.4));
        (reach.offset, reach.weight) = (random.vector(0.05), random.between(0.0, 2.0).min(1.0));
        reach.pole = random.chance(0.5).then(|| Pole::Point(random.vector(2.0)));
        reach.chain.softness = random.between(-0.2, 0.2).max(0.0);
        let [short, general] = [None, Some(&*free)].map(|limits| {
            let (mut pose, mut options) = (rest_pose(&rig), SolveOptions::default());
            options.limits = limits;
            (reach.solve(&mut pose, options).unwrap(), pose.model_transform(3).unwrap())
        });
        prop_assert_eq!(short.0.outcome, general.0.outcome);
        prop_assert!((short.0.position_residual - general.0.position_residual).abs() < 1e-5);
        // Near full extension, rounding moves the elbow by its square root.
        prop_assert!(short.1.abs_diff_eq(general.1, 3e-3), "{short:?} {general:?}");
    }
}
