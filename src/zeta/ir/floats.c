#include "zeta/ir/floats.h"

static const WeftPrecision single_precision = {
    .integer = WEFT_I32,
    .fraction_bits = 23,
    .bias = 127,
    .exp = {5, {0.5, 0.166665763, 0.0416665561, 0.008363178, 0.00139261817}},
    .ln = {3, {0.666666865, 0.39988777, 0.295800447}},
    .sin = {4, {-0.166666672, 0.00833333191, -0.000198400361, 2.7243409e-06}},
    .cos = {3, {0.0416666642, -0.0013888278, 2.45425636e-05}},
    .atan = {9,
             {-0.333333313, 0.199997395, -0.142785683, 0.110337645, -0.0865688026, 0.0625016913,
              -0.0358715393, 0.0135077713, -0.00238699722}},
    .sinh = {4, {0.166666672, 0.00833333936, 0.000198381022, 2.80628024e-06}},
    .half_pi = {5, {0x1.92p+0, 0x1.ep-12, 0x1.b4p-16, 0x1.44p-24, 0x1.0b4611a626331p-34}},
};

static const WeftPrecision double_precision = {
    .integer = WEFT_I64,
    .fraction_bits = 52,
    .bias = 1023,
    .exp = {11,
            {0.5, 0.1666666666666667, 0.04166666666666667, 0.008333333333326136,
             0.001388888888888375, 0.00019841269874815834, 2.480158732554432e-05,
             2.7557255406285044e-06, 2.7557273647451087e-07, 2.5105214474751413e-08,
             2.0914685161418067e-09}},
    .ln = {7,
           {0.666666666666667, 0.3999999999989945, 0.28571428626001427, 0.22222211130560726,
            0.18182889433757515, 0.15331711346672997, 0.14616576421644387}},
    .sin = {7,
            {-0.16666666666666666, 0.008333333333333331, -0.00019841269841264534,
             2.7557319218930736e-06, -2.5052106092079693e-08, 1.6058509605642e-10,
             -7.585413158756367e-13}},
    .cos = {6,
            {0.041666666666666664, -0.001388888888888723, 2.480158729851767e-05,
             -2.755731714444461e-07, 2.0876120020701785e-09, -1.1380761312687717e-11}},
    .atan = {21, {-0.3333333333333333,    0.19999999999999554,   -0.14285714285648404,
                  0.11111111107234799,    -0.09090908969557403,  0.07692305354678655,
                  -0.06666636435777692,   0.05882074956371294,   -0.05261265735709454,
                  0.04752086773576656,    -0.04308119655330471,  0.03872640214042632,
                  -0.033750132001619734,  0.027567942297344678,  -0.020238706986393514,
                  0.012756172907694298,   -0.006575683344151699, 0.002622977891906089,
                  -0.0007518472526973822, 0.0001368724853148122, -1.1832505417555692e-05}},
    .sinh = {7,
             {0.16666666666666666, 0.008333333333333299, 0.00019841269841324198,
              2.7557319191381816e-06, 2.5052117695907823e-08, 1.6057679623801638e-10,
              7.746178593018827e-13}},
    .half_pi = {4, {0x1.921fb54p+0, 0x1.10b461p-30, 0x1.a62633p-58, 0x1.45c06e0e68948p-86}},
};

const WeftPrecision *weft_precision_of(const WeftIr *ir, WeftValue x)
{
    return weft_ir_type(ir, x) == WEFT_F64 ? &double_precision : &single_precision;
}

WeftValue weft_float_polynomial(WeftIr *ir, const WeftSeries *series, WeftValue x)
{
    WeftValue sum = like(ir, x, series->terms[series->count - 1]);
    for (int i = series->count - 2; i >= 0; i--)
        sum = with(ir, WEFT_OP_ADD, mul(ir, sum, x), series->terms[i]);
    return sum;
}

WeftValue weft_float_odd_polynomial(WeftIr *ir, const WeftSeries *series, WeftValue x)
{
    const WeftValue square = mul(ir, x, x), cube = mul(ir, square, x);
    return add(ir, x, mul(ir, cube, weft_float_polynomial(ir, series, square)));
}

WeftValue weft_float_nearest(WeftIr *ir, WeftValue x, WeftValue *integer)
{
    /* At this size the last place is 1, so the sum rounds x, and holds it in its low bits. */
    const WeftValue shifter = like(ir, x, ldexp(1.5, weft_precision_of(ir, x)->fraction_bits));
    const WeftValue sum = add(ir, x, shifter), sum_bits = bits_of(ir, sum);
    *integer = sub(ir, sum_bits, bits_of(ir, shifter));
    return sub(ir, sum, shifter);
}

WeftValue weft_float_shorten(WeftIr *ir, WeftValue x, int dropped)
{
    const WeftValue raised = with(ir, WEFT_OP_ADD, bits_of(ir, x), ldexp(0.5, dropped));
    return weft_ir_bitcast(ir, weft_ir_type(ir, x),
                           with(ir, WEFT_OP_AND, raised, -ldexp(1, dropped)));
}

WeftValue weft_float_bounded(WeftIr *ir, WeftValue x, double low, double high)
{
    const WeftValue least = like(ir, x, low), most = like(ir, x, high);
    return weft_ir_append(ir, (WeftInst){.op = WEFT_OP_ASSUME,
                                         .type = weft_ir_type(ir, x),
                                         .args = {x, least, most},
                                         .flags = WEFT_INST_ALWAYS});
}
