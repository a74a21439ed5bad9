#[path = "../animator/fixtures.rs"]
mod fixtures;

use crate::counting::allocator_calls;
use crate::synthetic::{Random, playhead_at, rest_pose};
use fixtures::{DOLLS, animator, both_graphs, drive, graph, test_rig};
use lissom::animator::*;
use lissom::constraints::{Constraints, ConstraintsOptions};
use lissom::ffi::{self, ls_status};
use lissom::glam::Vec3;
use lissom::*;

#[test]
fn ticks_poses_checkpoints_and_captures_from_the_first_frame() {
    std::sync::LazyLock::force(&DOLLS);
    for (rig, text) in both_graphs() {
        let (mut animator, mut pose, mut random) = (animator(&graph(&rig, text)), rest_pose(&rig), Random(1));
        let (mut stack, mut bytes) =
            (Constraints::new(&rig, ConstraintsOptions::default()).unwrap(), [0; 4096]);
        // The capture fills up on the way.
        animator.start_capture(1 << 15).unwrap();
        let mut frame = |number: u32| -> Result<()> {
            drive(&mut animator, &mut random);
            animator.evaluate(&mut pose, Some(&mut stack))?;
            animator.interpolate(0.5, &mut pose)?;
            animator.current_state(1)?;
            if number.is_multiple_of(10) {
                let size = animator.save_state(Some(&stack), &mut bytes)?;
                animator.restore_state(Some(&mut stack), &bytes[..size])?;
            }
            Ok(())
        };
        assert_eq!(allocator_calls(|| (0..1000).try_for_each(&mut frame).unwrap()), 0);
        assert!(animator.capture().unwrap().is_cut_short());
    }
}

#[test]
fn a_graph_without_scratch_memory_and_a_refused_tick() {
    let rig = test_rig();
    let text = "parameter x float 0.4\nclip a\nevent e 0.5\nstate s blend1d x\npoint a 0\npoint b 1";
    let (mut animator, mut pose) = (animator(&graph(&rig, text)), rest_pose(&rig));
    let calls = allocator_calls(|| {
        animator
            .play(0, Handover::Cut, None)
            .and(animator.tick(3.0))
            .and(animator.evaluate(&mut pose, None))
            .unwrap();
        assert!(matches!(animator.tick(1e6), Err(Error::EventOverflow { .. })));
    });
    assert_eq!(calls, 0);
}

#[test]
fn pose_operations_by_hand() {
    let rig = test_rig();
    let delta = rig.clips()[0].to_additive(&rig, AdditiveReference::Rest).unwrap();
    let [a, b, delta] = [&rig.clips()[0], &rig.clips()[1], &delta].map(|clip| playhead_at(&rig, clip, 0.2));
    let (mut pose, mut other, mut mask) = (rest_pose(&rig), rest_pose(&rig), Mask::new(&rig));
    let (mut mixer, mut inertializer) = (Mixer::new(&rig).unwrap(), Inertializer::new(&rig));
    let mirror = Mirror::new(&rig, &[(2, 3)], Vec3::X).unwrap();
    let input = ffi::ls_blend_input {
        struct_size: size_of::<ffi::ls_blend_input>() as u32,
        weight: 1.0,
        playhead: &raw const a,
        pose: std::ptr::null(),
        mask: std::ptr::null(),
        curve_values: std::ptr::null(),
        curve_count: 0,
    };
    let mut frame = || -> Result<()> {
        mask.set_subtree(1, 0.8, 1)?;
        #[allow(unsafe_code, reason = "the C ABI takes pointers")]
        // SAFETY: each pointer is to a live value, and the count is the array's.
        let status = unsafe { ffi::ls_mixer_blend(Some(&mut mixer), &raw mut other, [input; 3].as_ptr(), 3) };
        assert_eq!(status, ls_status::LS_OK);
        mixer.blend(&mut pose, &[BlendInput::new(&a, 1.0).masked(&mask), BlendInput::new(&other, 2.0)])?;
        mixer.layer(&mut pose, BlendInput::new(&b, 0.5).masked(&mask), LayerMode::ModelSpace)?;
        mixer.layer(&mut pose, BlendInput::new(&delta, 0.5), LayerMode::Additive)?;
        pose.mirror(&mirror)?;
        inertializer.start(0.2)?;
        (0..2).try_for_each(|_| inertializer.apply(&mut pose, 0.01))?;
        other.copy_from(&pose)
    };
    assert_eq!(allocator_calls(|| (0..3).try_for_each(|_| frame()).unwrap()), 0);
}
