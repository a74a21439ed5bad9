//! The cache, threads, progress, and the files that a cook reads and writes.

use crate::bodies::{Body, PLAIN};
use crate::temp_project::TempProject;
use crate::{assert_error_contains, assert_near, open, place, play, with_clips};
use lissom::cook::{CookOptions, CookStage, Cooked, Profile, cook};
use lissom::glam::{Quat, Vec3};
use lissom::*;
use std::fs;
use std::ops::ControlFlow;
use std::sync::Arc;

const PROJECT: &str = "retarget giant.lsr prefix giant_ only raise*";

fn raising(body: Body, degrees: &[f32]) -> Arc<Rig> {
    let raise = |(at, degrees): (usize, &f32)| {
        let mut clip = ClipBuilder::new(format!("raise{at}"), &["Root/Hips/Spine/LeftArm"]);
        let turns = [Quat::IDENTITY, Quat::from_rotation_z(degrees.to_radians())];
        clip.rotations(0, Keys::new([0.0, 0.1], turns)).keep_exact_keys(true).build().unwrap()
    };
    with_clips(&body.rig(), &Vec::from_iter(degrees.iter().enumerate().map(raise)))
}

fn temp_project() -> TempProject {
    let folder = TempProject::new(&raising(Body { arm_drop: 45.0, ..PLAIN }, &[10.0]));
    folder.write("giant.lsr", raising(Body { leg: 2.0, ..PLAIN }, &[30.0, 20.0]).to_package().unwrap());
    folder
}

/// The files imported, and the clips retargeted and compressed.
fn work(cooked: &Cooked) -> [usize; 3] {
    let report = &cooked.report;
    [
        report.imported_files,
        report.retargeted_clips,
        report.clips.iter().filter(|clip| !clip.is_cached).count(),
    ]
}

#[test]
fn only_what_a_change_touches_is_made_again_and_the_bytes_never_differ() {
    let (folder, mut options) = (temp_project(), CookOptions::default());
    options.threads = 1;
    let (cache, alone) = (folder.path("cache"), folder.cook_with(PROJECT, &options).unwrap());
    let pose = play(&open(&alone.package).unwrap(), "giant_raise0", 0.1);
    assert_near(
        place(&pose, "LeftHand") - place(&pose, "LeftArm"),
        Vec3::new(0.27f32.sqrt(), 0.3, 0.0),
        2e-4,
    );

    (options.threads, options.cache_folder) = (3, Some(cache.as_path()));
    for expected in [[2, 2, 3], [0, 0, 0]] {
        let cooked = folder.cook_with(PROJECT, &options).unwrap();
        assert!(work(&cooked) == expected && cooked.package == alone.package, "{:?}", work(&cooked));
    }
    options.profile = Some(Profile::Crowd);
    assert_eq!(work(&folder.cook_with(PROJECT, &options).unwrap()), [0, 0, 3]);
    folder.write("giant.lsr", raising(Body { leg: 2.0, ..PLAIN }, &[30.0, 25.0]).to_package().unwrap());
    assert_eq!(work(&folder.cook_with(PROJECT, &options).unwrap()), [1, 1, 1]);
    assert_eq!(
        work(&folder.cook_with(&format!("{PROJECT}\nclip raise0\nevent a 0"), &options).unwrap()),
        [0, 0, 1]
    );

    let whole = folder.cook_with(PROJECT, &options).unwrap();
    for entry in fs::read_dir(&cache).unwrap().map(|entry| entry.unwrap().path()) {
        let mut bytes = fs::read(&entry).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        fs::write(entry, bytes).unwrap();
    }
    let mended = folder.cook_with(PROJECT, &options).unwrap();
    assert!(work(&mended) == [2, 2, 3] && mended.package == whole.package);
}

#[cfg(feature = "usd")]
#[test]
fn a_layer_that_a_source_refers_to_is_a_dependency() {
    let (folder, mut options) = (temp_project(), CookOptions::default());
    let (cache, arm) = (folder.path("cache"), include_str!("../fixtures/arm.usda"));
    options.cache_folder = Some(&cache);
    folder.write("rig.lsr", "#usda 1.0\n(\nmetersPerUnit = 1\nsubLayers = [@my $arm#1.usda@]\n)");
    for (height, imports) in [(1, 1), (1, 0), (5, 1)] {
        folder.write("my $arm#1.usda", arm.replace("[(0, 1, 0)]", &format!("[(0, {height}, 0)]")));
        let cooked = folder.cook_with("", &options).unwrap();
        assert_eq!(cooked.report.imported_files, imports);
        assert_near(
            place(&play(&open(&cooked.package).unwrap(), "rig", 0.0), "Shoulder"),
            Vec3::Y * height as f32,
            1e-4,
        );
        cooked.write_depfile(&folder.path("out.d"), "out.lsr".as_ref()).unwrap();
        let rule = fs::read_to_string(folder.path("out.d"))
            .unwrap()
            .replace(&*folder.path("").to_string_lossy(), "");
        assert_eq!(rule.lines().next(), Some(r"out.lsr: game.cook rig.lsr my\ $$arm\#1.usda"));
    }
}

