#include "world.h"

#include <random>

namespace {

// The clips play in place, so each is told how fast it travels, and root motion moves the character.
constexpr const char *GRAPH = R"(
version 2
parameter speed float
clip walking from walk travel 0 0 1.3
clip running from run travel 0 0 3.5
state stand clip idle
state move blend1d speed
point walking 1.3
point running 3.5
transition stand -> move fade 0.25 when speed > 0.4
transition move -> stand fade 0.25 when speed < 0.3
)";

constexpr uint32_t LEG_COUNT = 2;
constexpr float WORLD_RADIUS = 30;
// The crowd keeps this far from the hero, and so out of the camera's way.
constexpr float PERSONAL_SPACE = 6;
constexpr size_t MOST_GIZMO_LINES = 4096;

void place_feet(Character &character) {
    for (uint32_t leg = 0; leg < LEG_COUNT; ++leg) {
        Vec3 heel;
        Vec3 ball;
        character.constraints.foot_probe(character.pose, leg, &heel, &ball).expect_ok();
        auto hit = lissom::defaults<ls_ground_hit>();
        hit.position = on_ground(mix(heel, ball, 0.5F));
        hit.normal = ground_normal(hit.position);
        character.constraints.set_ground(leg, hit).expect_ok();
    }
}

// A game would cook at build time, and load the package.
lissom::Rig cook_rig(const std::string &project) {
    const auto cooked = lissom::cook(project.c_str(), nullptr).value();
    return lissom::Rig::load_memory("matching.lsr", cooked.package(), cooked.package_size()).value();
}

} // namespace

World::World(const std::string &assets, size_t crowd_size, bool is_matched)
    : rig(is_matched ? cook_rig(assets + "/matching.cook")
                     : lissom::Rig::load((assets + "/mannequin.usda").c_str()).value()),
      placements(1 + crowd_size), palettes(placements.size() * rig.joint_count()),
      characters(placements.size()), is_matched(is_matched) {
    const auto setup = lissom::Setup::load(rig, nullptr, (assets + "/mannequin.setup").c_str()).value();
    const auto graph = lissom::Graph::parse(rig, GRAPH).value();
    speed_parameter = graph.find_parameter("speed").value();

    std::minstd_rand random(1);
    const auto between = [&](float low, float high) {
        return low + (high - low) * float(random() % 1000) / 1000;
    };
    for (Character &character : characters) {
        character.animator = lissom::Animator::create(graph).value();
        character.pose = lissom::Pose::create(rig).value();
        character.constraints = lissom::Constraints::create(rig).value();
        character.constraints.set_setup(setup).expect_ok();
        if (&character != &hero()) {
            character.position = transform_vector(placed({}, between(0, 2 * PI)), {0, 0, between(8, 22)});
            character.heading = between(0, 2 * PI);
            character.steering = {std::max(0.0F, between(-0.5F, 3)), between(-0.3F, 0.3F)};
            // Out of step with the others.
            move(character, between(0.2F, 1.2F));
        }
    }

    if (is_matched) {
        characters.front().animator = lissom::Animator::create(rig.graph(nullptr).value()).value();
    }

    auto goal = lissom::defaults<ls_goal_desc>();
    goal.kind = LS_GOAL_AIM;
    goal.chain.root = rig.find_joint("chest").value();
    goal.chain.end = rig.find_joint("head").value();
    goal.offset = {0, 0.1F, 0.08F};
    goal.max_angle = 1.2F;
    goal.label = "look";
    look = characters.front().constraints.add_goal(goal).value();
}

