/* From a command line's options to a graph description. */
#ifndef WEFT_JOB_ARGUMENTS_TRANSLATE_H
#define WEFT_JOB_ARGUMENTS_TRANSLATE_H

#include "job/arguments/filter_text.h"
#include "job/arguments/options.h"
#include "lower/description.h"

/* Opens the inputs, and fills in the description. Warnings go to its log. */
WeftStatus weft_translate(WeftCommand *command, WeftDescription *description, WeftError *err);

/* Reads the graph that an option gives, with no input at hand. If `binds`, its filters and their
 * options are checked too. The result lives in the description. */
WeftStatus weft_translate_read_graph(WeftDescription *description, const WeftOption *option,
                                     bool binds, WeftFilterText *out, WeftError *err);

/* After lowering, when the libraries have taken theirs: refuses an option that nothing took, and
 * warns of one whose streams do not exist. */
WeftStatus weft_translate_check_use(const WeftCommand *command, const WeftLog *log, WeftError *err);

#endif
