// Each of these hosts may pass one pointer twice, or hide a launch, so none may be proved.
// flags: --from-host --entry copies_a_field
// expect: race=unknown
// flags: --from-host --entry copies_a_struct
// expect: race=unknown
// flags: --from-host --entry exchanges
// expect: race=unknown
// flags: --from-host --entry copies_nothing
// expect: race=proved
// flags: --from-host -DDISPATCH
// expect: warning=DISPATCH_TYPES
__global__ void shift(int* out, const int* in) { out[threadIdx.x] = in[threadIdx.x + 1]; }

struct Pair { int *first, *second; long rest[8]; };
void other();

void copies_a_field(Pair* pair) { pair->second = pair->first, other(), shift<<<1, 32>>>(pair->first, pair->second); }
void copies_a_struct(Pair* from, Pair* to) { *to = *from, other(), shift<<<1, 32>>>(from->first, to->first); }
void copies_nothing(Pair* pair) { other(), shift<<<1, 32>>>(pair->first, pair->second); }

void exchanges(Pair* pair, int* data) {
  __atomic_exchange_n(&pair->first, data, __ATOMIC_SEQ_CST);
  shift<<<1, 32>>>(data, pair->first);
}

#ifdef DISPATCH
void dispatches(int* out, int* in) {
  shift<<<1, 32>>>(out, in);
  DISPATCH_TYPES(0, [&] { shift<<<1, 32>>>(out, out); });
}
#endif
