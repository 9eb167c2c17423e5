/* Modules: shared libraries, in C or C++, that hold types of node.
 *
 *     static WeftStatus add_types(WeftRegistry *registry, WeftError *err)
 *     {
 *         return weft_registry_add(registry, &my_type, err);
 *     }
 *     WEFT_MODULE(add_types)
 *
 * Loading a module runs its code, with all the rights of the program. It is never unloaded, since
 * packets that it made may outlive any graph. No C++ exception may leave one of its functions. */
#ifndef WEFT_MODULE_H
#define WEFT_MODULE_H

#include <weft/node.h>

#ifdef __cplusplus
extern "C" {
#define WEFT_MODULE_LINKAGE extern "C"
#else
#define WEFT_MODULE_LINKAGE
#endif

/* Rises when the interface gains something. A release loads modules of its own version and of every
 * earlier one, and refuses later ones. */
#define WEFT_MODULE_VERSION 1

/* What the function `weft_module` of a library returns. */
typedef struct WeftModuleTable {
    uint32_t version;
    WeftStatus (*add_types)(WeftRegistry *registry, WeftError *err);
} WeftModuleTable;

#if defined(_WIN32)
#define WEFT_MODULE_EXPORT WEFT_MODULE_LINKAGE __declspec(dllexport)
#else
#define WEFT_MODULE_EXPORT WEFT_MODULE_LINKAGE __attribute__((visibility("default")))
#endif

#define WEFT_MODULE(add_types)                                                                     \
    WEFT_MODULE_EXPORT const WeftModuleTable *weft_module(void);                                   \
    WEFT_MODULE_EXPORT const WeftModuleTable *weft_module(void)                                    \
    {                                                                                              \
        static const WeftModuleTable table = {WEFT_MODULE_VERSION, add_types};                     \
        return &table;                                                                             \
    }

/* Loads the module at `path` and adds its types. Loading one twice does nothing more. */
WEFT_API WeftStatus weft_registry_load(WeftRegistry *registry, const char *path, WeftError *err);

/* Adds a folder in which a type NAME that is not known is looked for: as the module libNAME.so or
 * NAME.so, or as the subgraph NAME.pbtxt or NAME.json. The graph file's own folder comes first,
 * and the folders of WEFT_MODULE_PATH last. */
WEFT_API WeftStatus weft_registry_add_folder(WeftRegistry *registry, const char *path,
                                             WeftError *err);

#ifdef __cplusplus
}
#endif
#endif