#[test]
fn progress_comes_on_the_calling_thread_and_can_cancel() {
    let (folder, mut options, caller) = (temp_project(), CookOptions::default(), std::thread::current().id());
    let (input, project) = (folder.path("rig.lsr"), folder.write("game.cook", PROJECT).path("game.cook"));
    (options.project, options.threads) = (Some((&project).into()), 2);
    let mut heard = Vec::new();
    let result = cook(&input, &options, &mut drop, &mut |progress| {
        assert_eq!(std::thread::current().id(), caller);
        heard.push((progress.stage, progress.done, progress.total));
        if progress.stage == CookStage::Compress && progress.done == 1 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    assert_eq!(result.err(), Some(Error::Cancelled));
    let [import, retarget, compress] = [CookStage::Import, CookStage::Retarget, CookStage::Compress];
    let retargeting = [(retarget, 0, 2), (retarget, 1, 2), (retarget, 2, 2)];
    assert_eq!(
        heard,
        [&[(import, 0, 2), (import, 1, 2)][..], &retargeting, &[(compress, 0, 3), (compress, 1, 3)]].concat()
    );
}

#[test]
fn nothing_but_an_old_output_is_replaced() {
    let (folder, mut options, mut warnings) = (temp_project(), CookOptions::default(), Vec::new());
    let (input, cache) = (folder.path("rig.lsr"), folder.path("giant.lsr"));
    options.cache_folder = Some(&cache);
    let cooked =
        cook(&input, &options, &mut |it| warnings.push(it.code), &mut |_| ControlFlow::Continue(())).unwrap();
    assert_eq!(warnings, [WarningCode::CacheUnwritable]);
    assert_error_contains(cooked.write(&input), "rig.lsr: cannot be written: it would overwrite an input");
    assert_error_contains(cooked.write(&folder.path("")), "it is not a regular file");
    for _ in 0..2 {
        cooked.write(&folder.path("new/out.lsr")).unwrap();
        assert_eq!(fs::read(folder.path("new/out.lsr")).unwrap(), cooked.package);
        assert_eq!(fs::read_dir(folder.path("new")).unwrap().count(), 1);
    }
}

#[test]
fn a_project_is_confined_as_a_layer_is() {
    let (folder, mut options) = (temp_project(), CookOptions::default());
    let inner = folder.path("inner");
    options.load.allowed_folders = Some(vec![&inner]);
    assert_error_contains(folder.cook_with("", &options), "rig.lsr: it is outside the allowed folders");
}

#[test]
fn a_retargeted_clip_whose_name_is_taken_gets_a_number_unless_the_holder_is_skipped() {
    let folder = temp_project();
    let cook = |settings: &str| {
        let (cooked, warnings) =
            folder.cook_with_warnings(&format!("retarget giant.lsr\n{settings}"), &CookOptions::default());
        let rig = open(&cooked.unwrap().package).unwrap();
        let names = Vec::from_iter(rig.clips().iter().map(|clip| clip.name())).join(" ");
        (rig, names, Vec::from_iter(warnings.into_iter().map(|warning| (warning.code, warning.subject))))
    };
    // The giant's first clip raises the hand by 0.6 m times the sine of 30 degrees.
    let is_giant_s = |rig: &Arc<Rig>, clip: &str, time: f64| {
        let pose = play(rig, clip, time);
        ((place(&pose, "LeftHand") - place(&pose, "LeftArm")).y - 0.3).abs() < 1e-3
    };
    let (rig, names, warnings) = cook("");
    assert_eq!(
        (&*names, warnings),
        ("raise0 raise0_2 raise1", vec![(WarningCode::ClipRenamed, "raise0_2".into())])
    );
    assert!(is_giant_s(&rig, "raise0_2", 0.1) && !is_giant_s(&rig, "raise0", 0.1));

    let (rig, names, warnings) = cook("clip raise0\n skip\n trim 0.05 end");
    assert_eq!((&*names, warnings), ("raise0 raise1", vec![]));
    assert!(is_giant_s(&rig, "raise0", 0.05));

    // A skipped clip that another refers to keeps its name.
    assert_eq!(cook("clip raise0\n skip\nclip raise1\n additive clip raise0").1, "raise0_2 raise1");

    let (rig, names, _) = cook("skip\nclip raise1 from raise0_2");
    assert!(names == "raise1" && is_giant_s(&rig, "raise1", 0.1), "{names}");
}
