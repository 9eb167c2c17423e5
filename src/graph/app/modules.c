#include "graph/app/modules.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/library.h"

static const WeftModuleTable *find_table(WeftLibrary *library)
{
    const WeftAnyFn entry = weft_library_find(library, "weft_module");
    return entry ? ((const WeftModuleTable *(*)(void))entry)() : NULL;
}

static WeftStatus check_table(const char *path, const WeftModuleTable *table, WeftError *err)
{
    if (!table)
        return weft_fail(err, WEFT_INVALID,
                         "%s is a library, but not a Frameweft module\n"
                         "hint: put WEFT_MODULE(...) from <weft/module.h> in one of its sources",
                         path);
    if (table->version < 1 || table->version > WEFT_MODULE_VERSION)
        return weft_fail(err, WEFT_INVALID,
                         "%s is built for version %" PRIu32 " of the module interface, and "
                         "Frameweft %s has version %d\n"
                         "hint: build it again with this release's headers, or upgrade Frameweft",
                         path, table->version, weft_version(), WEFT_MODULE_VERSION);
    if (!table->add_types)
        return weft_fail(err, WEFT_INVALID, "%s gives WEFT_MODULE no function", path);
    return WEFT_OK;
}

WeftStatus weft_module_open(const char *path, const WeftModuleTable **out, WeftError *err)
{
    *out = NULL;
    if (weft_file_kind(path, NULL) != WEFT_FILE_REGULAR)
        return weft_fail(err, WEFT_INVALID, "there is no module at %s", path);
    WeftLibrary *library = NULL;
    WeftError fault;
    const WeftStatus bound = weft_library_open_file(path, WEFT_BIND_NOW, &library, &fault);
    if (bound == WEFT_NO_MEMORY)
        return weft_fail_memory(err);
    /* A later release's module lacks functions here, and its version is the better explanation. */
    if (bound != WEFT_OK)
        (void)weft_library_open_file(path, WEFT_BIND_LAZY, &library, NULL);

    const WeftModuleTable *table = library ? find_table(library) : NULL;
    WeftStatus status = library ? check_table(path, table, err) : WEFT_OK;
    if (status == WEFT_OK && bound != WEFT_OK)
        status = weft_fail(err, WEFT_INVALID, "cannot load the module %s", fault.message);
    if (status == WEFT_OK)
        *out = table;
    else
        weft_library_close(library);
    return status;
}
