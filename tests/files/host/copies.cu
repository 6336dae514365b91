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

// flags: --from-host --entry copies_afterwards
// expect: race=proved
// flags: --from-host --entry copies_for_the_next_round
// expect: race=unknown
void copies_afterwards(Pair* pair) { shift<<<1, 32>>>(pair->first, pair->second), pair->second = pair->first; }

void copies_for_the_next_round(Pair* pair, int n) {
#pragma nounroll
  for (int i = 0; i < n; i++) other(), shift<<<1, 32>>>(pair->first, pair->second), pair->second = pair->first;
}

// flags: --from-host --entry stores_an_integer
// expect: race=unknown
// flags: --from-host --entry stores_a_variable
// expect: race=unknown
int arena[100];
void stores_an_integer(Pair* pair, long at) { pair->first = pair->second = (int*)at, other(), shift<<<1, 32>>>(pair->first, pair->second); }
void stores_a_variable(Pair* pair) { pair->first = pair->second = arena, other(), shift<<<1, 32>>>(pair->first, pair->second); }
