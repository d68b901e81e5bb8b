// The lower half of a matrix of likenesses, as a C front end prints it.
func.func @likeness(%x: memref<2000xf32>, %like: memref<2000x2000xf32>) {
  affine.for %i = 0 to 2000 {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      %xi = affine.load %x[%i] : memref<2000xf32>
      %xj = affine.load %x[%j] : memref<2000xf32>
      %gap = arith.subf %xi, %xj : f32
      %square = arith.mulf %gap, %gap : f32
      %0 = arith.negf %square : f32
      %1 = math.exp %0 : f32
      affine.store %1, %like[%i, %j] : memref<2000x2000xf32>
    }
  }
  return
}
