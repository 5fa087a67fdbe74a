// The edits to build files. In each case » marks where $(HIP_LAUNCHER) goes, § where the include
// goes, and ¤ a CUDA that becomes ${GPU_LANGUAGE}.
#include "port/build/build.h"

#include <string.h>

#define MAKE_INCLUDE                                                                               \
  "ifeq ($(HIP),1) # Build for AMD GPUs, chosen by HIP_ARCH\n"                                     \
  "include $(dir $(lastword $(MAKEFILE_LIST)))waveport/hip.mk\nendif\n\n"
#define CMAKE_INCLUDE                                                                              \
  "include(\"${CMAKE_CURRENT_LIST_DIR}/waveport/hip.cmake\") # -DUSE_HIP=ON builds for AMD GPUs\n"

static const struct {
  const char *path, *text;
} cases[] = {
    {"Makefile", "# Licence\n\n§X = nvcc\na: a.cu\n\t»$(X) $< -o $@\n\t./a\n\t$(RM) -r a.o\n"},
    {"Makefile", "§# About CC\nCC = $(CUDA)/bin/nvcc\na: ; @»${CC} a.cu && echo nvcc; »g++ b.c\n"},
    {"Makefile", "§a: a.cu\n\tcd x && \\\n\t  A=1 »\"/opt/my cuda/nvcc\" a.cu # then nvcc\n"},
    {"Makefile",
     "§a: a.cu\n\t$(EXEC) »$(NVCC) a.cu\n\t$(if $(V),,@)»$(CXX) b.cc\n\t-»ccache gcc c.c\n"},
    {"Makefile",
     "§GPU != true\nFOUND := $(shell »command -v nvcc)\nV := $(shell »$(NVCC) -V | tail)\n"},
    {"Makefile", "§define build\n$(1): $(1).cu\n\t»nvcc $$< -o $$@\nendef\n"},
    {"Makefile", "§cmd = @echo CC; »nvcc -c $< -o $@\n%.o: %.cu\n\t$(cmd)\n"},
    {"Makefile", "§a:\n\t$(foreach f,$(F),»nvcc -c $(f);)\n\tfor f in *.cu; do »nvcc $$f; done\n"},
    {"Makefile", "§ifdef A\n\tCC = nvcc\nendif\na:\nifdef B\n\t»$(CC) a.cu\nendif\n"},
    {"Makefile", "§.RECIPEPREFIX = >\na:\n>»nvcc a.cu\n"},
    {"Makefile", "§include config.mk\n%.o: %.x\n\t»$(TOOL) -c $< -o $@\n"},
    {"Makefile", "§LDLIBS = -lcudart\nprogram: program.o\n"},
    {"Makefile", "\xef\xbb\xbf§a: # caf\xe9\n\t»nvcc a.cu"},
    {"rules.mk", "§%.o: %.c\n\t»$(CC) -c $<\n"},
    {"Makefile", "# No CUDA here\na: a.c\n\t$(CC) a.c\n"},
    {"Makefile", "CC = hipcc\na: a.cu\n\t$(CC) a.cu\n"},
    {"Makefile", "§a: a.cu\n\t$(foreach $(shell »nvcc\\"},
    {"config.mk", "NVCC = nvcc\nFLAGS = -arch=sm_80\n"},
    {"CMakeLists.txt",
     "cmake_minimum_required(VERSION 3.18)\n§PROJECT (CUDA\n  LANGUAGES \"¤\" C)\n"},
    {"CMakeLists.txt", "project(a CXX)\n§if(GPU)\n  enable_language(¤)\nendif()\n"},
    {"CMakeLists.txt", "§if(GPU)\n  set(L CXX;¤)\nendif()\nset(TITLE CUDA)\nproject(a ${L})\n"},
    {"CMakeLists.txt",
     "#[[\nproject(a CUDA)]] # project(a CUDA)\nproject(b)\n§find_package(CUDA)\n"},
    {"CMakeLists.txt",
     "project(a)\n§add_subdirectory(gpu)\nmessage([=[ enable_language(CUDA) ]=])\n"},
    {"cmake/gpu.cmake", "§macro(use_gpu)\n  enable_language(¤)\nendmacro()\n"},
    {"gpu.cmake", "get_property(L GLOBAL PROPERTY ENABLED_LANGUAGES)\n§if(¤ IN_LIST L)\nendif()\n"},
    {"gpu/CMakeLists.txt", "add_library(a a.cu)\n"},
    {"vendor/CMakeLists.txt", "project(zip C)\nadd_subdirectory(src)\n"},
    {"CMakeLists.txt", "project(a \"unclosed"},
};

