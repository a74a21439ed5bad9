use lissom::glam::{DMat4, DVec3, Quat, Vec3};
use lissom::*;

fn build(paths: &[&str], bind: Option<&[DMat4]>, strict_parents: bool) -> Result<Skeleton> {
    let mut options = SkeletonOptions::default();
    options.strict_parents = strict_parents;
    Skeleton::new(paths, &vec![Transform::IDENTITY; paths.len()], bind, options)
}

#[test]
fn a_parent_is_the_nearest_listed_ancestor() {
    let paths = ["Hips", "Hips/Group/Spine", "Hips/Group/Spine/Head", "HipsProp", "Other/Root", "Hips/Leg"];
    let skeleton = build(&paths, None, false).unwrap();
    let parents: Vec<_> = (0..7).map(|joint| skeleton.parent(joint)).collect();
    assert_eq!(parents, [None, Some(0), Some(1), None, None, Some(0), None]);
    assert_eq!(build(&["/A", "/A/B"], None, true).unwrap().parent(1), Some(0));
}

#[test]
fn a_joint_is_found_by_path_or_unique_name() {
    let skeleton =
        build(&["Hand", "Hand/L", "Hand/L/Tip", "Hand/R", "Hand/R/Tip", "Hand/R/Hand"], None, true);
    let find = |name| skeleton.as_ref().unwrap().find_joint(name);
    assert_eq!([find("Hand/R/Tip"), find("R"), find("Hand")], [Ok(4), Ok(3), Ok(0)]);
    let (first, second) = ("Hand/L/Tip".into(), "Hand/R/Tip".into());
    assert_eq!(find("Tip"), Err(Error::AmbiguousJoint { name: "Tip".into(), first, second }));
    assert_eq!(find("R/Tip"), Err(Error::NameNotFound { what: "joint", name: "R/Tip".into() }));
}

#[test]
fn each_fault_is_a_distinct_error_that_names_the_joint() {
    let fault = |paths, bind, strict| build(paths, bind, strict).unwrap_err();
    let (joint, identity) = (|| String::from("A/B"), DMat4::IDENTITY);
    let flat = [identity, DMat4::from_scale(DVec3::new(1.0, 0.0, 1.0))];
    let (short, not_finite) = ([identity], [identity, DMat4::NAN]);
    assert_eq!(
        fault(&["A/B", "A"], None, false),
        Error::ParentAfterChild { joint: joint(), parent: "A".into() }
    );
    assert_eq!(fault(&["A/B"], None, true), Error::MissingParent { joint: joint(), parent: "A".into() });
    assert_eq!(fault(&["A", "A/B", "A/B"], None, false), Error::DuplicateJoint { joint: joint() });
    assert_eq!(
        fault(&["A", "A/B"], Some(&short), false),
        Error::CountMismatch { what: "bind transforms", joints: 2, found: 1, joint: joint() }
    );
    assert_eq!(fault(&["A", "A/B"], Some(&flat), false), Error::SingularBind { joint: joint() });
    assert_eq!(fault(&["A", "A/B"], Some(&not_finite), false), Error::SingularBind { joint: joint() });
}

#[test]
fn bad_rest_poses_paths_and_binds_are_refused() {
    let message = |rest: &[Transform]| {
        Skeleton::new(&["A", "A/B"], rest, None, SkeletonOptions::default()).unwrap_err().to_string()
    };
    let (good, zero) = (Transform::IDENTITY, Quat::from_array([0.0; 4]));
    for rest in [
        &[good][..],
        &[good, Transform::from_translation(Vec3::NAN)],
        &[good, Transform { rotation: zero, ..good }],
    ] {
        assert!(message(rest).contains("'A/B'"), "{}", message(rest));
    }
    let transposed = [DMat4::from_translation(DVec3::X).transpose()];
    assert!(build(&["A"], Some(&transposed), false).unwrap_err().to_string().contains("transposed"));
    assert!(matches!(build(&["A", ""], None, false), Err(Error::InvalidSkeleton(_))));
    let too_many = vec!["A"; Skeleton::MAX_JOINTS + 1];
    assert!(build(&too_many, None, false).unwrap_err().to_string().contains("65536 joints"));
}

#[test]
fn a_tiny_or_mirrored_bind_is_inverted() {
    let bind = DMat4::from_scale(DVec3::new(1e-6, -1e-6, 1e-6));
    let inverse = build(&["A"], Some(&[bind]), false).unwrap().inverse_binds()[0];
    assert!(inverse.abs_diff_eq(DMat4::from_scale(DVec3::new(1e6, -1e6, 1e6)), 1e-6));
}
