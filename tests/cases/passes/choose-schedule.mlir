func.func @f(%a: memref<4x3xf32>, %x: memref<3xf32>, %y: memref<4xf32>) {
  %0 = arith.constant 0.0 : f32
  linalg.fill {weft.note = "y = 0.0"} ins(%0 : f32) outs(%y : memref<4xf32>)
  linalg.matvec {weft.note = "y = sum(a * x)"} ins(%a, %x : memref<4x3xf32>, memref<3xf32>) outs(%y : memref<4xf32>)
  return
}
// ----- --choose-schedule=target=x86-64-v3 --canonicalize
func.func @f(%a: memref<4x3xf32>, %x: memref<3xf32>, %y: memref<4xf32>) {
  %0 = arith.constant 0.0 : f32
  linalg.fill {weft.note = "y = 0.0"} ins(%0 : f32) outs(%y : memref<4xf32>)
  linalg.matvec {weft.note = "y = sum(a * x)", weft.unroll_and_jam = 4} ins(%a, %x : memref<4x3xf32>, memref<3xf32>) outs(%y : memref<4xf32>)
  return
}
