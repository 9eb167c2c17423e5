/* MediaPipe's core calculators, under its names. */
#ifndef WEFT_NODES_CALCULATORS_H
#define WEFT_NODES_CALCULATORS_H

#include <weft/node.h>

extern const WeftNodeTypeDesc *const weft_calculator_types[]; /* Ends with NULL. */

#endif
