/* Assertions and OpenCL set-up, for C and C++. */

#ifndef CHECK_H
#define CHECK_H

#define CL_TARGET_OPENCL_VERSION 120

#include <clBLAS.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tephrite.h>

#define CHECK(condition) check_equal(!!(condition), 1, #condition, __FILE__, __LINE__)
#define EXPECT(status, call) check_equal(call, status, #call, __FILE__, __LINE__)
#define OK(call) EXPECT(0, call)

/* The call must fail with this status, and with these words in its message. */
#define REFUSED(status, words, call) (EXPECT(status, call), CHECK(strstr(tephrite_last_error(), words)))

/* What is being tried, where the line does not tell. */
static char current_case[200];

static inline void check_equal(long actual, long expected, const char *text, const char *file, int line) {
  if (actual == expected) return;
  fprintf(stderr, "%s:%d: %s gave %ld, not %ld\ncase: %s\nlast error: %s\n", file, line, text, actual, expected,
          current_case, tephrite_last_error());
  _Exit(EXIT_FAILURE);
}

/* A cl_context of the test's own, on the device that Tephrite would choose. */
static inline cl_context new_context(void) {
  tephrite_context *cx;
  OK(tephrite_create(&cx, NULL, TEPHRITE_REQUIRE_OPENCL, 0));
  cl_device_id device = tephrite_cl_device(cx);
  cl_int status;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  OK(status);
  OK(tephrite_destroy(cx));
  return context;
}

/* It has those of the properties that the device offers. */
static inline cl_command_queue new_queue(cl_context context, cl_command_queue_properties properties) {
  cl_device_id device;
  cl_command_queue_properties offered;
  OK(clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof device, &device, NULL));
  OK(clGetDeviceInfo(device, CL_DEVICE_QUEUE_PROPERTIES, sizeof offered, &offered, NULL));
  cl_int status;
  cl_command_queue queue = clCreateCommandQueue(context, device, properties & offered, &status);
  OK(status);
  return queue;
}

static inline cl_mem new_buffer(cl_context context, size_t bytes, void *contents) {
  cl_int status;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes, contents, &status);
  OK(status);
  return buffer;
}

static inline int has_ended(cl_event event) {
  cl_int state;
  OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
  return state <= CL_COMPLETE;
}

#endif
