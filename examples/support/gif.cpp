// GIF89a with one palette for all frames, where each frame stores only the pixels that changed.

#include "image.h"

#include <fstream>
#include <stdexcept>

namespace {

using Pixel = Image::Pixel;

constexpr uint8_t UNCHANGED = 255;

// Colours are counted in bins of seven bits a channel.
constexpr size_t BINS = size_t{1} << 21;

size_t bin_of(Pixel pixel) {
    return size_t(pixel[0] / 2) << 14 | size_t(pixel[1] / 2) << 7 | size_t(pixel[2] / 2);
}

Vec3 colour_of(size_t bin) {
    return Vec3{float(bin >> 14), float(bin >> 7 & 127), float(bin & 127)} * 2;
}

struct Cluster {
    std::vector<size_t> bins;
    Vec3 mean{};
    // The weighted squares of the distances from the mean, by channel.
    Vec3 spread{};

    void measure(const std::vector<uint32_t> &counts) {
        // The root keeps the wide background from taking the colours that a small figure needs.
        const auto weight = [&](size_t bin) { return std::sqrt(float(counts[bin])); };
        float total = 0;
        for (const size_t bin : bins) {
            total += weight(bin);
            mean = mix(mean, colour_of(bin), weight(bin) / total);
        }
        for (const size_t bin : bins) {
            const Vec3 off = colour_of(bin) - mean;
            spread = spread + Vec3{off.x * off.x, off.y * off.y, off.z * off.z} * weight(bin);
        }
    }
    float widest() const { return std::max({spread.x, spread.y, spread.z}); }
};

// Halves the cluster that fits its colours worst, until the palette is full.
std::vector<Cluster> choose_palette(const std::vector<Image> &frames) {
    std::vector<uint32_t> counts(BINS);
    std::vector<Cluster> clusters(1);
    for (const Image &frame : frames) {
        for (const Pixel pixel : frame.pixels) {
            if (counts[bin_of(pixel)]++ == 0) {
                clusters[0].bins.push_back(bin_of(pixel));
            }
        }
    }
    clusters[0].measure(counts);
    while (clusters.size() < UNCHANGED) {
        Cluster &worst =
            *std::max_element(clusters.begin(), clusters.end(),
                              [](const Cluster &a, const Cluster &b) { return a.widest() < b.widest(); });
        if (worst.widest() < 1) {
            break;
        }
        const Vec3 axis = worst.widest() == worst.spread.x   ? Vec3{1, 0, 0}
                          : worst.widest() == worst.spread.y ? Vec3{0, 1, 0}
                                                             : Vec3{0, 0, 1};
        Cluster low;
        Cluster high;
        for (const size_t bin : worst.bins) {
            (dot(colour_of(bin) - worst.mean, axis) < 0 ? low : high).bins.push_back(bin);
        }
        low.measure(counts);
        high.measure(counts);
        worst = low;
        clusters.push_back(high);
    }
    return clusters;
}

// LZW, with codes that widen from 9 to 12 bits.
std::string compress(const std::vector<uint8_t> &indices) {
    constexpr uint32_t clear = 256;
    constexpr uint32_t end = 257;
    constexpr uint32_t most_codes = 4096;
    std::string bytes;
    uint32_t last_code = end;
    uint32_t pending = 0;
    int pending_bits = 0;
    int width = 9;
    const auto put = [&](uint32_t code) {
        pending |= code << pending_bits;
        for (pending_bits += width; pending_bits >= 8; pending_bits -= 8, pending >>= 8) {
            bytes += char(pending);
        }
    };
    // The code of each known run with one more index; 0 where there is none.
    std::vector<uint16_t> longer(size_t{most_codes} * 256);
    uint32_t run = indices[0];
    const auto end_run = [&] {
        put(run);
        width += ++last_code == 1U << width ? 1 : 0;
    };
    put(clear);
    for (size_t at = 1; at < indices.size(); ++at) {
        uint16_t &known = longer[run * 256 + indices[at]];
        if (known != 0) {
            run = known;
            continue;
        }
        end_run();
        known = uint16_t(last_code);
        run = indices[at];
        if (last_code == most_codes - 2) {
            put(clear);
            std::fill(longer.begin(), longer.end(), uint16_t{0});
            last_code = end;
            width = 9;
        }
    }
    end_run();
    put(end);
    return pending_bits > 0 ? bytes + char(pending) : bytes;
}

std::string word(int value) {
    return {char(value), char(value >> 8)};
}

} // namespace

void write_gif(const std::string &path, const std::vector<Image> &frames, int frames_per_second) {
    using namespace std::string_literals;
    const std::string size = word(frames.at(0).width) + word(frames[0].height);
    std::ofstream file(path, std::ios::binary);
    file << "GIF89a" << size << "\xf7\0\0"s;

    std::vector<Cluster> palette = choose_palette(frames);
    palette.resize(256);
    std::vector<uint8_t> index_of(BINS);
    for (size_t index = 0; index < palette.size(); ++index) {
        const Vec3 mean = palette[index].mean + Vec3{1, 1, 1};
        file << uint8_t(mean.x) << uint8_t(mean.y) << uint8_t(mean.z);
        for (const size_t bin : palette[index].bins) {
            index_of[bin] = uint8_t(index);
        }
    }
    // Loop for ever.
    file << "\x21\xff\x0bNETSCAPE2.0\x03\x01\0\0\0"s;

    std::vector<uint8_t> shown(frames[0].pixels.size(), UNCHANGED);
    std::vector<uint8_t> changes(shown.size());
    for (const Image &frame : frames) {
        for (size_t at = 0; at < shown.size(); ++at) {
            const uint8_t index = index_of[bin_of(frame.pixels.at(at))];
            changes[at] = index == shown[at] ? UNCHANGED : index;
            shown[at] = index;
        }
        // The frame's delay and transparent index, then its place, size and bits an index.
        file << "\x21\xf9\x04\x05" << word(100 / frames_per_second) << UNCHANGED << '\0';
        file << "\x2c\0\0\0\0"s << size << "\0\x08"s;
        const std::string bytes = compress(changes);
        for (size_t at = 0; at < bytes.size(); at += 255) {
            const std::string block = bytes.substr(at, 255);
            file << char(block.size()) << block;
        }
        file << '\0';
    }
    if (!(file << ';' << std::flush)) {
        throw std::runtime_error("cannot write " + path);
    }
}
