#include "scene.h"

void Scene::capsule(Vec3 start, float start_radius, Vec3 end, float end_radius, Colour colour, Vec3 wide) {
    constexpr int sides = 16;
    constexpr int cap_rings = 5;
    const Vec3 axis = normalized(end - start);
    const Vec3 across = wide - axis * dot(wide, axis);
    const Vec3 u = normalized(across, normalized(cross(axis, UP), {1, 0, 0}));
    const Vec3 v = cross(axis, u);
    const float stretch = 1 + length(across);
    // The latitude at which a cone touches both spheres.
    const float slope = (start_radius - end_radius) / std::max(length(end - start), 1e-9F);
    const float seam = std::asin(std::clamp(slope, -1.0F, 1.0F));

    std::array<Vertex, sides + 1> previous{};
    for (int ring = 0; ring <= 2 * cap_rings + 1; ++ring) {
        const bool is_start = ring <= cap_rings;
        const float from_seam = float(is_start ? cap_rings - ring : ring - cap_rings - 1) / cap_rings;
        const float latitude = seam + ((is_start ? -PI : PI) / 2 - seam) * from_seam;
        std::array<Vertex, sides + 1> current{};
        for (int side = 0; side <= sides; ++side) {
            const float angle = 2 * PI * float(side % sides) / sides;
            const Vec3 along_u = u * (std::cos(latitude) * std::cos(angle));
            const Vec3 others = v * (std::cos(latitude) * std::sin(angle)) + axis * std::sin(latitude);
            const Vec3 offset = (along_u * stretch + others) * (is_start ? start_radius : end_radius);
            current[side] = {(is_start ? start : end) + offset, normalized(along_u * (1 / stretch) + others)};
            if (ring > 0 && side > 0) {
                triangles.push_back({{previous[side - 1], previous[side], current[side]}, colour});
                triangles.push_back({{previous[side - 1], current[side], current[side - 1]}, colour});
            }
        }
        previous = current;
    }
}

void Scene::box(const ls_mat4 &transform, Vec3 size, Colour colour) {
    const std::array<Vec3, 3> halves{column(transform, 0) * (size.x / 2), column(transform, 1) * (size.y / 2),
                                     column(transform, 2) * (size.z / 2)};
    for (size_t face = 0; face < 6; ++face) {
        const Vec3 out = halves[face % 3] * (face < 3 ? 1.0F : -1.0F);
        const auto corner = [&](float u, float v) {
            return Vertex{position(transform) + out + halves[(face + 1) % 3] * u + halves[(face + 2) % 3] * v,
                          normalized(out)};
        };
        triangles.push_back({{corner(-1, -1), corner(1, -1), corner(1, 1)}, colour});
        triangles.push_back({{corner(-1, -1), corner(1, 1), corner(-1, 1)}, colour});
    }
}
