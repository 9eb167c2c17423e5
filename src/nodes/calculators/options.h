/* A calculator's options, read from JSON into a struct by a table. */
#ifndef WEFT_NODES_CALCULATORS_OPTIONS_H
#define WEFT_NODES_CALCULATORS_OPTIONS_H

#include "graph/app/registry.h"

typedef enum WeftCalculatorOptionType {
    WEFT_CALCULATOR_OPTION_BOOL,  /* Fills a bool. */
    WEFT_CALCULATOR_OPTION_INT,   /* An int64_t. */
    WEFT_CALCULATOR_OPTION_FLOAT, /* A double. */
    WEFT_CALCULATOR_OPTION_ENUM,  /* An int, from a name or a number. */
    WEFT_CALCULATOR_OPTION_JSON   /* A const json_t *, which is lent. */
} WeftCalculatorOptionType;

/* A table is an array of these that ends with a zeroed one. */
typedef struct WeftCalculatorOption {
    const char *name;
    size_t offset;
    WeftCalculatorOptionType type;
    int64_t low, high;        /* INT, both included. */
    const char *const *names; /* ENUM: by number, and ended by NULL. */
} WeftCalculatorOption;

/* Starts the row of an option that is named as its member is. */
#define WEFT_CALCULATOR_OPTION(Struct, member) .name = #member, .offset = offsetof(Struct, member)

/* Reads one value into `out`, whatever the offset. */
WeftStatus weft_calculator_option_read(const json_t *value, const WeftCalculatorOption *option,
                                       void *out, WeftError *err);

/* Each sets the members of `out` that an object names, and refuses any other name. */
WeftStatus weft_calculator_options_read(const json_t *object, const WeftCalculatorOption *table,
                                        void *out, WeftError *err);
WeftStatus weft_calculator_options_from_packet(const WeftPacket *json,
                                               const WeftCalculatorOption *table, void *out,
                                               WeftError *err); /* NULL sets none. */
/* The node's own options, and over them those of its side packet OPTIONS. */
WeftStatus weft_calculator_options_from_node(const WeftContext *context,
                                             const WeftCalculatorOption *table, void *out,
                                             WeftError *err);
/* For a calculator that has no options. */
WeftStatus weft_calculator_options_refuse(const WeftContext *context, WeftError *err);

/* The object in a JSON packet. The caller releases it. */
WeftStatus weft_packet_json_object(const WeftPacket *packet, json_t **out, WeftError *err);
/* A JSON packet of `value`. NULL when memory runs out. */
WeftPacket *weft_packet_of_json(const json_t *value);

#endif
