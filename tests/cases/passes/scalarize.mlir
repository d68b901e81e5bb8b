func.func @f(%m: memref<3x2xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zeros = arith.constant dense<0.0> : vector<2xf32>
  %sums = scf.for %i = %c0 to %c3 step %c1 iter_args(%sum = %zeros) -> (vector<2xf32>) {
    %row = vector.load %m[%i, %c0] : memref<3x2xf32>, vector<2xf32>
    %next = arith.addf %sum, %row : vector<2xf32>
    scf.yield %next : vector<2xf32>
  }
  %total = vector.reduction <add>, %sums : vector<2xf32> into f32
  return %total : f32
}
// ----- --scalarize --canonicalize
func.func @f(%m: memref<3x2xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %0 = arith.constant 0.0 : f32
  %sums_0, %sums_1 = scf.for %i = %c0 to %c3 step %c1 iter_args(%sum_0 = %0, %sum_1 = %0) -> (f32, f32) {
    %row_0 = memref.load %m[%i, %c0] : memref<3x2xf32>
    %row_1 = memref.load %m[%i, %c1] : memref<3x2xf32>
    %next_0 = arith.addf %sum_0, %row_0 : f32
    %next_1 = arith.addf %sum_1, %row_1 : f32
    scf.yield %next_0, %next_1 : f32, f32
  }
  %1 = arith.addf %sums_0, %sums_1 : f32
  return %1 : f32
}
