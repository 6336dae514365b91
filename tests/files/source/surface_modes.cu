// What a write left of a surface does depends on its mode.
// flags: --block 32 --grid 1 --kernel dropped
// expect: race=proved not_assuming=clamped
__global__ void dropped(cudaSurfaceObject_t image) {
  surf2Dwrite(1.0f, image, 0, threadIdx.x < 16 ? -1 : (int)threadIdx.x, cudaBoundaryModeZero);
}

// flags: --block 32 --grid 1 --kernel kept
// expect: race=refuted@11
__global__ void kept(cudaSurfaceObject_t image) {
  surf2Dwrite(1.0f, image, 0, threadIdx.x < 16 ? 0 : (int)threadIdx.x, cudaBoundaryModeZero);
}

// flags: --block 32 --grid 1 --kernel clamped
// expect: race=refuted@17
__global__ void clamped(cudaSurfaceObject_t image) {
  surf2Dwrite(1.0f, image, 0, (int)threadIdx.x - 1, cudaBoundaryModeClamp);
}

// flags: --block 32 --grid 1 --kernel inside
// expect: race=proved assuming=clamped
__global__ void inside(cudaSurfaceObject_t image) { surf2Dwrite(1.0f, image, 0, threadIdx.x, cudaBoundaryModeClamp); }
