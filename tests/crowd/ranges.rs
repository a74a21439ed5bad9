use crate::fixtures::*;
use crate::synthetic::Random;
use lissom::crowd::*;
use lissom::*;
use std::ops::Range;

fn ranges(characters: &mut [TestCharacter], most: usize) -> Vec<Range<usize>> {
    let (mut batch, mut palettes) =
        (batch(|options| options.simd = Some(SimdLevel::Plain)), vec![BLANK; characters.len()]);
    batch
        .split(characters, FRAME, Palettes::new(&mut palettes, 1), most)
        .unwrap()
        .map(|job| job.range())
        .collect()
}

#[test]
fn ranges_are_even_and_keep_each_group_whole() {
    let test_rig = TestRig::new(1, 1);
    let mut characters: Vec<_> = (0..12).map(|_| test_rig.playing(&[0], 0.0, 0.0)).collect();
    assert_eq!(ranges(&mut characters, 4), [0..3, 3..6, 6..9, 9..12]);
    assert_eq!(ranges(&mut characters[..2], 4), [0..1, 1..2]);
    // The second group starts within the first, and neither lies in a row.
    for (index, group) in [(2, 9), (4, 9), (3, 5), (7, 5), (10, 1), (11, 1)] {
        characters[index].group = group;
    }
    assert_eq!(ranges(&mut characters, 4), [0..8, 8..9, 9..12]);
}

#[test]
fn threads_give_the_same_palettes_and_events_in_the_order_of_the_characters() {
    let test_rig = TestRig::new(7, 4);
    let make_characters =
        || (0..70).scan(Random(1), |random, _| Some(test_rig.random_character(random))).collect::<Vec<_>>();
    for (threads, event_capacity) in [(1, 100), (3, 100), (8, 100), (8, 3)] {
        let (mut characters, mut singles) = (make_characters(), make_characters());
        let (mut batch, mut fired) = (batch(|options| options.event_capacity = event_capacity), 0);
        for _ in 0..4 {
            let mut palettes = vec![BLANK; 70 * 7];
            let jobs = batch.split(&mut characters, FRAME, Palettes::new(&mut palettes, 7), threads).unwrap();
            std::thread::scope(|scope| jobs.for_each(|job| drop(scope.spawn(|| job.run()))));
            batch.finish().unwrap();
            assert!(bits(&palettes) == bits(&run_singly(&mut singles, 7)));

            let of_singles = singles
                .iter()
                .enumerate()
                .filter_map(|(index, single)| Some((index, single.animator.as_ref()?)));
            let expected: Vec<_> = of_singles
                .flat_map(|(index, it)| it.events().iter().map(move |&event| (index, event)))
                .collect();
            let merged: Vec<_> = batch.events().map(|merged| (merged.character, merged.event)).collect();
            assert_eq!(merged, expected[..expected.len().min(event_capacity)]);
            assert_eq!(batch.report().events, expected.len());
            fired += expected.len();
        }
        assert!(fired > 12);
    }
}

#[test]
fn a_frame_that_cannot_start_changes_nothing_and_one_with_a_job_left_cannot_finish() {
    let test_rig = TestRig::new(2, 1);
    let (mut characters, mut palettes) = ([0, 1, 2].map(|_| test_rig.playing(&[0], 0.0, 0.0)), [BLANK; 6]);
    let mut batch = batch(|options| options.character_capacity = 2);
    let mut refusal = |count: usize, seconds, stride, ranges| {
        let jobs =
            batch.split(&mut characters[..count], seconds, Palettes::new(&mut palettes, stride), ranges);
        jobs.err().unwrap().to_string()
    };
    assert!(refusal(3, FRAME, 2, 1).contains("capacity"));
    assert!(refusal(2, f64::NAN, 2, 1).contains("finite"));
    assert!(refusal(2, FRAME, 4, 1).contains("512 are needed"));
    assert!(refusal(2, FRAME, 2, 9).contains("ranges"));
    assert!(palettes == [BLANK; 6] && characters[0].playheads[0].time() == 0.0);

    batch
        .split(&mut characters[..2], FRAME, Palettes::new(&mut palettes, 2), 2)
        .unwrap()
        .take(1)
        .for_each(Job::run);
    assert!(batch.finish().unwrap_err().to_string().contains("every job"));
}
