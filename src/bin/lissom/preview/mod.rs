//! `lissom preview`: plays a character in a browser, and reloads it when its files are saved.
//!
//! One thread reloads, one runs the checks, and each page has a thread with a character of its own. A page asks
//! for one frame at a time, so nothing queues up for a page that is slow or hidden.

mod assets;
mod clips;
mod controller;
mod diagram;
mod findings;
mod frame;
mod goals;
mod problem;
mod recording;
mod reload;
mod retargeting;
mod server;
mod session;
mod simulation;
mod snapshot;
mod terrain;
mod watch;

use crate::Outcome;
use crate::cook::Sources;
use crate::vary::{PropArgument, prop};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{io, thread};

/// Unoptimised SIMD code has large frames.
const STACK_BYTES: usize = 16 << 20;

#[derive(clap::Args)]
#[command(mut_arg("file", |file| file.help("A character's file, a package, or a project file whose name ends in .cook")))]
#[command(mut_arg("exact_keys", |flag| flag.hide(true)))]
pub struct Arguments {
    /// The port to listen on, on the loopback address [default: any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the URL
    #[arg(long)]
    no_open: bool,
    /// A graph's text file; may be repeated [default: the project's, or FILE with the extension .graph]
    #[arg(long = "graph", value_name = "FILE")]
    graphs: Vec<PathBuf>,
    /// A setup file, on top of the project's first and of those before [default: without a project, FILE with the
    /// extension .setup]
    #[arg(long = "setup", value_name = "FILE")]
    setups: Vec<PathBuf>,
    /// Bind a prop's setup file to a slot, at a place in metres, as for `lissom vary`
    #[arg(long = "prop", value_name = "SLOT=FILE[@X,Y,Z]", value_parser = prop)]
    props: Vec<PropArgument>,
    /// Start with this capture of a game's animator open
    #[arg(long, value_name = "FILE")]
    capture: Option<PathBuf>,
    #[command(flatten)]
    sources: Sources,
}

/// What the threads share.
struct Shared {
    arguments: Arguments,
    /// The name and the bytes of `--capture`.
    capture: Option<(String, Arc<[u8]>)>,
    status: Mutex<reload::Status>,
    /// The last version that loaded.
    assets: Mutex<Option<Arc<assets::Assets>>>,
}

/// Every value behind a lock is replaced whole, so it is valid after a panic too.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<thread::JoinHandle<()>> {
    thread::Builder::new().stack_size(STACK_BYTES).spawn(work)
}

fn file_name(path: &std::path::Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

pub fn run(arguments: Arguments) -> Outcome {
    let read = |path: &PathBuf| match std::fs::read(path) {
        Ok(bytes) => Ok((file_name(path), bytes.into())),
        Err(cause) => Err(format!("{}: {cause}", path.display())),
    };
    let capture = arguments.capture.as_ref().map(read).transpose()?;
    let server = server::Server::bind(arguments.port.unwrap_or(0))?;
    let (watch, cache) =
        (watch::Watch::new()?, tempfile::Builder::new().prefix("lissom-preview-").tempdir()?);
    // The cache is deleted on the way out, so a signal must not end the process at once.
    let is_stopped = Arc::new(AtomicBool::new(false));
    for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM] {
        signal_hook::flag::register(signal, is_stopped.clone())?;
    }

    let url = server.url();
    io::Write::write_all(&mut io::stdout(), format!("{url}\n").as_bytes())?;
    if let Some(Err(cause)) = (!arguments.no_open).then(|| open::that_detached(&url)) {
        crate::report("warning", &format!("cannot start a browser, so open the URL yourself: {cause}"));
    }
    let shared = Arc::new(Shared { arguments, capture, status: Mutex::default(), assets: Mutex::default() });
    let (for_reload, folder) = (shared.clone(), cache.path().to_owned());
    let reloading = spawn(move || reload::run(&for_reload, watch, &folder))?;
    spawn(move || server.run(&shared))?;
    while !is_stopped.load(Ordering::Relaxed) {
        if reloading.is_finished() {
            return Err("the files can no longer be reloaded".into());
        }
        thread::sleep(Duration::from_millis(100));
    }
    Ok("stopped".into())
}
