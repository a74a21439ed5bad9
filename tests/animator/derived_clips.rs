//! Additive, mirrored and root motion clips.

use crate::synthetic::{ARM, Random, arm, playhead_at, pose_at, rig, swing};
use lissom::glam::{Affine3A, DMat4, DVec3, Quat, Vec3};
use lissom::*;

#[test]
fn a_delta_over_its_reference_gives_the_clip_back() {
    let mut random = Random(1);
    let rig = random.rig(12);
    let mut motion = |keys, rate| random.motion(&rig, keys, rate, 1.0).keep_exact_keys(true).build().unwrap();
    let (clip, other) = (motion(7, 30.0), motion(13, 30.0));
    let references = [
        (AdditiveReference::Rest, None),
        (AdditiveReference::Frame(&other, 0.15), Some(0.15)),
        (AdditiveReference::Clip(&other), Some(0.2)),
    ];
    for (reference, base_time) in references {
        let delta = playhead_at(&rig, &clip.to_additive(&rig, reference).unwrap(), 0.1);
        let mut pose = pose_at(&rig, &other, base_time.unwrap_or(0.0));
        base_time.is_none().then(|| pose.set_rest());
        Mixer::new(&rig)
            .unwrap()
            .layer(&mut pose, BlendInput::new(&delta, 1.0), LayerMode::Additive)
            .unwrap();
        for (actual, wanted) in pose.local_transforms().zip(pose_at(&rig, &clip, 0.1).local_transforms()) {
            assert!(actual.to_affine().abs_diff_eq(wanted.to_affine(), 1e-5), "{reference:?}");
        }
    }
}

#[test]
fn a_spline_keeps_its_shape_as_a_delta() {
    let (rig, mut clip) = (arm(), ClipBuilder::new("spline", &ARM));
    clip.translations(1, Keys::cubic([0.0, 1.0], [Vec3::X, Vec3::X * 2.0], [[Vec3::ZERO; 2]; 2]));
    let delta = clip.build().unwrap().to_additive(&rig, AdditiveReference::Rest).unwrap();
    let (mut pose, playhead) =
        (Pose::new(&rig, PoseOptions::default()).unwrap(), playhead_at(&rig, &delta, 0.25));
    Mixer::new(&rig).unwrap().layer(&mut pose, BlendInput::new(&playhead, 1.0), LayerMode::Additive).unwrap();
    assert!((pose.local_transform(1).unwrap().translation.x - (1.0 + 5.0 / 32.0)).abs() < 1e-3);
}

#[test]
fn root_motion_times_the_pose_is_the_original_in_any_units_and_axes() {
    let mut random = Random(2);
    let rest = [(); 3].map(|()| Transform { scale: Vec3::ONE, ..random.transform() });
    let mut options = RigOptions::default();
    (options.up_axis, options.metres_per_unit) = (UpAxis::Z, 0.01);
    options.node_transform = DMat4::from_scale(DVec3::new(-100.0, 100.0, 100.0));
    let rig =
        Rig::new(Skeleton::new(&ARM, &rest, None, SkeletonOptions::default()).unwrap(), options).unwrap();
    let mut clip = ClipBuilder::new("wander", &ARM);
    for joint in 0..2 {
        let keys = [(); 3].map(|()| random.transform());
        clip.translations(joint, Keys::new([0.0, 0.5, 1.0], keys.map(|key| key.translation)));
        clip.rotations(joint, Keys::new([0.0, 0.5, 1.0], keys.map(|key| key.rotation)));
    }
    let clip = clip.keep_exact_keys(true).build().unwrap();
    let placed =
        |clip, time, joint| rig.placement() * pose_at(&rig, clip, time).model_transform(joint).unwrap();
    let modes = [RootMode::Planar, RootMode::PlanarTranslation, RootMode::Full];
    let extracted = modes.map(|mode| clip.extract_root_motion(&rig, Some(1), mode).unwrap());
    for (mode, in_place) in modes.into_iter().zip(&extracted) {
        for time in [0.5, 1.0] {
            let root = in_place.notes().root_motion.as_ref().unwrap().at(time);
            let travelled: Affine3A = Transform::from(root).to_affine() * placed(in_place, time, 2);
            assert!(travelled.abs_diff_eq(placed(&clip, time, 2), 1e-5), "{mode:?}");
            let drift = placed(in_place, time, 1).translation - placed(&clip, 0.0, 1).translation;
            assert!(
                drift.x.abs().max(drift.z.abs()) < 1e-5 && (mode != RootMode::Full || drift.y.abs() < 1e-5)
            );
            assert!(mode == RootMode::Full || (root.rotation * DVec3::Y).abs_diff_eq(DVec3::Y, 1e-6));
        }
        assert!(
            in_place.extract_root_motion(&rig, None, mode).unwrap_err().to_string().contains("only once")
        );
    }
}

