#include "emulate.h"

#include <string.h>

typedef struct Halved {
    const char *wide, *narrow;
    int operand_bits, result_bits;
} Halved;

static const Halved halved[] = {
    {"pshuf.b.512", "pshuf.b", 8, 8},     {"pmul.hr.sw.512", "pmul.hr.sw", 16, 16},
    {"pmaddw.d.512", "pmadd.wd", 16, 32}, {"packsswb.512", "packsswb", 16, 8},
    {"packuswb.512", "packuswb", 16, 8},  {"packssdw.512", "packssdw", 32, 16},
    {"packusdw.512", "packusdw", 32, 16},
};

static void put_picks(WeftText *out, int first, int count)
{
    weft_text_printf(out, ", <%d x i32> ", count);
    for (int i = 0; i < count; i++)
        weft_text_printf(out, "%si32 %d", i ? ", " : "<", first + i);
    weft_text_printf(out, ">\n");
}

static void define_halved(WeftText *out, const Halved *op)
{
    const int in = op->operand_bits, lanes = 512 / in, to = op->result_bits;
    weft_text_printf(
        out, "define internal <%d x i%d> @emulated.%s(<%d x i%d> %%a, <%d x i%d> %%b) #0 {\n",
        512 / to, to, op->wide, lanes, in, lanes, in);
    for (int half = 0; half < 2; half++) {
        for (const char *name = "ab"; *name; name++) {
            weft_text_printf(out, "%%%c%d = shufflevector <%d x i%d> %%%c, <%d x i%d> poison",
                             *name, half, lanes, in, *name, lanes, in);
            put_picks(out, half * lanes / 2, lanes / 2);
        }
        weft_text_printf(
            out, "%%r%d = call <%d x i%d> @llvm.x86.avx2.%s(<%d x i%d> %%a%d, <%d x i%d> %%b%d)\n",
            half, 256 / to, to, op->narrow, lanes / 2, in, half, lanes / 2, in, half);
    }
    weft_text_printf(out, "%%r = shufflevector <%d x i%d> %%r0, <%d x i%d> %%r1", 256 / to, to,
                     256 / to, to);
    put_picks(out, 0, 512 / to);
    weft_text_printf(out, "ret <%d x i%d> %%r\n}\n", 512 / to, to);
}

static const char permute_words[] =
    "define internal <32 x i16> @emulated.permvar.hi.512(<32 x i16> %a, <32 x i16> %b) #0 {\n"
    "entry: br label %loop\n"
    "loop: %i = phi i32 [0, %entry], [%next, %loop]\n"
    "%done = phi <32 x i16> [%a, %entry], [%r, %loop]\n"
    "%pick = extractelement <32 x i16> %b, i32 %i\n"
    "%wrapped = and i16 %pick, 31\n"
    "%word = extractelement <32 x i16> %a, i16 %wrapped\n"
    "%r = insertelement <32 x i16> %done, i16 %word, i32 %i\n"
    "%next = add i32 %i, 1\n"
    "%more = icmp ult i32 %next, 32\n"
    "br i1 %more, label %loop, label %end\n"
    "end: ret <32 x i16> %r\n}\n";

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

void emulate_avx512(WeftText *module)
{
    static const char prefix[] = "@llvm.x86.avx512.";
    WeftText out = {0}, definitions = {0};
    weft_text_printf(&definitions, "attributes #0 = { nounwind \"target-cpu\"=\"x86-64-v3\" }\n");
    for (const Halved *op = halved; op < halved + WEFT_COUNT(halved); op++) {
        const int in = op->operand_bits, to = op->result_bits;
        weft_text_printf(&definitions,
                         "declare <%d x i%d> @llvm.x86.avx2.%s(<%d x i%d>, <%d x i%d>)\n", 256 / to,
                         to, op->narrow, 256 / in, in, 256 / in, in);
    }
    for (char *line = module->data, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        const char *call = strstr(line, prefix), *name = call ? call + strlen(prefix) : NULL;
        if (!call) {
            const bool is_declared =
                starts_with(line, "declare") && strstr(line, "@llvm.x86.avx2.p");
            if (!is_declared && !starts_with(line, "attributes"))
                weft_text_printf(&out, "%s\n", line);
        } else if (!starts_with(line, "declare")) {
            weft_text_printf(&out, "%.*s@emulated.%s\n", (int)(call - line), line, name);
        } else if (starts_with(name, "permvar.hi.512")) {
            weft_text_printf(&definitions, "%s", permute_words);
        } else {
            for (const Halved *op = halved; op < halved + WEFT_COUNT(halved); op++) {
                if (starts_with(name, op->wide))
                    define_halved(&definitions, op);
            }
        }
    }
    weft_text_printf(&out, "%s", definitions.data);
    weft_text_release(&definitions);
    weft_text_release(module);
    *module = out;
}
