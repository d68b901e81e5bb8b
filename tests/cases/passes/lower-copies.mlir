func.func @f(%a: memref<8xf32>, %b: memref<8xf32>) {
  memref.copy %a, %b : memref<8xf32> to memref<8xf32>
  return
}
// ----- --lower-copies --canonicalize
func.func @f(%a: memref<8xf32>, %b: memref<8xf32>) {
  linalg.copy {weft.note = "b = a"} ins(%a : memref<8xf32>) outs(%b : memref<8xf32>)
  return
}
