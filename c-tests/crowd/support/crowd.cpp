#include "crowd.h"

#ifndef __wasm__
#include <thread>
#include <vector>
#endif

ls_rig *build_waving_arm(void) {
    ls_clip *clips[] = {build_turning_clip("raise", "Shoulder", no_turn(), turn(0, 0, 1, 60), 1),
                        build_turning_clip("lower", "Shoulder", no_turn(), turn(0, 0, 1, -60), 1)};
    ls_rig *bare = build_arm();
    ls_rig *rig = nullptr;
    CHECK_OK(ls_rig_with_clips(bare, clips, COUNT(clips), nullptr, &rig));
    ls_clip_release(clips[0]);
    ls_clip_release(clips[1]);
    ls_rig_release(bare);
    return rig;
}

ls_graph *parse_waving_graph(const ls_rig *rig) {
    ls_graph *graph = nullptr;
    CHECK_OK(ls_graph_parse(rig,
                            "parameter mix float\n"
                            "clip raise\n event tick 0.02\n"
                            "state wave blend1d mix\n point raise 0\n point lower 1\n",
                            nullptr, &graph));
    return graph;
}

ls_batch_options batch_options(void) {
    ls_batch_options options;
    ls_batch_options_init(&options, sizeof options);
    options.range_capacity = 8;
    options.joint_capacity = 80;
    return options;
}

ls_batch *create_batch(const ls_batch_options *options) {
    const ls_batch_options usual = batch_options();
    ls_batch *batch = nullptr;
    CHECK_OK(ls_batch_create(options ? options : &usual, &batch));
    return batch;
}

ls_batch_info batch_info(const ls_batch *batch) {
    ls_batch_info info;
    ls_batch_info_init(&info, sizeof info);
    CHECK_OK(ls_batch_get_info(batch, &info));
    return info;
}

ls_batch_frame frame_into(ls_mat4 *palettes, size_t stride, size_t count) {
    ls_batch_frame frame;
    ls_batch_frame_init(&frame, sizeof frame);
    frame.delta_seconds = FRAME_SECONDS;
    frame.palettes = palettes;
    frame.palette_stride_bytes = stride * sizeof(ls_mat4);
    frame.palette_capacity_bytes = count * frame.palette_stride_bytes;
    return frame;
}

ls_character character_of(const ls_rig *rig) {
    ls_character character;
    ls_character_init(&character, sizeof character);
    character.rig = rig;
    return character;
}

static ls_playhead *looping(const ls_rig *rig, const char *clip, double time) {
    ls_playhead *playhead = playhead_at(rig, clip_named(rig, clip), time);
    CHECK_OK(ls_playhead_set_mode(playhead, LS_PLAY_LOOP));
    return playhead;
}

ls_character playing(const ls_rig *rig, const char *from, const char *to, double time, float weight) {
    ls_character character = character_of(rig);
    character.from = looping(rig, from, time);
    character.to = to ? looping(rig, to, time) : nullptr;
    character.weight = weight;
    return character;
}

ls_character animated(const ls_graph *graph, double time) {
    ls_character character = character_of(nullptr);
    CHECK_OK(ls_animator_create(graph, nullptr, &character.animator));
    CHECK_OK(ls_animator_seek(character.animator, 0, time));
    return character;
}

void destroy_character(ls_character *character) {
    ls_playhead_destroy(character->from);
    ls_playhead_destroy(character->to);
    ls_animator_destroy(character->animator);
    ls_pose_destroy(character->pose);
    ls_constraints_destroy(character->constraints);
    ls_lod_destroy(character->lod);
}

ls_pose *pose_singly(const ls_character *character, ls_pose *spare) {
    ls_pose *pose = character->pose ? character->pose : spare;
    if (character->animator) {
        CHECK_OK(ls_animator_tick(character->animator, FRAME_SECONDS));
        CHECK_OK(ls_animator_evaluate(character->animator, pose, character->constraints));
        return pose;
    }
    CHECK_OK(ls_playhead_advance(character->from, FRAME_SECONDS));
    if (character->to) {
        CHECK_OK(ls_playhead_advance(character->to, FRAME_SECONDS));
        CHECK_OK(ls_pose_set_blend(pose, character->from, character->to, character->weight));
    } else {
        CHECK_OK(ls_pose_set_sample(pose, character->from));
    }
    if (character->constraints && !character->scheduler) {
        CHECK_OK(ls_constraints_solve(character->constraints, pose, FRAME_SECONDS));
    }
    return pose;
}

void run_on_threads(void * /*user*/, ls_batch *batch, uint32_t range_count) {
#ifdef __wasm__
    // WASI has no threads, so the ranges run one by one, backwards.
    while (range_count > 0) {
        CHECK_OK(ls_batch_run_range(batch, --range_count));
    }
#else
    std::vector<std::thread> threads;
    threads.reserve(range_count);
    for (uint32_t range = 0; range < range_count; ++range) {
        threads.emplace_back([batch, range] { CHECK_OK(ls_batch_run_range(batch, range)); });
    }
    for (std::thread &thread : threads) {
        thread.join();
    }
#endif
}
