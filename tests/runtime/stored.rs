//! Clips as bytes.

use crate::levels::assert_same_bits;
use crate::synthetic::{ARM, Random, arm, playhead_at, pose_at, swing};
use crate::{assert_degrees, assert_near, locals};
use lissom::glam::{Quat, Vec3};
use lissom::*;
use std::sync::Arc;

/// Packed and constant channels with a curve and an event; then the same with steps and a spline, so all raw.
fn samples() -> [Arc<Clip>; 2] {
    let mut clip = swing(&[0.0, 0.5, 1.0], &[0.0, 40.0, 10.0]);
    clip.translations(0, Keys::new([0.0, 1.0], [Vec3::ZERO, Vec3::Y]))
        .rotations(1, Keys::constant(Quat::from_rotation_x(1.0)))
        .curve("blink", Keys::new([0.0, 2.0], [0.0, 1.0]));
    let packed = clip.build().unwrap();
    clip.scales(1, Keys::new([0.0, 1.0], [Vec3::ONE, Vec3::NEG_ONE]).with_interpolation(Interpolation::Step))
        .translations(1, Keys::cubic([0.0, 1.0], [Vec3::X, Vec3::Y], [[Vec3::Z; 2]; 2]));
    let mut notes = ClipNotes::default();
    notes.events.push(ClipEvent::new("step", 0.25));
    [packed, clip.build().unwrap()].map(|clip| clip.with_notes(notes.clone()).unwrap())
}

#[test]
fn a_clip_comes_back_with_its_bits_curves_and_notes() {
    let big = Random(5).rig(40);
    let motion = Random(5).motion(&big, 9, 30.0, 0.4).build().unwrap();
    for (rig, clip) in samples().map(|clip| (arm(), clip)).into_iter().chain([(big, motion)]) {
        let bytes = clip.to_bytes(&rig);
        let back = Clip::from_bytes(&bytes, &rig).unwrap();
        assert_eq!(
            (back.name(), back.duration(), back.notes()),
            (clip.name(), clip.duration(), clip.notes())
        );
        assert!(back.curve_names().eq(clip.curve_names()));
        for time in [0.0, 0.11, 0.9, 2.0] {
            assert_eq!(locals(&pose_at(&rig, &back, time)), locals(&pose_at(&rig, &clip, time)));
        }
        let [before, after] = [&clip, &back].map(|clip| clip.bind(rig.skeleton()));
        assert!(before.undriven_rig_joints().eq(after.undriven_rig_joints()));
        assert_eq!(before.is_packed(), after.is_packed());
        assert_eq!(back.to_bytes(&rig), bytes);
    }
    let (back, mut blink) = (Clip::from_bytes(&samples()[0].to_bytes(&arm()), &arm()).unwrap(), [0.0]);
    back.sample_curves(0.5, &mut blink).unwrap();
    assert_eq!(blink, [0.25]);
}

/// A stored clip keeps its constants apart from the rest pose, and the sampler puts them in their lanes.
#[test]
fn constants_reach_their_joints_at_every_level() {
    let mut random = Random(9);
    for joints in [1, 7, 16, 17, 67, 140] {
        let rig = random.rig(joints);
        let [from, to] = [0.0, 0.3].map(|moving_share| {
            let clip = random.motion(&rig, 3, 30.0, moving_share).build().unwrap();
            let back = Clip::from_bytes(&clip.to_bytes(&rig), &rig).unwrap();
            assert_eq!(
                locals(&pose_at(&rig, &back, 0.04)),
                locals(&pose_at(&rig, &clip, 0.04)),
                "{joints} joints"
            );
            playhead_at(&rig, &back, 0.04)
        });
        assert_same_bits(&rig, &from, &to);
    }
}

#[test]
fn an_additive_clip_comes_back_as_deltas() {
    let rig = arm();
    let deltas = samples()[0].to_additive(&rig, AdditiveReference::Rest).unwrap();
    let bytes = deltas.to_bytes(&rig);
    let back = Clip::from_bytes(&bytes, &rig).unwrap();
    assert!(back.is_additive());
    assert_eq!(back.to_bytes(&rig), bytes);
}

