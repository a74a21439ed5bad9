//! Stacks that are solved in the lanes, with the host acting between the stages.

use crate::fixtures::{BLANK, batch, bits, palette};
use crate::walkers::*;
use lissom::constraints::*;
use lissom::crowd::*;
use lissom::glam::{Quat, Vec3};
use lissom::ik::Chain;
use lissom::*;

fn saved(walker: &Walker) -> Vec<u8> {
    let mut bytes = vec![0; walker.stack.largest_state_size()];
    let size = walker.stack.save_state(&mut bytes).unwrap();
    bytes[..size].to_vec()
}

/// Palettes, poses and the stacks' states, at every level and in one range or several.
#[track_caller]
fn assert_equal_to_single_calls(count: usize, frames: usize, make: impl Fn(&Mannequin, usize) -> Walker) {
    let mannequin = Mannequin::new();
    let make_all = || (0..count).map(|index| make(&mannequin, index)).collect::<Vec<_>>();
    let mut singles: Vec<_> = make_all()
        .into_iter()
        .map(|walker| (walker, Pose::new(&mannequin.rig, PoseOptions::default()).unwrap()))
        .collect();
    let mut frame = || {
        let palettes = singles.iter_mut().flat_map(|(walker, pose)| {
            walker.frame(pose);
            palette(pose, JOINTS)
        });
        bits(&palettes.collect::<Vec<_>>())
    };
    let expected: Vec<_> = (0..frames).map(|_| frame()).collect();
    for (level, ranges) in SimdLevel::available().zip([3, 2, 1].into_iter().cycle()) {
        let (mut batch, mut walkers) = (batch(|options| options.simd = Some(level)), make_all());
        let mut palettes = vec![BLANK; count * JOINTS];
        for (frame, expected) in expected.iter().enumerate() {
            let jobs =
                batch.split(&mut walkers, FRAME, Palettes::new(&mut palettes, JOINTS), ranges).unwrap();
            jobs.for_each(Job::run);
            assert_eq!(batch.failures().next(), None);
            let wrong = bits(&palettes).iter().zip(expected).position(|(ours, theirs)| ours != theirs);
            let wrong = wrong.map(|at| (at / 16 / JOINTS, at / 16 % JOINTS));
            assert_eq!(wrong, None, "character and joint in frame {frame} at {level}, in {ranges} ranges");
        }
        for (walker, (single, pose)) in walkers.iter().zip(&singles) {
            assert!(saved(walker) == saved(single), "a stack at {level}");
            assert!(walker.pose.iter().all(|own| own.local_transforms().eq(pose.local_transforms())));
        }
    }
}

#[test]
fn feet_a_look_and_a_hand_have_the_bits_of_single_calls() {
    for (has_limits, has_pose) in [(false, false), (true, true)] {
        assert_equal_to_single_calls(37, 70, |mannequin, index| {
            mannequin.walker(index, has_limits, has_pose)
        });
    }
}

#[test]
fn so_have_crowds_too_small_for_the_lanes() {
    for count in [1, 3, 9] {
        assert_equal_to_single_calls(count, 70, |mannequin, index| {
            mannequin.walker(index, false, index == 2)
        });
    }
}

#[test]
fn so_has_a_mix_of_edited_poses_setups_intervals_and_levels_of_detail() {
    assert_equal_to_single_calls(60, 40, |mannequin, index| {
        let mut walker = mannequin.walker(index, index % 4 == 0, index % 3 == 0);
        walker.leans = index % 9 == 0;
        walker.stack.set_interval(if index % 5 == 0 { 3 } else { 1 }).unwrap();
        walker.stack.set_lod((index % 2) as u32);
        walker.stack.set_goal_weight(walker.look, [1.0, 0.4, 0.0][index % 7 % 3]).unwrap();
        walker
    });
}

/// Its right hand holds on to its left, as on a weapon.
fn with_joined_hands(mut walker: Walker) -> Walker {
    let (right, left) = (walker.stack.rig().skeleton().find_joint("hand_r").unwrap(), Frame::Joint(HAND));
    walker.stack.add_goal(&Goal::position(Chain::new(right), left, Vec3::new(-0.2, 0.1, 0.1))).unwrap();
    walker.stack.add_goal(&Goal::orientation(right, left, Quat::from_rotation_y(0.3))).unwrap();
    walker
}

