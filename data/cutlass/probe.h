// Included first when waveport compiles a CUTLASS file, to have the compiler say what the templates
// resolve to. Each answer is lines of KEY=TYPE. It is packed into the arguments of a template that
// draws a warning, because warnings are printed even when the file has errors.
#pragma once
#include <type_traits>
#include <utility>

namespace waveport_probe {

using Word = unsigned long long;
template <Word...> struct Answer {};
template <long long> struct Number {};

struct Base {
  virtual void hidden();
};
template <class T> struct Warn : Base {
  void hidden(T);
};

// Unlike a diagnostic, this spells a type with none of its aliases.
template <class T> __host__ __device__ constexpr const char *spelling() {
  return __PRETTY_FUNCTION__;
}

template <class T> __host__ __device__ constexpr Word hash() {
  Word sum = 0;
  for (const char *c = spelling<T>(); *c; c++) sum = (sum ^ *c) * 1099511628211ULL;
  return sum >> 2;
}

struct Text {
  static constexpr int capacity = 1024;
  Word words[capacity] = {};
  int size = 0;

  __host__ __device__ constexpr void put(char c) {
    if (size < 8 * capacity) words[size / 8] |= Word((unsigned char)c) << size % 8 * 8, size++;
  }

  // Leaves out template arguments that nest deeper than `most`.
  __host__ __device__ constexpr void add(const char *key, const char *type, int most) {
    while (*key) put(*key++);
    while (*type != '=') type++;
    for (int depth = 0; type[1] && (most || *type != '<'); type++) {
      depth += *type == '<';
      if (depth <= most) put(*type);
      depth -= *type == '>';
    }
    put('\n');
  }
};

template <class Question, size_t... I>
__host__ __device__ constexpr bool pack(std::index_sequence<I...>) {
  return sizeof(Warn<Answer<Question::text.words[I]...>>);
}
template <class Question> __host__ __device__ constexpr bool answer() {
  return pack<Question>(std::make_index_sequence<(Question::text.size + 7) / 8>{});
}

// D is a device-level operator, or the kernel again if there is none, and K is its kernel. A fact
// that does not compile is left out, and of two with one key the first counts.
template <int Row, class D, class K, class = void> struct Fact {
  __host__ __device__ static constexpr void add(Text &) {}
};
#define WAVEPORT_TYPE(key, depth, ...)                                                             \
  template <class D, class K> struct Fact<__LINE__, D, K, std::void_t<__VA_ARGS__>> {              \
    __host__ __device__ static constexpr void add(Text &text) {                                    \
      text.add(#key, spelling<__VA_ARGS__>(), depth);                                              \
    }                                                                                              \
  };
#define WAVEPORT_NUMBER(key, ...) WAVEPORT_TYPE(key, 1, Number<(long long)(__VA_ARGS__)>)

template <class K> using Loop = typename K::CollectiveMainloop;
template <class K> using End = typename K::CollectiveEpilogue;
template <class K> using Block = typename K::Mma;
template <class K> using Warp = typename Block<K>::Policy::Operator;
template <class K> using Output = typename K::Epilogue::OutputTileIterator;
template <class Tag> using IfAda = std::enable_if_t<Tag::kMinComputeCapability == 89, Tag>;

WAVEPORT_NUMBER(id, hash<K>())
WAVEPORT_TYPE(device, 0, std::enable_if_t<!std::is_same_v<D, K>, D>)
WAVEPORT_TYPE(device_arguments, 1, std::enable_if_t<!std::is_same_v<D, K>, D>)
WAVEPORT_TYPE(kernel, 0, K)
WAVEPORT_NUMBER(shared, sizeof(typename K::SharedStorage))
WAVEPORT_NUMBER(threads, K::MaxThreadsPerBlock)
WAVEPORT_NUMBER(threads, K::kThreadCount)

WAVEPORT_TYPE(a, 2, typename D::ElementA)
WAVEPORT_TYPE(b, 2, typename D::ElementB)
WAVEPORT_TYPE(c, 2, typename End<K>::ElementC)
WAVEPORT_TYPE(c, 2, typename D::ElementC)
WAVEPORT_TYPE(d, 2, typename End<K>::ElementD)
WAVEPORT_TYPE(a_layout, 2, typename D::LayoutA)
WAVEPORT_TYPE(b_layout, 2, typename D::LayoutB)
WAVEPORT_TYPE(c_layout, 2, typename D::LayoutC)
WAVEPORT_TYPE(d_layout, 2, typename D::LayoutD)
WAVEPORT_NUMBER(a_alignment, D::kAlignmentA)
WAVEPORT_NUMBER(b_alignment, D::kAlignmentB)
WAVEPORT_NUMBER(c_alignment, D::kAlignmentC)
WAVEPORT_NUMBER(d_alignment, D::kAlignmentD)
WAVEPORT_TYPE(arch, 0, IfAda<typename Warp<K>::ArchTag>) // Its FP8 runs in Sm80's mainloop.
WAVEPORT_TYPE(arch, 0, typename K::ArchTag)
WAVEPORT_TYPE(arch, 0, typename D::ArchTag)

// The 3.x API.
WAVEPORT_TYPE(a, 2, typename Loop<K>::ElementA)
WAVEPORT_TYPE(b, 2, typename Loop<K>::ElementB)
WAVEPORT_TYPE(a_stride, 3, typename Loop<K>::StrideA)
WAVEPORT_TYPE(b_stride, 3, typename Loop<K>::StrideB)
WAVEPORT_TYPE(c_stride, 3, typename End<K>::StrideC)
WAVEPORT_TYPE(d_stride, 3, typename End<K>::StrideD)
WAVEPORT_TYPE(a_transform, 0, typename Loop<K>::TransformA)
WAVEPORT_TYPE(b_transform, 0, typename Loop<K>::TransformB)
WAVEPORT_TYPE(scale, 2, typename Loop<K>::ElementSF)
WAVEPORT_TYPE(scale, 2, typename Loop<K>::ElementScale)
WAVEPORT_TYPE(scale, 2, typename Loop<K>::ElementBlockScale)
WAVEPORT_NUMBER(scale_span, Loop<K>::SFVecSize)
WAVEPORT_TYPE(accumulator, 2, typename Loop<K>::ElementAccumulator)
WAVEPORT_TYPE(problem, 2, typename K::ProblemShape)
WAVEPORT_TYPE(tile, 3, typename Loop<K>::TileShape)
WAVEPORT_TYPE(block_tile, 3, typename K::CtaShape_MNK)
WAVEPORT_TYPE(cluster, 2, typename Loop<K>::DispatchPolicy::ClusterShape)
WAVEPORT_NUMBER(stages, Loop<K>::DispatchPolicy::Stages)
WAVEPORT_NUMBER(stages, Loop<K>::DispatchPolicy::Load2TransformPipelineStageCount)
WAVEPORT_TYPE(mainloop, 0, typename Loop<K>::DispatchPolicy)
WAVEPORT_TYPE(schedule, 0, typename Loop<K>::DispatchPolicy::Schedule)
WAVEPORT_TYPE(scheduler, 0, typename K::TileScheduler)
WAVEPORT_TYPE(mma, 4, typename Loop<K>::TiledMma::Atom)
WAVEPORT_TYPE(instruction, 2, typename Loop<K>::TiledMma::AtomShape_MNK)
WAVEPORT_TYPE(atoms, 4, typename Loop<K>::TiledMma::ThrLayoutVMNK)
WAVEPORT_TYPE(a_copy, 3, typename Loop<K>::GmemTiledCopyA)
WAVEPORT_TYPE(b_copy, 3, typename Loop<K>::GmemTiledCopyB)
WAVEPORT_TYPE(a_shared_copy, 2, typename Loop<K>::SmemCopyAtomA)
WAVEPORT_TYPE(b_shared_copy, 2, typename Loop<K>::SmemCopyAtomB)
WAVEPORT_TYPE(a_shared, 6, typename Loop<K>::SmemLayoutAtomA)
WAVEPORT_TYPE(b_shared, 6, typename Loop<K>::SmemLayoutAtomB)
WAVEPORT_NUMBER(mainloop_shared, sizeof(typename Loop<K>::SharedStorage))
WAVEPORT_TYPE(epilogue, 1, typename End<K>::DispatchPolicy)
WAVEPORT_TYPE(epilogue, 0, End<K>)
WAVEPORT_TYPE(epilogue_tile, 4, typename End<K>::EpilogueTile)
WAVEPORT_TYPE(d_copy, 1, typename End<K>::CopyOpS2G)
WAVEPORT_TYPE(d_shared_copy, 1, typename End<K>::CopyOpR2S)
WAVEPORT_TYPE(operation, 1, typename End<K>::FusionCallbacks::Operation)
WAVEPORT_TYPE(operation, 0, typename End<K>::FusionCallbacks)
WAVEPORT_TYPE(operation, 1, typename End<K>::ThreadEpilogueOp)
WAVEPORT_TYPE(compute, 1, typename End<K>::ThreadEpilogueOp::ElementCompute)
WAVEPORT_TYPE(bias, 1, typename End<K>::ThreadEpilogueOp::ElementBias)

// The 2.x API.
WAVEPORT_TYPE(a, 2, typename Block<K>::IteratorA::Element)
WAVEPORT_TYPE(b, 2, typename Block<K>::IteratorB::Element)
WAVEPORT_TYPE(c, 2, typename Output<K>::Element)
WAVEPORT_TYPE(a_layout, 2, typename Block<K>::IteratorA::Layout)
WAVEPORT_TYPE(b_layout, 2, typename Block<K>::IteratorB::Layout)
WAVEPORT_TYPE(c_layout, 2, typename Output<K>::Layout)
WAVEPORT_NUMBER(a_alignment, Block<K>::IteratorA::AccessType::kElements)
WAVEPORT_NUMBER(b_alignment, Block<K>::IteratorB::AccessType::kElements)
WAVEPORT_NUMBER(c_alignment, Output<K>::kElementsPerAccess)
WAVEPORT_TYPE(arch, 0, typename Block<K>::ArchTag)
WAVEPORT_TYPE(accumulator, 2, typename Block<K>::ElementC)
WAVEPORT_TYPE(tile, 1, typename Block<K>::Shape)
WAVEPORT_TYPE(warp, 1, typename Warp<K>::Shape)
WAVEPORT_TYPE(instruction, 1, typename Warp<K>::InstructionShape)
WAVEPORT_TYPE(instruction, 1, typename D::InstructionShape)
WAVEPORT_TYPE(operator_class, 0, typename Warp<K>::OperatorClass)
WAVEPORT_TYPE(math, 0, typename Warp<K>::MathOperator)
WAVEPORT_TYPE(mma, 2, typename Warp<K>::ArchMmaOperator)
WAVEPORT_NUMBER(stages, Block<K>::kStages)
WAVEPORT_TYPE(mainloop, 0, Block<K>)
WAVEPORT_TYPE(scheduler, 1, typename K::ThreadblockSwizzle)
WAVEPORT_NUMBER(async_copies, Block<K>::kCacheOpA)
WAVEPORT_TYPE(a_shared, 1, typename Warp<K>::LayoutA)
WAVEPORT_TYPE(b_shared, 1, typename Warp<K>::LayoutB)
WAVEPORT_NUMBER(mainloop_shared, sizeof(typename Block<K>::SharedStorage))
WAVEPORT_TYPE(epilogue, 0, typename K::Epilogue)
WAVEPORT_TYPE(operation, 1, typename K::Epilogue::OutputOp)
WAVEPORT_TYPE(compute, 1, typename K::Epilogue::OutputOp::ElementCompute)
WAVEPORT_TYPE(a_iterator, 1, typename Block<K>::IteratorA)
WAVEPORT_TYPE(b_iterator, 1, typename Block<K>::IteratorB)
WAVEPORT_TYPE(d_iterator, 1, Output<K>)
constexpr int rows = __LINE__;

template <int Site, class D, class K, int... Row>
__host__ __device__ constexpr Text gather(std::integer_sequence<int, Row...>) {
  Text text;
  text.add("site", spelling<Number<Site>>(), 1);
  (Fact<Row, D, K>::add(text), ...);
  return text;
}
template <int Site, class D, class K> struct Description {
  static constexpr Text text = gather<Site, D, K>(std::make_integer_sequence<int, rows>{});
};

// CUTLASS's kernel templates get this as one more argument, so their symbols show which is which.
template <class K> constexpr Word kernel_id = answer<Description<-1, K, K>>() ? hash<K>() : 0;

// launch.h specialises it to instantiate the kernel.
template <class K, class = void> struct Launcher {
  static constexpr bool launch() { return true; }
};

template <class K> using IfKernel = std::enable_if_t<sizeof(typename K::Params) != 0, K> *;
template <class D> IfKernel<typename D::GemmKernel> kernel_of(int, int);
template <class D> IfKernel<typename D::ConvKernel> kernel_of(int, long);
template <class D> IfKernel<typename D::UnderlyingKernel> kernel_of(int, ...);
template <class D, class = Loop<D>> IfKernel<D> kernel_of(long, ...);
template <class D> void *kernel_of(...);

// Follows an alias that may name an operator.
template <int Site, class D> __host__ __device__ constexpr bool describe() {
  using K = std::remove_pointer_t<decltype(kernel_of<D>(0, 0))>;
  if constexpr (std::is_void_v<K>)
    return true;
  else
    return answer<Description<Site, D, K>>() && sizeof(decltype(Launcher<K>::launch()));
}

template <int Site, class T> __host__ __device__ constexpr Text spell() {
  Text text;
  text.add("site", spelling<Number<Site>>(), 1);
  text.add("request", spelling<T>(), 6);
  return text;
}
template <int Site, class T> struct Request {
  static constexpr Text text = spell<Site, T>();
};

// Gives a template's arguments before anything instantiates it.
template <int Site, class T> __host__ __device__ constexpr bool request() {
  return answer<Request<Site, T>>();
}

} // namespace waveport_probe
