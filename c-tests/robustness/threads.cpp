// Eight threads run one batch of animators with feet, tags and goals, fed through the frame's arrays and a
// stage callback. It is small, to be run under Helgrind. An argument names a package of the mannequin to
// load.

#include "player.h"

#include <array>
#include <thread>
#include <vector>

namespace {

// Eight to a range fill half of the widest register, which is enough to be solved in lanes.
constexpr uint32_t THREADS = 8;
constexpr size_t PLAYERS = size_t{8} * THREADS;

struct Crowd {
    std::vector<player> players;
    std::array<float, PLAYERS> speeds{};
    std::array<ls_root_transform, PLAYERS> motions{};
    std::array<ls_mat4, PLAYERS> worlds{};
    std::array<ls_foot_probes, PLAYERS * LEG_COUNT> probes{};
    std::array<ls_ground_hit, PLAYERS * LEG_COUNT> hits{};
    std::array<ls_goal_target, PLAYERS> targets{};
    std::array<int, PLAYERS> stages{};
};

void on_stage(void *user, uint32_t stage, const uint32_t *indices, uint32_t count) {
    Crowd &crowd = *static_cast<Crowd *>(user);
    for (uint32_t at = 0; at < count; ++at) {
        const size_t i = indices[at];
        ++crowd.stages[i];
        if (stage == LS_BATCH_AFTER_TICK) {
            crowd.worlds[i].m[14] += crowd.motions[i].translation.z;
            continue;
        }
        for (size_t foot = i * LEG_COUNT; foot < (i + 1) * LEG_COUNT; ++foot) {
            const ls_vec3 ball = crowd.probes[foot].ball;
            crowd.hits[foot] = level_hit(vec3(ball.x, 0.1 * ball.x, ball.z));
        }
        crowd.targets[i].position = transform_point(crowd.worlds[i], vec3(-0.3, 1.2, 0.3));
        CHECK_OK(ls_constraints_set_goal_weight(crowd.players[i].body.stack, crowd.targets[i].goal, 0.75F));
    }
}

void run_on_threads(void * /*user*/, ls_batch *batch, uint32_t range_count) {
    CHECK_EQUAL(range_count, THREADS);
    const auto run_range = [batch](uint32_t range) { CHECK_OK(ls_batch_run_range(batch, range)); };
#ifdef __wasm__
    // WASI has no threads.
    while (range_count > 0) {
        run_range(--range_count);
    }
#else
    std::array<std::thread, THREADS> threads;
    for (uint32_t range = 0; range < THREADS; ++range) {
        threads[range] = std::thread(run_range, range);
    }
    for (std::thread &thread : threads) {
        thread.join();
    }
#endif
}

ls_character add_player(Crowd &crowd, const player_assets &assets) {
    const size_t i = crowd.players.size();
    player &self = crowd.players.emplace_back(create_player(&assets, nullptr));
    const ls_goal_desc goal = position_goal(joint_named(assets.rig, "hand_r"), vec3(0, 0, 0));
    crowd.targets[i].goal = add_goal(&self.body, &goal);
    crowd.speeds[i] = 1.5F + 0.02F * float(i);
    crowd.worlds[i] = translation(0, 0, 0);
    // The setup's speed limit needs the general solver, so most do without.
    if (i % 8 == 0) {
        CHECK_OK(ls_animator_fire(self.animator, PARAMETER_WAVE));
    } else {
        CHECK_OK(ls_constraints_set_limits(self.body.stack, nullptr));
    }
    ls_character character;
    ls_character_init(&character, sizeof character);
    character.animator = self.animator;
    character.constraints = self.body.stack;
    character.pose = i % 2 == 0 ? self.body.pose : nullptr;
    return character;
}

std::vector<ls_mat4> run(const player_assets &assets, size_t count, ls_parallel_for parallel_for) {
    Crowd crowd;
    std::vector<ls_character> characters(count);
    for (ls_character &character : characters) {
        character = add_player(crowd, assets);
    }
    crowd.hits.fill(level_hit(vec3(0, 0, 0)));
    ls_batch_arrays arrays;
    ls_batch_arrays_init(&arrays, sizeof arrays);
    arrays.parameter_count = 1;
    arrays.parameters = crowd.speeds.data();
    arrays.root_motions = crowd.motions.data();
    arrays.worlds = crowd.worlds.data();
    arrays.leg_count = LEG_COUNT;
    arrays.foot_probes = crowd.probes.data();
    arrays.ground_hits = crowd.hits.data();
    arrays.goal_count = 1;
    arrays.goal_targets = crowd.targets.data();

    const uint32_t joints = ls_rig_joint_count(assets.rig);
    ls_batch_options options;
    ls_batch_options_init(&options, sizeof options);
    options.joint_capacity = joints;
    options.range_capacity = THREADS;
    ls_batch *batch = nullptr;
    CHECK_OK(ls_batch_create(&options, &batch));
    std::vector<ls_mat4> palettes(count * joints);
    ls_batch_frame frame;
    ls_batch_frame_init(&frame, sizeof frame);
    frame.delta_seconds = 0.05;
    frame.palettes = palettes.data();
    frame.palette_stride_bytes = joints * sizeof(ls_mat4);
    frame.palette_capacity_bytes = palettes.size() * sizeof(ls_mat4);
    frame.parallel_for = parallel_for;
    frame.arrays = &arrays;
    frame.on_stage = on_stage;
    frame.user = &crowd;
    for (int i = 0; i < 2; ++i) {
        CHECK_OK(ls_batch_run(batch, characters.data(), count, &frame));
    }
    for (size_t i = 0; i < count; ++i) {
        CHECK_EQUAL(crowd.stages[i], 4);
        CHECK(crowd.worlds[i].m[14] > 0);
        CHECK(stack_info(&crowd.players[i].body).applied_count > LEG_COUNT);
        destroy_player(&crowd.players[i]);
    }
    ls_batch_destroy(batch);
    return palettes;
}

} // namespace

int main(int count, char **arguments) {
    begin_case("eight threads");
    player_assets assets = load_player_assets(count > 1 ? arguments[1] : mannequin_path());
    const std::vector<ls_mat4> threaded = run(assets, PLAYERS, run_on_threads);
    const std::vector<ls_mat4> alone = run(assets, PLAYERS / 4, nullptr);
    for (size_t matrix = 0; matrix < alone.size(); ++matrix) {
        CHECK_MAT4(threaded[matrix], alone[matrix], 0);
    }
    release_player_assets(&assets);
    return 0;
}
