// Pictures: captions on them, and a sequence of them as an animated GIF.

#pragma once

#include "maths.h"

#include <array>
#include <string>
#include <vector>

// Red, green and blue from 0 to 1, as displayed.
using Colour = Vec3;

constexpr Colour INK{0.17F, 0.2F, 0.26F};
constexpr Colour RED{0.92F, 0.26F, 0.22F};
constexpr Colour GREEN{0.25F, 0.7F, 0.42F};
constexpr Colour BLUE{0.3F, 0.54F, 0.86F};
constexpr Colour WOOD{0.93F, 0.7F, 0.45F};

struct Image {
    using Pixel = std::array<uint8_t, 3>;

    int width;
    int height;
    // Row by row from the top.
    std::vector<Pixel> pixels;

    // Covers a share of a pixel with a colour. Outside the image it does nothing.
    void paint(int x, int y, Colour colour, float share = 1) {
        if (x >= 0 && x < width && y >= 0 && y < height) {
            Pixel &pixel = pixels[size_t(y) * width + x];
            const auto cover = [share](float old, float value) {
                return uint8_t(old + (std::clamp(value, 0.0F, 1.0F) * 255.99F - old) * share);
            };
            pixel = {cover(pixel[0], colour.x), cover(pixel[1], colour.y), cover(pixel[2], colour.z)};
        }
    }
};

// Writes in capitals, on a line counted from the top left corner. It knows letters, digits and .,:-_+/%>().
void caption(Image &image, int line, const std::string &text, Colour colour = INK);

// The frames are of one size, and loop. Throws if the file cannot be written.
void write_gif(const std::string &path, const std::vector<Image> &frames, int frames_per_second);
