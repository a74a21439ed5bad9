// One hash over a scripted run, whatever the SIMD level, the size of the batches and the number of threads.
// The run without a batch, by the calls for one character, is the reference, and must give the recorded hash.
// An argument sets another number of frames.

#include "crowd.h"

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdlib>
#include <string>
#include <vector>

namespace {

// docs/building.md says when and how to record a new one.
constexpr uint64_t RECORDED_HASH = 0x06a4970c68b43e00;
constexpr size_t RECORDED_FRAMES = 150;

constexpr const char *GRAPH = R"(
parameter speed float
parameter stop trigger
parameter waving float
mask arm
  subtree clavicle_r
clip walk travel 0 0 1.39
  event step 0.1
  event step 0.6
clip run travel 0 0 2.57
  event step 0.05
layer base
  state move blend1d speed
    point walk 0
    point run 1
  state stand clip idle on_enter stopped
  transition move -> stand inertialize 0.2 when stop
  transition stand -> move fade 0.2 when stop
layer arm mask arm weight_by waving
  state wave clip wave
)";
enum Parameter : uint8_t { SPEED, STOP, WAVING };

// Eleven blend playheads, which fill most of a register. The others have animators, and all but the first of
// those have constraints. The last two hold hands.
constexpr size_t CHARACTER_COUNT = 17;
constexpr size_t FIRST_ANIMATED = 11;
constexpr size_t PAIR = CHARACTER_COUNT - 2;
constexpr size_t JOINTS = 22;

struct Way {
    uint32_t level;
    // Zero makes the calls for one character.
    size_t batch_size;
    uint32_t threads;
};

struct Hash {
    uint64_t value = 0xcbf29ce484222325;

    template <typename Plain> void add(const Plain &plain) {
        std::array<uint32_t, sizeof plain / 4> words{};
        memcpy(words.data(), &plain, sizeof plain);
        for (const uint32_t word : words) {
            value = (value ^ word) * 0x100000001b3;
            value ^= value >> 32;
        }
    }
};

class Run {
public:
    Run(const ls_rig *rig, const ls_graph *graph, const ls_setup *setup, Way way) : way(way) {
        ls_pose_options pose_options;
        ls_pose_options_init(&pose_options, sizeof pose_options);
        pose_options.simd_level = way.level;
        CHECK_OK(ls_pose_create(rig, &pose_options, &spare));
        CHECK_OK(ls_scheduler_create(nullptr, &scheduler));
        ls_batch_options options = batch_options();
        options.simd_level = way.level;
        batch = create_batch(&options);
        for (size_t i = 0; i < CHARACTER_COUNT; ++i) {
            const double time = 0.037 * double(i);
            characters[i] = i < FIRST_ANIMATED ? playing(rig, "walk", "run", time, 0) : animated(graph, time);
            if (i > FIRST_ANIMATED) {
                CHECK_OK(ls_pose_create(rig, &pose_options, &characters[i].pose));
                constrain(rig, setup, i);
            }
        }
    }

    Run(const Run &) = delete;
    Run &operator=(const Run &) = delete;

    ~Run() {
        for (ls_character &character : characters) {
            destroy_character(&character);
        }
        ls_batch_destroy(batch);
        ls_scheduler_destroy(scheduler);
        ls_pose_destroy(spare);
    }

    uint64_t hash_of(size_t frames) {
        for (size_t frame = 0; frame < frames; ++frame) {
            for (size_t i = 0; i < CHARACTER_COUNT; ++i) {
                direct(i, frame);
            }
            way.batch_size == 0 ? step_singly() : step_in_batches();
            hash.add(palettes);
            for (size_t i = FIRST_ANIMATED; i < CHARACTER_COUNT; ++i) {
                ls_root_transform motion;
                CHECK_OK(ls_animator_root_motion(characters[i].animator, &motion));
                hash.add(motion);
            }
        }
        // All that the hash is to cover has happened.
        CHECK(event_count > frames / 10);
        CHECK(stack_applied(PAIR - 1) >= 5 && stack_applied(PAIR + 1) >= 6);
        return hash.value;
    }

private:
    Way way;
    std::array<ls_character, CHARACTER_COUNT> characters{};
    std::array<ls_goal_id, CHARACTER_COUNT> gazes{};
    std::array<ls_mat4, CHARACTER_COUNT * JOINTS> palettes{};
    ls_pose *spare = nullptr;
    ls_scheduler *scheduler = nullptr;
    ls_batch *batch = nullptr;
    Hash hash;
    size_t event_count = 0;

    [[nodiscard]] uint32_t stack_applied(size_t i) const {
        const figure body{nullptr, characters[i].pose, characters[i].constraints, nullptr};
        return stack_info(&body).applied_count;
    }

    void constrain(const ls_rig *rig, const ls_setup *setup, size_t i) {
        ls_constraints *&stack = characters[i].constraints;
        CHECK_OK(ls_constraints_create(rig, nullptr, &stack));
        CHECK_OK(ls_constraints_set_setup(stack, setup));
        const ls_mat4 world = translation(0.6 * double(i), 0, 0);
        CHECK_OK(ls_constraints_set_world(stack, &world));
        ls_goal_desc goal = aim_goal(joint_named(rig, "head"), vec3(0, 0, 1), vec3(0, 0, 9));
        CHECK_OK(ls_constraints_add_goal(stack, &goal, &gazes[i]));
        if (i >= PAIR) {
            characters[i].scheduler = scheduler;
            CHECK_OK(ls_scheduler_claim(scheduler, stack, i));
            CHECK_OK(ls_constraints_bind_character(stack, "partner", i == PAIR ? i + 1 : i - 1));
            goal = position_goal(joint_named(rig, i == PAIR ? "hand_l" : "hand_r"), vec3(0, 0, 0));
            goal.frame = LS_FRAME_SLOT;
            goal.frame_name = "partner";
            goal.frame_site = i == PAIR ? "hand_r" : "hand_l";
            goal.weight = 0.5F;
            ls_goal_id ignored{};
            CHECK_OK(ls_constraints_add_goal(stack, &goal, &ignored));
        }
    }

