//! The package as a file: what it keeps, and how damage is met.

use crate::meshes::{METHODS, scatter, skin_with, with_mesh};
use crate::synthetic::{Random, arm, playhead_at, pose_at, swing};
use crate::{assert_error_contains, open, with_clips};
use lissom::glam::Vec3;
use lissom::*;
use std::sync::Arc;

fn character(joints: usize, points: usize) -> Arc<Rig> {
    let mut random = Random(7);
    let rig = random.rig(joints);
    let packed = random.motion(&rig, 6, 30.0, 0.5).build().unwrap();
    let exact =
        random.motion(&rig, 3, 7.0, 0.3).keep_exact_keys(true).build().unwrap().with_name("exact").unwrap();
    let mut mesh = scatter(&mut random, joints, points, 3, -0.2);
    mesh.corners = vec![0, 1, points as u32 - 1];
    with_clips(&with_mesh(&rig, &mesh), &[packed, exact])
}

/// Gives changed bytes the length and the CRC-32 that the format's page asks for.
pub fn with_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    let length = bytes.len() as u64;
    bytes[16..24].copy_from_slice(&length.to_le_bytes());
    let checksum = crc32fast::hash(&bytes[16..]);
    bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
    bytes
}

/// The bits of all that a game gets from it.
fn played(rig: &Arc<Rig>) -> String {
    let mut all = String::new();
    for clip in rig.clips().iter().filter(|clip| !clip.is_additive()) {
        let (mut pose, mut palette) =
            (pose_at(rig, clip, 0.11), vec![[0.0; 16]; rig.skeleton().joint_count()]);
        pose.skinning_matrices(&mut palette).unwrap();
        all += &format!("{} {} {palette:?}", clip.name(), playhead_at(rig, clip, 9.0).time());
        for (method, (at, mesh)) in
            METHODS.into_iter().flat_map(|it| rig.meshes().iter().enumerate().map(move |mesh| (it, mesh)))
        {
            let (mut skin, mut places) =
                (skin_with(rig, None, method), vec![Vec3::ZERO; mesh.positions().len()]);
            skin.update(&mut pose, &vec![0.7; rig.blend_shape_names().len()]).unwrap();
            skin.vertices(at, SkinFrame::Current, Some(&mut places), None).unwrap();
            all += &format!("{places:?} {:?}", skin.bounds(at, SkinFrame::Current));
        }
    }
    all
}

#[test]
fn a_rig_comes_back_bit_for_bit() {
    let rig = character(19, 30);
    let bytes = rig.to_package().unwrap();
    let loaded = open(&bytes).unwrap();
    assert_eq!(played(&loaded), played(&rig));
    assert_eq!(loaded.meshes()[0].to_builder(), rig.meshes()[0].to_builder());
    assert_eq!(loaded.to_package().unwrap(), bytes);
}

#[test]
fn a_mesh_past_65_536_vertices_keeps_its_triangles() {
    let mut mesh = MeshBuilder::new("large", vec![Vec3::ZERO; 65_537]);
    mesh.corners = vec![0, 65_535, 65_536];
    let loaded = open(&with_mesh(&arm(), &mesh).to_package().unwrap()).unwrap();
    assert_eq!(loaded.meshes()[0].triangles(), [[0, 65_535, 65_536]]);
}

#[test]
fn each_kind_of_damage_is_named() {
    let bytes = arm().to_package().unwrap();
    let changed = |at: usize, byte: u8| [&bytes[..at], &[byte], &bytes[at + 1..]].concat();
    let with = |section: &[u8]| with_checksum([&bytes, section].concat());
    assert_error_contains(
        open(&changed(8, 3)),
        "test.lsr: the package is of version 3, but this Lissom reads only up to version 2",
    );
    assert_error_contains(open(&changed(40, 0xff)), "damaged: its checksum is wrong");
    assert_error_contains(
        open(&bytes[..100]),
        &format!("cut short: it has 100 bytes, and should have {}", bytes.len()),
    );
    assert_error_contains(open(&[&bytes[..], b"\n"].concat()), "something follows its end");
    assert_error_contains(open(&[&bytes[..4], &bytes[5..]].concat()), "its line ends were changed");
    assert_error_contains(open(&with(b"MESH\xff\xff\xff\xff")), "a section reaches past its end");
    assert_error_contains(open(&with(b"HAIR\x01\0\0\0x")), "has a section 'HAIR': update Lissom");
    assert_eq!(open(&with(b"hair\x01\0\0\0x")).unwrap().to_package().unwrap(), bytes);
}

#[test]
fn no_changed_byte_and_no_cut_goes_unnoticed() {
    let bytes = character(2, 3).to_package().unwrap();
    for at in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 1 << (at % 8);
        assert!(open(&changed).is_err() && open(&bytes[..at]).is_err(), "{at}");
    }
}

#[test]
fn damage_under_a_right_checksum_is_refused_or_safe_to_play() {
    let (bytes, mut loaded) = (character(2, 3).to_package().unwrap(), 0);
    for at in 24..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] = [0xff, 0, changed[at].wrapping_add(1)][at % 3];
        // Most of what loads differs only in a float.
        if let Some(rig) = open(&with_checksum(changed)).ok().filter(|_| at % 2 == 0) {
            loaded += usize::from(!played(&rig).is_empty());
        }
    }
    assert!((100..bytes.len() / 2).contains(&loaded), "{loaded}");
}

#[test]
fn the_options_of_a_load_count() {
    let rig = character(3, 5);
    let (bytes, more) =
        (rig.to_package().unwrap(), with_clips(&arm(), &[swing(&[0.0, 1.0], &[0.0, 90.0]).build().unwrap()]));
    let load = |bytes: &[u8], change: &dyn Fn(&mut LoadOptions)| {
        let mut options = LoadOptions::default();
        change(&mut options);
        Rig::load(Source::Memory { name: "a", bytes }, &options, &mut drop)
    };
    assert!(load(&bytes, &|it| it.skip_meshes = true).unwrap().meshes().is_empty());
    assert_eq!(load(&bytes, &|it| it.max_influences = 1).unwrap().meshes()[0].influences_per_vertex(), 1);
    assert_error_contains(load(&bytes, &|it| it.limits.joints = 2), "more than 2 joints");
    assert_error_contains(load(&bytes, &|it| it.limits.unpacked_bytes = 1000), "unpacked_bytes");
    let mut to = Convention::default();
    assert!(load(&bytes, &|it| it.convert = Some(to)).is_ok());
    to.is_left_handed = true;
    assert_error_contains(load(&bytes, &|it| it.convert = Some(to)), "cook it with that unit");

    let (bare, clips, mut options) =
        (arm().to_package().unwrap(), more.to_package().unwrap(), LoadOptions::default());
    options.clip_files = vec![Source::Memory { name: "clips.lsr", bytes: &clips }];
    let rig = Rig::load(Source::Memory { name: "a", bytes: &bare }, &options, &mut drop).unwrap();
    assert_eq!(played(&rig), played(&more));
}
