//! The text of a setup: what each statement means, and the line that each fault names.

use crate::synthetic::{self, Random};
use lissom::constraints::*;
use lissom::glam::{Quat, Vec2, Vec3};
use lissom::ik::{EllipseProjection, Method, Pole};
use lissom::{Result, Rig};
use proptest::prelude::*;
use std::sync::Arc;

const EVERYTHING: &str = r#"# A comment.
limit Elbow hinge 0 0 1 -10 120 speed 360
limit Shoulder cone 1 0 0 60 twist -20 30 ellipse 80 40 centre 5 0 nearest
limit Hand euler x -10 -20 -30 10 20 30
shape "upper arm" capsule 0.1 0.8 on Shoulder at 0.5 0 0 turn 0 0 90 tags arm skin
coarse-lod 3
socket palm on Hand at 0.1 0 0 turn 0 90 0 slide -1 0 0 1 0 0
limb arm Shoulder Hand
leg only Hand heel 0.1 ball 0.2
footing max-drop 0.3 max-tilt 30 label paws
trajectory rub within 0.01 1
  key 0 at 0 0 0 uv 0 0
  key 1 at 1 0 0 turn 10 0 0
tag swing 0.5 end grip palm surface skin side 0.25 1 ramps 0.1 0.2 priority -2 lod 1 2 pole 0 0 1 metric trajectory rub
tag swing 1.5 0.5 aim Hand from Shoulder socket eye of partner spread 1 2 3 max-angle 45 deviation 1 2 3
tag swing 0 1 distance Hand method fabrik limb arm 0.5 range 0.1 0.2 weight 0.5
tag swing 0 1 position palm moves socket offset 0 0 0.3 provided ledge region 1 2 3
"#;

fn rig() -> Arc<Rig> {
    synthetic::arm().with_clips(&[synthetic::swing(&[0.0, 2.0], &[0.0, 90.0]).build().unwrap()], &mut drop)
}

fn parse(text: impl AsRef<[u8]>) -> Result<Arc<Setup>> {
    Setup::parse(Some(&rig()), None, text)
}

#[test]
fn every_statement_means_what_it_says() {
    let setup = parse(EVERYTHING).unwrap();
    let (parts, degrees) = (setup.parts(), f32::to_radians);
    let [elbow, shoulder, hand] = parts.limits[..] else { panic!() };
    assert_eq!((elbow.twist_max, elbow.max_speed), (degrees(120.0), degrees(360.0)));
    assert_eq!(
        (shoulder.swing, shoulder.projection),
        (Vec2::new(80.0, 40.0).map(degrees), EllipseProjection::Nearest)
    );
    assert_eq!(hand.swing, Vec2::new(20.0, 30.0).map(degrees));
    assert_eq!(
        (setup.find_shape("upper arm"), setup.find_shape("skin"), parts.coarse_lod),
        (Some(0), Some(0), 3)
    );
    assert!((parts.shapes[0].rotation * Vec3::Y).abs_diff_eq(Vec3::NEG_X, 1e-6));
    assert_eq!(
        (parts.legs[0].ball, parts.footing.max_drop, parts.footing.label),
        (Some(0.2), 0.3, "paws".into())
    );
    assert_eq!(setup.trajectory("rub").unwrap().key_counts(), [2, 1, 1]);

    let [place, facing, aim, distance, slide] = setup.tag_track("swing").unwrap().tags() else { panic!() };
    let point = SurfacePoint { shape: "skin".into(), face: Face::Side, uv: Vec2::new(0.25, 1.0) };
    assert_eq!((place.start, place.end, place.ramp_out), (0.5, 2.0, 0.2));
    assert_eq!(
        (place.goal.frame, place.goal.offset),
        (Frame::Surface { slot: Name::NONE, point }, Vec3::X * 0.1)
    );
    assert_eq!(
        (place.goal.priority, place.goal.max_lod, place.goal.pole),
        (-2, 2, Some(Pole::Direction(Vec3::Z)))
    );
    assert!(facing.goal.target.rotation.abs_diff_eq(Quat::from_rotation_y(degrees(-90.0)), 1e-6));
    assert!(matches!(aim.goal.kind, GoalKind::Aim(sight) if sight.spread[..4] == [1.0, 2.0, 3.0, 0.0]));
    assert_eq!(
        (aim.goal.frame, distance.goal.chain.method),
        (Frame::socket("partner", "eye"), Method::Fabrik)
    );
    assert_eq!(slide.goal.subject, Subject::Socket("palm".into()));
    assert!(slide.goal.offset.abs_diff_eq(Vec3::Z * 0.3, 1e-6));
}

