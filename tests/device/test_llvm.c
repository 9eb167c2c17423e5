/* LLVM, ORC and our own loader, on modules that are written by hand. */
#include <stdlib.h>
#include <string.h>

#include "base/processor.h"
#include "device/cpu/llvm.h"
#include "device/cpu/loader.h"
#include "support/test.h"

#define ENTRY "define void @weft_kernel(ptr %launch, i64 %first, i64 %count, ptr %scratch) {\n"

/* Stores table[first] * 1.5, and so needs relocations into two sections of constants. */
static const char self_contained[] =
    "@table = private constant [3 x float] [float 2.0, float 4.0, float 8.0]\n" ENTRY
    "  %at = getelementptr float, ptr @table, i64 %first\n"
    "  %value = load float, ptr %at\n"
    "  %result = fmul float %value, 1.5\n"
    "  store float %result, ptr %scratch\n"
    "  ret void\n}\n";

static const char calls_memset[] =
    "declare ptr @memset(ptr, i32, i64)\n" ENTRY
    "  call ptr @memset(ptr %scratch, i32 7, i64 %count)\n  ret void\n}\n";

static const WeftIsa *host_isa(void)
{
    const WeftIsa *isa;
    WeftError err;
    assert_ok(weft_cpu_choose_isa(&isa, &err), &err);
    return isa;
}

static WeftLlvm *need_llvm(void **state)
{
    if (!*state) {
        print_message("LLVM is not installed\n");
        skip();
    }
    return *state;
}

static void need_x86(void)
{
    if (strcmp(weft_processor_arch(), "x86_64") != 0) {
        print_message("this test is for x86-64 hosts\n");
        skip();
    }
}

static WeftStatus compile(const WeftLlvm *llvm, const char *source, const WeftIsa *isa,
                          WeftCodeKind kind, WeftText *out, WeftError *err)
{
    WeftText module = {0};
    weft_text_printf(&module, "%s", source);
    const WeftStatus status = weft_llvm_compile(llvm, &module, isa, kind, out, err);
    weft_text_release(&module);
    return status;
}

static WeftText object_of(const WeftLlvm *llvm, const char *source, const WeftIsa *isa)
{
    WeftText object = {0};
    WeftError err;
    assert_ok(compile(llvm, source, isa, WEFT_CODE_OBJECT, &object, &err), &err);
    return object;
}

static void check_table(WeftCompiledKernel entry)
{
    for (uint64_t i = 0; i < 3; i++) {
        float result = 0;
        entry(NULL, i, 1, &result);
        assert_true(result == (float)(3 << i));
    }
}

static void test_loader_runs_an_object(void **state)
{
    need_x86();
    WeftText object = object_of(need_llvm(state), self_contained, host_isa());
    WeftLoadedCode code;
    WeftError err;
    assert_ok(weft_loader_map(object.data, object.size, &code, &err), &err);
    weft_text_release(&object);
    check_table(code.entry);
    weft_loader_release(&code);
}

static void test_orc_runs_an_object_after_a_trim(void **state)
{
    const WeftLlvm *llvm = need_llvm(state);
    WeftText object = object_of(llvm, self_contained, host_isa());
    weft_llvm_trim(llvm);
    WeftOrc *orc;
    WeftCompiledKernel entry;
    WeftError err;
    assert_ok(weft_orc_link(llvm, &object, &orc, &entry, &err), &err);
    weft_text_release(&object);
    check_table(entry);
    weft_orc_destroy(orc);
}

static void check_declined(WeftText object, const char *reason)
{
    WeftLoadedCode code;
    WeftError err;
    assert_int_equal(weft_loader_map(object.data, object.size, &code, &err), WEFT_UNSUPPORTED);
    assert_non_null(strstr(err.message, reason));
    weft_text_release(&object);
}

static void test_loader_declines_what_it_cannot_do(void **state)
{
    need_x86();
    const WeftLlvm *llvm = need_llvm(state);
    check_declined(object_of(llvm, calls_memset, host_isa()), "outside itself");
    check_declined(object_of(llvm, self_contained, weft_isa_find("neon")), "x86-64");
    check_declined(object_of(llvm, "define void @other() {\n ret void\n}\n", host_isa()), "entry");
    check_declined(object_of(llvm,
                             "@n = global i64 1\n" ENTRY "store i64 %first, ptr @n\n ret void\n}",
                             host_isa()),
                   "neither code nor constants");
}

static void test_orc_links_outside_calls_or_names_them(void **state)
{
    const WeftLlvm *llvm = need_llvm(state);
    WeftText object = object_of(llvm, calls_memset, host_isa());
    WeftOrc *orc;
    WeftCompiledKernel entry;
    WeftError err;
    assert_ok(weft_orc_link(llvm, &object, &orc, &entry, &err), &err);
    uint8_t bytes[3] = {0};
    entry(NULL, 0, 2, bytes);
    assert_memory_equal(bytes, "\7\7", 3);
    weft_orc_destroy(orc);

    object.size /= 2;
    assert_int_equal(weft_orc_link(llvm, &object, &orc, &entry, &err), WEFT_FAILED);
    weft_text_release(&object);

    object = object_of(llvm, "declare void @absent()\n" ENTRY "call void @absent()\n ret void\n}",
                       host_isa());
    assert_int_equal(weft_orc_link(llvm, &object, &orc, &entry, &err), WEFT_FAILED);
    assert_non_null(strstr(err.message, "absent"));
    weft_text_release(&object);
}

