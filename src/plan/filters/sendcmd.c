/* It leaves the picture alone. Lowering reads its script, and gives each command to its filter. */
#include "plan/filters/binder.h"

static const WeftFilterOptionInfo options[] = {
    {.name = "commands",
     .alias = "c",
     .help = "The script, as '2.5 zeta@look gain 1.2; 4 zeta@look gain 1'.",
     WEFT_TEXT_OPTION("text", NULL)},
    {.name = "filename",
     .alias = "f",
     .help = "A file that holds the script.",
     WEFT_TEXT_OPTION("path", NULL)},
};

const WeftBinder weft_sendcmd_binder = {
    .info = {"sendcmd", "Changes the options of other filters at stated times.", options,
             WEFT_COUNT(options)},
};
