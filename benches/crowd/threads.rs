//! Two threads beside one, by the wall clock.

#![allow(unsafe_code, reason = "the C ABI takes pointers")]

use crate::support::batched::BatchedCrowd;
use crate::support::character::{check, output};
use crate::support::workload::Workload;
use lissom::ffi::*;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering::SeqCst};
use std::time::{Duration, Instant};

const TIME_BUDGET: Duration = Duration::from_secs(2);
const IDLE: u32 = 0;
const WORKING: u32 = 1;
const ENDED: u32 = 2;

/// The serial start and end of each frame are counted. The second thread spins, as a job system's does.
pub fn print(workload: &Workload, count: usize) {
    let (mut alone, paired) =
        (BatchedCrowd::walking(workload, count, None, 1), BatchedCrowd::walking(workload, count, None, 2));
    let (state, batch) = (AtomicU32::new(IDLE), AtomicPtr::new(paired.batch));
    let wait_while = |value| {
        while state.load(SeqCst) == value {
            std::hint::spin_loop();
        }
    };
    // SAFETY: the crowd owns all that its frame points to, and outlives the second thread.
    let run_range = |range| check(unsafe { ls_batch_run_range(batch.load(SeqCst), range) });
    let mut times = [Vec::new(), Vec::new()];
    std::thread::scope(|scope| {
        scope.spawn(|| {
            wait_while(IDLE);
            while state.load(SeqCst) == WORKING {
                run_range(1);
                state.store(IDLE, SeqCst);
                wait_while(IDLE);
            }
        });
        let mut together = || {
            // SAFETY: as above.
            let begin = |out: Option<&mut _>| unsafe {
                ls_batch_begin_frame(paired.batch, paired.characters.as_ptr(), count, &paired.frame, out)
            };
            assert_eq!(output(begin), 2);
            state.store(WORKING, SeqCst);
            run_range(0);
            wait_while(WORKING);
            // SAFETY: as above.
            check(unsafe { ls_batch_end_frame(paired.batch) });
        };
        let started = Instant::now();
        while started.elapsed() < TIME_BUDGET {
            for (work, times) in
                [&mut (|| alone.frame()) as &mut dyn FnMut(), &mut together].into_iter().zip(&mut times)
            {
                let start = Instant::now();
                work();
                times.push(start.elapsed().as_secs_f64() * 1e9 / count as f64);
            }
        }
        state.store(ENDED, SeqCst);
    });
    times.iter_mut().for_each(|times| times.sort_by(f64::total_cmp));
    let [one, two] = times.map(|times| [times[0], times[times.len() / 2]]);
    println!("\ncrowd/threads/{count:<18}{:>20}{:>26}", "ns: min / median", "speed over one");
    for (name, [min, median]) in [("one thread", one), ("two threads", two)] {
        let ratios = format!("{:.2} / {:.2}", one[0] / min, one[1] / median);
        println!("  {name:<30}{:>20}{ratios:>26}", format!("{min:.0} / {median:.0}"));
    }
}
