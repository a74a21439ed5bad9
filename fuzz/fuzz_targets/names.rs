//! Any joint paths for a rig and a clip: no two clip joints share a rig joint, and a suggestion helps.

#![no_main]

use lissom::{Clip, ClipBuilder, NameRules, Skeleton, Transform};
use std::collections::HashSet;
use std::sync::Arc;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some((rig, clip)) = text.split_once(';') else { return };
    let [rig, clip] = [rig, clip].map(|list| list.split(',').collect::<Vec<_>>());
    let skeleton = Skeleton::new(&rig, &vec![Transform::IDENTITY; rig.len()], None, Default::default());
    let (Ok(skeleton), Ok(built)) = (skeleton.map(Arc::new), ClipBuilder::new("clip", &clip).build()) else {
        return;
    };
    let matched = |bound: &Clip| {
        let binding = bound.bind(&skeleton);
        let joints: Vec<usize> = (0..clip.len()).filter_map(|joint| binding.rig_joint(joint)).collect();
        assert_eq!(joints.iter().collect::<HashSet<_>>().len(), joints.len());
        joints.len()
    };
    let mut rules = NameRules::default();
    rules.map = vec![(clip[0].into(), rig[rig.len() - 1].into())];
    let mapped = built.with_name_rules(&rules);
    if let Some(suggested) = mapped.suggest_name_rules(&skeleton) {
        assert!(matched(&built.with_name_rules(&suggested)) > matched(&mapped));
    }
});
