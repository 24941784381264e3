// Builds one program through comgr 2.8 with the steps of ROCm 6.3's OpenCL runtime, and prints its
// assembly. It shares no code with Wavelens, whose figures are held to it.
//
//     comgr-build GPU FILE [OPTION]...

#include <amd_comgr/amd_comgr.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPTIONS = 256, MOST_BYTES = 64 << 20 };

typedef struct {
  const char *words[MOST_OPTIONS];
  size_t count;
} Options;

static char isa[100];
static amd_comgr_language_t language = AMD_COMGR_LANGUAGE_OPENCL_1_2;

static void require(bool holds, const char *what) {
  if (!holds) {
    fprintf(stderr, "%s failed\n", what);
    exit(1);
  }
}

#define COMGR(call) require(amd_comgr_##call == AMD_COMGR_STATUS_SUCCESS, #call)

static void add(Options *options, const char *words) {
  for (char *word = strtok(strdup(words), " "); word; word = strtok(NULL, " ")) {
    require(options->count < MOST_OPTIONS, "adding an option");
    options->words[options->count++] = word;
  }
}

static void print(amd_comgr_data_set_t set, amd_comgr_data_kind_t kind, FILE *stream) {
  amd_comgr_data_t data;
  size_t size;
  COMGR(action_data_get_data(set, kind, 0, &data));
  COMGR(get_data(data, &size, NULL));
  char *bytes = malloc(size + 1);
  COMGR(get_data(data, &size, bytes));
  fwrite(bytes, 1, size, stream);
}

static amd_comgr_data_set_t act(amd_comgr_action_kind_t action, amd_comgr_data_set_t input,
                                Options options) {
  amd_comgr_action_info_t info;
  amd_comgr_data_set_t output;
  COMGR(create_action_info(&info));
  COMGR(create_data_set(&output));
  COMGR(action_info_set_language(info, language));
  COMGR(action_info_set_isa_name(info, isa));
  COMGR(action_info_set_option_list(info, options.words, options.count));
  COMGR(action_info_set_logging(info, true));
  amd_comgr_status_t status = amd_comgr_do_action(action, info, input, output);
  print(output, AMD_COMGR_DATA_KIND_LOG, stderr);
  require(status == AMD_COMGR_STATUS_SUCCESS, "a step");
  return output;
}

static amd_comgr_data_set_t read_source(const char *path) {
  FILE *file = fopen(path, "rb");
  require(file, "opening the source");
  char *text = malloc(MOST_BYTES);
  amd_comgr_data_t source;
  amd_comgr_data_set_t set;
  COMGR(create_data(AMD_COMGR_DATA_KIND_SOURCE, &source));
  COMGR(set_data(source, fread(text, 1, MOST_BYTES, file), text));
  COMGR(set_data_name(source, "CompileSource"));
  COMGR(create_data_set(&set));
  COMGR(data_set_add(set, source));
  return set;
}

int main(int count, char **arguments) {
  require(count >= 3, "reading the arguments");
  snprintf(isa, sizeof isa, "amdgcn-amd-amdhsa--%s", arguments[1]);
  Options both = {0}, none = {0};
  add(&both, "-O3 -cl-kernel-arg-info -mcode-object-version=5");
  if (strlen(arguments[1]) < strlen("gfx1010"))
    add(&both, "-mcumode -mwavefrontsize64");
  for (int index = 3; index < count; index++) {
    if (strcmp(arguments[index], "-cl-std=CL2.0") == 0)
      language = AMD_COMGR_LANGUAGE_OPENCL_2_0;
    else
      add(&both, arguments[index]);
  }
  Options compile = both, generate = both;
  add(&compile, "-D__OPENCL_VERSION__=200 -D__IMAGE_SUPPORT__=1 -mllvm -amdgpu-prelink");
  // The runtime's precompiled header is damaged in conda-forge's package. These are clang 19's own
  // declarations of the same builtins.
  add(&compile, "-include /usr/lib/llvm-19/lib/clang/19/include/opencl-c-base.h");
  add(&compile, "-Xclang -fdeclare-opencl-builtins");
  add(&generate, "-mllvm -amdgpu-internalize-symbols");

  amd_comgr_data_set_t set = read_source(arguments[2]);
  set = act(AMD_COMGR_ACTION_COMPILE_SOURCE_WITH_DEVICE_LIBS_TO_BC, set, compile);
  set = act(AMD_COMGR_ACTION_LINK_BC_TO_BC, set, none);
  print(act(AMD_COMGR_ACTION_CODEGEN_BC_TO_ASSEMBLY, set, generate), AMD_COMGR_DATA_KIND_SOURCE,
        stdout);
}
