//! Retargeting a pose, and sending it.

use crate::counting::allocator_calls;
use crate::synthetic::{rest_pose, rig};
use lissom::glam::Vec3;
use lissom::{JointMap, JointRole, PoseEncoding, Retargeter, Transform};

#[test]
fn retargeting_encoding_and_decoding_allocate_nothing() {
    let legs = ["l", "r"].map(|side| {
        ["thigh_?", "thigh_?/shin_?", "thigh_?/shin_?/foot_?"]
            .map(|path| format!("hips/{}", path.replace('?', side)))
    });
    let paths = [&["hips".to_owned()], legs.as_flattened()].concat();
    let [source, target] =
        [0.4, 0.3].map(|bone| rig(&paths, &[Transform::from_translation(Vec3::new(0.0, -bone, 0.01)); 7]));
    let map = JointMap::guess(&source, &target);
    assert_eq!(map.pairs.iter().filter(|pair| pair.role == JointRole::Foot).count(), 2);
    let mut retargeter = Retargeter::new(&source, &target, &map, Default::default()).unwrap();
    let (from, mut to, mut bytes) = (rest_pose(&source), rest_pose(&target), [0; 256]);
    let calls = allocator_calls(|| {
        retargeter.pose(&from, &mut to).unwrap();
        let size = to.encode(&PoseEncoding::default(), &mut bytes).unwrap();
        to.decode(&bytes[..size]).unwrap();
    });
    assert_eq!(calls, 0);
}
