//! Full-body goals that sweep, come and go never pop a joint.

use crate::watch::{NO_POP, watch};
use lissom::constraints::{Constraints, Frame, Goal, GoalId, Setup};
use lissom::glam::Vec3;
use lissom::ik::{Chain, Method};
use lissom::{LoadOptions, Pose, PoseOptions, Rig, Source};

const ASSETS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/assets");

fn mannequin(text: &str) -> (Constraints, Pose) {
    let rig =
        Rig::load(Source::from(&*format!("{ASSETS}/mannequin.usda")), &LoadOptions::default(), &mut drop)
            .unwrap();
    let base = Setup::load(Some(&rig), None, format!("{ASSETS}/mannequin.setup")).unwrap();
    let mut stack = Constraints::new(&rig, Default::default()).unwrap();
    stack.set_setup(Some(Setup::parse(Some(&rig), Some(&base), text).unwrap())).unwrap();
    (stack, Pose::new(&rig, PoseOptions::default()).unwrap())
}

fn goal(stack: &Constraints, joint: &str, target: Vec3) -> Goal {
    let mut chain = Chain::new(stack.rig().skeleton().find_joint(joint).unwrap());
    chain.method = Method::FullBody;
    Goal::position(chain, Frame::Character, target)
}

/// A joint, and its target over a phase from 0 to 1.
type Sweep = (&'static str, fn(f32) -> Vec3);

const SWEEPS: [Sweep; 8] = [
    ("hand_l", |at| Vec3::new(0.25, 1.3, 0.15 + 2.0 * at)),
    ("hand_l", |at| Vec3::new(0.3, 1.4 + 1.2 * at, 0.25)),
    ("hand_l", |at| Vec3::new(0.3, 1.0 - at, 0.5 * at)),
    ("hand_l", |at| Vec3::new(0.2 + 0.8 * (4.0 * at - 2.0).cos(), 1.4, 0.8 * (4.0 * at - 2.0).sin())),
    ("foot_l", |at| Vec3::new(0.1, 0.08 + at, 1.2 * at)),
    ("foot_l", |at| Vec3::new(0.1, at - 0.2, 0.0)),
    ("head", |at| Vec3::new(0.0, 1.7 - at, 0.3 * at)),
    ("pelvis", |at| Vec3::new(0.0, 1.1 - 0.9 * at, -0.1 * at)),
];

#[test]
fn sweeps_through_full_extension_and_along_limits_pop_no_joint() {
    const FRAMES: u32 = 150;
    for text in ["full-body", "full-body balance 1", "full-body pinned", "full-body avatar"] {
        let (mut stack, mut pose) = mannequin(text);
        for (index, (joint, path)) in SWEEPS.into_iter().enumerate() {
            let id = stack.add_goal(&goal(&stack, joint, path(0.0))).unwrap();
            stack.settle();
            stack.solve(&mut pose, 0.0).unwrap();
            let script = |stack: &mut Constraints, _: &mut (), [_, to]: [f64; 2]| {
                stack.set_goal_target(id, path(to as f32 / FRAMES as f32)).unwrap();
            };
            let (samples, pops) = watch((&mut stack, &mut pose), (60.0, FRAMES), NO_POP, (), script);
            assert!(pops.is_empty(), "{text}, sweep {index}: {pops:?}");
            let is_pinned = text.ends_with("pinned") && joint == "pelvis";
            assert!(is_pinned || samples[0].positions != samples[FRAMES as usize].positions);
            stack.release_goal(id);
        }
    }
}

#[test]
fn goals_that_come_and_go_pop_no_joint() {
    let (mut stack, mut pose) = mannequin("full-body");
    let targets = [
        ("hand_l", Vec3::new(0.3, 0.6, 0.6)),
        ("hand_r", Vec3::new(-0.6, 1.5, 0.2)),
        ("foot_r", Vec3::new(-0.1, 0.3, 0.3)),
        ("head", Vec3::new(0.0, 1.3, 0.2)),
        ("toe_l", Vec3::new(0.1, 0.1, 0.1)),
    ];
    let script = |stack: &mut Constraints, live: &mut [Option<GoalId>; 5], [from, _]: [f64; 2]| {
        if from % 7.0 == 0.0 {
            let at = from as usize / 7 * 3 % targets.len();
            let mut added = goal(stack, targets[at].0, targets[at].1);
            added.priority = at as i32 % 3;
            match live[at].take() {
                Some(id) => stack.release_goal(id),
                None => live[at] = Some(stack.add_goal(&added).unwrap()),
            }
        }
    };
    let (samples, pops) = watch((&mut stack, &mut pose), (60.0, 200), NO_POP, [None; 5], script);
    assert!(pops.is_empty(), "{pops:?}");
    assert!(samples.iter().any(|sample| sample.positions[1].distance(samples[0].positions[1]) > 0.1));
}
