// A three-point blur. Each block stages 64 elements and one neighbour on each side in shared memory.
gpu.module @kernels {
  gpu.func @blur(%input: memref<?xf32>, %out: memref<?xf32>)
      workgroup(%tile: memref<66xf32, #gpu.address_space<workgroup>>)
      kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c64 = arith.constant 64 : index
    %c66 = arith.constant 66 : index
    %zero = arith.constant 0.0 : f32
    %t = gpu.thread_id x
    %b = gpu.block_id x
    %n = memref.dim %input, %c0 : memref<?xf32>

    scf.for %slot = %t to %c66 step %c64 {
      %from = affine.apply affine_map<(b, slot) -> (b * 64 + slot - 1)>(%b, %slot)
      %inside = arith.cmpi ult, %from, %n : index
      %value = scf.if %inside -> f32 {
        %loaded = memref.load %input[%from] : memref<?xf32>
        scf.yield %loaded : f32
      } else {
        scf.yield %zero : f32
      }
      memref.store %value, %tile[%slot] : memref<66xf32, #gpu.address_space<workgroup>>
    }
    gpu.barrier

    %i = gpu.global_id x
    %has_work = arith.cmpi ult, %i, %n : index
    scf.if %has_work {
      %three = vector.load %tile[%t] : memref<66xf32, #gpu.address_space<workgroup>>, vector<3xf32>
      %sum = vector.reduction <add>, %three : vector<3xf32> into f32
      memref.store %sum, %out[%i] : memref<?xf32>
    }
    gpu.return
  }
}
