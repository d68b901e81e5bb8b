func.func @f(%a: memref<8xf32> {weft.readonly}) -> memref<10xf32> {
  %z = arith.constant 0.0 : f32
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c0 = arith.constant 0 : index
  %c7 = arith.constant 7 : index
  %r = memref.alloc() : memref<10xf32>
  linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>],
      iterator_types = ["parallel"]} outs(%r : memref<10xf32>) attrs = {weft.note = "r from a"} {
  ^bb0(%0: f32):
    %1 = linalg.index 0 : index
    %2 = arith.subi %1, %c1 : index
    %3 = arith.cmpi slt, %2, %c8 : index
    %5 = arith.cmpi sge, %2, %c0 : index
    %6 = arith.andi %3, %5 : i1
    %9 = arith.minsi %2, %c7 : index
    %10 = arith.maxsi %9, %c0 : index
    %4 = memref.load %a[%10] : memref<8xf32>
    %51 = arith.select %6, %4, %z : f32
    linalg.yield %51 : f32
  }
  return %r : memref<10xf32>
}
// ----- --split-interior --canonicalize
func.func @f(%a: memref<8xf32> {weft.readonly}) -> memref<10xf32> {
  %z = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c1 = arith.constant 1 : index
  %r = memref.alloc() : memref<10xf32>
  %0 = memref.subview %r[1] [8] [1] : memref<10xf32> to memref<8xf32, strided<[1], offset: 1>>
  linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>],
      iterator_types = ["parallel"]} ins(%a : memref<8xf32>) outs(%0 : memref<8xf32, strided<[1], offset: 1>>) attrs = {weft.note = "r from a"} {
  ^bb0(%1: f32, %2: f32):
    linalg.yield %1 : f32
  }
  scf.for %edge = %c0 to %c2 step %c1 {
    %3 = arith.cmpi slt, %edge, %c1 : index
    %4 = affine.apply affine_map<()[s0] -> (s0 + 8)>()[%edge]
    %i = arith.select %3, %edge, %4 : index
    memref.store %z, %r[%i] : memref<10xf32>
  }
  return %r : memref<10xf32>
}
