func.func @f(%x: tensor<1xf32>, %past: tensor<?xf32> {weft.axes = {most = [8]}, weft.state = 0}) -> tensor<?xf32> {
  %present = array.concat %past, %x {axis = 0}
  return %present : tensor<?xf32>
}
// ----- --carry-state --canonicalize
func.func @f(%x: tensor<1xf32>, %past: tensor<8xf32> {weft.state = 0}, %past_dim0: index {weft.axes = {least = [0], most = [8], typical = [8]}, weft.state = 1}) -> (tensor<8xf32>, index) {
  %c8 = arith.constant 8 : index
  %0 = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%past_dim0]
  %1 = arith.cmpi sle, %0, %c8 : index
  %2 = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%past_dim0]
  weft.check %1, "axis 0 of the state 'past' would have the extent {}, but must be from 0 to 8"(%2)
  %3 = tensor.insert_slice %x into %past[%past_dim0] [1] [1] : tensor<1xf32> into tensor<8xf32>
  %4 = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%past_dim0]
  return %3, %4 : tensor<8xf32>, index
}
