// The hero of a third-person action game. It runs, strafes, sneaks, jumps, lands a combo, takes a hit, shoots
// and lunges at a target. The graph holds all of its animation state: this file has only input, physics and
// damage. Writes an animated GIF.
//
// action [OUTPUT.gif | -] [human-base-animations.glb]

#include "support/figure.h"
#include "support/handles.h"

#include <cstdio>

namespace {

constexpr int FRAMES_PER_SECOND = 12;
constexpr int TICKS_PER_FRAME = 5;
constexpr int TICK_RATE = FRAMES_PER_SECOND * TICKS_PER_FRAME;
constexpr float STEP = 1.0F / TICK_RATE;
constexpr int TICK_COUNT = 19 * TICK_RATE;
constexpr float GRAVITY = 12;
constexpr float JUMP_SPEED = 4.6F;
// How far in front of its victim an attack should end.
constexpr float REACH = 0.75F;
constexpr float DUMMY_RADIUS = 0.16F;
// A hit of so much damage knocks the dummy back.
constexpr float HEAVY_HIT = 30;
constexpr Vec3 OUT_OF_SIGHT{0, 0, -99};

// What differs between the two bodies.
struct Cast {
    const char *graph;
    const char *setup;
    const char *spine;
    const char *gun_hand;
    const char *off_hand;
    // The times in the lunge at which it takes off, and at which it should have arrived.
    double takeoff, arrival;
};

constexpr Cast MANNEQUIN{
    "assets/action.graph", "assets/mannequin.setup", "spine", "hand_r", "hand_l", 0.2, 0.73};
constexpr Cast HUMANOID{"assets/action_humanoid.graph",
                        "tests/fixtures/humanoid.setup",
                        "DEF-spine.001",
                        "DEF-hand.R",
                        "DEF-hand.L",
                        0.28,
                        0.45};

std::string source_path(const std::string &relative) {
    const std::string mannequin = mannequin_path();
    return mannequin.substr(0, mannequin.rfind("assets/")) + relative;
}

// The player's controller in one tick, and what the world does to the hero.
struct Input {
    float speed, direction;
    bool crouches, aims, jumps, attacks, cancels, shoots, lunges, is_hit;
};

Input input_at(int tick) {
    const auto during = [tick](float from, float to) {
        return float(tick) >= from * TICK_RATE && float(tick) < to * TICK_RATE;
    };
    const auto at = [&](float seconds) { return during(seconds - STEP / 2, seconds + STEP / 2); };
    Input input{};
    input.speed = during(0.3F, 1.3F) || during(8.9F, 9.7F) || during(14, 15.2F) ? 1.2F : 0;
    input.speed += during(4.6F, 6.4F) ? 0.8F : 0;
    input.speed += during(1.3F, 4.6F) ? 4 : 0;
    input.direction = during(2, 2.8F) ? 1.2F : 0;
    input.direction -= during(14, 16) ? PI / 2 : 0;
    input.jumps = at(3.3F);
    input.crouches = during(4.8F, 6.8F);
    // The second and third presses come too early, and wait in the buffer.
    input.attacks = at(7.4F) || at(7.6F) || at(8.05F) || at(10.4F);
    // Walking off cuts the third attack's recovery short.
    input.cancels = at(8.9F);
    // It comes while the last attack's hit window is open.
    input.is_hit = at(10.68F);
    input.aims = during(11.6F, 15.6F);
    input.shoots = at(12.6F) || at(13.2F) || at(14.4F) || at(14.8F);
    input.lunges = at(16.4F);
    return input;
}

class Hero {
public:
    Hero(const ls_rig *rig, const Cast &cast)
        : cast(cast),
          graph(own(ls_graph_release, ls_graph_load, rig, source_path(cast.graph).c_str(), nullptr)),
          animator(own(ls_animator_destroy, ls_animator_create, graph.get(), nullptr)),
          pose(own(ls_pose_destroy, ls_pose_create, rig, nullptr)),
          stack(own(ls_constraints_destroy, ls_constraints_create, rig, nullptr)), figure(rig) {
        const auto setup =
            own(ls_setup_release, ls_setup_load, rig, nullptr, source_path(cast.setup).c_str());
        check(ls_constraints_set_setup(stack.get(), setup.get()));
        check(ls_graph_find_layer(graph.get(), "action", &action_slot));
        check(ls_graph_find_layer(graph.get(), "gun", &gun_slot));
        check(ls_graph_find_event(graph.get(), "hit", &hit_window));
        check(ls_graph_find_event(graph.get(), "action", &action_end));
        add_aim_goals(rig);
    }

