func.func @f(%a: memref<2x20xf32> {weft.readonly}, %b: memref<20x8xf32> {weft.readonly}) -> memref<2x8xf32> {
  %0 = arith.constant 0.0 : f32
  %r = memref.alloc() : memref<2x8xf32>
  linalg.fill ins(%0 : f32) outs(%r : memref<2x8xf32>)
  linalg.matmul {weft.interchange = [0, 2, 1], weft.note = "r = sum(a * b)", weft.registers = {lanes = 8, rows = 2, unroll = 20}} ins(%a, %b : memref<2x20xf32>, memref<20x8xf32>) outs(%r : memref<2x8xf32>)
  return %r : memref<2x8xf32>
}
// ----- --register-tile --canonicalize
func.func @f(%a: memref<2x20xf32> {weft.readonly}, %b: memref<20x8xf32> {weft.readonly}) -> memref<2x8xf32> {
  %c0 = arith.constant 0 : index
  %0 = arith.constant dense<0.0> : vector<8xf32>
  %c20 = arith.constant 20 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %r = memref.alloc() : memref<2x8xf32>
  %1:2 = scf.for %k = %c0 to %c20 step %c1 iter_args(%sum00 = %0, %sum10 = %0) -> (vector<8xf32>, vector<8xf32>) {
    %left0 = memref.load %a[%c0, %k] : memref<2x20xf32>
    %right0 = vector.load %b[%k, %c0] : memref<20x8xf32>, vector<8xf32>
    %2 = vector.broadcast %left0 : f32 to vector<8xf32>
    %3 = arith.mulf %2, %right0 : vector<8xf32>
    %4 = arith.addf %sum00, %3 : vector<8xf32>
    %left1 = memref.load %a[%c1, %k] : memref<2x20xf32>
    %5 = vector.broadcast %left1 : f32 to vector<8xf32>
    %6 = arith.mulf %5, %right0 : vector<8xf32>
    %7 = arith.addf %sum10, %6 : vector<8xf32>
    scf.yield %4, %7 : vector<8xf32>, vector<8xf32>
  } {weft.note = "r = sum(a * b); 2 x 8 in registers", weft.unroll = 20}
  %corner = memref.subview %r[%c0, %c0] [%c2, %c8] [1, 1] : memref<2x8xf32> to memref<?x?xf32, strided<[8, 1], offset: ?>>
  vector.store %1#0, %corner[%c0, %c0] : memref<?x?xf32, strided<[8, 1], offset: ?>>, vector<8xf32>
  vector.store %1#1, %corner[%c1, %c0] : memref<?x?xf32, strided<[8, 1], offset: ?>>, vector<8xf32>
  return %r : memref<2x8xf32>
}
