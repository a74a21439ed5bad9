// Setups, and figures that use them.

#ifndef LISSOM_TESTS_BODIES_H
#define LISSOM_TESTS_BODIES_H

#include "figure.h"

ls_setup *parse_setup(const ls_rig *rig, const ls_setup *base, const char *text);
// Gives a figure the setup in a text, and returns it, borrowed from the stack.
const ls_setup *apply_setup(figure *self, const char *text);
// With assets/mannequin.setup, and then `more`.
figure mannequin_with_setup(const char *clip, const char *more, const ls_setup **setup);
// The corpus's human, with no setup.
figure load_human(const char *clip);
// One joint at the origin.
figure single_joint(void);

// Makes a socket of a setup a goal's effector.
ls_goal_desc socket_goal(const ls_setup *setup, const char *socket);
// A socket of the figure's setup, in the world.
ls_socket_report socket_report(const figure *self, const char *socket);
ls_vec3 origin_of(ls_mat4 matrix);
void place_figure(figure *self, ls_mat4 world);

#endif
