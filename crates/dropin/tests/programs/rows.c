/* Copies of long rows, which threads share, and those that only look like them. */
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

void dcopy_(), scipy_dcopy_64_();

enum { LD = 520, N = 2051 };
static double a[LD * (N + 1)], row[N];

static void number_entries(void) {
  for (int i = 0; i < LD * (N + 1); i++) a[i] = i;
}

static void there_and_back(void) {
  number_entries();
  scipy_dcopy_64_(AT(int64_t, N), a + 3, AT(int64_t, LD), row, AT(int64_t, 1));
  for (int i = 0; i < N; i++) CHECK(row[i] == 3 + i * LD);
  /* NumPy's form of a negative increment. */
  double reversed[N];
  scipy_dcopy_64_(AT(int64_t, N), a + 3 + (N - 1) * LD, AT(int64_t, (1L << 61) - LD), reversed, AT(int64_t, 1));
  for (int i = 0; i < N; i++) CHECK(reversed[i] == row[N - 1 - i]);
  dcopy_(I32(N), row, I32(1), a + 5, I32(-LD));
  for (int i = 0; i < LD * (N + 1); i++) CHECK(a[i] == (i % LD == 5 && i / LD < N ? row[N - 1 - i / LD] : i));
}

int main(void) {
  there_and_back();
  /* A child has none of the threads. */
  int status;
  if (fork() == 0) there_and_back(), _Exit(0);
  CHECK(wait(&status) > 0 && status == 0);

  for (int round = 0; round < 20; round++) {
    number_entries();
    dcopy_(I32(N), a + LD, I32(LD), a, I32(LD));
    for (int i = 0; i < N; i++) CHECK(a[i * LD] == (i + 1) * LD);
  }
  dcopy_(I32(N), a + 1, I32(LD), row, I32(0));
  CHECK(row[0] == 1 + (N - 1) * LD);
}
