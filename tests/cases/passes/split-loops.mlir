func.func @f(%a: memref<32x32xf32>, %b: memref<32x32xf32>, %c: memref<32x32xf32>) {
  %z = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %c32 step %c1 {
    scf.for %j = %c0 to %c32 step %c1 {
      memref.store %z, %c[%i, %j] : memref<32x32xf32>
      scf.for %k = %c0 to %c32 step %c1 {
        %x = memref.load %a[%i, %k] : memref<32x32xf32>
        %y = memref.load %b[%k, %j] : memref<32x32xf32>
        %s = memref.load %c[%i, %j] : memref<32x32xf32>
        %p = arith.mulf %x, %y fastmath<contract> : f32
        %t = arith.addf %s, %p : f32
        memref.store %t, %c[%i, %j] : memref<32x32xf32>
      }
    }
  }
  return
}
// ----- --split-loops --canonicalize
func.func @f(%a: memref<32x32xf32>, %b: memref<32x32xf32>, %c: memref<32x32xf32>) {
  %z = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %c32 step %c1 {
    scf.for %j = %c0 to %c32 step %c1 {
      memref.store %z, %c[%i, %j] : memref<32x32xf32>
    }
  }
  scf.for %i = %c0 to %c32 step %c1 {
    scf.for %j = %c0 to %c32 step %c1 {
      scf.for %k = %c0 to %c32 step %c1 {
        %x = memref.load %a[%i, %k] : memref<32x32xf32>
        %y = memref.load %b[%k, %j] : memref<32x32xf32>
        %s = memref.load %c[%i, %j] : memref<32x32xf32>
        %p = arith.mulf %x, %y fastmath<contract> : f32
        %t = arith.addf %s, %p : f32
        memref.store %t, %c[%i, %j] : memref<32x32xf32>
      }
    }
  }
  return
}
