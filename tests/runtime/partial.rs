//! A mask or one joint of a clip, against the whole pose.

use crate::locals;
use crate::synthetic::{Random, arm, playhead_at, pose_with, rest_pose, rig, swing};
use lissom::*;

#[test]
fn a_mask_and_one_joint_equal_the_whole_pose_at_every_level() {
    let mut random = Random(11);
    let own = random.rig(70);
    let paths: Vec<_> = own.skeleton().joint_paths().collect();
    let twin = rig(&paths, &paths.iter().map(|_| random.transform()).collect::<Vec<_>>());
    let weight = |joint| if !(16..40).contains(&joint) && random.chance(0.4) { 0.3 } else { 0.0 };
    let weights: Vec<f32> = (0..paths.len()).map(weight).collect();
    let mut mask = Mask::new(&own);
    mask.set_weights(&weights).unwrap();
    for (bound_to, exact) in [(&own, false), (&own, true), (&twin, false)] {
        let clip = random.motion(bound_to, 4, 30.0, 0.5).keep_exact_keys(exact).build().unwrap();
        let playhead = playhead_at(bound_to, &clip, 0.043);
        for level in SimdLevel::available() {
            let [mut whole, mut part] = [(); 2].map(|()| pose_with(&own, Some(level), RotationBlend::Nlerp));
            whole.sample(&playhead).unwrap();
            part.sample_masked(&playhead, &mask).unwrap();
            for (joint, (whole, part)) in locals(&whole).into_iter().zip(locals(&part)).enumerate() {
                assert_eq!(playhead.local_transform(&own, joint), Ok(whole), "{level}");
                let rest = own.skeleton().rest_pose()[joint];
                assert_eq!(part, if weights[joint] > 0.0 { whole } else { rest }, "{level}");
            }
        }
    }
}

#[test]
fn a_joint_or_mask_of_another_rig_is_refused() {
    let (rig, other) = (arm(), Random(1).rig(3));
    let playhead = playhead_at(&rig, &swing(&[0.0, 1.0], &[0.0, 9.0]).build().unwrap(), 0.5);
    assert!(matches!(playhead.local_transform(&rig, 3), Err(Error::BadIndex { .. })));
    assert!(matches!(playhead.local_transform(&other, 0), Err(Error::ClipOfOtherRig { .. })));
    let refusal = rest_pose(&rig).sample_masked(&playhead, &Mask::new(&other));
    assert_eq!(refusal, Err(Error::WrongRig { what: "mask" }));
}
