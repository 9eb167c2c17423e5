/* The CPU device: a kernel becomes LLVM's text, then an object, then code in this process.
 *
 * Loading LLVM takes longer than a short job does, so a run whose objects are all cached never
 * loads it. */
#include "device/cpu/cpu.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/library.h"
#include "base/processor.h"
#include "device/cache.h"
#include "device/cpu/llvm.h"
#include "device/cpu/loader.h"
#include "device/host.h"

/* Change this when the same text and settings no longer mean the same object. */
static const char cache_format[] = "frameweft cpu 1";

typedef struct Cpu {
    WeftCpuOptions options;
    WeftHost *host;
    WeftStore *cache; /* NULL if there is none. */
    char *llvm_path;
    uint64_t llvm_stamp;
    WeftMonitor *lock; /* Of `llvm`. */
    WeftLlvm *llvm;    /* NULL until it is needed. */
    WeftAtomic needs_trim;
} Cpu;

typedef struct Compiled {
    WeftHostProgram host;
    WeftCompiledKernel entry;
    WeftLoadedCode mapped; /* The code is here or in `orc`. */
    WeftOrc *orc;
    WeftText tables; /* The large ones, which neither LLVM nor the cache sees. */
} Compiled;

/* Names the cache entry that says which LLVM a search under these conditions found. */
static WeftDigest search_key(void)
{
    WeftHash hash;
    weft_hash_begin(&hash);
    weft_hash_add_string(&hash, cache_format);
    weft_hash_add_string(&hash, weft_processor_arch());
    weft_hash_add_string(&hash, weft_environment("WEFT_LLVM"));
    weft_hash_add_string(&hash, weft_environment("LD_LIBRARY_PATH"));
    return weft_hash_end(&hash);
}

/* True if an earlier run loaded a library that is still there, unchanged. The entry is the stamp
 * and then the path. */
static bool recall_llvm(Cpu *cpu, const WeftDigest *key)
{
    size_t size = 0;
    char *entry = weft_cache_get(cpu->cache, key, &size);
    if (entry && size > sizeof cpu->llvm_stamp) {
        const char *path = entry + sizeof cpu->llvm_stamp;
        memcpy(&cpu->llvm_stamp, entry, sizeof cpu->llvm_stamp);
        if (cpu->llvm_stamp != 0 && weft_library_stamp(path) == cpu->llvm_stamp)
            cpu->llvm_path = weft_string_copy(path);
    }
    free(entry);
    return cpu->llvm_path != NULL;
}

static WeftStatus find_llvm(Cpu *cpu, WeftError *err)
{
    const WeftDigest key = search_key();
    if (recall_llvm(cpu, &key))
        return WEFT_OK;
    const WeftStatus status = weft_llvm_open(NULL, &cpu->llvm, err);
    if (status != WEFT_OK)
        return status;
    cpu->llvm_path = weft_llvm_path(cpu->llvm);
    if (!cpu->llvm_path)
        return weft_fail(err, WEFT_FAILED, "cannot tell which file LLVM was loaded from");
    cpu->llvm_stamp = weft_library_stamp(cpu->llvm_path);
    weft_atomic_store(&cpu->needs_trim, 1);

    WeftText entry = {0};
    weft_text_append(&entry, (const char *)&cpu->llvm_stamp, sizeof cpu->llvm_stamp);
    weft_text_printf(&entry, "%s", cpu->llvm_path);
    if (!entry.failed)
        weft_cache_put(cpu->cache, &key, entry.data, entry.size);
    weft_text_release(&entry);
    return WEFT_OK;
}

static WeftStatus load_llvm(Cpu *cpu, WeftError *err)
{
    weft_monitor_lock(cpu->lock);
    const WeftStatus status = cpu->llvm ? WEFT_OK : weft_llvm_open(cpu->llvm_path, &cpu->llvm, err);
    weft_monitor_unlock(cpu->lock);
    return status;
}

