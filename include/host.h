// Enough of the runtime for ordinary host code to parse. None of it is compiled, so its functions take anything.
#pragma once

enum __RADDLE_API(Error) { __RADDLE_API(Success), __RADDLE_API(ErrorInvalidValue), __RADDLE_API(ErrorNotReady) };
enum __RADDLE_API(MemcpyKind) {
  __RADDLE_API(MemcpyHostToHost), __RADDLE_API(MemcpyHostToDevice), __RADDLE_API(MemcpyDeviceToHost),
  __RADDLE_API(MemcpyDeviceToDevice), __RADDLE_API(MemcpyDefault)
};
enum {
  __RADDLE_API(FuncAttributeMaxDynamicSharedMemorySize), __RADDLE_API(DevAttrMultiProcessorCount),
  __RADDLE_API(StreamNonBlocking), __RADDLE_API(HostAllocDefault), __RADDLE_API(EventDisableTiming)
};
typedef __RADDLE_API(Error) __RADDLE_API(Error_t);
typedef struct __raddle_stream *__RADDLE_API(Stream_t);
typedef struct __raddle_event *__RADDLE_API(Event_t);
struct __RADDLE_API(Extent) { size_t width, height, depth; };
struct __RADDLE_API(PitchedPtr) { void *ptr; size_t pitch, xsize, ysize; };
typedef struct {
  char name[256];
  size_t totalGlobalMem, sharedMemPerBlock, sharedMemPerMultiprocessor, totalConstMem;
  int major, minor, warpSize, multiProcessorCount, maxThreadsPerBlock, maxThreadsPerMultiProcessor, regsPerBlock;
  int maxThreadsDim[3], maxGridSize[3], clockRate, memoryClockRate, memoryBusWidth, l2CacheSize, cooperativeLaunch;
} __RADDLE_API(DeviceProp), __RADDLE_API(DeviceProp_t);

const char *__RADDLE_API(GetErrorString)(__RADDLE_API(Error));
const char *__RADDLE_API(GetErrorName)(__RADDLE_API(Error));

// What `<<<...>>>` calls, in one release or another.
#define __RADDLE_CONFIGURE(name) extern "C" __RADDLE_API(Error) name(dim3, dim3, size_t = 0, __RADDLE_API(Stream_t) = 0);
__RADDLE_CONFIGURE(__RADDLE_API(ConfigureCall))
__RADDLE_CONFIGURE(__cudaPushCallConfiguration)
__RADDLE_CONFIGURE(__hipPushCallConfiguration)

#define __RADDLE_HOST(name) template <class... Operands> __RADDLE_API(Error) __RADDLE_API(name)(Operands &&...);
__RADDLE_HOST(Malloc) __RADDLE_HOST(MallocHost) __RADDLE_HOST(MallocManaged) __RADDLE_HOST(MallocPitch)
__RADDLE_HOST(MallocAsync) __RADDLE_HOST(HostAlloc) __RADDLE_HOST(HostMalloc) __RADDLE_HOST(Free)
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
__RADDLE_HOST(LaunchKernel) __RADDLE_HOST(LaunchCooperativeKernel) __RADDLE_HOST(OccupancyMaxPotentialBlockSize)
__RADDLE_HOST(OccupancyMaxActiveBlocksPerMultiprocessor) __RADDLE_HOST(BindTexture) __RADDLE_HOST(UnbindTexture)
