//! What a project can state beside its clips' settings: patterns, frame numbers, and the flags of the tool.

use crate::synthetic::{arm, swing};
use crate::temp_project::TempProject;
use crate::{assert_error_contains, assert_near, place, play, with_clips};
use lissom::cook::{BuildSettings, CookOptions, CookOutputs};
use lissom::glam::Vec3;
use std::fs;

/// A package whose one clip turns the arm by 90 degrees in a second, with so many keys.
fn clip_file(name: &str, intervals: u8) -> Vec<u8> {
    let shares = (0..=intervals).map(|key| f32::from(key) / f32::from(intervals));
    let (times, degrees): (Vec<_>, Vec<_>) = shares.map(|share| (f64::from(share), share * 90.0)).unzip();
    let clip = swing(&times, &degrees).keep_exact_keys(true).build().unwrap().with_name(name).unwrap();
    with_clips(&arm(), &[clip]).to_package().unwrap()
}

#[test]
fn a_pattern_takes_files_in_order_and_depends_on_its_folders() {
    let folder = TempProject::new(&arm());
    fs::create_dir_all(folder.path("[art]/more")).unwrap();
    for (file, name) in [("b", "b"), ("a", "a"), (".hidden", "x"), ("more/c", "c")] {
        folder.write(&format!("[art]/{file}.lsr"), clip_file(name, 1));
    }
    let names = |project| {
        folder.cook(project).unwrap().report.clips.into_iter().map(|clip| clip.name).collect::<String>()
    };
    assert_eq!([names("clips [art]/*.lsr"), names("clips [art]/**/*.lsr")], ["ab", "abc"]);
    let dependencies = folder.cook("clips [art]/**/*.lsr").unwrap().dependencies;
    assert!(
        ["[art]", "[art]/more", "[art]/more/c.lsr"]
            .iter()
            .all(|name| dependencies.contains(&folder.path(name)))
    );
    assert_error_contains(folder.cook("\nclips *.fbx"), "line 2: no file matches");
}

#[test]
fn frame_numbers_count_at_the_clip_s_own_rate_or_the_stated_one() {
    let folder = TempProject::new(&arm());
    folder.write("baked.lsr", clip_file("baked", 24)).write("sparse.lsr", clip_file("sparse", 2));
    let rig = folder.rig("clips baked.lsr sparse.lsr\nclip baked\ntrim 8f 20f\nevent hit 6f\nclip sparse\nframe_rate 50\ntrim 0 10f");
    let [baked, sparse] = rig.clips() else { panic!() };
    assert!(
        (baked.duration() - 0.5).abs() < 1e-6
            && baked.notes().events[0].time == 0.25
            && sparse.duration() == 0.2
    );
    assert_near(place(&play(&rig, "baked", 0.0), "Hand"), [3f32.sqrt(), 1.0, 0.0], 1e-4);
    assert_error_contains(
        folder.cook("clips sparse.lsr\ntrim 0 10f"),
        "line 2: the clip has no key on every frame",
    );
}

#[cfg(feature = "usd")]
#[test]
fn load_options_are_stated_and_the_caller_s_outrank_them() {
    let (folder, mut options) = (TempProject::new(&arm()), CookOptions::default());
    folder.write("rig.lsr", include_str!("../fixtures/arm.usda"));
    let project = "unit 2\nto_unit 0.01\nto_up z\nskip_meshes";
    let rig = folder.rig(project);
    assert_eq!((rig.metres_per_unit(), rig.up_axis(), rig.meshes().len()), (0.01, lissom::UpAxis::Z, 0));
    assert_near(place(&play(&rig, "rig", 0.5), "Hand"), Vec3::Y * 6.0, 1e-4);
    options.load.metres_per_unit = Some(3.0);
    let rig = crate::open(&folder.cook_with(project, &options).unwrap().package).unwrap();
    assert_near(place(&play(&rig, "rig", 0.5), "Hand"), Vec3::Y * 9.0, 1e-4);

    folder.write(
        "other.usda",
        include_str!("../fixtures/arm.usda").replace("Shoulder", "WING").replace("Hand", "HAND"),
    );
    let rig = folder.rig(
        "skip_meshes\nclips other.usda\nname_rules ignore_case match_leaf_names\nmap_joint WING -> Shoulder",
    );
    assert_near(place(&play(&rig, "other", 0.5), "Hand"), Vec3::Y * 3.0, 1e-4);
    assert_error_contains(folder.cook("limit joints 1"), "raise the limit");
    assert_error_contains(folder.cook("variant lod = high"), "there is no variant 'lod=high'");
}

#[test]
fn build_settings_are_left_to_the_caller_and_refused_in_a_confined_project() {
    let (folder, mut options) = (TempProject::new(&arm()), CookOptions::default());
    folder.cook("output out/a.lsr\nplot a.svg\nno_cache\njobs 3").unwrap();
    let build = BuildSettings::read(&folder.path("game.cook"), &options).unwrap();
    assert_eq!(
        (build.outputs.package, build.no_cache, build.threads),
        (Some(folder.path("out/a.lsr")), true, 3)
    );
    assert!(!folder.path("out").exists());

    let inner = folder.path("inner");
    options.load.allowed_folders = Some(vec![&inner]);
    for statement in ["output a.lsr", "allow_folder ..", "limit joints 9"] {
        assert_error_contains(
            folder.cook_with(statement, &options),
            "confined to allowed folders cannot use",
        );
    }
    assert_error_contains(
        folder.cook_with("clips *.lsr", &options),
        "*.lsr: it is outside the allowed folders",
    );
}

#[test]
fn an_output_that_fails_leaves_all_the_others() {
    let (folder, mut outputs) = (TempProject::new(&arm()), CookOutputs::default());
    let cooked = folder.write("old.d", "old").write("old.svg", "old").cook("").unwrap();
    (outputs.depfile, outputs.plot) = (Some(folder.path("old.d")), Some(folder.path("old.svg")));
    for (package, reason) in
        [("", "not a regular file"), ("old.d", "two outputs"), ("a.GLB", "`lissom export` writes")]
    {
        outputs.package = Some(folder.path(package));
        assert_error_contains(cooked.write_outputs(&outputs), reason);
    }
    assert_eq!(["old.d", "old.svg"].map(|name| fs::read_to_string(folder.path(name)).unwrap()), ["old"; 2]);
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 4);
}

#[test]
fn a_depfile_escapes_what_make_can_and_refuses_the_rest() {
    let folder = TempProject::new(&arm());
    let mut cooked = folder.cook("").unwrap();
    cooked.dependencies = vec!["a[1] 5%.fbx".into()];
    cooked.write_depfile(&folder.path("out.d"), "out.lsr".as_ref()).unwrap();
    assert_eq!(
        fs::read_to_string(folder.path("out.d")).unwrap(),
        "out.lsr: a\\[1]\\ 5%.fbx\na\\[1]\\ 5\\%.fbx:\n"
    );
    // CMake reads it from another folder, and names its target in full.
    cooked.write_depfile(&folder.path("out.d"), &folder.path("out.lsr")).unwrap();
    assert!(fs::read_to_string(folder.path("out.d")).unwrap().contains("/a\\[1]"));
    for name in ["a;b", "a=b", "a|b", "a\nb"] {
        cooked.dependencies = vec![name.into()];
        assert_error_contains(
            cooked.write_depfile(&folder.path("out.d"), "out.lsr".as_ref()),
            "Make has no escape",
        );
    }
}
