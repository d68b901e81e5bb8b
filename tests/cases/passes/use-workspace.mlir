func.func @f(%n: index) {
  %threads = weft.num_threads
  %bytes = weft.mul_sizes %n, %threads : index
  %scratch = weft.arena %bytes
  %c0 = arith.constant 0 : index
  %byte = arith.constant 1 : i8
  memref.store %byte, %scratch[%c0] : memref<?xi8>
  return
}
// ----- --use-workspace --canonicalize
func.func private @f_bytes(%n: index, %threads: index) -> index {
  %c63 = arith.constant 63 : index
  %bytes = weft.mul_sizes %n, %threads : index
  %0 = weft.add_sizes %bytes, %c63 : index
  return %0 : index
}
func.func private @f_workspace(%n: index, %threads: index) -> index {
  %c0 = arith.constant 0 : index
  %c72057594037927936 = arith.constant 72057594037927936 : index
  %0 = affine.apply affine_map<()[s0] -> (s0 - 1)>()[%threads]
  %1 = arith.cmpi sge, %0, %c0 : index
  weft.check %1, "an extent is negative, or there is no thread"() {premise}
  %bytes_needed = func.call @f_bytes(%n, %threads) : (index, index) -> index
  %2 = arith.cmpi sle, %bytes_needed, %c72057594037927936 : index
  weft.check %2, "no memory is that large"() {memory}
  return %bytes_needed : index
}
func.func @f(%workspace: memref<?xi8> {weft.block = "workspace"}, %n: index) attributes {weft.workspace = @f_workspace} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c63 = arith.constant 63 : index
  %byte = arith.constant 1 : i8
  %0 = memref.dim %workspace, %c0 : memref<?xi8>
  %1 = weft.num_threads
  %bytes_needed = func.call @f_bytes(%n, %1) : (index, index) -> index
  %threads, %2 = scf.for %tries = %c1 to %1 step %c1 iter_args(%threads = %1, %too_much = %bytes_needed) -> (index, index) {
    %3 = arith.cmpi sgt, %too_much, %0 : index
    weft.exit_unless %3
    %4 = affine.apply affine_map<()[s0] -> (s0 - 1)>()[%threads]
    %bytes_needed_1 = func.call @f_bytes(%n, %4) : (index, index) -> index
    scf.yield %4, %bytes_needed_1 : index, index
  } {weft.note = "as many threads as the workspace has room for"}
  %bytes = weft.mul_sizes %n, %threads : index
  %5 = weft.add_sizes %bytes, %c63 : index
  %6 = arith.cmpi sle, %5, %0 : index
  weft.check %6, "the workspace is too small"() {memory}
  %7 = weft.until_aligned %workspace[%c0] : memref<?xi8>
  %scratch = memref.view %workspace[%7][%bytes] : memref<?xi8> to memref<?xi8>
  memref.store %byte, %scratch[%c0] : memref<?xi8>
  return
}
