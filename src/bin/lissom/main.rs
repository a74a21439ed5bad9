//! The `lissom` command-line tool.

mod bench;
#[cfg_attr(not(feature = "preview"), allow(dead_code, reason = "some results are only shown by the preview"))]
mod check;
#[cfg(feature = "cook")]
mod cook;
#[cfg(feature = "export")]
mod export;
mod graph;
mod info;
mod input;
#[cfg(feature = "cook")]
mod matching;
#[cfg(feature = "cook")]
mod new;
#[cfg(feature = "preview")]
mod preview;
mod replay;
mod sample;
#[cfg_attr(not(feature = "preview"), allow(dead_code, reason = "some results are only shown by the preview"))]
mod vary;
mod view;

use clap::Parser;
use lissom::output::printable;
use std::io::{self, Write};
use std::process::ExitCode;

/// Inspects, samples and cooks skeletal animation files.
#[derive(Parser)]
#[command(name = "lissom", version)]
enum Command {
    /// Measure how fast a rig plays on this machine, alone and in a crowd
    Bench(bench::Arguments),
    /// Describe a file's skeleton, placement and clips
    Info(info::Arguments),
    /// Print the pose at given times
    Sample(sample::Arguments),
    /// Write a starter project, graph and setup for a character
    #[cfg(feature = "cook")]
    New(new::Arguments),
    /// Make a package, with compressed clips, for a game to load
    #[cfg(feature = "cook")]
    Cook(cook::Arguments),
    /// Write a file, package or project as glTF or USD
    #[cfg(feature = "export")]
    Export(export::Arguments),
    /// Print the joint map that retargeting would guess, to be edited
    #[cfg(feature = "cook")]
    JointMap(cook::MapArguments),
    /// Write a web page that plays the file
    View(view::Arguments),
    /// Play and steer a character in a browser, and reload it when its files are saved
    #[cfg(feature = "preview")]
    Preview(preview::Arguments),
    /// Try an interaction on bodies of other sizes, with other props and on slopes
    Vary(vary::Arguments),
    /// Check an animator's graph, and print its compiled plan
    Graph(graph::Arguments),
    /// Play a graph, or each clip, and report pops, backward knees and sliding feet
    Check(check::Arguments),
    /// Build a motion matching database from clips, steer a character with it, and report how well that goes
    #[cfg(feature = "cook")]
    Match(matching::Arguments),
    /// Play a capture of an animator's inputs again, and print each tick
    Replay(replay::Arguments),
}

fn main() -> ExitCode {
    let output = match Command::parse() {
        Command::Bench(arguments) => bench::run(&arguments),
        Command::Info(arguments) => info::run(&arguments),
        Command::Sample(arguments) => sample::run(&arguments),
        #[cfg(feature = "cook")]
        Command::New(arguments) => new::run(&arguments),
        #[cfg(feature = "cook")]
        Command::Cook(arguments) => cook::run(&arguments),
        #[cfg(feature = "cook")]
        Command::JointMap(arguments) => cook::print_map(&arguments),
        #[cfg(feature = "export")]
        Command::Export(arguments) => export::run(&arguments),
        Command::View(arguments) => view::run(&arguments),
        #[cfg(feature = "preview")]
        Command::Preview(arguments) => preview::run(arguments),
        Command::Vary(arguments) => vary::run(&arguments),
        Command::Graph(arguments) => graph::run(&arguments),
        Command::Check(arguments) => check::run(&arguments),
        #[cfg(feature = "cook")]
        Command::Match(arguments) => matching::run(&arguments),
        Command::Replay(arguments) => replay::run(&arguments),
    };
    let failure = match output.map(|text| writeln!(io::stdout(), "{}", printable(text.trim_end(), &['\n']))) {
        Ok(Err(error)) if error.kind() != io::ErrorKind::BrokenPipe => {
            format!("cannot write the output: {error}")
        }
        Ok(_) => return ExitCode::SUCCESS,
        Err(error) => error.to_string(),
    };
    report("error", &failure);
    ExitCode::FAILURE
}

fn report(level: &str, message: &str) {
    // A failure to write to standard error cannot be reported.
    let _ = writeln!(io::stderr(), "{level}: {}", printable(message, &[]));
}

/// Prints the output of a command whose result is a failure.
fn fail_after(output: &str, failure: String) -> Outcome {
    // The failure says more than a closed pipe would.
    let _ = writeln!(io::stdout(), "{}", lissom::output::printable(output.trim_end(), &['\n']));
    Err(failure.into())
}

/// A command's output text, or its error.
type Outcome = Result<String, Box<dyn std::error::Error>>;
