func.func @f(%a: tensor<?x6xf32>, %x: tensor<6xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.matvec ins(%a, %x : tensor<?x6xf32>, tensor<6xf32>) outs(%y : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}
// ----- --linalg-tile="tile-sizes=4 distribution=x" --distribute="procs=x:3 method=block" --canonicalize
func.func @f(%a: tensor<?x6xf32>, %x: tensor<6xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %0 = tensor.dim %y, %c0 : tensor<?xf32>
  %r = weft.on_processors ["x"] (%c3) outs (%1 = %y: tensor<?xf32>) {
    %x_1 = weft.proc_id "x"
    %share = affine.apply affine_map<()[s0] -> ((s0 ceildiv 12) * 4)>()[%0] {weft.variable}
    %first = affine.apply affine_map<()[s0, s1] -> (s0 * s1)>()[%x_1, %share] {weft.variable}
    %last = affine.min affine_map<()[s0, s1, s2] -> (s0, s1 + s2)>()[%0, %share, %first]
    %r = linalg.tiled_loop (%i0) = (%first) to (%last) step (%c4)
        outs (%2 = %1: tensor<?xf32>) distribution["x"] {
      %i_count = affine.min affine_map<()[s0, s1] -> (4, s0 - s1)>()[%0, %i0]
      %3 = tensor.extract_slice %2[%i0] [%i_count] [1] : tensor<?xf32> to tensor<?xf32>
      %4 = tensor.extract_slice %a[%i0, 0] [%i_count, 6] [1, 1] : tensor<?x6xf32> to tensor<?x6xf32>
      %r = linalg.matvec ins(%4, %x : tensor<?x6xf32>, tensor<6xf32>) outs(%3 : tensor<?xf32>) -> tensor<?xf32>
      %5 = tensor.insert_slice %r into %2[%i0] [%i_count] [1] : tensor<?xf32> into tensor<?xf32>
      linalg.yield %5 : tensor<?xf32>
    } {weft.marker = "distributed"}
    weft.yield %r : tensor<?xf32>
  } {weft.note = "r; tiles of 4, in blocks over threads"}
  return %r : tensor<?xf32>
}
// ----- --bufferize --canonicalize
func.func @f(%a: memref<?x6xf32> {weft.readonly}, %x: memref<6xf32> {weft.readonly}, %y: memref<?xf32> {weft.readonly}) -> memref<?xf32> {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %0 = memref.dim %y, %c0 : memref<?xf32>
  %1 = memref.dim %y, %c0 : memref<?xf32>
  %r = memref.alloc(%0) : memref<?xf32>
  memref.copy %y, %r : memref<?xf32> to memref<?xf32>
  weft.on_processors ["x"] (%c3) {
    %x_1 = weft.proc_id "x"
    %share = affine.apply affine_map<()[s0] -> ((s0 ceildiv 12) * 4)>()[%1] {weft.variable}
    %first = affine.apply affine_map<()[s0, s1] -> (s0 * s1)>()[%x_1, %share] {weft.variable}
    %last = affine.min affine_map<()[s0, s1, s2] -> (s0, s1 + s2)>()[%1, %share, %first]
    linalg.tiled_loop (%i0) = (%first) to (%last) step (%c4) distribution["x"] {
      %i_count = affine.min affine_map<()[s0, s1] -> (4, s0 - s1)>()[%1, %i0]
      %2 = memref.subview %r[%i0] [%i_count] [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
      %3 = memref.subview %a[%i0, 0] [%i_count, 6] [1, 1] : memref<?x6xf32> to memref<?x6xf32, strided<[6, 1], offset: ?>>
      linalg.matvec ins(%3, %x : memref<?x6xf32, strided<[6, 1], offset: ?>>, memref<6xf32>) outs(%2 : memref<?xf32, strided<[1], offset: ?>>)
      linalg.yield
    } {weft.marker = "distributed"}
  } {weft.note = "r; tiles of 4, in blocks over threads"}
  return %r : memref<?xf32>
}
