// Draws the hero's ponytail, cape and skirt from their joints.

#pragma once

#include "actor.h"

void draw_outfit(Scene &scene, const Actor &hero);
