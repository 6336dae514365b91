// An index of a scatter counts steps along the view's last dimension.
// flags: --block 1 --grid 1 --kernel inside
// expect: bounds=proved
// flags: --block 1 --grid 1 --kernel outside
// expect: bounds=refuted@20
gpu.module @kernels {
  gpu.func @inside(%data: memref<8xi32>) kernel {
    %c0 = arith.constant 0 : index
    %even = memref.subview %data[0] [4] [2] : memref<8xi32> to memref<4xi32, strided<[2]>>
    %steps = arith.constant dense<[1, 3]> : vector<2xi32>
    %all = arith.constant dense<true> : vector<2xi1>
    vector.scatter %even[%c0] [%steps], %all, %steps : memref<4xi32, strided<[2]>>, vector<2xi32>, vector<2xi1>, vector<2xi32>
    gpu.return
  }
  gpu.func @outside(%data: memref<8xi32>) kernel {
    %c0 = arith.constant 0 : index
    %even = memref.subview %data[0] [4] [2] : memref<8xi32> to memref<4xi32, strided<[2]>>
    %steps = arith.constant dense<[1, 4]> : vector<2xi32>
    %all = arith.constant dense<true> : vector<2xi1>
    vector.scatter %even[%c0] [%steps], %all, %steps : memref<4xi32, strided<[2]>>, vector<2xi32>, vector<2xi1>, vector<2xi32>
    gpu.return
  }
}