static WeftStatus create(WeftDevice *device, const void *options, WeftError *err)
{
    Cpu *cpu = device->state = calloc(1, sizeof *cpu);
    if (!cpu)
        return weft_fail_memory(err);
    if (options)
        cpu->options = *(const WeftCpuOptions *)options;
    const WeftIsa *asked = cpu->options.isa;
    if (asked && !weft_cpu_supports(asked))
        return weft_fail(err, WEFT_UNSUPPORTED, "this processor cannot run %s", asked->name);
    WeftStatus status = asked ? WEFT_OK : weft_cpu_choose_isa(&cpu->options.isa, err);
    if (status != WEFT_OK)
        return status;

    cpu->lock = weft_monitor_create();
    if (!cpu->lock)
        return weft_fail_memory(err);
    WeftError why;
    if (!cpu->options.no_cache && weft_store_open("cpu", &cpu->cache, &why) != WEFT_OK)
        weft_log(&device->log, WEFT_LOG_DEBUG, "compiled code is not cached: %s", why.message);
    status = find_llvm(cpu, err);
    return status == WEFT_OK ? weft_host_create(device->threads, &cpu->host, err) : status;
}

static void destroy(WeftDevice *device)
{
    Cpu *cpu = device->state;
    if (!cpu)
        return;
    weft_host_destroy(cpu->host);
    weft_llvm_close(cpu->llvm);
    weft_store_close(cpu->cache);
    weft_monitor_destroy(cpu->lock);
    free(cpu->llvm_path);
    free(cpu);
}

static void describe(const WeftDevice *device, WeftText *out)
{
    const Cpu *cpu = device->state;
    weft_text_printf(out, "%s; cores: %" PRIu32 "; LLVM: %s; cache: %s", cpu->options.isa->name,
                     weft_core_count(), cpu->llvm_path,
                     cpu->cache ? weft_store_path(cpu->cache) : "none");
}

static WeftDigest object_key(const Cpu *cpu, const WeftText *module)
{
    const WeftIsa *isa = cpu->options.isa;
    const char *const settings[] = {cache_format,  isa->arch,        isa->cpu,
                                    isa->features, WEFT_LLVM_PASSES, cpu->llvm_path};
    WeftHash hash;
    weft_hash_begin(&hash);
    for (size_t i = 0; i < WEFT_COUNT(settings); i++)
        weft_hash_add_string(&hash, settings[i]);
    weft_hash_add(&hash, &cpu->llvm_stamp, sizeof cpu->llvm_stamp);
    weft_hash_add(&hash, module->data, module->size);
    return weft_hash_end(&hash);
}

static WeftStatus get_object(const WeftProgram *program, const WeftText *module, WeftText *object,
                             WeftError *err)
{
    Cpu *cpu = program->device->state;
    const WeftLog *log = &program->device->log;
    const WeftDigest key = object_key(cpu, module);
    size_t size = 0;
    char *cached = weft_cache_get(cpu->cache, &key, &size);
    if (cached) {
        *object = (WeftText){.data = cached, .size = size, .capacity = size + 1};
        weft_log(log, WEFT_LOG_DEBUG, "kernel '%s': found in the cache", program->name);
        return WEFT_OK;
    }

    const int64_t start = weft_clock_ns();
    WeftStatus status = load_llvm(cpu, err);
    if (status == WEFT_OK)
        status =
            weft_llvm_compile(cpu->llvm, module, cpu->options.isa, WEFT_CODE_OBJECT, object, err);
    if (status != WEFT_OK)
        return status;
    weft_atomic_store(&cpu->needs_trim, 1);
    weft_cache_put(cpu->cache, &key, object->data, object->size);
    weft_log(log, WEFT_LOG_DEBUG, "kernel '%s': compiled for %s in %.1f ms", program->name,
             cpu->options.isa->name, (double)(weft_clock_ns() - start) / 1e6);
    return WEFT_OK;
}

