// Enough of the runtime for ordinary host code to parse. Its functions take anything, apart from those that launch.
#pragma once

enum __RADDLE_API(Error) {
  __RADDLE_API(Success), __RADDLE_API(ErrorInvalidValue), __RADDLE_API(ErrorMemoryAllocation), __RADDLE_API(ErrorNotReady)
};
enum __RADDLE_API(MemcpyKind) {
  __RADDLE_API(MemcpyHostToHost), __RADDLE_API(MemcpyHostToDevice), __RADDLE_API(MemcpyDeviceToHost),
  __RADDLE_API(MemcpyDeviceToDevice), __RADDLE_API(MemcpyDefault)
};
enum {
  __RADDLE_API(FuncAttributeMaxDynamicSharedMemorySize), __RADDLE_API(DevAttrMultiProcessorCount),
  __RADDLE_API(StreamNonBlocking), __RADDLE_API(HostAllocDefault), __RADDLE_API(EventDisableTiming),
  __RADDLE_API(FuncAttributePreferredSharedMemoryCarveout), __RADDLE_API(DevAttrCooperativeLaunch),
  __RADDLE_API(DevAttrMaxSharedMemoryPerBlock), __RADDLE_API(DevAttrMaxSharedMemoryPerBlockOptin),
  __RADDLE_API(DevAttrComputeCapabilityMajor), __RADDLE_API(DevAttrComputeCapabilityMinor),
  __RADDLE_API(HostAllocMapped), __RADDLE_API(HostAllocPortable), __RADDLE_API(HostAllocWriteCombined),
  __RADDLE_API(StreamCaptureModeGlobal), __RADDLE_API(StreamCaptureModeRelaxed),
  __RADDLE_API(LaunchAttributeProgrammaticStreamSerialization), __RADDLE_API(LaunchAttributeClusterDimension),
  __RADDLE_API(LaunchAttributeCooperative)
};
typedef __RADDLE_API(Error) __RADDLE_API(Error_t);
typedef struct __raddle_stream *__RADDLE_API(Stream_t);
typedef struct __raddle_event *__RADDLE_API(Event_t);
typedef struct __raddle_graph *__RADDLE_API(Graph_t);
typedef struct __raddle_graph_node *__RADDLE_API(GraphNode_t);
typedef struct __raddle_ready_graph *__RADDLE_API(GraphExec_t);
extern const __RADDLE_API(Stream_t) __RADDLE_API(StreamPerThread);
struct __RADDLE_API(FuncAttributes) {
  size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
  int maxThreadsPerBlock, maxDynamicSharedSizeBytes, numRegs, ptxVersion, binaryVersion;
};
struct __RADDLE_API(LaunchAttribute) {
  int id;
  union { int programmaticStreamSerializationAllowed, cooperative; uint3 clusterDim; } val;
};
struct __RADDLE_API(LaunchConfig_t) {
  dim3 gridDim, blockDim;
  size_t dynamicSmemBytes;
  __RADDLE_API(Stream_t) stream;
  __RADDLE_API(LaunchAttribute) *attrs;
  unsigned numAttrs;
};
struct __RADDLE_API(KernelNodeParams) {
#ifdef __HIP__
  dim3 blockDim;
  void **extra, *func;
  dim3 gridDim;
  void **kernelParams;
  unsigned sharedMemBytes;
#else
  void *func;
  dim3 gridDim, blockDim;
  unsigned sharedMemBytes;
  void **kernelParams, **extra;
#endif
};
struct __RADDLE_API(Extent) { size_t width, height, depth; };
struct __RADDLE_API(PitchedPtr) { void *ptr; size_t pitch, xsize, ysize; };
#ifdef __HIP__
typedef struct hipDeviceProp_t {
#else
typedef struct cudaDeviceProp {
#endif
  char name[256];
  size_t totalGlobalMem, sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor, totalConstMem;
  int major, minor, warpSize, multiProcessorCount, maxThreadsPerBlock, maxThreadsPerMultiProcessor, regsPerBlock;
  int maxThreadsDim[3], maxGridSize[3], clockRate, memoryClockRate, memoryBusWidth, l2CacheSize, cooperativeLaunch;
  size_t memPitch, textureAlignment, texturePitchAlignment, surfaceAlignment, reservedSharedMemPerBlock;
  int deviceOverlap, kernelExecTimeoutEnabled, integrated, canMapHostMemory, computeMode, concurrentKernels, ECCEnabled;
  int pciBusID, pciDeviceID, pciDomainID, tccDriver, asyncEngineCount, unifiedAddressing, managedMemory, isMultiGpuBoard;
  int regsPerMultiprocessor, maxBlocksPerMultiProcessor, persistingL2CacheMaxSize, accessPolicyMaxWindowSize;
  int concurrentManagedAccess, pageableMemoryAccess, streamPrioritiesSupported, memoryPoolsSupported, clusterLaunch;
  int maxTexture1D, maxTexture2D[2], maxTexture3D[3];
  char gcnArchName[256];
} __RADDLE_API(DeviceProp), __RADDLE_API(DeviceProp_t);

const char *__RADDLE_API(GetErrorString)(__RADDLE_API(Error));
const char *__RADDLE_API(GetErrorName)(__RADDLE_API(Error));

// What `<<<...>>>` calls, in one release or another.
#define __RADDLE_CONFIGURE(name) extern "C" __RADDLE_API(Error) name(dim3, dim3, size_t = 0, __RADDLE_API(Stream_t) = 0);
__RADDLE_CONFIGURE(__RADDLE_API(ConfigureCall))
__RADDLE_CONFIGURE(__cudaPushCallConfiguration)
__RADDLE_CONFIGURE(__hipPushCallConfiguration)

#define __RADDLE_LAUNCH(name)                                                                                  \
  extern "C" __RADDLE_API(Error)                                                                               \
      __RADDLE_API(name)(const void *, dim3, dim3, void **, size_t = 0, __RADDLE_API(Stream_t) = 0);           \
  template <class Kernel>                                                                                      \
  __RADDLE_API(Error) __RADDLE_API(name)(Kernel *kernel, dim3 grid, dim3 block, void **arguments,              \
                                         size_t bytes = 0, __RADDLE_API(Stream_t) stream = 0) {                \
    return __RADDLE_API(name)((const void *)kernel, grid, block, arguments, bytes, stream);                    \
  }
__RADDLE_LAUNCH(LaunchKernel) __RADDLE_LAUNCH(LaunchCooperativeKernel)

#define __RADDLE_SET_NODE(name, ...) \
  extern "C" __RADDLE_API(Error) __RADDLE_API(name)(__VA_ARGS__, const __RADDLE_API(KernelNodeParams) *);
__RADDLE_SET_NODE(GraphAddKernelNode, __RADDLE_API(GraphNode_t) *, __RADDLE_API(Graph_t), const __RADDLE_API(GraphNode_t) *, size_t)
__RADDLE_SET_NODE(GraphKernelNodeSetParams, __RADDLE_API(GraphNode_t))
__RADDLE_SET_NODE(GraphExecKernelNodeSetParams, __RADDLE_API(GraphExec_t), __RADDLE_API(GraphNode_t))

template <class... Parameters, class... Arguments>
__RADDLE_API(Error) __RADDLE_API(LaunchKernelEx)(const __RADDLE_API(LaunchConfig_t) *how, void (*kernel)(Parameters...),
                                                 Arguments &&...arguments) {
  return [&](Parameters... converted) {
    void *addresses[] = {(void *)&converted..., nullptr};
    return __RADDLE_API(LaunchKernel)(kernel, how->gridDim, how->blockDim, addresses, how->dynamicSmemBytes, how->stream);
  }(static_cast<Arguments &&>(arguments)...);
}

// The host's half hands each call's pointers and numbers to a function with no body, which may write through them.
// A template needs a body once an operand's type has no linkage, as that of an unnamed enum.
#ifdef __RADDLE_HOST_HALF
template <class T> void *__raddle_operand(T *pointer, int) { return (void *)pointer; }
template <class T> auto __raddle_operand(const T &number, long) -> decltype((long long)number) { return (long long)number; }
// An object may convert to a pointer, as a lambda or a buffer's wrapper does.
template <class T> auto __raddle_object(T &object, int) -> decltype((void *)+object) { return (void *)+object; }
template <class T> int __raddle_object(T &, ...) { return 0; }
template <class T> auto __raddle_operand(const T &object, ...) -> decltype(__raddle_object(const_cast<T &>(object), 0)) {
  return __raddle_object(const_cast<T &>(object), 0);
}
#define __RADDLE_HOST(name)                                                                   \
  extern "C" __RADDLE_API(Error) __raddle_runtime_##name(...);                                \
  template <class... Operands> __RADDLE_API(Error) __RADDLE_API(name)(Operands &&...operands) { \
    return __raddle_runtime_##name(__raddle_operand(operands, 0)...);                         \
  }
#define __RADDLE_ALLOCATE(name)                                                                       \
  extern "C" __RADDLE_API(Error) __raddle_runtime_##name(void **, size_t);                            \
  template <class T, class... Rest> __RADDLE_API(Error) __RADDLE_API(name)(T **to, size_t bytes, Rest &&...) { \
    return __raddle_runtime_##name((void **)to, bytes);                                               \
  }
#else
#define __RADDLE_HOST(name) \
  template <class... Operands> __RADDLE_API(Error) __RADDLE_API(name)(Operands &&...) { return {}; }
#define __RADDLE_ALLOCATE __RADDLE_HOST
#endif
__RADDLE_ALLOCATE(Malloc) __RADDLE_ALLOCATE(MallocManaged) __RADDLE_ALLOCATE(MallocAsync)
__RADDLE_ALLOCATE(MallocHost) __RADDLE_ALLOCATE(HostAlloc) __RADDLE_ALLOCATE(HostMalloc) __RADDLE_HOST(Free)
__RADDLE_HOST(FreeHost) __RADDLE_HOST(FreeAsync) __RADDLE_HOST(HostFree) __RADDLE_HOST(Memcpy)
__RADDLE_HOST(Memcpy2D) __RADDLE_HOST(MemcpyAsync) __RADDLE_HOST(MemcpyToSymbol) __RADDLE_HOST(MemcpyFromSymbol)
__RADDLE_HOST(Memset) __RADDLE_HOST(MemsetAsync) __RADDLE_HOST(MemGetInfo) __RADDLE_HOST(MemPrefetchAsync)
__RADDLE_HOST(GetLastError) __RADDLE_HOST(PeekAtLastError) __RADDLE_HOST(GetDevice) __RADDLE_HOST(SetDevice)
__RADDLE_HOST(GetDeviceCount) __RADDLE_HOST(GetDeviceProperties) __RADDLE_HOST(DeviceGetAttribute)
__RADDLE_HOST(DeviceSynchronize) __RADDLE_HOST(DeviceReset) __RADDLE_HOST(ThreadSynchronize)
__RADDLE_HOST(StreamCreate) __RADDLE_HOST(StreamCreateWithFlags) __RADDLE_HOST(StreamDestroy)
__RADDLE_HOST(StreamSynchronize) __RADDLE_HOST(StreamWaitEvent) __RADDLE_HOST(EventCreate)
__RADDLE_HOST(EventCreateWithFlags) __RADDLE_HOST(EventDestroy) __RADDLE_HOST(EventRecord) __RADDLE_HOST(EventQuery)
__RADDLE_HOST(EventSynchronize) __RADDLE_HOST(EventElapsedTime) __RADDLE_HOST(FuncSetAttribute)
__RADDLE_HOST(OccupancyMaxPotentialBlockSize)
__RADDLE_HOST(OccupancyMaxActiveBlocksPerMultiprocessor) __RADDLE_HOST(BindTexture) __RADDLE_HOST(UnbindTexture)
__RADDLE_HOST(Memcpy2DAsync) __RADDLE_HOST(MemcpyPeerAsync) __RADDLE_HOST(MemAdvise) __RADDLE_HOST(HostRegister)
__RADDLE_HOST(HostUnregister) __RADDLE_HOST(FuncGetAttributes)
__RADDLE_HOST(LaunchHostFunc) __RADDLE_HOST(StreamBeginCapture)
__RADDLE_HOST(StreamEndCapture) __RADDLE_HOST(GraphInstantiate) __RADDLE_HOST(GraphLaunch) __RADDLE_HOST(GraphDestroy)
__RADDLE_HOST(GraphCreate) __RADDLE_HOST(GraphKernelNodeGetParams)
__RADDLE_HOST(GraphExecDestroy) __RADDLE_HOST(ProfilerStart) __RADDLE_HOST(ProfilerStop)
__RADDLE_HOST(StreamQuery) __RADDLE_HOST(GetSymbolAddress) __RADDLE_HOST(GetSymbolSize) __RADDLE_HOST(Memset2D)
__RADDLE_HOST(Malloc3D) __RADDLE_HOST(MemcpyToSymbolAsync) __RADDLE_HOST(StreamCreateWithPriority)
__RADDLE_HOST(MemcpyPeer) __RADDLE_HOST(RuntimeGetVersion) __RADDLE_HOST(DriverGetVersion) __RADDLE_HOST(SetDeviceFlags)

extern "C" __RADDLE_API(Error) __raddle_runtime_MallocPitch(void **, size_t *, size_t, size_t);
template <class T> __RADDLE_API(Error) __RADDLE_API(MallocPitch)(T **to, size_t *pitch, size_t row, size_t rows) {
  return __raddle_runtime_MallocPitch((void **)to, pitch, row, rows);
}

extern "C" __RADDLE_API(Error) __raddle_runtime_HostGetDevicePointer(void **, void *);
template <class T> __RADDLE_API(Error) __RADDLE_API(HostGetDevicePointer)(T **to, const void *host, unsigned) {
  return __raddle_runtime_HostGetDevicePointer((void **)to, (void *)host);
}

#ifndef __HIP__
enum CUresult { CUDA_SUCCESS };
CUresult cuGetErrorString(CUresult, const char **);
#endif
