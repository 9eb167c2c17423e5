#include "plan/filters/binder.h"

static const WeftFilterOptionInfo options[] = {
    {.name = "outputs", .help = "How many there are.", WEFT_INTEGER_OPTION("2", 1, 4096)},
};

static WeftStatus split_bind(WeftFilter *filter, WeftError *err)
{
    (void)err;
    filter->output_count = (size_t)filter->values[0].number;
    return WEFT_OK;
}

const WeftBinder weft_split_binder = {
    .info = {"split", "Gives the picture to several filters or outputs, without copying it.",
             options, WEFT_COUNT(options)},
    .bind = split_bind,
};