    void tick(const Input &input) {
        place_targets(input);
        steer(input);
        fight(input);
        check(ls_animator_tick(animator.get(), STEP));
        move();
        deal_damage();
        plant_feet_and_aim();
        measure();
    }

    [[nodiscard]] Image draw() const {
        Scene scene;
        figure.draw(scene, pose.get(), world);
        const bool is_striking = ls_animator_is_window_open(animator.get(), hit_window) != 0;
        scene.capsule(dummy + UP * 0.2F, DUMMY_RADIUS, dummy + UP * 1.45F, DUMMY_RADIUS,
                      is_striking ? RED : BLUE);
        if (value("aim_weight") > 0.5) {
            const ls_mat4 hand = world * placement * model(gun_hand);
            const Vec3 way = normalized(transform_vector(hand, barrel));
            scene.line(position(hand) + way * 0.08F, position(hand) + way * 0.3F, INK, 0.025F);
            scene.line(position(hand), position(hand) + way * 2.5F, RED, 0.004F);
            scene.sphere(drone, 0.1F, GREEN);
        }
        const Vec3 centre = place + Vec3{0, 1 + 0.7F * height, 0.55F};
        Image image = render(scene, {centre + Vec3{-4.6F, 0.9F, 1.7F}, centre, 0.55F, 400, 300});
        auto clip = defaults(ls_active_clip_init);
        for (uint32_t i = 0; i < ls_animator_active_clip_count(animator.get()); i++) {
            check(ls_animator_active_clip(animator.get(), i, &clip));
            caption(image, int(i),
                    std::string(ls_clip_name(clip.clip)) + " " +
                        std::to_string(std::lround(100 * clip.weight * clip.layer_weight)) + "%");
        }
        return image;
    }

    [[nodiscard]] ls_animator_info info() const {
        auto info = defaults(ls_animator_info_init);
        check(ls_animator_get_info(animator.get(), &info));
        return info;
    }

    // What the game keeps.
    float damage = 0;
    int interrupted_hits = 0, interrupted_actions = 0;
    // In metres: the off hand's greatest distance from its grip, and the lunging hand's least from the dummy.
    float worst_grip = 0, lunge_gap = INFINITY;

private:
    void place_targets(const Input &input) {
        if (input.attacks) {
            dummy = place + Vec3{0, 0, REACH + 0.1F};
        } else if (input.lunges) {
            dummy = place + Vec3{0.5F, 0, 2.4F};
        } else if (input.aims) {
            dummy = OUT_OF_SIGHT;
        }
        dummy = dummy + knockback * STEP;
        knockback = knockback * 0.93F;
        const float seconds = float(info().tick_count) * STEP;
        drone = place + Vec3{0.5F * std::sin(seconds), 1.5F + 0.6F * std::sin(2 * seconds), 1.9F};
    }

    void steer(const Input &input) {
        set("speed", input.speed);
        set("direction", input.direction);
        check(ls_animator_set_int(animator.get(), parameter("crouch"), int(input.crouches)));
        check(ls_animator_set_bool(animator.get(), parameter("aiming"), ls_bool(input.aims)));
        const Vec3 sight = drone - (place + UP * 1.45F);
        set("pitch", std::atan2(sight.y, std::hypot(sight.x, sight.z)));
        if (input.jumps && height == 0) {
            check(ls_animator_fire(animator.get(), parameter("jump")));
            rise = JUMP_SPEED;
        }
        set("height", height);
        check(ls_animator_set_bool(animator.get(), parameter("grounded"), ls_bool(height == 0 && rise <= 0)));
        check(ls_animator_set_bool(animator.get(), parameter("falling"), ls_bool(rise < 0)));
    }

