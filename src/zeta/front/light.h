/* An image's light: its transfer and primaries, and the methods that change them. */
#ifndef WEFT_ZETA_FRONT_LIGHT_H
#define WEFT_ZETA_FRONT_LIGHT_H

#include "zeta/front/elab.h"

/* The file of std/ that has the maths. A program gets it if it names a method that calls it. */
#define LIGHT_FILE "light"
bool weft_light_is_needed_by(const char *name);

enum { LIGHT_TRANSFER, LIGHT_PRIMARIES, LIGHT_LINEAR };

/* Members of an image. `tag` is one of those above. */
Value weft_elab_retag(Elab *e, const Node *call, const Image *image, uint32_t tag);
Value weft_elab_convert_light(Elab *e, const Node *call, const Image *image, uint32_t tag);
Value weft_elab_to_sdr(Elab *e, const Node *call, const Image *image, uint32_t detail);
Value weft_elab_peak(Elab *e, const Node *node, const Image *image, uint32_t detail);

/* Reports an error if a filter has retagged either image, and the two no longer agree. */
void weft_elab_require_same_light(Elab *e, const Node *node, const Image *a, const Image *b);

#endif
