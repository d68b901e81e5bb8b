func.func private @double(%x: f32) -> f32 {
  %y = arith.addf %x, %x : f32
  return %y : f32
}
func.func @f(%m: memref<10xf32>) {
  affine.for %i = 1 to 10 step 2 {
    %x = affine.load %m[%i floordiv 2] : memref<10xf32>
    %y = func.call @double(%x) : (f32) -> f32
    affine.store %y, %m[%i] : memref<10xf32>
  }
  return
}
// ----- --inline --lower-affine --canonicalize
func.func @f(%m: memref<10xf32>) {
  %c1 = arith.constant 1 : index
  %c10 = arith.constant 10 : index
  %c2 = arith.constant 2 : index
  scf.for %i = %c1 to %c10 step %c2 {
    %0 = arith.floordivsi %i, %c2 : index
    %x = memref.load %m[%0] : memref<10xf32>
    %y = arith.addf %x, %x : f32
    memref.store %y, %m[%i] : memref<10xf32>
  }
  return
}
