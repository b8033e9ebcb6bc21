// An OpenCL loader that passes calls on to the real one, but describes the device as these variables say. Name it in
// OPENCL_DYLIB_PATH.
//
//   PRETEND_NAME            A GPU of this name, under a driver of its own
//   PRETEND_VENDOR          Its vendor's number, with PRETEND_CAPABILITY (86 for 8.6) or PRETEND_WAVEFRONT
//   PRETEND_UNITS, PRETEND_THREADS, PRETEND_LOCAL_BYTES, PRETEND_LANGUAGE   What it reports
//   PRETEND_KERNEL_THREADS  The limit of each kernel, or of PRETEND_KERNEL alone
//   PRETEND_NO_COMPILER, PRETEND_NO_FP64, PRETEND_FLUSHING   What it lacks
//   PRETEND_FAULT           Text that goes before each source
//   PRETEND_COLLECT         Nothing is built or launched. Each kernel goes into this folder, with its options

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(function) ((__typeof__(&function))dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #function))
#define ANSWER size_t room, void *answer, size_t *size
#define GIVE(type, value) return give(&(type){value}, sizeof(type), room, answer, size)
#define GIVE_TEXT(text) return give(text, strlen(text) + 1, room, answer, size)
#define IS_COLLECTING getenv("PRETEND_COLLECT")

static long number(const char *name) { return getenv(name) ? strtol(getenv(name), NULL, 0) : 0; }

static cl_int give(const void *value, size_t bytes, ANSWER) {
  if (size) *size = bytes;
  if (answer) memcpy(answer, value, bytes < room ? bytes : room);
  return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info what, ANSWER) {
  if (what == CL_PLATFORM_NAME && number("PRETEND_CAPABILITY")) GIVE_TEXT("NVIDIA CUDA");
  if (what == CL_PLATFORM_NAME && getenv("PRETEND_NAME")) GIVE_TEXT("Pretence");
  return REAL(clGetPlatformInfo)(platform, what, room, answer, size);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, ANSWER) {
#define NUMBER(query, type, variable) if (what == query && number(variable)) GIVE(type, number(variable))
  NUMBER(CL_DEVICE_VENDOR_ID, cl_uint, "PRETEND_VENDOR");
  NUMBER(CL_DEVICE_WAVEFRONT_WIDTH_AMD, cl_uint, "PRETEND_WAVEFRONT");
  NUMBER(CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint, "PRETEND_UNITS");
  NUMBER(CL_DEVICE_MAX_WORK_GROUP_SIZE, size_t, "PRETEND_THREADS");
  NUMBER(CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong, "PRETEND_LOCAL_BYTES");
  const long capability = number("PRETEND_CAPABILITY");
  if (what == CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV && capability) GIVE(cl_uint, capability / 10);
  if (what == CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV && capability) GIVE(cl_uint, capability % 10);
  if (what == CL_DEVICE_NAME && getenv("PRETEND_NAME")) GIVE_TEXT(getenv("PRETEND_NAME"));
  if (what == CL_DEVICE_TYPE && getenv("PRETEND_NAME")) GIVE(cl_device_type, CL_DEVICE_TYPE_GPU);
  if (what == CL_DEVICE_OPENCL_C_VERSION && getenv("PRETEND_LANGUAGE")) GIVE_TEXT(getenv("PRETEND_LANGUAGE"));
  if (what == CL_DEVICE_COMPILER_AVAILABLE && getenv("PRETEND_NO_COMPILER")) GIVE(cl_bool, CL_FALSE);
  if (what == CL_DEVICE_EXTENSIONS && getenv("PRETEND_NO_FP64")) GIVE_TEXT("");
  if (what == CL_DEVICE_SINGLE_FP_CONFIG && getenv("PRETEND_FLUSHING")) GIVE(cl_device_fp_config, CL_FP_INF_NAN);
  return REAL(clGetDeviceInfo)(device, what, room, answer, size);
}

// What stands in for a program while collecting, and for its kernels.
typedef struct {
  char *source, *options;
} Collected;

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts, const size_t *lengths, cl_int *status) {
  char *source;
  if (count != 1 || asprintf(&source, "%s\n%.*s", getenv("PRETEND_FAULT") ?: "", (int)*lengths, *texts) < 0) abort();
  if (!IS_COLLECTING) return REAL(clCreateProgramWithSource)(context, 1, (const char **)&source, NULL, status);
  Collected *program = calloc(1, sizeof *program);
  program->source = source;
  *status = CL_SUCCESS;
  return (cl_program)program;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                      void (*notify)(cl_program, void *), void *data) {
  char *all;
  if (asprintf(&all, "%s%s", options, getenv("PRETEND_FLUSHING") ? " -cl-denorms-are-zero" : "") < 0) abort();
  if (!IS_COLLECTING) return REAL(clBuildProgram)(program, count, devices, all, notify, data);
  ((Collected *)program)->options = all;
  return CL_SUCCESS;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status) {
  if (!IS_COLLECTING) return REAL(clCreateKernel)(program, name, status);
  const Collected *collected = (Collected *)program;
  char *text, *path;
  if (asprintf(&text, "// %s\n%s", collected->options, collected->source) < 0) abort();
  unsigned hash = 0;
  for (const char *letter = text; *letter; letter++) hash = 31 * hash + *letter;
  if (asprintf(&path, "%s/%s-%08x.cl", IS_COLLECTING, name, hash) < 0) abort();
  FILE *file = fopen(path, "w");
  if (!file || fputs(text, file) < 0 || fclose(file)) abort();
  *status = CL_SUCCESS;
  return (cl_kernel)program;
}

// Zero if it has none but the device's.
static size_t limit_of(cl_kernel kernel) {
  char name[100] = "";
  if (getenv("PRETEND_KERNEL")) REAL(clGetKernelInfo)(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
  return strcmp(name, getenv("PRETEND_KERNEL") ?: "") ? 0 : number("PRETEND_KERNEL_THREADS");
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info what, ANSWER) {
  if (IS_COLLECTING) return CL_INVALID_VALUE;
  if (what == CL_KERNEL_WORK_GROUP_SIZE && limit_of(kernel)) GIVE(size_t, limit_of(kernel));
  return REAL(clGetKernelWorkGroupInfo)(kernel, device, what, room, answer, size);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                              const size_t *global, const size_t *local, cl_uint count, const cl_event *waits, cl_event *event) {
  const size_t limit = limit_of(kernel) ?: (size_t)number("PRETEND_THREADS");
  if (limit && *local > limit) return CL_INVALID_WORK_GROUP_SIZE;
  if (IS_COLLECTING) return REAL(clEnqueueMarkerWithWaitList)(queue, count, waits, event);
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local, count, waits, event);
}

cl_int clGetProgramInfo(cl_program program, cl_program_info what, ANSWER) {
  return IS_COLLECTING ? CL_INVALID_VALUE : REAL(clGetProgramInfo)(program, what, room, answer, size);
}
cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t bytes, const void *value) {
  return IS_COLLECTING ? CL_SUCCESS : REAL(clSetKernelArg)(kernel, index, bytes, value);
}
cl_int clReleaseKernel(cl_kernel kernel) { return IS_COLLECTING ? CL_SUCCESS : REAL(clReleaseKernel)(kernel); }
cl_int clReleaseProgram(cl_program program) { return IS_COLLECTING ? CL_SUCCESS : REAL(clReleaseProgram)(program); }
