// The search alone, and what a host can learn about an animator's last one.

#include "runner.h"

// The frames of idle, walk and run follow one another.
enum { WALK = 120, RUN_LOOP = 152, FRAMES = 174, TRAJECTORY = 15, FACING = 21 };

static ls_rig *rig;
static const ls_database *database;

static void the_default_schema_has_27_floats(void) {
    ls_database_info about;
    ls_database_info_init(&about, sizeof about);
    CHECK_OK(ls_database_get_info(database, &about));
    CHECK_TEXT(about.name, "locomotion");
    CHECK_EQUAL(about.frame_count, FRAMES);
    CHECK_EQUAL(about.feature_count, FEATURES);
    CHECK_EQUAL(about.channel_count, 7);
    CHECK_TEXT(about.channel_names[1], "position foot_r");
    CHECK_TEXT(about.channel_names[4], "velocity pelvis");
    CHECK(about.channel_names[7] == NULL);

    // The left foot is flat in frame 7 of the walk, which travels at 1.3 m/s. The last frame looks round the
    // loop.
    float features[FEATURES];
    CHECK_OK(ls_database_features(database, WALK + 7, features, FEATURES));
    CHECK_NEAR(features[1], 0.08, 0.005);
    CHECK_VEC3(vec3(features[6], features[7], features[8]), vec3(0, 0, 0), 0.03);
    CHECK_OK(ls_database_features(database, RUN_LOOP - 1, features, FEATURES));
    for (int third = 0; third < 3; third++) {
        CHECK_NEAR(features[TRAJECTORY + 2 * third + 1], 1.3 * (third + 1) / 3, 0.01);
        CHECK_NEAR(features[FACING + 2 * third + 1], 1, 0.01);
    }
}

static void a_search_finds_what_trying_every_frame_finds(void) {
    uint32_t fast = 0;
    CHECK_OK(ls_database_find_tag(database, "fast", &fast));
    for (uint32_t trial = 0; trial < 60; trial++) {
        float query[FEATURES];
        float other[FEATURES];
        CHECK_OK(ls_database_features(database, trial * 37 % FRAMES, query, FEATURES));
        CHECK_OK(ls_database_features(database, trial * 101 % FRAMES, other, FEATURES));
        memcpy(query + TRAJECTORY, other + TRAJECTORY, (FEATURES - TRAJECTORY) * sizeof(float));
        const uint32_t required = trial % 3 == 1 ? fast : 0;
        const uint32_t forbidden = trial % 3 == 2 ? fast : 0;
        ls_match best;
        best.cost = INFINITY;
        best.frame = LS_NO_INDEX;
        for (uint32_t frame = required ? RUN_LOOP : 0; frame < (forbidden ? RUN_LOOP : FRAMES); frame++) {
            ls_match tried;
            CHECK_OK(ls_database_explain(database, query, FEATURES, frame, &tried));
            best = tried.cost < best.cost ? tried : best;
        }
        ls_match found;
        size_t count = 0;
        CHECK_OK(ls_database_search(database, query, FEATURES, required, forbidden, &found, 1, &count));
        CHECK_EQUAL(count, 1);
        CHECK_EQUAL(found.frame, best.frame);
    }
}

static void the_last_search_explains_itself(void) {
    const actor runner = create_actor_on(rig, MATCH_GRAPH, NULL);
    ls_match best[8];
    size_t count = 9;
    CHECK_OK(ls_animator_match_candidates(runner.animator, best, COUNT(best), &count));
    CHECK_EQUAL(count, 0);
    hold(runner, stick(0, 3.5), 3, 60);
    CHECK_OK(ls_animator_match_candidates(runner.animator, best, COUNT(best), &count));
    CHECK_EQUAL(count, 8);
    CHECK_TEXT(best[0].clip, "run");
    for (size_t at = 0; at < count; at++) {
        double sum = best[at].bias;
        for (size_t channel = 0; channel < COUNT(best[at].channel_costs); channel++) {
            sum += best[at].channel_costs[channel];
        }
        CHECK_NEAR(sum, best[at].cost, 1e-3 * (1 + sum));
        CHECK(at == 0 || best[at].cost >= best[at - 1].cost);
    }

    // Standing loses by its trajectory, and not by its facing.
    float query[FEATURES];
    ls_match idle;
    CHECK_OK(ls_animator_match_query(runner.animator, query, FEATURES));
    CHECK_NEAR(query[FACING - 1], 3.5, 0.1);
    CHECK_OK(ls_database_explain(database, query, FEATURES, 0, &idle));
    CHECK(idle.channel_costs[5] > 10 && idle.channel_costs[6] < 0.01);

    ls_gizmo_line lines[64];
    ls_gizmo_label label;
    ls_gizmos gizmos;
    ls_gizmos_init(&gizmos, sizeof gizmos);
    gizmos.lines = lines;
    gizmos.line_capacity = COUNT(lines);
    gizmos.labels = &label;
    gizmos.label_capacity = 1;
    CHECK_OK(ls_animator_draw_match_gizmos(runner.animator, &gizmos));
    CHECK_CONTAINS(label.text, "run");
    double reach[2] = {0, 0};
    for (size_t at = 0; at < gizmos.line_count; at++) {
        double *own = &reach[lines[at].kind == LS_GIZMO_MATCH];
        *own = fmax(*own, lines[at].end.z - label.position.z);
    }
    // A second's travel, and the arrow of the last facing.
    CHECK_NEAR(reach[0], 3.75, 0.15);
    CHECK_NEAR(reach[1], 3.75, 0.15);
    destroy_actor(runner);
}

static void bad_arguments_are_named(void) {
    float query[FEATURES] = {0};
    ls_match match;
    size_t count = 9;
    const ls_database *other = NULL;
    CHECK_FAILS(ls_rig_find_database(rig, "swimming", &other), LS_ERROR_NAME_NOT_FOUND, "swimming");
    CHECK_FAILS(ls_database_features(database, FRAMES, query, FEATURES), LS_ERROR_BAD_INDEX, "frame 174");
    CHECK_FAILS(ls_database_features(database, 0, query, 26), LS_ERROR_BUFFER_TOO_SMALL, "27");
    CHECK_FAILS(ls_database_explain(database, query, 26, 0, &match), LS_ERROR_INVALID_ARGUMENT,
                "feature count");
    CHECK_FAILS(ls_database_explain(NULL, query, FEATURES, 0, &match), LS_ERROR_NULL_ARGUMENT, "database");
    CHECK_OK(ls_database_search(database, query, FEATURES, 2, 0, &match, 1, &count));
    CHECK_EQUAL(count, 0);
    query[3] = NAN;
    CHECK_FAILS(ls_database_search(database, query, FEATURES, 0, 0, &match, 1, &count), LS_ERROR_NOT_FINITE,
                "query");
}

int main(void) {
    rig = cook_mannequin();
    CHECK_OK(ls_rig_find_database(rig, NULL, &database));
    RUN(the_default_schema_has_27_floats);
    RUN(a_search_finds_what_trying_every_frame_finds);
    RUN(the_last_search_explains_itself);
    RUN(bad_arguments_are_named);
    ls_rig_release(rig);
    return 0;
}
