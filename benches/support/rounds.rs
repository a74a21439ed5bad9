//! Times contenders in turn on the thread's CPU clock, so that a busy machine slows them all alike.

use std::time::Duration;

const ROUNDS: usize = 301;
/// Slow work gets fewer rounds, once a comparison has taken this long.
const TIME_BUDGET: Duration = Duration::from_secs(3);
/// Long enough for the clock's own cost to vanish, and short enough for some turns to run undisturbed.
const TURN: Duration = Duration::from_micros(50);

/// A name, and work to be done as many times as its argument says.
pub struct Contender<'a> {
    name: String,
    repeat: Box<dyn FnMut(u32) + 'a>,
}

impl<'a> Contender<'a> {
    pub fn new(name: impl Into<String>, mut work: impl FnMut() + 'a) -> Self {
        Self { name: name.into(), repeat: Box::new(move |times| (0..times).for_each(|_| work())) }
    }

    /// The thread's CPU time for so many repeats.
    pub fn time(&mut self, repeats: u32) -> Duration {
        let start = thread_time();
        (self.repeat)(repeats);
        thread_time() - start
    }
}

/// Nanoseconds for one item, over the rounds.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub min: f64,
    pub median: f64,
    #[allow(dead_code, reason = "not every benchmark reports it")]
    pub p99: f64,
}

/// Prints each contender's time for one of the `items` that its work handles, and its speed as a multiple
/// of the first contender's.
pub fn compare(title: &str, items: usize, contenders: &mut [Contender]) -> Vec<Timing> {
    let fill_turn = |contender: &mut Contender| {
        (0..24).map(|power| 1 << power).find(|&repeats| contender.time(repeats) >= TURN).unwrap_or(1 << 24)
    };
    let repeats: Vec<u32> = contenders.iter_mut().map(fill_turn).collect();
    let mut times = vec![Vec::with_capacity(ROUNDS); contenders.len()];
    let start = thread_time();
    for _ in (0..ROUNDS).take_while(|&round| round < 5 || thread_time() - start < TIME_BUDGET) {
        for ((contender, &repeats), times) in contenders.iter_mut().zip(&repeats).zip(&mut times) {
            times.push(contender.time(repeats).as_secs_f64() * 1e9 / (f64::from(repeats) * items as f64));
        }
    }
    let summarise = |mut times: Vec<f64>| {
        times.sort_by(f64::total_cmp);
        Timing { min: times[0], median: times[times.len() / 2], p99: times[times.len() * 99 / 100] }
    };
    let timings: Vec<Timing> = times.into_iter().map(summarise).collect();
    println!("\n{title:<32}{:>20}{:>26}", "ns: min / median", format!("speed over {}", contenders[0].name));
    for (Contender { name, .. }, Timing { min, median, .. }) in contenders.iter().zip(&timings) {
        let ratios = format!("{:.2} / {:.2}", timings[0].min / min, timings[0].median / median);
        println!("  {name:<30}{:>20}{ratios:>26}", format!("{min:.0} / {median:.0}"));
    }
    timings
}

/// Whether this run measures: `cargo test --benches` and `--list` do not.
pub fn is_measuring() -> bool {
    let has = |flag: &str| std::env::args().any(|argument| argument == flag);
    has("--bench") && !has("--test") && !has("--list")
}

#[cfg(unix)]
#[allow(unsafe_code, reason = "the standard library has no thread clock")]
fn thread_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) }, 0);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// The wall clock stands in.
#[cfg(not(unix))]
fn thread_time() -> Duration {
    static START: std::sync::LazyLock<std::time::Instant> = std::sync::LazyLock::new(std::time::Instant::now);
    START.elapsed()
}
