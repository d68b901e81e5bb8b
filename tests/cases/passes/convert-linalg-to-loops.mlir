func.func @f(%a: memref<4x3xf32>, %x: memref<3xf32>, %y: memref<4xf32>) {
  linalg.matvec ins(%a, %x : memref<4x3xf32>, memref<3xf32>) outs(%y : memref<4xf32>)
  return
}
// ----- --convert-linalg-to-loops --canonicalize
func.func @f(%a: memref<4x3xf32>, %x: memref<3xf32>, %y: memref<4xf32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c4 step %c1 {
    scf.for %j = %c0 to %c3 step %c1 {
      %0 = memref.load %a[%i, %j] : memref<4x3xf32>
      %1 = memref.load %x[%j] : memref<3xf32>
      %2 = memref.load %y[%i] : memref<4xf32>
      %3 = arith.mulf %0, %1 : f32
      %4 = arith.addf %2, %3 : f32
      memref.store %4, %y[%i] : memref<4xf32>
    }
  }
  return
}