static WeftStatus link_object(WeftProgram *program, const WeftText *object, WeftError *err)
{
    Cpu *cpu = program->device->state;
    Compiled *compiled = program->state;
    if (!cpu->options.always_orc) {
        WeftError why;
        if (weft_loader_map(object->data, object->size, &compiled->mapped, &why) == WEFT_OK) {
            compiled->entry = compiled->mapped.entry;
            return WEFT_OK;
        }
        weft_log(&program->device->log, WEFT_LOG_DEBUG, "kernel '%s': left to ORC: %s",
                 program->name, why.message);
    }
    WeftStatus status = load_llvm(cpu, err);
    if (status == WEFT_OK)
        status = weft_orc_link(cpu->llvm, object, &compiled->orc, &compiled->entry, err);
    if (status == WEFT_OK)
        weft_atomic_store(&cpu->needs_trim, 1);
    return status;
}

static WeftStatus run(const WeftHostProgram *program, const WeftLaunch *launch, uint64_t first,
                      uint64_t count, void *scratch, WeftError *err)
{
    (void)err;
    const Compiled *compiled = (const Compiled *)program;
    memcpy(scratch, (const void *)&compiled->tables.data, sizeof compiled->tables.data);
    compiled->entry(launch, first, count, scratch);
    return WEFT_OK;
}

static WeftStatus program_create(WeftProgram *program, const WeftIr *ir, WeftError *err)
{
    const Cpu *cpu = program->device->state;
    Compiled *compiled = program->state = calloc(1, sizeof *compiled);
    if (!compiled)
        return weft_fail_memory(err);
    compiled->host.run = run;

    WeftText module = {0}, object = {0};
    WeftStatus status = weft_emit_llvm_apart(ir, cpu->options.isa, &module, &compiled->tables,
                                             &compiled->host.scratch_size, err);
    if (status == WEFT_OK && module.failed)
        status = weft_fail_memory(err);
    if (status == WEFT_OK)
        status = get_object(program, &module, &object, err);
    if (status == WEFT_OK)
        status = link_object(program, &object, err);
    weft_text_release(&object);
    weft_text_release(&module);
    return status == WEFT_OK ? status : weft_fail_within(err, status, "kernel '%s'", program->name);
}

static void program_destroy(WeftProgram *program)
{
    Compiled *compiled = program->state;
    if (!compiled)
        return;
    weft_loader_release(&compiled->mapped);
    weft_orc_destroy(compiled->orc);
    weft_text_release(&compiled->tables);
    free(compiled);
}

static WeftStatus submit(WeftDevice *device, const WeftSubmission *work, WeftTicket *ticket,
                         WeftError *err)
{
    (void)ticket;
    Cpu *cpu = device->state;
    /* Here and not after each build, since the next build would fetch the same pages again. */
    if (weft_atomic_load(&cpu->needs_trim)) {
        weft_atomic_store(&cpu->needs_trim, 0);
        weft_llvm_trim(cpu->llvm);
    }
    return weft_host_run(cpu->host, work, err);
}

const WeftBackend weft_cpu_backend = {
    .name = "cpu",
    .create = create,
    .destroy = destroy,
    .describe = describe,
    .program_create = program_create,
    .program_destroy = program_destroy,
    .buffer_create = weft_host_buffer_create,
    .buffer_destroy = weft_host_buffer_destroy,
    .submit = submit,
};

WeftStatus weft_cpu_open(const WeftDeviceDesc *desc, const WeftCpuOptions *options,
                         WeftDevice **out, WeftError *err)
{
    return weft_device_create(&weft_cpu_backend, desc, options, out, err);
}

WeftStatus weft_cpu_compile(const WeftIr *ir, const WeftIsa *isa, WeftCodeKind kind, WeftText *out,
                            WeftError *err)
{
    WeftText module = {0};
    WeftLlvm *llvm = NULL;
    size_t scratch_size;
    WeftStatus status = weft_emit_llvm(ir, isa, &module, &scratch_size, err);
    if (status == WEFT_OK)
        status = module.failed ? weft_fail_memory(err) : weft_llvm_open(NULL, &llvm, err);
    if (status == WEFT_OK)
        status = weft_llvm_compile(llvm, &module, isa, kind, out, err);
    weft_llvm_close(llvm);
    weft_text_release(&module);
    return status;
}
