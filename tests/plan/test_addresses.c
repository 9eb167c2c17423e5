/* Random filters of several images, which read each other at every kind of place and time, against
 * the same in double precision. Sizes reach past a ring's rows and a row's padding. */
#include <math.h>
#include <stdlib.h>

#include "plan/harness.h"

enum { FRAMES = 3, MOST_IMAGES = 5 };

typedef struct Clip {
    TestPlane frames[FRAMES];
} Clip;

/* The Zeta that is being written, and the values of its images `a0`, `a1` and so on. */
typedef struct Program {
    TestRandom *random;
    WeftText text;
    Clip images[MOST_IMAGES];
    int count;
} Program;

static Clip new_clip(int width, int height)
{
    Clip clip;
    for (int t = 0; t < FRAMES; t++)
        clip.frames[t] = test_plane(width, height);
    return clip;
}

static void release_clip(const Clip *clip)
{
    for (int t = 0; t < FRAMES; t++)
        free(clip->frames[t].samples);
}

/* Each is written with `c` for the pixel's own coordinate and `o` for the other, and is computed by
 * the same case of place_at(). */
static const char *const places[] = {
    "c",         "c + k % 4",
    "c + k",     "k - c",
    "c * k",     "c / 3",
    "c + o % 5", "c * 5 % 17",
    "c ^ 6",     "c - s.index * k",
    "k",         "(c - k).abs()",
    "o",         "if o < k { c - k } else { c >> 1 }",
};

typedef struct Place {
    int kind;
    int32_t k;
} Place;

static int32_t place_at(Place place, int64_t c, int64_t o, int64_t frame)
{
    const int64_t k = place.k;
    const int64_t all[WEFT_COUNT(places)] = {c,         c + k % 4,
                                             c + k,     k - c,
                                             c * k,     c / 3,
                                             c + o % 5, c * 5 % 17,
                                             c ^ 6,     c - frame * k,
                                             k,         llabs((int32_t)(uint32_t)(c - k)),
                                             o,         o < k ? c - k : c >> 1};
    return (int32_t)(uint32_t)all[place.kind];
}

static Place write_place(Program *program, int axis)
{
    static const int32_t steps[] = {1, 2, 3, 7, 40, 150, 511, 513, 100000, INT32_MAX};
    TestRandom *random = program->random;
    const int kinds = test_between(random, 0, 1) ? 2 : WEFT_COUNT(places);
    Place place = {.kind = test_between(random, 0, kinds - 1)};
    place.k = steps[test_between(random, 0, WEFT_COUNT(steps) - 1)];
    place.k *= test_between(random, 0, 2) ? 1 : -1;
    weft_text_printf(&program->text, "{ let (c, o, k) = (p[%d], p[%d], %d); %s }", axis, 1 - axis,
                     (int)place.k, places[place.kind]);
    return place;
}

/* The mean of a few samples on a diagonal, or of enough that their loop is not unrolled. */
static Clip write_read(Program *program, int width, int height)
{
    TestRandom *random = program->random;
    const int image = test_between(random, 0, 1) ? program->count - 1
                                                 : test_between(random, 0, program->count - 1);
    const int turns = test_between(random, 0, 7) ? 1 : test_between(random, 2, 40);
    weft_text_printf(&program->text, "({ let mut sum = 0.0; for i in 0..%d { sum += a%d[[", turns,
                     image);
    const Place across = write_place(program, 0);
    weft_text_printf(&program->text, ", ");
    const Place down = write_place(program, 1);
    weft_text_printf(&program->text, "] + [-i, i]]; } sum / %d.0 })", turns);

    const Clip out = new_clip(width, height);
    for (int t = 0; t < FRAMES; t++) {
        for (int at = 0; at < width * height; at++) {
            const uint32_t x = (uint32_t)place_at(across, at % width, at / width, t);
            const uint32_t y = (uint32_t)place_at(down, at / width, at % width, t);
            for (uint32_t i = 0; i < (uint32_t)turns; i++)
                out.frames[t].samples[at] +=
                    test_at(&program->images[image].frames[t], (int32_t)(x - i), (int32_t)(y + i)) /
                    turns;
        }
    }
    return out;
}

/* Its values stay from 0 to 1. */
static Clip write_expression(Program *program, int width, int height, int depth)
{
    static const char *const shapes[][3] = {
        {"mix(", ", ", ", 0.3)"},
        {"(", " * ", ")"},
        {"(", " - ", ").abs()"},
        {"(0.5 * ", " + 0.25 * ", " + 0.25).sqrt()"},
        {"(if p.x >= 20 && p.y < 30 { ", " } else { ", " })"},
        {"(if (p.x + p.y + s.index) % 3 == 0 { ", " } else { ", " })"}};
    if (depth == 0)
        return write_read(program, width, height);
    const int shape = test_between(program->random, 0, WEFT_COUNT(shapes) - 1);
    weft_text_printf(&program->text, "%s", shapes[shape][0]);
    const Clip out = write_expression(program, width, height, depth - 1);
    weft_text_printf(&program->text, "%s", shapes[shape][1]);
    const Clip other = write_expression(program, width, height, depth - 1);
    weft_text_printf(&program->text, "%s", shapes[shape][2]);
    for (int t = 0; t < FRAMES; t++) {
        for (int at = 0; at < width * height; at++) {
            const int x = at % width, y = at / width;
            const double a = out.frames[t].samples[at], b = other.frames[t].samples[at];
            const double results[WEFT_COUNT(shapes)] = {a + (b - a) * 0.3,
                                                        a * b,
                                                        fabs(a - b),
                                                        sqrt(0.5 * a + 0.25 * b + 0.25),
                                                        x >= 20 && y < 30 ? a : b,
                                                        (x + y + t) % 3 == 0 ? a : b};
            out.frames[t].samples[at] = results[shape];
        }
    }
    release_clip(&other);
    return out;
}

