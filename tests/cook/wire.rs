//! Rotations and poses for a network.

use crate::assert_error_contains;
use crate::synthetic::{Random, arm, rest_pose};
use lissom::glam::{Quat, Vec3};
use lissom::*;

fn degrees_between(a: Quat, b: Quat) -> f64 {
    let turn = a.as_dquat().normalize().inverse() * b.as_dquat().normalize();
    2.0 * turn.xyz().length().asin().to_degrees()
}

fn code(largest: u64, [a, b, c]: [u64; 3]) -> [u8; 6] {
    (largest | a << 2 | b << 17 | c << 32).to_le_bytes()[..6].try_into().unwrap()
}

#[test]
fn codes_are_as_documented() {
    assert_eq!(encode_rotation(Quat::IDENTITY), Ok(code(3, [16_383; 3])));
    assert_eq!(decode_rotation(code(3, [16_383; 3])), Ok(Quat::IDENTITY));
    // 0.6 is 13,901 steps of 1 / (16,383 * sqrt 2), and the sign is that which makes the largest positive.
    assert_eq!(encode_rotation(Quat::from_xyzw(0.0, -1.6, 0.0, 1.2)), Ok(code(1, [16_383, 16_383, 2482])));
}

#[test]
fn every_rotation_comes_back_within_the_promise() {
    let mut random = Random(1);
    for round in 0..40_000 {
        // Half lie where the components are equal, which is the worst case.
        let rotation = match round % 2 {
            0 => Quat::from_scaled_axis(random.vector(4.0)),
            _ => Quat::from_vec4((Vec3::new(0.5, -0.5, 0.5) + random.vector(2e-4)).extend(0.5)),
        };
        let back = decode_rotation(encode_rotation(rotation).unwrap()).unwrap();
        assert!(degrees_between(rotation, back) < 0.009 && back.is_normalized(), "{rotation}");
    }
}

#[test]
fn codes_that_no_rotation_gives_are_refused() {
    let spare_bit = code(3, [16_383, 16_383, 16_383 + (1 << 15)]);
    // A key out of range, a length above 1, and a "largest" component that is not.
    for bad in
        [spare_bit, code(3, [32_767, 16_383, 16_383]), code(0, [0; 3]), code(0, [30_000, 30_000, 16_383])]
    {
        assert_error_contains(decode_rotation(bad), "a rotation's code");
    }
    assert_error_contains(encode_rotation(Quat::NAN), "finite");
}

#[test]
fn a_pose_takes_only_the_bits_that_leave_rest() {
    let (mut pose, mut bytes) = (rest_pose(&arm()), [0; 64]);
    // A header of 24 bits, and 3 for each of 3 joints.
    assert_eq!(pose.encode(&PoseEncoding::default(), &mut bytes), Ok(5));
    let turned = Transform { rotation: Quat::from_rotation_z(1.0), ..Transform::from_translation(Vec3::X) };
    pose.set_local_transform(1, &turned).unwrap();
    assert_eq!(pose.encode(&PoseEncoding::default(), &mut bytes), Ok(10));
    assert_error_contains(pose.encode(&PoseEncoding::default(), &mut bytes[..9]), "10 are needed");
}

#[test]
fn poses_come_back_at_every_precision_and_damage_changes_nothing() {
    let mut random = Random(2);
    let rig = random.rig(21);
    let (mut sent, mut received, mut encoding) = (rest_pose(&rig), rest_pose(&rig), PoseEncoding::default());
    for bits in 6..=15 {
        sent.set_local_transforms(&Vec::from_iter((0..21).map(|_| random.transform()))).unwrap();
        let mut bytes = vec![0xff; PoseEncoding::most_bytes(&rig)];
        encoding.component_bits = bits;
        let size = sent.encode(&encoding, &mut bytes).unwrap();
        bytes.truncate(size);
        received.decode(&bytes).unwrap();
        for (sent, received) in sent.local_transforms().zip(received.local_transforms()) {
            assert_eq!((sent.translation, sent.scale), (received.translation, received.scale));
            assert!(degrees_between(sent.rotation, received.rotation) < 0.009 * f64::from(1 << (15 - bits)));
        }

        let before: Vec<_> = received.local_transforms().collect();
        assert!((0..size).step_by(7).all(|size| received.decode(&bytes[..size]).is_err()));
        assert_error_contains(received.decode(&[&bytes[..], &[0]].concat()), "followed by nothing");
        assert_error_contains(rest_pose(&arm()).decode(&bytes), "joints differ");
        bytes[3..].fill(0xff);
        assert_error_contains(received.decode(&bytes), "valid codes");
        assert!(received.local_transforms().eq(before));
    }
    encoding.component_bits = 16;
    assert_error_contains(sent.encode(&encoding, &mut []), "from 6 to 15");
}
