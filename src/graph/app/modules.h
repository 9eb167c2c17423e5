/* Opening a shared library that holds types of node. */
#ifndef WEFT_GRAPH_APP_MODULES_H
#define WEFT_GRAPH_APP_MODULES_H

#include <weft/module.h>

/* `path` is a file's, and is not searched for. The library stays loaded for good, and the same one
 * always gives the same table. */
WeftStatus weft_module_open(const char *path, const WeftModuleTable **out, WeftError *err);

#endif
