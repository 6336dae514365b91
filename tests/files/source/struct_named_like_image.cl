// A struct that is passed by value is no image, whatever it is called.
// flags: --block 64 --grid 1 --arg info.stride=1
// expect: race=proved
// flags: --block 64 --grid 1 --arg info.stride=0
// expect: race=refuted@9
typedef struct { int width, stride; } image_info_t;

__kernel void clear(__global int* out, image_info_t info) {
  out[get_local_id(0) * info.stride] = get_local_id(0);
}
