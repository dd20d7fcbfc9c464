/* Calls a compiled predictor once for each row, with no Python in between. */
#include <math.h>

void lleaves(void (*predict)(const double *, double *, int, int), const double *x, long n_rows,
             long n_columns, double *out) {
    for (long row = 0; row < n_rows; row++) predict(x + row * n_columns, out + row, 0, 1);
}

/* tl2cgen's form of a value. */
union Entry {
    int missing;
    double fvalue;
};

void tl2cgen(void (*predict)(union Entry *, int, double *), const double *x, long n_rows,
             long n_columns, double *out) {
    union Entry entries[n_columns];
    for (long row = 0; row < n_rows; row++, x += n_columns) {
        for (long column = 0; column < n_columns; column++) {
            if (isnan(x[column])) entries[column].missing = -1;
            else entries[column].fvalue = x[column];
        }
        out[row] = 0;
        predict(entries, 0, out + row);
    }
}
