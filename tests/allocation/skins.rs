use crate::counting::allocator_calls;
use crate::meshes::{METHODS, scatter, skin_with, with_mesh};
use crate::synthetic::{Random, playhead_at, rest_pose};
use lissom::glam::Vec3;
use lissom::*;

#[test]
fn every_call_of_a_skin_from_the_first_frame_on() {
    let mut random = Random(1);
    let rig = with_mesh(&random.rig(9), &scatter(&mut random, 9, 8, 4, 0.0));
    let clip =
        random.motion(&rig, 4, 30.0, 0.5).curve("a", Keys::new([0.0, 0.1], [0.0, 1.0])).build().unwrap();
    let (playhead, mut pose) = (playhead_at(&rig, &clip, 0.03), rest_pose(&rig));
    for (level, method) in SimdLevel::available().flat_map(|level| METHODS.map(|method| (level, method))) {
        let mut skin = skin_with(&rig, Some(level), method);
        let mut frame = |frame: SkinFrame| -> Result<()> {
            let mut weights = [0.0; 2];
            rig.mix_blend_shapes(&playhead, &playhead, 0.5, &mut weights)?;
            skin.update(&mut pose, &weights)?;
            for palette in [Palette::Rig, Palette::Mesh(0)] {
                skin.matrices(palette, frame, &mut [[0.0; 16]; 9])?;
                skin.matrices_3x4(palette, frame, &mut [[0.0; 12]; 9])?;
                skin.dual_quaternions(palette, frame, &mut [[0.0; 8]; 9], Some(&mut [[0.0; 12]; 9]))?;
            }
            skin.target_weights(0, frame, &mut [0.0; 6])?;
            skin.bounds(0, frame)?;
            assert!(skin.bounds(1, frame).is_err());
            skin.vertices(0, frame, Some(&mut [Vec3::ZERO; 8]), Some(&mut [Vec3::ZERO; 8]))
        };
        let both = || [SkinFrame::Current, SkinFrame::Previous].into_iter().try_for_each(&mut frame).unwrap();
        assert_eq!(allocator_calls(both), 0, "{level}, {method:?}");
    }
}
