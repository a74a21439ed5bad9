#include "scene.h"

namespace {

// Samples along each side of a pixel.
constexpr int SUPERSAMPLING = 2;
constexpr Colour SKY{0.93F, 0.95F, 0.98F};
constexpr Colour FLOOR{0.86F, 0.89F, 0.93F};
// Towards the sun; of unit length.
constexpr Vec3 SUN{-0.2F, 0.8F, 0.5657F};

// Axes that look along `forward`.
struct View {
    Vec3 origin;
    Vec3 forward;
    Vec3 right = normalized(cross(forward, UP), {1, 0, 0});
    Vec3 down = cross(forward, right);

    Vec3 see(Vec3 point) const {
        return {dot(point - origin, right), dot(point - origin, down), dot(point - origin, forward)};
    }
};

// Calls plot(index, weights) for each sample within the triangle, with the weight of each corner.
template <typename Plot>
void rasterize(const std::array<Vec3, 3> &corners, int width, int height, Plot plot) {
    const auto area = [](Vec3 a, Vec3 b, Vec3 c) { return cross(b - a, c - a).z; };
    const auto &[a, b, c] = corners;
    const float whole = area(a, b, c);
    if (!std::isnormal(whole)) {
        return;
    }
    const auto sample = [](float at, int count) {
        return int(std::ceil(std::clamp(at, 0.0F, float(count))));
    };
    const int left = sample(std::min({a.x, b.x, c.x}), width);
    const int right = sample(std::max({a.x, b.x, c.x}), width);
    const int bottom = sample(std::max({a.y, b.y, c.y}), height);
    for (int y = sample(std::min({a.y, b.y, c.y}), height); y < bottom; ++y) {
        for (int x = left; x < right; ++x) {
            const Vec3 p{float(x), float(y), 0};
            const Vec3 weights = Vec3{area(p, b, c), area(p, c, a), area(p, a, b)} * (1 / whole);
            if (weights.x >= 0 && weights.y >= 0 && weights.z >= 0) {
                plot(size_t(y) * width + x, weights);
            }
        }
    }
}

// The depth of what the sun sees.
class ShadowMap {
public:
    ShadowMap(const Scene &scene, Vec3 centre, float extent) : view{centre, SUN * -1}, texel(extent / SIDE) {
        for (const Triangle &triangle : scene.triangles) {
            const auto &[a, b, c] = triangle.corners;
            const std::array<Vec3, 3> seen{project(a.position), project(b.position), project(c.position)};
            rasterize(seen, SIDE, SIDE, [&](size_t index, Vec3 weights) {
                depths[index] = std::min(depths[index], dot(weights, {seen[0].z, seen[1].z, seen[2].z}));
            });
            for (const Vec3 corner : seen) {
                shadowed.add(corner);
            }
        }
    }

    // From 0 in shadow to 1 in the sun.
    float light_on(Vertex surface) const {
        // Stepping off the surface keeps it from shading itself.
        const Vec3 at = project(surface.position + surface.normal * (2.5F * texel));
        if (!(at.x > std::max(shadowed.low.x - 2, 1.0F) &&
              at.x < std::min(shadowed.high.x + 2, SIDE - 2.0F) &&
              at.y > std::max(shadowed.low.y - 2, 1.0F) &&
              at.y < std::min(shadowed.high.y + 2, SIDE - 2.0F))) {
            return 1;
        }
        float light = 0;
        for (int y = int(at.y) - 1; y <= int(at.y) + 2; ++y) {
            for (int x = int(at.x) - 1; x <= int(at.x) + 2; ++x) {
                if (depths[size_t(y) * SIDE + x] > at.z - 1) {
                    light += (2 - std::abs(float(x) - at.x)) * (2 - std::abs(float(y) - at.y));
                }
            }
        }
        return light / 16;
    }

private:
    static constexpr int SIDE = 768;

    Vec3 project(Vec3 point) const {
        return view.see(point) * (1 / texel) + Vec3{SIDE / 2.0F, SIDE / 2.0F, 0};
    }

    View view;
    float texel;
    Bounds shadowed;
    std::vector<float> depths = std::vector<float>(size_t{SIDE} * SIDE, INFINITY);
};

class Renderer {
public:
    Renderer(const Scene &scene, const Camera &camera)
        : ground(scene.ground),
          target(camera.target), view{camera.eye, normalized(camera.target - camera.eye)},
          distance(length(camera.target - camera.eye)), width(camera.width * SUPERSAMPLING),
          height(camera.height * SUPERSAMPLING),
          focal_length(float(height) / 2 / std::tan(camera.field_of_view / 2)),
          shadows(scene, camera.target, distance * float(width) / focal_length * 1.3F),
          samples(size_t(width) * height) {
        for (const Triangle &triangle : scene.triangles) {
            draw(triangle);
        }
    }

