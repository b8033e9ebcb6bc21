// Wall-clock time from the call to an idle GPU.
#include <time.h>

#include "job.h"

enum { FEWEST_RUNS = 3, MOST_RUNS = 51 };
static const double ENOUGH_SECONDS = 0.2;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

static double run_once(Job *job, Step *restore, Step *work) {
  restore(job);
  OK(cudaDeviceSynchronize());
  double start = now();
  work(job);
  OK(cudaDeviceSynchronize());
  return now() - start;
}

static int ascending(const void *one, const void *other) {
  double x = *(const double *)one, y = *(const double *)other;
  return (x > y) - (x < y);
}

// Times as `tephrite bench` does: a warm-up, then at least three runs, and more of short work.
double median_seconds(Job *job, Step *restore, Step *work) {
  double runs[MOST_RUNS], total = 0;
  int count = 0;
  run_once(job, restore, work);
  while (count < FEWEST_RUNS || (count < MOST_RUNS && total < ENOUGH_SECONDS))
    total += runs[count++] = run_once(job, restore, work);
  qsort(runs, count, sizeof *runs, ascending);
  return (runs[(count - 1) / 2] + runs[count / 2]) / 2;
}
