#include "action.h"

uint32_t layer_named(actor actor, const char *name) {
    uint32_t layer = 0;
    CHECK_OK(ls_graph_find_layer(ls_animator_graph(actor.animator), name, &layer));
    return layer;
}

void set_int(actor actor, const char *name, int value) {
    CHECK_OK(ls_animator_set_int(actor.animator, parameter(actor, name), value));
}

double value_of(actor actor, const char *name) {
    double value = 0;
    CHECK_OK(ls_animator_parameter(actor.animator, parameter(actor, name), &value));
    return value;
}

int is_open(actor actor, const char *window) {
    uint32_t id = 0;
    CHECK_OK(ls_graph_find_event(ls_animator_graph(actor.animator), window, &id));
    return ls_animator_is_window_open(actor.animator, id) != 0;
}

ls_play_options play_options(double blend_in, double blend_out) {
    ls_play_options options;
    ls_play_options_init(&options, sizeof options);
    options.blend_in = blend_in;
    options.blend_out = blend_out;
    return options;
}

ls_play_id play(actor actor, const char *name, const ls_play_options *options) {
    ls_play_id id = 0;
    CHECK_OK(ls_animator_play_slot(actor.animator, layer_named(actor, "action"), name, options, &id));
    return id;
}

ls_play_info play_info(actor actor, ls_play_id play) {
    ls_play_info report;
    ls_play_info_init(&report, sizeof report);
    CHECK_OK(ls_animator_get_play_info(actor.animator, play, &report));
    return report;
}

static char told[4096];

// Adds the last tick's events to `told`. With a start of zero or more, it adds their times.
static void tell(actor actor, double start) {
    ls_event events[32];
    CHECK_OK(ls_animator_events(actor.animator, events, COUNT(events)));
    for (uint32_t i = 0; i < ls_animator_event_count(actor.animator); i++) {
        const uint32_t flags = events[i].flags;
        char time[32] = "";
        if (start >= 0) {
            (void)snprintf(time, sizeof time, "@%.0f", 1000 * (start + events[i].offset));
        }
        const size_t length = strlen(told);
        (void)snprintf(told + length, sizeof told - length, "%s%s%s%s%s%s%s%s", length ? " " : "",
                       events[i].name, flags & LS_EVENT_WINDOW_BEGIN ? "(" : "",
                       flags & LS_EVENT_WINDOW_END ? ")" : "", flags & LS_EVENT_SECTION ? ":" : "",
                       flags & LS_EVENT_PLAY_END ? "." : "", flags & LS_EVENT_INTERRUPTED ? "!" : "", time);
    }
}

const char *story(actor actor) {
    told[0] = '\0';
    tell(actor, -1);
    return told;
}

const char *timeline(actor actor, double seconds, int rate) {
    told[0] = '\0';
    for (long frame = 0; frame < lround(seconds * rate); frame++) {
        tick(actor, 1.0 / rate);
        tell(actor, (double)frame / rate);
    }
    return told;
}

ls_status try_graph(const char *text) {
    ls_rig *rig = arm_with_clips();
    ls_graph *graph = NULL;
    const ls_status status = ls_graph_parse(rig, text, NULL, &graph);
    ls_graph_release(graph);
    ls_rig_release(rig);
    return status;
}
