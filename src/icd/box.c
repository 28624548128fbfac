/* Boxes of bytes, within memory of rows and slices. */
#include "icd/icd.h"

cl_int box_make(const size_t *origin, const size_t *region, size_t row_bytes, size_t slice_bytes,
                struct box *box)
{
    size_t least_slice, rows, slices;
    if (!origin || !region || !region[1] || !region[2])
        return CL_INVALID_VALUE;
    box->row_bytes = row_bytes ? row_bytes : MAX(region[0], 1);
    if (box->row_bytes < region[0] ||
        __builtin_mul_overflow(region[1], box->row_bytes, &least_slice))
        return CL_INVALID_VALUE;
    box->slice_bytes = slice_bytes ? slice_bytes : least_slice;
    bool sound =
        box->slice_bytes >= least_slice && box->slice_bytes % box->row_bytes == 0 &&
        !__builtin_mul_overflow(origin[1], box->row_bytes, &rows) &&
        !__builtin_mul_overflow(origin[2], box->slice_bytes, &slices) &&
        !__builtin_add_overflow(rows, slices, &box->start) &&
        !__builtin_add_overflow(box->start, origin[0], &box->start) &&
        !__builtin_mul_overflow(region[2] - 1, box->slice_bytes, &slices) &&
        !__builtin_add_overflow(box->start, slices, &box->end) &&
        !__builtin_add_overflow(box->end, least_slice - box->row_bytes + region[0], &box->end);
    return sound ? CL_SUCCESS : CL_INVALID_VALUE;
}

static size_t row_offset(const struct box *box, const size_t *region, size_t row)
{
    return row / region[1] * box->slice_bytes + row % region[1] * box->row_bytes;
}

void box_copy(char *to, const struct box *target, const char *from, const struct box *source,
              const size_t *region)
{
    for (size_t z = 0; z < region[2]; z++)
        for (size_t y = 0; y < region[1]; y++)
            memmove(to + z * target->slice_bytes + y * target->row_bytes,
                    from + z * source->slice_bytes + y * source->row_bytes, region[0]);
}

/* Each box's rows are in order, so one pass over both finds any two that meet. */
bool boxes_meet(const struct box *one, const struct box *other, const size_t *region)
{
    size_t rows = region[1] * region[2];
    for (size_t i = 0, j = 0; i < rows && j < rows;) {
        size_t a = one->start + row_offset(one, region, i);
        size_t b = other->start + row_offset(other, region, j);
        if (MAX(a, b) - MIN(a, b) < region[0])
            return true;
        *(a < b ? &i : &j) += 1;
    }
    return false;
}
