#ifndef WEFT_PLAN_SURVEY_H
#define WEFT_PLAN_SURVEY_H

#include "plan/canvas.h"

/* A filter that has just been applied. */
typedef struct WeftSurvey {
    const WeftPicture *inputs, *result;
    size_t input_count;
    size_t first_stage; /* It made all from this one on. */
} WeftSurvey;

unsigned weft_canvas_survey(const WeftCanvas *canvas, const WeftSurvey *survey); /* WEFT_TRAITs. */

#endif
