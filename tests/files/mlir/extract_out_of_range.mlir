// A position out of range gives poison, which the report must say.
// flags:
// expect: bounds=proved assuming=ranges
gpu.module @m {
gpu.func @k(%out: memref<4xi32>, %n: index) kernel {
  %s = vector.step : vector<4xindex>
  %i = vector.extract %s[%n] : index from vector<4xindex>
  %x = memref.load %out[%i] : memref<4xi32>
  gpu.return
}}
