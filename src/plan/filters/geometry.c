/* What the filters that change a picture's size have in common. */
#include <math.h>

#include "plan/filters/binder.h"

void weft_geometry_variables(const WeftVideoFormat *input, double *variables, size_t count)
{
    for (size_t i = 0; i < count; i++)
        variables[i] = NAN;
    variables[WEFT_VAR_IN_W] = input->width;
    variables[WEFT_VAR_IN_H] = input->height;
    variables[WEFT_VAR_A] = (double)input->width / input->height;
    variables[WEFT_VAR_SAR] = input->aspect.num ? (double)input->aspect.num / input->aspect.den : 1;
    variables[WEFT_VAR_DAR] = variables[WEFT_VAR_A] * variables[WEFT_VAR_SAR];
    variables[WEFT_VAR_HSUB] = 1 << input->pixels->chroma_shift[0];
    variables[WEFT_VAR_VSUB] = 1 << input->pixels->chroma_shift[1];
}

WeftRational weft_geometry_aspect(const WeftVideoFormat *input, int32_t width, int32_t height)
{
    if (input->aspect.num == 0)
        return input->aspect;
    return weft_rational_make((int64_t)input->aspect.num * input->width * height,
                              (int64_t)input->aspect.den * input->height * width);
}
