// flags: --kernel switches --block 4 --grid 1
// expect: race=proved bounds=proved
// flags: --kernel switches --block 5 --grid 1
// expect: race=refuted@40
// flags: --kernel swap --block 1 --grid 1 --arg n=3
// expect: bounds=proved
// flags: --kernel swap --block 1 --grid 1 --arg n=4
// expect: bounds=refuted@52
// flags: --kernel triangle --block 8 --grid 1
// expect: race=proved bounds=proved
// flags: --kernel early_return --block 16 --grid 1
// expect: divergence=proved
// flags: --kernel early_return --block 17 --grid 1
// expect: divergence=refuted@78
// flags: --kernel total --block 1 --grid 1
// expect: bounds=refuted@102
gpu.module @kernels {
  gpu.func @switches(%out: memref<4xi32>) kernel {
    %t = gpu.thread_id x
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %first = scf.index_switch %t -> index
    case 0 {
      scf.yield %c3 : index
    }
    case 1 {
      scf.yield %c2 : index
    }
    default {
      scf.yield %c0 : index
    }
    %flag = arith.index_cast %t : index to i32
    cf.switch %flag : i32, [
      default: ^write(%first : index),
      2: ^write(%c1 : index)
    ]
  ^write(%slot: index):
    memref.store %flag, %out[%slot] : memref<4xi32>
    gpu.return
  }

  // The arguments of a block take their values at once.
  gpu.func @swap(%out: memref<1xi32>, %n: i32) kernel {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    cf.br ^head(%zero, %c1, %c0 : i32, index, index)
  ^done:
    memref.store %i, %out[%a] : memref<1xi32>
    gpu.return
  ^head(%i: i32, %a: index, %b: index):
    %next = arith.addi %i, %one : i32
    %more = arith.cmpi slt, %i, %n : i32
    cf.cond_br %more, ^head(%next, %b, %a : i32, index, index), ^done
  }

  gpu.func @triangle(%a: memref<8x8xf32>) kernel {
    %t = gpu.thread_id x
    affine.for %j = 0 to min affine_map<()[s0] -> (s0 + 4, 8)>()[%t] {
      affine.if affine_set<(d0)[s0] : (s0 - d0 - 1 >= 0)>(%j)[%t] {
        %v = affine.load %a[%j, symbol(%t)] : memref<8x8xf32>
        affine.store %v, %a[symbol(%t), %j] : memref<8x8xf32>
      }
    }
    gpu.return
  }

  func.func private @wait_below(%limit: index) {
    %t = gpu.thread_id x
    %past = arith.cmpi uge, %t, %limit : index
    cf.cond_br %past, ^leave, ^wait
  ^leave:
    return
  ^wait:
    gpu.barrier
    return
  }

  gpu.func @early_return() kernel {
    %c16 = arith.constant 16 : index
    func.call @wait_below(%c16) : (index) -> ()
    gpu.return
  }

  gpu.func @total(%out: memref<6xindex>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %sum = scf.parallel (%i) = (%c0) to (%c4) step (%c1) init (%c0) -> index {
      scf.reduce(%i : index) {
      ^bb0(%x: index, %y: index):
        %z = arith.addi %x, %y : index
        scf.reduce.return %z : index
      }
    }
    affine.parallel (%i, %j) = (0, 0) to (2, 3) {
      affine.store %sum, %out[%i * 3 + %j] : memref<6xindex>
    }
    memref.store %sum, %out[%sum] : memref<6xindex>
    gpu.return
  }
}
