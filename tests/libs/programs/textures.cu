// Textures and surfaces: each shape, format, filter and address mode, at coordinates inside and
// outside. Texels have few bits, so that a filtered result is exact whatever the precision of its
// sum.
#include "harness.cuh"
#include <cmath>
#include <vector>

constexpr int samples = 256;
enum Fetch { element, line, flat, solid, lines, flats, cube, cubes, gathered, by_level };

template <class T>
__global__ void sample(cudaTextureObject_t t, Fetch how, const float4 *at, T *out) {
  const float4 p = at[threadIdx.x];
  const int layer = threadIdx.x % 4;
  T &result = out[threadIdx.x];
  if (how == element) result = tex1Dfetch<T>(t, int(threadIdx.x) - 3);
  if (how == flat) tex2D(&result, t, p.x, p.y);
  if constexpr (std::is_same<T, float4>::value) {
    if (how == line) result = tex1D<T>(t, p.x);
    if (how == solid) result = tex3D<T>(t, p.x, p.y, p.z);
    if (how == lines) result = tex1DLayered<T>(t, p.x, layer);
    if (how == flats) result = tex2DLayered<T>(t, p.x, p.y, layer);
    if (how == cube) result = texCubemap<T>(t, p.x - 0.4f, p.y - 0.4f, p.z - 0.4f);
    if (how == cubes)
      result = texCubemapLayered<T>(t, p.x - 0.4f, p.y - 0.4f, p.z - 0.4f, layer % 2);
    if (how == gathered) result = tex2Dgather<T>(t, p.x, p.y, 2);
    if (how == by_level) result = tex2DLod<T>(t, p.x, p.y, p.w);
  }
}

struct Format {
  const char *name;
  int bits;
  cudaChannelFormatKind kind;
  int channels;

  cudaChannelFormatDesc describe() const {
    const int later = channels > 2 ? bits : 0;
    return cudaCreateChannelDesc(bits, channels > 1 ? bits : 0, later, later, kind);
  }
  size_t bytes() const { return bits / 8 * channels; }

  std::vector<unsigned char> texels(size_t count) const {
    std::vector<unsigned char> data(count * bytes());
    for (size_t i = 0; i < count * channels; i++) {
      unsigned word = mix(i + count);
      const float small = int(word % 512) - 200;
      if (kind == cudaChannelFormatKindFloat && bits == 32) memcpy(&word, &small, 4);
      if (kind == cudaChannelFormatKindFloat && bits == 16) word = 0x4000 | (word & 0x87c0);
      memcpy(&data[i * bits / 8], &word, bits / 8);
    }
    return data;
  }
};

const Format f32 = {"f32", 32, cudaChannelFormatKindFloat, 4};
float4 *points, *results;

void fill(cudaArray_t array, const Format &format) {
  cudaExtent size;
  CHECK(cudaArrayGetInfo(nullptr, &size, nullptr, array));
  size.height += !size.height;
  size.depth += !size.depth;
  auto texels = format.texels(size.width * size.height * size.depth);
  cudaMemcpy3DParms copy = {};
  copy.srcPtr =
      make_cudaPitchedPtr(texels.data(), size.width * format.bytes(), size.width, size.height);
  copy.dstArray = array;
  copy.extent = size;
  copy.kind = cudaMemcpyHostToDevice;
  CHECK(cudaMemcpy3D(&copy));
}

cudaResourceDesc array_of(const Format &format, cudaExtent size, unsigned flags = 0) {
  cudaResourceDesc resource = {};
  const cudaChannelFormatDesc channels = format.describe();
  CHECK(cudaMalloc3DArray(&resource.res.array.array, &channels, size, flags));
  fill(resource.res.array.array, format);
  return resource;
}

cudaTextureDesc sampler(bool linear, bool normalised, int mode, bool as_fraction = false) {
  cudaTextureDesc desc = {};
  for (auto &axis : desc.addressMode) axis = cudaTextureAddressMode(mode);
  desc.filterMode = linear ? cudaFilterModeLinear : cudaFilterModePoint;
  desc.normalizedCoords = normalised;
  desc.readMode = as_fraction ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
  return desc;
}

