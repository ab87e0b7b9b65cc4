/* Draws the picture that `make demo` encodes, a sunset over hills, as a PPM file. */
#include <math.h>
#include <stdio.h>

enum { WIDTH = 960, HEIGHT = 540, RIDGES = 4 };

static double sky(double x, double y, int channel) {
    static const double zenith[] = {40, 60, 130}, horizon[] = {255, 170, 90};
    static const double sun[] = {255, 245, 210};
    double air = zenith[channel] + (horizon[channel] - zenith[channel]) * fmin(y / 0.6, 1);
    double glow = fmin(1, exp(9 * (0.07 - hypot(x - 1.15, y - 0.42))));
    return air + (sun[channel] - air) * glow;
}

static double landscape(double x, double y, int channel) {
    static const double forest[] = {15, 35, 40};
    for (int ridge = RIDGES; ridge > 0; ridge--) {
        double crest = 0.4 + 0.11 * ridge;
        for (int octave = 1; octave <= 256; octave *= 2)
            crest += 0.035 / octave * sin(x * octave * (3.1 + 0.7 * ridge) + ridge * (octave + 1));
        if (y > crest) {
            double haze = 0.55 * (RIDGES - ridge) / RIDGES + 0.8 * fmin(y - crest, 0.15);
            return forest[channel] + (sky(x, 0.5, channel) - forest[channel]) * haze;
        }
    }
    return sky(x, y, channel);
}

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "wb") : NULL;
    if (!file) {
        fputs("usage: sample OUTPUT.ppm, in a folder that can be written\n", stderr);
        return 2;
    }
    fprintf(file, "P6\n%d %d\n255\n", WIDTH, HEIGHT);
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            for (int channel = 0; channel < 3; channel++)
                fputc((int)landscape((double)x / HEIGHT, (double)y / HEIGHT, channel), file);
    return fclose(file) != 0;
}
