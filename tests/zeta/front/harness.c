#include "harness.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "zeta/ir/interpret.h"

enum { FRAMES = 4, MOST_PIXELS = 64, STAGE_SIZE = WEFT_MAX_CHANNELS * MOST_PIXELS };

static const WeftAtomic never;

char *test_read(const char *path)
{
    WeftText full = {0};
    WeftError err;
    char *text;
    size_t size;
    weft_text_printf(&full, "%s/%s", TEST_SOURCE_ROOT, path);
    assert_ok(weft_file_read_text(full.data, 1 << 20, &text, &size, &err), &err);
    weft_text_release(&full);
    return text;
}

WeftStatus test_build_filter(const WeftZeta *zeta, WeftPipeline *pipeline, WeftZetaImage *out,
                             WeftError *err)
{
    static const uint32_t plane_counts[] = {1, 3, 4};
    const WeftZetaSignature *signature = weft_zeta_signature(zeta);
    WeftZetaArg args[16] = {0};
    assert_true(signature->param_count <= WEFT_COUNT(args));
    for (size_t i = 0; i < signature->param_count; i++) {
        WeftZetaImage *image = &args[i].image;
        image->kind = signature->params[i].image;
        for (uint32_t k = 0;
             signature->params[i].kind == WEFT_PARAM_IMAGE && k < plane_counts[image->kind]; k++) {
            const int shift = image->kind == WEFT_IMAGE_YUV && k > 0;
            const WeftStage stage = {WEFT_STAGE_INPUT, "input",       8 >> shift,
                                     6 >> shift,       .channels = 1, .types = {WEFT_F32}};
            image->planes[k] = (WeftZetaPlane){.black = 0.0625f, .white = 0.875f, .neutral = 0.5f};
            const WeftStatus status =
                weft_pipeline_add(pipeline, &stage, &image->planes[k].channel.stage, err);
            if (status != WEFT_OK)
                return status;
        }
    }
    return weft_zeta_build_filter(zeta, args, pipeline, out, err);
}

WeftStatus test_compile(const char *path, const char *source, WeftError *err)
{
    WeftZeta *zeta;
    WeftIr *ir = NULL;
    WeftPipeline pipeline = {0};
    WeftZetaImage image;
    WeftStatus status = weft_zeta_parse(path, source, strlen(source), &zeta, err);
    if (status == WEFT_OK)
        status = weft_zeta_signature(zeta)->is_filter
                     ? test_build_filter(zeta, &pipeline, &image, err)
                     : weft_zeta_build_kernel(zeta, &ir, err);
    if (ir)
        status = weft_ir_verify(ir, err);
    for (size_t i = 0; status == WEFT_OK && i < pipeline.stage_count; i++)
        if (pipeline.stages[i].body)
            status = weft_ir_verify(pipeline.stages[i].body, err);
    weft_pipeline_release(&pipeline);
    weft_ir_destroy(ir);
    weft_zeta_destroy(zeta);
    return status;
}

static WeftZeta *parse(const char *items, const char *before, const char *block, const char *after)
{
    WeftText text = {0};
    WeftError err;
    WeftZeta *zeta;
    weft_text_printf(&text, "%s\n%s\n%s\n%s\n", items, before, block, after);
    assert_ok(weft_zeta_parse(TEST_ZETA_PATH, text.data, text.size, &zeta, &err), &err);
    weft_text_release(&text);
    return zeta;
}

