/* A module as a whole: what it requires of a device, and its sections joined. */
#include <stdlib.h>
#include <string.h>

#include "zeta/emit/spirv/encoder.h"

enum {
    VERSION_1_3 = 0x10300, /* What Vulkan 1.1 takes. */
    HEADER_WORDS = 5,
    DEFAULT_PUSH_BYTES = 128,
    /* SPIR-V's universal limits. */
    MAX_IDS = 4194303,
    MAX_MEMBERS = 16383,
    MAX_CONSTANT_ELEMENTS = WEFT_SPV_MAX_WORDS - 3
};

/* What memory or arithmetic of a type, signed or not, asks for. */
static const struct {
    WeftType types[2];
    SpvCapability capability;
    const char *feature;
} optional[] = {
    {{WEFT_I8, WEFT_U8}, SpvCapabilityStorageBuffer8BitAccess, "storageBuffer8BitAccess"},
    {{WEFT_I16, WEFT_U16}, SpvCapabilityStorageBuffer16BitAccess, "storageBuffer16BitAccess"},
    {{WEFT_I64, WEFT_U64}, SpvCapabilityInt64, "shaderInt64"},
    {{WEFT_F64, WEFT_F64}, SpvCapabilityFloat64, "shaderFloat64"},
};

static void put(WeftSpvEncoder *e, SpvOp op, const uint32_t *operands, size_t count)
{
    weft_spv_put(e, WEFT_SPV_PREAMBLE, op, operands, count);
}

static void write_requirements(WeftSpvEncoder *e, bool preserves_nan, WeftSpirv *out)
{
    put(e, SpvOpCapability, WEFT_WORDS(SpvCapabilityShader));
    for (size_t i = 0; i < WEFT_COUNT(optional); i++) {
        if (e->uses[optional[i].types[0]] || e->uses[optional[i].types[1]]) {
            put(e, SpvOpCapability, WEFT_WORDS(optional[i].capability));
            out->features[out->feature_count++] = optional[i].feature;
        }
    }
    if (preserves_nan) {
        put(e, SpvOpCapability, WEFT_WORDS(SpvCapabilitySignedZeroInfNanPreserve));
        weft_spv_put_text(e, WEFT_SPV_PREAMBLE, SpvOpExtension, NULL, 0, "SPV_KHR_float_controls");
    }
    if (e->uses[WEFT_I8] || e->uses[WEFT_U8])
        weft_spv_put_text(e, WEFT_SPV_PREAMBLE, SpvOpExtension, NULL, 0, "SPV_KHR_8bit_storage");
}

static void write_preamble(WeftSpvEncoder *e, const WeftSpirvDesc *desc, WeftSpirv *out)
{
    const bool preserves_nan = desc->preserves_nan && e->uses[WEFT_F32];
    const uint32_t *size = e->ir->workgroup;
    write_requirements(e, preserves_nan, out);
    weft_spv_put_text(e, WEFT_SPV_PREAMBLE, SpvOpExtInstImport, WEFT_WORDS(e->maths),
                      "GLSL.std.450");
    put(e, SpvOpMemoryModel, WEFT_WORDS(SpvAddressingModelLogical, SpvMemoryModelGLSL450));
    const size_t entry = e->sections[WEFT_SPV_PREAMBLE].count;
    weft_spv_put_text(e, WEFT_SPV_PREAMBLE, SpvOpEntryPoint,
                      WEFT_WORDS(SpvExecutionModelGLCompute, e->main), "main");
    for (size_t i = 0; i < WEFT_COUNT(e->builtins); i++)
        weft_spv_add(e, WEFT_SPV_PREAMBLE, entry, &e->builtins[i], e->builtins[i] != 0);
    put(e, SpvOpExecutionMode,
        WEFT_WORDS(e->main, SpvExecutionModeLocalSize, size[0], size[1], size[2]));
    if (preserves_nan)
        put(e, SpvOpExecutionMode,
            WEFT_WORDS(e->main, SpvExecutionModeSignedZeroInfNanPreserve, 32));
    weft_spv_put_text(e, WEFT_SPV_NAMES, SpvOpName, WEFT_WORDS(e->main), e->ir->name);
}