template <class T = float4>
void run(const cudaResourceDesc &resource, const cudaTextureDesc &desc, Fetch how) {
  const float scale = desc.normalizedCoords ? 1 : 9;
  for (int i = 0; i < samples; i++) {
    const float grain = i % 4 == 0 ? 16 : i % 4 == 1 ? 512 : 65521;
    const auto draw = [&](int axis) { return mix(4 * i + axis) % int(3 * grain * scale) / grain; };
    points[i] = make_float4(draw(0) - scale, draw(1) - scale, draw(2) - scale, draw(3) - 0.25f);
  }
  cudaTextureObject_t texture = 0;
  if (cudaCreateTextureObject(&texture, &resource, &desc, nullptr) != cudaSuccess) {
    printf(" refused");
    (void)cudaGetLastError();
    return;
  }
  sample<<<1, samples>>>(texture, how, points, reinterpret_cast<T *>(results));
  printf(" %08x", digest(reinterpret_cast<T *>(results), samples));
  CHECK(cudaDestroyTextureObject(texture));
}

void every_mode(const char *label, const cudaResourceDesc &resource, Fetch how) {
  for (int setting = 0; setting < 4; setting++) {
    printf("%s %s %s", label, setting & 1 ? "linear" : "point", setting & 2 ? "unit" : "texel");
    for (int mode = 0; mode < 4; mode++)
      run(resource, sampler(setting & 1, setting & 2, mode), how);
    printf("\n");
  }
}

template <class T> void test_format(const Format &format) {
  const cudaResourceDesc array = array_of(format, make_cudaExtent(11, 7, 0));
  cudaResourceDesc memory = {};
  const auto texels = format.texels(200);
  memory.resType = cudaResourceTypeLinear;
  memory.res.linear.desc = format.describe();
  memory.res.linear.sizeInBytes = texels.size();
  CHECK(cudaMalloc(&memory.res.linear.devPtr, texels.size()));
  CHECK(cudaMemcpy(memory.res.linear.devPtr, texels.data(), texels.size(), cudaMemcpyHostToDevice));

  printf("%sx%d", format.name, format.channels);
  for (bool as_fraction : {false, true}) {
    const auto go = as_fraction ? run<float4> : run<T>;
    go(memory, sampler(false, false, cudaAddressModeClamp, as_fraction), element);
    go(array, sampler(false, false, cudaAddressModeClamp, as_fraction), flat);
    cudaTextureDesc border = sampler(false, false, cudaAddressModeBorder, as_fraction);
    go(array, border, flat);
    for (int c = 0; c < 4; c++) border.borderColor[c] = 0.3f * c + 0.25f;
    if (as_fraction || format.bits == 32) go(array, border, flat);
    // The filter's rounding of signed bytes is approximate.
    if (format.bits != 8 || format.kind != cudaChannelFormatKindSigned)
      go(array, sampler(true, false, cudaAddressModeClamp, as_fraction), flat);
  }
  printf("\n");
  CHECK(cudaFreeArray(array.res.array.array));
}

void test_pitched() {
  cudaResourceDesc resource = {};
  auto &pitched = resource.res.pitch2D;
  resource.resType = cudaResourceTypePitch2D;
  pitched.desc = cudaCreateChannelDesc<float4>();
  pitched.width = 10;
  pitched.height = 6;
  CHECK(cudaMallocPitch(&pitched.devPtr, &pitched.pitchInBytes, 160, 6));
  CHECK(cudaMemcpy2D(pitched.devPtr, pitched.pitchInBytes, f32.texels(60).data(), 160, 160, 6,
                     cudaMemcpyHostToDevice));
  every_mode("pitched", resource, flat);
}

void test_mipmap() {
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeMipmappedArray;
  const cudaChannelFormatDesc channels = f32.describe();
  CHECK(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &channels, make_cudaExtent(12, 8, 0),
                                 4));
  for (int level = 0; level < 4; level++) {
    cudaArray_t array;
    CHECK(cudaGetMipmappedArrayLevel(&array, resource.res.mipmap.mipmap, level));
    fill(array, f32);
  }
  printf("mipmap");
  for (int setting = 0; setting < 5; setting++) {
    cudaTextureDesc desc = sampler(setting == 1, setting != 4, cudaAddressModeWrap);
    desc.mipmapFilterMode = setting == 2 ? cudaFilterModeLinear : cudaFilterModePoint;
    desc.maxMipmapLevelClamp = setting == 3 ? 1 : 3;
    run(resource, desc, by_level);
  }
  printf("\n");
  CHECK(cudaFreeMipmappedArray(resource.res.mipmap.mipmap));
}

