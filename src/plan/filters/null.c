#include "plan/filters/binder.h"

const WeftBinder weft_null_binder = {
    .info = {.name = "null", .help = "Passes the picture on unchanged."},
};
