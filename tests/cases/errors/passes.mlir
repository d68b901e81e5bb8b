func.func @f(%a: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %b = array.fft %a // error: known at compile time
  return %b : tensor<?x2xf32>
}
// ----- --linalg-tile="tile-sizes=2,2 distribution=x,y" --distribute="procs=y:2"
func.func @f(%a: memref<4x4xf32>, %x: memref<4xf32>, %y: memref<4xf32>) {
  linalg.matvec ins(%a, %x : memref<4x4xf32>, memref<4xf32>) outs(%y : memref<4xf32>) // error: reduction
  return
}
// ----- --linalg-tile="tile-sizes=2,2 distribution=x,x" --distribute="procs=x:2"
func.func @f(%a: memref<4x4xf32>, %b: memref<4x4xf32>) {
  linalg.copy ins(%a : memref<4x4xf32>) outs(%b : memref<4x4xf32>) // error: on two loops
  return
}
// -----
func.func @f(%a: memref<4x4xf32, strided<[8, 1]>>) { // error: dense and row-major
  return
}
// -----
func.func @f(%a: tensor<0xf32>) -> tensor<f32> {
  %b = array.reduce_max %a {axes = [0]} // error: empty
  return %b : tensor<f32>
}
// -----
func.func @f(%a: tensor<2xf32>) {
  %b = "onnx.Abs"(%a) : (tensor<2xf32>) -> tensor<2xf32> // error: a return is missing
}
// -----
func.func @f(%n: index, %m: memref<index>) {
  %c0 = arith.constant 0 : index
  %huge = arith.constant 4611686018427387904 : index
  scf.parallel (%i) = (%c0) to (%n) step (%huge) { // error: would overflow
    memref.store %i, %m[] : memref<index>
  } {weft.tiles = {sizes = [4]}}
  return
}
// -----
func.func @f(%a: tensor<8xf32>) -> tensor<4xf32> {
  %c6 = arith.constant 6 : index
  %b = tensor.extract_slice %a[%c6] [4] [1] : tensor<8xf32> to tensor<4xf32> // error: reaches index 9
  return %b : tensor<4xf32>
}
// ----- --lower-loops
func.func @f(%n: index, %m: memref<index>) {
  %none = affine.apply affine_map<()[s0] -> (s0 * 0)>()[%n]
  scf.parallel (%i) = (%none) to (%n) step (%none) { // error: positive step
    memref.store %i, %m[] : memref<index>
  }
  return
}
