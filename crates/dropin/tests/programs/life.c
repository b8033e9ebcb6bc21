/* Calls at each point in a process's life. The argument names the point. */
#define _GNU_SOURCE
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

static void *ten_products(void *seed) {
  for (int n = 30; n < 40; n++) check_product(n, (uintptr_t)seed);
  return NULL;
}

static void *endless_products(void *seed) {
  for (;;) ten_products(seed);
  return NULL;
}

static void *three_solves(void *first_seed) {
  int n = 400, pivots[n], info;
  unsigned seed = (uintptr_t)first_seed;
  for (int round = 0; round < 3; round++) {
    double *a = malloc(n * n * sizeof *a), *b = calloc(n, sizeof *b);
    for (int i = 0; i < n * n; i++) b[i % n] += a[i] = uniform(&seed);
    dgesv_(&n, I32(1), a, &n, pivots, b, &n, &info);
    for (int i = 0; i < n; i++) CHECK(info == 0 && fabs(b[i] - 1) < 1e-8);
    free(a), free(b);
  }
  return NULL;
}

static void one_product(void) { check_product(40, 0); }

int main(int count, char **arguments) {
  CHECK(count == 2);
  const char *point = arguments[1];
  pthread_t threads[8];
  if (!strcmp(point, "threads")) {
    for (uintptr_t i = 0; i < 8; i++) CHECK(!pthread_create(threads + i, NULL, ten_products, (void *)i));
    for (int i = 0; i < 8; i++) pthread_join(threads[i], NULL);
  } else if (!strcmp(point, "crowd")) {
    for (uintptr_t i = 0; i < 6; i++) CHECK(!pthread_create(threads + i, NULL, three_solves, (void *)i));
    for (int i = 0; i < 6; i++) pthread_join(threads[i], NULL);
  } else if (!strcmp(point, "fork")) {
    one_product();
    CHECK(!pthread_create(threads, NULL, endless_products, NULL));
    for (int child = 0, status; child < 5; child++) {
      if (fork() == 0) {
        alarm(20);
        check_product(300, child);
        /* The child has started no thread. */
        CHECK(system("test $(ls /proc/$PPID/task | wc -l) = 1") == 0);
        exit(0);
      }
      CHECK(wait(&status) > 0 && status == 0);
    }
  } else if (!strcmp(point, "early fork")) {
    CHECK(!pthread_create(threads, NULL, ten_products, NULL));
    /* The children come close together, so that some are asked for while a driver is half loaded. */
    pid_t children[100];
    for (int i = 0; i < 100; i++, usleep(500))
      if ((children[i] = fork()) == 0) alarm(20), usleep(100000), one_product(), exit(0);
    for (int i = 0, status; i < 100; i++) CHECK(waitpid(children[i], &status, 0) > 0 && status == 0);
    pthread_join(threads[0], NULL);
  } else if (!strcmp(point, "exit")) {
    atexit(one_product);
    one_product();
    atexit(one_product);
  } else if (!strcmp(point, "signals")) {
    struct sigaction before[32], after;
    signal(SIGINT, _Exit), signal(SIGHUP, SIG_IGN);
    for (int i = 1; i < 32; i++) sigaction(i, NULL, before + i);
    check_product(700, 0);
    for (int i = 1; i < 32; i++) CHECK(!sigaction(i, NULL, &after) && after.sa_handler == before[i].sa_handler);
  } else if (!strcmp(point, "traps")) {
    int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
    int has_traps = feenableexcept(traps) != -1;
    one_product();
    CHECK(!has_traps || fegetexcept() == traps);
  } else {
    check_product(atoi(point), 0);
  }
}
