func.func @f(%a: memref<4x3xf32>, %x: memref<3xf32>, %y: memref<4xf32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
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
// ----- --scf-parallel-loop-tiling=parallel-loop-tile-sizes=3 --canonicalize
func.func @f(%a: memref<4x3xf32>, %x: memref<3xf32>, %y: memref<4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  scf.parallel (%i0) = (%c0) to (%c4) step (%c3) {
    %i_count = affine.min affine_map<()[s0] -> (3, -s0 + 4)>()[%i0]
    scf.parallel (%i) = (%c0) to (%i_count) step (%c1) {
      %0 = affine.apply affine_map<()[s0, s1] -> (s0 + s1)>()[%i0, %i]
      scf.for %j = %c0 to %c3 step %c1 {
        %1 = memref.load %a[%0, %j] : memref<4x3xf32>
        %2 = memref.load %x[%j] : memref<3xf32>
        %3 = memref.load %y[%0] : memref<4xf32>
        %4 = arith.mulf %1, %2 : f32
        %5 = arith.addf %3, %4 : f32
        memref.store %5, %y[%0] : memref<4xf32>
      }
    }
  }
  return
}
