// Eight threads share a rig, its clips, a graph and a joint set: in one batch, and in batches of their own.
// It is small, to be run under Helgrind. With an argument it breaks the rules, to show that a race is seen.

#include "crowd.h"

#include <array>
#include <thread>
#include <vector>

namespace {

constexpr size_t THREADS = 8;

struct Shared {
    ls_rig *rig = build_waving_arm();
    ls_graph *graph = parse_waving_graph(rig);
    ls_joint_set *joints = nullptr;
};

// Each run of sixteen has every kind of character.
ls_character character(const Shared &shared, size_t index) {
    const double time = 0.001 * double(index % 16);
    ls_character self =
        index % 16 < 4 ? animated(shared.graph, time) : playing(shared.rig, "raise", "lower", time, 0.25F);
    if (index % 16 == 0 || index % 16 == 4) {
        const ls_goal_desc goal = position_goal(ARM_HAND, vec3(1, 2, 0));
        ls_goal_id id{};
        self.pose = rest_pose(shared.rig);
        CHECK_OK(ls_constraints_create(shared.rig, nullptr, &self.constraints));
        CHECK_OK(ls_constraints_add_goal(self.constraints, &goal, &id));
    } else if (index % 16 == 1 || index % 16 == 5) {
        CHECK_OK(ls_lod_create(shared.rig, &self.lod));
        CHECK_OK(ls_lod_set_rate(self.lod, 2, 0, LS_BETWEEN_INTERPOLATE));
        CHECK_OK(ls_lod_set_joints(self.lod, shared.joints));
    }
    return self;
}

std::vector<ls_mat4> run(const Shared &shared, size_t count, ls_parallel_for parallel_for, bool races) {
    std::vector<ls_character> characters(count);
    for (size_t i = 0; i < count; ++i) {
        characters[i] = character(shared, i);
    }
    std::vector<ls_character> given = characters;
    if (races) {
        given[count - 1].from = given[15].from;
    }
    ls_batch_options options = batch_options();
    options.joint_capacity = ARM_JOINT_COUNT;
    options.range_capacity = parallel_for ? THREADS : 1;
    ls_batch *batch = create_batch(&options);
    std::vector<ls_mat4> palettes(count * ARM_JOINT_COUNT);
    ls_batch_frame frame = frame_into(palettes.data(), ARM_JOINT_COUNT, count);
    frame.parallel_for = parallel_for;
    for (int i = 0; i < 3; ++i) {
        CHECK_OK(ls_batch_run(batch, given.data(), count, &frame));
    }
    ls_batch_destroy(batch);
    for (ls_character &self : characters) {
        destroy_character(&self);
    }
    return palettes;
}

} // namespace

int main(int count, char ** /*arguments*/) {
    begin_case("eight threads");
    Shared shared;
    const uint32_t hand = ARM_HAND;
    ls_joint_set_desc desc;
    ls_joint_set_desc_init(&desc, sizeof desc);
    desc.dropped = &hand;
    desc.dropped_count = 1;
    CHECK_OK(ls_joint_set_build(shared.rig, &desc, &shared.joints));

    const std::vector<ls_mat4> together = run(shared, 16 * THREADS, run_on_threads, count > 1);
    std::array<std::thread, THREADS> threads;
    for (size_t i = 0; i < THREADS && count == 1; ++i) {
        threads[i] = std::thread([&shared, &together, i] {
            const std::vector<ls_mat4> alone = run(shared, 16, nullptr, false);
            for (size_t joint = 0; joint < alone.size(); ++joint) {
                CHECK_MAT4(alone[joint], together[i * alone.size() + joint], 0);
            }
        });
    }
    for (std::thread &thread : threads) {
        if (thread.joinable()) {
            thread.join();
        }
    }
    ls_joint_set_release(shared.joints);
    ls_graph_release(shared.graph);
    ls_rig_release(shared.rig);
    return 0;
}
