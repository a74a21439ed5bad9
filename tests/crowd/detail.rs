use crate::fixtures::*;
use crate::synthetic::{Random, arm, rig, swing};
use lissom::crowd::*;
use lissom::glam::Vec3;
use lissom::*;

/// An arm that turns by a degree in each frame.
fn turning(interval: u32, phase: u32, between: Between) -> TestCharacter {
    let rig = arm()
        .with_clips(&[swing(&[0.0, 1.0], &[0.0, 60.0]).keep_exact_keys(true).build().unwrap()], &mut |_| {});
    let playheads = vec![Playhead::new(&rig, &rig.clips()[0], PlayheadOptions::default()).unwrap()];
    let character = TestCharacter {
        rig,
        playheads,
        weight: 0.0,
        animator: None,
        pose: None,
        stack: None,
        lod: None,
        group: 0,
    };
    character.with_lod(interval, phase, between, None)
}

/// The angle that each frame shows, to a hundredth of a degree; `None` where nothing was written.
fn angles(character: &mut TestCharacter, frames: usize) -> Vec<Option<f32>> {
    let mut batch = batch(|_| {});
    let angle = |matrix: [f32; 16]| {
        (matrix != BLANK).then(|| (matrix[1].atan2(matrix[0]).to_degrees() * 100.0).round() / 100.0)
    };
    (0..frames).map(|_| angle(run(&mut batch, std::slice::from_mut(character), 3)[0])).collect()
}

fn shown<const FRAMES: usize>(degrees: [i16; FRAMES]) -> Vec<Option<f32>> {
    degrees.map(|degrees| (degrees >= 0).then_some(degrees.into())).into()
}

#[test]
fn frames_between_evaluations_interpolate_hold_or_are_left() {
    assert_eq!(angles(&mut turning(3, 0, Between::Interpolate), 10), shown([1, 1, 1, 2, 3, 4, 5, 6, 7, 8]));
    assert_eq!(angles(&mut turning(3, 0, Between::Hold), 7), shown([1, 1, 1, 4, 4, 4, 7]));
    assert_eq!(angles(&mut turning(3, 1, Between::Leave), 7), shown([1, -1, 3, -1, -1, 6, -1]));
}

#[test]
fn a_new_rate_goes_on_from_what_was_shown_and_a_seek_is_shown_at_once() {
    let mut character = turning(4, 0, Between::Interpolate).posed();
    assert_eq!(angles(&mut character, 6), shown([1, 1, 1, 1, 2, 3]));
    assert!(
        (character.pose.as_ref().unwrap().local_transform(0).unwrap().rotation.z - 1.5f32.to_radians().sin())
            .abs()
            < 1e-5
    );
    // From 3 to the 7 degrees of the seventh frame in two steps, and on to the 9 of the ninth.
    character.lod.as_mut().unwrap().set_rate(PoseRate::every(2, 0)).unwrap();
    assert_eq!(angles(&mut character, 5), shown([5, 7, 8, 9, 10]));
    character.playheads[0].seek(0.5).unwrap();
    assert_eq!(angles(&mut character, 1), shown([31]));
}

#[test]
fn phases_spread_the_evaluations_evenly() {
    let mut characters: Vec<_> = (0..20).map(|phase| turning(4, phase, Between::Interpolate)).collect();
    let mut batch = batch(|_| {});
    let evaluated = [(); 6].map(|()| (run(&mut batch, &mut characters, 3), batch.report().evaluated).1);
    assert_eq!(evaluated, [20, 5, 5, 5, 5, 5]);
    assert_eq!(
        characters.iter().filter(|character| character.lod.as_ref().unwrap().was_evaluated()).count(),
        5
    );
}

fn joint_set(
    rig: &Rig,
    dropped: &[usize],
    smallest_reach: f32,
    pinned: &[usize],
) -> Result<std::sync::Arc<JointSet>> {
    let mut options = JointSetOptions::default();
    (options.dropped, options.smallest_reach, options.pinned) = (dropped, smallest_reach, pinned);
    JointSet::new(rig, options)
}

