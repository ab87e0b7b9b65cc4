/* SSIMULACRA 2 (Jon Sneyers, Cloudinary) for train.py, which needs it some hundred thousand times.
 *
 * It is a hundred times faster than PyPI's `ssimulacra2`, which it follows to a few hundredths of a
 * point: it works in floats, keeps what depends on the original alone, and leaves out the terms
 * that weigh less than 0.01. Images are SIDE × SIDE RGB bytes. One original at a time. */
#include <math.h>
#include <stdint.h>
#include <string.h>

enum { SIDE = 512, AREA = SIDE * SIDE, SCALES = 5, RADIUS = 5 };

/* For X, Y and B at each scale: dissimilarity, artefacts and lost detail, by the 1- and 4-norm. */
static const float weights[3][SCALES][6] = {
    {[1] = {0, 0, 0, 1.104173F, 0, 0},
     [2] = {0, 0, 0, 1.842246F, 11.44117F, 0},
     [3] = {0, 0, 0, 1.878759F, 10.94907F, 0},
     [4] = {0, 0.967794F, 0, 0, 0.998177F, 0}},
    {{0, 0, 0, 7.466890F, 0, 17.44583F},
     {0, 0, 0, 6.683678F, 0, 1.027890F},
     {225.2052F, 0, 0, 19.21324F, 0, 0},
     {176.3932F, 0, 0, 24.43301F, 0.285208F, 0},
     {0, 0, 0, 34.77906F, 44.83563F, 0}},
    {[3] = {0, 0, 0, 8.826983F, 23.19243F, 0},
     [4] = {95.10805F, 0.986398F, 0.983438F, 0, 171.2667F, 0.980786F}},
};
static const int first_scale[3] = {1, 0, 3};

static struct { float value[AREA], mean[AREA], square[AREA]; } original[3][SCALES];
static float linear[3][AREA], xyb[3][AREA];

/* The latest image's mean dissimilarity of Y at full size, to which the score gives no weight. */
double ssimulacra2_fine_error;

static inline float cube_root(float x) {
    int32_t bits;
    memcpy(&bits, &x, 4);
    bits = 0x54A21D2A - (int32_t)((float)bits * (1.0F / 3));
    float inverse;
    memcpy(&inverse, &bits, 4);
    for (int i = 0; i < 3; i++)
        inverse *= (4 - x * inverse * inverse * inverse) * (1.0F / 3);
    return x * inverse * inverse;
}

static void load_linear(const uint8_t *rgb) {
    float curve[256];
    for (int i = 0; i < 256; i++)
        curve[i] =
            i <= 10 ? (float)i / 255 / 12.92F : powf(((float)i / 255 + 0.055F) / 1.055F, 2.4F);
    for (int i = 0; i < AREA; i++)
        for (int c = 0; c < 3; c++)
            linear[c][i] = curve[rgb[3 * i + c]];
}

static void halve_linear(int side) {
    static float half[AREA / 4];
    for (int c = 0; c < 3; c++) {
        for (int y = 0; y < side / 2; y++) {
            const float *row = &linear[c][2 * y * side];
            for (int x = 0; x < side / 2; x++)
                half[y * side / 2 + x] =
                    (row[2 * x] + row[2 * x + 1] + row[side + 2 * x] + row[side + 2 * x + 1]) / 4;
        }
        memcpy(linear[c], half, (size_t)side * side);
    }
}

static void convert_to_xyb(int side) {
    const float bias = 0.00379307326F, zero = cbrtf(bias);
    for (int i = 0; i < side * side; i++) {
        float r = linear[0][i], g = linear[1][i], b = linear[2][i];
        float l = cube_root(0.30F * r + 0.622F * g + 0.078F * b + bias) - zero;
        float m = cube_root(0.23F * r + 0.692F * g + 0.078F * b + bias) - zero;
        float s = cube_root(0.2434227F * r + 0.2047674F * g + 0.5518099F * b + bias) - zero;
        xyb[0][i] = 7 * (l - m) + 0.42F;
        xyb[1][i] = (l + m) / 2 + 0.01F;
        xyb[2][i] = s - (l + m) / 2 + 0.55F;
    }
}

