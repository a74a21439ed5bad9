//! Curves in the cooker, and version 2 of the package, which holds them packed.

use crate::synthetic::{arm, playhead_at};
use crate::temp_project::TempProject;
use crate::{open, with_clips};
use lissom::glam::Vec3;
use lissom::*;
use std::sync::Arc;

const WAVES: usize = 19;

fn wave(index: usize, time: f64) -> f32 {
    (0.5 + 0.5 * (time * (1.0 + index as f64 / 4.0)).sin()) as f32
}

/// The clip has waves at 60 Hz for 4 s, a step and a constant. The first two waves each move one vertex by 1 m.
fn face() -> Arc<Rig> {
    let times: Arc<[f64]> = (0..=240).map(|frame| f64::from(frame) / 60.0).collect();
    let mut clip = ClipBuilder::new("talk", &["Shoulder"]);
    for index in 0..WAVES {
        clip.curve(
            format!("w{index}"),
            Keys::new(times.clone(), Vec::from_iter(times.iter().map(|&it| wave(index, it)))),
        );
    }
    clip.curve("flag", Keys::new([0.0, 1.01], [0.0, 1.0]).with_interpolation(Interpolation::Step));
    clip.curve("still", Keys::new(times, vec![0.3; 241]));
    let mut mesh = MeshBuilder::new("face", [Vec3::ZERO]);
    mesh.blend_shapes = ["w0", "w1"]
        .map(|name| BlendShapeKeys::new(name, vec![ShapeTarget::new(1.0, [0], [Vec3::Z])]))
        .into();
    with_clips(&crate::meshes::with_mesh(&arm(), &mesh), &[clip.build().unwrap()])
}

fn values(rig: &Rig, time: f64) -> Vec<f32> {
    let mut values = vec![0.0; WAVES + 2];
    rig.clips()[0].sample_curves(time, &mut values).unwrap();
    values
}

#[test]
fn curves_shrink_with_the_profile_and_keep_its_bound_at_the_vertices() {
    let (source, mut last_bytes) = (face(), usize::MAX);
    let folder = TempProject::new(&source);
    for (project, bound) in
        [("curves exact", 0.0), ("profile hero", 1e-5), ("", 1e-4), ("profile crowd", 1e-3)]
    {
        let cooked = folder.cook(project).unwrap();
        assert!(std::mem::replace(&mut last_bytes, cooked.report.clips[0].bytes) > last_bytes);
        let rig = open(&cooked.package).unwrap();
        for time in (0..=400).map(|step| f64::from(step) * 0.01003) {
            let (found, wanted) = (values(&rig, time), values(&source, time));
            let error = |curve: usize| (found[curve] - wanted[curve]).abs();
            // The others count as moving 10 cm.
            assert!(
                error(0) + error(1) <= bound && (2..WAVES).all(|curve| error(curve) <= bound * 10.0),
                "{time}"
            );
            assert_eq!(found[WAVES..], wanted[WAVES..]);

            // One curve alone is decoded without SIMD.
            let mut weights = [0.0; 2];
            rig.sample_blend_shapes(&playhead_at(&rig, &rig.clips()[0], time), &mut weights).unwrap();
            assert_eq!(weights, found[..2]);
        }
    }
    assert!(last_bytes < WAVES * 241, "{last_bytes} bytes are no less than a byte a key");
}

#[test]
fn packed_curves_can_be_trimmed_again() {
    let rig = TempProject::new(&TempProject::new(&face()).rig("")).rig("trim 1 2");
    assert!((values(&rig, 0.5)[5] - wave(5, 1.5)).abs() < 2e-3);
}

#[test]
fn version_2_is_read_and_written_again_as_it_is() {
    let bytes = include_bytes!("../fixtures/version2.lsr");
    let rig = open(bytes).unwrap();
    assert!(bytes[8] == 2 && rig.to_package().unwrap() == bytes);
    assert!((0..WAVES).all(|curve| (values(&rig, 1.5)[curve] - wave(curve, 1.5)).abs() < 1e-2));
}

#[test]
fn damaged_curves_are_refused_or_safe_to_play() {
    let rig = open(include_bytes!("../fixtures/version2.lsr")).unwrap();
    let (bytes, mut refused) = (rig.clips()[0].to_bytes(&rig), 0);
    for (at, bits) in (0..240).flat_map(|at| [(at, 0x01), (at, 0x10), (at, 0xff)]) {
        let mut damaged = bytes.clone();
        damaged[at] ^= bits;
        let Ok(clip) = Clip::from_bytes(&damaged, &rig).inspect_err(|_| refused += 1) else { continue };
        let mut values = [0.0; WAVES + 2];
        clip.sample_curves(clip.duration(), &mut values).unwrap();
        assert!(values.iter().all(|value| value.is_finite()));
    }
    assert!(refused > 100, "{refused}");
}