#[test]
fn so_has_a_crowd_with_goals_on_its_own_joints() {
    assert_equal_to_single_calls(36, 40, |mannequin, index| {
        with_joined_hands(mannequin.walker(index, false, index % 3 == 0))
    });
}

#[test]
fn a_planted_ankle_stands_still_in_a_batch() {
    const ANKLE: usize = 16;
    let mannequin = Mannequin::new();
    let mut walkers: Vec<_> = (0..32).map(|index| mannequin.walker(index, false, true)).collect();
    let (mut batch, mut palettes) = (batch(|_| {}), vec![BLANK; 32 * JOINTS]);
    let (mut last, mut steps) = ([None; 32], Vec::new());
    for _ in 0..100 {
        batch.run(&mut walkers, FRAME, Palettes::new(&mut palettes, JOINTS)).unwrap();
        for (walker, last) in walkers.iter().zip(&mut last) {
            let ankle = walker.stack.world() * walker.pose.as_ref().unwrap().model_transform(ANKLE).unwrap();
            let is_planted = walker.stack.foot_report(0).unwrap().contact == Contact::Planted;
            let now = is_planted.then(|| Vec3::from(ankle.translation));
            steps.extend(std::mem::replace(last, now).zip(now).map(|(a, b)| a.distance(b)));
        }
    }
    // The ankle does move while the foot rolls over its heel or ball, so this takes the lower quartile.
    steps.sort_by(f32::total_cmp);
    assert!(
        steps.len() > 200 && steps[steps.len() / 4] < 2e-4,
        "{} of {}",
        steps[steps.len() / 4],
        steps.len()
    );
}

/// An arbiter that changes nothing sends a stack through the general pass.
struct Bystander;

impl Arbiter for Bystander {
    fn arbitrate(&mut self, _: ChainKey, _: &mut [Claim]) -> bool {
        false
    }
}

#[test]
fn the_general_pass_agrees_with_the_lanes() {
    let mannequin = Mannequin::new();
    for (index, has_limits) in [(1, false), (4, true), (13, false), (2, false)] {
        let mut both = [(); 2].map(|()| {
            let walker = mannequin.walker(index, has_limits, false);
            (
                if index == 2 { with_joined_hands(walker) } else { walker },
                Pose::new(&mannequin.rig, PoseOptions::default()).unwrap(),
            )
        });
        both[1].0.stack.set_arbiter(Some(Box::new(Bystander)));
        for frame in 0..240 {
            both.iter_mut().for_each(|(walker, pose)| walker.frame(pose));
            for joint in 0..JOINTS {
                let [a, b] =
                    both.each_ref().map(|(_, pose)| pose.model_transform(joint).unwrap().translation);
                assert!(a.distance(b) < 1e-3, "joint {joint} of {index} in frame {frame}: {a} and {b}");
            }
        }
    }
}

#[test]
fn an_error_between_stages_fails_that_character_alone() {
    let mannequin = Mannequin::new();
    let make = || (20..60).map(|index| mannequin.walker(index, false, false)).collect::<Vec<_>>();
    let (mut walkers, mut palettes, mut expected) =
        (make(), vec![BLANK; 40 * JOINTS], vec![BLANK; 40 * JOINTS]);
    let mut batch = batch(|_| {});
    batch.run(&mut make(), FRAME, Palettes::new(&mut expected, JOINTS)).unwrap();
    // A goal that has faded out is gone, and its target can no longer be set.
    let (walker, mut pose) = (&mut walkers[5], Pose::new(&mannequin.rig, PoseOptions::default()).unwrap());
    walker.stack.release_goal(walker.look);
    walker.stack.solve(&mut pose, 1.0).unwrap();
    let outcome = batch.run(&mut walkers, FRAME, Palettes::new(&mut palettes, JOINTS));
    assert_eq!(outcome, Err(Error::BadCharacters { first: 5, count: 1 }));
    expected[5 * JOINTS..][..JOINTS].fill(BLANK);
    assert!(bits(&palettes) == bits(&expected));
}
