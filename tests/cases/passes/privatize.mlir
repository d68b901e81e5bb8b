func.func @f(%a: memref<8x8xf32>, %b: memref<8x8xf32>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c1 = arith.constant 1 : index
  %t = memref.alloca() : memref<f32>
  scf.for %i = %c0 to %c8 step %c1 {
    scf.for %j = %c0 to %c8 step %c1 {
      %x = memref.load %a[%i, %j] : memref<8x8xf32>
      memref.store %x, %t[] : memref<f32>
      %y = memref.load %t[] : memref<f32>
      memref.store %y, %b[%i, %j] : memref<8x8xf32>
    }
  }
  return
}
// ----- --privatize --canonicalize
func.func @f(%a: memref<8x8xf32>, %b: memref<8x8xf32>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %c8 step %c1 {
    scf.for %j = %c0 to %c8 step %c1 {
      %x = memref.load %a[%i, %j] : memref<8x8xf32>
      memref.store %x, %b[%i, %j] : memref<8x8xf32>
    }
  }
  return
}