#[test]
fn a_mirror_works_whichever_way_the_joints_axes_point() {
    let mut random = Random(3);
    let paths = ["hips", "hips/a_l", "hips/a_l/b_l", "hips/a_r", "hips/a_r/b_r"];
    let places =
        [(0.0, 1.0), (0.2, 0.9), (0.5, 0.4), (-0.2, 0.9), (-0.5, 0.4)].map(|(x, y)| Vec3::new(x, y, 0.1));
    let mut model =
        places.map(|place| Affine3A::from_rotation_translation(random.transform().rotation, place));
    model[3] *= Affine3A::from_scale(Vec3::NEG_ONE);
    let parents = [Affine3A::IDENTITY, model[0], model[1], model[0], model[3]];
    let rest = [0, 1, 2, 3, 4].map(|joint| {
        let (scale, rotation, translation) =
            (parents[joint].inverse() * model[joint]).to_scale_rotation_translation();
        Transform { translation, rotation, scale }
    });
    let rig = rig(&paths, &rest);
    let pairs = Mirror::pairs_by_name(rig.skeleton(), "_l", "_r").unwrap();
    assert_eq!(pairs, [(1, 3), (2, 4)]);
    let mirror = Mirror::new(&rig, &pairs, Vec3::X).unwrap();

    let mut clip = ClipBuilder::new("pose", &paths);
    for joint in 0..5 {
        clip.rotations(joint, Keys::constant(Quat::from_scaled_axis(random.vector(2.0))));
        clip.translations(joint, Keys::constant(random.vector(1.0)));
    }
    let clip = clip.keep_exact_keys(true).build().unwrap();
    let (original, baked) = (pose_at(&rig, &clip, 0.0), pose_at(&rig, &clip.mirrored(&mirror).unwrap(), 0.0));
    let mut mirrored = pose_at(&rig, &clip, 0.0);
    mirrored.mirror(&mirror).unwrap();
    let flip = Affine3A::from_scale(Vec3::new(-1.0, 1.0, 1.0));
    for (joint, partner) in [0, 3, 4, 1, 2].into_iter().enumerate() {
        // What skinning does to one side, it does to the other in the mirror.
        let skin = |pose: &Pose, joint: usize| pose.model_transform(joint).unwrap() * model[joint].inverse();
        for pose in [&mirrored, &baked] {
            assert!(skin(pose, joint).abs_diff_eq(flip * skin(&original, partner) * flip, 2e-5), "{joint}");
        }
    }
    let refusal = |pairs: &[(usize, usize)]| Mirror::new(&rig, pairs, Vec3::X).unwrap_err().to_string();
    assert!(refusal(&[(2, 4)]).contains("their parents are not"));
    assert!(refusal(&[(1, 3), (1, 4)]).contains("'hips/a_l' is in two pairs"));
}

#[test]
fn notes_are_sorted_checked_and_kept_by_a_rig() {
    let (clip, mut notes) = (swing(&[0.0, 1.0], &[0.0, 90.0]).build().unwrap(), ClipNotes::default());
    notes.events = vec![ClipEvent::new("end", 1.0004), ClipEvent::new("b", 0.5), ClipEvent::new("a", 0.5)];
    let rig = arm().with_clips(&[clip.with_notes(notes.clone()).unwrap()], &mut |_| {});
    let events: Vec<_> =
        rig.clips()[0].notes().events.iter().map(|event| (&*event.name, event.time)).collect();
    assert_eq!(events, [("b", 0.5), ("a", 0.5), ("end", 1.0)]);
    notes.markers = vec![Marker::new("left", 0.0), Marker::new("right", 1.0)];
    assert!(clip.with_notes(notes.clone()).unwrap_err().to_string().contains("both at 0 s"));
    notes.events[0].time = 1.5;
    assert!(clip.with_notes(notes).unwrap_err().to_string().contains("event 'end' is at 1.5 s"));
}
