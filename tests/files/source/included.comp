// flags: --grid 1 -DSHIFT=0
// expect: race=proved
// flags: --grid 1 -DSHIFT=1
// expect: race=refuted@10
// As for glslc, the shader does not ask for the extension behind its include.
#version 450
#include "included.h"

void main() {
  data[gl_LocalInvocationID.x] = data[gl_LocalInvocationID.x + SHIFT];
}
