func.func @f(%a: memref<?xf32> {weft.readonly}) -> memref<f32> {
  %c0 = arith.constant 0 : index
  %2 = arith.constant 0.0 : f32
  %c1 = arith.constant 1 : index
  %0 = memref.dim %a, %c0 : memref<?xf32>
  %1 = arith.cmpi sge, %0, %c0 : index
  weft.check %1, "an extent is negative: {}"(%0) {premise}
  %r = memref.alloc() : memref<f32>
  %3 = scf.parallel (%i) = (%c0) to (%0) step (%c1) init (%2) -> (f32) {
    %4 = memref.load %a[%i] : memref<?xf32>
    scf.reduce(%4 : f32) {
    ^bb0(%5: f32, %6: f32):
      %7 = arith.addf %5, %6 : f32
      scf.reduce.return %7 : f32
    }
  } {weft.note = "r = sum(a)", weft.tiles = {distribution = ["thread"], sizes = [131072]}, weft.vectors = {accumulators = 4, block = 4096, lanes = 8}}
  memref.store %3, %r[] : memref<f32>
  return %r : memref<f32>
}
// ----- --scf-parallel-to-tiled-loop=scheduled --canonicalize
func.func @f(%a: memref<?xf32> {weft.readonly}) -> memref<f32> {
  %c0 = arith.constant 0 : index
  %2 = arith.constant 0.0 : f32
  %c131072 = arith.constant 131072 : index
  %c1 = arith.constant 1 : index
  %0 = memref.dim %a, %c0 : memref<?xf32>
  %1 = arith.cmpi sge, %0, %c0 : index
  weft.check %1, "an extent is negative: {}"(%0) {premise}
  %r = memref.alloc() : memref<f32>
  %num_parts = affine.apply affine_map<()[s0] -> (s0 ceildiv 131072)>()[%0] {weft.variable}
  %parts = memref.alloc(%num_parts) : memref<?xf32>
  linalg.tiled_loop (%i0) = (%c0) to (%0) step (%c131072) distribution["thread"] {
    %i_count = affine.min affine_map<()[s0, s1] -> (131072, s0 - s1)>()[%0, %i0]
    %3 = scf.parallel (%i) = (%c0) to (%i_count) step (%c1) init (%2) -> (f32) {
      %4 = affine.apply affine_map<()[s0, s1] -> (s0 + s1)>()[%i0, %i]
      %5 = memref.load %a[%4] : memref<?xf32>
      scf.reduce(%5 : f32) {
      ^bb0(%6: f32, %7: f32):
        %8 = arith.addf %6, %7 : f32
        scf.reduce.return %8 : f32
      }
    } {weft.vectors = {accumulators = 4, block = 4096, lanes = 8}}
    %9 = affine.apply affine_map<()[s0] -> (s0 floordiv 131072)>()[%i0]
    memref.store %3, %parts[%9] : memref<?xf32>
    linalg.yield
  } {weft.note = "r = sum(a); tiles of 131072"}
  %10 = scf.parallel (%part) = (%c0) to (%num_parts) step (%c1) init (%2) -> (f32) {
    %11 = memref.load %parts[%part] : memref<?xf32>
    scf.reduce(%11 : f32) {
    ^bb0(%12: f32, %13: f32):
      %14 = arith.addf %12, %13 : f32
      scf.reduce.return %14 : f32
    }
  } {weft.vectors = {block = 1}}
  memref.store %10, %r[] : memref<f32>
  return %r : memref<f32>
}
