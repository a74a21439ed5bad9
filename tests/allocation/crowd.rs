use crate::counting::allocator_calls;
use crate::crowd_fixtures::*;
use crate::synthetic::Random;
use lissom::crowd::*;
use lissom::ffi::Heap;
use lissom::*;

#[test]
fn frames_of_a_batch_allocate_nothing_whatever_is_in_it() {
    let test_rigs = [TestRig::new(18, 1), TestRig::new(5, 2)];
    let (mut random, mut options) = (Random(1), JointSetOptions::default());
    options.dropped = &[3];
    let sets = test_rigs.each_ref().map(|test_rig| JointSet::new(&test_rig.rig, options).unwrap());
    let character = |index: usize| {
        let character =
            TestCharacter { group: index as u64 / 50, ..test_rigs[index % 2].random_character(&mut random) };
        character.with_lod(1 + index as u32 / 40, index as u32, Between::Interpolate, sets.get(index % 6))
    };
    let (mut characters, mut palettes) = ((0..60).map(character).collect::<Vec<_>>(), vec![BLANK; 60 * 18]);
    characters[7] = test_rigs[0].playing(&[0, 1], 0.0, f32::NAN);
    for (level, sharing) in SimdLevel::available().zip([Sharing::Off, Sharing::Copy].into_iter().cycle()) {
        let mut batch = batch(|options| (options.simd, options.sharing) = (Some(level), sharing));
        let frame = |ranges| {
            batch
                .split(&mut characters, FRAME, Palettes::new(&mut palettes, 18), ranges)
                .unwrap()
                .for_each(Job::run);
            assert_eq!(batch.finish(), Err(Error::BadCharacters { first: 7, count: 1 }));
        };
        assert_eq!(allocator_calls(|| (1..=4).for_each(frame)), 0);
    }
}

#[test]
fn memory_that_no_machine_has_is_an_error() {
    let mut options = BatchOptions::default();
    options.event_capacity = usize::MAX / 1024;
    assert!(matches!(Batch::new(options), Err(Error::OutOfMemory { .. })));
    assert!(Heap::peak_bytes() < usize::MAX / 1024);
}

#[cfg(feature = "usd")]
#[test]
fn nor_do_the_stages_of_walking_characters() {
    use crate::walkers::{JOINTS, Mannequin};
    let mannequin = Mannequin::new();
    let mut walkers: Vec<_> =
        (0..45).map(|index| mannequin.walker(index, index % 2 == 0, index % 3 == 0)).collect();
    let (mut batch, mut palettes) = (batch(|_| {}), vec![BLANK; 45 * JOINTS]);
    let frame = |_| batch.run(&mut walkers, FRAME, Palettes::new(&mut palettes, JOINTS)).unwrap();
    assert_eq!(allocator_calls(|| (0..100).for_each(frame)), 0);
}
