/* Statistics of a plane, and the code that works on them once a frame. */
#ifndef WEFT_ZETA_IR_REDUCE_H
#define WEFT_ZETA_IR_REDUCE_H

#include "zeta/ir/pipeline.h"

typedef enum WeftStatistic {
    WEFT_STATISTIC_MINIMUM,
    WEFT_STATISTIC_MAXIMUM,
    WEFT_STATISTIC_SUM,
    WEFT_STATISTIC_MEAN
} WeftStatistic;

enum { WEFT_MAX_BINS = 4096 };

/* Each of these adds its stages, or finds those that an earlier call added. */

/* Appends to `reader` the code that gives a statistic of an f32 channel. */
WeftStatus weft_pipeline_statistic(WeftPipeline *pipeline, WeftChannel plane, WeftStatistic which,
                                   WeftIr *reader, WeftValue *out, WeftError *err);

/* One row of `bins` counts. A sample's bin is the whole part of its product with `bins`, or the
 * nearest bin that there is. */
WeftStatus weft_pipeline_histogram(WeftPipeline *pipeline, WeftChannel plane, int32_t bins,
                                   WeftChannel *out, WeftError *err);

/* Adds a fold, whose body it takes, and its TOTALS, which are `length` wide. Gives the second. */
WeftStatus weft_pipeline_add_fold(WeftPipeline *pipeline, const WeftStage *fold, int32_t length,
                                  uint32_t *totals, WeftError *err);

/* Moves what is the same for all pixels out of `*body`, the body of a stage that is yet to be
 * added, and into a stage that runs once a frame. It leaves a few operations where they are, since
 * a pass would cost more. */
WeftStatus weft_pipeline_hoist(WeftPipeline *pipeline, WeftIr **body, WeftError *err);

#endif
