use crate::fixtures::*;
use crate::synthetic::{Random, rig};
use lissom::crowd::*;
use lissom::glam::Vec3;
use lissom::*;

/// Each level's batch gives the bits of the calls for one character, in frame after frame.
#[track_caller]
pub fn assert_equal_to_single_calls(
    stride: usize,
    frames: usize,
    make_characters: impl Fn() -> Vec<TestCharacter>,
) {
    let mut singles = make_characters();
    let expected: Vec<_> = (0..frames).map(|_| bits(&run_singly(&mut singles, stride))).collect();
    for level in SimdLevel::available() {
        let (mut batch, mut characters) = (
            batch(|options| (options.simd, options.joint_capacity) = (Some(level), stride)),
            make_characters(),
        );
        for (frame, expected) in expected.iter().enumerate() {
            assert!(bits(&run(&mut batch, &mut characters, stride)) == *expected, "frame {frame} at {level}");
        }
        for (character, single) in characters.iter().zip(&singles) {
            let mut poses = character.pose.iter().zip(&single.pose);
            assert!(poses.all(|(ours, theirs)| ours.local_transforms().eq(theirs.local_transforms())));
            let mut animators = character.animator.iter().zip(&single.animator);
            assert!(animators.all(|(ours, theirs)| ours.curves().values() == theirs.curves().values()));
        }
    }
}

#[test]
fn a_crowd_on_the_same_clips_has_the_bits_of_single_calls_at_any_size() {
    for (joints, count) in [(1, 33), (16, 16), (17, 15), (37, 26), (5, 1), (5, 0), (5, 7)] {
        let test_rig = TestRig::new(joints, joints as u64);
        for clips in [&[0, 1][..], &[2, 1], &[2, 2], &[1], &[2], &[1, 3]] {
            let character = |index| test_rig.playing(clips, index as f64 * 0.013, 0.03 * index as f32);
            assert_equal_to_single_calls(joints + 1, 1, || (0..count).map(character).collect());
        }
    }
}

#[test]
fn so_has_a_crowd_of_mixed_rigs_clips_animators_and_constraints() {
    for rigs in [1, 2, 9] {
        let test_rigs: Vec<_> = (0..rigs).map(|seed| TestRig::new(21 - 2 * seed, seed as u64)).collect();
        assert_equal_to_single_calls(21, 3, || {
            let mut random = Random(5);
            let mut characters: Vec<_> =
                (0..90).map(|index| test_rigs[index % rigs].random_character(&mut random)).collect();
            let animators = characters.iter_mut().filter_map(|character| character.animator.as_mut());
            animators.step_by(3).for_each(|animator| animator.fire(2).unwrap());
            characters
        });
    }
}

#[test]
fn runs_of_clips_take_buckets_from_each_other() {
    let test_rig = TestRig::new(6, 1);
    let character =
        |index: usize| test_rig.playing(&[index / 5 % 3, index / 15 % 3], index as f64 * 0.01, 0.5);
    assert_equal_to_single_calls(6, 1, || (0..150).map(character).collect());
}

#[test]
fn a_playhead_made_for_a_twin_rig_shows_this_one_s_rest_pose_and_binds() {
    let test_rig = TestRig::new(9, 2);
    let paths: Vec<_> = test_rig.rig.skeleton().joint_paths().collect();
    let twin = rig(&paths, &[Transform::from_translation(Vec3::X); 9]);
    let character =
        |index| TestCharacter { rig: twin.clone(), ..test_rig.playing(&[1, 2], index as f64 * 0.01, 0.3) };
    assert_equal_to_single_calls(9, 1, || (0..20).map(character).collect());
}

#[test]
fn rows_of_three_and_streamed_lines_hold_the_same_numbers() {
    const JOINTS: usize = 19;
    let test_rig = TestRig::new(JOINTS, 3);
    let make_characters =
        || (0..27).map(|index| test_rig.playing(&[0, 1], index as f64 * 0.01, 0.4)).collect::<Vec<_>>();
    let mut expected = vec![[7.0; 12]; 27 * (JOINTS + 1)];
    for (character, out) in make_characters().iter_mut().zip(expected.chunks_mut(JOINTS + 1)) {
        character.frame().skinning_matrices_3x4(out).unwrap();
    }
    for level in SimdLevel::available() {
        let mut batch = batch(|options| (options.simd, options.streaming) = (Some(level), Streaming::Always));
        let mut short = vec![[7.0; 12]; expected.len()];
        batch.run(&mut make_characters(), FRAME, Palettes::new_3x4(&mut short, JOINTS + 1)).unwrap();
        assert!(bits(&short) == bits(&expected), "{level}");

        let mut floats = vec![0.0f32; 16 * (27 * JOINTS + 2)];
        for misalignment in [0, 1] {
            let start = floats.as_ptr().align_offset(64) + misalignment;
            let full = &mut floats[start..].as_chunks_mut().0[..27 * JOINTS];
            batch.run(&mut make_characters(), FRAME, Palettes::new(full, JOINTS)).unwrap();
            assert!(bits(full) == bits(&run_singly(&mut make_characters(), JOINTS)), "{level}");
        }
    }
}

#[test]
fn a_bad_character_is_named_and_left_as_it_was_and_stops_no_other() {
    let (test_rig, other, large) = (TestRig::new(8, 1), TestRig::new(7, 2), TestRig::new(9, 3));
    let make_characters =
        || (0..40).map(|index| test_rig.playing(&[0, 1], index as f64 * 0.003, 0.5)).collect::<Vec<_>>();
    let (mut characters, mut expected) = (make_characters(), run_singly(&mut make_characters(), 8));
    characters[3].weight = f32::NAN;
    characters[16].playheads[1] = other.playing(&[0], 0.0, 0.0).playheads.remove(0);
    characters[17] = large.playing(&[0], 0.05, 0.0);
    characters[20].stack = other.playing(&[], 0.0, 0.0).looking(Vec3::X).stack;
    characters[39].lod = Lod::new(&other.rig).ok();
    let times =
        |characters: &[TestCharacter]| [3, 16, 17, 20, 39].map(|index| characters[index].playheads[0].time());
    let (before, mut batch, mut palettes) = (times(&characters), batch(|_| {}), vec![BLANK; 40 * 8]);

    let outcome = batch.run(&mut characters, FRAME, Palettes::new(&mut palettes, 8));
    assert_eq!(outcome, Err(Error::BadCharacters { first: 3, count: 5 }));
    let causes =
        [(3, "weight"), (16, "joints differ"), (17, "in a stride"), (20, "constraint stack"), (39, "LOD")];
    for ((index, error), (bad, cause)) in batch.failures().zip(causes) {
        assert!(index == bad && error.to_string().contains(cause), "{index}: {error}");
        expected[index * 8..][..8].fill(BLANK);
    }
    assert!(bits(&palettes) == bits(&expected));
    assert_eq!(times(&characters), before);

    run(&mut batch, &mut make_characters(), 8);
    assert_eq!((batch.failures().count(), batch.failure(3)), (0, None));
}
