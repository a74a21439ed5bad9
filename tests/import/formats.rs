//! What holds for every format alike, and between them.

use crate::generated::Size;
use crate::scene::*;
use lissom::glam::{DMat4, Vec2, Vec3};
use lissom::{AdditiveReference, Clip, Convention, LoadOptions, Source, UpAxis};

#[test]
fn the_arm_plays_and_skins_alike() {
    for bytes in [ARM_GLTF.as_bytes(), ARM_GLB, ARM_FBX.as_bytes(), ARM_FBX_BINARY] {
        let loaded = load_with(&[("bras é.USDZ", bytes)], |_| {}).unwrap();
        loaded.assert_raises();
        assert_eq!((loaded.codes(), loaded.clip_names()), (vec![], vec!["bras é"]));
        let (rig, mesh) = (&loaded.rig, &loaded.rig.meshes()[0]);
        assert_eq!(
            (mesh.name(), mesh.triangles(), mesh.uvs()[2]),
            ("Skin", &[[0, 1, 2]][..], Vec2::new(1.0, 0.25))
        );
        assert_eq!((&mesh.joint_weights()[4..], &*mesh.blend_shapes()[0].name), (&[0.75, 0.25][..], "Bulge"));
        assert_near(Posed::new(rig, rig.default_clip(), 0.5).vertices[0][2], [-1.0, 3.0, 0.5]);
    }
}

#[test]
fn influences_are_cut_and_meshes_skipped_on_request() {
    for bytes in [ARM_GLB, ARM_FBX_BINARY] {
        let weights = |count| {
            let Loaded { rig, .. } =
                load_with(&[("a", bytes)], |options| options.max_influences = count).unwrap();
            rig.meshes()[0].joint_weights()[2 * count..].to_vec()
        };
        assert_eq!((weights(1), weights(4)), (vec![1.0], vec![0.75, 0.25, 0.0, 0.0]));
        let [whole, bare] = [false, true]
            .map(|skip| load_with(&[("a", bytes)], |options| options.skip_meshes = skip).unwrap());
        assert!(bare.rig.meshes().is_empty());
        assert_eq!(bare.rig.skeleton().inverse_binds(), whole.rig.skeleton().inverse_binds());
        assert_eq!(Vec::from_iter(bare.rig.clips()[0].curve_names()), ["Bulge"]);
    }
}

#[test]
fn a_clip_of_any_format_plays_on_a_rig_of_any_other() {
    let z_up_centimetres = arm_with("metersPerUnit = 1", "metersPerUnit = 0.01")
        .replace("\"Y\"", "\"Z\"")
        .replace("translations = [(0, 1, 0)]", "translations = [(0, 0, 100)]")
        .replace(
            "(1, 0, 0, 0)],\n            5: [(0.70710677, 0, 0, 0.70710677)",
            "(1, 1, 0, 0)],\n5: [(1, 1, -1, 1)",
        )
        .replace("10: [(0, 0, 0, 1)]", "10: [(0, 0, -1, 1)]");
    let clips = [ARM.as_bytes(), ARM_GLB, ARM_FBX_BINARY, z_up_centimetres.as_bytes()];
    for (rig, clip) in clips[..3].iter().flat_map(|rig| clips.iter().map(move |clip| (rig, clip))) {
        let files = [("rig", rig), ("clip", clip)];
        let loaded = load_with(&files, |options| options.clip_files = vec![Source::from("clip")]).unwrap();
        let posed = Posed::new(&loaded.rig, loaded.rig.find_clip("clip").ok(), 0.5);
        assert_near(posed.position(&loaded.rig, "Hand"), [0.0, 3.0, 0.0]);
        assert_eq!(loaded.codes(), []);
    }
}

