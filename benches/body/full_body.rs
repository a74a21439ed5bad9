//! Five goals on a walking humanoid: the head is lowered, both hands reach, and one foot stands on a step.

use crate::support::rigs;
use crate::support::rounds::{self, Contender};
use crate::support::workload::{FRAME, Workload};
use lissom::constraints::{Constraints, Frame, Goal, Setup};
use lissom::glam::{Quat, Vec3};
use lissom::ik::{Chain, Effector, Method, Outcome, SolveOptions};
use lissom::{Playhead, PlayheadOptions, Pose, PoseOptions};

const POSES: usize = 16;
/// Each goal is on the first child of the named joint, and has this shift in metres.
const GOALS: [(&str, Vec3); 5] = [
    ("Neck", Vec3::new(0.03, -0.1, 0.08)),
    ("LeftForeArm", Vec3::new(0.05, 0.2, 0.2)),
    ("RightForeArm", Vec3::new(-0.1, 0.1, 0.15)),
    ("LeftLeg", Vec3::new(0.0, 0.1, 0.0)),
    ("RightLeg", Vec3::ZERO),
];

/// Poses from all over the walk, each with its goals.
fn problems(workload: &Workload, orientation_weight: f32) -> Vec<(Pose, [Effector; 5])> {
    let (rig, walk) = (&workload.rig, &workload.rig.clips()[0]);
    let problem = |index: usize| {
        let mut playhead = Playhead::new(rig, walk, PlayheadOptions::default()).unwrap();
        playhead.seek(walk.duration() * index as f64 / POSES as f64).unwrap();
        let mut pose = Pose::new(rig, PoseOptions::default()).unwrap();
        pose.sample(&playhead).unwrap();
        let effectors = GOALS.map(|(name, shift)| {
            let parent = Some(rigs::joint(rig, name));
            let joint =
                (0..pose.joint_count()).find(|&joint| rig.skeleton().parent(joint) == parent).unwrap();
            let (_, rotation, position): (_, Quat, _) =
                pose.model_transform(joint).unwrap().to_scale_rotation_translation();
            let mut effector = Effector::posed(
                joint,
                position + rig.placement().inverse().transform_vector3(shift),
                rotation,
            );
            effector.orientation_weight = orientation_weight;
            effector
        });
        (pose, effectors)
    };
    (0..POSES).map(problem).collect()
}

fn alone<'a>(name: &str, workload: &Workload, text: &str, orientation_weight: f32) -> Contender<'a> {
    let (setup, mut problems) =
        (Setup::parse(Some(&workload.rig), None, text).unwrap(), problems(workload, orientation_weight));
    Contender::new(name, move || {
        for (pose, effectors) in &mut problems {
            let solution =
                setup.full_body().unwrap().solve(pose, effectors, SolveOptions::default()).unwrap();
            assert_eq!(solution.outcome, Outcome::Reached);
        }
    })
}

fn in_stacks<'a>(workload: &Workload) -> Contender<'a> {
    let setup = Setup::parse(Some(&workload.rig), None, "full-body").unwrap();
    let with_stack = |(pose, effectors): (Pose, [Effector; 5])| {
        let mut stack = Constraints::new(&workload.rig, Default::default()).unwrap();
        stack.set_setup(Some(setup.clone())).unwrap();
        for Effector { joint, position, .. } in effectors {
            let mut chain = Chain::new(joint);
            chain.method = Method::FullBody;
            stack.add_goal(&Goal::position(chain, Frame::Model, position)).unwrap();
        }
        stack.settle();
        (stack, pose)
    };
    let mut stacks: Vec<_> = problems(workload, 0.0).into_iter().map(with_stack).collect();
    Contender::new("five positions, in a stack", move || {
        stacks.iter_mut().for_each(|(stack, pose)| stack.solve(pose, FRAME).unwrap())
    })
}

pub fn compare(workload: &Workload, baseline: Contender) {
    let mut contenders = [
        baseline,
        alone("five positions", workload, "full-body", 0.0),
        alone("with orientations", workload, "full-body", 1.0),
        alone("five positions, with balance", workload, "full-body balance 0.5", 0.0),
        in_stacks(workload),
    ];
    let timings = rounds::compare("full-body IK, 16 solves", 1, &mut contenders);
    let times =
        timings[1..].iter().map(|timing| format!("{:.1}", timing.min / POSES as f64 / timings[0].min));
    println!("A solve takes {} times the baseline chain.", times.collect::<Vec<_>>().join(", "));
}
