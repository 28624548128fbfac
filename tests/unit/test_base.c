/* Vectors, text and quoting. */
#include "base/file.h"
#include "check.h"

TEST(a_vector_keeps_its_items_as_it_grows)
{
    struct arena arena = { 0 };
    VEC(long) squares = { 0 };
    for (long i = 0; i < 5000; i++)
        vec_push(&arena, &squares, i * i);
    int visited = 0;
    vec_each (square, squares) {
        assert_int_equal(square, (long)square_at * square_at);
        if (++visited == 4000)
            break;
    }
    assert_int_equal(visited, 4000);
    arena_free(&arena);
}

TEST(quoting_keeps_text_as_text)
{
    struct arena arena = { 0 };
    assert_string_equal(quote_c(&arena, "a\"b\\c\n\1"
                                        "7?\?/"),
                        "\"a\\\"b\\\\c\\n\\0017\\?\?/\"");
    assert_string_equal(quote_json(&arena, "\"\\\t\xc3\xa9"), "\"\\\"\\\\\\u0009\xc3\xa9\"");
    assert_string_equal(quote_json(&arena, "caf\xe9.c"), "\"caf\\u00e9.c\"");
    arena_free(&arena);
}

TEST(among_matches_whole_words)
{
    assert_true(among("for", "parallel for simd"));
    assert_true(among("-M", "-MD -M"));
    assert_false(among("or", "parallel for"));
    assert_false(among("", "a b"));
}

TEST(a_file_comes_back_as_written)
{
    struct arena arena = { 0 };
    struct text text = { .arena = &arena };
    struct error error;
    const char *path = scratch_file(&arena);
    assert_true(file_write(path, "a\0b", 3, &error));
    assert_true(file_read(path, &text, &error));
    assert_int_equal(text.length, 3);
    assert_memory_equal(text.data, "a\0b", 3);
    assert_false(file_write("/dev/full", "x", 1, &error));
    assert_string_equal(error.message, "cannot write /dev/full: No space left on device");
    arena_free(&arena);
}

RUN_TESTS(CASE(a_vector_keeps_its_items_as_it_grows), CASE(quoting_keeps_text_as_text),
          CASE(among_matches_whole_words), CASE(a_file_comes_back_as_written))
