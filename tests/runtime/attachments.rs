use crate::assert_near;
use crate::synthetic::{Random, arm, pose_at, rest_pose, swing};
use lissom::glam::{Affine3A, Quat, Vec3};
use lissom::*;

fn hung(anchor: Anchor, offset: Vec3) -> Attachment {
    let mut attachment = Attachment::new(anchor);
    attachment.offset.translation = offset;
    attachment
}

#[test]
fn props_hang_from_joints_props_and_the_world() {
    let rig = arm();
    let pose = pose_at(&rig, &swing(&[0.0], &[90.0]).build().unwrap(), 0.0);
    let mut props = Attachments::new(&rig, 3).unwrap();
    let sword = props.add(&hung(Anchor::Joint(2), Vec3::X)).unwrap();
    let gem = props.add(&hung(Anchor::Attachment(sword), Vec3::Y)).unwrap();
    let world = Affine3A::from_translation(Vec3::Z * 10.0);
    let place = |props: &Attachments, id| props.world_transform(id, &pose, &world).unwrap().translation;
    assert_near(place(&props, sword), [0.0, 3.0, 10.0]);
    assert_near(place(&props, gem), [-1.0, 3.0, 10.0]);
    props.set(sword, &hung(Anchor::World, Vec3::X)).unwrap();
    assert_near(place(&props, gem), [1.0, 1.0, 0.0]);
}

#[test]
fn a_prop_follows_the_placement_and_can_leave_out_scale() {
    let mut options = RigOptions::default();
    (options.up_axis, options.metres_per_unit) = (UpAxis::Z, 0.5);
    let rig = Rig::new(arm().skeleton().clone(), options).unwrap();
    let (mut pose, mut props) = (rest_pose(&rig), Attachments::new(&rig, 2).unwrap());
    let grown = Transform { translation: Vec3::X, rotation: Quat::IDENTITY, scale: Vec3::new(2.0, 4.0, 6.0) };
    pose.set_local_transform(2, &grown).unwrap();
    for (inherit_scale, height) in [(true, 3.0), (false, 1.0)] {
        let mut attachment = hung(Anchor::Joint(2), Vec3::Z);
        attachment.inherit_scale = inherit_scale;
        let prop = props.add(&attachment).unwrap();
        let transform = props.world_transform(prop, &pose, &Affine3A::IDENTITY).unwrap();
        assert_near(transform.translation, [1.0, height, 0.0]);
        assert_near(transform.z_axis, [0.0, height, 0.0]);
    }
}

#[test]
fn misuse_is_refused_and_changes_nothing() {
    let rig = arm();
    let (mut props, held) = (Attachments::new(&rig, 2).unwrap(), hung(Anchor::Joint(2), Vec3::X));
    let sword = props.add(&held).unwrap();
    let gem = props.add(&Attachment::new(Anchor::Attachment(sword))).unwrap();
    assert!(matches!(props.add(&held), Err(Error::CapacityExceeded { .. })));
    assert!(matches!(props.remove(sword), Err(Error::InvalidArgument { .. })));
    let anchors = [Anchor::Attachment(gem), Anchor::Attachment(sword), Anchor::Joint(3)];
    for bad in anchors.map(Attachment::new).into_iter().chain([hung(Anchor::World, Vec3::NAN)]) {
        assert!(props.set(sword, &bad).is_err());
    }
    assert_eq!(props.get(sword), Ok(held));
    let stranger = rest_pose(&Random(1).rig(3));
    assert!(matches!(
        props.world_transform(gem, &stranger, &Affine3A::IDENTITY),
        Err(Error::WrongRig { .. })
    ));
    props.remove(gem).unwrap();
    props.add(&held).unwrap();
    assert!(matches!(props.get(gem), Err(Error::StaleHandle { .. })));
}

#[test]
fn a_chain_of_props_is_bounded_also_when_two_are_joined() {
    let mut props = Attachments::new(&arm(), 64).unwrap();
    let root = props.add(&Attachment::new(Anchor::World)).unwrap();
    let hang = |above, _| props.add(&Attachment::new(Anchor::Attachment(above))).unwrap();
    let tip = (1..Attachments::MAX_DEPTH).fold(root, hang);
    assert!(props.add(&Attachment::new(Anchor::Attachment(tip))).is_err());
    let other = props.add(&Attachment::new(Anchor::World)).unwrap();
    assert!(props.set(root, &Attachment::new(Anchor::Attachment(other))).is_err());
}
