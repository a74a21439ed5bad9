// A small game: steer a character through a crowd, over uneven ground.
// Usage: opengl [--crowd COUNT] [--hero graph|matched] [--screenshot FILE.ppm]

#include "renderer.h"

#include <GLFW/glfw3.h>

#include <fstream>
#include <stdexcept>

namespace {

constexpr const char *TITLE = "Lissom: W walks, Shift runs, A and D steer, Q and E orbit, G hides the gizmos";

struct Game {
    GLFWwindow *window;
    World world;
    Renderer renderer{world.rig};
    // Of the camera, round the hero.
    float orbit = 0;
    int width = 0;
    int height = 0;

    float key(int letter, int other = GLFW_KEY_UNKNOWN) const {
        return glfwGetKey(window, letter) || (other != GLFW_KEY_UNKNOWN && glfwGetKey(window, other)) ? 1 : 0;
    }

    void draw() {
        const Character &hero = world.hero();
        const Vec3 target = hero.position + UP;
        Vec3 eye = transform_point(placed(target, hero.course + orbit), {0, 0.7F, -3.8F});
        eye.y = std::max(eye.y, on_ground(eye).y + 0.5F);
        glfwGetFramebufferSize(window, &width, &height);
        renderer.draw(world, eye, target, width, height, key(GLFW_KEY_G) == 0);
    }

    void play() {
        for (double last = glfwGetTime(); !glfwWindowShouldClose(window) && key(GLFW_KEY_ESCAPE) == 0;) {
            const double now = glfwGetTime();
            const auto seconds = float(std::min(now - std::exchange(last, now), 0.1));
            const float pace = 1.3F + 2.2F * key(GLFW_KEY_LEFT_SHIFT, GLFW_KEY_RIGHT_SHIFT);
            const float turn = key(GLFW_KEY_A, GLFW_KEY_LEFT) - key(GLFW_KEY_D, GLFW_KEY_RIGHT);
            orbit += 2 * seconds * (key(GLFW_KEY_E) - key(GLFW_KEY_Q));
            const float ahead = key(GLFW_KEY_W, GLFW_KEY_UP);
            world.update({pace * (ahead > 0 ? ahead : -key(GLFW_KEY_S, GLFW_KEY_DOWN)), 2 * turn}, seconds);
            draw();
            glfwSwapBuffers(window);
            glfwPollEvents();
        }
    }

    // Walks a curve, saves the last frame, and fails if the feet or the picture are wrong.
    void take_screenshot(const std::string &path) {
        float footing_error = -1;
        for (int frame = 0; frame < 100; ++frame) {
            world.update({1.3F, 0.25F}, 1 / 30.0F);
            footing_error = std::max(footing_error, frame < 15 ? -1 : world.hero_footing_error());
        }
        orbit = -2.1F;
        draw();
        std::vector<char> pixels(size_t{3} * width * height);
        glPixelStorei(GL_PACK_ALIGNMENT, 1);
        glReadPixels(0, 0, width, height, GL_RGB, GL_UNSIGNED_BYTE, pixels.data());
        std::ofstream file(path, std::ios::binary);
        file << "P6 " << width << ' ' << height << " 255\n";
        for (int row = height - 1; row >= 0; --row) {
            file.write(&pixels[size_t{3} * width * row], std::streamsize{3} * width);
        }
        if (!file.flush()) {
            throw std::runtime_error("cannot write " + path);
        }

        // Only the hero is much more red than green.
        size_t hero_pixels = 0;
        for (size_t at = 0; at < pixels.size(); at += 3) {
            hero_pixels += uint8_t(pixels[at]) > uint8_t(pixels[at + 1]) + 30;
        }
        const double cover = double(hero_pixels) / (double(width) * height);
        std::printf("Wrote %s. The hero covers %.1f%% of it, and its planted feet were within %.1f mm of the "
                    "ground\n",
                    path.c_str(), 100 * cover, 1000 * footing_error);
        if (glGetError() != GL_NO_ERROR || cover < 0.01 || cover > 0.1 || footing_error < 0 ||
            footing_error > 0.02F) {
            throw std::runtime_error("the screenshot is not as it should be");
        }
    }
};

GLFWwindow *open_window() {
    glfwSetErrorCallback([](int, const char *message) { std::fprintf(stderr, "GLFW: %s\n", message); });
    if (!glfwInit()) {
        throw std::runtime_error("there is no display");
    }
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
    glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
    glfwWindowHint(GLFW_OPENGL_FORWARD_COMPAT, GLFW_TRUE);
    glfwWindowHint(GLFW_SAMPLES, 4);
    GLFWwindow *window = glfwCreateWindow(1280, 600, TITLE, nullptr, nullptr);
    glfwMakeContextCurrent(window);
    if (!window || glewInit() != GLEW_OK) {
        throw std::runtime_error("OpenGL 3.3 is not available");
    }
    glfwSwapInterval(1);
    return window;
}

} // namespace

int main(int count, char **arguments) try {
    size_t crowd_size = 200;
    bool is_matched = false;
    std::string screenshot;
    for (int index = 1; index < count; index += 2) {
        const std::string flag = arguments[index];
        const std::string value = index + 1 < count ? arguments[index + 1] : "";
        if (flag == "--crowd" && !value.empty() &&
            value.find_first_not_of("0123456789") == std::string::npos) {
            crowd_size = std::stoul(value);
        } else if (flag == "--hero" && (value == "graph" || value == "matched")) {
            is_matched = value == "matched";
        } else if (flag == "--screenshot" && !value.empty()) {
            screenshot = value;
        } else {
            std::fprintf(stderr,
                         "Usage: opengl [--crowd COUNT] [--hero graph|matched] [--screenshot FILE.ppm]\n");
            return 2;
        }
    }
    Game game{open_window(), World(LISSOM_SOURCE_DIR "/assets", crowd_size, is_matched)};
    screenshot.empty() ? game.play() : game.take_screenshot(screenshot);
    glfwTerminate();
} catch (const std::exception &error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}
