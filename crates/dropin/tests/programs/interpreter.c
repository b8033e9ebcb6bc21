/* Opens a module privately, runs it and closes it, twice. */
#include <dlfcn.h>

#include "check.h"

int main(int count, char **arguments) {
  for (int round = 0; round < 2; round++) {
    void *module = dlopen(arguments[count - 1], RTLD_NOW | RTLD_LOCAL);
    CHECK(module);
    ((void (*)(void))dlsym(module, "run"))();
    dlclose(module);
  }
}
