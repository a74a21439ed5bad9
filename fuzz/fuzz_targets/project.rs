//! Any text as the project of a small rig, which is then cooked and loaded.

#![no_main]

use lissom::cook::{CookOptions, cook};
use lissom::{Rig, Source};
use std::io::ErrorKind;
use std::ops::ControlFlow;
use std::sync::Arc;

const ARM: &[u8] = include_bytes!("../../tests/fixtures/arm.bvh");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A pattern with a folder in it could walk the whole file system.
    if bytes.contains(&b'/') {
        return;
    }
    let mut options = CookOptions::default();
    options.project = Some(Source::Memory { name: "input.cook", bytes });
    options.load.reader = Some(Arc::new(|name: &str| match name.ends_with(".bvh") {
        true => Ok(ARM.to_vec()),
        false => Err(ErrorKind::NotFound.into()),
    }));
    options.threads = 1;
    let rig = Source::Memory { name: "arm.bvh", bytes: ARM };
    if let Ok(cooked) = cook(rig, &options, &mut drop, &mut |_| ControlFlow::Continue(())) {
        let package = Source::Memory { name: "arm.lsr", bytes: &cooked.package };
        Rig::load(package, &Default::default(), &mut drop).expect("a package that was just cooked");
    }
});
