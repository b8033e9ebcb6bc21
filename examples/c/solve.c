/* Solves a system in host memory, on the GPU if there is one and the system is large enough to gain.
 *
 *     cc solve.c $(pkg-config --cflags --libs tephrite) */

#include <stdio.h>
#include <tephrite.h>

int main(void) {
  double a[3][3] = {{2, 1, -1}, {-3, -1, 2}, {-2, 1, 2}};
  double b[3] = {8, -11, -3};
  int pivots[3];

  tephrite_context *cx;
  tephrite_status status = tephrite_create(&cx, NULL, 0, 0);
  if (status == TEPHRITE_SUCCESS) status = tephrite_dgesv(cx, TEPHRITE_ROW_MAJOR, 3, 1, a[0], 3, pivots, b, 1);

  if (status == TEPHRITE_SUCCESS)
    printf("x =%6.2f%6.2f%6.2f\n", b[0], b[1], b[2]);
  else
    fprintf(stderr, "%s\n", tephrite_last_error());
  tephrite_destroy(cx);
  return status;
}
