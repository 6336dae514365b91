// Each assertion holds only if the operations before it mean what MLIR says.
// flags: --kernel division --arg x=-7 --block 1 --grid 1
// expect: assert=proved
// flags: --kernel division --arg x=-8 --block 1 --grid 1
// expect: assert=refuted@15
// flags: --kernel digits --block 60 --grid 1
// expect: assert=proved
// flags: --kernel widths --block 1 --grid 1 --arg x=200
// expect: assert=proved
// flags: --kernel widths --block 1 --grid 1 --arg x=100
// expect: assert=refuted@15
gpu.module @kernels {
  func.func private @expect(%found: index, %wanted: index) {
    %same = index.cmp eq(%found, %wanted)
    cf.assert %same, "wrong value"
    return
  }

  gpu.func @division(%x: index) kernel {
    %c2 = index.constant 2
    %c1 = arith.constant 1 : index
    %m2 = arith.constant -2 : index
    %m3 = arith.constant -3 : index
    %m4 = arith.constant -4 : index
    %floor = arith.floordivsi %x, %c2 : index
    func.call @expect(%floor, %m4) : (index, index) -> ()
    %ceil = index.ceildivs %x, %c2
    func.call @expect(%ceil, %m3) : (index, index) -> ()
    %shift = affine.apply affine_map<()[s0] -> (s0 floordiv 2)>()[%x]
    func.call @expect(%shift, %m4) : (index, index) -> ()
    %third = affine.apply affine_map<()[s0] -> (s0 floordiv 3)>()[%x]
    func.call @expect(%third, %m3) : (index, index) -> ()
    %up = affine.apply affine_map<()[s0] -> (s0 ceildiv 3)>()[%x]
    func.call @expect(%up, %m2) : (index, index) -> ()
    %rest = affine.apply affine_map<()[s0] -> (s0 mod 3)>()[%x]
    func.call @expect(%rest, %c2) : (index, index) -> ()
    %least = affine.min affine_map<()[s0] -> (-s0, 4, s0 + 8)>()[%x]
    func.call @expect(%least, %c1) : (index, index) -> ()
    gpu.return
  }

  gpu.func @digits() kernel {
    %t = gpu.thread_id x
    %d:3 = affine.delinearize_index %t into (3, 4, 5) : index, index, index
    %back = affine.linearize_index disjoint [%d#0, %d#1, %d#2] by (3, 4, 5) : index
    func.call @expect(%back, %t) : (index, index) -> ()
    %middle = affine.apply affine_map<(d0) -> ((d0 floordiv 5) mod 4)>(%t)
    func.call @expect(%middle, %d#1) : (index, index) -> ()
    gpu.return
  }

  gpu.func @widths(%x: i32) kernel {
    %byte = arith.trunci %x : i32 to i8
    %signed = arith.index_cast %byte : i8 to index
    %unsigned = arith.index_castui %byte : i8 to index
    %gap = arith.subi %unsigned, %signed overflow<nsw> : index
    %c256 = arith.constant 256 : index
    func.call @expect(%gap, %c256) : (index, index) -> ()
    %sum, %carry = arith.addui_extended %byte, %byte : i8, i1
    cf.assert %carry, "no carry"
    gpu.return
  }
}
