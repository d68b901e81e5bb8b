func.func @f(%a: memref<64xi32> {weft.readonly}) -> memref<64xi32> {
  %0 = arith.constant 0 : i32
  %running = memref.alloc() : memref<i32>
  linalg.fill ins(%0 : i32) outs(%running : memref<i32>)
  %r = memref.alloc() : memref<64xi32>
  linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>],
      iterator_types = ["reduction"]} ins(%a : memref<64xi32>) outs(%r, %running : memref<64xi32>, memref<i32>) attrs = {weft.note = "r from a"} {
  ^bb0(%1: i32, %2: i32, %3: i32):
    %7 = arith.addi %3, %1 : i32
    linalg.yield %7, %7 : i32, i32
  }
  return %r : memref<64xi32>
}
// ----- --choose-schedule="target=x86-64-v3 shuffles"
func.func @f(%a: memref<64xi32> {weft.readonly}) -> memref<64xi32> {
  %0 = arith.constant 0 : i32
  %running = memref.alloc() : memref<i32>
  linalg.fill ins(%0 : i32) outs(%running : memref<i32>)
  %r = memref.alloc() : memref<64xi32>
  linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>],
      iterator_types = ["reduction"]} ins(%a : memref<64xi32>) outs(%r, %running : memref<64xi32>, memref<i32>) attrs = {weft.note = "r from a", weft.vectors = {lanes = 8}} {
  ^bb0(%1: i32, %2: i32, %3: i32):
    %7 = arith.addi %3, %1 : i32
    linalg.yield %7, %7 : i32, i32
  }
  return %r : memref<64xi32>
}
