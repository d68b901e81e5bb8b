func.func @f(%x: memref<?xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %seven = arith.constant 7 : i32
  %n = memref.dim %x, %c0 : memref<?xi32>
  %total = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%seven) -> i32 {
    %term = memref.load %x[%i] : memref<?xi32>
    scf.reduce(%term : i32) {
    ^bb0(%a: i32, %b: i32):
      %sum = arith.addi %a, %b : i32
      scf.reduce.return %sum : i32
    }
  } {weft.vectors = {lanes = 4}}
  return %total : i32
}
// ----- --vectorize --canonicalize
func.func @f(%x: memref<?xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %seven = arith.constant 7 : i32
  %0 = arith.constant dense<0> : vector<4xi32>
  %c4 = arith.constant 4 : index
  %n = memref.dim %x, %c0 : memref<?xi32>
  %whole = affine.apply affine_map<()[s0] -> ((s0 floordiv 4) * 4)>()[%n] {weft.variable}
  %1 = scf.for %i = %c0 to %whole step %c4 iter_args(%partial = %0) -> (vector<4xi32>) {
    %term = vector.load %x[%i] : memref<?xi32>, vector<4xi32>
    %2 = arith.addi %partial, %term : vector<4xi32>
    scf.yield %2 : vector<4xi32>
  }
  %3 = scf.for %i = %whole to %n step %c4 iter_args(%partial = %1) -> (vector<4xi32>) {
    %4 = affine.apply affine_map<()[s0, s1] -> (s0 - s1)>()[%n, %i]
    %5 = vector.create_mask %4 : vector<4xi1>
    %term = vector.maskedload %x[%i], %5, %0 : memref<?xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
    %6 = affine.apply affine_map<()[s0, s1] -> (s0 - s1)>()[%n, %i]
    %7 = vector.create_mask %6 : vector<4xi1>
    %8 = arith.select %7, %term, %0 : vector<4xi1>, vector<4xi32>
    %9 = arith.addi %partial, %8 : vector<4xi32>
    scf.yield %9 : vector<4xi32>
  }
  %10 = vector.reduction <add>, %3 : vector<4xi32> into i32
  %total = arith.addi %seven, %10 : i32
  return %total : i32
}
