func.func private @fill(%out: memref<8xf32>, %a: f32, %b: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %product = arith.mulf %a, %b : f32
  %sum = arith.addf %product, %b : f32
  scf.for %i = %c0 to %c8 step %c1 {
    memref.store %sum, %out[%i] : memref<8xf32>
  }
  return
}
func.func @f(%out: memref<8xf32>, %a: f32) {
  func.call @fill(%out, %a, %a) : (memref<8xf32>, f32, f32) -> ()
  return
}
// ----- --legalize
func.func private @fill(%out: memref<8xf32>, %a: f32, %b: f32) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %product = arith.mulf %a, %b {weft.rounded} : f32
  %sum = arith.addf %product, %b : f32
  scf.for %i = %c0 to %c8 step %c1 {
    memref.store %sum, %out[%i] : memref<8xf32>
  }
  return
}
func.func @f(%out: memref<8xf32>, %a: f32) {
  func.call @fill(%out, %a, %a) : (memref<8xf32>, f32, f32) -> ()
  return
}
