//! Project settings for raw motion capture.

use crate::bodies::{Body, PLAIN, bone, figure};
use crate::temp_project::TempProject;
use crate::{assert_near, place, play, with_clips};
use lissom::glam::{Quat, Vec3};
use lissom::*;

/// A body with its hips at the origin at rest, as in a BVH file. In `march` each foot lifts by 20 cm and lands again:
/// the left from 0.2 to 0.6 s, and the right from 1.0 to 1.4 s.
fn marching() -> TempProject {
    let rig = figure(
        ["l", "r"],
        "hips - 0 0 0; spine hips 0 .2 0; head spine 0 .6 0
         thigh_? hips .1 -.05 0; calf_? thigh_? .1 -.45 .016; foot_? calf_? .1 -.85 0; ball_? foot_? .1 -.93 .14",
    );
    let clip = |name: &str, height: f32, lift: f32| {
        let mut clip = ClipBuilder::new(name, &["hips", "hips/thigh_l", "hips/thigh_r"]);
        clip.translations(0, Keys::new([0.0, 2.0], [Vec3::Y * height; 2]));
        for (joint, x, start) in [(1, 0.1, 0.2), (2, -0.1, 1.0)] {
            let places = [0.0, lift, lift, 0.0].map(|lift| Vec3::new(x, lift - 0.05, 0.0));
            clip.translations(joint, Keys::new([0.0, 0.05, 0.35, 0.4].map(|time| start + time), places));
        }
        clip.keep_exact_keys(true).build().unwrap()
    };
    let clips = [clip("march", 0.95, 0.2), clip("stand", 0.95, 0.0), clip("fly", 2.0, 0.2)];
    TempProject::new(&with_clips(&rig, &clips))
}

#[test]
fn footfalls_are_found_on_a_rig_whose_rest_pose_is_below_the_floor() {
    let rig = marching().rig("skip\nclip march\n keep\n footfalls");
    let [left, right] = &rig.clips()[0].notes().markers[..] else { panic!("{:?}", rig.clips()[0].notes()) };
    assert_eq!([&*left.name, &*right.name], ["left", "right"]);
    assert!((left.time - 0.6).abs() < 0.03 && (right.time - 1.4).abs() < 0.03, "{left:?} {right:?}");
}

#[test]
fn a_clip_without_footfalls_gets_a_warning() {
    let (_, warnings) = marching().cook_with_warnings("footfalls", &Default::default());
    let [stand, fly] = &warnings[..] else { panic!("{warnings:?}") };
    assert_eq!([stand.code, fly.code], [WarningCode::NoFootfalls; 2]);
    assert_eq!(stand.message, "clip 'stand' has no footfalls, because no foot takes a step");
    assert!(
        fly.message.starts_with("clip 'fly' has no footfalls, because no foot comes to rest on the floor")
    );
}

/// `cross` starts at (3, -4) facing +X, and goes 2 m that way. `joint` carries it.
fn crossing(body: Body, joint: &str) -> TempProject {
    let (rig, mut clip) = (body.rig(), ClipBuilder::new("cross", &[joint]));
    let at_rest = crate::placed(&crate::synthetic::rest_pose(&rig), joint);
    let local = rig.skeleton().rest_pose()[rig.skeleton().find_joint(joint).unwrap()].to_affine();
    let key = |x: f32| {
        let moved = glam::Affine3A::from_rotation_translation(
            Quat::from_rotation_y(90f32.to_radians()),
            Vec3::new(x, 0.0, -4.0),
        );
        (local * at_rest.inverse() * moved * at_rest).to_scale_rotation_translation()
    };
    clip.translations(0, Keys::new([0.0, 1.0], [key(3.0).2, key(5.0).2]));
    clip.rotations(0, Keys::constant(key(3.0).1.normalize()));
    TempProject::new(&with_clips(&rig, &[clip.keep_exact_keys(true).build().unwrap()]))
}

#[test]
fn a_recentred_clip_starts_where_the_rest_pose_stands() {
    let odd = Body { is_odd: true, ..PLAIN };
    for (body, joint, root_travel) in [(PLAIN, "Root/Hips", 0.0), (odd, "Root/Hips", 0.0), (odd, "Root", 1.0)]
    {
        let folder = crossing(body, joint);
        let pose = play(&folder.rig("recentre"), "cross", 0.5);
        assert_near(place(&pose, "LeftHand"), [0.8, 1.4, 1.0], 1e-3);
        assert_near(place(&pose, "Root"), Vec3::Z * root_travel, 1e-3);

        let pose = play(&folder.rig("trim 0.25 end\nrecentre keep_heading"), "cross", 0.5);
        assert_near(place(&pose, "Hips"), [1.0, 0.95, 0.0], 1e-3);
        assert_near(bone(&pose, "LeftArm", "LeftHand"), Vec3::NEG_Z * 0.6, 1e-3);

        // Root motion turns with it, whether it is extracted now or was before.
        let extracted = TempProject::new(&folder.rig("root_motion planar"));
        for rig in [folder.rig("root_motion planar\nrecentre"), extracted.rig("recentre")] {
            assert_near(place(&play(&rig, "cross", 1.0), "LeftHand"), [0.8, 1.4, 0.0], 1e-3);
            let track = rig.clips()[0].notes().root_motion.as_ref().unwrap();
            assert_near(track.at(1.0).translation.as_vec3(), Vec3::Z * 2.0, 1e-3);
            assert_near(track.pivot().with_y(0.0), Vec3::ZERO, 1e-3);
        }
    }
}

#[test]
fn a_loose_foot_is_recentred_with_the_body() {
    let rig = figure(["l", "r"], "hips - 0 1 0; spine hips 0 1.5 0; ik_foot - .1 0 0");
    let mut clip = ClipBuilder::new("wait", &["hips", "ik_foot"]);
    clip.translations(0, Keys::constant(Vec3::new(5.0, 1.0, 0.0)));
    clip.translations(1, Keys::constant(Vec3::new(5.1, 0.0, 0.3)));
    let rig = TempProject::new(&with_clips(&rig, &[clip.build().unwrap()])).rig("recentre");
    assert_near(place(&play(&rig, "wait", 0.0), "ik_foot"), [0.1, 0.0, 0.3], 1e-4);
}

#[cfg(all(feature = "export", feature = "gltf"))]
#[test]
fn a_character_a_hundred_times_too_large_gets_a_warning() {
    let warnings = |rig: &Rig, scale: f64, unit: Option<f64>| {
        let (mut scaled, mut options, mut warnings) =
            (RigOptions::default(), LoadOptions::default(), Vec::new());
        (scaled.metres_per_unit, options.metres_per_unit) = (scale, unit);
        let rig = Rig::new(rig.skeleton().clone(), scaled).unwrap();
        let bytes = &export::to_bytes(&rig, export::Format::Glb, &Default::default(), &mut drop).unwrap();
        Rig::load(Source::Memory { name: "a.glb", bytes }, &options, &mut |it| warnings.push(it)).unwrap();
        warnings
    };
    // Its hands are 1.6 m apart.
    let [warning] = &warnings(&PLAIN.rig(), 100.0, None)[..] else { panic!("there should be one warning") };
    assert_eq!(warning.code, WarningCode::ImplausibleSize);
    assert!(warning.message.contains("measures 160 m") && warning.message.contains("and 0.01 would"));
    assert_eq!(warnings(&PLAIN.rig(), 5.0, None), []);
    assert_eq!(warnings(&PLAIN.rig(), 100.0, Some(1.0)), []);
    // A crane is no character.
    assert_eq!(warnings(&crate::synthetic::arm(), 100.0, None), []);
}
