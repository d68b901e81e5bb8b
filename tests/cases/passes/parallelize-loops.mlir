func.func @f(%a: memref<32xf32>, %b: memref<32xf32>) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %c32 step %c1 {
    %x = memref.load %a[%i] : memref<32xf32>
    memref.store %x, %b[%i] : memref<32xf32>
  }
  return
}
// ----- --parallelize-loops --canonicalize
func.func @f(%a: memref<32xf32>, %b: memref<32xf32>) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i) = (%c0) to (%c32) step (%c1) {
    %x = memref.load %a[%i] : memref<32xf32>
    memref.store %x, %b[%i] : memref<32xf32>
  }
  return
}
