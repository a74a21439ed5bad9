//! Any bytes as a rig and as its own clip file, then played. The seeds decide which format is explored.

#![no_main]

use lissom::{Convention, LoadOptions, Playhead, Pose, Rig, Source};
use std::io::ErrorKind;
use std::sync::Arc;

const SAFE_STARTS: [&str; 5] = ["{", "glTF", "; FBX", "Kaydara", "HIERARCHY"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let source = Source::Memory { name: "input", bytes };
    let mut options = LoadOptions::default();
    options.reader = Some(Arc::new(|_: &str| Err(ErrorKind::NotFound.into())));
    (options.limits.unpacked_bytes, options.limits.keys, options.limits.nodes) = (32 << 20, 50_000, 2000);
    if bytes.len() % 2 == 1 {
        let mut to = Convention::default();
        to.is_left_handed = true;
        (options.convert, options.max_influences, options.clip_files) = (Some(to), 4, vec![source]);
    }
    match Rig::load(source, &options, &mut drop) {
        Ok(rig) => {
            let mut pose = Pose::new(&rig, Default::default()).unwrap();
            for clip in rig.clips().iter().filter(|clip| !clip.is_additive()) {
                let mut playhead = Playhead::new(&rig, clip, Default::default()).unwrap();
                playhead.advance(clip.duration() / 3.0).unwrap();
                pose.sample(&playhead).unwrap();
            }
        }
        // Only openusd is known to panic, and the loader catches that.
        Err(error) if SAFE_STARTS.iter().any(|start| bytes.starts_with(start.as_bytes())) => {
            assert!(!error.to_string().contains("it is damaged ("), "{error}");
        }
        Err(_) => {}
    }
});
