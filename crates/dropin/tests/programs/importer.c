/* Opens modules privately and runs them, and then does so again with only one loaded at a time. */
#include <dlfcn.h>

#include "check.h"

static void run(void *module) {
  CHECK(module);
  ((void (*)(void))dlsym(module, "run"))();
}

int main(int count, char **paths) {
  void *modules[count];
  for (int i = 1; i < count; i++) modules[i] = dlopen(paths[i], RTLD_NOW | RTLD_LOCAL);
  for (int i = 1; i < count; i++) run(modules[i]);
  for (int i = 1; i < count; i++) dlclose(modules[i]);
  for (int i = 1; i < count; i++) run(*modules = dlopen(paths[i], RTLD_NOW | RTLD_LOCAL)), dlclose(*modules);
}
