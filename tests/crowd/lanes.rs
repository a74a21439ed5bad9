//! Operation lists that run with characters in the lanes, against the calls for one character.

use crate::bits::assert_equal_to_single_calls;
use crate::fixtures::*;
use crate::synthetic::Random;
use lissom::animator::{Animator, AnimatorOptions, Graph, GraphOptions};
use lissom::crowd::*;
use lissom::glam::Vec3;
use lissom::*;

/// Two registers of characters at the widest level, and most of a third.
const COUNT: usize = 43;

const MASKS: &str = "
parameter mix float
parameter over float
parameter switch trigger
mask part
  subtree 1 feather 2
  joint 4 1
  joint 17 0.5
  joint 19 1
clip delta from motion_2 additive frame motion 0.05
clip small from motion_3 additive frame motion_3 0
";
const BLEND: &str = "state move blend1d mix\n point motion_2 0\n point motion_3 1\n";

/// `weight` gives each character's `over` parameter.
fn crowd(joints: usize, layers: &str, weight: impl Fn(usize) -> f32) -> Vec<TestCharacter> {
    let fixture = TestRig::new(joints, 4);
    let far = format!("mask far\n joint 0 0.7\n joint {} 1\n joint {} 0.4\n", joints - 1, joints - 3);
    let graph =
        Graph::parse(&fixture.rig, &format!("{MASKS}{far}{layers}"), &GraphOptions::default()).unwrap();
    let fixture = TestRig { graph, ..fixture };
    (0..COUNT)
        .map(|index| fixture.animated(index as f64 * 0.003, 0.1 + 0.02 * index as f32, weight(index)))
        .collect()
}

/// With one weight for all, with a weight each, and with some at exactly 1.
#[track_caller]
fn assert_layers_match(joints: usize, layers: &str) {
    let weights: [fn(usize) -> f32; 4] =
        [|_| 0.7, |_| 1.0, |index| 0.05 + 0.02 * index as f32, |index| [1.0, 0.3, 0.6][index % 3]];
    for weight in weights {
        let make = || crowd(joints, layers, weight).into_iter().map(TestCharacter::posed).collect();
        assert_equal_to_single_calls(joints, 1, make);
    }
}

#[test]
fn masked_layers_of_one_clip_and_of_a_blend() {
    assert_layers_match(21, &format!("{BLEND}layer a mask part weight_by over\n state a clip motion_3"));
    assert_layers_match(21, &format!("state a clip motion\nlayer b mask far weight_by over\n{BLEND}"));
}

#[test]
fn a_layer_over_the_rest_pose() {
    assert_layers_match(21, "layer a mask part weight_by over\n state a clip motion_3");
}

#[test]
fn additive_layers_with_small_and_large_deltas() {
    let additives = "layer a additive mask part weight_by over\n state a clip delta\n\
                     layer b additive weight_by mix\n state b clip small";
    assert_layers_match(21, &format!("{BLEND}{additives}"));
}

const THREE: &str =
    "state three blend2d mix over\n point motion -1 -1\n point motion_2 4 -1\n point motion_3 -1 4\n";

#[test]
fn blends_of_three_as_the_base_and_as_a_layer() {
    assert_layers_match(21, THREE);
    assert_layers_match(21, &format!("{BLEND}layer a mask part weight_by over\n{THREE}"));
}

/// One character works through a large rig a few groups of joints at a time.
#[test]
fn a_rig_of_many_joint_groups() {
    let layers =
        format!("{THREE}layer a weight_by over\n{BLEND}layer b additive mask far\n state b clip delta");
    assert_equal_to_single_calls(150, 1, || crowd(150, &layers, |_| 0.6).split_off(COUNT - 9));
}

#[test]
fn inertializing_characters_beside_others() {
    let layers = format!(
        "state idle clip motion\n{BLEND}transition idle -> move inertialize 0.04 when switch\n\
         layer a mask part weight_by over\n state a clip motion_3"
    );
    assert_equal_to_single_calls(21, 4, || {
        let mut characters = crowd(21, &layers, |_| 0.5);
        for (index, character) in characters.iter_mut().enumerate().filter(|(index, _)| index % 4 != 0) {
            let animator = character.animator.as_mut().unwrap();
            animator.fire(2).and(animator.tick(index as f64 * 1e-4)).unwrap();
            assert!(animator.plan().is_inertializing());
        }
        characters
    });
}

