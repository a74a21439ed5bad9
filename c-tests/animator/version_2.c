// The events that a version 2 graph fires and a version 1 graph does not, and the reverse.

#include "actor.h"

// The arm with one more clip, "still", which has a single key.
static ls_rig *rig;

static actor in_version(int version, const char *rest) {
    char text[1024];
    (void)snprintf(text, sizeof text, "version %d\n%s", version, rest);
    return create_actor_on(rig, text, NULL);
}

// How often an event fires in so many ticks of 1/60 s.
static int count_events(actor actor, const char *name, int ticks) {
    int count = 0;
    for (int i = 0; i < ticks; i++) {
        tick(actor, 1.0 / 60);
        for (const char *found = event_names(actor); (found = strstr(found, name)) != NULL; found++) {
            count++;
        }
    }
    return count;
}

static void an_event_at_a_states_start_fires_on_entry(void) {
    static const struct {
        const char *state;
        const char *fired;
    } cases[] = {{"clip bend once", "first"},
                 {"clip bend", "first"},
                 {"clip bend ping_pong", "first"},
                 {"clip bend once start 0.5", "middle"},
                 {"clip bend once rate -1", "last"},
                 {"clip bend rate 0", "first"},
                 {"clip still", "only"},
                 {"clip still once", "only"}};
    for (size_t i = 0; i < 2 * COUNT(cases); i++) {
        char text[512];
        (void)snprintf(text, sizeof text,
                       "parameter go trigger\nclip bend\nevent first 0\nevent middle 0.5\nevent last end\n"
                       "clip still\nevent only 0\nstate s %s\ntransition s -> s fade 0.1 when go",
                       cases[i / 2].state);
        const actor actor = in_version(1 + (int)(i % 2), text);
        for (int entry = 0; entry < 2; entry++) {
            tick(actor, 0.1);
            CHECK_TEXT(event_names(actor), i % 2 ? cases[i / 2].fired : "");
            tick(actor, 0.1);
            CHECK_TEXT(event_names(actor), "");
            fire(actor, "go");
        }
        destroy_actor(actor);
    }
}

static void joining_a_sync_group_does_not_repeat_the_event_that_it_has_just_fired(void) {
    const actor actor =
        in_version(2, "clip bend\nevent step 0.5\nsync gait phase\nstate a clip bend sync gait\n"
                      "state b clip bend sync gait\ntransition a -> b when time >= 0.5");
    CHECK_EQUAL(count_events(actor, "step", 120), 2);
    destroy_actor(actor);
}

static void a_lighter_clip_fires_what_the_heaviest_lacks_once_a_loop(void) {
    const char *text = "parameter x float 0.2\nparameter y float 0.1\n"
                       "clip zero\nevent breath 0.5\nclip thirty\nevent step 0.3\nevent breath 0.7\n"
                       "clip sixty\nevent step 0.6\nevent pant 0.8\n"
                       "state s blend2d x y\npoint zero 0 0\npoint thirty 1 0\npoint sixty 0 1";
    const char *const names[] = {"breath", "step", "pant"};
    for (size_t name = 0; name < COUNT(names); name++) {
        for (int version = 1; version <= 2; version++) {
            const actor steady = in_version(version, text);
            CHECK_EQUAL(count_events(steady, names[name], 180), version == 2 || name == 0 ? 3 : 0);
            destroy_actor(steady);
        }
        // The ranking changes in most ticks.
        const actor wandering = in_version(2, text);
        int count = 0;
        for (int i = 0; i < 600; i++) {
            set_float(wandering, "x", 0.33 + 0.15 * sin(i * 1.3));
            set_float(wandering, "y", 0.33 + 0.15 * sin(i * 0.7));
            count += count_events(wandering, names[name], 1);
        }
        CHECK_EQUAL(count, 10);
        destroy_actor(wandering);
    }
}

