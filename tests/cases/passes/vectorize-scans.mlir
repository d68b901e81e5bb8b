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
// ----- --vectorize-scans --canonicalize
func.func @f(%a: memref<64xi32> {weft.readonly}) -> memref<64xi32> {
  %0 = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c8 = arith.constant 8 : index
  %1 = arith.constant dense<0> : vector<8xi32>
  %running = memref.alloc() : memref<i32>
  linalg.fill ins(%0 : i32) outs(%running : memref<i32>)
  %r = memref.alloc() : memref<64xi32>
  %2 = memref.load %running[] : memref<i32>
  %3 = vector.broadcast %2 : i32 to vector<8xi32>
  %4 = scf.for %at = %c0 to %c64 step %c8 iter_args(%before = %3) -> (vector<8xi32>) {
    %sums = vector.load %a[%at] : memref<64xi32>, vector<8xi32>
    %5 = vector.shuffle %1, %sums [7, 8, 9, 10, 11, 12, 13, 14] : vector<8xi32>, vector<8xi32>
    %sums_1 = arith.addi %5, %sums : vector<8xi32>
    %6 = vector.shuffle %1, %sums_1 [6, 7, 8, 9, 10, 11, 12, 13] : vector<8xi32>, vector<8xi32>
    %sums_2 = arith.addi %6, %sums_1 : vector<8xi32>
    %7 = vector.shuffle %1, %sums_2 [4, 5, 6, 7, 8, 9, 10, 11] : vector<8xi32>, vector<8xi32>
    %sums_3 = arith.addi %7, %sums_2 : vector<8xi32>
    %8 = arith.addi %before, %sums_3 : vector<8xi32>
    vector.store %8, %r[%at] : memref<64xi32>, vector<8xi32>
    %9 = vector.shuffle %sums_3, %sums_3 [7, 7, 7, 7, 7, 7, 7, 7] : vector<8xi32>, vector<8xi32>
    %10 = arith.addi %before, %9 : vector<8xi32>
    scf.yield %10 : vector<8xi32>
  }
  %last = memref.alloc() : memref<8xi32>
  vector.store %4, %last[%c0] : memref<8xi32>, vector<8xi32>
  %11 = memref.load %last[%c0] : memref<8xi32>
  memref.store %11, %running[] : memref<i32>
  return %r : memref<64xi32>
}
