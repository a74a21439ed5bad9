// Two real rigs, shuffled in one batch, against the calls for one character; and what a character costs.

#include "crowd.h"

enum { MANY = 45, STRIDE = 80 };

static ls_rig *load(const char *rig_file, const char *walk, const char *jog) {
    const char *clips[] = {corpus_path(walk), corpus_path(jog)};
    ls_load_options options;
    ls_load_options_init(&options, sizeof options);
    options.clip_files = clips;
    options.clip_file_count = 2;
    options.skip_meshes = 1;
    ls_rig *rig = NULL;
    CHECK_OK(ls_rig_load(corpus_path(rig_file), &options, &rig));
    return rig;
}

static size_t live_bytes(void) {
    ls_memory_info info;
    ls_memory_info_init(&info, sizeof info);
    CHECK_OK(ls_memory_get_info(&info));
    return info.live_bytes;
}

static void expect_single_calls(ls_character *single, const ls_mat4 *palette) {
    ls_mat4 expected[STRIDE];
    CHECK_OK(ls_pose_skinning_matrices(pose_singly(single, NULL), expected, STRIDE));
    for (uint32_t joint = 0; joint < ls_rig_joint_count(single->rig); ++joint) {
        CHECK_MAT4(palette[joint], expected[joint], 0);
    }
    destroy_character(single);
}

static const char LAYERS[] = "parameter speed float\nparameter stop trigger\n"
                             "mask upper\n subtree Spine1 feather 2\n"
                             "clip sway from jog additive frame jog 0\n"
                             "layer body\n state move blend1d speed\n point walk 0\n point jog 1\n"
                             " state slow clip walk\n transition move -> slow inertialize 0.2 when stop\n"
                             "layer action mask upper weight_by speed\n state act clip jog\n"
                             "layer sway additive mask upper weight 0.3\n state sway clip sway\n";

// Every third one is in a transition.
static ls_character layered(const ls_rig *rig, const ls_graph *graph, size_t index) {
    ls_character character = animated(graph, 0.017 * (double)index);
    character.rig = rig;
    CHECK_OK(ls_animator_set_float(character.animator, 0, (float)(index + 1) / MANY));
    CHECK_OK(ls_animator_tick(character.animator, 0.01 * (double)index));
    if (index % 3 == 0) {
        CHECK_OK(ls_animator_fire(character.animator, 1));
    }
    return character;
}

static void test_layers(ls_batch *batch, const ls_rig *rig, const ls_batch_frame *frame) {
    begin_case("masked, additive and inertializing characters");
    ls_graph *graph = NULL;
    CHECK_OK(ls_graph_parse(rig, LAYERS, NULL, &graph));
    ls_character characters[MANY];
    for (size_t i = 0; i < MANY; ++i) {
        characters[i] = layered(rig, graph, i);
    }
    CHECK_OK(ls_batch_run(batch, characters, MANY, frame));
    for (size_t i = 0; i < MANY; ++i) {
        ls_character single = layered(rig, graph, i);
        single.pose = rest_pose(rig);
        expect_single_calls(&single, (const ls_mat4 *)frame->palettes + (i * STRIDE));
        destroy_character(&characters[i]);
    }
    ls_graph_release(graph);
}

int main(void) {
    begin_case("real rigs");
    ls_rig *rigs[] = {load("usd/pab/rig.usdc", "usd/pab/walk.usdc", "usd/pab/jog.usdc"),
                      load("usd/human/rig.usdc", "usd/human/walk.usdc", "usd/human/jog.usdc")};
    static ls_character characters[MANY];
    static ls_mat4 palettes[MANY * STRIDE];
    for (size_t i = 0; i < MANY; ++i) {
        characters[i] = playing(rigs[i % 3 / 2], "walk", "jog", 0.017 * (double)i, (float)i / (MANY - 1));
    }
    ls_batch *batch = create_batch(NULL);
    const ls_batch_frame frame = frame_into(palettes, STRIDE, MANY);
    CHECK_OK(ls_batch_run(batch, characters, MANY, &frame));
    for (size_t i = 0; i < MANY; ++i) {
        const size_t before = live_bytes();
        ls_character single =
            playing(characters[i].rig, "walk", "jog", 0.017 * (double)i, characters[i].weight);
        single.pose = rest_pose(single.rig);
        CHECK(live_bytes() - before <= 8000);
        expect_single_calls(&single, &palettes[i * STRIDE]);
        destroy_character(&characters[i]);
    }
    test_layers(batch, rigs[0], &frame);
    ls_batch_destroy(batch);
    ls_rig_release(rigs[0]);
    ls_rig_release(rigs[1]);
    return 0;
}