    // The script. Its numbers are exact in binary, so that no compiler can change them.
    void direct(size_t i, size_t frame) {
        ls_character &character = characters[i];
        const float wave = std::abs(float((frame + 3 * i) % 64) - 32) / 32;
        character.weight = wave;
        if (character.animator) {
            CHECK_OK(ls_animator_set_float(character.animator, SPEED, wave));
            CHECK_OK(ls_animator_set_float(character.animator, WAVING, std::max(0.0F, 2 * wave - 1)));
            if ((frame + 7 * i) % 45 == 0) {
                CHECK_OK(ls_animator_fire(character.animator, STOP));
            }
        } else if ((frame + i) % 50 == 0) {
            CHECK_OK(ls_playhead_seek(character.from, wave));
        }
        for (uint32_t leg = 0; character.constraints && leg < 2; ++leg) {
            ls_ground_hit hit;
            ls_ground_hit_init(&hit, sizeof hit);
            hit.position = vec3(0.6 * double(i), leg == 0 ? wave / 8 : -0.0625, 0);
            CHECK_OK(ls_constraints_set_ground(character.constraints, leg, &hit));
            const ls_vec3 sight = vec3(16 * wave, 2, 4);
            CHECK_OK(ls_constraints_set_goal_target(character.constraints, gazes[i], &sight, nullptr));
        }
    }

    void add_event(size_t character, const ls_event &event) {
        hash.add(uint64_t{character} << 32 | event.id);
        hash.add(event.offset);
        hash.add(event.weight);
        ++event_count;
    }

    void step_singly() {
        for (size_t i = 0; i < CHARACTER_COUNT; ++i) {
            CHECK_OK(
                ls_pose_skinning_matrices(pose_singly(&characters[i], spare), &palettes[i * JOINTS], JOINTS));
            std::vector<ls_event> events(ls_animator_event_count(characters[i].animator));
            if (characters[i].animator) {
                CHECK_OK(ls_animator_events(characters[i].animator, events.data(), events.size()));
            }
            for (const ls_event &event : events) {
                add_event(i, event);
            }
        }
        const ls_member pair[] = {{characters[PAIR].constraints, characters[PAIR].pose},
                                  {characters[PAIR + 1].constraints, characters[PAIR + 1].pose}};
        CHECK_OK(ls_scheduler_begin_frame(scheduler));
        CHECK_OK(ls_scheduler_solve(scheduler, pair, 2, FRAME_SECONDS, nullptr));
        for (const size_t i : {PAIR, PAIR + 1}) {
            CHECK_OK(ls_pose_skinning_matrices(characters[i].pose, &palettes[i * JOINTS], JOINTS));
        }
    }

    void step_in_batches() {
        for (size_t first = 0, end = 0; first < CHARACTER_COUNT; first = end) {
            end = first + way.batch_size > PAIR ? CHARACTER_COUNT : first + way.batch_size;
            ls_batch_frame frame = frame_into(&palettes[first * JOINTS], JOINTS, end - first);
            frame.parallel_for = way.threads > 1 ? run_on_threads : nullptr;
            frame.range_count = way.threads;
            CHECK_OK(ls_batch_run(batch, &characters[first], end - first, &frame));
            std::vector<ls_batch_event> events(batch_info(batch).event_count);
            CHECK_OK(ls_batch_events(batch, events.data(), events.size()));
            for (const ls_batch_event &merged : events) {
                add_event(first + merged.character, merged.event);
            }
        }
    }
};

} // namespace

int main(int count, char **arguments) {
    begin_case("one hash");
    const size_t frames = count > 1 ? std::strtoul(arguments[1], nullptr, 10) : RECORDED_FRAMES;
    ls_rig *rig = nullptr;
    ls_graph *graph = nullptr;
    ls_setup *setup = nullptr;
    const std::string legs = "leg left foot_l\nleg right foot_r";
    CHECK_OK(ls_rig_load(mannequin_path(), nullptr, &rig));
    CHECK_OK(ls_graph_parse(rig, GRAPH, nullptr, &graph));
    CHECK_OK(ls_setup_parse(rig, nullptr, legs.c_str(), &setup));

    std::vector<Way> ways = {{LS_SIMD_PLAIN, 1, 1}, {LS_SIMD_AUTO, 5, 2}, {LS_SIMD_AUTO, CHARACTER_COUNT, 8}};
    for (uint32_t level = LS_SIMD_SSE2; level <= LS_SIMD_WASM; ++level) {
        if (ls_simd_is_available(level)) {
            ways.push_back({level, CHARACTER_COUNT, level == LS_SIMD_SSE2 ? 3U : 1U});
        }
    }
    const uint64_t reference = Run(rig, graph, setup, {LS_SIMD_PLAIN, 0, 1}).hash_of(frames);
    printf("%016" PRIx64 " without a batch\n", reference);
    for (const Way way : ways) {
        const uint64_t hash = Run(rig, graph, setup, way).hash_of(frames);
        printf("%016" PRIx64 " level %u, batches of %zu, %u threads\n", hash, way.level, way.batch_size,
               way.threads);
        CHECK(hash == reference);
    }
    CHECK(frames != RECORDED_FRAMES || reference == RECORDED_HASH);
    ls_setup_release(setup);
    ls_graph_release(graph);
    ls_rig_release(rig);
    return 0;
}