#[test]
fn a_set_drops_subtrees_and_short_limbs_but_never_a_pinned_joint_or_its_ancestors() {
    let paths = ["r", "r/arm", "r/arm/f1", "r/arm/f1/f2", "r/arm/grip", "r/tail", "r/tail/tip"];
    let rig = rig(
        &paths,
        &[0.0, 1.0, 0.03, 0.03, 0.01, 0.5, 0.5].map(|x| Transform::from_translation(Vec3::X * x)),
    );
    let stand_ins = |set: Result<std::sync::Arc<JointSet>>| {
        [0, 1, 2, 3, 4, 5, 6].map(|joint| set.as_ref().unwrap().stand_in(joint).unwrap())
    };
    assert_eq!(stand_ins(joint_set(&rig, &[], 0.05, &[])), [0, 1, 2, 2, 1, 5, 6]);
    assert_eq!(stand_ins(joint_set(&rig, &[5], 0.07, &[4])), [0, 1, 1, 1, 4, 0, 0]);
    assert_eq!(stand_ins(joint_set(&rig, &[0, 1], 0.0, &[3])), [0, 1, 2, 3, 1, 5, 6]);
    assert!(matches!(joint_set(&rig, &[], 0.0, &[7]), Err(Error::BadIndex { .. })));
    assert!(Lod::new(&arm()).unwrap().set_joints(joint_set(&rig, &[], 0.0, &[]).ok()).is_err());
}

#[test]
fn kept_joints_keep_their_bits_and_dropped_ones_take_their_stand_in_s() {
    let test_rig = TestRig::new(40, 6);
    let everything: Vec<_> = (0..40).collect();
    for set in
        [joint_set(&test_rig.rig, &[4, 9, 20], 0.3, &[39]), joint_set(&test_rig.rig, &everything, 0.0, &[])]
    {
        let set = set.unwrap();
        assert!(set.kept_count() < 35);
        let character = |index: usize| {
            let character = test_rig.playing(&[0, 1], index as f64 * 0.004, 0.5);
            (if index.is_multiple_of(2) { character.posed() } else { character }).with_lod(
                1,
                0,
                Between::Hold,
                Some(&set),
            )
        };
        let whole = run_singly(&mut (0..36).map(character).collect::<Vec<_>>(), 40);
        let expected: Vec<_> =
            (0..whole.len()).map(|at| whole[at / 40 * 40 + set.stand_in(at % 40).unwrap()]).collect();
        for level in SimdLevel::available() {
            let mut characters: Vec<_> = (0..36).map(character).collect();
            assert!(
                bits(&run(&mut batch(|options| options.simd = Some(level)), &mut characters, 40))
                    == bits(&expected),
                "{level}"
            );
        }
    }
}

#[test]
fn no_level_of_detail_and_no_sharing_changes_events_or_root_motion() {
    let test_rig = TestRig::new(6, 8);
    let set = joint_set(&test_rig.rig, &[1, 2], 0.0, &[]).unwrap();
    let make_characters = || {
        (0..24)
            .scan(Random(3), |random, index| {
                Some(test_rig.animated(f64::from(index / 6) * 0.03, 0.2, f32::from(random.chance(0.2))))
            })
            .collect::<Vec<_>>()
    };
    let detail = |(index, character): (u32, TestCharacter)| {
        let between = [Between::Interpolate, Between::Hold, Between::Leave][index as usize % 3];
        character.with_lod([1, 1, 1, 2, 5][index as usize % 5], index, between, Some(&set))
    };
    let (mut characters, mut singles) =
        ((0..).zip(make_characters()).map(detail).collect::<Vec<_>>(), make_characters());
    let (mut batch, mut events, mut shared) = (batch(|options| options.sharing = Sharing::Copy), 0, 0);
    let mut travel = 0.0;
    for frame in 0..30 {
        for character in characters.iter_mut().chain(&mut singles).filter(|_| frame == 22) {
            character.animator.as_mut().unwrap().fire(2).unwrap();
        }
        run(&mut batch, &mut characters, 6);
        run_singly(&mut singles, 6);
        for (ours, theirs) in characters.iter().zip(&singles) {
            let (ours, theirs) = (ours.animator.as_ref().unwrap(), theirs.animator.as_ref().unwrap());
            travel += ours.root_motion().translation.z;
            assert_eq!(
                (ours.events(), ours.root_motion(), ours.location()),
                (theirs.events(), theirs.root_motion(), theirs.location())
            );
        }
        (events, shared) = (events + batch.events().count(), shared + batch.report().shared);
    }
    assert!(events > 48 && shared > 30, "{events} events, {shared} shared");
    assert!(travel > 1.0, "{travel} m");
}