/* Each copy is in a block of its own size, so that a sanitizer sees any read past its end. */
static void test_loader_stays_within_a_damaged_object(void **state)
{
    need_x86();
    WeftText object = object_of(need_llvm(state), self_contained, host_isa());
    TestRandom random = test_random();
    for (int round = 0; round < test_rounds(5000); round++) {
        const bool cut = round % 8 == 0;
        const int32_t size =
            cut ? test_between(&random, 1, (int32_t)object.size - 1) : (int32_t)object.size;
        uint8_t *copy = malloc((size_t)size);
        assert_non_null(copy);
        memcpy(copy, object.data, (size_t)size);
        for (int i = 0; !cut && i < 4; i++)
            copy[test_between(&random, 0, size - 1)] = (uint8_t)test_next(&random);
        WeftLoadedCode code;
        if (weft_loader_map(copy, (size_t)size, &code, NULL) == WEFT_OK) {
            assert_false(cut);
            assert_true((uintptr_t)code.entry - (uintptr_t)code.pages < code.size);
        }
        weft_loader_release(&code);
        free(copy);
    }
    weft_text_release(&object);
}

static void test_each_instruction_set_has_its_registers(void **state)
{
    static const char source[] = ENTRY "  %a = load <16 x float>, ptr %scratch\n"
                                       "  %b = fmul <16 x float> %a, %a\n"
                                       "  store <16 x float> %b, ptr %scratch\n  ret void\n}\n";
    static const char *const marks[][2] = {
        {"sse2", "%xmm"}, {"avx2", "%ymm"}, {"avx512", "%zmm"}, {"neon", ".4s"}};
    for (size_t i = 0; i < WEFT_COUNT(marks); i++) {
        WeftText assembly = {0};
        WeftError err;
        assert_ok(compile(need_llvm(state), source, weft_isa_find(marks[i][0]), WEFT_CODE_ASSEMBLY,
                          &assembly, &err),
                  &err);
        assert_non_null(strstr(assembly.data, marks[i][1]));
        weft_text_release(&assembly);
    }
}

static void check_refused(const WeftLlvm *llvm, const char *source, const char *words)
{
    WeftText out = {0};
    WeftError err;
    assert_int_equal(compile(llvm, source, weft_isa_find("sse2"), WEFT_CODE_OBJECT, &out, &err),
                     WEFT_FAILED);
    if (!strstr(err.message, words))
        fail_msg("%s", err.message);
    weft_text_release(&out);
    out = object_of(llvm, self_contained, host_isa());
    weft_text_release(&out);
}

static void test_bad_modules_are_errors(void **state)
{
    const WeftLlvm *llvm = need_llvm(state);
    check_refused(llvm, "nonsense", "kernel:1:1");
    check_refused(llvm, ENTRY "%a = add i64 %b, 1\n %b = add i64 %a, 1\n ret void\n}", "dominate");
    check_refused(llvm, ENTRY "call void asm sideeffect \"nonsense\", \"\"()\n ret void\n}",
                  "nonsense");
}

static void test_a_fatal_error_does_not_end_the_process(void **state)
{
#if defined(__SANITIZE_ADDRESS__)
    print_message("recovering abandons LLVM's memory, which the leak check would report\n");
    skip();
#endif
    check_refused(need_llvm(state),
                  "declare i32 @llvm.x86.sse42.crc32.32.32(i32, i32)\n" ENTRY
                  "  %a = call i32 @llvm.x86.sse42.crc32.32.32(i32 1, i32 2)\n"
                  "  store i32 %a, ptr %scratch\n  ret void\n}\n",
                  "Cannot select");
}

static void test_another_library_is_not_llvm(void **state)
{
    (void)state;
    WeftLlvm *llvm;
    WeftError err;
    assert_int_equal(weft_llvm_open("libjansson.so.4", &llvm, &err), WEFT_UNSUPPORTED);
    assert_non_null(strstr(err.message, "install LLVM 15 or later"));
}

static int open_llvm(void **state)
{
    WeftLlvm *llvm;
    const WeftStatus status = weft_llvm_open(NULL, &llvm, NULL);
    *state = llvm;
    return status == WEFT_OK || status == WEFT_UNSUPPORTED ? 0 : -1;
}

static int close_llvm(void **state)
{
    weft_llvm_close(*state);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_loader_runs_an_object),
        cmocka_unit_test(test_orc_runs_an_object_after_a_trim),
        cmocka_unit_test(test_loader_declines_what_it_cannot_do),
        cmocka_unit_test(test_orc_links_outside_calls_or_names_them),
        cmocka_unit_test(test_loader_stays_within_a_damaged_object),
        cmocka_unit_test(test_each_instruction_set_has_its_registers),
        cmocka_unit_test(test_bad_modules_are_errors),
        cmocka_unit_test(test_a_fatal_error_does_not_end_the_process),
        cmocka_unit_test(test_another_library_is_not_llvm),
    };
    return cmocka_run_group_tests(tests, open_llvm, close_llvm);
}
