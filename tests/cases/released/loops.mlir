func.func @f(%a: tensor<?x40xf32>, %w: tensor<40x8xf32>) -> tensor<?xf32> {
  %product = array.matmul %a, %w
  %sums = array.reduce_sum %product {axes = [1]}
  return %sums : tensor<?xf32>
}
// -----
// distributed, as 29d274b printed it
func.func @f(%a: memref<?x40xf32> {weft.readonly}, %w: memref<40x8xf32> {weft.readonly}) -> memref<?xf32> attributes {weft.extents = @f_extents} {
  %c0 = arith.constant 0 : index
  %0 = arith.constant 0.0 : f32
  %c8 = arith.constant 8 : index
  %1 = arith.constant dense<0.0> : vector<8xf32>
  %c40 = arith.constant 40 : index
  %c1 = arith.constant 1 : index
  %2 = memref.dim %a, %c0 : memref<?x40xf32>
  %sums = memref.alloc(%2) : memref<?xf32>
  %3 = weft.num_threads
  %4 = affine.max affine_map<()[s0] -> (1, s0 ceildiv 2280)>()[%2]
  %num_threads = affine.min affine_map<()[s0, s1] -> (s0, s1)>()[%3, %4]
  weft.on_processors ["thread"] (%num_threads) {
    %thread = weft.proc_id "thread"
    %5 = affine.apply affine_map<()[s0] -> (s0 * 2280)>()[%thread]
    %6 = affine.apply affine_map<()[s0] -> (s0 * 2280)>()[%num_threads]
    linalg.tiled_loop (%i0) = (%5) to (%2) step (%6) distribution["thread"] {
      %i_count = affine.min affine_map<()[s0, s1] -> (2280, s0 - s1)>()[%2, %i0]
      %7 = memref.subview %sums[%i0] [%i_count] [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
      %product = memref.alloc(%i_count) : memref<?x8xf32>
      %8 = memref.subview %a[%i0, 0] [%i_count, 40] [1, 1] : memref<?x40xf32> to memref<?x40xf32, strided<[40, 1], offset: ?>>
      scf.for %i = %c0 to %i_count step %c8 {
        %row1 = affine.min affine_map<()[s0, s1] -> (1, s0 - s1 - 1)>()[%i_count, %i]
        %row2 = affine.min affine_map<()[s0, s1] -> (2, s0 - s1 - 1)>()[%i_count, %i]
        %row3 = affine.min affine_map<()[s0, s1] -> (3, s0 - s1 - 1)>()[%i_count, %i]
        %row4 = affine.min affine_map<()[s0, s1] -> (4, s0 - s1 - 1)>()[%i_count, %i]
        %row5 = affine.min affine_map<()[s0, s1] -> (5, s0 - s1 - 1)>()[%i_count, %i]
        %row6 = affine.min affine_map<()[s0, s1] -> (6, s0 - s1 - 1)>()[%i_count, %i]
        %row7 = affine.min affine_map<()[s0, s1] -> (7, s0 - s1 - 1)>()[%i_count, %i]
        %9:8 = scf.for %k = %c0 to %c40 step %c1 iter_args(%sum00 = %1, %sum10 = %1, %sum20 = %1, %sum30 = %1, %sum40 = %1, %sum50 = %1, %sum60 = %1, %sum70 = %1) -> (vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>) {
          %right0 = vector.load %w[%k, %c0] : memref<40x8xf32>, vector<8xf32>
          %left0 = memref.load %8[%i, %k] : memref<?x40xf32, strided<[40, 1], offset: ?>>
          %10 = vector.broadcast %left0 : f32 to vector<8xf32>
          %11 = arith.mulf %10, %right0 : vector<8xf32>
          %12 = arith.addf %sum00, %11 : vector<8xf32>
          %13 = affine.apply affine_map<()[s0, s1] -> (s0 + s1)>()[%i, %row1]
          %left1 = memref.load %8[%13, %k] : memref<?x40xf32, strided<[40, 1], offset: ?>>
          %14 = vector.broadcast %left1 : f32 to vector<8xf32>
          %15 = arith.mulf %14, %right0 : vector<8xf32>
          %16 = arith.addf %sum10, %15 : vector<8xf32>
          %17 = affine.apply affine_map<()[s0, s1] -> (s0 + s1)>()[%i, %row2]
          %left2 = memref.load %8[%17, %k] : memref<?x40xf32, strided<[40, 1], offset: ?>>
          %18 = vector.broadcast %left2 : f32 to vector<8xf32>
          %19 = arith.mulf %18, %right0 : vector<8xf32>
          %20 = arith.addf %sum20, %19 : vector<8xf32>
          %21 = affine.apply affine_map<()[s0, s1] -> (s0 + s1)>()[%i, %row3]
          %left3 = memref.load %8[%21, %k] : memref<?x40xf32, strided<[40, 1], offset: ?>>
          %22 = vector.broadcast %left3 : f32 to vector<8xf32>
          %23 = arith.mulf %22, %right0 : vector<8xf32>
          %24 = arith.addf %sum30, %23 : vector<8xf32>
          %25 = affine.apply affine_map<()[s0, s1] -> (s0 + s1)>()[%i, %row4]
          %left4 = memref.load %8[%25, %k] : memref<?x40xf32, strided<[40, 1], offset: ?>>
          %26 = vector.broadcast %left4 : f32 to vector<8xf32>
          %27 = arith.mulf %26, %right0 : vector<8xf32>
          %28 = arith.addf %sum40, %27 : vector<8xf32>
          %29 = affine.apply affine_map<()[s0, s1] -> (s0 + s1)>()[%i, %row5]
          %left5 = memref.load %8[%29, %k] : memref<?x40xf32, strided<[40, 1], offset: ?>>
          %30 = vector.broadcast %left5 : f32 to vector<8xf32>
          %31 = arith.mulf %30, %right0 : vector<8xf32>
          %32 = arith.addf %sum50, %31 : vector<8xf32>
          %33 = affine.apply affine_map<()[s0, s1] -> (s0 + s1)>()[%i, %row6]
          %left6 = memref.load %8[%33, %k] : memref<?x40xf32, strided<[40, 1], offset: ?>>
          %34 = vector.broadcast %left6 : f32 to vector<8xf32>
          %35 = arith.mulf %34, %right0 : vector<8xf32>
          %36 = arith.addf %sum60, %35 : vector<8xf32>
          %37 = affine.apply affine_map<()[s0, s1] -> (s0 + s1)>()[%i, %row7]
          %left7 = memref.load %8[%37, %k] : memref<?x40xf32, strided<[40, 1], offset: ?>>
          %38 = vector.broadcast %left7 : f32 to vector<8xf32>
          %39 = arith.mulf %38, %right0 : vector<8xf32>
          %40 = arith.addf %sum70, %39 : vector<8xf32>
          scf.yield %12, %16, %20, %24, %28, %32, %36, %40 : vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>
        }
        %41 = affine.apply affine_map<()[s0, s1] -> (s0 - s1)>()[%i_count, %i]
        %corner = memref.subview %product[%i, %c0] [%41, %c8] [1, 1] : memref<?x8xf32> to memref<?x?xf32, strided<[8, 1], offset: ?>>
        vector.store %9#0, %corner[%c0, %c0] : memref<?x?xf32, strided<[8, 1], offset: ?>>, vector<8xf32>
        vector.store %9#1, %corner[%row1, %c0] : memref<?x?xf32, strided<[8, 1], offset: ?>>, vector<8xf32>
        vector.store %9#2, %corner[%row2, %c0] : memref<?x?xf32, strided<[8, 1], offset: ?>>, vector<8xf32>
        vector.store %9#3, %corner[%row3, %c0] : memref<?x?xf32, strided<[8, 1], offset: ?>>, vector<8xf32>
        vector.store %9#4, %corner[%row4, %c0] : memref<?x?xf32, strided<[8, 1], offset: ?>>, vector<8xf32>
        vector.store %9#5, %corner[%row5, %c0] : memref<?x?xf32, strided<[8, 1], offset: ?>>, vector<8xf32>
        vector.store %9#6, %corner[%row6, %c0] : memref<?x?xf32, strided<[8, 1], offset: ?>>, vector<8xf32>
        vector.store %9#7, %corner[%row7, %c0] : memref<?x?xf32, strided<[8, 1], offset: ?>>, vector<8xf32>
      } {weft.note = "product = sum(a * w); 8 x 8 in registers"}
      scf.parallel (%i) = (%c0) to (%i_count) step (%c1) {
        %42 = scf.parallel (%j) = (%c0) to (%c8) step (%c1) init (%0) -> (f32) {
          %43 = memref.load %product[%i, %j] : memref<?x8xf32>
          scf.reduce(%43 : f32) {
          ^bb0(%44: f32, %45: f32):
            %46 = arith.addf %44, %45 : f32
            scf.reduce.return %46 : f32
          }
        } {weft.vectors = {block = 1024, lanes = 8}}
        memref.store %42, %7[%i] : memref<?xf32, strided<[1], offset: ?>>
      } {weft.note = "sums = sum(product)"}
      linalg.yield
    } {weft.marker = "distributed"}
  } {weft.note = "sums; tiles of 2280, cyclic over threads"}
  return %sums : memref<?xf32>
}
func.func private @f_extents(%0: index) -> index {
  return %0 : index
}