static void a_wholly_hidden_layer_fires_nothing(void) {
    static const struct {
        const char *own;
        const char *above;
        int is_hidden;
    } cases[] = {{"", "layer b\nstate s clip zero", 1},
                 {"", "layer b weight 0.99\nstate s clip zero", 0},
                 {"", "layer b\nstate s empty", 0},
                 {"", "layer b additive\nstate s clip delta", 0},
                 {"", "layer b mask lower\nstate s clip zero", 0},
                 {"mask lower", "layer b mask lower\nstate s clip zero", 1},
                 {"", "layer b mask lower\nstate s clip zero\nlayer c mask upper\nstate s clip zero", 1}};
    for (size_t i = 0; i < 2 * COUNT(cases); i++) {
        char text[512];
        (void)snprintf(text, sizeof text,
                       "mask lower\nsubtree Elbow\nmask upper\njoint Shoulder 1\nclip bend\nevent step 0.5\n"
                       "clip delta from thirty additive rest\nlayer a %s\nstate s clip bend\n%s",
                       cases[i / 2].own, cases[i / 2].above);
        const actor actor = in_version(1 + (int)(i % 2), text);
        CHECK_EQUAL(count_events(actor, "step", 60), i % 2 && cases[i / 2].is_hidden ? 0 : 1);
        destroy_actor(actor);
    }
}

static void note_warning(void *user, uint32_t code, const char *subject, const char *message) {
    CHECK_EQUAL(code, LS_WARNING_EVENT_NEVER_FIRES);
    CHECK_CONTAINS(message, subject);
    CHECK_CONTAINS(message, "event 'first'");
    ++*(int *)user;
}

static void version_1_warns_of_an_event_that_can_never_fire(void) {
    static const struct {
        const char *text;
        int warnings;
    } cases[] = {{"clip bend\nevent first 0\nevent second 0.1\nstate s clip bend once", 1},
                 {"clip bend\nevent first 0.2\nstate s clip bend once start 0.2", 1},
                 {"clip bend\nevent first end\nstate s clip bend once rate -1", 1},
                 {"clip still\nevent first 0\nstate s clip still", 1},
                 {"clip bend\nevent first 0\nstate s clip bend", 0},
                 {"clip bend\nevent first 0\nstate s clip bend once\nstate t clip bend by_host", 0},
                 {"version 2\nclip bend\nevent first 0\nstate s clip bend once", 0}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        int warnings = 0;
        ls_graph_options options;
        ls_graph_options_init(&options, sizeof options);
        options.on_warning = note_warning;
        options.warning_user = &warnings;
        ls_graph_builder *builder = NULL;
        ls_graph *graph = NULL;
        CHECK_OK(ls_graph_builder_create(&builder));
        CHECK_OK(ls_graph_builder_add_text(builder, cases[i].text));
        CHECK_OK(ls_graph_builder_build(builder, rig, &options, &graph));
        CHECK_EQUAL(warnings, cases[i].warnings);
        ls_graph_release(graph);
        ls_graph_builder_destroy(builder);
    }
}

static void the_version_comes_first_and_is_a_known_one(void) {
    ls_graph *graph = NULL;
    CHECK_FAILS(ls_graph_parse(rig, "state s clip bend\nversion 2", NULL, &graph), LS_ERROR_INVALID_GRAPH,
                "line 2: `version` must be the first");
    CHECK_FAILS(ls_graph_parse(rig, "# New\nversion 3\nstate s clip bend", NULL, &graph),
                LS_ERROR_INVALID_GRAPH, "line 2: this library reads versions 1 and 2");
}

int main(void) {
    const double time = 0;
    const float key[] = {0, 0, 0, 1};
    const ls_track_desc held = track(LS_CHANNEL_ROTATION, ARM_ELBOW, &time, 1, key);
    rig = with_clip(arm_with_clips(), arm_clip("still", &held, 1));
    RUN(an_event_at_a_states_start_fires_on_entry);
    RUN(joining_a_sync_group_does_not_repeat_the_event_that_it_has_just_fired);
    RUN(a_lighter_clip_fires_what_the_heaviest_lacks_once_a_loop);
    RUN(a_wholly_hidden_layer_fires_nothing);
    RUN(version_1_warns_of_an_event_that_can_never_fire);
    RUN(the_version_comes_first_and_is_a_known_one);
    ls_rig_release(rig);
    return 0;
}
