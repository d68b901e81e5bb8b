// Each trip has a check, and writes an element of its own.
func.func @f(%x: memref<4x8xf32>, %y: memref<4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %holds = arith.cmpi ne, %i, %c4 : index
    weft.check %holds, "row {} is barred"(%i)
    %first = memref.load %x[%i, %c0] : memref<4x8xf32>
    memref.store %first, %y[%i] : memref<4xf32>
  } {weft.row_loop}
  return
}
// ----- --parallelize-rows
func.func @f(%x: memref<4x8xf32>, %y: memref<4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c0_1 = arith.constant 0 : index
  %c4_1 = arith.constant 4 : index
  %c1_1 = arith.constant 1 : index
  scf.parallel (%i) = (%c0_1) to (%c4_1) step (%c1_1) {
    %holds = arith.cmpi ne, %i, %c4 : index
    weft.check %holds, "row {} is barred"(%i)
    %first = memref.load %x[%i, %c0] : memref<4x8xf32>
    memref.store %first, %y[%i] : memref<4xf32>
  }
  return
}
