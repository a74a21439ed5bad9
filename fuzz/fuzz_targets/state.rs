//! Any change to a checkpoint, under a right checksum, and to a capture. What is accepted is then played.

#![no_main]

mod mannequin;

use lissom::animator::{Animator, Replay};
use lissom::constraints::Constraints;
use mannequin::{GRAPH, RIG, SETUP, play};

/// Each three bytes of `edits` are an offset and the byte to put there.
fn edited(bytes: &[u8], edits: &[u8]) -> Vec<u8> {
    let mut out = bytes.to_vec();
    for &[low, high, byte] in edits.as_chunks().0 {
        out[usize::from(u16::from_le_bytes([low, high])) % bytes.len()] = byte;
    }
    out
}

fn replay(capture: &[u8]) -> lissom::Result<()> {
    let mut replay = Replay::new(&RIG, capture)?;
    let mut animator = replay.start()?;
    while replay.step(&mut animator)? {}
    Ok(())
}

libfuzzer_sys::fuzz_target!(|edits: &[u8]| {
    let mut animator = Animator::new(&GRAPH, Default::default()).unwrap();
    let mut stack = Constraints::new(&RIG, Default::default()).unwrap();
    stack.set_setup(Some(SETUP.clone())).unwrap();
    stack.set_interval(2).unwrap();
    animator.start_capture(1 << 14).unwrap();
    animator.set_float(0, 2.0).unwrap();
    animator.fire(1).unwrap();
    play(&mut animator, &mut stack);
    stack.feed_tags_at(SETUP.tag_track("idle").unwrap(), 0.5, 1.0).unwrap();
    _ = replay(&edited(animator.stop_capture().unwrap().bytes(), edits));

    let mut saved = vec![0; animator.state_size(Some(&stack))];
    animator.save_state(Some(&stack), &mut saved).unwrap();
    let mut state = edited(&saved[..saved.len() - 4], edits);
    state.extend(crc32fast::hash(&state).to_le_bytes());
    if animator.restore_state(Some(&mut stack), &state).is_ok() {
        play(&mut animator, &mut stack);
    }
});