void World::move(Character &character, float seconds) const {
    Steering steering = character.steering;
    const Vec3 away = character.position - hero().position;
    if (&character != &hero() && length(away) < PERSONAL_SPACE) {
        const float off_course = std::remainder(std::atan2(away.x, away.z) - character.heading, 2 * PI);
        steering = {std::max(steering.speed, 1.5F), std::clamp(4 * off_course, -4.0F, 4.0F)};
    }
    character.speed +=
        std::clamp(std::max(steering.speed, 0.0F) - character.speed, -6 * seconds, 4 * seconds);
    character.heading += steering.turn * seconds;
    character.course = character.heading;
    character.animator.set_float(speed_parameter, character.speed).expect_ok();
    character.animator.tick(seconds).expect_ok();
    const Vec3 step = character.animator.root_motion().value().translation;
    const Vec3 next = transform_point(placed(character.position, character.heading), step);
    if (std::hypot(next.x, next.z) < WORLD_RADIUS) {
        character.position = on_ground(next);
    } else if (&character != &hero()) {
        character.heading += PI;
    }
}

void World::move_matched(Character &character, float seconds) const {
    character.course += character.steering.turn * seconds;
    auto movement = lissom::defaults<ls_movement>();
    movement.velocity = column(placed({}, character.course), 2) * character.steering.speed;
    character.animator.set_movement(movement).expect_ok();
    character.animator.tick(seconds).expect_ok();

    // The game has the last word on where it stands.
    ls_root_transform location = character.animator.get_info().value().location;
    if (std::hypot(location.translation.x, location.translation.z) < WORLD_RADIUS) {
        character.position = on_ground(location.translation);
    }
    character.heading = 2 * std::atan2(location.rotation.y, location.rotation.w);
    location.translation = character.position;
    character.animator.set_location(location).expect_ok();
}

void World::update(Steering steering, float seconds) {
    time += seconds;
    Character &hero = characters.front();
    hero.steering = steering;
    firefly = transform_point(placed(hero.position, hero.heading),
                              {1.1F * std::sin(0.7F * time), 1.7F + 0.3F * std::sin(1.3F * time), 1});
    hero.constraints.set_goal_target(look, firefly, nullptr).expect_ok();

    const size_t joint_count = rig.joint_count();
    for (size_t index = 0; index < characters.size(); ++index) {
        Character &character = characters[index];
        is_matched &&index == 0 ? move_matched(character, seconds) : move(character, seconds);
        placements[index] = placed(character.position, character.heading);
        character.constraints.set_world(placements[index]).expect_ok();
        character.animator.evaluate(character.pose, nullptr).expect_ok();
        place_feet(character);
        character.animator.solve(character.pose, character.constraints).expect_ok();
        character.pose.skinning_matrices({&palettes[index * joint_count], joint_count}).expect_ok();
    }
    draw_gizmos();
}

void World::draw_gizmos() {
    gizmo_lines.resize(MOST_GIZMO_LINES);
    auto gizmos = lissom::defaults<ls_gizmos>();
    gizmos.kinds =
        LS_GIZMO_CHAIN | LS_GIZMO_TARGET | LS_GIZMO_LIMIT | LS_GIZMO_MISS | LS_GIZMO_QUERY | LS_GIZMO_MATCH;
    gizmos.lines = gizmo_lines.data();
    gizmos.line_capacity = gizmo_lines.size();
    hero().constraints.draw_gizmos(hero().pose, &gizmos).expect_ok();
    if (is_matched) {
        hero().animator.draw_match_gizmos(&gizmos).expect_ok();
    }
    gizmo_lines.resize(gizmos.line_count);
}

float World::hero_footing_error() const {
    float error = -1;
    for (uint32_t leg = 0; leg < LEG_COUNT; ++leg) {
        if (hero().constraints.foot_report(leg).value().contact == LS_CONTACT_PLANTED) {
            const auto height = [&](const char *name, float when_flat) {
                const ls_mat4 model = hero().pose.model_transform(rig.find_joint(name).value()).value();
                const Vec3 at = position(placements.front() * model);
                return (at.y - ground_height(at.x, at.z)) * ground_normal(at).y - when_flat;
            };
            // A foot rolls, so either end may be the one that touches.
            const float lowest = std::min(height(leg == 0 ? "foot_l" : "foot_r", 0.08F),
                                          height(leg == 0 ? "toe_l" : "toe_r", 0.025F));
            error = std::max(error, std::abs(lowest));
        }
    }
    return error;
}
