// Only what is known to be a plain GEMM is accepted: each part of the kernel must be on a list.
#include "cutlass/contract.h"

static const Element elements[] = {
    {"float", "float", 4, false},
    {"int", "int32_t", 4, true},
    {"tfloat32_t", "float", 4, false},
    {"half_t", "__half", 2, false},
    {"bfloat16_t", "__hip_bfloat16", 2, false},
    {"signed char", "int8_t", 1, true},
    {"unsigned char", "uint8_t", 1, true},
};

static const struct {
  const char *name, *code;
} activations[] = {
    {"Identity", "x"},
    {"ReLu", "x < threshold ? threshold : x"},
    {"GELU", "0.5F * x * (1 + erff(x * 0.70710678F))"},
    {"GELU_taylor", "0.5F * x * (1 + tanhf(0.79788456F * x * (1 + 0.044715F * x * x)))"},
    {"SiLu", "x / (1 + expf(-x))"},
    {"Sigmoid", "1 / (1 + expf(-x))"},
    {"Tanh", "tanhf(x)"},
    {"HardSwish", "x * fminf(fmaxf(x + 3, 0), 6) / 6"},
};

static const Element *element_of(const TypeName *type) {
  for (size_t i = 0; i < G_N_ELEMENTS(elements); i++)
    if (type_is(type, elements[i].cutlass)) return &elements[i];
  return NULL;
}

static bool is_collective(const Answer *kernel) { return answer_type(kernel, "problem"); }

static const char *check_collective(const Answer *kernel) {
  const TypeName *mainloop = answer_type(kernel, "mainloop");
  if (!type_is(answer_type(kernel, "problem"), "tuple"))
    return "it is a grouped GEMM, an array of GEMMs or a convolution";
  if (!type_head_matches(mainloop, "^MainloopSm\\d+(TwoStage|CpAsync|Tma)([GU]mma)?(RmemA)?"
                                   "(WarpSpecialized)?(Unpredicated|FP8)?$"))
    return phrase("its mainloop, %s, does more than a dense product", type_head(mainloop));
  return type_is(answer_type(kernel, "a_transform"), "identity") &&
                 type_is(answer_type(kernel, "b_transform"), "identity")
             ? NULL
             : "it transforms its operands";
}

static bool is_plain_iterator(const TypeName *iterator) {
  if (!type_head_matches(iterator, "^PredicatedTile(Access)?Iterator$")) return false;
  // The flag for gathering or scattering comes just before the permutation.
  for (unsigned i = 1; i < iterator->arguments->len; i++)
    if (type_is(type_argument(iterator, i), "NoPermute"))
      return type_is(type_argument(iterator, i - 1), "false");
  return false;
}

static const char *check_structure(const Answer *kernel) {
  const TypeName *type = answer_type(kernel, "kernel");
  if (!g_str_has_prefix(type ? type->name : "", "cutlass::gemm::kernel::") ||
      !type_head_matches(type, "^(Gemm(Universal(Streamk)?|Batched)?|DefaultGemmUniversal)$"))
    return phrase("its kernel, %s, is not a plain GEMM", type_short_text(type));
  if (is_collective(kernel)) return check_collective(kernel);
  if (!answer_type(kernel, "device"))
    return "the kernel alone does not show whether the operator transposes it. Name the operator "
           "in this file, as in `using Gemm = cutlass::gemm::device::Gemm<...>`";
  return is_plain_iterator(answer_type(kernel, "a_iterator")) &&
                 is_plain_iterator(answer_type(kernel, "b_iterator")) &&
                 is_plain_iterator(answer_type(kernel, "d_iterator"))
             ? NULL
             : "it gathers, scatters, interleaves or permutes its operands";
}

static const char *read_operand(const Answer *kernel, const char *name, Operand *operand) {
  const TypeName *type = answer_type(kernel, name);
  const char *layout = (is_collective(kernel) ? answer_stride_layout : answer_layout)(kernel, name);
  *operand = (Operand){element_of(type), !g_strcmp0(layout, "RowMajor"),
                       MAX(answer_number(kernel, phrase("%s_alignment", name)), 1)};
  if (!operand->element)
    return phrase("%c is %s. The types that map are fp16, bf16, fp32 and int8%s",
                  g_ascii_toupper(*name), type ? type_short_text(type) : "of no known type",
                  type_bits(type) == 8 ? ", and gfx942's FP8 has another encoding than NVIDIA's"
                                       : "");
  return operand->row_major || !g_strcmp0(layout, "ColumnMajor")
             ? NULL
             : phrase("%c is neither row-major nor column-major", g_ascii_toupper(*name));
}