static GString *port(const char *path, const GString *text, Report *report) {
  BuildFile file = {path, path, text->str, text->len, "waveport"};
  return build_port(&file, report);
}

static GString *expand(const char *marked, bool ported, bool is_make, const char *newline) {
  GString *text = g_string_new(marked);
  g_string_replace(text, "»", ported ? "$(HIP_LAUNCHER) " : "", 0);
  g_string_replace(text, "¤", ported ? "${GPU_LANGUAGE}" : "CUDA", 0);
  g_string_replace(text, "§", !ported ? "" : is_make ? MAKE_INCLUDE : CMAKE_INCLUDE, 0);
  g_string_replace(text, "\n", newline, 0);
  return text;
}

static void test_edits(const void *newline) {
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    bool is_make = build_kind(cases[i].path) == BUILD_MAKE;
    g_autoptr(Report) report = report_new("port");
    g_autoptr(GString) before = expand(cases[i].text, false, is_make, newline);
    g_autoptr(GString) expected = expand(cases[i].text, true, is_make, newline);
    g_autoptr(GString) after = port(cases[i].path, before, report);
    g_assert_cmpstr((after ? after : before)->str, ==, expected->str);
    g_assert_null(port(cases[i].path, expected, report));
    g_assert_cmpuint(report->findings->len, ==, 0);
  }
}

static void test_findings(void) {
  static const struct {
    const char *path, *text, *rule;
    unsigned line;
  } findings[] = {
      {"Makefile", "CC = nvcc\n# -lcupti\nLIBS = -lcudnn\n", "build-library", 3},
      {"Makefile", "CC = nvcc\nHIP ?= 0\n", "build-has-hip", 2},
      {"CMakeLists.txt", "target_link_libraries(a\n  CUDA::nppc)\n", "build-library", 2},
      {"meson.build", "\nproject('a', 'cuda')\n", "build-unported", 2},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(findings); i++) {
    g_autoptr(Report) report = report_new("port");
    g_autoptr(GString) text = g_string_new(findings[i].text);
    g_autoptr(GString) ported = port(findings[i].path, text, report);
    (void)ported;
    g_assert_cmpuint(report->findings->len, ==, 1);
    const Finding *finding = report->findings->pdata[0];
    g_assert_cmpstr(finding->rule, ==, findings[i].rule);
    g_assert_cmpuint(finding->place.line, ==, findings[i].line);
  }
}

static void test_setup_py(void) {
  g_autoptr(Report) report = report_new("port");
  g_autoptr(GString) text =
      g_string_new("from torch.utils import cpp_extension\n"
                   "# CUDAExtension(...)\n"
                   "setup(ext_modules=[cpp_extension.CUDAExtension('a', [])])\n");
  g_autoptr(GString) ported = port("setup.py", text, report);
  g_assert_nonnull(strstr(ported->str,
                          "# CUDAExtension(...)\n"
                          "setup(ext_modules=[with_hip(cpp_extension.CUDAExtension)('a'"));
  g_assert_null(port("setup.py", ported, report));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_data_func("/rewrite/edits", "\n", test_edits);
  g_test_add_data_func("/rewrite/crlf", "\r\n", test_edits);
  g_test_add_func("/rewrite/findings", test_findings);
  g_test_add_func("/rewrite/setup-py", test_setup_py);
  return g_test_run();
}
