func.func @f(%a: memref<64x64xf64> {weft.readonly}) -> memref<64x64xf64> {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %r = memref.alloc() : memref<64x64xf64>
  linalg.tiled_loop (%i0, %j0) = (%c0, %c0) to (%c64, %c64) step (%c64, %c64) {
    %0 = memref.subview %r[%i0, %j0] [64, 64] [1, 1] : memref<64x64xf64> to memref<64x64xf64, strided<[64, 1], offset: ?>>
    %1 = memref.subview %a[%j0, %i0] [64, 64] [1, 1] : memref<64x64xf64> to memref<64x64xf64, strided<[64, 1], offset: ?>>
    linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0, d1)>],
        iterator_types = ["parallel", "parallel"]} ins(%1 : memref<64x64xf64, strided<[64, 1], offset: ?>>) outs(%0 : memref<64x64xf64, strided<[64, 1], offset: ?>>) attrs = {weft.vectors = {lanes = 2}} {
    ^bb0(%2: f64, %3: f64):
      linalg.yield %2 : f64
    }
    linalg.yield
  } {weft.note = "r = a; tiles of 64 x 64"}
  return %r : memref<64x64xf64>
}
// ----- --vectorize-transposes --canonicalize
func.func @f(%a: memref<64x64xf64> {weft.readonly}) -> memref<64x64xf64> {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c2 = arith.constant 2 : index
  %c1 = arith.constant 1 : index
  %r = memref.alloc() : memref<64x64xf64>
  linalg.tiled_loop (%i0, %j0) = (%c0, %c0) to (%c64, %c64) step (%c64, %c64) {
    %0 = memref.subview %r[%i0, %j0] [64, 64] [1, 1] : memref<64x64xf64> to memref<64x64xf64, strided<[64, 1], offset: ?>>
    %1 = memref.subview %a[%j0, %i0] [64, 64] [1, 1] : memref<64x64xf64> to memref<64x64xf64, strided<[64, 1], offset: ?>>
    scf.for %i = %c0 to %c64 step %c2 {
      scf.for %j = %c0 to %c64 step %c2 {
        %block = memref.alloc() : memref<2x2xf64>
        scf.for %row = %c0 to %c2 step %c1 {
          %2 = affine.apply affine_map<()[s0, s1] -> (s0 + s1)>()[%j, %row]
          %3 = vector.load %1[%2, %i] : memref<64x64xf64, strided<[64, 1], offset: ?>>, vector<2xf64>
          vector.store %3, %block[%row, %c0] : memref<2x2xf64>, vector<2xf64>
        } {weft.unroll = 2}
        %upper = vector.load %block[%c0, %c0] : memref<2x2xf64>, vector<2xf64>
        %lower = vector.load %block[%c1, %c0] : memref<2x2xf64>, vector<2xf64>
        %fronts = vector.shuffle %upper, %lower [0, 2] : vector<2xf64>, vector<2xf64>
        %backs = vector.shuffle %upper, %lower [1, 3] : vector<2xf64>, vector<2xf64>
        vector.store %fronts, %block[%c0, %c0] : memref<2x2xf64>, vector<2xf64>
        vector.store %backs, %block[%c1, %c0] : memref<2x2xf64>, vector<2xf64>
        scf.for %row = %c0 to %c2 step %c1 {
          %4 = vector.load %block[%row, %c0] : memref<2x2xf64>, vector<2xf64>
          %5 = affine.apply affine_map<()[s0, s1] -> (s0 + s1)>()[%i, %row]
          vector.store %4, %0[%5, %j] : memref<64x64xf64, strided<[64, 1], offset: ?>>, vector<2xf64>
        } {weft.unroll = 2}
      }
    } {weft.note = "turned over in blocks of 2 x 2"}
    linalg.yield
  } {weft.note = "r = a; tiles of 64 x 64"}
  return %r : memref<64x64xf64>
}
