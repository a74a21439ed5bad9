//! Clips that start or end between two of their frames.

use crate::synthetic::{arm, pose_at, swing};
use crate::temp_project::TempProject;
use crate::{assert_near, open, place, play, with_clips};
use lissom::glam::Vec3;
use lissom::*;
use std::sync::Arc;

/// The arm's angle in degrees: 0 at the even frames of 30 a second, and 20 at the odd ones. It stops after a second.
fn zigzag(time: f64) -> f32 {
    20.0 * (1.0 - ((time.min(1.0) * 30.0) % 2.0 - 1.0).abs()) as f32
}

/// It lasts 1.013 s, so it ends between frames.
fn take(keep_exact_keys: bool) -> Arc<Clip> {
    let times: Vec<f64> = (0..=30).map(|frame| f64::from(frame) / 30.0).collect();
    let degrees: Vec<f32> = times.iter().map(|&time| zigzag(time)).collect();
    let mut clip = swing(&times, &degrees);
    clip.curve("grip", Keys::new(times, Vec::from_iter(degrees.iter().map(|degrees| degrees / 20.0))));
    clip.scales(2, Keys::new([0.0, 1.013], [Vec3::ONE; 2]));
    clip.keep_exact_keys(keep_exact_keys).build().unwrap()
}

#[track_caller]
fn assert_plays_part(rig: &Arc<Rig>, clip: &Arc<Clip>, [start, end]: [f64; 2], tolerance: f32) {
    assert!((clip.duration() - (end - start)).abs() < 1e-12);
    for step in 0..=97 {
        let (time, mut grip) = (clip.duration() * f64::from(step) / 97.0, [0.0]);
        let (sine, cosine) = zigzag(start + time).to_radians().sin_cos();
        assert_near(place(&pose_at(rig, clip, time), "Hand"), Vec3::new(cosine, sine, 0.0) * 2.0, tolerance);
        clip.sample_curves(time, &mut grip).unwrap();
        assert!((grip[0] - zigzag(start + time) / 20.0).abs() < 2e-3, "{grip:?} at {time} s");
    }
}

#[test]
fn a_trim_between_frames_is_packed_on_the_source_s_frames() {
    let folder = TempProject::new(&with_clips(&arm(), &[take(true)]));
    let whole = folder.cook("").unwrap().report.clips[0].bytes;
    // Frames 3 to 24, and 6 to 31.
    for (trim, part, frames) in [("0.113 0.771", [0.113, 0.771], 22), ("6f end", [0.2, 1.013], 26)] {
        let cooked = folder.cook(&format!("trim {trim}")).unwrap();
        let (report, rig) = (&cooked.report.clips[0], open(&cooked.package).unwrap());
        assert_eq!((report.frames, report.raw_tracks), (frames, 0));
        assert!(report.bytes < whole && (0.0..=report.duration).contains(&report.worst.time), "{report:?}");
        assert_plays_part(&rig, &rig.clips()[0], part, 1.02e-4);

        // The frames outside the clip do not come back as keys.
        let again = TempProject::new(&rig).rig("root_motion planar");
        assert_plays_part(&again, &again.clips()[0], part, 2.04e-4);
    }
}

#[test]
fn a_trim_between_frames_is_packed_when_it_is_bound() {
    let rig = with_clips(&arm(), &[take(false).trimmed(&arm(), 0.113, 0.771).unwrap()]);
    assert!(rig.clips()[0].bind(rig.skeleton()).is_packed());
    assert_plays_part(&rig, &rig.clips()[0], [0.113, 0.771], 2e-4);
}

#[test]
fn a_loop_that_is_trimmed_between_frames_closes_within_the_bound() {
    let rig = TempProject::new(&with_clips(&arm(), &[take(true)])).rig("trim 0.113 0.771\nloop 0.2");
    assert_near(place(&play(&rig, "swing", 0.658), "Hand"), place(&play(&rig, "swing", 0.0), "Hand"), 1e-4);
}

#[test]
fn raw_tracks_that_a_trim_causes_are_not_blamed_on_the_source() {
    // One key is left between the ends, which shows no frame rate.
    let folder = TempProject::new(&with_clips(&arm(), &[take(true)]));
    let (_, warnings) = folder.cook_with_warnings("trim 0.4831 0.5293", &Default::default());
    assert!(warnings.len() == 1 && warnings[0].message.contains("because its trim"), "{warnings:?}");
}
