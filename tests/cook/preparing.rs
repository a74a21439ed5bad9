//! The project file, and the changes to motion that it asks for.

use crate::synthetic::{ARM, arm, playhead_at, swing};
use crate::temp_project::TempProject;
use crate::{assert_error_contains, assert_near, place, play, with_clips};
use lissom::glam::Vec3;
use lissom::*;

/// `swing` turns the arm by 90 degrees a second. `walk` turns it by 10, and carries it 2 m along Z.
fn temp_project() -> TempProject {
    let times: Vec<f64> = (0..=10).map(|key| f64::from(key) / 10.0).collect();
    let turning = |speed: f32| swing(&times, &Vec::from_iter(times.iter().map(|&time| time as f32 * speed)));
    let (mut swing, mut walk) = (turning(90.0), turning(10.0));
    swing.curve("grip", Keys::new([0.0, 1.0], [0.0, 1.0]));
    walk.translations(0, Keys::new([0.0, 1.0], [Vec3::ZERO, Vec3::Z * 2.0]));
    let [swing, walk] = [swing, walk].map(|mut clip| clip.keep_exact_keys(true).build().unwrap());
    TempProject::new(&with_clips(&arm(), &[swing, walk.with_name("walk").unwrap()]))
}

fn hand_at(degrees: f32) -> Vec3 {
    Vec3::new(degrees.to_radians().cos(), degrees.to_radians().sin(), 0.0) * 2.0
}

fn grip(clip: &Clip, time: f64) -> f32 {
    let mut value = [0.0];
    clip.sample_curves(time, &mut value).map(|()| value[0]).unwrap()
}

#[test]
fn nothing_changes_unless_it_is_asked_for() {
    let rig = temp_project().rig("");
    assert_near(place(&play(&rig, "walk", 1.0), "Hand"), hand_at(10.0) + Vec3::Z * 2.0, 1e-4);
    assert!(rig.clips().iter().all(|clip| *clip.notes() == ClipNotes::default() && clip.duration() == 1.0));
}

#[test]
fn a_trim_keeps_the_motion_between_its_times() {
    let rig = temp_project()
        .rig("skip\nclip part from swing\n trim 0.25 0.75\n event hit end\nclip swing\n keep\n trim 0.5 end");
    let part = rig.find_clip("part").unwrap();
    assert_near(place(&play(&rig, "part", 0.0), "Hand"), hand_at(22.5), 1e-4);
    assert_near(place(&play(&rig, "part", 0.5), "Hand"), hand_at(67.5), 1e-4);
    assert_near(place(&play(&rig, "swing", 0.0), "Hand"), hand_at(45.0), 1e-4);
    assert_eq!((part.duration(), grip(part, 0.25), part.notes().events[0].time), (0.5, 0.5, 0.5));
}

#[test]
fn a_project_authors_curves_in_the_trimmed_clip() {
    let rig = temp_project().rig("clip swing\n trim 0.5 end\n curve grip 0 4 0.25 2 end 3");
    let swing = rig.find_clip("swing").unwrap();
    // A curve is quantized to within a thousandth of its range.
    for (time, value) in [(0.125, 3.0), (0.375, 2.5)] {
        assert!((grip(swing, time) - value).abs() <= 2e-3, "{} at {time} s", grip(swing, time));
    }
}

#[test]
fn a_trim_cuts_steps_and_notes_too() {
    let mut clip = ClipBuilder::new("steps", &ARM);
    let steps =
        Keys::new([0.0, 1.0, 2.0], [Vec3::X, Vec3::Y, Vec3::Z]).with_interpolation(Interpolation::Step);
    let mut notes = ClipNotes::default();
    notes.events = vec![ClipEvent::new("early", 0.25), ClipEvent::new("late", 1.25)];
    notes.root_motion = Some(RootTrack::steady(Vec3::Z * 3.0, 2.0).unwrap());
    let clip = clip.translations(0, steps).build().unwrap().with_notes(notes).unwrap();
    let rig = with_clips(&arm(), &[clip.trimmed(&arm(), 0.5, 1.5).unwrap()]);
    assert_near(place(&play(&rig, "steps", 0.49), "Shoulder"), Vec3::X, 0.0);
    assert_near(place(&play(&rig, "steps", 1.0), "Shoulder"), Vec3::Y, 0.0);
    let notes = rig.clips()[0].notes();
    assert_eq!(notes.events, [ClipEvent::new("late", 0.75)]);
    assert_near(notes.root_motion.as_ref().unwrap().at(1.0).translation.as_vec3(), Vec3::Z * 3.0, 1e-6);
}

#[test]
fn a_loop_ends_where_it_starts_and_keeps_its_travel() {
    let cooked =
        temp_project().cook("clip walk\n loop 0.4\n root_motion translation\nclip swing\n loop").unwrap();
    let rig = crate::open(&cooked.package).unwrap();
    // Untouched up to 0.6 s; at 0.8 s half of the 10 degrees is taken back.
    for (time, degrees) in [(0.5, 5.0), (0.8, 3.0), (1.0, 0.0)] {
        assert_near(place(&play(&rig, "walk", time), "Hand"), hand_at(degrees), 1e-4);
    }
    let travel = rig.find_clip("walk").unwrap().notes().root_motion.as_ref().unwrap().at(1.0);
    assert_near(travel.translation.as_vec3(), Vec3::Z * 2.0, 1e-6);
    assert_eq!(grip(rig.find_clip("swing").unwrap(), 1.0), 0.0);
    assert!(cooked.report.clips[1].seam.as_ref().unwrap().distance <= 1e-4);
}

