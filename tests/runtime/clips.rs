use crate::synthetic::{ARM, arm, pose_at, swing};
use crate::{assert_degrees, assert_near, locals};
use lissom::glam::{Quat, Vec3};
use lissom::*;

#[test]
fn malformed_keys_are_refused_with_their_place() {
    let refuses = |expected: &str, add: fn(&mut ClipBuilder) -> &mut ClipBuilder| {
        let error = add(&mut ClipBuilder::new("bad", &ARM)).build().unwrap_err();
        assert!(matches!(&error, Error::MalformedClip { clip, .. } if clip == "bad"));
        assert!(error.to_string().contains(expected), "{error}");
    };
    refuses("'Shoulder/Elbow' has 1 values for 2 times", |clip| {
        clip.scales(1, Keys::new([0.0, 1.0], [Vec3::ONE]))
    });
    refuses("0 values for 0 times", |clip| clip.scales(1, Keys::new([], [])));
    refuses("value that is not finite at key 1", |clip| {
        clip.translations(0, Keys::new([0.0, 1.0], [Vec3::X, Vec3::NAN]))
    });
    refuses("time that is not finite at key 0", |clip| clip.curve("c", Keys::new([f64::NAN], [0.0])));
    refuses("fall from 1 to 0.5", |clip| clip.curve("c", Keys::new([0.0, 1.0, 0.5], [0.0; 3])));
    refuses("curve 'c' has a value", |clip| clip.curve("c", Keys::constant(f32::INFINITY)));
    refuses("is zero at key 0", |clip| clip.rotations(0, Keys::constant(Quat::from_array([0.0; 4]))));
    refuses("joint 3 of 3", |clip| clip.scales(3, Keys::constant(Vec3::ONE)));
    refuses("keys twice", |clip| clip.scales(0, Keys::constant(Vec3::X)).scales(0, Keys::constant(Vec3::Y)));
    refuses("'c' is listed twice", |clip| {
        clip.curve("c", Keys::constant(0.0)).curve("c", Keys::constant(1.0))
    });
    refuses("duration is not finite", |clip| clip.curve("c", Keys::new([f64::MIN, f64::MAX], [0.0; 2])));
}

#[test]
fn what_a_clip_lacks_stays_at_rest() {
    let rig = arm();
    for exact in [false, true] {
        let clip = swing(&[0.0, 1.0], &[0.0, 90.0]).keep_exact_keys(exact).build().unwrap();
        let pose = pose_at(&rig, &clip, 1.0);
        assert_eq!(locals(&pose)[1..], rig.skeleton().rest_pose()[1..]);
        assert_eq!(locals(&pose)[0].scale, Vec3::ONE);
        assert_near(pose.model_transform(2).unwrap().translation, [0.0, 2.0, 0.0]);
    }
    let empty = ClipBuilder::new("empty", &ARM).build().unwrap();
    assert_eq!(locals(&pose_at(&rig, &empty, 0.0)), rig.skeleton().rest_pose());
}

#[test]
fn time_runs_from_the_first_key_to_the_last_over_channels_and_curves() {
    let mut clip = swing(&[101.0, 102.0], &[10.0, 30.0]);
    let clip = clip.curve("smile", Keys::new([100.0, 104.0], [0.0, 1.0])).build().unwrap();
    assert_eq!(clip.duration(), 4.0);
    for (time, expected) in [(0.0, 10.0), (1.0, 10.0), (1.5, 20.0), (2.0, 30.0), (4.0, 30.0)] {
        assert_degrees(&pose_at(&arm(), &clip, time), expected);
    }
}

#[test]
fn curves_interpolate_step_and_clamp() {
    let mut clip = ClipBuilder::new("face", &[""; 0]);
    clip.curve("smile", Keys::new([0.0, 2.0], [0.0, 1.0])).curve("held", Keys::constant(7.0));
    clip.curve("blink", Keys::new([0.0, 1.0], [3.0, 5.0]).with_interpolation(Interpolation::Step));
    let clip = clip.build().unwrap();
    assert_eq!(clip.find_curve("blink"), Ok(2));
    assert!(matches!(clip.find_curve("frown"), Err(Error::NameNotFound { .. })));
    let mut values = [0.0; 3];
    for (time, expected) in
        [(-1.0, [0.0, 7.0, 3.0]), (0.5, [0.25, 7.0, 3.0]), (1.0, [0.5, 7.0, 5.0]), (9.0, [1.0, 7.0, 5.0])]
    {
        clip.sample_curves(time, &mut values).unwrap();
        assert_eq!(values, expected);
    }
    assert!(matches!(clip.sample_curves(0.0, &mut values[..2]), Err(Error::BufferTooSmall { .. })));
    assert!(matches!(clip.sample_curves(f64::NAN, &mut values), Err(Error::NotFinite { .. })));
    assert_eq!(values, [1.0, 7.0, 5.0]);
}

#[test]
fn rotation_keys_of_any_length_and_sign_take_the_short_arc() {
    let keys =
        Keys::new([0.0, 1.0], [Quat::IDENTITY * 3.0, Quat::from_rotation_z(40f32.to_radians()) * -0.5]);
    for exact in [false, true] {
        let clip = ClipBuilder::new("turn", &ARM).rotations(0, keys.clone()).keep_exact_keys(exact).build();
        assert_degrees(&pose_at(&arm(), &clip.unwrap(), 0.25), 10.0);
    }
}

#[test]
fn keys_at_the_ends_of_a_floats_range_interpolate_to_finite_values() {
    let keys = Keys::new([0.0, 1.0], [Vec3::X * -f32::MAX, Vec3::X * f32::MAX]);
    let clip = ClipBuilder::new("far", &ARM).translations(0, keys).build().unwrap();
    assert_eq!(locals(&pose_at(&arm(), &clip, 0.5))[0].translation, Vec3::ZERO);
}