static WeftStatus join_sections(const WeftSpvEncoder *e, WeftSpirv *out, WeftError *err)
{
    if (e->bound > MAX_IDS)
        return weft_fail(err, WEFT_UNSUPPORTED, "%s: the code is too large for a SPIR-V module",
                         e->ir->name);
    size_t total = HEADER_WORDS;
    for (size_t i = 0; i < WEFT_SPV_SECTIONS; i++)
        total += e->sections[i].count;
    out->words = e->failed ? NULL : malloc(total * sizeof *out->words);
    if (!out->words)
        return weft_fail_memory(err);
    const uint32_t header[HEADER_WORDS] = {SpvMagicNumber, VERSION_1_3, 0, e->bound, 0};
    memcpy(out->words, header, sizeof header);
    out->word_count = HEADER_WORDS;
    for (const WeftSpvWords *part = e->sections; part < e->sections + WEFT_SPV_SECTIONS; part++) {
        if (part->count)
            memcpy(out->words + out->word_count, part->words, part->count * sizeof *part->words);
        out->word_count += part->count;
    }
    return WEFT_OK;
}

static WeftStatus check_sizes(const WeftIr *ir, const WeftShader *shader, WeftError *err)
{
    if (shader->arg_count > MAX_MEMBERS)
        return weft_fail(err, WEFT_UNSUPPORTED,
                         "%s: the kernel has %zu scalar arguments, and SPIR-V allows %d; pass them "
                         "in a Vec",
                         ir->name, shader->arg_count, MAX_MEMBERS);
    for (size_t i = 0; i < shader->view_count; i++) {
        const WeftShaderView *view = &shader->views[i];
        if (view->data && view->length > MAX_CONSTANT_ELEMENTS)
            return weft_fail(err, WEFT_UNSUPPORTED,
                             "%s: the constant '%s' is too large for a SPIR-V module; pass it in a "
                             "Vec",
                             ir->name, view->name);
    }
    return WEFT_OK;
}

static WeftStatus encode(const WeftIr *ir, const WeftShader *shader, const WeftSpirvDesc *desc,
                         WeftSpirv *out, WeftError *err)
{
    WeftSpvEncoder e = {.ir = ir, .shader = shader, .bound = 1};
    e.main = weft_spv_id(&e);
    e.maths = weft_spv_id(&e);
    e.ids = WEFT_NEW(&e.arena, uint32_t, shader->inst_count);
    e.views = WEFT_NEW(&e.arena, uint32_t, shader->view_count);
    WeftStatus status = e.ids && e.views ? check_sizes(ir, shader, err) : weft_fail_memory(err);
    if (status != WEFT_OK)
        goto done;
    weft_spv_write_sources(&e);
    weft_spv_declare_memory(&e, out->arg_binding);
    status = weft_spv_write_body(&e, err);
    if (status != WEFT_OK)
        goto done;
    write_preamble(&e, desc, out);
    status = join_sections(&e, out, err);
done:
    for (size_t i = 0; i < WEFT_SPV_SECTIONS; i++)
        free(e.sections[i].words);
    free(e.known);
    weft_arena_release(&e.arena);
    return status;
}

WeftStatus weft_emit_spirv(const WeftIr *ir, const WeftSpirvDesc *desc, WeftSpirv *out,
                           WeftError *err)
{
    *out = (WeftSpirv){.arg_binding = WEFT_SPIRV_NO_BINDING,
                       .table_binding = WEFT_SPIRV_NO_BINDING,
                       .fault_binding = WEFT_SPIRV_NO_BINDING};
    /* A length that comes from a bound range must be in elements, which words would round. */
    const WeftShaderDesc lowering = {.standalone = desc->standalone,
                                     .has_storage8 = desc->has_storage8 || desc->standalone,
                                     .has_storage16 = desc->has_storage16 || desc->standalone,
                                     .limits = desc->limits};
    WeftShader shader;
    WeftStatus status = weft_shader_lower(ir, &lowering, &shader, err);
    uint32_t binding = shader.buffer_count;
    if (shader.table_bytes)
        out->table_binding = binding++;
    if (shader.reports_cut_loops)
        out->fault_binding = binding++;
    if (!desc->standalone &&
        shader.arg_bytes > (desc->push_bytes ? desc->push_bytes : DEFAULT_PUSH_BYTES))
        out->arg_binding = binding;
    if (status == WEFT_OK)
        status = encode(ir, &shader, desc, out, err);
    out->args = shader.args;
    out->arg_count = shader.arg_count;
    out->arg_bytes = shader.arg_bytes;
    out->tables = shader.tables;
    out->table_bytes = shader.table_bytes;
    shader.args = NULL;
    shader.tables = NULL;
    weft_shader_release(&shader);
    return status;
}

void weft_spirv_release(WeftSpirv *spirv)
{
    free(spirv->words);
    free(spirv->args);
    free(spirv->tables);
    *spirv = (WeftSpirv){0};
}