/* Row `y` of a Gaussian blur with σ = 1.5, mirrored above and below, with zeros at the sides. */
static void blur_row(const float *restrict plane, int side, int y, float *restrict row) {
    static const float taps[RADIUS + 1] = {0.26601172F, 0.21300554F, 0.10936069F,
                                           0.03600077F, 0.00759876F, 0.00102838F};
    const float *rows[2 * RADIUS + 1];
    for (int i = 0; i <= 2 * RADIUS; i++) {
        int from = y + i - RADIUS;
        rows[i] = plane + side * (from < 0 ? -1 - from : from >= side ? 2 * side - 1 - from : from);
    }
    float padded[SIDE + 2 * RADIUS] = {0}, *column = padded + RADIUS;
    for (int x = 0; x < side; x++) {
        float sum = taps[0] * rows[RADIUS][x];
        for (int i = 1; i <= RADIUS; i++)
            sum += taps[i] * (rows[RADIUS - i][x] + rows[RADIUS + i][x]);
        column[x] = sum;
    }
    for (int x = 0; x < side; x++) {
        float sum = taps[0] * column[x];
        for (int i = 1; i <= RADIUS; i++)
            sum += taps[i] * (column[x - i] + column[x + i]);
        row[x] = sum;
    }
}

static void keep_plane(int c, int scale) {
    static float squares[AREA];
    int side = SIDE >> scale;
    for (int i = 0; i < side * side; i++) {
        original[c][scale].value[i] = xyb[c][i];
        squares[i] = xyb[c][i] * xyb[c][i];
    }
    for (int y = 0; y < side; y++) {
        blur_row(xyb[c], side, y, &original[c][scale].mean[y * side]);
        blur_row(squares, side, y, &original[c][scale].square[y * side]);
    }
}

/* SSIM is written in terms of the difference, whose variance floats can hold accurately. */
static double plane_error(int c, int scale) {
    static float errors[AREA], error_squares[AREA], squares[AREA];
    int side = SIDE >> scale;
    const float *value = original[c][scale].value, *mean = original[c][scale].mean;
    for (int i = 0; i < side * side; i++) {
        errors[i] = xyb[c][i] - value[i];
        error_squares[i] = errors[i] * errors[i];
        squares[i] = xyb[c][i] * xyb[c][i];
    }
    float sums[6] = {0};
    for (int y = 0; y < side; y++) {
        float shift[SIDE], error_square[SIDE], square[SIDE];
        blur_row(errors, side, y, shift);
        blur_row(error_squares, side, y, error_square);
        blur_row(squares, side, y, square);
        for (int x = 0; x < side; x++) {
            int i = y * side + x;
            float new_mean = mean[i] + shift[x], shift_square = shift[x] * shift[x];
            float variances = original[c][scale].square[i] - mean[i] * mean[i] + square[x] -
                              new_mean * new_mean + 0.0009F;
            float structure = (error_square[x] - shift_square) / variances;
            float edge = (1 + fabsf(xyb[c][i] - new_mean)) / (1 + fabsf(value[i] - mean[i])) - 1;
            float terms[3] = {shift_square + structure - shift_square * structure, fmaxf(edge, 0),
                              fmaxf(-edge, 0)};
            for (int t = 0; t < 3; t++) {
                sums[t] += terms[t];
                sums[3 + t] += terms[t] * terms[t] * terms[t] * terms[t];
            }
        }
    }
    if (scale == 0)
        ssimulacra2_fine_error = (double)sums[0] / AREA;
    double total = 0;
    for (int t = 0; t < 6; t++)
        total += weights[c][scale][t] * pow((double)sums[t] / (side * side), t < 3 ? 1 : 0.25);
    return total;
}

void ssimulacra2_set_original(const uint8_t *rgb);
double ssimulacra2_score(const uint8_t *rgb);

void ssimulacra2_set_original(const uint8_t *rgb) {
    load_linear(rgb);
    for (int scale = 0; scale < SCALES; halve_linear(SIDE >> scale++)) {
        convert_to_xyb(SIDE >> scale);
        for (int c = 0; c < 3; c++)
            if (scale >= first_scale[c])
                keep_plane(c, scale);
    }
}

double ssimulacra2_score(const uint8_t *rgb) {
    double error = 0;
    load_linear(rgb);
    for (int scale = 0; scale < SCALES; halve_linear(SIDE >> scale++)) {
        convert_to_xyb(SIDE >> scale);
        for (int c = 0; c < 3; c++)
            if (scale >= first_scale[c])
                error += 0.9562382616834844 * plane_error(c, scale);
    }
    error *= 2.326765642916932 + error * (-0.020884521182843837 + error * 6.248496625763138e-05);
    return 100 - 10 * pow(fmax(error, 0), 0.6276336467831387);
}
