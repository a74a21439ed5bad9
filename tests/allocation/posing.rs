use crate::counting::allocator_calls;
use crate::synthetic::{Random, arm, playhead_at, pose_with, rest_pose, swing};
use lissom::ffi::{self, ls_status};
use lissom::glam::Affine3A;
use lissom::*;

/// Every per-frame call, from the first frame on, with packed and exact keys.
fn calls_in_frames(joints: usize, frames: u32, simd: Option<SimdLevel>, blend: RotationBlend) -> usize {
    let mut random = Random(1);
    let (rig, twin) = (Random(2).rig(joints), Random(2).rig(joints));
    let mut playheads = [(&rig, false), (&rig, false), (&rig, true), (&twin, false)].map(|(rig, exact)| {
        let mut clip = random.motion(rig, 4, 30.0, 0.5);
        let clip = clip.curve("blink", Keys::new([0.0, 0.1], [0.0, 1.0])).keep_exact_keys(exact).build();
        Playhead::new(rig, &clip.unwrap(), PlayheadOptions::default()).unwrap()
    });
    let (mut pose, mut props) = (pose_with(&rig, simd, blend), Attachments::new(&rig, 1).unwrap());
    let (mut full, mut short) = (vec![[0.0; 16]; joints], vec![[0.0; 12]; joints]);
    let mut mask = Mask::new(&rig);
    mask.set_subtree(1, 1.0, 0).unwrap();
    let mut frame = |number: u32| -> Result<()> {
        playheads.iter_mut().try_for_each(|playhead| playhead.advance(1.0 / 60.0))?;
        playheads[1].seek(f64::from(number) * 0.37)?;
        let other = &playheads[1 + number as usize % 3];
        other.clip().sample_curves(other.time(), &mut [0.0])?;
        pose.set_rest();
        pose.set_local_transforms(rig.skeleton().rest_pose())?;
        pose.sample(other)?;
        pose.sample_masked(other, &mask)?;
        other.local_transform(&rig, 1)?;
        pose.blend(&playheads[0], other, 0.3)?;
        pose.set_local_transform(0, &pose.local_transform(1)?)?;
        pose.model_matrices(&mut full)?;
        pose.skinning_matrices(&mut full)?;
        pose.skinning_matrices_3x4(&mut short)?;
        let prop = props.add(&Attachment::new(Anchor::Joint(joints - 1)))?;
        props.world_transform(prop, &pose, &Affine3A::IDENTITY)?;
        props.remove(prop)
    };
    allocator_calls(|| (0..frames).try_for_each(&mut frame).unwrap())
}

#[test]
fn a_thousand_frames() {
    assert_eq!(calls_in_frames(20, 1000, None, RotationBlend::Nlerp), 0);
}

#[test]
fn every_level_and_blend_on_small_and_large_rigs() {
    for level in SimdLevel::available() {
        assert_eq!(calls_in_frames(20, 3, Some(level), RotationBlend::Slerp), 0, "{level}");
        assert_eq!(calls_in_frames(300, 3, Some(level), RotationBlend::Nlerp), 0, "{level}");
    }
}

#[test]
fn refused_calls_with_their_messages() {
    let mut pose = rest_pose(&Random(3).rig(5));
    let mut stranger = playhead_at(&arm(), &swing(&[0.0, 1.0], &[0.0, 9.0]).build().unwrap(), 0.0);
    let calls = allocator_calls(|| {
        let refusals = [
            ffi::ls_pose_set_sample(Some(&mut pose), None),
            ffi::ls_pose_set_sample(Some(&mut pose), Some(&stranger)),
            ffi::ls_playhead_advance(Some(&mut stranger), f64::NAN),
            ffi::ls_pose_set_local_transform(Some(&mut pose), 5, Some(&Transform::IDENTITY.into())),
        ];
        assert!(!refusals.contains(&ls_status::LS_OK));
        assert!(pose.skinning_matrices(&mut [[0.0; 16]]).is_err());
    });
    assert_eq!(calls, 0);
}
