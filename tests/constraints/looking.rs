//! A look-at keeps the head upright, and within its limits.

use crate::body::{CHEST, HEAD};
use crate::scene::*;
use lissom::constraints::*;
use lissom::glam::{Quat, Vec3};
use lissom::ik::{Chain, JointLimit, Limits};

/// Far away, so that the head's own movement does not matter. Angles are in degrees.
fn towards(yaw: f32, pitch: f32) -> Vec3 {
    let turn = Quat::from_rotation_y(yaw.to_radians()) * Quat::from_rotation_x(-pitch.to_radians());
    rest_position(HEAD) + turn * Vec3::Z * 500.0
}

fn look(yaw: f32, pitch: f32, change: impl FnOnce(&mut Sight)) -> Goal {
    let mut sight = Sight::new(Vec3::Z);
    change(&mut sight);
    Goal::new(GoalKind::Aim(sight), Chain::between(CHEST, HEAD), Frame::World, towards(yaw, pitch))
}

/// Yaw, pitch and roll in degrees.
fn angles(rotation: Quat) -> Vec3 {
    let (forward, side) = (rotation * Vec3::Z, rotation * Vec3::X);
    Vec3::new(forward.x.atan2(forward.z), forward.y.asin(), side.y.asin()).map(f32::to_degrees)
}

#[track_caller]
fn assert_looks(scene: &Scene, yaw: f32, pitch: f32) {
    let found = angles(scene.placement(HEAD).1);
    assert!(found.abs_diff_eq(Vec3::new(yaw, pitch, 0.0), 0.3), "{found}, and not {yaw} and {pitch}");
}

#[test]
fn it_turns_about_the_up_axis_and_then_nods() {
    for (yaw, pitch) in [(40.0, 0.0), (90.0, 30.0), (-150.0, -20.0), (175.0, 10.0)] {
        assert_looks(&Scene::settled(&look(yaw, pitch, |_| {})), yaw, pitch);
    }
}

#[test]
fn a_target_behind_does_not_turn_the_face_to_the_floor() {
    let head = angles(Scene::settled(&look(170.0, -15.0, |sight| sight.max_angle = 1.2)).placement(HEAD).1);
    assert!(head.x > 60.0 && head.y > -16.0 && head.z.abs() < 1.0, "{head}");
    let mut scene = Scene::new(&look(170.0, -15.0, |_| {}));
    let cones = [CHEST, HEAD].map(|joint| JointLimit::cone(joint, Vec3::Y, 0.5, -0.6, 0.6));
    scene.stack.set_limits(Some(Limits::new(scene.pose.rig(), &cones).unwrap())).unwrap();
    let head = angles(scene.play(60.0, 2.0, HEAD, |_, _| {})[120].1);
    assert!(head.x > 60.0 && head.y > -20.0 && head.z.abs() < 12.0, "{head}");
}

#[test]
fn a_somersault_does_not_spin_the_head() {
    let goal = look(5.0, 0.0, |sight| (sight.max_yaw, sight.max_pitch, sight.turn_speed) = (1.2, 0.7, 5.0));
    let (mut scene, rate) = (Scene::settled(&goal), 240.0);
    let path = scene.play(rate, 1.0, HEAD, |scene, time| {
        let mut root = scene.pose.local_transform(0).unwrap();
        root.rotation = Quat::from_rotation_x(6.0 * time);
        scene.pose.set_local_transform(0, &root).unwrap();
    });
    // The body's speed and the look-at's own add up to 11 radians a second, and levelling the head may double that.
    assert!(top_turn_speed(&path, rate) < 22.0, "{}", top_turn_speed(&path, rate));
}

#[test]
fn yaw_and_pitch_have_limits_of_their_own() {
    let limits =
        |sight: &mut Sight| (sight.max_yaw, sight.max_pitch) = (60f32.to_radians(), 20f32.to_radians());
    assert_looks(&Scene::settled(&look(100.0, 10.0, limits)), 60.0, 10.0);
    assert_looks(&Scene::settled(&look(-30.0, -50.0, limits)), -30.0, -20.0);
}

#[test]
fn it_gives_up_on_a_target_that_goes_behind_and_finds_it_again() {
    let goal = look(0.0, 0.0, |sight| {
        (sight.max_yaw, sight.give_up_angle) = (70f32.to_radians(), 120f32.to_radians())
    });
    let path = Scene::settled(&goal).play_without_pops(6.0, HEAD, |stack, goal, time| {
        stack.set_goal_target(goal, towards(55.0 * time, 0.0)).unwrap();
    });
    for (seconds, yaw) in [(1.0, 55.0), (2.0, 70.0), (3.3, 0.0), (5.1, -70.0), (6.0, -30.0)] {
        let found = angles(path[(seconds * 60.0) as usize].1).x;
        assert!((found - yaw).abs() < 0.5, "{found} after {seconds} s");
    }
}

#[test]
fn it_turns_no_faster_than_its_turn_speed() {
    for rate in [30.0, 240.0] {
        let mut scene = Scene::settled(&look(-45.0, 0.0, |sight| sight.turn_speed = 2.0));
        scene.stack.set_goal_target(scene.goal, towards(45.0, 0.0)).unwrap();
        let fastest = top_turn_speed(&scene.play(rate, 2.0, HEAD, |_, _| {}), rate);
        assert!(fastest > 1.5 && fastest < 2.02, "{fastest} radians a second");
        assert_looks(&scene, 45.0, 0.0);
    }
}

#[test]
fn a_target_that_crosses_behind_does_not_flip_the_head() {
    let mut scene = Scene::settled(&look(150.0, 0.0, |sight| sight.max_angle = 1.2));
    let path = scene.play_without_pops(3.0, HEAD, |stack, goal, time| {
        stack.set_goal_target(goal, towards(150.0 + 40.0 * time, 0.0)).unwrap();
    });
    assert!(angles(path[path.len() - 1].1).x < -60.0);
}