    Colour pixel(int column, int row) const {
        const int left = column * SUPERSAMPLING;
        const int top = row * SUPERSAMPLING;
        constexpr float middle = (SUPERSAMPLING - 1) / 2.0F;
        // The ground smooths its own edges, so one sample of it serves the whole pixel.
        const Colour background = shade_background(ray_through(float(left) + middle, float(top) + middle));
        Colour sum{};
        for (int y = top; y < top + SUPERSAMPLING; ++y) {
            for (int x = left; x < left + SUPERSAMPLING; ++x) {
                const Sample &sample = samples[size_t(y) * width + x];
                if (sample.triangle == nullptr) {
                    sum = sum + background;
                    continue;
                }
                const Vec3 ray = ray_through(float(x), float(y));
                sum = sum + (sample.nearness > ground_nearness(ray) ? shade(sample, ray) : background);
            }
        }
        return sum * (1.0F / (SUPERSAMPLING * SUPERSAMPLING));
    }

private:
    struct Sample {
        const Triangle *triangle = nullptr;
        // The inverse of depth, which is linear across the picture.
        float nearness = 0;
        Vec3 normal{};
    };

    Vec3 ray_through(float x, float y) const {
        return view.forward + (view.right * (x - float(width) / 2) + view.down * (y - float(height) / 2)) *
                                  (1 / focal_length);
    }

    // The inverse of the depth at which a ray meets the ground.
    float ground_nearness(Vec3 ray) const { return ray.y / (ground.height - view.origin.y); }

    void draw(const Triangle &triangle) {
        std::array<Vec3, 3> seen{};
        for (size_t corner = 0; corner < 3; ++corner) {
            const Vec3 p = view.see(triangle.corners[corner].position);
            if (p.z < distance / 100) {
                return;
            }
            seen[corner] = {float(width) / 2 + focal_length * p.x / p.z,
                            float(height) / 2 + focal_length * p.y / p.z, 1 / p.z};
        }
        rasterize(seen, width, height, [&](size_t index, Vec3 weights) {
            const Vec3 w{weights.x * seen[0].z, weights.y * seen[1].z, weights.z * seen[2].z};
            const auto &[a, b, c] = triangle.corners;
            if (w.x + w.y + w.z > samples[index].nearness) {
                samples[index] = {&triangle, w.x + w.y + w.z,
                                  a.normal * w.x + b.normal * w.y + c.normal * w.z};
            }
        });
    }

    Colour shade(const Sample &sample, Vec3 ray) const {
        const Vec3 to_eye = normalized(ray * -1);
        const Vec3 outward = normalized(sample.normal);
        // The back of an open surface is lit as its front would be.
        const Vec3 normal = dot(outward, to_eye) < -0.3F ? outward * -1 : outward;
        const float lit = shadows.light_on({view.origin + ray * (1 / sample.nearness), normal});
        const float sun = lit * std::max(dot(normal, SUN), 0.0F);
        const float fill = 0.47F + 0.08F * normal.y + 0.2F * std::max(dot(normal, to_eye), 0.0F);
        const float gloss = std::pow(std::max(dot(normal, normalized(SUN + to_eye)), 0.0F), 24.0F);
        return mix(sample.triangle->colour * (fill + 0.42F * sun), {1, 1, 1}, 0.22F * lit * gloss);
    }

    Colour shade_background(Vec3 ray) const {
        if (!(ground_nearness(ray) > 0)) {
            return SKY;
        }
        const float depth = 1 / ground_nearness(ray);
        const Vec3 point = view.origin + ray * depth;
        const Vec3 from_target{point.x - target.x, 0, point.z - target.z};
        const float haze = smoothstep(0.25F * distance, 1.1F * distance, length(from_target));
        if (haze == 1) {
            return SKY;
        }
        // From -1 to 1 and back over two tiles, passing between them within a pixel's footprint.
        const float sharpness = ground.tile_size * focal_length / depth * std::sqrt(std::abs(ray.y));
        const auto stripe = [&](float at) {
            const float pairs = at / (2 * ground.tile_size) + 0.25F;
            return std::clamp((0.5F - 2 * std::abs(pairs - std::floor(pairs) - 0.5F)) * sharpness, -1.0F,
                              1.0F);
        };
        const float chequer = 0.9775F + 0.0225F * stripe(point.x) * stripe(point.z);
        return mix(FLOOR * (chequer * (0.74F + 0.26F * shadows.light_on({point, UP}))), SKY, haze);
    }

    Ground ground;
    Vec3 target;
    View view;
    float distance;
    int width;
    int height;
    float focal_length;
    ShadowMap shadows;
    std::vector<Sample> samples;
};

} // namespace

Image render(const Scene &scene, const Camera &camera) {
    const Renderer renderer(scene, camera);
    Image image{camera.width, camera.height, std::vector<Image::Pixel>(size_t(camera.width) * camera.height)};
    for (int y = 0; y < image.height; ++y) {
        for (int x = 0; x < image.width; ++x) {
            image.paint(x, y, renderer.pixel(x, y));
        }
    }
    return image;
}
