#define _DEFAULT_SOURCE
#include "rig.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#endif

#include "device/cpu/llvm.h"
#include "device/cpu/loader.h"
#include "emulate.h"
#include "zeta/ir/ops.h"

enum { FENCE = 1 << 16, COMPILE_ONLY_EVERY = 6 };

static const WeftIsa emulated = {"avx512, emulated", "x86_64", "x86-64-v3", "+avx2", 32,
                                 WEFT_ISA_AVX2};

typedef struct Rig {
    WeftLlvm *llvm;
    WeftError absent;
    TestRandom random;
    unsigned kernels;
    WeftText current;
} Rig;

typedef struct Buffer {
    WeftType type;
    size_t size;
    uint8_t *before, *expected;
    uint8_t *pages; /* A fence, `room` bytes, and a fence. */
    size_t room;
} Buffer;

int rig_open(void **state)
{
    Rig *rig = calloc(1, sizeof *rig);
    if (!rig)
        return -1;
    rig->random = test_random();
    if (weft_llvm_open(NULL, &rig->llvm, &rig->absent) != WEFT_OK)
        rig->llvm = NULL;
    for (size_t i = 0; weft_isa_at(i); i++) {
        if (!weft_cpu_supports(weft_isa_at(i)))
            print_message("skipped: this machine cannot run %s code\n", weft_isa_at(i)->name);
    }
    *state = rig;
    return 0;
}

int rig_close(void **state)
{
    Rig *rig = *state;
    weft_llvm_close(rig->llvm);
    free(rig);
    return 0;
}

int rig_report(void **state)
{
    Rig *rig = *state;
    if (rig->current.data)
        fprintf(stderr, "%s\n", rig->current.data);
    weft_text_release(&rig->current);
    return 0;
}

TestRandom *rig_start(void **state)
{
    Rig *rig = *state;
    if (!rig->llvm) {
        print_message("%s\n", rig->absent.message);
        skip();
    }
    return &rig->random;
}

void rig_fill(TestRandom *random, WeftType type, void *elements, size_t count)
{
    static const double floats[] = {0,         -0.0,    0.5,    -0.5,     1.5,      -2.5,
                                    255,       256,     -129,   65535.5,  0x1p23,   0x1p31,
                                    0x1p32,    -0x1p31, 0x1p52, 0x1p63,   0x1p64,   -0x1p63,
                                    8388607.5, 1e-40,   NAN,    INFINITY, -INFINITY};
    const WeftTypeInfo *info = weft_type_info(type);
    for (size_t i = 0; i < count; i++) {
        const bool is_edge = test_between(random, 0, 3) == 0;
        WeftScalar value = {.u = test_next(random)};
        if (info->is_float && is_edge)
            value.f = floats[value.u % WEFT_COUNT(floats)];
        else if (info->is_float)
            value.f = ldexp(test_unit(random) - 0.4, test_between(random, 0, 18));
        else if (is_edge)
            value.u = (value.u & 1) * (UINT64_C(1) << (info->size * 8 - 1)) +
                      (uint64_t)test_between(random, -1, 1);
        else if (value.u & 1)
            value.i = test_between(random, -300, 300);
        weft_scalar_store(type, elements, i,
                          info->is_float ? value : weft_scalar_wrap(type, value.u));
    }
}

