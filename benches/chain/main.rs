//! One character-frame, beside the baseline.

/// The two halves of one character's frame.
fn print_stages(workload: &Workload) {
    let mut contenders = vec![Contender::new("baseline", baseline(workload, 1))];
    for level in SimdLevel::available().skip(1) {
        let start = workload.starts().next().unwrap();
        let [mut first, mut second] = [(); 2].map(|()| Character::new(workload, start, Some(level)));
        contenders.push(Contender::new(format!("sample and blend, {level}"), move || first.animate(FRAME)));
        contenders.push(Contender::new(format!("palette, {level}"), move || second.write_palette()));
    }
    rounds::compare("chain/stages", 1, &mut contenders);
}

fn main() {}
