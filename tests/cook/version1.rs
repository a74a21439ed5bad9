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

/// How the file was made. Once version 1 is released, it must never be written again.
#[cfg(all(feature = "cook", feature = "usd"))]
#[test]
#[ignore = "it replaces the fixture"]
fn write_the_fixture() {
    let (folder, mut options) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/"), LoadOptions::default());
    (options.keep_exact_keys, options.convert) = (true, Some(Convention::default()));
    let rig = Rig::load(&format!("{folder}arm.usda"), &options, &mut drop).unwrap();

    let mut mesh =
        MeshBuilder::new("flag", [[0.0, 1.0, 0.0], [1.0, 2.0, 0.0], [2.0, 1.0, 0.0]].map(Vec3::from));
    (mesh.corners, mesh.uvs) =
        (vec![0, 1, 2], MeshAttribute::PerPoint(vec![glam::Vec2::ZERO, glam::Vec2::X, glam::Vec2::Y]));
    mesh.influences = Influences::PerPoint { count: 1, joints: vec![0, 0, 1], weights: vec![1.0; 3] };
    mesh.blend_shapes.push(BlendShapeKeys::new("Bulge", vec![ShapeTarget::new(1.0, [2], [Vec3::Z])]));

    let (paths, hand) = (["Shoulder", "Shoulder/Hand"], Vec3::X * 2.0);
    let [mut grow, mut jump] = ["grow", "jump"].map(|name| ClipBuilder::new(name, &paths));
    grow.scales(0, Keys::new([0.0, 1.0], [Vec3::ONE, Vec3::splat(2.0)]));
    grow.translations(1, Keys::new([0.0, 0.5, 1.0], [hand, hand + Vec3::Y * 0.2, hand]));
    jump.translations(
        0,
        Keys::new([0.0, 0.3], [Vec3::Y, Vec3::Y * 2.0]).with_interpolation(Interpolation::Step),
    );
    jump.translations(1, Keys::cubic([0.0, 1.0], [hand, hand + Vec3::Z], [[Vec3::ZERO; 2]; 2]));
    jump.rotations(1, Keys::constant(Quat::from_rotation_x(1.0)));
    let clips = [grow, jump].map(|mut clip| clip.keep_exact_keys(true).build().unwrap());

    let project = "setup body.setup\ngraph main.graph\nclip delta from arm\nadditive rest\n\
                   clip arm\nevent hit 0.75 value 2 cosmetic\nmarker top 0.5\ntravel 0 0 3";
    let setup = "limit Hand hinge 0 0 1 -90 90\nshape fist sphere 0.1 on Hand\n";
    let temp = crate::temp_project::TempProject::new(&crate::with_clips(
        &crate::meshes::with_mesh(&rig, &mesh),
        &clips,
    ));
    temp.write("body.setup", setup).write("main.graph", "layer base\n  state wave clip arm\n");
    temp.cook(project).unwrap().write(format!("{folder}version1.lsr").as_ref()).unwrap();
}
