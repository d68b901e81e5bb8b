func.func @f(%a: memref<4x3xf32>, %x: memref<3xf32>, %y: memref<4xf32>) {
  linalg.matvec ins(%a, %x : memref<4x3xf32>, memref<3xf32>) outs(%y : memref<4xf32>)
  return
}
// ----- --linalg-generalize-named-ops --canonicalize
func.func @f(%a: memref<4x3xf32>, %x: memref<3xf32>, %y: memref<4xf32>) {
  linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0)>],
      iterator_types = ["parallel", "reduction"]} ins(%a, %x : memref<4x3xf32>, memref<3xf32>) outs(%y : memref<4xf32>) {
  ^bb0(%0: f32, %1: f32, %2: f32):
    %3 = arith.mulf %0, %1 : f32
    %4 = arith.addf %2, %3 : f32
    linalg.yield %4 : f32
  }
  return
}
