/* MediaPipe's core calculators, under its names. */
#ifndef WEFT_NODES_CALCULATORS_H
#define WEFT_NODES_CALCULATORS_H

#include <weft/node.h>

/* Ends with NULL. The `user` of each is its table of WeftCalculatorOption, or NULL. */
extern const WeftNodeTypeDesc *const weft_calculator_types[];

#endif
