// A small software renderer: add shapes to a scene, then render it. The world is Y-up.

#pragma once

#include "image.h"

struct Camera {
    Vec3 eye{2, 1.6F, 4};
    // Shadows are drawn round this point.
    Vec3 target{0, 0.9F, 0};
    // Radians, from the bottom of the picture to its top.
    float field_of_view = 0.5F;
    int width = 600;
    int height = 400;
};

// An endless chequered floor.
struct Ground {
    float height = 0;
    float tile_size = 0.5F;
};

struct Vertex {
    Vec3 position;
    Vec3 normal;
};

struct Triangle {
    std::array<Vertex, 3> corners;
    Colour colour;
};

struct Scene {
    Ground ground;
    // Seen from both sides. One that reaches behind the camera is left out.
    std::vector<Triangle> triangles;

    // Each end has its own radius. Across its length it is widened along `wide`, by that vector's length as
    // a share of the radius.
    void capsule(Vec3 start, float start_radius, Vec3 end, float end_radius, Colour colour, Vec3 wide = {});
    void sphere(Vec3 centre, float radius, Colour colour) { capsule(centre, radius, centre, radius, colour); }
    void line(Vec3 start, Vec3 end, Colour colour, float radius = 0.005F) {
        capsule(start, radius, end, radius, colour);
    }
    // Centred on the origin of `transform`.
    void box(const ls_mat4 &transform, Vec3 size, Colour colour);
};

// With sunlight, shadows and antialiasing.
Image render(const Scene &scene, const Camera &camera);
