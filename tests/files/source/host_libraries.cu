// flags: --block 64 --grid 1 --kernel fill<1>
// expect: race=proved
// flags: --block 64 --grid 1 --kernel fill<2>
// expect: race=refuted@13
// flags: --block 64 --grid 1 --kernel fill<3>
// expect: race=refuted@13
// flags: --block 64 --grid 1 --kernel copy
// expect: race=proved
// Every kernel is a template that only broken host code instantiates.
#include <absent/profiler.h>
#include "absent_network.h"

template <int N> __global__ void fill(int *out) { out[threadIdx.x / N] = threadIdx.x; }
template <class T> __global__ void copy(T *to, const T *from) { to[threadIdx.x] = from[threadIdx.x]; }

struct Context {
  netComm_t comm;
  absent::vector<float> weights;
};
static netHandle_t handle = NET_NO_HANDLE;

netStatus_t run(Context &context, netStream_t stream, int *out, float *data) {
  absent::Range range("run");
  int blocks = context.weights.size<int>(0);
  switch (netPoll(&context.comm, sizeof(netEvent_t))) {
    case NET_READY: fill<1><<<blocks, 64, 0, stream>>>(out); break;
    default: NET_CHECK(netLaunch((void *)fill<2>, handle));
  }
  netNode_t node = {0};
  node.template set<0>((void *)fill<3>);
  for (auto peer : netPeers(context.comm)) copy<<<peer.rank<0>(), 64>>>(data, data + 64);
  return NET_OK;
}
