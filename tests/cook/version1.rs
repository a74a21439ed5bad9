//! A package of version 1, which every later Lissom must read as this one does.

use crate::synthetic::{playhead_at, rest_pose};
use crate::{assert_near, open, place, play};
use lissom::glam::{Quat, Vec3};
use lissom::*;

#[test]
fn its_rig_and_mesh_are_read() {
    let rig = open(include_bytes!("../fixtures/version1.lsr")).unwrap();
    assert!(rig.skeleton().joint_paths().eq(["Shoulder", "Shoulder/Hand"]));
    assert_near(place(&rest_pose(&rig), "Hand"), [2.0, 1.0, 0.0], 0.0);
    assert_eq!((rig.default_clip().unwrap().name(), rig.meshes().len()), ("arm", 2));

    let (mut skin, mut places) = (Skin::new(&rig, SkinOptions::default()).unwrap(), [Vec3::ZERO; 3]);
    assert_eq!((rig.meshes()[1].triangles(), rig.meshes()[1].uvs()[1].x), (&[[0, 1, 2]][..], 1.0));
    skin.update(&mut play(&rig, "arm", 0.5), &[0.5]).unwrap();
    skin.vertices(1, SkinFrame::Current, Some(&mut places), None).unwrap();
    assert_near(places[2], [0.0, 3.0, 0.5], 2e-4);
    let bounds = skin.bounds(1, SkinFrame::Current).unwrap();
    assert!(bounds.max.y >= 2.999 && bounds.max.y < 3.1, "{bounds:?}");
}

#[test]
fn its_packed_raw_and_additive_clips_play() {
    let rig = open(include_bytes!("../fixtures/version1.lsr")).unwrap();
    assert_near(place(&play(&rig, "arm", 0.25), "Hand"), [2f32.sqrt(), 1.0 + 2f32.sqrt(), 0.0], 1e-4);
    // The shoulder has grown by a quarter, and the hand has risen by 0.1.
    assert_near(place(&play(&rig, "grow", 0.25), "Hand"), [2.5, 1.125, 0.0], 1e-4);
    // The shoulder has stepped to 2, and flat tangents give 27/32 of the hand's way.
    assert_near(place(&play(&rig, "jump", 0.75), "Hand"), [2.0, 2.0, 27.0 / 32.0], 1e-4);

    let (mut pose, delta) = (rest_pose(&rig), playhead_at(&rig, rig.find_clip("delta").unwrap(), 0.5));
    Mixer::new(&rig).unwrap().layer(&mut pose, BlendInput::new(&delta, 1.0), LayerMode::Additive).unwrap();
    assert!(
        pose.local_transform(0).unwrap().rotation.angle_between(Quat::from_rotation_z(90f32.to_radians()))
            < 1e-3
    );
}

#[test]
fn its_curves_notes_setup_and_graph_are_read() {
    let rig = open(include_bytes!("../fixtures/version1.lsr")).unwrap();
    let (clip, mut bulge) = (rig.find_clip("arm").unwrap(), [0.0]);
    clip.sample_curves(0.25, &mut bulge).unwrap();
    let ClipNotes { events, markers, root_motion, .. } = clip.notes();
    assert_eq!((bulge, markers), ([0.25], &vec![Marker::new("top", 0.5)]));
    assert_eq!(
        (&*events[0].name, events[0].time, events[0].value, events[0].is_cosmetic),
        ("hit", 0.75, 2.0, true)
    );
    assert_near(root_motion.as_ref().unwrap().at(0.5).translation.as_vec3(), [0.0, 0.0, 1.5], 1e-6);

    let setup = rig.setup(Some("body")).unwrap();
    assert_eq!((setup.parts().limits.len(), setup.find_shape("fist")), (1, Some(0)));
    assert_eq!(rig.graph(None).unwrap().states().collect::<Vec<_>>(), [(0, "wave")]);
}

#[test]
fn writing_it_again_gives_the_same_bytes() {
    let bytes = include_bytes!("../fixtures/version1.lsr");
    assert!(open(bytes).unwrap().to_package().unwrap() == bytes);
}