#[test]
fn a_later_setup_replaces_parts_of_the_same_name() {
    let base = parse(EVERYTHING).unwrap();
    let wider =
        Setup::parse(Some(&rig()), Some(&base), "shape hand sphere 1\nshape \"upper arm\" sphere 2").unwrap();
    let solids: Vec<_> = wider.shapes(0).iter().map(|shape| shape.solid).collect();
    assert_eq!(solids, [2.0, 1.0].map(|radius| Solid::Sphere { radius }));
    assert_eq!((wider.parts().footing.max_drop, wider.tag_track("swing").unwrap().tags().len()), (0.3, 5));
}

#[test]
fn each_fault_names_its_line_and_cause() {
    for (text, cause) in [
        ("shpae a sphere 1", "expected one of limit, shape"),
        ("shape a sphere 1,5", "with no comma"),
        ("shape a sphere -1", "shape 'a': a shape's size must be positive"),
        ("shape a sphere 1 on Knee", "no joint named 'Knee'"),
        ("shape a sphere 1 at 0 0 0 at 1 1 1", "give only one"),
        ("shape ball box 1 1 1", "there already is a shape 'ball'"),
        ("limit Elbow hinge 0 0 1 0 400", "±180 degrees"),
        ("limit Elbow hinge 0 0 0 0 90", "the axis has no length"),
        ("socket a slide -1 0 0 1 0 0", "on a joint"),
        ("limb a Hand Shoulder", "limb 'a'"),
        ("leg a Elbow", "leg 'a'"),
        ("footing plant-height 1", "at least the plant height"),
        ("key 0 at 0 0 0", "under a trajectory"),
        ("tag run 0 1 position Hand", "no clip named 'run'"),
        ("tag swing 0 9 position Hand", "within its clip"),
        ("tag swing 0 1 position Hand surface ball top 0 0", "the faces of shape 'ball' are: side"),
        ("tag swing 0 1 position Hand socket grip", "no socket named 'grip'"),
        ("tag swing 0 1 position Hand tolerance 5", "but found 'tolerance'"),
        ("tag swing 0 1 position Hand weight 2", "from 0 to 1"),
    ] {
        let message = parse(format!("shape ball sphere 1\r\n\r\n{text}\r\n# More.")).unwrap_err().to_string();
        assert!(message.starts_with("line 3: ") && message.contains(cause), "{text}: {message}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn a_shuffled_word_gives_a_fault_or_a_setup_that_solves(seed: u64) {
        let (mut random, rig) = (Random(seed), rig());
        let mut words: Vec<&str> = EVERYTHING.split(' ').collect();
        let [from, to] = [(); 2].map(|()| random.between(0.0, words.len() as f32) as usize);
        words[to] = [words[from], "1e38", "-0", "1e-40", ""][random.between(0.0, 5.0) as usize];
        match Setup::parse(Some(&rig), None, words.join(" ")) {
            Err(error) => prop_assert!(error.to_string().starts_with("line "), "{error}"),
            Ok(setup) => {
                let (mut stack, mut pose) = (Constraints::new(&rig, Default::default()).unwrap(), synthetic::rest_pose(&rig));
                stack.set_setup(Some(setup.clone())).unwrap();
                stack.set_lod(1);
                stack.set_ground(0, Some(&GroundHit::new(Vec3::ZERO, Vec3::Y))).unwrap();
                stack.feed_tags_at(&setup.parts().tag_tracks[0], 0.75, 1.0).unwrap();
                stack.solve(&mut pose, 0.1).unwrap();
                prop_assert!(pose.local_transforms().all(|local| local.to_affine().is_finite()));
            }
        }
    }
}
