//! How the time and the peak memory of a load grow with ten times the keys, and with ten times the joints.

#[path = "../../tests/import/generated.rs"]
mod generated;
mod peak;
#[path = "../support/rounds.rs"]
mod rounds;

use generated::Size;
use lissom::{LoadOptions, Rig, Source};
use rounds::Contender;

fn load(bytes: &[u8]) {
    let source = Source::Memory { name: "generated", bytes };
    std::hint::black_box(
        Rig::load(source, &LoadOptions::default(), &mut drop).expect("a generated file loads"),
    );
}

fn main() {
    if !rounds::is_measuring() {
        return;
    }
    let size = |joints, keys| Size { joints, fan: 4, keys };
    let steps = [("keys", [size(50, 60), size(50, 600)]), ("joints", [size(400, 8), size(4000, 8)])];
    let formats = [
        ("USD", Size::usd as fn(Size) -> Vec<u8>),
        ("glTF", Size::gltf),
        ("FBX", Size::fbx),
        ("BVH", Size::bvh),
    ];
    for (format, write) in formats {
        for (what, sizes) in steps {
            let files = sizes.map(write);
            let mut contenders = [("once", &files[0]), ("ten times", &files[1])]
                .map(|(name, file)| Contender::new(name, || load(file)));
            let times = rounds::compare(&format!("{format}, {what}"), 1, &mut contenders);
            let [small, large] = files.each_ref().map(|file| peak::bytes(|| load(file)) as f64);
            let (time, memory) = (times[1].min / times[0].min, large / small);
            println!("  {time:.1} times the time, and {memory:.1} times the memory ({:.1} MB)", large / 1e6);
        }
    }
}
