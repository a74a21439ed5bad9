// Short calls for the tests of slots, windows and nested machines, on top of the animator tests' own.

#ifndef LISSOM_TESTS_ACTION_H
#define LISSOM_TESTS_ACTION_H

#include "actor.h"

uint32_t layer_named(actor actor, const char *name);
void set_int(actor actor, const char *name, int value);
double value_of(actor actor, const char *name);
int is_open(actor actor, const char *window);

ls_play_options play_options(double blend_in, double blend_out);
// In the slot named "action". The options may be NULL.
ls_play_id play(actor actor, const char *name, const ls_play_options *options);
ls_play_info play_info(actor actor, ls_play_id play);

// The last tick's events with spaces between. A name is followed by ( for a window's begin, ) for its end,
// : for a section and . for a play's end, and then by ! if that was an interruption. It lasts until the next
// call.
const char *story(actor actor);
// Ticks for so many seconds at a rate in Hz. Gives the events as `story` does, each with @ and its time in
// milliseconds since the call.
const char *timeline(actor actor, double seconds, int rate);

// The text is refused for the arm, with a message that contains `part`.
#define CHECK_REFUSED(text, part) CHECK_FAILS(try_graph(text), LS_ERROR_INVALID_GRAPH, part)
ls_status try_graph(const char *text);

#endif
