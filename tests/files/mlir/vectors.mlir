// flags: --kernel clipped --block 4 --grid 1
// expect: race=proved bounds=proved
// flags: --kernel turned --block 2 --grid 1 --arg rows=2
// expect: race=proved bounds=proved
// flags: --kernel turned --block 2 --grid 1 --arg rows=3
// expect: race=refuted@41
// flags: --kernel wrapped --block 4 --grid 1 --arg lanes=3
// expect: race=proved bounds=proved
// flags: --kernel wrapped --block 4 --grid 1 --arg lanes=4
// expect: race=refuted@54 bounds=refuted@54
// flags: --kernel scattered --block 4 --grid 1
// expect: race=proved bounds=proved
// flags: --kernel scattered --block 5 --grid 1
// expect: race=refuted@67
// flags: --kernel packed --block 4 --grid 1
// expect: race=proved bounds=proved
// flags: --kernel lanes --block 1 --grid 1 --arg x=5
// expect: assert=proved
// flags: --kernel lanes --block 1 --grid 1 --arg x=6
// expect: assert=refuted@97
gpu.module @kernels {
  // A transfer leaves out the lanes past the end of a row.
  gpu.func @clipped(%a: memref<4x5xf32>) kernel {
    %t = gpu.thread_id x
    %c0 = arith.constant 0 : index
    %pad = arith.constant 0.0 : f32
    %v = vector.transfer_read %a[%t, %c0], %pad : memref<4x5xf32>, vector<8xf32>
    %w = vector.fma %v, %v, %v : vector<8xf32>
    vector.transfer_write %w, %a[%t, %c0] : vector<8xf32>, memref<4x5xf32>
    gpu.return
  }

  // A mask has the dimensions of the memref, whatever the order of the vector's.
  gpu.func @turned(%a: memref<8x8xf32>, %rows: index) kernel {
    %t = gpu.thread_id x
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %top = arith.addi %t, %t : index
    %v = arith.constant dense<1.0> : vector<8x4xf32>
    %mask = vector.create_mask %rows, %c8 : vector<4x8xi1>
    vector.transfer_write %v, %a[%top, %c0], %mask
      {in_bounds = [true, true], permutation_map = affine_map<(d0, d1) -> (d1, d0)>} : vector<8x4xf32>, memref<8x8xf32>
    gpu.return
  }

  gpu.func @wrapped(%a: memref<12xi32>, %lanes: index) kernel {
    %t = gpu.thread_id x
    %at = affine.apply affine_map<(d0) -> (d0 * 3)>(%t)
    %pad = arith.constant 0 : i32
    %mask = vector.create_mask %lanes : vector<4xi1>
    %v = vector.mask %mask { vector.transfer_read %a[%at], %pad {in_bounds = [true]} : memref<12xi32>, vector<4xi32> }
      : vector<4xi1> -> vector<4xi32>
    %w = vector.maskedload %a[%at], %mask, %v : memref<12xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
    vector.maskedstore %a[%at], %mask, %w : memref<12xi32>, vector<4xi1>, vector<4xi32>
    gpu.return
  }

  gpu.func @scattered(%a: memref<12xf32>) kernel {
    %t = gpu.thread_id x
    %step = vector.step : vector<4xindex>
    %four = arith.constant dense<4> : vector<4xindex>
    %at = arith.muli %step, %four : vector<4xindex>
    %mask = vector.constant_mask [3] : vector<4xi1>
    %pad = arith.constant dense<0.0> : vector<4xf32>
    %v = vector.gather %a[%t][%at], %mask, %pad
      : memref<12xf32>, vector<4xindex>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    vector.scatter %a[%t][%at], %mask, %v : memref<12xf32>, vector<4xindex>, vector<4xi1>, vector<4xf32>
    gpu.return
  }

  gpu.func @packed(%a: memref<8xf32>, %b: memref<4x4xf32>) kernel {
    %t = gpu.thread_id x
    %c0 = arith.constant 0 : index
    %at = arith.addi %t, %t : index
    %mask = arith.constant dense<[true, false, false, true]> : vector<4xi1>
    %v = vector.load %b[%t, %c0] : memref<4x4xf32>, vector<4xf32>
    vector.compressstore %a[%at], %mask, %v : memref<8xf32>, vector<4xi1>, vector<4xf32>
    %w = vector.expandload %a[%at], %mask, %v : memref<8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    vector.store %w, %b[%t, %c0] : memref<4x4xf32>, vector<4xf32>
    gpu.return
  }

  gpu.func @lanes(%x: i32) kernel {
    %start = arith.constant dense<[[1, 2, 3], [4, 0, 7]]> : vector<2x3xi32>
    %whole = vector.insert %x, %start[1, 1] : i32 into vector<2x3xi32>
    %turned = vector.transpose %whole, [1, 0] : vector<2x3xi32> to vector<3x2xi32>
    %flat = vector.shape_cast %turned : vector<3x2xi32> to vector<6xi32>
    %middle = vector.extract_strided_slice %flat {offsets = [1], sizes = [3], strides = [1]} : vector<6xi32> to vector<3xi32>
    %sums = arith.constant dense<0> : vector<2xi32>
    %rows = vector.multi_reduction <add>, %whole, %sums [1] : vector<2x3xi32> to vector<2xi32>
    %mixed = vector.shuffle %middle, %rows [2, 4, 0, 3] : vector<3xi32>, vector<2xi32>
    %even, %odd = vector.deinterleave %mixed : vector<4xi32> -> vector<2xi32>
    %final = vector.insert_strided_slice %even, %mixed {offsets = [2], strides = [1]} : vector<2xi32> into vector<4xi32>
    %wanted = arith.constant dense<[5, 16, 5, 4]> : vector<4xi32>
    %same = arith.cmpi eq, %final, %wanted : vector<4xi32>
    %all = vector.reduction <and>, %same : vector<4xi1> into i1
    cf.assert %all, "wrong lanes"
    gpu.return
  }
}