/* The last image, at another time and through a box. */
static Clip write_box(Program *program)
{
    static const int radii[] = {0, 0, 2, 6, 9, 70};
    const int offset = test_between(program->random, -2, 2);
    const int axis = test_between(program->random, 0, 1);
    const int radius = radii[test_between(program->random, 0, WEFT_COUNT(radii) - 1)];
    weft_text_printf(&program->text, "a%d.%s(%d).box_%c(%d)", program->count - 1,
                     offset < 0 ? "past" : "future", abs(offset), "xy"[axis], radius);
    const TestPlane *frames = program->images[program->count - 1].frames;
    const int width = frames->width;
    const Clip out = new_clip(width, frames->height);
    for (int t = 0; t < FRAMES; t++) {
        const TestPlane *from = &frames[WEFT_MIN(WEFT_MAX(t + offset, 0), FRAMES - 1)];
        for (int at = 0; at < width * from->height; at++) {
            for (int i = -radius; i <= radius; i++)
                out.frames[t].samples[at] +=
                    test_at(from, at % width + i * !axis, at / width + i * axis) / (2 * radius + 1);
        }
    }
    return out;
}

static Clip write_image(Program *program)
{
    TestRandom *random = program->random;
    const TestPlane *last = program->images[program->count - 1].frames;
    int size[2] = {last->width, last->height};
    for (int axis = 0; axis < 2; axis++) {
        if (test_between(random, 0, 4) == 0)
            size[axis] = test_between(random, 1, size[axis] * 3 / 2 + 1);
    }
    weft_text_printf(&program->text, "image([%d, %d], |p| ", size[0], size[1]);
    const Clip out = write_expression(program, size[0], size[1], test_between(random, 0, 2));
    weft_text_printf(&program->text, ")");
    return out;
}

static void check_one(TestRandom *random, WeftDevice *device)
{
    static const int sizes[][4] = {
        {1, 9, 1, 9}, {1, 60, 1, 40}, {1, 8, 130, 200}, {500, 600, 1, 3}};
    static const char *const formats[] = {"gray", "gray", "gray10le", "gray16le"};
    const int *size = sizes[test_between(random, 0, WEFT_COUNT(sizes) - 1)];
    const int width = test_between(random, size[0], size[1]);
    const int height = test_between(random, size[2], size[3]);
    const WeftVideoFormat format =
        test_format(formats[test_between(random, 0, WEFT_COUNT(formats) - 1)], width, height);
    const double largest = test_largest(format.pixels);

    Program program = {.random = random, .count = 1};
    TestImage frames[FRAMES];
    for (int t = 0; t < FRAMES; t++) {
        frames[t] = test_noise(random, &format);
        program.images[0].frames[t] = test_plane(width, height);
        for (int at = 0; at < width * height; at++)
            program.images[0].frames[t].samples[at] = frames[t].planes[0].samples[at] / largest;
    }
    weft_text_printf(&program.text, "pub fn f(s: Plane) -> Plane { let a0 = s;");
    for (const int count = test_between(random, 2, MOST_IMAGES); program.count < count;
         program.count++) {
        weft_text_printf(&program.text, "\nlet a%d = ", program.count);
        program.images[program.count] =
            test_between(random, 0, 3) ? write_image(&program) : write_box(&program);
        weft_text_printf(&program.text, ";");
    }
    weft_text_printf(&program.text, " a%d }", program.count - 1);

    const TestChain chain = {.filters = {program.text.data},
                             .no_fuse = test_between(random, 0, 7) == 0};
    WeftPlan *plan = test_plan(&chain, &format);
    TestImage got = test_run_plan(plan, device, frames, FRAMES, test_between(random, 0, 1));
    const TestPlane *exact = &program.images[program.count - 1].frames[FRAMES - 1];
    for (int at = 0; at < exact->width * exact->height; at++)
        exact->samples[at] = floor(exact->samples[at] * largest + 0.5);
    const TestImage want = {.format = got.format, .planes = {*exact}};
    assert_images_near(&got, &want, 1, program.text.data);

    test_image_release(&got);
    weft_plan_destroy(plan);
    for (int i = 0; i < program.count; i++)
        release_clip(&program.images[i]);
    for (int t = 0; t < FRAMES; t++)
        test_image_release(&frames[t]);
    weft_text_release(&program.text);
}

static void check_on(const char *name, int rounds)
{
    TestRandom random = test_random();
    WeftDevice *device = test_device(name, 3);
    for (int round = 0; round < test_rounds(rounds); round++)
        check_one(&random, device);
    weft_device_destroy(device);
}

static void on_the_interpreter(void **state)
{
    (void)state;
    check_on("interpreter", 200);
}

static void on_the_cpu(void **state)
{
    (void)state;
    check_on("cpu", 25);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(on_the_interpreter),
                                       cmocka_unit_test(on_the_cpu)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
