// What is not understood is an arbitrary value if it cannot reach memory or synchronise, and is named otherwise.
// flags: --kernel value --block 4 --grid 1
// expect: race=proved bounds=proved
// flags: --kernel index --block 4 --grid 1
// expect: race=unknown
// flags: --kernel memory --block 4 --grid 1
// expect: race=unknown reason=acme.fill
// flags: --kernel effect --block 4 --grid 1
// expect: divergence=unknown reason=acme.meet
// flags: --kernel region --block 4 --grid 1
// expect: race=unknown reason=acme.twice
// flags: --kernel external --block 4 --grid 1
// expect: race=unknown reason=elsewhere
gpu.module @kernels {
  func.func private @elsewhere() -> i32

  gpu.func @value(%out: memref<4xf32>, %x: f32) kernel {
    %t = gpu.thread_id x
    %y = acme.blend <fast> %x with [%x] : f32
    memref.store %y, %out[%t] : memref<4xf32>
    gpu.return
  }

  gpu.func @index(%out: memref<4xf32>, %x: f32) kernel {
    %t = "acme.rank"() : () -> index
    memref.store %x, %out[%t] : memref<4xf32>
    gpu.return
  }

  gpu.func @memory(%out: memref<4xf32>) kernel {
    %n = "acme.fill"(%out) : (memref<4xf32>) -> i32
    gpu.return
  }

  gpu.func @effect() kernel {
    acme.meet
    gpu.return
  }

  gpu.func @region(%out: memref<4xindex>) kernel {
    acme.twice %i {
      memref.store %i, %out[%i] : memref<4xindex>
    }
    gpu.return
  }

  gpu.func @external() kernel {
    %n = func.call @elsewhere() : () -> i32
    gpu.return
  }
}
