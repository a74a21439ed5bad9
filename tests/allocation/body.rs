//! Full-body IK, springs, driven joints and a ragdoll.

use crate::counting::allocator_calls;
use crate::synthetic::{self, rest_pose};
use lissom::constraints::*;
use lissom::glam::{Affine3A, Vec3};
use lissom::ik::{Chain, Effector, Method, SolveOptions};

const SETUP: &str = "full-body balance 1 feet Elbow
    shape upper capsule 0.1 0.5 on Shoulder
    shape fist box 0.2 0.2 0.2 on Hand
    ragdoll
    twist Hand onto Elbow 0.5
    spring Elbow tip 0.2 collide upper";

#[test]
fn the_whole_body_allocates_nothing() {
    let rig = synthetic::arm();
    let (setup, mut pose) = (Setup::parse(Some(&rig), None, SETUP).unwrap(), rest_pose(&rig));
    let (mut stack, mut chain) = (Constraints::new(&rig, Default::default()).unwrap(), Chain::new(2));
    stack.set_setup(Some(setup.clone())).unwrap();
    chain.method = Method::FullBody;
    let (mut saved, mut weight) = ([0; 8192], 0.0);
    let calls = allocator_calls(|| {
        stack.add_goal(&Goal::position(chain, Frame::Character, Vec3::ONE)).unwrap();
        for frame in 0..100 {
            stack.set_world(Affine3A::from_translation(Vec3::Z * 0.1 * frame as f32)).unwrap();
            stack.set_spring_forces(Vec3::X, Some(Vec3::NEG_Y)).unwrap();
            stack.solve(&mut pose, 0.01).unwrap();
            let mut states = stack.ragdoll_states(BodySource::Shown).unwrap();
            let bodies = [(); 2]
                .map(|()| states.next().map(|it| BodyPose::new(it.position, it.rotation, 0.5)).unwrap());
            drop(states);
            stack.set_ragdoll(bodies.into_iter(), 0.1).unwrap();
            weight = stack.ragdoll_report(Some(&pose)).unwrap().weight;
            let size = stack.save_state(&mut saved).unwrap();
            stack.restore_state(&saved[..size]).unwrap();
            setup
                .full_body()
                .unwrap()
                .solve(&mut pose, &[Effector::at(2, Vec3::ONE)], SolveOptions::default())
                .unwrap();
        }
        stack.reset();
    });
    assert_eq!((calls, weight), (0, 0.5));
}
