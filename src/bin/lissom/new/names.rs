//! What clips' names say about them.

/// A part that a clip can play in the graph.
pub struct Role {
    /// Its name in the three files.
    pub name: &'static str,
    /// A clip's name has all the words of one of these. Earlier ones are preferred.
    phrases: &'static [&'static str],
}

pub const IDLE: Role = Role {
    name: "idle",
    phrases: &["idle", "idling", "stand", "standing", "breathe", "breathing", "survey"],
};
/// From slow to fast, each with a person's usual speed in metres a second.
pub const GAITS: [(Role, f32); 4] = [
    (Role { name: "walk", phrases: &["walk", "walking", "walkcycle"] }, 1.4),
    (Role { name: "jog", phrases: &["jog", "jogging", "trot"] }, 3.0),
    (Role { name: "run", phrases: &["run", "running", "runcycle", "canter"] }, 4.5),
    (Role { name: "sprint", phrases: &["sprint", "sprinting", "gallop"] }, 6.5),
];
pub const JUMP: Role =
    Role { name: "jump", phrases: &["jump start", "jump up", "takeoff", "jump", "jumping"] };
pub const FALL: Role = Role {
    name: "fall",
    phrases: &["jump loop", "jump idle", "jump fall", "falling idle", "fall", "falling", "airborne"],
};
pub const LAND: Role = Role { name: "land", phrases: &["jump land", "jump end", "land", "landing"] };
pub const ACTIONS: [Role; 4] = [
    Role { name: "attack", phrases: &["punch", "attack", "jab", "slash", "bite", "kick"] },
    Role { name: "hit", phrases: &["hit", "hurt", "flinch"] },
    Role { name: "roll", phrases: &["roll", "dodge"] },
    Role { name: "wave", phrases: &["wave", "waving"] },
];

/// Words that say nothing about the kind of motion.
const NEUTRAL: [&str; 12] =
    ["loop", "cycle", "forward", "forwards", "fwd", "f", "rm", "root", "motion", "rootmotion", "in", "place"];
/// Words that make a clip something else than the plain motion, unless its role's phrase has them.
const VARIANTS: &str = "back backward backwards bwd left right strafe side turn turns turning pivot start stop end \
    enter exit to up down crouch crouching crouched sneak crawl prone swim swimming sit sitting kneel kneeling climb \
    fly jump fall falling land death die dead attack hit roll pose tpose additive";

/// Exporters put a clip's own name before or after that of an object or a layer.
fn words(name: &str) -> Vec<String> {
    name.split([':', '|']).flat_map(lissom::authoring::words).collect()
}

fn is_variant(word: &str) -> bool {
    VARIANTS.split_whitespace().any(|variant| variant == word)
}

impl Role {
    /// How well a name fits, if it does: the lower the better.
    pub fn rank(&self, name: &str) -> Option<[usize; 3]> {
        let words = words(name);
        let fits = |(order, phrase): (usize, &&str)| {
            let is_own = |word: &str| self.phrases.iter().any(|it| it.split(' ').eq([word]));
            let others = words.iter().filter(|word| phrase.split(' ').all(|it| it != *word) && !is_own(word));
            let is_named = phrase.split(' ').all(|word| words.iter().any(|it| it == word));
            let extra = others
                .clone()
                .filter(|it| !NEUTRAL.contains(&it.as_str()) && !it.starts_with(char::is_numeric));
            // Of two clips that are otherwise alike, one is marked as the loop or as having root motion.
            let is_marked = others.clone().any(|it| ["loop", "rm", "rootmotion"].contains(&it.as_str()));
            (is_named && !others.clone().any(|it| is_variant(it)))
                .then(|| [extra.count(), order, usize::from(!is_marked)])
        };
        self.phrases.iter().enumerate().filter_map(fits).min()
    }
}

/// Whether a name says nothing of what its clip shows, as far as this module knows.
pub fn is_unknown(name: &str) -> bool {
    let mut roles = GAITS.iter().map(|(role, _)| role).chain(&ACTIONS).chain([&IDLE, &JUMP, &FALL, &LAND]);
    roles.all(|role| role.rank(name).is_none()) && !words(name).iter().any(|word| is_variant(word))
}
