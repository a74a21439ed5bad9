use crate::cast::*;
use crate::synthetic::{Random, rig};
use lissom::crowd::*;
use lissom::glam::Vec3;
use lissom::*;

/// Each level's batch gives the bits of the calls for one character, in frame after frame.
#[track_caller]
fn assert_equal_to_single_calls(stride: usize, frames: usize, cast: impl Fn() -> Vec<Player>) {
    let mut singles = cast();
    let expected: Vec<_> = (0..frames).map(|_| bits(&run_singly(&mut singles, stride))).collect();
    for level in SimdLevel::available() {
        let (mut batch, mut players) = (batch(|options| options.simd = Some(level)), cast());
        for (frame, expected) in expected.iter().enumerate() {
            assert!(bits(&run(&mut batch, &mut players, stride)) == *expected, "frame {frame} at {level}");
        }
        for (player, single) in players.iter().zip(&singles) {
            let mut poses = player.pose.iter().zip(&single.pose);
            assert!(poses.all(|(ours, theirs)| ours.local_transforms().eq(theirs.local_transforms())));
            let mut animators = player.animator.iter().zip(&single.animator);
            assert!(animators.all(|(ours, theirs)| ours.curves().values() == theirs.curves().values()));
        }
    }
}

#[test]
fn a_crowd_on_the_same_clips_has_the_bits_of_single_calls_at_any_size() {
    for (joints, count) in [(1, 33), (16, 16), (17, 15), (37, 26), (5, 1), (5, 0), (5, 7)] {
        let troupe = Troupe::new(joints, joints as u64);
        for clips in [&[0, 1][..], &[2, 1], &[2, 2], &[1], &[2], &[1, 3]] {
            let player = |index| troupe.playing(clips, index as f64 * 0.013, 0.03 * index as f32);
            assert_equal_to_single_calls(joints + 1, 1, || (0..count).map(player).collect());
        }
    }
}

#[test]
fn so_has_a_crowd_of_mixed_rigs_clips_animators_and_constraints() {
    for rigs in [1, 2, 9] {
        let troupes: Vec<_> = (0..rigs).map(|seed| Troupe::new(21 - 2 * seed, seed as u64)).collect();
        assert_equal_to_single_calls(21, 3, || {
            let mut random = Random(5);
            let mut players: Vec<_> =
                (0..90).map(|index| troupes[index % rigs].anyone(&mut random)).collect();
            let animators = players.iter_mut().filter_map(|player| player.animator.as_mut());
            animators.step_by(3).for_each(|animator| animator.fire(2).unwrap());
            players
        });
    }
}

#[test]
fn runs_of_clips_take_trays_from_each_other() {
    let troupe = Troupe::new(6, 1);
    let player = |index: usize| troupe.playing(&[index / 5 % 3, index / 15 % 3], index as f64 * 0.01, 0.5);
    assert_equal_to_single_calls(6, 1, || (0..150).map(player).collect());
}

#[test]
fn a_playhead_made_for_a_twin_rig_shows_this_one_s_rest_pose_and_binds() {
    let troupe = Troupe::new(9, 2);
    let paths: Vec<_> = troupe.rig.skeleton().joint_paths().collect();
    let twin = rig(&paths, &[Transform::from_translation(Vec3::X); 9]);
    let player = |index| Player { rig: twin.clone(), ..troupe.playing(&[1, 2], index as f64 * 0.01, 0.3) };
    assert_equal_to_single_calls(9, 1, || (0..20).map(player).collect());
}

#[test]
fn rows_of_three_and_streamed_lines_hold_the_same_numbers() {
    const JOINTS: usize = 19;
    let troupe = Troupe::new(JOINTS, 3);
    let cast = || (0..27).map(|index| troupe.playing(&[0, 1], index as f64 * 0.01, 0.4)).collect::<Vec<_>>();
    let mut expected = vec![[7.0; 12]; 27 * (JOINTS + 1)];
    for (player, out) in cast().iter_mut().zip(expected.chunks_mut(JOINTS + 1)) {
        player.frame().skinning_matrices_3x4(out).unwrap();
    }
    for level in SimdLevel::available() {
        let mut batch = batch(|options| (options.simd, options.streaming) = (Some(level), Streaming::Always));
        let mut short = vec![[7.0; 12]; expected.len()];
        batch.run(&mut cast(), FRAME, Palettes::new_3x4(&mut short, JOINTS + 1)).unwrap();
        assert!(bits(&short) == bits(&expected), "{level}");

        let mut floats = vec![0.0f32; 16 * (27 * JOINTS + 2)];
        for misalignment in [0, 1] {
            let start = floats.as_ptr().align_offset(64) + misalignment;
            let full = &mut floats[start..].as_chunks_mut().0[..27 * JOINTS];
            batch.run(&mut cast(), FRAME, Palettes::new(full, JOINTS)).unwrap();
            assert!(bits(full) == bits(&run_singly(&mut cast(), JOINTS)), "{level}");
        }
    }
}

#[test]
fn a_bad_character_is_named_and_left_as_it_was_and_stops_no_other() {
    let (troupe, other, large) = (Troupe::new(8, 1), Troupe::new(7, 2), Troupe::new(9, 3));
    let cast = || (0..40).map(|index| troupe.playing(&[0, 1], index as f64 * 0.003, 0.5)).collect::<Vec<_>>();
    let (mut players, mut expected) = (cast(), run_singly(&mut cast(), 8));
    players[3].weight = f32::NAN;
    players[16].playheads[1] = other.playing(&[0], 0.0, 0.0).playheads.remove(0);
    players[17] = large.playing(&[0], 0.05, 0.0);
    players[20].stack = troupe.playing(&[], 0.0, 0.0).looking(Vec3::X).stack;
    players[39].lod = Lod::new(&other.rig).ok();
    let times = |players: &[Player]| [3, 16, 17, 20, 39].map(|index| players[index].playheads[0].time());
    let (before, mut batch, mut palettes) = (times(&players), batch(|_| {}), vec![BLANK; 40 * 8]);

    let outcome = batch.run(&mut players, FRAME, Palettes::new(&mut palettes, 8));
    assert_eq!(outcome, Err(Error::BadCharacters { first: 3, count: 5 }));
    let causes =
        [(3, "weight"), (16, "joints differ"), (17, "in a stride"), (20, "given a pose"), (39, "LOD")];
    for ((index, error), (bad, cause)) in batch.failures().zip(causes) {
        assert!(index == bad && error.to_string().contains(cause), "{index}: {error}");
        expected[index * 8..][..8].fill(BLANK);
    }
    assert!(bits(&palettes) == bits(&expected));
    assert_eq!(times(&players), before);

    run(&mut batch, &mut cast(), 8);
    assert_eq!((batch.failures().count(), batch.failure(3)), (0, None));
}