#[test]
fn an_additive_clip_holds_its_bound_over_its_base() {
    let folder = temp_project();
    for (reference, base_time) in [("clip walk", 0.55), ("frame walk 0.2", 0.2)] {
        let rig = folder.rig(&format!("clip swing\n additive {reference}"));
        let (mut pose, delta) = (play(&rig, "walk", base_time), playhead_at(&rig, &rig.clips()[0], 0.55));
        Mixer::new(&rig)
            .unwrap()
            .layer(&mut pose, BlendInput::new(&delta, 1.0), LayerMode::Additive)
            .unwrap();
        assert_near(place(&pose, "Hand"), hand_at(49.5) + Vec3::Z * 2.0 * base_time as f32, 2e-4);
    }
    let rig = folder.rig("clip *\n skip\nclip sw*g\n keep\n additive given\n over walk");
    assert!(rig.clips().len() == 1 && rig.clips()[0].is_additive());
}

#[test]
fn a_clip_s_own_profile_stands_above_the_caller_s_and_that_above_the_project_s() {
    let (folder, mut options) = (temp_project(), cook::CookOptions::default());
    let project = "profile hero\ndefault walk\nclip walk\n tolerance 0.5 mm";
    for (profile, shared) in [(None, 1e-5), (Some(cook::Profile::Crowd), 1e-3)] {
        options.profile = profile;
        let cooked = folder.cook_with(project, &options).unwrap();
        assert!(cooked.report.clips.iter().map(|clip| clip.tolerance).eq([shared, 5e-4]));
        assert_eq!(crate::open(&cooked.package).unwrap().default_clip().unwrap().name(), "walk");
    }
}

#[test]
fn a_fault_names_its_file_and_line() {
    let folder = temp_project();
    folder
        .write("bad.graph", "layer base\n state a clip run")
        .write("bad.setup", "\nshape a sphere 1 on Foot");
    for (project, fault) in [
        ("\nprofile best", "game.cook: line 2: expected one of hero, standard, crowd, but found 'best'"),
        ("trimm 0 1", "line 1: expected one of rig, clips, retarget"),
        (
            "tolerance 0,1",
            "line 1: expected a length in millimetres, but found '0,1': write numbers like 1.5",
        ),
        ("tolerance 0", "above zero"),
        ("clip run", "line 1: there is no clip named 'run'"),
        ("clip walk from swing", "line 1: there already is a clip 'walk'"),
        ("importance Foot 2", "line 1: there is no joint named 'Foot'"),
        (
            "clip walk\ntrim 0.5 2",
            "line 2: clip 'walk' is malformed: it lasts 1.000 s, so it has no part from 0.5 to 2 s",
        ),
        ("clip walk\nloop", "line 2: clip 'walk' is malformed: joint 'Shoulder' travels 2.00 m"),
        ("clip walk\nevent a 3\nevent b 0", "line 2: in clip 'walk', event 'a' is at 3 s"),
        ("clip walk\nadditive clip run", "line 2: there is no clip named 'run'"),
        ("clip walk\nover swing", "line 2: clip 'walk' is not additive"),
        ("clip walk\ncurve c 0 1 3 0", "line 2: clip 'walk' is malformed: the keys of curve 'c'"),
        ("clip walk\nfootfalls", "line 2: no legs were found"),
        ("default walk\nclip walk\nskip", "line 1: there is no clip named 'walk'"),
        ("clips gone.glb", "gone.glb: file not found"),
        ("rig other.glb", "line 2: there already is a rig"),
        ("retarget rig.lsr map bad.setup", "bad.setup: invalid joint map: line 2"),
        ("graph bad.graph", "bad.graph: line 2: there is no clip named 'run'"),
        ("setup bad.setup", "line 2: there is no joint named 'Foot'"),
    ] {
        assert_error_contains(folder.cook(project), fault);
    }
}

#[test]
fn a_project_is_read_as_windows_saves_it() {
    let (folder, text) = (temp_project(), "\u{feff}RIG \".\\\\rig.lsr\"\r\nClip walk # é\r\n\tSkip\r\n");
    folder.write("wide.COOK", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let proceed = &mut |_: &cook::CookProgress| std::ops::ControlFlow::Continue(());
    let cooked = cook::cook(&folder.path("wide.COOK"), &Default::default(), &mut drop, proceed).unwrap();
    assert!(cooked.report.clips.iter().map(|clip| &clip.name).eq(["swing"]));
}

#[cfg(feature = "usd")]
#[test]
fn footfalls_become_markers() {
    let rig =
        TempProject::new(&crate::bodies::mannequin()).rig("profile crowd\nskip\nclip run\n keep\n footfalls");
    let markers = &rig.clips()[0].notes().markers;
    // The left foot lands at frame 0 of 22, and the right half a loop later.
    let frames_off = |name: &str, frame: f64| {
        let marker = markers.iter().find(|marker| marker.name == name).unwrap();
        ((marker.time * 30.0 - frame + 11.0).rem_euclid(22.0) - 11.0).abs()
    };
    assert!(
        markers.len() == 2 && frames_off("left", 0.0) < 1.5 && frames_off("right", 11.0) < 1.5,
        "{markers:?}"
    );
}
