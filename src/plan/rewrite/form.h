/* Real numbers as weighted sums of 16-bit values, which is how fixed point is worked out.
 *
 * Adding forms and scaling them is exact and emits nothing. Only when a 16-bit value is needed is a
 * form rounded, once, at a scale chosen for its range. */
#ifndef WEFT_PLAN_REWRITE_FORM_H
#define WEFT_PLAN_REWRITE_FORM_H

#include "plan/body.h"

typedef struct WeftTerm {
    WeftValue value; /* An i16. */
    double weight;
    double low, high; /* Of the value; never -32768. */
} WeftTerm;

typedef struct WeftForm {
    const WeftTerm *terms;
    uint32_t count;
    double constant;
    double error; /* The real number is within this of the sum. */
} WeftForm;

/* Where forms are built. Once one cannot be, `failed` is set and later results mean nothing. */
typedef struct WeftForms {
    WeftIr *ir;
    WeftArena arena;
    bool failed;
} WeftForms;

WeftForm weft_form_of_term(WeftForms *forms, WeftTerm term, double error);
WeftForm weft_form_scaled(WeftForms *forms, WeftForm form, double factor);
WeftForm weft_form_sum(WeftForms *forms, WeftForm a, WeftForm b);
WeftInterval weft_form_range(WeftForm form);
double weft_magnitude(WeftInterval range);

/* The largest `unit` times a power of two by which the form still fits 16 bits. */
double weft_form_largest_scale(WeftForms *forms, WeftForm form, double unit);

/* Whether the form's terms times `scale` are whole numbers, so that nothing would be rounded. */
bool weft_form_is_whole(WeftForm form, double scale);

/* Emits the form times `scale`, and gives that as a form of one term and no constant. */
WeftForm weft_form_round(WeftForms *forms, WeftForm form, double scale);

/* How many bits a value in this range can be shifted up and stay 16 bits. */
int weft_spare_bits(double low, double high);

#endif