static const char *read_operands(const Answer *kernel, Contract *contract) {
  contract->has_c = !type_is(answer_type(kernel, "c"), "void");
  const char *refusal = read_operand(kernel, "a", &contract->a);
  if (!refusal) refusal = read_operand(kernel, "b", &contract->b);
  if (!refusal) refusal = read_operand(kernel, is_collective(kernel) ? "d" : "c", &contract->d);
  contract->c = contract->d;
  if (!refusal && contract->has_c) refusal = read_operand(kernel, "c", &contract->c);
  if (refusal) return refusal;
  const Element *input = contract->a.element;
  if (!g_str_equal(input->hip, contract->b.element->hip)) return "A and B differ in type";
  return input->integer && !g_str_equal(input->hip, "int8_t")
             ? phrase("AMD's matrix instructions do not take %s", input->hip)
             : NULL;
}

static bool has_argument(const TypeName *type, const char *pattern) {
  for (unsigned i = 0; i < type->arguments->len; i++)
    if (type_head_matches(type_argument(type, i), pattern)) return true;
  return false;
}

static const char *read_activation(const TypeName *operation, Contract *contract) {
  const char *name = type_head_matches(operation, "Generic$|EltAct$")
                         ? type_head(type_argument(operation, 0))
                     : type_is(operation, "LinearCombinationRelu") ? "ReLu"
                                                                   : "Identity";
  if (g_str_equal(name, "ReLU")) name = "ReLu"; // CUTLASS's alias of it.
  bool ours = !type_head_matches(operation, "Generic$|EltAct$") ||
              g_str_has_prefix(type_argument(operation, 0)->name, "cutlass::");
  for (size_t i = 0; ours && i < G_N_ELEMENTS(activations); i++) {
    if (!g_str_equal(name, activations[i].name) || (i > 1 && contract->scalar->integer)) continue;
    contract->activation = i ? activations[i].name : NULL;
    contract->activation_code = activations[i].code;
    return NULL;
  }
  return phrase("its activation, %s, has no translation", name);
}

static const char *read_epilogue(const Answer *kernel, Contract *contract) {
  const TypeName *operation = answer_type(kernel, "operation");
  if (!type_head_matches(operation, "^(ScaledAcc|LinearCombination(Relu|Clamp|Generic)?|"
                                    "LinComb(Per(Row|Col)Bias)?(EltAct)?)$") ||
      !g_str_has_prefix(operation->name, "cutlass::") || has_argument(operation, "PerChannel") ||
      (type_is(operation, "LinearCombinationClamp") && !contract->d.element->integer))
    return phrase("its epilogue, %s, is more than alpha, beta, a bias and an activation",
                  operation ? type_head(operation) : "which has no operation");
  if (!has_argument(operation, "^round_to_nearest$")) return "it does not round to the nearest";
  const Element *compute = element_of(answer_type(kernel, "compute"));
  if (!compute || (compute->integer && compute->bytes != 4))
    return "its epilogue computes in a type that does not map";
  contract->scalar = &elements[compute->integer];
  contract->has_alpha = !has_argument(operation, "^Nothing$");
  contract->has_beta = !has_argument(operation, "^NoBetaScaling$");
  contract->has_c &=
      !has_argument(operation, "^(Nothing|OnlyAlphaScaling)$") && !type_is(operation, "ScaledAcc");
  contract->bias_kind = type_head_matches(operation, "PerRow")   ? BIAS_ROW
                        : type_head_matches(operation, "PerCol") ? BIAS_COLUMN
                                                                 : BIAS_NONE;
  contract->bias =
      contract->bias_kind ? element_of(answer_type(kernel, "bias")) : contract->d.element;
  return contract->bias ? read_activation(operation, contract)
                        : "its bias has a type that does not map";
}

const char *contract_read(const Answer *kernel, Contract *contract) {
  *contract = (Contract){0};
  const char *refusal = check_structure(kernel);
  if (!refusal) refusal = read_operands(kernel, contract);
  return refusal ? refusal : read_epilogue(kernel, contract);
}

const char *contract_formula(const Contract *contract) {
  static const char *const biases[] = {"", " + bias[row]", " + bias[column]"};
  const char *sum = phrase("%sA * B%s%s", contract->has_alpha ? "alpha * " : "",
                           !contract->has_c     ? ""
                           : contract->has_beta ? " + beta * C"
                                                : " + C",
                           biases[contract->bias_kind]);
  return contract->activation ? phrase("%s(%s)", contract->activation, sum) : sum;
}