__global__ void paint(cudaSurfaceObject_t sheet, cudaSurfaceObject_t volume, float4 *out) {
  const int x = threadIdx.x % 16 - 2, y = threadIdx.x / 16 - 2;
  const float4 near = surf3Dread<float4>(volume, 16 * x, y, x % 5, cudaBoundaryModeClamp);
  surf2Dread(&out[threadIdx.x], sheet, 16 * x, y, cudaBoundaryModeZero);
  out[threadIdx.x].x += near.y;
  __syncthreads();
  surf2Dwrite(near, sheet, 16 * x, y, cudaBoundaryModeZero);
}

void test_surfaces() {
  const cudaResourceDesc sheet = array_of(f32, make_cudaExtent(9, 8, 0), cudaArraySurfaceLoadStore);
  const cudaResourceDesc volume =
      array_of(f32, make_cudaExtent(7, 6, 3), cudaArraySurfaceLoadStore);
  cudaSurfaceObject_t surfaces[2];
  CHECK(cudaCreateSurfaceObject(&surfaces[0], &sheet));
  CHECK(cudaCreateSurfaceObject(&surfaces[1], &volume));
  paint<<<1, samples>>>(surfaces[0], surfaces[1], results);
  report("surface reads", results, samples);
  cudaResourceDesc found;
  CHECK(cudaGetSurfaceObjectResourceDesc(&found, surfaces[0]));
  const cudaArray_t array = found.res.array.array;
  CHECK(cudaMemcpy2DFromArray(results, 160, array, 0, 0, 144, 8, cudaMemcpyDefault));
  report("surface writes", results, samples);
  for (cudaSurfaceObject_t surface : surfaces) CHECK(cudaDestroySurfaceObject(surface));
}

int main() {
  points = buffer<float4>(samples);
  results = buffer<float4>(samples);
  every_mode("1-D", array_of(f32, make_cudaExtent(13, 0, 0)), line);
  every_mode("wide", array_of(f32, make_cudaExtent(50001, 0, 0)), line);
  every_mode("2-D", array_of(f32, make_cudaExtent(13, 7, 0)), flat);
  every_mode("3-D", array_of(f32, make_cudaExtent(9, 7, 5)), solid);
  every_mode("1-D layers", array_of(f32, make_cudaExtent(9, 0, 3), cudaArrayLayered), lines);
  every_mode("2-D layers", array_of(f32, make_cudaExtent(9, 7, 3), cudaArrayLayered), flats);
  every_mode("gather", array_of(f32, make_cudaExtent(9, 7, 0), cudaArrayTextureGather), gathered);
  test_pitched();

  printf("cubes");
  const unsigned layered_cube = cudaArrayCubemap | cudaArrayLayered;
  for (bool linear : {false, true}) {
    const cudaTextureDesc desc = sampler(linear, true, cudaAddressModeClamp);
    run(array_of(f32, make_cudaExtent(5, 5, 6), cudaArrayCubemap), desc, cube);
    run(array_of(f32, make_cudaExtent(5, 5, 12), layered_cube), desc, cubes);
  }
  printf("\n");
  test_mipmap();

  test_format<float>({"f32", 32, cudaChannelFormatKindFloat, 1});
  test_format<float4>({"f32", 32, cudaChannelFormatKindFloat, 2});
  test_format<float4>({"f16", 16, cudaChannelFormatKindFloat, 4});
  test_format<uchar4>({"u8", 8, cudaChannelFormatKindUnsigned, 4});
  test_format<int>({"s8", 8, cudaChannelFormatKindSigned, 1});
  test_format<uchar4>({"u16", 16, cudaChannelFormatKindUnsigned, 2});
  test_format<short2>({"s16", 16, cudaChannelFormatKindSigned, 2});
  test_format<int>({"s32", 32, cudaChannelFormatKindSigned, 1});
  test_surfaces();
}
