#include "media/primaries.h"

#include <string.h>

#include "base/error.h"
#include "media/format.h"

typedef struct Matrix {
    double m[3][3];
} Matrix;

enum { WHITE = 3 };

/* CIE x and y of red, green, blue and white, by H.273 code point. */
static const double chromaticities[][4][2] = {
    [1] = {{0.640, 0.330}, {0.300, 0.600}, {0.150, 0.060}, {0.3127, 0.3290}},
    [4] = {{0.670, 0.330}, {0.210, 0.710}, {0.140, 0.080}, {0.310, 0.316}},
    [5] = {{0.640, 0.330}, {0.290, 0.600}, {0.150, 0.060}, {0.3127, 0.3290}},
    [6] = {{0.630, 0.340}, {0.310, 0.595}, {0.155, 0.070}, {0.3127, 0.3290}},
    [7] = {{0.630, 0.340}, {0.310, 0.595}, {0.155, 0.070}, {0.3127, 0.3290}},
    [8] = {{0.681, 0.319}, {0.243, 0.692}, {0.145, 0.049}, {0.310, 0.316}},
    [9] = {{0.708, 0.292}, {0.170, 0.797}, {0.131, 0.046}, {0.3127, 0.3290}},
    [11] = {{0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}, {0.314, 0.351}},
    [12] = {{0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}, {0.3127, 0.3290}},
    [22] = {{0.630, 0.340}, {0.295, 0.605}, {0.155, 0.077}, {0.3127, 0.3290}},
};

/* From XYZ to the responses of the eye's cones, in which a white is scaled. */
static const Matrix cones[] = {
    [WEFT_ADAPT_BRADFORD] = {{{0.8951, 0.2664, -0.1614},
                              {-0.7502, 1.7135, 0.0367},
                              {0.0389, -0.0685, 1.0296}}},
    [WEFT_ADAPT_VON_KRIES] = {{{0.40024, 0.70760, -0.08081},
                               {-0.22630, 1.16532, 0.04570},
                               {0, 0, 0.91822}}},
};

static Matrix product(Matrix a, Matrix b)
{
    Matrix result = {0};
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++)
            for (int k = 0; k < 3; k++)
                result.m[i][j] += a.m[i][k] * b.m[k][j];
    }
    return result;
}

static double cofactor(const Matrix *a, int i, int j)
{
    const double *below = a->m[(i + 1) % 3], *last = a->m[(i + 2) % 3];
    return below[(j + 1) % 3] * last[(j + 2) % 3] - below[(j + 2) % 3] * last[(j + 1) % 3];
}

static Matrix inverse(Matrix a)
{
    double determinant = 0;
    for (int j = 0; j < 3; j++)
        determinant += a.m[0][j] * cofactor(&a, 0, j);
    Matrix result;
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++)
            result.m[j][i] = cofactor(&a, i, j) / determinant;
    }
    return result;
}

/* What `a` makes of the XYZ of the white, along a diagonal. Whites have X + Y + Z = 1, as in
 * FFmpeg; that shows only where they are not adapted. */
static Matrix white_through(Matrix a, uint8_t primaries)
{
    const double x = chromaticities[primaries][WHITE][0], y = chromaticities[primaries][WHITE][1];
    Matrix result = {0};
    for (int i = 0; i < 3; i++)
        result.m[i][i] = a.m[i][0] * x + a.m[i][1] * y + a.m[i][2] * (1 - x - y);
    return result;
}

static Matrix to_xyz(uint8_t primaries)
{
    Matrix directions;
    for (int c = 0; c < 3; c++) {
        const double *xy = chromaticities[primaries][c];
        directions.m[0][c] = xy[0];
        directions.m[1][c] = xy[1];
        directions.m[2][c] = 1 - xy[0] - xy[1];
    }
    return product(directions, white_through(inverse(directions), primaries));
}

uint8_t weft_primaries_usual_matrix(uint8_t primaries)
{
    /* H.273 gives each of these the number of its primaries. */
    const bool has_own = primaries == WEFT_MATRIX_BT470BG || primaries == WEFT_MATRIX_SMPTE170M ||
                         primaries == WEFT_MATRIX_SMPTE240M || primaries == WEFT_MATRIX_BT2020;
    return has_own ? primaries : WEFT_MATRIX_BT709;
}

bool weft_primaries_are_known(uint8_t primaries)
{
    return primaries < WEFT_COUNT(chromaticities) && chromaticities[primaries][WHITE][1] != 0;
}

bool weft_primaries_are_alike(uint8_t a, uint8_t b)
{
    for (int i = 0; i < 8; i++) {
        if (chromaticities[a][i / 2][i % 2] != chromaticities[b][i / 2][i % 2])
            return false;
    }
    return true;
}

void weft_primaries_matrix(uint8_t from, uint8_t to, WeftAdaptation adaptation, double out[9])
{
    Matrix result = to_xyz(from);
    if (adaptation != WEFT_ADAPT_NOT) {
        const Matrix eye = cones[adaptation];
        const Matrix gains = product(white_through(eye, to), inverse(white_through(eye, from)));
        result = product(inverse(eye), product(gains, product(eye, result)));
    }
    result = product(inverse(to_xyz(to)), result);
    memcpy(out, result.m, sizeof result.m);
}

bool weft_primaries_gamut(uint8_t from, uint8_t to, double out[9])
{
    if (!weft_primaries_are_known(from) || !weft_primaries_are_known(to))
        return false;
    for (int i = 0; i < 9; i++)
        out[i] = i % 4 == 0;
    if (!weft_primaries_are_alike(from, to))
        weft_primaries_matrix(from, to, WEFT_ADAPT_BRADFORD, out);
    return true;
}
