func.func @f(%a: memref<8x8xf32>, %b: memref<8x8xf32>) {
  %c0_1 = arith.constant 0 : index
  %c8_1 = arith.constant 8 : index
  %c1_1 = arith.constant 1 : index
  scf.parallel (%i) = (%c0_1) to (%c8_1) step (%c1_1) {
    scf.parallel (%j) = (%c0_1) to (%c8_1) step (%c1_1) {
      %x = memref.load %a[%i, %j] : memref<8x8xf32>
      memref.store %x, %b[%i, %j] : memref<8x8xf32>
    } {weft.simd}
  }
  return
}
// ----- --lower-loops --canonicalize
func.func @f(%a: memref<8x8xf32>, %b: memref<8x8xf32>) {
  %c0_1 = arith.constant 0 : index
  %c8_1 = arith.constant 8 : index
  %c1_1 = arith.constant 1 : index
  scf.for %i = %c0_1 to %c8_1 step %c1_1 {
    scf.parallel (%j) = (%c0_1) to (%c8_1) step (%c1_1) {
      %x = memref.load %a[%i, %j] : memref<8x8xf32>
      memref.store %x, %b[%i, %j] : memref<8x8xf32>
    } {weft.simd}
  }
  return
}
