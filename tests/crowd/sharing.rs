use crate::fixtures::*;
use lissom::crowd::*;

/// Each of the first nine differs from the others in one input; the next nine repeat them.
fn make_characters(test_rigs: &[TestRig; 2]) -> Vec<TestCharacter> {
    let [test_rig, other] = test_rigs;
    let nine = || {
        [
            test_rig.playing(&[0, 1], 0.01, 0.5),
            test_rig.playing(&[0, 1], 0.02, 0.5),
            test_rig.playing(&[0, 1], 0.01, 0.6),
            test_rig.playing(&[0, 2], 0.01, 0.5),
            test_rig.playing(&[0], 0.01, 0.0),
            other.playing(&[0, 1], 0.01, 0.5),
            test_rig.animated(0.03, 0.5, 0.5),
            test_rig.animated(0.03, 0.5, 0.6),
            test_rig.playing(&[0, 1], 0.01, 0.5).posed(),
        ]
    };
    nine().into_iter().chain(nine()).collect()
}

#[test]
fn only_identical_inputs_share_and_a_copy_has_the_same_bits() {
    let test_rigs = [TestRig::new(6, 1), TestRig::new(5, 2)];
    let (mut characters, mut singles) = (make_characters(&test_rigs), make_characters(&test_rigs));
    let mut batch = batch(|options| options.sharing = Sharing::Copy);
    for _ in 0..2 {
        assert!(bits(&run(&mut batch, &mut characters, 7)) == bits(&run_singly(&mut singles, 7)));
        assert_eq!((batch.report().evaluated, batch.report().shared), (10, 8));
    }
}

#[test]
fn a_reference_leaves_the_palette_alone_and_names_the_one_to_draw_with() {
    let test_rigs = [TestRig::new(6, 1), TestRig::new(5, 2)];
    let mut batch = batch(|options| options.sharing = Sharing::Refer);
    let (palettes, expected) = (
        run(&mut batch, &mut make_characters(&test_rigs), 6),
        run_singly(&mut make_characters(&test_rigs), 6),
    );
    for index in 0..18 {
        let owner = batch.palette_of(index);
        assert_eq!(owner, if index == 17 { 17 } else { index % 9 });
        assert_eq!(palettes[owner * 6..][..6], expected[index * 6..][..6]);
        assert_eq!(palettes[index * 6] == BLANK, owner != index);
    }
}
