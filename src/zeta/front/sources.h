/* Telling whether a program has changed. */
#ifndef WEFT_ZETA_FRONT_SOURCES_H
#define WEFT_ZETA_FRONT_SOURCES_H

#include "base/hash.h"
#include "zeta/front/zeta.h"

/* Adds the text of its file and of each that it uses, but not their paths. */
void weft_zeta_hash_sources(const WeftZeta *zeta, WeftHash *hash);

#endif