#[test]
fn a_misstated_unit_is_not_believed_against_the_bones() {
    let clip = ARM_FBX.replace(r#""Number", "",1"#, r#""Number", "",100"#);
    let files = [("rig", ARM_FBX), ("clip", &clip)];
    let Loaded { rig, .. } =
        load_with(&files, |options| options.clip_files = vec![Source::from("clip")]).unwrap();
    assert_near(Posed::new(&rig, rig.find_clip("clip").ok(), 0.5).position(&rig, "Hand"), [0.0, 3.0, 0.0]);
}

/// Left-handed Z-up centimetres.
fn unreal() -> Option<Convention> {
    let mut to = Convention::default();
    (to.metres_per_unit, to.up_axis, to.is_left_handed) = (0.01, UpAxis::Z, true);
    Some(to)
}

#[test]
fn conversion_reaches_joints_clips_meshes_and_shapes() {
    // The rig stands 5 m along Z.
    let lifted =
        ARM_GLTF.replace(r#""skin": 0}"#, r#""skin": 0}, {"translation": [0, 0, 5], "children": [1]}"#);
    for (bytes, depth) in [(ARM_FBX, 0.0), (&lifted, 500.0)] {
        let files = [("rig", bytes.as_bytes()), ("clip", bytes.as_bytes())];
        let Loaded { rig, .. } = load_with(&files, |options| options.convert = unreal()).unwrap();
        assert_eq!(
            (rig.up_axis(), rig.metres_per_unit(), rig.node_transform()),
            (UpAxis::Z, 0.01, DMat4::IDENTITY)
        );
        let alone = Clip::load(
            Source::Memory { name: "alone", bytes: bytes.as_bytes() },
            &LoadOptions::default(),
            &mut drop,
        );
        for clip in [rig.default_clip().unwrap(), &alone.unwrap()[0]] {
            let posed = Posed::new(&rig, Some(clip), 0.5);
            assert!(posed.model[1].translation.abs_diff_eq([0.0, depth, 300.0].into(), 0.05));
            assert!(posed.model[1].matrix3.determinant() > 0.99);
            // The placement undoes all but the mirror.
            assert_near(posed.vertices[0][2], [-1.0, 3.0, -0.5 - depth / 100.0]);
        }
        // The triangle faced +Z, which is now +Y.
        assert_near(Posed::new(&rig, None, 0.0).normals[0][0], [0.0, 1.0, 0.0]);
        assert!(rig.meshes()[0].positions()[2].abs_diff_eq(Vec3::new(200.0, depth, 200.0), 0.01));
    }
}

#[test]
fn conversion_keeps_a_geometry_bind_and_a_stretch_above_the_skeleton() {
    let stretch = "float3 xformOp:scale = (1, 2, 1)\nuniform token[] xformOpOrder = [\"xformOp:scale\"]\n";
    let text = arm_with(BINDING, &format!("{stretch}{BINDING}"));
    let Loaded { rig, .. } = load_with(&[("a", text)], |options| options.convert = unreal()).unwrap();
    let posed = Posed::new(&rig, rig.default_clip(), 0.5);
    assert_near(posed.position(&rig, "Hand"), [0.0, 6.0, 0.0]);
    assert_near(posed.vertices[0][0], [0.0, 6.0, -3.0]);
    assert_near(rig.geometry_bind().w_axis.truncate().as_vec3(), [0.0, 300.0, 0.0]);
}

#[test]
fn a_clip_that_is_made_from_another_files_is_fitted_too() {
    let rig = load(ARM).unwrap().rig;
    let source = Source::Memory { name: "a", bytes: ARM_FBX_BINARY };
    let clip = &Clip::load(source, &LoadOptions::default(), &mut drop).unwrap()[0];
    let delta = clip.to_additive(&rig, AdditiveReference::Rest).unwrap();
    let mut notes = delta.notes().clone();
    notes.is_additive = false;
    // In centimetres, the shoulder would differ from its rest by 99.
    assert_near(
        Posed::new(&rig, Some(&delta.with_notes(notes).unwrap()), 0.0).position(&rig, "Hand"),
        [0.0; 3],
    );
}

#[test]
fn rigs_of_one_and_of_four_thousand_joints_load_on_a_small_stack() {
    let check = || {
        // The last of 4,000 in a tree of fours is six levels down.
        for (joints, fan, reach) in [(1, 1, 1.0), (4000, 4, 7.0), (500, 1, 500.0)] {
            let size = Size { joints, fan, keys: 2 };
            for bytes in [size.usd(), size.gltf(), size.fbx()] {
                let Loaded { rig, .. } = load(bytes).unwrap();
                assert_eq!(rig.skeleton().joint_count(), joints);
                let at = |time, joint: usize| {
                    Posed::new(&rig, rig.default_clip(), time).position(&rig, &format!("j{joint}"))
                };
                assert!(at(0.0, joints - 1).abs_diff_eq(Vec3::X * reach, 1e-4 * reach));
                assert_near(at(1.0, 0), [1.0, 1.0 / 30.0, 0.0]);
            }
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(check).unwrap().join().unwrap();
}