/// Written out from the description of version 1, which must stay readable.
#[test]
fn bytes_put_together_by_hand_play() {
    let field = |origin: f32, step: &[u8], width: u8| [&origin.to_le_bytes(), step, &[width]].concat();
    // The high halves of 0.125 and 0.25, 0x3e00 and 0x3e80, as variable-length integers.
    let (eighth, quarter, still) = ([0x80, 0x7c], [0x80, 0x7d], field(0.0, &[0], 0));
    let parts: &[&[u8]] = &[
        &[1, 1, b'a'],
        &1f64.to_le_bytes(),
        &[0, 0, 0, 0],
        &[0f64.to_le_bytes(), 1f64.to_le_bytes()].concat(),
        &[1, 3],
        // The shoulder's translation is packed, and so is its rotation.
        &[&[3, 0], &*field(1.0, &quarter, 5), &still, &still].concat(),
        &[&[3, 3], &*still, &still, &field(0.0, &eighth, 4), &[0]].concat(),
        // The elbow's translation differs from rest in Y. The hand has no keys.
        &[2, 0b010, 1, 1, 0, 0, 0],
        &[&[1], &7f32.to_le_bytes()[..], &[0, 0, 0]].concat(),
        // Two frames of nine bits: 0 and 0, then 20 and 2.
        &[0, 0, 20 | 2 << 5, 0],
    ];
    let rig = arm();
    let clip = Clip::from_bytes(&parts.concat(), &rig).unwrap();
    assert!(clip.joint_paths().eq(ARM[..2].iter().copied()));
    let pose = pose_at(&rig, &clip, 0.5);
    assert_near(locals(&pose)[0].translation, [3.5, 0.0, 0.0]);
    assert_near(locals(&pose)[1].translation, [1.0, 7.0, 0.0]);
    // A coordinate is the tangent of a quarter of the angle.
    assert_degrees(&pose, 2.0 * 0.25f32.atan().to_degrees());
}

#[test]
fn a_newer_version_and_another_rig_are_named() {
    let mut bytes = samples()[0].to_bytes(&arm());
    let refusal = Clip::from_bytes(&bytes, &Random(1).rig(4)).unwrap_err().to_string();
    assert!(refusal.contains("stored for 3 joints, but the rig has 4"), "{refusal}");
    bytes[0] = 3;
    assert!(Clip::from_bytes(&bytes, &arm()).unwrap_err().to_string().contains("version 3"));
}

#[test]
fn bytes_cut_short_are_refused_and_changed_ones_are_refused_or_play() {
    let (rig, mut played) = (arm(), 0);
    for bytes in samples().map(|clip| clip.to_bytes(&rig)) {
        assert!(Clip::from_bytes(&[&bytes[..], &[0]].concat(), &rig).is_err());
        for at in 0..bytes.len() {
            assert!(Clip::from_bytes(&bytes[..at], &rig).is_err(), "cut at {at}");
            for changed in [0, 0x7f, 0xff, bytes[at] ^ 1, bytes[at] ^ 0x10] {
                let mut bytes = bytes.clone();
                bytes[at] = changed;
                let Some(clip) = Clip::from_bytes(&bytes, &rig).ok().filter(|clip| !clip.is_additive())
                else {
                    continue;
                };
                for local in locals(&pose_at(&rig, &clip, 0.7)) {
                    assert!(local.translation.is_finite() && local.rotation.is_finite(), "{changed} at {at}");
                }
                played += 1;
                if played % 50 == 0 && clip.bind(rig.skeleton()).is_packed() {
                    let playhead = playhead_at(&rig, &clip, 0.3);
                    assert_same_bits(&rig, &playhead, &playhead);
                }
            }
        }
    }
    assert!(played > 100);
}
