/* Sets a matrix on the device, scales part of a row there, and gets it back.
 *
 *     cc scale_row.c $(pkg-config --cflags --libs tephrite) */

#define CL_TARGET_OPENCL_VERSION 120

#include <clBLAS.h>
#include <stdio.h>
#include <stdlib.h>
#include <tephrite.h>

enum { ROWS = 4, COLS = 5 };

static void check(int status) {
  if (status != 0) {
    fprintf(stderr, "%s\n", tephrite_last_error());
    exit(EXIT_FAILURE);
  }
}

int main(void) {
  float a[ROWS * COLS];
  for (int j = 0; j < COLS; j++)
    for (int i = 0; i < ROWS; i++) a[i + j * ROWS] = 10 * (i + 1) + j + 1;

  tephrite_context *cx;
  cl_mem on_device;
  check(tephrite_create(&cx, NULL, TEPHRITE_REQUIRE_OPENCL, 0));
  check(tephrite_alloc(cx, sizeof a, &on_device));
  check(tephrite_ssetmatrix(cx, TEPHRITE_COLUMN_MAJOR, 'N', ROWS, COLS, a, ROWS, on_device, 0, ROWS));

  /* The second row, from the third column on. Its elements are ROWS apart. */
  cl_command_queue queue = tephrite_cl_queue(cx);
  check(clblasSscal(COLS - 2, 100.0f, on_device, 1 + 2 * ROWS, ROWS, 1, &queue, 0, NULL, NULL));

  check(tephrite_sgetmatrix(cx, TEPHRITE_COLUMN_MAJOR, 'N', ROWS, COLS, on_device, 0, ROWS, a, ROWS));
  check(tephrite_free(cx, on_device));
  check(tephrite_destroy(cx));

  for (int i = 0; i < ROWS; i++) {
    for (int j = 0; j < COLS; j++) printf("%6.0f", a[i + j * ROWS]);
    printf("\n");
  }
}
