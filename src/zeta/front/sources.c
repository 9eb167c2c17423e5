#include "zeta/front/sources.h"

#include "zeta/front/syntax.h"

void weft_zeta_hash_sources(const WeftZeta *zeta, WeftHash *hash)
{
    for (uint32_t i = 0; i < zeta->module_count; i++) {
        const Source *source = &zeta->modules[i]->source;
        weft_hash_add(hash, &source->size, sizeof source->size);
        weft_hash_add(hash, source->text, source->size);
    }
}
