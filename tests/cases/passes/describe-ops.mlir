func.func @f(%a: memref<4x3xf32>, %x: memref<3xf32>, %y: memref<4xf32>) {
  %0 = arith.constant 0.0 : f32
  linalg.fill ins(%0 : f32) outs(%y : memref<4xf32>)
  linalg.matvec ins(%a, %x : memref<4x3xf32>, memref<3xf32>) outs(%y : memref<4xf32>)
  return
}
// ----- --describe-ops --canonicalize
func.func @f(%a: memref<4x3xf32>, %x: memref<3xf32>, %y: memref<4xf32>) {
  %0 = arith.constant 0.0 : f32
  linalg.fill {weft.note = "y = 0.0"} ins(%0 : f32) outs(%y : memref<4xf32>)
  linalg.matvec {weft.note = "y = sum(a * x)"} ins(%a, %x : memref<4x3xf32>, memref<3xf32>) outs(%y : memref<4xf32>)
  return
}
