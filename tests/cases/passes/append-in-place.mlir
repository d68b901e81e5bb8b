func.func @f(%x: tensor<2xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %start = tensor.cast %x : tensor<2xf32> to tensor<?xf32>
  %all = scf.for %i = %c0 to %c3 step %c1 iter_args(%held = %start) -> (tensor<?xf32>) {
    %last = tensor.extract_slice %held[%i] [2] [1] : tensor<?xf32> to tensor<2xf32>
    %longer = tensor.concat dim(0) %held, %last : (tensor<?xf32>, tensor<2xf32>) -> tensor<?xf32>
    scf.yield %longer : tensor<?xf32>
  }
  return %all : tensor<?xf32>
}
// ----- --append-in-place --canonicalize
func.func @f(%x: tensor<2xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c1 = arith.constant 1 : index
  %all = tensor.empty() : tensor<8xf32>
  %0 = tensor.insert_slice %x into %all[0] [2] [1] : tensor<2xf32> into tensor<8xf32>
  %1 = scf.for %step = %c0 to %c3 step %c1 iter_args(%held = %0) -> (tensor<8xf32>) {
    %2 = affine.apply affine_map<()[s0] -> (s0 * 2 + 2)>()[%step]
    %held_1 = tensor.extract_slice %held[0] [%2] [1] : tensor<8xf32> to tensor<?xf32>
    %last = tensor.extract_slice %held_1[%step] [2] [1] : tensor<?xf32> to tensor<2xf32>
    %3 = affine.apply affine_map<()[s0] -> (s0 * 2 + 2)>()[%step]
    %4 = tensor.insert_slice %last into %held[%3] [2] [1] : tensor<2xf32> into tensor<8xf32>
    scf.yield %4 : tensor<8xf32>
  }
  %all_1 = tensor.cast %1 : tensor<8xf32> to tensor<?xf32>
  return %all_1 : tensor<?xf32>
}
