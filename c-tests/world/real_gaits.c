// Foot placement on a real humanoid at a walk, a jog and a sprint, with turns and a stop, at 30 to 240 Hz.

#include "walk.h"

typedef struct gait {
    const char *clip;
    double speed;
    // When the left foot lands and lifts, in seconds, read from plots of its height and speed.
    double stance[2];
} gait;

static const gait GAITS[] = {
    {"Walk_Loop", 1.05, {0, 0.83}}, {"Jog_Fwd_Loop", 5.9, {0.02, 0.18}}, {"Sprint_Loop", 8.5, {0.03, 0.14}}};
enum { SPRINT = 2 };
static const int RATES[] = {30, 60, 240};

static walker human;
static const ls_setup *legs;

// `moving` defines the state "move".
static void start_graph(const char *moving) {
    char text[1024];
    snprintf(
        text, sizeof text,
        "parameter go float 1\n%s\nstate idle clip Idle_Loop\n"
        "transition move -> idle fade 0.25 when go < 0.5\ntransition idle -> move fade 0.25 when go > 0.5\n",
        moving);
    ls_graph *graph = NULL;
    CHECK_OK(ls_graph_parse(human.body.rig, text, NULL, &graph));
    ls_animator_destroy(human.animator);
    CHECK_OK(ls_animator_create(graph, NULL, &human.animator));
    ls_graph_release(graph);
}

static walk_result run_gait(size_t index, terrain ground, int rate) {
    char text[256];
    const gait *self = &GAITS[index];
    snprintf(text, sizeof text, "clip %s travel 0 0 %g\nstate move clip %s", self->clip, self->speed,
             self->clip);
    start_graph(text);
    human.rate = rate;
    // Each run meets the stairs at another place.
    human.start += 0.07;
    printf("  %-12s", self->clip);
    return walk(&human, ground);
}

static void every_stance_locks_and_toes_stay_out_of_stairs(void) {
    const terrain grounds[] = {FLAT, SLOPE_UP, STAIRS_UP, STAIRS_DOWN};
    human.looks_ahead = 1;
    for (size_t index = 0; index < COUNT(GAITS); ++index) {
        for (size_t run = 0; run < COUNT(grounds) * COUNT(RATES); ++run) {
            const terrain ground = grounds[run / COUNT(RATES)];
            const walk_result result = run_gait(index, ground, RATES[run % COUNT(RATES)]);
            CHECK(result.stances >= 4);
            CHECK_NEAR(result.slide, 0, 2e-3);
            CHECK(ground != FLAT || result.drop < 0.04);
            CHECK(result.drop_speed < 3);
            CHECK_EQUAL(result.missed_stances, 0);
            CHECK(index == SPRINT || result.toe_depth < 0.01);
        }
    }
}

// A pop is as long at any rate, so it shows as a speed that grows with the rate.
static void no_leg_pops_on_stairs_with_or_without_the_ray_ahead(void) {
    for (size_t index = 0; index < COUNT(GAITS); ++index) {
        for (int run = 0; run < 4; ++run) {
            human.looks_ahead = run / 2;
            const double speed = run_gait(index, run % 2 ? STAIRS_UP : STAIRS_DOWN, 480).speed;
            // A step of 17 cm in one frame would be 82 m/s.
            CHECK(speed < 10 + 6 * GAITS[index].speed);
        }
    }
}

static void the_pelvis_hardly_drops_on_flat_ground_in_a_blend_of_gaits(void) {
    human.rate = 60;
    for (int tenths = 15; tenths <= 45; tenths += 5) {
        char text[512];
        snprintf(text, sizeof text,
                 "parameter speed float %g\nclip walk from Walk_Loop travel 0 0 1.05\nmarker left 0\n"
                 "marker right 0.671\nclip jog from Jog_Fwd_Loop travel 0 0 5.9\nmarker left 0.041\n"
                 "marker right 0.504\nstate move blend1d speed\npoint walk 1.05\npoint jog 5.9",
                 0.1 * tenths);
        start_graph(text);
        CHECK_NEAR(walk(&human, FLAT).drop, 0, 0.05);
    }
}

static void detection_finds_one_contact_a_foot_and_the_speed_at_every_gait(void) {
    for (size_t index = 0; index < COUNT(GAITS); ++index) {
        const ls_clip *clip = clip_named(human.body.rig, GAITS[index].clip);
        ls_contact_track *contacts = NULL;
        ls_vec3 velocity;
        CHECK_OK(ls_contact_track_detect(human.body.rig, clip, legs, &contacts));
        CHECK_OK(ls_contact_track_velocity(contacts, &velocity));
        CHECK_VEC3(velocity, vec3(0, 0, GAITS[index].speed), 0.1 * GAITS[index].speed);
        CHECK_EQUAL(ls_contact_track_count(contacts), 2);
        for (uint32_t leg = 0; leg < 2; ++leg) {
            ls_contact_span span;
            ls_contact_span_init(&span, sizeof span);
            CHECK_OK(ls_contact_track_span(contacts, leg, &span));
            CHECK_EQUAL(span.leg, leg);
            // The right foot lands half a cycle later.
            const double cycle = ls_clip_duration(clip);
            CHECK_NEAR(remainder(span.start - GAITS[index].stance[0] - 0.5 * cycle * leg, cycle), 0, 0.04);
            CHECK(leg == 1 || fabs(span.end - GAITS[index].stance[1]) < 0.04);
        }
        ls_contact_track_release(contacts);
    }
}

static void a_corpse_does_not_sink(void) {
    figure *body = &human.body;
    body->playhead = playhead_at(body->rig, clip_named(body->rig, "Death01"), 0);
    place_figure(body, translation(0, 0, 0));
    CHECK_OK(ls_constraints_reset(body->stack));
    for (int frame = 0; frame < 200; ++frame) {
        step_on_ground(body, 0, 1.0 / 60);
        CHECK_NEAR(foot_report(body, 0).pelvis_drop, 0, 0.04);
    }
    CHECK(foot_report(body, 0).weight == 0 && foot_report(body, 1).weight == 0);
}

int main(void) {
    const char *path = corpus_path("gltf/quaternius/human-base-animations.glb");
    human = biped(load_figure(path, NULL), "DEF-foot.L", "DEF-foot.R");
    legs = apply_setup(&human.body, "leg left DEF-foot.L\nleg right DEF-foot.R");
    RUN(every_stance_locks_and_toes_stay_out_of_stairs);
    RUN(no_leg_pops_on_stairs_with_or_without_the_ray_ahead);
    RUN(the_pelvis_hardly_drops_on_flat_ground_in_a_blend_of_gaits);
    RUN(detection_finds_one_contact_a_foot_and_the_speed_at_every_gait);
    RUN(a_corpse_does_not_sink);
    ls_animator_destroy(human.animator);
    destroy_figure(&human.body);
    return 0;
}
