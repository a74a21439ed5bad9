#include "image.h"

#include <cctype>
#include <map>
#include <string_view>

namespace {

// A glyph is strokes, parted by spaces. A stroke is points, each an x from 0 to 4 and a y from 0 down to 6.
std::string_view strokes_of(char letter) {
    static const std::map<int, std::string_view> glyphs{{'A', "062046 1434"},
                                                        {'B', "033344453606003041423303"},
                                                        {'C', "4130100105163645"},
                                                        {'D', "00204244260600"},
                                                        {'E', "40000646 0333"},
                                                        {'F', "400006 0333"},
                                                        {'G', "41301001051636454323"},
                                                        {'H', "0006 4046 0343"},
                                                        {'I', "2026 1030 1636"},
                                                        {'J', "4045361605"},
                                                        {'K', "0006 4004 1346"},
                                                        {'L', "000646"},
                                                        {'M', "0600234046"},
                                                        {'N', "06004640"},
                                                        {'O', "100105163645413010"},
                                                        {'P', "06003041423303"},
                                                        {'Q', "100105163645413010 2446"},
                                                        {'R', "06003041423303 2346"},
                                                        {'S', "413010010213334445361605"},
                                                        {'T', "0040 2026"},
                                                        {'U', "000516364540"},
                                                        {'V', "002640"},
                                                        {'W', "0016223640"},
                                                        {'X', "0046 4006"},
                                                        {'Y', "002340 2326"},
                                                        {'Z', "00400646"},
                                                        {'0', "100105163645413010 3214"},
                                                        {'1', "112026 1636"},
                                                        {'2', "01103041420646"},
                                                        {'3', "01103041423323 334445361605"},
                                                        {'4', "36300444"},
                                                        {'5', "400002324345361605"},
                                                        {'6', "30100105163645443303"},
                                                        {'7', "004016"},
                                                        {'8', "13020110304142331304051636454433"},
                                                        {'9', "16364541301001021343"},
                                                        {'.', "2626"},
                                                        {',', "2517"},
                                                        {':', "2222 2525"},
                                                        {'-', "1333"},
                                                        {'_', "0646"},
                                                        {'+', "0343 2125"},
                                                        {'/', "4006"},
                                                        {'%', "4006 0101 4545"},
                                                        {'>', "113315"},
                                                        {'(', "30222436"},
                                                        {')', "10222416"}};
    const auto found = glyphs.find(std::toupper(static_cast<unsigned char>(letter)));
    return found == glyphs.end() ? "" : found->second;
}

float distance_to_strokes(std::string_view strokes, Vec3 point) {
    const auto point_at = [&](size_t at) {
        return Vec3{float(strokes[at] - '0'), float(strokes[at + 1] - '0'), 0};
    };
    float nearest = INFINITY;
    for (size_t at = 0; at + 3 < strokes.size(); at += strokes[at + 2] == ' ' ? 3 : 2) {
        if (strokes[at + 2] != ' ') {
            const Vec3 from_start = point - point_at(at);
            const Vec3 stroke = point_at(at + 2) - point_at(at);
            const float along = dot(from_start, stroke) / std::max(dot(stroke, stroke), 1.0F);
            nearest = std::min(nearest, length(from_start - stroke * std::clamp(along, 0.0F, 1.0F)));
        }
    }
    return nearest;
}

} // namespace

void caption(Image &image, int line, const std::string &text, Colour colour) {
    // In pixels.
    constexpr float grid = 2;
    constexpr float pen_radius = 1.3F;
    constexpr int margin = 16;
    constexpr int advance = 12;
    constexpr int line_height = 22;
    int left = margin;
    for (const char letter : text) {
        const std::string_view strokes = strokes_of(letter);
        for (int y = -2; y < line_height - 2; ++y) {
            for (int x = -2; x < advance - 2; ++x) {
                const float distance =
                    grid * distance_to_strokes(strokes, {float(x) / grid, float(y) / grid, 0});
                const float share = std::clamp(pen_radius - distance, 0.0F, 1.0F);
                image.paint(left + x, margin + line * line_height + y, colour, share);
            }
        }
        left += advance;
    }
}
