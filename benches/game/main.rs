//! The game frame: a blend, two layers, placed feet and a look-at, for one character and for a crowd. Beside it, the
//! hero of the action example.
//!
//! An argument picks the comparisons whose titles contain it.

mod assets;
#[path = "../../tests/support/counting.rs"]
mod counting;
mod game;
mod hero;
#[path = "../support/mod.rs"]
mod support;
#[path = "../../tests/support/synthetic.rs"]
mod synthetic;
mod walker;

use assets::Assets;
use game::{Calls, Game};
use hero::{Activity, Hero};
use support::rounds::{self, Contender, Timing};
use support::workload::{FRAME, Workload};

const CROWD: usize = 1000;

/// The baseline blends two clips and no more, so it is only a yardstick here.
fn baseline<'a>(workload: &Workload, count: usize) -> Contender<'a> {
    let mut baseline = workload.baseline();
    let mut characters: Vec<_> =
        workload.starts().take(count).map(|start| baseline.character(start.times, start.weight)).collect();
    Contender::new("baseline chain", move || {
        characters.iter_mut().for_each(|character| baseline.frame(character, FRAME))
    })
}

/// Runs until every fade has ended, and requires that no frame allocates.
fn warmed_up(mut game: Game, frame: fn(&mut Game)) -> Game {
    assert_eq!(counting::allocator_calls(|| (0..50).for_each(|_| frame(&mut game))), 0);
    game
}

fn print_one(title: &str, workload: &Workload, assets: &Assets) {
    let [mut game, saving, mut restoring] =
        [(); 3].map(|()| warmed_up(Game::new(assets, 1, Calls::ForEach), Game::single_frame));
    let (mut buffer, mut saved) = (vec![0; 1 << 14], vec![0; 1 << 14]);
    let size = saving.save(&mut saved);
    let contenders = [
        baseline(workload, 1),
        Contender::new("lissom", || game.single_frame()),
        Contender::new("saving a checkpoint", || _ = saving.save(&mut buffer)),
        Contender::new("restoring it", || restoring.restore(&saved[..size])),
    ];
    rounds::compare(title, 1, &mut { contenders });
    game.require_solved();
    println!("  a checkpoint has {size} bytes");
}

fn print_crowd(title: &str, workload: &Workload, assets: &Assets) {
    let humanoid = Assets::humanoid();
    let mut games = [
        ("layers alone", assets, Calls::LayersOnly),
        ("calls for each character", assets, Calls::ForEach),
        ("arrays", assets, Calls::Arrays),
        ("the humanoid, by arrays", &humanoid, Calls::Arrays),
    ]
    .map(|(name, assets, calls)| (name, warmed_up(Game::new(assets, CROWD, calls), Game::batch_frame)));
    let mut contenders = vec![baseline(workload, CROWD)];
    contenders.extend(games.iter_mut().map(|(name, game)| Contender::new(*name, || game.batch_frame())));
    let timings = rounds::compare(title, CROWD, &mut { contenders });
    games[1..].iter().for_each(|(_, game)| game.require_solved());
    for (name, game) in &games {
        println!("  {name}: {} bytes a character, with its share of the batch", game.crowd.bytes / CROWD);
    }
    println!(
        "  the humanoid takes {:.2} times as long for each joint",
        per_joint(&timings[4], &humanoid) / per_joint(&timings[3], assets)
    );
}

/// Each turn plays a whole cycle of the hero's inputs, so the least time is not that of its cheapest moment.
fn print_hero(title: &str, _: &Workload, assets: &Assets) {
    let mut game = warmed_up(Game::new(assets, 1, Calls::ForEach), Game::single_frame);
    let humanoid = Assets::hero();
    let mut heroes = [
        ("strafing", Activity::Strafing),
        ("in a combo", Activity::Combo),
        ("strafing and shooting", Activity::Shooting),
    ]
    .map(|(name, activity)| (name, Hero::new(&humanoid, activity)));
    heroes.iter_mut().for_each(|(_, hero)| assert_eq!(counting::allocator_calls(|| hero.cycle()), 0));
    let mut contenders =
        vec![Contender::new("game/one", || (0..hero::CYCLE).for_each(|_| game.single_frame()))];
    contenders.extend(heroes.iter_mut().map(|(name, hero)| Contender::new(*name, || hero.cycle())));
    let timings = rounds::compare(title, hero::CYCLE, &mut { contenders });
    for ((name, hero), timing) in heroes.iter().zip(&timings[1..]) {
        hero.require_active();
        let ratio = per_joint(timing, &humanoid) / per_joint(&timings[0], assets);
        println!("  {name}: {ratio:.2} times game/one for each joint");
    }
}

fn per_joint(timing: &Timing, assets: &Assets) -> f64 {
    timing.min / assets.rig.skeleton().joint_count() as f64
}

fn main() {
    if !rounds::is_measuring() {
        return;
    }
    let (workload, assets) = (&Workload::load(), &Assets::game());
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    for (title, print) in
        [("game/one", print_one as fn(_, _, _)), ("game/crowd", print_crowd), ("action/one", print_hero)]
    {
        if title.contains(&filter) {
            print(title, workload, assets);
        }
    }
}