    void fight(const Input &input) {
        if (input.attacks) {
            check(ls_animator_fire(animator.get(), parameter("attack")));
        }
        if (input.cancels) {
            check(ls_animator_fire(animator.get(), parameter("cancel")));
        }
        if (input.is_hit) {
            check(ls_animator_play_slot(animator.get(), action_slot, "flinch", nullptr, nullptr));
        }
        if (input.shoots) {
            check(ls_animator_play_slot(animator.get(), gun_slot, "recoil", nullptr, nullptr));
        }
        if (input.lunges) {
            check(ls_animator_play_slot(animator.get(), action_slot, "lunge", nullptr, nullptr));
            auto warp = defaults(ls_warp_desc_init);
            const float heading = std::atan2(dummy.x - place.x, dummy.z - place.z);
            warp.layer = action_slot;
            warp.start = cast.takeoff;
            warp.end = cast.arrival;
            warp.target = {dummy - normalized(dummy - place) * REACH,
                           {0, std::sin(heading / 2), 0, std::cos(heading / 2)}};
            warp.max_shift = 2;
            warp.max_turn = 1;
            check(ls_animator_start_warp(animator.get(), &warp));
        }
    }

    void deal_damage() {
        std::array<ls_event, 32> events{};
        check(ls_animator_events(animator.get(), events.data(), events.size()));
        for (uint32_t i = 0; i < ls_animator_event_count(animator.get()); i++) {
            const ls_event &event = events[i];
            damage += event.id == hit_window && (event.flags & LS_EVENT_WINDOW_BEGIN) != 0 ? event.value : 0;
            note_ending(event);
        }
    }

    void note_ending(const ls_event &event) {
        if ((event.flags & LS_EVENT_INTERRUPTED) != 0) {
            interrupted_hits += int(event.id == hit_window);
            interrupted_actions += int(event.id == action_end);
        } else if ((event.flags & LS_EVENT_WINDOW_END) != 0 && event.value >= HEAVY_HIT) {
            knockback = normalized(dummy - place) * 4;
        }
    }

    // Root motion moves it on the ground, and in the air it keeps its velocity.
    void move() {
        ls_root_transform location = info().location;
        if (height > 0 || rise > 0) {
            location.translation = place + velocity * STEP;
            check(ls_animator_set_location(animator.get(), &location));
            rise -= GRAVITY * STEP;
            height = std::max(0.0F, height + rise * STEP);
        }
        velocity = (location.translation - place) * TICK_RATE;
        place = location.translation;
        world = placed(place + UP * height, 2 * std::atan2(location.rotation.y, location.rotation.w));
    }

    void plant_feet_and_aim() {
        check(ls_constraints_set_world(stack.get(), &world));
        check(ls_constraints_set_goal_target(stack.get(), aim_goal, &drone, nullptr));
        check(ls_animator_evaluate(animator.get(), pose.get(), nullptr));
        for (uint32_t leg = 0; leg < 2; leg++) {
            auto ground = defaults(ls_ground_hit_init);
            Vec3 heel;
            check(ls_constraints_foot_probe(stack.get(), pose.get(), leg, &heel, &ground.position));
            ground.position.y = 0;
            check(ls_constraints_set_ground(stack.get(), leg, &ground));
        }
        check(ls_animator_solve(animator.get(), pose.get(), stack.get()));
    }

    void measure() {
        if (ls_animator_is_window_open(animator.get(), hit_window) != 0 &&
            info().warp_status != LS_WARP_IDLE) {
            const Vec3 gap = position(world * placement * model(gun_hand)) - dummy;
            lunge_gap = std::min(lunge_gap, std::max(0.0F, std::hypot(gap.x, gap.z) - DUMMY_RADIUS));
        }
        if (ls_animator_slot_play(animator.get(), gun_slot) != 0) {
            const Vec3 gap = transform_point(model(gun_hand), grip) - position(model(off_hand));
            worst_grip = std::max(worst_grip, length(transform_vector(placement, gap)));
        }
    }

