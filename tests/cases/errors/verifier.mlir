func.func @f(%a: tensor<2x3xf32>, %b: tensor<4xf32>) {
  %c = array.add %a, %b // error: tensor<2x3xf32> and tensor<4xf32>
  return
}
// -----
func.func @f(%a: f32, %b: f64) {
  %c = array.add %a, %b // error: array.cast
  return
}
// -----
func.func @f(%a: tensor<3xi32>) {
  %b = array.exp %a // error: i32
  return
}
// -----
func.func @f(%a: tensor<2x3xf32>) {
  %b = array.matmul %a, %a // error: 3 and 2
  return
}
// -----
func.func @f(%a: tensor<2x3xf32>, %b: tensor<2x4xf32>) {
  %c = array.concat %a, %b {axis = 0} // error: the extents 3 and 4 differ
  return
}
// -----
func.func @f(%a: tensor<2x3xf32>) {
  %b = array.reduce_sum %a {axes = [2]} // error: there is no axis 2
  return
}
// -----
func.func @f(%a: tensor<2x3xf32>) {
  %b = array.reshape %a : tensor<7xf32> // error: tensor<7xf32>
  return
}
// -----
func.func @f(%a: f32) -> f64 {
  return %a : f32 // error: f64
}
// -----
func.func @f(%a: f32) {
  func.call @missing(%a) : (f32) -> () // error: @missing
  return
}
// -----
func.func @f(%m: memref<4x4xf32>, %i: index) {
  %a = memref.load %m[%i] : memref<4x4xf32> // error: each of the 2 axes
  return
}
// -----
func.func @f(%n: index) {
  %c0 = arith.constant 0 : index
  scf.for %i = %c0 to %n step %c0 { // error: step
  }
  return
}
// -----
func.func @f(%a: memref<2x3xf32>, %b: memref<4x5xf32>, %c: memref<2x5xf32>) {
  linalg.matmul ins(%a, %b : memref<2x3xf32>, memref<4x5xf32>) outs(%c : memref<2x5xf32>) // error: 4
  return
}
// -----
func.func @f(%a: tensor<4xf32>) {
  %b = tensor.extract_slice %a[2] [3] [1] : tensor<4xf32> to tensor<3xf32> // error: 4
  return
}
// -----
func.func @f(%a: memref<?x1xf32>, %b: memref<?xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i, 1)>, affine_map<(i) -> (i)>], // error: reaches index 1
      iterator_types = ["parallel"]} ins(%a : memref<?x1xf32>) outs(%b : memref<?xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}
// -----
func.func @f(%a: tensor<2xf32>, %b: tensor<4xf32>) {
  %c = tensor.insert_slice %a into %b[1] [2] [0] : tensor<2xf32> into tensor<4xf32> // error: stride 0
  return
}
// -----
func.func @f(%t: tensor<4xf32>) {
  %m = bufferization.to_buffer %t : tensor<4xf32> to memref<4xf32, strided<[2]>> // error: row-major
  return
}
// -----
func.func @f(%m: memref<8xf32>, %i: index) {
  %x = memref.load %m[%i] {map = affine_map<(d0, d1) -> (d1)>} : memref<8xf32> // error: takes no 'map'
  return
}
// -----
func.func @f(%v: vector<4xi32>) {
  %least = vector.reduction <minimumf>, %v : vector<4xi32> into i32 // error: vector.reduction
  return
}
// -----
func.func @f(%a: f32) {
  %sum = arith.addf %a, %a downward : f32 // error: another rounding mode
  return
}