void test_assert_zeta(const char *items, const char *block)
{
    /* hide() gives its argument, in a way that the compiler cannot see through. */
    WeftZeta *zeta =
        parse(items,
              "static hidden: u32;\n"
              "fn hide(mut x) { for _ in 0..atomic_add(hidden, 0) { x += x; x += 1; } x }\n"
              "struct Record { tag: u8, count: u32, half: i16 }\n"
              "#[workgroup(1)] pub fn main(mut result: Vec<u32>, mut words: Vec<u32>,\n"
              "    mut bytes: Vec<u8>, mut pairs: Vec<[u32; 2]>, mut records: Vec<Record>) {\n"
              "let passed: bool = {",
              block, "}; result[0] = passed as u32; }");
    WeftError err;
    WeftIr *ir;
    assert_ok(weft_zeta_build_kernel(zeta, &ir, &err), &err);
    assert_ok(weft_ir_verify(ir, &err), &err);
    uint32_t memory[5][7];
    WeftBinding buffers[5];
    for (size_t i = 0; i < WEFT_COUNT(buffers); i++) {
        for (uint32_t k = 0; k < 7; k++)
            memory[i][k] = i ? k + 1 : 0;
        buffers[i] = (WeftBinding){
            memory[i],
            sizeof memory[i] / weft_type_info(weft_zeta_signature(zeta)->params[i].type)->size};
    }
    const WeftLaunch launch = {buffers, NULL, &never, {1, 1, 1}};
    assert_ok(weft_ir_interpret(ir, &launch, 0, 1, &err), &err);
    weft_ir_destroy(ir);
    weft_zeta_destroy(zeta);
    if (memory[0][0] != 1)
        fail_msg("false: %s", block);
}

/* All channels of all stages of a frame lie in one buffer. */
static WeftValue address(WeftIr *ir, const WeftPipeline *pipeline, WeftChannel channel, WeftValue x,
                         WeftValue y)
{
    const WeftStage *stage = &pipeline->stages[channel.stage];
    const WeftValue zero = weft_ir_int(ir, WEFT_I32, 0);
    x = weft_ir_clamp(ir, x, zero, weft_ir_int(ir, WEFT_I32, stage->width - 1));
    y = weft_ir_clamp(ir, y, zero, weft_ir_int(ir, WEFT_I32, stage->height - 1));
    y = weft_ir_binary(ir, WEFT_OP_MUL, y, weft_ir_int(ir, WEFT_I32, stage->width));
    return weft_ir_binary(
        ir, WEFT_OP_ADD, weft_ir_binary(ir, WEFT_OP_ADD, x, y),
        weft_ir_int(ir, WEFT_I32, channel.stage * STAGE_SIZE + channel.index * MOST_PIXELS));
}

static int frame_at(const WeftPipeline *pipeline, uint32_t moment, int frame)
{
    for (; moment; moment = pipeline->moments[moment - 1].then)
        frame = WEFT_MAX(frame + pipeline->moments[moment - 1].offset, 0);
    return frame;
}

