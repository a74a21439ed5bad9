//! Any bytes as a package's sections, under a right length and checksum: then played, skinned and saved again.

#![no_main]

use lissom::glam::Vec3;
use lissom::{
    BlendInput, LayerMode, LoadOptions, Mixer, Playhead, Pose, Rig, Skin, SkinFrame, SkinOptions,
    SkinningMethod, Source,
};
use std::sync::Arc;

fn load(bytes: &[u8]) -> lissom::Result<Arc<Rig>> {
    let mut options = LoadOptions::default();
    options.limits.unpacked_bytes = 32 << 20;
    Rig::load(Source::Memory { name: "input", bytes }, &options, &mut drop)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(sections) = input.get(24..) else { return };
    let checked = [&(input.len() as u64).to_le_bytes(), sections].concat();
    let checksum = crc32fast::hash(&checked).to_le_bytes();
    let version = u32::from(input[8].clamp(1, 2)).to_le_bytes();
    let Ok(rig) = load(&[&b"\x89LSR\r\n\x1a\n"[..], &version, &checksum, &checked].concat()) else { return };

    let (mut pose, mut mixer) = (Pose::new(&rig, Default::default()).unwrap(), Mixer::new(&rig).unwrap());
    // The same bytes as a pose from a network.
    _ = pose.decode(sections);
    for clip in rig.clips() {
        let mut playhead = Playhead::new(&rig, clip, Default::default()).unwrap();
        playhead.seek(clip.duration() / 3.0).unwrap();
        let mode = if clip.is_additive() { LayerMode::Additive } else { LayerMode::Override };
        mixer.layer(&mut pose, BlendInput::new(&playhead, 1.0), mode).unwrap();
    }
    for method in [SkinningMethod::Linear, SkinningMethod::DualQuaternion] {
        let mut options = SkinOptions::default();
        options.method = Some(method);
        let mut skin = Skin::new(&rig, options).unwrap();
        skin.update(&mut pose, &vec![0.7; rig.blend_shape_names().len()]).unwrap();
        for (at, mesh) in rig.meshes().iter().enumerate() {
            let [mut places, mut normals] = [(); 2].map(|()| vec![Vec3::ZERO; mesh.positions().len()]);
            skin.vertices(at, SkinFrame::Current, Some(&mut places), Some(&mut normals)).unwrap();
            skin.bounds(at, SkinFrame::Current).unwrap();
        }
    }
    _ = (rig.setup(None), rig.graph(None), rig.with_max_influences(2));
    load(&rig.to_package().unwrap()).unwrap();
});