    // The aiming pose shows where the barrel points and where the off hand goes, in the gun hand's space. The
    // graph fades both goals by their labels.
    void add_aim_goals(const ls_rig *rig) {
        auto about = defaults(ls_rig_info_init);
        check(ls_rig_get_info(rig, &about));
        placement = about.placement;
        check(ls_rig_find_joint(rig, cast.gun_hand, &gun_hand));
        check(ls_rig_find_joint(rig, cast.off_hand, &off_hand));
        const auto model_hero = own(ls_animator_destroy, ls_animator_create, graph.get(), nullptr);
        check(ls_animator_set_bool(model_hero.get(), parameter("aiming"), 1));
        check(ls_animator_tick(model_hero.get(), 1));
        check(ls_animator_evaluate(model_hero.get(), pose.get(), nullptr));
        barrel = untransform_vector(placement * model(gun_hand), {0, 0, 1});
        grip = untransform_vector(model(gun_hand), position(model(off_hand)) - position(model(gun_hand)));

        auto aim = defaults(ls_goal_desc_init);
        aim.kind = LS_GOAL_AIM;
        aim.label = "aim";
        check(ls_rig_find_joint(rig, cast.spine, &aim.chain.root));
        aim.chain.end = gun_hand;
        aim.forward = barrel;
        aim.spread[0] = aim.spread[1] = 1;
        check(ls_constraints_add_goal(stack.get(), &aim, &aim_goal));

        auto hold = defaults(ls_goal_desc_init);
        hold.label = "off_hand";
        hold.chain.end = off_hand;
        hold.frame = LS_FRAME_JOINT;
        hold.frame_joint = gun_hand;
        hold.position = grip;
        ls_goal_id goal = 0;
        check(ls_constraints_add_goal(stack.get(), &hold, &goal));
    }

    // A game would look each index up once.
    [[nodiscard]] uint32_t parameter(const char *name) const {
        uint32_t index = 0;
        check(ls_graph_find_parameter(graph.get(), name, &index));
        return index;
    }

    void set(const char *name, float value) {
        check(ls_animator_set_float(animator.get(), parameter(name), value));
    }

    [[nodiscard]] double value(const char *name) const {
        double value = 0;
        check(ls_animator_parameter(animator.get(), parameter(name), &value));
        return value;
    }

    [[nodiscard]] ls_mat4 model(uint32_t joint) const {
        ls_mat4 transform;
        check(ls_pose_model_transform(pose.get(), joint, &transform));
        return transform;
    }

    Cast cast;
    Owned<ls_graph> graph;
    Owned<ls_animator> animator;
    Owned<ls_pose> pose;
    Owned<ls_constraints> stack;
    Figure figure;
    uint32_t action_slot = 0, gun_slot = 0, hit_window = 0, action_end = 0, gun_hand = 0, off_hand = 0;
    ls_goal_id aim_goal = 0;
    ls_mat4 placement = IDENTITY;
    Vec3 barrel{}, grip{};

    // The game's world.
    ls_mat4 world = IDENTITY;
    Vec3 place{}, velocity{}, dummy = OUT_OF_SIGHT, knockback{}, drone{};
    float height = 0, rise = 0;
};

} // namespace

int main(int count, char **arguments) try {
    const std::string output = count > 1 ? arguments[1] : "action.gif";
    const auto rig =
        count > 2 ? load_rig(arguments[2]) : load_rig(mannequin_path(), {source_path("assets/action.usda")});
    Hero hero(rig.get(), count > 2 ? HUMANOID : MANNEQUIN);
    std::vector<Image> frames;
    for (int tick = 0; tick < TICK_COUNT; tick++) {
        hero.tick(input_at(tick));
        if (tick % TICKS_PER_FRAME == 0 && output != "-") {
            frames.push_back(hero.draw());
        }
    }
    if (!frames.empty()) {
        write_gif(output, frames, FRAMES_PER_SECOND);
    }
    const ls_animator_info info = hero.info();
    std::printf("%.0f damage; %d hit and %d actions were interrupted\n", hero.damage, hero.interrupted_hits,
                hero.interrupted_actions);
    std::printf("Under recoil the off hand stays within %.1f mm of its grip\n", 1000 * hero.worst_grip);
    std::printf("The lunge ends %.1f mm from its target, with the hand %.0f mm from the dummy\n",
                1000 * info.warp_distance, 1000 * hero.lunge_gap);
    // The combo, the attack that is cut short, and the lunge.
    const bool has_fought =
        hero.damage == 10 + 15 + 30 + 10 + 50 && hero.interrupted_hits == 1 && hero.interrupted_actions == 2;
    const bool has_landed = info.warp_status == LS_WARP_REACHED && hero.lunge_gap < 0.1F;
    return has_fought && has_landed && hero.worst_grip < 0.03F ? 0 : 1;
} catch (const std::exception &error) {
    (void)std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}