#[test]
fn model_space_layers_slerp_and_kept_poses_fall_back_to_one_character() {
    assert_equal_to_single_calls(21, 2, || {
        let layers = |mode| format!("{BLEND}layer a {mode} mask part weight_by over\n state a clip motion");
        let mut characters = crowd(21, &layers("override"), |_| 0.5);
        for (index, character) in characters.iter_mut().enumerate() {
            let (animator, mut options) = (character.animator.as_mut().unwrap(), AnimatorOptions::default());
            options.keeps_poses = index % 2 == 0;
            options.rotation_blend = [RotationBlend::Slerp, RotationBlend::Nlerp][index % 2];
            *animator = Animator::new(animator.graph(), options).unwrap();
            animator.set_float(0, 0.4).and(animator.set_float(1, 0.5)).unwrap();
        }
        characters.extend(crowd(21, &layers("model_space"), |_| 0.5));
        characters
    });
}

#[test]
fn stacks_are_solved_between_the_pose_and_the_palette() {
    let layers = format!("{BLEND}layer a mask part weight_by over\n state a clip motion_3");
    let make = || {
        let characters = crowd(21, &layers, |_| 0.5).into_iter().enumerate();
        characters.map(|(index, character)| character.looking(Vec3::new(index as f32, 1.0, 2.0))).collect()
    };
    assert_equal_to_single_calls(21, 2, make);
}

#[test]
fn more_lists_and_rigs_than_there_are_buckets() {
    let fixtures: Vec<_> = (0..20).map(|seed| TestRig::new(5, seed)).collect();
    assert_equal_to_single_calls(5, 1, || {
        let mut random = Random(9);
        let character = |index: usize| {
            // Half of the crowd has one rig, so that full groups come between the others.
            let fixture = &fixtures[if index.is_multiple_of(2) { 0 } else { index / 2 % 20 }];
            fixture.random_character(&mut random)
        };
        (0..500).map(character).collect()
    });
}

#[test]
fn more_clips_than_a_range_keeps_expanded() {
    let fixtures: Vec<_> = (0..14).map(|seed| TestRig::new(5, seed)).collect();
    // Nearly nothing moves in clip 2, so the entries run out. With the others, the channels do.
    for clips in [&[2][..], &[0, 1]] {
        let character = |index: usize| fixtures[index / 16 % 14].playing(clips, index as f64 * 0.001, 0.4);
        assert_equal_to_single_calls(5, 1, || (0..15 * 16).map(character).collect());
    }
}

/// Lends its objects until it has been ticked, and then no more.
struct FailsAfterTick {
    character: TestCharacter,
    is_faulty: bool,
}

impl Actor for FailsAfterTick {
    fn lend<R>(&mut self, body: impl FnOnce(Character) -> Result<R>) -> Result<R> {
        match self.is_faulty && self.character.playheads[0].time() > 0.0 {
            true => Err(Error::Unsupported("gone".into())),
            false => self.character.lend(body),
        }
    }
}

#[test]
fn a_character_that_fails_in_the_solve_stage_keeps_its_palette_and_spoils_no_other_lane() {
    let fixture = TestRig::new(9, 1);
    let character = |index| fixture.playing(&[0, 1], 0.0, 0.1 + 0.02 * index as f32).looking(Vec3::X);
    let mut expected = run_singly(&mut (0..34).map(character).collect::<Vec<_>>(), 9);
    let faulty = [0, 21, 33];
    faulty.iter().for_each(|index| expected[index * 9..][..9].fill(BLANK));
    for level in SimdLevel::available() {
        let actor =
            |index| FailsAfterTick { character: character(index), is_faulty: faulty.contains(&index) };
        let (mut batch, mut palettes) = (batch(|options| options.simd = Some(level)), vec![BLANK; 34 * 9]);
        let outcome =
            batch.run(&mut (0..34).map(actor).collect::<Vec<_>>(), FRAME, Palettes::new(&mut palettes, 9));
        assert_eq!(outcome, Err(Error::BadCharacters { first: 0, count: 3 }), "{level}");
        assert_eq!(batch.report().evaluated, 31);
        assert!(bits(&palettes) == bits(&expected), "{level}");
    }
}
