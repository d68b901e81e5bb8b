func.func @f(%a: memref<8xf32>, %b: memref<8xf32>) {
  linalg.copy {weft.note = "b = a"} ins(%a : memref<8xf32>) outs(%b : memref<8xf32>)
  return
}
// ----- --convert-linalg-to-parallel-loops=scheduled --canonicalize
func.func @f(%a: memref<8xf32>, %b: memref<8xf32>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
    %0 = memref.load %a[%i] : memref<8xf32>
    memref.store %0, %b[%i] : memref<8xf32>
  } {weft.note = "b = a"}
  return
}
