// The argument is copied once; the loop then works in place.
func.func @f(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %n = arith.constant 3 : index
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %shifted = scf.for %i = %c0 to %n step %c1 iter_args(%now = %x) -> (tensor<4xf32>) {
    %head = tensor.extract_slice %x[0] [2] [1] : tensor<4xf32> to tensor<2xf32>
    %next = tensor.insert_slice %head into %now[1] [2] [1] : tensor<2xf32> into tensor<4xf32>
    scf.yield %next : tensor<4xf32>
  }
  return %shifted, %shifted : tensor<4xf32>, tensor<4xf32>
}
// ----- --bufferize --canonicalize
func.func @f(%x: memref<4xf32> {weft.readonly}) -> (memref<4xf32>, memref<4xf32>) {
  %n = arith.constant 3 : index
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %shifted = memref.alloc() : memref<4xf32>
  memref.copy %x, %shifted : memref<4xf32> to memref<4xf32>
  scf.for %i = %c0 to %n step %c1 {
    %0 = memref.subview %x[0] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1]>>
    %1 = memref.subview %shifted[1] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1], offset: 1>>
    memref.copy %0, %1 : memref<2xf32, strided<[1]>> to memref<2xf32, strided<[1], offset: 1>>
  }
  %shifted_1 = memref.alloc() : memref<4xf32>
  memref.copy %shifted, %shifted_1 : memref<4xf32> to memref<4xf32>
  return %shifted, %shifted_1 : memref<4xf32>, memref<4xf32>
}