/* Runs a stage's body as a kernel with a group for each pixel. */
static void compute(const WeftPipeline *pipeline, uint32_t index, int frame, float *samples)
{
    const WeftStage *stage = &pipeline->stages[index];
    const WeftIr *body = stage->body;
    WeftIr *ir = weft_ir_create("stage");
    WeftValue *map = calloc(body->inst_count, sizeof *map), at[2];
    uint32_t *arrays = calloc(body->array_count + 1, sizeof *arrays);
    weft_ir_add_array(ir, &(WeftArray){"samples", WEFT_ARRAY_BUFFER, WEFT_F32, .writable = true});
    for (uint32_t axis = 0; axis < 2; axis++)
        at[axis] = weft_ir_cast(
            ir, WEFT_I32, weft_ir_append(ir, (WeftInst){WEFT_OP_GROUP_ID, WEFT_U32, .ref = axis}));
    for (WeftValue v = 1; v < body->inst_count; v++) {
        const WeftInst *inst = &body->insts[v];
        if (inst->op == WEFT_OP_COORD) {
            map[v] = at[inst->ref];
        } else if (inst->op == WEFT_OP_UNIFORM) {
            const WeftUniform *uniform = &pipeline->uniforms[inst->ref];
            const int then = frame_at(pipeline, uniform->moment, frame);
            map[v] = uniform->kind == WEFT_UNIFORM_TIME ? weft_ir_float(ir, WEFT_F32, then / 4.0)
                                                        : weft_ir_int(ir, WEFT_I32, then);
        } else if (inst->op == WEFT_OP_READ) {
            const WeftValue from =
                address(ir, pipeline, (WeftChannel){inst->ref, (uint32_t)inst->imm.u},
                        map[inst->args[0]], map[inst->args[1]]);
            map[v] = weft_ir_append(ir, (WeftInst){WEFT_OP_LOAD, WEFT_F32, .args = {from}});
        } else if (inst->op == WEFT_OP_OUTPUT) {
            const WeftValue to =
                address(ir, pipeline, (WeftChannel){index, inst->ref}, at[0], at[1]);
            weft_ir_append(ir, (WeftInst){WEFT_OP_STORE, .args = {to, map[inst->args[0]]}});
        } else {
            map[v] = weft_ir_import(ir, body, v, map, arrays);
        }
    }
    WeftError err;
    assert_ok(weft_ir_verify(body, &err), &err);
    const WeftLaunch launch = {&(WeftBinding){samples, pipeline->stage_count * STAGE_SIZE},
                               NULL,
                               &never,
                               {(uint32_t)stage->width, (uint32_t)stage->height, 1}};
    assert_ok(weft_ir_interpret(ir, &launch, 0, (uint64_t)stage->width * stage->height, &err),
              &err);
    weft_ir_destroy(ir);
    free(arrays);
    free(map);
}

void test_assert_image(const char *items, const char *block)
{
    WeftZeta *zeta =
        parse(items,
              "pub fn main(src: Plane, yuv: Image<Yuv>, colour: Image<Rgb>, radius = 2,\n"
              "    weights: [f32; 3] = [1, 2, 1], tint: Colour = rgb(1, 0.5, 0)) -> Plane {",
              block, "}");
    WeftError err;
    WeftPipeline pipeline = {0};
    WeftZetaImage image;
    assert_ok(test_build_filter(zeta, &pipeline, &image, &err), &err);
    const size_t frame_size = pipeline.stage_count * STAGE_SIZE;
    float *frames = calloc(FRAMES * frame_size, sizeof *frames);
    for (int frame = 0; frame < FRAMES; frame++) {
        for (uint32_t i = 0; i < pipeline.stage_count; i++) {
            const WeftStage *stage = &pipeline.stages[i];
            float *samples = frames + frame * frame_size + i * STAGE_SIZE;
            const int then = WEFT_MAX(frame - (int)stage->age, 0);
            assert_true(stage->width * stage->height <= MOST_PIXELS);
            if (stage->kind == WEFT_STAGE_COMPUTED)
                compute(&pipeline, i, frame, frames + frame * frame_size);
            else if (stage->kind == WEFT_STAGE_PAST)
                memcpy(samples, frames + then * frame_size + stage->source * STAGE_SIZE,
                       STAGE_SIZE * sizeof *samples);
            uint32_t plane = i;
            while (pipeline.stages[plane].moved_by)
                plane = pipeline.stages[plane].original;
            const int base = 100 * (int)plane + 1000 * frame_at(&pipeline, stage->moment, frame);
            for (int y = 0; stage->kind == WEFT_STAGE_INPUT && y < stage->height; y++)
                for (int x = 0; x < stage->width; x++)
                    *samples++ = (float)(x + 10 * y + base);
        }
    }
    const uint32_t last = image.planes[0].channel.stage;
    for (int i = 0; i < pipeline.stages[last].width * pipeline.stages[last].height; i++)
        if (frames[(FRAMES - 1) * frame_size + last * STAGE_SIZE + i] != 1)
            fail_msg("false at pixel %d: %s", i, block);
    free(frames);
    weft_pipeline_release(&pipeline);
    weft_zeta_destroy(zeta);
}
