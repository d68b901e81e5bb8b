func.func @f(%a: memref<4x3xf32>, %x: memref<3xf32>, %y: memref<4xf32>) {
  linalg.matvec ins(%a, %x : memref<4x3xf32>, memref<3xf32>) outs(%y : memref<4xf32>)
  return
}
// ----- --linalg-finer-grain --canonicalize
func.func @f(%a: memref<4x3xf32>, %x: memref<3xf32>, %y: memref<4xf32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c1 = arith.constant 1 : index
  scf.for %row = %c0 to %c4 step %c1 {
    %0 = memref.subview %a[%row, 0] [1, 3] [1, 1] : memref<4x3xf32> to memref<3xf32, strided<[1], offset: ?>>
    %1 = memref.subview %y[%row] [1] [1] : memref<4xf32> to memref<f32, strided<[], offset: ?>>
    linalg.dot ins(%0, %x : memref<3xf32, strided<[1], offset: ?>>, memref<3xf32>) outs(%1 : memref<f32, strided<[], offset: ?>>)
  }
  return
}
