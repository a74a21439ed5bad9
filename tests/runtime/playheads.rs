use crate::synthetic::{arm, swing};
use lissom::*;

fn playhead(duration: f64, mode: PlayMode, rate: f64) -> Playhead {
    let mut options = PlayheadOptions::default();
    (options.mode, options.rate) = (mode, rate);
    Playhead::new(&arm(), &swing(&[0.0, duration], &[0.0, 10.0]).build().unwrap(), options).unwrap()
}

/// The time after each step, and whether it has finished.
fn play<const STEPS: usize>(playhead: &mut Playhead, steps: [f64; STEPS]) -> [(f64, bool); STEPS] {
    steps.map(|seconds| {
        playhead.advance(seconds).unwrap();
        (playhead.time(), playhead.is_finished())
    })
}

#[test]
fn it_loops_by_default_in_both_directions() {
    let mut looping = playhead(2.0, PlayMode::default(), 1.0);
    assert_eq!(play(&mut looping, [1.5, 0.5, 5.0, -5.5]), [1.5, 0.0, 1.0, 1.5].map(|time| (time, false)));
    looping.set_rate(-0.5).unwrap();
    assert_eq!(play(&mut looping, [1.0, 3.0]), [(1.0, false), (1.5, false)]);
    looping.seek(-1e-300).unwrap();
    assert!(looping.time() < 2.0);
}

#[test]
fn played_once_it_clamps_and_finishes_at_the_end_that_its_rate_leads_to() {
    let mut once = playhead(2.0, PlayMode::Once, 2.0);
    assert_eq!(play(&mut once, [0.5, 9.0, -0.25]), [(1.0, false), (2.0, true), (1.5, false)]);
    let mut reverse = playhead(2.0, PlayMode::Once, -1.0);
    assert_eq!(play(&mut reverse, [0.0, 0.5, 9.0]), [(2.0, false), (1.5, false), (0.0, true)]);
    reverse.seek(7.0).unwrap();
    assert_eq!((reverse.time(), reverse.is_finished()), (2.0, false));
    reverse.set_mode(PlayMode::Loop);
    assert_eq!(reverse.time(), 0.0);
}

#[test]
fn a_second_of_frames_finishes_a_clip_of_a_second_on_the_last_frame() {
    for hertz in 1..=240 {
        for rate in [1.0, -1.0] {
            let mut once = playhead(1.0, PlayMode::Once, rate);
            let finishes = |_: &u32| play(&mut once, [1.0 / f64::from(hertz)])[0].1;
            assert_eq!((1..=hertz).find(finishes), Some(hertz), "at {hertz} Hz and rate {rate}");
        }
    }
}

#[test]
fn it_stays_exact_through_three_days_of_play() {
    // Both numbers are whole multiples of 2^-60, so integers give the exact answer.
    let (step, duration, unit, frames) = (1.0 / 30.0, 4.0 / 3.0 + 0.01, 2f64.powi(60), 3 * 86_400 * 30);
    for rate in [1, -1] {
        let mut looping = playhead(duration, PlayMode::Loop, rate as f64);
        (0..frames).for_each(|_| looping.advance(step).unwrap());
        let exact = (rate * frames * (step * unit) as i128).rem_euclid((duration * unit) as i128);
        let error = looping.time() - exact as f64 / unit;
        assert!(error.abs() < 1e-10, "off by {error} s");
    }
}

#[test]
fn clips_of_no_length_and_huge_steps_stay_in_range() {
    assert_eq!(play(&mut playhead(0.0, PlayMode::Loop, 1.0), [1.0]), [(0.0, false)]);
    assert_eq!(play(&mut playhead(0.0, PlayMode::Once, 1.0), [0.0]), [(0.0, true)]);
    let times = play(&mut playhead(0.7, PlayMode::Loop, 1.0), [0.3, 1e300, -1e18, 0.1]);
    assert!(times.iter().all(|(time, _)| (0.0..0.7).contains(time)), "{times:?}");
}

#[test]
fn numbers_that_are_not_finite_change_nothing() {
    let mut looping = playhead(2.0, PlayMode::Loop, 4.0);
    looping.seek(0.5).unwrap();
    for bad in [f64::NAN, f64::INFINITY] {
        for refusal in
            [looping.advance(bad), looping.seek(bad), looping.set_rate(bad), looping.advance(f64::MAX)]
        {
            assert!(matches!(refusal, Err(Error::NotFinite { .. })));
        }
    }
    assert_eq!(play(&mut looping, [0.25]), [(1.5, false)]);
}
