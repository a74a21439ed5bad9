//! Motion matching databases, cooked from raw takes that are made of the mannequin's walk.

use crate::package::with_checksum;
use crate::synthetic::Random;
use crate::temp_project::TempProject;
use crate::{assert_error_contains, assert_near, open, place, play, with_clips};
use lissom::animator::{Animator, AnimatorOptions, Movement};
use lissom::glam::{Quat, Vec3};
use lissom::matching::{Database, Feature, SearchOptions};
use lissom::*;
use std::sync::{Arc, LazyLock};

const SPEED: f32 = 1.3;
/// In radians a second, to the left.
const TURN_RATE: f32 = 0.5;
const FIRST_HEADING: f32 = 2.0;
const FLOOR: f32 = 0.04;

static MANNEQUIN: LazyLock<Arc<Rig>> = LazyLock::new(|| {
    let mut options = LoadOptions::default();
    (options.skip_meshes, options.keep_exact_keys) = (true, true);
    Rig::load(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/mannequin.usda"), &options, &mut drop).unwrap()
});

/// Where a performer on a circle is after so many seconds, from the origin and facing +Z.
fn along_arc(seconds: f32) -> Vec3 {
    let (sine, cosine) = (TURN_RATE * seconds).sin_cos();
    Vec3::new(1.0 - cosine, 0.0, sine) * (SPEED / TURN_RATE)
}

/// As a studio delivers it: a T-pose in frame 0, the travel in the hips, and a floor that is off. From the frame `cut`
/// on, it is 5 m away.
fn raw_take(name: &str, frames: usize, cut: usize) -> Arc<Clip> {
    let (skeleton, joint) = (MANNEQUIN.skeleton(), |name| MANNEQUIN.skeleton().find_joint(name).unwrap());
    let pose = |frame: usize| {
        let time = frame as f32 / 30.0;
        let mut locals: Vec<_> =
            play(&MANNEQUIN, "walk", (frame % 32) as f64 / 30.0).local_transforms().collect();
        if frame == 0 {
            locals = skeleton.rest_pose().into();
            locals[joint("upper_arm_l")].rotation = Quat::from_rotation_z(std::f32::consts::FRAC_PI_2);
            locals[joint("upper_arm_r")].rotation = Quat::from_rotation_z(-std::f32::consts::FRAC_PI_2);
        }
        let (hips, turn) =
            (&mut locals[joint("pelvis")], Quat::from_rotation_y(FIRST_HEADING + TURN_RATE * time));
        let origin = Vec3::new(if frame < cut { 3.0 } else { 8.0 }, FLOOR, -2.0);
        hips.translation =
            origin + Quat::from_rotation_y(FIRST_HEADING) * along_arc(time) + turn * hips.translation;
        hips.rotation = turn * hips.rotation;
        locals
    };
    let poses: Vec<_> = (0..frames).map(pose).collect();
    let times: Arc<[f64]> = (0..frames).map(|frame| frame as f64 / 30.0).collect();
    let mut clip = ClipBuilder::new(name, &Vec::from_iter(skeleton.joint_paths()));
    for joint in 0..skeleton.joint_count() {
        clip.translations(
            joint,
            Keys::new(times.clone(), Vec::from_iter(poses.iter().map(|it| it[joint].translation))),
        );
        clip.rotations(
            joint,
            Keys::new(times.clone(), Vec::from_iter(poses.iter().map(|it| it[joint].rotation))),
        );
    }
    clip.build().unwrap()
}

fn studio() -> TempProject {
    let takes =
        [raw_take("arc", 76, usize::MAX), raw_take("<torn>", 61, 31), raw_take("blip", 6, usize::MAX)];
    TempProject::new(&with_clips(&MANNEQUIN, &takes))
}

fn features(database: &Database, frame: usize) -> Vec<f32> {
    let mut features = vec![0.0; database.feature_count()];
    database.features(frame, &mut features).unwrap();
    features
}

fn best(database: &Database, query: &[f32]) -> usize {
    database.search(query, &SearchOptions::default()).unwrap().unwrap().frame
}

#[test]
fn a_raw_take_gets_a_root_loses_its_t_pose_and_is_mirrored() {
    let cooked = studio().cook("skip\nclip arc\nkeep\ndatabase walks").unwrap();
    let (rig, report) = (open(&cooked.package).unwrap(), &cooked.report.databases[0]);
    let database = rig.find_database(Some("walks")).unwrap();
    assert_eq!(report.notes, ["'arc' loses its first 0.03 s, as calibration"]);
    assert_eq!((database.frame_count(), database.locate(75).unwrap()), (150, ("arc mirrored", 0.0)));

    // The motion in the world is that of the source, on the floor.
    let source = with_clips(&MANNEQUIN, &[raw_take("arc", 76, usize::MAX)]);
    let root = rig.find_clip("arc").unwrap().notes().root_motion.as_ref().unwrap().at(1.0);
    for joint in ["foot_l", "hand_r", "head"] {
        let shown =
            (root.translation + root.rotation * place(&play(&rig, "arc", 1.0), joint).as_dvec3()).as_vec3();
        assert_near(shown, place(&play(&source, "arc", 31.0 / 30.0), joint) - Vec3::Y * FLOOR, 4e-3);
    }
    for (frame, side) in [(25, 1.0), (100, -1.0)] {
        let features = features(database, frame);
        for (third, seconds) in [1.0 / 3.0, 2.0 / 3.0, 1.0].into_iter().enumerate() {
            let [position, facing] = [15, 21]
                .map(|at| Vec3::new(features[at + 2 * third] * side, 0.0, features[at + 2 * third + 1]));
            assert_near(position, along_arc(seconds), 0.04);
            assert_near(facing, Quat::from_rotation_y(TURN_RATE * seconds) * Vec3::Z, 0.04);
        }
    }
    // Half a second before the end, the trajectory goes on and the frame can be chosen.
    assert!((features(database, 60)[20] - along_arc(1.0).z).abs() < 0.1);
    let mut candidates = [Default::default(); 4];
    database.candidates(&features(database, 60), &SearchOptions::default(), &mut candidates).unwrap();
    assert!(candidates.iter().any(|it| it.frame.abs_diff(60) <= 1), "{candidates:?}");

    assert!(report.gaps.contains(&"standing still".into()) && report.gaps.contains(&"going back".into()));
    assert!(!report.gaps.iter().any(|gap| gap.contains("on the move")), "{:?}", report.gaps);
    assert!(report.usual_speeds.unwrap().iter().all(|speed| (speed - SPEED).abs() < 0.05));
    // The added setup has the legs, and cooking the package again keeps everything.
    assert_eq!(rig.setup(None).unwrap().parts().legs.len(), 2);
    let again = TempProject::new(&rig);
    assert_eq!(again.rig("").databases().len(), 1);
    assert_eq!(again.rig("database walks").databases()[0].frame_count(), 150);
}

#[test]
fn ranges_tag_bias_and_exclude_and_the_report_says_what_is_never_chosen() {
    let project = "skip\nclip *r*\nkeep\nclip blip\nkeep\nclip run\nskip\ndatabase walks\nmirror false\n\
                   range arc 0.5 1 exclude\nrange arc 1 end tag late,left\nrange \"<torn>\" bias 50";
    let cooked = studio().cook(project).unwrap();
    let (rig, report) = (open(&cooked.package).unwrap(), &cooked.report.databases[0]);
    let database = &rig.databases()[0];
    // Of the source's frames, 1 to 14 and 31 to 75 are left, and 1 to 60 of the other take.
    assert_eq!(database.frame_count(), 14 + 45 + 60);
    assert_eq!(Vec::from_iter(database.tags()), ["late", "left"]);
    let mut options = SearchOptions::default();
    options.tags.required = database.find_tag("left").unwrap();
    assert!((14..59).contains(&database.search(&features(database, 3), &options).unwrap().unwrap().frame));
    assert!(
        database.explain(&features(database, 60), 60).unwrap().bias >= 50.0
            && best(database, &features(database, 60)) < 59
    );

    let notes = report.notes.join("\n");
    assert!(
        notes.contains("'<torn>' has a cut at 1.03 s") && notes.contains("'blip' is left out"),
        "{notes}"
    );
    let unchosen = Vec::from_iter(report.unchosen.iter().map(|it| (&*it.clip, &*it.cause, &*it.rival)));
    assert_eq!(unchosen, [("<torn>", "bias", "arc"); 2]);
    // The winner is at a frame of the source that is not excluded.
    for frame in report.unchosen.iter().map(|it| it.rival_seconds * 30.0) {
        assert!((frame - frame.round()).abs() < 1e-3 && matches!(frame.round() as u32, 1..=14 | 31..=75));
    }
    assert!(
        report
            .to_string()
            .contains(&format!("to 'arc' at {:.2} s by bias", report.unchosen[0].rival_seconds))
    );
    assert!(
        cooked.report.plot().contains("Never chosen: '&lt;torn&gt;' ")
            && !cooked.report.plot().contains("<torn>")
    );
}

#[test]
fn a_rig_that_faces_another_axis_runs_with_a_schema_that_looks_back() {
    let mut options = RigOptions::default();
    options.node_transform = glam::DMat4::from_rotation_y(std::f64::consts::FRAC_PI_2);
    let rig = with_clips(&Rig::new(MANNEQUIN.skeleton().clone(), options).unwrap(), MANNEQUIN.clips());
    let project = "skip\nclip walk\nkeep\nclip idle\nkeep\ndatabase walks\nposition hand_l weight 0.1\nvelocity foot_r\n\
                   trajectory -0.5 0.5 1\nfacing weight 0";
    let rig = TempProject::new(&rig).rig(project);
    let database = &rig.databases()[0];
    assert_eq!(
        Vec::from_iter(database.channels().iter().map(|it| &*it.name)),
        ["position hand_l", "velocity foot_r", "trajectory"]
    );
    assert_near(database.forward(), Vec3::X, 1e-6);

    let mut animator = Animator::new(&rig.graph(None).unwrap(), AnimatorOptions::default()).unwrap();
    animator.set_movement(&Movement::at_velocity(Vec3::NEG_Z * SPEED)).unwrap();
    (0..240).for_each(|_| animator.tick(1.0 / 60.0).unwrap());
    assert_near(animator.location().translation.as_vec3(), Vec3::NEG_Z * SPEED * 3.7, 0.1);
    assert_near(animator.location().rotation.as_quat() * Vec3::X, Vec3::NEG_Z, 0.03);
    let mut query = [0.0; 12];
    animator.match_query(&mut query).unwrap();
    assert_near(Vec3::new(query[6], query[8], query[10]), Vec3::new(-0.5, 0.5, 1.0) * SPEED, 0.06);
}

#[test]
fn a_left_handed_rig_faces_the_way_of_its_toes() {
    let mut options = RigOptions::default();
    options.node_transform = glam::DMat4::from_scale(glam::DVec3::new(1.0, 1.0, -1.0));
    let rig =
        with_clips(&Rig::new(MANNEQUIN.skeleton().clone(), options).unwrap(), &[raw_take("arc", 40, 99)]);
    let rig = TempProject::new(&rig).rig("database walks\nmirror false");
    assert_near(rig.databases()[0].forward(), Vec3::NEG_Z, 1e-6);
    let ahead = features(&rig.databases()[0], 12);
    assert_near(Vec3::new(ahead[15], 0.0, -ahead[16]), along_arc(1.0 / 3.0), 0.04);
}

#[test]
fn a_faulty_database_names_its_line_and_its_cause() {
    let folder = TempProject::new(&MANNEQUIN);
    for (lines, cause) in [
        (
            "position foot_l weight 0\ntrajectory weight 0\nfacing weight 0",
            "line 1: the schema of database 'd' is empty",
        ),
        ("range walk exclude", "line 1: database 'd' is empty"),
        ("range run bias 1", "line 2: there is no clip of the database named 'run'"),
        ("range walk 5 6 exclude", "starts after its clip ends, at 1.07 s"),
        ("range walk 1 0.5 exclude", "before its end"),
        ("range walk", "expected one of tag, bias, exclude"),
        ("velocity tail", "line 2: there is no joint named 'tail'"),
        ("facing 9", "a time from -1 to 5"),
        (&"trajectory 1 2 3 4\n".repeat(6), "69 floats"),
        ("database d", "there already is a database 'd'"),
        ("database e swim", "line 2: there is no clip named 'swim'"),
        ("database e from gone.bvh", "gone.bvh: file not found"),
    ] {
        assert_error_contains(folder.cook(&format!("database d walk\n{lines}")), cause);
    }
    assert_error_contains(folder.cook("mirror true"), "must follow a `database` line");
    assert_error_contains(
        TempProject::new(&crate::synthetic::arm()).cook("database d"),
        "no legs were found",
    );
}

#[test]
fn the_search_equals_brute_force_at_every_level_and_ties_go_to_the_lowest_frame() {
    let mut random = Random(5);
    let usual = [(Feature::Position(0), 1.0), (Feature::Velocity(0), 0.5), (Feature::Position(1), 2.0)];
    for (count, times) in [(1, 1), (16, 2), (17, 9), (257, 27), (4200, 3)] {
        let schema = [&usual[..], &[(Feature::Trajectory(vec![1.0; times]), 1.5)]].concat();
        let width = 9 + 2 * times;
        // The second half repeats the first.
        let half: Vec<f32> =
            (0..width * usize::div_ceil(count, 2)).map(|_| random.between(-1.0, 1.0)).collect();
        let all = &half.repeat(2)[..width * count];
        let database = Database::from_features(&schema, all).unwrap();
        let scales = database.channels().iter().flat_map(|it| vec![it.scale(); it.feature.size()]);
        for trial in 0..12 {
            let query = Vec::from_iter(
                (0..width).map(|_| random.between(-1.0, 1.0) * if trial == 0 { 1e30 } else { 1.5 }),
            );
            let mut options = SearchOptions::default();
            let found = database.search(&query, &options).unwrap().unwrap();
            for (level, is_exhaustive) in
                SimdLevel::available().flat_map(|level| [(level, false), (level, true)])
            {
                (options.simd, options.is_exhaustive) = (Some(level), is_exhaustive);
                assert_eq!(database.search(&query, &options).unwrap(), Some(found), "{count} {level:?}");
            }
            assert!(found.frame < half.len() / width);
            // Rounding to 16 bits changes a distance by less than 0.05.
            let distance = |frame: &[f32]| {
                frame
                    .iter()
                    .zip(&query)
                    .zip(scales.clone())
                    .map(|((a, b), scale)| ((a - b) * scale).powi(2))
                    .sum::<f32>()
                    .sqrt()
            };
            let least = half.chunks(width).map(distance).fold(f32::MAX, f32::min);
            let own = distance(&half[found.frame * width..][..width]);
            assert!(
                trial == 0 || count == 1 || own - least < 0.05 && (found.cost.sqrt() - own).abs() < 0.05,
                "{count} {own} {least}"
            );
        }
    }
    assert_error_contains(Database::from_features(&[], &[]), "the schema is empty");
    assert_error_contains(Database::from_features(&usual, &[0.0; 10]), "whole frames");
}

const FIXTURE: &[u8] = include_bytes!("../fixtures/database.lsr");

/// Walks for a second, and returns where it ends.
fn walk(rig: &Arc<Rig>) -> Result<Vec3> {
    let mut animator = Animator::new(&rig.graph(None)?, AnimatorOptions::default())?;
    animator.set_movement(&Movement::at_velocity(Vec3::Z * SPEED))?;
    (0..10).try_for_each(|_| animator.tick(0.1))?;
    animator.match_candidates(&mut [Default::default(); 2])?;
    Ok(animator.location().translation.as_vec3())
}

#[test]
fn a_stored_database_stays_readable() {
    let rig = open(FIXTURE).unwrap();
    let database = rig.find_database(Some("walks")).unwrap();
    assert_eq!(
        (database.frame_count(), database.find_tag("slow"), database.feature_count()),
        (32, Ok(1), 27)
    );
    assert!((features(database, 7)[20] - SPEED).abs() < 0.01);
    assert_eq!(best(database, &features(database, 7)), 7);
    assert!(walk(&rig).unwrap().z > 0.5);
    assert_eq!(rig.to_package().unwrap(), FIXTURE);
}

#[test]
fn a_damaged_database_is_refused_or_safe_to_play() {
    let (start, mut refused) = (FIXTURE.windows(4).rposition(|tag| tag == b"mmdb").unwrap(), 0);
    // The axes and the features in the middle are plain numbers, so fewer of their bytes are tried.
    let is_tried = |at: &usize| at - start < 400 || at.is_multiple_of(7);
    for at in (start..FIXTURE.len()).filter(is_tried) {
        let mut changed = FIXTURE.to_vec();
        changed[at] = [0xff, 0, changed[at] ^ 0x40][at % 3];
        refused += usize::from(open(&with_checksum(changed)).and_then(|rig| walk(&rig)).is_err());
    }
    assert!(refused > 200, "{refused}");
}

#[test]
fn a_damaged_checkpoint_is_refused_or_safe_to_play() {
    let rig = open(FIXTURE).unwrap();
    let mut animator = Animator::new(&rig.graph(None).unwrap(), AnimatorOptions::default()).unwrap();
    animator.set_movement(&Movement::at_velocity(Vec3::X)).and_then(|()| animator.tick(0.3)).unwrap();
    let (mut saved, mut refused) = (vec![0; animator.largest_state_size()], 0);
    let size = animator.save_state(None, &mut saved).unwrap();
    for at in 0..size {
        let mut changed = saved[..size].to_vec();
        changed[at] ^= [0x7f, 0x80, 1][at % 3];
        refused += usize::from(animator.restore_state(None, &changed).is_err());
        animator.tick(0.2).and_then(|()| animator.match_candidates(&mut [Default::default()])).unwrap();
    }
    assert!(refused > 20, "{refused}");
}