static void fence(Buffer *buffer)
{
    buffer->room = (buffer->size + FENCE) / FENCE * FENCE;
#ifdef _WIN32
    buffer->pages = VirtualAlloc(NULL, buffer->room + 2 * FENCE, MEM_RESERVE, PAGE_NOACCESS);
    assert_non_null(VirtualAlloc(buffer->pages + FENCE, buffer->room, MEM_COMMIT, PAGE_READWRITE));
#else
    buffer->pages =
        mmap(NULL, buffer->room + 2 * (size_t)FENCE, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
    assert_int_equal(mprotect(buffer->pages + FENCE, buffer->room, PROT_READ | PROT_WRITE), 0);
#endif
}

static void release(Buffer *buffer)
{
#ifdef _WIN32
    VirtualFree(buffer->pages, 0, MEM_RELEASE);
#else
    munmap(buffer->pages, buffer->room + 2 * (size_t)FENCE);
#endif
    free(buffer->before);
    free(buffer->expected);
}

static void compare(const Buffer *buffer, size_t number, const WeftBinding *got)
{
    const WeftTypeInfo *info = weft_type_info(buffer->type);
    for (size_t i = 0; i < got->length; i++) {
        const WeftScalar want = weft_scalar_load(buffer->type, buffer->expected, i);
        const WeftScalar have = weft_scalar_load(buffer->type, got->data, i);
        if (want.u != have.u && !(info->is_float && isnan(want.f) && isnan(have.f)))
            fail_msg("buffer %zu, element %zu: %.17g, not %.17g", number, i,
                     weft_scalar_to_double(buffer->type, have),
                     weft_scalar_to_double(buffer->type, want));
    }
}

static size_t compile(Rig *rig, const WeftIr *ir, const WeftIsa *isa, WeftCodeKind kind,
                      WeftText *out)
{
    WeftError err;
    WeftText module = {0};
    size_t scratch_size;
    const WeftIsa *emitted = isa == &emulated ? weft_isa_find("avx512") : isa;
    assert_ok(weft_emit_llvm(ir, emitted, &module, &scratch_size, &err), &err);
    if (isa == &emulated)
        emulate_avx512(&module);
    assert_ok(weft_llvm_compile(rig->llvm, &module, isa, kind, out, &err), &err);
    weft_text_release(&module);
    return scratch_size;
}

char *rig_assembly(void **state, const WeftIr *ir, const char *isa)
{
    WeftText text = {0};
    compile(*state, ir, weft_isa_find(isa), WEFT_CODE_ASSEMBLY, &text);
    return text.data;
}

typedef struct Code {
    WeftCompiledKernel entry;
    WeftLoadedCode loaded;
    WeftOrc *orc;
    Buffer scratch;
} Code;

static Code load(Rig *rig, const WeftIr *ir, const WeftIsa *isa)
{
    WeftError err;
    WeftText object = {0};
    Code code = {.scratch.size = (compile(rig, ir, isa, WEFT_CODE_OBJECT, &object) + 63) / 64 * 64};
    fence(&code.scratch);
    /* The loader takes nothing that calls outside itself. */
    if (isa->family != WEFT_ISA_NEON && memcmp(object.data, "\177ELF", 4) == 0) {
        assert_ok(weft_loader_map(object.data, object.size, &code.loaded, &err), &err);
        code.entry = code.loaded.entry;
    } else {
        assert_ok(weft_orc_link(rig->llvm, &object, &code.orc, &code.entry, &err), &err);
    }
    weft_text_release(&object);
    return code;
}

static void call(const Code *code, const WeftLaunch *launch, uint64_t first, uint64_t count)
{
    const Buffer *scratch = &code->scratch;
    code->entry(
        launch, first, count,
        memset(scratch->pages + FENCE + scratch->room - scratch->size, 0xFF, scratch->size));
}

static void unload(Code *code)
{
    release(&code->scratch);
    weft_orc_destroy(code->orc);
    weft_loader_release(&code->loaded);
}

void rig_run(void **state, const WeftIr *ir, const WeftLaunch *launch)
{
    WeftError err;
    const WeftIsa *isa;
    assert_ok(weft_cpu_choose_isa(&isa, &err), &err);
    Code code = load(*state, ir, isa);
    call(&code, launch, 0, 1);
    unload(&code);
}

static void run_on(Rig *rig, const WeftIr *ir, const WeftIsa *isa, WeftLaunch launch,
                   const Buffer *buffers, size_t count)
{
    weft_text_printf(&rig->current, "running %s\n", isa->name);
    Code code = load(rig, ir, isa);
    WeftBinding bindings[RIG_MAX_BUFFERS];
    const uint64_t groups = (uint64_t)launch.groups[0] * launch.groups[1] * launch.groups[2];
    for (int at_end = 0; at_end < 2; at_end++) {
        for (size_t i = 0; i < count; i++) {
            bindings[i].length = buffers[i].size / weft_type_info(buffers[i].type)->size;
            bindings[i].data =
                buffers[i].pages + FENCE + (at_end ? buffers[i].room - buffers[i].size : 0);
            memcpy(bindings[i].data, buffers[i].before, buffers[i].size);
        }
        launch.buffers = bindings;
        const uint64_t split = at_end ? test_next(&rig->random) % (groups + 1) : 0;
        call(&code, &launch, 0, split);
        call(&code, &launch, split, groups - split);
        for (size_t i = 0; i < count; i++)
            compare(&buffers[i], i, &bindings[i]);
    }
    unload(&code);
}

static size_t prepare(Rig *rig, const WeftIr *ir, const RigRun *run, Buffer *buffers,
                      WeftBinding *bindings)
{
    size_t count = 0;
    for (size_t i = 0; i < ir->array_count; i++) {
        if (ir->arrays[i].kind != WEFT_ARRAY_BUFFER)
            continue;
        assert_true(count < RIG_MAX_BUFFERS);
        Buffer *buffer = &buffers[count];
        buffer->type = ir->arrays[i].type;
        buffer->size = run->lengths[count] * weft_type_info(buffer->type)->size;
        buffer->before = malloc(buffer->size + 1);
        buffer->expected = malloc(buffer->size + 1);
        if (!buffer->before || !buffer->expected)
            abort();
        if (run->data[count])
            memcpy(buffer->before, run->data[count], buffer->size);
        else
            rig_fill(&rig->random, buffer->type, buffer->before, run->lengths[count]);
        memcpy(buffer->expected, buffer->before, buffer->size);
        fence(buffer);
        bindings[count] = (WeftBinding){buffer->expected, run->lengths[count]};
        count++;
    }
    return count;
}

void rig_check(void **state, WeftIr *ir, const RigRun *run)
{
    Rig *rig = *state;
    WeftError err;
    assert_ok(weft_ir_status(ir, &err), &err);
    weft_ir_print(ir, &rig->current);
    assert_ok(weft_ir_verify(ir, &err), &err);

    Buffer buffers[RIG_MAX_BUFFERS] = {0};
    WeftBinding bindings[RIG_MAX_BUFFERS];
    const size_t count = prepare(rig, ir, run, buffers, bindings);
    const WeftAtomic cancel = {0};
    WeftLaunch launch = {.buffers = bindings, .params = run->params, .cancel = &cancel};
    uint64_t groups = 1;
    for (int axis = 0; axis < 3; axis++)
        groups *= launch.groups[axis] = WEFT_MAX(run->groups[axis], 1);
    assert_ok(weft_ir_interpret(ir, &launch, 0, groups, &err), &err);

    const bool compiles_all = rig->kernels++ % COMPILE_ONLY_EVERY == 0;
    for (size_t i = 0; weft_isa_at(i); i++) {
        const WeftIsa *isa = weft_isa_at(i);
        if (weft_cpu_supports(isa)) {
            run_on(rig, ir, isa, launch, buffers, count);
        } else if (compiles_all) {
            WeftText object = {0};
            weft_text_printf(&rig->current, "compiling %s\n", isa->name);
            compile(rig, ir, isa, WEFT_CODE_OBJECT, &object);
            weft_text_release(&object);
        }
    }
    if (weft_cpu_supports(weft_isa_find("avx2")) && !weft_cpu_supports(weft_isa_find("avx512")))
        run_on(rig, ir, &emulated, launch, buffers, count);
    for (size_t i = 0; i < count; i++)
        release(&buffers[i]);
    weft_text_release(&rig->current);
    weft_ir_destroy(ir);
}

uint32_t make_array(WeftIr *ir, WeftArrayKind kind, WeftType type, uint32_t length, bool writable)
{
    const WeftArray array = {
        .name = "array", .kind = kind, .type = type, .length = length, .writable = writable};
    return weft_ir_add_array(ir, &array);
}

WeftValue make_op(WeftIr *ir, WeftOp op, WeftType type, WeftValue a, WeftValue b)
{
    return weft_ir_append(ir, (WeftInst){.op = op, .type = type, .args = {a, b}});
}

WeftValue make_with(WeftIr *ir, WeftOp op, WeftValue a, double constant)
{
    const WeftType type = weft_ir_type(ir, a);
    return weft_ir_binary(ir, op, a,
                          weft_type_info(type)->is_float
                              ? weft_ir_float(ir, type, constant)
                              : weft_ir_int(ir, type, (int64_t)constant));
}

WeftValue make_id(WeftIr *ir, WeftOp op, WeftType type, uint32_t ref)
{
    return weft_ir_append(ir, (WeftInst){.op = op, .type = type, .ref = ref});
}

WeftValue make_each(WeftIr *ir, int32_t begin, int32_t end, uint32_t flags)
{
    WeftInst each = {.op = WEFT_OP_EACH, .type = WEFT_I32, .flags = flags};
    each.args[0] = weft_ir_int(ir, WEFT_I32, begin);
    each.args[1] = weft_ir_int(ir, WEFT_I32, end);
    return weft_ir_append(ir, each);
}

WeftValue make_load(WeftIr *ir, uint32_t array, WeftValue index, uint32_t flags)
{
    return weft_ir_append(ir, (WeftInst){.op = WEFT_OP_LOAD,
                                         .type = ir->arrays[array].type,
                                         .args = {index},
                                         .ref = array,
                                         .flags = flags});
}

void make_store(WeftIr *ir, uint32_t array, WeftValue index, WeftValue value, uint32_t flags)
{
    weft_ir_append(
        ir, (WeftInst){.op = WEFT_OP_STORE, .args = {index, value}, .ref = array, .flags = flags});
}

void make_mark(WeftIr *ir, WeftOp op)
{
    make_op(ir, op, WEFT_VOID, 0, 0);
}
